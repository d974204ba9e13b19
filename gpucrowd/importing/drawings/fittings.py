"""What stands on the floor: columns, stairs and furniture."""

from collections import defaultdict
from collections.abc import Sequence

import shapely
from shapely import Geometry, MultiPolygon, Polygon

from gpucrowd.importing.drawings.walls import bodies, grow, inked
from gpucrowd.scene import areas
from gpucrowd.scene.cad import Figure


def filled(shapes: Sequence[Geometry], narrowest: float) -> list[Polygon]:
    """All that some lines enclose, with the narrow spaces between them, such as treads."""
    parts = areas.polygons(bodies(inked(shapes), narrowest))
    return areas.polygons(shapely.union_all([Polygon(part.exterior) for part in parts]))


def furniture(figures: Sequence[Figure]) -> list[Polygon]:
    """A block's lines need not close, so a small one stands for all that they span."""
    blocks: dict[int | None, list[Geometry]] = defaultdict(list)
    for figure in figures:
        blocks[figure.blocks[-1][1] if figure.blocks else None].append(figure.shape)
    shapes = blocks.pop(None, [])
    for members in blocks.values():
        hull = shapely.GeometryCollection(members).convex_hull
        shapes += [hull] if hull.area < 3 else members
    return filled(shapes, 0.1)


def _spans_a_passage(stair: Polygon, floor: Geometry) -> bool:
    """Whether there is floor on two sides of it that its walls keep apart, as with steps."""
    around = (floor & stair.buffer(1.2)) - stair.buffer(0.05)
    sides = areas.polygons(around.buffer(-0.2))
    return sum(side.area > 0.2 and side.distance(stair) < 0.3 for side in sides) > 1


def cut_out(
    floor: MultiPolygon,
    stairs: Sequence[Polygon],
    furniture: Sequence[Polygon],
    ways: Sequence[Geometry],
) -> MultiPolygon:
    """The floor less its furniture, and less each stair that nobody has to set foot on.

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
