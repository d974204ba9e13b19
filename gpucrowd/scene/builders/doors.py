"""Builds the inner doors: those of the scene's tables, and those that its plan files mark."""

import dataclasses
import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import shapely
from shapely import LineString

from gpucrowd.errors import InputError
from gpucrowd.limits import MAX_DOORS, check_limit
from gpucrowd.scene.builders.gates import build_door, overridden, rescheduled
from gpucrowd.scene.builders.locator import Locator
from gpucrowd.scene.drawing import Drawing
from gpucrowd.scene.messages import Where, quoted, unknown
from gpucrowd.scene.plan import Door, Plan
from gpucrowd.scene.spec import DoorSpec

Tables = Mapping[str, tuple[DoorSpec, Where]]

MIN_EXIT_DISTANCE = 0.1  # m
_ALWAYS_OPEN = 0, math.inf, math.inf  # a door's opens_at, closes_at and max_flow


class _Marked(NamedTuple):
    """A door that a plan file marks."""

    name: str  # unique
    part_of: str | None  # the name in the file, where several doors have it
    floor: int
    line: LineString


def build_doors(
    tables: Tables, drawings: Sequence[Drawing], locator: Locator, top: Where
) -> tuple[Door, ...]:
    """Builds the typed doors, and then the marked ones.

    A table with the name of a marked door replaces that door if it has a shape. Otherwise it sets
    the door's times, flow or service.
    """
    drawn = {
        name: locator.floor(spec.level, where)
        for name, (spec, where) in tables.items()
        if spec.shape is not None
    }
    marked = list(_marked(drawings, locator, top))
    for name in {name for door in marked for name in (door.name, door.part_of) if name in drawn}:
        if name and tables[name][0].name is None:  # its automatic name clashes by chance
            raise tables[name][1].error(f"give it a name, as a plan file has a door {quoted(name)}")
    marked = [
        door
        for door in marked
        if door.name not in drawn and drawn.get(door.part_of or "") != door.floor
    ]
    check_limit(top.text, len(drawn) + len(marked), MAX_DOORS, "doors")
    floors_of: dict[str, set[int]] = {}
    for door in marked:
        for name in filter(None, (door.name, door.part_of)):
            floors_of.setdefault(name, set()).add(door.floor)
    doors = []
    for name, (spec, where) in tables.items():
        if spec.shape is not None:
            typed, floor = locator.segment(spec.shape, where), drawn[name]
            doors.append(build_door(name, floor, spec, typed, locator.boundary(floor), where))
        elif name not in floors_of:
            cause = unknown("door of the plan files", name, floors_of)
            raise where.error(cause if floors_of else 'the key "shape" is missing')
        elif spec.level is not None and locator.floor(spec.level, where) not in floors_of[name]:
            raise where.error(f"the plan files mark no such door on {quoted(spec.level)}")
    return (*doors, *filter(None, (_fitted(door, tables, locator, top) for door in marked)))


def check_doors_at_exits(plan: Plan, top: Where) -> None:
    """Reports a door with a schedule, a flow or a service that lies on an exit.

    People leave on coming near an exit, so such a door would hold nobody back. With a service it is
    refused, and otherwise it gets a warning.
    """
    for door in plan.doors:
        if door.service is None and (door.opens_at, door.closes_at, door.max_flow) == _ALWAYS_OPEN:
            continue
        where = top.key("door", door.name).on(plan.floors[door.floor].name)
        for exit in (each for each in plan.exits if each.floor == door.floor):
            shape = shapely.GeometryCollection([exit.openings, exit.lines, exit.area])
            if shapely.dwithin(door.line.centroid, shape, MIN_EXIT_DISTANCE):
                cause = (
                    f"it lies on the exit {quoted(exit.name)}, so people may leave without passing "
                    f"it; give its keys to the exit, or move it over {MIN_EXIT_DISTANCE} m away"
                )
                if door.service is not None:
                    raise where.error(f"{cause}, {where.near(door.line)}")
                where.warn("door", cause, door.line)


def _marked(drawings: Sequence[Drawing], locator: Locator, top: Where) -> Iterator[_Marked]:
    """Yields the marked doors. Those that share a name get their level's name as a prefix."""
    repeats = Counter(name for drawing in drawings for name, _ in drawing.doors)
    taken = set(repeats)
    for floor, drawing in enumerate(drawings):
        for name, line in drawing.doors:
            own, number = name, 1
            while repeats[name] > 1 and own in taken:
                own = f"{locator.floors[floor].name} {name}" + f" {number}" * (number > 1)
                number += 1
            taken.add(own)
            yield _Marked(own, name if own != name else None, floor, top.frame.local(line))


def _fitted(marked: _Marked, tables: Tables, locator: Locator, top: Where) -> Door | None:
    """Fits a marked door to its floor, and applies the tables that name it.

    The scene's obstacles or flights may have covered its place. It is then refused if a table names
    it, and otherwise skipped with a warning.
    """
    name, part_of, floor, line = marked
    level = locator.floors[floor].name
    own = [tables[each] for each in (part_of, name) if each and each in tables]
    own = [(spec, at) for spec, at in own if spec.shape is None and spec.level in (None, level)]
    where = own[-1][1] if own else top.key("door", name)
    try:
        quiet = dataclasses.replace(where, notices=[])
        door = build_door(name, floor, DoorSpec(), line, locator.boundary(floor), quiet)
    except InputError as error:
        if own:
            raise
        cause = str(error).removeprefix(f"{where.text}: ")
        where.on(level).warn("door", f"skipped this door of the plan file: {cause}", at=[line])
        return None
    if own:
        door = rescheduled(door, overridden(own[0][0], own[-1][0]), where)
    return dataclasses.replace(door, part_of=part_of)
