"""Paths within a region against a visibility graph."""

import numpy as np
import pytest
import shapely
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from shapely import LineString, box

from gpucrowd.navigation.outline import TOLERANCE
from gpucrowd.navigation.records import GAP
from tests.navigation.plans import DOOR, WEST, cluttered, navigation_of, pillared, rotated, scatter
from tests.navigation.reading import (
    area_of,
    lines_of,
    paths_to,
    regions_at,
    segments_of,
    triangles_of,
)
from tests.navigation.visibility import shortest_paths, without

ROUNDING = 0.002  # m; corners are rounded to the millimetre


def degrees_between(headings, others):
    return np.abs(np.angle((headings @ [1, 1j]) / (others @ np.array([1, 1j])), deg=True))


def every_way(navigation, points):
    """The paths from each point to each way of its region."""
    point, way = np.nonzero(regions_at(navigation, points)[:, None] == navigation.ways.region)
    return paths_to(navigation, way, points[point])


@pytest.mark.parametrize("turn", [0, 17, 45])
def test_a_corridor_is_walked_straight_over_its_whole_width(turn):
    navigation = navigation_of(
        rotated([(0, 0), (30, 0), (30, 6), (0, 6)], turn), rotated(WEST, turn)
    )
    points = scatter(box(0.1, 0.04, 30, 5.96), 200)
    paths = paths_to(navigation, 0, rotated(points, turn))
    assert paths.length == pytest.approx(points[:, 0], abs=ROUNDING)
    assert degrees_between(paths.heading, rotated((-1, 0), turn)).max() < 0.1


def test_in_the_open_a_path_points_at_the_exit_from_every_side():
    navigation = navigation_of(box(-15, -15, 15, 15), shapely.Point(0, 0).buffer(1))
    points = scatter(shapely.Point(0, 0).buffer(14) - shapely.Point(0, 0).buffer(3), 400)
    paths = paths_to(navigation, 0, points)
    # The disc is a polygon, and a funnel to a nearer side of it is dropped if it saves little.
    assert paths.length == pytest.approx(np.hypot(*points.T) - 1, abs=0.03)
    error = degrees_between(paths.heading, -points)
    assert error.max() < 5 and error.mean() < 0.6
    assert paths_to(navigation, 0, (0.3, 0.2)).length == 0


@settings(max_examples=10)
@given(st.integers(0, 10_000))
def test_paths_through_a_winding_room_are_the_shortest(seed):
    random = np.random.default_rng(seed)
    fins = [
        LineString([(x, 9 * (k % 2)), (x + random.uniform(-0.7, 0.7), random.uniform(2, 7))])
        for k, x in enumerate(range(2, 20, 2))
    ]
    area = box(0, 0, 20, 9) - shapely.union_all(shapely.buffer(fins, 0.05, cap_style="square"))
    navigation, points = navigation_of(area, DOOR), scatter(area, 100)
    assert navigation.regions.total == 1
    paths, exact = paths_to(navigation, 0, points), shortest_paths(area, LineString(DOOR), points)
    assert paths.length == pytest.approx(exact, abs=3 * ROUNDING)
    assert shapely.length(paths.lines) == pytest.approx(paths.length, abs=1e-3)


@settings(max_examples=10)
@given(st.integers(0, 10_000))
def test_paths_pass_the_pillars_of_a_hall_on_their_shorter_sides(seed):
    navigation = pillared(seed)
    area = area_of(navigation)
    points = scatter(area, 300)
    assert navigation.regions.total == 1
    exact = shortest_paths(area, LineString(DOOR), points)
    extra = paths_to(navigation, 0, points).length - exact
    assert extra.min() > -ROUNDING and np.quantile(extra, 0.9) < ROUNDING
    # Funnels are compared at seven points of a triangle. Between those, a near tie can be lost.
    assert (extra < 0.02 * exact + ROUNDING).all()


@settings(max_examples=8)
@given(st.integers(0, 10_000))
def test_a_path_to_an_inner_way_is_measured_to_its_middle(seed):
    navigation = cluttered(seed)
    ways, triangles = navigation.ways, triangles_of(navigation)
    assume(ways.inner > 0)
    lines, inner, extras = lines_of(navigation), np.flatnonzero(ways.exit < 0), []
    # The ways count as walls here, because a region can lie on both sides of one.
    walls = [*segments_of(navigation, GAP), *lines[inner]]
    for way in inner:
        room = without(
            shapely.union_all(triangles[navigation.mesh.region == ways.region[way]]), walls
        )
        line = shapely.affinity.translate(lines[way], -0.003 * ways.nx[way], -0.003 * ways.ny[way])
        points = scatter(room.buffer(-0.01), 20)
        found = paths_to(navigation, way, points).length
        to_line, to_middle = (shortest_paths(room, goal, points) for goal in (line, line.centroid))
        assert (found < 1.02 * to_line + ways.half[way] + 0.02).all()
        # Once the way is in view the last stretch is taken as straight, which can cut a corner.
        assert (found > 0.98 * to_middle - 0.01).all()
        extras += list(np.abs(found - to_middle))
    assert np.median(extras) < 0.005


@settings(max_examples=15)
@given(st.integers(0, 10_000))
def test_every_path_ends_at_its_way_and_crosses_no_wall_and_no_closed_gap(seed):
    navigation = cluttered(seed)
    area = area_of(navigation)
    paths = every_way(navigation, scatter(area, 200))
    assert np.isfinite(paths.length).all()
    assert shapely.covers(area.buffer(TOLERANCE + ROUNDING), paths.lines).all()
    gaps = segments_of(navigation, GAP)
    middles = shapely.buffer(shapely.centroid(gaps), shapely.length(gaps) / 2 - 2 * ROUNDING)
    assert not shapely.intersects(paths.lines[:, None], shapely.intersection(gaps, middles)).any()
    goals = np.where(navigation.ways.exit < 0, lines_of(navigation), LineString(DOOR))
    assert shapely.distance(shapely.get_point(paths.lines, -1), goals[paths.way]).max() < ROUNDING
