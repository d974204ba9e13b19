"""Levels: the walkable area less its obstacles, on a flat or a raked plane."""

from collections.abc import Sequence

import numpy as np
import shapely
from shapely import Geometry, Polygon

from gpucrowd.limits import MAX_AREA, MAX_EXTENT
from gpucrowd.scene import areas
from gpucrowd.scene.drawing import UNITS_HINT, Drawing
from gpucrowd.scene.messages import Where, counted, quoted
from gpucrowd.scene.plan import Floor
from gpucrowd.scene.shapes import ShapeReader
from gpucrowd.scene.spec import Elevation, LevelSpec

HEADROOM = 1.8  # m
MAX_SLOPE = 2.0  # rise over run; steeper is a ladder


def build_level(spec: LevelSpec, drawing: Drawing, shapes: ShapeReader, where: Where) -> Floor:
    """A level before its flights are cut out of it."""
    local, here = where.frame.local, where.key("walkable")
    parts = areas.areas_only(local(drawing.parts), here)
    _check_size(parts, drawing.units, here)
    area = areas.join(parts, here)
    obstacles = areas.solids(local(drawing.obstacles), here)
    for index, shape in enumerate(spec.obstacles):
        here = where.key(f"obstacles[{index}]")
        obstacles += areas.solids(shapes.local(shape, "obstacles", here), here)
    shapely.prepare(area)
    if astray := [obstacle for obstacle in obstacles if not area.intersects(obstacle)]:
        where.note(
            f"skipped {counted(len(astray), 'obstacle')} outside the walkable area, "
            + where.near(*astray)
        )
    area = areas.without_scraps(areas.cut_out(area, obstacles, where), where)
    plane = _plane(spec.elevation, where.key("elevation"))
    return Floor(spec.name, area, plane, stepped=bool(np.hypot(*plane[1:]) > 1e-9))


def _check_size(parts: Sequence[Polygon], units: str | None, where: Where) -> None:
    west, south, east, north = shapely.total_bounds(parts)
    extent, area = max(east - west, north - south), shapely.area(parts).max()
    size = f"measures {east - west:.5g} × {north - south:.5g} m"
    size = f"read {units}, it {size}" if units else f"it {size}"
    if extent > MAX_EXTENT or area > MAX_AREA:
        raise where.error(
            f"{size}, past the limit of {MAX_EXTENT:,} m across and {MAX_AREA:,} m²; {UNITS_HINT}"
        )
    if extent < 0.5:
        raise where.error(f"{size}, too small to walk in; {UNITS_HINT}")
    if area > MAX_AREA / 10 or (units and extent < 3):
        where.warn("units", f"{size}, which is doubtful; {UNITS_HINT}")
    elif units:
        where.note(size)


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
    """Levels that lie in one another usually mean that an elevation was left out."""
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
