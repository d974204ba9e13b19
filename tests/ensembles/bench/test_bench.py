"""`gpucrowd bench`, its processes and its files. No test sets a limit on a measured time."""

import copy
import json
import os

import numpy as np
import pytest
from PIL import Image

import gpucrowd
from gpucrowd.cuda.probe import open_gpu
from gpucrowd.ensembles.bench import suite
from gpucrowd.ensembles.bench.case import Case
from gpucrowd.ensembles.bench.jobs import Job
from gpucrowd.ensembles.bench.machine import peak_memory
from gpucrowd.errors import GpucrowdError
from tests.cli.commands import call
from tests.emulator import emulated_device

JAM = Case(people=500, density=4, dt=None, repeats=1)
ROOM = """
geometry.walkable = [[0, 0], [5, 0], [5, 4], [0, 4]]
exits = [{ shape = [[5, 1], [5, 3]] }]
crowds = [{ count = 10 }]
"""


@pytest.fixture(scope="module")
def room(tmp_path_factory):
    path = tmp_path_factory.mktemp("scene") / "room.toml"
    path.write_text(ROOM)
    return path


@pytest.fixture(scope="module")
def both(tmp_path_factory, room):
    folder = tmp_path_factory.mktemp("bench") / "new"
    backends = {"cpu": None, "cuda": emulated_device}
    return suite.bench([JAM], backends, folder, jobs=[Job("room", room)]), folder


def test_both_back_ends_are_measured_and_agree(both):
    results, _ = both
    cpu, cuda = results["cases"]
    assert (cpu["backend"], cuda["backend"]) == ("cpu", "cuda")
    assert cpu["memory_bytes"]["gpu"] is None
    assert cuda["memory_bytes"]["gpu"] > 500 * 4 * 34  # each person's state has over 34 words
    assert [each["agree"] for each in results["agreement"]] == [True]


@pytest.mark.gpu
def test_a_real_gpu_agrees():
    assert suite.bench([JAM], {"cpu": None, "cuda": open_gpu})["agreement"][0]["agree"]


def check_parts(job):
    whole, *parts = (job["seconds"][key] for key in ("whole", "setup", "steps", "host"))
    assert min(parts) > 0 and sum(parts) == pytest.approx(whole)


def test_a_whole_run_is_timed_on_each_back_end(both, room):
    expected = gpucrowd.Simulation(gpucrowd.load_scene(room), backend="cpu").run().evacuation_time
    for job, backend in zip(both[0]["jobs"], ("cpu", "cuda"), strict=True):
        assert (job["job"], job["backend"], job["people"]) == ("room", backend, 10)
        assert job["evacuation_time"] == pytest.approx(expected, abs=0.5)
        check_parts(job)


def test_a_study_is_timed_without_the_crowds(tmp_path, capsys):
    status, out, _ = call(
        capsys, "bench", "--job=study", "--runs=2", "--backend=cpu", "-o", tmp_path
    )
    results = json.loads((tmp_path / "bench.json").read_text())
    [job] = results["jobs"]
    assert (status, results["cases"], job["scene"], job["runs"]) == (0, [], "School", 2)
    assert job["unfinished"] == 0 and "Whole jobs" in out and "agree" not in out
    check_parts(job)


@pytest.mark.parametrize(
    ("options", "crowds", "jobs"),
    [
        ("", 8, ["stadium", "study"]),
        ("--people 500", 2, []),
        ("--job stadium", 0, ["stadium"]),
        ("--density 2 --job study --job study", 4, ["study"]),
    ],
)
def test_the_options_choose_the_crowds_and_the_jobs(options, crowds, jobs, monkeypatch, capsys):
    asked = []
    monkeypatch.setattr(suite, "bench", lambda *given: asked.extend(given) or {"agreement": []})
    assert call(capsys, "bench", "--json", *options.split())[0] == 0
    assert (len(asked[0]), [job.name for job in asked[-1]]) == (crowds, jobs)
    assert all(job.scene.is_file() for job in asked[-1])


def test_the_results_are_written_as_json_text_and_a_picture(both):
    results, folder = both
    assert sorted(os.listdir(folder)) == ["bench.json", "bench.png", "bench.txt"]
    assert json.loads((folder / "bench.json").read_text()) == results
    text = (folder / "bench.txt").read_text("utf-8")
    assert f"cpu: {results['machine']['cpu']}" in text
    assert "cuda: Emulated GPU" in text
    assert "The back ends agree" in text
    with Image.open(folder / "bench.png") as picture:
        colours = {colour for _, colour in picture.convert("RGB").getcolors(1 << 24)}
    assert {(0x00, 0x72, 0xB2), (0xD5, 0x5E, 0x00)} <= colours  # the CPU's blue and CUDA's orange


def test_a_disagreement_fails_the_command(both, monkeypatch, capsys):
    results = copy.deepcopy(both[0])
    results["agreement"][0] |= {"agree": False, "close": 0.5}
    monkeypatch.setattr(suite, "bench", lambda *_: results)
    status, out, _ = call(capsys, "bench")
    assert status == 1
    assert "DISAGREE on 500 people at 4/m²: the same groups, and 50.0%" in out


def test_the_command_gives_json(capsys):
    options = "--people 500 --density 2 --dt 0.05 --repeats 1 --backend cpu --json"
    status, out, _ = call(capsys, "bench", *options.split())
    results = json.loads(out)
    assert (status, results["version"], results["agreement"]) == (0, 1, [])
    assert [(c["people"], c["density"], c["dt"]) for c in results["cases"]] == [(500, 2, 0.05)]


def test_the_peak_memory_is_that_of_the_fresh_process():
    size = np.ones(600_000_000, np.uint8).nbytes  # freed at once
    assert 20e6 < suite._in_fresh_process(peak_memory) < size < peak_memory()


def test_a_process_that_dies_is_explained():
    with pytest.raises(GpucrowdError, match="ended early"):
        suite._in_fresh_process(os._exit, 1)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--people 1000 --people 9000000", "--people 9000000: it must be from 500 to 5,000,000"),
        ("--people 0", "--people 0: it must be"),
        ("--density nan", "--density nan: it must be"),
        ("--dt 0", "--dt 0.0: it must be"),
        ("--repeats 0", "--repeats 0: it must be"),
        ("--density 0.2", "5,000,000 m² of walkable area; the limit is 2,000,000"),
        ("--runs 0", "--runs 0: it must be from 1 to 100,000"),
        ("--people 500 --runs 5", "add --job study"),
        ("--job arena", "arena"),
        ("-o taken", "taken: this is a file"),
    ],
)
def test_bad_options_are_refused_before_any_work(options, message, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delattr(suite, "_in_fresh_process")  # so any attempt to measure fails
    (tmp_path / "taken").write_text("notes")
    status, out, errors = call(capsys, "bench", *options.split())
    assert (status, out) == (2, "")
    assert message in errors
    assert (tmp_path / "taken").read_text() == "notes"
