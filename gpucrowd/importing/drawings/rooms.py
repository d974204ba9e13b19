"""Which spaces between the walls are indoors, and which doors lead out of them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import shapely
from shapely import Geometry, LineString, Polygon

from gpucrowd.importing.drawings.openings import Door
from gpucrowd.importing.drawings.walls import PEN, Span, grow, spaces_between
from gpucrowd.scene import areas

DEEPEST = 1.2  # m; of a wall that a door is cut through
OUTSIDE, NOTHING = 0, -1


@dataclass(frozen=True)
class Doorway:
    """A door with the spaces to its right and to its left, and how far off they begin."""

    door: Door
    spaces: tuple[int, int]
    reach: tuple[float, float]

    @property
    def passage(self) -> Polygon:
        return self.door.span.strip(-self.reach[0] - 0.01, self.reach[1] + 0.01)

    def way_out(self, side: int) -> tuple[Polygon, LineString]:
        """The passage as far as the space on one side, and its end there."""
        span, ends = self.door.span, [-self.reach[0] - 0.01, self.reach[1] + 0.01]
        ends[side] = self.reach[side] * (2 * side - 1)
        return span.strip(*ends), span.part(0, span.length, ends[side]).line


class Rooms:
    """The spaces with every door shut. `spaces[OUTSIDE]` is all round them."""

    def __init__(
        self, solid: Geometry, doors: Sequence[Door], plugs: Sequence[Span], narrowest: float
    ) -> None:
        shut = [span.box(2 * PEN, 2 * PEN) for span in (*(door.span for door in doors), *plugs)]
        self.spaces = spaces_between(shapely.union_all([solid, *shut]), narrowest)
        self._tree = shapely.STRtree(self.spaces)
        shapely.prepare(self.spaces)
        self.doorways = [Doorway(door, *self.beside(door.span)) for door in doors]

    def beside(self, span: Span) -> tuple[tuple[int, int], tuple[float, float]]:
        """The first space on each side of a span, and the depth at which all of it is in that."""
        right, left = self._first(span, -1), self._first(span, 1)
        return (right[0], left[0]), (right[1], left[1])

    def _first(self, span: Span, side: int) -> tuple[int, float]:
        hits = []
        for share in (0.5, 0.2, 0.8):
            foot = span.start + share * (span.end - span.start)
            probe = LineString([foot, foot + side * (DEEPEST + span.depth / 2) * span.axes[1]])
            met = self._tree.query(probe, "intersects")
            depths = [probe.length - _after(probe, self.spaces[k]) for k in met]
            if depths:
                hits.append((int(met[np.argmin(depths)]), min(depths)))
        if not hits:
            return NOTHING, 0.0
        space, nearest = min(hits, key=lambda hit: round(hit[1], 1))
        return space, max(depth for k, depth in hits if k == space and depth < nearest + 0.3)

    def with_doors(self) -> set[int]:
        return {space for doorway in self.doorways for space in doorway.spaces}

    def indoor_area(self) -> float:
        return float(shapely.area(self.spaces[1:]).sum())


def _after(probe: LineString, space: Polygon) -> float:
    """The length of a probe from where it enters a space."""
    points = shapely.get_coordinates(probe & space)
    return float(np.hypot(*(points - probe.coords[1]).T).max(initial=0))


def is_room(space: Polygon) -> bool:
    """A smaller space with no door is a pier, a duct or the inside of a thick wall."""
    return space.area >= 4 and not space.buffer(-0.9).is_empty


def porches(rooms: Rooms, single: Sequence[LineString], has_faces: bool) -> Iterator[int]:
    """Spaces that lie between a door and the outside, and that no door leads out of.

    Among walls with two faces, a single line round a small space is the edge of a porch or a deck.
    A line round the whole building is the site's boundary or the sheet's frame.
    """
    with_exit = {max(way.spaces) for way in rooms.doorways if min(way.spaces) == OUTSIDE}
    edges = shapely.STRtree(single)
    for number in sorted(rooms.with_doors() - with_exit - {OUTSIDE, NOTHING}):
        space = rooms.spaces[number]
        rim = edges.geometries[edges.query(space, "dwithin", 4 * PEN)]
        outer = shapely.dwithin(shapely.centroid(rim), rooms.spaces[OUTSIDE], 4 * PEN)
        if shapely.length(rim[outer]).sum() < 1:
            continue
        ways = [way for way in rooms.doorways if number in way.spaces]
        within = Polygon(space.exterior)
        if not with_exit and all(within.covers(way.passage) for way in ways):
            yield number
        elif has_faces and space.area < 0.25 * rooms.indoor_area():
            yield number


def floor_of(rooms: Rooms, indoors: set[int], passages: Sequence[Polygon]) -> Geometry:
    joined = shapely.union_all([*(rooms.spaces[k] for k in sorted(indoors)), *passages, Polygon()])
    # Rounding leaves hairline splinters of wall, and of floor, where a passage meets a room.
    tidy = grow(grow(grow(joined, PEN / 2), -PEN), PEN / 2)
    return areas.unite(areas.polygons(shapely.make_valid(shapely.simplify(tidy, 1e-3))))
