"""Floors, gates and exits from GeoJSON maps.

The maps are drawn here in metres. One that is given a `place` is put on the globe along geodesics.
"""

from pathlib import Path

import numpy as np
import pytest
import shapely
from shapely import LineString, Point, affinity, box

import gpucrowd
from gpucrowd import limits
from gpucrowd.importing.maps import read_map, reader
from gpucrowd.importing.options import Options
from gpucrowd.scene.messages import Where
from tests.needs import need_module
from tests.scene.rooms import refusal
from tests.scene.test_geojson import collection, on_ground

pyproj = need_module("pyproj")

DRAWINGS = Path(__file__).parents[3] / "shared" / "data" / "drawings"
HAMBURG = (10.0, 53.55)


def way(*points, **tags):
    return LineString(points), {"highway": "footway", "width": "4"} | tags


def street(**tags):
    return way((-100, 0), (0, 0), (100, 0), **tags)


TOWN = [
    way((-150, 0), (0, 0), (60, 0), (150, 0), highway="residential", width="8", name="High St"),
    way((0, -120), (0, 0), (0, 120), highway="pedestrian", width="6", name="Mill Lane"),
    way((60, 0), (60, 30), name="Blind Alley"),
    (box(-40, 4, -3, 40), {"highway": "pedestrian", "area": "yes"}),
    (box(-30, 15, -20, 25), {"building": "yes"}),
]
# The two streets, the alley and the square, less the building. Overlaps are counted once.
TOWN_AREA = 300 * 8 + 232 * 6 + 26 * 4 + 37 * 36 - 100


@pytest.fixture
def write(tmp_path):
    def write(features, place=None, name="map.geojson", **members):
        if place:
            features = [(on_ground(shape, *place), tags) for shape, tags in features]
        (tmp_path / name).write_bytes(collection(*features, **members))
        return tmp_path / name

    return write


@pytest.fixture
def read(write):
    return lambda features, place=None, **options: draft_of(write(features, place), **options)


def draft_of(*paths, **options):
    return read_map(paths, Options(**options), Where("map.geojson"))


def floor(draft):
    return draft.levels[0].floor


def joined(draft, a, b):
    """Whether one can walk between two points."""
    return any(piece.covers(shapely.MultiPoint([a, b])) for piece in floor(draft).geoms)


def width_at(draft, x):
    return (floor(draft) & LineString([(x, -20), (x, 20)])).length


def doubts(draft):
    return "\n".join(each.text for each in draft.doubts)


def exits(draft):
    return sorted((each.name, round(each.shape.length)) for each in draft.exits)


TOWN_EXITS = [("High St", 8)] * 2 + [("Mill Lane", 6)] * 2


@pytest.mark.parametrize(
    ("place", "zone", "turn", "mirror"),
    [
        (HAMBURG, "EPSG:32632", 0, 1),
        ((-78.5, -0.0001), "EPSG:32717", 17, 1),
        ((151.2, -33.9), "EPSG:32756", 45, -1),
        ((12.0003, 48.0), "EPSG:32633", 123, -1),
        ((179.9998, -16.8), "EPSG:32760", 200, 1),
        ((15.6, 78.2), "EPSG:32633", 290, -1),
    ],
)
def test_a_town_has_its_true_size_and_its_exits_anywhere(read, place, zone, turn, mirror):
    town = [
        (affinity.rotate(affinity.scale(shape, mirror, origin=(0, 0)), turn, (0, 0)), tags)
        for shape, tags in TOWN
    ]
    draft = read(town, place)
    assert draft.projection == zone
    assert floor(draft).area == pytest.approx(TOWN_AREA, rel=0.003)
    assert exits(draft) == TOWN_EXITS
    a, b = (each.shape.centroid for each in draft.exits if each.name == "High St")
    assert a.distance(b) == pytest.approx(300, rel=0.002)
    assert not draft.doubts


