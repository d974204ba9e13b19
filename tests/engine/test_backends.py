"""Which back end a run gets, and that the CPU's back end works in forked processes."""

import os
import subprocess
import sys

import pytest

import gpucrowd
from gpucrowd.cuda import probe
from tests.engine.scenes import room, start
from tests.needs import with_checkout

FORKING = """
import multiprocessing
from tests.engine.scenes import room, start

def places(seed):
    document = room(30, 30, crowds=[{"count": 1000, "in_groups": 0.5}])  # enough for two threads
    simulation = start(document, seed=seed)
    simulation.step(10)
    return simulation.state().x.tolist()

here = places(0)
with multiprocessing.get_context("fork").Pool(2) as pool:
    forked = pool.map_async(places, [0, 1]).get(300)
assert forked[0] == here != forked[1]
"""


def test_without_a_driver_auto_runs_on_the_cpu_and_says_why(monkeypatch):
    monkeypatch.setattr(probe, "driver_version", lambda: None)
    document = room(4, 4, crowds=[{"count": 3}])
    simulation = start(document, "auto")
    assert any("no NVIDIA driver" in notice for notice in simulation.notices)
    assert (simulation.backend, simulation.run().evacuated) == ("cpu", 3)
    with pytest.raises(gpucrowd.GpucrowdError, match=r"no NVIDIA driver.*--backend cpu"):
        start(document, "cuda")


def test_stepping_takes_no_lock_that_a_killed_fork_could_hold(monkeypatch):
    document = room(10, 8, crowds=[{"count": 20}])
    start(document).run()  # loads the kernels
    simulation = start(document)
    monkeypatch.setattr("numba.np.ufunc.parallel._backend_init_process_lock", "cannot be taken")
    assert simulation.run().status == "finished"


def test_a_pool_that_is_forked_after_a_run_gives_the_same_results():
    variables = os.environ | with_checkout() | {"NUMBA_NUM_THREADS": "2"}
    subprocess.run([sys.executable, "-c", FORKING], env=variables, check=True, timeout=900)
