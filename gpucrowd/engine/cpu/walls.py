"""Walls and gates: how they push, what they hide, and where a move ends.

The twin of kernels/walls.cuh.
"""

from typing import NamedTuple

import numpy as np
from numpy import float32 as f32

from gpucrowd.engine.cpu.forces import added_mass, contact, cushion, repulsion
from gpucrowd.engine.cpu.lanes import Lanes, Mask, fmax, fmin
from gpucrowd.engine.cpu.memory import atomic_increment
from gpucrowd.engine.state import Gates, World
from gpucrowd.jit import inline
from gpucrowd.navigation.lookup import along_and_side, cell_of, crosses, offset_from
from gpucrowd.navigation.records import (
    CLEARANCE,
    DOOR,
    EXIT,
    GAP,
    LINE,
    OPENING,
    SEAM,
    SKIN,
    WALL,
    Segments,
)

FAR = f32(1e9)
GOLDEN = 1640531527  # 2³² (1 − 1/φ)
AT_EXIT = f32(1.5 * CLEARANCE)  # one leaves on coming this near


class Surroundings(NamedTuple):
    soft_x: f32  # the walls' repulsion
    soft_y: f32
    hard_x: f32  # their contact force
    hard_y: f32
    added: f32  # see forces.added_mass
    wall: f32  # the distance to the nearest wall
    nearest: f32  # the distance to the nearest segment of any kind
    screens: np.uint64  # bit k % 64 is set if the cell's segment k may hide a neighbour


@inline
def lot(person: int, draw: int) -> f32:
    """A number from 0 to below 1 that looks random (multiplicative hashing)."""
    bits = np.uint32(np.uint32(person + draw * 40503) * GOLDEN)
    return f32(bits >> 8) * f32(2**-24)


@inline
def is_shut(gates: Gates, gate: int, step: int) -> bool:
    opens, closes = gates.opens[gate], gates.closes[gate]
    return not (opens <= step < closes if opens <= closes else step < closes or step >= opens)


@inline
def full_credit(gates: Gates, gate: int) -> f32:
    """Ten sorts' worth, so that each sort admits only a tenth of those who wait."""
    return fmax(f32(10) * gates.allowance[gate], 1)


@inline
def admits(gates: Gates, gate: int, person: int, step: int) -> bool:
    """As the credit grows, the lowest lot passes first and spends it, not a whole rank at once."""
    price = full_credit(gates, gate) * lot(person, gates.charged[gate])
    return gates.credit[gate] > price and not is_shut(gates, gate, step)


@inline
def is_opaque(w: World, s: int, step: int) -> bool:
    kind = w.segments.kind[s]
    if kind in (OPENING, DOOR):
        return is_shut(w.gates, w.segments.ref[s], step)
    return kind in (WALL, GAP)


@inline
def repels(w: World, s: int, target: int, step: int) -> bool:
    kind, ref = w.segments.kind[s], w.segments.ref[s]
    if kind == EXIT or (kind == OPENING and ref == target):
        return kind == EXIT and ref == target and is_shut(w.gates, ref, step)
    return kind == OPENING or is_opaque(w, s, step)


@inline
def is_solid(w: World, s: int, i: int, step: int) -> bool:
    kind, ref = w.segments.kind[s], w.segments.ref[s]
    if kind == DOOR or (kind == EXIT and ref == w.body.target[i]):
        return not admits(w.gates, ref, w.body.person[i], step)
    return kind < DOOR


@inline
def faces(segments: Segments, s: int, along: f32, side: f32) -> bool | np.bool_:
    """Whether the distance to the walls has a local minimum here, so that a corner pushes once."""
    if along > segments.length[s]:
        return side > 0 and segments.open_end[s] != 0
    if along >= 0:
        return side > 0
    px, py, ux, uy = segments.px[s], segments.py[s], segments.ux[s], segments.uy[s]
    if px == 0 and py == 0:
        return side > 0 and segments.kind[s] == WALL
    cosine, sine = px * ux + py * uy, px * uy - py * ux
    return along * cosine - side * sine > 0 and (side > 0 or along * sine + side * cosine > 0)


