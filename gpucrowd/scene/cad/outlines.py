"""Areas from the curves of a CAD layer: closed ones, and loose ones that meet end to end."""

from collections.abc import Sequence

import numpy as np
import shapely
from shapely import LineString, Polygon

from gpucrowd.scene import areas
from gpucrowd.scene.areas import HAIRLINE
from gpucrowd.scene.coordinates import GRID
from gpucrowd.scene.messages import Where, counted


def close_outlines(
    curves: Sequence[LineString], where: Where
) -> tuple[list[Polygon], list[LineString]]:
    """Returns the outlines that curves form, as polygons without holes, and the unused lines."""
    curves = weld_ends(curves, where)
    outlines = areas.repair([Polygon(c.coords) for c in curves if areas.is_outline(c)], where)
    loose = [curve for curve in curves if not areas.is_outline(curve)]
    noded = areas.lines(shapely.union_all(loose, grid_size=GRID))
    faces, *unused = shapely.polygonize_full(shapely.set_precision(noded, 0))
    outlines += [Polygon(face.exterior) for face in areas.polygons(faces)]
    # Drawings often hold an outline twice.
    unique = {shapely.normalize(outline).wkb: outline for outline in outlines}
    return list(unique.values()), areas.merged_lines(unused)


def weld_ends(curves: Sequence[LineString], where: Where) -> list[LineString]:
    """Moves each end of an open curve onto an earlier end, if one is a hairline away."""
    points = [np.array(curve.coords) for curve in curves if not curve.is_closed]
    ends = np.reshape([each[[0, -1]] for each in points], (-1, 2))
    unique, index = np.unique(ends, axis=0, return_inverse=True)
    marks = shapely.points(unique)
    target = np.arange(len(unique))
    np.minimum.at(target, *shapely.STRtree(marks).query(marks, "dwithin", HAIRLINE))
    moved = list(marks[shapely.distance(marks, marks[target]) > 1e-4])
    if moved:
        where.note(f"closed {counted(len(moved), 'gap')} between lines, {where.near(*moved)}")
    for each, pair in zip(points, unique[target[index]].reshape(-1, 2, 2), strict=True):
        each[[0, -1]] = pair
    return [curve for curve in curves if curve.is_closed] + [LineString(each) for each in points]


def enclosing(outlines: Sequence[Polygon]) -> list[np.ndarray]:
    """For each outline, the indices of those that it lies within."""
    size = shapely.area(outlines)
    grown = shapely.buffer(outlines, 10 * GRID, join_style="bevel")  # a pier may touch its wall
    pairs = shapely.STRtree(outlines).query(grown, "covers")
    outer, inner = pairs[:, size[pairs[0]] > 1.001 * size[pairs[1]]]
    order = np.lexsort((outer, inner))
    return np.split(outer[order], np.searchsorted(inner[order], np.arange(1, len(outlines))))


def nest(outlines: Sequence[Polygon], where: Where) -> list[Polygon]:
    """Makes areas of outlines: one within another is a hole, and one within a hole is an area."""
    around = enclosing(outlines)
    holes: dict[int, list[Polygon]] = {i: [] for i, each in enumerate(around) if len(each) % 2 == 0}
    inner = [i for i in range(len(outlines)) if i not in holes]
    for i in inner:
        for parent in around[i]:
            if parent in holes:
                holes[parent].append(outlines[i])
    if inner:
        where.note(
            f"took {counted(len(inner), 'outline')} within another for obstacles, "
            + where.near(*(outlines[i] for i in inner))
        )
    return areas.polygons([areas.subtract(outlines[i], inside) for i, inside in holes.items()])


def note_merged(parts: Sequence[Polygon], where: Where) -> None:
    """Notes walkable parts that touch or overlap, since they become one with no wall between."""
    first, second = shapely.STRtree(parts).query(parts, "intersects")
    if merged := [parts[i] for i in np.unique(second[first < second])]:
        where.note(
            f"merged {counted(len(merged), 'outline')} with others that they touch or lie in, "
            f"{where.near(*merged)}; only an obstacle makes a wall between them"
        )
