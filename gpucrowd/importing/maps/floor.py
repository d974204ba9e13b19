"""Builds a map's floor: the ways at their widths and the areas, less the obstacles."""

from collections import defaultdict

import numpy as np
import shapely
from shapely import Geometry, MultiPolygon, Point

from gpucrowd.importing.maps.features import (
    TOUCH,
    Kind,
    MapFeature,
    heading,
    normal,
    of_kind,
    segment,
    sides_of,
    tree_of,
    union,
)
from gpucrowd.importing.maps.gates import BarrierGate
from gpucrowd.scene.areas import flatten, polygons, valid

# A street's sides come from guessed widths, so the gaps and slivers between streets are not real.
# What a user drew is kept, except for gaps so small that they are slips of drawing.
GAP, DRAWN_GAP = 1.0, 0.05  # m; narrower gaps between floors are filled
SLIVER, DRAWN_SLIVER = 0.6, 0.3  # m; narrower floor is dropped
GRID = 0.001  # m


def gross_floor(features: list[MapFeature]) -> Geometry:
    """The ways and the areas, with nothing cut out."""
    floor = of_kind(features, "floor")
    mapped = [feature for feature in floor if not feature.is_drawn]
    area = _fill_gaps(_surfaces(mapped), GAP)
    if len(mapped) < len(floor):
        area = _fill_gaps(area | _surfaces(floor), DRAWN_GAP)
    return area


def cut_out_obstacles(area: Geometry, features: list[MapFeature]) -> Geometry:
    """The gross floor less buildings, water and verges. Barriers and posts are cut out later."""
    floor = of_kind(features, "floor")
    passages = [feature for feature in floor if feature.structure == "passage"]
    spans = [feature for feature in floor if feature.structure in ("bridge", "tunnel")]
    ways = [feature for feature in floor if feature.is_line]
    edges = shapely.STRtree([p.shape if p.is_line else p.shape.boundary for p in floor])
    obstacles = [
        _cut_through(of_kind(features, "building"), passages, edges),
        _cut_through(of_kind(features, "water"), spans + passages, edges),
    ]
    if of_kind(features, "verge"):
        obstacles.append(_solid(features, "verge") - _fill_gaps(_surfaces(ways + spans), GAP))
    return area - union(obstacles)


def _solid(features: list[MapFeature], kind: Kind) -> Geometry:
    return union(feature.surface() for feature in of_kind(features, kind))


def _cut_through(
    obstacles: list[MapFeature], ways: list[MapFeature], edges: shapely.STRtree
) -> Geometry:
    """The obstacles' area, less the ways that lead through them.

    An obstacle that stands on such a way, such as a kiosk under a roof, stays.
    """
    solid = union(feature.surface() for feature in obstacles)
    ends = [_mouths(way, solid, edges) for way in ways if way.is_line]
    tree = tree_of(obstacles)
    standing = [
        obstacles[i].shape
        for deck in ways
        for i in (() if deck.is_line else sorted(tree.query(deck.shape, "contains_properly")))
        if obstacles[i].shape.area < deck.shape.area / 2
    ]
    return union([solid - _fill_gaps(union([_surfaces(ways), *ends]), GAP), *standing])


def _mouths(way: MapFeature, solid: Geometry, edges: shapely.STRtree) -> Geometry:
    """Round ends for a way out of an obstacle, since at a slant a square end leaves a wedge.

    A way that stops inside the obstacle, and meets none of the other floors' `edges`, gets none.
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


def _surfaces(features: list[MapFeature]) -> Geometry:
    """The features' area, with the wedges filled where a way meets another way or an area."""
    corners: dict[tuple[float, float], list[tuple[float, float]]] = defaultdict(list)
    areas = [feature for feature in features if not feature.is_line]
    edges, pieces = tree_of(areas), [feature.surface() for feature in features]
    for way in (feature for feature in features if feature.is_line):
        for end in map(Point, (way.shape.coords[0], way.shape.coords[-1])):
            side = segment(end, normal(heading(way.shape, end)), way.width)
            corners[round(end.x, 2), round(end.y, 2)] += side.coords
            for area in (areas[i].shape for i in edges.query(end, "dwithin", TOUCH)):
                mouth = area & end.buffer(way.width / 2, quad_segs=2)
                if not area.buffer(TOUCH, quad_segs=1).covers(side):
                    pieces.append((mouth | side).convex_hull)
    pieces += [shapely.MultiPoint(each).convex_hull for each in corners.values() if len(each) > 2]
    return union(polygons(pieces))


def _grow(area: Geometry, distance: float) -> Geometry:
    return valid(area.buffer(distance, join_style="mitre", mitre_limit=2))


def _fill_gaps(area: Geometry, gap: float) -> Geometry:
    return area | _grow(_grow(area, gap / 2), -gap / 2)


def barriers(features: list[MapFeature], gates: list[BarrierGate]) -> Geometry:
    """The area of the posts, and of the walls and fences with their open gates cut out.

    A bridge or a tunnel passes a wall unless they share a node.
    """
    decks = [p for p in of_kind(features, "floor") if p.structure in ("bridge", "tunnel")]
    decks = [feature for feature in decks if feature.layer and feature.is_line]
    tree, walls = tree_of(decks), []
    for barrier in of_kind(features, "barrier"):
        crossing = [decks[i] for i in sorted(tree.query(barrier.shape, "intersects"))]
        passing = [p for p in crossing if p.layer != barrier.layer and not _meet(p, barrier)]
        walls.append(_cut_through([barrier], passing, tree) if passing else barrier.surface())
    opened = union(walls) - union(gate.gap() for gate in gates if not gate.is_shut)
    return union([opened, _solid(features, "post"), *(gate.wall() for gate in gates)])


def _meet(way: MapFeature, barrier: MapFeature) -> bool:
    """Whether they cross only at shared nodes."""
    nodes = [
        shapely.extract_unique_points(feature.shape).buffer(TOUCH) for feature in (way, barrier)
    ]
    return (nodes[0] & nodes[1]).covers(way.shape & barrier.shape)


def without_slivers(area: Geometry, features: list[MapFeature]) -> MultiPolygon:
    """The area less its slivers and necks, so that a person can cross each of its pieces."""
    is_drawn = all(feature.is_drawn for feature in of_kind(features, "floor"))
    least = DRAWN_SLIVER if is_drawn else SLIVER
    roomy = _without_narrow_parts(area, least)
    if plugs := _neck_plugs(roomy, 0.9 * least):
        roomy = _without_narrow_parts(roomy - union(plugs), least)
    return roomy


def _without_narrow_parts(area: Geometry, least: float) -> MultiPolygon:
    """The area less what is under `least` wide, by shrinking and growing it again.

    It grows by a little more, so that the true walls remain. Simplifying removes the nubs that this
    margin leaves.
    """
    area = area & _grow(area.buffer(-least / 2, quad_segs=2), least / 2 + 0.004)
    rounded = shapely.set_precision(shapely.simplify(MultiPolygon(polygons(area)), 0.015), GRID)
    pieces = polygons(shapely.set_precision(rounded, 0))
    return MultiPolygon([piece for piece in pieces if piece.area >= 1])


def _neck_plugs(area: MultiPolygon, least: float) -> list[Geometry]:
    """Plugs for the short gaps, as between a bollard and a wall, that shrinking does not remove."""
    rings = shapely.get_rings(area.geoms)
    ends, ring = sides_of(rings)
    sides, corners = shapely.linestrings(ends), shapely.points(ends[:, 0])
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
