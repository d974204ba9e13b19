"""Walls hold people in and keep them apart, and let them through doors and round bends."""

import numpy as np
import pytest
import shapely
from shapely import box

import gpucrowd
from gpucrowd.navigation import Navigation
from tests.engine.scenes import at, follow, lattice, plan, room, run, within


@pytest.mark.parametrize("model", [{}, {"preset": "helbing"}], ids=["measured", "helbing"])
def test_a_running_crowd_leaves_by_the_door_alone(backend, model):
    document = room(10, 8, crowds=[{"count": 100, "speed": 3}], model=model)
    track = follow(document, backend, every=1 if not model else 5)
    assert track.result.exits == {"exit-1": 100}
    assert within(box(0, 0, 10, 8), track.strides())
    last = track.present.sum(axis=0) - 1, np.arange(100)
    reach = 0.06 + 1.3 * 3 * track.time[1]  # AT_EXIT, plus a move at the top speed
    door = shapely.LineString([(10, 3.5), (10, 4.5)])
    assert shapely.dwithin(door, shapely.points(track.x[last], track.y[last]), reach).all()


@pytest.mark.parametrize("preset", ["measured", "helbing"])
def test_a_queue_behind_a_thin_wall_does_not_touch_a_walker(backend, preset):
    def walk(*more):
        exits = [(12, 0), (12, 0.9)], {"shape": [(12, 1), (12, 3)], "opens_at": 100}
        crowds = [at((4, 0.55), speed=1.3, radius=0.2), *more]
        wall = box(0, 0.9, 12, 0.95)
        document = plan(box(0, 0, 12, 3), *exits, obstacles=[wall], crowds=crowds)
        track = follow(document | {"model": {"preset": preset}}, backend, seconds=5, every=5)
        return track.x[:, 0], track.y[:, 0]

    spots = lattice(np.arange(6, 11.9, 0.4), [1.15, 1.55, 1.95])
    # They have the walker's speed, because the top speed sets the schedule.
    queue = at(*spots, first_id=2, radius=0.19, speed=1.3)
    alone = walk()
    assert alone[0][-1] > 9
    np.testing.assert_allclose(walk(queue), alone, atol=1e-5)


@pytest.mark.parametrize("count", [1, 200])
def test_an_l_shaped_corridor_is_left_and_its_width_used(backend, count):
    area = box(0, 0, 24, 4) | box(20, 0, 24, 14)
    crowd = {"count": count, "area": box(0, 0, 16, 4)}
    track = follow(plan(area, [(20, 14), (24, 14)], crowds=[crowd]), backend, every=4)
    assert track.result.evacuated == count
    assert within(area, track.strides())
    if count > 1:
        across = track.x[(track.y > 8) & (track.y < 9)]
        lanes = np.histogram(across, bins=4, range=(20, 24))[0] / len(across)
        assert lanes.min() > 0.1


@pytest.mark.parametrize(
    "crowd",
    [
        at((2, 2), speed=0.3, radius=0.19),
        at((3.5, 0.5), speed=0.3, radius=0.19),
        at((3, 1), (3, 3), speed=1.3, radius=0.19),
        at((3.8, 1), (3.8, 3), speed=0.3, radius=0.19),
        at((3, 1), (3, 3), speed=1.3, radius=0.25),
    ],
    ids=["slow", "slow from the side", "two", "two slow along the wall", "two broad"],
)
@pytest.mark.parametrize("inner", [False, True], ids=["exit", "inner doorway"])
def test_a_narrow_door_is_passed(backend, crowd, inner):
    walls = [box(4, 0, 4.2, 1.65), box(4, 2.35, 4.2, 4)]
    document = room(6, 4, door=4, obstacles=walls) if inner else room(4, 4, door=0.7)
    assert run(document | {"crowds": [crowd]}, backend, max_time=30).inside == 0


@pytest.mark.parametrize("count", [2, 7])
@pytest.mark.parametrize("preset", ["measured", "helbing"])
@pytest.mark.parametrize("point", [(3, 2), (0.001, 0.001)], ids=["in the open", "in a corner"])
def test_people_at_one_point_part_at_the_longest_step(backend, count, preset, point):
    crowd = at(*[point] * count, speed=1.3, radius=0.2)
    document = room(12, 4, 4, crowds=[crowd], model={"preset": preset}, simulation={"dt": 0.2})
    track = follow(document, backend)
    assert track.result.evacuated == count
    assert np.isfinite(track.speed[track.present]).all()
    assert within(box(0, 0, 12, 4), track.strides())
    later = track.moment(5)
    places = track.x[later] + 1j * track.y[later]
    assert np.abs(places - places[:, None])[np.triu_indices(count, 1)].min() > 0.3


def test_a_step_reads_as_few_segments_among_20_000_as_among_20():
    def sawtoothed(corners):
        wall = np.column_stack([np.arange(corners) % 2 * 0.2 + 1, np.arange(corners) * 0.4])
        area = shapely.Polygon([*wall, *wall[::-1] * [-1, 1]])
        navigation = Navigation(gpucrowd.build_scene(plan(area, [(-1, 0), (1, 0)])))
        return len(navigation.segments.kind), np.diff(navigation.grid.segment_start)[
            navigation.cells.number
        ]

    (few, among_few), (many, among_many) = sawtoothed(10), sawtoothed(10_000)
    assert few < 25 and many > 20_000
    assert among_many.max() <= 2 * among_few.max()
    assert among_many.mean() <= 2 * among_few.mean()
