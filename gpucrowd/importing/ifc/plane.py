"""Plane geometry that the steps of the import share."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import shapely
from shapely import Geometry, LineString, MultiPolygon, Point, Polygon

from gpucrowd.scene import areas

CRACK = 0.04  # m; walls or slabs that miss each other by less are meant to meet
RAYS = 5  # how many rays probe the far side of a doorway or of a stair's end


def unite(parts: Iterable[Geometry]) -> MultiPolygon:
    return areas.unite(areas.polygons(list(parts)))


def minus(area: Geometry, *parts: Geometry) -> MultiPolygon:
    return areas.subtract(area, areas.polygons(parts))


def grown(shape: Geometry, distance: float) -> MultiPolygon:
    """A buffer with sharp corners, so that growing and shrinking gives a rectangle back."""
    wider = shapely.buffer(shape, distance, cap_style="flat", join_style="mitre")
    return MultiPolygon(areas.polygons(areas.valid(wider)))


def without_gaps(area: Geometry, width: float) -> MultiPolygon:
    """The area with every gap under `width` filled."""
    closed = unite([area, grown(grown(area, width / 2), -width / 2)])
    return MultiPolygon(areas.polygons(closed.simplify(1e-5)))


def without_slivers(area: Geometry, width: float) -> MultiPolygon:
    """The area less whatever is under `width` wide."""
    return areas.overlap(area, grown(grown(area, -width / 2), width / 2 + 1e-5))


def filled(area: Geometry) -> MultiPolygon:
    """The area with its holes filled."""
    return unite(Polygon(part.exterior) for part in areas.polygons(area))


def clipped(area: Geometry, zone: Geometry) -> MultiPolygon:
    """The overlap of a large area and a small zone. Clipping first saves noding all of the area."""
    if zone.is_empty or area.is_empty:
        return MultiPolygon()
    # The margin is no round number, so that the cut is unlikely to run along an edge of the area.
    near = shapely.clip_by_rect(area, *np.add(zone.bounds, [-0.0137, -0.0137, 0.0137, 0.0137]))
    return areas.overlap(areas.valid(near), zone)


def share_inside(area: Geometry, other: Geometry) -> float:
    """The share of `area`, from 0 to 1, that lies within `other`."""
    return clipped(other, area).area / area.area if area.area else 0.0


def inner_point(shape: Geometry) -> Point:
    parts = areas.polygons(shape)
    return max(parts, key=lambda part: part.area).point_on_surface() if parts else shape.centroid


def longest_line(shape: Geometry) -> LineString | None:
    """The longest unbroken line in a shape."""
    return max(areas.merged_lines(shape), key=lambda line: line.length, default=None)


def unit_vector(vector: np.ndarray) -> np.ndarray:
    return vector / np.hypot(*vector)


def edge_length(edge: np.ndarray) -> float:
    """The length of an edge that is given as its two ends, with the shape (2, 2)."""
    return float(np.hypot(*(edge[1] - edge[0])))


def left_of(vector: np.ndarray) -> np.ndarray:
    return np.array([-vector[1], vector[0]])


@dataclass(frozen=True)
class Axes:
    """Coordinates along a direction (u) and to the left of it (v)."""

    origin: np.ndarray
    along: np.ndarray

    @classmethod
    def of(cls, shape: Geometry) -> "Axes":
        """Axes from the middle of the narrowest rectangle round a shape, along its longer side."""
        hull = shapely.get_coordinates(shape.convex_hull)
        steps = np.diff(hull, axis=0)
        directions = steps / np.hypot(*steps.T)[:, None]
        widths = np.ptp((hull - hull[0]) @ left_of(directions.T), axis=0)
        turned = cls(hull[0], directions[widths.argmin()])
        u0, v0, u1, v1 = turned.bounds(shape)
        return cls(turned.at((u0 + u1) / 2, (v0 + v1) / 2), turned.along)

    @classmethod
    def along_edge(cls, edge: np.ndarray) -> "Axes":
        """Axes from an edge's first end towards its second."""
        return cls(edge[0], unit_vector(edge[1] - edge[0]))

    def turned(self) -> "Axes":
        return Axes(self.origin, left_of(self.along))

    def at(self, u: float, v: float) -> np.ndarray:
        return self.origin + u * self.along + v * left_of(self.along)

    def local(self, shape: Geometry) -> Geometry:
        matrix = np.array([self.along, left_of(self.along)]).T
        return shapely.transform(shape, lambda xy: (xy - self.origin) @ matrix)

    def bounds(self, shape: Geometry) -> tuple[float, float, float, float]:
        return self.local(shape).bounds

    def line(self, u0: float, v0: float, u1: float, v1: float) -> LineString:
        return LineString([self.at(u0, v0), self.at(u1, v1)])

    def box(self, u0: float, v0: float, u1: float, v1: float) -> Polygon:
        return Polygon([self.at(u0, v0), self.at(u1, v0), self.at(u1, v1), self.at(u0, v1)])


def length_and_width(shape: Geometry) -> tuple[float, float]:
    """The length and the width of the narrowest rectangle round a shape."""
    u0, v0, u1, v1 = Axes.of(shape).bounds(shape)
    return u1 - u0, v1 - v0


def first_hits(
    axes: Axes,
    along: tuple[float, float],
    across: tuple[float, float],
    target: Geometry,
    screen: Geometry | None = None,
) -> list[float]:
    """Cast RAYS rays, and return the v at which each first meets `target`.

    The rays are spread over the range `along` of u, and each runs over the range `across` of v. A
    ray that misses the target, or meets `screen` first, is left out.
    """

    def hit(ray: LineString, shape: Geometry | None) -> float:
        pieces = [] if shape is None else areas.lines(ray & shape)
        starts = [piece.distance(Point(ray.coords[0])) for piece in pieces if piece.length > 0.002]
        return min(starts, default=np.inf)

    start, end = across
    rays = [axes.line(u, start, u, end) for u in np.linspace(*along, 2 * RAYS + 1)[1::2]]
    hits = [(hit(ray, target), hit(ray, screen)) for ray in rays]
    return [start + np.copysign(far, end - start) for far, stop in hits if far < stop]
