"""One step for a range of slots, with a person in each SIMD lane. The twin of kernels/step.cu."""

import numpy as np
from numpy import float32 as f32

from gpucrowd.engine.constants import AT_EXIT, TINY
from gpucrowd.engine.cpu import forces
from gpucrowd.engine.cpu.escalators import carry
from gpucrowd.engine.cpu.lists import LIST_PLACES, LISTED, Lists, Nearby, Places, clear
from gpucrowd.engine.cpu.memory import lowest_bit, on_stack
from gpucrowd.engine.cpu.neighbours import Sums, Walkers, sum_neighbours
from gpucrowd.engine.cpu.occlusion import OCCLUDER_PLACES, Occluders
from gpucrowd.engine.cpu.packed import CpuWorld
from gpucrowd.engine.cpu.simd import (
    WIDTH,
    Vec,
    any_of,
    bits,
    fabs,
    first,
    fmax,
    fmin,
    load,
    select,
    sqrt,
    store,
)
from gpucrowd.engine.cpu.standing import standing_velocity
from gpucrowd.engine.cpu.surroundings import Surroundings, sum_walls
from gpucrowd.engine.cpu.walls import move
from gpucrowd.jit import inline
from gpucrowd.navigation.lookup import locate, pace_at
from gpucrowd.navigation.records import BINS


@inline
def step_slots(w: CpuWorld, begin: int, end: int, step: int) -> None:
    places, own = on_stack(Places, WIDTH), on_stack(Walkers, WIDTH)
    lists, near = on_stack(Lists, LIST_PLACES), on_stack(Nearby, LISTED)
    occluders = on_stack(Occluders, OCCLUDER_PLACES)
    clear(lists, near)
    for i in range(begin, end, WIDTH):
        orient(w, places, own, i, end)
        walls = sum_walls(w, places, lists, near, occluders, i, step)
        sums = sum_neighbours(w, places, lists, own, occluders, walls.occluders, i, step)
        vx, vy = integrate(w, places, own, walls, sums, i, step)
        reach = (fabs(vx) + fabs(vy)) * w.model.dt * f32(w.schedule.notice) + AT_EXIT
        special = (walls.nearest < reach) | (load(w.body.remaining, i) < 0)
        lanes = bits(first(end - i) & (special | (load(places.cell, 0) < 0)))
        if w.terrain.escalators > 0:
            lanes |= carry(w, i, end, sums.way, step)
        while lanes:
            lane, lanes = lowest_bit(lanes), lanes & (lanes - 1)
            j = i + lane
            if places.cell[lane] >= 0:
                move(w, j, places.cell[lane], step, w.body.remaining[j] < 0)
            else:
                w.body.beyond[j] += sqrt(w.next.vx[j] ** 2 + w.next.vy[j] ** 2) * w.model.dt


@inline
def orient(w: CpuWorld, places: Places, own: Walkers, base: int, end: int) -> None:
    """Looks up each lane's cell, heading, way and companion, for the WIDTH slots from `base` on."""
    for lane in range(WIDTH):
        i, places.cell[lane], places.segments[lane], own.pace[lane] = base + lane, -1, 0, 1
        own.stepped[lane] = own.focus_x[lane] = own.focus_y[lane] = 0
        if i >= end or w.body.beyond[i] > 0:
            continue
        x, y, floor, focus = w.now.x[i], w.now.y[i], w.body.floor[i], w.body.focus[i]
        cell, u, _ = locate(w.grid, floor, x, y)
        places.cell[lane], places.strip[lane] = cell, np.int32(u * f32(BINS))
        places.segments[lane] = w.grid.segment_start[cell + 1] - w.grid.segment_start[cell]
        own.stepped[lane] = w.terrain.stepped[floor]
        own.focus_x[lane], own.focus_y[lane] = w.now.x[focus] - x, w.now.y[focus] - y
        if w.zones.total > 0:
            own.pace[lane] = pace_at(w.zones, cell, x, y)
        way = max(w.body.way[i], 0)
        own.back[lane], region = w.ways.back[way], w.ways.region[way]
        own.first_way[lane] = w.regions.way_start[region]
        own.end_way[lane] = w.regions.way_start[region + 1]
    ex, ey = load(w.next.ex, base), load(w.next.ey, base)
    sine = select(load(places.cell, 0) >= 0, load(w.body.veer, base), 0)
    cosine = sqrt(1 - sine * sine)
    store(own.hx, 0, ex * cosine - ey * sine)
    store(own.hy, 0, ey * cosine + ex * sine)


