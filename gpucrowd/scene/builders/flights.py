"""Builds flights: stairs, ramps and escalators.

A flight is the quadrilateral between a lower and an upper edge, each of which lies on a level. To
*sew* it to a level is to cut it out of that level, so that the two share the edge as a `Seam`.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import shapely
from shapely import LineString, MultiPolygon, Point, Polygon

from gpucrowd.scene import areas
from gpucrowd.scene.areas import SNAP
from gpucrowd.scene.builders.levels import fit_plane, heights
from gpucrowd.scene.coordinates import CoordinateFrame
from gpucrowd.scene.messages import Where, quoted
from gpucrowd.scene.plan import Floor, Seam
from gpucrowd.scene.spec import EscalatorSpec, RampSpec, StairsSpec
from gpucrowd.threads import in_threads

MAX_TWIST = 0.5  # m; how far a flight's plane may miss a level at a corner


@dataclass(frozen=True)
class End:
    """A flight's lower or upper edge."""

    level: int
    edge: LineString
    where: Where


@dataclass(frozen=True)
class Flight:
    floor: Floor
    ends: tuple[End, End]  # lower and upper; each has its level to its left


def build_flight(
    name: str, spec: RampSpec, lower: End, upper: End, levels: Sequence[Floor], where: Where
) -> Flight:
    a, b = _snap(lower, levels[lower.level])
    c, d = _snap(upper, levels[upper.level])
    # Clockwise, so that the flight lies to the right of both edges.
    orders = [(a, b, c, d), (a, b, d, c), (b, a, c, d), (b, a, d, c)]
    outlines = [Polygon(order) for order in orders]
    outlines = [each for each in outlines if each.is_valid and not each.exterior.is_ccw]
    if not outlines or lower.level == upper.level or lower.edge.distance(upper.edge) < 0.01:
        raise where.error(
            "its edges must be on two levels, and face each other across the flight's run, "
            + where.near(lower.edge, upper.edge)
        )
    outline = max(outlines, key=lambda each: each.area)
    corners = shapely.get_coordinates(outline)[:4]
    ends = (
        replace(lower, edge=LineString(corners[:2])),
        replace(upper, edge=LineString(corners[2:])),
    )
    z = np.concatenate([heights(levels[end.level], end.edge) for end in ends])
    rise = z[2:].mean() - z[:2].mean()
    if rise < (0.01 if isinstance(spec, StairsSpec | EscalatorSpec) else -0.01):
        raise where.error(
            f"its upper edge, at an elevation of {z[2:].mean():.2f} m, is not above its lower "
            f"edge, at {z[:2].mean():.2f} m"
        )
    floor = Floor(name, MultiPolygon([outline]), fit_plane(corners, z, where), is_flight=True)
    twist = np.abs(heights(floor, outline)[:4] - z).max()
    if twist > MAX_TWIST:
        raise where.error(
            f"its edges are so far from parallel that a flat flight misses them by {twist:.2f} m "
            f"in height, {where.near(outline)}; split it at a landing"
        )
    if isinstance(spec, StairsSpec):
        floor = replace(floor, stepped=True, speed_up=spec.speed_up, speed_down=spec.speed_down)
    elif isinstance(spec, EscalatorSpec):
        belt = spec.speed if spec.direction == "up" else -spec.speed
        stops_at = math.inf if spec.stops_at is None else spec.stops_at
        floor = replace(floor, stepped=True, belt=belt, stops_at=stops_at)
    return Flight(floor, ends)


def _snap(end: End, level: Floor) -> np.ndarray:
    """Returns the edge's two points, moved onto its level if they lie a little outside it."""
    where = end.where
    links = shapely.shortest_line(level.area, shapely.points(end.edge.coords))
    worst = max(links, key=lambda link: link.length)
    off = f"{worst.length:.2f} m outside {quoted(level.name)}, {where.near(Point(worst.coords[1]))}"
    if worst.length > SNAP + 1e-6:
        raise where.error(f"the edge ends {off}")
    if worst.length >= 0.005:
        where.note(f"moved the edge onto its level; it ended {off}")
    points = CoordinateFrame().local_points(shapely.get_coordinates(links)[::2])
    if np.hypot(*(points[1] - points[0])) < 0.1:
        raise where.error(f"the edge is under 0.1 m long, {where.near(end.edge)}")
    return points


