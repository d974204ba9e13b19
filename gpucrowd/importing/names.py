"""Makes the names from a plan printable, short and unique, as a scene needs them."""

import re
from collections.abc import Iterable
from dataclasses import replace

from gpucrowd.importing.draft import Draft, Edge
from gpucrowd.scene.avoid import AVOID_KEYWORDS
from gpucrowd.scene.crowds import EXIT_CHOICES

MOST_CHARACTERS = 120


class Names:
    """Hands out each name once, whatever its case. One that repeats gets a number."""

    def __init__(self, reserved: Iterable[str] = ()) -> None:
        self._uses = dict.fromkeys(reserved, 1)

    def take(self, wanted: str, default: str) -> str:
        printable = "".join(c if c.isprintable() else " " for c in wanted)
        name = stem = " ".join(printable.split())[:MOST_CHARACTERS] or default
        while name.casefold() in self._uses:
            self._uses[stem.casefold()] += 1
            name = f"{stem}-{self._uses[stem.casefold()]}"
        self._uses[name.casefold()] = 1
        return name


def file_stem(name: str) -> str:
    """A name reduced to the characters that every file system accepts."""
    return re.sub(r"\W+", "-", name).strip("-_")[:40]


def with_unique_names(draft: Draft) -> Draft:
    """The draft with one name for each level, flight, exit and door.

    The names must differ across all four kinds, since `avoid` takes any of them.
    """
    names = Names([*EXIT_CHOICES, *AVOID_KEYWORDS])
    level = {each.name: names.take(each.name, "level") for each in draft.levels}

    def edge(old: Edge) -> Edge:
        return Edge(level[old.level], old.line)

    return replace(
        draft,
        levels=[
            replace(each, name=level[each.name], storey=each.storey and level[each.storey])
            for each in draft.levels
        ],
        flights=[
            replace(
                each,
                name=names.take(each.name, "ramp" if each.is_ramp else "stair"),
                lower=edge(each.lower),
                upper=edge(each.upper),
            )
            for each in draft.flights
        ],
        exits=[
            replace(each, name=names.take(each.name, "exit"), level=level[each.level])
            for each in draft.exits
        ],
        doors=[
            replace(each, name=names.take(each.name, "door"), level=level[each.level])
            for each in draft.doors
        ],
        traces=[replace(each, level=level.get(each.level, "")) for each in draft.traces],
        labels=[(level.get(on, ""), text, point) for on, text, point in draft.labels],
        doubts=[replace(each, level=level.get(each.level, "")) for each in draft.doubts],
    )
