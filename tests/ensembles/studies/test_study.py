"""One study is made locally, with a kill half way, and once more through a real scheduler."""

import contextlib
import json
import os
import shutil
import signal
import socket
import sqlite3
import subprocess
import sys
import time

import distributed
import numpy as np
import psutil
import pytest
from scipy import stats

import gpucrowd
from gpucrowd.ensembles.runner import cluster
from gpucrowd.ensembles.studies import task
from gpucrowd.ensembles.studies.record import record_of
from gpucrowd.ensembles.studies.summary import summarise
from gpucrowd.ensembles.studies.variants import list_variants
from gpucrowd.navigation import Navigation
from tests.cli.commands import call
from tests.needs import with_checkout
from tests.results.analysis.pages import NASTY, Page
from tests.results.recording.test_export import rows

RUNS = 12
SCENE = f"""
name = "=1+1"
geometry.walkable = [[0, 0], [5, 0], [5, 4], [0, 4]]
exits = [{{ name = '{NASTY}', shape = [[5, 1], [5, 3]] }}]
crowds = [
    {{ count = 10, in_groups = 0.5 }},
    {{ people = "late.csv", delay = {{ uniform = [0, 40] }} }},
]
simulation = {{ seed = 7, stall_time = 5 }}
limits.evacuation_time = 300
"""
# The late person is shut in on about half of the seeds.
VARIANTS = {"slow": {"crowds.1.speed": 0.3}, f"shut {NASTY}": {"exits.0.closes_at": 22}}
OPTIONS = [f"--runs={RUNS}", "--backend=cpu"]
OPTIONS += [f"--variant={name}: {k}={v}" for name, own in VARIANTS.items() for k, v in own.items()]


def wait_for(condition):
    for _ in range(6000):
        if found := condition():
            return found
        time.sleep(0.02)
    pytest.fail("waited in vain")


def stored(folder):
    with contextlib.suppress(sqlite3.OperationalError):
        address = f"file:{folder}/study.sqlite?mode=rw"
        with contextlib.closing(sqlite3.connect(address, uri=True)) as base:
            return base.execute("SELECT count(*) FROM runs").fetchone()[0]
    return 0


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    (folder / "late.csv").write_text("id,x,y\nlate,1,2\n")
    (folder / "room.toml").write_text(SCENE, "utf-8")
    return folder


@pytest.fixture(scope="module")
def scene(home):
    return gpucrowd.load_scene(home / "room.toml")


@pytest.fixture(scope="module")
def direct(scene):
    """The same runs, one by one. It also compiles the kernels, once for all the workers."""
    return [
        gpucrowd.Simulation(variant, backend="cpu", seed=seed).run()
        for variant in (scene, *map(scene.replace, VARIANTS.values()))
        for seed in range(7, 7 + RUNS)
    ]


@pytest.fixture(scope="module")
def local(home, scene, direct):
    """Kills a study half way, and completes it.

    Gives the study, the number of runs that the kill left, and each (done, total) of its progress.
    """
    command = [sys.executable, "-m", "gpucrowd", "study", home / "room.toml", "-o", home / "out"]
    with psutil.Popen([*command, *OPTIONS, "--workers=1"]) as first:
        wait_for(lambda: stored(home / "out") >= 2)
        [worker] = first.children()
        first.kill()
    wait_for(lambda: not worker.is_running() or worker.status() == psutil.STATUS_ZOMBIE)
    kept, calls = stored(home / "out"), []
    made = gpucrowd.study(
        scene,
        home / "out",
        runs=RUNS,
        variants=VARIANTS,
        backend="cpu",
        workers=2,
        progress=lambda *counts: calls.append(counts[:2]),
    )
    return made, kept, calls


@pytest.fixture(scope="module")
def scheduler(tmp_path_factory):
    """A client, and the processes of two workers by their names. They work in an empty folder."""
    folder = tmp_path_factory.mktemp("elsewhere")
    options = ["--scheduler-file=address.json", "--host=127.0.0.1", "--no-dashboard"]
    options += ["--dashboard-address=127.0.0.1:0"]
    env = os.environ | with_checkout() | {"NUMBA_NUM_THREADS": "1"}
    with contextlib.ExitStack() as stack:

        def start(*words):
            command = [sys.executable, "-m", "dask", *words, *options]
            process = stack.enter_context(subprocess.Popen(command, cwd=folder, env=env))
            stack.callback(process.kill)
            return process

        start("scheduler", "--port=0")
        workers = {n: start("worker", "--no-nanny", "--nthreads=1", f"--name={n}") for n in "ab"}
        address = str(folder / "address.json")
        client = distributed.Client(scheduler_file=address, timeout=120, set_as_default=False)
        stack.enter_context(client).wait_for_workers(2, timeout=120)
        yield client, workers


