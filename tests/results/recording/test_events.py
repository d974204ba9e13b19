"""Refuges, lifts and service points in a result and in its file."""

import h5py
import numpy as np
import pytest

from gpucrowd.errors import InputError
from gpucrowd.results.recording.checksums import Progress
from gpucrowd.results.recording.reader import open_run
from tests.results.recording import venue


@pytest.fixture
def path(tmp_path):
    return tmp_path / "run.h5"


def test_the_plan_and_the_events_come_back_whole(path):
    venue.record(path)
    with open_run(path) as run:
        assert run.plan == venue.PLAN
        assert run.people.wheelchair.tolist() == [False, True, False, True]
        events = run.result().outcome.events
    for key, expected in vars(venue.outcome(4.0).events).items():
        np.testing.assert_array_equal(getattr(events, key), expected, strict=True)


def test_a_rider_is_at_the_height_of_the_car_and_in_the_lift(path):
    venue.record(path, 1.5)
    with open_run(path) as run:
        assert [run.frame(i).cars.tolist() for i in (0, 5, -3)] == [[4.0], [3.0], [3.0]]
        state, last = run.state(5), run.result().remaining
    assert state.level.tolist() == ["<u>lift", "ground", "upper"]
    assert (state.z.tolist(), last.z.tolist()) == ([3.0, 0.0, 4.0], [2.5, 0.0, 4.0])


def test_a_resumed_file_keeps_the_heights_of_the_cars(path, tmp_path):
    venue.record(path, 2.0)
    with open_run(path) as run:
        venue.record(tmp_path / "again.h5", earlier=(run, 7))
    with open_run(tmp_path / "again.h5") as run:
        heights = [run.frame(i).cars[0] for i in range(run.frame_count)]
        assert heights == pytest.approx(4 - run.times)


def test_the_sheltered_are_neither_out_nor_inside(path):
    venue.record(path)
    with open_run(path) as run:
        result = run.result()
        assert (run.evacuated[-1], run.state(-1).id.tolist()) == (3, [3])
    assert (result.status, result.evacuation_time) == ("finished", 4.0)
    assert (result.evacuated, result.sheltered, result.inside) == (3, 1, 0)
    assert (len(result.remaining), result.stuck(), result.exit.tolist()) == (0, [], [0, 0, 0, -1])


def test_someone_on_the_way_to_a_refuge_is_inside():
    result = venue.result(3.5)
    assert (result.status, result.evacuation_time) == ("out of time", None)
    assert (result.sheltered, result.inside, result.remaining.id.tolist()) == (0, 1, [3])


def test_shelter_that_is_ahead_of_the_published_time_is_held_back(path):
    venue.record(path)
    with h5py.File(path, "r+") as file:
        file["progress"][()] = Progress(16, 3.0, b"running", rewriting=1).record()
    with open_run(path) as run:
        result = run.result()
    assert (result.sheltered, result.evacuation_time) == (0, None)
    assert result.remaining.id.tolist() == [3]


@pytest.mark.parametrize("name", ["events", "events/trips", "frames/cars", "outcome/cars"])
def test_a_file_that_lacks_a_part_is_refused(path, name):
    venue.record(path)
    with h5py.File(path, "r+") as file:
        del file[name]
    with pytest.raises(InputError, match="damaged"), open_run(path) as run:
        run.result()


@pytest.mark.parametrize(
    ("alarm_at", "time", "expected"), [(None, 4, None), (1.5, 4, 2.5), (9, 4, 0), (1.5, 3, None)]
)
def test_the_time_from_the_alarm_is_never_negative_and_needs_an_end(alarm_at, time, expected):
    assert venue.result(time, venue.setup(alarm_at)).time_from_alarm == expected
