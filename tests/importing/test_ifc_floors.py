"""Floors, doors and exits from IFC models."""

import pytest
import shapely
from shapely import box

from gpucrowd.errors import InputError
from gpucrowd.importing.ifc import read_ifc
from gpucrowd.importing.options import Options
from gpucrowd.scene.messages import Where
from tests.importing.ifc_models import STOREY, Model, steps, straight, two_rooms, two_storeys

# The office, the hall, and the clear width of each door through a wall of 0.2 m.
TWO_ROOMS = 4 * 6 + 5.8 * 6 + 0.2 * (0.88 + 1.2)
FAR = (512_345.678, 5_912_345.678, 40.0)


@pytest.fixture
def read(tmp_path):
    def read(model, **options):
        return read_ifc(model.save(tmp_path / "a.ifc"), Options(**options), Where("a.ifc"))

    return read


def widths(openings):
    return {each.name: round(each.shape.length, 3) for each in openings}


def floor_along(draft, line, level=0):
    return (draft.levels[level].floor & shapely.LineString(line)).length


@pytest.mark.parametrize(
    "spaces, slabs", [(True, True), (True, False), (False, True), (False, False)]
)
@pytest.mark.parametrize(
    "how",
    [
        {"schema": "IFC2X3"},
        {"unit": "mm", "turn": 31.0, "mirror": True},
        {"schema": "IFC2X3", "unit": "ft", "turn": -117.0, "shift": FAR},
        {"schema": "IFC4X3", "shift": FAR},
    ],
    ids=["2x3", "mm-mirrored", "feet-far", "4x3"],
)
def test_two_rooms_are_the_same_however_they_are_written(read, how, spaces, slabs):
    model = Model(**how)
    two_rooms(model, spaces, slabs)
    draft = read(model)
    (level,) = draft.levels
    assert (level.name, len(level.floor.geoms)) == ("Ground", 1)
    assert level.elevation == pytest.approx(model.shift[2])
    assert level.floor.area == pytest.approx(TWO_ROOMS, abs=0.01)
    assert widths(draft.doors) == {"Office door": 0.88}
    assert widths(draft.exits) == {"Front door": 1.2}
    assert draft.exits[0].shape.centroid.distance(model.at(8, -0.2)) < 1e-3
    in_wall = model.placed(shapely.LineString([(4.1, 0), (4.1, 6)]))
    assert (level.floor & in_wall).length == pytest.approx(0.88, abs=1e-3)
    assert [name for _, name, _ in draft.labels] == (["Office", "Hall"] if spaces else [])
    assert not draft.doubts


@pytest.mark.parametrize(
    "door, width, is_guess",
    [({"lining": None, "frame": 0.08}, 0.84, False), ({"lining": None}, 0.9, True)],
)
def test_a_door_without_a_lining_is_measured_or_else_guessed(read, door, width, is_guess):
    model = Model(turn=20.0)
    two_rooms(model, **door)
    draft = read(model)
    assert draft.doors[0].shape.length == pytest.approx(width, abs=0.003)
    assert any("0.05 m at each jamb of 1 door" in each.text for each in draft.guesses) == is_guess


def test_the_user_gives_the_frame_that_the_model_does_not(read):
    model = Model()
    two_rooms(model, lining=None)
    draft = read(model, frame=0.1)
    assert widths(draft.doors) == {"Office door": 0.8}
    assert all(each.option != "--frame M" for each in draft.guesses)


def test_a_stated_clear_width_comes_first(read):
    model = Model(unit="mm")
    two_rooms(model)
    model.properties(model.file.by_type("IfcDoor")[0], "Access", ClearWidth=810.0)
    assert widths(read(model).doors) == {"Office door": 0.81}