@inline
def wall_force(w: CpuWorld, own: Walkers, walls: Surroundings, i: int) -> tuple[Vec, Vec]:
    """The walls' force.

    Their repulsion steers walkers rather than brakes them, and is less on steps.
    """
    p, ex, ey = w.model, load(w.next.ex, i), load(w.next.ey, i)
    braking = p.wall_steering * fmin(walls.soft_x * ex + walls.soft_y * ey, 0)
    shy = select(load(w.body.free, i) > 0, 1 - p.handrail * load(own.stepped, 0), 0)
    return (
        walls.hard_x + shy * (walls.soft_x - braking * ex),
        walls.hard_y + shy * (walls.soft_y - braking * ey),
    )


@inline
def integrate(
    w: CpuWorld, places: Places, own: Walkers, walls: Surroundings, sums: Sums, i: int, step: int
) -> tuple[Vec, Vec]:
    """Adds the drive and the group force, and writes the new motion to `next`.

    Returns the velocity.
    """
    p, now, inside = w.model, w.now, load(places.cell, 0) >= 0
    fx, fy = wall_force(w, own, walls, i)
    fx, fy = fx + sums.fx, fy + sums.fy
    stands = inside & (load(w.next.ex, i) == 0) & (load(w.next.ey, i) == 0)
    if p.making_room > 0 and any_of(stands):
        ux, uy = standing_velocity(w, i, sums.yield_x, sums.yield_y, sums.mixing, step)
        fx += select(stands, ux * (p.mass / p.relaxation_time), 0)
        fy += select(stands, uy * (p.mass / p.relaxation_time), 0)

    vx, vy, ex, ey = load(now.vx, i), load(now.vy, i), load(own.hx, 0), load(own.hy, 0)
    level, impatience = load(w.body.speed, i), load(now.impatience, i)
    free, poise = select(inside, load(w.body.free, i), level), p.stair_poise * load(own.stepped, 0)
    crowding, front, room = sums.crowding, sums.front, forces.elbow_room(p, sums.crowding)
    turn = forces.precedence(p, load(w.body.lag, i), sums.lagging, crowding, poise)
    speed = forces.walking_speed(p, free, sums.way, (1 + load(w.body.haste, i)) * turn)
    press = forces.pressure(free, speed, crowding, impatience)
    forward, left = forces.desired_velocity(
        free,
        speed - p.surge * press * (front - poise * fmin(front, 0)),
        forces.sidestep(p, free, speed, sums.urge, room)
        - forces.spreading(p, sums.mixing) * press * sums.flank,
    )

    dx, dy = load(own.focus_x, 0), load(own.focus_y, 0)
    pull, comfort = load(w.body.pull, i), load(w.body.comfort, i) * 0.5 * (1 + room)
    distance = sqrt(dx * dx + dy * dy)
    inverse = 1 / fmax(distance, TINY)
    ahead, aside = (dx * ex + dy * ey) * inverse, (dy * ex - dx * ey) * inverse
    leeway = forces.elbow_room(p, crowding + poise * (1 + crowding))  # at twice the density
    willing = forces.willingness(p, leeway, impatience, walls.wall, distance - comfort)
    drag = forces.vision(p, ahead) * willing * select(pull > 0, 1, p.centre_waits)
    drag = select((distance > 0) & (free > 0), drag, 0)
    tug = forces.belonging(p, pull, distance, comfort) * speed / fmax(level, TINY)

    rate, per_mass = f32(1) / p.relaxation_time, f32(1) / p.mass
    forward = forward * rate + tug * ahead * select(ahead < 0, willing, 1)
    forward = fmin(forward, p.hurry * free * rate)
    left = left * rate + tug * aside
    kept = forces.repulsion_share(p, impatience, sums.converging, crowding)
    push_x, push_y = kept * sums.push_x, kept * sums.push_y
    onward = poise * fmax(push_x * ex + push_y * ey, 0)
    fx, fy = fx + push_x - onward * ex, fy + push_y - onward * ey
    ax = forward * ex - left * ey - vx * rate + fx * per_mass
    ay = forward * ey + left * ex - vy * rate + fy * per_mass
    top = forces.top_speed(p, level)
    vx, vy = forces.accelerate(p, vx, vy, ax, ay, drag, walls.added + sums.added, top)
    progress = vx * load(w.next.ex, i) + vy * load(w.next.ey, i)
    store(w.next.impatience, i, forces.lose_patience(p, impatience, progress, free))
    store(w.next.vx, i, vx)
    store(w.next.vy, i, vy)
    store(w.next.x, i, load(now.x, i) + vx * p.dt)
    store(w.next.y, i, load(now.y, i) + vy * p.dt)
    return vx, vy
