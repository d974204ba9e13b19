"""Whether one person sees another beyond the range of the forces. The twin of kernels/sight.cuh."""

import numpy as np
from numpy import float32 as f32

from gpucrowd.engine.cpu.gathers import column, load_rows
from gpucrowd.engine.cpu.memory import lowest_bit
from gpucrowd.engine.cpu.packed import CpuWorld
from gpucrowd.engine.cpu.simd import WIDTH, Mask, bits, first
from gpucrowd.engine.cpu.walls import is_opaque
from gpucrowd.jit import i64, inline
from gpucrowd.navigation.lookup import cell_of, crosses
from gpucrowd.navigation.records import SEAM


@inline
def may_cross(w: CpuWorld, entry: int, x: f32, y: f32, dx: f32, dy: f32) -> Mask:
    """Whether a move passes the line of each of WIDTH of a cell's segments, or nearly does."""
    ax, ay, ux, uy = load_rows(w.packed.segments, column(w.packed.segment, entry, 1), 0)
    side = (y - ay) * ux - (x - ax) * uy
    return (side > -0.01) & (side + dy * ux - dx * uy < 0.01)


@inline
def in_sight(w: CpuWorld, i: int, j: int, distance: f32, step: int) -> bool:
    """Whether slot i sees slot j.

    It follows the line between them over seams, in pieces short enough for one cell's list of walls
    to cover each.
    """
    x, y, floor = w.now.x[i], w.now.y[i], w.body.floor[i]
    pieces = np.int32(distance / w.model.range) + 1
    dx, dy = (w.now.x[j] - x) / f32(pieces), (w.now.y[j] - y) / f32(pieces)
    for _ in range(pieces):
        cell = cell_of(w.grid, floor, x, y)
        if cell < 0 or not w.grid.on_floor[cell]:
            return False
        end = i64(w.grid.segment_start[cell + 1])
        for entry in range(i64(w.grid.segment_start[cell]), end, WIDTH):
            lanes = bits(first(end - entry) & may_cross(w, entry, x, y, dx, dy))
            while lanes:
                s, lanes = w.grid.segment[entry + lowest_bit(lanes)], lanes & (lanes - 1)
                if crosses(w.segments, s, x, y, x + dx, y + dy):
                    if w.segments.kind[s] == SEAM:
                        floor = w.segments.ref[s]
                    elif is_opaque(w, s, step):
                        return False
        x, y = x + dx, y + dy
    return floor == w.body.floor[j]