def test_only_openings_that_reach_the_floor_and_pass_the_wall_are_passages(read):
    model = Model()
    walls = two_rooms(model)
    model.opening(walls["inner"], box(3.9, 3, 4.3, 3.7))
    model.opening(walls["inner"], box(3.9, 4, 4.3, 4.7), z=0.9, height=1.6)  # a hatch
    model.opening(walls["inner"], box(3.9, 5, 4.1, 5.7))  # a niche
    model.window(walls["inner"], box(3.9, 0.2, 4.3, 1.2))
    model.window(walls["north"], box(1, 5.9, 3, 6.3))
    draft = read(model)
    assert floor_along(draft, [(4.15, 0), (4.15, 6)]) == pytest.approx(0.88 + 0.7, abs=1e-3)
    assert [*widths(draft.exits), *widths(draft.doors)] == ["Front door", "Office door"]


def test_spaces_are_divided_by_a_wall_that_they_overlap_and_joined_where_they_touch(read):
    model = Model()
    two_rooms(model, spaces=False)
    for name, area in {
        "A": box(0, 0, 4.15, 6),
        "B": box(4.1, 0, 7, 6),
        "C": box(7, 0, 10, 6),
    }.items():
        model.space(name, area)
    (level,) = read(model).levels
    assert level.floor.area == pytest.approx(TWO_ROOMS, abs=0.01)
    assert len(level.floor.geoms) == 1


def test_walls_that_come_with_their_holes_keep_their_doors_and_gaps(read):
    model = Model(turn=10.0)
    model.shell(0, 0, 10, 6)
    for south, north in ((0, 1.5), (2.5, 4), (4.8, 6)):
        model.wall(box(4, south, 4.2, north))
    model.space("Office", box(0, 0, 4, 6))
    model.space("Hall", box(4.2, 0, 10, 6))
    model.door("Loose", None, 4.1, 2, "y", lining=0.06)
    draft = read(model)
    assert widths(draft.doors) == {"Loose": 0.88}
    in_wall = model.placed(shapely.LineString([(4.05, 0), (4.05, 6)]))
    assert (draft.levels[0].floor & in_wall).length == pytest.approx(0.88 + 0.8, abs=0.005)


def test_a_door_passes_every_layer_of_its_wall(read):
    model = Model()
    two_rooms(model)
    cladding = model.wall(box(-0.2, -0.4, 10.2, -0.25))
    model.opening(cladding, box(7.2, -0.5, 8.8, -0.2))
    draft = read(model)
    assert widths(draft.exits) == {"Front door": 1.2}
    assert draft.exits[0].shape.centroid.y == pytest.approx(-0.4, abs=1e-3)


def test_columns_are_always_obstacles_and_furniture_is_on_request(read):
    model = Model()
    two_rooms(model)
    model.add("IfcColumn", "Column", (box(6, 3, 6.5, 3.5), 0, 2.8))
    model.add("IfcFurnishingElement", "Table", (box(1, 4, 3, 5), 0.7, 0.75))
    model.add("IfcFurnishingElement", "High shelf", (box(1, 1, 3, 2), 1.9, 2.2))
    model.add("IfcBuildingElementProxy", "Screen", (box(8, 3, 8.1, 5), 0, 2))
    assert read(model).levels[0].floor.area == pytest.approx(TWO_ROOMS - 0.45, abs=0.01)
    furnished = read(model, furniture=True)
    assert furnished.levels[0].floor.area == pytest.approx(TWO_ROOMS - 2.45, abs=0.01)


def test_a_door_to_a_room_without_a_space_is_no_exit(read):
    model = Model()
    two_rooms(model, spaces=False)
    model.space("Hall", box(4.2, 0, 10, 6))
    draft = read(model)
    assert [*widths(draft.exits)] == ["Front door"]
    assert draft.levels[0].floor.area == pytest.approx(TWO_ROOMS, abs=0.01)


def test_a_door_to_nothing_within_the_walls_is_shut_and_doubted(read):
    model = Model()
    two_rooms(model, spaces=False, slabs=False)
    model.space("Hall", box(4.2, 0, 10, 6))
    draft = read(model)
    assert [*widths(draft.exits)] == ["Front door"]
    (doubt,) = draft.doubts
    assert "--open 4.10,2.00" in doubt.text
    assert [*widths(read(model, open=((4.1, 2),)).exits)] == ["Office door", "Front door"]


