"""Says which kernels run in which order. Both back ends follow this.

Every step steers people and moves them. Slower work comes before a step, at three periods. The
*sort* orders the slots by grid cell. The *update*, twice a second, counts the queues and lets
people choose. Every fourth update begins a *cycle*, in which the routes' costs are renewed and
everyone's progress is checked.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from gpucrowd.engine.state import Schedule, World
from gpucrowd.navigation.records import SKIN
from gpucrowd.people.population import Population
from gpucrowd.scene import Scene

SORT_SECONDS = 0.1  # at most, between sorts
UPDATE_SECONDS = 0.5
UPDATES_IN_A_CYCLE = 4
POLL_SECONDS = 4.0  # simulated; the least time between two reads of a GPU's status
NEVER = np.iinfo(np.int32).max

# The phases. Each ends for everyone before the next begins.
_SORT = FIND_BINS, FIND_PLACES, REORDER = range(3)
_UPDATE = OBSERVE, ASSESS, LOOK_AHEAD, TIME_LINKS, SPREAD_COSTS, FIND_BEST, CHOOSE = range(3, 10)
STEER, STEP, METER = range(10, 13)
_ENTRY = OFFER, ENTER, REFILL = range(13, 16)
CONCLUDE = 16
SERVE, MOVE_CARS, FOLLOW = range(17, 20)
AFTER_A_STEP = (METER, *_ENTRY, CONCLUDE)  # these phases are given the next step's number


class Launch(NamedTuple):
    """One phase, to be run once."""

    phase: int
    view: int  # an index into `state.buffer_views`
    since: int  # the number of its step, less that of the first step in the list


def step_at(time: float, dt: float) -> int:
    """The first step that begins at `time` or later, rounding errors aside."""
    return math.ceil(min(time / dt - 1e-6, NEVER))


def find_schedule(scene: Scene, people: Population, seed: int) -> Schedule:
    """The periods for a scene. A sort must come before anyone can cross the grid's SKIN."""
    dt = scene.simulation.dt
    stride = scene.model.hurry * float(people.speed.max(initial=0.05)) * dt
    sort = min(1 + int(SKIN / stride), max(round(SORT_SECONDS / dt), 1))
    update = sort * round(UPDATE_SECONDS / (sort * dt))
    plan = scene.plan
    metered = any(gate.max_flow < math.inf for gate in (*plan.exits, *plan.doors))
    has_journeys = plan.service_points or plan.places or plan.refuges or any(scene.journeys)
    periods = np.array([sort, update, UPDATES_IN_A_CYCLE * update, 1 + sort * metered], np.int32)
    scrambled = np.random.SeedSequence(seed).generate_state(1)[0]
    return Schedule._make([*periods, scrambled, np.int32(bool(has_journeys))])


def poll_steps(world: World) -> int:
    """The steps that a GPU takes between two reads of its status. They are whole cycles."""
    cycle = int(world.schedule.cycle)
    return cycle * math.ceil(POLL_SECONDS / (cycle * float(world.model.dt)) - 1e-6)


def view_at(schedule: Schedule, step: int) -> int:
    """The index of the view that is current before this step. See `state.buffer_views`."""
    sorts = -(-step // int(schedule.sort))
    return (step + sorts) % 2 + 2 * (sorts % 2)


def route_launches(schedule: Schedule, step: int) -> list[Launch]:
    """The launches that find everyone's exit and way afresh, and move nobody."""
    phases = (*_UPDATE[1:-1], *[FOLLOW] * int(schedule.has_journeys), CHOOSE)
    return list(_launches([(phase, 0) for phase in phases], view_at(schedule, step)))


def first_entry(world: World) -> list[Launch]:
    """The launches that let in the people of the sources who are due at the start.

    That needs a sort. A second sort swaps the buffers back, so that view 0 is current again.
    """
    phases = (*_SORT, *_SORT, *_ENTRY, CONCLUDE) if world.sources.total else (CONCLUDE,)
    return list(_launches([(phase, 0) for phase in phases], 0))


def pattern(world: World) -> tuple[int, ...]:
    """A key that is equal for worlds whose launches are the same."""
    sort, update, cycle, notice = map(int, world.schedule[:4])
    return sort, update, cycle, notice > 1, bool(world.sources.total), *_update(world)


def _update(world: World) -> list[int]:
    """The phases of an update, in order."""
    queues = [SERVE] * bool(world.schedule.has_journeys) + [MOVE_CARS] * bool(world.lifts.total)
    return [OBSERVE, *queues, *_UPDATE[1:-1], *[FOLLOW] * int(world.schedule.has_journeys), CHOOSE]


def step_launches(world: World, first: int, steps: int) -> list[Launch]:
    """The launches for `steps` steps, from step number `first` on.

    They depend on `first` only through its view and its remainder by the update's period, so
    callers can cache them by those.
    """
    sort, update = int(world.schedule.sort), int(world.schedule.update)
    metered, phases = world.schedule.notice > 1, []
    for since, step in enumerate(range(first, first + steps)):
        before = [*_SORT] * (step % sort == 0) + _update(world) * (step % update == 0)
        after = [METER] if metered and (step + 1) % sort == 0 else []
        if (step + 1) % update == 0:
            after += [*_ENTRY, CONCLUDE] if world.sources.total else [CONCLUDE]
        phases += [(phase, since) for phase in (*before, STEER, STEP)]
        phases += [(phase, since + 1) for phase in after]
    return list(_launches(phases, view_at(world.schedule, first)))


def _launches(phases: list[tuple[int, int]], view: int) -> Iterator[Launch]:
    """Gives each phase the view that is current for it, starting from `view`."""
    for phase, since in phases:
        yield Launch(phase, view, since)
        view ^= {REORDER: 3, STEP: 1}.get(phase, 0)
