"""Stairs and ramps from IFC models: their measures, and that people walk them."""

import numpy as np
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

WINDERS = [tread & box(4, 2, 5.2, 3.2) for tread in fan(4, 3.2, [-90, -60, -30, 0], 0, 2)]
# The treads of each stair, its width, and the length of the line along its middle.
STAIRS = {
    "straight": (straight(2, 3, 0, 16), 1.2, 16 * 0.28),
    "L": (
        [*straight(2.04, 2.6, 0, 7), box(4, 2, 5.2, 3.2), *straight(4.6, 3.2, 90, 8)],
        1.2,
        15 * 0.28 + 0.6 * 2**0.5,
    ),
    "U": (
        [*straight(2.04, 2.6, 0, 7), box(4, 2, 5.2, 4.6), *straight(4, 4, 180, 8)],
        1.2,
        15 * 0.28 + 1.4,
    ),
    "winders": (
        [*straight(2.04, 2.6, 0, 7), *WINDERS, *straight(4.6, 3.2, 90, 6)],
        1.2,
        13 * 0.28 + 1.05,
    ),
    "spiral": (fan(5, 4, np.linspace(0, 300, 16), 0.15, 1.15), 1.0, 0.65 * np.radians(300)),
}


def read(model, folder):
    return read_ifc(model.save(folder / "a.ifc"), Options(), Where("a.ifc"))


def with_stair(shape, model, **keys):
    """Adds two storeys and one of STAIRS, whose mesh has bits of handrail that are no treads."""
    treads = STAIRS[shape][0]
    two_storeys(
        model, shapely.union_all(treads, grid_size=1e-6).buffer(1e-4, join_style="mitre"), **keys
    )
    prisms = steps(treads)
    rails = [
        (t.centroid.buffer(0.025, cap_style="square"), z + 0.85, z + 0.9) for t, _, z in prisms
    ]
    model.add("IfcStair", "Main", *prisms, *rails[::2])
    return model


def middle_line(draft):
    edges = [edge.line for flight in draft.flights for edge in (flight.lower, flight.upper)]
    return shapely.LineString([edge.centroid for edge in edges])


def evacuate(model, folder, preset="measured", density=0.3):
    imported = gpucrowd.import_plan(
        model.save(folder / "a.ifc"), folder / f"{preset}.toml", density=density
    )
    assert imported.ok, imported.findings
    scene = gpucrowd.load_scene(imported.scene).replace({"model.preset": preset})
    result = gpucrowd.Simulation(scene, backend="cpu").run()
    assert result.evacuated == result.placed > 0
    return scene, result


@pytest.mark.parametrize("shape", STAIRS)
@pytest.mark.parametrize(
    "how, keys",
    [
        ({}, {}),
        ({"schema": "IFC2X3", "unit": "ft", "turn": 52.0, "mirror": True}, {"spaces": False}),
        ({"unit": "mm", "turn": 200.0, "shift": (432_100.0, 5_432_100.0, 0.0)}, {"slabs": False}),
    ],
    ids=["plain", "mirrored-no-spaces", "far-no-slabs"],
)
def test_a_stair_keeps_its_width_its_length_and_its_rise(tmp_path, shape, how, keys):
    treads, width, length = STAIRS[shape]
    model = with_stair(shape, Model(**how), **keys)
    draft = read(model, tmp_path)
    assert not draft.doubts
    route = [edge.level for flight in draft.flights for edge in (flight.lower, flight.upper)]
    assert (route[0], route[-1]) == ("Ground", "Upper")
    assert route[1:-1:2] == route[2::2]
    assert [level.name for level in draft.levels if level.has_crowd] == ["Ground", "Upper"]
    for flight in draft.flights:
        for edge in (flight.lower.line, flight.upper.line):
            # An edge among winders runs at a slant, from beside the newel to the wall.
            most = 1.4 if shape == "winders" else width + 0.005
            assert width - (0.07 if shape in ("winders", "spiral") else 0.005) < edge.length < most
    assert middle_line(draft).length == pytest.approx(
        length, rel=0.04 if shape == "spiral" else 0.02
    )
    upper = next(level for level in draft.levels if level.name == "Upper")
    assert not upper.floor.intersects(
        model.placed(shapely.MultiPoint([t.centroid for t in treads]))
    )


@pytest.mark.parametrize("preset", ["measured", "design"])
@pytest.mark.parametrize("shape", ["U", "winders", "spiral"])
def test_everyone_upstairs_takes_every_flight(tmp_path, shape, preset):
    scene, result = evacuate(with_stair(shape, Model(turn=15.0)), tmp_path, preset)
    floors = scene.plan.floors
    upstairs = [floors[i].name for i in result.setup.people.floor].count("Upper")
    taken = result.outcome.passages[-len(floors) :][[floor.is_flight for floor in floors]]
    assert upstairs > 20
    assert (taken >= upstairs).all()


