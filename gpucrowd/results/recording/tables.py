"""CSV files that a spreadsheet opens safely."""

import csv
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

DECIMALS = 4
_FORMULA = re.compile(r"(?![+-]\d+(\.\d+)?\Z)(\s*[=+\-@]|[\t\r])")  # but not a signed number
_BLOCK = 1 << 16  # rows made into Python objects at a time


def write_csv(path: Path, blocks: Iterable[Mapping[str, Any]]) -> None:
    """Write blocks of columns (arrays or lists). The first block's keys are the header.

    NaN and None become empty cells. Text that a spreadsheet would run gets a leading apostrophe.
    """
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        for number, block in enumerate(blocks):
            if number == 0:
                writer.writerow(_cells(list(block)))
            for start in range(0, max(map(len, block.values())), _BLOCK):
                columns = (_cells(column[start : start + _BLOCK]) for column in block.values())
                writer.writerows(zip(*columns, strict=True))


def _cells(column: Any) -> list[Any]:
    kind = column.dtype.kind if isinstance(column, np.ndarray) else "O"
    if kind in "iu":
        return column.tolist()
    if kind == "f":
        rounded = column.astype(np.float64).round(DECIMALS)
        return np.where(np.isnan(rounded), "", rounded.astype(object)).tolist()
    return [_cell(value) for value in column]


def _cell(value: Any) -> Any:
    if isinstance(value, str):
        return f"'{value}" if _FORMULA.match(value) else value
    return "" if value != value else value
