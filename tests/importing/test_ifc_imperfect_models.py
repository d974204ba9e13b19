"""IFC models that leave things out, or draw them in an unusual way."""

import pytest
import shapely
from shapely import box

import gpucrowd
from gpucrowd.importing.ifc import read_ifc
from gpucrowd.importing.options import Options
from gpucrowd.scene.messages import Where
from tests.importing.ifc_models import (
    STOREY,
    Model,
    fan,
    steps,
    straight,
    two_rooms,
    two_storeys,
)

WELL = box(2, 0, 6.48, 1.2)
TREADS = straight(2, 0.6, 0, 16)


@pytest.fixture
def read(tmp_path):
    return lambda model: read_ifc(model.save(tmp_path / "a.ifc"), Options(), Where("a.ifc"))


def floor_along(draft, model, *line, level=0):
    return (draft.levels[level].floor & model.placed(shapely.LineString(line))).length


def only_doubt(draft):
    (doubt,) = draft.doubts
    return doubt


def offices(model, inset=0.0):
    """Two offices and a corridor, as spaces and doors with no walls. `inset` shrinks each space."""
    model.storey("Ground", 0)
    for name, area in (("West", box(0, 0, 5, 4)), ("East", box(5, 0, 10, 4))):
        model.space(name, area.buffer(-inset))
        model.door(name, None, area.centroid.x, 4)
    model.space("Corridor", box(0, 4, 13, 6).buffer(-inset))
    model.door("Front door", None, 0, 5, "y")


def test_spaces_that_touch_get_walls_if_doors_stand_between_them(read):
    model = Model(turn=25.0, unit="mm")
    offices(model)
    model.space("Bay", box(10, 0, 13, 4))
    draft = read(model)
    assert floor_along(draft, model, (0, 4), (10, 4)) == pytest.approx(2 * 0.9, abs=0.01)
    assert floor_along(draft, model, (5, 0), (5, 4)) == 0
    assert floor_along(draft, model, (10, 0), (10, 4)) == 0
    assert floor_along(draft, model, (10, 4), (13, 4)) > 2.9
    assert only_doubt(draft).kind == "walls"


def test_a_space_for_the_whole_storey_leaves_the_gaps_between_its_rooms(read):
    model = Model()
    offices(model, inset=0.1)
    model.space("Bay", box(10.1, 0.1, 12.9, 4.1))
    model.space("Storey", box(0, 0, 13, 6))
    assert floor_along(read(model), model, (0, 4), (10, 4)) == pytest.approx(2 * 0.9, abs=0.01)


def test_a_door_with_no_wall_beside_it_is_doubted(read):
    model = Model()
    two_rooms(model)
    model.door("Lone door", None, 7, 3)
    assert '"Lone door" has no wall beside it' in only_doubt(read(model)).text


def test_a_door_with_no_shape_takes_that_of_its_opening(read):
    model = Model()
    two_rooms(model)
    for door in model.file.by_type("IfcDoor"):
        door.Representation = None
    draft = read(model)
    assert [each.shape.length for each in draft.doors + draft.exits] == pytest.approx([0.88, 1.2])
    assert not draft.doubts


def test_a_door_with_no_shape_and_no_opening_is_laid_from_its_placement(read):
    model = Model(turn=70.0, unit="ft")
    model.space("Hall", box(-3, 0, 3, 4))
    model.add("IfcDoor", "Door", OverallWidth=1.1 * model.scale)
    draft = read(model)
    (way_out,) = draft.exits
    assert way_out.shape.length == pytest.approx(1.0, abs=1e-4)
    assert way_out.shape.centroid.distance(model.at(0.55, 0)) < 0.03
    assert "no shape and no opening for 1 door" in only_doubt(draft).text


def test_a_door_that_is_drawn_deeper_than_wide_keeps_its_direction(read):
    model = Model()
    model.space("Hall", box(0, 0, 6, 4))
    model.add("IfcDoor", "Door", (box(2, -0.5, 2.9, 0.5), 0, 2.1), OverallWidth=0.9)
    assert [each.shape.length for each in read(model).exits] == pytest.approx([0.8])


def test_a_model_with_no_openings_gets_one_notice_and_no_doubt_at_each_door(read):
    model = Model()
    two_rooms(model)
    for link in model.file.by_type("IfcRelVoidsElement"):
        model.file.remove(link)
    draft = read(model)
    assert (len(draft.doors), len(draft.exits), draft.doubts) == (1, 1, [])
    assert any("no door has an opening" in each for each in draft.notices)