@pytest.mark.parametrize("is_grouped", [True, False])
def test_flights_and_a_landing_slab_make_one_stair(tmp_path, is_grouped):
    model = Model("IFC2X3")
    two_storeys(model, box(1.76, 2, 5.2, 4.6))
    landing = STOREY * 8 / 17
    pieces = [
        model.add("IfcStairFlight", "A", *steps(straight(2.04, 2.6, 0, 7), 0, landing)),
        model.slab(box(4, 2, 5.2, 4.6), landing, "LANDING" if is_grouped else "FLOOR"),
        model.add("IfcStairFlight", "B", *steps(straight(4, 4, 180, 8), landing, STOREY)),
    ]
    if is_grouped:
        model.group(model.add("IfcStair", "Main"), pieces)
    draft = read(model, tmp_path)
    names = ["Main flight 1", "Main flight 2"] if is_grouped else ["A", "B"]
    assert [flight.name for flight in draft.flights] == names
    (level,) = [level for level in draft.levels if not level.has_crowd]
    assert (level.storey, level.elevation) == ("Ground", pytest.approx(landing, abs=1e-3))
    assert level.floor.area == pytest.approx(1.2 * 2.6, abs=0.01)
    assert not draft.levels[0].floor.intersects(shapely.Point(4.6, 3))  # too low to pass under
    assert not draft.doubts


@pytest.mark.parametrize(
    "treads",
    [
        [*WINDERS, *straight(4.6, 3.2, 90, 12)],
        [*straight(0.64, 2.6, 0, 12), *WINDERS],
        [
            *straight(2.04, 2.6, 0, 7),
            box(4, 2, 5.2, 3.2),
            box(4, 3.2, 5.2, 4.4),
            *straight(4, 3.8, 180, 7),
        ],
    ],
    ids=["winders-at-the-foot", "winders-at-the-top", "two-quarter-landings"],
)
def test_a_turn_with_no_flight_beside_it_is_walked(tmp_path, treads):
    model = Model()
    two_storeys(model, shapely.union_all(treads).buffer(1e-3, join_style="mitre"))
    model.add("IfcStair", "Main", *steps(treads))
    scene, _ = evacuate(model, tmp_path)
    assert sum(floor.is_flight for floor in scene.plan.floors) == 2


def test_a_stair_that_forks_keeps_both_arms(tmp_path):
    model = Model()
    two_storeys(model, box(2, 1.16, 5.2, 6.84))
    stem = [*straight(2.04, 4, 0, 7), box(4, 3.4, 5.2, 4.6)]
    arm = steps([*stem, *straight(4.6, 3.4, -90, 8)])[8:]
    model.add("IfcStair", "Main", *steps([*stem, *straight(4.6, 4.6, 90, 8)]), *arm)
    draft = read(model, tmp_path)
    assert [flight.upper.level for flight in draft.flights] == ["Main landing", "Upper", "Upper"]
    assert not draft.doubts


def test_a_wall_that_overlaps_a_stair_narrows_it(tmp_path):
    model = Model()
    two_storeys(model, box(2, 0, 6.48, 1.05))
    model.add("IfcStair", "Main", *steps(straight(2, 0.45, 0, 16)))
    (flight,) = read(model, tmp_path).flights
    assert [flight.lower.line.length, flight.upper.line.length] == pytest.approx([1.05, 1.05])


def test_a_floor_that_bridges_the_foot_of_a_stair_is_kept(tmp_path):
    model = Model()
    two_storeys(model, box(3, 2.4, 6.48, 3.6))
    model.add("IfcStair", "Main", *steps(STAIRS["straight"][0]))
    scene, _ = evacuate(model, tmp_path)
    upper = next(floor for floor in scene.plan.floors if floor.name == "Upper")
    assert upper.area.area == pytest.approx(96 - 3.48 * 1.2, abs=0.02)


def test_a_door_may_stand_at_the_very_top_of_a_stair(tmp_path):
    model = Model()
    two_storeys(model, box(2, 2.4, 6.48, 3.6))
    model.add("IfcStair", "Main", *steps(STAIRS["straight"][0]))
    wall = model.wall(box(6.48, 2.2, 6.68, 3.8), STOREY)
    model.door("Stair door", wall, 6.58, 3, "y", z=STOREY)
    scene, _ = evacuate(model, tmp_path)
    assert [door.name for door in scene.plan.doors] == ["Stair door"]


def test_an_outside_stair_is_a_way_out_and_entrance_steps_are_left_out(tmp_path):
    model = Model()
    walls = two_storeys(model, shapely.Polygon())
    model.door("Escape", walls[1]["north"], 7.2, 8.1, z=STOREY)
    model.slab(box(6.48, 8.2, 8, 9.4), STOREY)
    model.add("IfcStair", "Fire stair", *steps(straight(2, 8.8, 0, 16)))
    model.add("IfcStair", "Steps", *steps(straight(10, -1.04, 90, 3), -0.7, 0))
    scene, result = evacuate(model, tmp_path)
    assert [each.name for each in scene.plan.exits] == ["Front door", "Fire stair exit"]
    levels = [scene.plan.floors[i].name for i in result.setup.people.floor]
    assert set(zip(levels, result.outcome.exit, strict=True)) == {("Ground", 0), ("Upper", 1)}


