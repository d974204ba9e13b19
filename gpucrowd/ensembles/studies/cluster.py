"""Running a study's runs on Dask: on this machine's cores or GPUs, or through a scheduler."""

import contextlib
import logging
import os
import queue
import subprocess
import sys
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path

import distributed
from dask.system import CPU_COUNT
from distributed.utils import silence_logging_cmgr

from gpucrowd.cuda.probe import choose_device
from gpucrowd.ensembles.studies.record import Record
from gpucrowd.ensembles.studies.task import Order, hold, run_once
from gpucrowd.errors import GpucrowdError, InputError
from gpucrowd.scene.messages import plain

LOOPBACK = "127.0.0.1"
CONNECT_SECONDS = 10
_POLL_SECONDS = 0.5


class Cluster:
    """`local` are the worker processes of a cluster that we have started."""

    def __init__(self, client: distributed.Client, local: Sequence[subprocess.Popen] = ()) -> None:
        self._client, self._local = client, local

    def run(
        self, seeds: Mapping[Order, Sequence[int]], tick: Callable[[int], object]
    ) -> Iterator[tuple[Order, int, Record | GpucrowdError]]:
        """Each run as it ends. `tick` is given the number of workers, at least twice a second."""
        ended: queue.SimpleQueue[distributed.Future] = queue.SimpleQueue()
        waiting, workers = {}, 0
        for place, (order, own) in enumerate(seeds.items()):
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", "Sending large graph")
                held = self._client.submit(hold, order, pure=False, priority=-place)
            futures = self._client.map(run_once, [held] * len(own), own, priority=-place)
            for future, seed in zip(futures, own, strict=True):
                waiting[future] = order, seed
                future.add_done_callback(ended.put)
        del held, futures  # a result is freed once nothing refers to it
        while waiting:
            tick(workers := self._count_workers())
            with contextlib.suppress(queue.Empty):
                future = ended.get(timeout=_POLL_SECONDS)
                yield *waiting.pop(future), self._outcome(future)
        tick(workers)

    def _count_workers(self) -> int:
        if self._local and all(worker.poll() is not None for worker in self._local):
            raise GpucrowdError("every worker has died; if memory ran out, give fewer --workers")
        if self._client.status != "running":
            raise GpucrowdError("the connection to the scheduler was lost")
        try:
            return len(self._client.nthreads())
        except OSError as error:
            raise GpucrowdError("the connection to the scheduler was lost") from error

    def _outcome(self, future: distributed.Future) -> Record | GpucrowdError:
        try:
            return future.result()
        except GpucrowdError as error:
            return error
        except MemoryError:
            return GpucrowdError("a worker ran out of memory")
        except distributed.KilledWorker:
            return GpucrowdError("each worker that took this run died; it may need more memory")
        except (distributed.CancelledError, OSError) as error:
            raise GpucrowdError("the connection to the scheduler was lost") from error
        except (ImportError, RuntimeError) as error:
            if "No module named" not in str(error) and "deserialization" not in str(error):
                raise
            return GpucrowdError("install this gpucrowd on the scheduler and on every worker")


@contextlib.contextmanager
def connected(address: str) -> Iterator[Cluster]:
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
def started(backend: str, workers: int | None, runs: int) -> Iterator[Cluster]:
    with contextlib.ExitStack() as stack:
        settings = worker_settings(_gpus(backend), workers, runs)
        scheduler = stack.enter_context(
            distributed.LocalCluster(
                n_workers=0,
                host=LOOPBACK,
                dashboard_address=f"{LOOPBACK}:0",
                scheduler_kwargs={"dashboard": False},
                silence_logs=logging.CRITICAL,
            )
        )
        client = stack.enter_context(distributed.Client(scheduler, set_as_default=False))
        # -P and this path: they import this very package, whatever the working folder holds.
        path = os.pathsep.join([*filter(None, sys.path), str(Path(__file__).parents[3])])
        command = [
            sys.executable,
            "-P",
            "-m",
            "gpucrowd.ensembles.studies.worker",
            scheduler.scheduler_address,
        ]
        local = []
        for own in settings:
            env = os.environ | own | {"PYTHONPATH": path}
            worker = subprocess.Popen(
                command, stdin=subprocess.PIPE, env=env, start_new_session=True
            )
            local.append(stack.enter_context(worker))
            stack.callback(worker.kill)
        yield Cluster(client, local)


def worker_settings(gpus: Sequence[str], workers: int | None, runs: int) -> list[dict[str, str]]:
    """The environment of each local worker: one for each GPU or, with none, for each core."""
    count = min(workers or len(gpus) or CPU_COUNT, runs)
    if not gpus:
        return [{"NUMBA_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}] * count
    threads = str(max(CPU_COUNT // count, 1))  # routes are found on the CPU
    return [
        {"CUDA_VISIBLE_DEVICES": gpus[number % len(gpus)], "NUMBA_NUM_THREADS": threads}
        for number in range(count)
    ]


def _gpus(backend: str) -> list[str]:
    """As CUDA_VISIBLE_DEVICES names them."""
    if choose_device(backend)[0] is None:
        return []
    import cupy

    count = cupy.cuda.runtime.getDeviceCount()
    visible = os.environ.get("CUDA_VISIBLE_DEVICES")
    return visible.split(",")[:count] if visible else [str(number) for number in range(count)]
