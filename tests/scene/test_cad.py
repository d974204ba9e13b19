"""The primitives that `CadFile` makes of a DXF file's entities and blocks."""

import math
from itertools import pairwise

import ezdxf
import pytest
import shapely
from ezdxf.enums import TextEntityAlignment
from ezdxf.xclip import XClip
from shapely import LineString, Point, box

from gpucrowd.scene.cad.file import CadFile
from gpucrowd.scene.cad.swings import arcs_in
from gpucrowd.scene.messages import Where
from tests.scene.sketches import rectangle, saved

MIRRORED = {"extrusion": (0, 0, -1)}


def blank():
    document = ezdxf.new()
    return document, document.modelspace()


def read(document):
    return CadFile(saved(document), Where("a.dxf"))


def primitives(document, scale=1.0):
    file = read(document)
    return file.primitives(file.layers, scale, Where("a.dxf"))


def same(a, b):
    return shapely.hausdorff_distance(a, b) < 1e-5 and abs(a.area - b.area) < 1e-4


def test_layers_keep_their_spelling_and_say_whether_they_are_hidden():
    document, space = blank()
    document.layers.add("A-Wall").freeze()
    document.layers.add("Grid").off()
    space.add_line((0, 0), (1, 0), {"layer": "A-WALL"})
    space.add_line((0, 0), (1, 0), {"layer": "Undeclared"})
    file = read(document)
    assert file.layers == {"a-wall": 1, "undeclared": 1}
    assert (file.spelling["a-wall"], file.spelling["undeclared"]) == ("A-Wall", "Undeclared")
    assert (file.hidden, file.unit_code) == ({"a-wall", "grid"}, 6)


@pytest.mark.parametrize(("style", "area"), [(0, 100 - 36 + 4), (1, 100 - 36), (2, 100)])
def test_a_hatch_spares_its_islands_as_its_style_says(style, area):
    """Of three nested squares, style 0 heeds all, 1 the outer two, and 2 only the outermost."""
    document, space = blank()
    hatch = space.add_hatch(dxfattribs={"hatch_style": style} | MIRRORED)
    for low in 0, 2000, 4000:
        hatch.paths.add_polyline_path(box(low, low, 1e4 - low, 1e4 - low).exterior.coords)
    (primitive,) = primitives(document, 0.001)
    assert (primitive.shape.area, primitive.shape.bounds) == (area, (-10, 0, 0, 10))


def test_wide_polylines_and_solids_have_an_area_and_keep_their_line():
    document, space = blank()
    space.add_lwpolyline([(0, 0), (4, 0), (4, 3)], dxfattribs={"const_width": 0.2})
    space.add_polyline2d([(0, 0, 0, 1), (4, 0, 0, 0)], format="xyse")
    space.add_solid([(0, 0), (2, 0), (0, 1), (2, 1)], MIRRORED)
    document.blocks.new("wall").add_lwpolyline([(0, 0), (1, 0)], dxfattribs={"const_width": 0.2})
    space.add_blockref("wall", (0, 0), {"xscale": 5, "yscale": -2})
    corner, arrow, solid, stretched = primitives(document)
    assert same(corner.shape, box(0, -0.1, 4.1, 0.1) | box(3.9, 0, 4.1, 3))
    assert (corner.line.length, solid.line.length) == (7, 6)
    assert arrow.shape.area == pytest.approx(2)
    assert same(solid.shape, box(-2, 0, 0, 1))
    assert same(stretched.shape, box(0, -0.2, 5, 0.2))


def test_a_multiline_becomes_its_lines():
    document, space = blank()
    space.add_mline([(0, 0), (5, 0)], dxfattribs={"scale_factor": 0.2, "justification": 1})
    lines = sorted(shapely.set_precision(each.shape, 1e-6).bounds for each in primitives(document))
    assert lines == [(0, -0.1, 5, -0.1), (0, 0.1, 5, 0.1)]


def test_invisible_entities_and_references_are_left_out():
    document, space = blank()
    block = document.blocks.new("door")
    block.add_line((0, 0), (1, 0))
    block.add_line((0, 0), (2, 0), {"invisible": 1})
    space.add_blockref("door", (0, 0))
    space.add_blockref("door", (0, 5), {"invisible": 1})
    assert [each.shape for each in primitives(document)] == [LineString([(0, 0), (1, 0)])]
    assert read(document).layers.total() == 1


