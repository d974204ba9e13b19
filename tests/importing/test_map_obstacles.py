"""What must stop people on a map, and what must not become an exit."""

import pytest
from shapely import LineString, Point, box

from tests.importing.test_maps import doubts, draft_of, floor, joined, street, way, width_at
from tests.scene.test_geojson import collection

WEST, EAST = (-20, 10), (20, 10)
SQUARE = box(-50, -30, 50, 30), {"highway": "pedestrian", "area": "yes"}
FENCE = LineString([(0, -30), (0, 0), (0, 10), (0, 30)]), {"barrier": "fence"}
BLOCK = box(-5, 5, 5, 20)
SITE = [(SQUARE[0], {"name": "Site"}), (LineString([(50, -2), (50, 2)]), {"name": "Exit"})]


@pytest.fixture
def read(tmp_path):
    def read(*features):
        (tmp_path / "map.geojson").write_bytes(collection(*features))
        return draft_of(tmp_path / "map.geojson")

    return read


def exits_at(draft):
    return sorted(round(each.shape.centroid.x) for each in draft.exits)


@pytest.mark.parametrize(
    "feature",
    [
        (BLOCK, {"building:part": "yes"}),
        (BLOCK, {"building": "yes", "min_height": "0,5"}),
        (LineString([(-5, 30), (-5, 5), (5, 5), (5, 30)]), {"building": "yes"}),
        (LineString([(-5, 30), (-5, 5), (5, 5), (5, 30)]), {"natural": "water"}),
    ],
)
def test_people_cross_no_part_of_a_building_and_no_outline_that_was_cut(read, feature):
    assert not floor(read(street(), SQUARE, feature)).covers(LineString([WEST, EAST]))


def test_a_kiosk_under_a_roof_stays(read):
    roofed = SQUARE[0], SQUARE[1] | {"covered": "yes"}
    assert not floor(read(street(), roofed, (BLOCK, {"building": "kiosk"}))).covers(Point(0, 10))


def test_a_building_that_only_its_layer_puts_underground_is_doubted(read):
    draft = read(street(), SQUARE, (BLOCK, {"building": "yes", "layer": "-1"}))
    assert "walk over 1 building" in doubts(draft)


@pytest.mark.parametrize(
    "features",
    [
        [way((-30, 20), (30, 20), layer="1"), FENCE],
        [way((-30, 20), (30, 20), tunnel="building_passage", layer="-1"), FENCE],
        [way((-20, 10), (0, 10), (-20, 20)), way((-20, 5), (0, 10)), FENCE],
        [way(WEST, (-1, 10), covered="yes", width="6"), (box(-1, -30, 1, 30), {"building": "yes"})],
        [
            (LineString([(-5, 10), (3.5, 10)]), {"man_made": "pier", "width": "4"}),
            (box(-5, -30, 5, 30), {"natural": "water"}),
        ],
    ],
)
def test_a_way_that_does_not_pass_an_obstacle_does_not_open_it(read, features):
    draft = read(street(), SQUARE, (Point(0, 0), {"barrier": "gate", "locked": "yes"}), *features)
    assert floor(draft).covers(Point(WEST)) and not joined(draft, WEST, EAST)


def test_a_passage_that_ends_just_within_its_building_leads_on(read):
    passage = way((-10, 0), (4.5, 0), tunnel="building_passage")
    ways = way((-100, 0), (-10, 0)), passage, way((4.5, 0), (100, 0))
    assert joined(read(*ways, (box(-5, -9, 5, 9), {"building": "yes"})), (-20, 0), (20, 0))


def test_a_gate_at_the_foot_of_a_bridge_keeps_its_width(read):
    ways = way((-100, 0), (0, 0)), way((0, 0), (100, 0), bridge="yes")
    draft = read(*ways, FENCE, (Point(0, 0), {"barrier": "gate", "width": "1"}))
    assert width_at(draft, 0) == pytest.approx(1, abs=0.02)


def test_a_locked_gate_that_is_mapped_as_a_line_is_shut(read):
    gate = LineString([(0, -2), (0, 2)]), {"barrier": "gate", "locked": "yes"}
    assert not joined(read(street(), gate), (-20, 0), (20, 0))


PLAZA = box(80, -10, 110, 10), SQUARE[1]


