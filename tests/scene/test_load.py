import contextlib
import json
import pickle
import subprocess
import sys

import numpy as np
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st
from shapely import box

from gpucrowd import limits
from gpucrowd.errors import InputError
from gpucrowd.scene import NEAREST, QUICKEST, build_scene, load_scene
from gpucrowd.scene.document import parse_toml
from gpucrowd.scene.messages import Where
from tests.scene.rooms import EAST, placed, refusal, room

HALL = """\
name = "Große Halle"

[geometry]
walkable = "plans/hall.wkt"
obstacles = ["POLYGON ((14 9, 16 9, 16 11, 14 11, 14 9))"]

[[exits]]
name = "north"
shape = "LINESTRING (4 20, 5 20)"

[[crowds]]
area = [[2, 2], [28, 2], [28, 18], [2, 18]]
count = 1000
exit = "north"

[[crowds]]
people = "people.csv"
"""
FILES = {
    "plans/hall.wkt": b"POLYGON ((0 0, 30 0,\n30 20, 0 20, 0 0))\n",
    "people.csv": b"id,x,y\n1,1,1\n",
}


def hall(text=HALL, files=FILES):
    return build_scene(parse_toml(text.encode(), Where("hall.toml")), files, label="hall.toml")


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "plans").mkdir()
    for name, data in (FILES | {"hall.toml": HALL.encode()}).items():
        (tmp_path / name).write_bytes(data)
    return tmp_path


def test_a_scene_file_gives_its_plan_crowds_files_and_settings(folder):
    scene = load_scene(folder / "hall.toml")
    generated, listed = scene.crowds
    assert (scene.name, scene.label, scene.notices) == ("Große Halle", "hall.toml", ())
    assert (scene.plan.origin, scene.plan.floors[0].area.area) == ((15, 10), 596)
    assert (generated.area.area, generated.exit, listed.exit) == (26 * 16 - 4, 0, NEAREST)
    assert listed.where == "hall.toml: crowds[1]"
    assert scene.files == FILES
    assert scene.simulation.dt == scene.model.default_dt


def test_a_scene_survives_json_and_pickle():
    scene = room(
        shapely.Point(1 / 3, 4).buffer(9),
        exit=np.array([[1, 2], [1, 3.5]]),
        crowds=[{"people": {"id": range(2), "x": np.array([1.0, 2]), "y": (1, np.float32(2))}}],
    )
    again = build_scene(json.loads(json.dumps(scene.document)), scene.files)
    assert again.plan == scene.plan == pickle.loads(pickle.dumps(scene)).plan
    assert (again.name, again.crowds[0].spec.people["x"]) == ("room", [1, 2])


def test_files_saved_on_windows_give_the_same_plan(folder):
    text = HALL.replace('"plans/hall.wkt"', r"'.\plans\hall.wkt'")
    plan = FILES["plans/hall.wkt"].decode()
    for name, content in ("hall.toml", text), ("plans/hall.wkt", plan):
        (folder / name).write_text(content, encoding="utf-8-sig", newline="\r\n")
    scene = load_scene(folder / "hall.toml")
    assert scene.plan == hall().plan == hall(text).plan
    assert build_scene(scene.document, scene.files).plan == scene.plan


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
def test_a_scene_file_that_is_not_utf8_is_refused(encoding, tmp_path):
    (tmp_path / "hall.toml").write_text(HALL, encoding)
    assert "line 1 is not UTF-8" in refusal(load_scene, tmp_path / "hall.toml")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("plans/hall", r"plans\hall", "write paths with /"),
        ("plans/hall", r"plans\new", "write paths with /"),
        ("plans/hall.wkt", "hall.dwg", "must be saved as .wkt, .geojson or .dxf"),
        ("count = 1000", "cuont = 1", 'crowds[0]: unknown key "cuont"; did you mean "count"?'),
        ("count = 1000", "count = 1.000", "crowds[0].count: must be a whole number"),
        ("count = 1000", "density = 1,5", "decimal point"),
        ("count = 1000", "density = nan", "crowds[0].density: must be a finite number"),
        ("count = 1000", "count = 1\ndensity = 1", "give one of count, density and people"),
        ("count = 1000", "count = 1\nspeed = { normal = [1] }", "speed.normal: a number is"),
        ("count = 1000", "count = 1\nspeed = { gauss = [1, 2] }", 'unknown key "gauss"'),
        ("count = 1000", "count = 1\nspeed = true", "speed: must be a number"),
        ("count = 1000", "count = 6_000_000", "5000000"),
        ('exit = "north"', 'exit = "nort"', 'unknown exit "nort"; did you mean "north"?'),
        ('exit = "north"', 'level = "roof"', 'unknown level "roof"'),
        ('exit = "north"', "exit = “north”", "straight quotes"),
        ('name = "north"', r'name = "a\u001b[2J"', "control characters"),
        ("[[exits]]", "[exits]", "double brackets"),
        ("[geometry]", "[model]\nprest = 1\n[geometry]", 'did you mean "preset"?'),
        ("[geometry]", "[simulation]\ndt = 0.3\n[geometry]", "simulation.dt: must be less"),
        ("[geometry]", "version = 2\nnovelty = 1\n[geometry]", "version 2"),
        ("14 11, 14 9", "14 11", "obstacles[0]: not valid WKT: an outline must end"),
        ("5 20)", "nan 20)", "(nan, 20) is not a position"),
        ('"people.csv"', '"people.csv"\nin_groups = 0.5', "in_groups is for generated people"),
    ],
)
def test_a_mistake_in_a_scene_file_is_refused_with_its_key_and_cause(old, new, message):
    text = refusal(hall, HALL.replace(old, new))
    assert text.startswith("hall.toml: ")
    assert message in text


