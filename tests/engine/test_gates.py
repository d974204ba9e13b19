"""Exits and inner doors: their shapes, schedules and greatest flows."""

import numpy as np
import pytest
import shapely
from shapely import box

import gpucrowd
from tests.engine.scenes import at, corridor, flow, follow, plan, room, run, start

ACROSS = [(5, 0), (5, 2)]
PAST_THE_DOOR = [{"name": "past", "shape": [(5.01, 0), (5.01, 2)]}]


def surplus(times, limit):
    """The most people by whom any run of these sorted times exceeds a flow of `limit`."""
    ahead = np.arange(len(times)) - limit * times
    return (ahead - np.minimum.accumulate(ahead)).max()


@pytest.mark.parametrize(
    "shape",
    [
        [(8, 2), (8, 4)],
        [(4, 2), (4, 4)],
        [(3, 2), (5, 4)],
        box(3, 2, 5, 4),
        box(7, 2, 9, 4),
        box(4, 2, 4.05, 4),
        shapely.Point(4, 3).buffer(0.7),
    ],
    ids=["boundary", "line", "slanted", "area", "area over a wall", "shallow area", "disc"],
)
def test_people_leave_on_reaching_the_exit_from_any_side(backend, shape):
    crowd = at((1, 1), (1, 5), (6.5, 0.5), (6.5, 5.5), (4, 0.5), (2, 3), speed=1.3)
    track = follow(plan(box(0, 0, 8, 6), shape, crowds=[crowd]), backend, seconds=20)
    assert track.result.evacuated == 6
    last = track.present.sum(axis=0) - 1
    exit = shapely.LineString(shape) if isinstance(shape, list) else shape
    places = shapely.points(track.x[last, range(6)], track.y[last, range(6)])
    apart, stride = shapely.distance(exit, places), 1.3 * track.time[1]
    # People leave within AT_EXIT = 0.06 m, so they were last seen up to one stride beyond that.
    assert np.all((apart > 0.05) & (apart < 0.065 + stride))
    assert np.all(track.result.exit_time >= track.time[last] - 1e-5)
    assert np.all(track.result.exit_time <= track.time[last + 1] + 1e-5)


@pytest.mark.parametrize("opens_at", [0, 4])
def test_whoever_stands_in_an_exit_area_leaves_when_it_is_open(backend, opens_at):
    exit = {"shape": box(2, 1, 6, 5), "opens_at": opens_at}
    result = run(plan(box(0, 0, 8, 6), exit, crowds=[at((4, 3), (2.02, 2), (0.5, 3))]), backend)
    assert result.inside == 0
    assert result.exit_time.min() >= opens_at
    assert result.exit_time[0] == pytest.approx(opens_at, abs=0.2)


def test_an_exit_line_that_is_not_ones_own_is_walked_over(backend):
    document = corridor(10, 2, {"shape": ACROSS}, crowds=[at((1, 1), exit="east")])
    assert run(document, backend).exits == {"west": 0, "east": 1}


@pytest.mark.parametrize("x", [5, 5.0005, 4.9995])
@pytest.mark.parametrize("gate", [{"west": {"shape": ACROSS}}, {"doors": [{"shape": ACROSS}]}])
def test_whoever_stands_on_the_line_of_a_gate_walks_off_it(backend, gate, x):
    assert run(corridor(10, 2, crowds=[at((x, 1), exit="east")], **gate), backend).inside == 0


def test_an_exit_is_shut_between_closing_and_opening_again(backend):
    document = room(5, 5, exit={"closes_at": 4, "opens_at": 15}, crowds=[{"count": 25}])
    times = run(document, backend).exit_time
    assert (times <= 4).sum() + (times >= 15).sum() == 25
    assert (times <= 4).any() and times[times > 4].min() < 16


def test_an_exit_is_open_between_opening_and_closing(backend):
    west = {"shape": [(0, 0.6), (0, 1.4)], "opens_at": 3, "closes_at": 8}
    crowd = {"count": 20, "area": box(0, 0, 5, 2), "exit": "west"}
    result = run(corridor(20, 2, west, crowds=[crowd]), backend)
    assert result.inside == 0
    assert min(result.exits.values()) > 0
    assert np.all(np.abs(result.exit_time[result.exit == 0] - 5.5) <= 2.5)


