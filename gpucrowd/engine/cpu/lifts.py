"""Moves a lift's car in an update: it fetches those who have waited longest to its discharge level.

A car's clock keeps exact times, and people pass its doors at the first update after their time has
come. One thread moves all cars of a run, as two may let people out side by side. The twin of
kernels/lifts.cu.
"""

import numpy as np
from numpy import float32 as f32

from gpucrowd.engine.constants import (
    ALIGHTING,
    AT_THE_DOOR,
    BOARDING,
    FAR,
    HOLDING,
    IDLE,
    LONGEST_HOLD,
    NO_WAY,
    PAST,
    PROGRESSED,
    QUEUING,
    RIDING,
    SERVICE_LAG,
    UNDECIDED,
)
from gpucrowd.engine.cpu.activity import count_served, halt
from gpucrowd.engine.cpu.counting import count_floor_change
from gpucrowd.engine.cpu.service import places_of
from gpucrowd.engine.cpu.simd import fabs, fmax, fmin
from gpucrowd.engine.state import World
from gpucrowd.jit import i64, inline
from gpucrowd.navigation.lookup import cell_of
from gpucrowd.navigation.records import BINS


@inline
def set_off(w: World, lift: int, point: int, doing: int, departs: f32) -> None:
    """Sends a car to a landing's service point for BOARDING, or back from it for ALIGHTING."""
    cars, home, away = w.cars, w.lifts.height[lift], w.points.height[point]
    cars.start[lift], cars.end[lift] = (home, away) if doing == BOARDING else (away, home)
    cars.doing[lift], cars.point[lift], cars.departs[lift] = doing, point, departs
    cars.clock[lift] = departs + w.points.ride[point] + w.lifts.door_time[lift]


@inline
def answer_a_call(w: World, lift: int, time: f32) -> None:
    """Sends an idle car to the landing whose first in line has waited longest, if anybody waits."""
    called, since = i64(-1), time
    for point in range(w.lifts.point_start[lift], w.lifts.point_start[lift + 1]):
        first = w.service.first[point]
        if first >= 0 and w.activity.ready[first] <= since:
            called, since = i64(point), w.activity.ready[first]
    if called >= 0:
        departs = fmax(fmax(w.cars.clock[lift], since), time - w.tally.interval)
        set_off(w, lift, called, BOARDING, departs)


@inline
def put(w: World, i: int, floor: int, lift: int, depth: f32, aside: f32) -> None:
    """Moves slot i to `depth` metres before the discharge door, and `aside` from its middle.

    A negative depth is inside the car.
    """
    lifts, nx, ny = w.lifts, w.lifts.nx[lift], w.lifts.ny[lift]
    w.now.x[i] = lifts.x[lift] + depth * nx + aside * ny
    w.now.y[i] = lifts.y[lift] + depth * ny - aside * nx
    w.body.floor[i], w.body.triangle[i], w.body.remaining[i] = floor, -1, 0
    w.now.vx[i] = w.now.vy[i] = w.now.impatience[i] = w.body.strain[i] = 0


@inline
def has_room_for(w: World, lift: int, person: int) -> bool:
    """Whether the car has room for someone, and for their companions in the queue.

    Companions wait for a car that holds them all, if an empty one would.
    """
    activity, load, capacity = w.activity, w.cars.load[lift], w.lifts.capacity[lift]
    group, last, places = w.people.group[person], w.cars.first[lift], i64(0)
    if group >= 0 and last >= 0 and w.people.group[last] != group:
        for member in range(w.groups.member_start[group], w.groups.member_start[group + 1]):
            other = w.groups.member[member]
            if activity.doing[other] == QUEUING and activity.point[other] == activity.point[person]:
                places += places_of(w, lift, other)
    return load + (places if 0 < places <= capacity else places_of(w, lift, person)) <= capacity


@inline
def is_at_the_door(w: World, point: int, i: int) -> bool:
    points, dx, dy = w.points, w.now.x[i] - w.points.x[point], w.now.y[i] - w.points.y[point]
    before = dx * points.nx[point] + dy * points.ny[point]
    beside = fabs(dx * points.ny[point] - dy * points.nx[point]) - points.half[point]
    near = before > 0 and fmax(before, f32(2) * beside) < w.body.radius[i] + AT_THE_DOOR
    return near and w.body.floor[i] == points.floor[point]


