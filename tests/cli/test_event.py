"""A whole small event, through the commands."""

import json

import numpy as np
import pytest

import gpucrowd
from tests.cli.event import EVENT
from tests.results.analysis.pages import Page
from tests.results.recording.rooms import contents
from tests.results.recording.test_export import rows

RUN = "run event.toml --backend cpu"


@pytest.fixture(autouse=True)
def scene(tmp_path):
    (tmp_path / "event.toml").write_text(EVENT)
    return gpucrowd.load_scene(tmp_path / "event.toml")


def test_a_run_that_ends_with_people_in_refuges_succeeds_and_warns(command, tmp_path):
    status, out, err = command(f"{RUN} -o run.h5 --json")
    summary = json.loads(out)
    assert (status, summary["status"]) == (0, "finished")
    assert [summary[key] for key in ("evacuated", "sheltered", "inside")] == [23, 2, 0]
    assert summary["time_from_alarm"] == pytest.approx(summary["evacuation_time"] - 70)
    assert sum(summary["service"][f"lane {k}"]["count"] for k in (1, 2)) == 20
    assert summary["service"]["lift on gallery"]["count"] == summary["lifts"]["lift"]["people"] >= 3
    assert summary["places"] == {"stand": {"visits": 20}}
    assert "warning: 2 people remain in refuges" in err and "warning: Lifts were used" in err

    status, out, err = command("report run.h5 -o report.html")
    assert "s (limit 100.0 s: pass)" in next(x for x in out.splitlines() if "time from the" in x)
    assert "warning: 2 people remain in refuges" in err
    page = Page(tmp_path / "report.html")
    assert page.row("lobby")[:2] == ["2", "2"]
    for fact in (
        "Journey First one of lane 1, lane 2; then stand; then the exit",
        "Arrivals 12 at 0 s, 8 at 10 s",
        "exponential with mean 2 s",
    ):
        assert fact in page.text

    assert command("export run.h5 -o lift.csv --level lift")[0] == 0
    heights = [float(row["z"]) for row in rows(tmp_path / "lift.csv")]
    assert (min(heights), max(heights)) == (0, 3) and len(set(heights)) > 3
    status, _, err = command("export run.h5 -o all.h5")
    assert status == 0 and "several parts" not in err


def test_every_frame_accounts_for_everyone_and_the_last_holds_the_sheltered(scene, tmp_path):
    simulation = gpucrowd.Simulation(scene, backend="cpu")
    result = simulation.run(tmp_path / "run.h5", fps=1)
    assert (simulation.sheltered, simulation.inside, simulation.done) == (2, 0, True)
    with gpucrowd.open_run(tmp_path / "run.h5") as run:
        assert run.result().summary() == result.summary()
        for index, time in enumerate(run.times):
            come = (result.entry_time <= time + 1e-3).sum()
            assert len(run.state(index)) + run.evacuated[index] == come
        assert run.state(-1).person.tolist() == np.flatnonzero(result.shelter_time > 0).tolist()


def test_a_run_that_is_stopped_with_a_lift_on_its_way_resumes_to_the_same_bits(command, tmp_path):
    command(f"{RUN} -o whole.h5")
    with gpucrowd.open_run(tmp_path / "whole.h5") as run:
        states = map(run.state, range(run.frame_count))
        riding = next(s.time for s in states if ((s.level == "lift") & (abs(s.z - 1.5) < 1)).any())
    for stop in (12, riding):
        assert command(f"{RUN} -o parts.h5 --resume --max-time {stop}")[0] == 3
    assert command(f"{RUN} -o parts.h5 --resume")[0] == 0
    assert contents(tmp_path / "parts.h5") == contents(tmp_path / "whole.h5")


def test_a_full_refuge_is_given_as_the_cause_of_a_stall(command, tmp_path):
    (tmp_path / "event.toml").write_text(EVENT.replace("10]]\ncapacity = 2", "10]]\ncapacity = 1"))
    status, out, err = command(f"{RUN} --json")
    summary = json.loads(out)
    assert (status, summary["status"], summary["evacuation_time"]) == (3, "stalled", None)
    assert [summary[key] for key in ("sheltered", "unsheltered", "inside")] == [1, 1, 1]
    assert [place["count"] for place in summary["stuck"]] == [1]
    assert "s: they found no refuge with room" in err


def test_a_study_shows_the_queues_and_counts_from_each_alarm(scene, tmp_path):
    variants = {"slow": {"doors.lane 1.service": 4, "simulation.alarm_at": 200}}
    study = gpucrowd.study(scene, tmp_path, runs=2, variants=variants, backend="cpu", workers=1)
    usual, slow = study.summary()["variants"]
    assert slow["mean"]["value"] < 100 < 200 < slow["means"]["evacuation_time"]["value"]
    assert (
        slow["means"]["mean_service_wait"]["value"] > usual["means"]["mean_service_wait"]["value"]
    )
    page = Page(tmp_path / "report.html")
    wait = usual["service"]["lane 1"]["mean_wait"]
    assert page.row("lane 1")[2] == f"{wait['value']:.1f} {wait['centile_95']:.1f}"
    assert "Evacuation time from the alarm" in page.text and "remained in refuges" in page.text
    assert [row["refuge_count:lobby"] for row in rows(tmp_path / "runs.csv")] == ["2"] * 4
