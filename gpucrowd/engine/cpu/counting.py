"""Counts who passes each opening, and who waits for it. The twin of kernels/counting.cuh.

`steps` is a time: the number of steps that have been taken by then.
"""

from numpy import float32 as f32

from gpucrowd.engine.constants import EXACT_RANKS, STREAMS, WAITING_SPEED
from gpucrowd.engine.cpu.lanes import fmin
from gpucrowd.engine.cpu.memory import atomic_add
from gpucrowd.engine.state import World
from gpucrowd.jit import i64, inline, subroutine


@subroutine
def count_crossing(w: World, person: int, opening: int, level: int, steps: int) -> None:
    """From this level. All who cross in a step mark one time, so their order does not matter."""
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
def leave_level(w: World, person: int, level: int, steps: int) -> None:
    w.crossings.level_left[level], w.crossings.came_from[person] = steps, level
    if level == w.people.floor[person]:
        w.crossings.start_left[person] = steps


@inline
def count_exit(w: World, i: int, steps: int) -> None:
    person, level = i64(w.body.person[i]), i64(w.body.floor[i])
    count_crossing(w, person, i64(w.body.target[i]), level, steps)
    if level < w.openings.levels:  # the same move may have taken them onto a flight
        leave_level(w, person, level, steps)


@inline
def count_door(w: World, i: int, s: int, steps: int) -> None:
    """Whoever is jostled back and forth counts once, and whoever means to go back counts again."""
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
def count_climb(w: World, i: int, onto: int, steps: int) -> None:
    """Of someone about to change floors. A flight or a lift counts those who leave its far end."""
    person, floor, levels = i64(w.body.person[i]), i64(w.body.floor[i]), w.openings.levels
    level = i64(w.crossings.came_from[person])
    if floor < levels:
        leave_level(w, person, floor, steps)
    elif onto != level:
        count_crossing(w, person, w.gates.total + floor - levels, level, steps)


@inline
def is_waiting(w: World, i: int, step: int) -> bool:
    slow = fmin(WAITING_SPEED, f32(0.5) * w.body.speed[i])
    under_way = f32(step) * w.model.dt >= w.body.delay[i] + w.tally.interval
    return under_way and w.now.vx[i] ** 2 + w.now.vy[i] ** 2 < slow * slow


@inline
def count_waiting(w: World, i: int) -> None:
    """At the opening of their way. A zone's border has none, so there it is the next."""
    way, then = w.body.way[i], w.mind.then[w.body.person[i]]
    opening = w.openings.of_way[way] if way >= 0 else -1
    if way >= 0 and opening < 0 <= then:
        opening = w.openings.of_way[then]
    if opening >= 0:
        atomic_add(w.queues.waiting, opening, 1)


@inline
def count_passed(w: World, way: int, step: int) -> None:
    opening = w.openings.of_way[way]
    if w.traffic.passed[way] > 0 and opening >= w.openings.named and step >= w.crossings.alarm:
        atomic_add(w.queues.passed, opening, w.traffic.passed[way])


@inline
def sum_up_queue(w: World, opening: int, step: int) -> None:
    queues, waiting = w.queues, w.queues.waiting[opening]
    if waiting == 0:
        return
    queues.waiting[opening] = 0
    if step >= w.crossings.alarm:
        if waiting > queues.longest[opening]:
            queues.longest[opening], queues.longest_at[opening] = waiting, step
        queues.lasted[opening] += w.tally.interval
        queues.waited[opening] += f32(waiting) * w.tally.interval
