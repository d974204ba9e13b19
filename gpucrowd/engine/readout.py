"""Lists the arrays of a world that make a frame or an outcome, and builds those from copies."""

from collections.abc import Sequence
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gpucrowd.engine.constants import GRADES, LEAST_QUEUE, STALLED, STREAMS
from gpucrowd.engine.outcome import DensityMap, Events, Frame, Outcome, Usage, Waits
from gpucrowd.engine.state import World
from gpucrowd.navigation import Navigation
from gpucrowd.navigation.fruin import FRUIN
from gpucrowd.navigation.lifts import car_height
from gpucrowd.navigation.openings import Gaps
from gpucrowd.navigation.probes import Squares, scales_of
from gpucrowd.navigation.records import DENSITY_RADIUS, FRUIN_QUEUE
from gpucrowd.scene.plan import Lift

_BY_PERSON = ("exit", "exit_time", "entry_time", "waiting_time", "separation")
_READ = (
    *("progress.status", "gates.passed", "agents.waited"),
    *(f"tally.{name}" for name in (*_BY_PERSON, "entered", "line_time")),
    *(f"crowding.{name}" for name in ("peak", "congested_time", "seen")),
    *(f"crossings.{name}" for name in ("whole", "passed", "last", "mark", "origin")),
    *(f"crossings.{name}" for name in ("level_left", "start_left", "alarm_floor", "alarm_left")),
    *(f"queues.{name}" for name in ("whole", "longest", "longest_at", "lasted", "waited")),
    *("queues.ended_at", "queues.passed", "queues.peak_flow"),
)
_IN_A_FRAME = 11  # the length of `frame_arrays`


class Readout(NamedTuple):
    """Copies of `outcome_arrays`, taken after `steps` steps."""

    steps: int
    arrays: list[NDArray]
    film: Sequence[NDArray] = ()  # see engine.cuda.film


class PlanInfo(NamedTuple):
    """What an outcome needs to know of the plan."""

    lines: int
    lifts: tuple[Lift, ...]
    squares: Squares
    gaps: Gaps
    scale: NDArray[np.int32]  # by floor, as in `Probes`
    levels: int


def plan_info_of(navigation: Navigation) -> PlanInfo:
    plan = navigation.plan
    places = navigation.squares, navigation.gaps, scales_of(plan)
    return PlanInfo(len(plan.lines), plan.lifts, *places, plan.level_count)


def frame_arrays(w: World, slots: int) -> list[Any]:
    """The arrays that a frame is made from, cut to the `slots` that may be in use."""
    columns = (w.body.beyond, w.body.person, w.now.x, w.now.y, w.now.vx, w.now.vy, w.body.floor)
    rides = w.cars.start, w.cars.end, w.cars.departs
    return [w.sorting.slots, *(each[:slots] for each in columns), *rides]


def frame_of(arrays: list[NDArray], lifts: Sequence[Lift], time: float) -> Frame:
    """Builds a frame from copies of `frame_arrays`, without the people who have left."""
    beyond, *columns = (each[: arrays[0][0]] for each in arrays[1:-3])
    inside, rides = beyond == 0, zip(lifts, *arrays[-3:], strict=True)
    cars = [car_height(lift, start, end, time - departs) for lift, start, end, departs in rides]
    columns = columns if inside.all() else [each[inside] for each in columns]
    return Frame._make([*columns, np.array(cars, np.float32)])


def close_gaps(arrays: list[NDArray]) -> list[NDArray]:
    """Moves the last people into the slots of those who have left, in copies of `frame_arrays`.

    That touches only a few slots, and spares `frame_of` a pass over them all.
    """
    slots, beyond = arrays[0], arrays[1][: arrays[0][0]]
    left = np.flatnonzero(beyond != 0)
    slots[0] = kept = len(beyond) - len(left)
    gaps, last = left[left < kept], kept + np.flatnonzero(beyond[kept:] == 0)
    for column in arrays[1:-3]:
        column[gaps] = column[last]
    return arrays


def outcome_arrays(w: World, slots: int) -> list[Any]:
    return [
        *(attrgetter(name)(w) for name in _READ),
        *frame_arrays(w, slots),
        *(_event_arrays(w) if w.schedule.has_journeys else ()),
    ]


