"""One step for a range of slots. The twin of kernels/step.cu.

CUDA takes one person through `orient`, `meet`, `integrate` and `move`. Here each of the four runs
over a block of people, so that the processor can overlap them, and the middle two use SIMD.
"""

from typing import NamedTuple

import numpy as np
from numpy import float32 as f32
from numpy.typing import NDArray

from gpucrowd.engine.constants import AT_EXIT, BINS, CROSSING, FAR, HEAD_ON, LANE_SHARE, TINY
from gpucrowd.engine.cpu import forces
from gpucrowd.engine.cpu.foresight import is_off_course, is_parting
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
from gpucrowd.engine.cpu.standing import out_of_the_way, standing_velocity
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
    free: NDArray[np.float32]  # the free speed here; 0 while they stand
    hx: NDArray[np.float32]  # the heading, turned by the veer
    hy: NDArray[np.float32]
    fx: NDArray[np.float32]  # all forces but the repulsion of people
    fy: NDArray[np.float32]
    push_x: NDArray[np.float32]  # that repulsion
    push_y: NDArray[np.float32]
    added: NDArray[np.float32]
    way: NDArray[np.float32]
    urge: NDArray[np.float32]
    crowding: NDArray[np.float32]
    front: NDArray[np.float32]  # Σ q x/d: how much of the crowding is ahead
    flank: NDArray[np.float32]  # Σ q y/d: and to the left
    converging: NDArray[np.float32]  # −Σ q y (eⱼ·l), over one's own stream
    mixing: NDArray[np.float32]  # Σ q c, over the other streams
    lagging: NDArray[np.float32]  # Σ q · Body.lag
    poise: NDArray[np.float32]  # `stair_poise` on steps, and else 0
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
    work.front[k] = work.flank[k] = work.converging[k] = work.mixing[k] = 0
    work.hx[k] = work.hy[k] = work.push_x[k] = work.push_y[k] = work.lagging[k] = 0
    work.focus_x[k] = work.focus_y[k] = work.poise[k] = work.free[k] = work.nearest[k] = 0
    work.cell[k], work.way[k], work.wall[k] = -1, FAR, FAR


@inline
def orient(w: World, work: Work, near: Nearby, i: int, k: int, step: int) -> None:
    """The walls' force, the direction to walk in, and where the companion is."""
    if w.body.beyond[i] > 0:
        idle(work, k)
        work.free[k], work.hx[k], work.hy[k] = w.body.speed[i], w.next.ex[i], w.next.ey[i]
        return
    p, x, y, ex, ey = w.model, w.now.x[i], w.now.y[i], w.next.ex[i], w.next.ey[i]
    cell, u, _ = locate(w.grid, w.body.floor[i], x, y)
    walls, free = feel_walls(w, near, i, cell, step), w.body.free[i]
    nearest = f32(-1) if w.body.remaining[i] < 0 else walls.nearest
    fx, fy, stepped = walls.hard_x, walls.hard_y, w.terrain.stepped[w.body.floor[i]]
    work.poise[k] = p.stair_poise if stepped else f32(0)
    if free > 0:
        braking = p.wall_steering * fmin(walls.soft_x * ex + walls.soft_y * ey, 0)
        shy = f32(1) - p.handrail if stepped else f32(1)
        fx, fy = fx + shy * (walls.soft_x - braking * ex), fy + shy * (walls.soft_y - braking * ey)
    work.cell[k], work.strip[k], work.screens[k] = cell, np.int32(u * f32(BINS)), walls.screens
    work.nearest[k], work.wall[k], work.free[k] = nearest, walls.wall, free
    work.fx[k], work.fy[k], work.added[k] = fx, fy, walls.added
    sine = w.body.veer[i]
    cosine = sqrt(f32(1) - sine * sine)
    work.hx[k], work.hy[k] = ex * cosine - ey * sine, ey * cosine + ex * sine
    focus = w.body.focus[i]
    work.focus_x[k], work.focus_y[k] = w.now.x[focus] - x, w.now.y[focus] - y


@inline
def is_bound_elsewhere(w: World, i: int, j: int) -> Mask:
    """Their way is another, and parts from one's own or leads to another exit."""
    way, theirs = w.body.way[i], load(w.body.way, j)
    if way < 0:
        return first(0)
    other_exit = (load(w.body.target, j) != w.body.target[i]) & (theirs >= 0) & (theirs != way)
    return other_exit | is_parting(w, way, theirs)


