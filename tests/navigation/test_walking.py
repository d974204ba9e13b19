"""How one walker follows the paths. The engine turns a path into a heading."""

import numpy as np
import pytest
import shapely
from shapely import LineString, box

from tests.engine.scenes import at, follow, plan
from tests.navigation.plans import (
    DOOR,
    WEST,
    block_of_seats,
    cluttered,
    rotated,
    scatter,
    seat_rows,
    turned,
    two_doors,
)
from tests.navigation.reading import area_of
from tests.navigation.visibility import shortest_paths

SPEED = 1.3


def walk(document, start, turn=0, seconds=60):
    """The walker's track, and their places in the frame of the plan before it was turned."""
    walker = at(rotated(start, turn), speed=SPEED, radius=0.18)
    track = follow(document | {"crowds": [walker]}, seconds=seconds, every=4)
    return track, rotated(np.column_stack([track.x, track.y])[track.present[:, 0]], -turn)


@pytest.mark.parametrize("turn", [0, 17, 45])
@pytest.mark.parametrize("y", [1.5, 4.5])
def test_a_walker_keeps_their_line_along_a_corridor(y, turn):
    _, places = walk(plan(turned(box(0, 0, 30, 6), turn), rotated(WEST, turn)), (28, y), turn)
    assert places[-1, 0] < 0.5
    assert places[:, 1] == pytest.approx(y, abs=0.02)


@pytest.mark.parametrize("seed", range(8))
def test_among_obstacles_a_walker_takes_nearly_the_shortest_path(seed):
    navigation = cluttered(seed)
    floor = area_of(navigation)
    # Where the walker's centre can be, so that no path leads through a gap too narrow for them.
    area = floor.buffer(-0.2, quad_segs=1) | box(0, 3, 1, 5)
    (area,) = [each for each in shapely.get_parts(area) if each.intersects(LineString(DOOR))]
    starts = scatter(area, 4, seed)
    for start, exact in zip(starts, shortest_paths(area, LineString(DOOR), starts), strict=True):
        track, places = walk(plan(floor, DOOR), start)
        assert track.result.evacuated == 1 and floor.covers(LineString(places))
        assert LineString(places).length < 1.1 * exact + 1


def test_a_walker_swings_round_a_corner():
    _, places = walk(plan(box(0, 0, 10, 2) | box(8, 0, 10, 10), [(8, 10), (10, 10)]), (1, 1))
    assert places[-1, 1] > 9.5
    assert LineString(places).distance(shapely.Point(8, 2)) == pytest.approx(0.6, abs=0.15)


@pytest.mark.parametrize("turn", [0, 20, 45, 135])
def test_between_two_equal_ways_a_walker_takes_one_and_keeps_to_it(turn):
    track, places = walk(block_of_seats(8, turn), (4, 2.75), turn)
    assert track.result.exit_time[0] < 9 / SPEED + 1.5
    assert (np.diff(np.abs(places[places[:, 1] > 2.5, 0] - 4))[:10] > 0).all()


@pytest.mark.parametrize("turn", [0, 1, 22.5, 45, 77])
def test_a_walker_leaves_a_seat_row_by_the_aisle(turn):
    track, places = walk(seat_rows(turn), (7.5, 4.25), turn)
    assert LineString(places).length < 6.3 + 4.25 + 0.6
    assert track.result.exit_time[0] < (6.3 + 4.25) / SPEED + 1.5


def test_people_wait_at_a_door_that_will_open_but_not_at_one_that_never_will():
    track, places = walk(two_doors({"closes_at": 0}, {"opens_at": 20}), (7, 1))
    x, y = places[track.moment(19.5)]
    assert 5 < x < 6 and 10 < y < 12
    assert places[places[:, 0] > 5, 1].min() > 0.99
    assert 20 < track.result.exit_time[0] < 20 + 12 / SPEED + 1


def test_whoever_is_shut_in_for_good_stands_still():
    track, places = walk(two_doors({"closes_at": 0}, {"closes_at": 2}), (7, 1), seconds=10)
    assert track.result.evacuated == 0
    assert 2 < places[-1, 1] < 5
    assert np.ptp(places[track.moment(6) :], axis=0).max() < 0.01
