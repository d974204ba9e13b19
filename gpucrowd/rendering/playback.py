"""The crowd at any moment of a run. Only the two frames around that moment are in memory."""

import functools
import math
from typing import NamedTuple

import numpy as np
import shapely
from numpy.typing import NDArray
from scipy.spatial import KDTree

from gpucrowd.errors import InputError
from gpucrowd.rendering.building import exit_line
from gpucrowd.rendering.storeys import is_raked
from gpucrowd.results.recording.reader import Run

_STROLL = 0.25  # m/s: anyone faster faces exactly the way they go


class Moment(NamedTuple):
    """Everyone on the plan, in no particular order. Positions are local to the plan."""

    time: float
    evacuated: int
    person: NDArray[np.int32]  # (m,)
    floor: NDArray[np.int32]
    position: NDArray[np.float64]  # (m, 3), of the feet
    velocity: NDArray[np.float64]  # (m, 2)

    def only(self, rows: np.ndarray) -> "Moment":
        columns: list[np.ndarray] = [self.person, self.floor, self.position, self.velocity]
        return Moment(self.time, self.evacuated, *(each.take(rows, axis=0) for each in columns))


class Playback:
    def __init__(self, run: Run) -> None:
        if not run.fps:
            raise InputError(f"{run.path}: it was recorded with fps 0, so it has no frames to show")
        if not run.frame_count:
            raise InputError(f"{run.path}: it has no frames yet")
        self.run = run
        self._planes = np.array([each.plane for each in run.plan.floors])
        self._raked = np.array([is_raked(each) for each in run.plan.floors])
        places = [(exit_line(each) or each.area).centroid for each in run.plan.exits]
        self._exit_places = shapely.get_coordinates(places)
        self._kept: dict[int, Moment] = {}
        self._seen = functools.lru_cache(256)(self._find)
        self._take_results()

    @property
    def end(self) -> float:
        """The time of the last frame."""
        return (self.run.frame_count - 1) / self.run.fps

    def refresh(self) -> None:
        """Take in what has been written since."""
        if self.run.status == "running":
            self._take_results()  # which refreshes the run
            self._seen.cache_clear()

    def _take_results(self) -> None:
        outcome = self.run.result().outcome
        self.exit, self.exit_time = outcome.exit, outcome.exit_time

    def snapshot(self, index: int) -> Moment:
        frame = self.run.frame(index)
        plane = self._planes[frame.floor]
        z = plane[:, 0] + plane[:, 1] * frame.x + plane[:, 2] * frame.y
        return Moment(
            index / self.run.fps,
            int(self.run.evacuated[index]),
            frame.person,
            frame.floor,
            np.column_stack([frame.x, frame.y, z]),
            np.column_stack([frame.vx, frame.vy]).astype(np.float64),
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
        return Moment(
            time,
            before.evacuated + len(gone),
            before.person,
            floor if share >= 0.5 else before.floor,
            before.position + share * (position - before.position),
            before.velocity + share * (velocity - before.velocity),
        ).only(np.delete(np.arange(len(rows)), gone))

    def headings(self, moment: Moment) -> np.ndarray:
        """Radians from +x. Those who stand face their exit or, on a raked tier, the stage."""
        exit, position = self.exit[moment.person], moment.position[:, :2]
        if (aimless := exit < 0).any():  # they have no goal, so they face the nearest
            exit[aimless] = KDTree(self._exit_places).query(position[aimless])[1]
        rest = self._exit_places[exit] - position
        raked = self._raked[moment.floor]
        rest[raked] = -self._planes[moment.floor[raked], 1:]
        rest /= np.maximum(np.hypot(*rest.T), 1e-9)[:, None]
        way = moment.velocity + rest * (_STROLL - np.hypot(*moment.velocity.T)).clip(0)[:, None]
        return np.arctan2(way[:, 1], way[:, 0])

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
        """The person with this id; by default the last to leave."""
        if wanted is None:
            return int(np.nan_to_num(self.exit_time, nan=np.inf).argmax())
        ids = self.run.people.id
        found = np.flatnonzero(ids.astype("T") == wanted)
        if not len(found):
            some = ", ".join(map(str, ids[:3].tolist()))
            raise InputError(f"follow: nobody has the id {wanted!r}; the ids begin {some}")
        return int(found[0])
