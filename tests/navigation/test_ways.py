"""Where the floors are cut into regions, and what is known of each way between them."""

import numpy as np
import pytest
import shapely
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from shapely import box

from gpucrowd.navigation.mesh import components
from gpucrowd.navigation.regions import _bridges
from tests.navigation.plans import (
    DOOR,
    WEST,
    cluttered,
    navigation_of,
    pillared,
    rotated,
    storeys,
    turned,
)
from tests.navigation.reading import area_of, lines_of, middles_of, regions_at, triangles_of


def ways_out(navigation, point, floor=0):
    """The ways out of a point's region, narrowest first."""
    own = np.flatnonzero(navigation.ways.region == regions_at(navigation, point, floor))
    return own[np.argsort(navigation.ways.clear[own], kind="stable")]


def partitioned(*doorways, thickness=0.2, turn=0, **more):
    """A room of 24 × 10 m with a west exit, and doorways (low, high) in a wall at x = 6."""
    floor = box(-6, 0, 18, 10) - box(6, 0, 6 + thickness, 10)
    floor = shapely.union_all([floor, *(box(5, low, 8, high) for low, high in doorways)])
    return navigation_of(turned(floor, turn), rotated([(-6, 3), (-6, 5)], turn), **more)


@pytest.mark.parametrize("turn", [0, 30, 45])
@pytest.mark.parametrize("thickness", [0.05, 0.2, 1])
@pytest.mark.parametrize("widths", [(0.4, 0.9), (1.2, 2.5)])
def test_each_of_two_doorways_is_one_way_with_its_clear_width(widths, thickness, turn):
    doorways = [(1, 1 + widths[0]), (6, 6 + widths[1])]
    navigation = partitioned(*doorways, thickness=thickness, turn=turn)
    ways, out = navigation.ways, ways_out(navigation, rotated((10, 5), turn))
    assert (navigation.regions.total, ways.inner) == (2, 4)
    assert ways.clear[out] == pytest.approx(widths, abs=0.003)
    assert ways.capacity[out] == pytest.approx(1.5 * np.array(widths), abs=0.005)
    x, y = rotated(middles_of(navigation)[out], -turn).T
    assert y == pytest.approx(np.mean(doorways, axis=1), abs=0.003)
    assert np.abs(x - 6 - thickness / 2).max() < thickness / 2 + 0.003
    crossing = rotated(np.stack([ways.nx[out], ways.ny[out]], 1), -turn)
    assert crossing[:, 0].max() < -0.999


def test_a_doorway_that_nothing_leads_round_is_no_way():
    navigation = partitioned((4, 5))
    assert (navigation.regions.total, navigation.ways.inner) == (1, 0)


def test_a_doorway_is_a_way_if_another_exit_offers_a_choice():
    area = box(0, 0, 12, 10) - box(6, 0, 6.2, 4) - box(6, 5, 6.2, 10)
    navigation = navigation_of(area, DOOR, [(12, 3), (12, 5)])
    out = ways_out(navigation, (10, 5))
    assert navigation.ways.exit[out].tolist() == [-1, 1]
    assert navigation.ways.clear[out] == pytest.approx([1, 2], abs=0.003)


def test_a_door_in_a_doorway_replaces_the_doorways_own_way():
    navigation = partitioned(
        (1, 2), (6, 8), doors=[{"shape": [(6.1, 1), (6.1, 2)], "max_flow": 0.4}]
    )
    ways, out = navigation.ways, ways_out(navigation, (10, 5))
    assert (navigation.regions.total, ways.inner) == (2, 4)
    assert ways.gate[out].tolist() == [1, -1]
    assert ways.clear[out] == pytest.approx([1, 2], abs=0.003)
    assert ways.capacity[out] == pytest.approx([0.4, 3], abs=0.005)


@pytest.mark.parametrize("seed", range(3))
def test_the_bays_between_the_pillars_of_a_hall_are_no_ways(seed):
    assert pillared(seed).ways.inner == 0


