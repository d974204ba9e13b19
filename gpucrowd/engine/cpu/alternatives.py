"""How a party picks among the legs of a stage, and when it changes to a shorter queue.

The twin of kernels/alternatives.cuh.
"""

from typing import NamedTuple

import numpy as np
from numpy import float32 as f32

from gpucrowd.engine.constants import (
    COUNTS,
    FAR,
    FREE_DETOUR,
    GAIN_SECONDS,
    GAIN_SHARE,
    GUESTS,
    LEG_RESOLVE_SECONDS,
    LONGEST_STAY,
    NEARING,
    NO_WAY,
    OUTWARD,
    QUEUE_TAIL,
    QUEUING,
    RECONSIDER_TIME,
    RESOLVE_SECONDS,
    TIE_BREAK,
    WALKING,
)
from gpucrowd.engine.cpu.activity import is_door, way_inward
from gpucrowd.engine.cpu.choice import Party, at_stage, reroute, set_target, slot_at, wish_of
from gpucrowd.engine.cpu.options import Option, best_option, choose_way, no_option, own_table, weigh
from gpucrowd.engine.cpu.rng import uniform
from gpucrowd.engine.cpu.simd import fmax, fmin, sqrt
from gpucrowd.engine.cpu.steer import keep_track
from gpucrowd.engine.state import World
from gpucrowd.jit import i64, inline, subroutine
from gpucrowd.navigation.records import WALKING_SPEED
from gpucrowd.people.population import QUICKEST


class Verdict(NamedTuple):
    """The outcome of comparing a stage's legs."""

    leg: int  # the best; -1: none can be reached
    gain: f32  # s that it saves over the party's present leg
    wait: f32  # s of waiting at the present leg


@subroutine
def goal_of(w: World, i: int, leg: int) -> int:
    """The goal of a leg. A door is passed from the side that is nearer, however long its queue."""
    goal, table = i64(w.journeys.goal[leg]), own_table(w, i) & ~1
    if goal < 0 or not is_door(w, goal):
        return goal
    front = best_option(w, i, table, goal, no_option()).time
    return goal + i64(best_option(w, i, table, goal + 1, no_option()).time < front)


@subroutine
def time_of(w: World, i: int, leg: int, live: int) -> f32:
    """The time to a leg's goal, with the queues on the way if `live` is 1."""
    journeys, goal, part = w.journeys, goal_of(w, i, leg), w.journeys.part[leg]
    if goal < 0:
        return f32(np.inf)
    if part >= 0 and way_inward(w, i, part) >= 0:
        dx, dy = journeys.x[leg] - w.now.x[i], journeys.y[leg] - w.now.y[i]
        return sqrt(dx * dx + dy * dy) / f32(WALKING_SPEED)
    return best_option(w, i, own_table(w, i) & ~1 | live, goal, no_option()).time


@inline
def wait_of(w: World, i: int, leg: int, walk: f32, size: int) -> f32:
    """The seconds that the queue or the crowd at a leg's goal adds to the walk.

    `size` is that of the party, which does not wait for itself.
    """
    activity, journeys, person = w.activity, w.journeys, w.body.person[i]
    point, area = w.goals.point[journeys.goal[leg]], journeys.area[leg]
    own = size if leg == activity.leg[person] else 0
    if point >= 0:
        ahead = max(w.service.expected[point] - own, 0)
        if activity.doing[person] == QUEUING and activity.point[person] == point:
            ahead = activity.rank[person]
        return f32(ahead) * w.points.mean[point]
    wait = time_of(w, i, leg, i64(1)) - walk
    if 0 <= area < journeys.places:
        others = max(activity.guests[COUNTS * area + GUESTS] - own, 0)
        crowded = f32(others) / f32(journeys.capacity[area])
        wait += crowded * fmin(journeys.stay[leg], LONGEST_STAY)
    return wait


@subroutine
def best_leg(w: World, i: int, size: int) -> Verdict:
    """The best leg of slot i's stage, for a party of this size.

    Among legs that are about equally near, only their waits count.
    """
    stage, own = i64(w.activity.stage[w.body.person[i]]), w.activity.leg[w.body.person[i]]
    end, nearest = i64(w.journeys.end[stage]), f32(np.inf)
    for leg in range(stage, end):
        nearest = fmin(nearest, time_of(w, i, leg, i64(0)))
    if end == stage + 1 or nearest == np.inf:
        return Verdict(stage if nearest < np.inf else i64(-1), f32(0), f32(0))
    best, least, own_time, own_wait = i64(-1), f32(np.inf), f32(np.inf), f32(0)
    for leg in range(stage, end):
        walk = time_of(w, i, leg, i64(0))
        if walk < np.inf:
            wait = wait_of(w, i, leg, walk, size)
            time = (
                fmax(walk, nearest + FREE_DETOUR)
                + wait
                + TIE_BREAK * uniform(~w.schedule.seed, leg, 0)
            )
            best, least = (leg, time) if time < least else (best, least)
            own_time, own_wait = (time, wait) if leg == own else (own_time, own_wait)
    return Verdict(best, own_time - least, own_wait)


