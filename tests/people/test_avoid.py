"""The keys `route` and `avoid`, from the scene to the population and the run file."""

import re

import numpy as np
import pytest

import gpucrowd
from gpucrowd import InputError
from gpucrowd.ensembles.studies.variants import parse_variants
from gpucrowd.people import populate
from tests.results.analysis.pages import Page


def flight(name, y):
    return {
        "name": name,
        "lower": {"level": "ground", "edge": [[4, y], [4, y + 2]]},
        "upper": {"level": "gallery", "edge": [[10, y], [10, y + 2]]},
    }


BUILDING = {
    "levels": [
        {"name": "ground", "walkable": [[0, 0], [16, 0], [16, 10], [0, 10]]},
        {"name": "gallery", "elevation": 2, "walkable": [[10, 0], [16, 0], [16, 10], [10, 10]]},
    ],
    "stairs": [flight("south stairs", 1), flight("north stairs", 7)],
    "ramps": [flight("slope", 4)],
    "exits": [
        {"name": "west", "level": "ground", "shape": [[0, 4], [0, 6]]},
        {"name": "east", "level": "ground", "shape": [[16, 4], [16, 6]]},
    ],
    "doors": [{"name": "staff door", "level": "ground", "shape": [[13, 0], [13, 10]]}],
    "profiles": {"pram": {"avoid": ["stairs"]}, "guest": {"avoid": ["east"]}},
}
# The columns of `Population.avoided` for BUILDING.
COLUMNS = [
    "west",
    "east",
    "staff door",
    "ground",
    "gallery",
    "south stairs",
    "north stairs",
    "slope",
]
STAIRS = {"south stairs", "north stairs"}
SOURCE = {"level": "ground", "area": [[1, 1], [3, 1], [3, 3]], "count": 5, "rate": 1}


def building(*crowds, **keys):
    crowds = [{"level": "gallery"} | ({} if "people" in c else {"count": 10}) | c for c in crowds]
    return gpucrowd.build_scene(BUILDING | {"crowds": crowds} | keys, {}, label="hall.toml")


def listed(**columns):
    return {"people": {"id": ["Ann", "Bo", "Cy"], "x": [11, 12, 13], "y": [5, 5, 5]} | columns}


def avoided(scene):
    """For each person, the names of what they avoid."""
    people = populate(scene, 0)
    assert people.avoid.dtype == np.int32 and people.avoided.dtype == bool
    assert not people.avoided[0].any()
    assert len(np.unique(people.avoided, axis=0)) == len(people.avoided)
    return [set(np.array(COLUMNS)[row].tolist()) for row in people.avoided[people.avoid]]


def test_people_take_the_quickest_route_unless_told_otherwise_whatever_their_exit():
    crowds = {}, {"route": "shortest", "exit": "quickest"}, listed() | {"route": "shortest"}
    people = populate(building(*crowds, sources=[SOURCE | {"route": "shortest"}, SOURCE]), 0)
    assert people.shortest.dtype == bool
    assert people.shortest.tolist() == [False] * 10 + [True] * 18 + [False] * 5
    assert people.avoided.shape == (1, len(COLUMNS))


@pytest.mark.parametrize(
    ("avoid", "expected"),
    [
        (["east", "staff door", "slope"], {"east", "staff door", "slope"}),
        (["stairs"], STAIRS),
        ("north stairs", {"north stairs"}),
        (["escalators", "lifts"], set()),
        ([], set()),
    ],
)
def test_names_and_words_stand_for_exits_doors_and_flights(avoid, expected):
    scene = building({"avoid": avoid}, sources=[SOURCE | {"avoid": avoid}])
    assert avoided(scene) == [expected] * 15


def test_a_name_stands_for_everything_that_has_it():
    scene = building({"avoid": "east"}).replace({"doors.0.name": "east"})
    assert avoided(scene)[0] == {"east", "staff door"}
    scene = building({"avoid": "stairs"}).replace({"doors.0.name": "stairs"})
    assert avoided(scene)[0] == STAIRS | {"staff door"}


def test_a_raked_level_is_not_stairs():
    raked = {"levels.gallery.elevation": [[10, 0, 2], [10, 10, 2], [16, 0, 4]]}
    assert avoided(building({"avoid": "stairs"}).replace(raked))[0] == STAIRS


