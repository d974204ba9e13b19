"""The parts of places, and the goals that lead to them."""

import numpy as np
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st
from shapely import box

from gpucrowd.navigation.goals import MOST_SECTIONS, with_doors
from gpucrowd.navigation.parts import NEARLY_CONVEX
from gpucrowd.navigation.records import ARRIVED
from tests.navigation.plans import DOOR, navigation_of, turned

HALL = box(0, 0, 12, 9)
RING = box(2, 2, 9, 7) - box(4, 4, 7, 5)
WALL = [box(5.9, 0, 6.1, 4), box(5.9, 5, 6.1, 9)]
GATE = {"name": "gate", "shape": [(6, 4), (6, 5)]}


def parts_of(navigation, area=0):
    """The shape of each part of a place, by its way: the triangles that are marked ARRIVED."""
    mesh, paths, found = navigation.mesh, navigation.paths, {}
    corners = np.stack([mesh.x, mesh.y], axis=1).reshape(-1, 3, 2) + navigation.plan.origin
    for way in np.flatnonzero(navigation.ways.area == area):
        own = np.flatnonzero(mesh.region == navigation.ways.region[way])
        at = paths.first[way] + own
        funnels = zip(paths.funnel_start[at], paths.funnel_start[at + 1], strict=True)
        arrived = [ARRIVED in paths.left[begin:end] for begin, end in funnels]
        found[way] = shapely.union_all(shapely.polygons(corners[own[arrived]]))
    return found


@settings(max_examples=15)
@given(st.integers(0, 2**31))
def test_convex_parts_tile_a_place_where_people_stay(seed):
    random = np.random.default_rng(seed)
    shape = shapely.affinity.rotate(RING - box(8, 6, 9, 7), random.uniform(0, 360))
    pillars = [box(x, y, x + 0.8, y + 0.5) for x, y in random.uniform(2, 8, (3, 2))]
    navigation = navigation_of(HALL, DOOR, obstacles=pillars, places=[{"shape": shape, "stay": 5}])
    parts = list(parts_of(navigation).values())
    expected = shape & (HALL - shapely.union_all(pillars))
    assert (shapely.union_all(parts) ^ expected).area < 0.05
    assert shapely.area(parts).sum() == pytest.approx(expected.area, abs=0.05)
    assert all(part.convex_hull.area < part.area + NEARLY_CONVEX + 1e-3 for part in parts)


@pytest.mark.parametrize(("shape", "stay"), [(turned(box(4, 1, 8, 4), 20), 5), (RING, 0)])
def test_a_convex_place_and_any_waypoint_stay_whole(shape, stay):
    (part,) = parts_of(navigation_of(HALL, DOOR, places=[{"shape": shape, "stay": stay}])).values()
    assert (part ^ shape).area < 0.05


@pytest.mark.parametrize(("stay", "goals"), [(0, 1), (5, 2)])
def test_a_place_in_two_rooms_is_a_goal_in_each_unless_it_is_a_waypoint(stay, goals):
    places = [{"shape": box(3, 1, 9, 3), "stay": stay}]
    navigation = navigation_of(HALL, DOOR, obstacles=WALL, doors=[GATE], places=places)
    parts = list(parts_of(navigation))
    assert len(set(navigation.ways.region[parts])) == 2
    assert set(navigation.goal_of_part[parts]) == set(range(1, 1 + goals))
    assert navigation.goals.total == 1 + goals


def test_refuges_are_numbered_after_the_places():
    places, refuges = [{"shape": box(1, 1, 3, 3)}], [{"shape": box(8, 5, 11, 8)}]
    navigation = navigation_of(HALL, DOOR, places=places, refuges=refuges)
    assert shapely.union_all(list(parts_of(navigation, 1).values())).area == pytest.approx(9)


def test_rows_of_seats_share_a_few_goals_and_hang_in_trees_from_them():
    rows = [box(2, 9 + 0.9 * k, 10, 9.4 + 0.9 * k) for k in range(3 * MOST_SECTIONS)]
    places = [{"shape": box(2, 9, 10, 31), "stay": 60}]
    navigation = navigation_of(box(0, 0, 12, 30.6), DOOR, obstacles=rows, places=places)
    ways, goals, region_of = navigation.ways, navigation.goals, navigation.mesh.region
    parts = np.flatnonzero(ways.area == 0)
    assert len(set(ways.region[parts])) >= len(rows) and goals.total <= 1 + MOST_SECTIONS
    for part in parts:
        region, goal = ways.region[part], navigation.goal_of_part[part]
        while (inlet := goals.inlet[region]) >= 0:
            assert region_of[ways.beyond[inlet]] == region
            region = ways.region[inlet]
        finals = ways.of_row[goals.final[goals.final_start[goal] : goals.final_start[goal + 1]]]
        assert ways.exit[part] == goal or set(region_of[ways.beyond[finals]]) == {region}


@pytest.mark.parametrize("service", [{}, {"service": 3}])
def test_a_door_of_a_journey_has_a_goal_for_each_direction(service):
    navigation = navigation_of(HALL, DOOR, obstacles=WALL, doors=[GATE | service])
    ways = navigation.ways
    goals = with_doors(navigation.goals, navigation.plan, ways, [1, 1])
    assert goals.gate.tolist() == [0, 1, 1]
    assert goals.point.tolist() == [-1] + [0 if service else -1] * 2
    assert np.diff(goals.final_start[1:]).tolist() == [1, 1]
    finals = ways.of_row[goals.final[goals.final_start[1] :]]
    assert ways.nx[finals].tolist() == [1, -1] and (ways.gate[finals] == 1).all()
