"""The settings under which a case runs, and the methods by which it runs its scenes."""

import dataclasses
import functools
import math
import pickle
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from gpucrowd.ensembles.runner.gpu_executor import GpuExecutor
from gpucrowd.ensembles.runner.preparation import RunRequest, results_of
from gpucrowd.ensembles.validation.measures import Track, track_of
from gpucrowd.ensembles.validation.recordings import Recordings
from gpucrowd.navigation import Navigation
from gpucrowd.results.recording.result import Result
from gpucrowd.results.recording.state import State
from gpucrowd.scene import Scene, build_scene
from gpucrowd.simulation import Simulation

TomlTable = dict[str, Any]  # a table of a scene file, such as a crowd, or the whole file
Files = dict[str, bytes]  # those that a scene names
Crowds = list[TomlTable] | Callable[[np.random.Generator], list[TomlTable]]

MAX_TIME = 900.0  # several times what the slowest case needs


class RunFrames(NamedTuple):
    """One run, whose frames a case reads one by one."""

    people: int
    states: Iterator[State]  # on the CPU, the run goes on only as these are asked for
    result: Callable[[], Result]  # of the run as far as it has gone


@dataclass(frozen=True)
class Context:
    seeds: range
    # "cuda" stands for an executor while the context is sent to a worker, which puts in its own.
    backend: Literal["cpu", "cuda"] | GpuExecutor = "cpu"
    model: Mapping[str, Any] = field(default_factory=dict)  # merged into [model]
    dt: float | None = None
    recordings: Recordings = field(default_factory=Recordings)

    @property
    def preset(self) -> str:
        return str(self.model.get("preset", "measured"))

    def more_seeds(self, factor: int) -> Self:
        first = self.seeds.start
        return dataclasses.replace(self, seeds=range(first, first + factor * len(self.seeds)))

    def fewer_seeds(self, divisor: int) -> Self:
        return dataclasses.replace(self, seeds=self.seeds[: -(-len(self.seeds) // divisor)])

    def with_model(self, **changes: Any) -> Self:
        return dataclasses.replace(self, model={**self.model, **changes})

    def scene(self, plan: TomlTable, crowds: list[TomlTable], files: Files | None = None) -> Scene:
        settings = {"max_time": MAX_TIME} | plan.get("simulation", {})
        settings |= {} if self.dt is None else {"dt": self.dt}
        document = {"crowds": crowds, "model": dict(self.model), "simulation": settings}
        return build_scene(plan | document, files or {}, label="verify")

    def results(self, plan: TomlTable, crowds: Crowds, files: Files | None = None) -> list[Result]:
        """Runs the plan with each seed, and returns the results.

        `crowds` may be a function, which is then called with each seed's random generator.
        """
        scenes = self._scenes(plan, crowds, files)
        if isinstance(self.backend, GpuExecutor):
            return [result for result, _ in self._on_the_gpu(self.backend, scenes, None)]
        return [simulation.run() for simulation in self._simulations(scenes)]

    def frames(
        self,
        plan: TomlTable,
        crowds: Crowds,
        every: float = 0,
        start: float = 0,
        end: float = MAX_TIME,
    ) -> Iterator[RunFrames]:
        """Yields each seed's run, with a frame every `every` seconds, or at each step if that is 0.

        The last frame is the first from `end` on, or that in which the run is done.
        """
        scenes = self._scenes(plan, crowds, None)
        dt = scenes[0].simulation.dt
        first, stride = round(start / dt), max(round(every / dt), 1)
        frames = max(math.floor((end / dt - 0.5 - first) / stride) + 1, 0)
        steps = range(first, first + frames * stride, stride)
        if isinstance(self.backend, GpuExecutor):
            for result, states in self._on_the_gpu(self.backend, scenes, steps):
                yield RunFrames(len(result.exit_time), states, functools.partial(_same, result))
        else:
            for simulation in self._simulations(scenes):
                yield RunFrames(simulation.placed, _states(simulation, steps), simulation.result)

    def tracks(
        self,
        plan: TomlTable,
        crowds: Crowds,
        every: float = 0,
        start: float = 0,
        end: float = MAX_TIME,
    ) -> Iterator[tuple[Track, Result]]:
        """Like `frames`, but yields each run's whole track with its result."""
        for people, states, result in self.frames(plan, crowds, every, start, end):
            yield track_of(states, people), result()

    def _scenes(self, plan: TomlTable, crowds: Crowds, files: Files | None) -> list[Scene]:
        if callable(crowds):
            return [self.scene(plan, crowds(np.random.default_rng(s)), files) for s in self.seeds]
        return [self.scene(plan, crowds, files)] * len(self.seeds)

    def _simulations(self, scenes: list[Scene]) -> Iterator[Simulation]:
        if self.backend != "cpu":
            raise TypeError("a case runs on CUDA through a GpuExecutor")
        navigation = Navigation(scenes[0])
        for scene, seed in zip(scenes, self.seeds, strict=True):
            yield Simulation(scene, backend="cpu", seed=seed, site=navigation)

    def _on_the_gpu(
        self, executor: GpuExecutor, scenes: list[Scene], frame_steps: range | None
    ) -> list[tuple[Result, Iterator[State]]]:
        pickled = {scene: pickle.dumps(scene) for scene in set(scenes)}
        requests = [
            RunRequest(pickled[each], s, frame_steps)
            for each, s in zip(scenes, self.seeds, strict=True)
        ]
        return results_of(*executor.run(requests))


def _states(simulation: Simulation, steps: range) -> Iterator[State]:
    simulation.step(steps.start)
    yield simulation.state()
    for _ in steps:
        if simulation.done:
            return
        simulation.step(steps.step)
        yield simulation.state()


def _same(result: Result) -> Result:
    return result


def level_plan(walkable: Any, exits: Mapping[str, Any], **lines: Any) -> TomlTable:
    """Returns a plan of one level, from the shapes of its exits and measuring lines by name."""
    return {
        "geometry": {"walkable": walkable},
        "exits": [{"name": name, "shape": shape} for name, shape in exits.items()],
        "lines": [{"name": name, "shape": shape} for name, shape in lines.items()],
    }


def crowd_at(x: ArrayLike, y: ArrayLike, **columns: ArrayLike) -> TomlTable:
    """Returns a crowd with a person at each position. A single value fills its whole column."""
    values = np.broadcast_arrays(np.atleast_1d(x), y, *columns.values())
    people = {name: each.tolist() for name, each in zip(("x", "y", *columns), values, strict=True)}
    return {"people": {"id": list(range(1, len(values[0]) + 1))} | people}