@pytest.mark.parametrize(
    ("side", "lane", "is_bottleneck"),
    [
        (0.5, 2.9, True),
        (0.5, 3.1, False),
        (1, 4.2, True),
        (1, 4.3, False),
        (5, 9.9, True),
        (5, 10.1, False),
    ],
)
def test_a_bottleneck_is_up_to_three_times_as_wide_as_its_obstacle_within_3_and_10_m(
    side, lane, is_bottleneck
):
    block = box(15, lane, 15 + side, lane + side)  # its size is its diagonal
    navigation = navigation_of(box(0, 0, 40, 2 * lane + side), DOOR, obstacles=[block])
    clear = navigation.ways.clear[navigation.ways.exit < 0]
    assert clear == pytest.approx([lane] * 4 * is_bottleneck, abs=0.003)


@settings(max_examples=15)
@given(st.integers(0, 10_000))
def test_a_bottleneck_runs_from_wall_to_wall_and_a_disc_of_its_clear_width_fits_on_it(seed):
    navigation = cluttered(seed)
    ways, walls = navigation.ways, area_of(navigation).boundary - shapely.LineString(DOOR)
    # Two bottlenecks that cross are ways in pieces, each with the clear width of the whole.
    whole = (ways.exit < 0) & (ways.clear < 2 * ways.half + 0.003)
    ends = shapely.points(shapely.get_coordinates(lines_of(navigation)[whole]))
    assume(whole.any())
    assert (shapely.distance(walls, ends) < 0.01).all()
    room = shapely.distance(walls, shapely.points(middles_of(navigation)[whole]))
    assert ways.clear[whole] == pytest.approx(2 * room, rel=0.011, abs=0.015)


def test_a_wide_door_is_several_ways_side_by_side():
    navigation = partitioned((0, 10), doors=[{"shape": [(6, 0), (6, 10)]}])
    ways, out = navigation.ways, ways_out(navigation, (10, 5))
    assert ways.gate[out].tolist() == [1, 1, 1]
    assert 2 * ways.half[out] == pytest.approx([10 / 3] * 3, abs=0.02)
    assert ways.capacity[out].sum() == pytest.approx(15, abs=0.01)


@pytest.mark.parametrize(("kind", "flow"), [("stairs", 1.0), ("ramps", 1.5)])
def test_each_end_of_a_flight_is_a_way_on_and_a_way_off(kind, flow):
    navigation = storeys(33, kind)
    ways, floor = navigation.ways, navigation.regions.floor
    off, on = np.flatnonzero(floor[ways.region] == 2), np.flatnonzero(ways.flight >= 0)
    assert sorted(floor[ways.region[on]]) == [0, 1] and sorted(ways.back[on]) == sorted(off)
    assert ways.flight[on].tolist() == [2, 2]
    assert ways.clear[[*on, *off]] == pytest.approx([2] * 4, abs=0.003)
    assert ways.capacity[[*on, *off]] == pytest.approx([2 * flow] * 4, rel=0.005)


def assert_ways_pair_up(navigation):
    ways, region = navigation.ways, navigation.mesh.region
    inner, leaving = np.flatnonzero(ways.exit < 0), ways.exit >= 0
    assert (ways.back[leaving] == -1).all() and (ways.beyond[leaving] == -1).all()
    assert sorted(ways.of_row) == inner.tolist()
    assert (ways.row[ways.of_row] == np.arange(ways.inner)).all()
    counts = np.diff(navigation.regions.way_start)
    assert (ways.region == np.arange(len(counts)).repeat(counts)).all()

    back, beyond, middles = ways.back[inner], ways.beyond[inner], middles_of(navigation)
    assert (ways.back[back] == inner).all() and (ways.region[back] == region[beyond]).all()
    assert (ways.gate[back] == ways.gate[inner]).all()
    assert (ways.clear[back] == ways.clear[inner]).all()
    assert middles[back] == pytest.approx(middles[inner], abs=0.003)
    crossing = np.stack([ways.nx, ways.ny], 1)
    assert crossing[back] == pytest.approx(-crossing[inner], abs=0.003)
    triangles = triangles_of(navigation)[beyond]
    assert shapely.dwithin(triangles, shapely.points(middles[inner]), 0.003).all()
    inward = shapely.get_coordinates(shapely.centroid(triangles)) - middles[inner]
    assert ((inward * crossing[inner]).sum(axis=1) > 0).all()

    for way in inner:
        others = np.flatnonzero(ways.region == region[ways.beyond[way]])
        links = ways.link[ways.link_start[way] : ways.link_start[way + 1]]
        assert (np.isinf(links) == (others == ways.back[way])).all()
        straight = (
            np.hypot(*(middles[others] - middles[way]).T) - leaving[others] * ways.half[others]
        )
        assert (links > straight - 0.003).all()


