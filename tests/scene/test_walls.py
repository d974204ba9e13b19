"""The walls that a scene reads from a DXF file's obstacle layers, and the doors it leaves open."""

import numpy as np
import pytest
from shapely import box

from tests.scene.rooms import ROOM, notices, room, walkable
from tests.scene.sketches import POSES, Sketch, poses, warning_places

WALL = box(4.9, 0, 5.1, 7)
WALLS = {"layer": "Walls"}
DRAWN = {
    "loose lines": lambda sketch: sketch.lines(WALL),
    "two faces": lambda sketch: sketch.lines([(4.9, 0), (4.9, 7)]).lines([(5.1, 7), (5.1, 0)]),
    "wide polyline": lambda sketch: sketch.space.add_lwpolyline(
        [(5, 0), (5, 7)], dxfattribs=WALLS | {"const_width": 0.2}
    ),
    "hatch": lambda sketch: sketch.space.add_hatch(dxfattribs=WALLS).paths.add_polyline_path(
        WALL.exterior.coords
    ),
    "multiline": lambda sketch: sketch.space.add_mline(
        [(5, 0), (5, 7)], dxfattribs=WALLS | {"scale_factor": 0.2, "justification": 1}
    ),
}


@pytest.mark.parametrize("pose", POSES[1:])
@pytest.mark.parametrize("form", DRAWN)
def test_a_wall_is_solid_however_it_is_drawn(form, pose):
    sketch = Sketch(**pose)
    DRAWN[form](sketch)
    scene = sketch.scene("Walls")
    assert sketch.misses(scene, ROOM - WALL) < 1e-3
    assert not scene.warnings


def test_a_dxf_line_makes_the_same_wall_as_a_typed_line():
    line = [(5, 0), (5, 7)]
    sketch, typed = Sketch().lines(line), walkable(room(obstacles=[line]))
    apart = room(obstacles=[{"file": "a.dxf", "layers": ["Walls"]}], files=sketch.files())
    assert walkable(sketch.scene("Walls")).equals(typed) and walkable(apart).equals(typed)
    assert "it measures 0 × 7 m" in notices(apart)


@poses
def test_two_faces_round_a_corner_leave_no_hollow(pose):
    sketch = Sketch(**pose).lines([(2, 2), (6, 2), (6, 6)]).lines([(2, 2.3), (5.7, 2.3), (5.7, 6)])
    wall = box(2, 2, 6, 2.3) | box(5.7, 2, 6, 6)
    assert sketch.misses(sketch.scene("Walls"), ROOM - wall) < 1e-3


def test_a_lane_between_single_lines_stays_open():
    sketch = Sketch().lines([(2, 2), (6, 2)]).lines([(2, 2.6), (6, 2.6)])
    assert sketch.is_floor(sketch.scene("Walls"), 4, 2.3)


@poses
def test_loose_lines_fill_a_column_and_no_room(pose):
    sketch = Sketch(**pose).lines(box(1, 1, 5, 5)).lines(box(7, 5, 8.2, 6.2))
    sketch.lines(box(1, 6, 4, 7.5), "Furniture")
    scene = sketch.scene("Walls", "Furniture")
    places = [(3, 3), (5, 3), (7.6, 5.6), (2, 7)]
    assert [sketch.is_floor(scene, *each) for each in places] == [True, False, False, False]
    assert "left 1 room within loose lines unfilled" in notices(scene)


def test_a_closed_outline_is_solid_even_where_it_leaves_only_a_corridor():
    sketch = Sketch().outline(box(0.7, 0.7, 9.3, 7.3))
    assert sketch.misses(sketch.scene("Walls"), ROOM - box(0.7, 0.7, 9.3, 7.3)) < 1e-6


@pytest.mark.parametrize("layer", ["Walls", "Layer 1"])
def test_the_faces_of_the_outer_wall_do_not_fill_the_building(layer):
    sketch = Sketch().outline(ROOM, layer).outline(box(-0.3, -0.3, 10.3, 8.3), layer)
    assert walkable(sketch.scene(layer)).area == pytest.approx(80, abs=1)


@pytest.mark.parametrize(("layer", "outline"), [("Layer 1", ROOM), ("Walls", box(0, 0, 8, 8))])
def test_the_walls_within_a_closed_outer_wall_are_kept(layer, outline):
    sketch = Sketch().outline(outline, layer).lines([(5, 0), (5, 7)], layer).swing(5, 7, layer)
    scene = sketch.scene(layer)
    assert sketch.is_floor(scene, 3, 3) and not sketch.is_floor(scene, 5, 3) and not scene.warnings


def partition(pose=None):
    """A wall at x = 5 with a doorway from y = 3 to 3.9."""
    return Sketch(**pose or {}).lines(box(4.8, 0, 5, 3)).lines(box(4.8, 3.9, 5, 8))


OPEN = ROOM - box(4.8, 0, 5, 3) - box(4.8, 3.9, 5, 8)
SWINGS = {
    "arc and leaf": lambda sketch, layer: sketch.swing(5, 3, layer),
    "arc alone": lambda sketch, layer: sketch.swing(5, 3, layer, leaf=False),
    "sector": lambda sketch, layer: sketch.swing(5, 3, layer).lines([(5, 3), (5, 3.9)], layer),
    "thick leaf": lambda sketch, layer: sketch.swing(5, 3, layer, leaf=False).lines(
        box(5, 3, 5.9, 3.04), layer
    ),
    # A bulge of 0.4142, which is tan(22.5°), makes a quarter circle.
    "one polyline": lambda sketch, layer: sketch.space.add_lwpolyline(
        [(5, 3, 0), (5.9, 3, 0.4142), (5, 3.9, 0)], "xyb", close=True, dxfattribs={"layer": layer}
    ),
    "loose lines": lambda sketch, layer: sketch.lines(
        [
            (5, 3),
            *((5 + 0.9 * np.cos(t), 3 + 0.9 * np.sin(t)) for t in np.linspace(0, np.pi / 2, 9)),
        ],
        layer,
    ),
}


