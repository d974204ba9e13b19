"""When each level was clear."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpucrowd.results.analysis.figures import figure
from gpucrowd.results.recording.result import Result

# A level's people, when they had left it, and when they had left it or were in its refuges.
FROM_START = ("started", "cleared_at", "safe_at")
FROM_ALARM = ("at_alarm", "cleared_from_alarm", "safe_from_alarm")


def clearance_by_floor(result: Result) -> list[dict[str, Any]]:
    """A time is None while it has not come, and where nobody started or ever came."""
    start, usage, alarm = result.setup.people.floor, result.outcome.usage, result.alarm_at
    floors = len(result.setup.plan.floors)
    found: dict[str, list[Any]]
    found = {key: [None] * floors for key in (*FROM_START, *FROM_ALARM, "last_left_at")}
    found["started"] = np.bincount(start, minlength=floors).tolist()
    if usage:
        found |= zip(FROM_START, _clearing(result, start, usage.start_left, 0), strict=True)
        if not result.inside:  # those who are still inside may yet come to any level
            last = usage.level_left.copy()
            last[result.outcome.inside.floor] = np.nan
            found["last_left_at"] = [figure(time) for time in last]
    if usage and alarm is not None and result.time >= alarm:
        floor = np.where(result.exit_time < alarm, -1, usage.alarm_floor)
        found |= zip(FROM_ALARM, _clearing(result, floor, usage.alarm_left, alarm), strict=True)
    return [{key: values[floor] for key, values in found.items()} for floor in range(floors)]


def clearing_keys(levels: Mapping[str, Mapping[str, Any]]) -> tuple[str, str, str]:
    """Those that describe a run's evacuation. With an alarm it is of the people there by then."""
    return FROM_ALARM if any(each.get("at_alarm") for each in levels.values()) else FROM_START


def _clearing(result: Result, floor: NDArray, left: NDArray, since: float) -> list[list[Any]]:
    """For the people of each floor. `floor` is by person, and -1 for those of none."""
    inside, own = result.outcome.inside, floor >= 0
    people = np.bincount(floor[own], minlength=len(result.setup.plan.floors))
    there = inside.person[inside.floor == floor[inside.person]]
    cleared, safe = np.array([left, left], np.float64)
    cleared[there], safe[there] = np.nan, result.shelter_time[there]
    found = [people.tolist()]
    for times in (cleared, safe):
        latest = np.where(people > 0, 0, np.nan)
        np.maximum.at(latest, floor[own], np.nan_to_num(times[own] - since, nan=np.inf))
        found.append([figure(time) for time in latest])
    return found
