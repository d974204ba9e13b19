"""Reads tables as spreadsheets save them, into columns of text with their line numbers."""

import csv
import difflib
import io
import itertools
import re
import unicodedata
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.dtypes import StringDType
from numpy.typing import NDArray

from gpucrowd import limits
from gpucrowd.errors import InputError
from gpucrowd.scene.messages import plain, quoted, unknown

Text = NDArray[Any]  # of StringDType
Rows = Iterator[tuple[int, list[str]]]  # each row's line number and cells
DELIMITERS = ",;\t"
MAX_TITLE_LINES = 50
CHUNK = 2_000  # rows held as Python strings at a time
HEADING = re.compile(r"(\w+(?:[ -]\w+)?) ?(?:[(\[] ?(.*?) ?[)\]])?")  # a name, perhaps a unit


class TableSchema(NamedTuple):
    """The columns of a people table or a relations table, and its limit on rows."""

    what: str  # "people" or "relations"
    limit: int
    required: tuple[str, ...]
    optional: tuple[str, ...]
    units: dict[str, str]


@dataclass(frozen=True)
class TextTable:
    """The cells of a table as text. An error about a row names its file and line."""

    name: str
    delimiter: str  # empty for columns given in the scene itself
    columns: dict[str, Text]  # only those of the schema, with each cell passed through `_tidy`
    lines: NDArray[np.integer]

    def __len__(self) -> int:
        return len(self.lines)

    def place(self, row: int) -> str:
        return f"{self.name}: {'line' if self.delimiter else 'row'} {self.lines[row]}"

    def error(self, row: int, cause: str) -> InputError:
        return InputError(f"{self.place(row)}: {cause}")

    def look_up(self, column: str, known: Mapping[str, float], rows: Any = None) -> NDArray:
        """The values that `known` gives for the words of a column, whatever their case.

        The result is NaN where a cell is empty, where the mask `rows` is false, and throughout if
        the column is absent.
        """
        values = np.full(len(self), np.nan)
        if column not in self.columns:
            return values
        rows = np.flatnonzero(self.columns[column] != "" if rows is None else rows)
        exact = {_tidy(name): value for name, value in known.items()}
        folded: dict[str, set[float]] = {}
        for name, value in exact.items():
            folded.setdefault(name.casefold(), set()).add(value)
        words = self.columns[column][rows].tolist()
        for word in dict.fromkeys(words):
            if word not in exact:
                if len(folded.get(word.casefold(), ())) != 1:
                    raise self.error(rows[words.index(word)], unknown(column, word, known))
                [exact[word]] = folded[word.casefold()]
        values[rows] = [exact[word] for word in words]
        return values


def read_table(
    where: str, given: str | dict[str, list[Any]], files: Mapping[str, bytes], schema: TableSchema
) -> TextTable:
    """Read a table. `given` is the name of one of `files`, or the columns themselves."""
    if isinstance(given, str):
        table = _from_file(plain(given), files[given], schema)
    else:
        table = _from_columns(f"{where}.{schema.what}", given, schema)
    for name in schema.required:
        if (empty := table.columns[name] == "").any():
            raise table.error(int(empty.argmax()), f"{name} is empty")
    return table


def has_header_only(name: str, data: bytes, schema: TableSchema) -> bool:
    """Whether a file has a valid header and no row under it. It is read up to its first row."""
    try:
        _, _, rows = _open_file(name, data, schema)
        return next(rows, None) is None
    except InputError:  # `read_table` refuses this file, and gives the cause
        return False


def _from_columns(name: str, given: dict[str, list[Any]], schema: TableSchema) -> TextTable:
    headings = list(given)
    if missing := _missing(headings, schema):
        raise InputError(f"{name}: the column {missing[0]} is missing")
    count = len(given[headings[0]])
    limits.check_limit(name, count, schema.limit, schema.what)
    columns = {}
    for column, index in _find_columns(name, headings, schema).items():
        values = given[headings[index]]
        if len(values) != count:
            raise InputError(
                f"{name}: {column} has {len(values):,} values, {quoted(headings[0])} has {count:,}"
            )
        columns[column] = _text(["" if value is None else str(value) for value in values])
    return TextTable(name, "", columns, np.arange(1, count + 1))


def _open_file(name: str, data: bytes, schema: TableSchema) -> tuple[str, dict[str, int], Rows]:
    """A file's delimiter, the index of each known column, and the rows that are yet to be read."""
    lines = max(data.count(b"\n"), data.count(b"\r")) - 1
    limits.check_limit(name, lines, schema.limit, f"lines of {schema.what}")
    try:
        data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(f"{name}: line {line} is not UTF-8 text; save it as CSV UTF-8") from None
    text = io.TextIOWrapper(io.BytesIO(data), "utf-8-sig", newline=None)
    top = list(itertools.islice(text, MAX_TITLE_LINES))
    header_line, delimiter, headings = _find_header(name, top, schema)
    indices = _find_columns(f"{name}: line {header_line}", headings, schema)
    rows = _rows(name, itertools.chain(top[header_line:], text), header_line, delimiter, headings)
    return delimiter, indices, rows


