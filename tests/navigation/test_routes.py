"""Routes over several regions against shortest paths that are known exactly."""

import itertools

import numpy as np
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st
from shapely import LineString, box

from gpucrowd import InputError
from gpucrowd.navigation import navigation as navigation_module
from gpucrowd.navigation import regions
from gpucrowd.navigation.records import GAP
from tests.navigation.plans import (
    DOOR,
    WEST,
    block_of_seats,
    built,
    cluttered,
    navigation_of,
    rotated,
    scatter,
    seat_rows,
    storeys,
    turned,
    two_doors,
)
from tests.navigation.reading import (
    area_of,
    arrays_of,
    distance,
    first_paths,
    lines_of,
    regions_at,
    segments_of,
)
from tests.navigation.visibility import shortest_lines, without


def heading(navigation, points, turn=0, floor=0):
    """Both the points and their headings are in the frame of the plan before it was turned."""
    return rotated(first_paths(navigation, rotated(points, turn), floor).heading, -turn)


@settings(max_examples=20)
@given(st.integers(0, 10_000))
def test_a_route_is_the_shortest_path_but_for_detours_to_the_middles_of_its_ways(seed):
    navigation = cluttered(seed)
    area = without(area_of(navigation), segments_of(navigation, GAP))
    points = scatter(area.buffer(-0.04), 100)
    lines, found = shortest_lines(area, LineString(DOOR), points), distance(navigation, points)
    assert (np.isinf(found) == shapely.is_missing(lines)).all()
    lines, found = lines[np.isfinite(found)], found[np.isfinite(found)]
    ways = navigation.ways
    once = np.flatnonzero(ways.back > np.arange(ways.total))
    crossed = shapely.dwithin(lines[:, None], lines_of(navigation)[once], 0.003)
    extra = found - shapely.length(lines)
    assert extra.min() > -0.01
    assert (extra < crossed @ (2 * ways.half[once]) + 0.02 * found + 0.01).all()


@pytest.mark.parametrize("turn", [0, 20, 40, 45, 60, 135])
def test_where_both_ways_along_a_row_are_equal_a_route_takes_one_of_them(turn):
    for width in np.linspace(8, 8.3, 5):
        points = scatter(box(width / 2 - 0.5, 2.6, width / 2 + 0.5, 2.9), 100)
        along = heading(built(block_of_seats(width, turn)), points, turn)[:, 0]
        assert (np.abs(along) > 0.98).all()
        assert points[along < 0, 0].max() < points[along > 0, 0].min() + 0.02


@pytest.mark.parametrize("turn", [0, 1, 22.5, 45, 77, 90])
def test_every_spot_of_a_seat_row_leads_along_it_to_the_aisle(turn):
    navigation = built(seat_rows(turn))
    assert not (navigation.segments.kind == GAP).any()
    for row in range(7):
        points = scatter(box(2, 0.8 * row + 0.04, 7.96, 0.8 * row + 0.46), 100)
        exact = np.hypot(*(points - (1.2, 0.8 * row)).T) + 0.8 * row
        assert distance(navigation, rotated(points, turn)) == pytest.approx(exact, abs=0.01)
        forward = -heading(navigation, points, turn)[:, 0]
        assert forward.min() > 0.85 and forward.mean() > 0.98


@pytest.mark.parametrize("turn", [0, 30, 45])
def test_nothing_leaks_through_a_wall_5_cm_thick(turn):
    room, wall = (
        rotated([(0, 0), (6, 0), (6, 12), (0, 12)], turn),
        rotated([(3, -1), (3, 10)], turn),
    )
    navigation = navigation_of(room, rotated([(0, 0), (2.9, 0)], turn), obstacles=[wall])
    y = np.linspace(2, 8, 100)
    before, behind = (np.stack([0 * y + x, y], 1) for x in (2.97, 3.03))
    assert distance(navigation, rotated(before, turn)) == pytest.approx(y, abs=0.01)
    assert distance(navigation, rotated(behind, turn)) == pytest.approx(20.05 - y, abs=0.01)
    assert heading(navigation, behind, turn)[:, 1].min() > 0.999


@pytest.mark.parametrize("turn", [0, 45])
@pytest.mark.parametrize(("width", "passable"), [(0.1, False), (0.31, False), (0.33, True)])
def test_a_gap_leads_on_only_if_the_smallest_body_fits(width, passable, turn):
    halves = [[(4, -1), (4, 3)], [(4, 3 + width), (4, 7)]]
    walls = [LineString(rotated(half, turn)).buffer(0.1, cap_style="flat") for half in halves]
    room = rotated([(0, 0), (8, 0), (8, 6), (0, 6)], turn)
    navigation = navigation_of(room, rotated(WEST, turn), obstacles=walls)
    expected = 7 if passable else np.inf
    assert distance(navigation, rotated((7, 3), turn)) == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize("turn", [0, 33, 45, 90])
@pytest.mark.parametrize(("kind", "cost"), [("stairs", 2), ("ramps", 1)])
def test_routes_lead_over_seams_and_keep_the_levels_apart(kind, cost, turn):
    navigation = storeys(turn, kind)
    spot, step = rotated([(15, 3), (7, 3)], turn)
    assert distance(navigation, spot, floor=1) == pytest.approx(10 + 5 * cost, abs=0.01)
    assert distance(navigation, step, floor=2) == pytest.approx(5 + 2 * cost, abs=0.01)
    # Below, the route leads through the middle of the lane beside the flight.
    assert np.hypot(5, 1) + 10 < distance(navigation, spot, floor=0) < 15.4
    across = np.linspace(2.16, 3.84, 40)  # where a body's centre can be
    for floor, x in (1, 10.005), (2, 9.995), (2, 5.005), (0, 4.995):
        points = np.stack([0 * across + x, across], 1)
        assert heading(navigation, points, turn, floor)[:, 0].max() < -0.999


