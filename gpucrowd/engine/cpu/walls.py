"""Walls and gates: what they hide, and where a move ends.

The twin of kernels/walls.cuh.
"""

import numpy as np
from numpy import float32 as f32

from gpucrowd.engine.constants import AT_EXIT, FAR, LEFT, PROGRESSED
from gpucrowd.engine.cpu.activity import pass_gate
from gpucrowd.engine.cpu.counting import count_door, count_exit, count_floor_change
from gpucrowd.engine.cpu.escalators import count_ride, is_running
from gpucrowd.engine.cpu.gates import admits, is_shut, wait_at
from gpucrowd.engine.cpu.memory import atomic_add
from gpucrowd.engine.cpu.rng import uniform
from gpucrowd.engine.cpu.simd import Mask, Vec, fmax, fmin
from gpucrowd.engine.state import World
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


@inline
def is_opaque(w: World, s: int, step: int) -> bool:
    kind = w.segments.kind[s]
    if kind in (OPENING, DOOR):
        return is_shut(w.gates, w.segments.ref[s], step)
    return kind in (WALL, GAP)


@inline
def avoids(w: World, i: int, thing: int) -> bool:
    """Whether slot i avoids `thing`. Things are numbered with the gates first, then the floors."""
    return w.kinds.avoided[w.people.kind[w.body.person[i]] * w.kinds.things + thing] != 0


@inline
def is_solid(w: World, s: int, i: int, step: int) -> bool:
    """Whether a segment stops slot i in this step."""
    kind, ref = w.segments.kind[s], w.segments.ref[s]
    if kind in (DOOR, SEAM) and avoids(w, i, ref if kind == DOOR else w.gates.total + ref):
        return True
    if kind == SEAM and is_running(w, ref, step):  # an escalator bars those who go against it
        return w.terrain.belt_y[ref] * w.segments.ux[s] > w.terrain.belt_x[ref] * w.segments.uy[s]
    if kind == DOOR or (kind == EXIT and ref == w.body.target[i]):
        return not admits(w, ref, w.body.person[i], step)
    return kind < DOOR


@inline
def shows(segments: Segments, seam: int, x: f32, y: f32, dx: Vec, dy: Vec) -> Mask:
    """Whether people of another floor are seen through the seam, or have only just crossed it."""
    along, side = along_and_side(segments, seam, x, y)
    ux, uy = segments.ux[seam], segments.uy[seam]
    fall = dx * uy - dy * ux
    depth = fmax(fall, fmax(side, 1e-6))
    at = along * depth + (dx * ux + dy * uy) * fmax(side, 0)  # times `depth`
    return (side - fall < SKIN) & (at >= 0) & (at <= segments.length[seam] * depth)


@inline
def slide(w: World, i: int, cell: int, step: int, mx: f32, my: f32) -> tuple[f32, f32]:
    """The part of a move that the walls allow.

    The first round slides along them. The second shortens the move so that it ends at least
    CLEARANCE / 2 from each: the distance to a segment is convex, so its tangent is a lower bound.
    """
    x, y, scale = w.now.x[i], w.now.y[i], f32(1)
    # The clearance differs a little by person, or a corner would bring two onto one point.
    clearance = f32(CLEARANCE) * (f32(1) + f32(0.1) * uniform(0, w.body.person[i], 0))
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
def share_kept(w: World, floor: int, x: f32, y: f32, mx: f32, my: f32, entered: f32) -> f32:
    """The share of a move that is kept, if it enters `floor` after the share `entered`.

    A landing may be shallower than a step is long. The move then ends in the middle of the landing.
    """
    cell, kept = cell_of(w.grid, floor, x + entered * mx, y + entered * my), f32(1)
    if cell < 0:
        return kept
    for entry in range(w.grid.segment_start[cell], w.grid.segment_start[cell + 1]):
        s = w.grid.segment[entry]
        if w.segments.kind[s] == SEAM and crosses(w.segments, s, x, y, x + mx, y + my):
            side = along_and_side(w.segments, s, x, y)[1]
            left = side / (side - along_and_side(w.segments, s, x + mx, y + my)[1])
            kept = fmin(kept, f32(0.5) * (entered + fmax(left, entered)))
    return kept


@inline
def mark_line(w: World, i: int, line: int, time: f32) -> None:
    at = line * w.tally.people + w.body.person[i]
    if np.isnan(w.tally.line_time[at]):
        w.tally.line_time[at] = time


@inline
def mark_lines_beyond(w: World, i: int, floor: int, to_x: f32, to_y: f32, step: int) -> None:
    """Records the measuring lines of a floor that are crossed in the very move that enters it."""
    segments, x, y, cell = w.segments, w.now.x[i], w.now.y[i], cell_of(w.grid, floor, to_x, to_y)
    for entry in range(w.grid.segment_start[cell], w.grid.segment_start[cell + 1]):
        s = w.grid.segment[entry]
        if segments.kind[s] == LINE and crosses(segments, s, x, y, to_x, to_y):
            side = along_and_side(segments, s, x, y)[1]
            share = fmax(side, 0) / (side - along_and_side(segments, s, to_x, to_y)[1])
            mark_line(w, i, segments.ref[s], (f32(step) + share) * w.model.dt)