@pytest.mark.parametrize("exit", ["east", "west"])
def test_a_door_holds_a_running_crowd_from_either_side_until_it_opens(backend, exit):
    area = box(0, 0, 4.5, 2) if exit == "east" else box(5.5, 0, 10, 2)
    crowd = {"count": 30, "area": area, "exit": exit, "speed": 3}
    document = corridor(10, 2, crowds=[crowd], doors=[{"shape": ACROSS, "opens_at": 10}])
    track = follow(document, backend, every=4)
    beyond = track.x > 5 if exit == "east" else track.x < 5
    assert 10 < track.time[beyond.any(axis=1)][0] < 11
    assert track.result.exits[exit] == 30


def test_a_door_that_closes_on_a_stream_sends_the_rest_back(backend):
    crowd = {"count": 30, "area": box(0, 0, 4.8, 2), "exit": "east"}
    doors = [{"shape": ACROSS, "closes_at": 5}]
    track = follow(corridor(10, 2, crowds=[crowd], doors=doors), backend)
    through = ~(track.x[track.moment(5)] < 5)
    assert 0 < through.sum() < 30
    np.testing.assert_array_equal(track.result.exit, through)


def test_people_go_round_a_door_that_closes_and_return_when_it_opens(backend):
    def walk(**schedule):
        document = room(12, 12, 12, crowds=[at((1, 1), speed=1.3)], obstacles=[[(6, 2), (6, 10)]])
        track = follow(document | {"doors": [{"shape": [(6, 0), (6, 2)]} | schedule]}, backend)
        return track.y[np.argmax(track.x > 6), 0]

    assert walk(closes_at=2) > 10
    assert walk(closes_at=1, opens_at=4) < 2


@pytest.mark.parametrize("group", [["a", "b"], "a"])
@pytest.mark.parametrize(("change", "exit"), [("closes_at", 1), ("opens_at", 0)])
def test_people_turn_at_once_for_a_change_two_rooms_away(backend, group, change, exit):
    doors = [{"shape": [(x, 0), (x, 2)]} for x in (6, 9, 25)] + [{"shape": ACROSS, change: 1}]
    crowd = at((17, 0.6), (17, 1.4), speed=1.3, group=group)
    track = follow(corridor(40, 2, crowds=[crowd], doors=doors), backend)
    eastward = track.vx[[track.moment(1), track.moment(2.5)]] > 0
    assert eastward.tolist() == [[not exit] * 2, [bool(exit)] * 2]
    assert track.result.exit.tolist() == [exit] * 2


def test_a_door_on_nobodys_route_changes_nothing(backend):
    def times(**schedule):
        doors = [{"shape": [(x, 0), (x, 6)]} for x in (20, 25)]
        doors.append({"shape": [(30, 0), (30, 6)]} | schedule)
        crowd = {"count": 40, "area": box(0, 0, 8, 6), "in_groups": 0.5}
        west = {"shape": [(0, 2.5), (0, 3.5)]}
        return run(corridor(60, 6, west, crowds=[crowd], doors=doors), backend).exit_time

    np.testing.assert_array_equal(times(closes_at=3, opens_at=6), times())


@pytest.mark.parametrize("limit", [0.25, 1.0])
@pytest.mark.parametrize("gate", ["boundary", "line", "area", "door"])
def test_the_flow_is_held_to_max_flow(backend, gate, limit):
    shape = {"boundary": [(8, 0), (8, 2)], "area": box(5, 0, 8, 2)}.get(gate, ACROSS)
    metered = {"shape": shape, "max_flow": limit}
    crowd = {"count": int(20 + 50 * limit), "area": box(-6, 0, 4.5, 2)}
    document = plan(box(-6, 0, 8, 2), metered, crowds=[crowd], lines=PAST_THE_DOOR)
    if gate == "door":
        document |= {"exits": [{"shape": [(8, 0), (8, 2)]}], "doors": [metered]}
    result = run(document, backend)
    times = np.sort(result.line_times["past"] if gate == "door" else result.exit_time)
    assert result.inside == 0
    assert flow(times) == pytest.approx(limit, rel=0.02)
    assert surplus(times, limit) < 1


@pytest.mark.parametrize("limit", [1, 6])
def test_a_wide_exit_with_a_max_flow_passes_people_evenly(backend, limit):
    exit = {"max_flow": limit, "opens_at": 5}
    times = np.sort(run(room(5, 8, 8, exit=exit, crowds=[{"count": 150}]), backend).exit_time)
    assert flow(times) == pytest.approx(limit, rel=0.02)
    assert surplus(times, limit) < 2.5
    assert np.diff(times) == pytest.approx(1 / limit, abs=0.3)


