"""Fits exits and inner doors to the floor that they were typed on. A *gate* is either of those."""

import dataclasses
import math
from collections.abc import Sequence
from typing import Any, TypeVar

import numpy as np
import shapely
from shapely import Geometry, LineString, MultiLineString, MultiPolygon, Point

from gpucrowd.scene import areas
from gpucrowd.scene.areas import SNAP
from gpucrowd.scene.boundary import MIN_PARALLEL_COSINE, Boundary, direction, segments
from gpucrowd.scene.coordinates import GRID, CoordinateFrame
from gpucrowd.scene.messages import Where, quoted
from gpucrowd.scene.plan import Door, Exit
from gpucrowd.scene.spec import GateSpec

AnyGate = TypeVar("AnyGate", Exit, Door)


def outside(shape: Geometry, area: Geometry, where: Where) -> str:
    """Says how far a shape is from the walkable area."""
    distance = shape.distance(area)
    if distance < 0.005:
        return f"it only touches the walkable area, {where.near(shape)}"
    return f"it is {distance:.2f} m outside the walkable area, {where.near(shape)}"


def build_exit(
    name: str,
    floor: int,
    spec: GateSpec,
    parts: Sequence[Geometry],
    boundary: Boundary,
    where: Where,
) -> Exit:
    if drawn := areas.repair(parts, where):
        shape = areas.unite(areas.areas_only([*drawn, *areas.lines(parts)], where))
        area = areas.overlap(shape, boundary.area)
        if area.area > boundary.area.area - 1e-3:
            raise where.error(f"it covers all of the walkable area, {where.near(shape)}")
        openings, inner, width = _fit_area(shape, boundary)
    else:
        shape, area = MultiLineString(areas.lines(parts)), MultiPolygon()
        if shape.is_empty:
            raise where.error(f"it has no length and no area, {where.near(*parts)}")
        openings, inner, width = _fit_line(shape, boundary, where)
    if width < 0.01:
        if 0.005 <= shape.distance(boundary.area) <= SNAP:
            raise where.error(f"it does not run along the boundary, {where.near(shape)}")
        raise where.error(outside(shape, boundary.area, where))
    fitted = _tidy(openings), _tidy(inner), area, width
    return Exit(name, floor, *_schedule(spec, where), *fitted, service=spec.service)


def refuse_shared_openings(exits: Sequence[Exit], where: Where) -> None:
    """Refuses two exits in one piece of wall. Each would block those who make for the other."""
    openings = np.array([each.openings for each in exits], object)
    for a, b in shapely.STRtree(openings).query(openings, "dwithin", 1e-4).T:
        if a < b and exits[a].floor == exits[b].floor:
            shared = openings[a] & openings[b].buffer(1e-4)
            if shared.length > SNAP:
                raise where.error(
                    f"the exits {quoted(exits[a].name)} and {quoted(exits[b].name)} open the same "
                    f"{shared.length:.2f} m of wall, {where.near(shared)}; set them side by side"
                )


def _fit_line(shape: Geometry, boundary: Boundary, where: Where) -> tuple[list, list, float]:
    """Fits an exit that is a line.

    Returns the pieces of wall that it opens, its pieces inside the floor, and its clear width.
    """
    snaps = [each for typed in segments(shape) for each in boundary.beside(typed)]
    inner = boundary.inside(shape)
    if _only_overlaps([each.typed for each in snaps], inner):
        snaps = []
    openings = [each.wall for each in snaps]
    if snaps:
        snapped = MultiLineString([each.typed for each in snaps]).buffer(1e-4, quad_segs=1)
        inner = [line for line in boundary.inside(shape - snapped) if line.length > SNAP]
        moved = max(each.wall.hausdorff_distance(each.typed) for each in snaps)
        if moved >= 0.005:
            where.note(f"moved it {moved:.2f} m onto the boundary, {where.near(shape)}")
    width = _length(openings) + _length(inner)
    if 0.01 <= width < shape.length - 2 * SNAP:
        where.note(
            f"only {width:.2f} m of its {shape.length:.2f} m are in or on the walkable area, "
            + where.near(shape)
        )
    return openings, inner, width