def test_an_opening_is_a_passage_on_every_floor_that_it_passes(read):
    model = Model()
    two_storeys(model, WELL)
    model.add("IfcStair", "Stair", *steps(TREADS))
    model.opening(model.wall(box(8, 0, 8.2, 8), -0.6, 7), box(7.9, 4, 8.3, 5.5), -0.6, 6)
    draft = read(model)
    for level in (0, 1):
        assert floor_along(draft, model, (8.1, 0), (8.1, 8), level=level) == pytest.approx(1.5)


def test_an_exit_onto_more_slab_is_doubted_if_no_walls_show_where_the_building_ends(read):
    model = Model()
    offices(model, inset=0.1)
    model.slab(box(0, 0, 20, 6))
    model.door("Door to no space", None, 13, 5, "y")
    doubt = only_doubt(read(model))
    assert (doubt.kind, doubt.point.x) == ("exit", pytest.approx(13))


def test_a_gap_in_the_outer_wall_beside_a_space_is_doubted(read):
    model = Model()
    model.file.remove(two_rooms(model)["west"])
    model.wall(box(-0.2, 0, 0, 2))
    model.wall(box(-0.2, 3, 0, 6))
    assert only_doubt(read(model)).point.distance(shapely.Point(0, 2.5)) < 0.1


def test_loose_panes_and_a_partition_of_no_class_with_a_corner_are_walls(read):
    model = Model()
    two_rooms(model)
    model.add("IfcPlate", "Pane", (box(1, 3, 3, 3.02), 0, 0.9))
    model.add("IfcBuildingElementProxy", "L", (box(6, 2, 9, 5) - box(6.1, 2.1, 9, 5), 0, 2.5))
    draft = read(model)
    assert floor_along(draft, model, (1, 3.01), (3, 3.01)) == 0
    assert floor_along(draft, model, (7, 1), (7, 5)) == pytest.approx(3.9)


@pytest.mark.parametrize("how", ["IfcSlab", "IfcBuildingElementProxy", "slope", "blocks"])
def test_a_stair_is_known_by_its_shape_whatever_its_class(read, how):
    model = Model()
    two_storeys(model, WELL)
    if how == "slope":
        model.slope("IfcSlab", "Thing", 2, 0, 6.48, 1.2, 0, STOREY)
    elif how == "blocks":
        for step in steps(TREADS):
            model.add("IfcSlab", "Thing", step)
    else:
        model.add(how, "Thing", *steps(TREADS))
    (flight,) = read(model).flights
    assert not flight.is_ramp
    assert flight.lower.line.distance(flight.upper.line) == pytest.approx(4.48, abs=0.01)


def test_treads_whose_faces_all_look_down_are_found(read):
    model = Model()
    two_storeys(model, WELL)
    f, faces = model.file, []
    for tread, _, z in steps(TREADS):
        corners = [f.createIfcCartesianPoint((x, y, float(z))) for x, y in tread.exterior.coords]
        loop = f.createIfcPolyLoop(corners[:0:-1])
        faces.append(f.createIfcFace([f.createIfcFaceOuterBound(loop, True)]))
    # A newel gives the mesh a volume, so that it is not simply taken for inside out.
    stair = model.add("IfcStair", "Stair", (box(2, 1.2, 6.48, 1.28), 0, 40))
    body = stair.Representation.Representations[0]
    sheets = f.createIfcShellBasedSurfaceModel([f.createIfcOpenShell([each]) for each in faces])
    body.Items = [*body.Items, sheets]
    assert len(read(model).flights) == 1


def test_a_last_winder_that_meets_the_floor_at_a_corner_is_joined_to_it(tmp_path):
    model = Model()
    two_storeys(model, box(5, 2, 8, 6))
    treads = fan(5.02, 4, range(-180, 61, 16), 0.05, 1.0)
    model.add("IfcStair", "Spiral", *steps(treads, top=STOREY * 16 / 15, thickness=0.05))
    imported = gpucrowd.import_plan(model.save(tmp_path / "a.ifc"), tmp_path / "a.toml")
    assert imported.ok
    assert imported.area > 170  # both storeys of 96 m², less the stair and its well


