"""Compares the ways out of someone's region by the time that each promises.

The twin of kernels/options.cuh.
"""

from typing import NamedTuple

import numpy as np
from numpy import float32 as f32

from gpucrowd.engine.constants import (
    FOLLOW_LIMIT,
    GAIN_SECONDS,
    GAIN_SHARE,
    HISTORY,
    NEARING,
    NO_WAY,
    QUEUING,
    SHUT_DOOR,
    WALKING,
)
from gpucrowd.engine.cpu.activity import doing_of, part_of, queue_goal, stage_of, way_inward
from gpucrowd.engine.cpu.costs import exit_by, time_beyond, ways_beyond
from gpucrowd.engine.cpu.queues import time_to
from gpucrowd.engine.cpu.simd import fmax, fmin, sqrt
from gpucrowd.engine.state import World
from gpucrowd.jit import i64, inline, subroutine
from gpucrowd.navigation.lookup import path_to
from gpucrowd.navigation.records import WALKING_SPEED


class Option(NamedTuple):
    """One way toward one goal."""

    time: f32  # until the goal is reached; inf if the way does not lead there
    way: int
    exit: int  # the goal, which need not be an exit
    distance: f32  # to the way


@inline
def no_option() -> Option:
    return Option(f32(np.inf), i64(NO_WAY), i64(-1), f32(0))


@inline
def own_table(w: World, i: int) -> int:
    """Slot i's table of costs.

    `table & ~1` is their kind's table without queues, and `table | 1` the one with queues.
    """
    person = w.body.person[i]
    return 2 * w.people.kind[person] + w.people.sees_queues[person]


@inline
def time_by(w: World, table: int, way: int, exit: int, distance: f32, counted: bool) -> f32:
    """The time to a goal for someone `distance` from a way. If `counted`, they are in its queue."""
    walk = distance * w.regions.slowness[w.ways.region[way]]
    first = time_to(w, way, distance, counted) if table % 2 else walk
    return first + time_beyond(w, table, way, exit)


@subroutine
def weigh(w: World, i: int, table: int, way: int, exit: int) -> Option:
    """The option of one way to one goal.

    There is none unless the way leads out of slot i's region.
    """
    triangle = w.body.triangle[i]
    if way < 0 or exit < 0 or w.ways.region[way] != w.mesh.region[triangle]:
        return no_option()
    distance = path_to(w.mesh, w.ways, w.paths, way, triangle, w.now.x[i], w.now.y[i]).length
    time = time_by(w, table, way, exit, distance, way == w.body.way[i])
    return Option(time, way, exit, distance) if time < np.inf else no_option()


@inline
def at_least(w: World, i: int, table: int, way: int, exit: int, known: f32) -> f32:
    """A lower bound on an option's time, by the straight line.

    Above `known` it need not be tight.
    """
    beyond = time_beyond(w, table, way, exit)
    if beyond >= known:
        return beyond
    dx, dy = w.ways.x[way] - w.now.x[i], w.ways.y[way] - w.now.y[i]
    distance = sqrt(dx * dx + dy * dy) - (w.ways.half[way] if w.ways.row[way] < 0 else f32(0))
    time = beyond + distance * w.regions.slowness[w.ways.region[way]]
    return (
        beyond + time_to(w, way, distance, way == w.body.way[i])
        if table % 2 and time < known
        else time
    )


@subroutine
def best_option(w: World, i: int, table: int, exit: int, best: Option) -> Option:
    """The quickest way to an exit, or to any if `exit` is negative, unless `best` is as quick."""
    region = w.mesh.region[w.body.triangle[i]]
    begin, end = i64(w.regions.way_start[region]), i64(w.regions.way_start[region + 1])
    if best.way < 0:  # the likeliest comes first, so that the bound rules out most of the others
        likeliest, least = i64(NO_WAY), f32(np.inf)
        for way in range(begin, end):
            bound = at_least(w, i, table, way, exit if exit >= 0 else exit_by(w, table, way), least)
            if bound < least:
                likeliest, least = way, bound
        if likeliest < 0:
            return best
        best = weigh(w, i, table, likeliest, exit if exit >= 0 else exit_by(w, table, likeliest))
    for way in range(begin, end):
        goal = exit if exit >= 0 else exit_by(w, table, way)
        if (way != best.way or goal != best.exit) and at_least(
            w, i, table, way, goal, best.time
        ) < best.time:
            option = weigh(w, i, table, way, goal)
            best = option if option.time < best.time else best
    return best


@inline
def extra_walk_share(w: World, i: int) -> f32:
    """The share by which slot i's party takes longer for a walk than at WALKING_SPEED."""
    return fmax(f32(WALKING_SPEED) / w.people.slowest[w.body.person[i]] - f32(1), 0)


@inline
def detour_of(w: World, table: int, held: Option, other: Option) -> f32:
    """How much longer the other option would take if there were no queues."""
    without_queues = table & ~1
    longer = time_by(w, without_queues, other.way, other.exit, other.distance, False)
    return longer - time_by(w, without_queues, held.way, held.exit, held.distance, False)


@inline
def has_queue(w: World, table: int, option: Option) -> bool:
    walk = time_by(w, table & ~1, option.way, option.exit, option.distance, False)
    return option.time > walk + f32(0.5) * GAIN_SECONDS


@inline
def is_border(w: World, way: int) -> bool:
    """Whether a way crosses the border of a zone."""
    here, beyond = w.ways.region[way], w.ways.beyond[way]
    return beyond >= 0 and w.regions.pace[here] != w.regions.pace[w.mesh.region[beyond]]


