"""Repeated storeys, and the levels that a key `levels` selects."""

import re
from collections.abc import Iterable, Mapping, Sequence

from gpucrowd.scene.messages import Where, quoted, unknown
from gpucrowd.scene.spec import Elevation, LevelSpec


def repeated(level: LevelSpec) -> list[LevelSpec]:
    """The storeys that a level with `repeat` stands for: "F" gives "F0", "F1" and so on."""
    assert level.repeat is not None and level.storey_height is not None
    return [
        LevelSpec.model_construct(
            name=f"{level.name}{level.first + index}",
            walkable=level.walkable,
            obstacles=level.obstacles,
            elevation=_raised(level.elevation, index * level.storey_height),
        )
        for index in range(level.repeat)
    ]


def _raised(elevation: Elevation, rise: float) -> Elevation:
    """Adds a rise to an elevation, rounded so that three storeys of 3.6 m give a typed 10.8."""
    if isinstance(elevation, list):
        return [(x, y, round(z + rise, 9)) for x, y, z in elevation]
    return round(elevation + rise, 9)


def _numbered(name: str) -> tuple[str, int] | None:
    """A name's stem and its last number: F12 gives ("F", 12)."""
    stem = name.rstrip("0123456789")
    return (stem, int(name[len(stem) :])) if stem != name else None


class LevelNames:
    """Resolves the key `levels`: a level, a repeated level, or a range like "F2..F5" or "F2.."."""

    def __init__(self, names: Iterable[str], generated_from: Mapping[str, list[str]]) -> None:
        self._meanings = {name: [name] for name in names}
        self._series: dict[str, list[tuple[int, str]]] = {}
        for name in self._meanings:
            if parts := _numbered(name):
                self._series.setdefault(parts[0], []).append((parts[1], name))
        self._meanings |= generated_from

    def __contains__(self, name: str) -> bool:
        return name in self._meanings

    def select(self, words: Sequence[str], where: Where) -> list[str]:
        chosen: dict[str, None] = {}
        for word in words:
            for name in self._meanings.get(word) or self._range(word, where):
                if name in chosen:
                    raise where.error(f"it names the level {quoted(name)} twice")
                chosen[name] = None
        return list(chosen)

    def _range(self, word: str, where: Where) -> list[str]:
        """The levels of a range, chosen by the numbers in their names.

        The order of the tables does not count, so a landing listed between two storeys is left out.
        """
        first, *rest = re.split(r"\s*\.\.\s*", word, maxsplit=1)
        for end in first, *filter(None, rest):
            if end not in self._meanings:
                hint = '. A range is written "F1..F5"' * bool(re.search(r"\d\W+\w", end))
                raise where.error(unknown("level", end, self._meanings) + hint)
        start, stop = _numbered(first), _numbered(rest[0] or first)
        if start is None or stop is None or start[0] != stop[0] or start[0] not in self._series:
            raise where.error(
                f"the ends of the range {quoted(word)} must differ only in a last number, as in "
                '"F1..F5"; give other levels in a list'
            )
        series = sorted(self._series[start[0]])
        low, high = sorted([start[1], stop[1] if rest[0] else series[-1][0]])
        return [name for number, name in series if low <= number <= high]
