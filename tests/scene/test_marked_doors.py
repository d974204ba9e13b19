"""Inner doors that a GeoJSON plan file marks, and the scene's tables that refer to them."""

import math

import pytest
from shapely import LineString, box

import gpucrowd
from gpucrowd.scene.avoid import AvoidIndex
from gpucrowd.scene.builders import doors
from tests.scene.rooms import EAST, ROOM, notices, placed, refusal, room
from tests.scene.test_geojson import collection

FLOOR = ROOM - box(3, 1, 3.2, 8) - box(6, 0, 6.2, 7)
DOORS = {"hall": [(3.1, 0.05), (3.1, 1)], "back": [(6.1, 7), (6.1, 8)]}


def plan_file():
    marks = [(LineString(line), {"gpucrowd": "door", "name": name}) for name, line in DOORS.items()]
    return {"a.geojson": collection(FLOOR, *marks)}


def load(**keys):
    return room("a.geojson", files=plan_file(), **keys)


def closing(scene):
    return {door.name: door.closes_at for door in scene.plan.doors}


def test_a_plan_files_doors_join_the_scenes_own_with_no_notice():
    scene = load(doors=[{"shape": [(0, 4), (3, 4)]}], crowds=[{"count": 1, "avoid": "back"}])
    assert list(closing(scene)) == ["door-1", "hall", "back"]
    assert not scene.notices


def test_a_table_sets_the_schedule_of_a_marked_door_or_replaces_it():
    moved = [(6.2, 5), (10, 5)]
    scene = load(doors=[{"name": "hall", "closes_at": 9}, {"name": "back", "shape": moved}])
    assert closing(scene) == {"back": math.inf, "hall": 9}
    assert placed(scene, scene.plan.doors[0].line).hausdorff_distance(LineString(moved)) < 1e-6


def test_a_variant_shuts_a_marked_door_and_cannot_remove_it():
    scene = load(crowds=[{"count": 3, "area": box(0, 2, 2, 6)}])
    variant = scene.replace({"doors.hall.closes_at": 0})
    assert closing(variant) == {"hall": 0, "back": math.inf}
    assert gpucrowd.check(scene).ok and not gpucrowd.check(variant).ok
    assert closing(variant.replace({"doors.hall.closes_at": None})) == closing(scene)
    assert '"hall" of the plan file stays' in refusal(scene.replace, {"doors.hall": None})


def test_marked_doors_of_one_name_share_a_table_and_a_stage_but_each_can_differ():
    scene = gpucrowd.build_scene(
        {
            "levels": [{"name": "F", "repeat": 2, "storey_height": 3, "walkable": "a.geojson"}],
            "exits": [{"level": "F0", "shape": EAST}],
            "doors": [{"name": "hall", "service": 4}, {"name": "F1 hall", "max_flow": 2}],
            "crowds": [{"level": "F0", "count": 1, "journey": ["hall"]}],
        },
        plan_file(),
    )
    halls = [scene.plan.doors[k] for k in scene.crowds[0].journey[0]]
    assert [(each.service, each.max_flow) for each in halls] == [(4, math.inf), (None, 2)]
    variant = scene.replace({"doors.F0 back.service": 3})
    assert [each.name for each in variant.plan.service_points] == ["F0 hall", "F0 back"]


def test_a_door_with_no_shape_must_be_in_a_plan_file():
    assert 'did you mean "hall"?' in refusal(load, doors=[{"name": "halls", "closes_at": 0}])
    assert '"shape" is missing' in refusal(room, doors=[{"name": "hall"}])


def test_marked_doors_count_towards_the_limit(monkeypatch):
    monkeypatch.setattr(doors, "MAX_DOORS", 2)
    assert len(load().plan.doors) == 2
    assert "3 doors" in refusal(load, doors=[{"shape": [(0, 4), (3, 4)]}])


def test_a_marked_door_under_an_obstacle_is_skipped_or_refused_if_a_table_names_it():
    blocked = {"obstacles": [box(2.5, 0, 3.5, 1.5)]}
    assert 'door "hall": skipped this door' in notices(load(**blocked))
    assert "must cross a passage" in refusal(load, **blocked, doors=[{"name": "hall"}])


@pytest.mark.parametrize(
    ("changes", "shut"),
    [
        ({"doors.hall.closes_at": 0}, ["L0 hall", "L1 hall"]),
        ({"doors.L1 hall.closes_at": 0}, ["L1 hall"]),
        ({"doors.hall.closes_at": 0, "doors.hall.level": "L0"}, ["L0 hall"]),
    ],
)
def test_storeys_that_share_a_plan_file_have_doors_of_their_own(changes, shut):
    levels = [{"name": f"L{k}", "walkable": "a.geojson", "elevation": 3 * k} for k in (0, 1)]
    document = {"levels": levels, "exits": [{"level": "L0", "shape": EAST}]}
    scene = gpucrowd.build_scene(document, plan_file()).replace(changes)
    assert [name for name, time in closing(scene).items() if time == 0] == shut
    assert len(AvoidIndex(scene.plan).named(["back"])) == 2


def test_a_repeated_storey_repeats_its_marked_doors():
    level = {"name": "L", "walkable": "a.geojson", "repeat": 2, "storey_height": 3}
    document = {"levels": [level], "exits": [{"level": "L0", "shape": EAST}]}
    scene = gpucrowd.build_scene(document, plan_file()).replace({"doors.L1 hall.closes_at": 0})
    assert [name for name, time in closing(scene).items() if time == 0] == ["L1 hall"]
