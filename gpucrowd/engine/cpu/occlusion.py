"""Finds which neighbours are hidden by walls. The CUDA twin is `is_occluded` in kernels/step.cu.

An *occluder* is an opaque segment that faces someone, as `sum_walls` finds them. Between seat rows
each neighbour is tested against several. So each occluder's place relative to the viewer is worked
out once, for all their neighbours.
"""

from typing import NamedTuple

import numpy as np
from numpy import float32 as f32
from numpy.typing import NDArray

from gpucrowd.engine.constants import FAR
from gpucrowd.engine.cpu.simd import (
    WIDTH,
    Mask,
    Vec,
    broadcast,
    fabs,
    first,
    fmax,
    fmin,
    load,
    select,
    store,
)
from gpucrowd.engine.cpu.walls import is_opaque
from gpucrowd.engine.state import Parameters, World
from gpucrowd.jit import inline, subroutine
from gpucrowd.navigation.lookup import along_and_side

OVERHANG = f32(1e-3)  # m added at each end of an occluder, so that nobody is seen through a joint
MOST_OCCLUDERS = 32
OCCLUDER_PLACES = MOST_OCCLUDERS * WIDTH


class Occluders(NamedTuple):
    """Up to MOST_OCCLUDERS segments for each lane, as its person sees them.

    An offset d is hidden if d·fall exceeds both `side`, so that it lies behind the segment's line,
    and |d·run|, so that it lies between the rays past its ends.
    """

    fall_x: NDArray[np.float32]
    fall_y: NDArray[np.float32]
    run_x: NDArray[np.float32]
    run_y: NDArray[np.float32]
    side: NDArray[np.float32]


@inline
def as_seen(
    p: Parameters, along: Vec, side: Vec, ux: Vec, uy: Vec, length: Vec
) -> tuple[Vec, Vec, Vec, Vec, Vec]:
    """The values of `Occluders`, for the part of a segment that can hide anyone in range."""
    back, forth = fmin(along + OVERHANG, p.range), fmin(length - along + OVERHANG, p.range)
    middle, half = f32(0.5) * (forth - back), f32(0.5) * (forth + back)
    return half * uy, -half * ux, ux * side - middle * uy, uy * side + middle * ux, half * side


@inline
def put(occluders: Occluders, k: int, hiding: Mask, values: tuple[Vec, ...]) -> None:
    """Stores each lane's occluder number k. Where `hiding` is false, it hides nothing."""
    store(occluders.fall_x, k * WIDTH, values[0])
    store(occluders.fall_y, k * WIDTH, values[1])
    store(occluders.run_x, k * WIDTH, values[2])
    store(occluders.run_y, k * WIDTH, values[3])
    store(occluders.side, k * WIDTH, select(hiding, values[4], FAR))


@inline
def hidden(occluders: Occluders, count: int, dx: Vec, dy: Vec) -> Mask:
    """Whether an occluder hides the neighbour at the offset (dx, dy), for each lane's person."""
    deepest = broadcast(0)
    for at in range(0, count * WIDTH, WIDTH):
        fall = dx * load(occluders.fall_x, at) + dy * load(occluders.fall_y, at)
        run = dx * load(occluders.run_x, at) + dy * load(occluders.run_y, at)
        deepest = fmax(deepest, fall - fmax(fabs(run), load(occluders.side, at)))
    return deepest > 0


@subroutine
def hidden_in_clutter(w: World, cell: int, x: f32, y: f32, dx: Vec, dy: Vec, step: int) -> Mask:
    """Which of WIDTH neighbours are hidden from one person, who has too many occluders to list."""
    segments, found = w.segments, first(0)
    for entry in range(w.grid.segment_start[cell], w.grid.segment_start[cell + 1]):
        s = w.grid.segment[entry]
        along, side = along_and_side(segments, s, x, y)
        length, reach = segments.length[s], w.model.range
        if 0 < side < reach and -reach < along < length + reach and is_opaque(w, s, step):
            fall_x, fall_y, run_x, run_y, least = as_seen(
                w.model, along, side, segments.ux[s], segments.uy[s], length
            )
            found = found | (dx * fall_x + dy * fall_y > fmax(fabs(dx * run_x + dy * run_y), least))
    return found
