"""Explains why people are trapped, if the cause is a journey, wheelchair, lift or escalator."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from gpucrowd.engine.access import ANY_EXIT, Access, Journey
from gpucrowd.engine.parties import Parties
from gpucrowd.navigation import Navigation
from gpucrowd.people.population import Population
from gpucrowd.scene.messages import listed, quoted
from gpucrowd.sorting import alike


def why_trapped(
    people: Population, parties: Parties, trapped: NDArray
) -> Iterator[tuple[NDArray, str]]:
    """Yields each cause with the people whom it traps, in the order of their first people.

    Those whom only walls or `avoid` shut in are left out.
    """
    access_cache, aims = parties.access_cache, parties.aims
    navigation, exits = access_cache.navigation, access_cache.usable_exit(aims.exit)
    causes: dict[str, list[NDArray]] = defaultdict(list)
    trapped = trapped[access_cache.triangle[trapped] >= 0]
    columns = (aims.avoid, aims.gap, aims.journey, exits, access_cache.room)
    for rows in (trapped[each] for each in alike(*(column[trapped] for column in columns))):
        first = rows[0]
        cause = _cause(
            navigation,
            access_cache(aims, first),
            access_cache.avoided[aims.avoid[first]],
            access_cache.journeys[aims.journey[first]],
            exits[first],
            access_cache.room[first],
            2 * float(people.radius[rows].max()),
        )
        if cause:
            causes[cause].append(rows)
    found = [(np.sort(np.concatenate(parts)), cause) for cause, parts in causes.items()]
    return iter(sorted(found, key=lambda each: each[0][0]))


def _cause(
    navigation: Navigation,
    access: Access,
    avoided: NDArray[np.bool_],
    journey: Journey,
    exit: int,
    room: int,
    width: float,
) -> str | None:
    """The cause for people who start in this room; None if it is only walls or `avoid`."""
    plan, anywhere = navigation.plan, np.ones(access.reach.rooms, np.bool_)
    floor = plan.floors[navigation.passages.floor[room]]
    if access.width and floor.stepped:
        return f"a wheelchair cannot stand on the steps of {quoted(floor.name)}"
    names = [quoted(each.name) for each in plan.doors] + [quoted(p.name) for p in plan.places]
    stages = [
        "any of " * (len(stage) > 1) + listed([names[k] for k in stage], 3) for stage in journey
    ]
    failed = (
        k for k in range(len(journey)) if not access.starts(journey[: k + 1], anywhere)[0][room]
    )
    stage = next(failed, len(journey))

    def can_go(other: Access) -> bool:
        last = other.ending(exit) if stage == len(journey) else anywhere
        return bool(other.starts(journey[: stage + 1], last)[0][room])

    goal = "an exit" if exit == ANY_EXIT else f"their exit {quoted(plan.exits[exit].name)}"
    goal += " or a refuge" if exit == ANY_EXIT and access.may_shelter else ""
    goal = f"{stages[stage]}, the next stage of their journey" if stage < len(journey) else goal
    fact = f"no way leads {f'from {stages[stage - 1]} ' if stage else ''}to {goal}"
    if access.width and can_go(Access(navigation, avoided, 1e-6)):
        return f"{fact}, that is wide enough for a wheelchair of {width:.2f} m"
    if can_go(Access(navigation, np.zeros_like(avoided), 0)):
        if access.width:
            remedy = "" if stage < len(journey) else "; add a ramp, a lift or a refuge"
            return f"{fact}, without steps or another way that they avoid{remedy}"
        return f"{fact}, but those that they avoid" if journey or plan.refuges else None
    if plan.lifts or navigation.terrain.escalators:
        return f"{fact}; an escalator goes one way, and a lift only to its discharge level"
    return f"{fact}, past the walls and the gates that never open" if journey else None
