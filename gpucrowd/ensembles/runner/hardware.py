"""How local workers share the machine's GPUs and cores."""

import functools
import os
from collections.abc import Sequence

from gpucrowd.cuda.device import Device
from gpucrowd.cuda.probe import choose_device

Settings = dict[str, str]  # environment variables, which a worker reads as it imports


def visible_gpus(backend: str) -> list[str]:
    """Returns the GPUs that `backend` can use, as CUDA_VISIBLE_DEVICES names them."""
    if choose_device(backend)[0] is None:
        return []
    import cupy

    count = cupy.cuda.runtime.getDeviceCount()
    visible = os.environ.get("CUDA_VISIBLE_DEVICES")
    return visible.split(",")[:count] if visible else [str(number) for number in range(count)]


def worker_settings(gpus: Sequence[str], workers: int | None, tasks: int) -> list[Settings]:
    """Returns the environment variables of each local worker, for at most `tasks` workers.

    By default there is one worker for each GPU or, with no GPU, one for each core.
    """
    from dask.system import CPU_COUNT  # it heeds a container's quota

    count = min(workers or len(gpus) or CPU_COUNT, tasks)
    if not gpus:
        return [{"NUMBA_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}] * count
    threads = str(max(CPU_COUNT // count, 1))  # routes are found on the CPU
    return [
        {"CUDA_VISIBLE_DEVICES": gpus[number % len(gpus)], "NUMBA_NUM_THREADS": threads}
        for number in range(count)
    ]


@functools.cache
def own_device(backend: str) -> tuple[Device | None, str]:
    """Returns `choose_device(backend)`, which is called only once in each process.

    A device cannot be sent to a worker, so a task asks for it here.
    """
    return choose_device(backend)
