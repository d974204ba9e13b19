"""Doors and exits with a `service` pass people one at a time, in order and in single file."""

import numpy as np
import pytest
from shapely import box

from gpucrowd import Simulation, build_scene
from tests.engine.audit import audit
from tests.engine.events import WALL, checkpoint, passing_times
from tests.engine.scenes import at, corridor, follow, lattice, plan, room, run

# Five people in single file, 1.2 m apart. At 1.3 m/s the first reaches the door in 0.8 s.
FILE = [(7 - 1.2 * k, 3) for k in range(5)]


@pytest.mark.parametrize("journey", [{}, {"journey": ["a"]}], ids=["on the way", "as a stage"])
def test_a_door_serves_one_at_a_time(backend, journey):
    document = checkpoint({"service": 3}, crowds=[at(*FILE, speed=1.3) | journey])
    track = follow(document, backend, every=2)
    audit(track, document)
    np.testing.assert_allclose(passing_times(track), 0.8 + 3 * np.arange(1, 6), atol=0.7)


def test_an_exit_serves_one_at_a_time(backend):
    result = run(room(8, 6, exit={"service": 3}, crowds=[at(*FILE, speed=1.3)]), backend)
    np.testing.assert_allclose(result.exit_time, 0.8 + 3 * np.arange(1, 6), atol=0.7)
    assert result.outcome.events.served.tolist() == [5]


def test_waits_leave_out_the_walk_and_the_service(backend):
    result = run(checkpoint({"service": 3}, crowds=[at(*FILE, speed=1.3)]), backend)
    events, waits = result.outcome.events, (3 - 1.2 / 1.3) * np.arange(5)
    assert events.total_wait[0] == pytest.approx(waits.sum(), abs=2.5)
    assert events.longest_wait[0] == pytest.approx(waits.max(), abs=0.7)
    assert events.longest_queue.tolist() == [5] and events.longest_queue_at[0] < 4


def test_people_are_served_in_order_of_arrival_and_not_by_nearness(backend):
    spots = (2, 3), (7.3, 1.5), (7.3, 4.5), (6, 0.6), (7.5, 5.3)
    crowd = at(*spots, delay=[0, 8, 5, 6.2, 10], speed=1.3)
    track = follow(checkpoint({"service": 6}, crowds=[crowd]), backend, every=2)
    assert np.argsort(passing_times(track)).tolist() == [0, 2, 3, 1, 4]


def test_a_queue_forms_in_single_file_before_the_door_opens(backend):
    crowd = at(*lattice([3, 4, 5, 6], [1.5, 4.5]))
    track = follow(checkpoint({"service": 1, "opens_at": 15}, crowds=[crowd]), backend, every=2)
    x, y = track.x[track.moment(14.5)], track.y[track.moment(14.5)]
    assert np.abs(y - 3).max() < 0.45 and WALL - 0.7 < x.max() < WALL
    assert np.diff(np.sort(x)).min() > 0.35 and np.diff(np.sort(x)).max() < 1.1
    times = passing_times(track)
    np.testing.assert_array_equal(np.argsort(times), np.argsort(-x))
    np.testing.assert_allclose(np.sort(times), 15 + np.arange(1, 9), atol=1)


def test_both_directions_share_one_server(backend):
    door = {"shape": [(7, 1.5), (7, 2.5)], "service": 3}
    crowds = [
        at((5, 2), (4, 2), (3, 2), exit="east"),
        at((9, 2), (10, 2), (11, 2), exit="west", first_id=4),
    ]
    wall = [box(6.9, 0, 7.1, 1.5), box(6.9, 2.5, 7.1, 4)]
    document = corridor(14, 4, obstacles=wall, doors=[door], crowds=crowds)
    track = follow(document, backend, every=2)
    audit(track, document)
    assert track.result.exits == {"west": 3, "east": 3}
    np.testing.assert_allclose(np.sort(passing_times(track)), 2 + 3 * np.arange(1, 7), atol=1.5)


def test_service_times_are_drawn_from_their_distribution(backend):
    law = {"shares": [[2, 1], [5, 1]]}
    crowd = at(*lattice([3, 4, 5, 6, 7], [2.5, 3.5]))
    gaps = np.diff(
        np.sort(run(room(8, 6, exit={"service": law}, crowds=[crowd]), backend).exit_time)
    )
    short, long = np.abs(gaps - 2) < 0.7, np.abs(gaps - 5) < 0.7
    assert (short | long).all() and short.any() and long.any()


def test_a_queue_breaks_up_when_its_door_shuts_for_good(backend):
    crowd = at(*FILE) | {"journey": [["a", "b"]]}
    doors = {"service": 2, "closes_at": 6}, {"service": 2, "opens_at": 6}
    document = checkpoint(*doors, crowds=[crowd])
    track = follow(document, backend, every=2)
    audit(track, document)
    first, second = track.result.outcome.events.served
    assert track.result.status == "finished" and 1 <= first <= 2 and first + second == 5


def test_a_service_longer_than_the_stall_time_is_no_stall(backend):
    document = room(
        8, 6, exit={"service": 12}, crowds=[at(*FILE[:2])], simulation={"stall_time": 5}
    )
    assert run(document, backend).evacuation_time == pytest.approx(25, abs=1)


@pytest.mark.parametrize(("preset", "seed"), [("measured", 1), ("measured", 2), ("design", 3)])
def test_nobody_plugs_a_deep_lane_that_is_used_both_ways(backend, preset, seed):
    door = {"name": "lane", "shape": [(7.75, 3.5), (7.75, 4.5)], "service": 2.5}
    crowd = {"area": box(1, 1, 6, 7), "count": 16, "profile": {"adult": 4, "wheelchair": 1}}
    document = plan(
        box(0, 0, 16, 8),
        [(0, 3), (0, 5)],
        obstacles=[box(7, 0, 8.5, 3.5), box(7, 4.5, 8.5, 8)],
        doors=[door],
        crowds=[crowd | {"journey": ["lane"]}],
        model={"preset": preset},
    )
    result = run(document, backend, seed)
    assert result.status == "finished" and result.outcome.events.served.tolist() == [32]
    assert result.evacuation_time > 32 * 2.5


@pytest.mark.parametrize(("service", "noted"), [(0.5, 1), ({"uniform": [0.5, 1.5]}, 1), (2, 0)])
def test_a_service_that_is_quicker_than_single_file_gets_a_notice(service, noted):
    scene = build_scene(checkpoint({"service": service}, crowds=[at((2, 3))]), {})
    notices = Simulation(scene, backend="cpu").notices
    assert sum('the service at "a" takes under 1.4 s' in each for each in notices) == noted