@inline
def meet(w: World, work: Work, screens: Screens, i: int, k: int, step: int) -> None:
    """The sums over everyone in range and in sight, WIDTH at a time."""
    p, grid, now, cell = w.model, w.grid, w.now, work.cell[k]
    x, y, ex, ey = now.x[i], now.y[i], w.next.ex[i], w.next.ey[i]
    hx, hy, stands = work.hx[k], work.hy[k], (ex == 0) & (ey == 0)
    strength = p.repulsion if work.free[k] > 0 or (stands and p.making_room > 0) else f32(0)
    if w.zones.total > 0:  # a zone weakens the drive, which repulsion must not outweigh for good
        strength *= f32(1) - now.impatience[i] * (f32(1) - pace_at(w.zones, cell, x, y))
    lane, per_gap = p.lane_width, f32(1)
    if w.terrain.stepped[w.body.floor[i]]:
        lane, per_gap = lane * (f32(1) + p.stair_lane), f32(1) / (f32(1) + p.stair_gap)
    fx = fy = urge = crowding = front = flank = converging = mixing = lagging = spread(0)
    yield_x, yield_y, grouped = f32(0), f32(0), w.company.groups > 0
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
            ahead, aside = dx * hx + dy * hy, dy * hx - dx * hy
            near = select(seen, forces.nearness(square), 0)
            their_ex, their_ey = load(now.ex, j), load(now.ey, j)
            facing, leftward = their_ex * ex + their_ey * ey, their_ey * ex - their_ex * ey
            radii = load(w.body.radius, j) + w.body.radius[i]
            heeded = forces.leads(dx, dy, their_ex + ex, their_ey + ey)
            bias, repelling, across, against = spread(1e-3), inverse, spread(0), spread(0)
            mixed = seen & (facing < CROSSING)
            if any_of(mixed):
                walks = (their_ex != 0) | (their_ey != 0)
                strain = fmax(load(w.body.strain, j), w.body.strain[i])
                if stands:
                    across = select(seen & walks, 1, 0)
                    repelling = inverse * across
                    mixing += near * across
                else:
                    others = mixed & walks & is_bound_elsewhere(w, i, j)
                    locked = (facing < HEAD_ON) & (strain > 0.5)
                    others = others & (is_off_course(w, i, j) | locked)
                    standing = select(seen & ~walks, 1, 0)
                    across = select(others, forces.crossing(facing), standing)
                    against = select(others, fmax(-facing, 0), standing)
                    heeded = heeded | (others & (facing < HEAD_ON))
                    bias = select(others, forces.passing_side(p, against, leftward), bias)
                    mixing += select(others, near * across, 0)
                    leftward = select(others, 0, leftward)
                impatience = fmax(load(now.impatience, j), now.impatience[i])
                radii = forces.squeezed(p, radii, across, impatience, strain)
                if stands:
                    ux, uy = out_of_the_way(p, dx, dy, their_ex, their_ey, distance - radii)
                    yield_x, yield_y = yield_x + total(across * ux), yield_y + total(across * uy)

            gap = distance - radii
            push = forces.repulsion(strength, p.repulsion_length, gap)
            weighted = push * repelling * forces.attention(p, ahead * inverse)
            fx, fy = fx - weighted * dx, fy - weighted * dy
            touching = seen & (gap < 0)
            if any_of(touching):
                dvx, dvy = load(now.vx, j) - now.vx[i], load(now.vy, j) - now.vy[i]
                cx, cy = forces.contact(p, -gap, -dx * inverse, -dy * inverse, dvx, dvy)
                added = forces.added_mass(p, -gap, push * (f32(1) / p.repulsion_length))
                felt = select(touching, 1, 0)
                sum_x, sum_y, sum_added, _ = totals(felt * cx, felt * cy, felt * added, felt)
                work.fx[k], work.fy[k] = work.fx[k] + sum_x, work.fy[k] + sum_y
                work.added[k] += sum_added

            their_way = forces.headway(p, gap, aside, lane * radii)
            their_way = select(seen & heeded & (ahead > 0), their_way, FAR)
            way = fmin(way, forces.emboldened(p, their_way * per_gap, across, against))
            urge += (1 + across) * forces.dodge(p, their_way, aside + bias)
            crowding, converging = crowding + near, converging - near * leftward * aside
            if grouped:
                lagging += select(seen, near * load(w.body.lag, j), 0)
            thick = near * inverse * (1 - LANE_SHARE * against)
            front, flank = front + thick * ahead, flank + thick * aside
            j += WIDTH
    work.push_x[k], work.push_y[k], work.urge[k], work.crowding[k] = totals(fx, fy, urge, crowding)
    work.front[k], work.flank[k], work.converging[k], work.mixing[k] = totals(
        front, flank, converging, mixing
    )
    work.way[k], work.lagging[k] = least(way), total(lagging) if grouped else f32(0)
    if stands and p.making_room > 0:
        ux, uy = standing_velocity(w, i, yield_x, yield_y, work.mixing[k], step)
        work.fx[k] += ux * (p.mass / p.relaxation_time)
        work.fy[k] += uy * (p.mass / p.relaxation_time)


