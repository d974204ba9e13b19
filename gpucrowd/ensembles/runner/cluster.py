"""Runs tasks on Dask, either on workers that are started here or on those of a scheduler."""

import contextlib
import functools
import logging
import operator
import os
import queue
import subprocess
import sys
import threading
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

import dask
import distributed
from distributed.utils import silence_logging_cmgr

from gpucrowd.ensembles.runner.hardware import Settings
from gpucrowd.ensembles.runner.worker import LOOPBACK, QUIET
from gpucrowd.errors import GpucrowdError, InputError
from gpucrowd.scene.messages import plain

CONNECT_SECONDS = 10
_POLL_SECONDS = 0.5
_LOST = "the connection to the scheduler was lost"
_LARGE_TASK = "Sending large graph"  # how a warning of Dask's begins

Shared = TypeVar("Shared")
Item = TypeVar("Item")
Value = TypeVar("Value")
Tick = Callable[[int], object]


class WorkersDied(GpucrowdError):
    """No local worker is left."""


class Cluster:
    """A connection to Dask's workers. `local` are their processes, if we have started them.

    The tasks of a worker that dies go to the others, so a task may be begun more than once.
    """

    def __init__(self, client: distributed.Client, local: Sequence[subprocess.Popen] = ()) -> None:
        self._client, self._local = client, local

    def run(
        self,
        work: Callable[[Shared, Item], Value],
        items: Mapping[Shared, Sequence[Item]],
        tick: Tick = lambda _: None,
    ) -> Iterator[tuple[Shared, Item, Value | GpucrowdError]]:
        """Runs `work(shared, item)` for each key of `items` and each of that key's items.

        It yields (shared, item, result) as the tasks end. An error that a user can mend takes the
        place of the result. A key is sent once to each worker, and the items of earlier keys go
        first. `tick` is called with the number of workers, at least twice a second.
        """
        waiting: dict[distributed.Future, tuple[Shared, Item]] = {}
        for place, (shared, own) in enumerate(items.items()):
            with _large_tasks():
                held = self._client.submit(_hold, shared, pure=False, priority=-place)
            futures = self._client.map(work, [held] * len(own), own, priority=-place)
            waiting |= {future: (shared, item) for future, item in zip(futures, own, strict=True)}
            del held, futures  # a result is freed once nothing refers to it
        for (shared, item), outcome in self._as_they_end(waiting, tick):
            yield shared, item, outcome

    def map(self, work: Callable[..., Value], *columns: Iterable[Any]) -> Iterator[Value]:
        """Like the built-in `map`: the results come in order, and an error is raised."""
        waiting = {}
        for place, row in enumerate(zip(*columns, strict=False)):
            call = functools.partial(work, *row)  # Dask would rebuild the tuples in bare arguments
            with _large_tasks():
                future = self._client.submit(operator.call, call, pure=False, priority=-place)
            waiting[future] = place
        ended, due = {}, 0
        for place, outcome in self._as_they_end(waiting, lambda _: None):
            if isinstance(outcome, GpucrowdError):
                raise outcome
            ended[place] = outcome
            while due in ended:
                yield ended.pop(due)
                due += 1

    def call(
        self, check: Callable[[], object], work: Callable[..., Value], *arguments: Any
    ) -> Value:
        """Runs one task and returns its result. Many threads may call this at once.

        `check` is called twice a second, and can end the wait by raising an error.
        """
        check()
        warnings.filterwarnings("ignore", _LARGE_TASK)  # for good: threads cannot undo it safely
        ended, call = threading.Event(), functools.partial(work, *arguments)
        future = self._client.submit(operator.call, call, pure=False)
        future.add_done_callback(lambda _: ended.set())
        while not ended.wait(_POLL_SECONDS):
            check()
            self._check()
        if isinstance(outcome := _outcome(future), GpucrowdError):
            raise outcome
        return outcome

    def _as_they_end(
        self, waiting: dict[distributed.Future, Item], tick: Tick
    ) -> Iterator[tuple[Item, Any]]:
        """Yields each task's label and outcome as it ends, and removes it from `waiting`."""
        ended: queue.SimpleQueue[distributed.Future] = queue.SimpleQueue()
        workers = 0
        for future in waiting:
            future.add_done_callback(ended.put)
        while waiting:
            tick(workers := self._count_workers())
            with contextlib.suppress(queue.Empty):
                future = ended.get(timeout=_POLL_SECONDS)
                yield waiting.pop(future), _outcome(future)
        tick(workers)

    def _check(self) -> None:
        if self._local and all(worker.poll() is not None for worker in self._local):
            raise WorkersDied("every worker has died; if memory ran out, give fewer --workers")
        if self._client.status != "running":
            raise GpucrowdError(_LOST)

    def _count_workers(self) -> int:
        self._check()
        try:
            return len(self._client.nthreads())
        except OSError as error:
            raise GpucrowdError(_LOST) from error


