"""The time of a step, a sort and a survey, found without a clock in the steppers.

A step's number says whether a sort or a survey comes before it. So steps of each kind are timed
one after another, and the differences are the phases. A GPU's wait cancels in them.
"""

import itertools
import operator

import numpy as np
from numpy.typing import NDArray

from gpucrowd.cuda.device import Device
from gpucrowd.engine.assembly import assemble
from gpucrowd.engine.backends import make_stepper
from gpucrowd.engine.state import Rhythm, World
from gpucrowd.ensembles.bench.timing import Spread, sample, spread, timed
from gpucrowd.grouping import Groups
from gpucrowd.navigation import Navigation
from gpucrowd.people import Population
from gpucrowd.scene import Scene
from gpucrowd.settings import with_settings

EVERY_KIND = Rhythm(sort=2, survey=4)


def time_phases(
    scene: Scene,
    people: Population,
    groups: Groups,
    navigation: Navigation,
    device: Device | None,
    state: dict[str, NDArray],
    repeats: int,
) -> dict[str, Spread]:
    """Seconds for each phase, for the crowd in `state`, which is from `Engine.save`."""
    # Half the time step, so that a sort lasts for two steps in any scene.
    halved = with_settings(scene, dt=max(scene.simulation.dt / 2, 1e-4))
    stepper = make_stepper(
        assemble(halved, people, groups, navigation, EVERY_KIND), EVERY_KIND, device
    )
    world, slots = stepper.worlds[0], int(state["sorting.slots"][0])
    in_world = [name for name in state if name.partition(".")[0] in World._fields]

    def take(step: int, steps: int) -> None:
        stepper.advance(step, steps, slots)
        stepper.read(world.sorting.slots)

    def cycle() -> tuple[float, float, float]:
        """From the same crowd each time. The first four steps bring it into the caches."""
        for name in in_world:
            stepper.write(operator.attrgetter(name)(world), state[name])
        take(0, EVERY_KIND.survey)
        numbers = itertools.count(EVERY_KIND.survey)
        surveyed, plain, sorted_ = (timed(take, next(numbers), 1)[1] for _ in range(3))
        wait = timed(take, next(numbers), 0)[1]
        return plain - wait, sorted_ - plain, surveyed - sorted_

    cycle()
    step, sort, survey = np.transpose(sample(cycle, repeats))
    return {"step": spread(step), "sort": spread(sort), "survey": spread(survey)}
