"""Where a point is, and the path from it to a way. The twin of kernels/lookup.cuh."""

from typing import NamedTuple

import numpy as np
from numpy import float32 as f32

from gpucrowd.jit import i64, inline
from gpucrowd.navigation.records import ARRIVED, BLOCK, Grid, Mesh, Paths, Segments, Ways, Zones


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
    """A point's cell, and its two coordinates within that cell, each from 0 to below 1."""
    u, v = in_cells(grid, x, y)
    column, row = np.uint32(u), np.uint32(v)
    return cell_at(grid, floor, column, row), u - f32(column), v - f32(row)


@inline
def cell_of(grid: Grid, floor: int, x: f32, y: f32) -> int:
    return locate(grid, floor, x, y)[0]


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
def depth_in(mesh: Mesh | Zones, triangle: int, x: f32, y: f32) -> f32:
    """How far a point lies inside a triangle. It is negative outside."""
    depth = f32(np.inf)
    for e in range(3 * triangle, 3 * triangle + 3):
        depth = min(depth, (y - mesh.y[e]) * mesh.ux[e] - (x - mesh.x[e]) * mesh.uy[e])
    return depth


@inline
def triangle_at(mesh: Mesh, cell: int, x: f32, y: f32) -> int:
    """The cell's triangle that holds a point, or else the one that misses it least; or -1."""
    found, deepest = -1, f32(-np.inf)
    for entry in range(mesh.triangle_start[cell], mesh.triangle_start[cell + 1]):
        depth = depth_in(mesh, mesh.triangle[entry], x, y)
        if depth > deepest:
            found, deepest = mesh.triangle[entry], depth
        if depth > 0:
            break
    return found


@inline
def squared_miss(mesh: Mesh, triangle: int, x: f32, y: f32) -> f32:
    """The square of a point's distance from a triangle's edges."""
    least = f32(np.inf)
    for k in range(3):
        e, end = 3 * triangle + k, 3 * triangle + (k + 1) % 3
        dx, dy, ux, uy = x - mesh.x[e], y - mesh.y[e], mesh.ux[e], mesh.uy[e]
        length = (mesh.x[end] - mesh.x[e]) * ux + (mesh.y[end] - mesh.y[e]) * uy
        along = min(max(dx * ux + dy * uy, f32(0)), length)
        least = min(least, (dx - along * ux) ** 2 + (dy - along * uy) ** 2)
    return least


@inline
def triangle_beside(mesh: Mesh, cell: int, triangle: int, x: f32, y: f32, within: f32) -> int:
    """For a point outside a triangle's region, the nearest triangle of that region; or -1.

    It must be nearer than `within`.
    """
    found, least = triangle, squared_miss(mesh, triangle, x, y)
    for entry in range(mesh.triangle_start[cell], mesh.triangle_start[cell + 1]):
        other = mesh.triangle[entry]
        if mesh.region[other] == mesh.region[triangle] and squared_miss(mesh, other, x, y) < least:
            found, least = other, squared_miss(mesh, other, x, y)
    return found if least < within * within else -1


@inline
def pace_at(zones: Zones, cell: int, x: f32, y: f32) -> f32:
    """The least speed factor of the zones at a point."""
    pace = f32(1)
    for entry in range(zones.triangle_start[cell], zones.triangle_start[cell + 1]):
        triangle = zones.triangle[entry]
        if zones.pace[triangle] < pace and depth_in(zones, triangle, x, y) > f32(-1e-4):
            pace = zones.pace[triangle]
    return pace


@inline
def turn_at(mesh: Mesh, paths: Paths, node: int, x: f32, y: f32) -> f32:
    """Positive if the path from a point by way of a node turns left there."""
    parent = paths.parent[node]
    here, to = paths.corner[node], paths.corner[parent]
    dx, dy = mesh.x[to] - mesh.x[here], mesh.y[to] - mesh.y[here]
    if paths.parent[parent] < 0:
        dx, dy = mesh.uy[to], -mesh.ux[to]
    return (mesh.x[here] - x) * dy - (mesh.y[here] - y) * dx