@pytest.mark.parametrize("top, height", [(0.2, 0.2), (0.3, 0.3), (-0.3, 0.0)])
def test_spaces_stand_on_a_slab_that_lies_in_them_or_just_below(read, top, height):
    model = Model()
    two_storeys(model, WELL, slabs=False)
    model.slab(box(0, 0, 12, 8), top)
    model.slab(box(0, 0, 12, 8) - WELL - box(8, 4, 12, 8), STOREY + top)
    model.add("IfcStair", "Stair", *steps(TREADS, height, STOREY + height))
    draft = read(model)
    assert [each.elevation for each in draft.levels] == pytest.approx([height, STOREY + height])
    assert not draft.levels[1].floor.contains(shapely.Point(10, 6))
    assert (len(draft.flights), len(draft.labels), draft.doubts) == (1, 2, [])


def test_a_gallery_within_a_tall_space_needs_no_slab_if_a_stair_serves_it(read):
    model = Model()
    model.space("Hall", box(0, 0, 12, 8), height=6)
    model.space("Gallery", box(6.48, 0, 12, 8), STOREY)
    model.door("Door", None, 1, 8)
    assert '"Gallery" has no slab' in only_doubt(read(model)).text
    model.add("IfcStair", "Stair", *steps(TREADS))
    draft = read(model)
    assert (len(draft.levels), len(draft.flights), draft.doubts) == (2, 1, [])


def test_a_basement_stair_in_a_model_of_spaces_alone_is_indoors(read):
    model = Model()
    for z in (-2 * STOREY, -STOREY):
        model.add("IfcStair", "Stair", *steps(TREADS, z, z + STOREY))
    model.space("Vault", box(0, 0, 2, 8), -2 * STOREY)
    model.space("Cellar", box(0, 0, 12, 8), -STOREY)
    model.space("Hall", box(0, 0, 12, 8))
    model.door("Door", None, 1, 8)
    assert len(read(model).flights) == 2


def test_a_walled_storey_with_no_roof_and_no_way_in_stays(read):
    model = Model()
    two_storeys(model, WELL, spaces=False)
    assert [level.name for level in read(model).levels] == ["Ground", "Upper"]


def test_a_walled_room_with_no_space_and_no_door_is_doubted(read):
    model = Model()
    two_rooms(model)
    model.shell(10.2, 0, 15, 6)
    model.slab(box(10.2, 0, 15, 6))
    assert "29 m² of floor between walls have no door" in only_doubt(read(model)).text


def test_a_model_whose_only_floor_is_left_out_says_where(tmp_path):
    model = Model()
    model.slab(box(0, 0, 12, 8))
    model.wall(box(0, 0, 12, 8) - box(0.2, 0.2, 11.8, 7.8), height=1.0)
    imported = gpucrowd.import_plan(model.save(tmp_path / "a.ifc"), tmp_path / "a.toml")
    assert not imported.ok
    assert any("no door leads outside" in each.message for each in imported.findings)


def test_a_stair_may_consist_of_members(read):
    model = Model()
    two_storeys(model, WELL)
    treads = [model.add("IfcMember", "Tread", each) for each in steps(TREADS)]
    model.group(model.add("IfcStair", "Stair"), treads)
    assert len(read(model).flights) == 1


def test_a_door_at_a_height_with_no_floor_is_doubted(read):
    model = Model()
    two_rooms(model)
    model.door("Upstairs", model.wall(box(4, 0, 4.2, 6), STOREY), 4.1, 2, "y", z=STOREY)
    assert "3.00 m up, where no floor was found" in only_doubt(read(model)).text


@pytest.mark.parametrize("fault", ["elevation", "placement"])
def test_storeys_are_where_their_floors_are(read, fault):
    model = Model(shift=(0.0, 0.0, 0.0 if fault == "elevation" else 40.0))
    two_storeys(model, WELL)
    for storey in model.file.by_type("IfcBuildingStorey"):
        if fault == "elevation":
            storey.Elevation += 100
        else:
            storey.ObjectPlacement = None
    assert [level.name for level in read(model).levels] == ["Ground", "Upper"]


def test_a_storey_of_walls_alone_is_reported(read):
    model = Model()
    two_rooms(model)
    model.storey("Upstairs", STOREY)
    model.shell(0, 0, 8, 6, z=STOREY)
    (doubt,) = read(model).doubts
    assert '"Upstairs" has walls' in doubt.text and box(0, 0, 8, 6).contains(doubt.point)


def hall(model):
    """10 × 6 m with no spaces, and a front door in its east half."""
    model.storey("Ground", 0)
    model.slab(box(-0.2, -0.2, 10.2, 6.2))
    walls = model.shell(0, 0, 10, 6)
    model.door("Front door", walls["south"], 8, -0.1)
    return walls


