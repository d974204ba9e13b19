"""Studies and verify on a GPU: their runs share a batch, and are those that `run` makes."""

import dataclasses
import os
import pickle
import threading

import dask.system
import distributed
import numba
import numpy as np
import psutil
import pytest
from shapely import box

import gpucrowd
from gpucrowd.engine.cuda import feeder
from gpucrowd.engine.cuda.batch import Batch
from gpucrowd.engine.cuda.memory import routes_of
from gpucrowd.ensembles.runner import gpu_executor, preparation
from gpucrowd.ensembles.runner.gpu_executor import open_executor
from gpucrowd.ensembles.runner.navigation_cache import navigation_of
from gpucrowd.ensembles.runner.preparation import RunRequest, results_of
from gpucrowd.ensembles.studies import dispatch, task
from gpucrowd.ensembles.studies.journal import Journal
from gpucrowd.ensembles.studies.record import record_of
from gpucrowd.ensembles.validation import context as contexts
from gpucrowd.ensembles.validation.context import Context, level_plan
from gpucrowd.ensembles.validation.measures import track_of
from gpucrowd.errors import GpucrowdError, InputError
from gpucrowd.navigation import Navigation
from tests.emulator import emulated_device
from tests.needs import need_module

PATIENCE = 120  # s, for what must happen at once
PLAN = level_plan(box(0, 0, 6, 4), {"east": [(6, 1), (6, 2)], "west": [(0, 1), (0, 2)]})
VARIANTS = {"shut": {"exits.west.closes_at": 0}, "late": {"crowds.0.delay": 20}}


@pytest.fixture(scope="module")
def scene():
    return gpucrowd.build_scene(PLAN | {"crowds": [{"count": 10, "in_groups": 0.5}]})


@pytest.fixture
def on_one_gpu(device, monkeypatch):
    monkeypatch.setattr(dispatch, "visible_gpus", lambda _: ["0"])
    monkeypatch.setattr(dispatch, "own_device", lambda _: (device, ""))
    monkeypatch.setattr(dispatch, "MOST_SPARE_CORES", 2)  # so that a task has several runs


def hold_the_gpu_until(monkeypatch, runs):
    """Lets no step be taken until the batch has so many runs, and returns the batch's sizes."""
    advance, sizes, given_up = Batch.advance, [], threading.Event()
    timer = threading.Timer(PATIENCE, given_up.set)
    timer.daemon = True
    timer.start()

    def held(self):
        if not sizes and len(self) < runs and not given_up.wait(0.01):
            return []
        sizes.append(len(self))
        return advance(self)

    monkeypatch.setattr(Batch, "advance", held)
    return sizes


def assert_the_study_has_the_lone_runs(scene, device, folder, monkeypatch, **options):
    kept, add = {}, Journal.add
    sizes = hold_the_gpu_until(monkeypatch, 12)

    def noted(self, spec, record):
        kept[str(spec.document), record.facts["seed"]] = record
        add(self, spec, record)

    monkeypatch.setattr(Journal, "add", noted)
    options |= {"runs": 4, "variants": VARIANTS, "max_time": 15, "backend": "cuda"}
    study = gpucrowd.study(scene, folder, **options)
    assert sizes[0] == len(kept) == 12
    assert [row["status"] for row in study.rows] == ["finished"] * 8 + ["out of time"] * 4
    for variant in (scene, *map(scene.replace, VARIANTS.values())):
        for seed in range(4):
            alone = record_of(
                gpucrowd.Simulation(variant, backend=device, seed=seed).run(max_time=15)
            )
            ours = dataclasses.replace(kept[str(variant.document), seed], spans=())
            np.testing.assert_equal(dataclasses.asdict(ours), dataclasses.asdict(alone))


@pytest.mark.parametrize("workers", [1, 2])
def test_a_study_on_one_gpu_gives_the_same_runs_as_lone_simulations(
    scene, device, on_one_gpu, tmp_path, monkeypatch, workers
):
    monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", 2)
    monkeypatch.setattr(dask.system, "CPU_COUNT", 2)
    before = psutil.Process().children()
    assert_the_study_has_the_lone_runs(scene, device, tmp_path, monkeypatch, workers=workers)
    assert psutil.Process().children() == before


def test_a_worker_with_one_thread_fills_its_gpu(scene, device, tmp_path, monkeypatch):
    options = {"protocol": "tcp", "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with (
        distributed.LocalCluster(
            n_workers=1, threads_per_worker=1, processes=False, **options
        ) as cluster,
        open_executor(device, 0) as executor,
    ):
        monkeypatch.setattr(task, "own_executor", lambda _: executor)
        address = cluster.scheduler_address
        assert_the_study_has_the_lone_runs(scene, device, tmp_path, monkeypatch, scheduler=address)


def test_people_are_placed_in_another_process(monkeypatch):
    monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", 2)
    monkeypatch.setattr(dask.system, "CPU_COUNT", 2)
    with open_executor(emulated_device()) as executor:
        assert executor.on_spare_core(os.getpid) != os.getpid()


def test_an_error_names_its_own_seed_among_those_of_a_task(
    scene, on_one_gpu, tmp_path, monkeypatch
):
    prepare = gpu_executor.prepare

    def refusing(given, *rest):
        if any(job.seed == 3 for job in given):
            raise InputError("there is no room")
        return prepare(given, *rest)

    monkeypatch.setattr(gpu_executor, "prepare", refusing)
    with pytest.raises(InputError, match="seed 3: there is no room"):
        gpucrowd.study(scene, tmp_path, runs=4, backend="cuda", workers=1)
    assert not [each for each in threading.enumerate() if each.name == feeder.THREAD_NAME]


