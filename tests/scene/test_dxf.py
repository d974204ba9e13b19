"""A scene's floor, exits and start areas, as read from the layers of a DXF file."""

import io
import math

import ezdxf
import pytest
from shapely import box

from tests.scene.rooms import PLANS, ROOM, needs_plans, notices, placed, refusal, room, walkable
from tests.scene.sketches import rectangle, saved

WALKABLE, OBSTACLES = {"layer": "jps-walkablearea"}, {"layer": "JPS-Obstacles"}
M, MM, INCH, NONE = 6, 4, 1, 0  # the values of DXF's $INSUNITS


def drawing(units=M, size=(10, 8), attributes=WALKABLE):
    document = ezdxf.new(units=units)
    rectangle(document.modelspace(), (0, 0, *size), attributes)
    return document, document.modelspace()


def load(document, options=None, **keys):
    data = document if isinstance(document, bytes) else saved(document)
    return room({"file": "a.dxf", **(options or {})}, files={"a.dxf": data}, **keys)


@pytest.mark.parametrize(("units", "size"), [(MM, (1e4, 8e3)), (INCH, (10 / 0.0254, 8 / 0.0254))])
def test_a_dxf_room_is_converted_and_its_size_printed(units, size):
    scene = load(drawing(units, size)[0])
    assert walkable(scene).equals(ROOM)
    assert "as the file says, it measures 10 × 8 m" in notices(scene)


@pytest.mark.parametrize("units", [NONE, M])
def test_a_room_in_mm_that_is_read_as_metres_is_refused_with_the_key_that_mends_it(units):
    document, _ = drawing(units, (10000, 8000))
    assert "10000 × 8000 m" in refusal(load, document)
    assert 'units = "mm"' in refusal(load, document)
    assert walkable(load(document, {"units": "mm"})).equals(ROOM)


def test_a_tiny_plan_is_refused_and_an_unlikely_size_gets_a_warning():
    assert "too small to walk in; if the unit" in refusal(load, drawing(MM)[0])
    assert "1 × 0.8 m, which is doubtful" in refusal(load, drawing(MM, (1000, 800))[0])
    scene = load(drawing(NONE, (1000, 800))[0])
    assert "names no unit, it measures 1000 × 800 m, which is doubtful" in notices(scene)


def test_curves_have_their_analytic_areas():
    document, space = drawing(size=(100, 80))
    space.add_circle((70, 40), 20, dxfattribs=OBSTACLES)
    space.add_ellipse((20, 60), (8, 0), 0.5, dxfattribs=OBSTACLES)
    space.add_lwpolyline([(20, 20, 1), (30, 20, 0)], "xyb", close=True, dxfattribs=OBSTACLES)
    space.add_arc((40, 10), 3, 0, 180, dxfattribs=OBSTACLES)
    space.add_line((37, 10), (43, 10), dxfattribs=OBSTACLES)
    space.add_open_spline([(20, 40), (23, 46), (26, 40)], degree=2, dxfattribs=OBSTACLES)
    space.add_line((20, 40), (26, 40), dxfattribs=OBSTACLES)
    (area,) = walkable(load(document)).geoms
    holes = sorted(ezdxf.math.area(ring.coords) for ring in area.interiors)
    parabola = 2 / 3 * 6 * 3
    expected = [parabola, *(math.pi * each for each in (9 / 2, 25 / 2, 8 * 4, 400))]
    assert holes == pytest.approx(expected, rel=0.006)


def test_nested_mirrored_and_repeated_blocks_are_placed():
    document, space = drawing()
    rectangle(document.blocks.new("pier", base_point=(1, 1)), (1, 1, 2, 1.5))
    row = document.blocks.new("row")
    row.add_blockref("pier", (0, 0)).grid(size=(1, 2), spacing=(0, 2))
    row.add_circle((0, 0), 1, dxfattribs={"layer": "lamps"})
    space.add_blockref("row", (5, 1), OBSTACLES | {"rotation": 90, "yscale": -2})
    scene = load(document)
    assert walkable(scene).equals(ROOM - box(5, 1, 6, 2) - box(5, 3, 6, 4))
    assert 'skipped layer "lamps"' in notices(scene)


def test_loose_lines_close_and_strays_are_reported():
    document = ezdxf.new()
    space = document.modelspace()
    lines = [(0, 0, 10, 0), (10, 8, 10, 0), (10.002, 8, 0, 8), (0, 8, 0, 0), (9e4, 1, 9e4, 2)]
    for x0, y0, x1, y1 in lines:
        space.add_line((x0, y0), (x1, y1))
    space.add_text("Hall")
    for bounds in (2, 2, 3, 3), (2, 2, 3, 3), (0, 5, 1, 6):
        rectangle(space, bounds)
    scene = load(document)
    assert walkable(scene).equals(ROOM - box(2, 2, 3, 3) - box(0, 5, 1, 6))
    assert "closed 1 gap between lines, near (10.00, 8.00)" in notices(scene)
    assert "skipped 1 open line, near (90000.00, 1.00)" in notices(scene)
    assert "took 2 outlines within another for obstacles" in notices(scene)


