"""Judges a run's figures against the scene's `[limits]`."""

import math
from collections.abc import Iterable, Mapping
from typing import Any, Literal

Verdict = Literal["pass", "fail", "undecided"]


def judged_figure(figures: Mapping[str, Any], key: str) -> str:
    """Returns the key of the figure that a limit applies to.

    With an alarm, the limit on the evacuation time applies to the time from the alarm.
    """
    from_alarm = key == "evacuation_time" and figures["alarm_at"] is not None
    return "time_from_alarm" if from_alarm else key


def time_so_far(figures: Mapping[str, Any]) -> float:
    """Returns the seconds of the evacuation that have been simulated, counted from any alarm."""
    return max(figures["time"] - (figures["alarm_at"] or 0), 0.0)


def ended_before_alarm(figures: Mapping[str, Any]) -> bool:
    return figures["time_from_alarm"] == 0


def bounds(figures: Mapping[str, Any], key: str) -> tuple[float, float]:
    """Returns the least and the most that a run's figure could be, if it went on to its end."""
    if figures["status"] == "finished":
        return (value := figures[judged_figure(figures, key)]), value
    if key == "evacuation_time":
        return math.inf if figures["status"] == "stalled" else time_so_far(figures), math.inf
    return 0.0 if key == "congested_share" else figures[key], math.inf


def judge(low: float, high: float, limit: float) -> Verdict:
    """Judges a figure that is known to lie between `low` and `high`."""
    return "pass" if high <= limit else "fail" if low > limit else "undecided"


def unless_ended_before_alarm(
    verdict: Verdict, key: str, runs: Iterable[Mapping[str, Any]]
) -> Verdict:
    """Turns a pass on the evacuation time into "undecided" if any run ended before its alarm.

    Such a run has a time from the alarm of 0, which proves nothing.
    """
    untried = key == "evacuation_time" and any(map(ended_before_alarm, runs))
    return "undecided" if verdict == "pass" and untried else verdict


def overall(verdicts: Iterable[Verdict]) -> Verdict | None:
    """Returns the worst of the verdicts, or None if there are none."""
    return max(verdicts, key=("pass", "undecided", "fail").index, default=None)


def judge_run(figures: Mapping[str, Any], limits: Mapping[str, float | None]) -> dict[str, Any]:
    judged: dict[str, Any] = {
        key: {
            "limit": limit,
            "value": figures[judged_figure(figures, key)],
            "verdict": unless_ended_before_alarm(
                judge(*bounds(figures, key), limit), key, [figures]
            ),
        }
        for key, limit in limits.items()
        if limit is not None
    }
    return {"limits": judged, "verdict": overall(each["verdict"] for each in judged.values())}
