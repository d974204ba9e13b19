"""Alarms, refuges and queues over the runs of a study."""

import contextlib
import dataclasses
import json
import shutil
import sqlite3
from pathlib import Path

from shapely import box

import gpucrowd
from gpucrowd.ensembles.studies import variants
from gpucrowd.ensembles.studies.record import EARLIER_FACTS, record_of
from gpucrowd.ensembles.studies.summary import rows_of, summarise
from tests.engine.events import flight, place, storeys
from tests.results.analysis.pages import Page
from tests.results.recording import venue

ROOM = {
    "geometry": {"walkable": [[0, 0], [5, 0], [5, 4], [0, 4]]},
    "exits": [{"shape": [[5, 1], [5, 3]]}],
    "crowds": [{"count": 1}],
    "limits": {"evacuation_time": 2},
}


def runs_of(alarm_at, time=venue.N):
    """Returns the facts of five runs, whose longest queues at the exit are 1 to 5."""
    runs = []
    for seed in range(5):
        made = dataclasses.replace(venue.setup(alarm_at), seed=seed)
        queues = venue.outcome(time).events.longest_queue + [seed - 1, 0, 0]  # noqa: RUF005
        runs.append(record_of(venue.result(time, made, longest_queue=queues)).facts)
    return runs


def summary_of(*runs):
    changes = {f"other {number}": {} for number in range(1, len(runs))}
    return summarise(variants.list_variants([gpucrowd.build_scene(ROOM)], changes), runs)


def test_estimates_differences_and_verdicts_count_from_each_variants_alarm():
    late, early = summary_of(runs_of(2.5), runs_of(0.5))["variants"]
    assert (late["mean"]["value"], late["centile_95"]["value"], late["slowest"]) == (1.5, 1.5, 1.5)
    assert (late["verdict"], early["verdict"], early["difference"]["value"]) == ("pass", "fail", 2)
    assert (late["alarm_at"], late["means"]["evacuation_time"]["value"]) == (2.5, 4)
    assert runs_of(2.5)[0]["curve"][::50] == [0.5, 0.5, 1.5]


def test_an_unfinished_run_counts_only_its_time_since_the_alarm():
    [stopped] = summary_of(runs_of(2.5, 3.5))["variants"]
    assert (stopped["mean_at_least"], stopped["verdict"]) == (1, "undecided")


def test_runs_that_end_before_the_alarm_pass_no_limit():
    summary = summary_of(runs_of(9))
    assert summary["variants"][0]["verdict"] == "undecided"
    assert "5 of 5 runs ended before the alarm" in " ".join(summary["warnings"])


def test_times_from_different_starts_are_not_compared_in_silence():
    warning = "Some variants have an alarm"
    assert warning in " ".join(summary_of(runs_of(None), runs_of(1))["warnings"])
    assert warning not in " ".join(summary_of(runs_of(2), runs_of(1))["warnings"])


def test_a_run_with_people_in_refuges_is_finished_and_gets_a_warning():
    summary = summary_of(runs_of(None))
    assert (summary["unfinished"], summary["variants"][0]["mean"]["value"]) == (0, 4)
    assert "in 5 of 5 runs, 1 person remained in refuges" in summary["warnings"][0]


def test_queues_are_given_over_the_seeds_and_for_each():
    runs = runs_of(None)
    service = summary_of(runs)["variants"][0]["service"]
    queue = service["<b>gate (exit)"]["longest_queue"]
    assert (queue["value"], queue["centile_95"]) == (3, 5) and queue["low"] < 3 < queue["high"]
    assert service["<b>gate (door)"]["mean_wait"]["value"] is None
    rows = rows_of(variants.list_variants([gpucrowd.build_scene(ROOM)], {}), [runs])
    assert [row["service_longest_queue:<b>gate (exit)"] for row in rows] == [1, 2, 3, 4, 5]
    assert (rows[0]["sheltered"], rows[0]["lift_trips:<u>lift"]) == (1, 1)


def test_an_old_journal_is_given_every_key_of_a_new_one(tmp_path):
    stored = shutil.copy(Path(__file__).parents[2] / "formats/0.1.0/study/study.sqlite", tmp_path)
    with contextlib.closing(sqlite3.connect(stored)) as base:
        old = json.loads(base.execute("SELECT facts FROM runs").fetchone()[0])
    assert (EARLIER_FACTS | old).keys() == runs_of(None)[0].keys()


def test_with_an_alarm_a_studys_levels_are_those_that_people_are_on_by_then(tmp_path):
    crowd = {"level": "L0", "count": 4, "area": box(11, 0, 13, 6), "journey": ["bar"]}
    places = [place("bar", box(1, 2, 4, 5), 500, level="L1")]
    document = storeys(stairs=[flight()], places=places, crowds=[crowd])
    scene = gpucrowd.build_scene(document | {"simulation": {"alarm_at": 50}})
    study = gpucrowd.study(scene, tmp_path, runs=2, workers=1, backend="cpu")
    times = [row["level_cleared_from_alarm:L1"] for row in study.rows]
    level = study.summary()["variants"][0]["levels"]["L1"]
    assert (level["started"], level["at_alarm"]) == (None, 4)
    assert level["cleared_from_alarm"]["value"] == sum(times) / 2 > 0
    assert f"L1 {sum(times) / 2:.1f}" in " ".join(Page(tmp_path / "report.html").text.split())
