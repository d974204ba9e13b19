"""Who can get out, and until when.

A room is a part of the route network that no door divides. Working back from the exits gives each
room its deadline: the last moment at which a way out of it is still open, however fast one walks.
"""

import heapq
import math
from collections import defaultdict
from collections.abc import Collection, Iterator
from typing import NamedTuple

import numpy as np
import shapely
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from gpucrowd.checking.dimensions import is_doorway, is_impassable
from gpucrowd.checking.findings import Finding, Kind, Mark, Severity, located
from gpucrowd.navigation import Navigation
from gpucrowd.navigation.network import find_goals
from gpucrowd.people import Population
from gpucrowd.scene import Scene
from gpucrowd.scene.messages import quoted
from gpucrowd.scene.plan import Exit, Gate

NEVER = -math.inf


class Deadline(NamedTuple):
    time: float  # inf: a way stays open; NEVER: none is ever open in time
    gate: Gate | None  # whose schedule sets it


class Rooms:
    def __init__(self, navigation: Navigation) -> None:
        plan, network = navigation.plan, navigation.network
        link, gate = network.door_links.T
        count = len(network.links)
        own = np.arange(count, dtype=np.int32)[:, None]
        links = np.where(network.links < 0, own, network.links).ravel()
        links[link] = link // 4
        graph = csr_array((np.ones(len(links)), links, 4 * np.arange(count + 1)), (count, count))
        self.of_node = connected_components(graph, directed=False)[1]

        goals = find_goals(
            plan, navigation.segments, navigation.grid, navigation.cells, network.walkable
        )
        self._beside = [np.unique(self.of_node[np.append(g.node, g.inside)]) for g in goals]
        self._exits = plan.exits
        self._doors: dict[int, list[tuple[int, Gate]]] = defaultdict(list)
        other = network.links.ravel()[link]
        joints = np.stack([self.of_node[link // 4], self.of_node[other], gate], axis=1)
        for room, neighbour, door in np.unique(joints[other >= 0], axis=0).tolist():
            self._doors[room].append((neighbour, plan.doors[door - len(plan.exits)]))

    def deadlines(self, exits: Collection[int]) -> dict[int, Deadline]:
        """For each room that is joined to one of these exits, whether its doors are open or not."""
        gates: list[Gate | None] = []
        heap: list[tuple[float, int, int]] = []

        def offer(room: int, gate: Gate, beyond: Deadline) -> None:
            time = _last_open(gate, beyond.time)
            gates.append(gate if time < beyond.time else beyond.gate)
            heapq.heappush(heap, (-time, len(gates) - 1, room))

        for exit in exits:
            for room in self._beside[exit].tolist():
                offer(room, self._exits[exit], Deadline(math.inf, None))
        found: dict[int, Deadline] = {}
        while heap:
            negated, entry, room = heapq.heappop(heap)
            if room not in found:
                found[room] = Deadline(-negated, gates[entry])
                for neighbour, door in self._doors[room]:
                    offer(neighbour, door, found[room])
        return found


def _last_open(gate: Gate, before: float) -> float:
    """The end of the last time, up to `before`, in which a gate is open."""
    if before > 0 and gate.is_open(math.nextafter(before, 0)):
        return before
    was_open = gate.is_open(math.nextafter(gate.closes_at, 0))
    return gate.closes_at if was_open and gate.closes_at < before else NEVER


def stranded(scene: Scene, navigation: Navigation, people: Population) -> Iterator[Finding]:
    """One finding for the people of each room who cannot get out, or may not."""
    plan, rooms = scene.plan, Rooms(navigation)
    node = navigation.nodes_of(
        people.floor, *navigation.off_the_walls(people.floor, people.x, people.y)
    )
    room_of = np.where(node >= 0, rooms.of_node[node], -1 - people.floor)
    usable = [
        number
        for number, exit in enumerate(plan.exits)
        if exit.width and not (is_doorway(exit) and is_impassable(scene, exit.width))
    ]
    to_any = rooms.deadlines(usable)
    to_each = {int(exit): rooms.deadlines([exit]) for exit in np.unique(people.exit) if exit >= 0}

    order = np.argsort(room_of, kind="stable")
    for rows in np.split(order, np.flatnonzero(np.diff(room_of[order])) + 1):
        room = int(room_of[rows[0]])
        faults = list(_faults(rows, people, to_any.get(room)))
        if not any(len(rows) == len(who) and severity == "error" for who, severity, *_ in faults):
            for exit in np.unique(people.exit[rows]).tolist():
                if exit >= 0 and plan.exits[exit].width:
                    who = rows[people.exit[rows] == exit]
                    deadline = to_each[exit].get(room) if exit in usable else None
                    if deadline != to_any[room]:
                        faults += _assigned_faults(who, plan.exits[exit], deadline)
        for who, severity, kind, cause in faults:
            if len(who):
                yield _finding(scene, people, who, severity, kind, cause)


Fault = tuple[NDArray, Severity, Kind, str]


def _faults(rows: NDArray, people: Population, deadline: Deadline | None) -> Iterator[Fault]:
    if deadline is None:
        yield rows, "error", "unreachable", "no way leads to an exit"
    elif deadline.time == NEVER:
        yield rows, "error", "unreachable", f"no way out is open, as {_closing(deadline)}"
    elif deadline.time < math.inf:
        late = people.delay[rows] >= deadline.time
        cause = f"the last way out is lost when {_closing(deadline)}"
        yield rows[late], "error", "cut off", f"{cause}, before they set off"
        yield rows[~late], "warning", "cut off", f"{cause}; whoever has not passed by then stays in"


def _assigned_faults(rows: NDArray, exit: Exit, deadline: Deadline | None) -> Iterator[Fault]:
    assigned = f"their assigned exit {quoted(exit.name)}"
    if deadline is None:
        yield rows, "error", "unreachable", f"no way leads to {assigned}"
    elif deadline.time < math.inf:
        yield rows, "warning", "cut off", f"{assigned} is lost, as {_closing(deadline)}"


def _closing(deadline: Deadline) -> str:
    gate = deadline.gate
    assert gate is not None
    name = f"the {'exit' if isinstance(gate, Exit) else 'door'} {quoted(gate.name)}"
    if deadline.time > NEVER:
        return f"{name} closes at {gate.closes_at:g} s"
    if gate.opens_after(0) == math.inf:
        return f"{name} stays shut"
    return f"{name} opens only at {gate.opens_at:g} s, when the way beyond it has closed"


def _finding(
    scene: Scene, people: Population, rows: NDArray, severity: Severity, kind: Kind, cause: str
) -> Finding:
    """Names the person in the middle of them, on the floor that has the most."""
    floor = int(np.bincount(people.floor[rows]).argmax())
    here = rows[people.floor[rows] == floor]
    xy = np.stack([people.x[here], people.y[here]], axis=1)
    middle = np.hypot(*(xy - xy.mean(axis=0)).T).argmin()
    mark = Mark(floor, shapely.multipoints(xy), tuple(xy[middle]))
    who = f"{quoted(str(people.id[here[middle]]))} at {scene.plan.place(floor, *xy[middle])}"
    who = f"{len(rows):,} people, such as {who}" if len(rows) > 1 else f"the person {who}"
    return located(scene.plan, mark, severity, kind, f"{scene.label}: {who}: {cause}", len(rows))
