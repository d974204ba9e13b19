"""Whether one person sees another beyond the range of the forces. The twin of kernels/sight.cuh."""

import numpy as np
from numpy import float32 as f32

from gpucrowd.engine.cpu.walls import is_opaque
from gpucrowd.engine.state import World
from gpucrowd.jit import inline
from gpucrowd.navigation.lookup import cell_of, crosses
from gpucrowd.navigation.records import SEAM


@inline
def in_sight(w: World, i: int, j: int, distance: f32, step: int) -> bool:
    """Follows the line from i to j, over seams, in pieces within the range of the walls' lists."""
    x, y, floor = w.now.x[i], w.now.y[i], w.body.floor[i]
    pieces = np.int32(distance / w.model.range) + 1
    dx, dy = (w.now.x[j] - x) / f32(pieces), (w.now.y[j] - y) / f32(pieces)
    for _ in range(pieces):
        cell = cell_of(w.grid, floor, x, y)
        if cell < 0 or not w.grid.on_floor[cell]:
            return False
        for entry in range(w.grid.segment_start[cell], w.grid.segment_start[cell + 1]):
            s = w.grid.segment[entry]
            if crosses(w.segments, s, x, y, x + dx, y + dy):
                if w.segments.kind[s] == SEAM:
                    floor = w.segments.ref[s]
                elif is_opaque(w, s, step):
                    return False
        x, y = x + dx, y + dy
    return floor == w.body.floor[j]
