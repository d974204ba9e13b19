"""The import as a whole: its files, its findings and its exit status."""

import json
import tomllib
from pathlib import Path

import numpy as np
import pytest
import shapely
from matplotlib.colors import to_rgb
from PIL import Image

import gpucrowd
from gpucrowd import drawing
from gpucrowd.importing import importer, picture
from gpucrowd.importing.draft import Draft, Level, Opening
from gpucrowd.resources import shipped
from tests.cli.commands import call
from tests.importing.drawings import Drawing, Hole, Placing, house, offices


@pytest.fixture
def plan(tmp_path):
    return Drawing(house()).save(tmp_path / "plan.dxf", Placing(units="mm"))


def listing(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@pytest.mark.parametrize("preset", ["measured", "design"])
def test_an_imported_drawing_passes_the_check_and_empties_by_both_exits(tmp_path, preset):
    building, placing = offices(1), Placing(140, True, (5e5, 5.9e6), "cm")
    plan = Drawing(building, "open faces", "block").save(tmp_path / "plan.dxf", placing)
    result = gpucrowd.import_plan(plan, tmp_path / "offices.toml", density=0.4)
    assert result.ok and not result.findings and not gpucrowd.check(result.scene).findings
    assert result.people == pytest.approx(0.4 * building.floor().area, rel=0.02)
    scene = gpucrowd.load_scene(result.scene).replace({"model.preset": preset})
    run = gpucrowd.Simulation(scene, backend="cpu").run().summary()
    assert run["evacuated"] == result.people and min(run["exits"].values()) > 10


def test_the_command_says_what_it_guessed_and_writes_a_short_scene(plan, tmp_path, capsys):
    status, out, err = call(capsys, "import", plan, "-o", tmp_path / "house.toml")
    assert status == 0 and "1 exit, 2 doors" in out
    assert 'guessed: walls are on the layer "A-WALL". To correct it: --walls LAYER' in err
    lines = (tmp_path / "house.toml").read_text().splitlines()
    assert len(lines) < 35 and max(map(len, lines)) <= 100
    # The last rows hold the legend, which has the same colours.
    pixels = np.array(Image.open(tmp_path / "house" / "ground.png").convert("RGB"))[:-150]
    for colour in picture.FLOOR, drawing.WALL, drawing.DOOR, drawing.EXIT:
        assert (pixels == np.rint(255 * np.array(to_rgb(colour)))).all(axis=2).sum() > 100


def test_an_inner_door_can_be_shut_by_its_name(plan, tmp_path):
    scene = gpucrowd.import_plan(plan, tmp_path / "house.toml", density=0.5).scene
    with scene.open("a") as file:
        file.write('[[doors]]\nname = "door-1"\ncloses_at = 0\n')
    assert "stays shut" in gpucrowd.check(scene).findings[0].message


def test_a_gap_in_the_walls_is_a_finding_of_the_import_and_of_the_check(tmp_path, capsys):
    plan = Drawing(house(Hole("gap", (16, 3), (16, 6), 0.3))).save(tmp_path / "plan.dxf")
    commands = ("import", plan, "-o", tmp_path / "house.toml"), ("check", tmp_path / "house.toml")
    for command in commands:
        (finding,) = json.loads(call(capsys, *command, "--json")[1])["findings"]
        assert (finding["kind"], finding["x"], finding["y"]) == ("walls", 16, 4.5)


def test_walls_that_enclose_nothing_give_status_2_a_place_and_a_picture(tmp_path, capsys):
    drawn = Drawing(house())
    drawn.space.delete_all_entities()
    for ends in [(0, 0), (30, 0)], [(30, 0), (30, 20)]:
        drawn.line(ends, "A-WALL")
    command = "import", drawn.save(tmp_path / "plan.dxf"), "-o", tmp_path / "s.toml", "--json"
    status, out, _ = call(capsys, *command)
    result = json.loads(out)
    assert status == 2 and result["scene"] is None and not (tmp_path / "s.toml").exists()
    assert {(round(f["x"]), round(f["y"])) for f in result["findings"]} == {(0, 0), (30, 20)}
    assert Path(result["pictures"][0]).is_file()


def test_nothing_is_overwritten(plan, tmp_path):
    (tmp_path / "house").mkdir()
    (tmp_path / "house" / "ground.png").write_text("mine")
    result = gpucrowd.import_plan(plan, tmp_path / "house.toml")
    assert result.pictures == (tmp_path / "house-2" / "ground.png",)
    before = listing(tmp_path)
    with pytest.raises(gpucrowd.InputError, match="overwrites nothing"):
        gpucrowd.import_plan(plan, tmp_path / "house.toml")
    assert listing(tmp_path) == before and before[tmp_path / "house" / "ground.png"] == b"mine"


def test_an_interrupted_import_leaves_nothing(plan, tmp_path, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(importer, "draw_storey", interrupt)
    with pytest.raises(KeyboardInterrupt):
        gpucrowd.import_plan(plan, tmp_path / "house.toml")
    assert list(listing(tmp_path)) == [plan]


@pytest.mark.parametrize(
    ("name", "content", "options", "cause"),
    [
        ("a.dxf", lambda plan: plan[: len(plan) // 2], (), "cut short"),
        ("a.dxf", lambda _: b"AC1032" + bytes(99), (), "DWG file"),
        ("a.dxf", lambda _: b"%PDF-1.7 %%EOF", (), "DXF"),
        ("a.dxf", lambda _: b"", (), "not a DXF file"),
        ("a.dxf", None, (), "there is no file"),
        ("a.rvt", bytes, (), "export it from Revit as IFC"),
        ("a.dxf", bytes, ("--width", 2), "--width is for a map"),
        ("a.dxf", bytes, ("--units", "inch"), 'did you mean "in"'),
        ("a.dxf", bytes, ("--density", "nan"), "--density must be from 0 to 6"),
        ("a.dxf", bytes, ("--open", "3,5,7"), "--open takes metres"),
        ("a.dxf", bytes, ("b.dxf",), "one drawing"),
    ],
)
def test_bad_input_gets_status_2_and_its_cause(plan, capsys, name, content, options, cause):
    source = plan.with_name(name)
    if content:
        source.write_bytes(content(plan.read_bytes()))
    before = listing(plan.parent)
    status, _, err = call(capsys, "import", source, "-o", plan.with_name("s.toml"), *options)
    assert status == 2 and cause in err and listing(plan.parent) == before


def test_names_from_a_plan_stay_text_and_stay_inside_the_folder(plan, tmp_path, monkeypatch):
    names = ['../"a"\n[[exits]]', "東 $1$", "con", "CON", ""]
    draft = Draft(credit='© someone\nname = "x"')
    for number, name in enumerate(names):
        draft.levels.append(
            Level(name, 3 * number, shapely.MultiPolygon([shapely.box(0, 0, 9, 9)]))
        )
        draft.exits.append(Opening("nearest", name, shapely.LineString([(0, 1), (0, 2)])))
    monkeypatch.setattr(importer, "_read", lambda *_: draft)
    result = gpucrowd.import_plan(plan, tmp_path / "s.toml")
    document = tomllib.loads(result.scene.read_text("utf-8"))
    levels = [level["name"] for level in document["levels"]]
    assert result.ok and levels == ['../"a" [[exits]]', "東 $1$", "con", "CON-2", "level"]
    assert {path.parent for path in result.files} == {tmp_path, tmp_path / "s"}


def test_the_example_hall_is_what_its_drawing_gives(tmp_path):
    home = shipped("scenes")
    result = gpucrowd.import_plan(home / "hall" / "drawing.dxf", tmp_path / "hall.toml")
    new, kept = (gpucrowd.load_scene(path).plan for path in (result.scene, home / "hall.toml"))
    assert not result.findings and (new.floors[0].area ^ kept.floors[0].area).area < 0.05
    assert [round(each.width, 1) for each in new.exits] == [1.2, 1.8]
    assert [each.name for each in new.doors] == [each.name for each in kept.doors]


@pytest.mark.parametrize(
    ("name", "area", "exits"), [("house.dxf", (170, 190), 4), ("ENSAL.dxf", (4200, 4500), 10)]
)
def test_real_drawings_import_with_no_option_and_empty(shared, tmp_path, name, area, exits):
    result = gpucrowd.import_plan(shared / "data" / "drawings" / name, tmp_path / "s.toml")
    assert result.ok and area[0] < result.area < area[1] and result.exits == exits
    run = gpucrowd.Simulation(gpucrowd.load_scene(result.scene), backend="cpu").run()
    assert run.evacuated == run.placed > 0
