"""Compiles the phases' kernels on a machine's first run, in several processes at once.

numba compiles in one thread. So other processes fill its cache while this one sets the scene up,
and a lock for each bundle of kernels shares the work out. A study's workers share it likewise.
"""

import atexit
import contextlib
import functools
import gc
import json
import os
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

import numba
from filelock import FileLock

from gpucrowd.engine import schedule as s
from gpucrowd.engine.cpu.phases import FUNCTIONS
from gpucrowd.jit import CFunction
from gpucrowd.pipelines import announce

Bundles = Sequence[Sequence[int]]

# The files outside this folder whose changes make the cached kernels stale.
_USES = (
    *("engine/constants.py", "engine/schedule.py", "engine/state.py", "engine/journey_state.py"),
    *("engine/measure_state.py", "model.py", "structs.py"),
    *("navigation/lookup.py", "navigation/records.py", "people/population.py"),
)
# What every run needs, the slowest first. Kernels that share code are compiled together.
# Those of sources, `max_flow`, journeys and lifts wait until a scene has them.
_BUNDLES = (
    (s.CHOOSE, s.STEER),
    (s.STEP,),
    (s.ASSESS, s.LOOK_AHEAD),
    (s.OBSERVE, s.CONCLUDE),
    (s.TIME_LINKS, s.SPREAD_COSTS, s.FIND_BEST),
    (s.FIND_BINS, s.FIND_PLACES, s.REORDER),
)
_MOST_PROCESSES = 3  # more would only wait for the first bundle

_others: list[subprocess.Popen] = []


@functools.cache
def _kernel(phase: int) -> CFunction:
    return CFunction(FUNCTIONS[phase], _USES)


@functools.cache
def address_of(phase: int) -> int:
    _kernel(phase).compile()
    return int(_kernel(phase).address)


def _missing(bundles: Bundles) -> Bundles:
    return [each for each in bundles if not all(_kernel(phase).is_cached() for phase in each)]


@functools.cache
def compile_ahead() -> None:
    """Starts other processes that compile, if kernels are missing. They end with this one."""
    if not (missing := _missing(_BUNDLES)):
        return
    announce()
    if _kernel(s.STEP).folder is None:
        return
    # With -P and this path they import this very package, whatever the working folder holds.
    path = os.pathsep.join([*filter(None, sys.path), str(Path(__file__).parents[3])])
    for _ in range(min(numba.config.NUMBA_NUM_THREADS - 1, len(missing), _MOST_PROCESSES)):
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__, json.dumps(missing)],
            env=os.environ | {"PYTHONPATH": path},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,  # what fails there is compiled here, and reported
        )
        atexit.register(process.wait)
        atexit.register(process.kill)
        _others.append(process)


def others_are_compiling() -> bool:
    return any(process.poll() is None for process in _others)


@functools.cache
def compile_common() -> None:
    """Compiles the bundles that no other process has begun, and then waits for the rest."""
    _compile(_BUNDLES, patient=False)
    _compile(_BUNDLES, patient=True)


def _compile(bundles: Bundles, patient: bool) -> None:
    """Compiles each missing bundle under its lock.

    Unless `patient`, it skips those that are locked.
    """
    if (folder := _kernel(s.STEP).folder) is None:
        return
    for bundle in _missing(bundles):
        lock = FileLock(folder / f"{FUNCTIONS[bundle[0]].__name__}.lock", blocking=patient)
        with contextlib.suppress(OSError), lock:  # it is held, or it cannot be made
            for phase in bundle:
                address_of(phase)


if __name__ == "__main__":
    gc.disable()
    _compile(json.loads(sys.argv[1]), patient=False)
    os._exit(0)  # freeing the compiler's objects one by one would take a second