@inline
def integrate(w: World, work: Work, i: int, k: int) -> None:
    """Drive, group force and the new velocity, for WIDTH people."""
    p, now = w.model, w.now
    vx, vy, ex, ey = load(now.vx, i), load(now.vy, i), load(work.hx, k), load(work.hy, k)
    free, impatience = load(work.free, k), load(now.impatience, i)
    crowding, poise, front = load(work.crowding, k), load(work.poise, k), load(work.front, k)
    room, level = forces.elbow_room(p, crowding), load(w.body.speed, i)
    turn = forces.precedence(p, load(w.body.lag, i), load(work.lagging, k), crowding, poise)
    speed = forces.walking_speed(p, free, load(work.way, k), (1 + load(w.body.haste, i)) * turn)
    press = forces.pressure(free, speed, crowding, impatience)
    forward, left = forces.desired_velocity(
        free,
        speed - p.surge * press * (front - poise * fmin(front, 0)),
        forces.sidestep(p, free, speed, load(work.urge, k), room)
        - forces.spreading(p, load(work.mixing, k)) * press * load(work.flank, k),
    )

    dx, dy = load(work.focus_x, k), load(work.focus_y, k)
    pull, comfort = load(w.body.pull, i), load(w.body.comfort, i) * 0.5 * (1 + room)
    distance = sqrt(dx * dx + dy * dy)
    inverse = 1 / fmax(distance, TINY)
    ahead, aside = (dx * ex + dy * ey) * inverse, (dy * ex - dx * ey) * inverse
    leeway = forces.elbow_room(p, crowding + poise * (1 + crowding))  # at twice the density
    willing = forces.willingness(p, leeway, impatience, load(work.wall, k), distance - comfort)
    drag = forces.vision(p, ahead) * willing * select(pull > 0, 1, p.centre_waits)
    drag = select((distance > 0) & (free > 0), drag, 0)
    tug = forces.belonging(p, pull, distance, comfort) * speed / fmax(level, TINY)

    rate, per_mass = f32(1) / p.relaxation_time, f32(1) / p.mass
    forward = forward * rate + tug * ahead * select(ahead < 0, willing, 1)
    forward = fmin(forward, p.hurry * free * rate)
    left = left * rate + tug * aside
    reserve = forces.reserve(p, impatience, load(work.converging, k), crowding)
    push_x, push_y = reserve * load(work.push_x, k), reserve * load(work.push_y, k)
    onward = poise * fmax(push_x * ex + push_y * ey, 0)
    fx, fy = load(work.fx, k) + push_x - onward * ex, load(work.fy, k) + push_y - onward * ey
    ax = forward * ex - left * ey - vx * rate + fx * per_mass
    ay = forward * ey + left * ex - vy * rate + fy * per_mass
    top = forces.top_speed(p, level)
    vx, vy = forces.accelerate(p, vx, vy, ax, ay, drag, load(work.added, k), top)
    progress = vx * load(w.next.ex, i) + vy * load(w.next.ey, i)
    store(w.next.impatience, i, forces.lose_patience(p, impatience, progress, free))
    store(w.next.vx, i, vx)
    store(w.next.vy, i, vy)
    store(w.next.x, i, load(now.x, i) + vx * p.dt)
    store(w.next.y, i, load(now.y, i) + vy * p.dt)