def test_a_person_avoids_both_the_crowds_list_and_the_profiles():
    mix = {"profile": {"pram": 3, "adult": 7}, "avoid": ["west"]}
    file = listed(profile=["pram", "", "adult"]) | {"profile": "guest", "avoid": ["slope"]}
    # The third crowd avoids the same as the prams of the first, so they must share a list.
    found = avoided(building(mix, file, {"avoid": [*STAIRS, "west"]}))
    assert sorted(found[:10], key=len) == [{"west"}] * 7 + [STAIRS | {"west"}] * 3
    assert found[10:13] == [STAIRS | {"slope"}, {"east", "slope"}, {"slope"}]


def test_a_built_in_profile_can_be_given_a_list():
    scene = building({"profile": "imo_crew"}, profiles={"imo_male_crew": {"avoid": "slope"}})
    assert sorted(avoided(scene), key=len) == [set()] * 5 + [{"slope"}] * 5


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"crowds.0.avoid": ["staf door"]}, r'crowds\[0\]: avoid: unknown .* mean "staff door"'),
        ({"sources.0.avoid": "lift"}, r'sources\[0\]: avoid: unknown .* mean "lifts"'),
        ({"profiles.unused.avoid": ["Stairs"]}, r'profiles.unused.avoid: unknown .* mean "stairs"'),
        ({"crowds.0.avoid": ["gallery"]}, '"gallery" is a level, .* avoid the flights'),
        ({"crowds.0.avoid": True}, "avoid: must be a name or a list of names"),
        ({"crowds.0.avoid": [["east"]]}, r"avoid\[0\]: must be a valid string"),
        ({"crowds.0.route": "nearest"}, "route: must be 'quickest' or 'shortest'"),
        ({"profiles.pram.route": "shortest"}, 'unknown key "route"'),
        ({"crowds.0.avoid": "east", "crowds.0.exit": "east"}, '"east", which it also avoids'),
    ],
)
def test_mistakes_are_refused_on_loading(changes, message):
    with pytest.raises(InputError, match=f"^hall.toml: .*{message}"):
        building({}, sources=[SOURCE]).replace(changes)


@pytest.mark.parametrize(
    ("crowd", "message"),
    [
        ({"exit": "east", "profile": {"adult": 999, "guest": 1}}, 'its profile "guest" avoids'),
        (listed(exit=["", "east", ""]) | {"avoid": "east"}, '"Bo" avoids .* they are assigned'),
        (listed(profile=["", "", "guest"]) | {"exit": "east"}, '"Cy" avoids the exit "east"'),
        (
            listed(exit=["east", "", ""], profile=["", "", "guest"], group=["a", "", "a"]),
            '"Cy" avoids .* their group is assigned',
        ),
    ],
)
def test_nobody_is_assigned_an_exit_that_they_avoid(crowd, message):
    with pytest.raises(InputError, match=message):
        populate(building({}, crowd), 0)


def test_one_person_may_be_assigned_what_another_avoids():
    crowd = listed(exit=["east", "west", ""], profile=["", "guest", "guest"])
    assert avoided(building(crowd)) == [set(), {"east"}, {"east"}]


def test_a_variant_sets_and_removes_the_keys_and_keeps_its_people():
    scene = building({"count": 40, "in_groups": 0.5, "profile": {"pram": 1, "child": 1}})
    text = 'v: crowds.0.route=shortest, crowds.0.avoid=["west", "slope"], profiles.pram.avoid=none'
    variant = scene.replace(parse_variants([text])["v"])
    assert avoided(variant) == [{"west", "slope"}] * 40
    before, after = populate(scene, 5), populate(variant, 5)
    assert after.shortest.all()
    for key in vars(before).keys() - {"shortest", "avoid", "avoided", "relations"}:
        np.testing.assert_array_equal(getattr(before, key), getattr(after, key))


def test_the_run_file_keeps_the_keys_and_the_report_shows_them(tmp_path):
    scene = building({"route": "shortest", "avoid": ["east"]}, {"profile": "pram"})
    gpucrowd.Simulation(scene, backend="cpu").run(tmp_path / "run.h5", max_time=0.2)
    with gpucrowd.open_run(tmp_path / "run.h5") as run:
        for key in ("shortest", "avoid", "avoided"):
            stored, made = getattr(run.setup.people, key), getattr(populate(scene, 0), key)
            np.testing.assert_array_equal(stored, made, strict=True)
    gpucrowd.report(tmp_path / "run.h5", tmp_path / "report.html")
    page = Page(tmp_path / "report.html")
    _, first, second = re.split(r"crowd-[12] Profile", page.text)
    assert "take the shortest way" in first and "They avoid “east”" in first
    assert "take the quickest way" in second
    assert page.table("Profile")["pram"]["They avoid"] == "stairs"
