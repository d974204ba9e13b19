"""An architect's drawing gives the floor, the doors and the exits that it was drawn from."""

import numpy as np
import pytest
import shapely
from shapely import LineString, Point, box

from gpucrowd import InputError
from gpucrowd.importing.drawings import read_drawing, sheet
from gpucrowd.importing.fitting import with_doors_that_fit
from gpucrowd.importing.options import Options
from gpucrowd.scene.messages import Where
from tests.importing.drawings import (
    DOOR_STYLES,
    UNITS,
    WALL_STYLES,
    Building,
    Drawing,
    Hole,
    Placing,
    house,
    offices,
    walled,
)

TURNED = Placing(turn=23, mirrored=True, shift=(310, -45), units="mm")


@pytest.fixture
def read(tmp_path):
    def read(drawing, placing=None, says=None, **options):
        path = drawing.save(tmp_path / "plan.dxf", placing, says)
        return with_doors_that_fit(read_drawing(path, Options(**options), Where("plan.dxf")))

    return read


def floor_of(draft):
    return draft.levels[0].floor


def assert_true_to(draft, building, placing=None):
    """Asserts that the draft has the building's floor, doors and exits, each at its place."""
    placing = placing or Placing()
    # An exit may stand anywhere in the depth of its wall.
    reveals = shapely.union_all([placing(hole.box.buffer(0.1)) for hole in building.of("exit")])
    wrong = (floor_of(draft) ^ placing(building.floor())) - reveals
    assert wrong.buffer(-0.06).is_empty and wrong.area < 0.015 * floor_of(draft).area
    for found, kind in (draft.exits, "exit"), (draft.doors, "door"):
        assert len(found) == len(building.of(kind))
        for hole in building.of(kind):
            middle = placing(hole.line).centroid
            (match,) = (e for e in found if e.shape.centroid.distance(middle) < hole.depth + 0.05)
            assert match.shape.length == pytest.approx(hole.line.length, abs=0.02)


def doubts(draft, kind):
    return [doubt for doubt in draft.doubts if doubt.kind == kind]


@pytest.mark.parametrize("walls", WALL_STYLES)
@pytest.mark.parametrize("doors", DOOR_STYLES)
def test_every_way_of_drawing_gives_the_same_building(read, walls, doors):
    seed = 10 * WALL_STYLES.index(walls) + DOOR_STYLES.index(doors)
    random = np.random.default_rng(seed)
    building = offices(seed).thin() if walls == "single" else offices(seed)
    shift = random.choice([0, 5e5]) * random.uniform(-1, 1, 2)
    placing = Placing(random.uniform(0, 360), seed % 2, tuple(shift), random.choice(list(UNITS)))
    draft = read(Drawing(building, walls, doors, slip=random.choice([0, 0.08])), placing)
    assert_true_to(draft, building, placing)
    assert draft.doubts == []


@pytest.mark.parametrize("walls", ["faces", "single", "hatch"])
@pytest.mark.parametrize("doors", ["block", "line"])
def test_a_door_drawn_over_a_wall_cuts_through_it(read, walls, doors):
    building = offices(3, outer=0.55).thin() if walls == "single" else offices(3, outer=0.55)
    draft = read(Drawing(building, walls, doors, gaps=False), TURNED)
    assert_true_to(draft, building, TURNED)
    assert any("cut through" in guess.text for guess in draft.guesses)


@pytest.mark.parametrize(
    ("layers", "options"),
    [
        ({"door": "ref$0$A-OPENING", "window": "ref$0$A-OPENING"}, {}),
        ({"door": "A-OPENING", "window": "A-OPENING"}, {"doors": ("a-opening",)}),
        ({"door": "L2", "window": "L2", "wall": "L1"}, {"doors": ("L2",), "walls": ("l1",)}),
        ({"door": "0", "window": "0", "wall": "0"}, {}),
        ({"door": "L2"}, {}),
        ({"door": "Türen", "window": "Fenster", "wall": "Wände"}, {}),
        ({"wall": "x|W-1", "window": "x|W-2"}, {"walls": ("*W-*",)}),
    ],
)
def test_windows_are_no_exits_whatever_the_layers(read, layers, options):
    draft = read(Drawing(offices(4), layers=layers), TURNED, **options)
    assert_true_to(draft, offices(4), TURNED)
    assert draft.doubts == []


