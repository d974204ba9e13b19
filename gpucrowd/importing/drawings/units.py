"""The unit of a drawing, which its file often leaves out or gets wrong."""

import math
from collections.abc import Sequence

import numpy as np
import shapely
from shapely import Point

from gpucrowd.importing.drawings.layers import Layers
from gpucrowd.importing.drawings.remarks import Remarks
from gpucrowd.limits import MAX_EXTENT
from gpucrowd.scene import areas
from gpucrowd.scene.cad import CadFile, Figure
from gpucrowd.scene.clues import USUAL_LEAF, clue_in, door_clue
from gpucrowd.scene.spec import METRES_PER_UNIT
from gpucrowd.scene.swings import arcs_in
from gpucrowd.scene.units import SMALL, USUAL_EXTENT, Clue, Size, size_of

OPTION = "--units mm|cm|m|in|ft"
LARGE = 1500.0  # m across; with no doors to go by, a larger building is in another unit


def settle_unit(cad: CadFile, layers: Layers, given: str | None, remarks: Remarks) -> float:
    """Metres for each unit: the user's, or else the file's if the drawing bears that out."""
    stated, scale = (given, METRES_PER_UNIT[given]) if given else cad.stated_unit()
    read_at = scale or METRES_PER_UNIT["mm"]
    figures = cad.figures(layers.of("wall", "floor", "door", "opening"), read_at, remarks.where)
    built = [e.shape for e in figures if layers.role[e.layer] in ("wall", "floor") and not e.text]
    if not (built := [shape for shape in built if shape is not None]):
        return read_at  # which the caller refuses
    size = size_of(shapely.total_bounds(built), read_at, _clue(figures, layers))
    centre = shapely.box(*shapely.total_bounds(built)).centroid
    fitting = _fitting(size)

    def measures(unit_scale: float) -> str:
        return size.text(unit_scale / read_at)

    def doubt(text: str, unit_scale: float) -> None:
        factor = unit_scale / read_at
        remarks.doubt("units", text, Point(centre.x * factor, centre.y * factor))

    is_borne_out = any(math.isclose(METRES_PER_UNIT[e], read_at, rel_tol=1e-3) for e in fitting)
    has_weak_clue = size.clue and not size.clue.is_telling and SMALL <= size.extent <= LARGE
    if scale and (given or is_borne_out or has_weak_clue or not fitting):
        if not given:
            remarks.guess(f"the unit is {stated}, as the file says: {measures(scale)}", OPTION)
        if fitting and not is_borne_out and (size.clue.is_telling if size.clue else given):
            other = f"in {fitting[0]} it would be {measures(METRES_PER_UNIT[fitting[0]])}"
            doubt(f"in {stated} the plan is {measures(scale)}, which is doubtful; {other}", scale)
        return scale
    if not fitting:
        raise remarks.where.error(f"it names no unit, and its size suits none; give {OPTION}")
    unit, *others = fitting
    scale = METRES_PER_UNIT[unit]
    said = f"though the file says {stated}" if stated else "which the file does not say"
    reason = ""
    if size.clue:
        reason = ", and " + size.clue.wording.format(f"{size.clue.value * scale / read_at:.2f}")
    remarks.guess(f"the unit is {unit}, {said}: {measures(scale)}{reason}", OPTION)
    if others:
        other = f"in {others[0]} it would be {measures(METRES_PER_UNIT[others[0]])}"
        doubt(f"the unit is a guess: in {unit} the plan is {measures(scale)}, and {other}", scale)
    return scale


def _clue(figures: Sequence[Figure], layers: Layers) -> Clue | None:
    """On a layer of doors, any arc is a swing."""
    doors = [each.shape for each in figures if layers.role[each.layer] in ("door", "opening")]
    arcs = [arc for line in areas.lines(list(filter(None, doors))) for arc in arcs_in(line)]
    radii = np.array([arc.radius for arc in arcs])
    radii = radii[radii > radii.max(initial=0) / 5]  # handles and hinges have arcs too
    clue = clue_in(figures)
    if not len(radii) or (clue and clue.usual == USUAL_LEAF):
        return clue
    return door_clue(radii.tolist())


def _fitting(size: Size) -> list[str]:
    """The units that give a building's size and suit the clue, the likeliest first."""
    factors = {unit: metres / size.scale for unit, metres in METRES_PER_UNIT.items()}
    clue = size.clue
    units = [
        unit
        for unit, factor in factors.items()
        if SMALL <= size.extent * factor <= (MAX_EXTENT if clue else LARGE)
        and (not clue or clue.fits(factor))
    ]
    ratio = clue.value / clue.usual if clue else size.extent / USUAL_EXTENT
    # Most drawings are metric, which settles a case that has no clue.
    return sorted(
        units,
        key=lambda unit: (not clue and unit in ("in", "ft"), abs(math.log(ratio * factors[unit]))),
    )
