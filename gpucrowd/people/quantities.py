"""Checks and draws quantities, such as a speed or a delay.

A quantity is a number or a probability law. A law's values are truncated to its own `min` and `max`
(its bounds), and to the range that is valid for the quantity.
"""

import functools
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from gpucrowd.errors import InputError
from gpucrowd.people.distributions import law_of
from gpucrowd.scene.spec.distributions import Distribution

# Bounds that keep only a tail with less than this share were probably given in the wrong unit.
LEAST_TAIL_SHARE = 1e-4


class Range(NamedTuple):
    low: float
    high: float
    unit: str

    def __str__(self) -> str:
        return f"{self.low:g} to {self.high:,.10g} {self.unit}".strip()


RANGES = {
    "speed": Range(0.05, 6.0, "m/s"),
    "speed_up": Range(0.05, 6.0, "m/s"),
    "speed_down": Range(0.05, 6.0, "m/s"),
    "radius": Range(0.1, 0.5, "m"),
    "delay": Range(0.0, 1e6, "s"),
}
# These two ranges begin at 0, since cutting off a law's short values would raise its mean.
SERVICE = Range(0.0, 3600.0, "s")
STAY = Range(0.0, 86_400.0, "s")


def check(where: str, quantity: float | Distribution, valid: Range) -> None:
    """Refuse a quantity that is mostly outside its range: truncation would hide the mistake."""
    if not isinstance(quantity, Distribution):
        if not valid.low <= quantity <= valid.high:
            raise InputError(f"{where}: {quantity:g} lies outside {valid}")
        return
    first, last = _shares(quantity, *quantity.bounds)
    if last <= first or last < LEAST_TAIL_SHARE or first > 1 - LEAST_TAIL_SHARE:
        low, high = law_of(quantity).quantiles(np.array([0.01, 0.99])) + quantity.offset
        raise InputError(
            f"{where}: min and max leave next to none of its values, which mostly lie between "
            + f"{low:.4g} and {high:.4g} {valid.unit}".strip()
        )
    hint = "; lognormal takes the mean and sd of the logarithm" if quantity.lognormal else ""
    # A user may give the mean and sd of the values where those of the logarithm are meant. Most of
    # that law then lies above `max`, and what is left of it lies mostly near zero.
    if quantity.lognormal and last < 0.5 - 1e-9:
        raise InputError(f"{where}: {1 - last:.0%} of its values lie above its max{hint}")
    start, end = _shares(quantity, *_limits(quantity, valid))
    inside = max(end - start, 0) / (last - first)
    if inside < 0.5 - 1e-9:
        raise InputError(f"{where}: {1 - inside:.0%} of its values lie outside {valid}{hint}")


def _limits(quantity: Distribution, valid: Range) -> tuple[float, float]:
    """The interval that lies within both the law's own bounds and the valid range."""
    low, high = quantity.bounds
    return max(low, valid.low), min(high, valid.high)


def _shares(quantity: Distribution, low: float, high: float) -> tuple[float, float]:
    """The shares of the law's values, with its offset, that are under `low` and up to `high`."""
    law = law_of(quantity)
    if quantity.offset:  # rounded, so that a table's step that lies on a bound stays inside
        low, high = round(low - quantity.offset, 9), round(high - quantity.offset, 9)
    return law.cdf_below(low), law.cdf(high)


def least(quantity: float | Distribution) -> float:
    """A lower bound of the quantity's draws."""
    if not isinstance(quantity, Distribution):
        return quantity
    return max(law_of(quantity).least + quantity.offset, quantity.bounds[0])


def draw(
    quantity: float | Distribution, valid: Range, count: int, random: Generator
) -> NDArray[np.float64]:
    """`count` draws within the range and the law's bounds.

    The quantity must have passed `check`.
    """
    if not isinstance(quantity, Distribution):
        return np.full(count, quantity, float)
    name, parameters = quantity.definition
    if name in ("normal", "uniform", "lognormal") and quantity.bounds == (-math.inf, math.inf):
        # These laws use rejection sampling, which must stay so that a seed gives the same people as
        # in stored runs. `check` has made sure that at least half of the draws are accepted.
        values = np.empty(0)
        while len(values) < count:
            more = getattr(random, name)(*parameters, size=count - len(values)) + quantity.offset
            # The margin is for exp(log(limit)), which may round to just outside.
            inside = (more >= valid.low * (1 - 1e-12)) & (more <= valid.high * (1 + 1e-12))
            values = np.concatenate([values, more[inside]])
        return values
    # Inverse transform sampling costs the same however narrow the bounds are.
    low, high = _limits(quantity, valid)
    shares = random.uniform(*_shares(quantity, low, high), count)
    return np.clip(law_of(quantity).quantiles(shares) + quantity.offset, low, high)


def centiles_of(quantity: float | Distribution, valid: Range, count: int) -> NDArray[np.float64]:
    """The quantiles of what `draw` gives, at the shares (k + 0.5) / count.

    The quantity must have passed `check`.
    """
    if not isinstance(quantity, Distribution):
        return np.full(count, quantity, float)
    low, high = _limits(quantity, valid)
    first, last = _shares(quantity, low, high)
    shares = first + (last - first) * (np.arange(count) + 0.5) / count
    return np.clip(law_of(quantity).quantiles(shares) + quantity.offset, low, high)


@functools.lru_cache(maxsize=1024)
def mean_of(quantity: float | Distribution, valid: Range) -> float:
    """The mean of what `draw` gives, to about four digits."""
    if not isinstance(quantity, Distribution):
        return float(quantity)
    return float(centiles_of(quantity, valid, 20_000).mean())


def share_above(quantity: float | Distribution, valid: Range) -> float:
    """The share of the values within its own bounds that lie above the range."""
    if not isinstance(quantity, Distribution):
        return float(quantity > valid.high)
    first, last = _shares(quantity, *quantity.bounds)
    return (last - _shares(quantity, *_limits(quantity, valid))[1]) / (last - first)


def share_out(shares: Sequence[float], count: int, random: Generator) -> NDArray[np.intp]:
    """`count` indices into `shares`, in a random order.

    Each index occurs as often as its share says, give or take 1.
    """
    bounds = np.cumsum(np.divide(shares, max(shares)))
    ranks = random.random() + random.permutation(count)
    return np.searchsorted(bounds[:-1] / bounds[-1] * count, ranks, side="right")
