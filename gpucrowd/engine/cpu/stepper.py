"""Runs the numba kernels on all cores. The number of threads changes no bit of the result."""

import contextlib
import itertools
import os
from collections.abc import Callable, Sequence
from typing import Any

import numba
import numpy as np
from numpy.typing import NDArray

from gpucrowd.engine import schedule
from gpucrowd.engine.cpu.compiling import address_of, compile_common
from gpucrowd.engine.cpu.memory import call, count_up
from gpucrowd.engine.cpu.packed import with_copies
from gpucrowd.engine.cpu.phases import PIECES
from gpucrowd.engine.state import Body, Motion, World, buffer_views
from gpucrowd.jit import jit
from gpucrowd.pointers import as_structs

_SLOTS_FOR_A_THREAD = 400  # with fewer, waking a thread costs more than it saves
# Jams and open ground differ in cost, so work is cut into pieces that a free thread can take over.
_SLOTS_IN_A_PIECE = 1024


_forked_from_openmp = False


def _after_fork() -> None:
    """Notes whether this process was forked from one that has used OpenMP.

    numba ends such a process if it uses OpenMP too, and a `Pool` then hangs. It therefore steps on
    one thread, which gives the same results.
    """
    global _forked_from_openmp
    with contextlib.suppress(ValueError):  # the parent has not started any threads
        _forked_from_openmp = numba.threading_layer() == "omp"


if hasattr(os, "register_at_fork"):  # Windows has no fork
    os.register_at_fork(after_in_child=_after_fork)


class CpuStepper:
    """The `backends.Stepper` for the CPU."""

    def __init__(self, world: World) -> None:
        # This empty call compiles `_run` now, while other processes still compile the phases.
        _run(np.zeros((0, 4), np.int64), np.zeros(0, np.int64), 0, 1, 1)
        compile_common()
        lines = itertools.count()
        slots: dict[str, Any] = {
            name: type(record)(*(_staggered(array, next(lines)) for array in record))
            for name, record in world._asdict().items()
            if isinstance(record, Motion | Body)
        }
        self.worlds = buffer_views(world._replace(**slots))
        self.poll_steps = int(world.schedule.update)
        self._with_copies = with_copies(self.worlds)
        self._structs = as_structs(self._with_copies)
        self._batches: dict[tuple[int, ...], NDArray] = {}
        # numba is asked only once, because asking takes a lock that forked processes share. A
        # process that was killed while it held the lock would stop all the others for good.
        self._threads = numba.get_num_threads()

    def launch(self, launches: list[schedule.Launch], step: int, slots: int) -> None:
        self._run(self._calls(launches), step, slots)

    def advance(self, step: int, steps: int, slots: int) -> None:
        periods = self.worlds[0].schedule
        key = (schedule.view_at(periods, step), step % int(periods.update), steps)
        if key not in self._batches:
            self._batches[key] = self._calls(schedule.step_launches(self.worlds[0], step, steps))
        self._run(self._batches[key], step, slots)

    def _calls(self, launches: list[schedule.Launch]) -> NDArray[np.int64]:
        """A row for each launch, as `_run` takes them.

        It holds the address of the phase's function, the address of the view, `Launch.since`, and
        the phase's entry in `PIECES` or else -1.
        """
        rows = [
            (address_of(phase), self._structs[view].ctypes.data, since, PIECES.get(phase, -1))
            for phase, view, since in launches
        ]
        return np.array(rows, np.int64).reshape(-1, 4)

    def _run(self, calls: NDArray, step: int, slots: int) -> None:
        most = 1 if _forked_from_openmp else self._threads
        threads = max(min(most, slots // _SLOTS_FOR_A_THREAD), 1)
        each = min(max(slots // (_SLOTS_IN_A_PIECE * threads), 4), 16)
        _run(calls, np.zeros(threads * len(calls), np.int64), step, threads, each)

    def read(self, array: NDArray, count: int | None = None) -> NDArray:
        return array[:count].copy()

    def read_later(
        self, arrays: Sequence[NDArray], step: int
    ) -> Callable[[], tuple[int, list[NDArray]]]:
        copies = [array.copy() for array in arrays]
        return lambda: (step, copies)

    def write(self, array: NDArray, values: NDArray, at: int = 0) -> None:
        array[at : at + len(values)] = values


def _staggered(array: NDArray, lines: int) -> NDArray:
    """A copy of the array that starts this many cache lines into a page.

    Arrays that all started at the same offset would compete for one cache set.
    """
    space = np.zeros(array.nbytes + 4096, np.uint8)
    offset = (64 * lines - space.ctypes.data) % 4096
    copy = space[offset : offset + array.nbytes].view(array.dtype)
    copy[:] = array
    return copy


@jit(parallel=True)
def _run(calls: NDArray, taken: NDArray, first: int, threads: int, usually: int) -> None:
    """Makes the calls in order, sharing the pieces of each among the threads.

    A thread starts with its own pieces, whose people are still in its cache, and then takes what is
    left of the others'. `taken` counts, for each thread and call, how many of its pieces have been
    begun. `usually` is the number of pieces for each thread.
    """
    for k in range(len(calls)):
        function, world, step = calls[k, 0], calls[k, 1], first + calls[k, 2]
        each = usually if calls[k, 3] < 0 else calls[k, 3]
        if threads == 1 or each == 0:
            call(function, world, step, 0, 1)
        else:
            for thread in numba.prange(threads):
                for turn in range(threads):
                    owner = (np.int64(thread) + turn) % threads
                    piece = count_up(taken, owner * len(calls) + k)
                    while piece < each:
                        call(function, world, step, owner * each + piece, threads * each)
                        piece = count_up(taken, owner * len(calls) + k)
