"""What a drawing's doors and walls say about its unit."""

from collections.abc import Sequence

import numpy as np
import shapely
from shapely import LineString

from gpucrowd.scene import areas
from gpucrowd.scene.boundary import segments
from gpucrowd.scene.cad import Figure
from gpucrowd.scene.door_symbols import LEAF, find_symbols
from gpucrowd.scene.faces import facing
from gpucrowd.scene.units import Clue
from gpucrowd.scene.walls import holds, is_door

MOST_SEGMENTS = 2000  # the longest ones, of the walls that are measured
USUAL_LEAF = 0.85  # m


def clue_in(figures: Sequence[Figure]) -> Clue | None:
    return _doors([each for each in figures if isinstance(each.shape, LineString)]) or _walls(
        [each for each in figures if holds(each.layer) == "wall" and each.shape is not None]
    )


def door_clue(radii: Sequence[float]) -> Clue:
    return Clue("its doors are {} m wide", float(np.median(radii)), LEAF[0], USUAL_LEAF, LEAF[1])


def _doors(figures: Sequence[Figure]) -> Clue | None:
    """From quarter circles with a leaf. A hall can have that shape too, but is far larger."""
    if not figures:
        return None
    curves = [figure.shape for figure in figures]
    extent = np.ptp(shapely.total_bounds(curves).reshape(2, 2), axis=0).max()
    named, others = [], []
    for swing, curve, leaves in find_symbols(curves):
        if any(leaves) and 75 < swing.sweep < 105:
            if is_door(figures[curve]) or holds(figures[curve].layer) == "opening":
                named.append(swing.radius)
            elif swing.radius < extent / 4:
                others.append(swing.radius)
    if not named and len(others) < 2:
        return None
    # Cupboards and gates have swings too, so any that suit the unit speak for it.
    radii = [each for each in named or others if LEAF[0] <= each <= LEAF[1]] or named or others
    return door_clue(radii)


def _walls(figures: Sequence[Figure]) -> Clue | None:
    """From long lines that lie close beside one another, if most of them do."""
    shapes = areas.flatten([figure.shape for figure in figures])
    pieces = segments([each.boundary if each.area else each for each in shapes])
    if len(pieces) < 8:
        return None
    length = np.linalg.norm(pieces[:, 1] - pieces[:, 0], axis=1)
    longest = np.argsort(-length, kind="stable")[:MOST_SEGMENTS]
    pairs = facing(pieces[longest], length[longest] / 8)
    nearest = np.full(len(longest), np.inf)
    np.minimum.at(nearest, pairs.first, pairs.distance)
    paired = np.isfinite(nearest)
    if paired.sum() < 6 or length[longest][paired].sum() < 0.6 * length[longest].sum():
        return None
    thickness = float(np.median(nearest[paired]))
    # Between these it may be that of plaster, or the width of a corridor between single lines.
    is_telling = not 0.009 < thickness < 4
    return Clue("its walls are {} m thick", thickness, 0.05, 0.18, 0.6, is_telling)