@pytest.mark.parametrize("says", [None, 0])
def test_swings_are_found_among_the_loose_lines_of_a_converted_pdf(read, says):
    layers = dict.fromkeys(("wall", "door", "window"), "PDF_Geometry")
    draft = read(Drawing(offices(4), doors="exploded", layers=layers), TURNED, says)
    assert_true_to(draft, offices(4), TURNED)
    assert draft.doubts == []


@pytest.mark.parametrize(("units", "says"), [("in", 4), ("mm", 6), ("cm", 0), ("ft", 0), ("m", 1)])
def test_door_widths_correct_a_wrong_unit(read, units, says):
    draft = read(Drawing(house()), Placing(units=units), says)
    assert_true_to(draft, house())
    assert draft.guesses[0].text.startswith(f"the unit is {units},")


def test_swings_without_leaves_correct_a_wrong_unit(read):
    drawing = Drawing(house())
    for leaf in drawing.space.query('LINE[layer=="A-DOOR"]'):
        drawing.space.delete_entity(leaf)
    assert_true_to(read(drawing, Placing(units="cm"), says=1), house())


def test_an_unlikely_unit_that_the_user_gives_is_used_with_a_warning(read):
    draft = read(Drawing(house()), Placing(units="cm"), units="in")
    assert floor_of(draft).envelope.area > 5 * house().outline.area
    assert "in cm it would be 16.3 × 10.3 m" in doubts(draft, "units")[0].text


@pytest.mark.parametrize(
    "missing",
    [
        [((16, 3), (16, 6))],
        [((16, 8.5), (16, 10.2)), ((15, 10), (16.2, 10))],
        [((16, -1), (16, 11))],
        [((0, 5.05), (0, 11))],
    ],
    ids=["in a wall", "at a corner", "a whole side", "a room's side"],
)
def test_a_gap_in_the_outer_wall_is_closed_and_reported_with_its_place(read, missing):
    gaps = [Hole("gap", *ends, 0.3) for ends in missing]
    draft = read(Drawing(house(*gaps)), TURNED)
    assert floor_of(draft).area == pytest.approx(house().floor().area, rel=0.01)
    assert (len(draft.exits), len(draft.doors)) == (1, 2)
    (doubt,) = draft.doubts
    assert doubt.kind == "walls" and doubt.point.distance(TURNED(gaps[0].line)) < 0.8


def test_the_user_opens_a_gap_and_a_window_and_shuts_a_door(read):
    drawing = Drawing(house(Hole("gap", (16, 3), (16, 6), 0.3)))
    draft = read(drawing, open=((16, 4), (3, 10.2), (12, 10)), shut=((10.5, 0), (6, 1.5)))
    assert sorted(each.shape.length for each in draft.exits) == pytest.approx([0.9, 2, 3], abs=0.02)
    assert len(draft.doors) == 1 and draft.doubts == []
    assert not floor_of(draft).intersects(shapely.multipoints([(10.5, 0), (6, 1.5)]))


def test_a_door_that_the_user_shuts_is_drawn_as_a_wall_and_not_as_a_window(read):
    exit, inner_door, window = (10.5, 0), (6, 1.5), (3, 10)
    draft = read(Drawing(house()), shut=(exit, inner_door))

    def kinds_at(position):
        return {each.kind for each in draft.traces if each.shape.covers(Point(position))}

    assert kinds_at(exit) == kinds_at(inner_door) == {"wall"}
    assert "window" in kinds_at(window)


def test_walls_that_stand_open_are_a_room_only_if_the_user_says_so(read):
    def drawing():
        wings = Drawing(house())
        for y in (0, 9.7):
            wings.outline(box(-6, y - 0.15, -0.15, y + 0.15), "A-WALL")
        return wings

    draft = read(drawing())
    assert_true_to(draft, house())
    assert draft.doubts[0].point.distance(Point(-6, 4.85)) < 0.1
    assert floor_of(read(drawing(), shut=((-6, 5),))).contains(Point(-3, 5))


def test_a_recess_and_a_portico_are_outdoors(read):
    outline = shapely.Polygon([(0, 0), (5, 0), (5, 3), (7, 3), (7, 0), (14, 0), (14, 9), (0, 9)])
    doors = [Hole("exit", (5.5, 3), (6.5, 3), 0.3), Hole("exit", (14, 4), (14, 5), 0.3)]
    drawing = Drawing(building := walled(outline, [], doors), "outlines")
    for x, y in (15, 2.5), (15, 6.5), (17, 2.5), (17, 6.5):
        drawing.outline(box(x, y, x + 0.3, y + 0.3), "S-COLS")
    draft = read(drawing, TURNED)
    assert_true_to(draft, building, TURNED)
    assert draft.doubts == []


