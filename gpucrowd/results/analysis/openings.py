"""Flows, queues and merging streams at the exits, doors and stairs, and the bottleneck."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpucrowd.engine.measure_state import marked_ranks
from gpucrowd.engine.outcome import Usage, Waits
from gpucrowd.results.analysis.capacities import Opening, hand_capacity, named_openings
from gpucrowd.results.analysis.figures import (
    FEWEST_FOR_FLOW,
    centiles,
    figure,
    flow,
    judged_duration,
    passage,
)
from gpucrowd.results.recording.result import Result
from gpucrowd.scene.plan import Landing

PEAK_SECONDS = 30.0
LEAST_QUEUE_TIME = 10.0  # s; a bottleneck has had people waiting for this long...
LEAST_QUEUE_SHARE = 0.25  # ...and for this share of the time that it was busy...
LEAST_QUEUE = 3  # ...and so many of them at once

Figures = dict[str, Any]


def passage_times(result: Result) -> dict[str, dict[str, NDArray[np.float32]]] | None:
    """When people passed each door and each stair, ramp or escalator, by kind and name."""
    if (usage := result.outcome.usage) is None:
        return None
    found: dict[str, dict[str, NDArray[np.float32]]] = {"door": {}, "stair": {}}
    for number, each in enumerate(named_openings(result.setup.plan)):
        if each.name is not None and each.kind not in ("exit", "lift"):
            found["door" if each.kind == "door" else "stair"][each.name] = _times(usage, number)
    return found


def opening_figures(result: Result) -> Figures:
    """The keys `door_flows`, `stair_flows`, `openings`, `merges`, `bottleneck`, `most_waiting`."""
    found = dict.fromkeys(("door_flows", "stair_flows", "openings", "merges"), None)
    found |= dict.fromkeys(("bottleneck", "most_waiting"))
    usage, waits, plan = result.outcome.usage, result.outcome.waits, result.setup.plan
    for kind, by_name in (passage_times(result) or {}).items():
        found[f"{kind}_flows"] = {name: passage(each) for name, each in by_name.items()}
    if usage is None or waits is None:
        return found

    named, alarm = named_openings(plan), result.alarm_at or 0
    rows, merges = [], []
    for number, opening in enumerate(named):
        if opening.kind == "lift":
            opening = _at_its_queue(result, opening)
        streams = [times[times >= alarm] for times in _streams(usage, number)]
        times, count = np.sort(np.concatenate(streams)), int(usage.origin[number].sum())
        origins = zip(plan.floors, usage.origin[number].tolist(), strict=False)
        passed = passage(times) | {"count": count, "peak_flow": _peak_flow(times)}
        passed["origins"] = {floor.name: people for floor, people in origins if people}
        rows.append(_row(result, waits, number, opening, passed))
        if merge := _merge(*streams):
            merges.append({key: rows[-1][key] for key in ("kind", "name", "level")} | merge)

    held = (waits.lasted >= LEAST_QUEUE_TIME) & (waits.longest >= LEAST_QUEUE)
    queued = [
        rows[number] if number < len(named) else _gap_row(result, waits, number, len(named))
        for number in np.flatnonzero(held).tolist()
    ]
    return found | {
        "openings": rows,
        "merges": merges,
        "bottleneck": _bottleneck(queued, judged_duration(result)),
        "most_waiting": max(queued, key=lambda row: row["waiting"], default=None),
    }


def _bottleneck(queued: list[Figures], lasted: float) -> Figures | None:
    """The most used opening of those that had a standing queue.

    One that is held up by a jam beyond it has a queue too, but passes less than it could.
    """
    standing = [
        row for row in queued if row["queue_time"] >= LEAST_QUEUE_SHARE * row["use"] * lasted
    ]
    return max(standing, key=lambda row: (row["use"], row["waiting"]), default=None)


def _busy(opening: Opening, passed: Figures, queue_time: float) -> float:
    """The seconds that its people take at its best flow. For a lift, those that it is awaited."""
    if opening.capacity is None:
        return queue_time
    best = max(opening.capacity, passed["peak_flow"] or passed["flow"] or 0)
    return passed["count"] / min(best, opening.limit)


def _row(result: Result, waits: Waits, number: int, opening: Opening, passed: Figures) -> Figures:
    plan, lasted = result.setup.plan, judged_duration(result)
    busy = _busy(opening, passed, float(waits.lasted[number]))
    if opening.kind == "gap":  # its peak flow is too low if it was in use for under PEAK_SECONDS
        busy = min(busy, float(waits.lasted[number]))
    return {
        "kind": opening.kind,
        "name": opening.name,
        "level": plan.floors[opening.floor].name,
        "x": round(opening.x + plan.origin[0], 2),
        "y": round(opening.y + plan.origin[1], 2),
        "width": figure(opening.width),
        **passed,
        "share": figure(passed["count"] / max(result.placed, 1)),
        "capacity": figure(opening.capacity),
        "use": figure(min(busy / lasted, 1) if lasted else 0),
        "longest_queue": int(waits.longest[number]),
        "longest_queue_at": figure(waits.longest_at[number]),
        "queue_time": figure(waits.lasted[number]),
        "waiting": figure(waits.waited[number]),
    }


def _gap_row(result: Result, waits: Waits, number: int, named: int) -> Figures:
    gap = number - named
    floor, width = int(waits.floor[gap]), float(waits.width[gap])
    capacity = hand_capacity(width, result.setup.plan.floors[floor].stepped)
    opening = Opening("gap", None, floor, float(waits.x[gap]), float(waits.y[gap]), width, capacity)
    passed = {"count": int(waits.passed[gap]), "peak_flow": figure(waits.peak_flow[gap])}
    unknown = dict.fromkeys(("first", "last", "flow", "origins"))
    return _row(result, waits, number, opening, passed | unknown)


def _at_its_queue(result: Result, lift: Opening) -> Opening:
    """At the door where people waited longest for it, in all."""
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


def _streams(usage: Usage, number: int) -> list[NDArray[np.float32]]:
    """The time of every crossing. Those between two marks are spread evenly."""
    ranks, found = marked_ranks(usage.marks.shape[2]), []
    streams = zip(usage.count[number], usage.marks[number], usage.last[number], strict=True)
    for count, marks, last in streams:
        known = (ranks < count - 1) & np.isfinite(marks)
        at, times = np.append(ranks[known], count - 1), np.append(marks[known], last)
        found.append(np.interp(np.arange(count), at, times).astype(np.float32))
    return found


def _times(usage: Usage, number: int) -> NDArray[np.float32]:
    return np.sort(np.concatenate(_streams(usage, number)))


def _peak_flow(times: NDArray[np.float32]) -> float | None:
    """Of any PEAK_SECONDS, or the flow if its rush was shorter and faster. The times are sorted."""
    if len(times) < FEWEST_FOR_FLOW or times[-1] - times[0] < PEAK_SECONDS:
        return None
    within = np.searchsorted(times, times + np.float32(PEAK_SECONDS)) - np.arange(len(times))
    return figure(max(within.max() / PEAK_SECONDS, flow(times) or 0))


def _merge(level: NDArray[np.float32], stairs: NDArray[np.float32]) -> Figures | None:
    """The two streams' counts while both ran, each from its 10% crossing to its 90% crossing."""
    if min(len(level), len(stairs)) < FEWEST_FOR_FLOW:
        return None
    (a, b), (c, d) = (centiles(times, [10, 90]) for times in (level, stairs))
    start, end = max(a, c), min(b, d)
    own, other = (int(((times >= start) & (times <= end)).sum()) for times in (level, stairs))
    if own + other < FEWEST_FOR_FLOW:
        return None
    counts = {"from_level": own, "from_stairs": other, "level_share": figure(own / (own + other))}
    return {"start": figure(start), "end": figure(end)} | counts
