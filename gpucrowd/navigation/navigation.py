"""A plan made ready for the kernels: its grid, its walls and its routes."""

import functools
import math
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numba
import numpy as np
from numpy.typing import NDArray

from gpucrowd.errors import InputError
from gpucrowd.jit import jit
from gpucrowd.navigation.cells import lay_grid
from gpucrowd.navigation.lookup import along_and_side, cell_of, offset_from, visible_node
from gpucrowd.navigation.marching import descend, march
from gpucrowd.navigation.network import Goal, build_network, find_goals
from gpucrowd.navigation.outline import TOLERANCE, trace_outline
from gpucrowd.navigation.records import ARRIVED, CLEARANCE, GAP, Grid, Segments, Terrain
from gpucrowd.scene import Scene

MAX_ROUTE_BYTES = 4e9  # four bytes for each node and exit
# Added to a route that leads through a shut door which will open again. Any open way beats it.
BEHIND_SHUT_DOOR = 4000.0


class Routes(NamedTuple):
    direction: NDArray[np.int8]  # (exits, nodes, 2)
    distance: NDArray[np.float16]  # (exits, nodes), in metres on the level; inf: no way


class Navigation:
    """Depends on the plan and the model alone, so runs with other seeds can share it."""

    def __init__(self, scene: Scene) -> None:
        self.plan = plan = scene.plan
        self.outline = trace_outline(plan, min_gap=2 * scene.model.radius_min)
        self.segments = self.outline.segments
        self.grid, self.cells = lay_grid(self.outline, scene.model.range, len(plan.exits))
        need = 4 * len(plan.exits) * len(self.cells.number) * int(self.grid.side) ** 2
        if need > MAX_ROUTE_BYTES:
            raise InputError(
                f"{scene.label}: the routes to {len(plan.exits)} exits over this plan need "
                f"{need / 1e9:.1f} GB, and the limit is {MAX_ROUTE_BYTES / 1e9:g} GB. "
                "Join exits that lie side by side, or leave out part of the plan"
            )
        self.network = build_network(plan, self.outline, self.grid, self.cells)
        self._goals = find_goals(plan, self.segments, self.grid, self.cells, self.network.walkable)
        self._first_routes = self._solve(*self.shut_doors(0))

    def shut_doors(self, time: float) -> tuple[tuple[int, ...], tuple[int, ...]]:
        """The gate numbers of the doors that are shut, and of those that are shut for good."""
        doors = list(enumerate(self.plan.doors, len(self.plan.exits)))
        return (
            tuple(gate for gate, door in doors if not door.is_open(time)),
            tuple(gate for gate, door in doors if door.opens_after(time) == math.inf),
        )

    def routes(self, time: float) -> Routes:
        shut = self.shut_doors(time)
        return self._first_routes if shut == self.shut_doors(0) else self._solve(*shut)

    def terrain(self) -> Terrain:
        floors, direction = self.plan.floors, self._first_routes.direction.ravel()
        return Terrain(
            slope_x=np.array([floor.plane[1] for floor in floors], np.float32),
            slope_y=np.array([floor.plane[2] for floor in floors], np.float32),
            stepped=np.array([floor.stepped for floor in floors], np.uint8),
            speed_up=np.array([floor.speed_up or 0 for floor in floors], np.float32),
            speed_down=np.array([floor.speed_down or 0 for floor in floors], np.float32),
            nodes=np.int32(len(self.network.pace)),
            pace=self.network.pace,
            direction=direction.copy() if self.plan.doors else direction,  # a run may rewrite it
        )

    def nodes_of(self, floor: NDArray, x: NDArray, y: NDArray) -> NDArray[np.int64]:
        """The node from which each of these points is routed; -1 where none leads out."""
        return _visible_nodes(self.grid, self.segments, self._routed, floor, x, y)

    def off_the_walls(self, floor: NDArray, x: NDArray, y: NDArray) -> tuple[NDArray, NDArray]:
        """The points as float32, those that touch a wall moved out to CLEARANCE."""
        x, y = x.astype(np.float32), y.astype(np.float32)
        _push_out(self.grid, self.segments, floor, x, y)
        return x, y

    @functools.cached_property
    def _routed(self) -> NDArray[np.int8]:
        """A stand-in for a field of directions, which is set at every linked node."""
        return (self.network.links.view(np.int64) != -1).view(np.int8).ravel()

    def _solve(self, shut: tuple[int, ...], for_good: tuple[int, ...]) -> Routes:
        shape = len(self._goals), len(self.network.cost)
        routes = Routes(np.zeros((*shape, 2), np.int8), np.full(shape, np.inf, np.float16))
        now, later = self._links_without(shut), self._links_without(for_good)

        def solve(exit: int) -> None:
            direction, times = self._field(now, self._goals[exit])
            if shut != for_good:
                cut_off = np.isinf(times)
                direction_later, times_later = self._field(later, self._goals[exit])
                direction[cut_off] = direction_later[cut_off]
                times[cut_off] = times_later[cut_off] + BEHIND_SHUT_DOOR
            np.minimum(times, np.finfo(np.float16).max, out=times, where=np.isfinite(times))
            routes.direction[exit], routes.distance[exit] = direction, times

        with ThreadPoolExecutor(min(numba.config.NUMBA_NUM_THREADS, 8)) as pool:
            list(pool.map(solve, range(len(self._goals))))
        return routes

    def _links_without(self, gates: tuple[int, ...]) -> NDArray[np.int32]:
        if not gates:
            return self.network.links
        link, gate = self.network.door_links.T
        links = self.network.links.copy()
        links.ravel()[link[np.isin(gate, gates)]] = -1
        return links

    def _field(self, links: NDArray, goal: Goal) -> tuple[NDArray, NDArray]:
        cost, away = self.network.cost, np.hypot(*goal.offset.T)
        # A seed pays for the corner cost that it would meet in a further 0.2 m, beyond the exit.
        dearness = cost[goal.node] * self.grid.side / self.grid.size
        start = away * dearness + 0.2 * (dearness - dearness.min(initial=np.inf))
        seeds = np.concatenate([goal.node, goal.inside])
        times = march(links, cost, seeds, np.pad(start, (0, len(goal.inside))).astype(np.float32))
        direction = descend(links, times)
        direction[goal.node] = np.rint(127 * goal.offset / away[:, None])
        direction[goal.inside] = ARRIVED
        return direction, times


@jit()
def _visible_nodes(
    grid: Grid, segments: Segments, routed: NDArray, floor: NDArray, x: NDArray, y: NDArray
) -> NDArray:
    nodes = np.empty(len(x), np.int64)
    for i in range(len(x)):
        nodes[i] = visible_node(grid, segments, routed, 0, floor[i], x[i], y[i])
    return nodes


@jit()
def _push_out(grid: Grid, segments: Segments, floor: NDArray, x: NDArray, y: NDArray) -> None:
    for i in range(len(x)):
        cell = cell_of(grid, floor[i], x[i], y[i])
        for s in grid.segment[grid.segment_start[cell] : grid.segment_start[cell + 1]]:
            along, side = along_and_side(segments, s, x[i], y[i])
            # Simplifying a wall may have moved it past someone, by up to TOLERANCE.
            if segments.kind[s] >= GAP or side < -1.2 * TOLERANCE:
                continue
            if offset_from(segments, s, along, side)[0] < CLEARANCE / 2:
                x[i] -= segments.uy[s] * (CLEARANCE - side)
                y[i] += segments.ux[s] * (CLEARANCE - side)