def _behind(edge: LineString, depth: float) -> np.ndarray:
    """The edge moved to its left by `depth`, and shortened by as much at each end."""
    a, b = np.asarray(edge.coords)
    along = (b - a) / edge.length
    left = np.array([-along[1], along[0]])
    inset = min(depth, edge.length / 4)
    return np.array([a + depth * left + inset * along, b + depth * left - inset * along])


def _strip(edge: LineString, depth: float) -> Polygon:
    return Polygon([*edge.coords, *_behind(edge, depth)[::-1]])


def _fillers(end: End, level: Floor) -> list[Polygon]:
    """The areas to add to a level with a curved or slanted boundary, so that it meets the edge."""
    back = LineString(_behind(end.edge, SNAP))
    gaps = areas.polygons(_strip(end.edge, SNAP) - level.area)
    gaps = [gap for gap in gaps if gap.distance(end.edge) < 1e-5 < gap.distance(back)]
    if wide := [gap for gap in gaps if gap.area > 0.005 * end.edge.length]:
        end.where.note(f"filled a gap between the edge and its level, {end.where.near(*wide)}")
    # Each overlaps the level, so that rounding opens no crack between the two.
    grown = [gap.buffer(1e-4, join_style="bevel") & _strip(end.edge, SNAP) for gap in gaps]
    return [_strip(end.edge, 0.001), *areas.polygons(grown)]


def sew(
    levels: Sequence[Floor], flights: Sequence[Flight], where: Where
) -> tuple[tuple[Floor, ...], tuple[Seam, ...]]:
    """Cuts each flight out of its two levels. Returns all floors, and the seams between them."""
    joined: dict[int, list[tuple[End, Flight]]] = {}
    for flight in flights:
        for end in flight.ends:
            joined.setdefault(end.level, []).append((end, flight))
    floors = list(levels)
    sewn = in_threads(lambda index: _sewn(levels[index], joined[index], where), joined)
    for index, (floor, notices) in zip(joined, sewn, strict=True):
        floors[index] = floor
        where.notices.extend(notices)
    seams = (
        Seam(end.level, len(levels) + index, end.edge)
        for index, flight in enumerate(flights)
        for end in flight.ends
    )
    return (*floors, *(flight.floor for flight in flights)), tuple(seams)


def _sewn(level: Floor, pairs: list[tuple[End, Flight]], where: Where) -> tuple[Floor, list[str]]:
    """Returns a level with its flights cut out, and the notices about it.

    The notices are gathered apart, so that their order does not depend on the threads.
    """
    here = replace(where.key("level", level.name), notices=[])
    ends = [replace(end, where=replace(end.where, notices=here.notices)) for end, _ in pairs]
    flights = [flight.floor for _, flight in pairs]
    fillers = [filler for end in ends for filler in _fillers(end, level)]
    footprints = [flight.area for flight in flights]
    area = areas.cut_out(level.area, footprints, here)
    area = areas.subtract(areas.unite([area, *fillers]), footprints)
    level = replace(level, area=areas.without_scraps(area, here))
    for end in ends:
        _check_seam(end, level, flights)
    return level, here.notices


def _check_seam(end: End, level: Floor, flights: Sequence[Floor]) -> None:
    """Refuses an edge that lacks the level's floor along a part of its length."""
    missing = LineString(_behind(end.edge, 0.005)) - level.area
    if missing.length < 0.02:
        return
    point = missing.representative_point()
    covering = [flight.name for flight in flights if flight.area.intersects(point)]
    cause = "a wall, an obstacle or the level's end is there"
    if covering:
        cause = (
            f"the flight {quoted(covering[0])} is there; two flights need a landing between them"
        )
    raise end.where.error(
        f"people cannot step from the flight onto {quoted(level.name)} along "
        f"{missing.length:.2f} m of the edge, {end.where.near(point)}: {cause}"
    )
