"""A DXF layer of exits that holds several entrances, each of which becomes an exit."""

import dataclasses
import math

import pytest
from shapely import box

import gpucrowd
from gpucrowd.ensembles.studies.variants import list_variants
from gpucrowd.scene.avoid import AvoidIndex
from tests.scene.rooms import notices, refusal, room
from tests.scene.sketches import Sketch, warning_places

LAYER = {"name": "way", "shape": {"file": "a.dxf", "layers": ["Entrance"]}}
NAMES = ["way-1", "way-2", "way-3", "way-4"]


def sketch():
    """A room with four entrances: from west to east they are 1, 1.2, 1.5 and 2 m wide."""
    drawn = Sketch().lines([(10, 3), (10, 4), (10, 5)], "Entrance")
    drawn.lines([(0, 3), (0, 4)], "Entrance").lines([(6, 8), (7.5, 8)], "Entrance")
    return drawn.outline(box(3, -0.5, 4.2, 0), "Entrance")


def load(table=None, files=None, **keys):
    return room(files=sketch().files() | (files or {}), exits=[LAYER | (table or {})], **keys)


def closing(scene):
    return {gate.name: gate.closes_at for gate in scene.plan.exits}


def test_a_layers_entrances_are_exits_of_their_own_with_its_schedule():
    scene = load({"closes_at": 90})
    assert closing(scene) == dict.fromkeys(NAMES, 90)
    assert [gate.width for gate in scene.plan.exits] == [1, 1.2, 1.5, 2]
    assert AvoidIndex(scene.plan).named(["way"]) == {0, 1, 2, 3}


def test_a_variant_sets_all_entrances_by_the_layers_name_or_one_by_its_own():
    scene = load().replace({"exits.way-2.closes_at": 0})
    assert list(closing(scene).values()) == [math.inf, 0, math.inf, math.inf]
    for key in "exits.way.closes_at", "exits.0.closes_at":
        assert list(closing(scene.replace({key: 9})).values()) == [9, 0, 9, 9]
    assert "closes_at = 0" in refusal(load().replace, {"exits.way-2": None})
    assert 'did you mean "way-' in refusal(
        room, files=scene.files, exits=[LAYER, {"name": "way-5"}]
    )


@pytest.mark.parametrize(
    "keys",
    [
        {"table": {"max_flow": 1}},
        {"table": {"service": 5}},
        {"crowds": [{"count": 1, "exit": "way"}]},
        {"crowds": [{"people": {"id": [1], "x": [1], "y": [1], "exit": ["way"]}}]},
        {"crowds": [{"people": "p.csv"}], "files": {"p.csv": b"id,x,y,exit\n1,1,1,Way\n"}},
        {"crowds": [{"people": "p.csv"}], "files": {"p.csv": b"Staff\nid,x,y,exit\n1,1,1,way\n"}},
    ],
)
def test_entrances_stay_one_exit_where_the_scene_uses_them_as_one(keys):
    scene = load(**keys)
    assert list(closing(scene)) == ["way"] and "4 entrances are one exit" in notices(scene)
    assert "cannot be set apart" in refusal(
        room,
        files=scene.files,
        exits=[*scene.document["exits"], {"name": "way-1"}],
        crowds=scene.document.get("crowds", []),
    )


def test_people_can_be_assigned_to_one_entrance():
    files = {"p.csv": b"id,x,y,exit\n1,1,1,way-2\n"}
    scene = load(files=files, crowds=[{"people": "p.csv"}, {"count": 1, "exit": "way-3"}])
    assert (list(closing(scene)), scene.crowds[1].exit) == (NAMES, 2)


def test_a_shape_off_the_floor_is_reported_and_makes_no_exit():
    scene = room(files=sketch().lines([(20, 0), (20, 2)], "Entrance").files(), exits=[LAYER])
    assert (list(closing(scene)), warning_places(scene)) == (NAMES, [("exit", 20, 1)])


def test_a_run_resumes_on_its_recorded_plan_even_if_the_drawing_now_reads_differently(tmp_path):
    """`then` stands for an older release's reading of the document of `now`.

    Its plan has the whole layer as one exit, and lacks the wall across the source.
    """
    files = sketch().lines([(1, 5), (9, 5)]).files()
    walkable = {"file": "a.dxf", "layers": ["Floor"]}
    tables = {"files": files, "sources": [{"area": box(1, 3, 9, 7), "count": 200, "rate": 5}]}
    now = room(walkable | {"obstacle_layers": ["Walls"]}, exits=[LAYER], **tables)
    then = room(walkable, exits=[LAYER | {"max_flow": 9}], **tables)
    then = dataclasses.replace(then, document=now.document)
    whole = gpucrowd.Simulation(then, backend="cpu").run(max_time=8)
    for given in None, now:
        gpucrowd.Simulation(then, backend="cpu").run(tmp_path / "run.h5", max_time=3)
        resumed = gpucrowd.resume(tmp_path / "run.h5", given, max_time=8)
        assert resumed.exit_time.tobytes() == whole.exit_time.tobytes()
        assert resumed.evacuated > 5 and list(resumed.summary()["exits"]) == ["way"]


def test_a_study_does_not_reuse_runs_for_which_the_drawing_was_read_otherwise():
    now = load()
    then = dataclasses.replace(now, plan=load({"max_flow": 9}).plan)
    first, second = list_variants([now, then], {})
    assert first.key != second.key
