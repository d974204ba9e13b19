"""Lifts and escalators, from their tables to the plan."""

import math

import numpy as np
import pytest
import shapely
from shapely import LineString, Point, box
from shapely.affinity import rotate

from gpucrowd.people import populate
from gpucrowd.pockets.regions import sealed_regions
from gpucrowd.scene import build_scene
from gpucrowd.scene.avoid import AvoidIndex
from gpucrowd.scene.scene import restore_scene
from tests.scene.rooms import notices, placed, refusal
from tests.scene.venue import IN_THE_SHAFT, SHAFT, flight, lift, venue


def doors(*shapes, levels=("F0", "F1")):
    return [{"level": level, "shape": shape} for level, shape in zip(levels, shapes, strict=True)]


def floors_named(scene, *names):
    plan = scene.plan
    first = len(plan.exits) + len(plan.doors)
    return {plan.floors[number - first].name for number in AvoidIndex(plan).named(names)}


def test_a_lift_has_a_landing_on_each_storey_and_a_car_after_the_flights():
    scene = venue(lifts=[lift(discharge="F1")], stairs=[flight("stair", 1)])
    plan = scene.plan
    (own,) = plan.lifts
    assert [floor.name for floor in plan.floors] == ["F0", "F1", "F2", "stair", "A"]
    assert (own.floor, own.capacity, own.speed, own.acceleration) == (4, 8, 1.6, 1.0)
    assert (own.door_time, own.boarding_time, own.alighting_time) == (2.5, 1.0, 0.6)
    stops = [(each.floor, each.height, each.is_discharge) for each in plan.landings]
    assert stops == [(0, 0, False), (1, 3.5, True), (2, 7, False)]
    car = plan.floors[4]
    assert car.is_car and car.is_flight and not car.stepped and car.plane == (3.5, 0, 0)
    assert all(seam.flight != 4 for seam in plan.seams)
    side = math.sqrt(8 * 0.33)  # the car is a square with 0.33 m² for each of its 8 riders
    expected = 15.6 - side / 2, 6.1, 15.6 + side / 2, 6.1 + side
    assert placed(scene, car.area).bounds == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("seed", range(25))
