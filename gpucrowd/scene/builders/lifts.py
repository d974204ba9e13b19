"""Builds lifts: a door in a wall of each level served, and a car behind the discharge door."""

import itertools
import math
from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import shapely
from shapely import Geometry, LineString, MultiLineString, MultiPolygon, Polygon

from gpucrowd.scene.areas import SNAP
from gpucrowd.scene.boundary import Boundary, axes_of, direction
from gpucrowd.scene.builders.gates import outside
from gpucrowd.scene.builders.levels import heights
from gpucrowd.scene.builders.locator import Locator
from gpucrowd.scene.coordinates import CoordinateFrame
from gpucrowd.scene.messages import Where, listed, quoted
from gpucrowd.scene.plan import Floor, Landing, Lift, Plan
from gpucrowd.scene.spec import LiftSpec

NARROWEST_DOOR = 0.6  # m
# m; how far apart in plan a lift's doors may be. A goods lift may have them on opposite sides.
MAX_DOOR_OFFSET = 6.0
MIN_RISE = 0.1  # m; between the heights of two doors
MAX_WALL_DEVIATION = 0.005  # m; from the line between a door's ends
# A car is at least as large as the smallest that takes a wheelchair, and has AREA_PER_RIDER for
# each person of its capacity. Its front lies CAR_SETBACK behind the discharge door.
CAR_WIDTH, CAR_DEPTH, CAR_SETBACK = 1.1, 1.4, 0.1  # m
AREA_PER_RIDER = 0.33  # m²

# For each level, the pieces of wall that are in use, each with the words for what is there.
Taken = dict[int, list[tuple[Geometry, str]]]


def with_lifts(plan: Plan, tables: Mapping[str, tuple[LiftSpec, Where]], locator: Locator) -> Plan:
    """The plan with its lifts, their landings, and their cars as its last floors."""
    if not tables:
        return plan
    floors, lifts, landings, taken = list(plan.floors), [], [], _taken(plan)
    for number, (name, (spec, where)) in enumerate(tables.items()):
        own = _landings(number, spec, locator, taken, where)
        discharge = next(each for each in own if each.is_discharge)
        _check_shaft(own, discharge, locator, where)
        for each in own:
            taken.setdefault(each.floor, []).append((each.line, f"a door of {quoted(name)}"))
        keys = spec.model_dump(exclude={"name", "doors", "discharge"})
        lifts.append(Lift(name, len(floors), **keys))
        floors.append(_car(name, discharge, spec.capacity))
        landings += own
    return replace(plan, floors=tuple(floors), lifts=tuple(lifts), landings=tuple(landings))


def _taken(plan: Plan) -> Taken:
    taken: Taken = {}
    for gate in plan.exits:
        taken.setdefault(gate.floor, []).append((gate.openings, f"the exit {quoted(gate.name)}"))
    for seam in plan.seams:
        flight = quoted(plan.floors[seam.flight].name)
        taken.setdefault(seam.level, []).append((seam.edge, f"an edge of {flight}"))
    return taken


def _landings(
    lift: int, spec: LiftSpec, locator: Locator, taken: Taken, top: Where
) -> list[Landing]:
    """Builds a lift's landings. The expansion has already given each door exactly one level."""
    discharge = locator.floor(spec.discharge, top.key("discharge"), flights=False)
    landings: dict[int, Landing] = {}
    for door in spec.doors:
        floor = locator.floor(door.level, top.key("doors"), flights=False)
        level = locator.floors[floor]
        if floor in landings:
            raise top.error(f"it has two doors on {quoted(level.name)}, and may have only one")
        where = top.key(f"its door on {quoted(level.name)}")
        line = _on_wall(locator.segment(door.shape, where), locator.boundary(floor), where)
        for shape, what in taken.get(floor, ()):
            if (
                shapely.dwithin(shape, line, 1e-4)
                and (line & shape.buffer(MAX_WALL_DEVIATION)).length > 0.02
            ):
                raise where.error(f"it lies on {what}, {where.near(line)}; set them side by side")
        height = round(float(heights(level, line).mean()), 9)
        landings[floor] = Landing(lift, floor, line, height, floor == discharge)
    if len(landings) < 2:
        raise top.error("a lift needs doors on two levels or more")
    if discharge not in landings:
        served = listed([quoted(locator.floors[floor].name) for floor in landings])
        raise top.key("discharge").error(
            f"it has no door on {quoted(spec.discharge)}, only on {served}"
        )
    return list(landings.values())


