"""Alarms, refuges, lifts and service points in a run's figures and its report."""

import dataclasses
import re

import numpy as np
import pytest

import gpucrowd
from gpucrowd.cli import run_summary
from gpucrowd.results.recording.facilities import service_names
from tests.results.analysis.pages import Page
from tests.results.analysis.results import cells
from tests.results.recording import venue
from tests.results.recording.test_export import rows

LAST = np.arange(venue.N) == venue.N - 1


def figures_of(alarm_at=None, time=venue.N, **limits):
    return gpucrowd.report(venue.result(time, venue.setup(alarm_at, **limits)))


def with_outcome(result, status=None, **changes):
    outcome = dataclasses.replace(result.outcome, **changes)
    return dataclasses.replace(result, outcome=outcome, status=status or result.status)


def test_each_part_of_the_plan_has_its_figures():
    summary = venue.result().summary()
    assert summary["service"]["<b>gate (exit)"] == {
        "count": 3,
        "mean_wait": 2.0,
        "longest_wait": 4.0,
        "longest_queue": 2,
        "longest_queue_at": 0.5,
    }
    assert list(summary["service"]["<b>gate (door)"].values()) == [0, None, None, 0, None]
    assert summary["service"]["<u>lift on upper"]["mean_wait"] == 1.0
    refuge = {"count": 1, "capacity": None, "last_arrival": 4.0, "overfull": False}
    assert summary["refuges"] == {"=lobby": refuge}
    assert summary["lifts"] == {"<u>lift": {"trips": 1, "people": 1}}
    assert summary["escalators"] == {"moving": {"people": 2}}
    assert summary["places"] == {"<i>stand": {"visits": 2}}


def test_a_place_in_a_refuge_counts_only_once_it_is_reached():
    assert list(venue.result(3.5).summary()["refuges"]["=lobby"].values()) == [0, None, None, False]


def test_service_points_with_the_same_name_get_distinct_names():
    door = venue.PLAN.doors[0]
    others = [dataclasses.replace(door, name=n) for n in ("<b>gate (exit)", "<u>lift on upper")]
    names = service_names(dataclasses.replace(venue.PLAN, doors=(door, *others)))
    assert len(set(names)) == 5 and names[2] == "<b>gate (exit)"


def test_reaching_a_refuge_counts_as_out_in_centiles_and_group_gaps():
    figures = figures_of()
    assert (figures["time_50"], figures["time_95"], figures["group_gap"]) == (2, 4, 1)
    assert list(figures["levels"]) == ["ground", "upper", "moving"]
    assert [figures[key] for key in ("mean_service_wait", "service_wait", "longest_queue")] == [
        1.75,
        4,
        2,
    ]


def test_times_from_the_alarm_leave_out_those_who_had_gone():
    figures = figures_of(2.5)
    assert (figures["evacuation_time"], figures["time_50"]) == (4, 2)
    assert [figures[f"time{k}_from_alarm"] for k in ("_50", "_95", "")] == [0.5, 1.5, 1.5]
    assert figures_of()["time_50_from_alarm"] is None


@pytest.mark.parametrize(
    ("alarm_at", "time", "limit", "verdict"),
    [
        (None, 4, 2, "fail"),
        (2.5, 4, 2, "pass"),
        (2.5, 4, 1, "fail"),
        (2.5, 3.2, 1, "undecided"),
        (2.5, 3.8, 1, "fail"),
        (9, 4, 2, "undecided"),
    ],
)
def test_the_limit_is_judged_from_the_alarm(alarm_at, time, limit, verdict):
    assert figures_of(alarm_at, time, evacuation_time=limit)["verdict"] == verdict


def test_a_run_that_ends_before_its_alarm_says_so():
    assert "before the alarm at 9.0 s" in " ".join(figures_of(9)["warnings"])
    assert "before the alarm" not in " ".join(figures_of(2)["warnings"])


@pytest.mark.parametrize(
    ("alarm_at", "share", "area"), [(None, 0.075, 0), (3, 0.3, 4), (9, 0.075, 0)]
)
def test_a_long_wait_for_the_alarm_does_not_thin_out_congestion(alarm_at, share, area):
    """One cell of 4 m² is congested for 0.3 s, and the run ends at 4 s."""
    result = venue.result(made=venue.setup(alarm_at))
    figures = gpucrowd.report(with_outcome(result, density=cells((0, 1, 1, 5, 0.3))))
    assert (figures["congested_share"], figures["congested_area"]) == (share, area)
    assert ("before the alarm too" in " ".join(figures["warnings"])) == bool(area)


def test_refuges_lifts_and_missed_stages_are_warned_of():
    warnings = gpucrowd.report(venue.result(missed=np.array([2, 0, 1, 0], np.int32)))["warnings"]
    assert len(warnings) == 3
    assert warnings[0].startswith("1 person remains in a refuge and is not out of the building")
    assert warnings[1].startswith("2 people missed a stage")
    assert warnings[2].startswith("Lifts were used: 1 person rode")