@contextlib.contextmanager
def connected(address: str) -> Iterator[Cluster]:
    """Yields the cluster of the Dask scheduler at this address."""
    with silence_logging_cmgr(logging.CRITICAL):
        try:
            client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (ValueError, TypeError) as error:
            raise InputError(f"scheduler {plain(address)}: give it as tcp://HOST:PORT") from error
        except OSError as error:
            raise GpucrowdError(
                f"no Dask scheduler answers at {plain(address)}; start one with `dask scheduler`"
            ) from error
        with client:
            yield Cluster(client)


@contextlib.contextmanager
def started(settings: Sequence[Settings]) -> Iterator[Cluster]:
    """Yields a cluster with a fresh local worker for each of `settings`.

    The workers are killed when the block ends.
    """
    with contextlib.ExitStack() as stack:
        with dask.config.set(QUIET):
            scheduler = stack.enter_context(
                distributed.LocalCluster(
                    n_workers=0,
                    host=LOOPBACK,
                    dashboard_address=f"{LOOPBACK}:0",
                    scheduler_kwargs={"dashboard": False},
                    silence_logs=logging.CRITICAL,
                )
            )
            client = stack.enter_context(
                distributed.Client(scheduler, set_as_default=False, direct_to_workers=True)
            )
        # A connection that is cut at the end leaves a time-out behind, which asyncio would print.
        scheduler.loop.asyncio_loop.set_exception_handler(lambda *_: None)
        # With -P and this path, workers import this very package and not one in the working folder.
        path = os.pathsep.join([*filter(None, sys.path), str(Path(__file__).parents[3])])
        module = "gpucrowd.ensembles.runner.worker"
        command = [sys.executable, "-P", "-m", module, scheduler.scheduler_address]
        local = []
        for own in settings:
            env = os.environ | own | {"PYTHONPATH": path}
            worker = subprocess.Popen(
                command, stdin=subprocess.PIPE, env=env, start_new_session=True
            )
            local.append(stack.enter_context(worker))
            stack.callback(worker.kill)
        yield Cluster(client, local)


def _hold(shared: Shared) -> Shared:
    """Returns its argument, so that Dask holds the value as the result of a task.

    Dask then sends it once to each worker, and can make it again if a worker dies.
    """
    return shared


@contextlib.contextmanager
def _large_tasks() -> Iterator[None]:
    """Silences Dask's warning about large tasks. A scene with its files is often one."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", _LARGE_TASK)
        yield


def _outcome(future: distributed.Future) -> Any:
    """Returns the task's result, or an error that a user can mend. Any other error is raised."""
    try:
        return future.result()
    except GpucrowdError as error:
        return error
    except MemoryError:
        return GpucrowdError("a worker ran out of memory")
    except distributed.KilledWorker:
        return GpucrowdError("each worker that took this run died; it may need more memory")
    except (distributed.CancelledError, OSError) as error:
        if future.status == "error":  # the task raised it, so the connection is not at fault
            raise
        raise GpucrowdError(_LOST) from error
    except (ImportError, RuntimeError) as error:
        if "No module named" not in str(error) and "deserialization" not in str(error):
            raise
        return GpucrowdError("install this gpucrowd on the scheduler and on every worker")
