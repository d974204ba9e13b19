"""Each crowd and source, as the scene gives it and as it was drawn."""

from typing import Any

import numpy as np

from gpucrowd.results.recording.setup import Setup
from gpucrowd.scene import Scene
from gpucrowd.scene.document import validate
from gpucrowd.scene.expansion import Expansion
from gpucrowd.scene.messages import Where

Keys = dict[str, Any]  # of a table of the scene, as it was typed


def stated_crowds(source: Scene | Setup, count: int) -> list[tuple[str, Keys]]:
    """The name and the keys of each crowd and source. One on several levels counts on each.

    A scene that has none takes `count` start areas from its plan file.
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


def drawn_crowds(setup: Setup) -> list[dict[str, Any]]:
    """Those that have people. JSON holds them, as a study keeps them in its journal."""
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
                    "speed": _spread(people.speed[own]),
                    "delay": _spread(people.delay[own]),
                    "response": _responses(setup, own),
                    "wheelchairs": int(people.wheelchair[own].sum()),
                    # Read from the people, as what a scene leaves unset differs between releases.
                    "route": "shortest" if people.shortest[own.start] else "quickest",
                }
            )
    return found


def crowds_of(source: Scene | Setup, drawn: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """`drawn_crowds`, each with its `keys`, and with what an older journal lacks."""
    count = len(source.crowds) if isinstance(source, Scene) else source.people.crowd.max(initial=0)
    stated = iter(stated_crowds(source, count + 1))
    found = []
    for crowd in drawn:
        keys = next(k for name, k in stated if name == crowd["name"] and k.get("count") != 0)
        keys = {key: value for key, value in keys.items() if value is not None}
        unsaid = {"wheelchairs": 0, "response": None, "route": keys.get("route", "quickest")}
        found.append(unsaid | crowd | {"keys": keys})
    return found


def _responses(setup: Setup, own: slice) -> tuple[float, float, float] | None:
    """From the alarm, of those who come before it."""
    if setup.alarm_at is None:
        return None
    responses = setup.people.response[own][setup.people.arrival[own] < setup.alarm_at]
    return _spread(responses - setup.alarm_at) if len(responses) else None


def _spread(values: np.ndarray) -> tuple[float, float, float]:
    return float(values.mean()), float(values.min()), float(values.max())
