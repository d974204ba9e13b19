"""The one way to spread work over processes, GPUs and machines, for studies, `verify` and `bench`.

On the CPU, each task runs on a Dask worker (`cluster.py`). On a GPU, many tasks at once hand their
runs to that GPU's `GpuExecutor`, so that the runs share its launches. With a single local GPU those
tasks are threads of this process (`threads.py`).

Importing this package does not import Dask, which takes most of a second. `cluster.py` does.
"""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from gpucrowd.ensembles.runner.hardware import own_device, visible_gpus, worker_settings

__all__ = ["own_device", "parallel_map", "release_worker", "visible_gpus", "worker_settings"]


def release_worker() -> None:
    """Lets the Dask worker begin its next task beside this one, which mostly waits for a GPU."""
    import distributed

    distributed.secede()


@contextlib.contextmanager
def parallel_map(workers: int, gpus: Sequence[str] = ()) -> Iterator[Callable[..., Iterator[Any]]]:
    """Yields a function like `map` that runs on local workers. With one worker it is `map`."""
    if workers == 1:
        yield map
        return
    from gpucrowd.ensembles.runner.cluster import started

    with started(worker_settings(gpus, workers, workers)) as cluster:
        yield cluster.map
