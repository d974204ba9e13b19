"""Works out the figures of one run from its result alone, with no frames.

A figure is None if what it measures has not happened.
"""

from typing import Any

import numpy as np

from gpucrowd.results.analysis.clearance import clearance_by_floor
from gpucrowd.results.analysis.companions import companion_figures, group_gaps, group_separations
from gpucrowd.results.analysis.congestion import Congestion, congestion_of, levels_of_service
from gpucrowd.results.analysis.figures import (
    centiles,
    judged_duration,
    passage,
    rounded,
    times_to_safety,
)
from gpucrowd.results.analysis.openings import opening_figures
from gpucrowd.results.recording.result import Result, end_times


def measure(result: Result, congestion: Congestion | None = None) -> dict[str, Any]:
    """Returns `Result.summary()` with the keys that docs/metrics.md lists.

    A caller that needs `congestion_of(result)` too can pass it in, so that it is worked out once.
    """
    plan = result.setup.plan
    summary = result.summary()
    half, most = centiles(end_times(result), [50, 95])
    from_alarm = centiles(times_to_safety(result), [50, 95])
    if result.alarm_at is None:
        from_alarm[:] = np.nan
    exit, separation, gap = result.exit, group_separations(result), group_gaps(result)
    congestion = congestion or congestion_of(result)
    by_floor = zip(clearance_by_floor(result), congestion.by_floor, strict=True)
    levels = [times | densities for times, densities in by_floor]
    longest = max((level["congested_time"] for level in levels), default=0.0)
    return summary | {
        "evacuation_time": rounded(result.evacuation_time),
        "time_50": rounded(half),
        "time_95": rounded(most),
        "time_from_alarm": rounded(result.time_from_alarm),
        "time_50_from_alarm": rounded(from_alarm[0]),
        "time_95_from_alarm": rounded(from_alarm[1]),
        "mean_waiting_time": rounded(result.waiting_time.mean(dtype=float) if result.placed else 0),
        "waiting_time": rounded(result.waiting_time.max(initial=0)),
        **_queues(result),
        "peak_density": rounded(result.outcome.density.peak.max(initial=0)),
        "congested_share": rounded(min(longest / (judged_duration(result) or 1), 1)),
        "congested_area": rounded(sum(level["congested_area"] for level in levels)),
        "mean_separation": rounded(separation.mean()) if len(separation) else None,
        "separation": rounded(separation.max()) if len(separation) else None,
        "group_gap": rounded(gap.max()) if len(gap) else None,
        "exit_flows": {
            each.name: passage(result.exit_time[exit == number])
            for number, each in enumerate(plan.exits)
        },
        "line_flows": {name: passage(times) for name, times in result.line_times.items()},
        **opening_figures(result),
        "levels_of_service": levels_of_service(result),
        "companions": companion_figures(result),
        "levels": {
            floor.name: level
            for floor, level in zip(plan.floors, levels, strict=True)
            if not floor.is_car
        },
    }


def _queues(result: Result) -> dict[str, Any]:
    """Returns the waits and the longest queue, over all service points together."""
    events = result.outcome.events
    if not events or not len(events.served):
        return dict.fromkeys(("mean_service_wait", "service_wait", "longest_queue"))
    served = events.served.sum()
    return {
        "mean_service_wait": rounded(events.total_wait.sum() / served) if served else None,
        "service_wait": rounded(events.longest_wait.max()) if served else None,
        "longest_queue": int(events.longest_queue.max()),
    }
