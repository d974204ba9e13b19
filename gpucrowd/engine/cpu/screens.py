"""Which neighbours the walls hide, for the screens that `feel_walls` found. See kernels/step.cu.

Between seat rows each neighbour is tried against several walls. So each wall's place, as seen by
the one who looks, is worked out once for all their neighbours.
"""

from typing import NamedTuple

import numpy as np
from numpy import float32 as f32
from numpy.typing import NDArray

from gpucrowd.engine.cpu.lanes import Lanes, Mask, fmax, fmin, spread
from gpucrowd.engine.cpu.memory import lowest_bit
from gpucrowd.engine.cpu.surroundings import NEARBY
from gpucrowd.engine.cpu.walls import is_opaque
from gpucrowd.engine.state import World
from gpucrowd.jit import inline
from gpucrowd.navigation.lookup import along_and_side

OVERHANG = f32(1e-3)  # m at each end of a screen, so that nobody is seen through a joint


class Screens(NamedTuple):
    """Up to NEARBY segments, as seen from one point."""

    ux: NDArray[np.float32]
    uy: NDArray[np.float32]
    side: NDArray[np.float32]  # the point's distance from the segment's line
    back: NDArray[np.float32]  # how far the segment reaches back from the point's foot...
    forth: NDArray[np.float32]  # ...and on


@inline
def put(w: World, screens: Screens, k: int, s: int, x: f32, y: f32) -> None:
    along, screens.side[k] = along_and_side(w.segments, s, x, y)
    screens.ux[k], screens.uy[k] = w.segments.ux[s], w.segments.uy[s]
    screens.back[k], screens.forth[k] = along + OVERHANG, w.segments.length[s] - along + OVERHANG


@inline
def shade(screens: Screens, k: int, dx: Lanes, dy: Lanes) -> Lanes:
    """Positive for those behind a screen's line and between the rays past its ends."""
    ux, uy, side = screens.ux[k], screens.uy[k], screens.side[k]
    fall, run = dx * uy - dy * ux, (dx * ux + dy * uy) * side
    return fmin(fall - side, fmin(screens.back[k] * fall + run, screens.forth[k] * fall - run))


@inline
def list_screens(w: World, screens: Screens, cell: int, mask: np.uint64, x: f32, y: f32) -> int:
    """How many there are; -1 if the cell has too many segments to list."""
    begin, count = np.int64(w.grid.segment_start[cell]), 0
    if mask and w.grid.segment_start[cell + 1] - begin > NEARBY:
        return -1
    while mask:
        put(w, screens, count, w.grid.segment[begin + lowest_bit(mask)], x, y)
        mask, count = mask & (mask - np.uint64(1)), count + 1
    return count


@inline
def hidden(screens: Screens, count: int, dx: Lanes, dy: Lanes) -> Mask:
    deepest = spread(0)
    for k in range(count):
        deepest = fmax(deepest, shade(screens, k, dx, dy))
    return deepest > 0


@inline
def hidden_in_clutter(
    w: World, screens: Screens, cell: int, x: f32, y: f32, dx: Lanes, dy: Lanes, step: int
) -> Mask:
    """The same by all of a cell's segments, one at a time."""
    deepest = spread(0)
    for entry in range(w.grid.segment_start[cell], w.grid.segment_start[cell + 1]):
        s = w.grid.segment[entry]
        if along_and_side(w.segments, s, x, y)[1] > 0 and is_opaque(w, s, step):
            put(w, screens, 0, s, x, y)
            deepest = fmax(deepest, shade(screens, 0, dx, dy))
    return deepest > 0
