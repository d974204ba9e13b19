"""Operations on shapely geometry, which make valid areas from drawn ones.

Every union, difference and intersection rounds to the micrometre grid, so it leaves no slivers.
"""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import shapely
from numpy.typing import ArrayLike
from shapely import Geometry, LineString, MultiPolygon, Point, Polygon

from gpucrowd.limits import MAX_VERTICES, check_limit
from gpucrowd.scene.coordinates import GRID
from gpucrowd.scene.messages import Where, counted

SNAP = 0.15  # m; how far off a boundary an exit, a door's end or a flight's edge may be typed
HAIRLINE = 0.005  # m; a narrower gap between two areas or two lines' ends is a slip of drawing
# The tip of a corner can be as thin as a crack only if its angle is well under this.
SHARP_CORNER_RADIANS = np.radians(15)
WALL_THICKNESS = 0.05  # m; of an obstacle given as a line


def check_coordinates(points: np.ndarray, where: Where) -> None:
    """Refuses too many vertices, and coordinates that are not finite or are absurdly large."""
    check_limit(where.text, len(points), MAX_VERTICES, "vertices")
    sound = (np.abs(points) < 1e9).all(axis=1)
    if not sound.all():
        x, y = points[~sound][0]
        raise where.error(f"({x:g}, {y:g}) is not a position in metres")


def flatten(geometry: Any) -> list[Any]:
    """The points, lines and polygons in a geometry or a list of them."""
    if isinstance(geometry, Point | LineString | Polygon):
        return [] if geometry.is_empty else [geometry]
    members = shapely.get_parts(geometry) if isinstance(geometry, Geometry) else geometry
    return [part for member in members for part in flatten(member)]


def polygons(geometry: Any) -> list[Polygon]:
    return [part for part in flatten(geometry) if isinstance(part, Polygon)]


def lines(geometry: Any) -> list[LineString]:
    return [part for part in flatten(geometry) if isinstance(part, LineString) and part.length]


def merged_lines(geometry: Any) -> list[LineString]:
    """The lines of a geometry, joined wherever exactly two of them meet end to end."""
    return lines(shapely.line_merge(shapely.MultiLineString(lines(geometry))))


def edges(shapes: Iterable[Geometry]) -> list[Geometry]:
    """The shapes, with each area replaced by its boundary."""
    return [shape.boundary if shape.area else shape for shape in shapes]


def diameter(shape: Geometry) -> float:
    """The diameter of the smallest circle round a shape."""
    return 2 * shapely.minimum_bounding_radius(shape)


def box_size(shapes: Sequence[Geometry]) -> np.ndarray:
    """The width and the depth of the box round some shapes."""
    return np.ptp(shapely.total_bounds(shapes).reshape(2, 2), axis=0)


def valid(area: Geometry) -> Geometry:
    """Makes an area valid.

    An outline that crosses itself keeps all that it encloses. Parts with no area are dropped.
    """
    return shapely.make_valid(area, method="structure", keep_collapsed=False)


def _area(geometry: Geometry) -> MultiPolygon:
    """The polygons of a result, without the precision model that GEOS attaches to it.

    Pickling would lose that model, and a worker process would then compute differently.
    """
    return MultiPolygon(polygons(shapely.set_precision(geometry, 0)))


def unite(parts: Sequence[Geometry]) -> MultiPolygon:
    return _area(shapely.union_all([*parts, Polygon()], grid_size=GRID))


def subtract(area: Geometry, parts: Sequence[Geometry]) -> MultiPolygon:
    return _area(shapely.difference(area, unite(parts), grid_size=GRID))


def overlap(area: Geometry, other: Geometry) -> MultiPolygon:
    return _area(shapely.intersection(area, other, grid_size=GRID))


def connected_components(count: int, pairs: ArrayLike) -> np.ndarray:
    """Labels `count` nodes, so that those which `pairs` link together share a label."""
    from scipy.sparse import coo_array, csgraph  # slow to import, and only drawings need it

    i, j = np.reshape(pairs, (-1, 2)).astype(int).T
    graph = coo_array((np.ones(len(i)), (i, j)), (count, count))
    return csgraph.connected_components(graph, directed=False)[1]


def clusters(parts: Sequence[Geometry], distance: float) -> list[list[Geometry]]:
    """The parts in groups, each of which is further than `distance` from the others."""
    pairs = shapely.STRtree(parts).query(parts, "dwithin", distance).T
    found: dict[int, list[Geometry]] = {}
    for part, label in zip(parts, connected_components(len(parts), pairs), strict=True):
        found.setdefault(label, []).append(part)
    return list(found.values())


def repair(parts: Sequence[Geometry], where: Where) -> list[Polygon]:
    """The polygons among `parts`, made valid, with a notice wherever that changes one."""
    sound = []
    for part in polygons(parts):
        if part.is_valid:
            sound.append(part)
            continue
        mended = valid(part)
        sound += polygons(mended)
        # Rounding to the grid can itself cross two edges. Such a repair changes neither the area
        # nor the perimeter, and needs no notice.
        if abs(mended.area - part.area) + abs(mended.length - part.length) > 0.001:
            reason, _, position = shapely.is_valid_reason(part).rstrip("]").partition("[")
            point = Point([float(number) for number in position.split()[:2]])
            where.note(f"repaired an outline ({reason.lower()}) {where.near(point)}")
    return sound