def _on_wall(typed: LineString, boundary: Boundary, where: Where) -> LineString:
    """Returns the piece of wall that a door was typed on, directed with the floor to its left."""
    snaps = boundary.beside(np.array(typed.coords))
    beside = MultiLineString([each.typed for each in snaps]).buffer(1e-4, quad_segs=1)
    loose = sum(piece.length for piece in boundary.inside(typed - beside))
    if loose > SNAP or (loose and not snaps):
        raise where.error(
            f"it must lie on a wall, and {loose:.2f} m of it are in the open floor, "
            f"{where.near(typed)}; draw the shaft as an obstacle, with the door on its side"
        )
    if not snaps:
        raise where.error(f"it must lie on a wall, and {outside(typed, boundary.area, where)}")
    walls = [each.wall for each in snaps]
    line = CoordinateFrame().local(LineString([walls[0].coords[0], walls[-1].coords[-1]]))
    is_whole = sum(wall.length for wall in walls) > line.length - MAX_WALL_DEVIATION
    if not is_whole or MultiLineString(walls).hausdorff_distance(line) > MAX_WALL_DEVIATION:
        raise where.error(f"the wall there is not one straight piece, {where.near(typed)}")
    if line.length < NARROWEST_DOOR - 1e-4:
        raise where.error(
            f"it takes {line.length:.2f} m of wall, {where.near(typed)}, and a lift's door is at "
            f"least {NARROWEST_DOOR} m wide"
        )
    if (moved := max(each.wall.hausdorff_distance(each.typed) for each in snaps)) >= 0.005:
        where.note(f"moved it {moved:.2f} m onto the wall, {where.near(typed)}")
    if line.length < typed.length - SNAP:
        where.note(f"only {line.length:.2f} m of its {typed.length:.2f} m are on a wall")
    longest = np.array(max(walls, key=lambda wall: wall.length).coords)
    x, y = longest.mean(axis=0) + 1e-4 * axes_of(longest)[1]
    line = line if shapely.contains_xy(boundary.area, x, y) else line.reverse()
    _refuse_two_sided(typed, line, boundary, where)
    return line


def _refuse_two_sided(
    typed: LineString, line: LineString, boundary: Boundary, where: Where
) -> None:
    """Refuses a door midway between a thin wall's faces, which could open into the wrong room."""
    middle, left = np.array(line.centroid.coords[0]), axes_of(np.array(line.coords))[1]
    depth = (middle - shapely.shortest_line(typed, line.centroid).coords[0]) @ left
    if depth > 0.001 and shapely.contains_xy(boundary.area, *(middle - (2 * depth + 0.01) * left)):
        raise where.error(
            f"it lies in the middle of a thin wall with floor on both sides, {where.near(typed)}; "
            f"move it {depth:.2f} m to the side on which people wait"
        )


def _check_shaft(
    landings: list[Landing], discharge: Landing, locator: Locator, where: Where
) -> None:
    def both(one: Landing, other: Landing) -> str:
        first, second = (quoted(locator.floors[each.floor].name) for each in (one, other))
        return f"its doors on {first} and {second}"

    for lower, upper in itertools.pairwise(sorted(landings, key=lambda each: each.height)):
        if upper.height - lower.height < MIN_RISE:
            raise where.error(
                f"{both(lower, upper)} are at the same height, {lower.height:.2f} m; check the "
                "levels' elevations"
            )
    for each in landings:
        if (offset := each.line.centroid.distance(discharge.line.centroid)) > MAX_DOOR_OFFSET:
            raise where.error(
                f"{both(discharge, each)} are {offset:.1f} m apart in plan, "
                f"{where.near(discharge.line, each.line)}, and one shaft allows "
                f"{MAX_DOOR_OFFSET:g} m"
            )


def _car(name: str, discharge: Landing, capacity: int) -> Floor:
    door, area = np.array(discharge.line.coords), AREA_PER_RIDER * capacity
    width = max(CAR_WIDTH, discharge.line.length, math.sqrt(area))
    depth = max(CAR_DEPTH, area / width)
    half, back = direction(door) * width / 2, -axes_of(door)[1]
    front = door.mean(axis=0) + CAR_SETBACK * back
    corners = [front + half, front - half, front - half + depth * back, front + half + depth * back]
    outline = MultiPolygon([CoordinateFrame().local(Polygon(corners))])
    return Floor(name, outline, (discharge.height, 0.0, 0.0), is_flight=True, is_car=True)
