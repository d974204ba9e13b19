"""`check` reports what a DXF file draws as a wall and the scene does not read as one."""

import numpy as np
import pytest
from matplotlib.colors import to_rgb
from matplotlib.image import imread
from shapely import box

import gpucrowd
from gpucrowd.checking.picture import COLOURS
from tests.scene.rooms import ROOM, refusal, room
from tests.scene.sketches import Sketch, poses

LINE = [(5, 0), (5, 6)]


def walls(result):
    return [(f.severity, f.x, f.y) for f in result.findings if f.kind == "walls"]


def check_file(sketch, folder, layer):
    (folder / "a.dxf").write_bytes(sketch.files()["a.dxf"])
    text = f'geometry.walkable = {{ file = "a.dxf", layers = ["{layer}"] }}\n'
    (folder / "a.toml").write_text(text + "exits = [{ shape = [[10, 3], [10, 4]] }]")
    return gpucrowd.check(folder / "a.toml")


@pytest.mark.parametrize("layer", ["A-WALL", "xref$0$S-COLS", "Floor"])
def test_lines_in_the_floor_that_were_not_read_are_a_finding_until_they_are(layer):
    sketch = Sketch().lines(LINE, layer)
    scene = sketch.scene()
    result = gpucrowd.check(scene)
    assert walls(result) == [("warning", 5, pytest.approx(3.05))]
    assert result.findings[0].level == "ground" and result.findings[0].message in scene.notices
    assert not sketch.scene(layer).warnings and not sketch.is_floor(sketch.scene(layer), 5, 3)


@poses
def test_unread_layers_that_only_edge_the_floor_or_hold_no_walls_are_no_finding(pose):
    sketch = Sketch(**pose).lines(ROOM).lines(ROOM.buffer(0.3, join_style="mitre"))
    assert not sketch.lines(LINE, "A-WALL-DIMS").lines(LINE, "Grid").scene().warnings


def with_keys(sketch, tables=(), **keys):
    """The sketch's scene, with `keys` added to the table of its walkable shape."""
    shape = {"file": "a.dxf", "layers": ["Floor"], **keys}
    return room(shape, files=sketch.files(), **dict(tables))


@pytest.mark.parametrize("layer", ["0", "Layer7", "A-GLAZ", "Walls"])
def test_a_line_from_a_wall_across_the_floor_is_a_finding_until_its_layer_is_named(layer):
    sketch = Sketch().lines(LINE, layer)
    assert walls(gpucrowd.check(with_keys(sketch))) == [("warning", 5, pytest.approx(3, abs=0.1))]
    assert not with_keys(sketch, skip_layers=[layer]).warnings
    assert not with_keys(sketch, obstacle_layers=[layer]).warnings


def test_short_free_hidden_and_otherwise_read_lines_are_no_finding():
    sketch = Sketch().lines([(5, 0), (5, 1.2)], "A").lines([(2, 2), (8, 2)], "B").lines(ROOM, "C")
    sketch.lines(LINE, "Off").lines(box(0, 0, 4, 8), "Start").document.layers.add("Off").off()
    crowd = {"count": 1, "area": {"file": "a.dxf", "layers": ["Start"]}}
    assert not with_keys(sketch, {"crowds": [crowd]}).warnings


def test_the_other_layers_of_a_jupedsim_plan_are_no_finding():
    sketch = Sketch(floor=None).outline(ROOM, "jps-walkablearea").lines(LINE, "background")
    assert not room("a.dxf", files=sketch.files()).warnings


def test_a_walls_outline_that_sticks_out_of_the_floor_is_a_finding():
    scene = Sketch().outline(box(4.9, -0.2, 5.1, 6.2), "Floor").scene()
    assert walls(gpucrowd.check(scene)) == [("warning", 5, pytest.approx(3))]


