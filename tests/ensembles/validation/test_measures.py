import math
import types

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from shapely import box

from gpucrowd.ensembles.validation import measures, recordings
from gpucrowd.ensembles.validation.cases import corridors, openings, streams
from gpucrowd.ensembles.validation.findings import Row, highest_row, mean_row, near
from gpucrowd.results.analysis import figures


def track(time, x, y=0.0):
    return measures.Track(time, *np.broadcast_arrays(x, y, 0.0))


@given(st.integers(20, 400), st.floats(0.1, 15), st.floats(0, 100))
def test_the_flow_of_even_headways_is_their_rate(count, rate, start):
    times = np.random.default_rng(0).permutation(start + np.arange(count) / rate)
    assert measures.complete_flow(times) == pytest.approx(rate)


def test_stragglers_do_not_move_a_flow_but_someone_left_behind_voids_it():
    times = np.arange(100) / 2
    times[:9] -= 50
    times[90:] += 50
    assert measures.complete_flow(times) == pytest.approx(2)
    assert math.isnan(measures.complete_flow([*times, math.nan]))


def test_the_gates_recording_gives_the_flow_that_we_quote(shared):
    person, frame, _, y, _ = np.loadtxt(shared / "data" / recordings.GATE_FILE).T
    crossings = [frame[(person == each) & (y < 0)].min() / 25 for each in np.unique(person)]
    assert measures.complete_flow(crossings) == pytest.approx(openings.GATE_FLOW, rel=0.02)


def test_a_flow_is_that_of_a_runs_report():
    times = np.random.default_rng(0).exponential(size=137).cumsum()
    assert measures.complete_flow(times) == figures.flow(times)


@pytest.mark.parametrize("name", streams.RUNS)
def test_the_recordings_of_counterflow_give_the_figures_that_we_quote(shared, name):
    (path,) = (shared / "data" / recordings.COUNTERFLOW_FOLDER).glob(
        name.replace("-", "-360-") + "*"
    )
    person, frame, *place = recordings.read_trajectories(path)
    x, y = np.full((2, int(frame.max()) + 1, int(person.max()) + 1), np.nan)
    x[frame.astype(int), person.astype(int)], y[frame.astype(int), person.astype(int)] = place
    time = np.arange(len(x)) / recordings.COUNTERFLOW_FPS
    density, speed, close = streams.in_the_corridor(track(time[::4], x[::4] / 100, y[::4] / 100))
    run = streams.RUNS[name]
    assert (density, speed) == pytest.approx(run[:2], rel=0.04) and close < 1.2
    assert len(np.unique(person)) == run.north[0] + run.south[0]


def test_too_close_counts_neighbours_in_the_same_frame_alone():
    x = np.array([[0, 0.2, 1, np.nan], [0, 0.3, 1, 1.1]])
    assert measures.too_close(x, 0 * x, 0.25).tolist() == [[1, 1, 0, 0], [0, 0, 1, 1]]


def test_a_group_with_someone_inside_has_an_infinite_exit_gap():
    group, times = np.array([0, 0, 1, 2, 2, 3, 3]), np.array([9, 5, 1, 3, np.nan, np.nan, np.nan])
    result = types.SimpleNamespace(group=group, exit_time=times, shelter_time=times * np.nan)
    assert measures.group_exit_gaps(result).tolist() == [4, np.inf, np.inf]


def test_the_single_file_band_is_rimeas(shared):
    text = (shared / "data" / "rimea16_percentile_reference.csv").read_text("utf-8-sig")
    density, low, _, high = np.loadtxt(text.replace(",", ".").splitlines()[5:], delimiter=";").T
    for at, band in corridors.SINGLE_FILE_BAND.items():
        assert band == pytest.approx([np.interp(at, density, v) for v in (low, high)], abs=0.002)


def test_a_stream_is_measured_in_its_stretch_alone():
    time = np.arange(11.0)
    inside, beyond = np.arange(-20, 20, 0.5) + 0.7 * time[:, None], 50 + 2 * time[:, None]
    speed, per_metre = measures.speed_and_density(
        track(time, np.hstack([inside, beyond]) + 0.01), 0, 10
    )
    assert (speed, per_metre) == pytest.approx((0.7, 2))


def test_jitter_is_shaking_and_not_shuffling_forward():
    time = np.arange(201) * 0.05
    shaking, shuffling = 0.005 * (np.arange(201) % 2), np.maximum.accumulate(np.sin(time) + time)
    leaving = np.where(time < 5, shaking, np.nan)
    x = np.column_stack([shaking, shuffling, 0 * time, leaving])
    assert measures.jitter_speed(track(time, x)) == pytest.approx([0.1, 0, 0], abs=1e-9)


def test_a_jam_counts_the_slow_in_its_area():
    time = np.arange(20.0)
    x = np.array([1, 2, 3, 4, 200]) + np.array([0, 0.1, 0.4, 1.2, 0]) * time[:, None]
    assert measures.jam_size(track(time, x), box(0, -1, 100, 1)) == 3


def test_a_cut_corner_is_a_crossing_though_both_ends_are_inside():
    floor = box(0, 0, 4, 4) - box(0, 2, 2, 4)
    x, y = np.array([[1.0, 1.9, 2.05, np.nan]]).T, np.array([[1.0, 1.99, 2.3, np.nan]]).T
    assert measures.wall_crossings(track(np.arange(4.0), x, y), floor) == 1


def test_pairs_are_the_groups_of_two():
    assert measures.pairs_of(np.array([3, 0, 1, 3, 2, 2, 2, 1])).T.tolist() == [[2, 7], [0, 3]]


@pytest.mark.parametrize(
    ("row", "passed", "expected"),
    [
        (Row("", 2.39, **near(2, 0.2)), True, "2 (1.6 to 2.4)"),
        (Row("", 2.41, **near(2, 0.2)), False, "2 (1.6 to 2.4)"),
        (Row("", 9, low=10), False, "≥ 10"),
        (Row("", 75, low=75, high=75), True, "75"),
        (Row("", 9), None, ""),
        (mean_row("", [1, math.nan]), False, ""),
    ],
)
def test_a_row_is_judged_by_its_bounds(row, passed, expected):
    assert (row.passed, row.expected) == (passed, expected)


@pytest.mark.parametrize(
    ("row", "result"),
    [
        (mean_row("", [1, 2, 6], high=5), "pass; 2 of 3 runs within"),
        (highest_row("", [1, 2, 6], high=5), "FAIL; 2 of 3 runs within"),
        (mean_row("", [1, 2], high=5, fitted=True), "pass, fitted"),
        (mean_row("", [6, 7], high=5, held=False), "outside"),
        (mean_row("", [1, math.nan], high=5, held=False), "FAIL; 1 of 2 runs within"),
        (mean_row("", [1, 2]), "reported"),
    ],
)
def test_a_result_gives_the_share_of_runs_where_they_disagree(row, result):
    assert row.result == result