@inline
def change_leg(w: World, party: Party, i: int, size: int, step: int) -> None:
    """Moves the party to the best leg of its stage, if that saves enough time."""
    activity, stage = w.activity, w.activity.stage[w.body.person[i]]
    leg, gain, wait = best_leg(w, i, size)
    if leg < 0 or gain <= GAIN_SECONDS + GAIN_SHARE * wait:
        return
    activity.chosen[stage] = leg
    for member in range(party.begin, party.end):
        j = slot_at(w, party, member)
        if j >= 0 and time_of(w, j, leg, i64(0)) < np.inf:
            person = w.body.person[j]
            activity.doing[person], activity.leg[person], activity.switched[person] = (
                WALKING,
                leg,
                1,
            )
            activity.nearest[person] = FAR
            w.agents.resolved[person] = step + np.int32(LEG_RESOLVE_SECONDS / w.model.dt)
            set_target(w, j, goal_of(w, j, leg))
    reroute(w, at_stage(party, stage), step)


@inline
def change_route(w: World, party: Party, i: int, step: int) -> None:
    """Takes the party out of its queue and onto another way, if that saves enough time.

    This is for a queue that is no stage of its journey: one that lies on the way, or at an exit.
    """
    activity, person, table = w.activity, w.body.person[i], own_table(w, i) | 1
    point, target, any_exit = (
        activity.point[person],
        i64(w.body.target[i]),
        wish_of(w, i) == QUICKEST,
    )
    held = weigh(w, i, table, i64(w.body.way[i]), target)
    behind = f32(w.service.expected[point] - activity.rank[person]) * w.points.mean[point]
    held = Option(held.time - behind, held.way, held.exit, held.distance)
    best = best_option(w, i, table, i64(QUICKEST) if any_exit else target, held)
    margin = GAIN_SECONDS + GAIN_SHARE * (w.service.wait[point] - behind)
    if best.time + margin >= held.time or not (w.people.sees_queues[person] or best.exit != target):
        return
    for member in range(party.begin, party.end):
        j = slot_at(w, party, member)
        if j >= 0:
            activity.doing[w.body.person[j]], activity.switched[w.body.person[j]] = WALKING, 1
            w.agents.resolved[w.body.person[j]] = step + np.int32(RESOLVE_SECONDS / w.model.dt)
            set_target(w, j, best.exit)
            w.body.way[j] = NO_WAY  # so that they do not hold on to it
            choose_way(w, j, best.way, i64(NO_WAY), step)


@inline
def reconsider_leg(w: World, party: Party, step: int) -> None:
    """Now and then, lets a party look for a quicker leg or a shorter queue.

    All its members must still be before the same stage and check. Only the last in a queue leave
    it.
    """
    activity, i, size, at_the_tail = w.activity, i64(-1), 0, False
    for member in range(party.begin, party.end):
        j = slot_at(w, party, member)
        if j < 0:
            continue
        person, first = w.body.person[j], w.body.person[j if i < 0 else i]
        if activity.doing[person] > NEARING or activity.stage[person] != activity.stage[first]:
            return
        if activity.checks[person] != activity.checks[first]:
            return
        size, i = size + 1, j if i < 0 else i
        if activity.doing[person] == QUEUING:
            at_the_tail |= (
                activity.rank[person] >= w.service.length[activity.point[person]] - QUEUE_TAIL
            )
            if activity.doing[first] != QUEUING or activity.rank[person] < activity.rank[first]:
                i = j
    if i < 0 or w.body.way[i] < 0 or f32(step) * w.model.dt < w.body.delay[i]:
        return
    person = w.body.person[i]
    stage, queuing = activity.stage[person], activity.doing[person] == QUEUING
    several = stage != OUTWARD and w.journeys.end[stage] > stage + 1
    draw = uniform(~w.schedule.seed, person, step)
    if queuing:
        looks = at_the_tail and activity.rank[person] > 0 and draw < 0.5
    else:
        looks = several and draw * RECONSIDER_TIME < w.tally.interval
        looks &= not (activity.switched[person] and step < w.agents.resolved[person])
    if not looks:
        return
    for member in range(party.begin, party.end):
        j = slot_at(w, party, member)
        if j >= 0:
            keep_track(w, j, step)
    if queuing and not (
        stage != OUTWARD and w.goals.point[w.body.target[i]] == activity.point[person]
    ):
        change_route(w, party, i, step)
    elif several:
        change_leg(w, party, i, size, step)
