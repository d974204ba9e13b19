"""Flows, queues and merging streams at the exits, doors and stairs, and the bottleneck."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpucrowd.engine.constants import LEAST_QUEUE
from gpucrowd.engine.measure_state import marked_ranks
from gpucrowd.engine.outcome import Usage, Waits
from gpucrowd.results.analysis.bottleneck import LEAST_QUEUE_TIME, busy_time, find_bottleneck
from gpucrowd.results.analysis.capacities import Opening, named_openings, unnamed_opening
from gpucrowd.results.analysis.figures import (
    FEWEST_FOR_FLOW,
    centiles,
    duration,
    flow,
    judged_duration,
    passage,
    rounded,
)
from gpucrowd.results.recording.result import Result
from gpucrowd.scene.plan import Landing

PEAK_SECONDS = 30.0

Figures = dict[str, Any]
Times = NDArray[np.float32]  # of crossings, sorted
Streams = list[Times]  # an opening's crossings by the people of its own level, and by the others


def passage_times(result: Result) -> dict[str, dict[str, Times]] | None:
    """Returns when people passed each door and flight, under "door" or "stair" and its name."""
    if (usage := result.outcome.usage) is None:
        return None
    named = named_openings(result.setup.plan)
    return _times_by_name(named, [_streams(usage, number) for number in range(len(named))])


def opening_figures(result: Result) -> Figures:
    """Returns the figures about openings, which are all None for the oldest run files.

    `door_flows` and `stair_flows` cover the whole run. `openings`, `merges`, `bottleneck` and
    `most_waiting` count from the alarm.
    """
    found = dict.fromkeys(("door_flows", "stair_flows", "openings", "merges"), None)
    found |= dict.fromkeys(("bottleneck", "most_waiting"))
    usage, waits, plan = result.outcome.usage, result.outcome.waits, result.setup.plan
    if usage is None:
        return found
    alarm = result.alarm_at or 0
    # An escalator that stops in the first half of the evacuation gets the capacity of a stair.
    named = named_openings(plan, (alarm + duration(result)) / 2)
    whole_run = [_streams(usage, number) for number in range(len(named))]
    for kind, by_name in _times_by_name(named, whole_run).items():
        found[f"{kind}_flows"] = {name: passage(each) for name, each in by_name.items()}
    if waits is None:
        return found

    rows, merges = [], []
    for number, opening in enumerate(named):
        if opening.kind == "lift":
            opening = _at_its_queue(result, opening)
        streams = [times[times >= alarm] for times in whole_run[number]]
        times, count = np.sort(np.concatenate(streams)), int(usage.origin[number].sum())
        origins = zip(plan.floors, usage.origin[number].tolist(), strict=False)
        passed = passage(times) | {"count": count, "peak_flow": _peak_flow(times)}
        passed["origins"] = {floor.name: people for floor, people in origins if people}
        rows.append(_row(result, waits, number, opening, passed))
        if merge := _merge(*streams):
            merges.append({key: rows[-1][key] for key in ("kind", "name", "level")} | merge)

    is_standing = (waits.lasted >= LEAST_QUEUE_TIME) & (waits.longest >= LEAST_QUEUE)
    # In a stalled run, those who have no way out are in no opening's queue.
    is_standing &= result.status != "stalled"
    queued = [
        rows[number] if number < len(named) else _gap_row(result, waits, number, len(named))
        for number in np.flatnonzero(is_standing).tolist()
    ]
    return found | {
        "openings": rows,
        "merges": merges,
        "bottleneck": find_bottleneck(queued, judged_duration(result)),
        "most_waiting": max(queued, key=lambda row: row["waiting"], default=None),
    }


def _row(result: Result, waits: Waits, number: int, opening: Opening, passed: Figures) -> Figures:
    """Returns an opening's figures. `number` is its index in `waits`, and `passed` its flows."""
    plan, lasted = result.setup.plan, judged_duration(result)
    row = {
        "kind": opening.kind,
        "name": opening.name,
        "level": plan.floors[opening.floor].name,
        "x": round(opening.x + plan.origin[0], 2),
        "y": round(opening.y + plan.origin[1], 2),
        "width": rounded(opening.width),
        **passed,
        "share": passed["count"] and rounded(passed["count"] / result.placed),
        "capacity": rounded(opening.capacity),
        "opens_at": rounded(opening.shut[1] or None),
        "longest_queue": int(waits.longest[number]),
        "longest_queue_at": rounded(waits.longest_at[number]),
        "queue_time": rounded(waits.lasted[number]),
        "queue_ended_at": rounded(waits.ended_at[number]),
        "waiting": rounded(waits.waited[number]),
    }
    busy = busy_time(opening, row, result.alarm_at or 0)
    return row | {"use": rounded(min(busy / lasted, 1) if lasted else 0)}


