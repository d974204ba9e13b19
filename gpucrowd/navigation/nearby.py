"""Which lines lie near some points. Lines have shape (n, 2, 2), and points (n, 2).

GEOS finds the candidates by their boxes. numpy measures them, at a fraction of GEOS's cost.
"""

import numpy as np
import shapely
from numpy.typing import NDArray


class Nearby:
    """An index of lines. One whose two ends are equal stands for a point."""

    def __init__(self, ends: NDArray) -> None:
        self._ends, self._tree = ends, shapely.STRtree(shapely.linestrings(ends))

    def in_squares(self, points: NDArray, half: float | NDArray) -> tuple[NDArray, NDArray]:
        """The pairs (point, line), by point, where the line's box meets a square on the point."""
        diagonals = shapely.linestrings(np.stack([points - half, points + half], axis=1))
        point, line = self._tree.query(diagonals)
        return point, line

    def within(self, points: NDArray, distance: float) -> tuple[NDArray, NDArray]:
        """The pairs (point, line), by point, that are at most this far apart."""
        point, line = self.in_squares(points, distance)
        close = distances(points[point], self._ends[line]) <= distance
        return point[close], line[close]


def distances(points: NDArray, ends: NDArray) -> NDArray[np.float64]:
    """The distance from each point to the line of the same index."""
    (x, y), (ax, ay), (bx, by) = points.T, ends[:, 0].T, ends[:, 1].T
    dx, dy = bx - ax, by - ay
    squared, along = dx * dx + dy * dy, (x - ax) * dx + (y - ay) * dy
    to_end = np.where(along <= 0, (x - ax) ** 2 + (y - ay) ** 2, (x - bx) ** 2 + (y - by) ** 2)
    side = np.abs((ay - y) * dx - (ax - x) * dy) / np.maximum(squared, 1e-300) * np.sqrt(squared)
    return np.where((along > 0) & (along < squared), side, np.sqrt(to_end))
