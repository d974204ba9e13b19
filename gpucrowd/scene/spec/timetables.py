"""When a source's people are due: a rate that varies, or batches. Times count from `starts_at`."""

import itertools
import math
from collections.abc import Sequence
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray
from pydantic import AfterValidator, Field, Tag

from gpucrowd import limits
from gpucrowd.scene.spec.fields import NotNegative, Positive, Time, Whole, one_of

RateRows = Sequence[tuple[float, float]]  # a time, and the people a second from then on
BatchRows = Sequence[tuple[float, int]]  # a time, and the people who come then


def _check_times(rows: list[Any]) -> list[Any]:
    for (before, _), (time, _) in itertools.pairwise(rows):
        if time <= before:
            raise ValueError(
                f"{time:g} s follows {before:g} s, but each row begins with a time, and the times "
                "must rise"
            )
    return rows


def _check_rates(rows: list[tuple[float, float]]) -> list[tuple[float, float]]:
    if not any(rate for _, rate in rows):
        raise ValueError("its rows are [time, people a second], and one rate must be above 0")
    return rows


_ROWS = Field(min_length=1, max_length=limits.MAX_TIMETABLE_ROWS)
_RateTable = Annotated[
    list[tuple[Time, Annotated[NotNegative, Field(le=limits.MAX_PEOPLE)]]],
    _ROWS,
    AfterValidator(_check_times),
    AfterValidator(_check_rates),
]
Rate = Annotated[
    Annotated[Positive, Tag("<number>")] | Annotated[_RateTable, Tag("<list>")],
    one_of("a number, or rows of [time, people a second]"),
]
Timetable = Annotated[
    list[tuple[Time, Annotated[Whole, Field(ge=0, le=limits.MAX_PEOPLE)]]],
    _ROWS,
    AfterValidator(_check_times),
]


def _integral(rows: RateRows) -> tuple[NDArray[np.float64], ...]:
    """The rows' times and rates, and how many people are due before each of the times."""
    times, rates = np.array(rows, float).T
    return times, rates, np.append(0.0, np.cumsum(np.diff(times) * rates[:-1]))


def total_of(rows: RateRows) -> float:
    """How many people a table of rates brings; inf unless it ends with a rate of 0."""
    return math.inf if rows[-1][1] else float(_integral(rows)[2][-1])


def brought_before(rows: RateRows, time: float) -> float:
    """How many people a table of rates has brought by a time."""
    times, rates, due = _integral(rows)
    row = np.searchsorted(times, time, side="right") - 1
    return float(due[row] + (time - times[row]) * rates[row]) if row >= 0 else 0.0


def times_of(rows: RateRows, ahead: NDArray[np.float64]) -> NDArray[np.float64]:
    """The times at which a table of rates has brought `ahead` people, up to its total."""
    times, rates, due = _integral(rows)
    times, rates, due = times[rates > 0], rates[rates > 0], due[rates > 0]
    # The margin keeps whoever is first after a pause from being rounded into the row before it.
    row = np.searchsorted(due, ahead + 1e-9, side="right") - 1
    return times[row] + np.maximum(ahead - due[row], 0) / rates[row]


def most_at_once(batches: BatchRows, rate: float) -> int:
    """The greatest number of batches that overlap in time, if each comes at this rate."""
    starts, counts = np.array(batches, float).T
    starts, counts = starts[counts > 0], counts[counts > 0]
    ended = np.searchsorted(np.sort(starts + counts / rate), starts, side="right")
    return int((np.arange(1, len(starts) + 1) - ended).max(initial=1))
