"""Levels: the walkable area less its obstacles, on a flat or a raked plane."""

from collections.abc import Sequence

import numpy as np
import shapely
from shapely import Geometry, MultiPolygon, Polygon

from gpucrowd.scene import areas
from gpucrowd.scene.cad.missed_walls import warn_of_filled_rooms
from gpucrowd.scene.cad.wall_faces import THICKEST_PAIR
from gpucrowd.scene.drawing import Drawing
from gpucrowd.scene.messages import Where, counted, quoted
from gpucrowd.scene.plan import Floor
from gpucrowd.scene.shapes import ShapeReader
from gpucrowd.scene.spec import METRES_PER_UNIT, Elevation, LevelSpec, Shape, ShapeFile
from gpucrowd.scene.units import check_floor_size, size_of

HEADROOM = 1.8  # m
MAX_SLOPE = 2.0  # rise over run; steeper is a ladder


def build_level(
    spec: LevelSpec, drawing: Drawing, shapes: ShapeReader, where: Where
) -> tuple[Floor, list[Drawing]]:
    """Returns a level before its flights are cut out, and the drawings that it was made from."""
    local, here = where.frame.local, where.key("walkable")
    parts = areas.areas_only(local(drawing.parts), here)
    if drawing.scale is None:  # a DXF file's size is checked as it is read
        size = size_of(shapely.total_bounds(parts), scale_of(spec.walkable))
        check_floor_size(size, shapely.area(parts).max(), drawing.units, here)
    area = areas.join(parts, here)
    obstacles = areas.solids(_with_outer_walls_as_lines(local(drawing.obstacles), area, here), here)
    drawings = [drawing]
    for index, shape in enumerate(spec.obstacles):
        here = where.key(f"obstacles[{index}]")
        drawings.append(own := shapes.read(shape, "obstacles", here))
        drawn = local(own.parts)
        obstacles += areas.solids(
            _with_outer_walls_as_lines(drawn, area, here) if own.scale else drawn, here
        )
    shapely.prepare(area)
    if astray := [obstacle for obstacle in obstacles if not area.intersects(obstacle)]:
        where.note(
            f"skipped {counted(len(astray), 'obstacle')} outside the walkable area, "
            + where.near(*astray)
        )
    whole, area = area, areas.without_scraps(areas.cut_out(area, obstacles, where), where)
    warn_of_filled_rooms(whole, area, drawings, where.frame)
    plane = _plane(spec.elevation, where.key("elevation"))
    return Floor(spec.name, area, plane, stepped=bool(np.hypot(*plane[1:]) > 1e-9)), drawings


def scale_of(shape: Shape) -> float:
    """The metres for each unit of a shape, by its key `units`. It is 1 without that key."""
    return METRES_PER_UNIT[shape.units] if isinstance(shape, ShapeFile) and shape.units else 1.0


def _with_outer_walls_as_lines(
    parts: Sequence[Geometry], area: MultiPolygon, where: Where
) -> list[Geometry]:
    """Replaces by its boundary each obstacle that would leave no room to walk.

    Such an outline is a face of the outer wall, and not a solid.
    """
    kept, half = [], area.area / 2
    for part in parts:
        if part.area > half and areas.subtract(area, [part]).buffer(-THICKEST_PAIR / 2).is_empty:
            where.note(f"took an outline round the floor for its outer wall, {where.near(part)}")
            part = part.boundary
        kept.append(part)
    return kept


def _plane(elevation: Elevation, where: Where) -> tuple[float, float, float]:
    if np.abs(elevation).max(initial=0) > 1e9:
        raise where.error("is not a height in metres")
    if not isinstance(elevation, list):
        return elevation, 0.0, 0.0
    points = np.reshape(elevation, (-1, 3))
    xy = where.frame.local_points(points[:, :2])
    if len(points) != 3 or Polygon(xy).area < 1e-4:
        raise where.error("a raked level takes three [x, y, z] points that are not in one line")
    return fit_plane(xy, points[:, 2], where)


def fit_plane(xy: np.ndarray, z: np.ndarray, where: Where) -> tuple[float, float, float]:
    """The least-squares plane through some points."""
    centre = xy.mean(axis=0)
    slope = np.linalg.lstsq(xy - centre, z - z.mean())[0]
    if np.hypot(*slope) > MAX_SLOPE:
        raise where.error(
            f"it rises {np.hypot(*slope):.3g} m in each metre, and the limit is {MAX_SLOPE:g}; "
            "elevations are in metres"
        )
    height, dx, dy = np.round([z.mean() - slope @ centre, *slope], 12).tolist()
    return height, dx, dy


def heights(floor: Floor, geometry: Geometry) -> np.ndarray:
    """The floor's height at each vertex of a geometry."""
    return floor.plane[0] + shapely.get_coordinates(geometry) @ floor.plane[1:]


def note_low_headroom(levels: Sequence[Floor], where: Where) -> None:
    """Notes levels that overlap with no headroom, which usually means a missing elevation."""
    z = [heights(level, level.area) for level in levels]
    low, high = np.array([each.min() for each in z]), np.array([each.max() for each in z])
    outlines = [level.area for level in levels]
    i, j = shapely.STRtree(outlines).query(outlines)
    close = (i < j) & (low[i] < high[j] + HEADROOM) & (low[j] < high[i] + HEADROOM)
    i, j, hulls = i[close], j[close], shapely.convex_hull(outlines)
    close = shapely.area(shapely.intersection(hulls[i], hulls[j])) >= 1
    noted = set()
    for a, b in sorted(zip(i[close].tolist(), j[close].tolist(), strict=True)):
        if b in noted or (shared := outlines[a] & outlines[b]).area < 1:
            continue
        point = shared.representative_point()
        gap = abs(heights(levels[a], point) - heights(levels[b], point))[0]
        if gap < HEADROOM:
            noted.add(b)
            where.note(
                f"the levels {quoted(levels[a].name)} and {quoted(levels[b].name)} lie only "
                f"{gap:.2f} m above one another {where.near(point)}; check their elevations"
            )
