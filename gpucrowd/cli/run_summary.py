"""What `gpucrowd run` prints."""

from typing import TYPE_CHECKING, Any

from gpucrowd.cli import console
from gpucrowd.results.analysis.caveats import people
from gpucrowd.results.analysis.units import number
from gpucrowd.results.recording.facilities import worst_first

if TYPE_CHECKING:
    from gpucrowd import Result, Simulation

MOST_QUEUES = 5


def progress(running: "Simulation") -> str:
    text = f"{running.evacuated:,} of {running.placed:,} out"
    text += f", {running.sheltered:,} in refuges," if running.sheltered else ""
    text += f" at {running.time:,.1f} s"
    if (alarm_at := running.scene.simulation.alarm_at) is not None:
        text += f" (alarm at {alarm_at:,g} s)"
    return text


def table(summary: dict[str, Any]) -> str:
    def seconds(time: float | None) -> str:
        return f"none: {summary['status']}" if time is None else f"{time:,.1f} s"

    counts = f"{summary['placed']:,} placed, {summary['evacuated']:,} out, "
    counts += f"{summary['sheltered']:,} in refuges, " if summary["refuges"] else ""
    rows = [
        ("Scene", summary["scene"]),
        ("Back end", f"{summary['backend']}, seed {summary['seed']}"),
        ("People", f"{counts}{summary['inside']:,} inside"),
        ("Groups", f"{summary['groups']:,} of two or more"),
        ("Evacuation time", seconds(summary["evacuation_time"])),
    ]
    if summary["alarm_at"] is not None:
        rows.append(("Alarm at", seconds(summary["alarm_at"])))
        rows.append(("From the alarm", seconds(summary["time_from_alarm"])))
    for title, lines in _lists(summary).items():
        rows += [("" if index else title, line) for index, line in enumerate(lines)]
    return console.columns(rows)


def _lists(summary: dict[str, Any]) -> dict[str, list[str]]:
    """Returns the table's lists by title. Each line is a number of people, and where they went."""
    service = summary["service"]
    counted = {
        "Exits": [(count, name) for name, count in summary["exits"].items()],
        "Refuges": [(each["count"], name) for name, each in summary["refuges"].items()],
        "Lifts": [
            (each["people"], f"{name}, in {each['trips']:,} trip{'s' * (each['trips'] != 1)}")
            for name, each in summary["lifts"].items()
        ],
        "Escalators": [(each["people"], name) for name, each in summary["escalators"].items()],
        "Queues": [
            (service[name]["count"], f"{name}: {_queue(service[name])}")
            for name in worst_first(service)[:MOST_QUEUES]
        ],
    }
    most = max([summary["evacuated"], *(n for lines in counted.values() for n, _ in lines)])
    lists = {
        title: [f"{count:>{len(f'{most:,}')},}  {text}" for count, text in lines]
        for title, lines in counted.items()
    }
    if len(service) > MOST_QUEUES:
        lists["Queues"].append(f"and {len(service) - MOST_QUEUES:,} more, with shorter mean waits")
    return lists


def _queue(point: dict[str, Any]) -> str:
    queue = f"longest queue {people(point['longest_queue'])}"
    if not point["count"]:
        return queue
    mean, longest = (number(point[key], 1) for key in ("mean_wait", "longest_wait"))
    return f"mean wait {mean} s, longest {longest} s, {queue}"


def who_is_inside(result: "Result", can_resume: bool) -> str:
    unsheltered = result.summary()["unsheltered"]
    why = "nobody is getting anywhere" if result.status == "stalled" else "time ran out"
    if unsheltered == result.inside:
        why = "they found no refuge with room"
    elif unsheltered:
        why += f", and {unsheltered:,} found no refuge with room"
    lines = [f"{result.inside:,} still inside at {result.time:,.1f} s: {why}"]
    places = result.stuck()
    for place in places:
        level = f' on "{place["level"]}"' if len(result.setup.plan.floors) > 1 else ""
        ids = ", ".join(map(str, place["ids"])) + ", ..." * (place["count"] > len(place["ids"]))
        lines.append(f"  {place['count']:,} near ({place['x']}, {place['y']}){level}: id {ids}")
    on_plan = len(result.remaining)
    if elsewhere := on_plan - sum(place["count"] for place in places):
        lines.append(f"  {elsewhere:,} elsewhere")
    if to_come := result.inside - on_plan:
        lines.append(f"  {to_come:,} that a source has yet to let in")
    if result.status == "out of time" and unsheltered < result.inside:
        lines.append(f"Give a later --max-time{', with --resume to go on from here' * can_resume}")
    return "\n".join(lines)
