"""How a machine's first run compiles. To save time, two small kernels stand in for them all."""

import os
import subprocess
import sys

import pytest

import gpucrowd
from gpucrowd import simulation
from gpucrowd.forecast import unused

PRELUDE = """
import psutil
from gpucrowd.engine import schedule
from gpucrowd.engine.cpu import compiling
compiling._BUNDLES = [[schedule.CONCLUDE], [schedule.FIND_BINS]]
kernels = [compiling._kernel(phase) for (phase,) in compiling._BUNDLES]
compiling.compile_ahead()
others = psutil.Process().children()
"""
# Prints the number of other processes, of kernels that are cached, and of loads from the cache.
FINISH = """
psutil.wait_procs(others)
compiling.compile_common()
print(len(others), sum(each.is_cached() for each in kernels))
for (phase,) in compiling._BUNDLES:
    compiling.address_of(phase)
print(sum(each.cache_hits for each in kernels))
"""


def run(script, cache, threads):
    """Runs PRELUDE and the script in a new process. Returns the numbers printed, and its stderr."""
    env = os.environ | {"NUMBA_CACHE_DIR": str(cache), "NUMBA_NUM_THREADS": str(threads)}
    command = [sys.executable, "-c", PRELUDE + script]
    ended = subprocess.run(command, env=env, capture_output=True, text=True, check=True)
    return [*map(int, ended.stdout.split())], ended.stderr


@pytest.mark.parametrize(("threads", "others", "loaded"), [(1, 0, 0), (2, 1, 2)])
def test_the_first_run_says_that_it_compiles_and_shares_the_work(tmp_path, threads, others, loaded):
    counts, said = run(FINISH, tmp_path, threads)
    assert counts == [others, 2, loaded]
    assert said.count("compiling gpucrowd") == 1
    assert run(FINISH, tmp_path, threads) == ([0, 2, 2], "")


def test_the_work_of_a_process_that_died_is_taken_over(tmp_path):
    assert run("others[0].kill()" + FINISH, tmp_path, 2)[0] == [1, 2, 0]


def test_the_other_processes_end_with_the_run(tmp_path):
    (pid,), _ = run("print(others[0].pid)", tmp_path, 2)
    with pytest.raises(ProcessLookupError):
        os.kill(pid, 0)


def test_a_lock_that_cannot_be_made_stops_no_run(tmp_path):
    script = '(kernels[0].folder / "conclude.lock").mkdir()\ncompiling.compile_common()\n'
    assert run(script + "print(compiling.address_of(schedule.CONCLUDE))", tmp_path, 1)[0][0]


def test_the_run_knows_while_other_processes_compile(tmp_path):
    ask = "print(int(compiling.others_are_compiling()))\n"
    assert run(ask + "others[0].wait()\n" + ask, tmp_path, 2)[0] == [1, 0]


def test_only_a_first_run_makes_a_forecast_beforehand_and_it_changes_no_result(
    tmp_path, monkeypatch
):
    scene, made = gpucrowd.load_scene(gpucrowd.copy_example("room", tmp_path)), []
    find = unused.find_unused
    monkeypatch.setattr(unused, "find_unused", lambda *given: made.append(find(*given)))
    times = []
    for first in (False, True):
        monkeypatch.setattr(simulation, "others_are_compiling", lambda first=first: first)
        times.append(gpucrowd.Simulation(scene, backend="cpu").run().evacuation_time)
        assert len(made) == first
    assert times[0] == times[1] > 0