@pytest.mark.parametrize(("layer", "pose"), [("Walls", POSES[1]), ("A-DOOR", POSES[2])])
@pytest.mark.parametrize("form", SWINGS)
def test_a_doors_swing_fills_no_room_and_leaves_its_doorway_open(form, layer, pose):
    sketch = partition(pose)
    SWINGS[form](sketch, layer)
    scene = sketch.scene(*{"Walls", layer})
    assert sketch.misses(scene, OPEN) < 1e-3
    assert "left out the swings of 1 door" in notices(scene) and not scene.warnings


def test_a_rounded_corner_is_no_swing():
    sketch = Sketch().lines([(5.9, 0), (5.9, 3)]).lines([(5, 3.9), (2, 3.9)])
    scene = sketch.swing(5, 3, leaf=False).scene("Walls")
    assert not sketch.is_floor(scene, 5.636, 3.636)  # the middle of the arc


def test_a_wall_that_runs_through_a_doorway_is_reported():
    scene = Sketch().lines(box(4.8, 0, 5, 8)).swing(5, 3).scene("Walls")
    assert warning_places(scene) == [
        ("door", pytest.approx(5, abs=0.01), pytest.approx(3.45, abs=0.01))
    ]


def test_a_door_with_no_swing_is_reported_whether_it_is_left_open_or_shut():
    line = partition().lines([(4.9, 3), (4.9, 3.9)], "Doors")
    slab = partition().outline(box(4.85, 3, 4.95, 3.9), "Doors")
    for sketch, is_open in (line, True), (slab, False):
        scene = sketch.scene("Walls", "Doors")
        assert sketch.is_floor(scene, 4.9, 3.45) == is_open
        assert warning_places(scene) == [("door", pytest.approx(4.9), pytest.approx(3.45))]


def test_a_threshold_does_not_shut_a_door_that_swings():
    sketch = partition().swing(5, 3, "A-OPENING").lines([(4.8, 3), (4.8, 3.9)], "A-OPENING")
    assert sketch.misses(sketch.scene("Walls", "A-OPENING"), OPEN) < 1e-3


def test_an_invisible_entity_is_no_obstacle():
    sketch = Sketch()
    sketch.space.add_circle((5, 5), 1, WALLS | {"invisible": 1})
    assert walkable(sketch.scene("Walls")).equals(ROOM)


@pytest.mark.parametrize("layer", ["Walls", "Obstacles"])
@pytest.mark.parametrize(
    "points", [[(5, 0), (5, 3), (5, 7)], [(5, 0), (5, 6), (6, 6), (6, 7), (5, 7), (5, 6)]]
)
def test_a_closed_polyline_is_a_wall_where_it_runs_out_and_back(points, layer):
    sketch = Sketch(**POSES[1])
    sketch.space.add_lwpolyline(points, close=True, dxfattribs={"layer": layer})
    assert not sketch.is_floor(sketch.scene(layer), 5, 2)


@pytest.mark.parametrize("turn", range(7, 90, 13))
def test_a_line_that_is_drawn_twice_is_a_wall(turn):
    sketch = Sketch(turn).lines([(5, 0), (5, 7)]).lines([(5, 0), (5, 2.3), (5, 4.1), (5, 7)])
    assert sketch.misses(sketch.scene("Walls"), ROOM - box(4.975, 0, 5.025, 7)) < 0.01


@poses
def test_seat_rows_between_single_lines_stay_floor(pose):
    sketch = Sketch(**pose)
    for y in 2, 2.45, 2.9, 3.35:
        sketch.lines([(2, y), (8, y)], "Seats")
    scene = sketch.scene("Seats")
    assert [sketch.is_floor(scene, 5, y) for y in (2.2, 2.45, 3.1)] == [True, False, True]


@poses
def test_a_lone_ring_of_loose_lines_is_solid_unless_it_has_a_door(pose):
    sketch = Sketch(**pose).lines(stage := box(1, 1, 5, 5), "Stage")
    assert sketch.misses(sketch.scene("Stage"), ROOM - stage) < 1e-3
    assert sketch.is_floor(sketch.swing(5, 2, "Stage").scene("Stage"), 3, 3)


def test_a_quarter_round_desk_is_no_door():
    sketch = Sketch()
    SWINGS["one polyline"](sketch, "0")
    scene = sketch.scene("0")
    assert not sketch.is_floor(scene, 5.3, 3.3) and [each[0] for each in warning_places(scene)] == [
        "door"
    ]


def test_a_solid_that_may_be_a_room_is_reported():
    hall = box(0, 0, 6, 8)
    outlined = Sketch().outline(hall, "0").lines([(3, 0), (3, 6)], "0")
    hatched = Sketch()
    hatched.space.add_hatch(dxfattribs=WALLS).paths.add_polyline_path(hall.exterior.coords)
    assert (
        warning_places(outlined.scene("0"))
        == warning_places(hatched.scene("Walls"))
        == [("walls", 3, 4)]
    )