@pytest.mark.parametrize("inverted", [False, True])
def test_a_clipped_block_shows_only_its_part(inverted):
    document, space = blank()
    block = document.blocks.new("row")
    block.add_line((0, 1), (10, 1))
    block.add_solid([(1, 0), (3, 0), (1, 2), (3, 2)])
    rectangle(block, (7, 0, 8, 2))
    outer = document.blocks.new("outer")
    clip = XClip(outer.add_blockref("row", (0, 0), {"rotation": 90}))
    clip.set_block_clipping_path([(2, -1), (5, 3)])
    if inverted:
        clip.invert_clipping_path([(-1, -2), (11, 4)], ignore_acad_compatibility=True)
    space.add_blockref("outer", (100, 0))
    found = [each.shape for each in primitives(document)]
    assert sum(each.length for each in found if not each.area) == pytest.approx(
        7 + 6 if inverted else 3
    )
    (filled,) = [each for each in found if each.area]
    assert same(filled, box(98, 1, 100, 2) if inverted else box(98, 2, 100, 3))


def test_text_stands_where_it_is_shown():
    document, space = blank()
    space.add_text("mirrored", dxfattribs={"insert": (-3, 2)} | MIRRORED)
    centred = space.add_text("centred").set_placement((3, 2), align=TextEntityAlignment.CENTER)
    centred.dxf.insert = (0, 0)
    space.add_text("fitted").set_placement((1, 2), (5, 2), TextEntityAlignment.FIT)
    assert [each.shape for each in primitives(document)] == [Point(3, 2)] * 3


def test_an_arc_in_a_mirrored_block_swings_the_other_way():
    document, space = blank()
    document.blocks.new("door").add_arc((0, 0), 1, 0, 90)
    space.add_blockref("door", (5, 0), {"xscale": -1})
    space.add_blockref("door", (-5, 0), MIRRORED)
    space.add_arc((-5, 0), 1, 0, 90, dxfattribs=MIRRORED)
    for primitive in primitives(document):
        assert primitive.shape.bounds == pytest.approx((4, 0, 5, 1))
        assert primitive.shape.length == pytest.approx(math.pi / 2, rel=0.005)


def test_loose_lines_are_an_arc_only_where_they_follow_a_part_of_a_circle():
    document, space = blank()
    ring = list(Point(0, 0).buffer(1, quad_segs=8).exterior.coords)
    chains = {
        "arc": [(0, 0), *ring[:9]],
        "ring": ring,
        "straight": [(k, 0) for k in range(9)],
        "wave": [(k / 2, math.sin(k / 2)) for k in range(13)],
    }
    for layer, points in chains.items():
        for start, end in pairwise(points):
            space.add_line(start, end, {"layer": layer})
    found = primitives(document)
    (arc,) = (each for each in found if each.kind == "ARC")
    assert arc.layer == "arc" and arc.shape.equals(LineString(ring[:9]))
    for layer, points in chains.items():
        drawn = shapely.union_all([each.shape for each in found if each.layer == layer])
        assert same(drawn, LineString(points))


@pytest.mark.parametrize("jamb", [0.1, 0.15, 0.4])
def test_a_jamb_that_goes_straight_on_from_a_swing_is_no_part_of_it(jamb):
    document, space = blank()
    arc = Point(0, 0).buffer(0.8, quad_segs=8).exterior.coords[:9]
    for start, end in pairwise([(0.8, jamb), *arc]):
        space.add_line(start, end)
    (swing,) = (swing for each in primitives(document) for swing in arcs_in(each.shape))
    assert [*swing.hinge, swing.radius, swing.sweep_degrees] == pytest.approx(
        [0, 0, 0.8, 90], abs=1e-6
    )


def test_block_references_are_numbered_and_a_dynamic_block_is_named_after_its_original():
    document, space = blank()
    original, copy = document.blocks.new("Door"), document.blocks.new_anonymous_block()
    copy.add_line((0, 0), (1, 0))
    copy.add_line((0, 0), (0, 1))
    document.appids.add("AcDbBlockRepBTag")
    copy.block_record.set_xdata("AcDbBlockRepBTag", [(1005, original.block_record_handle)])
    document.blocks.new("Core").add_blockref(copy.name, (0, 0)).grid((1, 2), (0, 2))
    space.add_blockref("Core", (0, 0))
    blocks = [each.blocks for each in primitives(document)]
    assert {tuple(name for name, _ in each) for each in blocks} == {("Core", "Door")}
    assert blocks[0] == blocks[1] != blocks[2] == blocks[3]


def test_an_entity_that_is_not_read_keeps_its_position():
    document, space = blank()
    space.add_3dface([(2, 1, 0), (4, 1, 0), (4, 1, 3), (2, 1, 3)])
    (primitive,) = primitives(document)
    assert (primitive.kind, primitive.shape, primitive.place) == ("3DFACE", None, Point(3, 1))
