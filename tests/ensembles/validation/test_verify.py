"""That the suite measures, can fail, and reports. test_cases.py judges the model."""

import contextlib
import json
import os
import pickle
import re

import pytest

import gpucrowd
from gpucrowd.cli import main
from gpucrowd.ensembles.runner.gpu_executor import open_executor
from gpucrowd.ensembles.validation import suite
from gpucrowd.ensembles.validation.cases import CASES, DESIGN_FLOWS, REAL_FLOWS, SLOW
from gpucrowd.ensembles.validation.recordings import GATE_FILE
from tests.browser import chromium
from tests.emulator import emulated_device
from tests.results.analysis.legibility import on_a_phone
from tests.results.analysis.pages import Page


def rows(case, **settings):
    summary = gpucrowd.verify(only=case, seeds=1, backend="cpu", **settings).summary()
    return {row["what"]: row for row in summary["cases"][case]["rows"]}


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def call(line):
        with pytest.raises(SystemExit) as ended:
            main(["verify", "--backend", "cpu", "--workers", "1", "--seeds", "1", *line.split()])
        return ended.value.code, *capsys.readouterr()

    return call


def test_every_guideline_test_is_there_with_its_set_up():
    assert {f"rimea{number}" for number in range(1, 17)} | SLOW | REAL_FLOWS < set(CASES)
    assert all("\n\n" in case.__doc__ for case in CASES.values())


def test_the_preset_design_is_held_to_every_guideline_test():
    assert not [name for name in REAL_FLOWS if re.match("rimea|imo|nist|iso", name)]
    assert not REAL_FLOWS & DESIGN_FLOWS


def test_both_presets_are_shown_and_each_is_held_to_its_own_flows(command):
    status, out, _ = command("--only imo4 --only gate --json")
    cases = json.loads(out)["cases"]
    verdicts = {
        name: {preset: each["verdict"] for preset, each in case["presets"].items()}
        for name, case in cases.items()
    }
    assert status == 0 and verdicts == {
        "gate": {"measured": "pass", "design": "outside"},
        "imo4": {"measured": "outside", "design": "pass"},
    }
    assert cases["imo4"]["rows"] == cases["imo4"]["presets"]["design"]["rows"]
    assert cases["gate"]["rows"] == cases["gate"]["presets"]["measured"]["rows"]


def test_a_failure_of_either_preset_fails_the_case(command):
    status, out, _ = command("--only nist_group --set vision=0 --set belonging=0 --set hurry=1")
    assert status == 1 and "It fails nist_group" in out
    status, out, _ = command("--only imo4 --set preset=design --set time_gap=0.3")
    assert status == 1 and "design passes 0 of 1" in out


def test_a_preset_that_is_asked_for_is_held_to_the_experiments(command):
    status, out, _ = command("--only gate --set preset=design")
    assert status == 1 and "0 of 1 cases passed" in out


def test_the_verdict_names_the_settings_that_design_did_not_take(command):
    _, out, _ = command("--only rimea1 --set time_gap=0.2 --set mass=70")
    assert out.count("kept its own") == 1 and "It kept its own time_gap." in out


def test_a_case_with_no_bound_is_reported_and_not_passed(command):
    status, out, _ = command("--only rimea14 --only rimea1")
    assert status == 0 and "1 of 1 cases passed, and 1 more only reported" in out


def test_a_lone_walker_takes_the_time_that_the_equation_of_motion_gives(backend):
    verification = gpucrowd.verify(
        only="rimea1", seeds=1, backend=backend, model={"relaxation_time": 2}
    )
    (row,) = verification.summary()["cases"]["rimea1"]["rows"]
    assert row["measured"] == pytest.approx(40 / 1.33 + 2, abs=0.2)


def test_the_textbook_model_fails(command):
    status, out, _ = command("--only rimea16 --only gate --set preset=helbing --json")
    summary = json.loads(out)
    assert (status, summary["failed"], summary["dt"]) == (1, ["gate", "rimea16"], 0.01)
    assert summary["cases"]["gate"]["rows"][0]["measured"] < 75


def test_bodies_that_do_not_fit_fail_the_case_with_the_reason(command):
    status, out, _ = command("--only rimea13 --only rimea1 --set preset=helbing")
    assert status == 1
    assert "do not fit" in out and "1 of 2 cases passed; failed: rimea13" in out


def test_the_group_test_fails_without_group_forces():
    found = rows("nist_group", model={"vision": 0, "belonging": 0})
    assert found["the same, longest"]["passed"] is False
    # The slow member walks at least 19 m at 0.5 m/s, and the fast ones about 20 m at 1.25 m/s.
    assert found["group forces off"]["measured"] > 19 / 0.5 - 20 / 1.25 - 2