def areas_only(parts: Sequence[Geometry], where: Where) -> list[Polygon]:
    """The valid polygons among `parts`, for a key that takes an area. Closed lines count too."""
    rings = [Polygon(line.coords) for line in lines(parts) if is_outline(line)]
    loose = [line for line in lines(parts) if not is_outline(line)]
    sound = repair([*parts, *rings], where)
    if not sound:
        raise where.error(f"must be an area, and encloses none, {where.near(*parts)}")
    if loose:
        where.note(f"skipped {counted(len(loose), 'open line')}, {where.near(*loose)}")
    return sound


def is_outline(line: LineString) -> bool:
    return line.is_closed and len(line.coords) > 3


def solids(parts: Sequence[Geometry], where: Where) -> list[Polygon]:
    """Obstacles as valid polygons. A line becomes a thin wall."""
    walls = [_grow(line, WALL_THICKNESS / 2, "flat") for line in lines(parts)]
    if walls:
        where.note(f"made {counted(len(walls), 'line')} a wall {WALL_THICKNESS} m thick")
    return repair([*parts, *walls], where)


def _grow(geometry: Geometry, distance: float, cap: str = "square") -> Geometry:
    grown = shapely.buffer(geometry, distance, cap_style=cap, join_style="mitre")
    return valid(grown)  # mitres may cross


def join(parts: Sequence[Polygon], where: Where) -> MultiPolygon:
    """The union of walkable parts. Hairline gaps between two of them are closed."""
    bridges = []
    pairs = shapely.STRtree(parts).query(parts, "dwithin", HAIRLINE).T
    for i, j in sorted(pairs[pairs[:, 0] < pairs[:, 1]].tolist()):
        between = _grow(parts[i], HAIRLINE) & _grow(parts[j], HAIRLINE)
        both = parts[i] | parts[j]
        closed = _grow(_grow(both, HAIRLINE / 2), -HAIRLINE / 2) & between
        if any(gap.area > 1e-9 and gap.length > 0.1 for gap in polygons(closed - both)):
            bridges += polygons(closed)
    if bridges:
        where.note(
            f"closed {counted(len(bridges), 'gap')} under {HAIRLINE * 1000:.0f} mm wide between "
            f"its parts, {where.near(*bridges)}; if a wall is meant, give it as an obstacle"
        )
    return unite([*parts, *bridges])


def cut_out(area: MultiPolygon, parts: Sequence[Geometry], where: Where) -> MultiPolygon:
    """Subtracts parts from an area, and fills the hairline cracks that they leave beside them."""
    area = subtract(area, parts)
    if not parts or area.is_empty or not _may_have_cracks(area):
        return area
    margin = 1e-4  # buffers are not exact
    roomy = _grow(_grow(area, -HAIRLINE / 2), HAIRLINE / 2 + margin)
    cracks = [crack for crack in polygons(area - roomy) if crack.length > 0.1]
    if not cracks:
        return area
    where.note(
        f"filled {counted(len(cracks), 'crack')} under {HAIRLINE * 1000:.0f} mm wide, "
        + where.near(*cracks)
    )
    return subtract(area, shapely.buffer(cracks, margin, join_style="bevel"))


def _may_have_cracks(area: MultiPolygon) -> bool:
    """A quick test that spares most areas the slow search for cracks.

    A crack needs a corner that is close to another edge, or a very sharp corner.
    """
    if shapely.minimum_clearance(area) < 4 * HAIRLINE:
        return True
    points, ring = shapely.get_coordinates(shapely.get_rings(area.geoms), return_index=True)
    within = ring[:-1] == ring[1:]
    corners = points @ [1, 1j]
    if not np.diff(np.sort(corners[1:][within])).all():  # two rings touch, perhaps at a sharp angle
        return True
    steps, ring = np.diff(corners)[within], ring[1:][within]
    following = np.roll(steps, -1)
    following[np.diff(ring, append=-1) != 0] = steps[np.diff(ring, prepend=-1) != 0]
    return bool((np.abs(np.angle(following * steps.conj())) > np.pi - SHARP_CORNER_RADIANS).any())


def without_scraps(area: MultiPolygon, where: Where) -> MultiPolygon:
    """Drops the separate parts that are nowhere 0.1 m wide."""
    kept: list[Polygon] = []
    scraps: list[Polygon] = []
    for part in area.geoms:
        # A part whose inscribed radius is r has an area of at most about r times its perimeter.
        thin = part.area < 0.1 * part.length and part.buffer(-0.05).is_empty
        (scraps if thin else kept).append(part)
    if not kept:
        raise where.error("nothing walkable is left once obstacles and flights are cut out")
    if scraps:
        where.note(
            f"dropped {counted(len(scraps), 'scrap')} under 0.1 m wide, {where.near(*scraps)}"
        )
    return MultiPolygon(kept)
