"""Chooses the unit of a drawing, which its file often leaves out or gets wrong.

A scene keeps the stated unit and only warns of it (`gpucrowd.scene.units`). An import corrects it,
and so has its own rules for what is plausible.
"""

import math
from collections.abc import Sequence

import numpy as np
import shapely
from shapely import Point

from gpucrowd.importing.drawings.layers import Layers
from gpucrowd.importing.drawings.remarks import Remarks
from gpucrowd.limits import MAX_EXTENT
from gpucrowd.scene import areas
from gpucrowd.scene.cad.file import CadFile, Primitive
from gpucrowd.scene.cad.reference_lengths import USUAL_LEAF, door_reference, reference_in
from gpucrowd.scene.cad.swings import arcs_in
from gpucrowd.scene.spec import METRES_PER_UNIT
from gpucrowd.scene.units import SMALL, USUAL_EXTENT, ReferenceLength, Size, size_of

OPTION = "--units mm|cm|m|in|ft"
LARGE = 1500.0  # m across; with no doors to go by, a larger building is in another unit


def choose_unit(cad: CadFile, layers: Layers, given: str | None, remarks: Remarks) -> float:
    """Returns the metres for each unit of the drawing.

    The user's unit comes first, then the file's if the drawing confirms it, and then the likeliest.
    """
    stated, scale = (given, METRES_PER_UNIT[given]) if given else cad.stated_unit()
    read_at = scale or METRES_PER_UNIT["mm"]
    primitives = cad.primitives(
        layers.of("wall", "floor", "door", "opening"), read_at, remarks.where
    )
    built = [
        e.shape for e in primitives if layers.role[e.layer] in ("wall", "floor") and not e.text
    ]
    if not (built := [shape for shape in built if shape is not None]):
        return read_at  # `Sheet` refuses a drawing with no walls
    size = size_of(shapely.total_bounds(built), read_at, _reference(primitives, layers))
    centre = shapely.box(*shapely.total_bounds(built)).centroid
    reference, plausible = size.reference, _plausible_units(size)

    def measures(unit_scale: float) -> str:
        return size.text(unit_scale / read_at)

    def warn(text: str, unit_scale: float) -> None:
        factor = unit_scale / read_at
        remarks.warn("units", text, Point(centre.x * factor, centre.y * factor))

    is_confirmed = any(math.isclose(METRES_PER_UNIT[e], read_at, rel_tol=1e-3) for e in plausible)
    has_weak_reference = reference and not reference.is_decisive and SMALL <= size.extent <= LARGE
    if scale and (given or is_confirmed or has_weak_reference or not plausible):
        if not given:
            remarks.guess(f"the unit is {stated}, as the file says: {measures(scale)}", OPTION)
        if plausible and not is_confirmed and (reference.is_decisive if reference else given):
            other = f"in {plausible[0]} it would be {measures(METRES_PER_UNIT[plausible[0]])}"
            warn(f"in {stated} the plan is {measures(scale)}, which is doubtful; {other}", scale)
        return scale
    if not plausible:
        raise remarks.where.error(f"it names no unit, and its size suits none; give {OPTION}")
    unit, *others = plausible
    scale = METRES_PER_UNIT[unit]
    said = f"though the file says {stated}" if stated else "which the file does not say"
    reason = ""
    if reference:
        length = f"{reference.value * scale / read_at:.2f}"
        reason = ", and " + reference.wording.format(length)
    remarks.guess(f"the unit is {unit}, {said}: {measures(scale)}{reason}", OPTION)
    if others:
        other = f"in {others[0]} it would be {measures(METRES_PER_UNIT[others[0]])}"
        warn(f"the unit is a guess: in {unit} the plan is {measures(scale)}, and {other}", scale)
    return scale


def _reference(primitives: Sequence[Primitive], layers: Layers) -> ReferenceLength | None:
    """The drawing's reference length. On a layer of doors, even an arc with no leaf is a swing."""
    doors = [each.shape for each in primitives if layers.role[each.layer] in ("door", "opening")]
    arcs = [arc for line in areas.lines(list(filter(None, doors))) for arc in arcs_in(line)]
    radii = np.array([arc.radius for arc in arcs])
    radii = radii[radii > radii.max(initial=0) / 5]  # handles and hinges have arcs too
    reference = reference_in(primitives)
    if not len(radii) or (reference and reference.usual == USUAL_LEAF):
        return reference
    return door_reference(radii.tolist())


def _plausible_units(size: Size) -> list[str]:
    """The units that give a building's size and suit the reference length, likeliest first."""
    factors = {unit: metres / size.scale for unit, metres in METRES_PER_UNIT.items()}
    reference = size.reference
    units = [
        unit
        for unit, factor in factors.items()
        if SMALL <= size.extent * factor <= (MAX_EXTENT if reference else LARGE)
        and (not reference or reference.fits(factor))
    ]
    ratio = reference.value / reference.usual if reference else size.extent / USUAL_EXTENT
    # Most drawings are metric, which decides where there is no reference length.
    return sorted(
        units,
        key=lambda unit: (
            not reference and unit in ("in", "ft"),
            abs(math.log(ratio * factors[unit])),
        ),
    )
