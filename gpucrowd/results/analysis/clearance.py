"""When each level was clear."""

from typing import Any

import numpy as np

from gpucrowd.results.analysis.figures import figure
from gpucrowd.results.recording.result import Result


def clearance_by_floor(result: Result) -> list[dict[str, Any]]:
    """A time is None while it has not come, and where nobody started or ever came."""
    outcome, start = result.outcome, result.setup.people.floor
    floors, usage = len(result.setup.plan.floors), outcome.usage
    started = np.bincount(start, minlength=floors)
    cleared, safe, last = np.full((3, floors), np.nan)
    if usage:
        left = usage.start_left.astype(np.float64)
        there = outcome.inside.person[outcome.inside.floor == start[outcome.inside.person]]
        left[there] = np.nan
        done = left.copy()
        done[there] = result.shelter_time[there]
        for latest, times in ((cleared, left), (safe, done)):
            latest[started > 0] = 0
            np.maximum.at(latest, start, np.nan_to_num(times, nan=np.inf))
        last[: len(usage.level_left)] = usage.level_left
        if result.inside:  # those who are still inside may yet come to any level
            last[:] = np.nan
        last[outcome.inside.floor] = np.nan
    return [
        {
            "started": int(started[floor]),
            "cleared_at": figure(cleared[floor]),
            "safe_at": figure(safe[floor]),
            "last_left_at": figure(last[floor]),
        }
        for floor in range(floors)
    ]