@pytest.mark.parametrize("workers", [1, 2])
def test_ctrl_c_stops_a_study_without_placing_the_runs_that_wait(
    scene, on_one_gpu, tmp_path, monkeypatch, workers
):
    monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", 2)
    monkeypatch.setattr(dask.system, "CPU_COUNT", 2)
    monkeypatch.setattr("gpucrowd.engine.cuda.batch.MAX_ROWS", 2)
    submit, placed, before = feeder.Feeder.submit, [], psutil.Process().children()
    monkeypatch.setattr(feeder.Feeder, "submit", lambda *all: (placed.append(1), submit(*all))[1])

    def press(done, total, workers):
        if done:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        gpucrowd.study(scene, tmp_path, runs=9000, backend="cuda", workers=workers, progress=press)
    assert 0 < len(placed) < dispatch.TASKS_AT_ONCE
    assert psutil.Process().children() == before


def test_the_host_waits_for_the_gpu_only_every_few_simulated_seconds(scene):
    found = need_module("benchmarks.host").host_time(scene, runs=2, simulated=200, workers=1)
    assert 200 / 4 / 2 <= found["blocking_reads"] <= 200 / 2  # once in 4 s, within a factor of 2


def test_the_gpu_benchmark_finds_a_batched_run_that_differs_from_its_lone_run(
    scene, device, monkeypatch
):
    monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", 1)
    differing_seeds = need_module("benchmarks.studies").differing_seeds
    assert differing_seeds(scene, 3, device) == []
    monkeypatch.setattr(preparation, "step_at", lambda time, dt: 7)  # cuts the batched runs short
    assert differing_seeds(scene, 3, device) == [0, 1, 2]


def test_a_fault_of_the_gpu_reaches_every_caller(scene, monkeypatch):
    monkeypatch.setattr(Batch, "advance", lambda _: 1 / 0)
    with open_executor(emulated_device(), 0) as executor:
        for _ in range(2):
            with pytest.raises(ZeroDivisionError):
                executor.run([RunRequest(pickle.dumps(scene), 0)])


def test_a_run_that_is_too_large_stops_no_other(scene):
    large = RunRequest(pickle.dumps(scene), 0, range(10**6))
    with open_executor(emulated_device(memory=30_000_000), 0) as executor:
        with pytest.raises(GpucrowdError, match="MB of GPU memory"):
            executor.run([large])
        ((result, _),) = results_of(*executor.run([RunRequest(pickle.dumps(scene), 0)]))
    assert result.status == "finished"


def test_an_idle_executor_frees_the_gpus_memory_and_takes_new_runs(scene, monkeypatch):
    monkeypatch.setattr(feeder, "IDLE_SECONDS", 0)
    device, idle = emulated_device(), threading.Event()
    free, wait = device.free_memory(), feeder.Feeder._await_a_run

    def noted(self, seconds):
        if seconds is None:
            idle.set()
        return wait(self, seconds)

    monkeypatch.setattr(feeder.Feeder, "_await_a_run", noted)
    with open_executor(device, 0) as executor:
        for _ in range(2):
            assert idle.wait(PATIENCE) and free - device.free_memory() < 100_000
            idle.clear()
            assert executor.run([RunRequest(pickle.dumps(scene), 0)])[1][0].steps > 0


@pytest.mark.parametrize(
    ("every", "start", "end"), [(0, 0, 900), (1, 2, 900), (0.3, 0.5, 2.4), (1, 3, 0), (1, 99, 900)]
)
def test_frames_from_a_batch_equal_those_of_a_lone_run(device, monkeypatch, every, start, end):
    plan = PLAN | {"sources": [{"area": box(2, 0, 4, 4), "count": 6, "rate": 2}]}

    def tracks_on(backend):
        tracks = Context(range(2), backend).tracks(plan, [{"count": 8}], every, start, end)
        return [(track, dataclasses.asdict(result.outcome)) for track, result in tracks]

    with open_executor(device, 0) as executor:
        batched = tracks_on(executor)
    monkeypatch.setattr(
        contexts,
        "Simulation",
        lambda scene, backend, **rest: gpucrowd.Simulation(scene, backend=device, **rest),
    )
    np.testing.assert_equal(batched, tracks_on("cpu"))


def test_a_case_gets_the_frames_that_it_asks_for():
    ((people, states, _),) = Context(range(1)).frames(PLAN, [{"count": 30}], 0.5, 1, 2.2)
    np.testing.assert_allclose(track_of(states, people).time, [1, 1.5, 2, 2.5])


def test_the_cases_of_verify_share_a_batch(device, monkeypatch):
    sizes = hold_the_gpu_until(monkeypatch, 2 * 2 * 2)  # cases, presets and seeds
    assert gpucrowd.verify(only=["rimea1", "rimea2"], seeds=2, backend=device).passed
    assert sizes[0] == 8


@pytest.mark.parametrize(
    ("changes", "shared"),
    [
        ({"exits.west.closes_at": 0, "model.mass": 60}, True),
        ({"exits.west.max_flow": 0.1}, False),
        ({"model.range": 2.0}, False),
        ({"model.radius_min": 0.1}, False),
        ({"geometry.obstacles": [box(2, 1, 3, 2)]}, False),
    ],
)
def test_a_variant_gets_the_routes_that_it_would_find_itself(scene, changes, shared):
    first, variant = navigation_of(scene.replace({})), scene.replace(changes)
    own = navigation_of(variant)
    assert own.plan is variant.plan and (own.paths is first.paths) == shared
    assert routes_of(own).key == routes_of(Navigation(variant)).key
