"""A stand-in for CuPy whose kernels only advance the runs' clocks, so that the runs end.

Each call takes effect at once. A real card would do large copies itself, so they are left to
another thread and do not count as the caller's time.
"""

import collections
import contextlib
import ctypes
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace
from typing import Any

import numpy as np

from gpucrowd.engine.cuda.module import CLOCK, CLOCK_LAST, CLOCK_PATTERN, CLOCK_STEP

MEMORY = 80 * 2**30
PROPERTIES = {"name": b"No GPU", "multiProcessorCount": 132, "maxThreadsPerMultiProcessor": 2048}
LARGE_COPY = 2**16  # bytes


class NullGpu:
    """Pass it to `Device` in place of CuPy.

    `waits` counts, by thread name, the calls that would block on a real card.
    """

    def __init__(self) -> None:
        self.waits: collections.Counter[str] = collections.Counter()
        self._captured: list[Callable[[], None]] | None = None
        self._copier = ThreadPoolExecutor(1)
        runtime = SimpleNamespace(
            CUDARuntimeError=MemoryError,
            memcpyHostToDevice=1,
            memcpyDeviceToHost=2,
            memcpyDeviceToDevice=3,
            getDevice=lambda: 0,
            getDeviceProperties=lambda _: PROPERTIES,
            memGetInfo=lambda: (MEMORY, MEMORY),
            memsetAsync=lambda at, value, size, _: self._copy(ctypes.memset, at, value, size),
            memcpyAsync=lambda to, origin, size, *_: self._copy(ctypes.memmove, to, origin, size),
        )
        self.cuda = SimpleNamespace(
            runtime=runtime,
            Memory=_memory,
            Stream=lambda **_: _Stream(self),
            Event=lambda **_: SimpleNamespace(record=id, synchronize=self.wait, done=True),
            alloc_pinned_memory=lambda size: np.empty(size, np.uint8),
        )
        self.RawModule = lambda **_: SimpleNamespace(get_function=self._kernel)

    def wait(self) -> None:
        self.waits[threading.current_thread().name] += 1

    def begin_capture(self) -> None:
        self._captured = []

    def end_capture(self) -> SimpleNamespace:
        ticks, self._captured = self._captured or [], None
        return SimpleNamespace(launch=lambda _: [tick() for tick in ticks])

    def _copy(self, copy: Callable[..., Any], target: int, origin: int, size: int) -> None:
        if size < LARGE_COPY:
            copy(target, origin, size)
        else:
            self._copier.submit(copy, target, origin, size).result()

    def _kernel(self, name: str) -> Callable[..., None]:
        return self._capture_tick if name == "tick" else lambda *_: None

    def _capture_tick(self, grid: tuple[int, int], _: object, arguments: tuple) -> None:
        at = arguments[0][0]
        memory = (ctypes.c_int32 * (grid[1] * CLOCK)).from_address(int(at["clocks"]))
        clocks = np.frombuffer(memory, np.int32).reshape(-1, CLOCK).T

        def tick() -> None:
            steps = at["since"] * (clocks[CLOCK_PATTERN] == at["pattern"])
            clocks[CLOCK_STEP] = np.minimum(clocks[CLOCK_STEP] + steps, clocks[CLOCK_LAST])

        assert self._captured is not None
        self._captured.append(tick)


class _Stream(contextlib.nullcontext):
    ptr = 0

    def __init__(self, gpu: NullGpu) -> None:
        super().__init__()
        self.synchronize, self.wait_event = gpu.wait, id
        self.begin_capture, self.end_capture = gpu.begin_capture, gpu.end_capture


def _memory(size: int) -> SimpleNamespace:
    block = np.empty(size, np.uint8)
    return SimpleNamespace(ptr=block.ctypes.data, block=block)
