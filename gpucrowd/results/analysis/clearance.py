"""Works out when each level was clear of its own people.

A level's own people are those who start on it or, counted from an alarm, those who are on it then.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpucrowd.results.analysis.figures import rounded
from gpucrowd.results.recording.result import Result

# The keys for the number of a level's own people, for the time by which they had all left it, and
# for the time by which they had all left it or were in its refuges.
FROM_START = ("started", "cleared_at", "safe_at")
FROM_ALARM = ("at_alarm", "cleared_from_alarm", "safe_from_alarm")


def clearance_by_floor(result: Result) -> list[dict[str, Any]]:
    """Returns each floor's keys of FROM_START and FROM_ALARM, and `last_left_at`.

    A time is None if it has not come yet, or if the floor has no people to whom it applies.
    """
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
            found["last_left_at"] = [rounded(time) for time in last]
    if usage and alarm is not None and result.time >= alarm:
        floor = np.where(result.exit_time < alarm, -1, usage.alarm_floor)
        found |= zip(FROM_ALARM, _clearing(result, floor, usage.alarm_left, alarm), strict=True)
    return [{key: values[floor] for key, values in found.items()} for floor in range(floors)]


def clearing_keys(levels: Mapping[str, Mapping[str, Any]]) -> tuple[str, str, str]:
    """Returns FROM_ALARM if anybody was on a level at an alarm, and else FROM_START."""
    return FROM_ALARM if any(each.get("at_alarm") for each in levels.values()) else FROM_START


def _clearing(result: Result, floor: NDArray, left: NDArray, since: float) -> list[list[Any]]:
    """Returns three lists by floor: its people, when they had left, and when they were safe.

    `floor` gives each person's own floor, or -1, and `left` when they last left it. The times count
    from `since`.
    """
    inside, own = result.outcome.inside, floor >= 0
    people = np.bincount(floor[own], minlength=len(result.setup.plan.floors))
    there = inside.person[inside.floor == floor[inside.person]]
    cleared, safe = np.array([left, left], np.float64)
    cleared[there], safe[there] = np.nan, result.shelter_time[there]
    found = [people.tolist()]
    for times in (cleared, safe):
        latest = np.where(people > 0, 0, np.nan)
        np.maximum.at(latest, floor[own], np.nan_to_num(times[own] - since, nan=np.inf))
        found.append([rounded(time) for time in latest])
    return found
