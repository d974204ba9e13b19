"""Escalators carry people one way at the belt's speed, and are stairs once they have stopped."""

import math

import numpy as np
import pytest
from shapely import box

from tests.engine.audit import audit
from tests.engine.events import RISE, escalator, flight, storeys
from tests.engine.scenes import at, follow

LEVEL_SHARE = 5 / math.hypot(5, RISE)  # the horizontal share of a speed along the slope
# Where people step on, and the level of the exit that they are bound for.
ENDS = {"up": ("L0", (11, 5.5), "L1"), "down": ("L1", (4, 5.5), "L0")}


def travel(going, belt, backend, columns=None, **tables):
    """The audited track of one person who goes "up" or "down", in a scene with this escalator."""
    level, spot, exit_on = ENDS[going]
    crowd = (
        at(spot, **{"speed": 1.3} | (columns or {})) | {"level": level} | tables.pop("crowd", {})
    )
    document = storeys(exit_on=exit_on, escalators=[belt], crowds=[crowd], **tables)
    track = follow(document, backend, every=2)
    assert track.result.status == "finished"
    audit(track, document)
    return track


def pace(track, when=True):
    """The speeds along the slope, at the moments when someone is on the middle of the escalator."""
    middle = (track.level == "belt") & (np.abs(track.x - 7.5) < 2) & when
    assert middle.sum() > 3
    return np.abs(track.vx[middle]) / LEVEL_SHARE


@pytest.mark.parametrize(
    ("direction", "belt", "walk"), [("up", 0.5, 2.0), ("down", 0.5, 1.3), ("up", 0.9, 0.6)]
)
def test_riders_move_at_the_belts_speed_whatever_their_own(backend, direction, belt, walk):
    track = travel(direction, escalator(direction, speed=belt), backend, {"speed": walk})
    np.testing.assert_allclose(pace(track), belt, rtol=0.02)


@pytest.mark.parametrize(("going", "runs"), [("up", "down"), ("down", "up")])
def test_nobody_goes_against_the_belt(backend, going, runs):
    track = travel(going, escalator(runs), backend, stairs=[flight()])
    assert "belt" not in track.level and "steps" in track.level


@pytest.mark.parametrize("going", ["up", "down"])
def test_a_stopped_escalator_is_a_stair_both_ways(backend, going):
    speeds = {"speed_up": 0.7, "speed_down": 0.9}
    track = travel(going, escalator("up", stops_at=0.2), backend, speeds)
    assert np.median(pace(track)) == pytest.approx(speeds[f"speed_{going}"], rel=0.05)


def test_riders_walk_on_when_the_escalator_stops(backend):
    track = travel("down", escalator("down", stops_at=6), backend, {"speed_down": 0.9})
    np.testing.assert_allclose(pace(track, track.time[:, None] < 6), 0.5, rtol=0.02)
    np.testing.assert_allclose(pace(track, track.time[:, None] > 7.5), 0.9, rtol=0.07)


def test_people_wait_for_an_opposing_escalator_to_stop_if_it_is_their_only_way(backend):
    track = travel("down", escalator("up", stops_at=12), backend, simulation={"stall_time": 5})
    assert 12 <= track.time[(track.level == "belt").argmax()] < 16


def test_those_who_avoid_escalators_take_the_stairs(backend):
    crowd = {"avoid": ["escalators"]}
    track = travel("down", escalator("down"), backend, stairs=[flight()], crowd=crowd)
    assert "belt" not in track.level


def test_a_jam_at_the_far_end_backs_up_the_belt_and_each_rider_counts_once():
    crowd = {"level": "L0", "area": box(9, 0, 14, 5), "count": 100}
    document = storeys(escalators=[escalator("up")], crowds=[crowd])
    document["levels"][1]["walkable"] = box(2, 3, 5, 6)
    document["exits"] = [{"level": "L1", "shape": [(2, 3), (2, 6)], "opens_at": 120}]
    track = follow(document, "cpu", seconds=300, every=20)
    assert 4 < (track.level == "L1").sum(axis=1).max() / 9 < 8.5  # people/m²
    assert track.result.summary()["escalators"]["belt"]["people"] == track.result.evacuated == 100
