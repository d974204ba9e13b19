"""What the spare cores do for a run on a GPU, before its steps and after them.

Scenes and set-ups travel as bytes, so that the process that feeds the GPU spends no time on them.
"""

import dataclasses
import functools
import pickle
from collections.abc import Collection, Iterator
from typing import NamedTuple

from gpucrowd.engine.assembly import assemble
from gpucrowd.engine.cuda.film import frames_of
from gpucrowd.engine.cuda.memory import Parcel, Routes, pack, routes_of
from gpucrowd.engine.readings import Reading, legend_of, outcome_of
from gpucrowd.engine.schedule import step_at
from gpucrowd.ensembles.runner.routes import navigation_of
from gpucrowd.results.recording.result import Result
from gpucrowd.results.recording.state import State, state_of
from gpucrowd.scene import Scene
from gpucrowd.simulation import result_of, set_up


class Job(NamedTuple):
    scene: bytes  # pickled
    seed: int
    # The steps before which a frame is taken. The run then stops at `filmed.stop`, not `max_time`.
    filmed: range | None = None


class Prepared(NamedTuple):
    parcels: list[Parcel]
    routes: dict[str, Routes]  # those that the GPU's process lacks
    setups: bytes  # for `results_of`


def prepare(jobs: list[Job], known: Collection[str], versions: dict[str, str]) -> Prepared:
    """Places, groups and assembles. `versions` are those of the process that has the GPU."""
    parcels, lacking, setups = [], {}, []
    for pickled, seed, filmed in jobs:
        shared, routes = _opened(pickled)
        navigation = navigation_of(shared)
        scene, setup = set_up(shared, seed, None)
        world = assemble(scene, setup.people, setup.groups, navigation, seed)
        dt = scene.simulation.dt
        last = step_at(scene.simulation.max_time, dt) if filmed is None else filmed.stop
        parcels.append(pack(world, routes, last, filmed or range(0)))
        if routes.key not in known:
            lacking[routes.key] = routes
        setup = dataclasses.replace(setup, backend="cuda", versions=setup.versions | versions)
        setups.append((setup, dt, legend_of(navigation), filmed))
    return Prepared(parcels, lacking, pickle.dumps(setups, pickle.HIGHEST_PROTOCOL))


def results_of(setups: bytes, readings: list[Reading]) -> list[tuple[Result, Iterator[State]]]:
    """Each run's result, and its film's frames followed by its last state."""
    ended = []
    for (setup, dt, legend, filmed), reading in zip(pickle.loads(setups), readings, strict=True):
        result = result_of(setup, outcome_of(reading, dt, legend), "out of time")
        ended.append((result, _states(result, reading, filmed or range(0), dt)))
    return ended


def _states(result: Result, reading: Reading, filmed: range, dt: float) -> Iterator[State]:
    frames = frames_of(reading.film, len(result.setup.people))
    for step, frame in zip(filmed, frames, strict=False):
        yield state_of(frame, step * dt, result.setup)
    yield state_of(result.outcome.inside, result.outcome.time, result.setup)


@functools.lru_cache(maxsize=2)
def _opened(pickled: bytes) -> tuple[Scene, Routes]:
    scene = pickle.loads(pickled)
    return scene, routes_of(navigation_of(scene))
