"""Lists the openings at which people are counted, and the one that each way belongs to.

The *named* openings come first: the exits, the doors, the flights and the lifts' cars, in the
plan's order. Then come the *gaps*, which are the bottlenecks that have no name: first those that
are ways, and then the sole gaps of navigation/enclosures.py. The regions of slow zones come last.
They are listed as gaps with no width, and only their queues are counted.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from gpucrowd.navigation.enclosures import enclose
from gpucrowd.navigation.goals import link_ends
from gpucrowd.navigation.mesh import BOTTLENECK, Triangles
from gpucrowd.navigation.paths import Seeds
from gpucrowd.navigation.records import Openings, Regions, Ways
from gpucrowd.scene.plan import Plan

DOORWAY = 1.0  # m; a bottleneck so near a named opening, and about as wide, is a part of it
_ABOUT = 0.85  # the share of an opening's width that counts as about as wide


class Gaps(NamedTuple):
    """Where each gap is, and how wide. Arrays are by gap."""

    floor: NDArray[np.int32]
    x: NDArray[np.float32]
    y: NDArray[np.float32]
    width: NDArray[np.float32]


def list_openings(
    plan: Plan,
    mesh: Triangles,
    region_of: NDArray,
    across: NDArray,
    sole: NDArray[np.bool_],
    regions: Regions,
    ways: Ways,
    seeds: Seeds,
) -> tuple[Openings, Gaps]:
    """Lists the openings. `region_of` is by triangle, and `across` and `sole` are by edge."""
    gates, levels = len(plan.exits) + len(plan.doors), plan.level_count
    named, floor = gates + len(plan.floors) - levels, regions.floor[ways.region]
    flight = np.where(ways.flight >= 0, ways.flight, floor)  # also for those who are on it
    of_way = np.where((flight >= levels) & (ways.gate < 0), gates + flight - levels, ways.gate)
    width = np.minimum(ways.clear, 2 * ways.half.astype(float))
    middle = (mesh.place + mesh.place[mesh.end]) / 2
    length = np.hypot(*(mesh.place[mesh.end] - mesh.place).T)

    sole, edges, own = sole.copy(), np.flatnonzero(sole), np.flatnonzero(of_way >= 0)
    places = KDTree(np.column_stack([ways.x[own], ways.y[own], 2 * DOORWAY * ways.region[own]]))
    distance, nearest = places.query(np.c_[middle[edges], 2 * DOORWAY * region_of[edges // 3]])
    sole[edges] = (distance >= DOORWAY) | (length[edges] < _ABOUT * width[own[nearest]])
    enclosures = enclose(mesh, across, sole, seeds)

    is_bottleneck = (ways.exit < 0) & (
        mesh.kind[seeds.edge[seeds.start[:-1]] * (ways.exit < 0)] == BOTTLENECK
    )
    start, end = link_ends(regions, ways, region_of[ways.beyond])
    beside = is_bottleneck[start] & (of_way[start] < 0) & (of_way[end] >= 0) & (ways.link < DOORWAY)
    beside &= ways.clear[start] >= _ABOUT * width[end]
    of_way[start[beside]] = of_way[end[beside]]
    back = np.where(ways.back >= 0, ways.back, np.arange(ways.total))
    of_way = np.where(is_bottleneck & (of_way < 0), of_way[back], of_way)

    unnamed = np.flatnonzero(is_bottleneck & (of_way < 0))
    first, gap = np.unique(np.minimum(unnamed, back[unnamed]), return_inverse=True)
    of_way[unnamed] = named + gap
    of_ways = floor[first], ways.x[first], ways.y[first], np.minimum(ways.clear, width + 1)[first]

    has_gap, first_sole = enclosures.edge >= 0, named + len(first)
    edges = enclosures.edge[has_gap]
    of_edges = mesh.floor[edges // 3], *middle[edges].T, length[edges]

    borders, zone, of_zones = _slow_zones(regions, ways, region_of, of_way < 0)
    of_way[borders] = first_sole + len(edges) + zone
    floors, *rest = map(np.concatenate, zip(of_ways, of_edges, of_zones, strict=True))
    return Openings(
        total=np.int32(named + len(floors)),
        named=np.int32(named),
        first_sole=np.int32(first_sole),
        levels=np.int32(levels),
        of_way=of_way.astype(np.int32),
        enclosure=enclosures.of_triangle,
        enclosure_of_way=enclosures.of_way,
        parent=enclosures.parent,
        sole_gap=np.where(has_gap, first_sole + np.cumsum(has_gap) - 1, -1).astype(np.int32),
    ), Gaps(floors.astype(np.int32), *(each.astype(np.float32) for each in rest))


def _slow_zones(
    regions: Regions, ways: Ways, region_of: NDArray, nameless: NDArray[np.bool_]
) -> tuple[NDArray, NDArray, tuple[NDArray, ...]]:
    """The ways into and out of slow regions, each one's region, and those regions as `Gaps`."""
    here, there = ways.region, region_of[ways.beyond]
    borders = np.flatnonzero(
        nameless & (ways.exit < 0) & (regions.pace[here] != regions.pace[there])
    )
    slower = np.where(regions.pace[here] < regions.pace[there], here, there)[borders]
    slow, zone, sizes = np.unique(slower, return_inverse=True, return_counts=True)
    x, y = (np.bincount(zone, each[borders]) / sizes for each in (ways.x, ways.y))
    return borders, zone, (regions.floor[slow], x, y, np.zeros(len(slow)))
