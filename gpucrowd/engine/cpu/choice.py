"""Lets a party, which is a group or someone alone, pick its exit and reconsider its way.

One thread decides for a whole party. The twin of kernels/choice.cu.
"""

from typing import NamedTuple

import numpy as np
from numpy import float32 as f32

from gpucrowd.engine.constants import (
    CALM_FACTOR,
    CANDIDATES,
    CHANGED,
    GAIN_SECONDS,
    HEAD_ON,
    HISTORY,
    LONGEST_PAUSE,
    NEWS_SECONDS,
    NO_WAY,
    OUTWARD,
    PAUSE_SHARE,
    RECONSIDER_TIME,
    RESOLVE_SECONDS,
    SQUEEZE_BREADTH,
    SQUEEZE_GAIN,
    UNDECIDED,
    WALKING,
)
from gpucrowd.engine.cpu.activity import doing_of, stage_of
from gpucrowd.engine.cpu.costs import exit_by
from gpucrowd.engine.cpu.groups import slot_of
from gpucrowd.engine.cpu.options import (
    Option,
    best_option,
    choose_way,
    following,
    is_worth_it,
    no_option,
    own_table,
    take,
    time_by,
    weigh,
)
from gpucrowd.engine.cpu.rng import uniform
from gpucrowd.engine.cpu.simd import fmin
from gpucrowd.engine.cpu.steer import first_stretch, keep_track
from gpucrowd.engine.state import World
from gpucrowd.jit import i64, inline, subroutine
from gpucrowd.navigation.lookup import cell_of, path_to
from gpucrowd.navigation.records import ARRIVED, BINS
from gpucrowd.people.population import NEAREST, QUICKEST


class Party(NamedTuple):
    group: int  # -1: someone alone
    begin: int  # a range of the group's members, or else of one slot
    end: int
    stage: int  # of the members who choose together; -1: any


@inline
def slot_at(w: World, party: Party, member: int) -> int:
    """The slot of one of a party's members, or -1 if they are not on the plan."""
    return member if party.group < 0 else i64(slot_of(w, member))


@inline
def slot_in(w: World, party: Party, member: int) -> int:
    """Like `slot_at`, but also -1 for a member who has no say in the party's choice.

    That is one who is at another stage, or is doing anything but WALKING.
    """
    i = slot_at(w, party, member)
    if i < 0 or not w.schedule.has_journeys:
        return i
    takes_part = doing_of(w, i) == WALKING and party.stage in (-1, stage_of(w, i))
    return i if takes_part else i64(-1)


@inline
def at_stage(party: Party, stage: int) -> Party:
    return Party(party.group, party.begin, party.end, i64(stage))


@inline
def must_choose(w: World, i: int, step: int) -> bool:
    """Whether someone is new, or a gate has just changed that may bear on their exit or way."""
    way = w.body.way[i]
    if stage_of(w, i) != OUTWARD:
        return False  # see journeys.follow
    if w.progress.status[CHANGED] != step:
        return bool(way == UNDECIDED)
    if way < 0 or w.people.wish[w.body.person[i]] >= 0 or w.costs.news[w.ways.region[way]] == step:
        return True
    return bool(exit_by(w, own_table(w, i) & ~1, way) != w.body.target[i])


@inline
def choose_alone(w: World, i: int, step: int) -> None:
    """The update's choice for slot i, if they are in no group."""
    if w.body.beyond[i] > 0 or doing_of(w, i) != WALKING:
        return
    person, anew = w.body.person[i], must_choose(w, i, step)
    draw = uniform(w.schedule.seed, person, step) * RECONSIDER_TIME / w.tally.interval
    if (anew or draw < 1) and w.people.group[person] < 0:
        party = Party(i64(-1), i64(i), i64(i + 1), i64(-1))
        if anew:
            choose_exit(w, party, step)
        else:
            reconsider_way(w, party, i64(i), draw, step)


