"""Doors and places in order, alternatives, and groups on a journey."""

import numpy as np
import pytest
from shapely import box

from gpucrowd import Simulation, build_scene
from tests.engine.audit import audit
from tests.engine.events import (
    WALL,
    WEST,
    checkpoint,
    first_time,
    hall,
    in_place,
    last_time,
    passing_times,
    place,
)
from tests.engine.scenes import at, follow, lattice, plan, run

SOUTH, NORTH = box(2, 0, 5, 2), box(8, 4, 11, 6)


def walk(document, backend):
    """The audited track of a run, which must finish."""
    track = follow(document, backend, seconds=120, every=2)
    assert track.result.status == "finished"
    audit(track, document)
    return track


@pytest.mark.parametrize("journey", [["south", "north"], ["north", "south"]])
def test_stages_are_taken_in_order_even_if_that_is_further(backend, journey):
    places = [place("south", SOUTH), place("north", NORTH)]
    track = walk(hall(places=places, crowds=[at((1, 5), (1, 4)) | {"journey": journey}]), backend)
    south, north = (first_time(track, in_place(track, k)) for k in range(2))
    assert (south < north if journey[0] == "south" else north < south).all()
    assert track.result.outcome.events.visits.tolist() == [2, 2]


def test_a_waypoint_ends_on_entering_it(backend):
    crowd = at((7, 1), speed=1.2) | {"journey": ["north"]}
    track = walk(hall(places=[place("north", box(0, 3, 12, 6))], crowds=[crowd]), backend)
    assert 3 < np.nanmax(track.y) < 4
    assert track.result.evacuation_time < (2 + 7) / 1.2 + 2


@pytest.mark.parametrize("shape", [NORTH, box(6, 2, 11, 6) - box(6, 2, 10, 5)], ids=["box", "L"])
def test_a_stay_is_spent_standing_inside_the_place(backend, shape):
    crowd = at((1, 1), (1, 3), (1, 5)) | {"journey": ["bar"]}
    track = walk(hall(places=[place("bar", shape, 8)], crowds=[crowd]), backend)
    standing = (in_place(track) & (track.speed < 0.3)).sum(axis=0) * track.time[1]
    np.testing.assert_allclose(standing, 8, atol=1.5)
    assert track.result.outcome.events.visits.tolist() == [3]


def test_each_person_draws_a_stay_of_their_own(backend):
    crowd = at(*lattice([2, 4, 6, 8], [1.5, 4.5])) | {"journey": ["bar"]}
    bar = place("bar", box(1, 0, 9, 6), {"uniform": [2, 14]})
    track = walk(hall(places=[bar], crowds=[crowd]), backend)
    standing = (track.speed < 0.3).sum(axis=0) * track.time[1]
    assert standing.min() > 1 and standing.max() < 16 and np.ptp(standing) > 4


def test_a_place_can_be_visited_twice(backend):
    places = [place("south", SOUTH, 1), place("north", NORTH)]
    crowd = at((6, 3)) | {"journey": ["south", "north", "south"]}
    track = walk(hall(places=places, crowds=[crowd]), backend)
    assert last_time(track, in_place(track, 0)) > last_time(track, in_place(track, 1))
    assert track.result.outcome.events.visits.tolist() == [2, 1]


def test_a_journey_leads_past_an_exit_without_leaving_by_it(backend):
    crowd = at((13, 0.5), (13, 1.2)) | {"journey": ["corner"]}
    track = walk(hall(places=[place("corner", box(12, 5, 14, 6), 1)], crowds=[crowd]), backend)
    assert in_place(track).any(axis=0).all()


def test_a_door_of_the_journey_is_taken_though_another_is_nearer(backend):
    track = walk(checkpoint({}, {}, {}, crowds=[at((6, 1.4)) | {"journey": ["c"]}]), backend)
    assert np.isfinite([passing_times(track, k)[0] for k in range(3)]).tolist() == [0, 0, 1]


