import pytest

import gpucrowd
from gpucrowd.ensembles.studies.variants import list_variants, parse_variants
from tests.results.recording.rooms import write_room


@pytest.fixture
def scene(tmp_path):
    return gpucrowd.load_scene(write_room(tmp_path))


@pytest.mark.parametrize(
    ("text", "name", "changes"),
    [
        ("model.vision=0", "model.vision=0", {"model.vision": 0}),
        ("no groups : a.b = 0,c=1.5", "no groups", {"a.b": 0, "c": 1.5}),
        (
            "x: model.preset=design, exits.St John's=none",
            "x",
            {"model.preset": "design", "exits.St John's": None},
        ),
        (
            "x: a={ uniform = [1, 2] }, b=[[0, 1], [2, 3]]",
            "x",
            {"a": {"uniform": [1, 2]}, "b": [[0, 1], [2, 3]]},
        ),
        (
            "x: a=LINESTRING (0 0, 1 1), b='c, d: e=('",
            "x",
            {"a": "LINESTRING (0 0, 1 1)", "b": "c, d: e=("},
        ),
    ],
)
def test_variants_are_parsed_from_the_command_line(text, name, changes):
    assert parse_variants([text]) == {name: changes}


@pytest.mark.parametrize("text", ["", "x:", "a", "a=", "a=1,5", "a=1, a=2"])
def test_a_setting_that_is_not_a_new_key_with_a_value_is_refused(text):
    with pytest.raises(gpucrowd.InputError, match="KEY=VALUE"):
        parse_variants([text])


def test_each_variant_is_set_against_its_scene_and_each_scene_against_the_first(scene):
    listed = list_variants(
        [scene, scene.replace({"name": "Other"}), scene], {"v": {"model.vision": 0}}
    )
    assert [each.against for each in listed] == [None, 0, 0, 2, 0, 4]
    assert listed[3].title == "Other: v" and listed[3].scene.model.vision == 0
    assert len({each.title for each in listed}) == 6


def test_only_what_bears_on_the_motion_makes_a_new_key(scene):
    same = {"name": "New", "limits.waiting_time": 5, "simulation.fps": 1, "simulation.max_time": 9}
    other = [{"model.vision": 0}, {"crowds.0.count": 41}, {"simulation.dt": 0.02}]
    listed = list_variants([scene], {str(changes): changes for changes in [same, *other]})
    assert listed[0].key == listed[1].key and len({each.key for each in listed}) == 4