@settings(max_examples=20)
@given(st.integers(0, 10_000))
def test_each_inner_way_leads_into_the_region_that_its_way_back_leaves(seed):
    zone = {"shape": box(5, 2, 9, 7), "speed_factor": 0.5}
    assert_ways_pair_up(cluttered(seed, doors=[{"shape": [(1, 0), (1, 9)]}], zones=[zone]))


@pytest.mark.parametrize("turn", [0, 33, 45])
def test_ways_pair_up_over_a_seam_that_a_zone_meets(turn):
    zone = {"level": "gallery", "shape": turned(box(10, 3.2, 13, 6), turn), "speed_factor": 0.5}
    navigation = storeys(turn, zones=[zone])
    assert (navigation.ways.flight >= 0).sum() == 3
    assert_ways_pair_up(navigation)


@pytest.mark.parametrize("turn", [0, 30])
@pytest.mark.parametrize(("slit", "widths"), [(0.1, [4]), (0.31, [4]), (0.33, [0.33, 4])])
def test_a_piece_of_an_exit_is_a_way_only_if_the_smallest_body_fits(slit, widths, turn):
    floor = box(0, 0, 8, 6) - box(0, slit, 1, 2)
    navigation = navigation_of(turned(floor, turn), rotated(WEST, turn))
    ways = navigation.ways
    assert np.sort(ways.clear[ways.exit == 0]) == pytest.approx(widths, abs=0.003)


@pytest.mark.parametrize("behind", [shapely.Polygon(), box(-4, 0, -0.05, 6)], ids=["none", "room"])
def test_a_wall_close_before_an_exit_limits_the_body_that_fits(behind):
    floor = box(0, 0, 8, 6) - box(0.4, 1, 1, 5.5)
    ways = navigation_of(floor | behind, [(0, 2), (0, 4)]).ways
    assert ways.clear[ways.exit == 0] == pytest.approx([0.8], abs=0.003)


def joined(count, edges):
    """For each pair of nodes, whether these edges lead from one to the other."""
    reach = np.eye(count, dtype=bool)
    for a, b in edges:
        both = reach[a] | reach[b]
        reach[both] = both
    return reach


@settings(max_examples=150)
@given(st.lists(st.tuples(st.integers(0, 9), st.integers(0, 9)), max_size=14))
def test_a_bridge_is_an_edge_without_which_its_ends_are_apart(edges):
    a, b = np.array(edges, np.int64).reshape(-1, 2).T
    expected = [not joined(10, edges[:k] + edges[k + 1 :])[edge] for k, edge in enumerate(edges)]
    assert _bridges(10, a, b).tolist() == expected


@pytest.mark.parametrize("pairs", [0, 100, 250, 2000])
def test_connected_things_share_the_labels_that_scipy_gives(pairs):
    a, b = np.random.default_rng(pairs).integers(0, 500, (2, pairs))
    graph = coo_array((np.ones(pairs), (a, b)), (500, 500))
    assert components(500, a, b).tolist() == connected_components(graph, False)[1].tolist()
