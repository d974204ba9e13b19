"""Routes against shortest paths that are known exactly."""

import itertools

import numpy as np
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse.csgraph import dijkstra
from shapely import LineString, box

from gpucrowd import InputError
from gpucrowd.navigation import cells
from gpucrowd.navigation import navigation as navigation_module
from gpucrowd.navigation.records import ARRIVED, GAP
from tests.navigation.plans import (
    cluttered,
    distance,
    heading,
    navigation_of,
    node_places,
    nodes_at,
    rotated,
    scatter,
    storeys,
)

WEST = [(0, 0), (0, 6)]
CORNER = 1.1  # m; the most that swinging round a right angle adds to a route


@pytest.fixture(params=["finest", "coarsest"])
def spacing(request, monkeypatch):
    """A small plan, with the nodes of a small one or of the largest."""
    if request.param == "coarsest":
        monkeypatch.setattr(cells, "_NODE_BUDGET", 1)


def in_user_frame(navigation, floor=0):
    return shapely.affinity.translate(navigation.plan.floors[floor].area, *navigation.plan.origin)


def shortest_paths(area, goal, points):
    """By Dijkstra's method over the corners that see one another."""
    corners = np.unique(shapely.get_coordinates(area), axis=0)
    places = np.concatenate([points, corners])
    room = area.buffer(1e-5)
    shapely.prepare(room)
    lines = shapely.linestrings(np.stack(np.broadcast_arrays(places[:, None], places), axis=2))
    last = shapely.shortest_line(shapely.points(places), goal)
    graph = np.zeros((len(places) + 1,) * 2)
    graph[:-1, :-1] = np.where(shapely.covers(room, lines), shapely.length(lines), 0)
    graph[:-1, -1] = np.where(shapely.covers(room, last), shapely.length(last) + 1e-6, 0)
    return dijkstra(graph, directed=False, indices=len(places))[: len(points)]


@pytest.mark.parametrize("turn", [0, 17, 45])
def test_a_corridor_is_walked_straight_over_its_whole_width(turn):
    navigation = navigation_of(
        rotated([(0, 0), (30, 0), (30, 6), (0, 6)], turn), rotated(WEST, turn)
    )
    points = scatter(box(3, 1.5, 30, 4.5), 200)
    assert distance(navigation, rotated(points, turn)) == pytest.approx(points[:, 0], abs=0.25)
    along = rotated(heading(navigation, rotated(points, turn)), -turn)
    assert np.degrees(np.abs(np.arctan2(along[:, 1], -along[:, 0]))).max() < 6


def test_in_the_open_a_route_points_at_the_exit_from_every_side():
    navigation = navigation_of(box(-15, -15, 15, 15), shapely.Point(0, 0).buffer(1))
    points = scatter(shapely.Point(0, 0).buffer(14) - shapely.Point(0, 0).buffer(3), 400)
    radius = np.hypot(*points.T)
    assert distance(navigation, points) == pytest.approx(radius - 1, abs=0.2)
    error = np.angle((heading(navigation, points) @ [1, 1j]) / (-points @ [1, 1j]), deg=True)
    assert np.abs(error).max() < 4
    assert (127 * heading(navigation, (0.3, 0.2)) == ARRIVED).all()


@settings(max_examples=12)
@given(st.integers(0, 10_000))
def test_routes_are_nearly_the_shortest_paths(seed):
    navigation = cluttered(seed)
    area = in_user_frame(navigation)
    gaps = navigation.outline.ends[navigation.segments.kind == GAP] + navigation.plan.origin
    area -= shapely.multilinestrings(gaps).buffer(1e-3, cap_style="square")
    points = scatter(area.buffer(-0.2), 40)
    exact, found = (
        shortest_paths(area, LineString([(0, 3), (0, 5)]), points),
        distance(navigation, points),
    )
    assert (np.isinf(found) == np.isinf(exact)).all()
    exact, found = exact[np.isfinite(exact)], found[np.isfinite(exact)]
    # They keep clear of corners, so they are longer where they must squeeze past one.
    assert (found > exact - 0.1).all() and (found < 1.1 * exact + 2.5).all()
    assert np.median(found / exact) < 1.1


@settings(max_examples=8)
@given(st.integers(0, 10_000))
def test_following_the_directions_leads_out_and_through_no_wall(seed):
    navigation = cluttered(seed)
    area = in_user_frame(navigation)
    points = scatter(area.buffer(-0.2), 40)
    points = points[np.isfinite(distance(navigation, points))]
    clear = area.buffer(-0.04) | box(-1, 3, 0.1, 5)
    for _ in range(1000):
        points = points + 0.03 * heading(navigation, points)
        assert shapely.contains_xy(area | clear, *points.T).all()
        links = shapely.shortest_line(clear, shapely.points(points))
        points = shapely.get_coordinates(links)[::2]
        points = points[points[:, 0] > 0.03]
        if not len(points):
            break
    assert not len(points)


