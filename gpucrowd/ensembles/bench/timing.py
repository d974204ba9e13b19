"""Timing, and a figure with its spread."""

from collections.abc import Callable
from time import perf_counter
from typing import Any, TypedDict, TypeVar

import numpy as np
from numpy.typing import ArrayLike

Value = TypeVar("Value")

SECONDS_FOR_A_REPEAT = 0.1  # work that takes less is repeated more often, to fill this time


class Spread(TypedDict):
    """A median, with the quartiles as `low` and `high`."""

    median: float
    low: float
    high: float
    samples: int


def spread(samples: ArrayLike) -> Spread:
    low, median, high = np.percentile(np.asarray(samples, float), [25, 50, 75]).tolist()
    return Spread(median=median, low=low, high=high, samples=np.size(samples))


def timed(work: Callable[..., Value], *arguments: Any) -> tuple[Value, float]:
    """The result, and the seconds that it took."""
    began = perf_counter()
    value = work(*arguments)
    return value, perf_counter() - began


def sample(take: Callable[[], Value], repeats: int) -> list[Value]:
    """The results of at least `repeats` calls."""
    until = perf_counter() + repeats * SECONDS_FOR_A_REPEAT
    samples: list[Value] = []
    while len(samples) < repeats or perf_counter() < until:
        samples.append(take())
    return samples
