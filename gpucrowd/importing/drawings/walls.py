"""Makes walls solid, however they were drawn, and finds their ends and the gaps in them.

A wall's *course* is the line along its middle, and its *faces* are its two sides.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import shapely
from shapely import Geometry, LineString, Point, Polygon

from gpucrowd.scene import areas
from gpucrowd.scene.boundary import axes_of, segments

HALF_STROKE = 0.003  # m; half the width that a line is given, so that it has two sides
THICKEST_OPEN_WALL = 0.65  # m; two faces that end side by side within this are one wall
THICKEST_CLOSED_WALL = 0.85  # m; a closed space that is narrower is a wall's inside
LONGEST_GAP = 12.0  # m


@dataclass(frozen=True)
class Span:
    """A straight piece of a wall's course, such as a gap, and how deep the wall is there."""

    start: np.ndarray
    end: np.ndarray
    depth: float = 0.0

    @property
    def length(self) -> float:
        return float(np.hypot(*(self.end - self.start)))

    @property
    def axes(self) -> np.ndarray:
        """The unit vectors along it and to its left."""
        return axes_of(np.array([self.start, self.end]))

    @property
    def middle(self) -> Point:
        return Point((self.start + self.end) / 2)

    @property
    def line(self) -> LineString:
        return LineString([self.start, self.end])

    def local(self, points: np.ndarray) -> np.ndarray:
        """Converts points to (distance along the span, distance to its left)."""
        return (points - self.start) @ self.axes.T

    def part(self, low: float, high: float, left: float = 0) -> "Span":
        """The span from `low` to `high` along this one, shifted to its left by `left`."""
        start, end = self.start + np.array([[low, left], [high, left]]) @ self.axes
        return Span(start, end, self.depth)

    def box(self, beside: float = 0, beyond: float = 0) -> Polygon:
        """The span's rectangle, enlarged by `beside` at its sides and by `beyond` at its ends."""
        half = self.depth / 2 + beside
        return self.strip(-half, half, beyond)

    def strip(self, right: float, left: float, beyond: float = 0) -> Polygon:
        """The rectangle between two offsets to the span's left, lengthened by `beyond`."""
        low, high = -beyond, self.length + beyond
        corners = np.array([[low, right], [high, right], [high, left], [low, left]])
        return Polygon(self.start + corners @ self.axes)


@dataclass(frozen=True)
class Gap:
    span: Span
    facing: bool  # whether it ends at a facing jamb, and not at a wall across its course


def grow(shape: Geometry, distance: float) -> Geometry:
    """A buffer that keeps corners, so that growing and shrinking gives a room back as it was."""
    smooth = shapely.simplify(shape, 2e-5)  # the kinks that rounding leaves would become spikes
    with np.errstate(divide="ignore", invalid="ignore"):  # GEOS, at the mitre of parallel edges
        grown = shapely.buffer(smooth, distance, join_style="mitre", mitre_limit=2)
    return areas.valid(grown)


def stroked(shapes: Sequence[Geometry]) -> Geometry:
    """Unites lines and areas into one area, in which each line is a hairline wide."""
    pieces = shapely.linestrings(segments(areas.lines(shapes)))
    strokes = shapely.buffer(pieces, HALF_STROKE, cap_style="square")
    return areas.unite([*strokes, *areas.polygons(shapes)])


def spaces_between(linework: Geometry, narrowest: float) -> list[Polygon]:
    """The spaces in some linework that are at least `narrowest` wide, with the outside first.

    What is narrower belongs to the walls: the room between two faces, and slips of drawing.
    """
    sheet = grow(linework.envelope, LONGEST_GAP)
    free = areas.polygons(areas.subtract(sheet, [linework]))
    cores = [(part, core) for part in free for core in areas.polygons(grow(part, -narrowest / 2))]
    grown = (
        _largest(areas.overlap(grow(core, narrowest / 2 + 1e-4), part)) for part, core in cores
    )
    spaces = [space for space in grown if not space.is_empty]
    return sorted(spaces, key=lambda space: -space.envelope.area)


def _largest(shape: Geometry) -> Polygon:
    return max(areas.polygons(shape), key=lambda part: part.area, default=Polygon())


def wall_solids(linework: Geometry, narrowest: float) -> Geometry:
    """The linework with its narrow spaces filled, and the long, closed spaces in thick walls."""
    if linework.is_empty:
        return linework
    spaces = [
        space
        for space in spaces_between(linework, narrowest)
        if space.area < 1.2 or not grow(space, -THICKEST_CLOSED_WALL / 2).is_empty
    ]
    rest = areas.subtract(grow(linework.envelope, 1), spaces)
    return areas.valid(shapely.simplify(rest, 1e-3))


