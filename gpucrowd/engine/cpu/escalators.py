"""The speed on slopes, and how escalators carry people. The twin of kernels/escalators.cuh."""

from typing import NamedTuple

import numpy as np
from numpy import float32 as f32
from numpy.typing import NDArray

from gpucrowd.engine.constants import BOARDING_REACH, ESCALATOR_CREDIT, RIDING_GAP
from gpucrowd.engine.cpu.memory import atomic_add, on_stack
from gpucrowd.engine.cpu.simd import WIDTH, Vec, fmax, fmin, sqrt, store
from gpucrowd.engine.state import World
from gpucrowd.jit import i64, inline
from gpucrowd.navigation.records import BOARDING_GAP


class Headways(NamedTuple):
    way: NDArray[np.float32]


@inline
def is_running(w: World, floor: int, step: int) -> bool:
    return f32(step) * w.model.dt < w.terrain.stops_at[floor]


@inline
def free_speed(w: World, i: int, ex: f32, ey: f32, step: int) -> f32:
    """Slot i's horizontal free speed in the direction e.

    On a slope it blends the level speed, across the slope, with the climbing speed along it.
    """
    floor, person, level = w.body.floor[i], w.body.person[i], w.body.speed[i]
    sx, sy = w.terrain.slope_x[floor], w.terrain.slope_y[floor]
    if sx == 0 and sy == 0:
        return level
    if is_running(w, floor, step):
        return sqrt(w.terrain.belt_x[floor] ** 2 + w.terrain.belt_y[floor] ** 2)
    grade = sx * ex + sy * ey
    climbing = w.terrain.speed_up[floor] if grade > 0 else w.terrain.speed_down[floor]
    if climbing > 0:
        climbing = fmin(climbing, level)
    elif w.terrain.stepped[floor]:
        climbing = w.people.speed_up[person] if grade > 0 else w.people.speed_down[person]
    else:
        climbing = level
    share = grade * grade / (sx * sx + sy * sy)
    return (level + share * (climbing - level)) / sqrt(f32(1) + grade * grade)


@inline
def close_up_to_board(w: World, i: int, step: int) -> None:
    """Lets people step onto an escalator closer together than they walk, while it has room."""
    way = w.body.way[i]
    if way < 0 or w.ways.flight[way] < 0 or not is_running(w, w.ways.flight[way], step):
        return
    if w.body.remaining[i] < w.ways.half[way] + BOARDING_REACH:
        room = fmax(f32(1) + w.traffic.credit[way] / ESCALATOR_CREDIT, 0)
        w.body.haste[i] = room * room * w.model.time_gap / f32(BOARDING_GAP) - f32(1)


@inline
def count_ride(w: World, i: int, floor: int, mx: f32, my: f32) -> None:
    """Counts a ride if slot i leaves an escalator's far end, and notes how they enter `floor`."""
    terrain, person, left = w.terrain, w.body.person[i], w.body.floor[i]
    along = terrain.belt_x[left] * mx + terrain.belt_y[left] * my
    if along != 0 and along * w.agents.boarded[person] >= 0:
        atomic_add(w.tally.entered, left, 1)
    w.agents.boarded[person] = terrain.belt_x[floor] * mx + terrain.belt_y[floor] * my


@inline
def carry(w: World, base: int, end: int, headway: Vec, step: int) -> int:
    """Moves an escalator's riders with its belt, up to whoever stands in their way.

    Returns a bit for each of the WIDTH slots from `base` on, set for a rider.
    """
    headways, lanes, now, after = on_stack(Headways, WIDTH), i64(0), w.now, w.next
    store(headways.way, 0, headway)
    for i in range(base, min(base + WIDTH, end)):
        floor, lane = w.body.floor[i], i - base
        if w.body.beyond[i] == 0 and is_running(w, floor, step):
            bx, by = w.terrain.belt_x[floor], w.terrain.belt_y[floor]
            speed = sqrt(bx * bx + by * by)
            ux, uy = bx / speed, by / speed
            walked, aside = after.vx[i] * ux + after.vy[i] * uy, after.vy[i] * ux - after.vx[i] * uy
            along = fmin(fmax(walked, speed * headways.way[lane] / RIDING_GAP), speed)
            after.vx[i], after.vy[i] = along * ux - aside * uy, along * uy + aside * ux
            after.x[i] = now.x[i] + after.vx[i] * w.model.dt
            after.y[i] = now.y[i] + after.vy[i] * w.model.dt
            lanes |= i64(1) << lane
    return lanes
