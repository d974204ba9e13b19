"""A variant's changes to its scene, in words."""

from collections.abc import Mapping
from typing import Any

from gpucrowd.results.analysis.assumptions.parameters import MEANINGS
from gpucrowd.results.analysis.assumptions.people import TRAITS
from gpucrowd.results.analysis.tables import Row, Table, table
from gpucrowd.results.analysis.wording import exact, joined, quantity
from gpucrowd.scene.document import dotted
from gpucrowd.scene.messages import plain
from gpucrowd.scene.spec.distributions import DISTRIBUTIONS

_TIMES = ("opens_at", "closes_at", "starts_at", "stops_at", "alarm_at", "service", "stay")
_LENGTHS = ("width", "run", "landing", "well", "door", "lobby", "wall", "storey_height", "reach")
_UNITS = {
    **dict.fromkeys((*_TIMES, "max_time", "stall_time", "evacuation_time", "waiting_time"), "s"),
    **dict.fromkeys(("door_time", "boarding_time", "alighting_time"), "s"),
    **dict.fromkeys((*_LENGTHS, "elevation"), "m"),
    **dict.fromkeys(("density", "peak_density"), "people/m²"),
    **dict.fromkeys(("count", "capacity", "group_size"), "people"),
    "rate": "people/s",
    "acceleration": "m/s²",
}
_SETTINGS = {
    **MEANINGS,
    **TRAITS,
    "speed": ("Speed", "m/s"),
    "max_flow": ("Flow limit", "people/s"),
    "in_groups": ("Share of people with companions", ""),
    "dt": ("Time step", "s"),
}
_LISTS = {"stairs": "stair", "overrides": "override", "limits": "limits"}


def change_table(changes: Mapping[str, Any]) -> Table:
    return table([_change(dotted(key).split("."), value) for key, value in changes.items()])


def _change(path: list[str], value: Any) -> Row:
    """Returns the row for one change, whose dotted key has been split into `path`."""
    kind, *rest = path
    item = _LISTS.get(kind, kind.removesuffix("s")) if rest else "scene"
    # What follows the name of a list is an item's name, or its index from 0.
    if kind.endswith("s") and kind != "limits" and rest:
        name, *rest = rest
        item += f" number {int(name) + 1}" if name.isdecimal() else f" “{name}”"
    elif not rest:
        rest = [kind]
    known = [key for key in rest if key in _SETTINGS or key in _UNITS]
    unit = _setting(known[-1])[1] if known and rest[-1] not in DISTRIBUTIONS else ""
    setting = ": ".join(_setting(key)[0] for key in rest) or "All of it"
    return {"Of": item[0].upper() + item[1:], "What": setting, "Becomes": _value(value, unit)}


def _setting(key: str) -> tuple[str, str]:
    """Returns the title and the unit of a scene's key."""
    return _SETTINGS.get(key, (key.replace("_", " ").capitalize(), _UNITS.get(key, "")))


def _value(value: Any, unit: str) -> str:
    if value is None:
        return "removed"
    if isinstance(value, Mapping):
        if unit and not value.keys().isdisjoint(DISTRIBUTIONS):
            return quantity(value, unit)
        parts = [
            f"{key.replace('_', ' ')} {_value(each, _setting(key)[1])}"
            for key, each in value.items()
        ]
        return "; ".join(parts)
    if isinstance(value, list | tuple):
        if value and all(isinstance(each, int | float) for each in value):
            return f"({', '.join(f'{each:.10g}' for each in value)})"
        return plain(joined([_value(each, "") for each in value]), 400) or "none"
    return exact(value, unit) if isinstance(value, int | float) else plain(str(value), 400)
