"""How the walls round WIDTH people push them. The twin of kernels/surroundings.cuh."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gpucrowd.engine.constants import FAR
from gpucrowd.engine.cpu.forces import added_mass, contact, cushion, repulsion
from gpucrowd.engine.cpu.gates import is_shut
from gpucrowd.engine.cpu.gathers import column, gather, load_rows
from gpucrowd.engine.cpu.lists import LISTED, STRIDE, Lists, Nearby, Places, list_segments
from gpucrowd.engine.cpu.memory import on_stack
from gpucrowd.engine.cpu.occlusion import MOST_OCCLUDERS, Occluders, as_seen, put
from gpucrowd.engine.cpu.packed import GATE, OPEN_ENDED, PASSIVE, CpuWorld
from gpucrowd.engine.cpu.simd import (
    WIDTH,
    Mask,
    Vec,
    any_of,
    broadcast,
    fmax,
    fmin,
    load,
    select,
    sqrt,
)
from gpucrowd.engine.cpu.walls import is_opaque
from gpucrowd.jit import i64, inline, subroutine
from gpucrowd.navigation.records import EXIT, OPENING


class Surroundings(NamedTuple):
    soft_x: Vec  # the walls' repulsion
    soft_y: Vec
    hard_x: Vec  # their contact force
    hard_y: Vec
    added: Vec  # see forces.added_mass
    wall: Vec  # the distance to the nearest wall
    nearest: Vec  # the distance to the nearest segment of any kind
    occluders: int  # how many were found. Those past MOST_OCCLUDERS are not listed


class Flags(NamedTuple):
    opaque: NDArray[np.float32]
    repels: NDArray[np.float32]
    open_end: NDArray[np.float32]


@inline
def repels(w: CpuWorld, s: int, target: int, step: int) -> bool:
    """Whether a segment repels someone whose goal is `target`.

    Their own exit repels them only while it is shut. Any other exit in a wall always does.
    """
    kind, ref = w.segments.kind[s], w.segments.ref[s]
    if kind == EXIT or (kind == OPENING and ref == target):
        return kind == EXIT and ref == target and is_shut(w.gates, ref, step)
    return kind == OPENING or is_opaque(w, s, step)


@subroutine
def gate_flags(w: CpuWorld, lists: Lists, base: int, k: int, step: int) -> tuple[Mask, Mask, Mask]:
    """The `Flags` of item k of each lane's list. Only the segments of gates need this look-up."""
    flags = on_stack(Flags, WIDTH)
    for lane in range(WIDTH):
        s = w.grid.segment[lists.entry[lane * STRIDE + k]]
        flags.opaque[lane], flags.open_end[lane] = is_opaque(w, s, step), w.segments.open_end[s]
        flags.repels[lane] = repels(w, s, w.body.target[base + lane], step)
    return load(flags.opaque, 0) > 0, load(flags.repels, 0) > 0, load(flags.open_end, 0) > 0


@inline
def faces(along: Vec, side: Vec, beside: Mask, cosine: Vec, sine: Vec) -> Mask:
    """Whether the distance to the walls has a local minimum here, so that a corner pushes once."""
    corner = (along < 0) & (along * cosine - side * sine > 0)
    return ((side > 0) & (beside | corner)) | (corner & (along * sine + side * cosine > 0))


@inline
def sum_walls(
    w: CpuWorld,
    places: Places,
    lists: Lists,
    near: Nearby,
    occluders: Occluders,
    i: int,
    step: int,
) -> Surroundings:
    """Sums the walls' forces, and finds the nearest segment and the occluders."""
    p, x, y, radius = w.model, load(w.now.x, i), load(w.now.y, i), load(w.body.radius, i)
    soft_x = soft_y = hard_x = hard_y = added = broadcast(0)
    wall = nearest = broadcast(FAR)
    found, skip, more = i64(0), i64(0), any_of(load(places.segments, 0) > 0)
    while more:
        most, more = list_segments(w, places, lists, near, i, skip)
        skip += LISTED
        for k in range(most):
            segments = gather(w.grid.segment, column(lists.entry, k, STRIDE))
            ax, ay, ux, uy = load_rows(w.packed.segments, segments, 0)
            length, cosine, sine, role = load_rows(w.packed.segments, segments, 4)
            felt, dx, dy = load(places.listed, 0) > k, x - ax, y - ay
            along, side = dx * ux + dy * uy, dy * ux - dx * uy
            past = along - fmin(fmax(along, 0), length)
            distance = fmax(sqrt(past * past + side * side), 1e-9)
            nearest = fmin(nearest, select(felt, distance, FAR))
            opaque, repelling, open_end = role > PASSIVE, role > PASSIVE, role == OPEN_ENDED
            if any_of(felt & (role == GATE)):
                opaque, repelling, open_end = gate_flags(w, lists, i, k, step)
            hiding = felt & opaque & (side > 0)
            occluder = as_seen(p, along, side, ux, uy, length)
            put(occluders, min(found, MOST_OCCLUDERS - 1), hiding, occluder)
            found += found >= MOST_OCCLUDERS - 1 or any_of(hiding)

            beside = (along >= 0) & (open_end | (along <= length))
            felt = felt & repelling & faces(along, side, beside, cosine, sine)
            inverse, overlap = 1 / distance, radius - distance
            nx, ny = (past * ux - side * uy) * inverse, (past * uy + side * ux) * inverse
            push = select(felt, repulsion(p.wall_repulsion, p.wall_repulsion_length, -overlap), 0)
            wall = fmin(wall, select(felt, distance, FAR))
            soft_x, soft_y, touching = soft_x + push * nx, soft_y + push * ny, felt & (overlap > 0)
            if any_of(touching):
                vx, vy = load(w.now.vx, i), load(w.now.vy, i)
                fx, fy = contact(p, overlap, nx, ny, -vx, -vy)
                extra = cushion(p, -(vx * nx + vy * ny))
                hard_x += select(touching, fx + extra * nx, 0)
                hard_y += select(touching, fy + extra * ny, 0)
                slope = push / p.wall_repulsion_length
                added += select(touching, added_mass(p, overlap, slope), 0)
    return Surroundings(soft_x, soft_y, hard_x, hard_y, added, wall, nearest, found)
