"""What OpenStreetMap's tags mean to a person on foot."""

import re
from dataclasses import replace

from shapely import Geometry, LineString, Point, Polygon

from gpucrowd.importing.maps.features import Kind, MapFeature
from gpucrowd.importing.maps.tags import Tags, has, metres, numbers, stated_width
from gpucrowd.scene.areas import is_outline, lines

PATH_WIDTHS = {
    "footway": 2.0,
    "path": 1.5,
    "steps": 2.0,
    "cycleway": 2.0,
    "bridleway": 2.0,
    "corridor": 2.0,
    "platform": 2.0,
    "pier": 2.0,
    "track": 3.0,
    "pedestrian": 6.0,
}
ROAD_WIDTHS = {
    "service": 3.5,
    "busway": 3.5,
    "living_street": 5.0,
    "road": 5.0,
    "residential": 6.0,
    "unclassified": 6.0,
    "tertiary": 7.0,
    "secondary": 7.0,
    "primary": 7.0,
    "trunk": 7.0,
}
LANE_WIDTH = 3.0
SIDEWALK_WIDTH = 2.0

INDOORS = "indoors or underground"
CLOSED = "closed to people on foot"
BELOW_GROUND = "buildings with a layer under 0"
OTHER = "neither floor nor obstacle"

_KEYS = {
    *("highway", "area:highway", "building", "building:part", "barrier", "natural", "waterway"),
    *("railway", "landuse", "leisure", "amenity", "man_made", "place", "public_transport"),
    *("boundary", "route", "power", "aeroway", "shop", "tourism", "historic", "indoor", "noexit"),
}
_SQUARES = {"place": {"square"}, "amenity": {"marketplace"}, "man_made": {"bridge"}}
_LAWNS = {
    "leisure": {"park", "common", "pitch", "playground", "garden", "recreation_ground"},
    "landuse": {"grass", "meadow", "recreation_ground", "village_green", "fairground"},
    "amenity": {"parking", "festival_grounds"},
    "natural": {"beach", "grassland"},
}
_WATER = {
    "natural": {"water", "bay"},
    "waterway": {"riverbank", "dock", "river", "canal"},
    "landuse": {"basin", "reservoir"},
    "leisure": {"swimming_pool"},
    "amenity": {"fountain"},
}
_VERGES = {
    "landuse": {"flowerbed", "construction"},
    "natural": {"scrub", "shrubbery", "wetland"},
    "historic": {"monument", "memorial"},
    "man_made": {"planter", "tower", "chimney", "storage_tank"},
}
_VERGE_WIDTHS = {
    "railway": {"rail": 3.0, "light_rail": 3.0, "subway": 3.0, "narrow_gauge": 2.0},
    "waterway": {"river": 10.0, "canal": 8.0, "stream": 2.0, "ditch": 1.0, "drain": 1.0},
    "natural": {"cliff": 1.0, "coastline": 1.0},
}
_ROOFS = {"roof", "bridge", "carport", "balcony"}
_BARRIER_WIDTHS = {"hedge": 0.8, "wall": 0.3, "retaining_wall": 0.3, "city_wall": 1.0}
_POST_WIDTHS = {"bollard": 0.2, "block": 0.6, "jersey_barrier": 0.6, "planter": 0.6, "tree": 0.4}
_NARROW_GATES = {"turnstile", "full-height_turnstile", "stile", "kissing_gate", "cycle_barrier"}
_GATES = {"gate", "wicket_gate", "sliding_gate", "hampshire_gate", "door", "entrance", "sally_port"}
# These barriers stop only vehicles, or nobody.
_PASSABLE = {
    *("kerb", "bollard", "cattle_grid", "height_restrictor", "toll_booth", "lift_gate"),
    *("swing_gate", "bump_gate", "bus_trap", "sump_buster", "spikes", "motorcycle_barrier"),
}


def has_id(tags: Tags) -> bool:
    return bool(
        {"osm_id", "osm_way_id", "osmid", "@id"} & tags.keys()
        or re.fullmatch(r"(node|way|relation)/\d+", tags.get("id", ""))
    )


def is_osm(tags: Tags) -> bool:
    return has_id(tags) or any(has(tags, key) for key in _KEYS)


def classify(shape: Geometry, tags: Tags, width: float | None) -> list[MapFeature]:
    """The map features for a shape with these tags. `width` is the one that --width gives.

    One shape can give two, such as a square and the fence round it.
    """
    name = tags.get("name") or tags.get("ref", "")
    tags = {key: value.lower() for key, value in tags.items()}
    if isinstance(shape, Point):
        feature = _node(shape, tags)
        return [replace(feature, name=name)] if feature else []
    features = _ways(shape, tags, width) or _obstacles(shape, tags)
    if has(tags, "barrier") and not _has_building(features):
        features += _barriers(shape, tags, alone=not features)
    return [replace(feature, name=name) for feature in features] or [
        MapFeature("left out", shape, OTHER)
    ]