@inline
def choose_together(w: World, group: int, step: int) -> None:
    """The update's choice for a group. Its members take turns at reconsidering for it."""
    begin, end = i64(w.groups.member_start[group]), i64(w.groups.member_start[group + 1])
    if w.people.group[w.groups.member[begin]] < 0:
        return  # no route serves them all
    party, anew = Party(i64(group), begin, end, i64(-1)), False
    stirred = w.history.stirred[group] or w.progress.status[CHANGED] == step
    for member in range(begin, end if stirred else begin):
        i = slot_in(w, party, member)
        anew |= i >= 0 and must_choose(w, i, step)
    draw = (
        uniform(w.schedule.seed, w.groups.member[begin], step) * RECONSIDER_TIME / w.tally.interval
    )
    if anew:
        choose_exit(w, at_stage(party, OUTWARD), step)
    elif draw < 1:
        i = slot_in(w, party, begin + step // w.schedule.update % (end - begin))
        if i >= 0:
            reconsider_way(w, at_stage(party, stage_of(w, i)), i, draw, step)
    if w.history.stirred[group]:
        keep_together(w, party, step)


@inline
def set_target(w: World, i: int, exit: int) -> None:
    if exit >= 0:
        w.body.target[i] = exit
        w.tally.exit[w.body.person[i]] = exit if exit < w.costs.exits else -1


@subroutine
def nearest_exit(w: World, i: int, exit: int) -> tuple[f32, int]:
    """The time without queues to `exit`, or to the nearest if that is negative, and the exit."""
    table = own_table(w, i) & ~1
    held = weigh(w, i, table, i64(w.body.way[i]), exit if exit >= 0 else i64(w.body.target[i]))
    best = best_option(w, i, table, exit, held)
    return best.time, best.exit


@subroutine
def common_exit(w: World, party: Party) -> int:
    """The party's exit: the assigned one while it can be used, or else the nearest in sum.

    It is -1 if no exit serves all members. Those who seek the quickest exit count the walk to their
    present one as half.
    """
    first = party.begin
    while slot_in(w, party, first) < 0:
        first += 1
    wish = w.people.wish[w.body.person[slot_in(w, party, first)]]
    kept = w.body.target[slot_in(w, party, first)] if wish == QUICKEST else wish
    best, least, rejected = i64(-1), f32(np.inf), i64(-1)
    for candidate in range(first - 1, min(party.end, first + CANDIDATES)):
        exit = i64(kept)
        if candidate >= first:
            i = slot_in(w, party, candidate)
            exit = nearest_exit(w, i, i64(NEAREST))[1] if i >= 0 else i64(-1)
        if exit < 0 or exit in (best, rejected):
            continue
        if wish == NEAREST and party.end - party.begin == 1:
            return exit
        summed = f32(0)
        for member in range(first, party.end):
            i = slot_in(w, party, member)
            summed += nearest_exit(w, i, exit)[0] if i >= 0 else f32(0)
        if exit == kept:
            if wish >= 0 and summed < np.inf:
                return exit
            summed *= f32(0.5)
        best, least, rejected = (exit, summed, best) if summed < least else (best, least, exit)
    return best


@subroutine
def choose_exit(w: World, party: Party, step: int) -> None:
    """Gives a party an exit and its ways.

    This happens when it comes onto the plan, and when a gate that matters to it has opened or shut.
    """
    present = False
    for member in range(party.begin, party.end):
        i = slot_in(w, party, member)
        if i >= 0:
            present = True
            keep_track(w, i, step)
    if not present:
        return
    exit = common_exit(w, party)
    for member in range(party.begin, party.end):
        i = slot_in(w, party, member)
        if i >= 0:
            alone = exit < 0 and party.group >= 0
            set_target(
                w, i, common_exit(w, Party(i64(-1), i, i + 1, party.stage)) if alone else exit
            )
    reroute(w, party, step)


@subroutine
def reroute(w: World, party: Party, step: int) -> None:
    """Each member finds a way to their target, and forgets what the group chose before."""
    for member in range(party.begin, party.end):
        i = slot_in(w, party, member)
        if i >= 0:
            if party.group >= 0:
                w.agents.followed[w.body.person[i]] = w.history.choices[party.group] - 1
                w.history.stirred[party.group] = 1
            choose_way(w, i, i64(w.body.way[i]), i64(NO_WAY), step)


@inline
def is_hemmed_in(w: World, i: int, way: int) -> bool:
    """Whether someone who would turn to this way meets a stranger head on.

    People leave a queue from its back and its sides, not through those behind them.
    """
    grid, x, y, group = w.grid, w.now.x[i], w.now.y[i], w.people.group[w.body.person[i]]
    bend = path_to(w.mesh, w.ways, w.paths, way, w.body.triangle[i], x, y).bend
    if bend == ARRIVED:
        return False
    ex, ey, _ = first_stretch(w, bend, x, y)
    cell = cell_of(grid, w.body.floor[i], x, y)
    for row in range(grid.row_start[cell], grid.row_start[cell + 1]):
        middle = i64(grid.row_cell[row])
        for j in range(w.sorting.start[(middle - 1) * BINS], w.sorting.start[(middle + 2) * BINS]):
            dx, dy = w.now.x[j] - x, w.now.y[j] - y
            if (
                0 < dx * ex + dy * ey < w.model.range
                and abs(dy * ex - dx * ey) < w.body.radius[i] + w.body.radius[j]
                and w.now.ex[j] * ex + w.now.ey[j] * ey < HEAD_ON
                and (group < 0 or w.people.group[w.body.person[j]] != group)
            ):
                return True
    return False


@inline
def is_worth_a_squeeze(w: World, held: Option, other: Option) -> bool:
    """Whether the gain is worth pushing one's way out of a queue. In a seat row it never is."""
    roomy = w.regions.breadth[w.ways.region[held.way]] > SQUEEZE_BREADTH
    return bool(roomy and held.time - other.time > SQUEEZE_GAIN)


@inline
def wish_of(w: World, i: int) -> int:
    """The exit that slot i asks for, NEAREST or QUICKEST.

    On a journey, it is their present goal.
    """
    return w.people.wish[w.body.person[i]] if stage_of(w, i) == OUTWARD else w.body.target[i]


@subroutine
def reconsider_way(w: World, party: Party, i: int, draw: f32, step: int) -> None:
    """Slot i compares its way with the others, and switches its party if that is worth it.

    `draw` is a random number below 1, which thins out the looks of those who have no queue ahead.
    """
    person, way, target = w.body.person[i], i64(w.body.way[i]), i64(w.body.target[i])
    wish, table = wish_of(w, i), own_table(w, i) | 1
    if way < 0 or w.body.free[i] == 0:
        return
    if not w.people.sees_queues[person]:  # they may have been pushed nearer to another way
        keep_track(w, i, step)
        choose_way(w, i, i64(w.body.way[i]), i64(NO_WAY), step)
        if wish != QUICKEST or w.body.way[i] != way:
            return
    distance, blocked = w.body.remaining[i], w.traffic.blocked[way] > GAIN_SECONDS
    delay = time_by(w, table, way, target, distance, True)
    delay = abs(delay - time_by(w, table - 1, way, target, distance, False))
    changed = w.progress.status[CHANGED]
    news = wish == QUICKEST and changed > 0 and f32(step - changed) * w.model.dt < NEWS_SECONDS
    calm = delay < GAIN_SECONDS and draw * CALM_FACTOR > 1 and not news
    if not blocked and (step < w.agents.resolved[person] or calm):
        return
    for member in range(party.begin, party.end):
        other = slot_in(w, party, member)
        if other >= 0:
            keep_track(w, other, step)
            if w.body.way[other] != way and (other == i or not blocked):
                return  # a companion has gone on ahead, or has yet to come this far

    pause = fmin(PAUSE_SHARE * delay, LONGEST_PAUSE)
    w.agents.resolved[person] = max(w.agents.resolved[person], step + np.int32(pause / w.model.dt))
    held = weigh(w, i, table, way, target)
    any_exit = wish == QUICKEST or (wish == NEAREST and blocked)
    best = best_option(w, i, table, i64(QUICKEST) if any_exit else target, held)
    if best.time == held.time or not is_worth_it(w, i, table, held, best, True):
        return
    if best.exit == target and not w.people.sees_queues[person]:
        return
    gate = w.ways.gate[way]
    same_gate = gate >= 0 and w.ways.gate[best.way] == gate and best.exit == target
    if same_gate and w.gates.allowance[gate] > 0 and not blocked:
        return  # its ways share one max_flow, so they would only lose their turn
    bold = blocked or best.way == way or is_worth_a_squeeze(w, held, best)
    for member in range(party.begin, party.begin if bold else party.end):
        other = slot_in(w, party, member)
        if other >= 0 and is_hemmed_in(w, other, best.way):
            return
    for member in range(party.begin, party.end):
        other = slot_in(w, party, member)
        if other >= 0 and nearest_exit(w, other, best.exit)[0] < np.inf:
            set_target(w, other, best.exit)
            w.agents.resolved[w.body.person[other]] = step + np.int32(RESOLVE_SECONDS / w.model.dt)
    if best.exit != target:
        reroute(w, party, step)
    if w.people.sees_queues[person]:
        take(w, i, best, step)
        if party.group >= 0:
            record_choice(w, party.group, i)


@inline
def record_choice(w: World, group: int, i: int) -> None:
    """Adds slot i's way to their group's history, for the other members to follow."""
    choice = w.history.choices[group]
    w.history.way[group * HISTORY + choice % HISTORY] = w.body.way[i]
    w.history.stage[group * HISTORY + choice % HISTORY] = stage_of(w, i)
    w.history.choices[group], w.agents.followed[w.body.person[i]] = choice + 1, choice
    w.history.stirred[group] = 1


@subroutine
def keep_together(w: World, party: Party, step: int) -> None:
    """Makes members follow the ways that their companions chose, and records any new choices.

    So the first member to choose a way out of a region chooses for the others.
    """
    w.history.stirred[party.group] = 0  # a new choice below sets it again, for earlier members
    for member in range(party.begin, party.end):
        i = slot_in(w, party, member)
        if i < 0 or w.body.way[i] < 0:
            continue
        person, way = w.body.person[i], i64(w.body.way[i])
        followed, choices = w.agents.followed[person], w.history.choices[party.group]
        if followed < choices - 1:
            keep_track(w, i, step)
            own = weigh(w, i, own_table(w, i), i64(w.body.way[i]), i64(w.body.target[i]))
            theirs = following(w, i, own) if own.way >= 0 else no_option()
            if theirs.way != own.way:
                take(w, i, theirs, step)
            followed, way = w.agents.followed[person], i64(w.body.way[i])
        known = followed >= max(choices - HISTORY, 0)
        if way >= 0 and not (
            known and w.history.way[party.group * HISTORY + followed % HISTORY] == way
        ):
            record_choice(w, party.group, i)
