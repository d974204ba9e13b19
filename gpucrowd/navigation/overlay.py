"""Lays the mesh over the grid: which triangles touch each cell."""

import numpy as np
from numpy.typing import NDArray

from gpucrowd.jit import inline, jit, subroutine
from gpucrowd.navigation.lookup import cell_at
from gpucrowd.navigation.records import Grid
from gpucrowd.pointers import ByAddress

_MARGIN = 0.02  # of a cell: people can stand a little outside the mesh, at a seam


def overlay(grid: Grid, place: NDArray, floor: NDArray) -> tuple[NDArray, NDArray]:
    """Lists the triangles that touch each cell, as `Mesh.triangle_start` and `Mesh.triangle`."""
    corners = ((place - (grid.x0, grid.y0)) / grid.size).reshape(-1, 3, 2)
    count, scratch = np.zeros(len(grid.on_floor) + 1, np.int32), np.empty((2, 8, 2))
    _scan(ByAddress(grid), corners, floor, count, np.empty(0, np.int32), scratch)
    start = (np.cumsum(count) - count).astype(np.int32)
    triangle = np.empty(start[-1], np.int32)
    _scan(ByAddress(grid), corners, floor, start.copy(), triangle, scratch)
    return start, triangle


@jit(_nrt=False)
def _scan(
    grid: Grid, corners: NDArray, floor: NDArray, at: NDArray, listed: NDArray, scratch: NDArray
) -> None:
    """Counts each cell's triangles in `at`.

    Unless `listed` is empty, it also writes each triangle to `listed` at that count.
    """
    strip, spare = scratch[0], scratch[1]
    for t in range(len(corners)):
        triangle = corners[t]
        low, high = extent(triangle, 3, 1)
        for row in range(low, high + 1):
            size = clip(triangle, 3, 1, row - _MARGIN, row + 1 + _MARGIN, spare, strip)
            first, last = extent(strip, size, 0)
            for column in range(first, last + 1):
                cell = cell_at(grid, floor[t], column, row)
                if cell < 0:
                    continue
                if len(listed):
                    listed[at[cell]] = t
                at[cell] += 1


@inline
def extent(polygon: NDArray, size: int, axis: int) -> tuple[int, int]:
    """The first and last cell that a polygon touches along an axis."""
    low, high = 1e9, -1.0
    for k in range(size):
        low, high = min(low, polygon[k, axis]), max(high, polygon[k, axis])
    return int(low - _MARGIN), int(high + _MARGIN)


@subroutine
def clip(
    polygon: NDArray, size: int, axis: int, low: float, high: float, spare: NDArray, out: NDArray
) -> int:
    """Writes to `out` the part of a convex polygon between two lines, and returns its size."""
    for source, target, bound, sign in ((polygon, spare, low, 1.0), (spare, out, high, -1.0)):
        kept = 0
        for k in range(size):
            j = (k + 1) % size
            here, there = sign * (source[k, axis] - bound), sign * (source[j, axis] - bound)
            for share in (
                0.0 if here >= 0 else -1.0,
                here / (here - there) if here * there < 0 else -1.0,
            ):
                if share >= 0:
                    for c in range(2):
                        target[kept, c] = source[k, c] + share * (source[j, c] - source[k, c])
                    kept += 1
        size = kept
    return size