@inline
def feel_walls(w: World, i: int, cell: int, step: int) -> Surroundings:
    p, segments, start = w.model, w.segments, w.grid.segment_start[cell]
    x, y, zero = w.now.x[i], w.now.y[i], f32(0)
    soft_x = soft_y = hard_x = hard_y = added = zero
    wall, nearest, screens = FAR, FAR, np.uint64(0)
    for entry in range(start, w.grid.segment_start[cell + 1]):
        s = w.grid.segment[entry]
        along, side = along_and_side(segments, s, x, y)
        if side > p.range or (side < f32(-1e-3) and along >= 0):
            continue
        distance, nx, ny = offset_from(segments, s, along, side)
        if distance >= p.range:
            continue
        nearest = fmin(nearest, distance)
        if side > 0 and is_opaque(w, s, step):
            screens |= np.uint64(1) << np.uint64((entry - start) & 63)
        if not (faces(segments, s, along, side) and repels(w, s, w.body.target[i], step)):
            continue
        wall, overlap = fmin(wall, distance), w.body.radius[i] - distance
        push = repulsion(p.wall_repulsion, p.wall_repulsion_length, -overlap)
        soft_x, soft_y = soft_x + push * nx, soft_y + push * ny
        if overlap > 0:
            vx, vy = w.now.vx[i], w.now.vy[i]
            fx, fy = contact(p, overlap, nx, ny, -vx, -vy)
            extra = cushion(p, -(vx * nx + vy * ny))
            hard_x, hard_y = hard_x + fx + extra * nx, hard_y + fy + extra * ny
            added += added_mass(p, overlap, push / p.wall_repulsion_length)
    return Surroundings(soft_x, soft_y, hard_x, hard_y, added, wall, nearest, screens)


@inline
def _meeting(
    segments: Segments, s: int, x: f32, y: f32, dx: Lanes, dy: Lanes, slack: f32
) -> tuple[Lanes, Mask]:
    """How far left of a segment each neighbour is, and whether the line to them meets it."""
    along, side = along_and_side(segments, s, x, y)
    ux, uy = segments.ux[s], segments.uy[s]
    fall = dx * uy - dy * ux
    depth = fmax(fall, fmax(side, 1e-6))
    at = along * depth + (dx * ux + dy * uy) * fmax(side, 0)  # times `depth`
    return side - fall, (at >= -slack * depth) & (at <= (segments.length[s] + slack) * depth)


@inline
def hides(segments: Segments, s: int, x: f32, y: f32, dx: Lanes, dy: Lanes) -> Mask:
    their_side, met = _meeting(segments, s, x, y, dx, dy, f32(1e-3))
    return (their_side < 0) & met


@inline
def shows(segments: Segments, seam: int, x: f32, y: f32, dx: Lanes, dy: Lanes) -> Mask:
    """Whether people of another floor are seen through the seam, or have only just crossed it."""
    their_side, met = _meeting(segments, seam, x, y, dx, dy, f32(0))
    return (their_side < SKIN) & met


@inline
def slide(w: World, i: int, cell: int, step: int, mx: f32, my: f32) -> tuple[f32, f32]:
    """The part of a move that the walls allow.

    The first round slides along them. The second shortens the move so that it ends at least
    CLEARANCE / 2 from each: the distance to a segment is convex, so its tangent is a lower bound.
    """
    x, y, scale = w.now.x[i], w.now.y[i], f32(1)
    # It differs a little by person, or a corner would bring two of them onto one point.
    clearance = f32(CLEARANCE) * (f32(1) + f32(0.1) * lot(w.body.person[i], 0))
    for shortening in (False, True):
        for entry in range(w.grid.segment_start[cell], w.grid.segment_start[cell + 1]):
            s = w.grid.segment[entry]
            along, side = along_and_side(w.segments, s, x, y)
            if side <= 0 or not is_solid(w, s, i, step):
                continue
            distance, nx, ny = offset_from(w.segments, s, along, side)
            approach = -(mx * nx + my * ny)
            if shortening:
                allowed = fmax(distance - f32(CLEARANCE / 2), 0)
                if approach > allowed:
                    scale = fmin(scale, allowed / approach)
            else:
                excess = approach - fmax(distance - clearance, f32(-0.25) * w.model.dt)
                if excess > 0:
                    mx, my = mx + excess * nx, my + excess * ny
    return mx * scale, my * scale