@pytest.mark.parametrize("turn", [0, 20, 40, 45, 60, 135])
def test_where_both_ways_along_a_row_are_equal_a_route_takes_one_of_them(turn, spacing):
    for width in np.linspace(8, 8.3, 5):
        floor, seats = box(0, 0, width, 3), box(1, 1, width - 1, 2.5)
        floor, seats = (shapely.affinity.rotate(each, turn, (0, 0)) for each in (floor, seats))
        door = rotated([(width / 2 - 0.5, 0), (width / 2 + 0.5, 0)], turn)
        navigation = navigation_of(floor - seats, door)
        points = scatter(box(width / 2 - 0.3, 2.6, width / 2 + 0.3, 2.9), 300)
        along, across = rotated(heading(navigation, rotated(points, turn)), -turn).T
        assert (np.abs(along) > 0.5).all(), (width, np.abs(across).max())


def test_a_route_swings_round_a_corner():
    navigation = navigation_of(box(0, 0, 10, 2) | box(8, 0, 10, 10), [(8, 10), (10, 10)])
    path = [np.array([1.0, 1.0])]
    while path[-1][1] < 9.5:
        path.append(path[-1] + 0.05 * heading(navigation, path[-1])[0])
    assert 0.25 < LineString(path).distance(shapely.Point(8, 2)) < 0.6


@pytest.mark.parametrize("turn", [0, 1, 22.5, 45, 77, 90])
def test_every_spot_of_a_seat_row_leads_along_it_to_the_aisle(turn, spacing):
    def turned(shape):
        return shapely.affinity.rotate(shape, turn, origin=(0, 0))

    seats = [turned(box(1.2, 0.8 * row + 0.5, 9, 0.8 * row + 0.8)) for row in range(6)]
    navigation = navigation_of(
        turned(box(0, 0, 8, 5.3)), rotated([(0, 0), (1.2, 0)], turn), obstacles=seats
    )
    assert not (navigation.segments.kind == GAP).any()
    for row in range(7):
        points = scatter(box(2, 0.8 * row + 0.04, 7.96, 0.8 * row + 0.46), 100)
        extra = distance(navigation, rotated(points, turn)) - (points[:, 0] - 1.2) - 0.8 * row
        assert (extra > 0).all() and (extra < CORNER + 0.5 + 0.05 * points[:, 0]).all()
        forward = -rotated(heading(navigation, rotated(points, turn)), -turn)[:, 0]
        assert forward.min() > 0.7 and forward.mean() > 0.93


@pytest.mark.parametrize("turn", [0, 30, 45])
def test_nothing_leaks_through_a_wall_5_cm_thick(turn, spacing):
    room, wall = (
        rotated([(0, 0), (6, 0), (6, 12), (0, 12)], turn),
        rotated([(3, -1), (3, 10)], turn),
    )
    navigation = navigation_of(room, rotated([(0, 0), (2.9, 0)], turn), obstacles=[wall])
    y = np.linspace(2, 8, 100)
    before, behind = (rotated(np.stack([0 * y + x, y], 1), turn) for x in (2.97, 3.03))
    assert distance(navigation, before) == pytest.approx(y, abs=0.7)
    assert distance(navigation, behind) == pytest.approx(20 - y + CORNER, abs=CORNER)
    assert rotated(heading(navigation, behind), -turn)[:, 1].min() > 0.5


@pytest.mark.parametrize("turn", [0, 45])
@pytest.mark.parametrize(("width", "passable"), [(0.1, False), (0.31, False), (0.33, True)])
def test_a_gap_leads_on_only_if_the_smallest_body_fits(width, passable, turn, spacing):
    halves = [[(4, -1), (4, 3)], [(4, 3 + width), (4, 7)]]
    walls = [LineString(rotated(half, turn)).buffer(0.1, cap_style="flat") for half in halves]
    room = rotated([(0, 0), (8, 0), (8, 6), (0, 6)], turn)
    navigation = navigation_of(room, rotated(WEST, turn), obstacles=walls)
    assert np.isfinite(distance(navigation, rotated((7, 3), turn))) == passable


@pytest.mark.parametrize("turn", [0, 33, 45, 90])
@pytest.mark.parametrize(("kind", "cost"), [("stairs", 2), ("ramps", 1)])
def test_routes_lead_over_seams_and_keep_the_levels_apart(kind, cost, turn, spacing):
    navigation = storeys(turn, kind)
    spot = rotated((15, 3), turn)
    assert distance(navigation, spot, floor=1) == pytest.approx(10 + 5 * cost, abs=0.7)
    assert distance(navigation, rotated((7, 3), turn), floor=2) == pytest.approx(
        5 + 2 * cost, abs=0.5
    )
    assert distance(navigation, spot, floor=0) == pytest.approx(15.2, abs=0.5)  # round the flight
    across = np.linspace(2.16, 3.84, 40)  # where a body's centre can be
    for floor, x in (1, 10.005), (2, 9.995), (2, 5.005), (0, 4.995):
        points = rotated(np.stack([0 * across + x, across], 1), turn)
        assert rotated(heading(navigation, points, floor), -turn)[:, 0].max() < -0.1


