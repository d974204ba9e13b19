"""Lists the goals: each exit, service point, door and section of a place that people make for.

Each goal has a column in the tables of costs. A waypoint is one *section*. Where people stay, each
region's share of the place is one. But a stand has a region for each row of seats, which would be
too many columns. So narrow regions are joined into trees, each rooted in a region at which a crowd
enters them, its *head*. A tree is one section: people are routed to its head, and follow the tree
from there.
"""

from collections.abc import Collection
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

from gpucrowd.navigation.lifts import door_frame
from gpucrowd.navigation.parts import are_waypoints
from gpucrowd.navigation.records import Goals, Points, Regions, Ways
from gpucrowd.scene.plan import Plan

NARROW = 1.5  # m of Regions.breadth, below which a region can join a tree
MOST_SECTIONS = 8  # a place with more narrow regions than this is reached by their heads
# m; a tree takes a way that is narrower than TIGHT only to save a detour of TIGHT_COST.
TIGHT, TIGHT_COST = 0.4, 100.0


SIDE_ENTRY = 60.0  # s of penalty for coming to a head through a row of seats
NO_GOAL = 1 << 30  # the `exit` of a part that is reached by a head


def list_goals(
    plan: Plan, regions: Regions, ways: Ways, region_of: NDArray, points: Points
) -> tuple[Goals, Ways, NDArray[np.int32]]:
    """Returns the goals, the ways with each part's goal as its `exit`, and the goal for each part.

    The last is by way, and differs from `exit` for the parts that are reached by a head.
    """
    exits, beyond = len(plan.exits), np.where(ways.exit < 0, region_of[ways.beyond], -1)
    gate, point = list(range(exits)), np.full(exits, -1).tolist()
    finals: list[NDArray] = [np.empty(0, np.int32)] * exits

    costs: list[NDArray] = []

    def add(final: NDArray, its_gate: int = -1, its_point: int = -1, cost: Any = 0) -> int:
        costs.append(np.broadcast_to(cost, final.shape)[final])
        gate.append(its_gate)
        point.append(its_point)
        finals.append(ways.row[final])
        return len(gate) - 1

    for number, goal in enumerate(points.goal.tolist()):
        if goal < exits:
            point[goal] = number
        elif points.gate[number] < 0:
            add(ways.point == number, -1, number)
        else:
            for final in _from_each_side(plan, ways, points.gate[number]):
                add(final, points.gate[number], number)

    inlet, of_way = np.full(regions.total, -1, np.int32), np.full(ways.total, -1, np.int32)
    heads: dict[int, int] = {}
    narrow = np.append(regions.breadth < NARROW, False)
    plain = narrow[beyond] & narrow[ways.region] & (ways.gate < 0) & (ways.point < 0)
    plain &= regions.floor[beyond] == regions.floor[ways.region]
    by_head, trees, nothing = np.zeros(ways.total, bool), None, np.zeros(ways.total, bool)
    for area, is_waypoint in enumerate(are_waypoints(plan)):
        parts = np.flatnonzero(ways.area == area)
        own = np.unique(ways.region[parts])
        if is_waypoint:
            of_way[parts] = add(nothing)
            continue
        many = np.count_nonzero(regions.breadth[own] < NARROW) > MOST_SECTIONS
        for region in own.tolist():
            here = parts[ways.region[parts] == region]
            if not (many and regions.breadth[region] < NARROW):
                of_way[here] = add(nothing)
                continue
            trees = _inlets(regions, ways, beyond, plain) if trees is None else trees
            while trees[region] >= 0:
                inlet[region], region = trees[region], int(ways.region[trees[region]])
            if region not in heads:
                heads[region] = add(beyond == region, cost=SIDE_ENTRY * plain)
            of_way[here], by_head[here] = heads[region], True

    exit = np.where(ways.area < 0, ways.exit, np.where(by_head, NO_GOAL, of_way))
    start = np.cumsum([0, *map(len, finals)])
    whole = (np.array(each, np.int32) for each in (gate, point, start, np.concatenate(finals)))
    cost = np.concatenate([[], *costs]).astype(np.float32)
    goals = Goals._make([np.int32(len(gate)), *whole, cost, inlet])
    return goals, ways._replace(exit=exit.astype(np.int32)), of_way


def with_doors(goals: Goals, plan: Plan, ways: Ways, gates: Collection[int]) -> Goals:
    """Adds two goals for each of these doors that has none yet. Doors go by their gate numbers."""
    new = np.setdiff1d(list(gates), goals.gate).astype(np.int32)
    finals = [ways.row[final] for gate in new for final in _from_each_side(plan, ways, gate)]
    new = new.repeat(2)
    ends = goals.final_start[-1] + np.cumsum([*map(len, finals)], dtype=np.int32)
    return Goals(
        goals.total + np.int32(len(new)),
        np.append(goals.gate, new),
        np.append(goals.point, np.full_like(new, -1)),
        np.append(goals.final_start, ends),
        np.concatenate([goals.final, *finals]),
        np.pad(goals.final_cost, (0, sum(map(len, finals)))),
        goals.inlet,
    )


def _from_each_side(plan: Plan, ways: Ways, gate: int) -> tuple[NDArray, NDArray]:
    """A door's ways from its side 0, which is its left, and from its side 1."""
    normal = door_frame(plan.doors[gate - len(plan.exits)].line)[1]
    forward = ways.nx * normal[0] + ways.ny * normal[1] < 0
    return (ways.gate == gate) & forward, (ways.gate == gate) & ~forward


def link_ends(regions: Regions, ways: Ways, beyond: NDArray) -> tuple[NDArray, NDArray]:
    """For each link, the way at which it starts and the way at which it ends.

    `beyond` is the region that each way leads into.
    """
    way = np.arange(ways.total).repeat(np.diff(ways.link_start))
    return way, regions.way_start[beyond[way]] + np.arange(len(way)) - ways.link_start[way]


def _inlets(regions: Regions, ways: Ways, beyond: NDArray, plain: NDArray) -> NDArray[np.int32]:
    """For each narrow region, the last way of the shortest route from any head; -1 for a head.

    A tree has only `plain` ways, and no door or flight. So it is always open to everyone.
    """
    inward = np.append(regions.breadth < NARROW, False)[beyond]
    inlet, entrances = np.full(regions.total, -1, np.int32), np.flatnonzero(inward & ~plain)
    if not len(entrances):
        return inlet
    way, onward = link_ends(regions, ways, beyond)
    length, kept = ways.link + TIGHT_COST * (ways.clear[onward] < TIGHT), plain[onward]
    graph = csr_array((length[kept], (way[kept], onward[kept])), (ways.total, ways.total))
    distance = dijkstra(graph, indices=entrances, min_only=True)
    order = np.flatnonzero(plain & (distance < np.inf))
    order = order[np.argsort(-distance[order], kind="stable")]
    inlet[beyond[order]] = order  # the nearest is written last
    inlet[beyond[entrances]] = -1
    return inlet