def _from_file(name: str, data: bytes, schema: TableSchema) -> TextTable:
    delimiter, indices, rows = _open_file(name, data, schema)
    pieces: dict[str, list[Text]] = {column: [_text([])] for column in indices}
    numbers = [np.empty(0, np.int32)]
    while chunk := list(itertools.islice(rows, CHUNK)):
        numbers.append(np.array([line for line, _ in chunk], np.int32))
        for column, index in indices.items():
            pieces[column].append(_text([row[index] for _, row in chunk]))
    columns = {column: np.concatenate(pieces.pop(column)) for column in indices}
    return TextTable(name, delimiter, columns, np.concatenate(numbers))


def _rows(
    name: str, text: Iterator[str], header_line: int, delimiter: str, headings: list[str]
) -> Rows:
    """The rows that are not blank, each with its line number and padded to the header's width."""
    width = max(index for index, heading in enumerate(headings) if heading.strip()) + 1
    reader = csv.reader(text, delimiter=delimiter, skipinitialspace=True, strict=True)
    line = header_line + 1
    try:
        for row in reader:
            if len(row) > len(headings) and "".join(row[width:]).strip():
                hint = ": write 1.5 for 1,5" if delimiter == "," else ""
                raise InputError(
                    f"{name}: line {line}: {len(row)} cells under {width} headings{hint}"
                )
            if "".join(row).replace("\ufeff", "").strip():  # joined files have a BOM on any line
                yield line, row if len(row) >= width else row + [""] * (width - len(row))
            line = header_line + reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{name}: line {line}: a quotation mark is amiss ({error})") from None


def _find_header(name: str, top: list[str], schema: TableSchema) -> tuple[int, str, list[str]]:
    """The number, delimiter and cells of the first line that holds the required headings."""
    best, missing = 0, list(schema.required)
    for number, line in enumerate(top, 1):
        for delimiter in DELIMITERS:
            cells = csv.reader([line[:100_000]], delimiter=delimiter, skipinitialspace=True)
            headings = next(cells, [])
            lacks = _missing(headings, schema)
            if not lacks:
                return number, delimiter, headings
            if len(lacks) < len(missing):
                best, missing = number, lacks
    needs = f"{', '.join(schema.required)}, parted by commas, semicolons or tabs"
    if best:
        raise InputError(f"{name}: line {best}: the header lacks {missing[0]}; it needs {needs}")
    raise InputError(f"{name}: no header was found; it needs {needs}")


def _parse_heading(heading: str) -> tuple[str, str | None]:
    match = HEADING.fullmatch(_tidy(heading[:1000]).casefold())
    return (re.sub("[ -]", "_", match[1]), match[2]) if match else ("", None)


def _missing(headings: list[str], schema: TableSchema) -> list[str]:
    present = {_parse_heading(heading)[0] for heading in headings}
    return [column for column in schema.required if column not in present]


def _find_columns(where: str, headings: list[str], schema: TableSchema) -> dict[str, int]:
    """The index among the headings of each column that the schema knows."""
    indices: dict[str, int] = {}
    for index, heading in enumerate(headings):
        column, unit = _parse_heading(heading)
        if column not in schema.required + schema.optional:
            continue
        if column in indices:
            raise InputError(f"{where}: there are two columns {column}")
        if unit and unit != schema.units.get(column, unit):
            raise InputError(f"{where}: {quoted(heading)} must be in {schema.units[column]}")
        indices[column] = index
    # Other columns are ignored, unless one looks like a misspelling of an absent optional column.
    absent = [column for column in schema.optional if column not in indices and "_" not in column]
    for index, heading in enumerate(headings):
        first_word = re.split(r"[\W_]", heading.strip().casefold())[0]
        meant = difflib.get_close_matches(first_word, absent, n=1, cutoff=0.85)
        if meant and index not in indices.values():
            raise InputError(
                f"{where}: is the column {quoted(heading)} meant as {meant[0]}? "
                "Then call it so; to have it ignored, begin its name with #"
            )
    return indices


def _text(cells: list[str]) -> Text:
    return np.array([_tidy(cell) for cell in cells], StringDType())


def _tidy(cell: str) -> str:
    """Normalise spaces and accents, so that texts that look alike compare equal."""
    return unicodedata.normalize("NFC", " ".join(cell.split()))
