"""Results with figures that are known, made without the engine."""

import dataclasses

import numpy as np

from gpucrowd.engine.outcome import DensityMap
from gpucrowd.results.recording.result import Result
from tests.results.recording import madeup


def result(n=20, time=20.0, limits=None, status=None, **outcome):
    """A run of `n` people, up to `time`. Person i leaves at i + 1 s, and is in the group i // 2."""
    setup = madeup.setup(range(n))
    setup = dataclasses.replace(setup, parameters=setup.parameters | {"limits": limits or {}})
    outcome = dataclasses.replace(madeup.outcome(n, time), **outcome)
    return Result(setup, outcome, status or ("finished" if time >= n else "out of time"))


def cells(*rows, size=2.0):
    """A density map, from a row of (floor, x, y, peak, congested time) for each cell."""
    floor, *rest = np.array(rows, np.float32).T
    return DensityMap(size, floor.astype(np.int32), *rest)
