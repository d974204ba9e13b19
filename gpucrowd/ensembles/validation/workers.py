"""One process for each core. The scenes are too small to gain from threads."""

import multiprocessing
import os
import signal
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from typing import Any

from gpucrowd.errors import GpucrowdError

_ONE_THREAD = {"NUMBA_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}


@contextmanager
def parallel_map(workers: int) -> Iterator[Callable[..., Iterator[Any]]]:
    """A function like `map`. With one worker it is `map`, in this process."""
    if workers == 1:
        yield map
        return
    # A worker reads these as it imports, which is before any code of ours can run in it.
    before = {name: os.environ[name] for name in _ONE_THREAD if name in os.environ}
    os.environ.update(_ONE_THREAD)
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _end_on_interrupt)
    try:
        yield pool.map
    except BrokenProcessPool:
        raise GpucrowdError("a worker process ended early; try again with fewer workers") from None
    finally:
        pool.shutdown(cancel_futures=True)
        for name in _ONE_THREAD:
            del os.environ[name]
        os.environ.update(before)


def _end_on_interrupt() -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)
