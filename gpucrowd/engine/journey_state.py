"""The parts of a world that serve journeys, refuges, service points and lifts. See engine.state.

A *leg* is one alternative of one stage of a party's journey. A party's legs are consecutive, and a
stage goes by the number of its first leg. A refuge is a last stage.
"""

from typing import Annotated, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gpucrowd.engine.constants import FAR


class Journeys(NamedTuple):
    """What never changes."""

    places: np.int32
    capacity: NDArray[np.int32]  # by place
    # By person:
    responds: NDArray[np.int32]  # the step at which they give up their journey for the alarm...
    last: NDArray[np.int32]  # ...and go on to this stage: their refuge, or OUTWARD
    had_a_way_out: NDArray[np.uint8]  # they have a refuge only for where their journey ends
    wheelchair: NDArray[np.uint8]
    refuge: NDArray[np.int32]  # as in `Events`
    unsheltered: NDArray[np.uint8]
    # By leg:
    end: NDArray[np.int32]  # of its stage's legs
    following: NDArray[np.int32]  # the next stage, or OUTWARD
    goal: NDArray[np.int32]  # -1: there is no refuge for them
    area: NDArray[np.int32]  # as in `Ways`; -1 for a door
    part: NDArray[np.int32]  # the way that holds their spot; -1 where they do not stay
    x: NDArray[np.float32]  # the spot
    y: NDArray[np.float32]
    stay: NDArray[np.float32]


class Activity(NamedTuple):
    """What each person is about. Arrays by person, unless noted."""

    doing: NDArray[np.int32]
    stage: NDArray[np.int32]
    leg: Annotated[NDArray[np.int32], -1]
    until: NDArray[np.float32]  # the end of their stay
    nearest: Annotated[NDArray[np.float32], FAR]  # m: the least distance from their spot so far
    hindered: NDArray[np.float32]  # s, on the last stretch to their spot
    asked: NDArray[np.int32]  # the last update at which they asked for room in a busy place
    shelter_time: Annotated[NDArray[np.float32], np.nan]
    missed: NDArray[np.int32]
    # In a queue:
    point: Annotated[NDArray[np.int32], -1]  # whose list they are in. It lags when they leave
    next: NDArray[np.int32]  # in that list, or in that of the newcomers or of a car's riders
    side: NDArray[np.int32]
    distance: NDArray[np.float32]  # from the point, as of the last update
    rank: NDArray[np.int32]
    along: NDArray[np.float32]  # m along the line, where they are to stand
    ready: NDArray[np.float32]  # when they would have been at the point, but for the queue...
    since: Annotated[NDArray[np.float32], FAR]  # ...and at the first one, if they changed queues
    lasts: NDArray[np.float32]  # their service
    due: NDArray[np.float32]  # when they may pass
    switched: NDArray[np.int32]  # 1: they have changed to a queue, and have yet to join it
    checks: NDArray[np.int32]  # how many points they have passed...
    passed: Annotated[NDArray[np.int32], -1]  # ...the last of them...
    passed_at: Annotated[NDArray[np.float32], -FAR]  # ...and when they were through it
    # By leg:
    chosen: NDArray[np.int32]  # for a stage, the leg that the party has taken; or -1
    # By place:
    visits: NDArray[np.int32]
    counted: NDArray[np.int32]  # (places · COUNTS,): GUESTS and so on, since they were last taken
    guests: NDArray[np.int32]  # the same, as they were taken in this update


class Service(NamedTuple):
    """The queues, by service point. Their lists end with -1."""

    law: NDArray[np.int32]  # where its times begin in `centiles`
    centiles: NDArray[np.float32]  # (laws · CENTILES,)
    first: Annotated[NDArray[np.int32], -1]  # a person
    newcomer: Annotated[NDArray[np.int32], -1]  # a person. The list is empty between updates
    length: NDArray[np.int32]
    coming: NDArray[np.int32]  # those who are about to join, so far in this update
    expected: NDArray[np.int32]  # the length, with those
    wait: NDArray[np.float32]  # s that it promises
    free_at: NDArray[np.float32]  # when the last service ended
    reach: NDArray[np.float32]  # (2 · points,): m to the end of the queue on each side
    # The results. See `Events`.
    served: NDArray[np.int32]
    waited: NDArray[np.uint64]  # ms
    longest_wait: NDArray[np.int32]  # ms
    longest: NDArray[np.int32]
    longest_at: NDArray[np.float32]


class Cars(NamedTuple):
    """By lift."""

    doing: NDArray[np.int32]
    clock: NDArray[np.float32]  # when its doors are open, or the last person has passed them
    point: NDArray[np.int32]  # at which it takes people in
    load: NDArray[np.int32]  # in places
    first: Annotated[NDArray[np.int32], -1]  # the rider who came last, and leaves first
    trips: NDArray[np.int32]
    # Its last or next ride:
    start: NDArray[np.float32]  # a height
    end: NDArray[np.float32]
    departs: NDArray[np.float32]
