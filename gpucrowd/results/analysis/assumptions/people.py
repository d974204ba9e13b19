"""What a scene assumes of its people: its crowds and sources, their profiles and the phases."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from gpucrowd.model import Model
from gpucrowd.people.companions import GROUP_SIZE, RELATION_MIX
from gpucrowd.people.profiles import MIXES, WHEELCHAIR_RADIUS, ResolvedProfile, resolve_profiles
from gpucrowd.people.quantities import RANGES
from gpucrowd.results.analysis.assumptions.crowds import Keys
from gpucrowd.results.analysis.tables import Amount, Cell, Row, Table, percent, table
from gpucrowd.results.analysis.units import number
from gpucrowd.results.analysis.wording import (
    abridged,
    as_list,
    exact,
    joined,
    named,
    quantity,
    shares,
)
from gpucrowd.scene import Scene
from gpucrowd.scene.messages import listed
from gpucrowd.scene.spec import WHEELCHAIR

Entry = tuple[str, str]  # a heading, and what is said under it
Crowd = dict[str, Any]  # one of `crowds_of`

TRAITS = {
    "speed": ("Speed on the level", "m/s"),
    "speed_down": ("Speed down stairs", "m/s"),
    "speed_up": ("Speed up stairs", "m/s"),
    "radius": ("Radius of the body", "m"),
    "delay": ("Pre-movement time", "s"),
}
_EXITS = {
    "nearest": "the nearest open exit, whatever its queue",
    "quickest": "the exit that promises to be quickest, with its queue",
}
_ROUTES = {
    "quickest": "They take the quickest way there, allowing for queues",
    "shortest": "They take the shortest way there, whatever its queues",
}
_SAMPLED_NOTE = "Speeds and times are the means of those that were drawn, with their range beneath."
_MOST_ROWS = 24  # of a timetable
_MOST_CROWDS = 6  # With more crowds, those that are described alike share a row.


def described(crowds: list[Crowd], profiles: dict[str, Keys]) -> list[tuple[str, list[Entry]]]:
    """Returns the names of each set of like crowds, with what the scene assumes of them."""
    return [
        (abridged(crowd["name"] for crowd in alike), list(entries))
        for entries, alike in _alike(crowds, profiles).items()
    ]


def sampled_table(crowds: list[Crowd], profiles: dict[str, Keys]) -> Table:
    """Returns the table of the crowds' sampled sizes, speeds and pre-movement times."""
    whole = table([_sampled_row([crowd]) for crowd in crowds], _SAMPLED_NOTE)
    groups = _alike(crowds, profiles).values()
    if len(crowds) <= _MOST_CROWDS or len(groups) == len(crowds):
        return whole
    short = table([_sampled_row(group) for group in groups], _SAMPLED_NOTE)
    return replace(short, unmerged=whole)


def _alike(crowds: list[Crowd], profiles: dict[str, Keys]) -> dict[tuple[Entry, ...], list[Crowd]]:
    """Sorts the crowds into sets that have the same description."""
    groups: dict[tuple[Entry, ...], list[Crowd]] = {}
    for crowd in crowds:
        groups.setdefault(tuple(_entries(crowd, profiles)), []).append(crowd)
    return groups


def _sampled_row(crowds: list[Crowd]) -> Row:
    count = sum(crowd["count"] for crowd in crowds)

    def spread(key: str, decimals: int) -> Cell | None:
        known = [(crowd["count"], *crowd[key]) for crowd in crowds if crowd[key]]
        if not known:
            return None
        counts, means, lows, highs = zip(*known, strict=True)
        mean = sum(n * each for n, each in zip(counts, means, strict=True)) / sum(counts)
        low, high = number(min(lows), decimals), number(max(highs), decimals)
        return Cell(number(mean, decimals), f"{low} to {high}" * (low != high))

    chairs = sum(crowd["wheelchairs"] for crowd in crowds)
    levels = [crowd["keys"]["level"] for crowd in crowds if "level" in crowd["keys"]]
    return {
        "Crowd": abridged(crowd["name"] for crowd in crowds),
        "People": Amount(count),
        "Starting on": abridged(levels) or None,
        "Wheelchairs": Amount(chairs) if chairs else None,
        "In groups (%)": percent(sum(c["in_groups"] * c["count"] for c in crowds) / count),
        "Free speed (m/s)": spread("speed", 2),
        "Ready at (s)": spread("delay", 1),
        "Response to the alarm (s)": spread("response", 1),
    }


def profiles_of(keys: Keys) -> list[str]:
    """Returns the names of a crowd's profiles, with the built-in mixes written out."""
    choice = keys.get("profile", "adult")
    names = [choice] if isinstance(choice, str) else [n for n, share in choice.items() if share]
    return [part for name in names for part in MIXES.get(name, [name])]