def test_an_imported_town_passes_check_and_empties(write, tmp_path):
    fence = (LineString([(-2, 60), (0, 60), (2, 60)]), {"barrier": "fence"})
    gate = (Point(100, 0), {"barrier": "gate", "name": "Toll"})
    path = write([*TOWN, fence, gate], HAMBURG)
    imported = gpucrowd.import_plan(path, tmp_path / "town.toml", density=0.005)
    assert imported.ok
    assert (imported.exits, imported.doors) == (4, 1)
    scene = gpucrowd.load_scene(imported.scene)
    assert gpucrowd.Simulation(scene, backend="cpu").run().evacuation_time < 200


@pytest.mark.parametrize("code", [3857, 25832, 31467])
def test_a_file_that_names_its_coordinate_system_is_reprojected(write, code):
    to_grid = pyproj.Transformer.from_crs(4326, code, always_xy=True).transform
    town = [
        (shapely.transform(on_ground(shape, *HAMBURG), to_grid, interleaved=False), tags)
        for shape, tags in TOWN
    ]
    crs = {"type": "name", "properties": {"name": f"urn:ogc:def:crs:EPSG::{code}"}}
    assert floor(draft_of(write(town, crs=crs))).area == pytest.approx(TOWN_AREA, rel=0.003)


def test_a_file_in_other_units_is_scaled_and_not_projected(read):
    draft = read([(box(0, 0, 1000, 500), {})], units="ft")
    assert (draft.projection, floor(draft).bounds) == (None, (0, 0, 304.8, 152.4))


def test_a_chosen_projection_must_be_true_to_scale(read):
    assert read(TOWN, HAMBURG, projection="EPSG:25832").projection == "EPSG:25832"
    assert "off scale" in refusal(read, TOWN, HAMBURG, projection="EPSG:3857")


def test_the_order_of_files_and_features_makes_no_difference(write):
    whole = write(TOWN, HAMBURG, copyright="© Somebody")
    ways, rest = write(TOWN[2::-1], HAMBURG, "a.json"), write(TOWN[3:], HAMBURG, "b.json")
    one, other = draft_of(whole), draft_of(rest, ways, whole)
    assert one == other
    assert one.credit == "© Somebody"


def test_features_with_ids_are_credited_to_openstreetmap(read):
    assert "OpenStreetMap" in read([street(osm_id="12")]).credit


def test_ways_that_stick_out_unevenly_leave_the_map_but_a_cul_de_sac_does_not(read):
    grid = [way((x, -60 - abs(x)), (x, 70 + x / 2 + 60), name="out") for x in (-50, 0, 50)]
    grid += [way((-90 - y, y), (200 + y, y), name="out") for y in (-30, 30)]
    draft = read([*grid, way((20, -30), (20, 0), name="close")])
    assert {name for name, _ in exits(draft)} == {"out"}
    assert len(draft.exits) == 10


def test_a_map_that_was_cut_to_a_box_has_exits_only_on_the_box(read):
    grid = [way((x, -100), (x, 100), name="out") for x in (-50, 0, 50)]
    grid += [way((-100, y), (100, y), name="out") for y in (-50, 0, 50)]
    assert exits(read([*grid, way((25, 50), (25, 90), name="close")])) == [("out", 4)] * 12


@pytest.mark.parametrize(
    "stop",
    [
        (box(100, -10, 120, 10), {"building": "yes"}),
        (Point(100, 0), {"noexit": "yes"}),
        way((100, 0), (130, 0), access="private"),
    ],
)
def test_a_way_that_plainly_stops_is_no_exit(read, stop):
    assert [each.shape.centroid.x for each in read([street(), stop]).exits] == [-100]


def test_a_site_with_no_way_out_is_returned_whole(read):
    draft = read([(box(0, 0, 200, 50), {}), (box(300, 0, 320, 20), {})])
    assert (draft.exits, floor(draft).area) == ([], 10_400)


