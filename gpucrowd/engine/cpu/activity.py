"""Reads and changes what someone is doing on a journey or in a queue.

The twin of kernels/activity.cuh.
"""

import numpy as np
from numpy import float32 as f32

from gpucrowd.engine.constants import (
    FAR,
    HINDERED,
    NEARING,
    NO_WAY,
    OUTWARD,
    PAST,
    PROGRESSED,
    QUEUING,
    THROUGH,
    WALKING,
)
from gpucrowd.engine.cpu.memory import atomic_add, atomic_max
from gpucrowd.engine.cpu.simd import fmax
from gpucrowd.engine.state import World
from gpucrowd.jit import i64, inline


@inline
def doing_of(w: World, i: int) -> int:
    return i64(w.activity.doing[w.body.person[i]]) if w.schedule.has_journeys else i64(WALKING)


@inline
def stage_of(w: World, i: int) -> int:
    return i64(w.activity.stage[w.body.person[i]]) if w.schedule.has_journeys else i64(OUTWARD)


@inline
def is_door(w: World, goal: int) -> bool:
    """Whether a goal is a door.

    A door has two goals in a row: to pass it from side 0 and side 1.
    """
    return bool(w.goals.gate[goal] >= w.costs.exits)


@inline
def queue_goal(w: World, person: int) -> int:
    """The goal of passing the service point at which someone queues, from their side."""
    goal = w.points.goal[w.activity.point[person]]
    return i64(goal + w.activity.side[person] if is_door(w, goal) else goal)


@inline
def part_of(w: World, i: int) -> int:
    """The way that holds the spot for which someone is bound; or -1."""
    leg = w.activity.leg[w.body.person[i]]
    return i64(w.journeys.part[leg]) if leg >= 0 else i64(-1)


@inline
def is_on_the_way(w: World, i: int) -> bool:
    """Whether slot i is walking, and the tables of costs tell how far they have to go.

    The tables do not tell that beyond the head of a section: see navigation/goals.py.
    """
    doing = doing_of(w, i)
    return doing == WALKING or (doing == NEARING and w.ways.exit[part_of(w, i)] < w.goals.total)


@inline
def are_at_same_stage(w: World, i: int, j: int) -> bool:
    """Whether both are on their way, and at the same stage."""
    return is_on_the_way(w, i) and is_on_the_way(w, j) and stage_of(w, i) == stage_of(w, j)


@inline
def way_inward(w: World, i: int, part: int) -> int:
    """Slot i's next way toward a part of a place; NO_WAY if they have not reached its section.

    It follows `Goals.inlet` back from the part until it comes to their region.
    """
    way, region = i64(part), w.mesh.region[w.body.triangle[i]]
    while way >= 0 and w.ways.region[way] != region:
        way = i64(w.goals.inlet[w.ways.region[way]])
    return way if way >= 0 else i64(NO_WAY)


@inline
def halt(w: World, i: int, until: f32) -> None:
    """Makes slot i stand until that time. It writes to `now`, so only an update may call it."""
    w.body.delay[i] = until
    w.now.ex[i] = w.now.ey[i] = w.body.free[i] = w.body.slack[i] = w.body.lag[i] = 0


@inline
def note_hindrance(w: World, i: int) -> bool:
    """Counts `Activity.hindered` up while slot i advances slowly, and down otherwise.

    Returns whether they advance slowly.
    """
    person, interval = w.body.person[i], w.tally.interval
    slow = w.now.vx[i] * w.now.ex[i] + w.now.vy[i] * w.now.ey[i] < HINDERED * w.body.free[i]
    w.activity.hindered[person] = fmax(
        w.activity.hindered[person] + (interval if slow else -interval), 0
    )
    return slow


@inline
def count_served(w: World, person: int, step: int) -> None:
    """Counts someone who passes the service point of their queue in this step, and their wait."""
    activity, service, point = w.activity, w.service, w.activity.point[person]
    time = f32(step) * w.model.dt
    waited = np.int32(f32(1000) * fmax(time - activity.since[person] - activity.lasts[person], 0))
    atomic_add(service.served, point, 1)
    atomic_add(service.waited, point, waited)
    atomic_max(service.longest_wait, point, waited)
    activity.passed[person], activity.passed_at[person], activity.since[person] = point, time, FAR
    activity.checks[person] += 1
    w.progress.status[PROGRESSED] = step


@inline
def pass_gate(w: World, i: int, gate: int, step: int) -> None:
    """Notes that slot i has passed a gate, which may end their service or their stage.

    Any door of the present stage ends it, even if they were making for another.
    """
    person, journeys = w.body.person[i], w.journeys
    if w.activity.doing[person] == QUEUING and w.activity.point[person] == w.gates.point[gate]:
        count_served(w, person, step)
        w.activity.doing[person] = PAST
    doing, last = w.activity.doing[person], w.activity.leg[person]
    # The stage before may have ended since the last update.
    stage = journeys.following[last] if doing == THROUGH else w.activity.stage[person]
    for leg in range(
        stage, journeys.end[stage] if stage != OUTWARD and doing <= THROUGH else stage
    ):
        if journeys.goal[leg] >= 0 and w.goals.gate[journeys.goal[leg]] == gate:
            if doing == THROUGH and w.goals.gate[journeys.goal[last]] == gate:
                return  # they were only jostled back over it
            if doing == THROUGH and journeys.area[last] >= 0:
                atomic_add(w.activity.visits, journeys.area[last], 1)
            w.activity.doing[person], w.activity.leg[person] = THROUGH, leg
            w.activity.stage[person] = stage
