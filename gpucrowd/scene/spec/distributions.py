"""The probability distributions that a scene can give for a quantity. See docs/people.md."""

import itertools
import math
import re
from typing import Annotated, Any, Self

from pydantic import Field, Tag, field_validator, model_validator

from gpucrowd.scene.messages import listed, quoted
from gpucrowd.scene.spec.fields import BaseSpec, NotNegative, Number, Positive, one_of

DISTRIBUTIONS = (
    *("normal", "uniform", "lognormal", "exponential", "weibull"),
    *("cumulative", "shares", "pd7974"),
)
MAX_ROWS = 1_000  # of a table
# PD 7974-6, as CFPA-E Guideline 19 quotes it: the 1st and the 99th centile of pre-movement, in s.
# Occupants are awake, and familiar (A) or unfamiliar (B) with the building. M1 is best managed.
PD_7974 = {"A-M1": (30, 90), "A-M2": (60, 180), "B-M1": (30, 150), "B-M2": (60, 240)}


class Weibull(BaseSpec):
    """Its parameters are given by name, since the literature differs on their order."""

    scale: Positive
    shape: Positive


class Distribution(BaseSpec):
    """A random quantity. Exactly one of the keys in `DISTRIBUTIONS` is set.

    The offset is added first, and the result is then truncated to `min` and `max`.
    """

    normal: tuple[Number, NotNegative] | None = None  # mean, sd
    uniform: tuple[Number, Number] | None = None  # low, high
    lognormal: tuple[Number, NotNegative] | None = None  # mu, sigma of the logarithm
    exponential: Positive | None = None  # the mean
    weibull: Weibull | None = None
    # Rows of a value and the share up to it.
    cumulative: list[tuple[Number, NotNegative]] | None = Field(default=None, max_length=MAX_ROWS)
    # Rows of a value and its share, or of a low and a high value and the share between them.
    shares: list[list[Number]] | None = Field(default=None, max_length=MAX_ROWS)
    pd7974: str | None = None  # a key of PD_7974
    offset: Annotated[Number, Field(ge=-1e6, le=1e6)] = 0.0
    min: Number | None = None
    max: Number | None = None

    @field_validator("weibull", mode="before")
    @classmethod
    def _named_parameters(cls, given: Any) -> Any:
        if not isinstance(given, dict | Weibull | None):
            raise ValueError("name its parameters, as in { scale = 139.3, shape = 1.195 }")
        return given

    @field_validator("cumulative")
    @classmethod
    def _check_cumulative(cls, rows: list[tuple[float, float]]) -> list[tuple[float, float]]:
        for before, row in itertools.pairwise(rows):
            if row[0] < before[0] or row[1] < before[1]:
                raise ValueError(
                    f"{_row(row)} follows {_row(before)}, but neither the values nor the shares "
                    "up to them can fall"
                )
        if not rows or not any(math.isclose(rows[-1][1], whole) for whole in (1, 100)):
            raise ValueError("its rows are [value, share up to it], and must end at 1 or at 100")
        return rows

    @field_validator("shares")
    @classmethod
    def _check_shares(cls, rows: list[list[float]]) -> list[list[float]]:
        for row in rows:
            if len(row) not in (2, 3) or row[-1] < 0 or row[0] > row[-2]:
                raise ValueError(f"{_row(row)} is neither [value, share] nor [low, high, share]")
        for before, row in itertools.pairwise(rows):
            if row[0] < before[-2]:
                raise ValueError(
                    f"{_row(row)} follows {_row(before)}, but values must rise and not overlap"
                )
        if not 0 < sum(row[-1] for row in rows) < math.inf:
            raise ValueError("at least one share must be above 0, and their sum must be finite")
        return rows

    @field_validator("pd7974")
    @classmethod
    def _known_class(cls, given: str) -> str:
        name = re.sub(r"^([AB])\W*M", r"\1-M", given.strip().upper())
        # There is no "did you mean", since classes with similar names have very different times.
        if name not in PD_7974:
            raise ValueError(
                f"the class {quoted(given)} is not built in; choose from "
                f"{listed([quoted(each) for each in PD_7974])}, or give it as a lognormal"
            )
        return name

    @model_validator(mode="after")
    def _check_parameters(self) -> Self:
        if sum(getattr(self, name) is not None for name in DISTRIBUTIONS) != 1:
            raise ValueError(f"give one of {', '.join(DISTRIBUTIONS[:-1])} and {DISTRIBUTIONS[-1]}")
        if self.uniform and self.uniform[0] > self.uniform[1]:
            raise ValueError("uniform takes [low, high], and low is above high")
        if self.bounds[0] >= self.bounds[1]:
            raise ValueError("min must be under max; for one value, give a number")
        return self

    def __hash__(self) -> int:
        return hash(self.model_dump_json())  # pydantic's own hash fails on the lists

    @property
    def definition(self) -> tuple[str, Any]:
        """The one key of `DISTRIBUTIONS` that is set, and its parameters."""
        return next(
            (name, given) for name in DISTRIBUTIONS if (given := getattr(self, name)) is not None
        )

    @property
    def bounds(self) -> tuple[float, float]:
        low = -math.inf if self.min is None else self.min
        return low, math.inf if self.max is None else self.max


def _row(row: Any) -> str:
    return f"[{listed([f'{number:g}' for number in row])}]"


Quantity = Annotated[
    Annotated[NotNegative, Tag("<number>")] | Annotated[Distribution, Tag("<table>")],
    one_of("a number, or a table such as { normal = [1.3, 0.2] }"),
]
