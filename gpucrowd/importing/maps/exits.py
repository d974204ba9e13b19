"""Fits a map's exits to the edge of its floor."""

from collections.abc import Sequence

import numpy as np
import shapely
from shapely import Geometry, LineString, MultiPolygon, Point, Polygon
from shapely.affinity import translate
from shapely.ops import substring

from gpucrowd.importing.draft import Opening
from gpucrowd.importing.maps.ends import WayEnd
from gpucrowd.importing.maps.features import (
    LEVEL,
    MapFeature,
    normal,
    of_kind,
    segment,
    sides_of,
    tree_of,
    union,
)
from gpucrowd.scene.areas import lines, merged_lines

EXIT_WIDTH = 3.0  # m, for an exit that is given as a point
NARROWEST = 0.6  # m; a shorter piece of an exit, such as one left beside another exit, is dropped
AREA_REACH = 100.0  # m for which a way that leaves the map is followed through an area
BEHIND = 0.5  # m; an edge with an obstacle as near as this leads nowhere
DRAWN_REACH = 2.0  # m by which a drawn exit may miss the floor's edge


class Exits:
    """The exits that have been found so far. No two open the same stretch of the floor's edge.

    Each method that adds an exit returns whether it could.
    """

    def __init__(self, floor: MultiPolygon, features: list[MapFeature]) -> None:
        self.found: list[Opening] = []
        self.strays: list[MapFeature] = []  # drawn exits that do not fit
        self._shut: list[Opening] = []
        self._floor = floor
        self._outline = union(Polygon(piece.exterior) for piece in floor.geoms)
        rings = shapely.get_rings(shapely.orient_polygons(floor).geoms)  # the floor on their left
        self._rings = shapely.STRtree(rings)
        self._sides, _ = sides_of(rings)
        self._side_tree = shapely.STRtree(shapely.linestrings(self._sides))
        self._named = [feature for feature in of_kind(features, "floor") if feature.name]
        self._named_tree = tree_of(self._named)

    def distance(self, point: Point) -> float:
        """The distance from a point to the floor's edge."""
        return float(self._rings.query_nearest(point, return_distance=True)[1][0])

    def remove_nearest(self, point: Point) -> None:
        """Remove the exit nearest to a point. A second point at that exit removes no other."""
        self._shut += [min([*self.found, *self._shut], key=lambda each: each.shape.distance(point))]
        self.found = [each for each in self.found if each not in self._shut]

    def at_end(self, end: WayEnd, obstacles: Sequence[shapely.STRtree] = ()) -> bool:
        """Opens the edge that faces the way's end, or the far edge of an area that it ends in.

        It stays shut where one of the `obstacles` is just behind it.
        """
        depth = max(3.0, end.way.width / 2)
        across = segment(self._leaving_point(end), normal(end.outward), end.way.width + 0.02)
        window = across.buffer(depth, cap_style="flat")
        sides = self._sides[np.sort(self._side_tree.query(window, "intersects"))]
        steps = sides[:, 1] - sides[:, 0]
        facing = sides[steps @ normal(end.outward) > 0.75 * np.hypot(*steps.T)]
        edge = shapely.line_merge(shapely.multilinestrings(shapely.linestrings(facing)))
        edge &= window
        behind = union(s for t in obstacles for s in t.geometries[t.query(edge, "dwithin", BEHIND)])
        if not behind.is_empty:
            steps = np.arange(0.04, BEHIND, 0.08)  # steps so short that no fence fits between two
            edge -= union(translate(behind & window.buffer(1), *-end.outward * s) for s in steps)
        return self._add(end.way.name or self._street(end.point) or end.way.what, edge)

    def _leaving_point(self, end: WayEnd) -> Point:
        """Where a way, continued straight through the area that it ends in, leaves the floor."""
        start = np.array(end.point.coords[0])
        ahead = LineString([start, start + AREA_REACH * end.outward])
        if end.is_leaving and (beyond := lines(ahead - self._outline)):
            return Point(min(beyond, key=end.point.distance).coords[0])
        return end.point

    def at_point(self, point: Point, width: float, name: str = "") -> bool:
        ring = self._ring(point)
        middle, half = ring.project(point), min(width, ring.length / 2) / 2
        stretch = _stretch(ring, middle - half, middle + half)
        return self._add(name or self._street(point) or "exit", stretch)

    def drawn(self, feature: MapFeature) -> bool:
        """Add an exit that the map marks, and move it onto the floor's edge if it is near."""
        shape, name = feature.shape, feature.name or "exit"
        if isinstance(shape, LineString) and (stretch := self._beside(shape)):
            return self._add(name, stretch)
        inside = shape & self._floor
        if isinstance(shape, Point):
            if self.distance(shape) <= DRAWN_REACH:
                return self.at_point(shape, feature.width or EXIT_WIDTH, name)
        elif inside.area > 0.1 or (feature.is_line and inside.length >= NARROWEST):
            self.found.append(Opening(name, LEVEL, shape))
            return True
        elif not feature.is_line:
            return self._add(
                name, self._ring(shape.centroid) & shape.buffer(0.15, join_style="mitre")
            )
        return False

    def _beside(self, line: LineString) -> LineString | None:
        """The stretch of the edge that a line was meant to lie on."""
        ring = self._ring(line.centroid)
        start, stop = sorted(ring.project(Point(line.coords[i])) for i in (0, -1))
        if stop - start > ring.length / 2:
            start, stop = stop, start + ring.length
        stretch = _stretch(ring, start, stop)
        alike = 0.7 * line.length < stretch.length < 1.2 * line.length
        return stretch if alike and stretch.hausdorff_distance(line) <= DRAWN_REACH else None

    def _ring(self, point: Point) -> LineString:
        return LineString(self._rings.geometries[self._rings.query_nearest(point).min()].coords)

    def _street(self, point: Point) -> str:
        nearest = self._named_tree.query_nearest(point, 25)
        return self._named[nearest.min()].name if nearest.size else ""

    def _add(self, name: str, edge: Geometry) -> bool:
        taken = [each.shape.buffer(0.05) for each in self.found if each.shape.dwithin(edge, 0.05)]
        free = merged_lines(edge - union(taken))
        pieces = [piece.simplify(0.002) for piece in free if piece.length >= NARROWEST]
        if pieces:
            self.found.append(
                Opening(name, LEVEL, shapely.MultiLineString(pieces) if pieces[1:] else pieces[0])
            )
        return bool(pieces)


def _stretch(ring: LineString, start: float, stop: float) -> LineString:
    """Part of a ring, which may pass its first point."""
    twice = LineString([*ring.coords, *ring.coords[1:]])
    shift = ring.length * (start < 0)
    return substring(twice, start + shift, stop + shift)