def _entries(crowd: Crowd, profiles: dict[str, Keys]) -> Iterator[Entry]:
    keys = crowd["keys"]
    if "people" in keys:
        yield "Listed", f"in {_source(keys['people'])}, whose columns come before all that follows"
    if "density" in keys:
        yield "Density", exact(keys["density"], "people/m²") + " at the start"
    if "rate" in keys or "timetable" in keys:
        yield "Arrivals", _arrivals(keys)
    yield "Profile", shares(keys.get("profile", "adult"))
    for key, (title, unit) in TRAITS.items():
        if key in keys:
            yield title, quantity(keys[key], unit)
    if "delay" not in keys:
        given = any("delay" in profiles.get(name, ()) for name in profiles_of(keys))
        unless = ", unless it is listed" * ("people" in keys)
        yield TRAITS["delay"][0], "as in each profile" if given else f"none{unless}"
    yield "Groups", _groups(keys)
    if journey := as_list(keys.get("journey")):
        stages = [as_list(stage) for stage in journey]
        words = ["one of " * (len(stage) > 1) + abridged(stage) for stage in stages]
        yield "Journey", "first " + "; then ".join([*words, "the exit"])
    exit = keys.get("exit", "nearest")
    yield "Way out", f"to {_EXITS.get(exit, f'the exit {named(exit)}')}. {_ROUTES[crowd['route']]}"
    if avoid := as_list(keys.get("avoid")):
        yield "They avoid", joined([*map(named, avoid)])


def _source(rows: str | Keys) -> str:
    return f"the file {rows}" if isinstance(rows, str) else "the scene"


def _groups(keys: Keys) -> str:
    if "people" in keys:
        ties = (
            "relations" in keys and f", and as found from the ties in {_source(keys['relations'])}"
        )
        return f"as listed{ties or ''}"
    if not keys.get("in_groups"):
        return "none"
    relation = keys.get("relation", RELATION_MIX)
    ties = f"of strength {relation:g}" if isinstance(relation, int | float) else shares(relation)
    size = keys.get("group_size", GROUP_SIZE)
    return (
        f"{100 * keys['in_groups']:.3g}% of people have companions, in groups of {size:g} on "
        f"average. Their ties: {ties}"
    )


def _arrivals(keys: Keys) -> str:
    start, rate = keys.get("starts_at", 0), keys.get("rate")
    pace = "at random" if keys.get("arrivals") == "random" else "evenly spaced"
    if batches := keys.get("timetable"):
        rows = [f"{count:,.0f} at {exact(start + time, 's')}" for time, count in batches]
        each = "all at once" if rate is None else f"at {exact(rate, 'people/s')}, {pace}"
        return f"{listed(rows, _MOST_ROWS)}; each batch {each}"
    steps = rate if isinstance(rate, list) else [(0, keys["rate"])]
    rows = [f"{exact(each, 'people/s')} from {exact(start + time, 's')}" for time, each in steps]
    return f"{listed(rows, _MOST_ROWS)}; {pace}"


def profile_table(crowds: list[Crowd], scene: Scene) -> Table:
    """Returns a table of the built-in profiles that are used, and of all the scene's own."""
    kinds, profiles, model = resolve_profiles(scene), scene.profiles, scene.model
    names = [name for crowd in crowds for name in profiles_of(crowd["keys"])]
    names += [WHEELCHAIR] * any(crowd["wheelchairs"] for crowd in crowds)
    rows = [_profile(name, kinds[name], model) for name in dict.fromkeys([*names, *profiles])]
    return table(rows, "What a crowd states comes before its profile.")


def _profile(name: str, kind: ResolvedProfile, model: Model) -> Row:
    speed, cut = quantity(kind.speed, "m/s"), kind.speed_range
    radii = sorted([model.radius_min, model.radius_max])
    low, high = (max(kind.build * radius, RANGES["radius"].low) for radius in radii)
    usual = {
        "speed": speed + f", within {cut}" * (kind.speed.normal is not None),
        "speed_down": "no stairs" if kind.wheelchair else f"{kind.down:.0%} of the level speed",
        "speed_up": "no stairs" if kind.wheelchair else f"{kind.up:.0%} of the level speed",
        "radius": f"{WHEELCHAIR_RADIUS} m" if kind.wheelchair else f"{low:.3g} to {high:.3g} m",
    }
    row: Row = {"Profile": name}
    for key, (title, unit) in TRAITS.items():
        row[title] = quantity(kind.stated[key], unit) if key in kind.stated else usual.get(key)
    return row | {"They avoid": joined(kind.avoid) or None}


def phase_table(phases: dict[str, Keys]) -> Table:
    rows: list[Row] = []
    for name, phase in phases.items():
        levels = [level_range(each) for each in as_list(phase.get("levels"))]
        whom = f"those on {joined(levels)}" if levels else joined(as_list(phase.get("crowds")))
        rows.append({"Phase": name, "Starts at (s)": Cell(exact(phase["starts_at"])), "For": whom})
    return table(rows, "People set off at the start of their phase, plus their pre-movement time.")


def level_range(typed: str) -> str:
    """Words a range of levels: "F1..F9" becomes "F1 to F9", and "F1.." becomes "F1 and on"."""
    return re.sub(r"\s*\.\.\s*", " to ", re.sub(r"\s*\.\.\s*$", " and on", typed))
