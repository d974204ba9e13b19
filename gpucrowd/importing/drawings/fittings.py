"""What stands on the floor: columns, stairs and furniture."""

from collections import defaultdict
from collections.abc import Sequence

import shapely
from shapely import Geometry, MultiPolygon, Polygon

from gpucrowd.importing.drawings.walls import grow, stroked, wall_solids
from gpucrowd.scene import areas
from gpucrowd.scene.cad.file import Primitive


def filled(shapes: Sequence[Geometry], narrowest: float) -> list[Polygon]:
    """The areas that some lines enclose, with narrow spaces such as a stair's treads filled in."""
    parts = areas.polygons(wall_solids(stroked(shapes), narrowest))
    return areas.polygons(shapely.union_all([Polygon(part.exterior) for part in parts]))


def furniture(primitives: Sequence[Primitive]) -> list[Polygon]:
    """The furniture's footprints. A small block gives its hull, as its lines may not close."""
    blocks: dict[int | None, list[Geometry]] = defaultdict(list)
    for primitive in primitives:
        blocks[primitive.blocks[-1][1] if primitive.blocks else None].append(primitive.shape)
    shapes = blocks.pop(None, [])
    for members in blocks.values():
        hull = shapely.GeometryCollection(members).convex_hull
        shapes += [hull] if hull.area < 3 else members
    return filled(shapes, 0.1)


def _spans_a_passage(stair: Polygon, floor: Geometry) -> bool:
    """Whether a stair has separate floor on two of its sides, as steps in a corridor do."""
    around = (floor & stair.buffer(1.2)) - stair.buffer(0.05)
    sides = areas.polygons(around.buffer(-0.2))
    return sum(side.area > 0.2 and side.distance(stair) < 0.3 for side in sides) > 1


def without_fittings(
    floor: MultiPolygon,
    stairs: Sequence[Polygon],
    furniture: Sequence[Polygon],
    ways: Sequence[Geometry],
) -> MultiPolygon:
    """Subtracts the furniture from the floor, and each stair that nobody has to set foot on.

    `ways` are the marked exits, and the floor just in front of each door.
    """
    solid = [
        stair
        for stair in stairs
        if not shapely.intersects(ways, stair.buffer(-0.1)).any()
        and not _spans_a_passage(stair, floor)
    ]
    if not solid and not furniture:
        return floor
    rest = areas.subtract(floor, [*solid, *furniture])
    roomy = grow(grow(rest, -0.1), 0.1) & rest
    return areas.unite([part for part in areas.polygons(roomy) if part.area > 0.25])
