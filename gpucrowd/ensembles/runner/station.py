"""A GPU and the spare cores that place people ahead of it."""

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
from gpucrowd.engine.readings import Reading
from gpucrowd.ensembles.runner.clock import Span, since
from gpucrowd.ensembles.runner.hardware import own_device, worker_settings
from gpucrowd.ensembles.runner.jobs import Job, prepare
from gpucrowd.results.recording.setup import current_versions

Value = TypeVar("Value")

KEPT_ROUTES = 4
MOST_SPARE_CORES = 16  # for one GPU. Each is a process that holds a whole run


class Station:
    """Many threads may call it at once. Their runs share the GPU's launches.

    `aside(work, *arguments)` does work on a spare core. Those are other processes, as threads
    would keep the GIL from the one that feeds the GPU.
    """

    def __init__(self, device: Device, feeder: Feeder, aside: Callable[..., Any], cores: int):
        self.aside, self._feeder = aside, feeder
        self._versions = current_versions() | {"gpu": device.name}
        self._routes: dict[str, Routes] = {}  # replaced, never changed, as threads share it
        # Each core prepares some runs while its last ones wait for room on the GPU.
        self._ahead = threading.Semaphore(2 * cores)

    def run(
        self,
        jobs: list[Job],
        begun: Callable[[], object] = tuple,
        note: Callable[[Span], object] = lambda _: None,
    ) -> tuple[bytes, list[Reading]]:
        """The arguments for `results_of`. One core prepares all these jobs.

        `begun` is called once the station has room for them. `note` is told how the time went.
        """
        with self._ahead:
            begun()
            began, known = perf_counter(), self._routes
            parcels, lacking, setups = self.aside(prepare, jobs, set(known), self._versions)
            note(setup := since(began, "setup"))
            routes = known | lacking
            self._routes = dict(list((self._routes | lacking).items())[-KEPT_ROUTES:])
            tickets = [self._feeder.submit(each, routes[each.routes]) for each in parcels]
            del parcels
            for ticket in tickets:
                ticket.started.wait()
        readings = [ticket.ended.result()() for ticket in tickets]
        note(since(setup.ended, "steps"))  # a run waits only while others are on the card
        return setups, readings

    def stop(self) -> None:
        """All calls under way fail soon, and so do later ones."""
        self._feeder.close()


@contextlib.contextmanager
def station_for(device: Device, most: int = MOST_SPARE_CORES) -> Iterator[Station]:
    """With all of numba's cores but one, `most` at most. With none, no process is started."""
    with contextlib.ExitStack() as stack:
        feeder = stack.enter_context(contextlib.closing(Feeder(device)))  # it compiles meanwhile
        cores = len(worker_settings((), None, numba.config.NUMBA_NUM_THREADS))
        spare = min(cores - 1, most, MOST_SPARE_CORES)
        if not spare:
            yield Station(device, feeder, functools.partial(_in_turn, threading.Lock(), feeder), 1)
            return
        from gpucrowd.ensembles.runner.cluster import started

        cluster = stack.enter_context(started(worker_settings((), spare, spare)))
        yield Station(device, feeder, functools.partial(cluster.call, feeder.check), spare)


_STARTING, _LASTING = threading.Lock(), contextlib.ExitStack()


def own_station(backend: str) -> Station | None:
    """A worker's station, which lasts as long as the worker. None if its back end is the CPU."""
    with _STARTING:
        device = own_device(backend)[0]
        return None if device is None else _lasting(device)


@functools.cache
def _lasting(device: Device) -> Station:
    return _LASTING.enter_context(station_for(device))


def _in_turn(
    lock: threading.Lock, feeder: Feeder, work: Callable[..., Value], *arguments: Any
) -> Value:
    with lock:
        feeder.check()
        return work(*arguments)