def test_open_and_shut_take_metres_or_degrees(read):
    draft = read(TOWN, HAMBURG)
    end = next(each for each in draft.exits if each.name == "High St").shape.centroid
    alley = on_ground(Point(60, 31), *HAMBURG)
    square = on_ground(Point(-41, 20), *HAMBURG)
    changed = read(TOWN, HAMBURG, shut=[end.coords[0]] * 2, open=[*alley.coords, *square.coords])
    assert exits(changed) == [("Blind Alley", 4), ("High St", 3), *TOWN_EXITS[1:]]
    assert "no exit or gate within 25 m" in refusal(read, TOWN, shut=[(500, 500)])
    assert "--open: the floor's edge is" in refusal(read, TOWN, open=[(500, 500)])


FENCE = (LineString([(0, -30), (0, 0), (0, 30)]), {"barrier": "fence"})


@pytest.mark.parametrize("fence", [[FENCE], []])
@pytest.mark.parametrize(
    ("tags", "options", "width"),
    [
        ({"width": "1.2"}, {}, 1.2),
        ({}, {}, 3),
        ({"access": "private"}, {}, 0),
        ({"locked": "yes"}, {"open": [(0, 1)]}, 3),
        ({}, {"shut": [(1, 0)]}, 0),
    ],
)
def test_a_gate_is_as_wide_as_it_says_or_shut(read, fence, tags, options, width):
    draft = read([street(), *fence, (Point(0, 0), {"barrier": "gate"} | tags)], **options)
    assert width_at(draft, 0) == pytest.approx(width, abs=0.02)
    assert [door.shape.length for door in draft.doors] == [pytest.approx(width)] * bool(width)
    assert (len(draft.exits), doubts(draft)) == (2, "")


def test_a_shut_gate_in_the_open_is_a_doubt(read):
    square = (box(-20, -20, 20, 20), {"place": "square"})
    draft = read([street(), square, (Point(0, 0), {"barrier": "gate", "access": "no"})])
    assert "can walk round 1 shut gate" in doubts(draft)


def test_a_fence_opens_only_where_it_shares_a_node_with_the_way(read):
    assert width_at(read([street(), FENCE]), 0) == pytest.approx(4)
    draft = read([street(), (LineString([(9, -30), (9, 30)]), FENCE[1])])
    assert not joined(draft, (0, 0), (20, 0))
    assert "blocked in 1 place" in doubts(draft)
    assert draft.doubts[0].point.distance(Point(9, 0)) < 0.1


def test_bollards_narrow_a_way_and_leave_no_slot_to_stick_in(read):
    draft = read([street(), *((Point(0, y), {"barrier": "bollard"}) for y in (0, 1.6))])
    # Each bollard takes 0.2 m, and the second also the 0.3 m between it and the way's edge.
    assert width_at(draft, 0) == pytest.approx(4 - 0.2 - 0.5)
    assert not draft.doubts


@pytest.mark.parametrize(
    ("obstacle", "through"),
    [
        ({"building": "yes"}, {"tunnel": "building_passage"}),
        ({"natural": "water"}, {"bridge": "yes", "layer": "1"}),
    ],
)
def test_only_a_passage_or_a_bridge_leads_through_an_obstacle(read, obstacle, through):
    block = (affinity.rotate(box(-10, -30, 10, 30), 30), obstacle)
    x = 10 / np.cos(np.radians(30))
    sides = [way((-100, 0), (-x, 0)), way((x, 0), (100, 0)), block]
    draft = read([*sides, way((-x, 0), (x, 0), **through)])
    assert floor(draft).area == pytest.approx(800, abs=0.5)
    assert not any(each.shape.covers(Point(0, 0)) for each in draft.traces)
    assert not draft.doubts
    draft = read([*sides, way((-x, 0), (x, 0))])
    assert not joined(draft, (-50, 0), (50, 0))
    assert "blocked" in doubts(draft)


def test_a_railway_cuts_a_square_except_at_a_crossing(read):
    rail = (LineString([(0, -90), (0, 0), (0, 90)]), {"railway": "rail"})
    draft = read([street(), rail, (box(-20, -20, 20, 20), {"place": "square"})])
    assert (width_at(draft, 0), width_at(draft, 5)) == (4, 40)


