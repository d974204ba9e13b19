"""Asynchronous copies between the host and the GPU, through pinned memory.

A download first copies the buffers into a staging buffer on the GPU, in order with the kernels. A
second stream then copies that to the host, while later kernels change the buffers.
"""

import collections
import itertools
import weakref
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpucrowd.cuda.arguments import Buffer, aligned

STAGING_BUFFERS = 2  # one is filled while the other is copied to the host


class Download:
    """Copies on their way to the host."""

    def __init__(self, pinned: list[NDArray], done: Any) -> None:
        self._pinned, self._done = pinned, done
        # With `__del__`, a garbage cycle or the exit could destroy the event before this ran.
        self._release = weakref.finalize(self, _release, pinned, done)

    def wait(self) -> list[NDArray]:
        """Wait for the arrays and return them. Any thread may call it; the GPU keeps working."""
        self._done.synchronize()
        self._release.detach()
        return [array.copy() for array in self._pinned]


def _release(pinned: list[NDArray], done: Any) -> None:
    """Wait for the copy while holding `pinned`, so that CuPy's pool cannot reuse it too early."""
    done.synchronize()


class Transfers:
    """Queues the copies. `stream` is the one that runs the kernels."""

    def __init__(self, cupy: Any, stream: Any, empty: Callable[[int, type], Buffer]) -> None:
        self._cuda, self._stream, self._empty = cupy.cuda, stream, empty
        self._download_stream = cupy.cuda.Stream(non_blocking=True)
        # Memory in use, each with the event after which it is free again.
        self._staging: collections.deque[tuple[Buffer, Any]] = collections.deque()
        self._uploads: collections.deque[tuple[NDArray, Any]] = collections.deque()

    def download(self, buffers: Sequence[Buffer]) -> Download:
        runtime = self._cuda.runtime
        *offsets, size = itertools.accumulate((aligned(b.nbytes) for b in buffers), initial=0)
        staging, pinned = self._staging_buffer(size), self._pinned(size)
        for buffer, offset in zip(buffers, offsets, strict=True):
            self._copy(
                staging.ptr + offset, buffer.ptr, buffer.nbytes, runtime.memcpyDeviceToDevice
            )
        self._download_stream.wait_event(self._record_event(self._stream))
        self._copy(
            pinned.ctypes.data, staging.ptr, size, runtime.memcpyDeviceToHost, self._download_stream
        )
        done = self._record_event(self._download_stream)
        self._staging.append((staging, done))
        arrays = [
            pinned[offset : offset + buffer.nbytes].view(buffer.dtype).reshape(buffer.shape)
            for buffer, offset in zip(buffers, offsets, strict=True)
        ]
        return Download(arrays, done)

    def upload(self, buffer: Buffer, array: NDArray) -> None:
        while self._uploads and self._uploads[0][1].done:
            self._uploads.popleft()
        pinned = self._pinned(array.nbytes)
        pinned[:] = array.reshape(-1).view(np.uint8)
        self._copy(
            buffer.ptr, pinned.ctypes.data, array.nbytes, self._cuda.runtime.memcpyHostToDevice
        )
        self._uploads.append((pinned, self._record_event(self._stream)))

    def _staging_buffer(self, size: int) -> Buffer:
        """A staging buffer of at least `size` bytes, which the kernels' stream may now write."""
        if len(self._staging) == STAGING_BUFFERS:
            staging, done = self._staging.popleft()
            if len(staging) >= size:
                self._stream.wait_event(done)
                return staging
            done.synchronize()
            del staging
        largest = max((len(staging) for staging, _ in self._staging), default=0)
        grown = largest if largest >= size else max(size, 2 * largest)  # so that it seldom grows
        staging = self._empty(grown, np.uint8)
        if grown:  # the padding between arrays is copied too, so it must be initialised
            self._cuda.runtime.memsetAsync(staging.ptr, 0, grown, self._stream.ptr)
        return staging

    def _pinned(self, size: int) -> NDArray[np.uint8]:
        return np.frombuffer(self._cuda.alloc_pinned_memory(max(size, 1)), np.uint8, size)

    def _record_event(self, stream: Any) -> Any:
        event = self._cuda.Event(block=True, disable_timing=True)
        event.record(stream)
        return event

    def _copy(self, target: int, origin: int, size: int, kind: int, stream: Any = None) -> None:
        if size:
            self._cuda.runtime.memcpyAsync(target, origin, size, kind, (stream or self._stream).ptr)
