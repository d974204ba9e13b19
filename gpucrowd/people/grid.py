"""The bodies and walls of one floor in a spatial hash grid, for placing people.

The grid's memory follows the number of bodies and edges, and not the extent of the floor. An edge
is a piece of a wall or of a fence. A fence is the outline of one crowd's area: the centres of that
crowd's bodies stay inside it, and other crowds ignore it.
"""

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
_ROUNDING = 1 + 1e-9  # with this margin, a test on squared distances misses no overlap


class Edges(NamedTuple):
    """Line segments no longer than a cell, sorted by the cell of their midpoint.

    Walls come before fences. Only the rows are hashed, so the edges of neighbouring cells in a row
    are consecutive.
    """

    ax: NDArray[np.float64]
    ay: NDArray[np.float64]
    bx: NDArray[np.float64]
    by: NDArray[np.float64]
    owner: NDArray[np.int32]  # WALL, or the crowd whose fence it is
    start: NDArray[np.int32]  # for each bucket, the index of its first edge
    mask: np.int64  # reduces the hash of a row to the size of the table
    west: np.int64  # the least column that has an edge; `east` is the greatest
    east: np.int64
    fences: np.int64  # the first bucket of the fences


class PlacementGrid(NamedTuple):
    """The bodies of a floor. A cell is as wide as the largest of them.

    Each bucket holds a linked list of bodies, which starts at `first_body`, goes on through
    `next_body` and ends with -1.
    """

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


def index_edges(ends: NDArray[np.float64], owner: NDArray[np.int32], cell: float) -> Edges:
    """Sort segments into buckets. `ends` has shape (m, 4): x and y of each end."""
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
def cell_of(grid: PlacementGrid, coordinate: float) -> int:
    return math.floor(coordinate / grid.cell)


@inline
def bucket(grid: PlacementGrid, column: int, row: int) -> int:
    """The hash of a cell. Neighbouring cells of one row stay neighbours in memory."""
    return (row * _SPREAD + column) & i64(grid.mask)


@inline
def _edges_in(edges: Edges, first: int, row: int, left: int, right: int) -> range:
    """The indices of the edges in a row's columns left..right, and perhaps of other edges.

    `first` is 0 for walls, and `edges.fences` for fences.
    """
    west, east = i64(edges.west), i64(edges.east)
    first += (row * _SPREAD & i64(edges.mask)) - west
    left, right = min(max(left, west), east), min(max(right, west), east)
    return range(edges.start[first + left], edges.start[first + right + 1])


@jit(_nrt=False)
def insert_fixed(grid: PlacementGrid, count: int) -> None:
    """Insert the first `count` bodies at the positions that they already have."""
    for i in range(count):
        insert(grid, i, grid.x[i], grid.y[i])


@subroutine
def insert(grid: PlacementGrid, i: int, x: float, y: float) -> None:
    grid.x[i], grid.y[i] = x, y
    b = bucket(grid, cell_of(grid, x), cell_of(grid, y))
    grid.next_body[i], grid.first_body[b] = grid.first_body[b], i


@subroutine
def remove(grid: PlacementGrid, i: int) -> None:
    b = bucket(grid, cell_of(grid, grid.x[i]), cell_of(grid, grid.y[i]))
    j = grid.first_body[b]
    if j == i:
        grid.first_body[b] = grid.next_body[i]
        return
    while grid.next_body[j] != i:
        j = grid.next_body[j]
    grid.next_body[j] = grid.next_body[i]


@subroutine
def deepest_body(grid: PlacementGrid, i: int, x: float, y: float) -> tuple[float, int]:
    """The deepest overlap of body i at (x, y) with another body, and that body; or (0, -1)."""
    depth, other = 0.0, -1
    column, row = cell_of(grid, x), cell_of(grid, y)
    for r in range(row - 1, row + 2):
        for c in range(column - 1, column + 2):
            j = grid.first_body[bucket(grid, c, r)]
            while j >= 0:
                dx, dy = x - grid.x[j], y - grid.y[j]
                reach = grid.radius[i] + grid.radius[j] + CLEARANCE
                overlap = reach - math.sqrt(dx * dx + dy * dy)
                if overlap > depth and j != i:
                    depth, other = overlap, j
                j = grid.next_body[j]
    return depth, other


@subroutine
def deepest_wall(grid: PlacementGrid, i: int, x: float, y: float) -> tuple[float, float, float]:
    """The deepest overlap of body i at (x, y) with a wall, and the vector from the wall to it."""
    depth, away_x, away_y = 0.0, 0.0, 0.0
    column, row = cell_of(grid, x), cell_of(grid, y)
    edges, reach = grid.edges, grid.radius[i] + CLEARANCE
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
def is_barred(grid: PlacementGrid, fenced: int, ax: float, ay: float, bx: float, by: float) -> bool:
    """Whether the segment from a to b crosses a wall, or the fence of the crowd `fenced`."""
    edges, half = grid.edges, grid.cell / 2
    left, right = cell_of(grid, min(ax, bx) - half), cell_of(grid, max(ax, bx) + half)
    low, high = cell_of(grid, min(ay, by) - half), cell_of(grid, max(ay, by) + half)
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
