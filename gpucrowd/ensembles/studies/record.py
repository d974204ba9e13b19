"""What a study keeps of one run."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpucrowd.engine.outcome import DensityMap
from gpucrowd.ensembles.runner.clock import Span
from gpucrowd.results.analysis.assumptions import drawn_crowds
from gpucrowd.results.analysis.metrics import centiles, figure, measure, significantly_congested
from gpucrowd.results.recording.result import Result

PERCENTS = np.arange(101)

Facts = dict[str, Any]  # JSON holds them


@dataclass(frozen=True)
class Record:
    facts: Facts
    cells: DensityMap
    congested: NDArray[np.bool_]  # significantly, for each cell
    spans: Sequence[Span] = ()  # how its worker's time went. The journal does not keep them


def record_of(result: Result, notices: tuple[str, ...] = ()) -> Record:
    setup = result.setup
    facts = measure(result) | {
        "curve": [figure(time) for time in centiles(result.exit_time, PERCENTS)],
        "crowds": drawn_crowds(setup),
        "notices": [*setup.notices, *notices],
        "versions": setup.versions,
    }
    del facts["levels"], facts["scene"]
    return Record(facts, result.outcome.density, significantly_congested(result))
