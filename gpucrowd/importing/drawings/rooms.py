"""The spaces between the walls, and the doors that join them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import shapely
from shapely import Geometry, LineString, Polygon

from gpucrowd.importing.drawings.doors import DrawnDoor
from gpucrowd.importing.drawings.walls import HALF_STROKE, Span, spaces_between
from gpucrowd.scene import areas
from gpucrowd.scene.boundary import segments

DEEPEST_DOORWAY = 1.2  # m; of a wall that a door is cut through
OVERLAP = 0.03  # m; by which a passage reaches into a room, past a single line's thickness
OUTSIDE, NO_SPACE = 0, -1


@dataclass(frozen=True)
class Doorway:
    """A door with the spaces to its right and to its left, and how far off they begin."""

    door: DrawnDoor
    spaces: tuple[int, int]
    reach: tuple[float, float]

    @property
    def passage(self) -> Polygon:
        return self.door.span.strip(-self.reach[0] - OVERLAP, self.reach[1] + OVERLAP)

    def way_out(self, side: int) -> tuple[Polygon, LineString]:
        """Returns the passage as far as the space on one side, and the exit's line at its end."""
        span, ends = self.door.span, [-self.reach[0] - OVERLAP, self.reach[1] + OVERLAP]
        ends[side] = self.reach[side] * (2 * side - 1)
        return span.strip(*ends), span.part(0, span.length, ends[side]).line


class Rooms:
    """The spaces between the walls, with every door and every span of `plugs` shut.

    `spaces[OUTSIDE]` is the space round the building.
    """

    def __init__(
        self, solid: Geometry, doors: Sequence[DrawnDoor], plugs: Sequence[Span], narrowest: float
    ) -> None:
        shut = [door.span.box(2 * HALF_STROKE) for door in doors] + [
            span.box(HALF_STROKE, HALF_STROKE) for span in plugs
        ]
        self.spaces = spaces_between(shapely.union_all([solid, *shut]), narrowest)
        edges = [segments(space.boundary) for space in self.spaces]
        self._edges = np.concatenate(edges)
        self._owner = np.repeat(np.arange(len(edges)), [len(each) for each in edges])
        self._tree = shapely.STRtree(shapely.linestrings(self._edges))
        shapely.prepare(self.spaces)
        self.doorways = [Doorway(door, *self.beside(door.span)) for door in doors]

    def beside(self, span: Span) -> tuple[tuple[int, int], tuple[float, float]]:
        """The first space to the right and to the left of a span, and how far off each is."""
        right, left = self._first(span, -1), self._first(span, 1)
        return (right[0], left[0]), (right[1], left[1])

    def _first(self, span: Span, side: int) -> tuple[int, float]:
        """The first space on one side of a span, and the depth at which it begins.

        Three rays are cast, since a door may be drawn partly over a pier.
        """
        deepest = side * (DEEPEST_DOORWAY + span.depth / 2)
        near = self._tree.query(span.strip(0, deepest), "intersects")
        (u0, v0), (u1, v1) = span.local(self._edges[near]).transpose(1, 2, 0)
        hits = []
        for u in np.array([0.5, 0.2, 0.8]) * span.length:
            met = np.flatnonzero((u0 < u) != (u1 < u))
            depth = side * (v0[met] + (u - u0[met]) * (v1 - v0)[met] / (u1 - u0)[met])
            depth[(depth < 0) | (depth > abs(deepest))] = np.inf
            if depth.min(initial=np.inf) < np.inf:
                hits.append((int(self._owner[near[met[depth.argmin()]]]), float(depth.min())))
        if not hits:
            return NO_SPACE, 0.0
        space, nearest = min(hits, key=lambda hit: round(hit[1], 1))
        return space, max(depth for k, depth in hits if k == space and depth < nearest + 0.3)

    def with_doors(self) -> set[int]:
        """The indices of the spaces that have a door."""
        return {space for doorway in self.doorways for space in doorway.spaces} - {NO_SPACE}

    def with_exits(self) -> set[int]:
        """The indices of the spaces that have a door to the outside."""
        return {max(way.spaces) for way in self.doorways if min(way.spaces) == OUTSIDE}

    def parts(self) -> np.ndarray:
        """Labels the spaces, so that those which doors connect share a label."""
        pairs = [way.spaces for way in self.doorways if NO_SPACE not in way.spaces]
        return areas.connected_components(len(self.spaces), pairs)

    def indoor_area(self) -> float:
        return float(shapely.area(self.spaces[1:]).sum())
