"""Lists the wall segments and the neighbours in range of WIDTH people, one list for each SIMD lane.

Few of those in the cells round someone are in range. So they are first picked out, by testing WIDTH
candidates of one person at a time. The forces then take one item from each person's list at a time,
and leave few lanes idle. This has no twin: a GPU's thread simply skips those out of range.
"""

from typing import NamedTuple

import numpy as np
from numpy import float32 as f32
from numpy.typing import NDArray

from gpucrowd.engine.cpu.gathers import append, column, load_rows
from gpucrowd.engine.cpu.occlusion import hidden_in_clutter
from gpucrowd.engine.cpu.packed import CpuWorld
from gpucrowd.engine.cpu.simd import WIDTH, Mask, any_of, first, fmax, fmin, load, store
from gpucrowd.engine.cpu.walls import shows
from gpucrowd.jit import i64, inline, subroutine
from gpucrowd.navigation.lookup import along_and_side
from gpucrowd.navigation.records import BINS

LISTED = 64  # items in one person's list, at most. Any more are taken in further rounds
STRIDE = LISTED + 2 * WIDTH  # a list has a margin at each end, which `append` may write to
LIST_PLACES = WIDTH * STRIDE


class Places(NamedTuple):
    """Where the lanes' people are."""

    cell: NDArray[np.int32]  # -1: has left, or the lane is not in use
    strip: NDArray[np.int32]
    segments: NDArray[np.int32]  # how many the cell has
    listed: NDArray[np.int32]  # how many items the lane's list has


class Lists(NamedTuple):
    """A list for each lane, STRIDE apart. Past its count it holds stale but valid indices."""

    entry: NDArray[np.int32]  # of Grid.segment
    slot: NDArray[np.int32]


class Nearby(NamedTuple):
    """Up to LISTED of a cell's segments, as in `Segments`. The cell's people share this copy."""

    ax: NDArray[np.float32]
    ay: NDArray[np.float32]
    ux: NDArray[np.float32]
    uy: NDArray[np.float32]
    length: NDArray[np.float32]
    begin: NDArray[np.int64]  # only item 0 is used: where in `Grid.segment` they begin


@inline
def clear(lists: Lists, near: Nearby) -> None:
    for k in range(LIST_PLACES):
        lists.entry[k] = lists.slot[k] = 0
    near.begin[0] = -1


@inline
def copy_segments(w: CpuWorld, near: Nearby, begin: int, count: int) -> None:
    near.begin[0] = begin
    for k in range(0, count, WIDTH):
        segments = column(w.packed.segment, begin + k, 1)
        ax, ay, ux, uy = load_rows(w.packed.segments, segments, 0)
        store(near.ax, k, ax)
        store(near.ay, k, ay)
        store(near.ux, k, ux)
        store(near.uy, k, uy)
        store(near.length, k, load_rows(w.packed.segments, segments, 4)[0])


@inline
def list_segments(
    w: CpuWorld, places: Places, lists: Lists, near: Nearby, base: int, skip: int
) -> tuple[int, bool]:
    """Lists the segments in range, leaving out the first `skip` of each cell.

    Returns the length of the longest list, and whether any segments remain for another round.
    """
    most, more = i64(0), False
    for lane in range(WIDTH):
        cell, x, y, count = places.cell[lane], w.now.x[base + lane], w.now.y[base + lane], i64(0)
        size = places.segments[lane] - skip
        if size > 0:
            begin = i64(w.grid.segment_start[cell]) + skip
            more, size = more | (size > LISTED), min(size, LISTED)
            if near.begin[0] != begin:
                copy_segments(w, near, begin, size)
            for k in range(0, size, WIDTH):
                dx, dy = x - load(near.ax, k), y - load(near.ay, k)
                ux, uy = load(near.ux, k), load(near.uy, k)
                along, side = dx * ux + dy * uy, dy * ux - dx * uy
                past = along - fmin(fmax(along, 0), load(near.length, k))
                felt = first(size - k) & (past * past + side * side < w.model.range**2)
                felt = felt & ((side >= -1e-3) | (along < 0))
                count += append(lists.entry, lane * STRIDE + count, felt, begin + k)
        places.listed[lane], most = count, max(most, count)
    return most, more


@inline
def in_range(w: CpuWorld, x: f32, y: f32, j: int, end: int) -> Mask:
    dx, dy = load(w.now.x, j) - x, load(w.now.y, j) - y
    square = dx * dx + dy * dy
    return first(end - j) & (square > 0) & (square < w.model.range * w.model.range)


@subroutine
def list_neighbours(
    w: CpuWorld, places: Places, lists: Lists, base: int, skip: int, cluttered: bool, step: int
) -> int:
    """Lists the neighbours in range, leaving out the first `skip` of each person.

    Returns the greatest count, which exceeds LISTED if another round is needed. Hidden neighbours
    are left out only if the place is `cluttered`; otherwise the caller tests them against its
    occluders.
    """
    grid, most = w.grid, i64(0)
    for lane in range(WIDTH):
        cell, x, y, count = places.cell[lane], w.now.x[base + lane], w.now.y[base + lane], -skip
        origin, places.listed[lane] = lane * STRIDE + WIDTH, 0
        if cell < 0:
            continue
        for row in range(grid.row_start[cell], grid.row_start[cell + 1]):
            seam = grid.row_seam[row]
            if seam >= 0 and along_and_side(w.segments, seam, x, y)[1] < f32(-0.01):
                continue
            middle = i64(grid.row_cell[row]) * BINS + places.strip[lane]
            j, end = i64(w.sorting.start[middle - BINS]), i64(w.sorting.start[middle + BINS + 1])
            if seam < 0 and not cluttered and skip == 0 and count <= LISTED - 2 * WIDTH:
                # Most rows have at most 16 slots. Unrolling those spares a mispredicted branch.
                count += append(lists.slot, origin + count, in_range(w, x, y, j, end), j)
                j += WIDTH
                if WIDTH < 16:
                    count += append(lists.slot, origin + count, in_range(w, x, y, j, end), j)
                    j += WIDTH
            while j < end:
                seen = in_range(w, x, y, j, end)
                dx, dy = load(w.now.x, j) - x, load(w.now.y, j) - y
                if seam >= 0:
                    seen = seen & shows(w.segments, seam, x, y, dx, dy)
                if cluttered and any_of(seen):
                    seen = seen & ~hidden_in_clutter(w, cell, x, y, dx, dy, step)
                count += append(lists.slot, origin + min(max(count, -WIDTH), LISTED), seen, j)
                j += WIDTH
        places.listed[lane], most = count, max(most, count)
    return most
