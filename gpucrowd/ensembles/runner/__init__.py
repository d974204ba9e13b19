"""The one way to spread work over processes, GPUs and machines. It runs on Dask.

Importing this package does not import Dask, which takes most of a second. `cluster.py` does.
"""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from gpucrowd.ensembles.runner.hardware import own_device, visible_gpus, worker_settings

__all__ = ["make_way", "own_device", "parallel_map", "visible_gpus", "worker_settings"]


def make_way() -> None:
    """Lets a worker begin its next task beside this one, which will mostly wait."""
    import distributed

    distributed.secede()


@contextlib.contextmanager
def parallel_map(workers: int, gpus: Sequence[str] = ()) -> Iterator[Callable[..., Iterator[Any]]]:
    """A function like `map`, on local workers. With one worker it is `map`, in this process."""
    if workers == 1:
        yield map
        return
    from gpucrowd.ensembles.runner.cluster import started

    with started(worker_settings(gpus, workers, workers)) as cluster:
        yield cluster.map