def test_a_deck_and_a_frame_of_single_lines_are_outdoors(read):
    deck = Drawing(house())
    deck.space.add_lwpolyline([(9, 0), (9, -3), (13, -3), (13, 0)], dxfattribs={"layer": "A-WALL"})
    framed = Drawing(house(), layers={"wall": "0", "door": "0", "window": "0"})
    framed.outline(box(-5, -5, 25, 15), "0")
    framed.outline(box(18, -5, 25, -3), "0")
    for drawing in deck, framed:
        draft = read(drawing, TURNED)
        assert_true_to(draft, house(), TURNED)
        assert any("porch" in guess.text for guess in draft.guesses)


def test_a_door_in_a_glass_front_is_only_as_wide_as_its_leaves(read):
    building = house()
    building.holes[0] = Hole("gap", (8, 0), (15, 0), 0.3)
    drawing = Drawing(building)
    for ends in [(8, 0), (10.5, 0)], [(12.3, 0), (15, 0)]:
        drawing.line(ends, "A-GLAZ")
    drawing.door(Hole("exit", (10.5, 0), (12.3, 0), 0.05, opens_left=False), "block")
    (exit,) = read(drawing, TURNED).exits
    assert exit.shape.length == pytest.approx(1.8, abs=0.02)


def test_a_frame_narrows_every_door_and_its_passage(read):
    draft = read(Drawing(house()), frame=0.05)
    widths = [each.shape.length for each in (*draft.exits, *draft.doors)]
    assert widths == pytest.approx([0.9, 0.8, 0.8], abs=0.01)
    across = [floor_of(draft) & LineString([(x, 0.5), (x, 2.5)]) for x in (5.95, 6, 6.05)]
    assert min(line.length for line in across) == pytest.approx(0.8, abs=0.01)


def test_a_sliding_door_opens_by_half(read):
    drawing = Drawing(house(Hole("gap", (16, 3), (16, 5), 0.3)))
    drawing.outline(box(16.02, 3, 16.06, 4), "A-OPENING")
    drawing.outline(box(15.94, 3.6, 15.98, 4.6), "A-OPENING")
    assert [round(each.shape.length, 1) for each in read(drawing).exits] == [1.0, 1.0]


@pytest.mark.parametrize("panels", [[(13.9, 15)], [(13, 13.55), (14.45, 15)]])
def test_fixed_panels_beside_a_door_are_no_way_out(read, panels):
    drawing = Drawing(house(Hole("gap", (13, 0), (15, 0), 0.3)))
    hinge = 13.55 if len(panels) > 1 else 13
    drawing.door(Hole("exit", (hinge, 0), (hinge + 0.9, 0), 0.3), "swing")
    for west, east in panels:
        drawing.outline(box(west, -0.02, east, 0.02), "A-DOOR")
    draft = read(drawing)
    assert [round(each.shape.length, 1) for each in draft.exits] == [1.0, 0.9] and not draft.doubts


def test_a_window_with_a_swing_is_no_exit(read):
    drawing = Drawing(house(), layers={"door": "A-OPENING", "window": "A-OPENING"})
    drawing.door(Hole("window", (2, 10), (4, 10), 0.3, opens_left=False), "swing")
    assert_true_to(read(drawing), house())


@pytest.mark.parametrize("name", ["Single-Glass 1", "Curtain Wall Door"])
def test_a_glass_door_is_a_door_whatever_its_block_is_called(read, name):
    drawing = Drawing(house(), doors="block")
    drawing.document.blocks.rename_block("Door_Single", name)
    for insert in drawing.space.query("INSERT"):
        insert.dxf.name = name
    assert_true_to(read(drawing), house())


def test_the_doors_of_a_shallow_cupboard_do_not_pierce_the_wall_behind_it(read):
    drawing = Drawing(house())
    cupboard = box(12, 9.45, 14, 9.85) - box(12.1, 9.55, 13.9, 9.85) - box(12.3, 9, 13.7, 9.6)
    drawing.outline(cupboard, "A-WALL")
    drawing.door(Hole("door", (12.3, 9.5), (13.7, 9.5), 0.1, opens_left=False), "swing")
    draft = read(drawing, TURNED)
    assert (len(draft.exits), len(draft.doors)) == (1, 2)


