import math

import pytest

from gpucrowd.ensembles.validation.context import Context
from gpucrowd.ensembles.validation.findings import Row
from tests.needs import need_module

calibrate = need_module("benchmarks.calibrate")


def test_the_search_finds_a_known_minimum_within_its_budget_and_repeats(monkeypatch):
    best, calls = {"time_gap": 0.85, "repulsion": 300}, []

    def bowl(context, part, values):
        calls.append(values)
        return sum((values[name] / best[name] - 1) ** 2 for name in best), []

    monkeypatch.setattr(calibrate, "evaluate", bowl)
    bounds = {name: calibrate.MEASURED[name] for name in best}
    first, again = (calibrate.fit(Context(range(1)), "level", bounds, 300, 0, 1) for _ in "12")
    assert first == again and len(calls) <= 2 * 300
    assert {name: first[name] for name in best} == pytest.approx(best, rel=0.03)


def test_the_loss_rises_from_the_middle_of_the_bounds_to_a_failure():
    losses = [calibrate.loss(Row("", x, low=1, high=3), 1) for x in (2, 2.5, 0.9, math.nan)]
    assert losses[0] == 0 and losses == sorted(set(losses))


def test_only_the_fitted_figures_enter_the_loss():
    total, rows = calibrate.evaluate(Context(range(1)), "level", {})
    necks = [row.what for case, row in rows if case == "bottleneck"]
    assert necks == [f"flow, {width} m" for width in (0.9, 1.1, 1.4, 1.8, 2.2)]
    # The rows of: necks, wide and thin openings, gate, queue, density, and RiMEA 16, 4 and 12.
    assert len(rows) == 5 + 2 + 3 + 1 + 1 + 6 + 5 + 1 + 1 and all(row.fitted for _, row in rows)
    assert 0 < total < math.inf


def test_four_runs_of_counterflow_are_held_out():
    total, rows = calibrate.evaluate(Context(range(1)), "streams", {})
    assert {row.what.partition(":")[0] for _, row in rows} == {"bo-160", "bot-090", "bot-250"}
    assert 0 < total < calibrate.FAILURE
