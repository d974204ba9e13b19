"""The loose ends of ways, and which of them are where a way leaves the map.

An extract is cut along an outline, or it holds in full every way that reaches into one. Either way,
past the end of a way that leaves there is a half-plane in which no way and no building lies whole.
"""

from dataclasses import dataclass, replace

import numpy as np
import shapely
from shapely import Geometry, LineString, Point

from gpucrowd.importing.maps.parts import TOUCH, Part, heading, of_kind, tree_of

_ANGLES = np.radians(np.arange(0, 360, 2))
_DIRECTIONS = np.array([np.cos(_ANGLES), np.sin(_ANGLES)])
_SHORES = ("coastline", "cliff", "river", "canal")
SLACK = 3.0  # m by which an end may fall short of the map's edge


@dataclass(frozen=True, eq=False)
class End:
    way: Part
    point: Point
    outward: np.ndarray
    is_leaving: bool = False


def loose_ends(parts: list[Part]) -> list[End]:
    """Those from which no way leads on. Two carriageways that merge there are one end."""
    ways = [p for p in parts if p.is_line and (p.kind == "floor" or p.is_street)]
    tree, ends = tree_of(ways), []
    for way in of_kind(ways, "floor"):
        for end in _ends(way):
            meeting = [ways[i] for i in sorted(tree.query(end.point, "dwithin", TOUCH))]
            is_loose = all(_ends_alike(other, end) for other in meeting) and not _is_loop(end)
            if is_loose and max(of_kind(meeting, "floor"), key=lambda each: each.width) is way:
                ends.append(end)
    return ends


def _ends(way: Part) -> list[End]:
    if way.shape.is_closed:
        return []
    first, last = Point(way.shape.coords[0]), Point(way.shape.coords[-1])
    return [End(way, first, -heading(way.shape, first)), End(way, last, heading(way.shape, last))]


def _ends_alike(way: Part, end: End) -> bool:
    return any(
        each.point.dwithin(end.point, TOUCH) and each.outward @ end.outward > 0.7
        for each in _ends(way)
    )


def _is_loop(end: End) -> bool:
    """A way that ends on itself, as round a turning place."""
    inner = shapely.points(end.way.shape.coords)[1:-1]
    return bool(shapely.dwithin(inner, end.point, 0.01).any()) and not end.way.shape.is_simple


def leaving(ends: list[End], parts: list[Part]) -> list[End]:
    ways = [part for part in parts if part.is_street or part.kind == "floor"]
    shores = [p for p in of_kind(parts, "verge") if p.what in _SHORES]
    stops = tree_of(of_kind(parts, "building", "water", "dead end") + shores)
    ends = [
        end
        for end in ends
        if end.way.may_leave
        and (end.way.structure == "bridge" or not stops.query(end.point, "dwithin", 1).size)
    ]
    buildings = of_kind(parts, "building")
    # Buildings from a second file may cover more ground than the ways.
    found = _outermost(ends, ways + buildings) or _outermost(ends, ways)
    hull = shapely.GeometryCollection([part.shape for part in ways]).convex_hull
    rim = hull.boundary if hull.area else hull
    on_rim = [end for end in found if end.point.dwithin(rim, SLACK)]
    if 2 * len(on_rim) < len(found):
        return found
    # Ends in a straight row show that the map was cut along its rim, so the rest are dead ends.
    corners = shapely.extract_unique_points(hull.simplify(0.3))
    in_row = [e for e in on_rim if e.point.dwithin(rim, 0.3) and not e.point.dwithin(corners, 5)]
    was_cut = len(in_row) >= 2
    return [end for end in found if end in on_rim or (not was_cut and _heads_out(end, hull))]


def _heads_out(end: End, hull: Geometry) -> bool:
    """Whether it lies well out from the middle of the map, and points away from it."""
    middle = np.array(hull.centroid.coords[0])
    radius = np.array(end.point.coords[0]) - middle
    is_far_out = not hull.contains(Point(middle + radius / 0.6))
    return is_far_out and end.outward @ radius > 0.7 * np.hypot(*radius)


def _outermost(ends: list[End], parts: list[Part]) -> list[End]:
    edge = np.full(len(_ANGLES), -np.inf)  # in each direction, where the last part begins
    for part in parts:
        edge = np.maximum(edge, (shapely.get_coordinates(part.shape) @ _DIRECTIONS).min(axis=0))
    lines = [part for part in parts if part.is_line or part.kind == "building"]
    tree, found = tree_of(lines), []
    for end in ends:
        start = np.array(end.point.coords[0])
        beyond = (start @ _DIRECTIONS >= edge - SLACK) & (end.outward @ _DIRECTIONS > 0.1)
        rays = (LineString([start + each, start + 1e4 * each]) for each in _DIRECTIONS.T[beyond])
        if any(not tree.query(ray, "intersects").size for ray in rays):
            found.append(replace(end, is_leaving=True))
    return found