def _has_building(features: list[MapFeature]) -> bool:
    return any(feature.kind == "building" for feature in features)


def _match(tags: Tags, table: dict[str, set[str]]) -> str | None:
    return next((tags[key] for key, values in table.items() if tags.get(key) in values), None)


def _is_closed(tags: Tags) -> bool:
    return tags.get("foot", tags.get("access")) in ("no", "private", "military")


def is_locked(tags: Tags) -> bool:
    return _is_closed(tags) or has(tags, "locked")


def _layer(tags: Tags) -> float:
    if any(layers := numbers(tags.get("layer", ""))):
        return layers[0]
    if has(tags, "bridge") or tags.get("man_made") == "bridge":
        return 1
    if has(tags, "tunnel") and tags["tunnel"] != "building_passage":
        return -1
    return min(numbers(tags.get("level", "")), key=abs, default=0)


def _is_inside(tags: Tags) -> bool:
    return has(tags, "indoor") or tags.get("location") in ("underground", "indoor")


def _area(shape: Geometry) -> Polygon | None:
    """The shape as a polygon, if it is closed. Some exporters write every closed way as a line."""
    if isinstance(shape, Polygon):
        return shape
    return Polygon(shape.coords) if is_outline(shape) else None


def _way_kind(tags: Tags) -> str | None:
    if kind := tags.get("highway") or tags.get("area:highway"):
        return kind.partition(";")[0].removesuffix("_link")
    if "platform" in (tags.get("railway"), tags.get("public_transport")):
        return "platform"
    return "pier" if tags.get("man_made") == "pier" else None


def _is_area(shape: Geometry, kind: str, tags: Tags) -> bool:
    if tags.get("area") == "no" or "junction" in tags or not _area(shape):
        return False
    if has(tags, "area") or "highway" not in tags or tags.get("type") == "multipolygon":
        return True
    return isinstance(shape, Polygon) and (kind in PATH_WIDTHS or len(shape.interiors) > 0)


def _ways(shape: Geometry, tags: Tags, width: float | None) -> list[MapFeature]:
    kind = _way_kind(tags) or (_match(tags, _SQUARES) if _area(shape) else None)
    if kind is None or (has(tags, "building") and tags["building"] != "roof"):
        return []
    is_area = _is_area(shape, kind, tags)
    shapes = [_area(shape)] if is_area else lines(shape.boundary if shape.area else shape)
    if reason := _why_not_floor(kind, tags):
        return [
            MapFeature("left out", each, reason, is_street="highway" in tags) for each in shapes
        ]
    feature = MapFeature(
        "floor",
        shape,
        kind,
        layer=_layer(tags),
        is_street="highway" in tags,
        may_leave=kind not in ("steps", "pier", "platform")
        and tags.get("service") not in ("driveway", "parking_aisle", "drive-through")
        and not has(tags, "noexit"),
    )
    if has(tags, "bridge") or kind in ("bridge", "pier") or has(tags, "ford"):
        feature = replace(feature, structure="bridge")
    elif tags.get("tunnel") == "building_passage" or (has(tags, "covered") and feature.layer == 0):
        feature = replace(feature, structure="passage")
    elif has(tags, "tunnel"):
        feature = replace(feature, structure="tunnel")
    if not is_area:
        feature = _with_width(feature, tags, width)
    return [replace(feature, shape=each) for each in shapes]


def _why_not_floor(kind: str, tags: Tags) -> str | None:
    below = min(numbers(tags.get("level", "")), default=0) < 0
    if _is_inside(tags) or kind in ("elevator", "corridor") or (below and not has(tags, "tunnel")):
        return INDOORS
    if kind == "motorway" or has(tags, "motorroad") or _is_closed(tags):
        return CLOSED
    known = kind in PATH_WIDTHS or kind in ROAD_WIDTHS or _match(tags, _SQUARES)
    return None if known else OTHER