@inline
def timing_error(w: World, way: int) -> f32:
    """How many seconds a way's time may be off.

    A way is timed through its middle, and on a zone's border the time depends on where one crosses.
    """
    if not is_border(w, way):
        return f32(0)
    here, there = w.ways.region[way], w.mesh.region[w.ways.beyond[way]]
    return w.ways.half[way] * (w.regions.slowness[here] + w.regions.slowness[there])


@inline
def is_worth_it(w: World, i: int, table: int, held: Option, other: Option, firm: bool) -> bool:
    """Whether to give up one option for another. If `firm`, the gain must be clear."""
    margin = timing_error(w, held.way) + timing_error(w, other.way)
    if table % 2 == 0:
        return other.time + margin < held.time
    detour = detour_of(w, table, held, other)
    detour = fmax(detour, 0) if detour < SHUT_DOOR else f32(0)
    margin += detour * extra_walk_share(w, i)
    if firm:
        wait = time_to(w, held.way, held.distance, True)
        margin += GAIN_SECONDS + GAIN_SHARE * fmin(wait + detour, SHUT_DOOR)
    return other.time + margin < held.time


@inline
def is_final(w: World, table: int, way: int, goal: int) -> bool:
    """Whether passing an inner way completes the goal."""
    if goal < w.costs.exits or w.ways.row[way] < 0:
        return False
    return (
        w.costs.onward[(table * w.ways.inner + w.ways.row[way]) * i64(w.costs.stride) + goal] == 0
    )


@subroutine
def take(w: World, i: int, option: Option, step: int) -> None:
    """Makes an option's way slot i's own, and notes the way that they expect to take after it."""
    person, way, table = w.body.person[i], option.way, own_table(w, i)
    if way != w.body.way[i]:
        w.agents.mark[person] += option.distance - w.body.remaining[i]
        if way < 0 or w.body.way[i] < 0 or w.ways.gate[way] != w.ways.gate[w.body.way[i]]:
            w.agents.ticket[person] = step
        if w.people.group[person] >= 0:
            w.history.stirred[w.people.group[person]] = 1
    w.body.way[i], w.body.remaining[i], w.body.slack[i] = way, option.distance, 0
    then, least = NO_WAY, f32(np.inf)
    if way >= 0 and not is_final(w, table, way, option.exit):
        begin = w.ways.link_start[way]
        for link in range(begin, w.ways.link_start[way + 1]):
            other = ways_beyond(w, way) + link - begin
            time = w.costs.hop[2 * link + table % 2] + time_beyond(w, table, other, option.exit)
            if table % 2 and time < least:
                walk = w.costs.hop[2 * link] + time_beyond(w, table - 1, other, option.exit)
                time += extra_walk_share(w, i) * fmin(walk, SHUT_DOOR)
            if time < least:
                then, least = other, time
    w.agents.then[person] = then


@subroutine
def following(w: World, i: int, own: Option) -> Option:
    """The way that a companion has since chosen out of this region, unless `own` is far quicker.

    Each member crosses a zone's border where they like, or one who lags would fetch the others
    back.
    """
    person, region = w.body.person[i], w.mesh.region[w.body.triangle[i]]
    group = w.people.group[person]
    if group < 0 or (own.way >= 0 and is_border(w, own.way)):
        return own
    choices = w.history.choices[group]
    for choice in range(choices - 1, max(w.agents.followed[person], choices - HISTORY - 1), -1):
        way = i64(w.history.way[group * HISTORY + choice % HISTORY])
        alike = w.history.stage[group * HISTORY + choice % HISTORY] == stage_of(w, i)
        if alike and w.ways.region[way] == region and not is_border(w, way):
            theirs = own if way == own.way else weigh(w, i, own_table(w, i), way, own.exit)
            if theirs.time > own.time + FOLLOW_LIMIT:
                return own
            w.agents.followed[person] = choice
            return theirs
    return own


@inline
def enter_section(w: World, i: int, step: int) -> bool:
    """If slot i has reached the section that holds their spot, takes the next way toward that.

    Returns whether they have.
    """
    person, part = w.body.person[i], part_of(w, i)
    if part < 0 or w.activity.doing[person] not in (WALKING, NEARING):
        return False
    way = way_inward(w, i, part)
    w.activity.doing[person] = WALKING if way < 0 else NEARING
    if way >= 0:
        path = path_to(w.mesh, w.ways, w.paths, way, w.body.triangle[i], w.now.x[i], w.now.y[i])
        take(w, i, Option(f32(0), way, i64(w.body.target[i]), path.length), step)
        w.agents.then[person] = NO_WAY
    return way >= 0


@subroutine
def choose_way(w: World, i: int, expected: int, turning_back: int, step: int) -> None:
    """Gives slot i a way to their target, or to the service point at which they queue.

    They keep the `expected` way unless another is worth it. Taking `turning_back`, the way that
    they have just come by, needs a clear gain. When a gate changes, many choose at once and would
    all switch together. So people then leave their own way only for a shorter one, and for one with
    a queue only if the gain is clear.
    """
    if w.schedule.has_journeys and enter_section(w, i, step):
        return
    table, queuing = own_table(w, i), doing_of(w, i) == QUEUING
    target = queue_goal(w, w.body.person[i]) if queuing else i64(w.body.target[i])
    held = weigh(w, i, table, expected, target)
    best = best_option(w, i, table, target, held) if target >= 0 else held
    if best.way != held.way:
        own = held.way == w.body.way[i]
        firm = has_queue(w, table, best) if own and held.way >= 0 else best.way == turning_back
        if held.way < 0 or (
            is_worth_it(w, i, table, held, best, firm)
            and not (own and detour_of(w, table, held, best) > 0)
        ):
            held = best
    take(w, i, held if queuing else following(w, i, held), step)
