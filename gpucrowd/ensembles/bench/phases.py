"""Finds the time of a step, a sort and an update, without a clock in the steppers.

A step's number says whether a sort, or a sort and an update, come before it. Single steps of each
of these kinds are timed, and a phase's time is the difference between two kinds. The wait for a GPU
cancels in those differences. An update includes the choice of ways. Its time is the mean over a
cycle, in which one update also renews the routes' costs. The JSON calls an update "survey".
"""

import math

import numpy as np
from numpy.typing import NDArray

from gpucrowd.cuda.device import Device
from gpucrowd.engine.assembly import assemble
from gpucrowd.engine.backends import make_stepper
from gpucrowd.engine.schedule import UPDATES_IN_A_CYCLE
from gpucrowd.engine.snapshot import changing
from gpucrowd.ensembles.bench.timing import Spread, sample, spread, timed
from gpucrowd.grouping import Groups
from gpucrowd.navigation import Navigation
from gpucrowd.people import Population
from gpucrowd.scene import Scene
from gpucrowd.settings import with_settings

SORT, UPDATE = 2, 4  # periods in steps, so short that four steps hold one of every kind
CYCLE = UPDATES_IN_A_CYCLE * UPDATE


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
    world = assemble(halved, people, groups, navigation, scene.simulation.seed)
    schedule = world.schedule._replace(
        sort=np.int32(SORT), update=np.int32(UPDATE), cycle=np.int32(CYCLE)
    )
    stepper = make_stepper(world._replace(schedule=schedule), device)
    arrays, slots = changing(stepper.worlds[0]), int(state["sorting.slots"][0])
    first = CYCLE * math.ceil(
        state["steps"] / CYCLE
    )  # as in `state`, a step with no buffers swapped

    def take(step: int, steps: int) -> None:
        stepper.advance(step, steps, slots)
        stepper.read(arrays["sorting.slots"])

    def time_a_cycle() -> NDArray:
        """Restores `state`, and returns the seconds of a step, a sort and an update.

        The first four steps only warm the caches.
        """
        for name, array in arrays.items():
            stepper.write(array, state[name])
        take(first, UPDATE)
        steps = range(first + UPDATE, first + UPDATE + CYCLE)
        seconds = np.reshape([timed(take, step, 1)[1] for step in steps], (-1, UPDATE))
        updated, plain, sorted_, _ = seconds.mean(axis=0)
        return np.diff([timed(take, steps.stop, 0)[1], plain, sorted_, updated])

    time_a_cycle()
    step, sort, update = np.transpose(sample(time_a_cycle, repeats))
    return {"step": spread(step), "sort": spread(sort), "survey": spread(update)}