def _with_width(feature: MapFeature, tags: Tags, chosen: float | None) -> MapFeature:
    """A way with its width: from its tags, or else `chosen`, its lanes or its kind.

    A road's `width` tag is that of its carriageway, from kerb to kerb, so sidewalks are added.
    """
    sides = {"both": 2, "yes": 1, "left": 1, "right": 1}.get(tags.get("sidewalk", ""), 0) or sum(
        count * (tags.get(f"sidewalk:{side}") == "yes")
        for side, count in (("both", 2), ("left", 1), ("right", 1))
    )
    is_road = feature.what in ROAD_WIDTHS
    sidewalks = (
        is_road
        * sides
        * (stated_width({"width": tags.get("sidewalk:width", "")}) or SIDEWALK_WIDTH)
    )
    if width := stated_width(tags):
        return replace(feature, width=width + sidewalks)
    lanes = min(numbers(tags.get("lanes", "")), default=0)
    if is_road and 1 <= lanes <= 12 and not chosen:
        feature = replace(feature, width=lanes * LANE_WIDTH + sidewalks, width_from="lanes")
    else:
        default = (PATH_WIDTHS | ROAD_WIDTHS).get(feature.what, PATH_WIDTHS["footway"])
        feature = replace(feature, width=chosen or default + sidewalks, width_from="default")
    return (
        replace(feature, width_from="bad tag") if {"width", "est_width"} & tags.keys() else feature
    )


def _obstacles(shape: Geometry, tags: Tags) -> list[MapFeature]:
    area, layer = _area(shape), _layer(tags)
    key = next((key for key in ("building", "building:part") if has(tags, key)), None)
    if key:
        raised = max(numbers(tags.get("building:min_level", "")), default=0) >= 1
        raised |= (metres(tags.get("min_height", "")) or 0) >= 2.2
        if raised or tags.get("location") == "underground" or tags[key] in _ROOFS:
            reason = "roofs, or buildings above or below the ground"
            return [MapFeature("left out", area or shape, reason)]
        if layer < 0 and not has(tags, "building:levels"):
            return [MapFeature("left out", area or shape, BELOW_GROUND)]
        return (
            [MapFeature("building", area, "building")]
            if area
            else [_cut_outline(shape, "building")]
        )
    if _is_inside(tags) or has(tags, "tunnel") or has(tags, "bridge"):
        return []
    if not shape.area:
        for key, widths in _VERGE_WIDTHS.items():
            if width := widths.get(tags.get(key, "")):
                return [MapFeature("verge", shape, tags[key], width=stated_width(tags) or width)]
    tables: dict[Kind, dict[str, set[str]]] = {"water": _WATER, "verge": _VERGES, "lawn": _LAWNS}
    for kind, table in tables.items():
        if area and (what := _match(tags, table)):
            return [MapFeature(kind, area, what)]
    return [_cut_outline(shape, "water")] if tags.get("natural") == "water" else []


def _cut_outline(line: Geometry, what: str) -> MapFeature:
    """A barrier for an outline that the extract's edge has cut open, which still stops people."""
    return MapFeature("barrier", line, what, width=_BARRIER_WIDTHS["wall"])


def _barriers(shape: Geometry, tags: Tags, alone: bool) -> list[MapFeature]:
    what = tags["barrier"]
    if what in _PASSABLE or _is_inside(tags):
        return []
    if what in _GATES and isinstance(shape, LineString) and not is_locked(tags):
        return [MapFeature("gate", shape, what)]
    feature = MapFeature("barrier", shape, what, layer=_layer(tags))
    if alone and has(tags, "area") and what != "fence" and (area := _area(shape)):
        return [replace(feature, shape=area)]
    width = (alone and stated_width(tags)) or _BARRIER_WIDTHS.get(what, 0.1)
    outlines = lines(shape.boundary if shape.area else shape)
    return [replace(feature, shape=each, width=width) for each in outlines]


def _node(point: Point, tags: Tags) -> MapFeature | None:
    if has(tags, "noexit") or tags.get("highway") in ("turning_circle", "turning_loop"):
        return MapFeature("dead end", point, "dead end")
    if has(tags, "entrance") and not has(tags, "barrier"):
        return MapFeature("dead end", point, "entrance")
    what = tags["barrier"] if has(tags, "barrier") else tags.get("natural", "")
    if _is_inside(tags) or 0 not in (numbers(tags.get("level", "")) or [0]):
        return None
    if what in _POST_WIDTHS:
        return MapFeature("post", point, what, width=_POST_WIDTHS[what])
    if not has(tags, "barrier") or what == "kerb":
        return None
    if what in _PASSABLE:
        return MapFeature("gate", point, "entrance", is_shut=tags.get("foot") == "no")
    width = stated_width(tags, "maxwidth:physical", "opening") or 0.7 * (what in _NARROW_GATES)
    is_shut = is_locked(tags) or what in ("wall", "fence", "debris")
    return MapFeature("gate", point, what, width=width, is_shut=is_shut)


def limits_flow(gate: MapFeature) -> bool:
    return gate.what in _NARROW_GATES
