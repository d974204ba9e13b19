"""People's ids: those in files, and new ones for everybody else."""

import re
from collections.abc import Sequence

import numpy as np
from numpy.dtypes import StringDType
from numpy.typing import NDArray

from gpucrowd.people.cohort import Cohort
from gpucrowd.people.table import TextTable
from gpucrowd.scene.messages import quoted

WHOLE = re.compile(r"0|-?[1-9][0-9]{0,17}")  # fits int64, and reads the same when written back
# 7.0, which is how pandas or a spreadsheet may save the id 7.
AS_FLOAT = re.compile(r"(-?\d+)[.,]00?")


def index_ids(from_files: Sequence[tuple[Cohort, TextTable]]) -> dict[str, int]:
    """The population's row for each id in the files."""
    rows: dict[str, int] = {}
    for cohort, table in from_files:
        start = cohort.rows.start
        for row, name in enumerate(_ids_of(table), start):
            if name in ("NaN", "nan", "#N/A"):
                raise table.error(row - start, f"{name} is not an id")
            if (other := rows.setdefault(name, row)) != row:
                used = next(
                    t.place(other - c.rows.start) for c, t in from_files if other < c.rows.stop
                )
                raise table.error(row - start, f"the id {quoted(name)} is already used at {used}")
    return rows


def _ids_of(table: TextTable) -> list[str]:
    names = table.columns["id"].tolist()
    if all(map(AS_FLOAT.fullmatch, names)):
        return [AS_FLOAT.sub(r"\1", name) for name in names]
    return names


def find_ids(table: TextTable, column: str, rows: dict[str, int]) -> NDArray[np.int32]:
    """The population's row for each id that a column refers to."""
    names = table.columns[column]
    found = np.fromiter((rows.get(name, -1) for name in names), np.int32, len(names))
    for row in np.flatnonzero(found < 0).tolist():
        whole = AS_FLOAT.fullmatch(names[row])
        if whole is None or whole[1] not in rows:
            raise table.error(row, f"no people file has the id {quoted(names[row])}")
        found[row] = rows[whole[1]]
    return found


def all_ids(count: int, rows: dict[str, int]) -> NDArray[np.generic]:
    """Everybody's id, where `rows` gives the row of each id from a file.

    Generated people are numbered from 1, or on from the highest number in a file.
    """
    numbers = [int(name) for name in rows if WHOLE.fullmatch(name)]
    are_whole = len(numbers) == len(rows)
    start = max(max(numbers, default=0), 0) + 1
    file_rows = np.fromiter(rows.values(), np.intp, len(rows))
    generated = np.ones(count, bool)
    generated[file_rows] = False
    ids = np.empty(count, np.int64 if are_whole else StringDType())
    ids[file_rows] = numbers if are_whole else list(rows)
    ids[generated] = np.arange(start, start + count - len(rows))
    return ids
