"""One step for a range of slots. The twin of kernels/step.cu.

CUDA takes one person through `orient`, `meet`, `integrate` and `move`. Here each of the four runs
over a block of people, so that the processor can overlap them, and the middle two use SIMD.
"""

from typing import NamedTuple

import numpy as np
from numpy import float32 as f32
from numpy.typing import NDArray

from gpucrowd.engine.constants import AT_EXIT, BINS, FAR, TINY
from gpucrowd.engine.cpu import forces
from gpucrowd.engine.cpu.lanes import (
    WIDTH,
    Mask,
    any_of,
    fabs,
    first,
    fmax,
    fmin,
    least,
    load,
    select,
    spread,
    sqrt,
    store,
    total,
    totals,
)
from gpucrowd.engine.cpu.memory import on_stack
from gpucrowd.engine.cpu.screens import Screens, hidden, hidden_in_clutter, list_screens
from gpucrowd.engine.cpu.surroundings import NEARBY, Nearby, feel_walls
from gpucrowd.engine.cpu.walls import move, shows
from gpucrowd.engine.state import World
from gpucrowd.jit import inline
from gpucrowd.navigation.lookup import along_and_side, locate, pace_at

BATCH = 128  # slots in a block; a multiple of WIDTH


class Work(NamedTuple):
    """What the passes hand on, for each slot of a block."""

    cell: NDArray[np.int32]  # -1: has left
    strip: NDArray[np.int32]
    screens: NDArray[np.uint64]
    nearest: NDArray[np.float32]  # the distance to a segment; -1: inside the exit's area
    wall: NDArray[np.float32]
    free: NDArray[np.float32]  # the free speed here; 0 before setting off
    fx: NDArray[np.float32]
    fy: NDArray[np.float32]
    added: NDArray[np.float32]
    way: NDArray[np.float32]
    urge: NDArray[np.float32]
    crowding: NDArray[np.float32]
    front: NDArray[np.float32]  # Σ q x/d: how much of the crowding is ahead
    flank: NDArray[np.float32]  # Σ q y/d: and to the left
    focus_x: NDArray[np.float32]
    focus_y: NDArray[np.float32]


@inline
def step_slots(w: World, begin: int, end: int, step: int) -> None:
    work, near, screens = on_stack(Work, BATCH), on_stack(Nearby, NEARBY), on_stack(Screens, NEARBY)
    near.entry[0] = -1
    for base in range(begin, end, BATCH):
        count = min(BATCH, end - base)
        for k in range(count):
            orient(w, work, near, base + k, k, step)
        for k in range(count):
            if work.cell[k] >= 0:
                meet(w, work, screens, base + k, k, step)
        for k in range(count, -count % WIDTH + count):  # stray bits could be slow subnormals
            idle(work, k)
        for k in range(0, count, WIDTH):
            integrate(w, work, base + k, k)
        for k in range(count):
            i = base + k
            reach = (fabs(w.next.vx[i]) + fabs(w.next.vy[i])) * w.model.dt
            if work.nearest[k] < reach * f32(w.schedule.notice) + AT_EXIT:
                if work.cell[k] >= 0:
                    move(w, i, work.cell[k], step, work.nearest[k] < 0)
                else:
                    w.body.beyond[i] += sqrt(w.next.vx[i] ** 2 + w.next.vy[i] ** 2) * w.model.dt


@inline
def idle(work: Work, k: int) -> None:
    work.fx[k] = work.fy[k] = work.added[k] = work.urge[k] = work.crowding[k] = 0
    work.front[k] = work.flank[k] = 0
    work.focus_x[k] = work.focus_y[k] = work.free[k] = work.nearest[k] = 0
    work.cell[k], work.way[k], work.wall[k] = -1, FAR, FAR


