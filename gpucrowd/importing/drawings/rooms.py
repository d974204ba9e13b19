"""The spaces between the walls, and the doors that join them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import shapely
from shapely import Geometry, LineString, Polygon

from gpucrowd.importing.drawings.openings import Door
from gpucrowd.importing.drawings.walls import PEN, Span, groups, spaces_between

DEEPEST = 1.2  # m; of a wall that a door is cut through
OVERLAP = 0.03  # m; by which a passage reaches into a room, past a single line's thickness
OUTSIDE, NOTHING = 0, -1


@dataclass(frozen=True)
class Doorway:
    """A door with the spaces to its right and to its left, and how far off they begin."""

    door: Door
    spaces: tuple[int, int]
    reach: tuple[float, float]

    @property
    def passage(self) -> Polygon:
        return self.door.span.strip(-self.reach[0] - OVERLAP, self.reach[1] + OVERLAP)

    def way_out(self, side: int) -> tuple[Polygon, LineString]:
        """The passage as far as the space on one side, and its end there."""
        span, ends = self.door.span, [-self.reach[0] - OVERLAP, self.reach[1] + OVERLAP]
        ends[side] = self.reach[side] * (2 * side - 1)
        return span.strip(*ends), span.part(0, span.length, ends[side]).line


class Rooms:
    """The spaces with every door shut. `spaces[OUTSIDE]` is all round them."""

    def __init__(
        self, solid: Geometry, doors: Sequence[Door], plugs: Sequence[Span], narrowest: float
    ) -> None:
        shut = [door.span.box(2 * PEN) for door in doors] + [span.box(PEN, PEN) for span in plugs]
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
        return {space for doorway in self.doorways for space in doorway.spaces} - {NOTHING}

    def parts(self) -> np.ndarray:
        """For each space, a number that it shares with those that doors lead to."""
        pairs = [way.spaces for way in self.doorways if NOTHING not in way.spaces]
        return groups(len(self.spaces), pairs)

    def indoor_area(self) -> float:
        return float(shapely.area(self.spaces[1:]).sum())


def _after(probe: LineString, space: Polygon) -> float:
    """The length of a probe from where it enters a space."""
    points = shapely.get_coordinates(probe & space)
    return float(np.hypot(*(points - probe.coords[1]).T).max(initial=0))