def test_full_refuges_are_given_as_the_cause_of_a_stall():
    result = with_outcome(venue.result(3.5, unsheltered=LAST), "stalled")
    warnings = gpucrowd.report(result)["warnings"]
    assert "still inside at 3.5 s: they found no refuge with room" in warnings[0]
    assert warnings[1].startswith("1 person found no refuge with room")
    assert "3.5 s: they found no refuge with room" in run_summary.who_is_inside(result, True)


def test_the_terminal_lists_the_alarm_and_the_worst_queue_first():
    lines = run_summary.table(venue.result(made=venue.setup(2.5)).summary()).splitlines()
    lines = [" ".join(line.split()) for line in lines]
    assert "People 4 placed, 3 out, 1 in refuges, 0 inside" in lines
    assert "From the alarm 1.5 s" in lines and "Lifts 1 <u>lift, in 1 trip" in lines
    assert (
        "Queues 3 <b>gate (exit): mean wait 2.0 s, longest 4.0 s, longest queue 2 people" in lines
    )


@pytest.mark.filterwarnings("error")
def test_the_page_shows_every_facility_and_escapes_their_names(tmp_path):
    result = venue.result(made=venue.setup(2.5, evacuation_time=2))
    gpucrowd.report(result, tmp_path / "r.html")
    page = Page(tmp_path / "r.html")
    assert page.row("Evacuation time from the alarm") == ["2.00 s", "1.50 s", "pass"]
    assert page.row("<b>gate (exit)") == ["3", "2.0", "4.0", "2", "0.5"]
    assert page.row("=lobby") == ["1", "no limit", "4.0"]
    assert page.table("Lift", "Trips")["<u>lift"] == {
        "Lift": "<u>lift",
        "People": "1",
        "Trips": "1",
    }
    assert page.row("<i>stand") == ["2"]
    assert page.table("Exit", "Service")["<b>gate"]["Service"] == "one at a time, each for: 2 s"
    assert page.table("Place", "Stay")["<i>stand"]["Stay"] == "uniform from 30 to 60 s"
    for fact in (
        "All 4 people are out or in a refuge 1.5 s after the alarm.",
        "“<u>lift”: from upper to ground, with 8 places",
        "They take no stairs or escalators",
    ):
        assert fact in page.text
    curve = next(text for caption, text in page.pictures if caption.startswith("People out or in"))
    assert all(word in curve for word in ("Alarm", "Limit", "In a refuge"))
    assert "Still inside" not in page.text


def test_exports_name_the_refuge_and_the_lift(tmp_path):
    venue.record(tmp_path / "run.h5")
    gpucrowd.export(tmp_path / "run.h5", tmp_path / "people.csv", "people")
    people = rows(tmp_path / "people.csv")
    ends = [(row["exit"], row["refuge"], row["shelter_time"]) for row in people[2:]]
    assert ends == [("<b>gate", "", ""), ("", "'=lobby", "4.0")]
    gpucrowd.export(tmp_path / "run.h5", tmp_path / "lift.csv", level="<u>lift", stride=5)
    assert [(row["id"], row["z"]) for row in rows(tmp_path / "lift.csv")] == [
        ("1", "4.0"),
        ("1", "3.0"),
    ]


def test_of_many_service_points_the_worst_come_first_and_the_others_are_at_the_back(tmp_path):
    doors = [dataclasses.replace(venue.PLAN.doors[0], name=f"lane {k}") for k in range(100)]
    made = venue.setup()
    made = dataclasses.replace(made, plan=dataclasses.replace(made.plan, doors=tuple(doors)))
    # The service points are the exit, the lanes and the lift's door. Lane k has a wait of k s.
    ones, waits = np.ones(102, np.int32), np.array([0, *range(100), 0], float)
    keys = ("served", "longest_wait", "longest_queue", "longest_queue_at")
    result = venue.result(made=made, total_wait=waits, **dict.fromkeys(keys, ones))
    result = with_outcome(result, passages=np.zeros(105, np.int32))  # 1 exit, 100 doors, 4 floors
    gpucrowd.report(result, tmp_path / "r.html")
    page = Page(tmp_path / "r.html")
    lanes = [row[0] for row in page.rows if len(row) == 6 and re.fullmatch(r"lane \d+", row[0])]
    worst_first = [f"lane {k}" for k in range(99, -1, -1)]
    assert (lanes[:12], lanes[-100:]) == (worst_first[:12], worst_first)
    main, appendix = page.text.split("Appendix")
    assert "The other 90" in main and "Service point: all 102 rows" in appendix
    assert "and 97 more, with shorter mean waits" in run_summary.table(result.summary())
