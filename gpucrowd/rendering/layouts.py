"""Stacked storeys set side by side, so that a tall building fills a wide picture."""

import dataclasses
import functools
import math
from dataclasses import dataclass

import numpy as np

from gpucrowd.rendering.storeys import Arrangement

_LEAST_GAP = 2.0  # m


def counts(storeys: int) -> list[int]:
    """The numbers of columns that are worth trying: the least for each number of rows."""
    return sorted({math.ceil(storeys / rows) for rows in range(1, storeys + 1)} | {1})


@dataclass(frozen=True)
class Layout:
    """`stack` has no offsets. `gap` is in metres."""

    stack: Arrangement
    columns: int = 1
    gap: float = 0.0

    def at(self, azimuth: float) -> Arrangement:
        return self.stack


@dataclass(frozen=True)
class Tiles(Layout):
    """For the view from above: a grid of storeys, in rows from the bottom left."""

    def at(self, azimuth: float) -> Arrangement:
        return self._tiled

    @functools.cached_property
    def _tiled(self) -> Arrangement:
        cell = np.ptp(self.stack.corners()[:, :2], axis=0) + max(self.gap, _LEAST_GAP)
        rows, columns = np.divmod(self.stack.storey_of, self.columns)
        return self.stack.moved(np.column_stack([columns * cell[0], rows * cell[1], 0 * rows]))


@dataclass(frozen=True)
class Columns(Layout):
    """The stack cut into parts that stand in a row across the line of sight, the lowest left.

    Each has its own axis, so none hides another as the camera turns. With `turning`, each has
    room for a whole turn, and stays in its place in the picture.
    """

    turning: bool = False

    def at(self, azimuth: float) -> Arrangement:
        if self.columns == 1:
            return self.stack
        column, to_middle, outlines = self._parts
        right = np.array([math.cos(math.radians(azimuth)), math.sin(math.radians(azimuth)), 0])
        if self.turning:
            ends = np.outer([np.hypot(*each[:, :2].T).max() for each in outlines], (-1, 1))
        else:
            ends = np.array([[(each @ right).min(), (each @ right).max()] for each in outlines])
        rights = np.cumsum(ends[:, 1] - ends[:, 0] + (gap := max(self.gap, _LEAST_GAP))) - gap
        along = rights - ends[:, 1] - rights[-1] / 2
        return self.stack.moved((to_middle + np.outer(along, right))[column])

    @functools.cached_property
    def axis(self) -> np.ndarray:
        """The middle of the row, in plan."""
        return _middle(self.stack.corners())[:2]

    @functools.cached_property
    def _parts(self) -> tuple[np.ndarray, np.ndarray, list[np.ndarray]]:
        """Each floor's column; and each column's move to the stack's foot, and its corners there.

        The last columns take any storeys left over, as the others have a flight on top.
        """
        stack = self.stack
        storeys = np.array_split(np.arange(len(stack.storeys))[::-1], self.columns)[::-1]
        firsts = [each[-1] for each in storeys]
        column = np.searchsorted(firsts, stack.storey_of, "right") - 1
        feet = [stack.plan.floors[stack.storeys[each]].plane[0] * stack.spread for each in firsts]
        parts = [
            dataclasses.replace(stack, shown=column == k).corners() for k in range(self.columns)
        ]
        axes = np.array(
            [[*_middle(part)[:2], foot] for part, foot in zip(parts, feet, strict=True)]
        )
        to_middle = np.array([*self.axis, feet[0]]) - axes
        return column, to_middle, [part - axis for part, axis in zip(parts, axes, strict=True)]


def _middle(points: np.ndarray) -> np.ndarray:
    return (points.min(axis=0) + points.max(axis=0)) / 2