def _event_arrays(w: World) -> list[Any]:
    """The arrays for `Events`, in the order of its fields. The waits are in ms."""
    journeys, activity, service = w.journeys, w.activity, w.service
    return [
        *(journeys.refuge, activity.shelter_time, journeys.unsheltered, activity.missed),
        *(activity.visits, service.served, service.waited, service.longest_wait),
        *(service.longest, service.longest_at, w.cars.trips),
    ]


def outcome_of(readout: Readout, dt: float, plan_info: PlanInfo) -> Outcome:
    read, rest = dict(zip(_READ, readout.arrays, strict=False)), readout.arrays[len(_READ) :]
    frame, events, squares = rest[:_IN_A_FRAME], rest[_IN_A_FRAME:], plan_info.squares
    peak, congested = (read[f"crowding.{key}"][squares.probe] for key in ("peak", "congested_time"))
    cells = squares.size, squares.floor, squares.x, squares.y, peak, congested
    return Outcome(
        time=readout.steps * dt,
        stalled=bool(read["progress.status"][STALLED]),
        **{name: read[f"tally.{name}"] for name in _BY_PERSON},
        line_time=read["tally.line_time"].reshape(plan_info.lines, len(read["tally.exit"])),
        density=DensityMap(*cells, DENSITY_RADIUS, squares.area),
        inside=frame_of(frame, plan_info.lifts, readout.steps * dt),
        passages=np.concatenate([read["gates.passed"], read["tally.entered"]]),
        events=_events_of(events) if events else None,
        usage=_usage_of(read, dt, plan_info) if read["crossings.whole"][0] else None,
        waits=_waits_of(read, dt, plan_info.gaps) if read["queues.whole"][0] else None,
    )


def _usage_of(read: dict[str, NDArray], dt: float, plan_info: PlanInfo) -> Usage:
    def times(name: str) -> NDArray[np.float32]:  # in float32, to match the exit times' bits
        steps = read[f"crossings.{name}"]
        return np.where(steps > 0, steps.astype(np.float32) * np.float32(dt), np.float32("nan"))

    count, floors = read["crossings.passed"].reshape(-1, STREAMS), len(plan_info.scale)
    seen = read["crowding.seen"].reshape(-1, 2, GRADES)
    ends = np.searchsorted(plan_info.squares.patch_floor, np.arange(floors + 1))
    service = np.zeros((floors, len(FRUIN), GRADES))
    for floor, scale in enumerate(plan_info.scale):
        own, queuing = seen[ends[floor] : ends[floor + 1]].sum(axis=0, dtype=np.int64)
        service[floor, scale] += own
        service[floor, FRUIN_QUEUE] += queuing
    return Usage(
        count,
        times("last").reshape(count.shape),
        times("mark").reshape(*count.shape, -1),
        read["crossings.origin"].reshape(len(count), plan_info.levels),
        times("level_left"),
        times("start_left"),
        read["crossings.alarm_floor"],
        times("alarm_left"),
        read["agents.waited"],
        service * dt,
    )


def _waits_of(read: dict[str, NDArray], dt: float, gaps: Gaps) -> Waits:
    longest, lasted, waited = (read[f"queues.{key}"] for key in ("longest", "lasted", "waited"))
    at = np.where(longest > 0, read["queues.longest_at"] * dt, np.nan).astype(np.float32)
    ended = np.where(longest >= LEAST_QUEUE, read["queues.ended_at"] * dt, np.nan).astype(at.dtype)
    first = 2 * (len(longest) - len(gaps.x))
    passed, peak = (read[f"queues.{key}"][first:].reshape(-1, 2) for key in ("passed", "peak_flow"))
    both_ways = passed[:, 0] + passed[:, 1], peak.max(axis=1, initial=0)
    return Waits(longest, at, ended, lasted, waited, *both_ways, **gaps._asdict())


def _events_of(arrays: list[NDArray]) -> Events:
    refuge, shelter_time, unsheltered, missed, visits, served, waited, longest, *rest = arrays
    by_person = refuge, shelter_time, unsheltered.astype(np.bool_), missed
    return Events(*by_person, visits, served, waited / 1e3, longest.astype("f4") / 1000, *rest)