def test_however_a_plan_is_turned_the_floor_is_left_of_a_door_and_the_car_behind_it(seed):
    random = np.random.default_rng(seed)
    angle, width = random.uniform(0, 360), random.uniform(0.7, 2.5)
    capacity, off = int(random.integers(1, 60)), random.uniform(-0.08, 0.08)

    def turned(shape):
        return rotate(shape, angle, origin=(0, 0))

    typed = LineString([(3, 8 + off), (3 + width, 8 + off)][:: random.choice([1, -1])])
    storeys = {"name": "F", "repeat": 2, "storey_height": 3, "walkable": turned(box(0, 0, 10, 8))}
    document = {
        "levels": [storeys],
        "exits": [{"level": "F0", "shape": turned(LineString([(0, 1), (0, 2)]))}],
        "lifts": [lift(doors=[{"levels": "F", "shape": turned(typed)}], capacity=capacity)],
    }
    plan = build_scene(document).plan
    car = plan.floors[-1].area
    for landing in plan.landings:
        floor, line = plan.floors[landing.floor].area, landing.line
        assert line.length == pytest.approx(width, abs=1e-4)
        assert floor.boundary.buffer(1e-5).covers(line)
        assert floor.contains(line.offset_curve(0.05))
        assert car.buffer(1e-5).covers(line.offset_curve(-0.1))
        assert car.buffer(1e-5).covers(line.offset_curve(-1.5))
        assert car.distance(line) == pytest.approx(0.1, abs=1e-5)
    assert car.is_valid and car.area >= max(0.33 * capacity, 1.1 * 1.4) - 1e-4


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"doors": doors(IN_THE_SHAFT, [(15, 4), (16, 4)])}, "1.00 m of it are in the open floor"),
        ({"doors": doors(IN_THE_SHAFT, [(16, 6), (18, 6)])}, "1.00 m of it are in the open floor"),
        ({"doors": doors(IN_THE_SHAFT, [(15, 7), (16, 7)])}, "1.00 m outside the walkable area"),
        ({"doors": doors(IN_THE_SHAFT, [(15, 6), (15.5, 6)])}, "at least 0.6 m wide"),
        ({"doors": doors([(20, 2), (20, 4)], IN_THE_SHAFT)}, 'it lies on the exit "east"'),
        ({"doors": doors([(3, 1), (3, 2)], IN_THE_SHAFT)}, 'it lies on an edge of "stair"'),
        ({"doors": doors(IN_THE_SHAFT, [(0, 6), (0, 7)])}, "15.6 m apart in plan"),
        ({"doors": doors(IN_THE_SHAFT, levels=["F0"])}, "two levels or more"),
        ({"doors": doors(*[IN_THE_SHAFT] * 2, levels=["F0", "F0"])}, 'two doors on "F0"'),
        ({"doors": doors(*[IN_THE_SHAFT] * 2, levels=["F0", "stair"])}, '"stair" is a flight'),
        ({"doors": doors(*[IN_THE_SHAFT] * 2, levels=["F1", "F2"])}, 'it has no door on "F0"'),
        ({"doors": doors(IN_THE_SHAFT, levels=["F"])}, '"F" is a repeated level'),
        ({"doors": [{"shape": IN_THE_SHAFT}]}, "give one of level and levels"),
        ({"discharge": "ground"}, 'discharge: unknown level "ground"'),
        ({"name": "stair"}, "also that of a level or a flight"),
        ({"name": "F1"}, "also that of a level or a flight"),
        ({"capacity": 630}, "capacity: must be less than or equal to 100"),
        ({"boarding_time": 0.2}, "boarding_time: must be greater than or equal to 0.5"),
        ({"wheelchair_places": 9}, "cannot be above 8"),
    ],
)
def test_a_lift_that_cannot_be_built_is_refused(keys, cause):
    message = refusal(venue, lifts=[lift(**keys)], stairs=[flight("stair", 1)])
    assert message.startswith("venue.toml: lifts[0]") and cause in message


def test_two_lifts_stand_side_by_side_but_do_not_share_a_door():
    def second(x):
        return lift(name="B", doors=[{"levels": "F0..F1", "shape": [(x - 1, 6), (x, 6)]}])

    plan = venue(lifts=[lift(), second(15)]).plan
    assert [each.lift for each in plan.landings] == [0, 0, 0, 1, 1]
    assert [each.floor for each in plan.lifts] == [3, 4]
    assert 'it lies on a door of "A"' in refusal(venue, lifts=[lift(), second(15.3)])


def test_a_door_in_a_thin_wall_opens_to_the_nearer_side_and_not_to_a_guessed_one():
    storeys = {"name": "F", "repeat": 2, "storey_height": 3, "walkable": box(0, 0, 20, 12)}
    levels = [storeys | {"obstacles": [SHAFT.exterior.wkt.replace("LINEARRING", "LINESTRING")]}]

    def built(y):
        door = {"levels": "F", "shape": [(15, y), (16.2, y)]}
        return venue(levels=levels, lifts=[lift(doors=[door])])

    assert "in the middle of a thin wall" in refusal(built, 6)
    for y in 5.9, 5.975, 5.99:
        scene = built(y)
        assert SHAFT.contains(placed(scene, scene.plan.floors[-1].area))


def test_levels_whose_elevations_were_forgotten_cannot_have_a_lift():
    levels = [{"name": name, "walkable": box(0, 0, 20, 6)} for name in ("F0", "F1")]
    both = lift(doors=doors(IN_THE_SHAFT, IN_THE_SHAFT))
    assert "at the same height" in refusal(venue, levels=levels, lifts=[both])


