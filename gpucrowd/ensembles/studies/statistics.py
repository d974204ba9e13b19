"""Estimates from a sample of runs, with 95% confidence intervals.

Infinity stands for a run that did not finish, and for a bound that the runs cannot give.
"""

import functools
import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import special

from gpucrowd.results.analysis.figures import centiles, rounded

CENTILE = 95
TAIL = 0.025  # the chance that the true value lies beyond one given end of an interval
# With fewer runs, even the slowest falls short of the true centile too often to bound it.
RUNS_FOR_RANKS = math.ceil(math.log(TAIL) / math.log(CENTILE / 100))
_FEWEST_FOR_FIT = 5


class Estimate(NamedTuple):
    value: float
    low: float
    high: float

    def summary(self) -> dict[str, float | None]:
        """Returns the three as JSON has them, with None for infinity."""
        return {key: rounded(value) for key, value in self._asdict().items()}


def mean(values: NDArray[np.float64]) -> Estimate:
    """Returns the mean, with the confidence interval from Student's t."""
    if not np.isfinite(values).all():
        return Estimate(math.inf, -math.inf, math.inf)
    n, centre = len(values), float(values.mean())
    half = special.stdtrit(n - 1, 1 - TAIL) * values.std(ddof=1) / n**0.5 if n > 1 else math.inf
    return Estimate(centre, centre - half, centre + half)


def mean_and_centile(values: NDArray[np.float64]) -> dict[str, float | None]:
    """Returns the mean with its interval, and the 95th centile, as a study's summary has them."""
    return mean(values).summary() | {"centile_95": rounded(centiles(values, CENTILE))}


def centile(least: NDArray[np.float64], most: NDArray[np.float64]) -> Estimate:
    """Returns the 95th centile of runs whose values each lie between `least` and `most`.

    The number of runs below the true centile is binomial, so ranks bound it whatever the
    distribution. Below RUNS_FOR_RANKS, the upper bound takes the runs to follow Gumbel's law of
    extremes.
    """
    n = len(most)
    at_most = special.bdtr(np.arange(n), n, CENTILE / 100)  # P(true centile < sorted[k])
    below, above = int((at_most <= TAIL).sum()) - 1, int((at_most < 1 - TAIL).sum())
    low = np.sort(least)[below] if below >= 0 else -math.inf
    if above < n:
        high = np.sort(most)[above]
    elif n >= _FEWEST_FOR_FIT and np.isfinite(most).all():
        high = max(most.max(), most.mean() + _gumbel_factor(n) * most.std(ddof=1))
    else:
        high = math.inf
    return Estimate(float(centiles(most, CENTILE)), float(low), float(high))


@functools.cache
def _gumbel_factor(n: int) -> float:
    """Returns k such that mean + k sd of n draws is below the centile with probability TAIL."""
    draws = np.random.RandomState(n).gumbel(size=(10_000, n))  # its stream never changes
    exact = -math.log(-math.log(CENTILE / 100))
    return float(np.quantile((exact - draws.mean(1)) / draws.std(1, ddof=1), 1 - TAIL))
