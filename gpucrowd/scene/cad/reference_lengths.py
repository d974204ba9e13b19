"""Measures a drawing's doors and walls, whose sizes show whether its unit is right."""

from collections.abc import Sequence

import numpy as np
from shapely import LineString

from gpucrowd.scene import areas
from gpucrowd.scene.boundary import segments
from gpucrowd.scene.cad.door_symbols import LEAF_WIDTHS, find_symbols
from gpucrowd.scene.cad.file import Primitive
from gpucrowd.scene.cad.obstacles import is_door, obstacle_role
from gpucrowd.scene.cad.wall_faces import facing
from gpucrowd.scene.units import ReferenceLength

MAX_SEGMENTS = 2000  # only the longest segments of the walls are measured
USUAL_LEAF = 0.85  # m


def reference_in(primitives: Sequence[Primitive]) -> ReferenceLength | None:
    """The width of the doors, or else the thickness of the walls, if either can be measured."""
    return _doors([each for each in primitives if isinstance(each.shape, LineString)]) or _walls(
        [
            each
            for each in primitives
            if obstacle_role(each.layer) == "wall" and each.shape is not None
        ]
    )


def door_reference(radii: Sequence[float]) -> ReferenceLength:
    return ReferenceLength(
        "its doors are {} m wide",
        float(np.median(radii)),
        LEAF_WIDTHS[0],
        USUAL_LEAF,
        LEAF_WIDTHS[1],
    )


def _doors(primitives: Sequence[Primitive]) -> ReferenceLength | None:
    """Measures quarter circles that have a leaf. A hall can have that shape, but is far larger."""
    if not primitives:
        return None
    curves = [primitive.shape for primitive in primitives]
    extent = areas.box_size(curves).max()
    named, others = [], []
    for swing, curve, leaves in find_symbols(curves):
        if any(leaves) and 75 < swing.sweep_degrees < 105:
            if is_door(primitives[curve]) or obstacle_role(primitives[curve].layer) == "opening":
                named.append(swing.radius)
            elif swing.radius < extent / 4:
                others.append(swing.radius)
    if not named and len(others) < 2:
        return None
    # Cupboards and gates have swings of other sizes, so if any swings suit the unit, only those
    # count.
    radii = (
        [each for each in named or others if LEAF_WIDTHS[0] <= each <= LEAF_WIDTHS[1]]
        or named
        or others
    )
    return door_reference(radii)


def _walls(primitives: Sequence[Primitive]) -> ReferenceLength | None:
    """Measures the distance between the faces of walls, if most long lines come in close pairs."""
    shapes = areas.flatten([primitive.shape for primitive in primitives])
    pieces = segments(areas.edges(shapes))
    if len(pieces) < 8:
        return None
    length = np.linalg.norm(pieces[:, 1] - pieces[:, 0], axis=1)
    longest = np.argsort(-length, kind="stable")[:MAX_SEGMENTS]
    pairs = facing(pieces[longest], length[longest] / 8)
    nearest = np.full(len(longest), np.inf)
    np.minimum.at(nearest, pairs.first, pairs.distance)
    paired = np.isfinite(nearest)
    if paired.sum() < 6 or length[longest][paired].sum() < 0.6 * length[longest].sum():
        return None
    thickness = float(np.median(nearest[paired]))
    # Between 9 mm and 4 m, the distance may be that of a coat of plaster, or the width of a
    # corridor between single lines.
    is_decisive = not 0.009 < thickness < 4
    return ReferenceLength("its walls are {} m thick", thickness, 0.05, 0.18, 0.6, is_decisive)
