"""A drawing that states the wrong unit is refused or warned of, with the unit that fits."""

import pytest
from shapely import box

from tests.scene.rooms import ROOM, notices, refusal, room
from tests.scene.sketches import Sketch

HOUSE = box(0, 0, 20, 14)


@pytest.mark.parametrize(("unit", "says"), [("m", "mm"), ("mm", "m"), ("m", "cm"), ("mm", "ft")])
def test_a_refused_size_names_the_unit_that_fits_and_never_the_one_that_failed(unit, says):
    message = refusal(Sketch(unit=unit, says=says, floor=box(0, 0, 30, 20)).scene)
    assert f'units = "{unit}" }} makes it 30 × 20 m' in message and f'"{says}"' not in message


def test_no_unit_is_suggested_where_none_fits():
    assert "no other usual unit fits" in refusal(room, box(0, 0, 0.2, 0.1))


def with_doors(**pose):
    return Sketch(floor=HOUSE, **pose).swing(3, 3, "A-DOOR").swing(8, 3, "A-DOOR")


def with_walls(**pose):
    sketch = Sketch(floor=HOUSE, **pose)
    for x in 3, 7, 11, 15:
        sketch.lines(box(x, 0, x + 0.15, 10))
    return sketch


@pytest.mark.parametrize(
    ("make", "unit", "says", "words"),
    [
        (with_doors, "in", "mm", "its doors are 0.0354 m wide"),
        (with_doors, "ft", "m", "its doors are 2.95 m wide"),  # at a likely size of 66 m
        (with_doors, "cm", "in", "its doors are 2.29 m wide"),
        (with_walls, "in", "mm", "its walls are 0.00591 m thick"),
        (with_walls, "cm", "mm", "its walls are 0.015 m thick"),
    ],
)
def test_door_widths_and_wall_thicknesses_reveal_a_wrong_unit(make, unit, says, words):
    sketch = make(unit=unit, says=says)
    message = refusal(sketch.scene, exit=[(-900, 0), (-900, 1)])
    assert f"which is doubtful, as {words}" in message
    assert f'units = "{unit}" }} makes it 20 × 14 m' in message


@pytest.mark.parametrize("make", [with_doors, with_walls])
def test_the_right_unit_gives_no_warning_and_errors_state_the_plans_size(make):
    sketch = make(unit="in", turn=30)
    assert not [each for each in sketch.scene().warnings if each.kind == "units"]
    assert "as the file says, it measures" in refusal(sketch.scene, exit=[(-90, 0), (-90, 1)])


def test_a_file_that_gives_only_obstacles_has_its_size_judged():
    files = with_walls(unit="in", says="mm").files()
    scene = room(ROOM, obstacles=[{"file": "a.dxf", "layers": ["Walls"]}], files=files)
    assert "which is doubtful" in notices(scene) and 'units = "in"' in notices(scene)
