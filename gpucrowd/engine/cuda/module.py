"""The engine's CUDA module: its files, and the structs and constants that Python generates."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gpucrowd.cuda.source import CudaSource
from gpucrowd.engine import constants
from gpucrowd.engine.cuda.film import Film
from gpucrowd.engine.state import Body, Motion, People, World
from gpucrowd.navigation import records
from gpucrowd.people.population import NEAREST, QUICKEST
from gpucrowd.structs import fields

THREADS = 128
SWEEP_THREADS = 256
SCAN_THREADS = 256
TILE = 15 * SCAN_THREADS  # bins that one block scans
VIEWS = 4  # see state.buffer_views

# A run's clock holds its next step, the step before which it stops, the number of its schedule's
# pattern, and the slots that were in use at its last CONCLUDE phase.
CLOCK = 4
CLOCK_STEP, CLOCK_LAST, CLOCK_PATTERN, CLOCK_SLOTS = range(CLOCK)


class Counts(NamedTuple):
    """The sort's working memory: the number of slots in each bin, and in each tile of bins."""

    bin: NDArray[np.int32]  # like Sorting.start; all zero between sorts
    tile: NDArray[np.int32]


class GpuRun(NamedTuple):
    """All the memory of one run, with the world in one of its views."""

    world: World
    counts: Counts
    film: Film


class Moment(NamedTuple):
    """A launch's place in the schedule. Its steps are counted from each run's own clock."""

    clocks: NDArray[np.int32]  # (rows, CLOCK)
    pattern: np.int32
    view: np.int32
    since: np.int32  # the step that the kernel is given
    during: np.int32  # the step that the launch is part of: one less for AFTER_A_STEP


_PARTS = dict.fromkeys(field.type for field in fields(World))
SOURCE = CudaSource(
    (
        *("launch.cu", "lookup.cuh", "rng.cuh", "forces.cuh", "activity.cuh", "escalators.cuh"),
        *("counting.cuh", "crowding.cuh"),
        *("gates.cu", "walls.cuh", "surroundings.cuh", "scan.cu", "sort.cu", "queues.cuh"),
        *("costs.cu", "approach.cuh", "observe.cu", "service.cu", "lifts.cu", "options.cuh"),
        *("sight.cuh", "groups.cu", "foresight.cu", "spots.cuh", "steer.cu", "choice.cu"),
        *("alternatives.cuh", "journeys.cu", "entry.cu", "standing.cuh", "step.cu", "film.cu"),
        "phases.cu",
    ),
    records=(*_PARTS, World, Counts, Film, GpuRun, Moment),
    constants={
        name: value
        for module in (records, constants)
        for name, value in vars(module).items()
        if name.isupper()
    }
    | {"NEAREST": NEAREST, "QUICKEST": QUICKEST, "PI": math.pi, "LOG2_E": math.log2(math.e)}
    | {"THREADS": THREADS, "SWEEP_THREADS": SWEEP_THREADS}
    | {"SCAN_THREADS": SCAN_THREADS, "TILE": TILE, "VIEWS": VIEWS}
    | {name: value for name, value in dict(globals()).items() if name.startswith("CLOCK")},
    copies=((Motion, Motion), (Body, Body), (Motion, People), (Body, People)),
)
