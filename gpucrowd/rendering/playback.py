"""The crowd at any time of a run, interpolated between the two frames that are kept in memory."""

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

_HEADING_SPEED = 0.25  # m/s: anyone faster faces exactly the way they go
_CAR_AT_REST = 0.05  # m: a car that moves less between two frames stands at a door


class CrowdSnapshot(NamedTuple):
    """Everyone on the plan at one time, in no particular order. Positions are local to the plan."""

    time: float
    evacuated: int
    person: NDArray[np.int32]  # (m,)
    floor: NDArray[np.int32]
    position: NDArray[np.float64]  # (m, 3), of the feet
    velocity: NDArray[np.float64]  # (m, 2)
    cars: NDArray[np.floating] = NO_CARS  # (lifts,): the height of each car's floor

    def only(self, rows: np.ndarray) -> "CrowdSnapshot":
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
        self._lift_of = np.full(len(run.plan.floors), -1)  # each floor's lift; -1 if it is no car
        self._lift_of[[each.floor for each in run.plan.lifts]] = range(len(run.plan.lifts))
        self._facing = Facing(run.plan, run.people)
        self.alarm_at: float | None = run.setup.parameters["simulation"].get("alarm_at")
        self._cache: dict[int, CrowdSnapshot] = {}
        self._cached_position = functools.lru_cache(256)(self._position_in_frame)
        self._load_results()

    @property
    def end(self) -> float:
        """The time of the last frame."""
        return (self.run.frame_count - 1) / self.run.fps

    @property
    def is_event(self) -> bool:
        """Whether the run has more than an evacuation: places, refuges, service or an alarm."""
        plan = self.run.plan
        return bool(plan.places or plan.refuges or plan.service_points or self.alarm_at is not None)

    def refresh(self) -> None:
        """Read what has been added to a run that is still being written."""
        if self.run.status == "running":
            self._load_results()  # `run.result()` also reads the new frames
            self._cached_position.cache_clear()

    def _load_results(self) -> None:
        outcome = self.run.result().outcome
        self.exit, self.exit_time = outcome.exit, outcome.exit_time
        events, count = outcome.events, len(outcome.exit)
        self._refuge = events.refuge if events else np.full(count, -1, np.int32)
        self._shelter_time = events.shelter_time if events else np.full(count, np.nan, np.float32)

    def sheltered(self, time: float) -> np.ndarray:
        """The number of people in each refuge."""
        reached = self._shelter_time <= np.float32(time)
        return np.bincount(self._refuge[reached], minlength=len(self.run.plan.refuges))

    def read_frame(self, index: int) -> CrowdSnapshot:
        frame = self.run.frame(index)
        plane = self._planes[frame.floor]
        z = plane[:, 0] + plane[:, 1] * frame.x + plane[:, 2] * frame.y
        if len(frame.cars):
            lift = self._lift_of[frame.floor]
            z = np.where(lift < 0, z, frame.cars[lift])
        return CrowdSnapshot(
            index / self.run.fps,
            int(self.run.evacuated[index]),
            frame.person,
            frame.floor,
            np.column_stack([frame.x, frame.y, z]),
            np.column_stack([frame.vx, frame.vy]).astype(np.float64),
            frame.cars,
        )

    def at(self, time: float) -> CrowdSnapshot:
        """The crowd at `time`. Between two frames people move in a straight line.

        Someone who is missing from the later frame keeps their velocity until their exit time.
        """
        time = min(max(time, 0.0), self.end)
        index = math.floor(time * self.run.fps + 1e-6)
        share = time * self.run.fps - index
        wanted = (index, index + 1) if share > 1e-6 else (index,)
        self._cache = {k: self._cache.get(k) or self.read_frame(k) for k in wanted}
        if len(wanted) == 1:
            return self._cache[index]
        before, after = self._cache.values()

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
        snapshot = CrowdSnapshot(
            time,
            before.evacuated + len(gone),
            before.person,
            floor if share >= 0.5 else before.floor,
            before.position + share * (position - before.position),
            before.velocity + share * (velocity - before.velocity),
            before.cars + share * (after.cars - before.cars),
        )
        if len(snapshot.cars):
            later = after._replace(floor=floor, position=position)
            snapshot = self._snap_to_car_or_level(snapshot, before, later)
        return snapshot.only(np.delete(np.arange(len(rows)), gone))

    def _snap_to_car_or_level(
        self, snapshot: CrowdSnapshot, before: CrowdSnapshot, after: CrowdSnapshot
    ) -> CrowdSnapshot:
        """Keep people out of mid-air if they enter or leave a car that moves between two frames.

        They are put where the frame in which the car is further from their level has them. The
        three snapshots have the same people in the same rows.
        """
        first, second = self._lift_of[before.floor], self._lift_of[after.floor]
        lift = np.maximum(first, second)
        moves = np.abs(after.cars - before.cars)[lift] > _CAR_AT_REST
        rows = np.flatnonzero(((first < 0) != (second < 0)) & moves)
        level = np.where(first < 0, before.position[:, 2], after.position[:, 2])[rows]
        near, far = (np.abs(each.cars[lift[rows]] - level) for each in (before, after))
        floor, position = snapshot.floor.copy(), snapshot.position.copy()
        for some, frame in ((rows[near < far], after), (rows[near >= far], before)):
            floor[some], position[some] = frame.floor[some], frame.position[some]
        riders = np.flatnonzero(self._lift_of[floor] >= 0)
        position[riders, 2] = snapshot.cars[self._lift_of[floor[riders]]]
        return snapshot._replace(floor=floor, position=position)

    def headings(self, snapshot: CrowdSnapshot) -> np.ndarray:
        """Headings in radians from +x. As people stop, these blend into those of `Facing`."""
        person, place = snapshot.person, snapshot.position[:, :2]
        rest = self._facing.at_rest(snapshot.time, person, snapshot.floor, place, self.exit[person])
        way = (
            snapshot.velocity
            + rest * (_HEADING_SPEED - np.hypot(*snapshot.velocity.T)).clip(0)[:, None]
        )
        return np.arctan2(way[:, 1], way[:, 0])

    def walking_speeds(self, snapshot: CrowdSnapshot) -> np.ndarray:
        """Each person's speed, less that of the escalator that carries them."""
        carried = escalators.speeds(self.run.plan, snapshot.time)[snapshot.floor]
        return (np.hypot(*snapshot.velocity.T) - carried).clip(0)

    def position_of(self, person: int, time: float) -> np.ndarray:
        """A person's position (3,). Off the plan, it is where they will enter or last were."""
        fps, exit_time = self.run.fps, float(self.exit_time[person])
        index = min(max(time, 0.0), self.end, np.nan_to_num(exit_time, nan=np.inf)) * fps
        low, high = (
            self._cached_position(person, k) for k in (math.floor(index), math.ceil(index - 1e-6))
        )
        return low + index % 1 * (high - low)

    def _position_in_frame(self, person: int, index: int) -> np.ndarray:
        for earlier in range(index, max(index - 3, -1), -1):  # they may just have left
            snapshot = self.read_frame(earlier)
            if len(found := snapshot.position[snapshot.person == person]):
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