def end_caps(shapes: Sequence[Geometry]) -> list[LineString]:
    """Returns a line across each end of a two-faced wall that the drawing leaves open."""
    pieces = segments(areas.lines(shapes))
    pieces = pieces[np.hypot(*(pieces[:, 1] - pieces[:, 0]).T) > 0.05]
    both_ways = np.concatenate([pieces, pieces[:, ::-1]])
    tips, heading = shapely.points(both_ways[:, 1]), _unit(both_ways[:, 1] - both_ways[:, 0])
    ahead = shapely.linestrings(both_ways[:, [1, 1]] + [[0.004], [0.02]] * heading[:, None])
    drawn = shapely.STRtree(shapely.linestrings(pieces))
    tip, piece = drawn.query(ahead, "dwithin", 0.006)
    across = np.abs((heading[tip] * heading[piece]).sum(axis=1)) < 0.999
    goes_on = shapely.dwithin(shapely.get_point(ahead[tip], 1), drawn.geometries[piece], 0.006)
    loose = np.setdiff1d(np.arange(len(tips)), tip[across | goes_on])
    i, j = loose[shapely.STRtree(tips[loose]).query(tips[loose], "dwithin", THICKEST_OPEN_WALL)]
    step = both_ways[j, 1] - both_ways[i, 1]
    abreast = ((heading[i] * heading[j]).sum(axis=1) > 0.99) & (np.hypot(*step.T) > 0.02)
    abreast &= (i < j) & (np.abs((step * heading[i]).sum(axis=1)) < 0.06)
    return list(shapely.linestrings(np.stack([both_ways[i, 1], both_ways[j, 1]], 1)[abreast]))


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.hypot(*vectors.T), 1e-12)[:, None]


def wall_ends(solid: Geometry) -> Iterator[Span]:
    """Yields each end of a wall, as a span that goes on from it for a metre along its course."""
    outlines = shapely.orient_polygons(areas.polygons(shapely.simplify(solid, HALF_STROKE / 2)))
    for ring in shapely.get_rings(outlines):  # the wall lies to the left of each
        points = shapely.get_coordinates(ring)
        steps = np.diff(points, axis=0)
        length, heading = np.hypot(*steps.T), _unit(steps)
        # Past any small step in the jamb, the faces on both sides of an end run opposite ways.
        faces = np.flatnonzero(length > 0.04)
        for skip in (1, 2):
            for before, after in zip(faces, np.roll(faces, -skip), strict=True):
                first, second = points[before + 1], points[after]
                course = _unit(heading[[before]] - heading[[after]])[0]
                along, depth = course @ (second - first), _cross(course, second - first)
                if heading[before] @ heading[after] > -0.98 or not 0 < depth < 0.9:
                    continue
                if abs(along) < 0.05 + depth / 2:
                    start = (first + second) / 2 + course * abs(along) / 2
                    yield Span(start, start + course, depth)


def _cross(a: np.ndarray, b: np.ndarray) -> float:
    return float(a[0] * b[1] - a[1] * b[0])


class Faces:
    """Casts rays against the faces of some walls."""

    def __init__(self, solid: Geometry) -> None:
        self._solid = solid
        shapely.prepare(solid)
        self._tree = shapely.STRtree(
            shapely.linestrings(segments(shapely.boundary(areas.polygons(solid))))
        )

    def ahead(self, course: Span) -> float:
        """The distance along a course to the first face, or inf if that is beyond LONGEST_GAP."""
        if self._solid.intersects(Point(course.part(0, 0.02).end)):
            return 0.0
        beam = course.part(0.02, LONGEST_GAP).box(beside=0.01 if course.depth < 0.03 else -0.01)
        hits = shapely.intersection(
            self._tree.geometries[self._tree.query(beam, "intersects")], beam
        )
        return float(course.local(shapely.get_coordinates(hits))[:, 0].min(initial=np.inf))


def gaps_in(solid: Geometry) -> list[Gap]:
    """The gaps from each wall's end straight on to the next wall, with the shortest first."""
    ends, faces = list(wall_ends(solid)), Faces(solid)
    tips = shapely.STRtree([Point(end.start) for end in ends])
    gaps: list[Gap] = []
    for end in ends:
        # The wall beyond the gap may be drawn a little off the course of this one.
        course = end.part(0.02, LONGEST_GAP).box(beside=0.06)
        near = [ends[k] for k in tips.query(course, "intersects")]
        facing = [each for each in near if each.axes[0] @ end.axes[0] < -0.97]
        beyond = min((end.local(each.start)[0] for each in facing), default=np.inf)
        if 0.1 < (length := min(faces.ahead(end), beyond)) < np.inf:
            gaps.append(Gap(end.part(0, length), facing=beyond < length + 0.1))
    gaps.sort(key=lambda gap: (round(gap.span.length, 2), round(gap.span.depth, 2)))
    middles = [gap.span.middle for gap in gaps]
    i, j = shapely.STRtree(middles).query(np.array(middles, object), "dwithin", 0.3)
    twins = {b for a, b in zip(i, j, strict=True) if a < b and parallel(gaps[a].span, gaps[b].span)}
    return [gap for number, gap in enumerate(gaps) if number not in twins]


def parallel(a: Span, b: Span) -> bool:
    return bool(abs(a.axes[0] @ b.axes[0]) > 0.98)


def is_same_opening(door: Span, gap: Span) -> bool:
    """Whether a gap is a door's own. A door may hang at one face, and leave the other open."""
    return parallel(door, gap) and door.box(beside=THICKEST_CLOSED_WALL).intersects(gap.middle)


def single_lines(lines: Sequence[LineString], solid: Geometry) -> list[LineString]:
    """The lines that are a whole wall, and not a face of one."""
    thick = grow(grow(solid, -4 * HALF_STROKE), 8 * HALF_STROKE)
    pieces = shapely.multilinestrings(shapely.linestrings(segments(lines)))
    return [line for line in areas.lines(pieces - thick) if line.length > 0.05]
