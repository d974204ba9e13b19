"""Warns of events in one run that its evacuation time does not show, such as people in refuges.

These warnings need only `Result.summary()`. What the model cannot do in any run of a scene is in
`model_limitations.py`.
"""

from collections.abc import Mapping
from typing import Any

from gpucrowd.results.analysis.verdict import ended_before_alarm
from gpucrowd.scene.messages import listed, quoted

Summary = Mapping[str, Any]

_WHY_INSIDE = {
    "out of time": "time ran out",
    "stalled": "nobody was getting anywhere",
    "interrupted": "the run was interrupted",
    "running": "the run was still going on",
}


def caveats(summary: Summary) -> list[str]:
    """Returns the warnings that `run`, `report`, the replay and the server all give."""
    found = []
    if count := summary["sheltered"]:
        remain = "remains in a refuge and is" if count == 1 else "remain in refuges and are"
        found.append(
            f"{people(count)} {remain} not out of the building. The evacuation time counts only "
            "their way to the refuge."
        )
    if names := [quoted(name) for name in overfull(summary)]:
        found.append(
            f"More people were counted in {listed(names)} than could stand there, with their "
            "wheelchairs. Give each refuge its capacity."
        )
    if count := summary["unsheltered"]:
        found.append(
            f"{people(count)} found no refuge with room. They stand still, so the run cannot "
            "finish: give the refuges more capacity, or give these people a way out."
        )
    if count := summary["missed_stage"]:
        found.append(
            f"{people(count)} missed a stage of their journey, as a door on the way was shut."
        )
    if count := riders(summary):
        found.append(
            f"Lifts were used: {people(count)} rode in them. The times hold only if these lifts "
            "are fit for an evacuation, and keep running."
        )
    if ended_before_alarm(summary):
        found.append(
            f"The run ended at {summary['evacuation_time']:,.1f} s, before the alarm at "
            f"{summary['alarm_at']:,.1f} s, so the time from the alarm is 0 and shows nothing. "
            "Give an earlier alarm, or longer stays."
        )
    return found


def overfull(summary: Summary) -> list[str]:
    """Returns the names of the refuges in which more people were counted than could stand there."""
    return [name for name, refuge in summary["refuges"].items() if refuge["overfull"]]


def why_inside(summary: Summary) -> str:
    """Returns the reason why an unfinished run ended, as the end of a sentence."""
    why, count = _WHY_INSIDE[summary["status"]], summary["unsheltered"]
    if count == summary["inside"] and summary["status"] == "stalled":
        return "they found no refuge with room"
    return f"{why}, and {count:,} found no refuge with room" if count else why


def riders(summary: Summary) -> int:
    """Returns how many people rode in lifts."""
    return sum(lift["people"] for lift in summary["lifts"].values())


def people(count: int) -> str:
    return "1 person" if count == 1 else f"{count:,} people"
