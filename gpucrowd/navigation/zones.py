"""Where on a floor people walk more slowly, and where routes count with that.

A zone's border is a row of ways, so people can weigh skirting it against crossing it. But nobody
can keep to a way that is a sliver beside a corner. So routes see each zone in a rounder shape,
whose border stays clear of corners. The pace follows the zone as it was drawn.
"""

import itertools

import numpy as np
import shapely
from numpy.typing import NDArray

from gpucrowd.navigation.outline import TOLERANCE, Outline, bends
from gpucrowd.navigation.overlay import overlay
from gpucrowd.navigation.records import WALL, Grid, Zones
from gpucrowd.scene.plan import Plan, Zone

ROUGHLY = 0.03  # m to which routes follow a zone's outline
NARROWEST_STRIP = 0.6  # m; a narrower strip between a zone and a wall is no way round it
NARROWEST_BAND = 0.2  # m, between the borders of a slow zone and of a slower one within it
NEAR_CORNER, ROUND_CORNER = 0.45, 0.6  # m; a border this near a corner is moved out this far
MOVES = 3  # a border is moved out up to this often, as each move can bring it near more corners


def lay_zones(plan: Plan, outline: Outline, grid: Grid) -> Zones:
    areas = [zone.area.simplify(TOLERANCE) & outline.areas[zone.floor] for zone in plan.zones]
    grown = np.array([_grown(area, TOLERANCE) for area in areas], object)
    parts, zone = shapely.get_parts(
        shapely.constrained_delaunay_triangles(grown), return_index=True
    )
    place = shapely.get_coordinates(shapely.orient_polygons(parts)).reshape(-1, 4, 2)
    floor = np.array([each.floor for each in plan.zones], np.int64)[zone]
    pace = np.array([each.speed_factor for each in plan.zones])[zone]
    start, along = place[:, :3].reshape(-1, 2), np.diff(place, axis=1).reshape(-1, 2)
    columns = (*start.T, *(along.T / np.hypot(*along.T)), pace)
    floats = [np.ascontiguousarray(each, np.float32) for each in columns]
    return Zones._make([np.int32(len(zone)), *floats, *overlay(grid, start, floor)[:2]])


def slow_areas(zones: list[Zone], outline: Outline, floor: int) -> dict[float, shapely.Geometry]:
    """For each speed factor in rising order, the area that routes treat as that slow or slower.

    The areas contain the zones. They reach a little into the walls, so that their borders cross the
    walls cleanly.
    """
    areas: dict[float, shapely.Geometry] = {}
    walkable, slower = outline.areas[floor], shapely.Polygon()
    for factor in sorted({zone.speed_factor for zone in zones} - {1}):
        own = shapely.union_all([zone.area for zone in zones if zone.speed_factor == factor])
        own = _with_strips(_grown(own.simplify(ROUGHLY), ROUGHLY) | slower, walkable)
        own = _without_waists(_clear_of(_corners(outline, floor), own, walkable), walkable)
        areas[factor] = slower = _grown(own.simplify(ROUGHLY / 2), ROUGHLY / 2 + TOLERANCE) | slower
    for faster, factor in itertools.pairwise(reversed(areas)):  # leave no thin band between two
        band = areas[faster] - areas[factor]
        wide = band - _grown(areas[factor], NARROWEST_BAND)
        thin = band - _grown(wide, NARROWEST_BAND + TOLERANCE)
        areas[factor] = _polygons(_joined(areas[factor], thin, walkable) & areas[faster])
    return areas


def _polygons(shape: shapely.Geometry) -> shapely.Geometry:
    parts = shapely.get_parts(shape)
    return shapely.union_all(parts[shapely.area(parts) > 0])


def _corners(outline: Outline, floor: int) -> NDArray:
    """The jutting corners, and the jambs of exits and flights."""
    rings, rim = outline.rings[floor], outline.rims[floor]
    openings = rim[rim["kind"] != WALL]
    return shapely.points(
        np.concatenate([rings["a"][bends(rings) > 0], openings["a"], openings["b"]])
    )


def _clear_of(
    corners: NDArray, area: shapely.Geometry, floor: shapely.Geometry
) -> shapely.Geometry:
    """The area grown round each corner that its border comes near."""
    tree = shapely.STRtree(corners)
    for _ in range(MOVES):
        near = tree.query(area.boundary & floor, "dwithin", NEAR_CORNER)
        if not len(near):
            break
        discs = shapely.buffer(corners[near], ROUND_CORNER, quad_segs=2)
        area = _with_strips(_joined(area, shapely.union_all(discs) & floor, floor), floor)
    return area


def _without_waists(area: shapely.Geometry, floor: shapely.Geometry) -> shapely.Geometry:
    """The area widened where it is too narrow to walk in, between two parts that are not."""
    own = area & floor
    roomy = _opened(own, NARROWEST_STRIP)
    thin = shapely.get_parts(own - roomy)
    waists = thin[shapely.get_num_geometries(shapely.buffer(thin, TOLERANCE) & roomy) > 1]
    wider = shapely.union_all(shapely.buffer(waists, ROUND_CORNER, quad_segs=2)) & floor
    return _with_strips(_joined(area, wider, floor), floor) if len(waists) else area


def _with_strips(area: shapely.Geometry, floor: shapely.Geometry) -> shapely.Geometry:
    """The area with the narrow strips between it and the walls added."""
    rest = (floor & _grown(area, 3 * NARROWEST_STRIP)) - area
    strips = (rest - _opened(rest, NARROWEST_STRIP)) & _grown(area, NARROWEST_STRIP)
    return _joined(area, strips, floor)


def _opened(area: shapely.Geometry, width: float) -> shapely.Geometry:
    """The area without its parts that are narrower than `width`."""
    return _grown(_grown(area, -width / 2), width / 2 + TOLERANCE)


def _joined(
    area: shapely.Geometry, more: shapely.Geometry, floor: shapely.Geometry
) -> shapely.Geometry:
    """The area with the parts of `more` that touch it on the floor, but not those behind a wall."""
    parts, own = shapely.get_parts(more), area & floor
    shapely.prepare(own)
    parts = parts[shapely.dwithin(own, parts, TOLERANCE) & (shapely.area(parts) > 0)]
    return shapely.union_all([area, *(_grown(part, TOLERANCE) for part in parts)])


def _grown(area: shapely.Geometry, by: float) -> shapely.Geometry:
    with np.errstate(all="ignore"):  # GEOS divides by zero at a corner that turns right back
        grown = area.buffer(by, join_style="mitre", mitre_limit=1.5)
    return shapely.make_valid(grown, method="structure")
