import dataclasses
import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import gpucrowd
from gpucrowd.results.analysis.figures import centiles, flow
from gpucrowd.results.analysis.maps import rasterise
from tests.results.analysis.results import cells, result
from tests.results.recording.madeup import ORIGIN


def test_flow_leaves_out_the_first_and_the_last_tenth():
    times = np.arange(100) / 2.5
    times[:9] -= 50
    times[90:] += 50
    assert flow([np.nan, *times[::-1]]) == pytest.approx(2.5)


@pytest.mark.parametrize("times", [[], range(9), [3.0] * 20])
def test_too_few_or_simultaneous_crossings_have_no_flow(times):
    assert flow(list(times)) is None


@given(st.lists(st.integers(0, 50), min_size=1, max_size=60), st.integers(1, 100))
def test_a_centile_is_the_least_value_with_that_share_at_or_below_it(values, percent):
    enough = [v for v in values if 100 * sum(w <= v for w in values) >= percent * len(values)]
    assert centiles(np.array(values, float), percent) == min(enough)


def test_a_finished_run_has_the_figures_worked_out_by_hand():
    person = np.arange(20, dtype=np.float32)
    density = cells((1, 3, 4, 5.5, 5), (0, 1, 1, 4.5, 1.9), (1, 5, 4, 4.2, 2.1), (0, 3, 1, 1, 0))
    crossed = np.where(person < 12, person / 4, np.nan)[None]
    figures = gpucrowd.report(
        result(waiting_time=person, separation=person / 10, density=density, line_time=crossed)
    )
    expected = {
        "time_50": 10,
        "time_95": 19,
        "evacuation_time": 20,
        "mean_waiting_time": 9.5,
        "waiting_time": 19,
        "peak_density": 5.5,
        "congested_share": 0.25,
        "congested_area": 8,
        "mean_separation": 1.0,
        "separation": 1.9,
        "group_gap": 1,
        "exit_flows": {"=1+1": {"count": 20, "first": 1, "last": 20, "flow": 1}},
        "line_flows": {"middle": {"count": 12, "first": 0, "last": 2.75, "flow": 4}},
        "verdict": None,
    }
    assert {key: figures[key] for key in expected} == expected
    place = {"x": ORIGIN[0] + 3, "y": ORIGIN[1] + 4}
    upper = {"peak_density": 5.5, **place, "congested_time": 5, "congested_area": 8}
    assert {key: figures["levels"]["upper"][key] for key in upper} == upper
    assert figures["levels"]["ground"]["congested_area"] == 0
    assert figures["warnings"] == [
        "On 8.0 m² the density was above 4 people/m² for more than 10% of the time."
    ]


def probed(times):
    """A row of cells of 0.5 m on the ground, with these congested times."""
    row = cells(*[(0, 0.5 * k, 0, 5, time) for k, time in enumerate(times)], size=0.5)
    return dataclasses.replace(row, radius=1.25, area=np.full(len(times), 0.25, np.float32))


def test_congestion_is_timed_over_the_worst_half_of_a_square_metre():
    figures = gpucrowd.report(result(density=probed([0, 6, 1, 10, 0])))
    assert figures["congested_share"] == 8 / 20
    figures = gpucrowd.report(result(density=probed([0, 3, 0])))
    assert (figures["congested_share"], figures["congested_area"]) == (1.5 / 20, 0)


@pytest.mark.parametrize("edge", [3.0, 3.1, 3.25, 3.4])
def test_the_congested_area_follows_the_edge_of_a_jam_within_a_cell(edge):
    """The time falls through its limit, 2 s, at `edge`. The row begins at -0.25 m."""
    density = probed(np.maximum(2 + edge - 0.5 * np.arange(14), 0))
    assert gpucrowd.report(result(density=density))["congested_area"] == pytest.approx(
        0.5 * (edge + 0.25), abs=1e-3
    )


def test_a_results_density_is_in_the_users_coordinates():
    density = result(density=cells((1, 3, 4, 5.5, 5), (0, 1, 2, 4.5, 2))).density
    assert (density.x - ORIGIN[0]).tolist() == [3, 1] and (density.y - ORIGIN[1]).tolist() == [4, 2]
    assert (density.level.tolist(), density.peak.tolist()) == (["upper", "ground"], [5.5, 4.5])


def test_an_unfinished_run_has_only_the_times_that_it_reached():
    figures = gpucrowd.report(result(time=11.5))
    times = [figures[key] for key in ("time_50", "time_95", "evacuation_time", "group_gap")]
    assert times == [10, None, None, None]
    assert figures["warnings"][0].startswith("9 of 20 people were still inside at 11.5 s")
    assert json.loads(json.dumps(figures, allow_nan=False)) == figures


@pytest.mark.parametrize(
    ("time", "status", "limits", "verdict"),
    [
        (20, None, {"evacuation_time": 20, "waiting_time": 0.5, "peak_density": None}, "pass"),
        (20, None, {"evacuation_time": 20, "waiting_time": 0.4}, "fail"),
        (20, None, {"evacuation_time": 19.9}, "fail"),
        (10, None, {"evacuation_time": 9}, "fail"),
        (10, None, {"evacuation_time": 60}, "undecided"),
        (10, "stalled", {"evacuation_time": 60}, "fail"),
        (10, None, {"peak_density": 99}, "undecided"),
        (10, None, {"peak_density": 9, "evacuation_time": 60}, "fail"),
        (10, "interrupted", {"congested_share": 1}, "undecided"),
    ],
)
def test_only_a_finished_run_can_pass(time, status, limits, verdict):
    assert gpucrowd.report(result(20, time, limits, status))["verdict"] == verdict


def test_a_map_puts_each_cell_in_its_place_and_loses_no_peak_when_it_is_shrunk():
    near = cells((0, -1, 3, 1, 0), (0, 3, 3, 2, 0), (0, 3, 5, 3, 0), (1, 9, 9, 4, 0))
    grid, extent = rasterise(near, near.peak, near.floor == 0)
    assert (grid.tolist(), extent) == ([[1, 0, 2], [0, 0, 3]], (-2, 4, 2, 6))
    far = cells((0, 1, 1, 7, 0), (0, 3, 1, 2, 0), (0, 7999, 1, 3, 0))
    grid, extent = rasterise(far, far.peak, far.floor == 0)
    assert (grid.shape, grid[0, 0], grid[0, -1], extent[1]) == ((1, 800), 7, 3, 8000)
