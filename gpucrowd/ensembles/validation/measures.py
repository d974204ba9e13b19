"""Measurements, taken from a simulation as they are from a filmed experiment."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import shapely
from numpy.typing import ArrayLike, NDArray
from scipy.spatial import KDTree

from gpucrowd.results.analysis import companions, figures
from gpucrowd.results.recording.result import Result
from gpucrowd.results.recording.state import State

JAM_SPEED = 0.5  # m/s: below every adult's free speed
JAM_SECONDS = 5.0
JAM_PEOPLE = 5


class Track(NamedTuple):
    """Positions of shape (frames, people), NaN once a person has left."""

    time: NDArray[np.float64]
    x: NDArray[np.float64]
    y: NDArray[np.float64]
    z: NDArray[np.float64]

    def speed(self) -> NDArray[np.float64]:
        """From each frame to the next, in plan: (frames − 1, people)."""
        moved = np.hypot(np.diff(self.x, axis=0), np.diff(self.y, axis=0))
        return moved / np.diff(self.time)[:, None]


def track_of(states: Iterable[State], people: int) -> Track:
    times, frames = [], []
    for state in states:
        frame = np.full((3, people), np.nan)
        frame[:, state.person] = state.x, state.y, state.z
        times.append(state.time)
        frames.append(frame)
    return Track(np.array(times), *np.stack(frames, axis=1))


def complete_flow(crossings: ArrayLike) -> float:
    """Returns the flow that a run's report would give, but NaN unless everybody crossed.

    So a run in which people got stuck fails its case.
    """
    times = np.asarray(crossings, float)
    return math.nan if np.isnan(times).any() else figures.flow(times) or math.nan


def evacuation_times(results: Iterable[Result]) -> NDArray[np.float64]:
    """Returns each run's evacuation time, or NaN if it did not finish."""
    return np.array([result.evacuation_time for result in results], float)


def speed_and_density(track: Track, begin: float, end: float) -> tuple[float, float]:
    """Returns the mean speed along x, and the people per metre, between two x (after Edie)."""
    within = (track.x[:-1] >= begin) & (track.x[:-1] < end)
    if not within.any():
        return math.nan, 0.0
    speed = np.diff(track.x, axis=0) / np.diff(track.time)[:, None]
    return float(speed[within].mean()), float(within.sum(axis=1).mean() / (end - begin))


def slow_people(track: Track, area: shapely.Geometry) -> NDArray[np.float64]:
    """Returns how many in the area are slower than JAM_SPEED, from each frame to the next."""
    within = shapely.contains_xy(area, track.x[:-1], track.y[:-1])
    return (within & (track.speed() < JAM_SPEED)).sum(axis=1).astype(float)


def jam_size(track: Track, area: shapely.Geometry) -> float:
    """Returns the greatest mean of `slow_people` over JAM_SECONDS."""
    if len(track.time) < 2:
        return math.nan
    frames = round(JAM_SECONDS / (track.time[1] - track.time[0]))
    return float(np.convolve(slow_people(track, area), np.ones(frames)).max() / frames)


def jitter_speed(track: Track, window: float = 2.0) -> NDArray[np.float64]:
    """Returns each person's motion that leads nowhere: path length less displacement, per second.

    It is 0 for one who stands or shuffles forward. Only those who stay to the end count.
    """
    stayed = np.isfinite(track.x[-1])
    place = (track.x + 1j * track.y)[:, stayed]
    frames = round(window / (track.time[1] - track.time[0]))
    windows = (len(place) - 1) // frames
    place = place[: windows * frames + 1]
    path = np.abs(np.diff(place, axis=0)).sum(axis=0)
    net = np.abs(np.diff(place[::frames], axis=0)).sum(axis=0)
    return (path - net) / (track.time[windows * frames] - track.time[0])


def wall_crossings(track: Track, walkable: shapely.Geometry) -> int:
    """How many moves, from one frame to the next, leave the walkable area."""
    place = np.stack([track.x, track.y], axis=-1)
    moves = np.stack([place[:-1], place[1:]], axis=2).reshape(-1, 2, 2)
    moves = moves[np.isfinite(moves).all(axis=(1, 2))]
    shapely.prepare(walkable)
    return int((~shapely.covers(walkable, shapely.linestrings(moves))).sum())


def too_close(x: NDArray, y: NDArray, distance: float) -> NDArray[np.bool_]:
    """Returns, by frame and person, whether somebody else's centre is within this distance."""
    frame, person = np.nonzero(np.isfinite(x))
    # The third coordinate keeps the frames apart, so that one tree serves them all.
    places = np.column_stack([x[frame, person], y[frame, person], 2 * distance * frame])
    pairs = KDTree(places).query_pairs(distance, output_type="ndarray")
    close = np.zeros(x.shape, bool)
    close[frame[pairs], person[pairs]] = True
    return close


def group_exit_gaps(result: Result) -> NDArray[np.float64]:
    """Returns the time from each group's first exit to its last, or inf if a member is inside."""
    return np.nan_to_num(companions.group_gaps(result), nan=np.inf)


def pairs_of(group: NDArray[np.integer]) -> NDArray[np.intp]:
    """Returns the members of each group of two, in shape (2, pairs)."""
    members = np.flatnonzero(np.bincount(group)[group] == 2)
    return members[np.argsort(group[members], kind="stable")].reshape(-1, 2).T
