"""A stable counting sort of the slots by bin, which drops leavers. The twin of kernels/sort.cu."""

import numpy as np
from numpy import float32 as f32
from numpy import int32 as i32
from numpy.typing import NDArray

from gpucrowd.engine.constants import RUN_OUT
from gpucrowd.engine.cpu.memory import gather_rows
from gpucrowd.engine.cpu.simd import WIDTH, any_of, load
from gpucrowd.engine.state import World
from gpucrowd.jit import i64, inline
from gpucrowd.navigation.lookup import locate
from gpucrowd.navigation.records import BINS

RUN_LENGTH = 256  # a piece skips this many slots at once, if none of them belongs in its bins


@inline
def find_bins(w: World, begin: int, end: int) -> None:
    w.sorting.start[w.sorting.bins + 1] = w.sorting.slots[0]
    for i in range(begin, end):
        key = np.int64(w.sorting.bins)
        if w.body.beyond[i] < RUN_OUT:
            cell, u, _ = locate(w.grid, w.body.floor[i], w.now.x[i], w.now.y[i])
            if cell >= 0:
                key = cell * BINS + np.int32(u * f32(BINS))
        w.sorting.key[i] = key


@inline
def bins_of(w: World, piece: int, pieces: int) -> tuple[int, int]:
    """The first bin of a piece, and that of the next.

    The slots are still nearly sorted, so the keys at equal distances split the bins into pieces
    with about equally many people.
    """
    sorting, begin, end = w.sorting, i64(0), i64(0)
    slots = sorting.start[sorting.bins + 1]
    for k in range(1, piece + 2):
        key = i64(sorting.key[slots * k // pieces]) if k < pieces else i64(sorting.bins) + 1
        begin, end = end, max(end, min(key, i64(sorting.bins) + 1))
    return begin, end


@inline
def count_below(key: NDArray, begin: int, end: int, low: int, high: int) -> tuple[i32, i32]:
    below_low = below_high = i32(0)
    for i in range(begin, end):
        below_low = i32(below_low + (key[i] < i32(low)))
        below_high = i32(below_high + (key[i] < i32(high)))
    return below_low, below_high


@inline
def find_places(w: World, piece: int, pieces: int) -> None:
    """Finds the new slots of those in one piece's bins, by counting, summing and placing."""
    start, key, place, bins = w.sorting.start, w.sorting.key, w.sorting.place, w.sorting.bins
    (low, high), slots, reached = bins_of(w, piece, pieces), i64(start[bins + 1]), i32(0)
    for b in range(low, high):
        start[b] = 0
    for first in range(0, slots, RUN_LENGTH):
        earlier, so_far = count_below(key, first, min(first + RUN_LENGTH, slots), low, high)
        reached = i32(reached + earlier)
        for i in range(first, min(first + RUN_LENGTH, slots) if so_far > earlier else first):
            if low <= key[i] < high:
                place[i] = start[key[i]]
                start[key[i]] += 1
    for first in range(low, high, WIDTH):
        if first + WIDTH > high or any_of(load(start, first) > 0):
            for b in range(first, min(first + WIDTH, high)):
                start[b], reached = reached, i32(reached + start[b])
        else:  # most of a large plan is empty
            for b in range(WIDTH):
                start[first + b] = reached
    for first in range(0, slots, RUN_LENGTH):
        earlier, so_far = count_below(key, first, min(first + RUN_LENGTH, slots), low, high)
        for i in range(first, min(first + RUN_LENGTH, slots) if so_far > earlier else first):
            if low <= key[i] < high:
                place[i] += start[key[i]]
                w.sorting.origin[place[i]] = i
    if low <= bins < high:
        w.sorting.slots[0] = start[bins]


@inline
def reorder(w: World, begin: int, end: int) -> None:
    """Copies the slots to `next` and `spare` in their new order.

    Whoever heeded someone who is dropped now heeds nobody.
    """
    gather_rows(w.next, w.now, w.sorting.origin, begin, end)
    gather_rows(w.spare, w.body, w.sorting.origin, begin, end)
    for i in range(begin, end):
        focus = w.sorting.place[w.spare.focus[i]]
        w.spare.focus[i] = focus if focus < w.sorting.slots[0] else i
