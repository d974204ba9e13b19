"""The settings under which a case runs, and its way to the engine."""

import dataclasses
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from gpucrowd.cuda.device import Device
from gpucrowd.ensembles.validation.recordings import Recordings
from gpucrowd.navigation import Navigation
from gpucrowd.results.recording.result import Result
from gpucrowd.scene import Scene, build_scene
from gpucrowd.simulation import Simulation

Table = dict[str, Any]  # part of a scene file
Files = dict[str, bytes]  # those that a scene names
Crowds = list[Table] | Callable[[np.random.Generator], list[Table]]

MAX_TIME = 900.0  # several times what the slowest case needs


@dataclass(frozen=True)
class Context:
    seeds: range
    backend: str | Device = "cpu"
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

    def scene(self, plan: Table, crowds: list[Table], files: Files | None = None) -> Scene:
        settings = {"max_time": MAX_TIME} | plan.get("simulation", {})
        settings |= {} if self.dt is None else {"dt": self.dt}
        document = {"crowds": crowds, "model": dict(self.model), "simulation": settings}
        return build_scene(plan | document, files or {}, label="verify")

    def simulations(
        self, plan: Table, crowds: Crowds, files: Files | None = None
    ) -> Iterator[Simulation]:
        """One for each seed, at time 0. `crowds` may be a function of its random numbers."""
        scene, navigation = None, None
        for seed in self.seeds:
            if callable(crowds):
                scene = self.scene(plan, crowds(np.random.default_rng(seed)), files)
            scene = scene or self.scene(plan, crowds, files)  # type: ignore[arg-type]
            navigation = navigation or Navigation(scene)
            yield Simulation(scene, backend=self.backend, seed=seed, navigation=navigation)

    def results(self, plan: Table, crowds: Crowds, files: Files | None = None) -> list[Result]:
        return [simulation.run() for simulation in self.simulations(plan, crowds, files)]


def level_plan(walkable: Any, exits: Mapping[str, Any], **lines: Any) -> Table:
    """A plan of one level, from shapes by name."""
    return {
        "geometry": {"walkable": walkable},
        "exits": [{"name": name, "shape": shape} for name, shape in exits.items()],
        "lines": [{"name": name, "shape": shape} for name, shape in lines.items()],
    }


def listed(x: ArrayLike, y: ArrayLike, **columns: ArrayLike) -> Table:
    """A crowd at these positions. A single value fills its column."""
    values = np.broadcast_arrays(np.atleast_1d(x), y, *columns.values())
    people = {name: each.tolist() for name, each in zip(("x", "y", *columns), values, strict=True)}
    return {"people": {"id": list(range(1, len(values[0]) + 1))} | people}