def test_a_slow_zone_costs_its_time_and_is_skirted_where_that_pays():
    across = {"shape": box(10, 0, 14, 6), "speed_factor": 0.5}
    navigation = navigation_of(box(0, 0, 20, 6), WEST, zones=[across])
    assert distance(navigation, (18, 1.5)) == pytest.approx(22.1, abs=0.05)  # 5 cm round it
    assert navigation.regions.pace[regions_at(navigation, [(12, 3), (15, 3)])].tolist() == [0.5, 1]
    navigation = navigation_of(
        box(0, 0, 20, 6), WEST, zones=[across | {"shape": box(10, 0, 14, 4)}]
    )
    assert distance(navigation, (18, 1)) == pytest.approx(5.05 + 14.05, abs=0.1)


@pytest.mark.parametrize(("strip", "pace"), [(0.55, 0.5), (0.7, 1)])
def test_a_narrow_strip_between_a_zone_and_a_wall_is_no_way_round_it(strip, pace):
    zone = {"shape": box(10, 0, 14, 6 - strip), "speed_factor": 0.5}
    navigation = navigation_of(box(0, 0, 20, 6), WEST, zones=[zone])
    assert navigation.regions.pace[regions_at(navigation, (12, 5.8))] == pace


def test_a_route_goes_through_the_nearer_of_two_doors():
    navigation = built(two_doors({}, {}))
    paths = first_paths(navigation, [(7, 1), (5.2, 11)])
    assert navigation.ways.gate[paths.way].tolist() == [1, 2]
    expected = [7, 0.2 + np.hypot(5, 9)]
    assert distance(navigation, [(7, 1), (5.2, 11)]) == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize(
    "exit", [[(3, 0), (3, 6)], box(2.95, 0, 3, 6), box(0, 0, 3, 6)], ids=["line", "strip", "area"]
)
def test_an_exit_inside_the_floor_is_reached_like_one_in_a_wall(exit):
    navigation = navigation_of(box(0, 0, 12, 6), exit)
    assert distance(navigation, [(10, 3), (4, 0.1)]) == pytest.approx([7, 1], abs=0.002)


@pytest.mark.parametrize("turn", [0, 30])
@pytest.mark.parametrize("thickness", [0.05, 0.2])
def test_an_exit_in_a_thin_wall_serves_only_its_own_side_with_its_full_width(thickness, turn):
    rooms = shapely.MultiPolygon([box(0, 0, 4, 6), box(4 + thickness, 0, 8, 6)])
    navigation = navigation_of(turned(rooms, turn), rotated([(4, 2), (4, 4)], turn))
    assert navigation.ways.clear == pytest.approx([2], abs=0.003)
    found = distance(navigation, rotated([(3, 3), (4.05 + thickness, 3)], turn))
    assert found == pytest.approx([1, np.inf], abs=0.002)


def test_a_region_that_is_too_large_is_halved_and_keeps_its_routes(monkeypatch):
    def hall():
        exits = [[(x, y), (x + 1, y)] for x in range(1, 80, 4) for y in (0, 12)]
        pillars = [shapely.Point(x, 6).buffer(0.4, quad_segs=4) for x in range(5, 80, 5)]
        return navigation_of(box(0, 0, 80, 12), *exits, obstacles=pillars)

    whole = hall()
    monkeypatch.setattr(regions, "LARGEST_REGION", 1000)
    monkeypatch.setattr(regions, "FEWEST_TRIANGLES", 100)
    halved = hall()
    assert whole.regions.total == 1 < halved.regions.total
    assert len(halved.paths.funnel_start) < 0.7 * len(whole.paths.funnel_start)
    points = scatter(area_of(whole), 500)
    extra = distance(halved, points) - distance(whole, points)
    assert extra.min() > -0.02 and extra.max() < 1.5 and np.median(extra) < 0.002


def test_moving_a_plan_to_utm_changes_no_bit():
    def placed_at(x, y):
        door, block = [(x, y + 1), (x, y + 2)], box(x + 3, y + 1.3, x + 5.1, y + 5.2)
        return navigation_of(box(x, y, x + 9, y + 7), door, obstacles=[block])

    here, there = placed_at(0, 0), placed_at(412_345.67, 5_600_000.01)
    assert here.ways.inner > 0
    pairs = zip(arrays_of(here), arrays_of(there), strict=True)
    assert all(itertools.starmap(np.array_equal, pairs))


@pytest.mark.parametrize(
    ("limit", "table", "said"),
    [
        ("MAX_PATHS", lambda each: each.paths.funnel_start[1:], "triangles times their regions'"),
        ("MAX_LINKS", lambda each: each.ways.link, "links between"),
    ],
    ids=["paths", "links"],
)
def test_routes_that_would_not_fit_in_memory_are_refused(monkeypatch, limit, table, said):
    size = len(table(cluttered(0)))
    monkeypatch.setattr(navigation_module, limit, size)
    cluttered(0)
    monkeypatch.setattr(navigation_module, limit, size - 1)
    with pytest.raises(InputError, match=f"{size:,} {said} ways; the limit is {size - 1:,}"):
        cluttered(0)
