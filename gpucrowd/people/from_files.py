"""Fills the population's rows from a people table, and checks what the table says."""

import numpy as np
import shapely
from numpy.typing import NDArray

from gpucrowd import limits
from gpucrowd.people.cohort import Cohort
from gpucrowd.people.decimals import check_range, read_numbers
from gpucrowd.people.population import Population
from gpucrowd.people.quantities import RANGES
from gpucrowd.people.table import TableSchema, TextTable
from gpucrowd.scene.crowds import EXIT_CHOICES
from gpucrowd.scene.messages import quoted
from gpucrowd.scene.plan import Plan

UNITS = {"x": "m", "y": "m"} | {name: valid.unit for name, valid in RANGES.items()}
PEOPLE = TableSchema(
    what="people",
    limit=limits.MAX_PEOPLE,
    required=("id", "x", "y"),
    optional=(*RANGES, "exit", "group", "level", "profile"),
    units=UNITS,
)
# Programs and people write these for "no value". Taken as a group's name, one of them would put
# everybody who has no group into the same group.
NO_VALUE = {"-", "-1", "n/a", "#n/a", "nan", "none", "null"}


def fill_from_table(
    plan: Plan, people: Population, cohort: Cohort, table: TextTable
) -> dict[str, NDArray[np.float64]]:
    """Set the cohort's positions, exits and groups, and return its speeds, radii and delays."""
    numbers = read_numbers(table, {n: c for n, c in table.columns.items() if n in UNITS})
    x, y = numbers.pop("x"), numbers.pop("y")
    for name, values in numbers.items():
        check_range(table, name, values, RANGES[name])

    rows = cohort.rows
    people.floor[rows] = _floors(plan, cohort, table)
    people.x[rows] = np.round(np.clip(x - plan.origin[0], -1e12, 1e12), 6)
    people.y[rows] = np.round(np.clip(y - plan.origin[1], -1e12, 1e12), 6)
    _check_inside(plan, table, people.floor[rows], people.x[rows], people.y[rows])

    exits = EXIT_CHOICES | {exit.name: index for index, exit in enumerate(plan.exits)}
    people.exit[rows] = np.nan_to_num(table.look_up("exit", exits), nan=cohort.crowd.exit)
    if "group" in table.columns:
        leader = _first_members(table)
        _check_exits(plan, table, leader, people.exit[rows])
        people.group[rows] = rows.start + leader
    return numbers


def _floors(plan: Plan, cohort: Cohort, table: TextTable) -> NDArray[np.float64]:
    known = {floor.name: index for index, floor in enumerate(plan.floors) if not floor.is_car}
    floors = table.look_up("level", known)
    if cohort.crowd.floor is not None:
        return np.nan_to_num(floors, nan=cohort.crowd.floor)
    if np.isnan(floors).any():
        cause = "the plan has several levels: name one in a column level, or for the whole crowd"
        raise table.error(int(np.isnan(floors).argmax()), cause)
    return floors


def _check_inside(plan: Plan, table: TextTable, floors: NDArray, x: NDArray, y: NDArray) -> None:
    inside = np.empty(len(table), bool)
    for floor in np.flatnonzero(np.bincount(floors)):
        here = floors == floor
        inside[here] = shapely.contains_xy(plan.floors[floor].area, x[here], y[here])
    if inside.all():
        return
    row, count = int(inside.argmin()), int((~inside).sum())
    distance = plan.floors[floors[row]].area.distance(shapely.Point(x[row], y[row]))
    how = f"{distance:,.3f} m outside" if distance else "on the very edge of"
    raise table.error(
        row,
        f"{quoted(table.columns['id'][row])} stands {how} the walkable area, "
        f"at {plan.place(floors[row], x[row], y[row])}"
        + (f"; {count:,} people are outside it in all" if count > 1 else ""),
    )


def _first_members(table: TextTable) -> NDArray[np.intp]:
    """For each row, the first row with the same group. An empty cell is a group of one."""
    first: dict[str, int] = {}
    names = enumerate(table.columns["group"].tolist())
    leaders = [first.setdefault(name, row) if name else row for row, name in names]
    spelling: dict[str, str] = {}
    for name, row in first.items():
        if (other := spelling.setdefault(name.casefold(), name)) != name:
            raise table.error(
                row,
                f"group {quoted(name)} differs only in case from {quoted(other)} "
                f"at {table.place(first[other])}",
            )
        if name.casefold() in NO_VALUE:
            raise table.error(row, f"group {quoted(name)}: for no group, leave the cell empty")
    return np.array(leaders, np.intp)


def _check_exits(plan: Plan, table: TextTable, leader: NDArray, exits: NDArray) -> None:
    """Refuse a group whose members are assigned different exits."""
    assigned = np.flatnonzero(exits >= 0)
    first = np.full(len(table), len(table))
    np.minimum.at(first, leader[assigned], assigned)
    others = first[leader[assigned]]
    if (differs := exits[assigned] != exits[others]).any():
        row, other = assigned[differs.argmax()], others[differs.argmax()]
        raise table.error(
            row,
            f"group {quoted(table.columns['group'][row])} leaves together, but has the exit "
            f"{quoted(plan.exits[exits[row]].name)} here and "
            f"{quoted(plan.exits[exits[other]].name)} at {table.place(other)}",
        )
