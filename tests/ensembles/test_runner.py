"""Local workers. Ctrl-C, a kill and a user's scheduler are tested in studies/test_study.py."""

import os
import signal
import time

import dask.system
import psutil
import pytest

from gpucrowd.ensembles.runner import parallel_map, worker_settings
from gpucrowd.ensembles.runner.cluster import started
from gpucrowd.errors import GpucrowdError, InputError


@pytest.fixture(scope="module")
def cluster():
    with started([{"WORKER": "a"}, {"WORKER": "b"}]) as two:
        yield two


def test_results_come_in_order_though_the_first_task_ends_last(cluster, tmp_path):
    def meet(number):
        (tmp_path / str(number)).touch()
        for _ in range(12_000):
            if number or (tmp_path / "1").exists():
                break
            time.sleep(0.01)
        return number, os.environ["WORKER"]

    numbers, workers = zip(*cluster.map(meet, range(6)), strict=True)
    assert numbers == tuple(range(6)) and {*workers[:2]} == {"a", "b"}


def test_each_outcome_comes_with_its_task_and_an_error_stops_no_other(cluster):
    def repeat(word, times):
        if times < 0:
            raise InputError(f"no {word}")
        return word * times

    ended = {(word, n): made for word, n, made in cluster.run(repeat, {"x": [-1, 2], "y": [3]})}
    assert repr(ended.pop(("x", -1))) == "InputError('no x')"
    assert ended == {("x", 2): "xx", ("y", 3): "yyy"}


def test_the_error_of_a_task_is_raised_by_map(cluster, tmp_path):
    with pytest.raises(FileNotFoundError):
        list(cluster.map(os.stat, [tmp_path / "absent"]))
    with pytest.raises(GpucrowdError, match="ran out of memory"):
        list(cluster.map(bytearray, [1 << 60]))


def test_a_task_that_kills_every_worker_is_explained_and_none_is_left():
    before = psutil.Process().children()
    with pytest.raises(GpucrowdError, match="every worker has died"), parallel_map(2) as each:
        list(each(signal.raise_signal, [signal.SIGTERM]))
    assert psutil.Process().children() == before


def test_with_one_worker_the_tasks_run_in_this_process():
    with parallel_map(1) as each:
        assert list(each(lambda _: os.getpid(), [0])) == [os.getpid()]


def test_there_is_one_local_worker_for_each_gpu_or_core(monkeypatch):
    monkeypatch.setattr(dask.system, "CPU_COUNT", 8)
    on_gpus = worker_settings(["3", "GPU-a1"], None, 100)
    assert [each["CUDA_VISIBLE_DEVICES"] for each in on_gpus] == ["3", "GPU-a1"]
    assert [each["NUMBA_NUM_THREADS"] for each in worker_settings([], None, 9)] == ["1"] * 8
    assert len(worker_settings([], None, 3)) == 3
