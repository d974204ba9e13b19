"""Where wheelchairs can go, and who shelters in a refuge."""

import numpy as np
import pytest
from shapely import box

from tests.engine.audit import audit
from tests.engine.events import (
    escalator,
    flight,
    in_place,
    lift,
    place,
    storeys,
    upstairs,
)
from tests.engine.scenes import at, follow, plan, run

CHAIR_AND_FRIENDS = ["wheelchair", "adult", "adult"]


def refuge(shape=None, **keys):
    return {"level": "L1", "shape": shape or box(0, 3.5, 3, 6)} | keys


def tower(*crowds, refuges=None, **tables):
    """Two storeys with a stair between them, and the crowds and a refuge upstairs."""
    crowds = [upstairs(each) for each in crowds]
    return storeys(stairs=[flight()], refuges=refuges or [refuge()], crowds=crowds, **tables)


def walk(document, backend):
    """The audited track of a run."""
    track = follow(document, backend, seconds=120, every=2)
    audit(track, document)
    return track


def test_a_wheelchair_shelters_while_the_others_take_the_stairs(backend):
    crowd = at((4, 2), (1, 5), (2, 2), profile=CHAIR_AND_FRIENDS)
    track = walk(tower(crowd, escalators=[escalator("down")]), backend)
    result = track.result
    assert (result.status, result.evacuated, result.sheltered, result.inside) == (
        "finished",
        2,
        1,
        0,
    )
    assert np.isfinite(result.shelter_time).tolist() == [1, 0, 0]
    assert (track.level[:, 0] == "L1").all()
    assert in_place(track)[track.time > result.shelter_time[0], 0].all()


def test_a_run_lasts_until_the_last_is_sheltered(backend):
    result = run(tower(at((12, 3), profile="wheelchair", speed=0.8)), backend)
    assert result.evacuation_time == result.shelter_time[0]
    assert 9 / 0.8 < result.evacuation_time < 12.4 / 0.8 + 2


@pytest.mark.parametrize("way", [{"ramps": [flight("ramp", 2.4)]}, {"lifts": [lift()]}], ids=list)
def test_whoever_has_a_way_out_takes_no_refuge(backend, way):
    track = walk(tower(at((2, 4), profile="wheelchair", speed=1.0), **way), backend)
    assert (track.result.evacuated, track.result.sheltered) == (1, 0)
    assert "steps" not in track.level


def test_anyone_who_avoids_the_only_way_out_may_shelter(backend):
    result = run(tower(at((4, 2)) | {"avoid": ["stairs"]}), backend)
    assert (result.status, result.sheltered) == ("finished", 1)


@pytest.mark.parametrize(("profile", "by_the_gap"), [("adult", True), ("wheelchair", False)])
def test_a_gap_narrower_than_a_wheelchair_is_no_way_for_it(backend, profile, by_the_gap):
    wall = [box(3, 0.65, 3.1, 4), box(3, 5, 3.1, 6)]
    crowd = at((2, 0.5), profile=profile, speed=1.0)
    document = plan(box(0, 0, 6, 6), [(6, 0), (6, 1)], obstacles=wall, crowds=[crowd])
    track = follow(document, backend, every=2)
    assert track.result.evacuated == 1 and (np.nanmax(track.y) < 4) == by_the_gap


def test_a_wheelchair_keeps_off_a_raked_level(backend):
    document = tower(at((4, 3), (4, 4), profile=["wheelchair", "adult"]))
    document["levels"][0]["elevation"] = [[10, 0, 0], [10, 6, 0], [14, 0, -1]]
    document["ramps"] = document.pop("stairs")
    result = walk(document, backend).result
    assert np.isfinite(result.shelter_time).tolist() == [1, 0] and result.evacuated == 1


@pytest.mark.parametrize(("capacity", "sheltered"), [(3, [1, 1, 1]), (2, [1, 0, 0])])
def test_companions_stay_if_there_is_room_for_them_and_else_leave(backend, capacity, sheltered):
    crowd = at((4, 2), (3.3, 2), (4, 2.8), profile=CHAIR_AND_FRIENDS, group="x")
    result = walk(tower(crowd, refuges=[refuge(capacity=capacity)]), backend).result
    assert result.status == "finished"
    assert np.isfinite(result.shelter_time).tolist() == sheltered


def test_companions_take_no_place_that_another_wheelchair_needs(backend):
    profiles = ["wheelchair", "adult", "wheelchair"]
    crowd = at((2, 2.5), (2.7, 2.5), (7, 3), profile=profiles, group=["x", "x", ""])
    result = walk(tower(crowd, refuges=[refuge(capacity=2)]), backend).result
    assert np.isfinite(result.shelter_time).tolist() == [1, 0, 1] and result.evacuated == 1


def test_a_full_refuge_sends_the_others_to_the_next(backend):
    refuges = [refuge(capacity=1), refuge(box(7, 3.5, 10, 6))]
    crowd = at((1, 2.5), (4, 2.5), profile="wheelchair", speed=1.0)
    result = walk(tower(crowd, refuges=refuges), backend).result
    assert result.sheltered == 2 and result.outcome.events.refuge.tolist() == [0, 1]


def test_with_no_room_left_someone_stands_and_the_run_stalls(backend):
    crowd = at((1, 2.5), (8, 3), profile="wheelchair")
    document = tower(crowd, refuges=[refuge(capacity=1)], simulation={"stall_time": 8})
    track = walk(document, backend)
    result = track.result
    assert (result.status, result.sheltered, result.inside) == ("stalled", 1, 1)
    assert result.evacuation_time is None and result.summary()["unsheltered"] == 1
    assert result.outcome.events.unsheltered.tolist() == [0, 1]
    assert track.speed[:, 1].max() < 0.05


def test_a_journey_comes_before_the_refuge(backend):
    places = [{"name": "desk", "level": "L1", "shape": box(6, 2, 8, 4), "stay": 3}]
    crowd = at((2, 4), profile="wheelchair", speed=1.0) | {"journey": ["desk"]}
    result = walk(tower(crowd, places=places), backend).result
    assert result.outcome.events.visits.tolist() == [1] and result.shelter_time[0] > 4 + 3 + 3


def test_no_wheelchair_counts_as_sheltered_outside_a_crowded_refuge(backend):
    mix = {"in_groups": 1, "profile": {"adult": 1, "wheelchair": 1}}
    crowd = {"area": box(2, 1.5, 12, 6), "count": 12} | mix
    document = tower(crowd, refuges=[refuge(box(0, 4.5, 1.5, 6))])
    document["levels"][1]["obstacles"] = [box(1.5, 4.4, 1.6, 6), box(1, 4.4, 1.6, 4.5)]
    track = follow(document, backend, seconds=45, every=2)
    counted = np.isfinite(track.result.shelter_time) & track.result.setup.people.wheelchair
    assert counted.sum() >= 2 and in_place(track)[:, counted].any(axis=0).all()


def test_at_the_alarm_an_exit_comes_before_the_refuge_booked_for_after_the_journey(backend):
    crowd = at((11, 3), profile="wheelchair", speed=0.9) | {"level": "L0", "journey": ["seats"]}
    document = storeys(
        lifts=[lift(discharge="L1")],
        refuges=[refuge()],
        places=[place("seats", box(6, 1, 9, 4), 1000, level="L1")],
        crowds=[crowd],
        simulation={"alarm_at": 1},
    )
    result = run(document, backend)
    assert (result.evacuated, result.sheltered) == (1, 0)