def test_a_window_in_a_wall_of_no_class_is_no_passage(read):
    model = Model(turn=40.0)
    hall(model)
    wall = model.add("IfcBuildingElementProxy", "Partition", (box(4, 0, 4.2, 5), 0, 2.8))
    model.window(wall, box(4, 1, 4.2, 4), height=2.4)
    assert floor_along(read(model), model, (4.1, 0), (4.1, 6)) == pytest.approx(1, abs=0.01)


@pytest.mark.parametrize(("name", "exits"), [("Fire exit door", 2), ("Louvre", 1)])
def test_an_element_of_no_class_in_an_opening_is_a_door_if_it_is_named_so(read, name, exits):
    model = Model()
    north = hall(model)["north"]
    model.window(north, box(2, 6, 3, 6.2), kind="IfcBuildingElementProxy", name=name)
    assert len(read(model).exits) == exits


@pytest.mark.parametrize("cavity", [0, 0.03, 0.05, 0.1, 0.15, 0.158, 0.16, 0.18, 0.2, 0.25])
def test_a_door_leads_through_both_leaves_of_a_cavity_wall(read, cavity):
    model = Model(turn=17.0)
    hall(model)
    model.door("Inner door", model.wall(box(4, 0, 4.2, 6)), 4.1, 2, "y")
    model.opening(model.wall(box(4.2 + cavity, 0, 4.4 + cavity, 6)), box(4.1, 1.5, 4.8, 2.5))
    draft = read(model)
    assert floor_along(draft, model, (3, 2), (6, 2)) == pytest.approx(3)
    assert len(draft.doors) == 1 and not draft.doubts


def test_a_screen_of_posts_is_in_the_way(read):
    model = Model()
    hall(model)
    for k in range(20):
        post = box(4, k / 4, 4.1, k / 4 + 0.1), 0, 2.8
        model.add("IfcMember", "Post", post, PredefinedType="POST")
    # Only the 1.15 m beyond the last post stay floor.
    assert floor_along(read(model), model, (4.05, 0), (4.05, 6)) == pytest.approx(1.15, abs=0.01)


def test_an_exit_into_a_railed_yard_is_doubted_but_not_for_a_fence_round_the_site(read):
    for yard, is_doubted in (box(0, -8, 10, -0.2), True), (box(-9, -9, 19, 15), False):
        model = Model()
        hall(model)
        rail = yard.exterior.buffer(0.03, join_style="mitre") - box(-0.2, -0.3, 10.2, 6.2)
        model.add("IfcRailing", "Fence", (rail, 0, 2))
        draft = read(model)
        assert len(draft.exits) == 1
        assert ["that railings close" in each.text for each in draft.doubts] == [True] * is_doubted


@pytest.mark.parametrize("kind", ["IfcElementAssembly", "IfcMember", "IfcPlate"])
def test_a_steel_stair_is_found_by_its_name(read, kind):
    model = Model()
    two_storeys(model, WELL)
    if kind == "IfcPlate":
        treads = [model.add(kind, "Tread", each) for each in steps(TREADS)]
        model.group(model.add("IfcElementAssembly", "Steel stair"), treads)
    else:
        model.add(kind, "Steel stair", *steps(TREADS))
    draft = read(model)
    assert [each.name for each in draft.flights] == ["Steel stair"] and not draft.doubts


@pytest.mark.parametrize("has_flight", [False, True])
def test_a_stair_that_is_named_an_escalator_is_reported_as_one(read, has_flight):
    model = Model()
    two_storeys(model, WELL)
    stair = model.add("IfcStair", "Escalator 1", *([] if has_flight else steps(TREADS)))
    if has_flight:
        model.group(stair, [model.add("IfcStairFlight", "Run", *steps(TREADS))])
    draft = read(model)
    assert not draft.flights and 'the escalator "Escalator 1"' in only_doubt(draft).text


@pytest.mark.parametrize(
    ("kind", "area", "taken"),
    [("IfcColumn", box(4, 0.4, 4.4, 0.8), 0.4), ("IfcWall", box(4, 0, 4.1, 1.2), 1.2)],
)
def test_what_stands_in_the_middle_of_a_flight_is_doubted(read, kind, area, taken):
    model = Model(turn=110.0, mirror=True)
    two_storeys(model, WELL)
    model.add("IfcStair", "Main", *steps(TREADS))
    model.add(kind, "In the way", (area, 0, STOREY))
    doubt = only_doubt(read(model))
    assert f'takes {taken} m of the width of the stair "Main"' in doubt.text
    assert model.placed(area).covers(doubt.point)