def test_an_exit_by_a_corner_gives_no_warning(read):
    building = house(Hole("exit", (15.75, 0), (14.75, 0), 0.3, opens_left=False))
    draft = read(Drawing(building), TURNED)
    assert len(draft.exits) == 2 and draft.doubts == []


def test_an_exit_over_a_wall_is_reported_where_the_other_doors_have_gaps(read):
    drawing = Drawing(house())
    drawing.door(Hole("exit", (12, 10), (13, 10), 0.3), "swing")
    (doubt,) = read(drawing).doubts
    assert doubt.kind == "exit" and doubt.point.distance(Point(12.5, 10)) < 0.2


def test_a_sign_within_the_walls_is_no_exit(read):
    drawing = Drawing(house())
    drawing.outline(box(12, 9.2, 12.8, 9.5), "Exit")
    draft = read(drawing)
    assert len(draft.exits) == len(doubts(draft, "exit")) == 1


@pytest.mark.parametrize("layer", ["Fassade", "A-WALL-NEWW"])
def test_a_wing_whose_walls_were_skipped_is_reported_at_the_false_exit(read, layer):
    drawing = Drawing(house())
    wing = [(8, -0.15), (8, -7), (15, -7), (15, -0.15)]
    drawing.space.add_lwpolyline(wing, dxfattribs={"layer": layer})
    (doubt,) = read(drawing, walls=("A-WALL",)).doubts
    assert layer in doubt.text and doubt.point.distance(Point(10.5, 0)) < 0.2


def test_a_large_porch_is_reported_and_the_user_makes_it_a_room(read):
    def drawing():
        annex = Drawing(house())
        ends = [(8, 0), (8, -5), (14, -5), (14, 0)]
        annex.space.add_lwpolyline(ends, dxfattribs={"layer": "A-WALL"})
        return annex

    (doubt,) = read(drawing()).doubts
    assert floor_of(read(drawing(), open=(doubt.point.coords[0],))).contains(Point(11, -3))


def test_floor_all_round_the_building_is_reported_and_the_user_makes_it_a_yard(read):
    def drawing():
        fenced = Drawing(house())
        fenced.outline(box(-10, -10, 30, 20), "Fence")
        fenced.door(Hole("exit", (0, -10), (1, -10), 0.05), "swing")
        return fenced

    (doubt,) = doubts(read(drawing()), "floor")
    assert floor_of(read(drawing(), shut=(doubt.point.coords[0],))).area < house().outline.area


def test_columns_are_solid_and_a_room_with_no_door_stays_for_the_check_to_find(read):
    drawing = Drawing(house())
    drawing.space.add_circle((9, 5), 0.3, dxfattribs={"layer": "S-COLS"})
    drawing.outline(box(8, 7, 9.5, 8.5), "A-WALL")
    for room in box(11, 4, 15, 8), box(11.1, 4.1, 14.9, 7.9):
        drawing.outline(room, "A-WALL")
    floor = floor_of(read(drawing))
    assert not floor.intersects(shapely.multipoints([(9, 5), (8.7, 7.7)]))
    assert len(floor.geoms) == 2 and floor.contains(Point(13, 6))


def test_shutting_a_position_in_a_courtyard_leaves_it_out(read):
    ring = [[(7, 7), (13, 7)], [(13, 7), (13, 13)], [(13, 13), (7, 13)], [(7, 13), (7, 7)]]
    building = walled(box(0, 0, 20, 20), ring, [Hole("exit", (3, 0), (4, 0), 0.3)])
    draft = read(Drawing(building), shut=((10, 10),))
    assert len(floor_of(draft).geoms) == 1 and draft.doubts == []


@pytest.mark.parametrize("layer", ["A-WALL-PRTN", "Layer7"])
def test_lines_on_an_unused_layer_that_may_be_walls_are_reported(read, layer):
    def drawing():
        drawing = Drawing(house())
        drawing.line([(12, 0.15), (12, 7)], layer)
        drawing.line([(8, 0.15), (8, 7)], "A-GRID")
        return drawing

    (doubt,) = read(drawing(), walls=("A-WALL",)).doubts
    assert layer in doubt.text and doubt.point.distance(LineString([(12, 0), (12, 7)])) < 0.01
    assert read(drawing(), walls=("A-WALL",), skip=(layer,)).doubts == []
    assert not floor_of(read(drawing(), walls=("A-WALL", layer))).intersects(Point(12, 3))