@inline
def leave(w: World, i: int, cell: int, step: int) -> None:
    """Records that slot i has left by their exit, and starts their walk beyond it."""
    time = f32(step + 1) * w.model.dt
    x, y, ex, ey = w.next.x[i], w.next.y[i], w.next.ex[i], w.next.ey[i]
    atomic_add(w.gates.passed, w.body.target[i], 1)
    atomic_add(w.progress.status, LEFT, 1)
    w.progress.status[PROGRESSED] = step + 1
    if w.body.way[i] >= 0:
        atomic_add(w.traffic.passed, w.body.way[i], 1)
    w.tally.exit_time[w.body.person[i]] = time
    count_exit(w, i, step + 1)
    if w.schedule.has_journeys:
        pass_gate(w, i, w.body.target[i], step)
    w.body.beyond[i] = f32(1e-6) if ex != 0 or ey != 0 else FAR
    for entry in range(w.grid.segment_start[cell], w.grid.segment_start[cell + 1]):
        s = w.grid.segment[entry]  # a measuring line drawn on the exit counts its people
        if w.segments.kind[s] == LINE:
            along, side = along_and_side(w.segments, s, x, y)
            if offset_from(w.segments, s, along, side)[0] < f32(2) * AT_EXIT:
                mark_line(w, i, w.segments.ref[s], time)


@inline
def move(w: World, i: int, cell: int, step: int, arrived: bool) -> None:
    """Corrects the move of someone near a segment.

    Walls hold it back, and it may cross doors, measuring lines, a seam or their exit. `arrived`
    says that they stand in their exit's area.
    """
    segments, dt, target = w.segments, w.model.dt, w.body.target[i]
    x, y, floor, time = w.now.x[i], w.now.y[i], w.body.floor[i], f32(step) * dt
    vx, vy = w.next.vx[i], w.next.vy[i]
    mx, my = slide(w, i, cell, step, vx * dt, vy * dt)
    to_x, to_y = x + mx, y + my
    gate, nearest, entered = w.body.target[i] if arrived else -1, FAR, f32(0)
    for entry in range(w.grid.segment_start[cell], w.grid.segment_start[cell + 1]):
        s = w.grid.segment[entry]
        kind, ref = segments.kind[s], segments.ref[s]
        if kind < DOOR or (kind == EXIT and ref != target):
            continue
        crossed = crosses(segments, s, x, y, to_x, to_y)
        side = along_and_side(segments, s, x, y)[1]
        to_along, to_side = along_and_side(segments, s, to_x, to_y)
        distance, nx, ny = offset_from(segments, s, to_along, to_side)
        if kind in (DOOR, EXIT) and w.gates.allowance[ref] > 0 and to_side >= 0:
            inward = -(w.next.ex[i] * nx + w.next.ey[i] * ny)
            stride = fmax(-(vx * nx + vy * ny), 0) * dt * f32(w.schedule.sort)
            if (inward > 0 or kind == EXIT) and distance < fmin(AT_EXIT + stride, nearest):
                gate, nearest = ref, distance
        if kind == EXIT:
            arrived |= crossed or (to_side >= 0 and distance < AT_EXIT)
        elif crossed and kind == SEAM:
            floor, entered = ref, fmax(side, 0) / (side - to_side)
        elif crossed and kind == DOOR and side >= 0:
            atomic_add(w.gates.passed, ref, 1)
            count_door(w, i, s, step + 1)
            if w.schedule.has_journeys:
                pass_gate(w, i, ref, step)
        elif crossed and kind == LINE:
            mark_line(w, i, ref, time + dt * fmax(side, 0) / (side - to_side))

    if floor != w.body.floor[i]:
        kept = share_kept(w, floor, x, y, mx, my, entered)
        to_x, to_y = x + kept * mx, y + kept * my
    to_cell = cell_of(w.grid, floor, to_x, to_y)
    if to_cell < 0 or not w.grid.on_floor[to_cell]:  # the kernels index only cells of the floor
        to_x, to_y, mx, my, floor = x, y, f32(0), f32(0), w.body.floor[i]
    if floor != w.body.floor[i]:
        mark_lines_beyond(w, i, floor, to_x, to_y, step)
        count_floor_change(w, i, floor, step + 1)
        w.body.slack[i], way = 0, w.body.way[i]
        if w.terrain.escalators > 0:
            count_ride(w, i, floor, mx, my)
        if way >= 0 and w.ways.flight[way] == floor and w.ways.escalator[way] != floor:
            atomic_add(w.tally.entered, floor, 1)  # not those who are jostled onto it
    w.next.x[i], w.next.y[i], w.body.floor[i] = to_x, to_y, floor
    w.next.vx[i], w.next.vy[i] = mx / dt, my / dt
    if time < w.body.delay[i]:
        return
    if arrived and admits(w, target, w.body.person[i], step):
        leave(w, i, cell, step)
        # The wall behind the exit must not brake a leaver, or the flow would depend on dt.
        w.next.x[i], w.next.y[i], w.next.vx[i], w.next.vy[i] = x + vx * dt, y + vy * dt, vx, vy
    elif gate >= 0:
        wait_at(w, gate, i, step)