def test_the_walls_of_another_storey_in_the_same_file_are_no_finding():
    sketch = Sketch().lines(LINE, "Walls 0").lines([(2, 2), (8, 2)], "Walls 1")
    shape = {"file": "a.dxf", "layers": ["Floor"]}
    levels = [
        {
            "name": f"L{k}",
            "elevation": 3 * k,
            "walkable": shape | {"obstacle_layers": [f"Walls {k}"]},
        }
        for k in (0, 1)
    ]
    document = {"levels": levels, "exits": [{"level": "L0", "shape": [(0, 3), (0, 4)]}]}
    assert not gpucrowd.build_scene(document, sketch.files()).warnings


def test_what_cannot_be_read_on_an_obstacle_layer_is_a_finding_with_its_place():
    sketch = Sketch()
    sketch.space.add_3dface([(2, 1, 0), (4, 1, 0), (4, 1, 3), (2, 1, 3)], {"layer": "Walls"})
    sketch.space.add_text("Brick", dxfattribs={"layer": "Walls"})
    assert walls(gpucrowd.check(sketch.scene("Walls"))) == [("warning", 3, 1)]


UNCLOSED = [(0, 0), (10, 0), (10, 8), (0, 8), (0, 0.3)]


def test_an_outline_that_does_not_close_is_an_error_at_its_gap(tmp_path):
    result = check_file(Sketch(floor=None).lines(UNCLOSED, "Floor"), tmp_path, "Floor")
    assert len(result.findings) == 1 and walls(result)[0] in [("error", 0, 0), ("error", 0, 0.3)]


def test_an_open_outline_is_found_even_where_a_closed_column_becomes_the_floor(tmp_path):
    sketch = Sketch(floor=box(2, 2, 6, 6)).lines(UNCLOSED, "Floor")
    assert walls(check_file(sketch, tmp_path, "Floor"))[0] in [
        ("warning", 0, 0),
        ("warning", 0, 0.3),
    ]


@poses
def test_the_wall_layer_given_as_the_floor_is_named_as_such(pose):
    ring = ROOM.buffer(0.3, join_style="mitre") - ROOM
    for drawn in ring, ring - box(9, 3, 11, 4):
        message = refusal(Sketch(**pose).lines(drawn).scene, floor="Walls")
        assert "it holds walls and no floor" in message and "gpucrowd import" in message


def test_walls_as_the_floor_are_found_by_their_shape_where_the_layers_name_says_nothing(tmp_path):
    sketch = Sketch(floor=None).lines(ROOM - box(0.3, 0.3, 9.7, 7.7), "Layer 1")
    (finding,) = [f for f in check_file(sketch, tmp_path, "Layer 1").findings if f.kind == "walls"]
    assert "seems to hold walls" in finding.message and finding.x is not None


def test_many_findings_leave_the_plan_visible(tmp_path):
    # Each post leaves a gap of 0.2 m to the south wall, which is a finding.
    posts = [box(x, 0.2, x + 0.2, 0.4) for x in np.arange(1, 100, 1.4)]
    scene = room(box(0, 0, 100, 30), [(100, 3), (100, 5)], posts)
    assert len(gpucrowd.check(scene, tmp_path / "plan.png").findings) > 70
    picture = imread(tmp_path / "plan.png")[..., :3]
    assert 0 < (np.abs(picture - to_rgb(COLOURS["warning"])).max(axis=2) < 0.1).mean() < 0.005


@pytest.mark.parametrize("key", ["layers", "obstacle_layers"])
def test_a_file_of_obstacles_reads_the_layers_of_either_key(key):
    sketch = Sketch(floor=None).outline(box(1, 1, 2, 2), "Columns").lines(LINE, "Walls")
    shape = {"file": "a.dxf", "layers": ["Columns"]}
    shape[key] = [*shape.get(key, []), "Walls"]
    document = {"geometry": {"walkable": ROOM, "obstacles": [shape]}}
    scene = gpucrowd.build_scene(
        document | {"exits": [{"shape": [[10, 3], [10, 4]]}]}, sketch.files()
    )
    assert not scene.warnings
    assert [sketch.is_floor(scene, *at) for at in ((1.5, 1.5), (5, 3), (7, 3))] == [
        False,
        False,
        True,
    ]
