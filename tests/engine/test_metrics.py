"""What the engine tallies as it goes, against the same worked out from its steps or by hand."""

import numpy as np
import pytest
import shapely
from shapely import box

from tests.engine.scenes import at, corridor, follow, plan, room, run


def first_crossings(track, line):
    """When each person first crossed the line, interpolated within the step by shapely."""
    times = np.full(track.x.shape[1], np.nan)
    moment, person = np.nonzero(track.present[:-1] & track.present[1:])
    strides = track.strides()
    for k in np.flatnonzero(shapely.intersects(strides, line))[::-1]:
        share = strides[k].project(strides[k].intersection(line), normalized=True)
        times[person[k]] = np.interp(moment[k] + share, range(len(track.time)), track.time)
    return times


def test_line_times_are_the_first_crossings_in_either_direction(backend):
    shapes = {"across": [(6, 0), (6, 4)], "part": [(4, 1), (5, 2.5)]}
    shapes["bent"] = [(7, 0.5), (10, 1.5), (7, 3)]
    lines = [{"name": name, "shape": shape} for name, shape in shapes.items()]
    crowds = [{"count": 15, "exit": exit} for exit in ("east", "west")]
    track = follow(corridor(12, 4, crowds=crowds, lines=lines), backend)
    for name, shape in shapes.items():
        expected = first_crossings(track, shapely.LineString(shape))
        assert 3 < np.isfinite(expected).sum() < 30
        np.testing.assert_allclose(track.result.line_times[name], expected, atol=2e-3)


@pytest.mark.parametrize("x", [6, 5], ids=["on the boundary", "inside"])
def test_a_line_drawn_on_an_exit_counts_everyone_who_leaves_there(backend, x):
    shape = [(x, 1.5), (x, 2.5)]
    crowd = {"count": 25, "area": box(0, 0, 4.5, 4)}
    document = plan(box(0, 0, 6, 4), shape, crowds=[crowd], lines=[{"name": "a", "shape": shape}])
    result = run(document, backend)
    np.testing.assert_allclose(result.line_times["a"], result.exit_time, atol=0.2)


def test_waiting_is_the_time_held_up_after_setting_off(backend):
    crowd = at((4, 1), (1, 3), (4, 5), speed=[1.3, 0.2, 1.3], delay=[5, 0, 25])
    result = run(room(5, 6, 6, exit={"opens_at": 20}, crowds=[crowd]), backend)
    assert result.waiting_time == pytest.approx([14, 1, 0], abs=1.1)


@pytest.mark.parametrize("preset", ["measured", "design"])
def test_someone_alone_at_a_shut_exit_comes_to_rest(backend, preset):
    crowd = at((4, 1), (4, 3), (4, 5), speed=[0.6, 1.3, 2.2])
    keys = {"exit": {"opens_at": 15}, "crowds": [crowd], "model": {"preset": preset}}
    track = follow(room(5, 6, 6, **keys), backend, every=1)
    assert np.ptp(track.x[(track.time > 10) & (track.time < 15)], axis=0).max() < 0.005


def test_waiting_in_a_queue_matches_the_speeds_of_its_steps(backend):
    track = follow(room(6, 5, 0.8, crowds=[{"count": 50, "speed": 1.3}]), backend, every=2)
    expected = (track.speed[track.time > 0.25] < 0.3).sum(axis=0) * np.diff(track.time)[0]
    assert expected.max() > 15
    assert track.result.waiting_time == pytest.approx(expected, abs=2)
    assert track.result.waiting_time.sum() == pytest.approx(expected.sum(), rel=0.03)


def test_separation_is_the_greatest_distance_from_the_centre(backend):
    group = at((2, 1), (2, 2), (2, 3), group="a", speed=[0.8, 1, 1.3], exit="east")
    apart = {"vision": 0, "belonging": 0}
    document = corridor(30, 4, crowds=[group, at((1, 1), first_id=4)], model=apart)
    track = follow(document, backend, seconds=15, every=2)
    expected = np.hypot(track.x - track.x[:, [1]], track.y - track.y[:, [1]]).max(axis=0)
    assert expected[2] > 4
    assert track.result.separation == pytest.approx([*expected[:3], 0], abs=0.2)
