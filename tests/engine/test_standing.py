"""People who have not yet set off trap nobody, and return to where they stood."""

import numpy as np
import pytest
from shapely import box

from tests.engine.scenes import at, corridor, follow, room, run, within

PRESETS = pytest.mark.parametrize("preset", ["measured", "design"])


def last_out(document, backend, walkers):
    return run(document, backend, max_time=150).exit_time[:walkers].max()


@PRESETS
@pytest.mark.parametrize("apart", [0.4, 0.6, 0.9])
def test_a_walker_gets_past_two_who_stand_side_by_side(backend, preset, apart):
    crowds = [
        at((2, 5), speed=1.3),
        at((5, 5 - apart / 2), (5, 5 + apart / 2), first_id=2, delay=99),
    ]
    assert last_out(room(10, 10, crowds=crowds, model={"preset": preset}), backend, 1) < 8 / 1.3 + 2


@PRESETS
@pytest.mark.parametrize("door", [0.7, 1.2])
def test_someone_who_stands_in_the_exit_makes_room_and_returns(backend, preset, door):
    walkers, model = {"count": 30, "area": box(1, 1, 6, 9)}, {"preset": preset}
    alone = last_out(room(10, 10, door, crowds=[walkers], model=model), backend, 30)
    document = room(10, 10, door, crowds=[walkers, at((9.8, 5), delay=90)], model=model)
    track = follow(document, backend, every=4)
    assert track.result.exit_time[:30].max() < 1.25 * alone
    assert track.result.exit_time[30] > 90
    away = np.hypot(track.x[:, 30] - 9.8, track.y[:, 30] - 5)
    assert 0.4 < np.nanmax(away) < 3 and away[track.moment(89)] < 0.35


@PRESETS
def test_a_stream_carries_nobody_who_stands_along_a_corridor(backend, preset):
    standing = at((10, 0.6), (14, 1), (18, 1.4), delay=200)
    source = {"area": box(1, 0, 3, 2), "count": 80, "rate": 2, "exit": "east"}
    document = corridor(24, 2, crowds=[standing], sources=[source], model={"preset": preset})
    track = follow(document, backend, seconds=120, every=4)
    assert np.isfinite(track.result.exit_time[3:]).all()
    assert np.abs(track.x[:, :3] - [10, 14, 18]).max() < 2
    assert within(box(0, 0, 24, 2), track.strides())


def test_nobody_stirs_while_nobody_walks(backend):
    track = follow(room(5, 5, crowds=[{"count": 60, "delay": 30}]), backend, seconds=20, every=8)
    assert np.hypot(track.x - track.x[0], track.y - track.y[0]).max() < 0.02