def test_any_door_of_a_stage_ends_it(backend):
    """The doors are about equally near, so some make for the second, through the first."""
    doors = [{"name": name, "shape": [(x, 0), (x, 6)]} for name, x in (("a", 4), ("b", 6.5))]
    crowd = at(*lattice([2, 3], [1, 2.3, 3.7, 5])) | {"journey": [["a", "b"]]}
    track = walk(plan(box(0, 0, 9, 6), WEST, doors=doors, crowds=[crowd]), backend)
    assert np.isfinite(passing_times(track, 0)).all() and np.nanmax(track.x) < 6


def test_alternatives_are_chosen_by_their_queues(backend):
    crowd = at(*lattice([1, 2, 3, 4], [1, 2, 3])) | {"journey": [["a", "b"]]}
    result = run(checkpoint({"service": 5}, {"service": 1}, crowds=[crowd]), backend)
    slow, quick = result.outcome.events.served
    assert slow + quick == 12 and 1 <= slow <= 3


def test_a_crowded_place_sends_people_to_its_alternative(backend):
    places = [place("near", box(4, 0, 6, 1.5), 20), place("far", box(9, 3, 13, 6), 20)]
    source = {"area": box(0.5, 0.5, 2, 2), "count": 12, "rate": 1.5, "journey": [["near", "far"]]}
    near, far = run(hall(places=places, sources=[source]), backend).outcome.events.visits
    assert near + far == 12 and min(near, far) >= 2


def test_an_alternative_that_shuts_is_given_up_for_another(backend):
    crowd = at((1, 2), (1, 1)) | {"journey": [["a", "b"]]}
    track = walk(checkpoint({"closes_at": 2}, {}, crowds=[crowd]), backend)
    assert np.isfinite(passing_times(track, 1)).all()
    assert not track.result.outcome.events.missed.any()


def test_a_stage_behind_a_door_that_shuts_for_good_is_skipped_and_counted(backend):
    places = [place("shop", box(9, 2, 10, 4)), place("kiosk", SOUTH)]
    crowd = at((7, 3), (1, 3), delay=[0, 6]) | {"journey": ["shop", "kiosk"]}
    document = checkpoint({"closes_at": 7}, exit=WEST, places=places, crowds=[crowd])
    result = walk(document, backend).result
    assert result.outcome.events.missed.tolist() == [0, 1]
    assert result.outcome.events.visits.tolist() == [1, 2]
    assert result.summary()["missed_stage"] == 1


def test_a_stage_whose_door_will_open_again_is_waited_for(backend):
    crowd = at((3, 2)) | {"journey": ["a"]}
    track = walk(checkpoint({"closes_at": 1, "opens_at": 10}, {}, crowds=[crowd]), backend)
    assert 10 <= passing_times(track, 0)[0] < 13
    assert not track.result.outcome.events.missed.any()


def test_a_group_takes_one_alternative(backend):
    crowd = at(*lattice([2, 3.5, 5], [2.4, 3, 3.6]), group=list("xxxyyyzzz"))
    crowd["journey"] = [["a", "b"]]
    track = walk(checkpoint({"service": 2}, {"service": 2}, crowds=[crowd]), backend)
    by_a = np.isfinite(passing_times(track, 0)).reshape(3, 3)
    assert (by_a == by_a[:, :1]).all() and 0 < by_a.sum() < 9


@pytest.mark.parametrize(("group", "waits"), [("x", True), ("", False)])
def test_a_group_waits_for_its_last_member_after_a_check(backend, group, waits):
    crowd = at((6.5, 3), (5.8, 3), (5.1, 3), group=group, speed=1.3) | {"journey": ["a"]}
    track = walk(checkpoint({"service": 6}, crowds=[crowd]), backend)
    assert (track.result.exit_time.min() > passing_times(track).max()) == waits


def test_a_group_does_not_wait_where_it_would_block_a_narrow_passage(backend):
    door = {"name": "check", "shape": [(WALL, 0), (WALL, 1)], "service": 6}
    crowd = at((7, 0.5), (6.3, 0.5), group="x", speed=1.3) | {"journey": ["check"]}
    document = plan(box(0, 0, 11, 1), [(11, 0), (11, 1)], doors=[door], crowds=[crowd])
    track = walk(document, backend)
    assert track.result.exit_time.min() < passing_times(track).max()


