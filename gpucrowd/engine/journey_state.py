"""Declares the parts of a world that serve journeys, refuges, service points and lifts.

A *party* is a group that keeps together, or someone alone. A *leg* is one alternative of one stage
of a party's journey. A party's legs are consecutive, and a stage is known by the number of its
first leg. A refuge is a last stage. A *check* is the passing of a service point. The rules of
engine/state.py hold here too.
"""

from typing import Annotated, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gpucrowd.engine.constants import FAR


class Journeys(NamedTuple):
    """The journeys as they were planned before the run."""

    places: np.int32
    capacity: NDArray[np.int32]  # by place
    # By person:
    responds: NDArray[np.int32]  # the step at which they give up their journey for the alarm
    last: NDArray[np.int32]  # the stage that they then go on to: their refuge, or OUTWARD
    # 1: they have a refuge, but could reach an exit from where they started.
    had_a_way_out: NDArray[np.uint8]
    wheelchair: NDArray[np.uint8]
    refuge: NDArray[np.int32]  # as in `Events`
    unsheltered: NDArray[np.uint8]
    # By leg:
    end: NDArray[np.int32]  # one past the last leg of its stage
    following: NDArray[np.int32]  # the next stage, or OUTWARD
    goal: NDArray[np.int32]  # -1: there is no refuge for them
    area: NDArray[np.int32]  # as in `Ways`; -1 for a door
    part: NDArray[np.int32]  # the way that holds their spot; -1 where they do not stay
    x: NDArray[np.float32]  # the spot at which they stay
    y: NDArray[np.float32]
    stay: NDArray[np.float32]  # s


class Activity(NamedTuple):
    """What each person is doing on a journey or in a queue. Arrays are by person, unless noted."""

    doing: NDArray[np.int32]  # WALKING, QUEUING and so on
    stage: NDArray[np.int32]
    leg: Annotated[NDArray[np.int32], -1]
    until: NDArray[np.float32]  # the end of their stay
    nearest: Annotated[NDArray[np.float32], FAR]  # m: the least distance from their spot so far
    hindered: NDArray[np.float32]  # s for which they have been hindered, in a queue or a place
    asked: NDArray[np.int32]  # the last update at which they asked for room in a busy place
    shelter_time: Annotated[NDArray[np.float32], np.nan]
    missed: NDArray[np.int32]  # stages that they could not reach
    # In a queue. `point` is the service point in whose list they are, and stays set until the
    # update after they leave. `next` links that list, or that of the newcomers or a car's riders.
    point: Annotated[NDArray[np.int32], -1]
    next: NDArray[np.int32]
    side: NDArray[np.int32]  # of the point, 0 or 1
    distance: NDArray[np.float32]  # from the point, as of the last update
    rank: NDArray[np.int32]  # how many are before them
    along: NDArray[np.float32]  # m along the line, where they are to stand
    ready: NDArray[np.float32]  # when they would have been at the point, but for the queue
    since: Annotated[NDArray[np.float32], FAR]  # `ready` at their first queue, if they switched
    lasts: NDArray[np.float32]  # s that their service takes
    due: NDArray[np.float32]  # when they may pass
    switched: NDArray[np.int32]  # 1: they have changed to a queue, and have yet to join it
    checks: NDArray[np.int32]  # how many service points they have passed
    passed: Annotated[NDArray[np.int32], -1]  # the last point that they passed
    passed_at: Annotated[NDArray[np.float32], -FAR]  # when they passed it
    # By leg:
    chosen: NDArray[np.int32]  # for a stage, the leg that the party has taken; or -1
    # By place:
    visits: NDArray[np.int32]
    counted: NDArray[np.int32]  # (places · COUNTS,): GUESTS and so on, while they are being counted
    guests: NDArray[np.int32]  # the same counts, as they were completed in the last update


class Service(NamedTuple):
    """The queue at each service point. Queues are lists through `Activity.next`, ended by -1."""

    law: NDArray[np.int32]  # where its distribution of service times begins in `centiles`
    centiles: NDArray[np.float32]  # (laws · CENTILES,)
    first: Annotated[NDArray[np.int32], -1]  # a person
    # The first of those who ask to join. The list is empty between updates.
    newcomer: Annotated[NDArray[np.int32], -1]
    length: NDArray[np.int32]
    coming: NDArray[np.int32]  # those who are about to join, so far in this update
    expected: NDArray[np.int32]  # the length, plus those who are about to join
    wait: NDArray[np.float32]  # s that a newcomer can expect to wait
    free_at: NDArray[np.float32]  # when the last service ended
    reach: NDArray[np.float32]  # (2 · points,): m to the end of the queue on each side
    # The results. See `Events`.
    served: NDArray[np.int32]
    waited: NDArray[np.uint64]  # ms
    longest_wait: NDArray[np.int32]  # ms
    longest: NDArray[np.int32]
    longest_at: NDArray[np.float32]


class Cars(NamedTuple):
    """The car of each lift."""

    doing: NDArray[np.int32]  # IDLE, BOARDING or ALIGHTING
    clock: NDArray[np.float32]  # when its doors are open, or the last person has passed them
    point: NDArray[np.int32]  # at which it takes people in
    load: NDArray[np.int32]  # the places taken; a wheelchair takes `Lifts.wheelchair_places`
    first: Annotated[NDArray[np.int32], -1]  # the rider who came last, and leaves first
    trips: NDArray[np.int32]
    # Its last or next ride:
    start: NDArray[np.float32]  # a height
    end: NDArray[np.float32]
    departs: NDArray[np.float32]
