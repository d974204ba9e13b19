"""Builds the tables of a page. A long one is cut short, or has its like rows merged."""

from collections.abc import Callable, Collection, Hashable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from gpucrowd.results.analysis.units import number
from gpucrowd.results.analysis.wording import abridged, series_of

FEW_ROWS = 12
_NARROW = 44  # characters that fit across a phone, with two between the columns
_LONG_WORD = 16  # characters. A longer word may be broken.
_PROSE = 26  # characters. On a phone, a longer cell gets a line of its own.


class Cell(NamedTuple):
    text: str
    note: str = ""  # small, on a line of its own
    style: str = ""  # a class of style.css
    link: str = ""  # the id of a heading on the same page

    def classes(self, is_words: bool) -> str:
        """Returns the cell's CSS classes. `is_words` says whether its column holds text."""
        found = {
            self.style: self.style,
            "words": is_words,
            "brief": is_words and len(self.text) <= 10,
            "long": _longest_word(self.text) > _LONG_WORD,
            "prose": len(self.text) > _PROSE,
            "blank": self.text in ("", number(None)),
        }
        return " ".join(name for name, holds in found.items() if holds)


class Amount(NamedTuple):
    """A number in a cell. It stays a number, so that a column's values can be given as a range."""

    value: float | None
    decimals: int = 0
    note: str = ""


class Heading(NamedTuple):
    """A heading whose text another column may have too. `number` makes it a distinct key."""

    text: str
    number: int


Value = str | Cell | Amount | None
# A row maps headings to values. The first column, and any with a `str`, is set as text, and the
# others as numbers. A column that has only None is left out.
Row = dict[str | Heading, Value]


@dataclass(frozen=True)
class Table:
    headings: list[str]
    is_words: list[bool]  # for each column
    rows: list[list[Cell]]
    note: str = ""
    unmerged: "Table | None" = None  # the same row by row, which the reader can unfold beneath it
    whole: "Table | None" = None  # the table from which this was cut, for the appendix

    @property
    def is_broad(self) -> bool:
        """Whether the table is too broad for a phone, even with its words wrapped."""
        widths = [min(_longest_word(heading), _LONG_WORD) for heading in self.headings]
        for row in self.rows:
            for k, cell in enumerate(row):
                words = min(len(cell.text), max(_longest_word(cell.text), 10), _LONG_WORD)
                wraps = self.is_words[k] or cell.style == "range"
                own = words if wraps else max(len(cell.text), len(cell.note))
                widths[k] = max(widths[k], own)
        return sum(widths) + 2 * (len(widths) - 1) > _NARROW


def percent(share: float | None) -> Amount:
    return Amount(None if share is None else 100 * share)


def table(rows: Sequence[Row], note: str = "") -> Table:
    keys = [key for key in (rows[0] if rows else ()) if any(row[key] is not None for row in rows)]
    return Table(
        [key if isinstance(key, str) else key.text for key in keys],
        [not k or any(isinstance(row[key], str) for row in rows) for k, key in enumerate(keys)],
        [[_cell(row[key]) for key in keys] for row in rows],
        note,
    )


def top_rows(
    rows: Sequence[Row], ranks: Sequence[float], which: str, most: int = 2 * FEW_ROWS
) -> Table:
    """Returns a table that is cut to the FEW_ROWS of highest rank, if there are more than `most`.

    A last row then gives the range of the others. `which` completes the note beneath the table, as
    "busiest" does in "These are the 12 busiest".
    """
    if len(rows) <= most:
        return table(rows)
    order = sorted(range(len(rows)), key=lambda k: -ranks[k])
    shown, others = (
        [rows[k] for k in sorted(part)] for part in (order[:FEW_ROWS], order[FEW_ROWS:])
    )
    rest: Row = {key: _range([row[key] for row in others]) for key in rows[0]}
    rest[next(iter(rest))] = Cell(f"The other {len(others):,}", style="rest")
    note = f"These are the {FEW_ROWS} {which}. The last row gives the range of the others."
    return replace(table([*shown, rest], note), whole=table(rows))


def merged(
    rows: Sequence[Row], levels: Collection[str] = (), ranged: Collection[str] = ()
) -> Table:
    """Returns a table in which like rows are merged, if there are more than FEW_ROWS.

    Rows are alike if they differ only in their first column and in the columns `levels` and
    `ranged`. A finer merging is preferred while it keeps the table short: first that of rows on the
    same levels, and then that of rows whose names form a numbered series.
    """
    if len(rows) <= FEW_ROWS:
        return table(rows)
    title = next(iter(rows[0]))
    series = series_of(str(row[title]) for row in rows)
    loose = {title, *levels, *ranged}

    def grouped(also: Callable[[Row], Hashable]) -> list[list[Row]]:
        groups: dict[Hashable, list[Row]] = {}
        for row in rows:
            alike = tuple(_cell(value) for key, value in row.items() if key not in loose)
            groups.setdefault((alike, also(row)), []).append(row)
        return list(groups.values())

    ways = [
        grouped(lambda row: tuple(row[key] for key in levels)),
        grouped(lambda row: series[str(row[title])][0]),
        grouped(lambda row: None),
    ]
    groups = next(way for way in ways if len(way) <= max(8, 2 * len(ways[-1])))
    if len(groups) == len(rows):
        return table(rows)
    short: list[Row] = []
    for group in groups:
        row: Row = {title: None, "Number": Amount(len(group))} | group[0]
        row |= {key: _range([each[key] for each in group]) for key in ranged}
        for key in (title, *levels):
            row[key] = row[key] and abridged(
                (str(each[key]) for each in group), 40 if key == title else 3
            )
        short.append(row)
    return replace(table(short), unmerged=table(rows))


def _longest_word(text: str) -> int:
    return max(map(len, text.split()), default=0)


def _cell(value: Value) -> Cell:
    if isinstance(value, Amount):
        return Cell(number(value.value, value.decimals), value.note)
    return value if isinstance(value, Cell) else Cell(number(None) if value is None else value)


def _range(values: list[Value]) -> Cell | None:
    known = [each for each in values if isinstance(each, Amount) and each.value is not None]
    if not known:
        return None
    low, high = (_cell(end(known)).text for end in (min, max))
    return Cell(low if low == high else f"{low} to {high}", style="range")