def test_a_killed_study_goes_on_where_it_stopped(home, local):
    _, kept, calls = local
    assert 2 <= kept < 3 * RUNS == stored(home / "out")
    assert (calls[0], calls[-1]) == ((kept, 3 * RUNS), (3 * RUNS, 3 * RUNS))


def test_ctrl_c_keeps_the_runs_and_leaves_no_worker(home, direct, tmp_path):
    command = [sys.executable, "-m", "gpucrowd", "study", home / "room.toml", "-o", tmp_path]
    with psutil.Popen(
        [*command, "--runs=500", "--backend=cpu", "--workers=1"],
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    ) as process:
        wait_for(lambda: stored(tmp_path) >= 3)
        [worker] = process.children()
        process.send_signal(signal.SIGINT)
        said = process.communicate()[1]
    assert (process.returncode, worker.is_running()) == (130, False)
    assert "The same command goes on" in said and "Traceback" not in said
    assert 3 <= stored(tmp_path) < 500


def test_a_scheduler_that_does_not_answer_is_named(home, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.2)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{deaf.getsockname()[1]}"
        status, _, err = call(
            capsys, "study", home / "room.toml", "-o", tmp_path, "--scheduler", address
        )
    assert status == 1 and f"no Dask scheduler answers at {address}" in err


def test_runs_of_another_version_are_kept_and_named(home, scene, local, tmp_path):
    shutil.copy(home / "out" / "study.sqlite", tmp_path)
    with contextlib.closing(sqlite3.connect(tmp_path / "study.sqlite")) as base, base:
        # The rows get no checksum, like those that earlier releases stored.
        base.execute("""
            INSERT INTO runs SELECT 'older', seed, backend, max_time, ended,
                json_set(facts, '$.versions.gpucrowd', '0.0.1'), maps, NULL FROM runs LIMIT 2""")
    again = gpucrowd.study(scene, tmp_path, runs=RUNS, variants=VARIANTS, backend="cpu")
    assert (again.rows, stored(tmp_path)) == (local[0].rows, 3 * RUNS + 2)
    assert again.summary()["notices"] == [
        "study.sqlite also holds 2 runs by gpucrowd 0.0.1, kept but not used"
    ]


def test_congestion_in_any_run_gets_a_warning(scene, direct):
    runs = [record_of(each).facts | {"congested_area": int(each.seed > 9)} for each in direct[:4]]
    warnings = summarise(list_variants([scene], {}), [runs])["warnings"]
    assert warnings[0].endswith("for more than 10% of the time: =1+1, in 1 of 4 runs.")


def test_each_row_is_the_run_of_its_seed(home, local, direct):
    written = rows(home / "out" / "runs.csv")
    for row, cells, result in zip(local[0].rows, written, direct, strict=True):
        figures = gpucrowd.report(result)
        shared = (row.keys() & figures.keys()) - {"scene"}
        assert {"seed", "evacuation_time", "status", "peak_density", "separation"} < shared
        assert {key: row[key] for key in shared} == {key: figures[key] for key in shared}
        assert cells["evacuation_time"] == str(row["evacuation_time"] or "")
        assert cells[f"exit_count:{NASTY}"] == str(result.evacuated)
    assert {row["scene"] for row in written} == {"'=1+1"}
    assert [row["variant"] for row in written[::RUNS]] == ["", *VARIANTS]


def test_variants_are_compared_seed_by_seed(local, direct):
    base, slow, _ = local[0].summary()["variants"]
    first, second = np.reshape([each.evacuation_time for each in direct[: 2 * RUNS]], (2, -1))
    assert base["mean"]["value"] == pytest.approx(first.mean(), abs=1e-3)
    assert base["centile_95"]["value"] == pytest.approx(first.max(), abs=1e-3)
    assert (base["centile_seed"], base["verdict"]) == (7 + first.argmax(), "pass")
    difference, paired = slow["difference"], stats.ttest_rel(second, first).confidence_interval()
    assert (difference["low"], difference["high"]) == pytest.approx(paired, abs=1e-3)
    assert (difference["against"], difference["slower"]) == ("=1+1", (second > first).sum())


