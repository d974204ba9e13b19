"""Stacked storeys set side by side, so that a tall building fills a wide picture."""

import dataclasses
import functools
import math
from dataclasses import dataclass

import numpy as np

from gpucrowd.rendering.storeys import Arrangement

_MIN_GAP = 2.0  # m


def counts(storeys: int) -> list[int]:
    """The numbers of columns that are worth trying: the least for each number of rows."""
    return sorted({math.ceil(storeys / rows) for rows in range(1, storeys + 1)} | {1})


@dataclass(frozen=True)
class StoreyLayout:
    """Leaves the storeys in one stack. Subclasses move them apart, with `gap` metres between.

    `stack` is the arrangement without offsets.
    """

    stack: Arrangement
    columns: int = 1
    gap: float = 0.0

    def at(self, azimuth: float) -> Arrangement:
        """The arrangement for a camera with this azimuth."""
        return self.stack


@dataclass(frozen=True)
class Tiles(StoreyLayout):
    """For the view from above: a grid of storeys, in rows from the bottom left."""

    def at(self, azimuth: float) -> Arrangement:
        return self._tiled

    @functools.cached_property
    def _tiled(self) -> Arrangement:
        cell = np.ptp(self.stack.corners()[:, :2], axis=0) + max(self.gap, _MIN_GAP)
        rows, columns = np.divmod(self.stack.storey_of, self.columns)
        return self.stack.moved(np.column_stack([columns * cell[0], rows * cell[1], 0 * rows]))


@dataclass(frozen=True)
class Columns(StoreyLayout):
    """The stack cut into columns that stand in a row across the line of sight, lowest first.

    The row turns with the camera, so no column hides another. With `turning`, each has room for a
    whole turn about its own axis, and so keeps its place in the picture during an orbit.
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
        rights = np.cumsum(ends[:, 1] - ends[:, 0] + (gap := max(self.gap, _MIN_GAP))) - gap
        along = rights - ends[:, 1] - rights[-1] / 2
        return self.stack.moved((to_middle + np.outer(along, right))[column])

    @functools.cached_property
    def axis(self) -> np.ndarray:
        """The middle of the row, in plan."""
        return _middle(self.stack.corners())[:2]

    @functools.cached_property
    def _parts(self) -> tuple[np.ndarray, np.ndarray, list[np.ndarray]]:
        """Each floor's column, each column's shift to the row's middle, and its corners.

        The corners are relative to the foot of the column's axis. If the storeys do not divide
        evenly, the last columns take the extra ones. The last column has no flight on top, so it
        has the most room.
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