@pytest.mark.parametrize("gate", ["exit", "door"])
def test_a_gate_admits_people_in_the_order_in_which_they_came(backend, gate):
    """Each has a place of their own at a gate 12 m wide, and comes a second after the last."""
    random, across = np.random.default_rng(1), [(8, 0), (8, 12)]
    y, order = np.arange(0.5, 12), random.permutation(12)
    crowd = at(*[(2, each) for each in y], delay=order, speed=1.3)
    metered = {"shape": across, "max_flow": 0.2}
    document = plan(box(0, 0, 8, 12), metered, crowds=[crowd])
    if gate == "door":
        document = plan(box(0, 0, 9, 12), [(9, 0), (9, 12)], doors=[metered], crowds=[crowd])
    assert np.argsort(np.argsort(run(document, backend).exit_time)).tolist() == order.tolist()


def test_four_ticket_lanes_share_a_stream_and_keep_their_pace(backend):
    lanes = 5 + 1.6 * np.arange(4)
    fence = box(15, 0, 17, 16) - shapely.union_all([box(14, y, 18, y + 0.8) for y in lanes])
    document = plan(
        box(0, 0, 40, 16),
        [(40, 6), (40, 10)],
        obstacles=[fence],
        doors=[{"shape": [(16, y), (16, y + 0.8)], "max_flow": 0.2} for y in lanes],
        lines=[{"shape": [(16.01, y), (16.01, y + 0.8)]} for y in lanes],
        sources=[{"area": box(0, 6, 2, 10), "count": 200, "rate": 0.7, "exit": "quickest"}],
        model={"preset": "design"},
    )
    result = run(document, backend, max_time=400)
    assert result.status == "finished"
    for times in result.line_times.values():
        who = np.argsort(times)[: np.isfinite(times).sum()]
        assert len(who) == pytest.approx(50, abs=5)
        assert np.diff(times[who]).min() > 4.5
        # Someone may overtake on the way there, but hardly in the queue.
        assert np.abs(np.argsort(np.argsort(result.entry_time[who])) - range(len(who))).max() <= 2


def test_a_max_flow_above_the_natural_flow_holds_nobody_back(backend):
    free, limited = (
        run(room(5, 5, exit=exit, crowds=[{"count": 50}]), backend)
        for exit in ({}, {"max_flow": 5})
    )
    assert flow(limited.exit_time) == pytest.approx(flow(free.exit_time), rel=0.1)


def test_a_shut_exit_saves_up_no_flow(backend):
    exit = {"max_flow": 0.5, "opens_at": 30}
    times = run(room(4, 4, exit=exit, crowds=[{"count": 15}]), backend).exit_time
    assert (times < 36).sum() <= 4


def test_everyone_waits_for_the_only_exit(backend):
    document = room(6, 5, exit={"opens_at": 60}, crowds=[{"count": 20, "in_groups": 0.5}])
    simulation = start(document | {"simulation": {"stall_time": 20}}, backend)
    waiting = simulation.run(max_time=60)
    assert (waiting.status, waiting.inside, len(waiting.remaining)) == ("out of time", 20, 20)
    assert waiting.evacuation_time is None
    assert waiting.remaining.x.mean() > 4
    result = simulation.run(max_time=120)
    assert result.evacuated == 20
    assert 60 < result.exit_time.min() < 61.5


@pytest.mark.parametrize("choice", ["nearest", "quickest", "west"])
def test_the_queue_of_an_exit_that_closes_walks_to_the_other(backend, choice):
    crowd = {"count": 30, "area": box(0, 0, 4, 4), "in_groups": 0.5, "exit": choice}
    west = {"shape": [(0, 1.6), (0, 2.4)], "closes_at": 10}
    result = run(corridor(20, 4, west, crowds=[crowd]), backend)
    assert result.inside == 0
    assert min(result.exits.values()) >= 5
    assert result.exit_time[result.exit == 0].max() <= 10


@pytest.mark.parametrize(
    "shape",
    [
        box(5.95, 1.5, 6, 2.5),
        box(6, 1.5, 6.05, 2.5),
        [(6.04, 1.5), (6.04, 2.5)],
        [(5.96, 1.5), (5.96, 2.5)],
    ],
    ids=["shallow", "shallow outside", "4 cm outside", "4 cm inside"],
)
def test_an_exit_on_or_near_the_boundary_works(backend, shape):
    crowds = [{"count": 6, "speed": 3}, {"count": 4, "speed": 0.5}]
    assert run(plan(box(0, 0, 6, 4), shape, crowds=crowds), backend, max_time=40).evacuated == 10


def test_an_exit_a_metre_outside_is_refused():
    with pytest.raises(gpucrowd.InputError, match=r"1.00 m outside .* near \(7.00, "):
        start(plan(box(0, 0, 6, 4), [(7, 1.5), (7, 2.5)], crowds=[{"count": 1}]))