@inline
def mark_line(w: World, i: int, line: int, time: f32) -> None:
    at = line * w.tally.people + w.body.person[i]
    if np.isnan(w.tally.line_time[at]):
        w.tally.line_time[at] = time


@inline
def leave(w: World, i: int, cell: int, time: f32) -> None:
    x, y, ex, ey = w.next.x[i], w.next.y[i], w.next.ex[i], w.next.ey[i]
    atomic_increment(w.gates.passed, w.body.target[i])
    w.tally.exit_time[w.body.person[i]] = time
    w.body.beyond[i] = f32(1e-6) if ex != 0 or ey != 0 else FAR
    for entry in range(w.grid.segment_start[cell], w.grid.segment_start[cell + 1]):
        s = w.grid.segment[entry]  # a measuring line drawn on the exit counts its people
        if w.segments.kind[s] == LINE:
            along, side = along_and_side(w.segments, s, x, y)
            if offset_from(w.segments, s, along, side)[0] < f32(2) * AT_EXIT:
                mark_line(w, i, w.segments.ref[s], time)


@inline
def move(w: World, i: int, cell: int, step: int, arrived: bool) -> None:
    """The move of someone near a segment: held by walls, over seams and lines, and out."""
    segments, dt, target = w.segments, w.model.dt, w.body.target[i]
    x, y, floor, time = w.now.x[i], w.now.y[i], w.body.floor[i], f32(step) * dt
    vx, vy = w.next.vx[i], w.next.vy[i]
    mx, my = slide(w, i, cell, step, vx * dt, vy * dt)
    to_x, to_y = x + mx, y + my
    for entry in range(w.grid.segment_start[cell], w.grid.segment_start[cell + 1]):
        s = w.grid.segment[entry]
        kind, ref = segments.kind[s], segments.ref[s]
        if kind < DOOR or (kind == EXIT and ref != target):
            continue
        crossed = crosses(segments, s, x, y, to_x, to_y)
        side = along_and_side(segments, s, x, y)[1]
        to_along, to_side = along_and_side(segments, s, to_x, to_y)
        if kind == EXIT:
            distance = offset_from(segments, s, to_along, to_side)[0]
            arrived |= crossed or (to_side >= 0 and distance < AT_EXIT)
        elif crossed and kind == SEAM:
            floor = ref
        elif crossed and kind == DOOR and side >= 0:
            atomic_increment(w.gates.passed, ref)
        elif crossed and kind == LINE:
            mark_line(w, i, ref, time + dt * fmax(side, 0) / (side - to_side))

    to_cell = cell_of(w.grid, floor, to_x, to_y)
    if to_cell < 0 or w.grid.first_node[to_cell] < 0:  # the kernels index only cells of the floor
        to_x, to_y, mx, my, floor = x, y, f32(0), f32(0), w.body.floor[i]
    w.next.x[i], w.next.y[i], w.body.floor[i] = to_x, to_y, floor
    w.next.vx[i], w.next.vy[i] = mx / dt, my / dt
    arrived &= time >= w.body.delay[i]
    if arrived and admits(w.gates, target, w.body.person[i], step):
        leave(w, i, cell, f32(step + 1) * dt)
        # The wall behind the exit must not brake a leaver, or the flow would depend on dt.
        w.next.x[i], w.next.y[i], w.next.vx[i], w.next.vy[i] = x + vx * dt, y + vy * dt, vx, vy