@pytest.mark.parametrize(
    ("tags", "keeps_street"),
    [
        ({"bridge": "yes", "width": "2"}, True),
        ({"bridge": "yes", "layer": "1", "width": "10"}, False),
        ({"tunnel": "yes", "layer": "-1", "width": "10"}, True),
        ({"layer": "-1", "width": "2"}, True),
        ({"level": "1", "width": "2"}, True),
    ],
)
@pytest.mark.parametrize("turn", [0, 60])
def test_ways_that_cross_at_different_heights_are_not_joined(read, tags, keeps_street, turn):
    over = [way((0, -80), (0, -30)), way((0, -30), (0, 30), **tags), way((0, 30), (0, 80))]
    draft = read([street(), *((affinity.rotate(s, turn, (0, 0)), t) for s, t in over)])
    south, north = (affinity.rotate(Point(0, y), turn, (0, 0)) for y in (-70, 70))
    assert not joined(draft, Point(-90, 0), north)
    assert joined(draft, (-90, 0), (90, 0)) == keeps_street
    assert joined(draft, south, north) != keeps_street
    (crossing,) = draft.doubts
    assert "different heights" in crossing.text
    assert crossing.point.distance(Point(0, 0)) < 1


def test_a_bridge_over_a_square_is_not_joined_to_it(read):
    over = [way((0, -80), (0, -30)), way((0, -30), (0, 30), bridge="yes"), way((0, 30), (0, 80))]
    draft = read([*over, (box(-20, -20, 20, 20), {"place": "square"})], open=[(-20, 0)])
    assert not joined(draft, (10, 0), (0, 70))
    assert "different heights" in doubts(draft)


def test_an_underpass_of_a_railway_stays(read):
    rail = (LineString([(0, -90), (0, 90)]), {"railway": "rail"})
    under = way((-10, 0), (10, 0), tunnel="yes", layer="-1")
    draft = read([way((-100, 0), (-10, 0)), under, way((10, 0), (100, 0)), rail])
    assert joined(draft, (-90, 0), (90, 0))


def test_steps_and_unreadable_widths_are_doubts(read):
    draft = read([street(width="wide"), way((0, 0), (0, 9), highway="steps")])
    assert "steps in 1 place became level floor" in doubts(draft)
    assert "the width of 1 way is no length" in doubts(draft)


def test_a_piece_with_no_exit_is_left_out_with_its_area(read):
    draft = read([*TOWN, (box(20, 20, 30, 30), {"place": "square"})])
    assert floor(draft).area == pytest.approx(TOWN_AREA)
    assert "left out 100 m² in 1 piece with no way to an exit, at (25, 25)" in draft.notices
    assert [each.shape.area for each in draft.traces if each.kind == "left out"] == [100]


def test_a_sidewalk_close_to_its_road_joins_it_and_a_sliver_goes(read):
    house = (box(-50, -1.6, 50, 1), {"building": "yes"})
    draft = read([street(), way((-100, 3.5), (100, 3.5), width="2"), house])
    assert (width_at(draft, 80), width_at(draft, 0)) == (6.5, 3.5)


def test_a_closed_way_that_is_exported_twice_is_a_line(read):
    area, tags = box(0, 0, 200, 50), {"highway": "footway"}
    draft = read([(LineString(area.exterior.coords), tags), (area, tags)])
    assert floor(draft).area == pytest.approx(1000, rel=0.01)


def test_a_drawn_site_keeps_its_obstacles_and_gets_its_exits_fitted(write):
    site = [
        (box(0, 0, 80, 50), {}),
        (box(30, 35, 50, 45), {"name": "Main stage", "power": "63 A"}),
        (LineString([(60, -1), (60, 51)]), {"type": "fence"}),
        (LineString([(60.3, 20), (60.2, 22)]), {"name": "Gate B"}),
        (LineString([(-0.7, 10), (0.4, 15)]), {"name": "West exit"}),
        (LineString([(10, 0.2), (14, 0.3)]), {"name": "Gate A"}),
        (Point(40, 51), {"kind": "exit", "name": "Top", "width": 2}),
    ]
    path = write(site, (-70.6, -33.4))
    draft = draft_of(path)
    assert floor(draft).area == pytest.approx(4000 - 200 - 4.8, rel=0.002)
    assert exits(draft) == [("Gate A", 4), ("Top", 2), ("West exit", 5)]
    assert [(door.name, round(door.shape.length)) for door in draft.doors] == [("Gate B", 2)]
    assert not draft.doubts


