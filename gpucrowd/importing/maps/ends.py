"""Finds the loose ends of ways, and which of them are where a way leaves the map.

An extract is either cut along an outline, or holds in full every way that reaches into one. In both
cases, beyond the end of a way that leaves there is a half-plane that holds no whole way and no
whole building.
"""

from dataclasses import dataclass, replace

import numpy as np
import shapely
from shapely import Geometry, LineString, Point

from gpucrowd.importing.maps.features import TOUCH, MapFeature, heading, of_kind, tree_of

_ANGLES = np.radians(np.arange(0, 360, 2))
_DIRECTIONS = np.array([np.cos(_ANGLES), np.sin(_ANGLES)])
_SHORES = ("coastline", "cliff", "river", "canal")
SLACK = 3.0  # m by which an end may fall short of the map's edge


@dataclass(frozen=True, eq=False)
class WayEnd:
    way: MapFeature
    point: Point
    outward: np.ndarray
    is_leaving: bool = False


def loose_ends(features: list[MapFeature]) -> list[WayEnd]:
    """The ends from which no way leads on. Two carriageways that merge at one count once."""
    ways = [p for p in features if p.is_line and (p.kind == "floor" or p.is_street)]
    tree, ends = tree_of(ways), []
    for way in of_kind(ways, "floor"):
        for end in _ends(way):
            meeting = [ways[i] for i in sorted(tree.query(end.point, "dwithin", TOUCH))]
            is_loose = all(_ends_with(other, end) for other in meeting) and not _is_loop(end)
            if is_loose and max(of_kind(meeting, "floor"), key=lambda each: each.width) is way:
                ends.append(end)
    return ends


def _ends(way: MapFeature) -> list[WayEnd]:
    if way.shape.is_closed:
        return []
    first, last = Point(way.shape.coords[0]), Point(way.shape.coords[-1])
    return [
        WayEnd(way, first, -heading(way.shape, first)),
        WayEnd(way, last, heading(way.shape, last)),
    ]


def _ends_with(way: MapFeature, end: WayEnd) -> bool:
    """Whether a way ends at the same point as `end`, and in about the same direction."""
    return any(
        each.point.dwithin(end.point, TOUCH) and each.outward @ end.outward > 0.7
        for each in _ends(way)
    )


def _is_loop(end: WayEnd) -> bool:
    """Whether the way ends on itself, as it does round a turning place."""
    inner = shapely.points(end.way.shape.coords)[1:-1]
    return bool(shapely.dwithin(inner, end.point, 0.01).any()) and not end.way.shape.is_simple


def leaving(ends: list[WayEnd], features: list[MapFeature]) -> list[WayEnd]:
    """Those of the loose ends at which a way leaves the map."""
    ways = [feature for feature in features if feature.is_street or feature.kind == "floor"]
    shores = [p for p in of_kind(features, "verge") if p.what in _SHORES]
    stops = tree_of(of_kind(features, "building", "water", "dead end") + shores)
    ends = [
        end
        for end in ends
        if end.way.may_leave
        and (end.way.structure == "bridge" or not stops.query(end.point, "dwithin", 1).size)
    ]
    buildings = of_kind(features, "building")
    # Buildings from a second file may cover more ground than the ways.
    found = _outermost(ends, ways + buildings) or _outermost(ends, ways)
    hull = shapely.GeometryCollection([feature.shape for feature in ways]).convex_hull
    rim = hull.boundary if hull.area else hull
    on_rim = [end for end in found if end.point.dwithin(rim, SLACK)]
    if 2 * len(on_rim) < len(found):
        return found
    # Ends in a straight row show that the map was cut along its rim, so the rest are dead ends.
    corners = shapely.extract_unique_points(hull.simplify(0.3))
    in_row = [e for e in on_rim if e.point.dwithin(rim, 0.3) and not e.point.dwithin(corners, 5)]
    was_cut = len(in_row) >= 2
    return [end for end in found if end in on_rim or (not was_cut and _heads_out(end, hull))]


def _heads_out(end: WayEnd, hull: Geometry) -> bool:
    """Whether an end lies well out from the middle of the map, and points away from it."""
    middle = np.array(hull.centroid.coords[0])
    radius = np.array(end.point.coords[0]) - middle
    is_far_out = not hull.contains(Point(middle + radius / 0.6))
    return is_far_out and end.outward @ radius > 0.7 * np.hypot(*radius)


def _outermost(ends: list[WayEnd], features: list[MapFeature]) -> list[WayEnd]:
    """The ends that face a half-plane with no whole feature, and have a clear line into it."""
    edge = np.full(len(_ANGLES), -np.inf)  # for each direction, where the furthest feature begins
    for feature in features:
        edge = np.maximum(edge, (shapely.get_coordinates(feature.shape) @ _DIRECTIONS).min(axis=0))
    lines = [feature for feature in features if feature.is_line or feature.kind == "building"]
    tree, found = tree_of(lines), []
    for end in ends:
        start = np.array(end.point.coords[0])
        beyond = (start @ _DIRECTIONS >= edge - SLACK) & (end.outward @ _DIRECTIONS > 0.1)
        rays = (LineString([start + each, start + 1e4 * each]) for each in _DIRECTIONS.T[beyond])
        if any(not tree.query(ray, "intersects").size for ray in rays):
            found.append(replace(end, is_leaving=True))
    return found
