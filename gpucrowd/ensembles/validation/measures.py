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
    """The flow of a run's report. NaN unless everybody crossed."""
    times = np.asarray(crossings, float)
    return math.nan if np.isnan(times).any() else figures.flow(times) or math.nan


def evacuation_times(results: Iterable[Result]) -> NDArray[np.float64]:
    """NaN for a run that did not finish."""
    return np.array([result.evacuation_time for result in results], float)


def stream(film: Track, begin: float, end: float) -> tuple[float, float]:
    """The mean speed along x, and the people per metre, between two values of x (after Edie)."""
    within = (film.x[:-1] >= begin) & (film.x[:-1] < end)
    if not within.any():
        return math.nan, 0.0
    speed = np.diff(film.x, axis=0) / np.diff(film.time)[:, None]
    return float(speed[within].mean()), float(within.sum(axis=1).mean() / (end - begin))


def held_up(film: Track, area: shapely.Geometry) -> NDArray[np.float64]:
    """How many in the area walk slower than JAM_SPEED, from each frame to the next."""
    within = shapely.contains_xy(area, film.x[:-1], film.y[:-1])
    return (within & (film.speed() < JAM_SPEED)).sum(axis=1).astype(float)


def jam(film: Track, area: shapely.Geometry) -> float:
    """The greatest mean of `held_up` over JAM_SECONDS."""
    if len(film.time) < 2:
        return math.nan
    frames = round(JAM_SECONDS / (film.time[1] - film.time[0]))
    return float(np.convolve(held_up(film, area), np.ones(frames)).max() / frames)


def wasted_speed(film: Track, window: float = 2.0) -> NDArray[np.float64]:
    """Each person's motion that leads nowhere: path length less displacement, per second.

    It is 0 for one who stands or shuffles forward. Only those who stay to the end count.
    """
    stayed = np.isfinite(film.x[-1])
    place = (film.x + 1j * film.y)[:, stayed]
    frames = round(window / (film.time[1] - film.time[0]))
    windows = (len(place) - 1) // frames
    place = place[: windows * frames + 1]
    path = np.abs(np.diff(place, axis=0)).sum(axis=0)
    net = np.abs(np.diff(place[::frames], axis=0)).sum(axis=0)
    return (path - net) / (film.time[windows * frames] - film.time[0])


def wall_crossings(film: Track, walkable: shapely.Geometry) -> int:
    """How many moves, from one frame to the next, leave the walkable area."""
    place = np.stack([film.x, film.y], axis=-1)
    moves = np.stack([place[:-1], place[1:]], axis=2).reshape(-1, 2, 2)
    moves = moves[np.isfinite(moves).all(axis=(1, 2))]
    shapely.prepare(walkable)
    return int((~shapely.covers(walkable, shapely.linestrings(moves))).sum())


def too_close(x: NDArray, y: NDArray, distance: float) -> NDArray[np.bool_]:
    """By frame and person: whether somebody else's centre is within this distance."""
    frame, person = np.nonzero(np.isfinite(x))
    places = np.column_stack([x[frame, person], y[frame, person], 2 * distance * frame])
    pairs, close = (
        KDTree(places).query_pairs(distance, output_type="ndarray"),
        np.zeros(x.shape, bool),
    )
    close[frame[pairs], person[pairs]] = True
    return close


def partings(result: Result) -> NDArray[np.float64]:
    """For each group of two or more, the time from its first exit to its last, or else inf."""
    return np.nan_to_num(companions.group_gaps(result), nan=np.inf)


def pairs_of(group: NDArray[np.integer]) -> NDArray[np.intp]:
    """The members of each group of two: (2, pairs)."""
    members = np.flatnonzero(np.bincount(group)[group] == 2)
    return members[np.argsort(group[members], kind="stable")].reshape(-1, 2).T
