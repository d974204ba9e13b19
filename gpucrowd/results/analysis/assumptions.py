"""What a run took for granted, in the words of its scene."""

import json
import math
from typing import Any

import numpy as np

from gpucrowd.model import Model
from gpucrowd.results.recording.setup import Setup, parameters_of
from gpucrowd.scene import Scene
from gpucrowd.scene.messages import plain
from gpucrowd.scene.plan import Gate


def assumptions(source: Scene | Setup, crowds: list[dict[str, Any]]) -> dict[str, Any]:
    plan = source.plan
    parameters = parameters_of(source) if isinstance(source, Scene) else source.parameters
    preset = Model.model_validate({"preset": parameters["model"]["preset"]}).model_dump()
    return {
        "label": source.label,
        "files": list(source.files),
        "floors": plan.floors,
        "exits": [(each, schedule(each)) for each in plan.exits],
        "doors": [(each, schedule(each)) for each in plan.doors],
        "zones": plan.zones,
        "crowds": crowds,
        "profiles": {
            name: spelt(each) for name, each in source.document.get("profiles", {}).items()
        },
        "preset": preset["preset"],
        "departures": spelt({k: v for k, v in parameters["model"].items() if v != preset.get(k)}),
        "dt": parameters["simulation"]["dt"],
        "tables": {name: spelt(parameters[name]) for name in ("model", "grouping", "simulation")},
    }


def schedule(gate: Gate) -> str:
    opens, closes = gate.opens_at, gate.closes_at
    if opens == closes:
        return "shut"
    if closes < opens:
        return f"shut from {closes:g} s to {opens:g} s"
    if closes == math.inf:
        return f"from {opens:g} s" if opens else "always"
    return f"from {opens:g} s to {closes:g} s"


def spelt(table: dict[str, Any]) -> str:
    """Keys and values on one line. Long ones, such as shapes, are cut short."""
    values = {key: json.dumps(value, ensure_ascii=False) for key, value in table.items()}
    return ", ".join(f"{k} = {plain(v, 120)}" for k, v in values.items() if table[k] is not None)


def drawn_crowds(setup: Setup) -> list[dict[str, Any]]:
    """Each crowd and source, as the scene gives it and as it was drawn."""
    people, document = setup.people, setup.document
    sources = document.get("sources", [])
    crowds = document.get("crowds") or [{}] * (0 if sources else people.crowd.max(initial=-1) + 1)
    stated = [("crowd", *each) for each in enumerate(crowds, 1)]
    stated += [("source", *each) for each in enumerate(sources, 1)]
    group = setup.groups.group
    accompanied = np.bincount(group)[group] > 1
    found = []
    for index, (kind, number, table) in enumerate(stated):
        own = slice(*np.searchsorted(people.crowd, [index, index + 1]).tolist())
        if own.stop > own.start:
            # Read from the people, since what a scene leaves unset differs between releases.
            route = {"route": "shortest" if people.shortest[own.start] else "quickest"}
            found.append(
                {
                    "name": table.get("name", f"{kind}-{number}"),
                    "count": own.stop - own.start,
                    "in_groups": float(accompanied[own].mean()),
                    "speed": _spread(people.speed[own]),
                    "delay": _spread(people.delay[own]),
                    "stated": spelt(table | route | dict.fromkeys(["name", "area", "count"])),
                }
            )
    return found


def _spread(values: np.ndarray) -> tuple[float, float, float]:
    return float(values.mean()), float(values.min()), float(values.max())
