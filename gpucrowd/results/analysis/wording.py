"""Spells out a scene's values and names for a report."""

import itertools
import math
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from gpucrowd.scene.messages import plain
from gpucrowd.scene.spec.distributions import PD_7974, Distribution


def exact(value: float, unit: str = "") -> str:
    """Returns a number with all the digits that were typed, and its unit."""
    return f"{value:,.10g} {unit}".strip()


def named(name: str) -> str:
    return f"“{plain(name)}”"


def joined(items: Sequence[str], word: str = "and") -> str:
    return f"{', '.join(items[:-1])} {word} {items[-1]}" if len(items) > 1 else "".join(items)


def as_list(names: str | Sequence[Any] | None) -> list[Any]:
    """Returns a scene's value as a list. A scene may give one name in place of a list."""
    return [names] if isinstance(names, str) else list(names or ())


def shares(mix: str | Mapping[str, float]) -> str:
    if isinstance(mix, str):
        return f"all {mix}"
    return joined([f"{100 * part / sum(mix.values()):.3g}% {name}" for name, part in mix.items()])


def series_of(names: Iterable[str]) -> dict[str, tuple[tuple[str, str], int]]:
    """Reads each name as a member of a numbered series: "F3 west" gives (("F", " west"), 3).

    Of a name's several numbers, the one is taken that puts it in the largest series.
    """
    readings = {
        name: [
            ((name[: found.start()], name[found.end() :]), int(found[0]))
            for found in re.finditer(r"[0-9]{1,9}", name)
        ]
        for name in names
    }
    sizes = Counter(text for own in readings.values() for text, _ in own)
    return {
        name: max(own, key=lambda reading: sizes[reading[0]], default=((name, "no number"), 0))
        for name, own in readings.items()
    }


def abridged(names: Iterable[str], most: int = 40) -> str:
    """Lists names, each once. Three or more with consecutive numbers become "F1 to F9"."""
    series: dict[tuple[str, str], list[tuple[int, str]]] = {}
    for name, (text, number) in series_of(names).items():
        series.setdefault(text, []).append((number, name))
    parts: list[tuple[str, int]] = []  # the words, and how many names they stand for
    for members in series.values():
        for _, row in itertools.groupby(enumerate(sorted(members)), lambda e: e[1][0] - e[0]):
            run = [name for _, (_, name) in row]
            if len(run) > 2:
                parts.append((f"{run[0]} to {run[-1]}", len(run)))
            else:
                parts += [(name, 1) for name in run]
    rest = sum(count for _, count in parts[most:])
    return ", ".join(words for words, _ in parts[:most]) + f" and {rest:,} more" * bool(rest)


def quantity(given: float | Distribution | Mapping[str, Any], unit: str) -> str:
    """Words a number or a distribution, which may still be a table of the scene's document."""
    if isinstance(given, Mapping):
        given = Distribution.model_validate({k: v for k, v in given.items() if v is not None})
    return in_words(given, unit) if isinstance(given, Distribution) else exact(given, unit)


def in_words(drawn: Distribution, unit: str) -> str:
    """Words a distribution.

    Every number gets its unit, so that a reader can spot minutes that were typed as seconds.
    """
    name, given = drawn.definition
    match name:
        case "normal":
            law = f"normal with mean {given[0]:g} {unit} and sd {given[1]:g} {unit}"
        case "uniform":
            law = f"uniform from {given[0]:g} to {given[1]:g} {unit}"
        case "lognormal":
            median = f"{math.exp(min(given[0], 700)):.4g} {unit}"
            law = f"lognormal with mu {given[0]:g} and sigma {given[1]:g}, so with median {median}"
        case "exponential":
            law = f"exponential with mean {given:g} {unit}"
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
    if offset := drawn.offset:
        steps.append(f"{'plus' if offset > 0 else 'less'} {abs(offset):g} {unit}")
    bounds = {"at least": drawn.min, "at most": drawn.max}
    if kept := [f"{words} {x:g} {unit}" for words, x in bounds.items() if x is not None]:
        steps.append(f"then truncated to {' and '.join(kept)}")
    return "; ".join(steps)
