"""Gates, and the openings where a way shares a node with a wall or a fence."""

from dataclasses import dataclass, replace

import numpy as np
import shapely
from shapely import Geometry, LineString, Point, Polygon

from gpucrowd.importing.draft import Opening
from gpucrowd.importing.maps.parts import (
    LEVEL,
    TOUCH,
    Part,
    heading,
    normal,
    of_kind,
    stroke,
    tree_of,
)
from gpucrowd.scene.areas import flatten, lines, polygons

GATE_WIDTH = 3.0  # m at most, for a gate that states no width
FENCE_GATE_WIDTH = 1.5  # m, for one that no way leads through either
OVERLAP = 0.6  # m by which the wall at a gate passes the way's sides, where gaps are filled
THICKEST_WALL = 3.0  # m, that a gate opens
DRAWN_REACH = 1.0  # m by which a drawn gate may miss its fence


@dataclass(frozen=True, eq=False)
class Gate:
    part: Part
    middle: Point
    along: np.ndarray  # from jamb to jamb
    width: float
    depth: float  # of the barrier that it opens
    span: float  # the width of the way that it stands across, if it is in no barrier

    @property
    def is_shut(self) -> bool:
        return self.part.is_shut

    def set(self, is_shut: bool) -> "Gate":
        return replace(self, part=replace(self.part, is_shut=is_shut))

    def gap(self) -> Polygon:
        line = stroke(self.middle, self.along, self.width)
        return line.buffer(self.depth / 2 + 0.2, cap_style="flat")

    def wall(self) -> Geometry:
        """What stands across the way: the gate itself if it is shut, and else its sides."""
        if not self.is_shut and self.width >= self.span:
            return Polygon()
        line = stroke(self.middle, self.along, max(self.span, self.width) + 2 * OVERLAP)
        wall = line.buffer(0.1, cap_style="flat")
        return wall if self.is_shut else wall - self.gap()

    def can_be_passed(self, floor: Geometry) -> bool:
        sides = stroke(self.middle, normal(self.along), self.depth + 0.6).boundary
        nearby = floor & self.middle.buffer(max(self.span, self.width) / 2 + 2)
        return any(piece.covers(sides) for piece in flatten(nearby))

    def door(self, floor: Geometry) -> Opening | None:
        """Its door, if there is a wall at each side for it to hang on."""
        line = stroke(self.middle, self.along, self.width + 1)
        for piece in lines(line & floor):
            inside = shapely.distance(piece.boundary, line.boundary) > 0.01
            if inside and piece.dwithin(self.middle, 0.01) and piece.length > 0.5:
                leaf = LineString([piece.coords[0], piece.coords[-1]])
                if floor.contains(leaf.centroid.buffer(0.25)):
                    return Opening(self.part.name or self.part.what, LEVEL, leaf)
        return None


def find_gates(parts: list[Part]) -> list[Gate]:
    ways = [part for part in of_kind(parts, "floor") if part.is_line]
    barriers = [part for part in of_kind(parts, "barrier") if part.is_line]
    way_tree, barrier_tree = tree_of(ways), tree_of(barriers)
    thick = [part for part in of_kind(parts, "barrier") if not part.is_line]
    marked, thick_tree = of_kind(parts, "gate"), tree_of(thick)
    gates = []
    for part in [*marked, *_unmarked(ways, barriers, tree_of(marked))]:
        middle, reach = part.shape.centroid, DRAWN_REACH if part.is_drawn else TOUCH
        way = next((ways[i] for i in sorted(way_tree.query(middle, "dwithin", reach))), None)
        fence = next((barriers[i] for i in barrier_tree.query_nearest(middle, reach)), None)
        if not fence:
            near = thick_tree.query_nearest(middle, reach)
            fence = next((_axis(thick[i], middle) for i in near), None)
        width = part.width or (min(way.width, GATE_WIDTH) if way else FENCE_GATE_WIDTH)
        if way and part.what == "entrance":
            width = part.width or way.width
        if not isinstance(part.shape, Point):
            along, width = _long_side(part.shape)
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
        gates.append(Gate(part, middle, along, width, fence.width if fence else 0.2, span))
    return gates


def _axis(wall: Part, at: Point) -> Part | None:
    """A wall that is drawn as a polygon, as a line with a width at one place."""
    face = min(shapely.get_rings(wall.shape), key=at.distance)
    foot, along = face.interpolate(face.project(at)), heading(face, at)
    across = lines(stroke(foot, normal(along), 2 * THICKEST_WALL) & wall.shape)
    if not across or (section := min(across, key=foot.distance)).length > 0.99 * THICKEST_WALL:
        return None
    return replace(wall, shape=stroke(section.centroid, along, 2), width=section.length)


def _long_side(shape: Geometry) -> tuple[np.ndarray, float]:
    sides = np.diff(shapely.get_coordinates(shapely.oriented_envelope(shape)), axis=0)
    side = max(sides, key=lambda each: np.hypot(*each))
    return side / np.hypot(*side), float(np.hypot(*side))


def _unmarked(ways: list[Part], barriers: list[Part], marked: shapely.STRtree) -> list[Part]:
    """A node that a way and a barrier share is a way through, if ways lead on at both sides."""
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
                    found[node] = Part("gate", node, "entrance", width=way.width)
    return list(found.values())


def _on_both_sides(ways: list[LineString], barrier: LineString, node: Point) -> bool:
    """At the end of a barrier, the whole of the ground round the node is one side."""
    ring = node.buffer(1) - node.buffer(2 * TOUCH)
    sides = polygons(ring - barrier.buffer(TOUCH / 2))
    near = shapely.MultiLineString(lines(shapely.intersection(ways, ring)))
    reached = [side for side in sides if side.intersects(near)]
    return len(reached) > 1 or (len(sides) == 1 and len(near.geoms) > 1)