def test_an_outline_that_does_not_close_is_refused_with_its_ends():
    document = ezdxf.new()
    document.modelspace().add_lwpolyline([(0, 0), (10, 0), (10, 8), (0, 8), (0, 0.5)])
    assert "(0.00, 0.50)" in refusal(load, document)


def test_layers_are_chosen_by_name():
    document, space = drawing(attributes={"layer": "Wände"})
    rectangle(space, (2, 2, 3, 3), {"layer": "Piers"})
    assert 'layers "piers", "wände"; choose among them' in refusal(load, document)
    assert 'did you mean "wände"?' in refusal(load, document, {"layers": ["Wand"]})
    scene = load(document, {"layers": ["WÄNDE"], "obstacle_layers": ["Piers"]})
    assert walkable(scene).equals(ROOM - box(2, 2, 3, 3))


def marked(text):
    """A JuPedSim plan with two exits, and one start area whose parameters are `text`."""
    document, space = drawing()
    rectangle(space, (9.5, 3, 10, 4), {"layer": "exits"})
    space.add_line((0, 1), (0, 3), {"layer": "exits"})
    rectangle(space, (1, 1, 5, 5), {"layer": "jps-distributions"})
    space.add_mtext(text, {"layer": "jps-parameters", "insert": (2, 2)})
    return document


def test_jupedsims_layers_bring_exits_and_head_counts():
    scene = load(marked("Number = 20\nradius=0.2\nv0=1"), exit=None)
    (crowd,) = scene.crowds
    assert [(gate.name, gate.width) for gate in scene.plan.exits] == [("exit-1", 1), ("exit-2", 2)]
    assert (crowd.spec.count, crowd.spec.radius) == (20, 0.2)
    assert placed(scene, crowd.area).equals(box(1, 1, 5, 5))
    assert 'parameter "v0"' in notices(scene)
    variant = scene.replace({"exits.exit-2.closes_at": 9})
    assert [gate.closes_at for gate in variant.plan.exits] == [math.inf, 9]
    assert "closes_at = 0" in refusal(scene.replace, {"exits.exit-2": None})
    assert "like number=20" in refusal(load, marked("number=1,000"), exit=None)


def test_the_scenes_own_exits_and_people_replace_those_of_the_drawing():
    scene = load(marked("number=20"), crowds=[{"count": 3}])
    assert ([g.name for g in scene.plan.exits], [c.spec.count for c in scene.crowds]) == (
        ["east"],
        [3],
    )
    assert notices(scene).count("replace") == 2


def test_binary_dxf_crlf_line_ends_and_a_byte_order_mark_give_the_same_plan():
    document, _ = drawing()
    binary = io.BytesIO()
    document.write(binary, fmt="bin")
    text = saved(document)
    for data in binary.getvalue(), text.replace(b"\n", b"\r\n"), b"\xef\xbb\xbf" + text:
        assert walkable(load(data)).equals(ROOM)


def test_only_damage_to_what_is_drawn_is_a_notice():
    document, space = drawing()
    document.objects.add_dxf_object_with_reactor("IDBUFFER", {"owner": "FFFF"})
    space.add_line((1, 1), (2, 1)).dxf.unprotected_set("linetype", "gone")
    assert not any("damaged" in each for each in load(document).notices)
    space.add_blockref("gone", (0, 0))
    assert any("damaged" in each for each in load(document).notices)


def test_damaged_files_are_refused():
    data = saved(drawing()[0])
    assert "cut short" in refusal(load, data[: len(data) // 2])
    assert "DWG" in refusal(load, b"AC1032\0\0")
    assert "not a DXF file" in refusal(load, b"a\nb\nEOF\n")


def test_blocks_that_multiply_without_end_are_refused():
    document, space = drawing()
    document.blocks.new("0").add_circle((0, 0), 1)
    for depth in range(1, 30):
        block = document.blocks.new(str(depth))
        for x in 0, 1:
            block.add_blockref(str(depth - 1), (x, 0))
    space.add_blockref("29", (0, 0), OBSTACLES)
    assert "536,870,912 entities" in refusal(load, document)
    document.blocks["0"].add_blockref("29", (0, 0))
    assert "a block contains itself" in refusal(load, document)


@needs_plans
def test_the_iso_office_needs_only_its_drawing():
    scene = room("ISO-Office.dxf", None, files=PLANS)
    assert (len(scene.plan.exits), len(scene.crowds)) == (2, 12)
    assert sum(crowd.spec.count for crowd in scene.crowds) == 13


@needs_plans
def test_the_event_sites_dxf_with_its_gates_is_its_wkt():
    name, avenue = "SiB2023_entrance_jupedsim", [(-2316.6, -213.0), (-2320.2, -173.8)]
    shape = {"file": f"{name}.dxf", "obstacle_layers": ["jps-obstacles", "entranceGates"]}
    dxf, wkt = (walkable(room(each, avenue, files=PLANS)) for each in (shape, f"{name}.wkt"))
    assert (dxf ^ wkt).area < 1e-4
