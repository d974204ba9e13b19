"""That the cases of lanes, lifts and slopes fail when what is run is not what they describe."""

import copy

import pytest

from gpucrowd.ensembles.validation.cases import lanes, lifts
from gpucrowd.ensembles.validation.context import Context
from gpucrowd.ensembles.validation.suite import run_case


def verdicts(case, change):
    """Returns whether each bounded row passes, once `change(plan, crowds)` has altered a scene."""

    class Altered(Context):
        def scene(self, plan, crowds, files=None):
            plan, crowds = copy.deepcopy((plan, crowds))
            change(plan, crowds)
            return super().scene(plan, crowds, files)

    rows = run_case(case, Altered(range(1))).findings.rows
    return {row.what: row.passed for row in rows if row.bounded}


def setting(table, **keys):
    """Sets these keys on the table's first item."""
    return lambda plan, _: plan[table][0].update(keys)


def test_the_references_are_those_worked_out_by_hand():
    assert pytest.approx((5.833, 11.667), abs=1e-3) == (lanes.MD1_WAIT, lanes.MM1_WAIT)
    assert [lifts.ride_time(height) for height in (3.2, 20, 80)] == pytest.approx([4, 10, 25])
    assert lifts.round_trips(80, 9) == pytest.approx(2 * (50 + 12) + 9 * 2)


def test_even_arrivals_miss_the_waits_of_random_ones(monkeypatch):
    def evenly(plan, _):
        for source in plan["sources"]:
            source["arrivals"] = "even"

    monkeypatch.setattr(lanes, "ARRIVALS", 200)
    assert list(verdicts("lane_wait", evenly).values()) == [False] * 4


def test_a_slower_lane_misses_its_share():
    found = verdicts("four_lanes", setting("doors", service=7))
    assert [passed for what, passed in found.items() if "lane 1" in what] == [False] * 3


def test_a_lift_with_slower_doors_misses_its_round_trips():
    assert list(verdicts("lift_clearing", setting("lifts", door_time=4)).values()) == [False] * 3


def test_a_lift_that_accelerates_faster_misses_the_time_of_its_ride():
    assert verdicts("nist_lift", setting("lifts", acceleration=2)) == {
        "runs in which they left": True,
        "time in the car": False,
        "time to leave": False,
    }


@pytest.mark.parametrize("case", ["escalator_flow", "escalator_ride"])
def test_a_slower_escalator_misses_its_figures(case):
    assert list(verdicts(case, setting("escalators", speed=0.3)).values()) == [False] * 4


def test_the_disability_test_fails_if_everyone_is_alike():
    def alike(_, crowds):
        crowds[-1]["people"] |= {"speed": [1.25], "speed_down": [1.25]}
        crowds[-1]["people"].pop("radius", None)

    assert list(verdicts("nist_disability", alike).values()) == [False] * 3
