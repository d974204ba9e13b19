"""The forms in which a shape can be given, and the repairs that are made to it."""

import json

import pytest
import shapely
from shapely import MultiPolygon, box
from shapely.affinity import rotate, translate

from tests.scene.rooms import ROOM, notices, placed, refusal, room, walkable


def geojson(*shapes, **members):
    features = [{"type": "Feature", "geometry": s and s.__geo_interface__} for s in shapes]
    content = {"type": "FeatureCollection", "features": features, **members}
    return {"plan.geojson": json.dumps(content).encode()}


@pytest.mark.parametrize(
    ("shape", "files"),
    [
        ([[0, 0], [10, 0], [10, 8], [0, 8]], {}),
        ("polygon z ((0 0 1, 10 0 1, 10 8 1, 0 8 1, 0 0 1))", {}),
        ("LINESTRING (0 0, 10 0, 10 8, 0 8, 0 0)", {}),
        (shapely.GeometryCollection([box(0, 0, 6, 8), box(4, 0, 10, 8)]), {}),
        ("plan.geojson", geojson(box(0, 0, 5, 8), None, box(5, 0, 10, 8))),
        ("PLAN.JSON", {"PLAN.JSON": shapely.to_geojson(ROOM).encode()}),
        ({"file": "a.wkt", "units": "cm"}, {"a.wkt": box(0, 0, 1000, 800).wkt.encode()}),
    ],
)
def test_every_form_of_shape_gives_the_same_room(shape, files):
    assert walkable(room(shape, files=files)).equals(ROOM)


def test_geojson_that_is_not_in_true_metres_is_refused():
    degrees = geojson(box(13.37, 52.51, 13.38, 52.52))
    assert "longitude and latitude" in refusal(room, "plan.geojson", files=degrees)
    mercator = geojson(ROOM, crs={"properties": {"name": "urn:ogc:def:crs:EPSG::3857"}})
    assert "Web Mercator" in refusal(room, "plan.geojson", files=mercator)


@pytest.mark.parametrize("text", [b"{", b"[1]", b'{"type": "Polygon", "coordinates": [[1]]}'])
def test_damaged_geojson_is_refused(text):
    assert "plan.geojson: not valid" in refusal(room, "plan.geojson", files={"plan.geojson": text})


def test_jupedsims_five_collections_bring_exits_and_start_areas():
    members = [ROOM.wkt, box(9.5, 3, 10, 4).wkt, box(1, 1, 3, 3).wkt, "POINT (5 5)", "POINT (1 1)"]
    text = f"GEOMETRYCOLLECTION ({', '.join(f'GEOMETRYCOLLECTION ({m})' for m in members)})"
    crowds = [{"area": "a.wkt", "count": 3}]
    scene = room("a.wkt", None, files={"a.wkt": text.encode()}, crowds=crowds)
    assert placed(scene, scene.plan.exits[0].area).equals(box(9.5, 3, 10, 4))
    assert placed(scene, scene.crowds[0].area).equals(box(1, 1, 3, 3))
    assert "waypoints and journeys" in notices(scene)
    assert "no head count" in notices(room(text, None))


def test_obstacles_that_share_an_edge_become_one():
    scene = room(obstacles=[box(2, 2, 4, 4), box(4, 2, 6, 4)])
    assert walkable(scene).equals(ROOM - box(2, 2, 6, 4))


def test_a_crack_between_obstacles_or_along_a_wall_is_filled():
    scene = room(obstacles=[box(2, 0.001, 4, 4), box(4.001, 2, 6, 4)])
    (area,) = walkable(scene).geoms
    assert not area.interiors
    assert (area ^ (ROOM - box(2, 0, 4, 4) - box(4, 2, 6, 4))).area < 1e-4
    assert "filled 2 cracks under 5 mm wide" in notices(scene)


@pytest.mark.parametrize("back", [[(2, 4)], [(6, 4), (1, 4), (1, 0)]], ids=["island", "pier"])
@pytest.mark.parametrize(("opening", "filled"), [(0.05, True), (3, False)])
def test_the_tip_of_a_thin_wedge_along_a_wall_is_a_crack(back, opening, filled):
    scene = room(obstacles=[shapely.Polygon([(2, 0), (6, opening), *back])])
    assert ("filled 1 crack" in notices(scene)) == filled


def test_crowds_that_share_an_area_each_get_its_notices():
    bow_tie = [(1, 1), (5, 5), (5, 1), (1, 5)]
    scene = room(crowds=[{"area": area, "count": 2} for area in [bow_tie, box(6, 1, 8, 3)] * 2])
    assert [crowd.area.area for crowd in scene.crowds] == [8, 4, 8, 4]
    assert [("crowds[0]" in each, "crowds[2]" in each) for each in scene.notices] == [
        (True, False),
        (False, True),
    ]


def test_a_bow_tie_is_repaired_with_its_position():
    scene = room([(0, 0), (10, 8), (10, 0), (0, 8)])
    assert walkable(scene).area == 40
    assert "repaired an outline (self-intersection) near (5.00, 4.00)" in notices(scene)


@pytest.mark.parametrize("angle", [0, 17])
def test_two_rooms_1_mm_apart_are_joined_with_a_notice(angle):
    def turn(shape):
        return rotate(shape, angle, origin=(5, 4))

    def rooms(gap):
        parts = MultiPolygon([box(0, 0, 5, 8), box(5 + gap, 0, 10, 8)])
        return room(turn(parts), turn(shapely.LineString([(10, 3), (10, 4)])))

    scene = rooms(0.001)
    assert (walkable(scene) ^ turn(ROOM)).area < 1e-4
    assert [len(part.interiors) for part in walkable(scene).geoms] == [0]
    assert "closed 1 gap under 5 mm wide between its parts, near (5.00, 4.00)" in notices(scene)
    assert len(walkable(rooms(0.05)).geoms) == 2


def test_a_thin_obstacle_stays_a_wall_and_a_line_becomes_one():
    assert len(walkable(room(obstacles=[box(5, 0, 5.001, 8)])).geoms) == 2
    assert walkable(room(obstacles=[[(5, 0), (5, 4)]])).area == pytest.approx(80 - 4 * 0.05)


def test_scraps_and_stray_obstacles_are_reported():
    scene = room(obstacles=[box(0.01, 0, 1, 8), box(20, 20, 22, 22)])
    assert walkable(scene).equals(box(1, 0, 10, 8))
    assert "dropped 1 scrap" in notices(scene)
    assert "1 obstacle outside the walkable area, near (21.00, 21.00)" in notices(scene)
    assert "nothing walkable" in refusal(room, obstacles=[ROOM])


def test_a_plan_at_utm_coordinates_has_exactly_the_local_geometry_of_one_at_the_origin():
    def plan(x, y):
        def move(shape):
            turned = shapely.set_precision(rotate(shape, 31, origin=(0, 0)), 1e-6)
            return translate(turned, x, y)

        door = shapely.LineString([(10.04, 3), (10.02, 4)])
        return room(move(ROOM), move(door), [move(box(8, 6, 12, 7))]).plan

    near, far = plan(0, 0), plan(691_234.567, 5_600_000)
    assert (near.floors, near.exits) == (far.floors, far.exits)
    assert far.origin == pytest.approx(
        (near.origin[0] + 691_234.567, near.origin[1] + 5.6e6), 1e-14
    )


def test_a_fault_at_utm_coordinates_is_reported_in_them():
    plan, door = translate(ROOM, 0, 5.6e6), [(11, 5_600_003), (11, 5_600_004)]
    assert "near (11.00, 5600003.50)" in refusal(room, plan, door)
