"""Bridges and tunnels on a plan of one level: where two ways cross, only one can go on."""

from dataclasses import replace

import shapely
from shapely import Geometry

from gpucrowd.importing.draft import Draft
from gpucrowd.importing.maps.osm import INDOORS, OTHER
from gpucrowd.importing.maps.parts import TOUCH, Part, doubt, of_kind, tree_of, union
from gpucrowd.scene.areas import flatten, polygons
from gpucrowd.scene.messages import counted

CROSSING = "at another height than a way that they cross"
CLEARANCE = 1.5  # m between a bridge and a way that is cut at it; a narrower gap would be closed


def separate(parts: list[Part], draft: Draft) -> list[Part]:
    """Of two that cross, the wider stays. A tunnel never does."""
    parts = _without_empty_bridges(parts)
    floor = of_kind(parts, "floor")
    surfaces = shapely.STRtree([part.surface() for part in floor])
    buildings = tree_of(of_kind(parts, "building"))
    changed: dict[Part, list[Part]] = {}
    cuts: dict[Part, list[Geometry]] = {}
    places = []
    for deck, outline in _decks(floor):
        near = [floor[i] for i in sorted(surfaces.query(outline, "intersects"))]
        others = [p for p in near if p.height != deck[0].height and p not in changed]
        rivals = [other for other in others if _passes(other, deck)]
        is_tunnel = any(part.structure == "tunnel" for part in deck)
        if rivals and not is_tunnel and max(map(_breadth, deck)) > max(map(_breadth, rivals)):
            for rival in rivals:
                cuts.setdefault(rival, []).append(outline.buffer(CLEARANCE, quad_segs=2))
        elif rivals:
            changed |= {part: [_left_out(part, CROSSING)] for part in deck}
        elif is_tunnel and _under_building(deck, buildings):
            changed |= {part: [_left_out(part, INDOORS)] for part in deck}
        if rivals:
            places.append((outline & rivals[0].surface()).centroid)
    for part, holes in cuts.items():
        changed.setdefault(part, _cut(part, union(holes)))
    text = (
        f"ways cross at different heights in {counted(len(places), 'place')}, and a map is one "
        "level, so the tunnel or the narrower way is cut and its people go round; if that way "
        "matters, give it a level of its own"
    )
    doubt(draft, "floor", text, places)
    return [each for part in parts for each in changed.get(part, [part])]


def _left_out(part: Part, reason: str) -> Part:
    return replace(part, kind="left out", what=reason)


def _without_empty_bridges(parts: list[Part]) -> list[Part]:
    """A bridge's outline may carry only a railway or a motorway."""
    ways = tree_of(p for p in of_kind(parts, "floor") if p.is_street and p.structure == "bridge")
    return [
        _left_out(part, OTHER)
        if part.what == "bridge" and not ways.query(part.shape, "intersects").size
        else part
        for part in parts
    ]


def _decks(floor: list[Part]) -> list[tuple[list[Part], Geometry]]:
    """The parts off the ground that lie together at one height, with their outline."""
    decks = []
    for height in sorted({part.height for part in floor} - {0}):
        members = [part for part in floor if part.height == height]
        tree = tree_of(members)
        for outline in polygons(union(part.surface().buffer(0.5, quad_segs=1) for part in members)):
            deck = [members[i] for i in sorted(tree.query(outline, "intersects"))]
            decks.append((deck, union(part.surface() for part in deck)))
    return decks


def _passes(other: Part, deck: list[Part]) -> bool:
    """Whether it runs over or under the deck. Ways that meet share a node."""
    nodes = shapely.extract_unique_points(other.shape).buffer(TOUCH, quad_segs=1)
    for part in deck:
        if part.is_line and other.is_line:
            shared = nodes & shapely.extract_unique_points(part.shape)
            joints = union([shared, part.shape.boundary, other.shape.boundary])
            crossings = flatten(part.shape & other.shape)
            if any(not point.dwithin(joints, TOUCH) for point in crossings):
                return True
    reach = other.surface().buffer(1, quad_segs=1)
    for part in deck:
        landings = part.shape.boundary if part.is_line else part.shape.boundary & nodes
        if landings.intersects(reach):
            return False
    if other.is_line and any(part.shape.dwithin(other.shape.boundary, TOUCH) for part in deck):
        return False
    return any(part.shape.intersects(other.surface().buffer(-0.3)) for part in deck)


def _breadth(part: Part) -> float:
    return part.width or 2 * shapely.maximum_inscribed_circle(part.shape, 0.1).length


def _under_building(deck: list[Part], buildings: shapely.STRtree) -> bool:
    return any(buildings.query(part.shape, "intersects").size for part in deck)


def _cut(part: Part, hole: Geometry) -> list[Part]:
    """A way's end is square, so one that meets the hole at a slant must stop further off."""
    hole = hole.buffer(part.width / 2, quad_segs=2)
    rest = [replace(part, shape=each) for each in flatten(part.shape - hole)]
    gone = [replace(_left_out(part, CROSSING), shape=each) for each in flatten(part.shape & hole)]
    return rest + gone
