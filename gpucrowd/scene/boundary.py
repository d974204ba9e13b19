"""Snaps typed lines, such as those of exits and doors, onto the boundary of a floor."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import shapely
from shapely import Geometry, LineString, MultiPolygon

from gpucrowd.scene import areas
from gpucrowd.scene.coordinates import GRID

REACH = areas.SNAP + GRID
MIN_PARALLEL_COSINE = np.cos(np.radians(30))


def segments(geometry: Any) -> np.ndarray:
    """The straight pieces of some lines, with shape (n, 2, 2)."""
    points, line = shapely.get_coordinates(areas.lines(geometry), return_index=True)
    pairs = np.stack([points[:-1], points[1:]], axis=1)[line[:-1] == line[1:]]
    return pairs[(pairs[:, 0] != pairs[:, 1]).any(axis=1)]


def direction(segment: np.ndarray) -> np.ndarray:
    step = segment[1] - segment[0]
    return step / np.hypot(*step)


def axes_of(segment: np.ndarray) -> np.ndarray:
    """The unit vectors along a segment and to its left, as two rows."""
    x, y = direction(segment)
    return np.array([[x, y], [-y, x]])


@dataclass(frozen=True)
class SnappedSegment:
    """A piece of a typed line, and the piece of the boundary that it snaps onto."""

    wall: LineString
    typed: LineString


class Boundary:
    """The walls round a floor's area, indexed for finding those near a shape."""

    def __init__(self, area: MultiPolygon) -> None:
        self.area = area
        self._segments = segments(area.boundary)
        self._tree = shapely.STRtree(shapely.linestrings(self._segments))

    def near(self, geometry: Geometry) -> Geometry:
        """The boundary's segments within snapping distance of a geometry."""
        return shapely.multilinestrings(self._tree.geometries[self._within_reach(geometry)])

    def _within_reach(self, geometry: Geometry) -> np.ndarray:
        return np.sort(self._tree.query(geometry, "dwithin", REACH))

    def inside(self, line: Geometry) -> list[LineString]:
        """The pieces of a line that are in the floor and do not run along its boundary."""
        pieces = shapely.linestrings(segments(line & self.area))
        clear = ~shapely.dwithin(shapely.centroid(pieces), self.near(line), 10 * GRID)
        return areas.lines(shapely.line_merge(shapely.multilinestrings(pieces[clear])))

    def beside(self, typed: np.ndarray) -> list[SnappedSegment]:
        """Snaps a typed segment onto the roughly parallel walls that are within reach of it.

        Where several walls lie beside one part of the segment, only the nearest counts.
        """
        axes, length = axes_of(typed), np.hypot(*(typed[1] - typed[0]))
        # Each wall is v = offset + slope u for u in start..stop, with u along the typed segment.
        walls = (self._segments[self._within_reach(LineString(typed))] - typed[0]) @ axes.T
        walls = walls[[abs(direction(wall)[0]) >= MIN_PARALLEL_COSINE for wall in walls]]
        slope = (walls[:, 1, 1] - walls[:, 0, 1]) / (walls[:, 1, 0] - walls[:, 0, 0])
        offset = walls[:, 0, 1] - slope * walls[:, 0, 0]
        start, stop = np.sort(walls[:, :, 0], axis=1).T
        # The segment is lengthened by up to 1% to reach a corner, so that a rounded coordinate
        # leaves no stub of wall.
        slack = min(areas.SNAP, 0.01 * length)
        low = min(start[(-slack <= start) & (start < 0)], default=0.0)
        high = max(stop[(length < stop) & (stop <= length + slack)], default=length)
        with np.errstate(divide="ignore", invalid="ignore"):
            out_of_reach = (np.array([[-REACH], [REACH]]) - offset) / slope
        cuts = np.concatenate([[low, high], start, stop, *out_of_reach])
        runs: list[list[Any]] = []
        for a, b in pairwise(np.unique(cuts[(low <= cuts) & (cuts <= high)])):
            u = (a + b) / 2
            distance = np.where((start < u) & (u < stop), np.abs(offset + slope * u), np.inf)
            if distance.min(initial=np.inf) > REACH:
                continue
            wall = distance.argmin()
            if runs and runs[-1][0] == wall and runs[-1][2] == a:
                runs[-1][2] = b
            else:
                runs.append([wall, a, b])
        return [
            SnappedSegment(
                LineString([typed[0] + (u, offset[k] + slope[k] * u) @ axes for u in (a, b)]),
                LineString([typed[0] + u * axes[0] for u in (a, b)]),
            )
            for k, a, b in runs
            if b - a > 10 * GRID
        ]
