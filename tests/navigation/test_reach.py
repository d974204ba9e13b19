"""From which rooms an exit can be reached."""

import numpy as np
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st
from shapely import box

from gpucrowd.navigation.reach import Reach, open_ways
from tests.navigation.plans import built, navigation_of, storeys, two_doors
from tests.navigation.reading import area_of, middles_of


def leads_out(navigation, usable, points, floor=0, exit=-1, width=0):
    x, y = (np.reshape(points, (-1, 2)) - navigation.plan.origin).T
    triangle, ways = navigation.triangles_at(np.full(len(x), floor), x, y), navigation.ways
    exits = (ways.exit >= 0) & ((ways.exit == exit) | (exit < 0))
    reached = Reach(navigation.passages, usable, width).before(exits)
    return reached[navigation.passages.room[triangle]].tolist()


def gets_out(navigation, points, floor=0, exit=-1, avoid=()):
    """Whether each point has a way out. `avoid` numbers the exits, doors and floors in turn."""
    plan = navigation.plan
    avoided = np.isin(np.arange(len(plan.exits) + len(plan.doors) + len(plan.floors)), avoid)
    usable = open_ways(plan, navigation.ways, navigation.terrain, avoided)
    return leads_out(navigation, usable, points, floor, exit)


@pytest.mark.parametrize(
    ("far", "avoid", "expected"),
    [({}, [], True), ({"opens_at": 30}, [], True), ({"closes_at": 0}, [], False), ({}, [2], False)],
    ids=["open", "opens later", "shut for good", "avoided"],
)
def test_a_door_leads_out_if_it_is_ever_open_and_is_not_avoided(far, avoid, expected):
    navigation = built(two_doors({"closes_at": 0}, far))
    assert gets_out(navigation, [(2, 1), (7, 1)], avoid=avoid) == [True, expected]


@pytest.mark.parametrize("x", [5.005, 7.505, 9.995])
def test_a_door_closes_a_flight(x):
    door = {"level": "flight", "shape": [(x, 2), (x, 4)]}
    assert gets_out(storeys(doors=[door]), (15, 3), floor=1) == [True]
    shut = storeys(doors=[door | {"closes_at": 0}])
    assert gets_out(shut, (15, 3), floor=1) == [False]
    assert gets_out(shut, (15, 3), floor=0) == [True]


def test_an_avoided_flight_can_be_left_but_not_entered():
    navigation = storeys()
    found = [gets_out(navigation, (x, 3), floor, avoid=[3]) for floor, x in enumerate((15, 15, 7))]
    assert found == [[True], [False], [True]]


def test_each_exit_serves_the_rooms_that_are_joined_to_it():
    rooms = shapely.MultiPolygon([box(0, 0, 4, 6), box(5, 0, 9, 6)])
    navigation, spots = navigation_of(rooms, [(0, 2), (0, 4)], [(9, 2), (9, 4)]), [(2, 3), (7, 3)]
    assert gets_out(navigation, spots) == [True, True]
    assert gets_out(navigation, spots, exit=0) == [True, False]
    assert gets_out(navigation, spots, exit=1) == [False, True]
    assert gets_out(navigation, spots, avoid=[0]) == [False, True]


def test_a_way_counts_in_its_own_direction_only():
    navigation = built(two_doors({}, {}))
    assert leads_out(navigation, navigation.ways.nx <= 0, (7, 1)) == [True]
    assert leads_out(navigation, navigation.ways.nx >= 0, (7, 1)) == [False]


@pytest.mark.parametrize(("width", "expected"), [(0.55, True), (0.65, False)])
def test_the_only_doorway_bars_a_wider_body_though_it_is_no_way(width, expected):
    area = box(0, 0, 8, 4) - box(4, 0, 4.2, 1.7) - box(4, 2.3, 4.2, 4)
    navigation = navigation_of(area, [(0, 1), (0, 3)])
    assert navigation.ways.inner == 0
    usable = np.ones(navigation.ways.total, bool)
    assert leads_out(navigation, usable, [(2, 1), (7, 1)], width=width) == [True, expected]


@pytest.fixture(scope="module")
def rooms():
    """Four by four rooms of 4 m, with a doorway in each wall and an exit in the south-west."""
    posts = [(x, y) for x in range(0, 17, 4) for y in range(0, 17, 4)]
    walls = [box(x - 1.5, y - 0.1, x + 1.5, y + 0.1) for x, y in posts if y % 16]
    walls += [box(x - 0.1, y - 1.5, x + 0.1, y + 1.5) for x, y in posts if x % 16]
    return navigation_of(box(0, 0, 16, 16) - shapely.union_all(walls), [(0, 1), (0, 2)])


@settings(max_examples=25)
@given(st.integers(0, 10_000))
def test_a_room_leads_out_if_the_floor_joins_it_to_the_exit_with_some_doorways_walled_up(
    rooms, seed
):
    inner = np.flatnonzero((rooms.ways.exit < 0) & (rooms.ways.back > np.arange(rooms.ways.total)))
    assert len(inner) == 24
    shut = inner[np.random.default_rng(seed).random(24) < 0.4]
    usable = ~np.isin(np.arange(rooms.ways.total), [*shut, *rooms.ways.back[shut]])
    plugs = shapely.union_all(shapely.buffer(shapely.points(middles_of(rooms)[shut]), 0.7))
    parts = shapely.get_parts(area_of(rooms) - plugs)
    (with_exit,) = parts[shapely.contains_xy(parts, 0.1, 1.5)]
    spots = np.array([(x, y) for x in range(2, 16, 4) for y in range(2, 16, 4)])
    found = np.array(leads_out(rooms, usable, spots))
    assert (found == shapely.contains_xy(with_exit, *spots.T)).all()