def test_design_keeps_its_own_values_unless_it_is_the_chosen_preset():
    def flow(**model):
        return rows("imo4", model=model)["adults: flow"]["measured"]

    assert flow(time_gap=0.3) == flow() < flow(preset="design", time_gap=0.3)


def test_the_page_needs_no_other_file_and_plots_are_saved(command, tmp_path):
    status, out, _ = command("--only rimea6 --only rimea1 -o page.html --plots .")
    page = (tmp_path / "page.html").read_text("utf-8")
    assert status == 0 and "2 of 2 cases passed" in out and "2 of 2 cases passed" in page
    assert "26 to 34" in page and "Not run: bottleneck" in page
    assert {link[:5] for link in re.findall(r'(?:src|href)="([^"]*)', page)} == {"data:", "#rime"}
    assert (tmp_path / "rimea6.png").read_bytes().startswith(b"\x89PNG")


def test_the_page_can_be_read_on_a_phone(command, tmp_path):
    command("--only rimea6 --only rimea1 --seeds 1 -o page.html")
    with chromium(webgl=False) as browser:
        faults, labels = on_a_phone(browser, tmp_path / "page.html")
    assert faults == [] and labels > 10


def test_the_page_gives_each_presets_figure_and_plot(tmp_path):
    verification = gpucrowd.verify(tmp_path / "page.html", only="gate", seeds=1, backend="cpu")
    page, (case,) = Page(tmp_path / "page.html"), verification.cases
    assert page.row(case.title) == ["pass", "outside"]
    shown = page.table("Figure")["flow"]
    for trial in case.trials:
        flow = trial.findings.rows[1]
        assert shown[trial.preset] == flow.shown
        assert shown[f"Result, {trial.preset}"] == flow.result.replace(";", "")
    (first, measured), (second, design) = page.pictures
    assert "measured" in first and "design" in second
    assert measured == design and "1.16 people/s" in measured, "the same scales, and the key"


def test_the_number_of_workers_changes_no_figure():
    before = dict(os.environ)
    one, two = (
        gpucrowd.verify(only=["rimea6", "imo4"], seeds=1, backend="cpu", workers=workers).table()
        for workers in (1, 2)
    )
    assert one == two and dict(os.environ) == before


@pytest.mark.parametrize(("workers", "used"), [(None, [2]), (8, [2]), (1, [])])
def test_there_is_at_most_one_worker_for_each_gpu(workers, used, monkeypatch):
    device, asked = emulated_device(), []

    def as_if_sent(work, *columns):
        return (work(*pickle.loads(pickle.dumps(row))) for row in zip(*columns, strict=False))

    @contextlib.contextmanager
    def parallel_map(count, gpus):
        asked.append(count)
        with open_executor(device, 0) as executor:
            monkeypatch.setattr(suite, "own_executor", lambda _: executor)
            yield as_if_sent

    monkeypatch.setattr(suite, "choose_device", lambda _: (device, ""))
    monkeypatch.setattr(suite, "visible_gpus", lambda _: ["0", "1"])
    monkeypatch.setattr(suite, "parallel_map", parallel_map)
    monkeypatch.setattr(suite, "release_worker", lambda: None)
    verification = gpucrowd.verify(only="rimea1", seeds=1, backend="cuda", workers=workers)
    assert (asked, verification.backend, verification.passed) == (used, "cuda", True)


def test_the_gate_says_where_its_people_came_from(command, shared):
    assert "Start positions: generated" in command("--only gate")[1]
    assert "first frame of 040" in command(f"--only gate --data {shared / 'data'}")[1]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("--only rimea17", "no case 'rimea17'"),
        ("--only office_drill", "give --data"),
        ("--seeds 0", "seeds: give a whole number"),
        ("--set time_gap", "KEY=VALUE"),
        ("--set time_gab=1", "time_gap"),
        ("--set time_gap=-1", "time_gap"),
        ("--set dt=1", "dt"),
        ("--data nowhere", "holds no readable trajectories"),
        ("--data .", "frame 0 holds 1 people, not 75"),
        ("-o nowhere/page.html", "does not exist"),
        ("--plots /dev/null", "this is a file"),
    ],
)
def test_bad_input_is_refused_before_anything_runs(command, tmp_path, line, message):
    (tmp_path / "trajectories").mkdir()
    (tmp_path / GATE_FILE).write_text("# id frame x y z\n1 0 0.5 2 1.7\n")
    status, out, err = command(line)
    assert (status, out) == (2, "") and message in err