@pytest.mark.parametrize(
    "tables",
    [
        {"crowds": [{"level": "A", "count": 1}]},
        {"crowds": [{"levels": "A", "count": 1}]},
        {"crowds": [{"people": {"id": [1], "x": [15.6], "y": [7], "level": ["A"]}}]},
        {"doors": [{"level": "A", "shape": [(14, 7), (17, 7)]}]},
        {"zones": [{"level": "A", "shape": box(14, 6, 17, 9), "speed_factor": 0.5}]},
        {"lines": [{"level": "A", "shape": [(14, 7), (17, 7)]}]},
        {"places": [{"level": "A", "shape": box(14, 6, 17, 9)}]},
        {"phases": {"late": {"levels": "A", "starts_at": 5}}},
    ],
)
def test_nothing_can_be_put_in_a_car(tables):
    message = refusal(lambda: populate(venue(lifts=[lift()], **tables), 0))
    assert '"A" is a lift' in message or 'unknown level "A"' in message


def test_an_escalator_is_a_stepped_flight_with_a_belt():
    up = flight("up", 1, direction="up")
    down = flight("down", 3, direction="down", speed=0.65, stops_at=90)
    *_, first, second = venue(escalators=[up, down]).plan.floors
    assert (first.belt, first.stops_at, second.belt, second.stops_at) == (0.5, math.inf, -0.65, 90)
    assert first.is_flight and first.stepped and not first.is_car
    assert 'the key "direction" is missing' in refusal(venue, escalators=[flight("up", 1)])
    assert "speed: must be less" in refusal(venue, escalators=[up | {"speed": 30.0}])
    assert "also that of" in refusal(venue, escalators=[up], stairs=[flight("up", 3)])


def test_the_keywords_of_avoid_select_all_stairs_escalators_or_lifts():
    scene = venue(
        stairs=[flight("stair", 1)],
        ramps=[flight("ramp", 3)],
        escalators=[
            flight("running", 5, direction="up"),
            flight("stopping", 7, direction="up", stops_at=60),
        ],
        lifts=[lift()],
    )
    assert floors_named(scene, "stairs") == {"stair", "stopping"}
    assert floors_named(scene, "escalators") == {"running", "stopping"}
    assert floors_named(scene, "lifts") == floors_named(scene, "A") == {"A"}


def test_a_lift_or_a_refuge_is_a_way_out_of_a_storey_and_a_car_is_no_pocket():
    assert sealed_regions(venue().plan, 0.32).keys() == {1, 2}
    assert not sealed_regions(venue(lifts=[lift()]).plan, 0.32)
    upstairs = lift(doors=[{"levels": "F1..F2", "shape": IN_THE_SHAFT}], discharge="F1")
    assert sealed_regions(venue(lifts=[upstairs]).plan, 0.32).keys() == {1, 2}
    refuge = {"level": "F2", "shape": Point(2, 10).buffer(1)}
    assert sealed_regions(venue(refuges=[refuge]).plan, 0.32).keys() == {1}


def test_a_variant_changes_a_lift_and_a_recorded_plan_is_taken_as_it_is():
    crowd = {"level": "F2", "count": 3, "avoid": "A"}
    escalator = flight("up", 1, direction="up")
    scene = venue(lifts=[lift()], escalators=[escalator], crowds=[crowd])
    variant = scene.replace({"lifts.A.capacity": 21, "escalators.up.stops_at": 30})
    assert (variant.plan.lifts[0].capacity, variant.plan.floors[3].stops_at) == (21, 30)
    assert shapely.area(variant.plan.floors[-1].area) == pytest.approx(21 * 0.33, abs=1e-4)
    restored = restore_scene(scene.document, scene.files, scene.label, scene.plan)
    assert restored.plan is scene.plan and restored.crowds == scene.crowds


def test_a_wheelchair_that_counts_as_one_person_in_a_lift_gets_a_notice():
    def noticed(crowd, files=None, **keys):
        scene = venue(files, lifts=[lift(**keys)], crowds=[{"level": "F1"} | crowd])
        return "wheelchair_places" in notices(scene)

    mix = {"count": 5, "profile": {"adult": 9, "wheelchair": 1}}
    assert noticed(mix)
    assert noticed({"people": "p.csv"}, {"p.csv": b"id,x,y,profile\n1,1,1,Wheelchair\n"})
    assert noticed({"people": {"id": [1], "x": [1], "y": [1], "profile": ["wheelchair"]}})
    assert not noticed(mix, wheelchair_places=1)
    assert not noticed(mix | {"avoid": "lifts"})
    assert not noticed({"count": 5})
