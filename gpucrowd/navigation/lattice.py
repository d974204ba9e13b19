"""Finds which square cells a line passes near, and which an area covers.

A cell's key is floor · FLOOR + row · ROW + column, so the cells of a row have consecutive keys.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gpucrowd.sorting import distinct

ROW, FLOOR = 1 << 20, 1 << 40
_SPARE = 0.01  # m by which each cell is larger on every side, so that rounding leaves nobody out


class Lattice(NamedTuple):
    x0: float
    y0: float
    size: float

    def near(self, ends: NDArray, floor: NDArray, reach: float) -> tuple[NDArray, NDArray]:
        """The keys of the cells within reach of lines of shape (n, 2, 2), and the line for each."""
        ends = (ends - (self.x0, self.y0)) / self.size
        reach, spare = reach / self.size, _SPARE / self.size
        low, high = np.sort(ends[..., 1]).T
        row, line = runs(np.ceil(low - reach - spare) - 1, np.floor(high + reach + spare) + 1)
        band = row - spare, row + 1 + spare
        left = -_rightmost(ends * (-1, 1), line, band, reach)
        right = _rightmost(ends, line, band, reach)
        column, run = runs(np.ceil(left - spare) - 1, np.floor(right + spare) + 1)
        return (floor[line].astype(np.int64) * FLOOR + row * ROW)[run] + column, line[run]

    def cover(self, ends: NDArray, floor: NDArray) -> NDArray[np.int64]:
        """The sorted keys of the cells that touch the areas whose closed rings these lines are."""
        (ax, ay), (bx, by) = ((ends - (self.x0, self.y0)) / self.size - 0.5).transpose(1, 2, 0)
        row, line = runs(np.ceil(np.minimum(ay, by)), np.ceil(np.maximum(ay, by)))
        x = ax[line] + (row - ay[line]) / (by - ay)[line] * (bx - ax)[line]
        keys = floor[line].astype(np.int64) * FLOOR + row * ROW + np.ceil(x).astype(np.int64)
        # Along the middle of a row, the crossings of the rings lead in and out by turns.
        inside = runs(*np.sort(keys).reshape(-1, 2).T)[0]
        return distinct(np.concatenate([inside, self.near(ends, floor, 0)[0]]))


def _rightmost(ends: NDArray, line: NDArray, band: tuple, reach: float) -> NDArray:
    """For each line and its band of heights, the greatest x in the band within reach of it."""
    rightward = np.where(ends[:, :1, :1] <= ends[:, 1:, :1], ends, ends[:, ::-1])
    (ax, ay), (bx, by) = rightward.transpose(1, 2, 0)
    dx, dy = bx - ax, by - ay
    drop = reach * dx * np.sign(dy) / np.hypot(dx, dy)  # along the normal that points to the right
    ax, ay, by, dx, dy, drop = (each[line] for each in (ax, ay, by, dx, dy, drop))
    y = np.clip(by, *band)  # the region within reach is convex, and goes furthest at the end b
    along = np.divide(y + drop - ay, dy, out=np.ones(len(y)), where=dy != 0).clip(0, 1)
    return ax + along * dx + np.sqrt(np.maximum(reach**2 - (y - ay - along * dy) ** 2, 0))


def runs(start: NDArray, stop: NDArray) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """The whole numbers of each range(start, stop) in turn, and which range each is from."""
    start, stop = start.astype(np.int64), stop.astype(np.int64)
    counts = stop - start
    run = np.arange(len(counts)).repeat(counts)
    return np.arange(len(run)) + (stop - np.cumsum(counts))[run], run


def split(keys: NDArray) -> tuple[NDArray, NDArray, NDArray]:
    """The floors, columns and rows of these keys."""
    return keys // FLOOR, keys & ROW - 1, (keys & FLOOR - 1) // ROW


def key_of(floor: NDArray, column: NDArray, row: NDArray) -> NDArray[np.int64]:
    return floor.astype(np.int64) * FLOOR + row * ROW + column
