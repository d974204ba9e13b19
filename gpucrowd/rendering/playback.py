"""The crowd at any moment of a run. Only the two frames around that moment are in memory."""

import functools
import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gpucrowd.engine.outcome import NO_CARS
from gpucrowd.errors import InputError
from gpucrowd.rendering import escalators
from gpucrowd.rendering.facing import Facing
from gpucrowd.results.recording.reader import Run

_STROLL = 0.25  # m/s: anyone faster faces exactly the way they go
_LEVEL = 0.05  # m: a car that moves less between two frames stands at a door


class Moment(NamedTuple):
    """Everyone on the plan, in no particular order. Positions are local to the plan."""

    time: float
    evacuated: int
    person: NDArray[np.int32]  # (m,)
    floor: NDArray[np.int32]
    position: NDArray[np.float64]  # (m, 3), of the feet
    velocity: NDArray[np.float64]  # (m, 2)
    cars: NDArray[np.floating] = NO_CARS  # (lifts,): the height of each car's floor

    def only(self, rows: np.ndarray) -> "Moment":
        columns = ("person", "floor", "position", "velocity")
        return self._replace(**{key: getattr(self, key).take(rows, axis=0) for key in columns})


class Playback:
    def __init__(self, run: Run) -> None:
        if not run.fps:
            raise InputError(f"{run.path}: it was recorded with fps 0, so it has no frames to show")
        if not run.frame_count:
            raise InputError(f"{run.path}: it has no frames yet")
        self.run = run
        self._planes = np.array([each.plane for each in run.plan.floors])
        self._lift_of = np.full(len(run.plan.floors), -1)  # by floor; -1: it is no car
        self._lift_of[[each.floor for each in run.plan.lifts]] = range(len(run.plan.lifts))
        self._facing = Facing(run.plan, run.people)
        self.alarm_at: float | None = run.setup.parameters["simulation"].get("alarm_at")
        self._kept: dict[int, Moment] = {}
        self._seen = functools.lru_cache(256)(self._find)
        self._take_results()

    @property
    def end(self) -> float:
        """The time of the last frame."""
        return (self.run.frame_count - 1) / self.run.fps

    @property
    def is_event(self) -> bool:
        """Whether there is more to the run than making for the exits."""
        plan = self.run.plan
        return bool(plan.places or plan.refuges or plan.service_points or self.alarm_at is not None)

    def refresh(self) -> None:
        """Take in what has been written since."""
        if self.run.status == "running":
            self._take_results()  # which refreshes the run
            self._seen.cache_clear()

    def _take_results(self) -> None:
        outcome = self.run.result().outcome
        self.exit, self.exit_time = outcome.exit, outcome.exit_time
        events, count = outcome.events, len(outcome.exit)
        self._refuge = events.refuge if events else np.full(count, -1, np.int32)
        self._shelter_time = events.shelter_time if events else np.full(count, np.nan, np.float32)

    def sheltered(self, time: float) -> np.ndarray:
        """How many are in each refuge."""
        reached = self._shelter_time <= np.float32(time)
        return np.bincount(self._refuge[reached], minlength=len(self.run.plan.refuges))

    def snapshot(self, index: int) -> Moment:
        frame = self.run.frame(index)
        plane = self._planes[frame.floor]
        z = plane[:, 0] + plane[:, 1] * frame.x + plane[:, 2] * frame.y
        if len(frame.cars):
            lift = self._lift_of[frame.floor]
            z = np.where(lift < 0, z, frame.cars[lift])
        return Moment(
            index / self.run.fps,
            int(self.run.evacuated[index]),
            frame.person,
            frame.floor,
            np.column_stack([frame.x, frame.y, z]),
            np.column_stack([frame.vx, frame.vy]).astype(np.float64),
            frame.cars,
        )

    def at(self, time: float) -> Moment:
        """Between two frames people move in a straight line. Those who leave walk on until then."""
        time = min(max(time, 0.0), self.end)
        index = math.floor(time * self.run.fps + 1e-6)
        share = time * self.run.fps - index
        wanted = (index, index + 1) if share > 1e-6 else (index,)
        self._kept = {k: self._kept.get(k) or self.snapshot(k) for k in wanted}
        if len(wanted) == 1:
            return self._kept[index]
        before, after = self._kept.values()

        row_after = np.full(len(self.run.people), -1)
        row_after[after.person] = np.arange(len(after.person))
        rows = row_after[before.person]
        leaving = np.flatnonzero(rows < 0)

        def paired(later: np.ndarray, earlier: np.ndarray) -> np.ndarray:
            return np.concatenate([later, earlier[:1]]).take(rows, axis=0)  # row -1 is set below

        floor, position = paired(after.floor, before.floor), paired(after.position, before.position)
        velocity = paired(after.velocity, before.velocity)
        floor[leaving], velocity[leaving] = before.floor[leaving], before.velocity[leaving]
        position[leaving] = before.position[leaving]
        position[leaving, :2] += velocity[leaving] / self.run.fps
        gone = leaving[self.exit_time[before.person[leaving]] <= time]
        moment = Moment(
            time,
            before.evacuated + len(gone),
            before.person,
            floor if share >= 0.5 else before.floor,
            before.position + share * (position - before.position),
            before.velocity + share * (velocity - before.velocity),
            before.cars + share * (after.cars - before.cars),
        )
        if len(moment.cars):
            later = after._replace(floor=floor, position=position)
            moment = self._out_of_the_air(moment, before, later)
        return moment.only(np.delete(np.arange(len(rows)), gone))

    def _out_of_the_air(self, moment: Moment, before: Moment, after: Moment) -> Moment:
        """Whoever gets into or out of a car that also moves is either in it or on their level.

        They change at the frame in which the car is nearer to that level. The three moments have
        the same people in the same rows.
        """
        first, second = self._lift_of[before.floor], self._lift_of[after.floor]
        lift = np.maximum(first, second)
        moves = np.abs(after.cars - before.cars)[lift] > _LEVEL
        rows = np.flatnonzero(((first < 0) != (second < 0)) & moves)
        level = np.where(first < 0, before.position[:, 2], after.position[:, 2])[rows]
        near, far = (np.abs(each.cars[lift[rows]] - level) for each in (before, after))
        floor, position = moment.floor.copy(), moment.position.copy()
        for some, frame in ((rows[near < far], after), (rows[near >= far], before)):
            floor[some], position[some] = frame.floor[some], frame.position[some]
        riders = np.flatnonzero(self._lift_of[floor] >= 0)
        position[riders, 2] = moment.cars[self._lift_of[floor[riders]]]
        return moment._replace(floor=floor, position=position)

    def headings(self, moment: Moment) -> np.ndarray:
        """Radians from +x: the way that people go or, as they stop, what they wait for."""
        person, place = moment.person, moment.position[:, :2]
        rest = self._facing.at_rest(moment.time, person, moment.floor, place, self.exit[person])
        way = moment.velocity + rest * (_STROLL - np.hypot(*moment.velocity.T)).clip(0)[:, None]
        return np.arctan2(way[:, 1], way[:, 0])

    def paces(self, moment: Moment) -> np.ndarray:
        """How fast people walk: their speed, less that of the escalator that carries them."""
        carried = escalators.speeds(self.run.plan, moment.time)[moment.floor]
        return (np.hypot(*moment.velocity.T) - carried).clip(0)

    def whereabouts(self, person: int, time: float) -> np.ndarray:
        """Where someone is (3,), or else where they will enter or last were."""
        fps, exit_time = self.run.fps, float(self.exit_time[person])
        index = min(max(time, 0.0), self.end, np.nan_to_num(exit_time, nan=np.inf)) * fps
        low, high = (self._seen(person, k) for k in (math.floor(index), math.ceil(index - 1e-6)))
        return low + index % 1 * (high - low)

    def _find(self, person: int, index: int) -> np.ndarray:
        for earlier in range(index, max(index - 3, -1), -1):  # they may just have left
            moment = self.snapshot(earlier)
            if len(found := moment.position[moment.person == person]):
                return found[0]
        people = self.run.people
        x, y = people.x[person], people.y[person]
        return np.array([x, y, self._planes[people.floor[person]] @ (1, x, y)])

    def person_to_follow(self, wanted: str | None) -> int:
        """The person with this id; by default the last to leave or to reach a refuge."""
        if wanted is None:
            safe = np.fmin(self.exit_time, self._shelter_time)
            return int(np.nan_to_num(safe, nan=np.inf).argmax())
        ids = self.run.people.id
        found = np.flatnonzero(ids.astype("T") == wanted)
        if not len(found):
            some = ", ".join(map(str, ids[:3].tolist()))
            hint = f"the ids begin {some}" if some else "the run has no people"
            raise InputError(f"follow: nobody has the id {wanted!r}; {hint}")
        return int(found[0])
