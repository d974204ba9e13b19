"""What the groups did: whether they stayed together, and what waiting for one another cost."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpucrowd.results.analysis.figures import rounded
from gpucrowd.results.recording.result import Result, end_times

TOGETHER = 10.0  # s. A group stayed together if its last member is out this soon after its first.


def companion_figures(result: Result) -> dict[str, Any] | None:
    """Returns the figures under the key `companions`, or None if the run has no groups."""
    if not result.groups:
        return None
    members = np.bincount(result.group)[result.group] > 1
    gap, events, usage = group_gaps(result), result.outcome.events, result.outcome.usage
    # Where each person ended: the exit's number or, with a negative number, a refuge.
    end = (
        result.exit
        if events is None
        else np.where(result.exit < 0, -2 - events.refuge, result.exit)
    )
    same = _over_groups(np.minimum, result, end) == _over_groups(np.maximum, result, end)
    found: dict[str, Any] = {
        "groups": result.groups,
        "people": int(members.sum()),
        "together": int((same & (gap <= TOGETHER)).sum()),
        "same_exit": int((same & np.isfinite(gap)).sum()),
        "unfinished": int(np.isnan(gap).sum()),
    }
    keys = ("held_back", "mean_held_back", "longest_held_back")
    found |= zip(keys, _time_lost(_wait_before_setting_off(result)), strict=True)
    waits = _time_lost(usage.stood_aside) if usage else (None, None, None)
    return found | dict(zip(("waited", "mean_wait", "longest_wait"), waits, strict=True))


def _wait_before_setting_off(result: Result) -> NDArray[np.float64]:
    """Returns how long each person has been ready before the last of their group was."""
    people = result.setup.people
    ready = np.where(np.isfinite(people.response), people.response, people.delay)
    ready = np.maximum(ready, people.arrival).astype(np.float64)
    latest = np.zeros(result.group.max() + 1)
    np.maximum.at(latest, result.group, ready)
    until = np.minimum(latest[result.group], np.fmin(end_times(result), result.time))
    return np.maximum(until - ready, 0)


def _time_lost(seconds: NDArray) -> tuple[int, float | None, float | None]:
    """Returns how many people lost any time, and the mean and the most that those people lost."""
    lost = seconds[seconds > 0].astype(np.float64)
    return len(lost), rounded(lost.mean() if len(lost) else 0), rounded(lost.max(initial=0))


def group_separations(result: Result) -> NDArray[np.float64]:
    """Returns, for each group of two or more, the furthest that a member was from its centre."""
    return _over_groups(np.maximum, result, result.separation)


def group_gaps(result: Result) -> NDArray[np.float64]:
    """Returns the time from each group's first member out, or in a refuge, to its last.

    It is NaN for a group with a member still inside.
    """
    last, first = (
        _over_groups(ufunc, result, end_times(result)) for ufunc in (np.maximum, np.minimum)
    )
    return last - first


def _over_groups(ufunc: np.ufunc, result: Result, values: NDArray) -> NDArray[np.float64]:
    """Reduces the people's values with `ufunc` over each group of two or more."""
    sizes = np.bincount(result.group)
    by_group = values[np.argsort(result.group, kind="stable")].astype(np.float64)
    return ufunc.reduceat(by_group, np.cumsum(sizes) - sizes)[sizes > 1]
