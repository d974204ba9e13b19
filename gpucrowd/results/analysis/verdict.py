"""Judging figures against the scene's `[limits]`."""

import math
from collections.abc import Iterable, Mapping
from typing import Any, Literal

Verdict = Literal["pass", "fail", "undecided"]


def bounds(figures: Mapping[str, Any], key: str) -> tuple[float, float]:
    """The least and the most that a run's figure could be, were the run to go on to its end."""
    if figures["status"] == "finished":
        return figures[key], figures[key]
    if key == "evacuation_time":
        return math.inf if figures["status"] == "stalled" else figures["time"], math.inf
    return 0.0 if key == "congested_share" else figures[key], math.inf


def judge(low: float, high: float, limit: float) -> Verdict:
    return "pass" if high <= limit else "fail" if low > limit else "undecided"


def overall(verdicts: Iterable[Verdict]) -> Verdict | None:
    """The worst of them; None where the scene sets no limits."""
    return max(verdicts, key=("pass", "undecided", "fail").index, default=None)


def judge_run(figures: Mapping[str, Any], limits: Mapping[str, float | None]) -> dict[str, Any]:
    judged: dict[str, Any] = {
        key: {"limit": limit, "value": figures[key], "verdict": judge(*bounds(figures, key), limit)}
        for key, limit in limits.items()
        if limit is not None
    }
    return {"limits": judged, "verdict": overall(each["verdict"] for each in judged.values())}
