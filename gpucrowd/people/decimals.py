"""Numbers in a table, with a decimal point or a decimal comma."""

import contextlib
import functools
import math
import re
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from gpucrowd.people.quantities import Range
from gpucrowd.people.table import Text, TextTable
from gpucrowd.scene.messages import quoted

PLAIN = re.compile(r"[+-]?(?:\d+[.,]?\d*|[.,]\d+)(?:[eE][+-]?\d+)?")
AMBIGUOUS = re.compile(r"[+-]?[1-9]\d{0,2}([.,])\d{3}")  # 1,234: a fraction, or a thousand?
# A number with thousands separators, such as 1 234,5.
GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}([.,'’ \u00a0\u202f])\d{3}(?:\1\d{3})*(?:(?!\1)[.,]\d+)?")
USUAL_MARK = {"": ".", ",": ".", "\t": ".", ";": ","}  # by the table's delimiter


def read_numbers(table: TextTable, columns: dict[str, Text]) -> dict[str, NDArray[np.float64]]:
    """The columns as numbers, with NaN for an empty cell.

    The decimal mark is the one that some cell shows beyond doubt, in any of these columns. If no
    cell shows one, it is the usual mark for the table's delimiter.
    """

    @functools.cache
    def is_decimal(mark: str) -> bool:
        shown = {other for other in ".," if any(_shows(cells, other) for cells in columns.values())}
        return (shown or {USUAL_MARK[table.delimiter]}) == {mark}

    return {name: _read(table, name, cells, is_decimal) for name, cells in columns.items()}


def check_range(table: TextTable, name: str, values: NDArray[np.float64], valid: Range) -> None:
    if (outside := (values < valid.low) | (values > valid.high)).any():
        row = int(outside.argmax())
        raise table.error(row, f"{name} {values[row]:g} lies outside {valid}")


def _has(cells: Text, character: str) -> NDArray[np.bool_]:
    return np.strings.find(cells, character) >= 0


def _shows(cells: Text, mark: str) -> bool:
    """Whether some cell uses `mark` in a way that only a decimal mark is used."""
    marked = cells[_has(cells, mark)]
    return any(PLAIN.fullmatch(cell) and not AMBIGUOUS.fullmatch(cell) for cell in marked)


def _read(
    table: TextTable, name: str, cells: Text, is_decimal: Callable[[str], bool]
) -> NDArray[np.float64]:
    values = np.full(len(cells), np.nan)
    filled = cells != ""
    marks = [mark for mark in ".," if _has(cells, mark).any()]
    if all(map(is_decimal, marks)) and not _has(cells, "_").any():
        with contextlib.suppress(ValueError):  # the fast path; the loop below names a bad cell
            values[filled] = np.strings.replace(cells[filled], ",", ".").astype(np.float64)
    for row in np.flatnonzero(filled & ~np.isfinite(values)).tolist():
        try:
            values[row] = _read_cell(cells[row], is_decimal)
        except ValueError as error:
            raise table.error(row, f"{name} {quoted(cells[row])} {error}") from None
    return values


def _read_cell(cell: str, is_decimal: Callable[[str], bool]) -> float:
    cell = cell.replace("−", "-")
    if match := AMBIGUOUS.fullmatch(cell):
        if not is_decimal(match[1]):
            whole = cell.replace(match[1], "")
            raise ValueError(
                f"is ambiguous: write {whole} for the whole number, or {cell}0 for the fraction"
            )
    elif match := GROUPED.fullmatch(cell):
        cell = cell.replace(match[1], "")
    if not PLAIN.fullmatch(cell) or not math.isfinite(value := float(cell.replace(",", "."))):
        raise ValueError("is not a number")
    return value
