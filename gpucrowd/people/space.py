"""The bodies and walls of one floor, in a hashed grid whose size does not follow its extent."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gpucrowd.jit import i64, inline, jit, subroutine
from gpucrowd.sorting import stable_order, starts

WALL = -1  # the owner of an edge that stops everybody
FIXED = -1  # the crowd of a body from a file, which placement never moves
CLEARANCE = 1e-3  # kept between bodies and from walls, so that float32 sees no contact
_SPREAD = 2654435761  # scatters the rows over a hash table: 2³² over the golden ratio
_ROUNDING = 1 + 1e-9  # a test of squares with this margin misses no overlap


class Edges(NamedTuple):
    """Lines no longer than a cell, sorted by the cell of their midpoint. Walls come before fences.

    Only the rows are hashed, so the edges of neighbouring cells in a row are consecutive.
    """

    ax: NDArray[np.float64]
    ay: NDArray[np.float64]
    bx: NDArray[np.float64]
    by: NDArray[np.float64]
    owner: NDArray[np.int32]  # WALL, or the crowd whose area it bounds: a fence for their centres
    start: NDArray[np.int32]  # for each bucket, into those
    mask: np.int64
    west: np.int64  # the least column and the greatest
    east: np.int64
    fences: np.int64  # the first bucket of the fences


class Space(NamedTuple):
    """A cell is as wide as the largest body. Each bucket holds a linked list, which -1 ends."""

    cell: np.float64
    x: NDArray[np.float64]
    y: NDArray[np.float64]
    radius: NDArray[np.float64]
    crowd: NDArray[np.int32]
    next_body: NDArray[np.int32]
    first_body: NDArray[np.int32]
    mask: np.int64  # the number of buckets, which is a power of two, less one
    party: NDArray[np.int32]  # the first member of a body's group, or -1
    next_member: NDArray[np.int32]
    edges: Edges


def file_edges(ends: NDArray[np.float64], owner: NDArray[np.int32], cell: float) -> Edges:
    """`ends` has shape (m, 4): x and y of each end."""
    ends, owner = ends[::-1], owner[::-1]  # of two walls equally near, the later one pushes
    column, row = np.floor((ends[:, :2] + ends[:, 2:]) / 2 / cell).astype(np.int64).T
    west, east, mask = column.min(), column.max(), np.int64(2 << len(ends).bit_length()) - 1
    fences = mask + 1 + east - west
    buckets = (row * _SPREAD & mask) + column - west + fences * (owner != WALL)
    order = stable_order(buckets)
    ax, ay, bx, by = ends[order].T.copy()
    return Edges(
        ax, ay, bx, by, owner[order], starts(buckets, 2 * fences), mask, west, east, fences
    )


@inline
def cell_of(space: Space, coordinate: float) -> int:
    return math.floor(coordinate / space.cell)


@inline
def bucket(space: Space, column: int, row: int) -> int:
    """Cells of one row stay neighbours in memory."""
    return (row * _SPREAD + column) & i64(space.mask)


@inline
def _edges_in(edges: Edges, first: int, row: int, left: int, right: int) -> range:
    """At least those of some cells of a row. `first` is 0 for walls, or else `edges.fences`."""
    west, east = i64(edges.west), i64(edges.east)
    first += (row * _SPREAD & i64(edges.mask)) - west
    left, right = min(max(left, west), east), min(max(right, west), east)
    return range(edges.start[first + left], edges.start[first + right + 1])


@jit(_nrt=False)
def enter_fixed(space: Space, count: int) -> None:
    """Enter the first bodies where they stand."""
    for i in range(count):
        enter(space, i, space.x[i], space.y[i])


@subroutine
def enter(space: Space, i: int, x: float, y: float) -> None:
    space.x[i], space.y[i] = x, y
    b = bucket(space, cell_of(space, x), cell_of(space, y))
    space.next_body[i], space.first_body[b] = space.first_body[b], i


@subroutine
def leave(space: Space, i: int) -> None:
    b = bucket(space, cell_of(space, space.x[i]), cell_of(space, space.y[i]))
    j = space.first_body[b]
    if j == i:
        space.first_body[b] = space.next_body[i]
        return
    while space.next_body[j] != i:
        j = space.next_body[j]
    space.next_body[j] = space.next_body[i]


@subroutine
def deepest_body(space: Space, i: int, x: float, y: float) -> tuple[float, int]:
    """How deep body i, at (x, y), would reach into another, and which. (0, -1) if into none."""
    depth, other = 0.0, -1
    column, row = cell_of(space, x), cell_of(space, y)
    for r in range(row - 1, row + 2):
        for c in range(column - 1, column + 2):
            j = space.first_body[bucket(space, c, r)]
            while j >= 0:
                dx, dy = x - space.x[j], y - space.y[j]
                reach = space.radius[i] + space.radius[j] + CLEARANCE
                overlap = reach - math.sqrt(dx * dx + dy * dy)
                if overlap > depth and j != i:
                    depth, other = overlap, j
                j = space.next_body[j]
    return depth, other


@subroutine
def deepest_wall(space: Space, i: int, x: float, y: float) -> tuple[float, float, float]:
    """How deep body i, at (x, y), would reach into a wall, and the way from that wall to it."""
    depth, away_x, away_y = 0.0, 0.0, 0.0
    column, row = cell_of(space, x), cell_of(space, y)
    edges, reach = space.edges, space.radius[i] + CLEARANCE
    for r in range(row - 1, row + 2):
        for e in _edges_in(edges, 0, r, column - 1, column + 1):
            px, py = x - edges.ax[e], y - edges.ay[e]
            ex, ey = edges.bx[e] - edges.ax[e], edges.by[e] - edges.ay[e]
            along = min(max((px * ex + py * ey) / (ex * ex + ey * ey + 1e-30), 0.0), 1.0)
            dx, dy = px - along * ex, py - along * ey
            if dx * dx + dy * dy < reach * reach * _ROUNDING:
                overlap = reach - math.sqrt(dx * dx + dy * dy)
                if overlap > depth:
                    depth, away_x, away_y = overlap, dx, dy
    return depth, away_x, away_y


@subroutine
def is_barred(space: Space, fenced: int, ax: float, ay: float, bx: float, by: float) -> bool:
    """Whether the way from a to b meets a wall, or the fence of the crowd `fenced`."""
    edges, half = space.edges, space.cell / 2
    left, right = cell_of(space, min(ax, bx) - half), cell_of(space, max(ax, bx) + half)
    low, high = cell_of(space, min(ay, by) - half), cell_of(space, max(ay, by) + half)
    for layer in range(1 if fenced == WALL else 2):
        for r in range(low, high + 1):
            for e in _edges_in(edges, layer * edges.fences, r, left, right):
                px, py, qx, qy = (
                    edges.ax[e],
                    edges.ay[e],
                    edges.bx[e],
                    edges.by[e],
                )
                if (  # & does not branch, and these tests are hard to predict
                    (_is_left(ax, ay, bx, by, px, py) != _is_left(ax, ay, bx, by, qx, qy))
                    & (_is_left(px, py, qx, qy, ax, ay) != _is_left(px, py, qx, qy, bx, by))
                ) and (layer == 0 or edges.owner[e] == fenced):
                    return True
    return False


@inline
def _is_left(ax: float, ay: float, bx: float, by: float, x: float, y: float) -> bool:
    return (bx - ax) * (y - ay) > (by - ay) * (x - ax)