@pytest.mark.parametrize(
    "name, stays", [("Store", True), ("Lift lobby", True), ("L1 Lift shaft", False)]
)
def test_a_room_with_no_door_is_kept_and_a_shaft_is_left_out(read, name, stays):
    model = Model()
    two_rooms(model)
    model.wall(box(12.2, 0, 12.4, 3))
    model.slab(box(10.2, 0, 12.2, 3))
    model.space(name, box(10.2, 0, 12.2, 3))
    draft = read(model)
    assert draft.levels[0].floor.contains(shapely.Point(11, 1)) == stays
    assert any(name in notice for notice in draft.notices) != stays


def test_a_terrace_is_outdoors_and_the_door_to_it_is_the_exit(read):
    model = Model()
    two_rooms(model)
    model.space("Terrace", box(5, -3, 10, -0.2))
    draft = read(model)
    assert [*widths(draft.exits)] == ["Front door"]
    assert draft.levels[0].floor.area == pytest.approx(TWO_ROOMS, abs=0.01)


def test_a_door_onto_a_railed_balcony_is_no_exit_on_the_ground_either(read):
    model = Model()
    walls = two_rooms(model)
    model.door("Balcony door", walls["north"], 7, 6.1)
    model.slab(box(5, 6.2, 9, 8))
    model.add("IfcRailing", "Rail", (box(5, 6.2, 9, 8) - box(5.05, 6, 8.95, 7.95), 0.9, 1))
    assert [*widths(read(model).exits)] == ["Front door"]


def test_a_gap_in_the_outer_wall_of_a_model_without_spaces_is_doubted(read):
    model = Model()
    walls = two_rooms(model, spaces=False)
    model.file.remove(walls["west"])
    model.wall(box(-0.2, 0, 0, 2))
    model.wall(box(-0.2, 3, 0, 6))
    draft = read(model)
    assert [*widths(draft.exits)] == ["Front door"]
    (doubt,) = draft.doubts
    assert doubt.kind == "walls"
    assert doubt.point.distance(shapely.Point(-0.1, 2.5)) < 0.3


@pytest.fixture
def house():
    """Two storeys and a stair. The upper one has a void of 4 × 4 m, and a door to the outside."""
    model = Model()
    walls = two_storeys(model, box(2, 0, 6.48, 1.2) | box(8, 4, 12, 8))
    model.add("IfcStair", "Stair", *steps(straight(2, 0.6, 0, 16)))
    model.door("Balcony door", walls[1]["north"], 3, 8.1, z=STOREY)
    return model


def test_a_void_and_a_roof_are_no_floor_and_a_door_upstairs_is_no_exit(read, house):
    house.storey("Roof", 6)
    house.slab(box(0, 0, 12, 8), 6, "ROOF")
    house.space("Roof", box(0, 0, 12, 8), 6)
    draft = read(house)
    assert [(each.name, each.elevation) for each in draft.levels] == [("Ground", 0), ("Upper", 3)]
    assert draft.levels[1].floor.area == pytest.approx(96 - 16 - 4.48 * 1.2, abs=0.02)
    assert [*widths(draft.exits)] == ["Front door"]
    assert all(any(name in each for each in draft.notices) for name in ("Balcony door", "Roof"))


def test_the_options_correct_the_exits(read, house):
    assert [*widths(read(house, ground=("upper",)).exits)] == ["Balcony door"]
    assert [*widths(read(house, open=((3, 8),), shut=((10, 0),)).exits)] == ["Balcony door"]
    with pytest.raises(InputError, match='unknown storey "Uper"; did you mean "Upper"'):
        read(house, ground=("Uper",))
    with pytest.raises(InputError, match="--shut 6,4: there is no door or opening within 2 m"):
        read(house, shut=((6, 4),))


def test_terrain_at_an_upper_door_makes_it_an_exit(read, house):
    house.add(
        "IfcGeographicElement", "Hill", (box(0, 8.2, 12, 20), 0, 2.9), PredefinedType="TERRAIN"
    )
    assert {*widths(read(house).exits)} == {"Front door", "Balcony door"}