def test_a_group_leaves_a_stay_together_once_its_last_has_stayed(backend):
    crowd = at((7, 3), (1, 1), group="x", speed=[1.4, 0.8]) | {"journey": ["bar"]}
    track = walk(hall(places=[place("bar", NORTH, 5)], crowds=[crowd]), backend)
    resting = in_place(track) & (track.speed < 0.2)
    left = last_time(track, resting)
    assert np.ptp(left) < 0.6 and left.min() > first_time(track, in_place(track)).max() + 5


def test_a_stay_longer_than_the_stall_time_is_no_stall(backend):
    crowd = at((9, 5)) | {"journey": ["bar"]}
    document = hall(places=[place("bar", NORTH, 15)], crowds=[crowd], simulation={"stall_time": 5})
    assert run(document, backend).evacuation_time > 15


@pytest.mark.parametrize("first", ["a", "mat"])
def test_a_door_just_after_the_stage_before_is_passed_once(backend, first):
    doors = [{"name": name, "shape": [(x, 0), (x, 6)]} for name, x in (("a", 5), ("b", 5.2))]
    crowd = at((1, 1), (2.3, 3), (3.7, 5), speed=1.4) | {"journey": [first, "b"]}
    document = hall(doors=doors, places=[place("mat", box(4.8, 0, 5, 6))], crowds=[crowd])
    outcome = run(document, backend).outcome
    assert outcome.passages[:3].tolist() == [3, 3, 3]
    assert outcome.events.visits.tolist() == [3 * (first == "mat")]


@pytest.mark.parametrize("stay", [0, 3])
@pytest.mark.parametrize(
    ("shape", "profile"),
    [(box(WALL - 0.14, 0, 11, 2), "adult"), (box(2, 0, 6, 0.28), "wheelchair")],
    ids=["a sliver through a wall", "a strip along a wall"],
)
def test_a_part_of_a_place_that_holds_no_body_traps_nobody(backend, shape, profile, stay):
    crowd = at((5, 1.5), (6, 2), profile=profile, speed=1.0) | {"journey": ["spot"]}
    result = run(checkpoint({}, places=[place("spot", shape, stay)], crowds=[crowd]), backend)
    assert result.status == "finished" and result.outcome.events.visits.tolist() == [2]


@pytest.mark.parametrize(
    ("shape", "keys"), [(box(5, 2, 9, 4), {"capacity": 2}), (box(6, 3, 6.7, 3.7), {})]
)
def test_no_more_stay_in_a_place_at_once_than_it_holds(backend, shape, keys):
    crowd = at(*lattice([2, 3], [2, 3, 4])) | {"journey": ["bar"]}
    track = walk(hall(places=[place("bar", shape, 10, **keys)], crowds=[crowd]), backend)
    first, second, third = np.sort(track.result.exit_time).reshape(3, 2).mean(axis=1)
    assert 8 < second - first < 15 and 8 < third - second < 15
    assert track.result.outcome.events.visits.tolist() == [6]


def test_a_check_is_passed_from_the_near_side_though_its_queue_is_long(backend):
    crowd = at(*lattice([4, 5, 6], [1.5, 2.5])) | {"journey": ["a"]}
    track = walk(checkpoint({"service": 4}, {}, crowds=[crowd]), backend)
    assert np.isfinite(passing_times(track, 0)).all() and np.isnan(passing_times(track, 1)).all()


def test_a_group_from_two_crowds_takes_the_journey_of_the_last(backend):
    files = {
        "1.csv": b"id,x,y\n1,1,3\n",
        "2.csv": b"id,x,y\n2,1.6,3\n",
        "ties.csv": b"a,b,relation\n1,2,family\n",
    }
    crowds = [
        {"people": "1.csv", "journey": ["south"]},
        {"people": "2.csv", "relations": "ties.csv", "journey": ["north"]},
    ]
    document = hall(places=[place("south", SOUTH, 1), place("north", NORTH, 1)], crowds=crowds)
    result = Simulation(build_scene(document, files), backend=backend).run()
    assert result.outcome.events.visits.tolist() == [0, 2]
