"""Fits bridges and tunnels into a plan of one level, where two ways that cross would join."""

from dataclasses import replace

import shapely
from shapely import Geometry

from gpucrowd.importing.draft import Draft
from gpucrowd.importing.maps.features import TOUCH, MapFeature, add_doubt, of_kind, tree_of, union
from gpucrowd.importing.maps.osm import INDOORS, OTHER
from gpucrowd.scene.areas import flatten, polygons
from gpucrowd.scene.messages import counted

CROSSING = "at another height than a way that they cross"
CLEARANCE = 1.5  # m between a bridge and a way that is cut at it; a narrower gap would be closed


def separate(features: list[MapFeature], draft: Draft) -> list[MapFeature]:
    """Wherever two ways cross on different layers, cut one of them or leave it out.

    The wider way stays, unless it is a tunnel.
    """
    features = _without_empty_bridges(features)
    floor = of_kind(features, "floor")
    surfaces = shapely.STRtree([feature.surface() for feature in floor])
    buildings = tree_of(of_kind(features, "building"))
    changed: dict[MapFeature, list[MapFeature]] = {}
    cuts: dict[MapFeature, list[Geometry]] = {}
    places = []
    for deck, outline in _decks(floor):
        near = [floor[i] for i in sorted(surfaces.query(outline, "intersects"))]
        others = [p for p in near if p.layer != deck[0].layer and p not in changed]
        rivals = [other for other in others if _passes(other, deck)]
        is_tunnel = any(feature.structure == "tunnel" for feature in deck)
        if rivals and not is_tunnel and max(map(_breadth, deck)) > max(map(_breadth, rivals)):
            for rival in rivals:
                cuts.setdefault(rival, []).append(outline.buffer(CLEARANCE, quad_segs=2))
        elif rivals:
            changed |= {feature: [_left_out(feature, CROSSING)] for feature in deck}
        elif is_tunnel and _under_building(deck, buildings):
            changed |= {feature: [_left_out(feature, INDOORS)] for feature in deck}
        if rivals:
            places.append((outline & rivals[0].surface()).centroid)
    for feature, holes in cuts.items():
        changed.setdefault(feature, _cut(feature, union(holes)))
    text = (
        f"ways cross at different heights in {counted(len(places), 'place')}, and a map is one "
        "level, so the tunnel or the narrower way is cut and its people go round; if that way "
        "matters, give it a level of its own"
    )
    add_doubt(draft, "floor", text, places)
    return [each for feature in features for each in changed.get(feature, [feature])]


def _left_out(feature: MapFeature, reason: str) -> MapFeature:
    return replace(feature, kind="left out", what=reason)


def _without_empty_bridges(features: list[MapFeature]) -> list[MapFeature]:
    """Leave out the outline of a bridge that carries no way for people, such as a railway's."""
    ways = tree_of(p for p in of_kind(features, "floor") if p.is_street and p.structure == "bridge")
    return [
        _left_out(feature, OTHER)
        if feature.what == "bridge" and not ways.query(feature.shape, "intersects").size
        else feature
        for feature in features
    ]


def _decks(floor: list[MapFeature]) -> list[tuple[list[MapFeature], Geometry]]:
    """The decks, each with its outline.

    A *deck* is a set of adjoining features on one layer above or below the ground, as in a bridge.
    """
    decks = []
    for layer in sorted({feature.layer for feature in floor} - {0}):
        members = [feature for feature in floor if feature.layer == layer]
        tree = tree_of(members)
        for outline in polygons(
            union(feature.surface().buffer(0.5, quad_segs=1) for feature in members)
        ):
            deck = [members[i] for i in sorted(tree.query(outline, "intersects"))]
            decks.append((deck, union(feature.surface() for feature in deck)))
    return decks


def _passes(other: MapFeature, deck: list[MapFeature]) -> bool:
    """Whether `other` runs over or under the deck. Ways that share a node meet instead."""
    nodes = shapely.extract_unique_points(other.shape).buffer(TOUCH, quad_segs=1)
    for feature in deck:
        if feature.is_line and other.is_line:
            shared = nodes & shapely.extract_unique_points(feature.shape)
            joints = union([shared, feature.shape.boundary, other.shape.boundary])
            crossings = flatten(feature.shape & other.shape)
            if any(not point.dwithin(joints, TOUCH) for point in crossings):
                return True
    reach = other.surface().buffer(1, quad_segs=1)
    for feature in deck:
        landings = feature.shape.boundary if feature.is_line else feature.shape.boundary & nodes
        if landings.intersects(reach):
            return False
    if other.is_line and any(
        feature.shape.dwithin(other.shape.boundary, TOUCH) for feature in deck
    ):
        return False
    return any(feature.shape.intersects(other.surface().buffer(-0.3)) for feature in deck)


def _breadth(feature: MapFeature) -> float:
    return feature.width or 2 * shapely.maximum_inscribed_circle(feature.shape, 0.1).length


def _under_building(deck: list[MapFeature], buildings: shapely.STRtree) -> bool:
    return any(buildings.query(feature.shape, "intersects").size for feature in deck)


def _cut(feature: MapFeature, hole: Geometry) -> list[MapFeature]:
    """Split a feature at a hole. The pieces inside the hole are marked as left out.

    A way's end is square, so the hole is widened for a way that meets it at a slant.
    """
    hole = hole.buffer(feature.width / 2, quad_segs=2)
    rest = [replace(feature, shape=each) for each in flatten(feature.shape - hole)]
    gone = [
        replace(_left_out(feature, CROSSING), shape=each) for each in flatten(feature.shape & hole)
    ]
    return rest + gone
