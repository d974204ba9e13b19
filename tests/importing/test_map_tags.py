"""What the tags and the properties of one map feature mean."""

import pytest
from shapely import LineString, Point, box

from gpucrowd.importing.maps import drawn, osm
from gpucrowd.importing.maps.tags import metres, tags_of

LINE, AREA = LineString([(0, 0), (50, 0)]), box(0, 0, 20, 20)
RING = LineString(AREA.exterior.coords)


def tags(text):
    return dict(pair.split("=") for pair in text.split())


@pytest.mark.parametrize(
    ("text", "length"),
    [
        ("2", 2),
        ("2,5", 2.5),
        (".8", 0.8),
        ("3 m", 3),
        ("3M", 3),
        ("4 metres", 4),
        ("250 cm", 2.5),
        ("ca. 3m", 3),
        ("~2", 2),
        ("10 ft", 3.048),
        ("10'", 3.048),
        ("6'6\"", 1.9812),
        ("2-3", 2),
        ("10-12 ft", 3.048),
        ("4;2.5", 2.5),
        ("narrow", None),
        ("-2", None),
        ("2 lanes", None),
    ],
)
def test_lengths_are_read_as_people_type_them(text, length):
    assert metres(text) == pytest.approx(length)


@pytest.mark.parametrize(
    "properties",
    [
        {"highway": "path", "width": 3, "lit": None},
        {"tags": {"highway": "path", "width": "3"}},
        {"HIGHWAY": "path", "other_tags": '"width"=>"3"'},
    ],
)
def test_tags_are_found_wherever_an_exporter_puts_them(properties):
    assert tags_of(properties) == {"highway": "path", "width": "3"}


@pytest.mark.parametrize(
    ("text", "chosen", "width"),
    [
        ("highway=footway", None, 2),
        ("highway=footway", 5, 5),
        ("highway=footway width=3", 5, 3),
        ("highway=footway est_width=4", None, 4),
        ("highway=footway width=250", None, 2),
        ("highway=primary_link lanes=3", None, 9),
        ("highway=residential width=5 sidewalk=both", None, 9),
        ("highway=residential sidewalk:left=yes sidewalk:right=separate", None, 8),
    ],
)
def test_a_width_comes_from_the_tag_then_the_option_then_lanes_or_kind(text, chosen, width):
    (way,) = osm.classify(LINE, tags(text), chosen)
    assert way.width == width


@pytest.mark.parametrize(
    ("shape", "text", "parts"),
    [
        (RING, "highway=footway", ["floor line"]),
        (RING, "highway=pedestrian area=yes", ["floor area"]),
        (AREA, "highway=residential", ["floor line"]),
        (AREA, "highway=pedestrian", ["floor area"]),
        (AREA, "place=square barrier=fence", ["floor area", "barrier line"]),
        (AREA, "barrier=wall", ["barrier line"]),
        (AREA, "barrier=hedge area=yes", ["barrier area"]),
        (RING, "building=yes", ["building area"]),
        (AREA, "building=roof", ["left out area"]),
        (AREA, "natural=water", ["water area"]),
        (LINE, "railway=rail", ["verge line"]),
        (LINE, "railway=rail bridge=yes", ["left out line"]),
        (LINE, "railway=tram", ["left out line"]),
        (LINE, "waterway=stream tunnel=culvert", ["left out line"]),
        (LINE, "barrier=kerb", ["left out line"]),
        (LINE, "highway=motorway_link", ["left out line"]),
        (LINE, "highway=construction", ["left out line"]),
        (LINE, "highway=service access=private", ["left out line"]),
        (LINE, "highway=service access=private foot=yes", ["floor line"]),
        (LINE, "highway=cycleway foot=no", ["left out line"]),
        (LINE, "highway=footway indoor=yes", ["left out line"]),
        (LINE, "highway=steps level=0;-1", ["left out line"]),
    ],
)
def test_an_openstreetmap_feature_is_classified_by_its_tags(shape, text, parts):
    found = osm.classify(shape, tags(text), None)
    assert [f"{part.kind} {'line' if part.is_line else 'area'}" for part in found] == parts


@pytest.mark.parametrize(
    ("shape", "properties", "meaning"),
    [
        (LINE, {"name": "North exit"}, "exit"),
        (LINE, {"name": "Exit 3 to the car park"}, "exit"),
        (Point(0, 0), {"name": "Exit Mill Road"}, "exit"),
        (LINE, {"exit": True, "name": "A"}, "exit"),
        (AREA, {"name": "Exit hall"}, None),
        (LINE, {"name": "Wall Street"}, "way"),
        (AREA, {"Type": "Obstacles", "name": "Exit sign"}, "obstacle"),
        (AREA, {"kind": "building_2"}, "obstacle"),
        (AREA, {"walkable": False}, "obstacle"),
    ],
)
def test_a_drawn_feature_is_what_its_last_noun_says(shape, properties, meaning):
    assert drawn.guessed(shape, tags_of(properties)) == meaning
