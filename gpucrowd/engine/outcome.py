"""The records that the engine returns. Positions are local to the plan."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gpucrowd.engine.constants import CONGESTED_DENSITY, WAITING_SPEED

__all__ = [
    "CONGESTED_DENSITY",
    "WAITING_SPEED",
    "DensityMap",
    "Events",
    "Frame",
    "Outcome",
    "Usage",
    "Waits",
]

NO_CARS = np.empty(0, np.float32)


class Frame(NamedTuple):
    """Everyone on the plan at one moment, in no particular order. Arrays of shape (m,).

    In a step people move in a straight line, so (x − vx s, y − vy s) is where they were s ≤ dt ago.
    Those in refuges are on the plan, and those in a lift stand on the floor of its car.
    """

    person: NDArray[np.int32]
    x: NDArray[np.float32]
    y: NDArray[np.float32]
    vx: NDArray[np.float32]
    vy: NDArray[np.float32]
    floor: NDArray[np.int32]
    cars: NDArray[np.float32] = NO_CARS  # (lifts,): the height of each car's floor


@dataclass(frozen=True)
class Events:
    """What journeys, service points, refuges and lifts add to an outcome."""

    # By person:
    refuge: NDArray[np.int32]  # the one that they have a place in; -1: none
    shelter_time: NDArray[np.float32]  # when they reached it; NaN if they have not
    unsheltered: NDArray[np.bool_]  # they need a refuge, and all that they can reach are full
    missed: NDArray[np.int32]  # the stages of their journey that a shut door kept them from
    # By place: how many have reached it.
    visits: NDArray[np.int32]
    # By each of Plan.service_points. A wait leaves out the walk to the point and the service.
    served: NDArray[np.int32]
    total_wait: NDArray[np.float64]  # of those who have been served
    longest_wait: NDArray[np.float32]  # also of those who have given up, or still wait
    longest_queue: NDArray[np.int32]  # with whoever is being served
    longest_queue_at: NDArray[np.float32]  # the first time that it was so long
    # By lift: how often it has brought people to its discharge level.
    trips: NDArray[np.int32]


@dataclass(frozen=True)
class DensityMap:
    """The density in square cells that cover the floors. Arrays are by cell.

    A cell has the density at one point in it: see navigation/probes.py. Run files before version 4
    have the density of the whole cell instead, and no `radius` or `area`.
    """

    size: float
    floor: NDArray[np.int32]
    x: NDArray[np.float32]  # the cell's centre
    y: NDArray[np.float32]
    peak: NDArray[np.float32]  # people/m²
    congested_time: NDArray[np.float32]  # time above CONGESTED_DENSITY
    radius: float | None = None  # within which people count
    area: NDArray[np.float32] | None = None  # the walkable m² of the cell


@dataclass(frozen=True)
class Usage:
    """How the levels and the named openings were used: see navigation/openings.py and `Crossings`.

    A time that has not come is NaN.
    """

    count: NDArray[np.int32]  # (openings, streams)
    last: NDArray[np.float32]
    marks: NDArray[np.float32]  # (openings, streams, marks): the times of `marked_ranks`
    origin: NDArray[np.int32]  # (openings, levels): from the alarm on, by where they set off
    level_left: NDArray[np.float32]  # (floors,): when someone last left it
    start_left: NDArray[np.float32]  # by person: when they last left the floor of their start
    alarm_floor: NDArray[np.int32]  # by person: where they were last seen up to the alarm, or -1
    alarm_left: NDArray[np.float32]  # by person: when they last left that floor
    stood_aside: NDArray[np.float32]  # by person: s of waiting for companions
    service: NDArray[np.float64]  # (floors, Fruin's scales, levels of service): person-seconds


@dataclass(frozen=True)
class Waits:
    """The queue at each named opening and then at each gap, from the alarm on."""

    longest: NDArray[np.int32]
    longest_at: NDArray[np.float32]
    ended_at: NDArray[np.float32]  # when it last had LEAST_QUEUE people
    lasted: NDArray[np.float32]  # s in which anybody waited
    waited: NDArray[np.float64]  # person-seconds
    # For the gaps alone. One with no width is a slow zone:
    passed: NDArray[np.int32]
    peak_flow: NDArray[np.float32]
    floor: NDArray[np.int32]
    x: NDArray[np.float32]
    y: NDArray[np.float32]
    width: NDArray[np.float32]


@dataclass(frozen=True)
class Outcome:
    """The results so far. They need no frames. Arrays are indexed by person unless noted."""

    time: float  # simulated so far
    stalled: bool  # people are inside, and nobody is getting anywhere
    exit: NDArray[np.int32]  # the exit taken or, for those inside, aimed for
    exit_time: NDArray[np.float32]  # NaN while inside, or still to come from a source
    entry_time: NDArray[np.float32]  # 0, or when a source let them in; NaN while still to come
    waiting_time: NDArray[np.float32]  # after setting off; see WAITING_SPEED
    separation: NDArray[np.float32]  # the greatest distance from their group's centre
    line_time: NDArray[np.float32]  # (lines, n): the first crossing of each line; NaN if none
    density: DensityMap
    inside: Frame  # those still on the plan
    # How often each exit, each door and each floor was taken, in that order. Levels have 0.
    # Files of release 0.1.0 lack it.
    passages: NDArray[np.int32] | None = None
    events: Events | None = None  # None: the scene has no journeys, service points or refuges
    # None: a release that did not measure them made the run, or a part of it.
    usage: Usage | None = None
    waits: Waits | None = None
