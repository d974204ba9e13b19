"""The arithmetic that all of a run's figures share: durations, centiles and flows."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gpucrowd.results.recording.result import Result, end_times

FEWEST_FOR_FLOW = 10


def flow(crossing_times: ArrayLike) -> float | None:
    """Returns the people/s between the 10% and the 90% crossing, or None with too few crossings.

    A time of NaN stands for someone who has not crossed.
    """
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
    """Returns the nearest rank, from 1, of the centile `percent` among `count` values."""
    return np.maximum(-(-count * np.asarray(percent) // 100), 1)


def centiles(values: NDArray[np.floating], percent: ArrayLike) -> NDArray[np.float64]:
    """Returns centiles by the nearest rank, so each is a value of the sample.

    NaN is a time that has not come yet, so it counts as the greatest value.
    """
    if not len(values):
        return np.zeros(np.shape(percent))
    return np.sort(values)[rank(len(values), percent) - 1].astype(np.float64)


def rounded(value: Any) -> float | None:
    """Returns a number as JSON and CSV get it: with four decimals, or None if it is not finite."""
    return round(float(value), 4) if value is not None and np.isfinite(value) else None


def duration(result: Result) -> float:
    """Returns the evacuation time or, for an unfinished run, the time that was simulated."""
    return result.time if result.evacuation_time is None else result.evacuation_time


def judged_duration(result: Result) -> float:
    """Returns the time by which congested and busy times are divided, to give their shares.

    It counts from the alarm, once there has been one. Congestion before the alarm is counted too,
    so its share errs on the high side.
    """
    since = duration(result) - (result.alarm_at or 0)
    return since if since > 0 else duration(result)


def times_to_safety(result: Result) -> NDArray[np.float64]:
    """Returns how long each person took to leave or to reach a refuge.

    With an alarm the times count from then, and those who were safe before it are left out.
    """
    times = end_times(result).astype(np.float64)
    if result.alarm_at is None:
        return times
    return times[~(times < result.alarm_at)] - result.alarm_at


def passage(times: NDArray[np.float32]) -> dict[str, Any]:
    """Returns the count, the first and last times and the flow, of these crossing times."""
    times = times[np.isfinite(times)]
    return {
        "count": len(times),
        "first": rounded(times.min(initial=np.inf)),
        "last": rounded(times.max(initial=-np.inf)),
        "flow": rounded(flow(times)),
    }