def test_a_slow_zone_costs_its_time_and_is_skirted_where_that_pays():
    across = {"shape": box(10, 0, 14, 6), "speed_factor": 0.5}
    navigation = navigation_of(box(0, 0, 20, 6), WEST, zones=[across])
    assert distance(navigation, (18, 3)) == pytest.approx(22, abs=0.2)
    assert navigation.terrain().pace[nodes_at(navigation, [(12, 3), (15, 3)])].tolist() == [
        125,
        250,
    ]
    navigation = navigation_of(
        box(0, 0, 20, 6), WEST, zones=[across | {"shape": box(10, 0, 14, 4)}]
    )
    assert distance(navigation, (18, 1)) == pytest.approx(5 + 14, abs=0.4)


def two_doors(near, far):
    """A wall at x = 5, with a door at each end. The exit and the spot (7, 1) are beside `near`."""
    doors = [{"shape": [(5, 0), (5, 2)], **near}, {"shape": [(5, 10), (5, 12)], **far}]
    wall = box(4.9, 2, 5.1, 10)
    return navigation_of(box(0, 0, 10, 12), [(0, 0), (0, 2)], obstacles=[wall], doors=doors)


def test_a_route_goes_round_a_door_while_it_is_shut(spacing):
    navigation = two_doors({"closes_at": 10, "opens_at": 20}, {})
    before, during, after = (distance(navigation, (7, 1), time=t)[0] for t in (9.9, 10, 20))
    assert before == after == pytest.approx(7, abs=0.3)
    assert during == pytest.approx(np.hypot(1.9, 9) + 0.2 + np.hypot(4.9, 8) + CORNER, abs=CORNER)
    assert heading(navigation, (5.02, 1), time=10)[0, 1] > 0.5


def test_people_wait_at_a_door_that_will_open_but_not_at_one_that_never_will():
    navigation = two_doors({"closes_at": 0}, {"opens_at": 30, "closes_at": 60})
    assert navigation_module.BEHIND_SHUT_DOOR < distance(navigation, (7, 1)) < np.inf
    assert heading(navigation, (7, 1))[0, 1] > 0.9
    assert distance(navigation, (7, 1), time=30) < 22
    assert (
        distance(navigation, (7, 1), time=60) == np.inf
        and not heading(navigation, (7, 1), time=60).any()
    )


@pytest.mark.parametrize("x", [5.0, 7.5, 9.99])
def test_a_door_closes_a_flight(x, spacing):
    navigation = storeys(
        doors=[{"level": "flight", "shape": [(x + 0.005, 2), (x + 0.005, 4)], "closes_at": 5}]
    )
    assert distance(navigation, (15, 3), floor=1) < 21
    assert distance(navigation, (15, 3), floor=1, time=5) == np.inf


@pytest.mark.parametrize(
    "exit", [[(3, 0), (3, 6)], box(2.95, 0, 3, 6), box(0, 0, 3, 6)], ids=["line", "strip", "area"]
)
def test_an_exit_inside_the_floor_is_reached_like_one_in_a_wall(exit, spacing):
    assert distance(navigation_of(box(0, 0, 12, 6), exit), (10, 3)) == pytest.approx(7, abs=0.2)


def test_an_exit_in_a_thin_wall_serves_only_its_own_side():
    rooms = shapely.MultiPolygon([box(0, 0, 4, 6), box(4.05, 0, 8, 6)])
    navigation = navigation_of(rooms, [(4, 2), (4, 4)])
    assert distance(navigation, [(3, 3), (4.1, 3)]) == pytest.approx([1, np.inf], abs=0.1)


def test_no_link_crosses_a_wall():
    for seed in range(4):
        navigation = cluttered(seed)
        _, places = node_places(navigation)
        node, way = np.nonzero(navigation.network.links >= 0)
        links = shapely.linestrings(
            np.stack([places[node], places[navigation.network.links[node, way]]], 1)
        )
        area = in_user_frame(navigation).buffer(0.006)
        shapely.prepare(area)
        assert len(links) > 20_000 and shapely.covers(area, links).all()


def test_moving_a_plan_to_utm_changes_no_route():
    here, there = (
        navigation_of(box(x, y, x + 9, y + 7), [(x, y + 1), (x, y + 2)]).routes(0)
        for x, y in ((0, 0), (412_345.67, 5_600_000.01))
    )
    assert all(itertools.starmap(np.array_equal, zip(here, there, strict=True)))


def test_routes_that_would_not_fit_in_memory_are_refused(monkeypatch):
    monkeypatch.setattr(navigation_module, "MAX_ROUTE_BYTES", 1000)
    with pytest.raises(InputError, match="the routes to 1 exits"):
        navigation_of(box(0, 0, 9, 6), WEST)
