"""How a run used its service points, refuges, lifts, escalators and places, by their names."""

from collections import Counter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpucrowd.engine.outcome import Events, Outcome
from gpucrowd.scene.plan import Exit, Landing, Plan

ByName = dict[str, dict[str, Any]]

# The least m² that one person needs in a refuge. The model's bodies can be pressed closer than
# this, so a refuge can be overfull although everyone got in.
WHEELCHAIR_SPACE, STANDING_SPACE = 0.76 * 1.22, 0.2


def facility_figures(
    plan: Plan, outcome: Outcome, wheelchair: NDArray[np.bool_]
) -> dict[str, ByName]:
    """The figures for each kind of facility. A kind that the plan lacks gets an empty dict."""
    found: dict[str, ByName] = {"service": {}, "refuges": {}, "lifts": {}, "places": {}}
    first_floor = len(plan.exits) + len(plan.doors)
    riders = [] if outcome.passages is None else outcome.passages[first_floor:].tolist()
    if events := outcome.events:
        found["service"] = _service(plan, events)
        found["refuges"] = _refuges(plan, events, wheelchair)
        for lift, trips in zip(plan.lifts, events.trips.tolist(), strict=True):
            found["lifts"][lift.name] = {"trips": trips, "people": riders[lift.floor]}
        for place, visits in zip(plan.places, events.visits.tolist(), strict=True):
            found["places"][place.name] = {"visits": visits}
    escalators = {
        floor.name: {"people": riders[number]}
        for number, floor in enumerate(plan.floors)
        if floor.belt
    }
    return found | {"escalators": escalators}


def service_names(plan: Plan) -> list[str]:
    """A distinct name for each of Plan.service_points. A shared one gets its kind in brackets."""
    named = [
        (f"{plan.lifts[point.lift].name} on {plan.floors[point.floor].name}", "lift")
        if isinstance(point, Landing)
        else (point.name, "exit" if isinstance(point, Exit) else "door")
        for point in plan.service_points
    ]
    uses = Counter(name for name, _ in named)
    taken, names = set(uses), []
    for name, kind in named:
        distinct, number = name, 0
        while uses[name] > 1 and distinct in taken:
            number += 1
            distinct = f"{name} ({kind})" if number == 1 else f"{name} ({kind} {number})"
        taken.add(distinct)
        names.append(distinct)
    return names


def worst_first(service: ByName) -> list[str]:
    """The names of service points, from the longest mean wait down."""
    return sorted(
        service,
        key=lambda name: (-(service[name]["mean_wait"] or 0), -service[name]["longest_queue"]),
    )


def _service(plan: Plan, events: Events) -> ByName:
    found = {}
    for point, name in enumerate(service_names(plan)):
        count, queue = int(events.served[point]), int(events.longest_queue[point])
        found[name] = {
            "count": count,
            "mean_wait": _seconds(events.total_wait[point] / count) if count else None,
            "longest_wait": _seconds(events.longest_wait[point]) if queue else None,
            "longest_queue": queue,
            "longest_queue_at": _seconds(events.longest_queue_at[point]) if queue else None,
        }
    return found


def _refuges(plan: Plan, events: Events, wheelchair: NDArray[np.bool_]) -> ByName:
    found = {}
    for number, refuge in enumerate(plan.refuges):
        within = (events.refuge == number) & np.isfinite(events.shelter_time)
        arrivals = events.shelter_time[within]
        needed = np.where(wheelchair[within], WHEELCHAIR_SPACE, STANDING_SPACE).sum()
        found[refuge.name] = {
            "count": len(arrivals),
            "capacity": int(refuge.capacity) if np.isfinite(refuge.capacity) else None,
            "last_arrival": _seconds(arrivals.max()) if len(arrivals) else None,
            "overfull": bool(needed > refuge.area.area),
        }
    return found


def _seconds(value: Any) -> float | None:
    return round(float(value), 4) if np.isfinite(value) else None
