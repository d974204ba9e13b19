"""Counts who passes each opening, and who waits for it.

`steps` is a time: the number of steps that have been taken by then. navigation/openings.py defines
the openings and gaps, and navigation/enclosures.py the enclosures and sole gaps. The twin of
kernels/counting.cuh.
"""

from numpy import float32 as f32

from gpucrowd.engine.constants import EXACT_RANKS, LEAST_QUEUE, PEAK_UPDATES, STREAMS, WAITING_SPEED
from gpucrowd.engine.cpu.memory import atomic_add
from gpucrowd.engine.cpu.simd import fmax, fmin
from gpucrowd.engine.state import World
from gpucrowd.jit import i64, inline, subroutine


@subroutine
def count_crossing(w: World, person: int, opening: int, level: int, steps: int) -> None:
    """Counts someone who passes a named opening from this level.

    All who cross in one step record the same time, so the order of the threads does not matter.
    """
    crossings = w.crossings
    stream = STREAMS * opening + (crossings.set_off_on[person] != level)
    rank, shift = i64(atomic_add(crossings.passed, stream, 1)), 0
    while rank >> shift >= EXACT_RANKS:
        shift += 1
    at = shift * (EXACT_RANKS // 2) + (rank >> shift)
    if rank >> shift << shift == rank and at < crossings.marks:
        crossings.mark[stream * crossings.marks + at] = steps
    crossings.last[stream] = steps
    if steps >= crossings.alarm:
        atomic_add(crossings.origin, opening * w.openings.levels + crossings.set_off_on[person], 1)


@inline
def leave_floor(w: World, person: int, floor: int, steps: int) -> None:
    crossings = w.crossings
    crossings.level_left[floor] = steps
    if floor < w.openings.levels:
        crossings.came_from[person] = floor
    if floor == w.people.floor[person]:
        crossings.start_left[person] = steps
    if floor == crossings.alarm_floor[person]:
        crossings.alarm_left[person] = steps


@inline
def toward(w: World, own: int, other: int) -> int:
    """The enclosure that comes after `own` on the way to `other`."""
    while other > own and w.openings.parent[other] != own:
        other = i64(w.openings.parent[other])
    return other if other > own else i64(w.openings.parent[own])


@subroutine
def count_sole_gaps(w: World, person: int, reached: int, goal: int, steps: int) -> None:
    """Counts the sole gaps that someone has passed to get into the enclosure `reached`.

    Only gaps on the way to the enclosure `goal` count, so whoever is jostled back is not counted
    again.
    """
    own = i64(w.crossings.enclosure[person])
    while own >= 0 and own != reached and own != goal:
        following = toward(w, own, reached)
        if following != toward(w, own, goal):
            break
        if following >= 0 and steps >= w.crossings.alarm:
            at = 2 * w.openings.sole_gap[max(own, following)] + (following > own)
            atomic_add(w.queues.passed, at, 1)
        own = following
    w.crossings.enclosure[person] = own if own >= 0 else reached


@inline
def follow_enclosure(w: World, i: int, step: int) -> None:
    openings, way, triangle = w.openings, w.body.way[i], w.body.triangle[i]
    if openings.first_sole < openings.total and way >= 0 and triangle >= 0:
        person, reached = i64(w.body.person[i]), i64(openings.enclosure[triangle])
        if reached != w.crossings.enclosure[person]:
            count_sole_gaps(w, person, reached, i64(openings.enclosure_of_way[way]), step)


@inline
def count_exit(w: World, i: int, steps: int) -> None:
    person, level, way = i64(w.body.person[i]), i64(w.body.floor[i]), w.body.way[i]
    if way >= 0 and w.ways.exit[way] >= 0:  # they may have passed a gap since the last update
        goal = i64(w.openings.enclosure_of_way[way])
        count_sole_gaps(w, person, goal, goal, steps)
    count_crossing(w, person, i64(w.body.target[i]), level, steps)
    leave_floor(w, person, level, steps)


@inline
def count_door(w: World, i: int, s: int, steps: int) -> None:
    """Counts someone who crosses segment s of a door.

    Whoever is jostled back and forth counts once, and whoever means to go back counts again.
    """
    segments, person, way = w.segments, i64(w.body.person[i]), w.body.way[i]
    last, door = w.crossings.door[person], segments.ref[s]
    if last >= 0 and segments.ref[last] == door:
        meant = way >= 0 and w.ways.gate[way] == door
        if last == s or not meant:
            return
        if w.ways.nx[way] * segments.uy[s] < w.ways.ny[way] * segments.ux[s]:
            return
    w.crossings.door[person] = s
    count_crossing(w, person, i64(door), i64(w.body.floor[i]), steps)


@inline
def count_floor_change(w: World, i: int, onto: int, steps: int) -> None:
    """Counts someone who is about to move onto another floor.

    A flight or a lift counts only those who leave it at its far end.
    """
    person, floor, levels = i64(w.body.person[i]), i64(w.body.floor[i]), w.openings.levels
    level = i64(w.crossings.came_from[person])
    leave_floor(w, person, floor, steps)
    if floor >= levels and onto != level:
        count_crossing(w, person, w.gates.total + floor - levels, level, steps)


@inline
def is_waiting(w: World, i: int, step: int) -> bool:
    slow = fmin(WAITING_SPEED, f32(0.5) * w.body.speed[i])
    under_way = f32(step) * w.model.dt >= w.body.delay[i] + w.tally.interval
    return under_way and w.now.vx[i] ** 2 + w.now.vy[i] ** 2 < slow * slow


@inline
def count_waiting(w: World, i: int) -> None:
    """Counts someone who waits at the first sole gap before their way, or else at the way.

    If their way is a zone's border that is no opening, their next way stands in for it.
    """
    openings, way, person = w.openings, w.body.way[i], w.body.person[i]
    if way < 0:
        return
    if openings.of_way[way] < 0 <= w.agents.then[person]:
        way = w.agents.then[person]
    opening, own = openings.of_way[way], i64(w.crossings.enclosure[person])
    if own >= 0 and own != openings.enclosure_of_way[way]:
        opening = openings.sole_gap[max(own, toward(w, own, i64(openings.enclosure_of_way[way])))]
    if opening >= 0:
        atomic_add(w.queues.waiting, opening, 1)


@inline
def time_flow(w: World, at: int, step: int) -> None:
    """Updates the peak flow through a gap in one direction. `at` is 2 · opening + direction."""
    queues = w.queues
    flow = f32(queues.passed[at] - queues.earlier[at]) / (f32(PEAK_UPDATES) * w.tally.interval)
    queues.peak_flow[at] = fmax(queues.peak_flow[at], flow)
    if step % (PEAK_UPDATES // 2 * w.schedule.update) == 0:
        queues.earlier[at], queues.lately[at] = queues.lately[at], queues.passed[at]


@inline
def count_passed(w: World, way: int, step: int) -> None:
    """Adds those who have passed a way to its gap's count, if it belongs to a gap.

    A gap has at most one way in each direction, so this needs no atomics.
    """
    opening = w.openings.of_way[way]
    if w.openings.named <= opening < w.openings.first_sole and step >= w.crossings.alarm:
        at = 2 * opening + (way > w.ways.back[way])
        w.queues.passed[at] += w.traffic.passed[way]
        time_flow(w, at, step)


@inline
def sum_up_queue(w: World, opening: int, step: int) -> None:
    """Adds the number who wait at an opening in this update to its statistics, and resets it."""
    if opening >= w.openings.first_sole:
        for at in range(2 * opening, 2 * opening + 2):
            time_flow(w, at, step)
    queues, waiting = w.queues, w.queues.waiting[opening]
    if waiting == 0:
        return
    queues.waiting[opening] = 0
    if step >= w.crossings.alarm:
        if waiting > queues.longest[opening]:
            queues.longest[opening], queues.longest_at[opening] = waiting, step
        if waiting >= LEAST_QUEUE:
            queues.ended_at[opening] = step
        queues.lasted[opening] += w.tally.interval
        queues.waited[opening] += f32(waiting) * w.tally.interval