@inline
def orient(w: World, work: Work, near: Nearby, i: int, k: int, step: int) -> None:
    """The walls' force, and where the companion is."""
    if w.body.beyond[i] > 0:
        idle(work, k)
        work.free[k] = w.body.speed[i]
        return
    p, x, y, ex, ey = w.model, w.now.x[i], w.now.y[i], w.next.ex[i], w.next.ey[i]
    cell, u, _ = locate(w.grid, w.body.floor[i], x, y)
    walls, free = feel_walls(w, near, i, cell, step), w.body.free[i]
    nearest = f32(-1) if w.body.remaining[i] < 0 else walls.nearest
    fx, fy = walls.hard_x, walls.hard_y
    if free > 0:
        braking = p.wall_steering * fmin(walls.soft_x * ex + walls.soft_y * ey, 0)
        fx, fy = fx + walls.soft_x - braking * ex, fy + walls.soft_y - braking * ey
    work.cell[k], work.strip[k], work.screens[k] = cell, np.int32(u * f32(BINS)), walls.screens
    work.nearest[k], work.wall[k], work.free[k] = nearest, walls.wall, free
    work.fx[k], work.fy[k], work.added[k] = fx, fy, walls.added
    focus = w.body.focus[i]
    work.focus_x[k], work.focus_y[k] = w.now.x[focus] - x, w.now.y[focus] - y


@inline
def is_bound_elsewhere(w: World, i: int, j: int) -> Mask:
    """For another exit, for another way out of the same region, or for the same way back."""
    elsewhere, way = load(w.body.target, j) != w.body.target[i], w.body.way[i]
    if way < 0:
        return elsewhere
    theirs, region, back = load(w.body.way, j), w.ways.region[way], w.ways.back[way]
    here = (theirs >= w.regions.way_start[region]) & (theirs < w.regions.way_start[region + 1])
    return elsewhere | (here & (theirs != way)) | ((theirs >= 0) & ~(theirs != back))


@inline
def meet(w: World, work: Work, screens: Screens, i: int, k: int, step: int) -> None:
    """The sums over everyone in range and in sight, WIDTH at a time."""
    p, grid, now, cell = w.model, w.grid, w.now, work.cell[k]
    x, y, ex, ey = now.x[i], now.y[i], w.next.ex[i], w.next.ey[i]
    strength = p.repulsion if work.free[k] > 0 else f32(0)
    if w.zones.total > 0:  # a zone weakens the drive, which repulsion must not outweigh for good
        strength *= f32(1) - now.impatience[i] * (f32(1) - pace_at(w.zones, cell, x, y))
    fx = fy = urge = crowding = front = flank = spread(0)
    way, listed = spread(FAR), list_screens(w, screens, cell, work.screens[k], x, y)
    for row in range(grid.row_start[cell], grid.row_start[cell + 1]):
        seam = grid.row_seam[row]
        if seam >= 0 and along_and_side(w.segments, seam, x, y)[1] < f32(-0.01):
            continue
        middle = np.int64(grid.row_cell[row]) * BINS + work.strip[k]
        j, end = np.int64(w.sorting.start[middle - BINS]), w.sorting.start[middle + BINS + 1]
        while j < end:
            dx, dy = load(now.x, j) - x, load(now.y, j) - y
            square = dx * dx + dy * dy
            seen = first(end - j) & (square > 0) & (square < p.range * p.range)
            if seam >= 0:
                seen = seen & shows(w.segments, seam, x, y, dx, dy)
            if listed > 0:
                seen = seen & ~hidden(screens, listed, dx, dy)
            elif listed < 0 and any_of(seen):
                seen = seen & ~hidden_in_clutter(w, screens, cell, x, y, dx, dy, step)
            if not any_of(seen):
                j += WIDTH
                continue

            distance = sqrt(square)
            inverse = select(seen, 1 / distance, 0)
            ahead, aside = dx * ex + dy * ey, dy * ex - dx * ey
            their_ex, their_ey = load(now.ex, j), load(now.ey, j)
            radii = load(w.body.radius, j) + w.body.radius[i]
            heeded = forces.leads(dx, dy, their_ex + ex, their_ey + ey)
            bias = spread(1e-3)
            facing = their_ex * ex + their_ey * ey
            if any_of(seen & (facing < 0)):
                facing = select(seen & is_bound_elsewhere(w, i, j), facing, 1)
                impatience = fmax(load(now.impatience, j), now.impatience[i])
                radii = forces.squeezed(p, radii, facing, impatience)
                oncoming = forces.opposed(facing)
                heeded, bias = heeded | oncoming, select(oncoming, p.keep_right, bias)

            gap = distance - radii
            push = forces.repulsion(strength, p.repulsion_length, gap)
            weighted = push * inverse * forces.attention(p, ahead * inverse)
            fx, fy = fx - weighted * dx, fy - weighted * dy
            touching = seen & (gap < 0)
            if any_of(touching):
                dvx, dvy = load(now.vx, j) - now.vx[i], load(now.vy, j) - now.vy[i]
                cx, cy = forces.contact(p, -gap, -dx * inverse, -dy * inverse, dvx, dvy)
                fx, fy = fx + select(touching, cx, 0), fy + select(touching, cy, 0)
                added = forces.added_mass(p, -gap, push * (f32(1) / p.repulsion_length))
                work.added[k] += total(select(touching, added, 0))

            their_way = select(
                seen & heeded & (ahead > 0), forces.headway(p, gap, aside, radii), FAR
            )
            way = fmin(way, their_way)
            urge += forces.dodge(p, their_way, aside + bias)
            near = forces.nearness(square)
            crowding += select(seen, near, 0)
            front, flank = front + near * inverse * ahead, flank + near * inverse * aside
            j += WIDTH
    work.front[k], work.flank[k] = total(front), total(flank)
    sum_x, sum_y, work.urge[k], work.crowding[k] = totals(fx, fy, urge, crowding)
    work.fx[k], work.fy[k], work.way[k] = work.fx[k] + sum_x, work.fy[k] + sum_y, least(way)


