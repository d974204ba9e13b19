"""The floor: the ways at their widths and the areas, less the obstacles."""

from collections import defaultdict

import numpy as np
import shapely
from shapely import Geometry, MultiPolygon, Point

from gpucrowd.importing.maps.gates import Gate
from gpucrowd.importing.maps.parts import (
    TOUCH,
    Kind,
    Part,
    heading,
    normal,
    of_kind,
    stroke,
    tree_of,
    union,
)
from gpucrowd.scene.areas import flatten, polygons, valid

# A street's sides come from guessed widths, so the gaps and slivers between them are not real.
# What a user drew is kept down to the slips of drawing.
GAP, DRAWN_GAP = 1.0, 0.05  # m; narrower gaps between floors are filled
SLIVER, DRAWN_SLIVER = 0.6, 0.3  # m; narrower floor is dropped
GRID = 0.001  # m


def ground(parts: list[Part]) -> Geometry:
    """The ways and the areas, with nothing cut out."""
    floor = of_kind(parts, "floor")
    mapped = [part for part in floor if not part.is_drawn]
    paved = _close(_surfaces(mapped), GAP)
    if len(mapped) < len(floor):
        paved = _close(paved | _surfaces(floor), DRAWN_GAP)
    return paved


def pave(paved: Geometry, parts: list[Part]) -> Geometry:
    """The `ground`, with everything but the barriers and the posts cut out."""
    floor = of_kind(parts, "floor")
    passages = [part for part in floor if part.structure == "passage"]
    spans = [part for part in floor if part.structure in ("bridge", "tunnel")]
    ways = [part for part in floor if part.is_line]
    edges = shapely.STRtree([p.shape if p.is_line else p.shape.boundary for p in floor])
    obstacles = [
        _pierced(of_kind(parts, "building"), passages, edges),
        _pierced(of_kind(parts, "water"), spans + passages, edges),
    ]
    if of_kind(parts, "verge"):
        obstacles.append(_solid(parts, "verge") - _close(_surfaces(ways + spans), GAP))
    return paved - union(obstacles)


def _solid(parts: list[Part], kind: Kind) -> Geometry:
    return union(part.surface() for part in of_kind(parts, kind))


def _pierced(obstacles: list[Part], ways: list[Part], edges: shapely.STRtree) -> Geometry:
    """Less the ways through them. What stands on such a way, as a kiosk under a roof, stays."""
    solid = union(part.surface() for part in obstacles)
    ends = [_mouths(way, solid, edges) for way in ways if way.is_line]
    tree = tree_of(obstacles)
    standing = [
        obstacles[i].shape
        for deck in ways
        for i in (() if deck.is_line else sorted(tree.query(deck.shape, "contains_properly")))
        if obstacles[i].shape.area < deck.shape.area / 2
    ]
    return union([solid - _close(union([_surfaces(ways), *ends]), GAP), *standing])


def _mouths(way: Part, solid: Geometry, edges: shapely.STRtree) -> Geometry:
    """Where a way comes out of a solid at a slant, a square end would leave a wedge.

    One that stops within the solid, and on none of the other floors' `edges`, gets no further.
    """
    shapely.prepare(solid)
    mouths = []
    for end in flatten(way.shape.boundary):
        mouth = end.buffer(way.width / 2, quad_segs=2)
        last = way.shape & mouth - end.buffer(2 * TOUCH, quad_segs=2)
        is_loose = edges.query(end, "dwithin", TOUCH).size < 2
        if solid.intersects(last) and not (is_loose and solid.covers(end.buffer(3 * TOUCH))):
            mouths.append(mouth)
    return union(mouths)


def _surfaces(parts: list[Part]) -> Geometry:
    """With the wedges between the square ends of ways that meet each other or an area."""
    corners: dict[tuple[float, float], list[tuple[float, float]]] = defaultdict(list)
    areas = [part for part in parts if not part.is_line]
    edges, pieces = tree_of(areas), [part.surface() for part in parts]
    for way in (part for part in parts if part.is_line):
        for end in map(Point, (way.shape.coords[0], way.shape.coords[-1])):
            side = stroke(end, normal(heading(way.shape, end)), way.width)
            corners[round(end.x, 2), round(end.y, 2)] += side.coords
            for area in (areas[i].shape for i in edges.query(end, "dwithin", TOUCH)):
                mouth = area & end.buffer(way.width / 2, quad_segs=2)
                if not area.buffer(TOUCH, quad_segs=1).covers(side):
                    pieces.append((mouth | side).convex_hull)
    pieces += [shapely.MultiPoint(each).convex_hull for each in corners.values() if len(each) > 2]
    return union(polygons(pieces))


