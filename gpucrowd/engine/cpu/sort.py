"""A stable counting sort of the slots by bin, which drops leavers. The twin of kernels/sort.cu."""

import numpy as np
from numpy import float32 as f32

from gpucrowd.engine.constants import BINS, RUN_OUT
from gpucrowd.engine.cpu.lanes import WIDTH, any_of, load
from gpucrowd.engine.cpu.memory import gather_rows
from gpucrowd.engine.state import World
from gpucrowd.jit import i64, inline
from gpucrowd.navigation.lookup import locate


@inline
def find_bins(w: World, begin: int, end: int) -> None:
    for i in range(begin, end):
        key = np.int64(w.sorting.bins)
        if w.body.beyond[i] < RUN_OUT:
            cell, u, _ = locate(w.grid, w.body.floor[i], w.now.x[i], w.now.y[i])
            if cell >= 0:
                key = cell * BINS + np.int32(u * f32(BINS))
        w.sorting.key[i] = key


@inline
def find_places(w: World) -> None:
    start, key, slots = w.sorting.start, w.sorting.key, w.sorting.slots[0]
    for b in range(w.sorting.bins + 2):
        start[b] = 0
    for i in range(slots):
        w.sorting.place[i] = start[key[i] + 1]
        start[key[i] + 1] += 1
    reached, summed, size = np.int32(0), 0, i64(w.sorting.bins) + 2
    for first in range(0, size, WIDTH):
        if first + WIDTH >= size or any_of(load(start, first) > 0):  # most of a large plan is empty
            for b in range(summed, first):
                start[b] = reached
            summed = min(first + WIDTH, size)
            for b in range(first, summed):
                reached = np.int32(reached + start[b])
                start[b] = reached
    for i in range(slots):
        w.sorting.place[i] += start[key[i]]
        w.sorting.origin[w.sorting.place[i]] = i
    w.sorting.slots[0] = start[w.sorting.bins]


@inline
def reorder(w: World, begin: int, end: int) -> None:
    """Fills `next` and `spare`. Whoever heeded someone who is dropped now heeds nobody."""
    gather_rows(w.next, w.now, w.sorting.origin, begin, end)
    gather_rows(w.spare, w.body, w.sorting.origin, begin, end)
    for i in range(begin, end):
        focus = w.sorting.place[w.spare.focus[i]]
        w.spare.focus[i] = focus if focus < w.sorting.slots[0] else i
