"""What a case returns: its figures beside what is expected of them, and the data of its plot."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike


@dataclass(frozen=True)
class Row:
    """One measured figure and its bounds.

    A figure with no bound is only reported. NaN, as from an unfinished run, always fails.
    """

    what: str
    measured: float
    unit: str = ""
    spread: float | None = None  # the standard deviation over seeds
    low: float = -math.inf
    high: float = math.inf
    reference: float | None = None  # what an experiment gave
    fitted: bool = False  # the calibration aims at it
    runs: tuple[float, ...] = ()  # each run's own figure
    held: bool = True  # whether this preset must meet the bounds; if not, they are only shown

    @property
    def bounded(self) -> bool:
        return math.isfinite(self.low) or math.isfinite(self.high)

    @property
    def passed(self) -> bool | None:
        if math.isnan(self.measured):
            return False
        return self._is_within(self.measured) if self.bounded and self.held else None

    @property
    def verdict(self) -> str:
        if self.passed is not None:
            return "pass" if self.passed else "FAIL"
        if not self.bounded:
            return "reported"
        return "within" if self._is_within(self.measured) else "outside"

    @property
    def runs_within(self) -> int | None:
        """How many single runs are within the bounds, although only `measured` must be."""
        return sum(map(self._is_within, self.runs)) if self.runs and self.bounded else None

    @property
    def result(self) -> str:
        """The verdict, with the share of the runs where they do not all agree with it."""
        within, words = self.runs_within, self.verdict + ", fitted" * self.fitted
        if within is None or within in (0, len(self.runs)):
            return words
        return f"{words}; {within} of {len(self.runs)} runs within"

    def _is_within(self, value: float) -> bool:
        return bool(self.low <= value <= self.high)

    @property
    def shown(self) -> str:
        """The measured value and its spread, as text."""
        if math.isnan(self.measured):
            return "none"
        return _figure(self.measured) + (f" ± {self.spread:.2g}" if self.spread else "")

    @property
    def expected(self) -> str:
        """The reference and the bounds, as text."""
        low, high = _figure(self.low), _figure(self.high)
        if math.isinf(self.low):
            bounds = "" if math.isinf(self.high) else f"≤ {high}"
        elif math.isinf(self.high):
            bounds = f"≥ {low}"
        else:
            bounds = low if low == high else f"{low} to {high}"
        if self.reference is None:
            return bounds
        return _figure(self.reference) + (f" ({bounds})" if bounds else "")

    def summary(self) -> dict[str, Any]:
        figures = {key: getattr(self, key) for key in ("measured", "spread", "reference")}
        figures |= {"low": self.low, "high": self.high}
        finite = {
            key: float(value) if value is not None and math.isfinite(value) else None
            for key, value in figures.items()
        }
        verdict = {"passed": self.passed, "verdict": self.verdict, "fitted": self.fitted}
        runs = {"runs": len(self.runs) or None, "runs_within": self.runs_within}
        return {"what": self.what, "unit": self.unit} | finite | verdict | runs


def mean_row(what: str, values: ArrayLike, unit: str = "", **expected: Any) -> Row:
    """Returns a row for the mean of one value from each seed."""
    each = np.asarray(values, float)
    spread = float(each.std(ddof=1)) if len(each) > 1 else None
    return Row(what, float(each.mean()), unit, spread, runs=tuple(each.tolist()), **expected)


def highest_row(what: str, values: ArrayLike, unit: str = "", **expected: Any) -> Row:
    """Returns a row for the highest of one value from each seed."""
    each = np.ravel(values).astype(float)
    return Row(what, float(each.max()), unit, runs=tuple(each.tolist()), **expected)


def near(reference: float, tolerance: float) -> dict[str, Any]:
    """Returns a row's keywords for bounds that lie the share `tolerance` round a reference."""
    margin = tolerance * reference
    return {"reference": reference, "low": reference - margin, "high": reference + margin}


class Series(NamedTuple):
    label: str
    x: ArrayLike
    y: ArrayLike
    kind: Literal["points", "line", "experiment", "guide", "paths"] = "points"
    spread: ArrayLike | None = None


class Band(NamedTuple):
    label: str
    x: ArrayLike
    low: ArrayLike
    high: ArrayLike


class Plot(NamedTuple):
    x_label: str
    y_label: str
    series: Sequence[Series]
    band: Band | None = None


class Findings(NamedTuple):
    rows: Sequence[Row]
    plot: Plot | None = None
    notes: Sequence[str] = ()


def simulated(label: str, x: ArrayLike, rows: Sequence[Row]) -> Series:
    """Returns the rows' measured values as points, with their spreads as error bars."""
    spread = [row.spread or 0 for row in rows]
    return Series(label, x, [row.measured for row in rows], "points", spread)


def accepted(label: str, x: ArrayLike, rows: Sequence[Row]) -> Band:
    """Returns the band between the rows' bounds."""
    return Band(label, x, [row.low for row in rows], [row.high for row in rows])


def _figure(value: float) -> str:
    return f"{value:.0f}" if abs(value) >= 1000 else f"{round(value, 4) + 0:.3g}"
