"""When people set off, and when they respond to the alarm."""

import numpy as np
from numpy.typing import NDArray

from gpucrowd.people.population import Population
from gpucrowd.scene.crowds import Crowd, Phases
from gpucrowd.scene.scene import Scene


def set_starts(scene: Scene, people: Population) -> None:
    """Turn each person's own delay, which `people.delay` holds so far, into times of the run.

    Without an alarm, the delay counts from the start of their phase, or from their arrival if that
    is later. With an alarm, the delay is their pre-movement time, and phases count from the alarm.
    People with a journey and people from a source then walk before they respond.
    """
    phase, alarm = _phase_starts(scene.phases, people), scene.simulation.alarm_at
    if alarm is None:
        people.delay[:] += np.maximum(phase, people.arrival)
        return
    is_late = people.arrival >= np.float32(alarm)
    people.response[:] = np.where(is_late, people.arrival, alarm + phase + people.delay)
    crowds: list[Crowd] = [*scene.crowds, *scene.sources]
    has_journey = np.array([bool(crowd.journey) for crowd in crowds], bool)[people.crowd]
    is_walking = has_journey | (people.arrival >= 0)
    people.delay[:] = np.where(is_walking, np.maximum(people.arrival, 0), people.response)


def _phase_starts(phases: Phases, people: Population) -> NDArray[np.float32]:
    """When each person's phase starts. The phase of a crowd overrides that of a floor."""
    start = np.zeros(len(people), np.float32)
    for times, index in (phases.of_floor, people.floor), (phases.of_crowd, people.crowd):
        if times:
            table = np.full(max(*times, index.max(initial=0)) + 1, np.nan, np.float32)
            table[list(times)] = list(times.values())
            np.copyto(start, table[index], where=~np.isnan(table[index]))
    return start
