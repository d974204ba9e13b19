"""Keeps the queue at a service point, in an update: who is in it, and when each may pass.

A service begins by the clock as the one before ends. So the steps that people take to move up are
part of it, as in the rates that are published for turnstiles. The twin of kernels/service.cu.
"""

import numpy as np
from numpy import float32 as f32

from gpucrowd.engine.constants import (
    BOARDING,
    CENTILES,
    FAR,
    GIVING_WAY,
    MOST_JOINING,
    MOST_OVERDUE,
    MOVING_UP,
    OVERTAKEN,
    PROGRESSED,
    QUEUE_GAP,
    QUEUE_HEAD,
    QUEUING,
    SERVICE_LAG,
)
from gpucrowd.engine.cpu.gates import is_shut
from gpucrowd.engine.cpu.rng import uniform
from gpucrowd.engine.cpu.simd import fmax, fmin, sqrt
from gpucrowd.engine.state import World
from gpucrowd.jit import i64, inline
from gpucrowd.navigation.records import QUEUE_PITCH


@inline
def link(w: World, point: int, before: int, person: int) -> None:
    """Puts someone after `before` in a queue, or first if that is -1."""
    if before < 0:
        w.service.first[point] = person
    else:
        w.activity.next[before] = person


@inline
def drop_departed(w: World, point: int, time: f32) -> int:
    """Drops from a queue those who have passed or gone elsewhere, and returns the last of the rest.

    Whoever is stuck behind the next in turn, as in a narrow lane, changes turns with them.
    """
    activity, earlier, last, person = w.activity, i64(-1), i64(-1), i64(w.service.first[point])
    while person >= 0:
        after = i64(activity.next[person])
        if activity.doing[person] != QUEUING:
            if activity.due[person] <= time:
                w.service.free_at[point] = fmax(w.service.free_at[point], activity.due[person])
            activity.point[person] = -1
            link(w, point, last, after)
        elif (
            earlier >= 0
            and activity.hindered[last] >= OVERTAKEN
            and activity.side[last] == activity.side[person]
            and activity.distance[person] < activity.distance[last] - QUEUE_GAP
        ):
            link(w, point, earlier, person)
            activity.next[person], activity.next[last], earlier = last, after, person
            activity.due[person] = activity.due[last] = FAR
        else:
            earlier, last = last, person
        person = after
    return last


@inline
def is_nearer(w: World, person: int, other: int) -> bool:
    own, theirs = w.activity.distance[person], w.activity.distance[other]
    return own < theirs or (own == theirs and person < other)


@inline
def let_nearest_go(w: World, point: int, time: f32) -> None:
    """Lets the nearest go first, if the first in line is overdue and cannot get to the point."""
    activity, first = w.activity, i64(w.service.first[point])
    if first < 0 or activity.hindered[first] < OVERTAKEN or time < activity.due[first] + OVERTAKEN:
        return
    chosen, before_it, before, person = first, i64(-1), first, i64(activity.next[first])
    while person >= 0:
        if is_nearer(w, person, chosen):
            chosen, before_it = person, before
        before, person = person, i64(activity.next[person])
    if chosen != first:
        activity.next[before_it], activity.next[chosen] = activity.next[chosen], first
        activity.due[chosen] = activity.due[first] = FAR
        w.service.first[point] = chosen
        w.service.free_at[point] = fmax(w.service.free_at[point], time - activity.lasts[chosen])


@inline
def add_newcomers(w: World, point: int, last: int, step: int) -> int:
    """Appends the newcomers to a queue, nearest first, and returns how many are left over."""
    activity, service, time = w.activity, w.service, f32(step) * w.model.dt
    for _ in range(MOST_JOINING):
        chosen, before_it, before, person = i64(-1), i64(-1), i64(-1), i64(service.newcomer[point])
        while person >= 0:
            if chosen < 0 or is_nearer(w, person, chosen):
                chosen, before_it = person, before
            before, person = person, i64(activity.next[person])
        if chosen < 0:
            break
        if before_it < 0:
            service.newcomer[point] = activity.next[chosen]
        else:
            activity.next[before_it] = activity.next[chosen]
        link(w, point, last, chosen)
        activity.next[chosen], last = -1, chosen
        activity.doing[chosen], activity.point[chosen], activity.due[chosen] = QUEUING, point, FAR
        activity.ready[chosen] = time + activity.distance[chosen] / w.people.speed[chosen]
        earlier = activity.since[chosen] if activity.switched[chosen] else FAR
        activity.since[chosen] = fmin(activity.ready[chosen], earlier)
        activity.switched[chosen], activity.hindered[chosen], activity.lasts[chosen] = 0, 0, 0
        w.body.slack[w.agents.slot[chosen]] = 0
        if w.points.gate[point] >= 0:
            share = uniform(w.schedule.seed, chosen, -1 - activity.checks[chosen])
            activity.lasts[chosen] = service.centiles[
                service.law[point] + np.int32(share * CENTILES)
            ]
    left, person = 0, i64(service.newcomer[point])
    while person >= 0:
        left, person = left + 1, i64(activity.next[person])
    service.newcomer[point] = -1
    return left