@inline
def first_bend(mesh: Mesh, paths: Paths, left: int, right: int, x: f32, y: f32) -> int:
    """The node at which the path from a point behind a funnel first turns; a root if it never does.

    It follows both sides of the funnel to where they meet, and stops at a corner that hides the
    next node.
    """
    while left != right:
        node = max(left, right)
        parent, turn = paths.parent[node], turn_at(mesh, paths, node, x, y)
        if turn > 0 if node == left else turn < 0:
            return node
        left, right = (parent, right) if node == left else (left, parent)
    return left


@inline
def in_front(ways: Ways, way: int, x: f32, y: f32) -> f32:
    """How far a point lies before an inner way's line. It is negative beyond."""
    return (ways.x[way] - x) * ways.nx[way] + (ways.y[way] - y) * ways.ny[way]


@inline
def is_in_view(ways: Ways, paths: Paths, way: int, bend: int, x: f32, y: f32) -> bool:
    """Whether a path that first bends at `bend` leads straight to its inner way.

    It does if that node is the way's root, or one of the way's two ends. Those are the two nodes
    after the root.
    """
    root = paths.parent[bend]
    return root < 0 or (
        paths.parent[root] < 0 and bend <= root + 2 and in_front(ways, way, x, y) > 0
    )


@inline
def length_by(mesh: Mesh, ways: Ways, paths: Paths, way: int, bend: int, x: f32, y: f32) -> f32:
    """The length of the path from a point through its first bend, measured as `Paths.distance`."""
    corner = paths.corner[bend]
    dx, dy, rest = x - mesh.x[corner], y - mesh.y[corner], paths.distance[bend]
    if ways.exit[way] < 0 and is_in_view(ways, paths, way, bend, x, y):
        dx, dy, rest = x - ways.x[way], y - ways.y[way], f32(0)
    elif paths.parent[bend] < 0:
        return abs(dy * mesh.ux[corner] - dx * mesh.uy[corner])
    return np.sqrt(dx * dx + dy * dy) + rest


@inline
def past_the_jamb(mesh: Mesh, ways: Ways, paths: Paths, way: int, bend: int, x: f32, y: f32) -> f32:
    """The straight distance to an inner way's middle, unless the path's only bend hides it; or inf.

    `length_by` counts that bend, and so jumps at the line where the bend appears. Paths round the
    two sides of an obstacle are compared without the jump, or people would shuffle to and fro on
    that line.
    """
    last, corner = paths.parent[bend], paths.corner[bend]
    if ways.exit[way] >= 0 or last < 0 or not is_in_view(ways, paths, way, last, x, y):
        return f32(np.inf)
    dx, dy = ways.x[way] - x, ways.y[way] - y
    turn = (mesh.x[corner] - x) * dy - (mesh.y[corner] - y) * dx
    clear = turn * turn_at(mesh, paths, bend, x, y) < 0 and in_front(ways, way, x, y) > 0
    return np.sqrt(dx * dx + dy * dy) if clear else f32(np.inf)


class Path(NamedTuple):
    length: f32
    funnel: int
    bend: int  # ARRIVED inside an exit's area


@inline
def path_to(mesh: Mesh, ways: Ways, paths: Paths, way: int, triangle: int, x: f32, y: f32) -> Path:
    """The shortest path to a way, from a point in a triangle of its region."""
    at = paths.first[way] + triangle
    several = paths.funnel_start[at + 1] > paths.funnel_start[at] + 1
    shortest, least, best, best_bend = f32(np.inf), f32(np.inf), 0, 0
    for funnel in range(paths.funnel_start[at], paths.funnel_start[at + 1]):
        if paths.left[funnel] == ARRIVED:
            return Path(f32(0), i64(funnel), i64(ARRIVED))
        bend = first_bend(mesh, paths, paths.left[funnel], paths.right[funnel], x, y)
        length = length_by(mesh, ways, paths, way, bend, x, y)
        rank = min(length, past_the_jamb(mesh, ways, paths, way, bend, x, y)) if several else length
        if rank < least:
            shortest, least, best, best_bend = length, rank, funnel, bend
    return Path(shortest, best, i64(best_bend))