def test_what_cannot_be_read_on_a_wall_layer_is_reported(read):
    drawing = Drawing(house())
    drawing.document.blocks.new("core")
    drawing.space.add_blockref("core", (12, 5), dxfattribs={"layer": "A-WALL"})
    (doubt,) = read(drawing).doubts
    assert doubt.kind == "walls" and doubt.point.equals(Point(12, 5))


def test_stairs_are_reported_and_cut_out_unless_they_span_a_passage(read):
    drawing = Drawing(house())
    for k in range(10):
        drawing.line([(8 + 0.28 * k, 8.6), (8 + 0.28 * k, 9.85)], "A-FLOR-STRS")
        drawing.line([(2 + 0.28 * k, 0.15), (2 + 0.28 * k, 4.95)], "A-FLOR-STRS")
    draft = read(drawing)
    assert not floor_of(draft).intersects(Point(9, 9.2)) and floor_of(draft).contains(Point(3, 2))
    assert "2 stairs" in doubts(draft, "stair")[0].text


@pytest.mark.parametrize("furniture", [False, True])
def test_furniture_is_an_obstacle_on_request(read, furniture):
    drawing = Drawing(house())
    drawing.outline(box(12, 4, 14, 5), "I-FURN")
    assert floor_of(read(drawing, furniture=furniture)).contains(Point(13, 4.5)) != furniture


def test_an_outline_bounds_a_floor_that_the_walls_do_not_and_marks_are_its_exits(read):
    drawing = Drawing(Building(box(0, 0, 20, 8), [(LineString([(10, 0), (10, 6)]), 0.2)]))
    drawing.outline(box(0, 0, 20, 8), "Floor")
    for mark in box(19.5, 1, 20, 3), box(4, 3, 6, 5), box(14, 4, 14.3, 4.2):
        drawing.outline(mark, "Entrance")
    draft = read(drawing, TURNED)
    assert floor_of(draft).area == pytest.approx(160 - 1.22, abs=0.1)  # the wall is 0.2 × 6.1 m
    assert sorted(each.shape.area for each in draft.exits) == pytest.approx([1, 4], abs=0.01)
    assert [doubt.point.distance(TURNED(Point(5, 4))) < 0.01 for doubt in draft.doubts] == [True]


def test_with_a_layer_of_exits_the_other_outside_doors_are_shut(read):
    building = offices(5)
    drawing, door = Drawing(building), building.of("exit")[0]
    drawing.outline(door.line.buffer(1), "X")
    (exit,) = read(drawing, exits=("x",)).exits
    assert exit.shape.length == pytest.approx(door.line.length, abs=0.02)


def test_plans_side_by_side_are_reported_and_a_region_takes_one(read):
    def drawing():
        both = Drawing(house())
        for entity in list(both.space):
            both.space.add_entity(entity.copy().translate(22, 0, 0))
        return both

    assert "--region" in doubts(read(drawing()), "floor")[0].text
    assert_true_to(read(drawing(), region=(20, -2, 40, 12)), house(), Placing(shift=(22, 0)))


@pytest.mark.parametrize(
    ("layers", "options", "cause"),
    [
        ({"wall": "L1", "window": "L2"}, {}, r'choose among .*"L1".* with --walls'),
        ({}, {"walls": ("A-WAL",)}, 'did you mean "A-WALL"'),
        ({}, {"open": ((11, 5),)}, "no wall and no porch"),
        ({}, {"shut": ((40, 5),)}, "no opening and no room"),
        ({}, {"floor": ("A-DOOR",), "exits": ("A-DOOR",)}, "given as both"),
        ({}, {"region": (50, 50, 60, 60)}, "no line on .* within the region"),
    ],
)
def test_a_choice_that_does_not_fit_is_refused_with_its_cause(read, layers, options, cause):
    with pytest.raises(InputError, match=cause):
        read(Drawing(house(), layers=layers), **options)


def test_a_drawing_past_the_limit_is_refused_before_its_blocks_are_expanded(read):
    drawing = Drawing(house())
    drawing.document.blocks.new("brick").add_line((0, 0), (0.1, 0))
    wall = drawing.space.add_blockref("brick", (0, 0), dxfattribs={"layer": "A-WALL"})
    wall.grid(size=(500, 500), spacing=(0.2, 0.2))
    with pytest.raises(InputError, match=f"entities on the layers.*limit is {sheet.MAX_POINTS:,}"):
        read(drawing)