def test_runs_that_stall_are_counted_and_shown(home, local, direct, capsys):
    stalled = [each.seed for each in direct if each.status == "stalled"]
    assert 3 <= len(stalled) < RUNS
    status, out, err = call(
        capsys, "study", home / "room.toml", "-o", home / "out", *OPTIONS, "--json"
    )
    summary = json.loads(out)
    assert (status, summary, stored(home / "out")) == (3, local[0].summary(), 3 * RUNS)
    shut = summary["variants"][2]
    assert (shut["unfinished_seeds"], shut["verdict"]) == (stalled, "fail")
    assert (
        shut["mean"]["value"] is shut["centile_95"]["value"] is shut["difference"]["value"] is None
    )
    assert shut["difference"]["slower"] == len(stalled)
    warning = f"{len(stalled)} of {RUNS} runs ended unfinished"
    page = Page(home / "out" / "report.html")
    assert warning in err and warning in page.text
    assert page.row(f"shut {NASTY}")[:2] == [str(RUNS - len(stalled)), str(len(stalled))]
    assert "red cross" in page.pictures[0][0] and f"shut {NASTY}" in page.pictures[0][1]


def test_a_scheduler_that_loses_a_worker_gives_the_rows_of_a_local_study(
    home, scene, local, scheduler, tmp_path
):
    client, workers = scheduler
    names = {key: each["name"] for key, each in client.scheduler_info()["workers"].items()}
    lost = []

    def kill_the_busiest(done, total, count):
        if done >= 2 and not lost:
            address, tasks = max(client.processing().items(), key=lambda each: len(each[1]))
            workers[names[address]].kill()
            lost.append(len(tasks))

    made = gpucrowd.study(
        scene,
        tmp_path,
        runs=RUNS,
        variants=VARIANTS,
        backend="cpu",
        scheduler=client.scheduler.address,
        progress=kill_the_busiest,
    )
    assert lost[0] > 0 and len(client.nthreads()) == 1
    assert made.rows == local[0].rows
    for name in ("runs.csv", "report.html"):
        assert (tmp_path / name).read_bytes() == (home / "out" / name).read_bytes()


def test_a_workers_error_names_the_variant_and_the_seed(home, scheduler, tmp_path, capsys):
    options = [
        f"--scheduler={scheduler[0].scheduler.address}",
        "--variant=full: crowds.0.count=999",
    ]
    status, out, err = call(
        capsys, "study", home / "room.toml", "-o", tmp_path, "--runs=1", *options
    )
    assert (status, out) == (2, "")
    assert 'error: "full", seed 7: room.toml: crowds[0]' in err
    assert not (tmp_path / "report.html").exists()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--runs=0"], "runs: it must be a whole number from 1 up"),
        (["--runs=100001"], "the limit is 100,000"),
        (["--workers=0"], "workers: it must be"),
        ([f"--seed={2**63 - 1}"], "seed"),
        (["--max-time=-1"], "max_time"),
        (["--variant=x: model.vison=0"], 'variant "x": room.toml: model: unknown key "vison"'),
        (["--variant=simulation.seed=1"], "the same seeds"),
        (["--variant=x: name=a", "--variant=x: name=b"], "two variants are named"),
        (["--workers=1", "--scheduler=tcp://127.0.0.1:1"], "not both"),
        (["--scheduler=127.0.0.1:port"], "tcp://HOST:PORT"),
        (["none.toml"], "none.toml"),
        (["-o", "late.csv"], "this is a file"),
    ],
)
def test_bad_input_gets_status_2_and_damages_nothing(
    home, tmp_path, monkeypatch, capsys, options, message
):
    monkeypatch.chdir(tmp_path)
    shutil.copy(home / "late.csv", tmp_path)
    (tmp_path / "runs.csv").write_text("older")
    status, out, err = call(capsys, "study", home / "room.toml", "-o", ".", *options)
    assert (status, out) == (2, "") and message in err
    assert (tmp_path / "runs.csv").read_text() == "older"


def test_routes_are_found_once_for_all_seeds_and_the_variants_of_a_plan(scene, monkeypatch):
    made, prepare = [], Navigation.__init__
    monkeypatch.setattr(Navigation, "__init__", lambda *both: made.append(prepare(*both)))
    scene = scene.replace({"model.radius_min": 0.171})  # which no other test has
    variants = [{}, {"model.vision": 0}, {"exits.0.closes_at": 9}, {"crowds.0.count": 3}]
    for seed, variant in enumerate(map(scene.replace, variants)):
        spec = task.VariantSpec(
            f"once {seed}", 1.0, "cpu", scene.label, variant.document, scene.files
        )
        assert task.run_on_the_cpu(spec, seed).facts["seed"] == seed
    assert len(made) == 1
