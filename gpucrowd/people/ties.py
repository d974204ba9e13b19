"""Relations from files, and those that a given group implies."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from gpucrowd import limits
from gpucrowd.people.decimals import check_range, read_numbers
from gpucrowd.people.ids import find_ids
from gpucrowd.people.population import Relations
from gpucrowd.people.quantities import Range
from gpucrowd.people.table import TableSchema, TextTable
from gpucrowd.scene.messages import quoted

RELATIONS = TableSchema(
    what="relations",
    limit=limits.MAX_RELATIONS,
    required=("a", "b", "relation"),
    optional=(),
    units={},
)


def join(parts: Sequence[Relations]) -> Relations:
    return Relations(
        np.concatenate([np.empty(0, np.int32), *(part.a for part in parts)]),
        np.concatenate([np.empty(0, np.int32), *(part.b for part in parts)]),
        np.concatenate([np.empty(0, np.float32), *(part.strength for part in parts)]),
    )


def select(ties: Relations, rows: NDArray) -> Relations:
    return Relations(ties.a[rows], ties.b[rows], ties.strength[rows])


def read_ties(
    tables: list[TextTable], rows: dict[str, int], kinship: dict[str, float]
) -> Relations:
    """The ties in the tables, each pair once, including those of strength 0.

    A pair may be listed again only with the same strength.
    """
    ties = join([_read(table, rows, kinship) for table in tables])
    pair = ties.a.astype(np.int64) << 32 | ties.b
    _, first, inverse = np.unique(pair, return_index=True, return_inverse=True)
    if (differs := ties.strength != ties.strength[first][inverse]).any():
        later = int(differs.argmax())
        earlier = first[inverse[later]]
        (table, row), (other_table, other_row) = _locate(tables, later), _locate(tables, earlier)
        raise table.error(
            row,
            f"the tie between {quoted(table.columns['a'][row])} and "
            f"{quoted(table.columns['b'][row])} is {ties.strength[later]:g} here, but "
            f"{ties.strength[earlier]:g} at {other_table.place(other_row)}",
        )
    return select(ties, first)


def implied_ties(group: NDArray[np.int32], stated: Relations, strength: float) -> Relations:
    """Ties to a given group's first member, from each member with no stated tie in the group.

    `group` holds the row of that first member for each person, or -1.
    """
    within = group[stated.a] == group[stated.b]
    untied = (group >= 0) & (group != np.arange(len(group)))
    untied[stated.a[within]] = untied[stated.b[within]] = False
    members = np.flatnonzero(untied).astype(np.int32)
    return Relations(group[members], members, np.full(len(members), strength, np.float32))


def _read(table: TextTable, rows: dict[str, int], kinship: dict[str, float]) -> Relations:
    a, b = find_ids(table, "a", rows), find_ids(table, "b", rows)
    if (a == b).any():
        row = int((a == b).argmax())
        raise table.error(row, f"{quoted(table.columns['a'][row])} is both a and b")
    cells = table.columns["relation"]
    is_word = np.strings.lstrip(cells, "0123456789+-.,") == cells
    numbers = read_numbers(table, {"relation": np.where(is_word, "", cells)})["relation"]
    check_range(table, "relation", numbers, Range(0, 1, ""))
    strength = np.where(is_word, table.look_up("relation", kinship, is_word), numbers)
    return Relations(np.minimum(a, b), np.maximum(a, b), strength.astype(np.float32))


def _locate(tables: list[TextTable], index: int) -> tuple[TextTable, int]:
    """The table and the row in it, for an index that runs through all the tables."""
    for table in tables:
        if index < len(table):
            break
        index -= len(table)
    return table, index