def _fit_area(shape: MultiPolygon, boundary: Boundary) -> tuple[list, list, float]:
    """Fits an exit that is an area, and returns the same as `_fit_line`.

    Its *front* is its longest side inside the floor. It opens the walls that are parallel to the
    front, and those that run through the area.
    """
    inner = boundary.inside(shape.boundary)
    walls = [each.wall for typed in segments(shape.boundary) for each in boundary.beside(typed)]
    if inner:
        front = max(segments(shapely.simplify(inner, 1e-3)), key=lambda each: math.dist(*each))
        along = direction(front)
        walls = [
            w for w in walls if abs(direction(np.array(w.coords)) @ along) >= MIN_PARALLEL_COSINE
        ]
    elif walls:
        # The area lies outside the floor. Only the nearest walls open, and not those of another
        # room that one of its sides passes.
        nearest = shapely.distance(walls, shape).min()
        walls = [wall for wall in walls if wall.distance(shape) < nearest + 0.04]
    pieces = areas.lines(boundary.near(shape) & shape)
    walls += [each for each in pieces if each.centroid.distance(shape.boundary) > 10 * GRID]
    openings: list[LineString] = []
    for wall in sorted(walls, key=lambda each: -each.length):  # two sides may find one wall
        rest = wall - MultiLineString(openings).buffer(10 * GRID, cap_style="flat")
        openings += [line for line in areas.lines(rest) if line.length > 100 * GRID]
    if inner and (not openings or _only_overlaps(openings, inner)):
        return [], inner, round(math.dist(*front), 6)
    return openings, inner, min(_length(openings), _length(inner) or math.inf)


def _only_overlaps(on_walls: Sequence[LineString], inner: Sequence[LineString]) -> bool:
    """Whether an exit runs across a doorway, and only overlaps the walls a little at its ends.

    Such an overlap opens no wall.
    """
    stubs = all(run.length <= SNAP for run in _tidy(on_walls).geoms)
    return stubs and any(line.length > 2 * SNAP for line in inner)


def _length(lines: Sequence[LineString]) -> float:
    return round(sum(line.length for line in lines), 6)


def _tidy(lines: Sequence[LineString]) -> MultiLineString:
    return MultiLineString(
        areas.lines(shapely.line_merge(CoordinateFrame().local(MultiLineString(lines))))
    )


def build_door(
    name: str, floor: int, spec: GateSpec, typed: LineString, boundary: Boundary, where: Where
) -> Door:
    # A short piece is where the line overshoots through a thin wall.
    pieces = [line for line in boundary.inside(typed) if line.length > SNAP]
    if not pieces:
        raise where.error(
            f"an inner door must cross a passage, and {outside(typed, boundary.area, where)}"
        )
    points = sorted(shapely.points(shapely.get_coordinates(pieces)), key=typed.project)
    ends = [_onto_wall(point, boundary, where) for point in (points[0], points[-1])]
    line = CoordinateFrame().local(LineString(ends))
    if not boundary.inside(line):
        raise where.error(f"it runs along a wall and crosses no passage, {where.near(typed)}")
    if line.length > typed.length + 0.005:
        where.note(f"lengthened it by {line.length - typed.length:.2f} m to reach the walls")
    return Door(name, floor, *_schedule(spec, where), line, service=spec.service)


def _onto_wall(end: Point, boundary: Boundary, where: Where) -> Any:
    walls = boundary.near(end)
    if walls.is_empty:
        raise where.error(
            f"it ends {end.distance(boundary.area.boundary):.2f} m short of a wall, "
            f"{where.near(end)}, so people could walk round it"
        )
    return shapely.shortest_line(walls, end).coords[0]


def overridden(spec: GateSpec, by: GateSpec) -> GateSpec:
    """Returns `spec` with the times, and the flow or the service, that `by` sets."""
    keys = {"opens_at", "closes_at"} & by.model_fields_set
    if by.max_flow is not None or by.service is not None:  # the one replaces the other
        keys |= {"max_flow", "service"}
    return spec.model_copy(update={key: getattr(by, key) for key in keys})


def rescheduled(gate: AnyGate, spec: GateSpec, where: Where) -> AnyGate:
    """Returns the gate with the times, the flow and the service of `spec`."""
    opens_at, closes_at, max_flow = _schedule(spec, where)
    return dataclasses.replace(
        gate, opens_at=opens_at, closes_at=closes_at, max_flow=max_flow, service=spec.service
    )


def _schedule(spec: GateSpec, where: Where) -> tuple[float, float, float]:
    closes_at = math.inf if spec.closes_at is None else spec.closes_at
    if closes_at == spec.opens_at != 0:
        raise where.error("opens_at equals closes_at; to keep it shut, give only closes_at = 0")
    return spec.opens_at, closes_at, spec.max_flow or math.inf