@inline
def integrate(w: World, work: Work, i: int, k: int) -> None:
    """Drive, group force and the new velocity, for WIDTH people."""
    p, now = w.model, w.now
    vx, vy, ex, ey = load(now.vx, i), load(now.vy, i), load(w.next.ex, i), load(w.next.ey, i)
    free, impatience = load(work.free, k), load(now.impatience, i)
    crowding = load(work.crowding, k)
    room = forces.elbow_room(p, crowding)
    speed = forces.walking_speed(p, free, load(work.way, k))
    press = forces.pressure(free, speed, crowding, impatience)
    forward, left = forces.desired_velocity(
        free,
        speed - p.surge * press * load(work.front, k),
        forces.sidestep(p, free, speed, load(work.urge, k), room)
        - p.spreading * press * load(work.flank, k),
    )

    dx, dy = load(work.focus_x, k), load(work.focus_y, k)
    pull, comfort = load(w.body.pull, i), load(w.body.comfort, i) * 0.5 * (1 + room)
    distance = sqrt(dx * dx + dy * dy)
    inverse = 1 / fmax(distance, TINY)
    ahead, aside = (dx * ex + dy * ey) * inverse, (dy * ex - dx * ey) * inverse
    willing = forces.willingness(p, room, impatience, load(work.wall, k), distance - comfort)
    drag = forces.vision(p, ahead) * willing * select(pull > 0, 1, p.centre_waits)
    drag = select((distance > 0) & (free > 0), drag, 0)
    tug = forces.belonging(p, pull, distance, comfort) * speed / fmax(free, TINY)

    rate, per_mass = f32(1) / p.relaxation_time, f32(1) / p.mass
    forward = forward * rate + tug * ahead * select(ahead < 0, willing, 1)
    left = left * rate + tug * aside
    ax = forward * ex - left * ey - vx * rate + load(work.fx, k) * per_mass
    ay = forward * ey + left * ex - vy * rate + load(work.fy, k) * per_mass
    top = forces.top_speed(p, load(w.body.speed, i))
    vx, vy = forces.accelerate(p, vx, vy, ax, ay, drag, load(work.added, k), top)
    progress = vx * ex + vy * ey
    store(w.next.impatience, i, forces.lose_patience(p, impatience, progress, free))
    store(w.next.vx, i, vx)
    store(w.next.vy, i, vy)
    store(w.next.x, i, load(now.x, i) + vx * p.dt)
    store(w.next.y, i, load(now.y, i) + vy * p.dt)
