"""Gates, and the openings where a way shares a node with a wall or a fence."""

from dataclasses import dataclass, replace

import numpy as np
import shapely
from shapely import Geometry, LineString, Point, Polygon

from gpucrowd.importing.draft import Opening
from gpucrowd.importing.maps.features import (
    LEVEL,
    TOUCH,
    MapFeature,
    heading,
    normal,
    of_kind,
    segment,
    tree_of,
)
from gpucrowd.scene.areas import flatten, lines, polygons

GATE_WIDTH = 3.0  # m at most, for a gate that states no width
FENCE_GATE_WIDTH = 1.5  # m, for a gate that states no width and is on no way
# m; how far the wall at a gate reaches past the way's sides, so that it spans filled gaps too.
OVERLAP = 0.6
THICKEST_WALL = 3.0  # m; a gate does not open a thicker one
DRAWN_REACH = 1.0  # m by which a drawn gate may miss its fence


@dataclass(frozen=True, eq=False)
class BarrierGate:
    """A gate, placed on its fence or across its way."""

    feature: MapFeature
    middle: Point
    along: np.ndarray  # from jamb to jamb
    width: float
    depth: float  # of the barrier that it opens
    span: float  # the width of the way that it stands across, if it is in no barrier

    @property
    def is_shut(self) -> bool:
        return self.feature.is_shut

    def changed(self, is_shut: bool) -> "BarrierGate":
        return replace(self, feature=replace(self.feature, is_shut=is_shut))

    def gap(self) -> Polygon:
        """The area that the gate, when open, cuts out of its barrier."""
        line = segment(self.middle, self.along, self.width)
        return line.buffer(self.depth / 2 + 0.2, cap_style="flat")

    def wall(self) -> Geometry:
        """What stands across the way: the gate itself if it is shut, and else its sides."""
        if not self.is_shut and self.width >= self.span:
            return Polygon()
        line = segment(self.middle, self.along, max(self.span, self.width) + 2 * OVERLAP)
        wall = line.buffer(0.1, cap_style="flat")
        return wall if self.is_shut else wall - self.gap()

    def can_be_passed(self, floor: Geometry) -> bool:
        """Whether the floor nearby joins the gate's two sides, so that people can walk round it."""
        sides = segment(self.middle, normal(self.along), self.depth + 0.6).boundary
        nearby = floor & self.middle.buffer(max(self.span, self.width) / 2 + 2)
        return any(piece.covers(sides) for piece in flatten(nearby))

    def door(self, floor: Geometry) -> Opening | None:
        """Its door, if there is a wall at each side for it to hang on."""
        line = segment(self.middle, self.along, self.width + 1)
        for piece in lines(line & floor):
            inside = shapely.distance(piece.boundary, line.boundary) > 0.01
            if inside and piece.dwithin(self.middle, 0.01) and piece.length > 0.5:
                leaf = LineString([piece.coords[0], piece.coords[-1]])
                if floor.contains(leaf.centroid.buffer(0.25)):
                    return Opening(self.feature.name or self.feature.what, LEVEL, leaf)
        return None


def find_gates(features: list[MapFeature]) -> list[BarrierGate]:
    ways = [feature for feature in of_kind(features, "floor") if feature.is_line]
    barriers = [feature for feature in of_kind(features, "barrier") if feature.is_line]
    way_tree, barrier_tree = tree_of(ways), tree_of(barriers)
    thick = [feature for feature in of_kind(features, "barrier") if not feature.is_line]
    marked, thick_tree = of_kind(features, "gate"), tree_of(thick)
    gates = []
    for feature in [*marked, *_unmarked(ways, barriers, tree_of(marked))]:
        middle, reach = feature.shape.centroid, DRAWN_REACH if feature.is_drawn else TOUCH
        way = next((ways[i] for i in sorted(way_tree.query(middle, "dwithin", reach))), None)
        fence = next((barriers[i] for i in barrier_tree.query_nearest(middle, reach)), None)
        if not fence:
            near = thick_tree.query_nearest(middle, reach)
            fence = next((_axis(thick[i], middle) for i in near), None)
        width = feature.width or (min(way.width, GATE_WIDTH) if way else FENCE_GATE_WIDTH)
        if way and feature.what == "entrance":
            width = feature.width or way.width
        if not isinstance(feature.shape, Point):
            along, width = _long_side(feature.shape)
        elif fence:
            along = heading(fence.shape, middle)
        elif way:
            along = normal(heading(way.shape, middle))
        else:
            continue
        if fence:
            middle = fence.shape.interpolate(fence.shape.project(middle))
            along = heading(fence.shape, middle)
        span = way.width if way and not fence else 0
        gates.append(
            BarrierGate(feature, middle, along, width, fence.width if fence else 0.2, span)
        )
    return gates


def _axis(wall: MapFeature, at: Point) -> MapFeature | None:
    """The centre line and thickness, near a point, of a wall that is drawn as a polygon."""
    face = min(shapely.get_rings(wall.shape), key=at.distance)
    foot, along = face.interpolate(face.project(at)), heading(face, at)
    across = lines(segment(foot, normal(along), 2 * THICKEST_WALL) & wall.shape)
    if not across or (section := min(across, key=foot.distance)).length > 0.99 * THICKEST_WALL:
        return None
    return replace(wall, shape=segment(section.centroid, along, 2), width=section.length)


def _long_side(shape: Geometry) -> tuple[np.ndarray, float]:
    sides = np.diff(shapely.get_coordinates(shapely.oriented_envelope(shape)), axis=0)
    side = max(sides, key=lambda each: np.hypot(*each))
    return side / np.hypot(*side), float(np.hypot(*side))


def _unmarked(
    ways: list[MapFeature], barriers: list[MapFeature], marked: shapely.STRtree
) -> list[MapFeature]:
    """A gate for each untagged node that a way and a barrier share, with ways at both sides."""
    tree, found = tree_of(ways), {}
    for barrier in barriers:
        nodes = shapely.extract_unique_points(barrier.shape)
        for way in (ways[i] for i in sorted(tree.query(nodes, "dwithin", 0.01))):
            shared = nodes & shapely.extract_unique_points(way.shape).buffer(0.01, quad_segs=1)
            for node in flatten(shared):
                crosses = abs(heading(way.shape, node) @ heading(barrier.shape, node)) < 0.9
                meeting = tree.geometries[tree.query(node, "dwithin", TOUCH)]
                passes = crosses and _on_both_sides(list(meeting), barrier.shape, node)
                if passes and not marked.query(node, "dwithin", 1).size:
                    found[node] = MapFeature("gate", node, "entrance", width=way.width)
    return list(found.values())


def _on_both_sides(ways: list[LineString], barrier: LineString, node: Point) -> bool:
    """Whether ways lead from a node to both sides of a barrier.

    At the end of a barrier there is only one side, and any two ways count.
    """
    ring = node.buffer(1) - node.buffer(2 * TOUCH)
    sides = polygons(ring - barrier.buffer(TOUCH / 2))
    near = shapely.MultiLineString(lines(shapely.intersection(ways, ring)))
    reached = [side for side in sides if side.intersects(near)]
    return len(reached) > 1 or (len(sides) == 1 and len(near.geoms) > 1)
