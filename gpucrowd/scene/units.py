"""Checks that a plan's size suits a building, and suggests another unit if it does not."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gpucrowd.limits import MAX_AREA, MAX_EXTENT
from gpucrowd.scene.messages import PlanWarning, Where
from gpucrowd.scene.spec import METRES_PER_UNIT

# Metres across. A plan under TOO_SMALL is refused, and one under SMALL may have a wrong unit.
TOO_SMALL, SMALL, USUAL_EXTENT = 0.5, 3.0, 30.0
# If even the narrowest exit is wider than WIDE_EXIT, the plan may be in inches or centimetres. If
# even the widest is narrower than NARROW_EXIT, the plan has been read too small.
WIDE_EXIT, NARROW_EXIT = 25.0, 0.5  # m


class ReferenceLength(NamedTuple):
    """A length that is much the same in every building, such as the width of a door.

    `value` is the length in this plan, as it was read. Real buildings have `low` to `high`, and
    most have about `usual`. All are in metres.
    """

    wording: str  # "its doors are {} m wide"
    value: float
    low: float
    usual: float
    high: float
    is_decisive: bool = True  # whether it warrants a warning even if the plan's size is plausible

    @property
    def text(self) -> str:
        return self.wording.format(f"{float(f'{self.value:.3g}'):g}")

    def fits(self, factor: float = 1.0) -> bool:
        """Whether the length is a real one once the plan is scaled by `factor`."""
        return self.low <= self.value * factor <= self.high


class Size(NamedTuple):
    """A plan's size in metres, as it was read."""

    width: float
    depth: float
    scale: float = 1.0  # metres for each of its units
    reference: ReferenceLength | None = None

    @property
    def extent(self) -> float:
        return max(self.width, self.depth)

    def text(self, factor: float = 1.0) -> str:
        return f"{self.width * factor:.5g} × {self.depth * factor:.5g} m"

    def other_units(self) -> list[tuple[str, float]]:
        """The other units that give a plausible size, with the likeliest first.

        Each comes with the factor by which it would change the size.
        """
        others = [
            (unit, factor)
            for unit, metres in METRES_PER_UNIT.items()
            if not math.isclose(factor := metres / self.scale, 1, rel_tol=1e-3)
            and SMALL <= self.extent * factor <= MAX_EXTENT
            and self.width * self.depth * factor**2 <= MAX_AREA
        ]
        if (reference := self.reference) and (
            fitting := [each for each in others if reference.fits(each[1])]
        ):
            value, usual, others = reference.value, reference.usual, fitting
        else:
            value, usual = self.extent, USUAL_EXTENT
        # Most drawings are metric, so inches and feet lose a close case.
        bias = 0.1 if value != self.extent else 1.0
        return sorted(
            others,
            key=lambda each: (
                abs(math.log(value * each[1] / usual)) + bias * (each[0] in ("in", "ft"))
            ),
        )

    def hint(self) -> str:
        """The advice that ends a message about this size."""
        others = self.other_units()
        if not others:
            return "if the unit is wrong, scale the plan, as no other usual unit fits"
        (unit, factor), *rest = others
        example = f'{{ file = "...", units = "{unit}" }} makes it {self.text(factor)}'
        second = "".join(f', and "{unit}" {self.text(factor)}' for unit, factor in rest[:1])
        return f"if the unit is wrong, set it: {example}{second}"


def size_of(
    bounds: np.ndarray, scale: float = 1.0, reference: ReferenceLength | None = None
) -> Size:
    west, south, east, north = bounds
    return Size(east - west, north - south, scale, reference)


def check_floor_size(size: Size, area: float, unit_source: str | None, where: Where) -> float:
    """Refuses a floor of impossible size, and otherwise does what `report_size` does.

    `area` is that of its largest outline. `unit_source` says where a file's unit came from.
    """
    text = _measures(size, unit_source)
    if size.extent > MAX_EXTENT or area > MAX_AREA:
        limit = f"the limit of {MAX_EXTENT:,} m across and {MAX_AREA:,} m²"
        raise where.error(f"{text}, past {limit}; {size.hint()}")
    if size.extent < TOO_SMALL:
        raise where.error(f"{text}, too small to walk in; {size.hint()}")
    is_odd = area > MAX_AREA / 10 or bool(unit_source and size.extent < SMALL)
    return report_size(size, is_odd, unit_source, where)


def report_size(size: Size, is_odd: bool, unit_source: str | None, where: Where) -> float:
    """Warns of a size that `is_odd` or that its reference length contradicts, or else notes it.

    Returns the factor that would scale the plan to its likely real size.
    """
    text, reference, others = _measures(size, unit_source), size.reference, size.other_units()
    if reference and not reference.fits() and others and reference.fits(others[0][1]):
        if is_odd or reference.is_decisive:
            where.warn("units", f"{text}, which is doubtful, as {reference.text}; {size.hint()}")
            return others[0][1]
    elif is_odd:
        where.warn("units", f"{text}, which is doubtful; {size.hint()}")
        return others[0][1] if others else 1.0
    if unit_source:
        where.sizes.append(f"{where.text}: {text}")
        where.note(text)
    return 1.0


def warn_of_exit_widths(size: Size, widths: Sequence[float], where: Where) -> None:
    """Warns if the widths of the exits suggest a wrong unit.

    An open field may well have only wide exits. The warning is therefore kept out of the scene's
    notices, and only `check` shows it.
    """
    if not widths or any(warning.kind == "units" for warning in where.warnings):
        return
    if min(widths) > WIDE_EXIT:
        reference = ReferenceLength("its narrowest exit is {} m wide", min(widths), 0.7, 1.5, 10)
    elif max(widths) < NARROW_EXIT:
        reference = ReferenceLength("its widest exit is {} m wide", max(widths), 0.7, 1.5, 10)
    else:
        return
    hint = size._replace(reference=reference).hint()
    cause = f"the plan measures {size.text()}, and {reference.text}; {hint}"
    where.warnings.append(PlanWarning("units", f"{where.text}: {cause}", None, ()))


def _measures(size: Size, unit_source: str | None) -> str:
    return f"read {unit_source}, " * bool(unit_source) + f"it measures {size.text()}"