def test_a_name_may_be_in_any_script():
    name = "خروجی\N{ZERO WIDTH NON-JOINER}ها\N{NO-BREAK SPACE}北"
    assert hall(HALL.replace("north", name)).plan.exits[0].name == name


def test_a_scene_built_from_a_mapping_of_files_cannot_read_the_disk(folder, monkeypatch):
    monkeypatch.chdir(folder)
    for name in "people.csv", "plans/../people.csv", (folder / "people.csv").as_posix():
        only_plan = {"plans/hall.wkt": FILES["plans/hall.wkt"]}
        assert "came with the scene" in refusal(hall, HALL.replace("people.csv", name), only_plan)


def test_a_missing_file_is_named(folder):
    (folder / "people.csv").unlink()
    assert "crowds[1]: people: there is no file" in refusal(load_scene, folder / "hall.toml")
    assert "there is no file" in refusal(load_scene, folder)


def test_replace_makes_a_variant_and_leaves_the_original():
    scene = hall(HALL.replace("north", "gate 1.2"))
    variant = scene.replace(
        {
            "exits.gate 1.2.closes_at": 60,
            "crowds.0.exit": "quickest",
            "crowds[1]": None,
            "model.preset": "helbing",
            "grouping.kinship.Friend": 0.7,
        }
    )
    assert variant.plan.exits[0].closes_at == 60
    assert [crowd.exit for crowd in variant.crowds] == [QUICKEST]
    assert variant.simulation.dt == variant.model.default_dt != scene.simulation.dt
    assert (variant.grouping.kinship["friend"], variant.grouping.kinship["family"]) == (0.7, 1)
    assert scene.document == hall(HALL.replace("north", "gate 1.2")).document
    assert 'unknown item "west"' in refusal(scene.replace, {"exits.west.closes_at": 1})
    assert "not a table" in refusal(scene.replace, {"name.first": 1})


def test_sources_zones_and_lines_are_placed():
    scene = room(
        sources=[{"area": box(-1, 0, 1, 2), "count": 5, "rate": 2}],
        zones=[{"shape": box(8, 6, 12, 12), "speed_factor": 0.5}],
        lines=[{"name": "bend", "shape": [(1, 0), (1, 4), (5, 4)]}],
    )
    assert placed(scene, scene.sources[0].area).equals(box(0, 0, 1, 2))
    assert placed(scene, scene.plan.zones[0].area).equals(box(8, 6, 10, 8))
    assert scene.plan.lines[0].line.length == 8
    assert "2.00 m outside" in refusal(room, crowds=[{"area": box(12, 0, 13, 1), "count": 1}])


def test_input_past_a_limit_is_refused():
    exits = [{"shape": EAST}] * (limits.MAX_EXITS + 1)
    assert "1,001 exits; the limit is 1,000" in refusal(room, exits=exits)
    assert "6,000,000 people" in refusal(room, crowds=[{"count": 3_000_000}] * 2)
    assert "8,000 m across" in refusal(room, box(0, 0, 8001, 2))
    assert "2,000,000 m²" in refusal(room, box(0, 0, 1500, 1500))
    assert "vertices" in refusal(room, "POLYGON ((" + "0 0," * (limits.MAX_VERTICES + 1))
    assert "nested too deeply" in refusal(room, "GEOMETRYCOLLECTION (" * 50_000)
    assert "nested too deeply" in refusal(hall, "a = " + "[" * 50_000)


def test_a_plain_scene_imports_no_cad_library():
    code = "import sys, gpucrowd.scene; sys.exit('ezdxf' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


coordinate = st.sampled_from([0, 0.001, 0.05, 1, 3, 4, 4.1, 8, 9.9, 10, 10.1, -2])
points = st.lists(st.tuples(coordinate, coordinate), max_size=6)
values = points | st.recursive(
    st.booleans() | st.floats() | st.integers() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner),
    max_leaves=4,
)
KEYS = [
    *["levels.0.walkable", "levels.1.elevation", "levels.0.obstacles.0", "exits.0.shape"],
    *["doors.0.shape", "stairs.0.lower.edge", "stairs.0.upper.edge", "crowds.0.area"],
    *["zones.0.shape", "lines.0.shape", "crowds.0.speed", "model", "exits.0", "name"],
]


@pytest.fixture(scope="module")
def house():
    on_ground = {"level": "ground"}
    return build_scene(
        {
            "levels": [
                {"name": "ground", "walkable": box(0, 0, 10, 8), "obstacles": [box(8, 6, 9, 7)]},
                {"name": "upper", "walkable": box(0, 0, 10, 8), "elevation": 3},
            ],
            "stairs": [
                {
                    "lower": on_ground | {"edge": [(1, 3), (1, 4)]},
                    "upper": {"level": "upper", "edge": [(4, 3), (4, 4)]},
                }
            ],
            "exits": [on_ground | {"shape": EAST}],
            "doors": [on_ground | {"shape": [(6, 0), (6, 8)]}],
            "lines": [on_ground | {"shape": [(6, 0), (6, 8)]}],
            "zones": [on_ground | {"shape": box(0, 0, 5, 5), "speed_factor": 0.5}],
            "crowds": [on_ground | {"count": 1}],
        }
    )


@settings(max_examples=300, derandomize=True, deadline=None)
@given(key=st.sampled_from(KEYS), value=values)
def test_any_value_gives_a_sound_plan_or_an_input_error(house, key, value):
    with contextlib.suppress(InputError):
        plan = house.replace({key: value}).plan
        assert all(floor.area.is_valid and floor.area.area > 0 for floor in plan.floors)
        assert all(gate.width > 0 for gate in plan.exits)