@pytest.mark.parametrize("kind", ["IfcRamp", "IfcSlab", "IfcStair"])
def test_a_split_level_is_reached_by_its_ramp_or_its_steps(tmp_path, kind):
    model = Model(mirror=True, turn=75.0)
    model.storey("Ground", 0)
    walls = model.shell(0, 0, 14, 6)
    model.door("Front door", walls["south"], 2, -0.1)
    model.slab(box(0, 0, 10, 6))
    model.slab(box(10, 0, 14, 6), 0.5)
    model.space("Hall", box(0, 0, 10, 6))
    model.space("Stage", box(10, 0, 14, 6), 0.5)
    if kind == "IfcStair":
        model.add(kind, "Way up", *steps(straight(9.44, 4.75, 0, 2, 1.5), 0, 0.5))
    else:
        model.slope(kind, "Way up", 4, 4, 10, 5.5, 0, 0.5)
    draft = read(model, tmp_path)
    (flight,) = draft.flights
    assert (flight.lower.level, flight.upper.level) == ("Ground", "Ground +0.50")
    assert flight.is_ramp == (kind != "IfcStair")
    assert flight.lower.line.length == pytest.approx(1.5, abs=0.005)
    assert middle_line(draft).length == pytest.approx(6 if flight.is_ramp else 0.56, abs=0.005)
    assert not draft.doubts


@pytest.mark.parametrize(
    "prisms, cause",
    [
        ([(box(2, 2.4, 6.48, 3.6), 0, STOREY)], "was not understood"),
        (steps(STAIRS["straight"][0])[:9], "has no floor at its top"),
        ([], "has no shape"),
    ],
    ids=["block", "half", "none"],
)
def test_a_stair_that_is_not_understood_is_doubted_at_its_place(tmp_path, prisms, cause):
    model = Model()
    two_storeys(model, box(2, 2.4, 6.48, 3.6))
    model.add("IfcStair", "Main", *prisms)
    draft = read(model, tmp_path)
    assert not draft.flights
    (doubt,) = draft.doubts
    assert (doubt.kind, doubt.level) == ("stair", "Ground")
    assert f'the stair "Main" {cause}' in doubt.text
    assert box(2, 2.4, 6.48, 3.6).contains(doubt.point) or not prisms


def test_an_escalator_is_doubted(tmp_path):
    model = Model()
    two_rooms(model)
    model.add("IfcTransportElement", "E1", (box(5, 4, 9, 5), 0, 3), PredefinedType="ESCALATOR")
    (doubt,) = read(model, tmp_path).doubts
    assert 'the escalator "E1" is not imported' in doubt.text


def test_a_ramp_keeps_its_landing(tmp_path):
    model = Model(turn=25.0)
    model.storey("Ground", 0)
    model.door("Front door", model.shell(0, 0, 20, 6)["south"], 2, -0.1)
    model.slab(box(0, 0, 16, 6))
    model.slab(box(16, 0, 20, 6), 0.8)
    pieces = [
        model.slope("IfcRampFlight", "A", 4, 4, 9, 5.5, 0, 0.4),
        model.slab(box(9, 4, 11, 5.5), 0.4, "LANDING"),
        model.slope("IfcRampFlight", "B", 11, 4, 16, 5.5, 0.4, 0.8),
    ]
    model.group(model.add("IfcRamp", "Ramp"), pieces)
    scene, _ = evacuate(model, tmp_path)
    sizes = {floor.name: floor.area.area for floor in scene.plan.floors if "Ramp" in floor.name}
    expected = {"Ramp landing": 3, "Ramp flight 1": 7.5, "Ramp flight 2": 7.5}
    assert sizes == pytest.approx(expected, abs=0.03)


def test_a_door_on_a_half_landing_can_be_the_exit(tmp_path):
    model = Model()
    walls = two_storeys(model, box(8.5, 2, 12.2, 4.6))
    treads = [*straight(8.84, 2.6, 0, 7), box(10.8, 2, 12, 4.6), *straight(10.8, 4, 180, 8)]
    model.add("IfcStair", "Main", *steps(treads))
    model.door("Side door", walls[0]["east"], 12.1, 3.3, "y", z=STOREY * 8 / 17)
    assert "--open 12.10,3.30" in read(model, tmp_path).doubts[0].text
    draft = read_ifc(tmp_path / "a.ifc", Options(open=((12.1, 3.3),)), Where("a.ifc"))
    assert [(each.name, each.level) for each in draft.exits][1:] == [("Side door", "Main landing")]
