"""Where a point is, and what lies between two points. The twin of kernels/lookup.cuh."""

import numpy as np
from numpy import float32 as f32

from gpucrowd.jit import inline
from gpucrowd.navigation.records import BLOCK, DOOR, SEAM, Grid, Segments


@inline
def cell_at(grid: Grid, floor: int, column: int, row: int) -> int:
    block = grid.floor_base[floor] + row // BLOCK * grid.floor_stride[floor] + column // BLOCK
    return grid.cells[grid.blocks[np.uint32(block)] + row % BLOCK * BLOCK + column % BLOCK]


@inline
def in_cells(grid: Grid, x: f32, y: f32) -> tuple[f32, f32]:
    """A position, measured in cells from the grid's corner."""
    return (x - grid.x0) * grid.per_metre, (y - grid.y0) * grid.per_metre


@inline
def locate(grid: Grid, floor: int, x: f32, y: f32) -> tuple[int, f32, f32]:
    """A point's cell, and its place within that, from 0 to below 1."""
    u, v = in_cells(grid, x, y)
    column, row = np.uint32(u), np.uint32(v)
    return cell_at(grid, floor, column, row), u - f32(column), v - f32(row)


@inline
def cell_of(grid: Grid, floor: int, x: f32, y: f32) -> int:
    return locate(grid, floor, x, y)[0]


@inline
def node_at(grid: Grid, floor: int, column: int, row: int) -> int:
    """The route node in this column and row of nodes, or -1."""
    cell = cell_at(grid, floor, column // grid.side, row // grid.side)
    if cell < 0 or grid.first_node[cell] < 0:
        return -1
    return grid.first_node[cell] + row % grid.side * grid.side + column % grid.side


@inline
def node_position(grid: Grid, column: int, row: int) -> tuple[f32, f32]:
    spacing = grid.size / f32(grid.side)
    return grid.x0 + f32(column + 0.5) * spacing, grid.y0 + f32(row + 0.5) * spacing


@inline
def along_and_side(segments: Segments, s: int, x: f32, y: f32) -> tuple[f32, f32]:
    """A point's distance along a segment, and to its left."""
    dx, dy = x - segments.ax[s], y - segments.ay[s]
    return dx * segments.ux[s] + dy * segments.uy[s], dy * segments.ux[s] - dx * segments.uy[s]


@inline
def offset_from(segments: Segments, s: int, along: f32, side: f32) -> tuple[f32, f32, f32]:
    """The distance from a segment's nearest point, and the unit vector away from it."""
    past = along - min(max(along, f32(0)), segments.length[s])
    distance = max(np.sqrt(past * past + side * side), f32(1e-9))
    ux, uy = segments.ux[s], segments.uy[s]
    return distance, (past * ux - side * uy) / distance, (past * uy + side * ux) / distance


@inline
def crosses(segments: Segments, s: int, x: f32, y: f32, to_x: f32, to_y: f32) -> bool:
    """Whether a move passes through a segment from its left.

    The millimetre of slack lets nothing slip through a joint, or off a seam by rounding.
    """
    to_along, to_side = along_and_side(segments, s, to_x, to_y)
    along, side = along_and_side(segments, s, x, y)
    slack = f32(1e-3)
    if to_side >= 0 or side < -slack or side <= to_side:
        return False
    at = along + (to_along - along) * max(side, f32(0)) / (side - to_side)
    return -slack <= at <= segments.length[s] + slack


@inline
def obstructed(
    grid: Grid, segments: Segments, cell: int, below: int, x: f32, y: f32, to_x: f32, to_y: f32
) -> bool:
    """Whether a short move from within `cell` crosses a segment of a kind less than `below`."""
    for entry in range(grid.segment_start[cell], grid.segment_start[cell + 1]):
        s = grid.segment[entry]
        if segments.kind[s] >= below or not crosses(segments, s, x, y, to_x, to_y):
            continue
        # A gate has two faces, whose slack would shut in whoever stands on its line.
        if segments.kind[s] < DOOR or along_and_side(segments, s, x, y)[1] > 0:
            return True
    return False


@inline
def visible_node(
    grid: Grid, segments: Segments, direction: np.ndarray, first: int, floor: int, x: f32, y: f32
) -> int:
    """The nearest node that has a route and is on this side of every wall, or -1.

    The route's field starts at `direction[first]`.
    """
    cell = cell_of(grid, floor, x, y)
    u, v = in_cells(grid, x, y)
    column, row = int(u * f32(grid.side)), int(v * f32(grid.side))
    best, least = -1, f32(np.inf)
    for reach in range(1, 4):
        for r in range(row - reach, row + reach + 1):
            for c in range(column - reach, column + reach + 1):
                to_x, to_y = node_position(grid, c, r)
                distance = (to_x - x) * (to_x - x) + (to_y - y) * (to_y - y)
                if distance >= least:
                    continue
                node = node_at(grid, floor, c, r)
                if node < 0 or direction[first + 2 * node] | direction[first + 2 * node + 1] == 0:
                    continue
                if not obstructed(grid, segments, cell, SEAM, x, y, to_x, to_y):
                    best, least = node, distance
        if best >= 0:
            break
    return best
