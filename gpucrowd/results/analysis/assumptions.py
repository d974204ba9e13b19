"""What a run took for granted, in the words of its scene."""

import json
import math
from typing import Any

import numpy as np

from gpucrowd.model import Model
from gpucrowd.people.quantities import RANGES
from gpucrowd.results.recording.setup import Setup, parameters_of
from gpucrowd.scene import Scene
from gpucrowd.scene.document import validate
from gpucrowd.scene.expansion import Expansion
from gpucrowd.scene.laws import LAWS, PD_7974, Distribution
from gpucrowd.scene.messages import Where, plain
from gpucrowd.scene.plan import Gate

_PLAIN_LAWS = ({"normal"}, {"uniform"}, {"lognormal"})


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
        "cores": [spelt(each) for each in source.document.get("cores", [])],
        "phases": {name: spelt(each) for name, each in source.document.get("phases", {}).items()},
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
    return ", ".join(f"{k} = {_value(k, v)}" for k, v in table.items() if v is not None)


def _value(key: str, value: Any) -> str:
    valid = RANGES.get(key.rpartition(".")[2])  # a variant's keys are dotted
    is_law = isinstance(value, dict) and not value.keys().isdisjoint(LAWS)
    if valid and is_law and value.keys() not in _PLAIN_LAWS:
        given = {name: each for name, each in value.items() if each is not None}
        return f"({_in_words(Distribution.model_validate(given), valid.unit)})"
    return plain(json.dumps(value, ensure_ascii=False), 120)


def _in_words(quantity: Distribution, unit: str) -> str:
    """With every unit, so that a reader can see minutes that were typed as seconds."""
    name, given = quantity.law
    match name:
        case "normal":
            law = f"normal with mean {given[0]:g} {unit} and sd {given[1]:g} {unit}"
        case "uniform":
            law = f"uniform from {given[0]:g} to {given[1]:g} {unit}"
        case "lognormal":
            median = f"{math.exp(min(given[0], 700)):.4g} {unit}"
            law = f"lognormal with mu {given[0]:g} and sigma {given[1]:g}, so with median {median}"
        case "weibull":
            law = f"Weibull with scale {given.scale:g} {unit} and shape {given.shape:g}"
        case "pd7974":
            first, last = PD_7974[given]
            law = f"PD 7974-6 class {given}: lognormal with 1% by {first} s and 99% by {last} s"
        case "cumulative":
            rows = (f"{100 * share / given[-1][1]:.4g}% by {x:g} {unit}" for x, share in given)
            law = ", ".join(rows)
        case _:
            whole = sum(row[-1] for row in given)
            law = ", ".join(
                f"{100 * share / whole:.4g}% at {' to '.join(f'{x:g}' for x in ends)} {unit}"
                for *ends, share in given
            )
    steps = [law]
    if offset := quantity.offset:
        steps.append(f"{'plus' if offset > 0 else 'less'} {abs(offset):g} {unit}")
    bounds = {"at least": quantity.min, "at most": quantity.max}
    if kept := [f"{words} {x:g} {unit}" for words, x in bounds.items() if x is not None]:
        steps.append(f"then truncated to {' and '.join(kept)}")
    return "; ".join(steps)


def _stated_crowds(setup: Setup) -> list[tuple[str, dict[str, Any]]]:
    """The name and the keys of each crowd and source. One on several levels counts on each."""
    document = setup.document
    typed = {key: document.get(key, []) for key in ("crowds", "sources")}
    if not any(typed.values()):  # the plan file's start areas
        typed["crowds"] = [{}] * (setup.people.crowd.max(initial=-1) + 1)
    if not any("levels" in table for tables in typed.values() for table in tables):
        return [
            (table.get("name", f"{key[:-1]}-{number}"), table)
            for key, tables in typed.items()
            for number, table in enumerate(tables, 1)
        ]
    where = Where(setup.label)
    items, stated = Expansion(validate(document, where), where).items, []
    for key, tables in typed.items():
        for name, spec, _, number in items[key]:
            table = tables[number] | document.get("overrides", {}).get(key, {}).get(name, {})
            kept = {k: value for k, value in table.items() if getattr(spec, k) is not None}
            stated.append((name, {"level": spec.level} | kept))
    return stated


def drawn_crowds(setup: Setup) -> list[dict[str, Any]]:
    """Each crowd and source, as the scene gives it and as it was drawn."""
    people = setup.people
    group = setup.groups.group
    accompanied = np.bincount(group)[group] > 1
    found = []
    for index, (name, table) in enumerate(_stated_crowds(setup)):
        own = slice(*np.searchsorted(people.crowd, [index, index + 1]).tolist())
        if own.stop > own.start:
            # Read from the people, since what a scene leaves unset differs between releases.
            route = {"route": "shortest" if people.shortest[own.start] else "quickest"}
            found.append(
                {
                    "name": name,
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
