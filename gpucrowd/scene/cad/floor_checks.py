"""Checks that the outlines on a DXF layer are the floor that was meant, and not its walls.

Throughout, `of_walls` says whether the layer is named as one of walls.
"""

from collections import Counter
from collections.abc import Sequence

import shapely
from shapely import Geometry, LineString, Point, Polygon

from gpucrowd.errors import InputError
from gpucrowd.scene import areas
from gpucrowd.scene.messages import Where, counted

THICKEST_WALL = 0.5  # m; on average
_WALLS_AS_FLOOR = (
    "give a layer with the floor's outline, and this one in obstacle_layers, or let "
    "`gpucrowd import` find the floor between the walls"
)


def open_outline_error(loose: Sequence[LineString], of_walls: bool, where: Where) -> InputError:
    """The error for a layer on which no outline closes."""
    ends = _ends(loose)
    cause = f"no outline closes; lines end {where.near(*ends)}"
    if of_walls:
        cause += f"; it seems to hold walls and no floor, so {_WALLS_AS_FLOOR}"
    return where.error_at("walls", cause, *ends)


def warn_of_open_outlines(
    loose: Sequence[LineString], floor: Sequence[Polygon], where: Where
) -> None:
    """Warns of lines that would enclose a room outside the floor, but for a gap."""
    tree, gaps = shapely.STRtree(floor), []
    for group in areas.clusters(loose, THICKEST_WALL) if loose else ():
        hull = shapely.MultiLineString(group).convex_hull
        is_round = sum(line.length for line in group) > 0.7 * hull.length
        if is_round and hull.area > 1:
            inside = shapely.area(shapely.intersection(tree.geometries[tree.query(hull)], hull))
            if inside.sum() < 0.5 * hull.area:
                gaps.append(_ends(group)[0])
    if gaps:
        cause = f"{counted(len(gaps), 'outline')} did not close, and gave no floor; lines end"
        where.warn("walls", cause, *gaps)


def _ends(lines: Sequence[LineString]) -> list[Point]:
    """The free ends, of the longest lines first."""
    lines = sorted(lines, key=lambda line: -line.length)
    ends = [line.coords[end] for line in lines for end in (-1, 0)]
    count = Counter(ends)
    return [Point(end) for end in sorted(count, key=lambda end: count[end] > 1)]


def check_walls_as_floor(
    outlines: Sequence[Polygon],
    floor: Sequence[Polygon],
    of_walls: bool,
    factor: float,
    where: Where,
) -> None:
    """Reports walls that have become the floor. It is an error if a wall layer gives only those.

    `factor` scales the plan to its likely real size.
    """
    whole = areas.unite(floor)
    if whole.is_empty:
        return
    if _is_wall(whole, factor):
        point = max(floor, key=lambda part: part.area).point_on_surface()
        width = 2 * whole.area / whole.length * factor
        cause = (
            f"walls and no floor: what its lines enclose is only about {width:.2f} m wide, "
            f"{where.near(point)}; {_WALLS_AS_FLOOR}"
        )
        if of_walls:
            raise where.error_at("walls", f"it holds {cause}", point)
        where.warn("walls", f"it seems to hold {cause}", at=[point])
    elif of_walls:
        shapely.prepare(whole)
        points = [each.point_on_surface() for each in outlines if _is_wall(each, factor)]
        if walked := [point for point in points if whole.contains(point)]:
            cause = (
                f"it holds walls, and {len(walked):,} of them became floor, {where.near(*walked)}"
            )
            where.warn("walls", f"{cause}; {_WALLS_AS_FLOOR}", at=walked)


def warn_of_merged_walls(floor: Sequence[Polygon], where: Where) -> None:
    """Warns of thin outlines that stick out of the floor, and so were merged with it.

    Only an outline that lies wholly within the floor becomes a hole.
    """
    tree, walls = shapely.STRtree(floor), []
    for k, part in enumerate(floor):
        if _is_wall(part):
            others = [floor[i] for i in tree.query(part, "intersects") if i != k]
            if any((other & part).area > 0.5 * part.area for other in others):
                walls.append(part)
    if walls:
        cause = (
            f"took {counted(len(walls), 'outline')} as thin as a wall for floor, as it sticks out "
            f"of another, {where.near(*walls)}; if it is a wall, move it to an obstacle layer"
        )
        where.warn("walls", cause, at=walls)


def _is_wall(area: Geometry, factor: float = 1.0) -> bool:
    """Whether an area is long and thin like a wall."""
    thickness = 2 * area.area / area.length
    return thickness * factor < THICKEST_WALL and area.length > 10 * thickness