def test_two_buildings_share_their_level(read):
    model = Model()
    two_rooms(model)
    walls = model.shell(30, 0, 35, 5)
    model.slab(box(30, 0, 35, 5))
    model.door("Shed door", walls["west"], 29.9, 2, "y")
    draft = read(model)
    assert {*widths(draft.exits)} == {"Front door", "Shed door"}
    assert draft.levels[0].floor.area == pytest.approx(TWO_ROOMS + 25 + 0.18, abs=0.01)


def test_a_model_without_storeys_has_levels_named_by_height(read):
    model = Model()
    two_rooms(model)
    model.file.remove(model.file.by_type("IfcBuildingStorey")[0])
    assert [level.name for level in read(model).levels] == ["level +0.00"]


def test_a_wall_without_a_shape_and_a_raked_floor_are_doubted(read):
    model = Model()
    two_rooms(model)
    model.add("IfcWall", "Ghost")
    model.add("IfcWall", "Half", (box(6, 1, 6.2, 2), 0, 2.8), (box(6, 3, 6.2, 4), 0, 0))
    model.slope("IfcSpace", "Stalls", 12, 0, 20, 6, 3, 4.5, thickness=3)
    texts = " ".join(doubt.text for doubt in read(model).doubts)
    assert '"Ghost" has no shape' in texts
    assert '"Half" has a piece whose shape cannot be read' in texts
    assert '"Stalls" slopes' in texts


@pytest.mark.parametrize("kind", ["IfcWindow", "IfcCurtainWall"])
def test_glass_that_stands_unrelated_in_an_opening_closes_it(read, kind):
    model = Model(turn=40.0)
    walls = two_rooms(model)
    model.opening(walls["north"], box(5, 5.9, 9, 6.3))
    model.add(kind, "Glass", (box(5, 6.09, 9, 6.11), 0, 2.1))
    draft = read(model)
    assert [*widths(draft.exits)] == ["Front door"]
    assert not draft.doubts


def test_a_door_in_a_curtain_wall_is_an_exit(read):
    model = Model()
    walls = two_rooms(model)
    model.opening(walls["north"], box(5, 5.9, 9, 6.3))
    panes = [
        model.add("IfcPlate", "Pane", (box(x, 6.09, end, 6.11), 0, 2.1))
        for x, end in ((5, 5.5), (6.5, 9))
    ]
    door = model.door("Glass door", None, 6, 6.1, lining=0.04)
    model.group(model.add("IfcCurtainWall", "Front"), [*panes, door])
    draft = read(model)
    assert widths(draft.exits) == {"Front door": 1.2, "Glass door": 0.92}
    assert not draft.doubts


@pytest.mark.parametrize("gap, is_open", [(0, True), (0.3, False)])
def test_a_wall_behind_a_door_is_cut_through_with_a_doubt_only_if_it_adjoins(read, gap, is_open):
    model = Model()
    two_rooms(model)
    model.wall(box(4.2 + gap, 0, 4.32 + gap, 6))
    draft = read(model)
    assert (floor_along(draft, [(4.26 + gap, 0), (4.26 + gap, 6)]) > 0) == is_open
    assert any("0.12 m of wall" in doubt.text for doubt in draft.doubts) == is_open


def test_a_low_roof_takes_floor_and_a_loft_with_no_door_is_left_out(read, house):
    house.slope("IfcRoof", "Roof", 0, 0, 12, 8, STOREY + 0.1, STOREY + 12.1)
    house.wall(box(0, 4, 2.6, 4.2), STOREY)
    house.wall(box(2.4, 4.2, 2.6, 7), STOREY)
    house.wall(box(0, 7, 2.6, 8), STOREY)
    draft = read(house)
    upper = draft.levels[1].floor
    assert upper.bounds[0] == pytest.approx(1.5, abs=1e-3)
    assert not upper.intersects(shapely.Point(1.75, 6.5))
    assert any("has no door and no stair" in doubt.text for doubt in draft.doubts)