@pytest.mark.parametrize(
    "features",
    [
        [(Point(100, 0), {"barrier": "gate", "locked": "yes"})],
        [(LineString([(100, -30), (100, 30)]), {"barrier": "fence"})],
        [(LineString([(100, -30), (100, 30)]), {"natural": "coastline"})],
        [PLAZA, (LineString([(110, -30), (110, 30)]), {"barrier": "fence"})],
        [PLAZA, (box(110, -50, 160, 50), {"natural": "water"})],
    ],
)
def test_no_exit_leads_through_a_fence_or_a_shut_gate_or_into_water(read, features):
    assert exits_at(read(street(), *features)) == [-100]


@pytest.mark.parametrize("value", [0.0, "N", "none", "North"])
def test_a_polygon_whose_exit_property_is_not_true_is_no_exit(read, value):
    draft = read(*SITE, (BLOCK, {"name": "Stage", "exit": value}))
    assert exits_at(draft) == [50] and not floor(draft).covers(Point(0, 10))


def test_an_exit_route_is_no_exit(read):
    assert exits_at(read(*SITE, (LineString([(0, 0), (40, 0)]), {"name": "Exit route"}))) == [50]


@pytest.mark.parametrize("door", [LineString([(0, -1), (0, 1)]), Point(0.3, 0)])
def test_a_door_opens_a_wall_that_is_a_polygon_and_is_no_exit(read, door):
    wall = box(-0.3, -30, 0.3, 30), {"type": "wall"}
    draft = read(*SITE, wall, (door, {"type": "door", "width": 2}))
    assert exits_at(draft) == [50] and joined(draft, WEST, EAST)
    assert [each.shape.length for each in draft.doors] == [pytest.approx(2, abs=0.02)]


@pytest.mark.parametrize(
    ("properties", "is_open"),
    [
        ({"name": "West exit", "locked": True}, False),
        ({"gpucrowd": "exit", "access": "no"}, False),
        ({"name": "Exit B (closed)"}, False),
        ({"name": "Vehicle gate - no exit"}, False),
        ({"name": "Not an exit"}, False),
        ({"name": "West exit", "exit": False}, False),
        ({"name": "Entrance", "exit": False}, False),
        ({"name": "Exit No. 3", "locked": False}, True),
        ({"name": "Casino exit"}, True),
        ({"name": "No exit for cars", "gpucrowd": "exit"}, True),
    ],
)
def test_an_exit_that_is_shut_or_denied_lets_nobody_out(read, properties, is_open):
    draft = read(*SITE, (LineString([(-50, -2), (-50, 2)]), properties))
    assert exits_at(draft) == ([-50, 50] if is_open else [50])
    assert any("said to be no exit" in notice for notice in draft.notices) != is_open
    assert not doubts(draft)


def test_an_inner_gate_that_is_no_exit_is_still_open(read):
    gate = Point(0, 0), {"type": "gate", "exit": False}
    assert floor(read(*SITE, (FENCE[0], {"type": "fence"}), gate)).covers(Point(WEST))


@pytest.mark.parametrize("beside", [[], [(box(10, -5, 20, 5), {"name": "Tent"})]])
def test_an_exit_within_the_site_is_doubted(read, beside):
    draft = read(*SITE, *beside, (LineString([(10, -2), (10, 2)]), {"name": "Tent exit"}))
    assert 'the exit "Tent exit" lies within the site' in doubts(draft)
    (doubt,) = draft.doubts
    assert any(
        each.name == "Tent exit" and each.shape.dwithin(doubt.point, 0.01) for each in draft.exits
    )


def test_a_drawn_gate_that_is_locked_is_neither_an_opening_nor_an_exit(read):
    gates = [(Point(x, 0), {"type": "gate", "locked": True}) for x in (-50, 0)]
    draft = read(*SITE, (FENCE[0], {"type": "fence"}), *gates)
    assert exits_at(draft) == [50] and not floor(draft).covers(Point(WEST))


@pytest.mark.parametrize(
    ("shape", "properties"),
    [
        (BLOCK, {"name": "Stage area"}),
        (BLOCK, {"name": "Stage", "layer": "site"}),
        (FENCE[0], {"name": "Backstage boundary"}),
        (FENCE[0], {"name": "Heras", "width": 0.2}),
    ],
)
def test_what_is_guessed_to_be_floor_within_the_floor_is_doubted(read, shape, properties):
    assert "as floor" in doubts(read(*SITE, (shape, properties)))
    assert not doubts(read(*SITE, (shape, properties | {"gpucrowd": "floor"})))