def _grow(area: Geometry, distance: float) -> Geometry:
    return valid(area.buffer(distance, join_style="mitre", mitre_limit=2))


def _close(area: Geometry, gap: float) -> Geometry:
    return area | _grow(_grow(area, gap / 2), -gap / 2)


def barriers(parts: list[Part], gates: list[Gate]) -> Geometry:
    """Posts, and walls with their gates. A bridge or a tunnel passes a wall with no shared node."""
    decks = [p for p in of_kind(parts, "floor") if p.structure in ("bridge", "tunnel")]
    decks = [part for part in decks if part.height and part.is_line]
    tree, walls = tree_of(decks), []
    for barrier in of_kind(parts, "barrier"):
        crossing = [decks[i] for i in sorted(tree.query(barrier.shape, "intersects"))]
        passing = [p for p in crossing if p.height != barrier.height and not _meet(p, barrier)]
        walls.append(_pierced([barrier], passing, tree) if passing else barrier.surface())
    opened = union(walls) - union(gate.gap() for gate in gates if not gate.is_shut)
    return union([opened, _solid(parts, "post"), *(gate.wall() for gate in gates)])


def _meet(way: Part, barrier: Part) -> bool:
    """Whether they cross only at shared nodes."""
    nodes = [shapely.extract_unique_points(part.shape).buffer(TOUCH) for part in (way, barrier)]
    return (nodes[0] & nodes[1]).covers(way.shape & barrier.shape)


def without_slivers(area: Geometry, parts: list[Part]) -> MultiPolygon:
    """In pieces within each of which a person can get anywhere."""
    is_drawn = all(part.is_drawn for part in of_kind(parts, "floor"))
    least = DRAWN_SLIVER if is_drawn else SLIVER
    roomy = _roomy(area, least)
    if plugs := _necks(roomy, 0.9 * least):
        roomy = _roomy(roomy - union(plugs), least)
    return roomy


def _roomy(area: Geometry, least: float) -> MultiPolygon:
    """Shrunk and grown again. The margin keeps the true walls, and simplifying removes its nubs."""
    area = area & _grow(area.buffer(-least / 2, quad_segs=2), least / 2 + 0.004)
    rounded = shapely.set_precision(shapely.simplify(MultiPolygon(polygons(area)), 0.015), GRID)
    pieces = polygons(shapely.set_precision(rounded, 0))
    return MultiPolygon([piece for piece in pieces if piece.area >= 1])


def _necks(area: MultiPolygon, least: float) -> list[Geometry]:
    """Plugs for the short gaps, as between a bollard and a wall, that shrinking does not remove."""
    rings = shapely.get_rings(area.geoms)
    points, ring = shapely.get_coordinates(rings, return_index=True)
    within = ring[:-1] == ring[1:]
    sides = shapely.linestrings(np.stack([points[:-1], points[1:]], axis=1)[within])
    corners, ring = shapely.points(points[:-1][within]), ring[:-1][within]
    corner, side = shapely.STRtree(sides).query(corners, "dwithin", least)
    gaps = shapely.shortest_line(corners[corner], sides[side])
    # The two sides of a corner are close too, but the way round from one to the other is short.
    along = np.cumsum(shapely.length(sides)) - shapely.length(sides)
    foot = along[side] + shapely.line_locate_point(sides[side], corners[corner])
    apart = np.abs(along[corner] - foot)
    apart = np.minimum(apart, shapely.length(rings)[ring[corner]] - apart)
    gaps = gaps[(ring[corner] != ring[side]) | (apart > 3 * least)]
    shapely.prepare(area)
    middles = shapely.centroid(gaps)
    gaps = gaps[shapely.intersects(area, middles)]
    return list(shapely.buffer(gaps, 0.05, cap_style="square"))
