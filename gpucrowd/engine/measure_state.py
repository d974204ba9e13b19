"""Declares what a run measures as it goes: densities, crossings and queues.

None of it acts on anybody. A time here is a number of steps, unless it is marked as seconds. The
rules of engine/state.py hold here too.
"""

from typing import Annotated, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gpucrowd.engine.constants import EXACT_RANKS, GRADES, STREAMS
from gpucrowd.navigation import Navigation
from gpucrowd.navigation.records import PATCH
from gpucrowd.structs import filled

_CROSSINGS_EACH = 16  # with journeys, `mark` has room for each person to cross so often


class Crowding(NamedTuple):
    """The density at the probes of navigation/probes.py. Arrays are by probe, unless noted."""

    density: NDArray[np.float32]  # as of the last time that its patch was measured
    peak: NDArray[np.float32]
    congested_time: NDArray[np.float32]  # s
    looked: NDArray[np.int32]  # (patches,): when each was last measured
    dense: NDArray[np.uint8]  # (patches,): a probe of it was congested then
    # (patches · 2 · GRADES,): the steps that people have spent at each level of service, first on
    # the patch's own scale and then on that of queues.
    seen: NDArray[np.int32]


class Crossings(NamedTuple):
    """Who has passed each named opening, and when. Each has two *streams*.

    Stream 0 is of those who set off on the level that it leads from, and stream 1 of the others.
    A stream keeps the time of each of its first EXACT_RANKS crossings, and then of ever fewer:
    half as many for each doubling of the count. So no run can overflow it.
    """

    marks: np.int32  # how many times each stream can keep
    alarm: np.int32  # the step at which the evacuation begins
    whole: NDArray[np.int32]  # (1,): 0 if the run began in a release that did not count these
    passed: NDArray[np.int32]  # (streams,)
    last: NDArray[np.int32]  # (streams,): the time of the last crossing
    mark: NDArray[np.int32]  # (streams · marks,): the times of the crossings of `marked_ranks`
    origin: NDArray[np.int32]  # (openings · levels,): crossings from the alarm on, by `set_off_on`
    level_left: NDArray[np.int32]  # (floors,): when someone last left it
    # By person:
    # The level of their start or last stay; for a flight, the level at its top.
    set_off_on: NDArray[np.int32]
    start_left: NDArray[np.int32]  # when they last left the floor of their start
    alarm_floor: Annotated[NDArray[np.int32], -1]  # their floor at the last update up to the alarm
    alarm_left: NDArray[np.int32]  # when they last left that floor
    came_from: Annotated[NDArray[np.int32], -1]  # the last level that they left
    door: Annotated[NDArray[np.int32], -1]  # the segment by which they last passed a door
    enclosure: Annotated[NDArray[np.int32], -1]  # the last that they reached: see enclosures.py


class Queues(NamedTuple):
    """The queue at each opening, named or not, from the alarm on. Arrays are by opening."""

    whole: NDArray[np.int32]  # (1,): as in `Crossings`
    waiting: NDArray[np.int32]  # people counted so far in the present update
    longest: NDArray[np.int32]
    longest_at: NDArray[np.int32]
    ended_at: NDArray[np.int32]  # when it last had LEAST_QUEUE people
    lasted: NDArray[np.float32]  # s in which anybody waited
    waited: NDArray[np.float64]  # person-seconds
    # (openings · 2,): for each direction through a gap. See `Crossings` for the named openings.
    passed: NDArray[np.int32]
    # `passed` is noted every PEAK_UPDATES / 2 updates. This is the note before last.
    earlier: NDArray[np.int32]
    lately: NDArray[np.int32]  # the last such note
    peak_flow: NDArray[np.float32]


def marked_ranks(marks: int) -> NDArray[np.int64]:
    """The crossings, counted from 0, whose times a stream keeps."""
    at, half = np.arange(marks), EXACT_RANKS // 2
    shift = np.maximum(at // half - 1, 0)
    return (at - shift * half) << shift


def blank_measures(
    navigation: Navigation, floor: NDArray, alarm: int, journeys: bool
) -> tuple[Crowding, Crossings, Queues]:
    """The measures at the start of a run, for people who start on these floors."""
    patches, (total, named, _, levels, *_) = int(navigation.probes.total), navigation.openings
    by_patch = {"looked": np.zeros(patches, np.int32), "dense": np.zeros(patches, np.uint8)}
    seen = np.zeros(patches * 2 * GRADES, np.int32)
    most = len(floor) * (_CROSSINGS_EACH if journeys else 2)
    marks = EXACT_RANKS + EXACT_RANKS // 2 * (most // EXACT_RANKS).bit_length()
    streams = STREAMS * int(named)
    sizes = {"passed": streams, "last": streams, "mark": streams * marks}
    plan = navigation.plan
    sizes |= {"origin": int(named) * int(levels), "level_left": len(plan.floors)}
    crossings = filled(
        Crossings,
        len(floor),
        marks=np.int32(marks),
        alarm=np.int32(alarm),
        whole=np.ones(1, np.int32),
        set_off_on=np.array(plan.levels_atop, np.int32)[floor],
        **{name: np.zeros(size, np.int32) for name, size in sizes.items()},
    )
    flows = {name: np.zeros(2 * total, np.int32) for name in ("passed", "earlier", "lately")}
    peak_flow = np.zeros(2 * total, np.float32)
    return (
        filled(Crowding, patches * PATCH, **by_patch, seen=seen),
        crossings,
        filled(Queues, total, whole=np.ones(1, np.int32), **flows, peak_flow=peak_flow),
    )
