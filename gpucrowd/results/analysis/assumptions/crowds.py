"""Lists a scene's crowds and sources: what the scene states, and what one seed sampled from it."""

from typing import Any

import numpy as np

from gpucrowd.results.recording.setup import Setup
from gpucrowd.scene import Scene
from gpucrowd.scene.document import validate
from gpucrowd.scene.expansion import Expansion
from gpucrowd.scene.messages import Where

Keys = dict[str, Any]  # a table of the scene file, as it was typed


def stated_crowds(source: Scene | Setup, count: int) -> list[tuple[str, Keys]]:
    """Returns the name and the scene's keys of each crowd and source, in order.

    One that stands on several levels is listed for each. A scene that states none takes its crowds
    from the start areas of its plan file, and then `count` says how many to list.
    """
    document = source.document
    typed = {key: document.get(key, []) for key in ("crowds", "sources")}
    if not any(typed.values()):
        typed["crowds"] = [{}] * count
    if not any("levels" in table for tables in typed.values() for table in tables):
        return [
            (table.get("name", f"{key[:-1]}-{number}"), table)
            for key, tables in typed.items()
            for number, table in enumerate(tables, 1)
        ]
    where = Where(source.label)
    items, stated = Expansion(validate(document, where), where).items, []
    for key, tables in typed.items():
        for name, spec, _, number in items[key]:
            table = tables[number] | document.get("overrides", {}).get(key, {}).get(name, {})
            kept = {k: value for k, value in table.items() if getattr(spec, k) is not None}
            stated.append((name, {"level": spec.level} | kept))
    return stated


def sampled_crowds(setup: Setup) -> list[dict[str, Any]]:
    """Returns the statistics of each crowd or source that has people.

    They are plain values, as a study keeps them in its journal as JSON.
    """
    people = setup.people
    group = setup.groups.group
    accompanied = np.bincount(group)[group] > 1
    found = []
    for index, (name, _) in enumerate(stated_crowds(setup, people.crowd.max(initial=-1) + 1)):
        own = slice(*np.searchsorted(people.crowd, [index, index + 1]).tolist())
        if own.stop > own.start:
            found.append(
                {
                    "name": name,
                    "count": own.stop - own.start,
                    "in_groups": float(accompanied[own].mean()),
                    "speed": _mean_and_range(people.speed[own]),
                    "delay": _mean_and_range(people.delay[own]),
                    "response": _responses(setup, own),
                    "wheelchairs": int(people.wheelchair[own].sum()),
                    # Read from the people, as what a scene leaves unset differs between releases.
                    "route": "shortest" if people.shortest[own.start] else "quickest",
                }
            )
    return found


def crowds_of(source: Scene | Setup, sampled: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Returns the crowds from `sampled_crowds`, each with its table of the scene under "keys".

    Statistics that an older study's journal did not store get defaults.
    """
    count = len(source.crowds) if isinstance(source, Scene) else source.people.crowd.max(initial=0)
    stated = iter(stated_crowds(source, count + 1))
    found = []
    for crowd in sampled:
        keys = next(k for name, k in stated if name == crowd["name"] and k.get("count") != 0)
        keys = {key: value for key, value in keys.items() if value is not None}
        unsaid = {"wheelchairs": 0, "response": None, "route": keys.get("route", "quickest")}
        found.append(unsaid | crowd | {"keys": keys})
    return found


def _responses(setup: Setup, own: slice) -> tuple[float, float, float] | None:
    """Returns the mean and range of the times to respond, of those who arrive before the alarm."""
    if setup.alarm_at is None:
        return None
    responses = setup.people.response[own][setup.people.arrival[own] < setup.alarm_at]
    return _mean_and_range(responses - setup.alarm_at) if len(responses) else None


def _mean_and_range(values: np.ndarray) -> tuple[float, float, float]:
    return float(values.mean()), float(values.min()), float(values.max())