@pytest.mark.parametrize(
    ("feature", "text"),
    [
        ((box(10, 10, 20, 20), {"name": "Bühne"}), "1 polygon within another as floor"),
        ((LineString([(5, 0), (5, 40)]), {}), "1 line of unknown meaning"),
        ((Point(-9, 9), {"name": "exit"}), "left out 1 exit"),
    ],
)
def test_a_drawn_feature_that_is_not_understood_is_a_doubt(read, feature, text):
    assert text in doubts(read([(box(0, 0, 200, 50), {}), feature]))


def test_the_property_gpucrowd_overrules_the_tags(read):
    park = (box(-20, -20, 20, 20), {"leisure": "park"})
    assert width_at(read([street(), park]), 0) == 4
    assert width_at(read([street(), (park[0], park[1] | {"gpucrowd": "floor"})]), 0) == 40
    assert 'did you mean "floor"' in refusal(read, [(park[0], {"gpucrowd": "flor"})])


def test_a_lake_that_runs_on_for_miles_does_not_count_towards_the_extent(read):
    draft = read([street(), (box(-30_000, 1, 30_000, 9000), {"natural": "water"})], HAMBURG)
    assert len(draft.exits) == 2


def test_files_of_two_places_are_refused(write):
    paths = write(TOWN, HAMBURG), write(TOWN[4:], (10.1, 53.55), "houses.geojson")
    assert "houses.geojson: it lies 6," in refusal(draft_of, *paths)


@pytest.mark.parametrize(
    ("features", "place", "cause"),
    [
        ([], None, "no feature with a position"),
        (TOWN[4:], HAMBURG, "nothing to walk on: 1 obstacle, and no way or square"),
        ([street(access="no")], HAMBURG, "1 closed to people on foot"),
        ([(box(-33.9, 151.2, -33.89, 151.21), {})], None, "longitude must come first"),
        ([way((0, 0), (9000, 0))], HAMBURG, "m across; the limit is 8,000"),
        ([way((8, 50), (10, 51))], None, "m across; the limit is 8,000"),
        ([(box(0, 0, 3000, 3000), {})], HAMBURG, "the limit is 2,000,000"),
    ],
)
def test_a_map_is_refused_with_its_cause_before_any_floor_is_made(
    read, monkeypatch, features, place, cause
):
    monkeypatch.delattr(reader, "cut_out_obstacles")  # so an import that gets this far fails
    assert cause in refusal(read, features, place)


@pytest.mark.parametrize(
    ("limit", "what"), [("MAX_VERTICES", "vertices"), ("MAX_PLAN_BYTES", "bytes")]
)
def test_a_large_file_is_refused(read, monkeypatch, limit, what):
    monkeypatch.setattr(limits, limit, 10)
    assert what in refusal(read, TOWN)


@pytest.mark.skipif(not DRAWINGS.is_dir(), reason="the real map is absent")
def test_the_map_of_hamburg_keeps_its_bridge_and_leaves_by_its_streets():
    names = ("passable", "obstacles")
    draft = draft_of(*(DRAWINGS / f"jungfernstieg_{name}.geojson" for name in names))
    assert joined(draft, (565_800, 5_934_200), (566_100, 5_934_000))
    assert not floor(draft).covers(Point(565_780, 5_934_130))  # the Kleine Alster
    assert {"Jungfernstieg", "Mönckebergstraße", "Alter Wall"} <= {
        each.name for each in draft.exits
    }
    assert "openstreetmap.org" in draft.credit
