"""What a study keeps of one run: its *facts*, and a map of its density.

The facts are the run's figures, with its evacuation curve, crowds, notices and versions.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpucrowd.engine.outcome import DensityMap
from gpucrowd.ensembles.runner.profiling import TimeSpan
from gpucrowd.results.analysis.assumptions.crowds import sampled_crowds
from gpucrowd.results.analysis.congestion import congestion_of
from gpucrowd.results.analysis.figures import centiles, rounded, times_to_safety
from gpucrowd.results.analysis.metrics import measure
from gpucrowd.results.recording.result import Result

PERCENTS = np.arange(101)
_MOST_CELLS = 30_000  # A larger map is coarsened, as each run's map is sent and stored.

Facts = dict[str, Any]  # plain values, which the journal stores as JSON

# Defaults for the runs of earlier releases, which had no alarms, refuges or service points.
EARLIER_FACTS: Facts = {
    **dict.fromkeys(("sheltered", "unsheltered", "missed_stage"), 0),
    **dict.fromkeys(("alarm_at", "time_from_alarm", "time_50_from_alarm", "time_95_from_alarm")),
    **dict.fromkeys(("mean_service_wait", "service_wait", "longest_queue")),
    **{kind: {} for kind in ("service", "refuges", "lifts", "escalators", "places")},
    **dict.fromkeys(("levels", "levels_of_service", "companions", "door_flows", "stair_flows")),
    **dict.fromkeys(("openings", "merges", "bottleneck", "most_waiting")),
}


@dataclass(frozen=True)
class Record:
    facts: Facts
    cells: DensityMap
    congested: NDArray[np.bool_]  # whether each cell was significantly congested
    spans: Sequence[TimeSpan] = ()  # how its worker's time went. The journal does not keep them


def record_of(result: Result, notices: tuple[str, ...] = ()) -> Record:
    setup, congestion = result.setup, congestion_of(result)
    facts = measure(result, congestion) | {
        "curve": [rounded(time) for time in centiles(times_to_safety(result), PERCENTS)],
        "crowds": sampled_crowds(setup),
        "notices": [*setup.notices, *notices],
        "versions": setup.versions,
    }
    del facts["scene"]
    return Record(facts, *pooled(result.outcome.density, congestion.is_significant))


def pooled(cells: DensityMap, congested: NDArray[np.bool_]) -> tuple[DensityMap, NDArray[np.bool_]]:
    """Returns a large plan's map in larger squares, each with the worst values of its cells."""
    side = math.ceil(math.sqrt(len(cells.x) / _MOST_CELLS))
    if side <= 1:
        return cells, congested
    west, south = cells.x.min(), cells.y.min()
    column, row = np.rint(np.array([cells.x - west, cells.y - south]) / cells.size).astype(int)
    shape = cells.floor.max() + 1, row.max() // side + 1, column.max() // side + 1
    keys = np.ravel_multi_index((cells.floor, row // side, column // side), shape)
    keys, square = np.unique(keys, return_inverse=True)
    floor, row, column = np.unravel_index(keys, shape)

    def worst(values: NDArray) -> NDArray:
        most = np.zeros(len(keys), values.dtype)
        np.maximum.at(most, square, values)
        return most

    x, y = (np.array([column, row]) * side + (side - 1) / 2) * cells.size + [[west], [south]]
    places = floor.astype(np.int32), x.astype(np.float32), y.astype(np.float32)
    values = worst(cells.peak), worst(cells.congested_time)
    return DensityMap(side * cells.size, *places, *values, cells.radius), worst(congested)
