"""Finds the treads in the meshes of stairs, and chains them from the bottom up."""

from collections.abc import Sequence

import numpy as np
import shapely
from shapely import Geometry, Polygon

from gpucrowd.importing.ifc.building import Element
from gpucrowd.importing.ifc.flights import Tread
from gpucrowd.importing.ifc.plane import grown, minus, unite, without_gaps, without_slivers
from gpucrowd.scene import areas

RISERS = (0.05, 0.32)  # m; the lowest and the highest
NARROWEST = 0.09  # m; a narrower face is the top of a handrail, a string or a riser
GAP = 0.08  # m; between two treads of an open stair, seen from above


def find_treads(elements: Sequence[Element]) -> list[Tread]:
    """The treads of the elements, from the lowest.

    All stairs are taken together, since one element may continue the stair of another.
    """
    faces = [
        face for element in elements for face in _faces(element, True) or _faces(element, False)
    ]
    faces = _joined(sorted(faces, key=lambda face: face.height))
    tree = shapely.STRtree([face.area for face in faces])
    treads = []
    for face in faces:
        near = [faces[i] for i in sorted(tree.query(face.area))]
        above = [each.area for each in near if 0 < each.height - face.height < 0.7]
        seen = without_slivers(minus(face.area, *above), 0.012)
        treads += [
            Tread(face.element, face.height, piece.simplify(1e-3))
            for piece in seen.geoms
            if _is_wide(piece)
        ]
    return treads


def _faces(element: Element, only_up: bool) -> list[Tread]:
    """The level faces that are wide enough to be treads.

    If none faces up, the triangles may be wound wrongly, and the caller asks again without
    `only_up`. The undersides that this lets in are hidden by their treads.
    """
    return [
        Tread(element, height, face)
        for height, area in element.mesh.level_faces(only_up)
        if only_up or height > element.mesh.bottom + 0.004
        for face in areas.polygons(without_gaps(area, 0.02))
        if _is_wide(face)
    ]


def _is_wide(face: Polygon) -> bool:
    return face.area > 0.035 and not face.buffer(-NARROWEST / 2).is_empty


def _joined(faces: list[Tread]) -> list[Tread]:
    """Merge the faces that touch at one height, such as a flight's last tread and its landing."""
    joined: list[Tread] = []
    for face in faces:
        start = np.searchsorted([each.height for each in joined], face.height - 0.03)
        for other in joined[start:]:
            if other.area.distance(face.area) < 0.03:
                joined.remove(other)
                area = without_gaps(unite([face.area, other.area]), 0.04)
                face = Tread(other.element, face.height, area)
        joined.append(face)
    return joined


def contact(lower: Geometry, upper: Geometry) -> Geometry:
    """The part of the upper tread's outline that is stepped onto from the lower."""
    return upper.boundary & grown(lower, lower.distance(upper) + 0.004)


def chain_treads(treads: Sequence[Tread]) -> list[list[Tread]]:
    """Chains of treads that are one riser apart, with the longest first.

    Where a stair forks, two chains share the tread at the fork. A tread with no neighbour is a
    chain of one.
    """
    shapes = [tread.area for tread in treads]
    steps = {
        (int(i), int(j))
        for i, j in (shapely.STRtree(shapes).query(shapes, "dwithin", GAP).T if shapes else ())
        if RISERS[0] < treads[j].height - treads[i].height < RISERS[1]
        and contact(shapes[i], shapes[j]).length > 0.35
    }
    chains, used = [], set[int]()
    while steps:
        paths: dict[int, list[int]] = {}
        for i, j in sorted(steps):  # by height, so that the path to i is complete
            path = [i, j] if i in used else [*paths.get(i, [i]), j]
            paths[j] = max(paths.get(j, []), path, key=len)
        best = max(paths.values(), key=len)
        used.update(best)
        steps = {(i, j) for i, j in steps if i not in used or j not in used}
        chains.append([treads[i] for i in best])
    return chains + [[tread] for i, tread in enumerate(treads) if i not in used]
