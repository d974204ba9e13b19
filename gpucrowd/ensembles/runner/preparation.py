"""The CPU's work for a run on a GPU: its set-up before the steps, and its result after them.

Spare cores do this work. Scenes and set-ups travel as pickled bytes, so that the process that feeds
the GPU passes them on without spending time on them.
"""

import dataclasses
import functools
import pickle
from collections.abc import Collection, Iterator
from typing import NamedTuple

from gpucrowd.engine.assembly import assemble
from gpucrowd.engine.cuda.film import frames_of
from gpucrowd.engine.cuda.memory import Parcel, Routes, pack, routes_of
from gpucrowd.engine.readout import Readout, outcome_of, plan_info_of
from gpucrowd.engine.schedule import step_at
from gpucrowd.ensembles.runner.navigation_cache import navigation_of
from gpucrowd.results.recording.result import Result
from gpucrowd.results.recording.state import State, state_of
from gpucrowd.scene import Scene
from gpucrowd.simulation import result_of, set_up


class RunRequest(NamedTuple):
    scene: bytes  # pickled
    seed: int
    # The steps before which a frame is taken. With these, the run stops at `frame_steps.stop` and
    # not at `max_time`.
    frame_steps: range | None = None


class Prepared(NamedTuple):
    parcels: list[Parcel]
    routes: dict[str, Routes]  # those that the GPU's process lacks
    setups: bytes  # for `results_of`


def prepare(
    requests: list[RunRequest], known: Collection[str], versions: dict[str, str]
) -> Prepared:
    """Places and groups the people of each run, and packs the run for the GPU.

    `known` are the keys of the routes that the GPU's process already holds, and `versions` are that
    process's software versions.
    """
    parcels, lacking, setups = [], {}, []
    for pickled, seed, frame_steps in requests:
        shared, routes = _unpickled(pickled)
        navigation = navigation_of(shared)
        scene, setup = set_up(shared, seed, None)
        world = assemble(scene, setup.people, setup.groups, navigation, seed)
        dt = scene.simulation.dt
        last = step_at(scene.simulation.max_time, dt) if frame_steps is None else frame_steps.stop
        parcels.append(pack(world, routes, last, frame_steps or range(0)))
        if routes.key not in known:
            lacking[routes.key] = routes
        setup = dataclasses.replace(setup, backend="cuda", versions=setup.versions | versions)
        setups.append((setup, dt, plan_info_of(navigation), frame_steps))
    return Prepared(parcels, lacking, pickle.dumps(setups, pickle.HIGHEST_PROTOCOL))


def results_of(setups: bytes, readouts: list[Readout]) -> list[tuple[Result, Iterator[State]]]:
    """Returns each run's result, with its states: one for each frame, and then the last one."""
    ended = []
    for (setup, dt, plan_info, frame_steps), readout in zip(
        pickle.loads(setups), readouts, strict=True
    ):
        result = result_of(setup, outcome_of(readout, dt, plan_info), "out of time")
        ended.append((result, _states(result, readout, frame_steps or range(0), dt)))
    return ended


def _states(result: Result, readout: Readout, frame_steps: range, dt: float) -> Iterator[State]:
    frames = frames_of(readout.film, len(result.setup.people))
    for step, frame in zip(frame_steps, frames, strict=False):
        yield state_of(frame, step * dt, result.setup)
    yield state_of(result.outcome.inside, result.outcome.time, result.setup)


@functools.lru_cache(maxsize=2)
def _unpickled(pickled: bytes) -> tuple[Scene, Routes]:
    scene = pickle.loads(pickled)
    return scene, routes_of(navigation_of(scene))
