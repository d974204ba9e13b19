"""Peak densities, significant congestion and Fruin's levels of service."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gpucrowd.engine.outcome import CONGESTED_DENSITY, DensityMap
from gpucrowd.navigation.fruin import FRUIN
from gpucrowd.results.analysis.figures import judged_duration, rounded
from gpucrowd.results.recording.result import Result

SIGNIFICANT_SHARE = 0.1  # IMO 1533: congestion for more than this share of the time is significant
# A floor's congested time is the mean over the WORST_AREA m² that were congested longest. The time
# of its worst single cell is about 3% longer, but moves by up to 6% with where the cells fall.
WORST_AREA = 0.5
LETTERS = "ABCDEF"


def significant(runs: Iterable[Mapping[str, Any]]) -> str:
    """Returns the definition of significant congestion in words, as it applies to these runs."""
    words = (
        f"above {CONGESTED_DENSITY:g} people/m² for more than {SIGNIFICANT_SHARE:.0%} of the time"
    )
    if any(run["alarm_at"] and run["time"] > run["alarm_at"] for run in runs):
        return f"{words} from the alarm (counting any congestion before the alarm too)"
    return words


class Congestion(NamedTuple):
    by_floor: list[dict[str, Any]]  # each floor's keys under `levels` in docs/metrics.md
    is_significant: NDArray[np.bool_]  # for each cell of the density map


def congestion_of(result: Result) -> Congestion:
    cells, plan, usage = result.outcome.density, result.setup.plan, result.outcome.usage
    limit = SIGNIFICANT_SHARE * judged_duration(result)
    areas, found, floor_is_congested = _congested_areas(cells, limit), [], []
    for floor, own in enumerate(_cells_by_floor(result)):
        peak, time = cells.peak[own].max(initial=0), _congested_time(cells, own)
        floor_is_congested.append(time > limit)
        at = own[cells.peak[own].argmax()] if peak else None
        found.append(
            {
                "peak_density": rounded(peak),
                "x": None if at is None else round(float(cells.x[at]) + plan.origin[0], 2),
                "y": None if at is None else round(float(cells.y[at]) + plan.origin[1], 2),
                "congested_time": rounded(time),
                "congested_area": rounded(areas[own].sum() * (time > limit)),
                "level_of_service": usage and _shares(usage.service[floor].sum(axis=0)),
            }
        )
    is_significant = (cells.congested_time > limit) & np.array(floor_is_congested)[cells.floor]
    return Congestion(found, is_significant)


def levels_of_service(result: Result) -> dict[str, Any] | None:
    """Returns the person-seconds on each of Fruin's scales, and their shares by level A to F."""
    if (usage := result.outcome.usage) is None:
        return None
    return {
        scale: {"seconds": rounded(seconds.sum()), "shares": _shares(seconds)}
        for scale, seconds in zip(FRUIN, usage.service.sum(axis=0), strict=True)
    }


def _cells_by_floor(result: Result) -> list[NDArray[np.intp]]:
    """Returns the indices of each floor's cells in the density map."""
    floor = result.outcome.density.floor
    order = np.argsort(floor, kind="stable")
    return np.split(order, np.searchsorted(floor[order], range(1, len(result.setup.plan.floors))))


def _congested_time(cells: DensityMap, own: NDArray[np.intp]) -> float:
    """Returns a floor's congested time: the mean over its worst WORST_AREA. `own` are its cells."""
    worst = own[cells.congested_time[own] > 0]
    if cells.area is None or not len(worst):  # as earlier releases counted it
        return float(cells.congested_time[worst].max(initial=0))
    worst = worst[np.argsort(-cells.congested_time[worst], kind="stable")]
    area = cells.area[worst].astype(np.float64)
    counted = np.clip(WORST_AREA - (np.cumsum(area) - area), 0, area)
    return float(counted @ cells.congested_time[worst] / min(WORST_AREA, cells.area[own].sum()))


def _shares(seconds: NDArray) -> dict[str, float | None] | None:
    whole = seconds.sum()
    return dict(zip(LETTERS, map(rounded, seconds / whole), strict=True)) if whole else None


def _congested_areas(cells: DensityMap, limit: float) -> NDArray[np.float64]:
    """Returns the m² of each cell that were congested for longer than `limit`.

    The time is taken to be linear across a cell, with the slope that its neighbours give. So the
    area changes smoothly as the edge of a jam moves over the cells.
    """
    time = cells.congested_time.astype(np.float64)
    if cells.area is None:  # as earlier releases counted it
        return np.where(time > limit, cells.size**2, 0.0)
    areas, own = np.zeros(len(time)), np.flatnonzero(time > 0)
    own = own[np.isin(cells.floor[own], cells.floor[time > limit])]
    if not len(own):
        return areas
    column, row = (np.rint((v - v.min()) / cells.size).astype(np.int64) for v in (cells.x, cells.y))
    width = column.max() + 2
    keys = (cells.floor.astype(np.int64) * (row.max() + 2) + row) * width + column
    order = np.argsort(keys)
    slopes = []
    for stride in (1, width):
        wanted = keys[own] + np.array([[-stride], [stride]])
        beside = order.take(np.searchsorted(keys, wanted, sorter=order), mode="clip")
        there = keys[beside] == wanted
        before, after = np.where(there, time[beside], time[own])
        slopes.append((after - before) / np.maximum(there.sum(axis=0), 1))
    beyond = (time[own] - limit) / np.maximum(np.hypot(*slopes), 1e-9)  # in cells, from the edge
    areas[own] = cells.area[own] * np.clip(0.5 + beyond, 0, 1)
    return areas
