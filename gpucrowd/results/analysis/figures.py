"""What all figures of a run are made with: durations, centiles and flows."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gpucrowd.results.recording.result import Result, end_times

FEWEST_FOR_FLOW = 10


def flow(crossing_times: ArrayLike) -> float | None:
    """People/s between the 10% and the 90% crossing. NaN is someone who has not crossed."""
    times = np.asarray(crossing_times, np.float64)
    times = times[np.isfinite(times)]
    if len(times) < FEWEST_FOR_FLOW:
        return None
    begin, end = centiles(times, [10, 90])
    return (
        float((rank(len(times), 90) - rank(len(times), 10)) / (end - begin))
        if end > begin
        else None
    )


def rank(count: int, percent: Any) -> Any:
    """The place, from 1, of the first value that has `percent` of them all at or below it."""
    return np.maximum(-(-count * np.asarray(percent) // 100), 1)


def centiles(values: NDArray[np.floating], percent: ArrayLike) -> NDArray[np.float64]:
    """Values of the sample itself. NaN counts as the greatest: a time that has not come."""
    if not len(values):
        return np.zeros(np.shape(percent))
    return np.sort(values)[rank(len(values), percent) - 1].astype(np.float64)


def figure(value: Any) -> float | None:
    """A number as JSON and CSV get it."""
    return round(float(value), 4) if value is not None and np.isfinite(value) else None


def duration(result: Result) -> float:
    return result.time if result.evacuation_time is None else result.evacuation_time


def judged_duration(result: Result) -> float:
    """What congestion is a share of: the time from the alarm, once there has been one.

    Congestion before the alarm counts too, so the share errs on the high side.
    """
    since = duration(result) - (result.alarm_at or 0)
    return since if since > 0 else duration(result)


def evacuation_times(result: Result) -> NDArray[np.float64]:
    """How long each person took to leave or to reach a refuge.

    With an alarm it counts from then, and those who were done before it are left out.
    """
    times = end_times(result).astype(np.float64)
    if result.alarm_at is None:
        return times
    return times[~(times < result.alarm_at)] - result.alarm_at


def passage(times: NDArray[np.float32]) -> dict[str, Any]:
    times = times[np.isfinite(times)]
    return {
        "count": len(times),
        "first": figure(times.min(initial=np.inf)),
        "last": figure(times.max(initial=-np.inf)),
        "flow": figure(flow(times)),
    }
