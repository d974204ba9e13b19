"""Runs many simulations on one GPU, while *spare cores* prepare the next ones.

A spare core is a worker process on the CPU. Threads would not do, as they would keep the GIL from
the thread that feeds the GPU.
"""

import contextlib
import functools
import threading
from collections.abc import Callable, Iterator
from time import perf_counter
from typing import Any, TypeVar

import numba

from gpucrowd.cuda.device import Device
from gpucrowd.engine.cuda.feeder import Feeder
from gpucrowd.engine.cuda.memory import Routes
from gpucrowd.engine.readout import Readout
from gpucrowd.ensembles.runner.hardware import own_device, worker_settings
from gpucrowd.ensembles.runner.preparation import RunRequest, prepare
from gpucrowd.ensembles.runner.profiling import TimeSpan, since
from gpucrowd.results.recording.setup import current_versions

Value = TypeVar("Value")

KEPT_ROUTES = 4
MOST_SPARE_CORES = 16  # for one GPU, as each is a process that holds a whole run in memory


class GpuExecutor:
    """Takes runs from many threads at once. Their runs share the GPU's launches.

    `on_spare_core(work, *arguments)` calls `work` on one of the `cores` spare cores, and waits for
    its result.
    """

    def __init__(
        self, device: Device, feeder: Feeder, on_spare_core: Callable[..., Any], cores: int
    ):
        self.on_spare_core, self._feeder = on_spare_core, feeder
        self._versions = current_versions() | {"gpu": device.name}
        self._routes: dict[str, Routes] = {}  # replaced, never changed, as threads share it
        # Two calls for each core: it prepares one's runs while the other's wait for the GPU.
        self._preparing = threading.Semaphore(2 * cores)

    def run(
        self,
        requests: list[RunRequest],
        on_start: Callable[[], object] = tuple,
        on_span: Callable[[TimeSpan], object] = lambda _: None,
    ) -> tuple[bytes, list[Readout]]:
        """Makes these runs, and returns the arguments for `results_of`.

        One spare core prepares them all. `on_start` is called when it is their turn to be prepared.
        `on_span` is given the time of their set-up, and then that of their steps.
        """
        with self._preparing:
            on_start()
            began, known = perf_counter(), self._routes
            parcels, lacking, setups = self.on_spare_core(
                prepare, requests, set(known), self._versions
            )
            on_span(setup := since(began, "setup"))
            routes = known | lacking
            self._routes = dict(list((self._routes | lacking).items())[-KEPT_ROUTES:])
            tickets = [self._feeder.submit(each, routes[each.routes]) for each in parcels]
            del parcels
            for ticket in tickets:
                ticket.started.wait()
        readouts = [ticket.ended.result()() for ticket in tickets]
        # A wait for room on the GPU counts as steps, since other runs take theirs meanwhile.
        on_span(since(setup.ended, "steps"))
        return setups, readouts

    def stop(self) -> None:
        """Makes all calls that are under way fail soon, and all later ones too."""
        self._feeder.close()


@contextlib.contextmanager
def open_executor(device: Device, most: int = MOST_SPARE_CORES) -> Iterator[GpuExecutor]:
    """Yields an executor for the device, with at most `most` spare cores.

    It takes all of numba's cores but one. If that leaves none, this process prepares the runs.
    """
    with contextlib.ExitStack() as stack:
        # The feeder comes first, so that it compiles the kernels while the workers start.
        feeder = stack.enter_context(contextlib.closing(Feeder(device)))
        cores = len(worker_settings((), None, numba.config.NUMBA_NUM_THREADS))
        spare = min(cores - 1, most, MOST_SPARE_CORES)
        if not spare:
            yield GpuExecutor(
                device, feeder, functools.partial(_in_this_process, threading.Lock(), feeder), 1
            )
            return
        from gpucrowd.ensembles.runner.cluster import started

        cluster = stack.enter_context(started(worker_settings((), spare, spare)))
        yield GpuExecutor(device, feeder, functools.partial(cluster.call, feeder.check), spare)


_STARTING, _UNTIL_EXIT = threading.Lock(), contextlib.ExitStack()


def own_executor(backend: str) -> GpuExecutor | None:
    """Returns this worker's executor, which lasts as long as the worker, or None on the CPU."""
    with _STARTING:
        device = own_device(backend)[0]
        return None if device is None else _worker_executor(device)


@functools.cache
def _worker_executor(device: Device) -> GpuExecutor:
    return _UNTIL_EXIT.enter_context(open_executor(device))


def _in_this_process(
    lock: threading.Lock, feeder: Feeder, work: Callable[..., Value], *arguments: Any
) -> Value:
    """Stands in for a spare core where there is none. One thread works at a time."""
    with lock:
        feeder.check()
        return work(*arguments)
