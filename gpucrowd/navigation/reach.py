"""Finds what can be reached from where, whatever the queues.

This works on *rooms*, which are the regions cut further at the bottlenecks that offer no choice.
Routes need no way at such a bottleneck, but a wheelchair may not fit through it.
"""

import math
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.sparse.csgraph import breadth_first_order, connected_components

from gpucrowd.navigation.mesh import OPEN, Triangles, faces
from gpucrowd.navigation.paths import Seeds
from gpucrowd.navigation.records import Terrain, Ways
from gpucrowd.scene.plan import Plan


class Passages(NamedTuple):
    """The steps from room to room. Arrays of shape (passages,), unless noted."""

    room: NDArray[np.int32]  # (triangles,)
    floor: NDArray[np.int32]  # (rooms,)
    start: NDArray[np.int32]
    end: NDArray[np.int32]  # equal to `start` for an exit or a part of a place
    way: NDArray[np.int32]  # -1: a bottleneck that is no way
    clear: NDArray[np.float32]


def find_passages(
    mesh: Triangles, bottlenecks: NDArray[np.bool_], ways: Ways, seeds: Seeds
) -> Passages:
    """Finds the rooms and their passages.

    `bottlenecks` is by edge, and marks the bottlenecks that are not ways.
    """
    room = faces(mesh.twin, (mesh.kind == OPEN) & ~bottlenecks)
    floor = np.zeros(room.max(initial=-1) + 1, np.int32)
    floor[room] = mesh.floor
    way = np.arange(ways.total).repeat(np.diff(seeds.start))
    within = (seeds.edge < 0) | (ways.area[way] < 0)
    way, seed = way[within], seeds.edge[within]
    start = room[np.where(seed < 0, -1 - seed, seed // 3)]
    end = np.where(ways.exit[way] < 0, room[ways.beyond[way]], start)
    edge = np.flatnonzero(bottlenecks)
    width = np.hypot(*(mesh.place[mesh.end[edge]] - mesh.place[edge]).T)
    return Passages(
        room,
        floor,
        np.append(start, room[edge // 3]),
        np.append(end, room[mesh.twin[edge] // 3]),
        np.append(way, np.full(len(edge), -1)).astype(np.int32),
        np.append(ways.clear[way], width).astype(np.float32),
    )


def is_against_belt(ways: Ways, terrain: Terrain) -> NDArray[np.bool_]:
    """The ways that an escalator bars while it runs."""
    along = ways.nx * terrain.belt_x[ways.escalator] + ways.ny * terrain.belt_y[ways.escalator]
    return (ways.escalator >= 0) & (along < 0)


def open_ways(plan: Plan, ways: Ways, terrain: Terrain, avoided: NDArray) -> NDArray[np.bool_]:
    """The ways that are open at some time, to those who avoid these gates and floors."""
    gates = (*plan.exits, *plan.doors)
    closed = np.array([gate.opens_after(0) == math.inf for gate in gates]) | avoided[: len(gates)]
    barred = (ways.flight >= 0) & avoided[len(gates) + ways.flight]
    barred |= is_against_belt(ways, terrain) & (terrain.stops_at[ways.escalator] == np.inf)
    return ~(barred | (ways.gate >= 0) & closed[ways.gate])


class Reach:
    """Reachability for people who may take the `usable` ways, and fit no gap under `width`.

    They keep off the `barred` floors. Sets of rooms and of ways are boolean masks.
    """

    def __init__(
        self, passages: Passages, usable: NDArray, width: float = 0, barred: NDArray | None = None
    ) -> None:
        self._passages, self.rooms, self.usable = passages, len(passages.floor), usable
        self._open = np.append(usable, True)[passages.way] & (passages.clear >= width)
        self._allowed = np.ones(self.rooms, bool) if barred is None else ~barred[passages.floor]
        self._open &= self._allowed[passages.start] & self._allowed[passages.end]
        self._steps = passages.start[self._open], passages.end[self._open]

    def before(self, ways: NDArray, then: NDArray | None = None) -> NDArray[np.bool_]:
        """The rooms from which one of these ways can be taken, into one of the rooms `then`."""
        taken = self._taken(ways) & (True if then is None else then[self._passages.end])
        return self._flood(self._steps[::-1], self._passages.start[taken])

    def beyond(self, ways: NDArray, rooms: NDArray) -> NDArray[np.bool_]:
        """The rooms into which these ways lead from `rooms`."""
        passages, found = self._passages, np.zeros(self.rooms, bool)
        found[passages.end[self._taken(ways) & rooms[passages.start]]] = True
        return found

    def onward(self, rooms: NDArray) -> NDArray[np.bool_]:
        """All that can be reached from these rooms."""
        return self._flood(self._steps, np.flatnonzero(rooms))

    @cached_property
    def component(self) -> NDArray[np.int32]:
        """The strongly connected component of each room: rooms that can all reach one another."""
        graph = csr_array((np.ones(len(self._steps[0])), self._steps), (self.rooms,) * 2)
        return connected_components(graph, connection="strong")[1]

    def _taken(self, ways: NDArray) -> NDArray[np.bool_]:
        return self._open & np.append(ways, False)[self._passages.way]

    def _flood(self, steps: tuple[NDArray, ...], seeds: NDArray) -> NDArray[np.bool_]:
        root = self.rooms
        ends = np.append(steps[0], np.full(len(seeds), root)), np.append(steps[1], seeds)
        reached = np.zeros(root + 1, np.bool_)
        graph = csr_array((np.ones(len(ends[0])), ends), (root + 1,) * 2)
        reached[breadth_first_order(graph, root)[0]] = True
        return reached[:root]
