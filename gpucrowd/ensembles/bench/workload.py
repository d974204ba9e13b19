"""A part of a run that can be timed again and again, with the same work each time."""

import numpy as np

from gpucrowd.cuda.device import Device
from gpucrowd.engine import Engine
from gpucrowd.ensembles.bench.timing import timed
from gpucrowd.grouping import Groups
from gpucrowd.navigation import Navigation
from gpucrowd.people import Population
from gpucrowd.scene import Scene

UPDATES_TO_SET_OFF = 2  # about a second, in which people come up to their speed


class Workload:
    """One whole cycle of the engine's schedule, about 2 s, once people are up to speed."""

    def __init__(
        self,
        scene: Scene,
        people: Population,
        groups: Groups,
        navigation: Navigation,
        device: Device | None,
    ) -> None:
        self.engine, self.engine_seconds = timed(
            Engine, scene, people, groups, scene.simulation.seed, device, navigation
        )
        schedule = self.engine.schedule
        self.steps = int(schedule.cycle)
        self.steps_between = {"sort": int(schedule.sort), "survey": int(schedule.update)}
        self.engine.advance(UPDATES_TO_SET_OFF * int(schedule.update))
        self.start, self.first = self.engine.save(), self.engine.frame()
        self.engine.advance(self.steps)  # the warm-up, which on CUDA records the graphs
        self.last = self.engine.frame()
        self.agent_steps = self.steps * float(np.mean([len(self.first.x), len(self.last.x)]))

    def seconds(self) -> float:
        """Times the cycle once.

        It ends just before an update, where the engine waits for the GPU.
        """
        self.engine.restore(self.start)
        return timed(self.engine.advance, self.steps)[1]