@inline
def time_the_gate(w: World, point: int, step: int) -> None:
    """Sets when each person in a gate's queue may pass, one service after another."""
    activity, service, time = w.activity, w.service, f32(step) * w.model.dt
    shut, person, overdue = is_shut(w.gates, w.points.gate[point], step), service.first[point], 0
    if shut:
        service.free_at[point] = time + w.tally.interval
    free_at = service.free_at[point]
    while person >= 0:
        if shut or activity.due[person] > time:
            activity.due[person] = fmax(free_at, activity.ready[person]) + activity.lasts[person]
            if not shut and person == service.first[point] and activity.ready[person] <= time:
                w.progress.status[PROGRESSED] = step
        overdue += activity.due[person] <= time
        lag = SERVICE_LAG if overdue < MOST_OVERDUE else f32(0)
        free_at = fmax(fmax(free_at, activity.due[person]), time - lag)
        person = activity.next[person]


@inline
def places_of(w: World, lift: int, person: int) -> int:
    """The places that someone takes in a lift's car."""
    places = w.lifts.wheelchair_places[lift] if w.journeys.wheelchair[person] else 1
    return i64(min(places, w.lifts.capacity[lift]))


@inline
def time_the_landing(w: World, point: int) -> None:
    """Sets when each person in a landing's queue may board.

    It is FAR unless a car is coming that has room for them.
    """
    activity, cars, lift, person = w.activity, w.cars, w.points.lift[point], w.service.first[point]
    coming = cars.doing[lift] == BOARDING and cars.point[lift] == point
    due, load = cars.clock[lift], i64(cars.load[lift])
    while person >= 0:
        due, load = due + w.lifts.boarding_time[lift], load + places_of(w, lift, person)
        activity.due[person] = due if coming and load <= w.lifts.capacity[lift] else FAR
        person = activity.next[person]


@inline
def holding_distance(rank: int, along: f32, breadth: f32) -> f32:
    """How near to the point people may come if they wait off its line, at about 2 people/m²."""
    return fmin(along, f32(0.8) + fmax(f32(0.8) * sqrt(f32(rank)), f32(0.5) * f32(rank) / breadth))


@inline
def line_up(w: World, point: int, time: f32) -> int:
    """Sets each person's rank and their place on the line, and returns the length of the queue."""
    activity, service, lines = w.activity, w.service, w.points.line_start
    person, rank, ahead, behind = i64(service.first[point]), i64(0), f32(0), f32(0)
    jammed = person >= 0 and activity.due[person] + OVERTAKEN < time  # then nobody presses on
    service.reach[2 * point] = service.reach[2 * point + 1] = 0
    while person >= 0:
        side, radius = activity.side[person], w.people.radius[person]
        own, other = (ahead, behind) if side == 0 else (behind, ahead)
        moves_up = activity.due[person] <= time + MOVING_UP and not jammed
        if own == 0 and not moves_up:
            own = GIVING_WAY if other > 0 else QUEUE_GAP if w.points.lift[point] >= 0 else own
        along = own + radius if own > 0 else f32(0)
        own = own if moves_up and own == 0 else along + radius + QUEUE_GAP
        ahead, behind = (own, other) if side == 0 else (other, own)
        activity.rank[person], activity.along[person] = rank, along
        waited = np.int32(f32(1000) * (time - activity.since[person] - activity.lasts[person]))
        service.longest_wait[point] = max(service.longest_wait[point], waited)
        line, region = 2 * point + side, w.mesh.region[w.body.triangle[w.agents.slot[person]]]
        on_line = fmin(own, f32(QUEUE_PITCH) * f32(lines[line + 1] - lines[line] - 1))
        service.reach[line] = fmax(on_line, holding_distance(rank, own, w.regions.breadth[region]))
        person, rank = i64(activity.next[person]), rank + 1
    return rank


@inline
def serve(w: World, point: int, step: int) -> None:
    """Updates the queue at a service point."""
    activity, service, time = w.activity, w.service, f32(step) * w.model.dt
    others = add_newcomers(w, point, drop_departed(w, point, time), step)
    let_nearest_go(w, point, time)
    first = service.first[point]
    if first >= 0 and activity.ready[first] > time:  # they are still walking up
        ready = time + activity.distance[first] / w.people.speed[first]
        ready = (
            ready if activity.distance[first] > QUEUE_HEAD else fmin(ready, activity.ready[first])
        )
        if activity.since[first] == activity.ready[first]:
            activity.since[first] = ready
        activity.ready[first] = ready
    if w.points.gate[point] >= 0:
        time_the_gate(w, point, step)
    else:
        time_the_landing(w, point)
    length = service.length[point] = line_up(w, point, time)
    service.expected[point], service.coming[point] = length + others + service.coming[point], 0
    service.wait[point] = f32(service.expected[point]) * w.points.mean[point]
    if length > service.longest[point]:
        service.longest[point], service.longest_at[point] = length, time