@inline
def board(w: World, lift: int, step: int) -> None:
    """Takes in the first in line once they are at the door, or sets off if nobody more is due."""
    activity, cars, lifts, time = w.activity, w.cars, w.lifts, f32(step) * w.model.dt
    point, clock, load = cars.point[lift], cars.clock[lift], cars.load[lift]
    person = w.service.first[point]
    expected = (
        person >= 0
        and time < clock + lifts.boarding_time[lift] + LONGEST_HOLD
        and has_room_for(w, lift, person)
    )
    if not expected or (
        load > 0 and activity.distance[person] > HOLDING * w.people.speed[person] + 1
    ):
        departs = fmax(clock, time - w.tally.interval) + lifts.door_time[lift]
        set_off(w, lift, point, ALIGHTING, departs)
        return
    i, due = w.agents.slot[person], clock + lifts.boarding_time[lift]
    if time < due or not is_at_the_door(w, point, i):
        return
    activity.lasts[person] = lifts.boarding_time[lift]
    count_served(w, person, step)
    w.service.first[point], activity.point[person] = activity.next[person], -1
    activity.doing[person], activity.next[person], cars.first[lift] = (
        RIDING,
        cars.first[lift],
        person,
    )
    cars.load[lift] += places_of(w, lift, person)
    cars.clock[lift] = fmax(due, time - SERVICE_LAG)
    w.tally.entered[lifts.car[lift]] += 1

    abreast = np.int32(f32(4) * lifts.side[lift]) + 1  # the car fills from its back, 0.5 m apart
    depth = fmax(lifts.back[lift] - f32(0.5) * f32(load // abreast), lifts.front[lift])
    aside = f32(0.5) * f32(load % abreast) - lifts.side[lift]
    count_floor_change(w, i, lifts.car[lift], step)
    put(w, i, lifts.car[lift], lift, -depth, aside)
    halt(w, i, FAR)
    w.body.way[i], w.agents.home_until[person] = NO_WAY, 0


@inline
def is_free(w: World, lift: int, depth: f32, aside: f32, radius: f32) -> bool:
    """Whether someone can step out here. Those who stand about will make room."""
    lifts, grid, nx, ny = w.lifts, w.grid, w.lifts.nx[lift], w.lifts.ny[lift]
    x, y = lifts.x[lift] + depth * nx + aside * ny, lifts.y[lift] + depth * ny - aside * nx
    cell = cell_of(grid, lifts.floor[lift], x, y)
    for row in range(grid.row_start[cell], grid.row_start[cell + 1]):
        middle = i64(grid.row_cell[row])
        for j in range(w.sorting.start[(middle - 1) * BINS], w.sorting.start[(middle + 2) * BINS]):
            share = f32(0.3) if w.now.ex[j] == 0 and w.now.ey[j] == 0 else f32(0.8)
            if (w.now.x[j] - x) ** 2 + (w.now.y[j] - y) ** 2 < (
                share * (radius + w.body.radius[j])
            ) ** 2:
                return False
    return True


@inline
def alight(w: World, lift: int, step: int) -> None:
    """Lets the next rider out once there is room before the door. An empty car becomes idle."""
    cars, lifts, time, person = w.cars, w.lifts, f32(step) * w.model.dt, w.cars.first[lift]
    due = cars.clock[lift] + lifts.alighting_time[lift]
    if person >= 0 and time >= due:
        i, radius = w.agents.slot[person], w.people.radius[person]
        aside = fmin(fmax(lifts.half[lift] - radius, 0), f32(0.25))
        aside = aside if is_free(w, lift, radius, aside, radius) else -aside
        if not is_free(w, lift, radius, aside, radius):
            return
        count_floor_change(w, i, lifts.floor[lift], step)
        put(w, i, lifts.floor[lift], lift, radius, aside)
        w.now.vx[i], w.now.vy[i] = (
            w.body.speed[i] * lifts.nx[lift],
            w.body.speed[i] * lifts.ny[lift],
        )
        w.body.way[i], w.body.delay[i] = UNDECIDED, time
        w.activity.doing[person], w.activity.passed_at[person] = PAST, time
        cars.first[lift], cars.clock[lift] = w.activity.next[person], fmax(due, time - SERVICE_LAG)
        w.progress.status[PROGRESSED] = step
    if cars.first[lift] < 0:
        cars.trips[lift] += cars.load[lift] > 0
        cars.doing[lift], cars.load[lift] = IDLE, 0
        cars.clock[lift] += lifts.door_time[lift]


@inline
def move_car(w: World, lift: int, step: int) -> None:
    cars, time = w.cars, f32(step) * w.model.dt
    if time < cars.clock[lift]:
        w.progress.status[PROGRESSED] = step
    elif cars.doing[lift] == BOARDING:
        board(w, lift, step)
    elif cars.doing[lift] == ALIGHTING:
        alight(w, lift, step)
    else:
        answer_a_call(w, lift, time)
    begin, end = w.lifts.point_start[lift], w.lifts.point_start[lift + 1]
    wait = f32(0)  # the car serves all its doors in turn
    for point in range(begin, end):
        wait += w.service.wait[point]
    for point in range(begin, end):
        w.service.wait[point] = wait
