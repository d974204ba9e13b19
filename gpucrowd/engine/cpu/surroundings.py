"""How the walls round someone push them. The twin of kernels/surroundings.cuh.

It takes WIDTH segments at a time, from a copy of the cell's list that its people share.
"""

from typing import NamedTuple

import numpy as np
from numpy import float32 as f32
from numpy.typing import NDArray

from gpucrowd.engine.constants import FAR
from gpucrowd.engine.cpu.forces import added_mass, contact, cushion, repulsion
from gpucrowd.engine.cpu.gates import is_shut
from gpucrowd.engine.cpu.lanes import (
    WIDTH,
    Lanes,
    Mask,
    any_of,
    bits,
    first,
    fmax,
    fmin,
    least,
    load,
    select,
    spread,
    sqrt,
    total,
    totals,
)
from gpucrowd.engine.cpu.walls import is_opaque
from gpucrowd.engine.state import World
from gpucrowd.jit import inline
from gpucrowd.navigation.records import EXIT, OPENING, WALL

NEARBY = 64  # segments in the copy; as many as a mask of screens has bits


class Surroundings(NamedTuple):
    soft_x: f32  # the walls' repulsion
    soft_y: f32
    hard_x: f32  # their contact force
    hard_y: f32
    added: f32  # see forces.added_mass
    wall: f32  # the distance to the nearest wall
    nearest: f32  # the distance to the nearest segment of any kind
    screens: np.uint64  # bit k % 64 is set if the cell's segment k may hide a neighbour


class Nearby(NamedTuple):
    """Part of a cell's segments, as in `Segments`. Flags are 0 or 1."""

    entry: NDArray[np.int64]  # in its first place: where in `Grid.segment` the part begins
    ax: NDArray[np.float32]
    ay: NDArray[np.float32]
    ux: NDArray[np.float32]
    uy: NDArray[np.float32]
    length: NDArray[np.float32]
    cosine: NDArray[np.float32]  # of the bend from the wall that ends at its start; 0 if none does
    sine: NDArray[np.float32]
    open_start: NDArray[np.float32]
    open_end: NDArray[np.float32]
    opaque: NDArray[np.float32]
    exit: NDArray[np.float32]  # that it belongs to, or -2
    repels_own: NDArray[np.float32]  # those who make for that exit
    repels: NDArray[np.float32]  # everyone else


@inline
def gather(w: World, near: Nearby, begin: int, count: int, step: int) -> None:
    """One's own exit does not repel while it is open. Another's exit in a wall does."""
    segments, near.entry[0] = w.segments, begin
    for k in range(-count % WIDTH + count):  # stray bits could be slow subnormals
        s = w.grid.segment[begin + min(k, count - 1)]
        kind, ref, opaque = segments.kind[s], segments.ref[s], is_opaque(w, s, step)
        px, py, ux, uy = segments.px[s], segments.py[s], segments.ux[s], segments.uy[s]
        near.ax[k], near.ay[k], near.ux[k], near.uy[k] = segments.ax[s], segments.ay[s], ux, uy
        near.cosine[k], near.sine[k] = px * ux + py * uy, px * uy - py * ux
        near.open_start[k] = (px == 0) & (py == 0) & (kind == WALL)
        near.length[k], near.open_end[k] = segments.length[s], segments.open_end[s]
        near.exit[k] = ref if kind in (OPENING, EXIT) else -2
        near.repels_own[k] = kind == EXIT and is_shut(w.gates, ref, step)
        near.opaque[k], near.repels[k] = opaque, opaque | (kind == OPENING)


@inline
def faces(near: Nearby, k: int, along: Lanes, side: Lanes) -> Mask:
    """Whether the distance to the walls has a local minimum here, so that a corner pushes once."""
    past, before = along > load(near.length, k), along < 0
    beside = ~(past | before) | (past & (load(near.open_end, k) > 0))
    beside = beside | (before & (load(near.open_start, k) > 0))
    cosine, sine = load(near.cosine, k), load(near.sine, k)
    corner = before & (along * cosine - side * sine > 0)
    return ((side > 0) & (beside | corner)) | (corner & (along * sine + side * cosine > 0))


@inline
def feel_walls(w: World, near: Nearby, i: int, cell: int, step: int) -> Surroundings:
    p, x, y, zero = w.model, w.now.x[i], w.now.y[i], f32(0)
    begin, end = np.int64(w.grid.segment_start[cell]), np.int64(w.grid.segment_start[cell + 1])
    screens = np.uint64(0)
    if begin == end:
        return Surroundings(zero, zero, zero, zero, zero, FAR, FAR, screens)
    soft_x = soft_y = hard_x = hard_y = added = spread(0)
    wall = nearest = spread(FAR)
    for entry in range(begin, end, WIDTH):
        k = (entry - begin) % NEARBY
        if k == 0 and near.entry[0] != entry:
            gather(w, near, entry, min(end - entry, NEARBY), step)
        dx, dy, ux, uy = (
            x - load(near.ax, k),
            y - load(near.ay, k),
            load(near.ux, k),
            load(near.uy, k),
        )
        along, side = dx * ux + dy * uy, dy * ux - dx * uy
        past = along - fmin(fmax(along, 0), load(near.length, k))
        distance = fmax(sqrt(past * past + side * side), 1e-9)
        felt = first(end - entry) & (distance < p.range) & ((side >= -1e-3) | (along < 0))
        nearest = fmin(nearest, select(felt, distance, FAR))
        screens |= bits(felt & (side > 0) & (load(near.opaque, k) > 0)) << np.uint64(k)

        others = load(near.exit, k) != w.body.target[i]
        repels = select(others, load(near.repels, k), load(near.repels_own, k)) > 0
        felt = felt & repels & faces(near, k, along, side)
        inverse, overlap = 1 / distance, w.body.radius[i] - distance
        nx, ny = (past * ux - side * uy) * inverse, (past * uy + side * ux) * inverse
        push = select(felt, repulsion(p.wall_repulsion, p.wall_repulsion_length, -overlap), 0)
        wall = fmin(wall, select(felt, distance, FAR))
        soft_x, soft_y, touching = soft_x + push * nx, soft_y + push * ny, felt & (overlap > 0)
        if any_of(touching):
            vx, vy = w.now.vx[i], w.now.vy[i]
            fx, fy = contact(p, overlap, nx, ny, -vx, -vy)
            extra = cushion(p, -(vx * nx + vy * ny))
            hard_x += select(touching, fx + extra * nx, 0)
            hard_y += select(touching, fy + extra * ny, 0)
            added += select(touching, added_mass(p, overlap, push / p.wall_repulsion_length), 0)
    sx, sy, hx, hy = totals(soft_x, soft_y, hard_x, hard_y)
    return Surroundings(sx, sy, hx, hy, total(added), least(wall), least(nearest), screens)
