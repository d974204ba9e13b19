"""The openings at which people are counted, and the one that each way belongs to.

The *named* openings come first: the exits, the doors, the flights and the lifts' cars, in the
plan's order. Then come the *gaps*, which are the narrow places that have no name.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gpucrowd.navigation.goals import link_ends
from gpucrowd.navigation.records import Openings, Regions, Ways
from gpucrowd.scene.plan import Plan

DOORWAY = 1.0  # m; a neck so near a named opening, and about as wide, is a part of it
_ABOUT = 0.85


class Gaps(NamedTuple):
    """Arrays of shape (gaps,)."""

    floor: NDArray[np.int32]
    x: NDArray[np.float32]
    y: NDArray[np.float32]
    width: NDArray[np.float32]


def list_openings(
    plan: Plan, regions: Regions, ways: Ways, region_of: NDArray, is_neck: NDArray[np.bool_]
) -> tuple[Openings, Gaps]:
    """`region_of` is by triangle, and `is_neck` by way."""
    gates, levels = len(plan.exits) + len(plan.doors), plan.level_count
    named, floor = gates + len(plan.floors) - levels, regions.floor[ways.region]
    flight = np.where(ways.flight >= 0, ways.flight, floor)  # also for those who are on it
    of_way = np.where(flight >= levels, gates + flight - levels, ways.gate)

    start, end = link_ends(regions, ways, region_of[ways.beyond])
    beside = is_neck[start] & (of_way[start] < 0) & (of_way[end] >= 0) & (ways.link < DOORWAY)
    beside &= ways.clear[start] >= _ABOUT * np.minimum(ways.clear[end], 2 * ways.half[end])
    of_way[start[beside]] = of_way[end[beside]]
    back = np.where(ways.back >= 0, ways.back, np.arange(ways.total))
    of_way = np.where(is_neck & (of_way < 0), of_way[back], of_way)

    unnamed = np.flatnonzero(is_neck & (of_way < 0))
    first, gap = np.unique(np.minimum(unnamed, back[unnamed]), return_inverse=True)
    of_way[unnamed] = named + gap
    width = np.minimum(ways.clear[first], 2 * ways.half[first].astype(float) + 1)
    gaps = Gaps(floor[first], ways.x[first], ways.y[first], width.astype(np.float32))
    numbers = np.array([named + len(first), named, levels], np.int32)
    return Openings._make([*numbers, of_way.astype(np.int32)]), gaps
