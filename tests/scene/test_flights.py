"""Stairs and ramps, and the seams at which they join their levels."""

import numpy as np
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st
from shapely import LineString, Point, box
from shapely.affinity import rotate

from gpucrowd.scene import build_scene
from tests.scene.rooms import notices, refusal, walkable

FOOT, HEAD = [(5, 2), (5, 4)], [(10, 2), (10, 4)]
HALL, GALLERY = box(0, 0, 20, 10), box(10, 0, 20, 10)


def flight(foot=FOOT, head=HEAD, lower="ground", upper="upper", **keys):
    return {"lower": {"level": lower, "edge": foot}, "upper": {"level": upper, "edge": head}} | keys


def house(*stairs, ground=HALL, upper=GALLERY, elevation=3, exit=((0, 1), (0, 2)), **tables):
    levels = [
        {"name": "ground", "walkable": ground},
        {"name": "upper", "walkable": upper, "elevation": elevation},
    ]
    exits = [{"level": "ground", "shape": exit}]
    return build_scene({"levels": levels, "stairs": stairs, "exits": exits} | tables)


def height(scene, floor, x, y):
    return np.dot(scene.plan.floors[floor].plane, [1, *np.subtract((x, y), scene.plan.origin)])


def assert_sewn(plan):
    """Each seam is on the boundary of both floors, with its level left and its flight right."""
    for seam in plan.seams:
        a, b = np.array(seam.edge.coords)
        along = a + np.linspace(0, 1, 41)[:, None] * (b - a)
        left = 1e-4 * np.array([a[1] - b[1], b[0] - a[0]]) / seam.edge.length
        for floor, side in (seam.level, left), (seam.flight, -left):
            area = plan.floors[floor].area
            assert shapely.distance(area.boundary, shapely.points(along)).max() <= 1.001e-6
            assert shapely.contains_xy(area, along[1:-1] + side).all()
            assert not shapely.contains_xy(area, along[1:-1] - side).any()


@pytest.mark.parametrize("foot", [FOOT, FOOT[::-1]])
@pytest.mark.parametrize("head", [HEAD, HEAD[::-1]])
def test_a_flight_spans_its_edges_in_either_order(foot, head):
    scene = house(flight(foot, head, speed_up=0.5), upper=HALL)
    stairs = scene.plan.floors[2]
    assert walkable(scene, 2).equals(box(5, 2, 10, 4))
    assert all(walkable(scene, level).equals(HALL - box(5, 2, 10, 4)) for level in (0, 1))
    assert [height(scene, 2, x, 3) for x in (5, 7.5, 10)] == pytest.approx([0, 1.5, 3])
    assert (stairs.is_flight, stairs.stepped, stairs.speed_up) == (True, True, 0.5)
    assert scene.notices == ()
    assert_sewn(scene.plan)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(angle=st.floats(0, 360), offsets=st.tuples(*[st.sampled_from([0, 0.04, -0.04, -0.1])] * 2))
def test_seams_join_at_any_angle_and_when_typed_off_the_boundary(angle, offsets):
    def turn(shape):
        return rotate(shape, angle, origin=(0, 0))

    foot, door = turn(LineString(FOOT)), turn(LineString([(0, 1), (0, 2)]))
    head = turn(LineString([(10 + offsets[0], 2), (10 + offsets[1], 4)]))
    beside = flight(*(turn(LineString([(x, 4), (x, 6)])) for x in (5, 10)))
    scene = house(flight(foot, head), beside, ground=turn(HALL), upper=turn(GALLERY), exit=door)
    assert_sewn(scene.plan)
    assert not any(part.interiors for part in scene.plan.floors[1].area.geoms)


@pytest.mark.parametrize("curve", [GALLERY - Point(0, 3).buffer(10.1), Point(20, 3).buffer(10)])
def test_a_flight_meets_a_curved_level(curve):
    assert_sewn(house(flight(), upper=curve).plan)


@settings(max_examples=40, derandomize=True, deadline=None)
@given(angle=st.floats(0, 360))
def test_a_flight_as_wide_as_its_corridor_leaves_no_slivers_in_rounded_coordinates(angle):
    def turn(shape):
        return shapely.set_precision(rotate(shape, angle, origin=(0, 0)), 0.001)

    corridor, door = turn(box(0, 2, 20, 4)), turn(LineString([(0, 2), (0, 4)]))
    stairs = flight(turn(LineString(FOOT)), turn(LineString(HEAD)))
    plan = house(stairs, ground=corridor, upper=corridor, exit=door).plan
    assert [len(floor.area.geoms) for floor in plan.floors] == [2, 2, 1]
    assert_sewn(plan)


def test_stacked_flights_join_every_storey_of_a_tower():
    count = 60
    levels = [{"name": f"{i}", "walkable": HALL, "elevation": 3 * i} for i in range(count)]
    stairs = [flight(lower=f"{i}", upper=f"{i + 1}") for i in range(count - 1)]
    scene = house(*stairs, levels=levels, exits=[{"level": "0", "shape": [(0, 1), (0, 2)]}])
    assert {floor.area.area for floor in scene.plan.floors} == {190, 10}
    assert (len(scene.plan.seams), scene.notices) == (2 * count - 2, ())
    assert_sewn(scene.plan)


def test_a_raked_level_is_stepped_and_a_ramp_is_not():
    scene = house(ramps=[flight()], elevation=[(10, 0, 1), (10, 10, 1), (20, 0, 6)])
    _, tier, ramp = scene.plan.floors
    assert (tier.stepped, ramp.stepped, ramp.name) == (True, False, "ramp-1")
    assert [height(scene, 1, 14, 7), height(scene, 2, 10, 3)] == pytest.approx([3, 1])
    assert "not in one line" in refusal(house, elevation=[(0, 0, 0), (1, 1, 1), (2, 2, 2)])


def test_lines_and_crowds_can_name_a_flight_as_their_level():
    on_it = {"level": "main"}
    lines = [on_it | {"shape": [(7, 2), (7, 4)]}]
    scene = house(flight(name="main"), lines=lines, crowds=[on_it | {"count": 2}])
    assert (scene.plan.lines[0].floor, scene.crowds[0].floor, scene.crowds[0].area.area) == (
        2,
        2,
        10,
    )
    assert "several levels" in refusal(house, crowds=[{"count": 2}])


@pytest.mark.parametrize(
    ("stairs", "keys", "message"),
    [
        ([flight(head=[(9, 2), (9, 4)])], {}, '1.00 m outside "upper", near (9.00, 2.00)'),
        ([flight()], {"upper": box(0, 0, 10, 10)}, 'cannot step from the flight onto "upper"'),
        ([flight()], {"upper": GALLERY - box(10, 2.5, 11, 3)}, "along 0.50 m of the edge"),
        ([flight(), flight([(1, 2), (1, 4)], FOOT)], {"upper": HALL}, "need a landing"),
        ([flight()], {"elevation": 0}, "is not above its lower edge"),
        ([flight()], {"elevation": 3000}, "elevations are in metres"),
        ([flight(HEAD, HEAD)], {}, "face each other"),
        ([flight(head=[(10, 6), (14, 6)])], {"upper": HALL}, "split it at a landing"),
        ([flight(upper="uper")], {}, 'did you mean "upper"?'),
        ([flight()], {"exit": FOOT}, 'lies on an edge of "stairs-1"'),
    ],
)
def test_a_flight_that_cannot_be_walked_is_refused(stairs, keys, message):
    assert message in refusal(house, *stairs, **keys)


def test_levels_that_overlap_with_no_headroom_are_reported():
    assert "lie only 0.00 m above one another" in notices(house(elevation=0))
