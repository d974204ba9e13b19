"""The choices with which a user corrects an importer's guesses."""

from dataclasses import dataclass
from numbers import Real
from typing import Any

from gpucrowd.errors import InputError
from gpucrowd.scene.messages import plain, unknown
from gpucrowd.scene.spec import METRES_PER_UNIT

MAX_DENSITY = 6.0  # people/m²
MAX_GAP = 1.0  # m
_FOR_ALL = ("units", "open", "shut")
_LAYERS = ("walls", "doors", "windows", "floor", "exits", "skip")
_FOR_KIND = {
    "drawing": (*_LAYERS, "gap", "region", "furniture", "frame"),
    "model": ("furniture", "frame", "ground"),
    "map": ("width", "projection"),
}

Position = tuple[float, float]  # in metres, as the pictures and the messages give it
Region = tuple[float, float, float, float]  # west, south, east, north


@dataclass(frozen=True)
class Options:
    """The options of `gpucrowd import`. None and () leave the choice to the importer."""

    # Drawings
    walls: tuple[str, ...] = ()
    doors: tuple[str, ...] = ()
    windows: tuple[str, ...] = ()
    skip: tuple[str, ...] = ()
    floor: tuple[str, ...] = ()
    exits: tuple[str, ...] = ()
    gap: float | None = None
    region: Region | None = None
    # Drawings and models. A map takes `units` too, unless it names its coordinate system.
    units: str | None = None
    furniture: bool = False
    frame: float | None = None  # taken off a door's width at each jamb
    # Models: the storeys whose outside doors lead to the ground
    ground: tuple[str, ...] = ()
    # Maps
    width: float | None = None  # of every way that states none
    projection: str | None = None
    # All kinds. The opening nearest to a position in `open` becomes a door, or an exit if it leads
    # outside. The one nearest to a position in `shut` becomes a wall.
    open: tuple[Position, ...] = ()
    shut: tuple[Position, ...] = ()


def checked_options(kind: str, **given: Any) -> Options:
    """The options for a drawing, a model or a map, from what a caller typed."""
    for name, value in given.items():
        if _is_set(value) and name not in (*_FOR_ALL, *_FOR_KIND[kind]):
            kinds = " or a ".join(each for each, names in _FOR_KIND.items() if name in names)
            raise InputError(f"--{name} is for a {kinds}, and this is a {kind}")
    if given["units"] is not None and given["units"] not in METRES_PER_UNIT:
        raise InputError(f"--units: {unknown('unit', str(given['units']), METRES_PER_UNIT)}")
    for name, low, high in (("gap", 0.05, MAX_GAP), ("frame", 0, 0.15), ("width", 0.5, 100)):
        if given[name] is not None:
            given[name] = _number(name, given[name], low, high, "m")
    for name in (*_LAYERS, "ground", "open", "shut"):
        given[name] = (given[name],) if isinstance(given[name], str) else tuple(given[name] or ())
    for name in ("open", "shut"):
        given[name] = tuple(_coordinates(name, each, "12.5,3") for each in given[name])
    if given["region"] is not None:
        given["region"] = _coordinates("region", given["region"], "0,0,40,25")
    return Options(**given)


def _is_set(value: Any) -> bool:
    is_empty = isinstance(value, list | tuple) and not value
    return value is not None and value is not False and not is_empty


def check_density(density: float) -> float:
    return _number("density", density, 0, MAX_DENSITY, "people/m²")


def _number(name: str, value: Any, low: float, high: float, unit: str) -> float:
    if not isinstance(value, Real) or not low <= float(value) <= high:
        raise InputError(f"--{name} must be from {low:g} to {high:g} {unit}; it is {value!r}")
    return float(value)


def _coordinates(name: str, given: Any, example: str) -> tuple[float, ...]:
    """As many numbers as the example has, from text or from a sequence."""
    try:
        numbers = tuple(
            map(float, given.strip("() ").split(",") if isinstance(given, str) else given)
        )
    except (TypeError, ValueError):
        numbers = ()
    if len(numbers) != example.count(",") + 1 or not all(abs(each) < 1e9 for each in numbers):
        raise InputError(f"--{name} takes metres, as in {example}; it is {plain(repr(given))}")
    return numbers
