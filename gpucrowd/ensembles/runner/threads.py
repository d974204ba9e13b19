"""Runs tasks on threads of this process, which suits tasks that mostly wait for a GPU."""

import contextlib
import queue
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar

from gpucrowd.cuda.device import Device
from gpucrowd.ensembles.runner.gpu_executor import GpuExecutor, open_executor
from gpucrowd.errors import GpucrowdError

Shared = TypeVar("Shared")
Item = TypeVar("Item")
Value = TypeVar("Value")

_POLL_SECONDS = 0.5


class ThreadCluster:
    """Has the `run` and `map` of `cluster.Cluster`, with this process as the one worker."""

    def __init__(self, pool: ThreadPoolExecutor) -> None:
        self._pool = pool

    def run(
        self,
        work: Callable[[Shared, Item], Value],
        items: Mapping[Shared, Sequence[Item]],
        tick: Callable[[int], object] = lambda _: None,
    ) -> Iterator[tuple[Shared, Item, Value | GpucrowdError]]:
        pairs = [(shared, item) for shared, own in items.items() for item in own]
        waiting = {self._pool.submit(work, *pair): pair for pair in pairs}
        ended: queue.SimpleQueue[Future] = queue.SimpleQueue()
        for future in waiting:
            future.add_done_callback(ended.put)
        while waiting:
            tick(1)
            with contextlib.suppress(queue.Empty):
                future = ended.get(timeout=_POLL_SECONDS)
                error = future.exception()
                outcome = error if isinstance(error, GpucrowdError) else future.result()
                yield *waiting.pop(future), outcome
        tick(1)

    def map(self, work: Callable[..., Value], *columns: Iterable[Any]) -> Iterator[Value]:
        return self._pool.map(work, *columns)


@contextlib.contextmanager
def threads_for_one_gpu(
    device: Device, spare: int, count: int
) -> Iterator[tuple[ThreadCluster, GpuExecutor]]:
    """Yields `count` threads for tasks, and an executor with at most `spare` spare cores."""
    with open_executor(device, spare) as executor, ThreadPoolExecutor(count) as pool:
        try:
            yield ThreadCluster(pool), executor
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
            executor.stop()