def _gap_row(result: Result, waits: Waits, number: int, named: int) -> Figures:
    """Returns the figures of an unnamed opening, whose index in `waits` is `number`.

    `waits` lists the named openings first, and `named` is how many of those there are.
    """
    gap = number - named
    place = (each[gap].item() for each in (waits.floor, waits.x, waits.y, waits.width))
    opening = unnamed_opening(result.setup.plan, *place)
    passed = dict.fromkeys(("count", "first", "last", "flow", "peak_flow", "origins"))
    if opening.kind == "gap":
        passed |= {"count": int(waits.passed[gap]), "peak_flow": rounded(waits.peak_flow[gap])}
    return _row(result, waits, number, opening, passed)


def _at_its_queue(result: Result, lift: Opening) -> Opening:
    """Returns the lift's opening, moved to the door with the greatest total wait."""
    plan, events = result.setup.plan, result.outcome.events
    waited = dict(enumerate(events.total_wait)) if events else {}
    doors = {
        number: point
        for number, point in enumerate(plan.service_points)
        if isinstance(point, Landing) and plan.lifts[point.lift].name == lift.name
    }
    door = doors[max(doors, key=lambda number: waited.get(number, 0))]
    x, y = door.line.centroid.coords[0]
    return lift._replace(floor=door.floor, x=x, y=y)


def _streams(usage: Usage, number: int) -> Streams:
    """Returns the time of every crossing of the named opening `number`, for each stream.

    The engine keeps the times of only some crossings, its *marks*. Those between are interpolated.
    """
    ranks, found = marked_ranks(usage.marks.shape[2]), []
    streams = zip(usage.count[number], usage.marks[number], usage.last[number], strict=True)
    for count, marks, last in streams:
        known = (ranks < count - 1) & np.isfinite(marks)
        at, times = np.append(ranks[known], count - 1), np.append(marks[known], last)
        found.append(np.interp(np.arange(count), at, times).astype(np.float32))
    return found


def _times_by_name(named: list[Opening], streams: list[Streams]) -> dict[str, dict[str, Times]]:
    found: dict[str, dict[str, Times]] = {"door": {}, "stair": {}}
    for opening, own in zip(named, streams, strict=True):
        if opening.name is not None and opening.kind not in ("exit", "lift"):
            kind = "door" if opening.kind == "door" else "stair"
            found[kind][opening.name] = np.sort(np.concatenate(own))
    return found


def _peak_flow(times: Times) -> float | None:
    """Returns the greatest flow over PEAK_SECONDS, or the 10% to 90% flow if that is higher."""
    if len(times) < FEWEST_FOR_FLOW or times[-1] - times[0] < PEAK_SECONDS:
        return None
    within = np.searchsorted(times, times + np.float32(PEAK_SECONDS)) - np.arange(len(times))
    return rounded(max(within.max() / PEAK_SECONDS, flow(times) or 0))


def _merge(level: Times, stairs: Times) -> Figures | None:
    """Returns how many people of each stream passed while both streams ran, or None if too few.

    A stream runs from its 10% crossing to its 90% crossing.
    """
    if min(len(level), len(stairs)) < FEWEST_FOR_FLOW:
        return None
    (a, b), (c, d) = (centiles(times, [10, 90]) for times in (level, stairs))
    start, end = max(a, c), min(b, d)
    own, other = (int(((times >= start) & (times <= end)).sum()) for times in (level, stairs))
    if own + other < FEWEST_FOR_FLOW:
        return None
    counts = {"from_level": own, "from_stairs": other, "level_share": rounded(own / (own + other))}
    return {"start": rounded(start), "end": rounded(end)} | counts
