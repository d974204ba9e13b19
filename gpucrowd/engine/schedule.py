"""Which kernels run in which order. Both back ends follow this."""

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
POLL_SECONDS = 4.0  # at least, between the host's looks at a GPU
NEVER = np.iinfo(np.int32).max

# The phases. Each ends for everyone before the next begins.
_SORT = FIND_BINS, FIND_PLACES, REORDER = range(3)
_UPDATE = OBSERVE, ASSESS, LOOK_AHEAD, TIME_LINKS, SPREAD_COSTS, FIND_BEST, CHOOSE = range(3, 10)
STEER, STEP, METER = range(10, 13)
_ENTRY = OFFER, ENTER, REFILL = range(13, 16)
CONCLUDE = 16
SERVE, MOVE_CARS, FOLLOW = range(17, 20)
AFTER_A_STEP = (METER, *_ENTRY, CONCLUDE)  # these are told the number of the next


class Launch(NamedTuple):
    phase: int
    view: int  # an index into `state.buffer_views`
    since: int  # its step's number, less that of the batch's first


def step_at(time: float, dt: float) -> int:
    """The first step that begins at `time` or later, rounding errors aside."""
    return math.ceil(min(time / dt - 1e-6, NEVER))


def find_schedule(scene: Scene, people: Population, seed: int) -> Schedule:
    """A sort lasts until the fastest person can have crossed the grid's skin."""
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
    """The steps that a GPU takes between the host's looks: whole cycles."""
    cycle = int(world.schedule.cycle)
    return cycle * math.ceil(POLL_SECONDS / (cycle * float(world.model.dt)) - 1e-6)


def view_at(schedule: Schedule, step: int) -> int:
    """Which of `state.buffer_views` is current before this step."""
    sorts = -(-step // int(schedule.sort))
    return (step + sorts) % 2 + 2 * (sorts % 2)


def route_launches(schedule: Schedule, step: int) -> list[Launch]:
    """Finds everyone's exit and way afresh, with no step or update."""
    phases = (*_UPDATE[1:-1], *[FOLLOW] * int(schedule.has_journeys), CHOOSE)
    return list(_launches([(phase, 0) for phase in phases], view_at(schedule, step)))


def first_entry(world: World) -> list[Launch]:
    """Lets in those due at the start. That needs a sort, and a second one restores the turn."""
    phases = (*_SORT, *_SORT, *_ENTRY, CONCLUDE) if world.sources.total else (CONCLUDE,)
    return list(_launches([(phase, 0) for phase in phases], 0))


def pattern(world: World) -> tuple[int, ...]:
    """Worlds that agree in this have the same launches."""
    sort, update, cycle, notice = map(int, world.schedule[:4])
    return sort, update, cycle, notice > 1, bool(world.sources.total), *_update(world)


def _update(world: World) -> list[int]:
    queues = [SERVE] * bool(world.schedule.has_journeys) + [MOVE_CARS] * bool(world.lifts.total)
    return [OBSERVE, *queues, *_UPDATE[1:-1], *[FOLLOW] * int(world.schedule.has_journeys), CHOOSE]


def step_launches(world: World, first: int, steps: int) -> list[Launch]:
    """The launches of some steps. They depend on `first` by its turn and its place in an update."""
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
    for phase, since in phases:
        yield Launch(phase, view, since)
        view ^= {REORDER: 3, STEP: 1}.get(phase, 0)
