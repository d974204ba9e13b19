"""Whether a plan's size suits a building, and which other unit would."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gpucrowd.limits import MAX_AREA, MAX_EXTENT
from gpucrowd.scene.messages import Doubt, Where
from gpucrowd.scene.spec import METRES_PER_UNIT

TOO_SMALL, SMALL, USUAL_EXTENT = 0.5, 3.0, 30.0  # m across
# Where even the narrowest opening in a wall is wider than this, doors were drawn in inches or in
# centimetres. Where even the widest is under the second figure, the plan has shrunk.
WIDE_EXIT, NARROW_EXIT = 25.0, 0.5  # m


class Clue(NamedTuple):
    """A measure of the plan that is much the same in every building. All are in metres."""

    wording: str  # "its doors are {} m wide"
    value: float
    low: float
    usual: float
    high: float
    is_telling: bool = True  # whether it is enough to doubt a plan of a likely size

    @property
    def text(self) -> str:
        return self.wording.format(f"{float(f'{self.value:.3g}'):g}")

    def fits(self, factor: float = 1.0) -> bool:
        return self.low <= self.value * factor <= self.high


class Size(NamedTuple):
    """A plan's size in metres, as it was read."""

    width: float
    depth: float
    scale: float = 1.0  # metres for each of its units
    clue: Clue | None = None

    @property
    def extent(self) -> float:
        return max(self.width, self.depth)

    def text(self, factor: float = 1.0) -> str:
        return f"{self.width * factor:.5g} × {self.depth * factor:.5g} m"

    def other_units(self) -> list[tuple[str, float]]:
        """The likeliest first, each with the factor by which it changes the size."""
        others = [
            (unit, factor)
            for unit, metres in METRES_PER_UNIT.items()
            if not math.isclose(factor := metres / self.scale, 1, rel_tol=1e-3)
            and SMALL <= self.extent * factor <= MAX_EXTENT
            and self.width * self.depth * factor**2 <= MAX_AREA
        ]
        if (clue := self.clue) and (fitting := [each for each in others if clue.fits(each[1])]):
            value, usual, others = clue.value, clue.usual, fitting
        else:
            value, usual = self.extent, USUAL_EXTENT
        # Most drawings are metric, so that settles a close case.
        bias = 0.1 if value != self.extent else 1.0
        return sorted(
            others,
            key=lambda each: (
                abs(math.log(value * each[1] / usual)) + bias * (each[0] in ("in", "ft"))
            ),
        )

    def hint(self) -> str:
        others = self.other_units()
        if not others:
            return "if the unit is wrong, scale the plan, as no other usual unit fits"
        (unit, factor), *rest = others
        example = f'{{ file = "...", units = "{unit}" }} makes it {self.text(factor)}'
        second = "".join(f', and "{unit}" {self.text(factor)}' for unit, factor in rest[:1])
        return f"if the unit is wrong, set it: {example}{second}"


def size_of(bounds: np.ndarray, scale: float = 1.0, clue: Clue | None = None) -> Size:
    west, south, east, north = bounds
    return Size(east - west, north - south, scale, clue)


def judge_floor(size: Size, area: float, settled: str | None, where: Where) -> float:
    """Refuses, doubts or states a floor's size. Returns the factor to its likely real size.

    `area` is that of its largest outline, and `settled` says where a file's unit came from.
    """
    text = _measures(size, settled)
    if size.extent > MAX_EXTENT or area > MAX_AREA:
        limit = f"the limit of {MAX_EXTENT:,} m across and {MAX_AREA:,} m²"
        raise where.error(f"{text}, past {limit}; {size.hint()}")
    if size.extent < TOO_SMALL:
        raise where.error(f"{text}, too small to walk in; {size.hint()}")
    is_odd = area > MAX_AREA / 10 or bool(settled and size.extent < SMALL)
    return judge(size, is_odd, settled, where)


def judge(size: Size, is_odd: bool, settled: str | None, where: Where) -> float:
    """Doubts a size that is odd or that its clue speaks against, or else states it."""
    text, clue, others = _measures(size, settled), size.clue, size.other_units()
    if clue and not clue.fits() and others and clue.fits(others[0][1]):
        if is_odd or clue.is_telling:
            where.warn("units", f"{text}, which is doubtful, as {clue.text}; {size.hint()}")
            return others[0][1]
    elif is_odd:
        where.warn("units", f"{text}, which is doubtful; {size.hint()}")
        return others[0][1] if others else 1.0
    if settled:
        where.sizes.append(f"{where.text}: {text}")
        where.note(text)
    return 1.0


def judge_exits(size: Size, widths: Sequence[float], where: Where) -> None:
    """A doubt for `check` alone: an open field may well have only wide exits."""
    if not widths or any(doubt.kind == "units" for doubt in where.doubts):
        return
    if min(widths) > WIDE_EXIT:
        clue = Clue("its narrowest exit is {} m wide", min(widths), 0.7, 1.5, 10)
    elif max(widths) < NARROW_EXIT:
        clue = Clue("its widest exit is {} m wide", max(widths), 0.7, 1.5, 10)
    else:
        return
    cause = f"the plan measures {size.text()}, and {clue.text}; {size._replace(clue=clue).hint()}"
    where.doubts.append(Doubt("units", f"{where.text}: {cause}", None, ()))


def _measures(size: Size, settled: str | None) -> str:
    return f"read {settled}, " * bool(settled) + f"it measures {size.text()}"
