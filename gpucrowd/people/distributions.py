"""The distribution function and the quantile function of each probability law.

`cdf(x)` is P(X ≤ x) and `cdf_below(x)` is P(X < x); they differ where a single value has a share of
its own. `least` is the lower end of the law. The offset and the bounds that a scene may add are
applied in `quantities`.
"""

import bisect
import itertools
import math
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gpucrowd.scene.spec.distributions import PD_7974, Distribution

Values = NDArray[np.float64]


class Normal(NamedTuple):
    mean: float
    sd: float  # may be 0
    least: float = -math.inf

    def cdf_below(self, x: float) -> float:
        return self.cdf(x) if self.sd else float(self.mean < x)

    def cdf(self, x: float) -> float:
        return NormalDist().cdf((x - self.mean) / self.sd) if self.sd else float(self.mean <= x)

    def quantiles(self, shares: Values) -> Values:
        from scipy.special import ndtri  # slow to import, and most scenes do without

        return self.mean + self.sd * ndtri(np.clip(shares, 1e-300, 1 - 1e-16))


class Lognormal(NamedTuple):
    logarithm: Normal
    least: float = 0.0

    def cdf_below(self, x: float) -> float:
        return self.logarithm.cdf_below(math.log(x)) if x > 0 else 0.0

    def cdf(self, x: float) -> float:
        return self.logarithm.cdf(math.log(x)) if x > 0 else 0.0

    @np.errstate(over="ignore")
    def quantiles(self, shares: Values) -> Values:
        return np.exp(self.logarithm.quantiles(shares))


class Weibull(NamedTuple):
    """F(x) = 1 - exp(-(x / scale) ** shape)."""

    scale: float
    shape: float
    least: float = 0.0

    def cdf_below(self, x: float) -> float:
        return self.cdf(x)

    @np.errstate(over="ignore")
    def cdf(self, x: float) -> float:
        return float(-np.expm1(-np.power(max(x, 0.0) / self.scale, self.shape)))

    @np.errstate(over="ignore", divide="ignore")
    def quantiles(self, shares: Values) -> Values:
        return self.scale * (-np.log1p(-shares)) ** (1 / self.shape)


class Piecewise(NamedTuple):
    """A distribution function that is linear between its points.

    The shares rise from 0 to 1. A value that is given twice is a step.
    """

    values: list[float]
    shares: list[float]

    @property
    def least(self) -> float:
        return self.values[bisect.bisect_right(self.shares, 0) - 1]

    def cdf_below(self, x: float) -> float:
        return self._share(x, bisect.bisect_left(self.values, x))

    def cdf(self, x: float) -> float:
        return self._share(x, bisect.bisect_right(self.values, x))

    def _share(self, x: float, after: int) -> float:
        if after in (0, len(self.values)):
            return float(after > 0)
        (a, b), (low, high) = self.values[after - 1 : after + 1], self.shares[after - 1 : after + 1]
        return low + (high - low) * (x - a) / (b - a)

    def quantiles(self, shares: Values) -> Values:
        return np.interp(shares, self.shares, self.values)


def law_of(quantity: Distribution) -> Normal | Lognormal | Weibull | Piecewise:
    name, given = quantity.definition
    match name:
        case "normal":
            return Normal(*given)
        case "lognormal":
            return Lognormal(Normal(*given))
        case "pd7974":  # the lognormal law through the class's 1st and 99th centiles
            first, last = map(math.log, PD_7974[given])
            sigma = (last - first) / (2 * NormalDist().inv_cdf(0.99))
            return Lognormal(Normal((first + last) / 2, sigma))
        case "exponential":
            return Weibull(given, 1.0)
        case "weibull":
            return Weibull(given.scale, given.shape)
        case "uniform":
            return Piecewise(list(given), [0.0, 1.0])
        case "cumulative":
            points = [(given[0][0], 0.0), *given]
        case _:  # a table, whose rows are (value, share) or (low, high, share)
            sums = itertools.pairwise(itertools.accumulate((row[-1] for row in given), initial=0.0))
            points = []
            for row, (before, after) in zip(given, sums, strict=True):
                points += [(row[0], before), (row[-2], after)]
    return Piecewise([x for x, _ in points], [share / points[-1][1] for _, share in points])
