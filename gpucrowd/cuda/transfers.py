"""Copies that the host does not wait for. They pass through pinned memory."""

import collections
import itertools
import weakref
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpucrowd.cuda.arguments import Buffer, aligned

SNAPSHOTS = 2  # one is taken while the other leaves


class Download:
    """Copies on their way to the host."""

    def __init__(self, pinned: list[NDArray], done: Any) -> None:
        self._pinned, self._done = pinned, done
        # Not `__del__`: in a garbage cycle or at exit, the event's own would destroy it first.
        self._release = weakref.finalize(self, _release, pinned, done)

    def wait(self) -> list[NDArray]:
        """The arrays, once they have arrived. Any thread may call it, and later work goes on."""
        self._done.synchronize()
        self._release.detach()
        return [array.copy() for array in self._pinned]


def _release(pinned: list[NDArray], done: Any) -> None:
    """Holds the pinned block, which must not be lent again while it is written."""
    done.synchronize()


class Transfers:
    """`stream` is that of the kernels. Downloads have another, so as not to hold them up."""

    def __init__(self, cupy: Any, stream: Any, empty: Callable[[int, type], Buffer]) -> None:
        self._cuda, self._stream, self._empty = cupy.cuda, stream, empty
        self._outward = cupy.cuda.Stream(non_blocking=True)
        # Each with the event after which its memory is free again.
        self._snapshots: collections.deque[tuple[Buffer, Any]] = collections.deque()
        self._uploads: collections.deque[tuple[NDArray, Any]] = collections.deque()

    def download(self, buffers: Sequence[Buffer]) -> Download:
        runtime = self._cuda.runtime
        *offsets, size = itertools.accumulate((aligned(b.nbytes) for b in buffers), initial=0)
        snapshot, pinned = self._snapshot(size), self._pinned(size)
        for buffer, offset in zip(buffers, offsets, strict=True):
            self._copy(
                snapshot.ptr + offset, buffer.ptr, buffer.nbytes, runtime.memcpyDeviceToDevice
            )
        self._outward.wait_event(self._mark(self._stream))
        self._copy(
            pinned.ctypes.data, snapshot.ptr, size, runtime.memcpyDeviceToHost, self._outward
        )
        done = self._mark(self._outward)
        self._snapshots.append((snapshot, done))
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
        self._uploads.append((pinned, self._mark(self._stream)))

    def _snapshot(self, size: int) -> Buffer:
        """Device memory that the kernels' stream may now write."""
        if len(self._snapshots) == SNAPSHOTS:
            snapshot, done = self._snapshots.popleft()
            if len(snapshot) >= size:
                self._stream.wait_event(done)
                return snapshot
            done.synchronize()
            del snapshot
        largest = max((len(snapshot) for snapshot, _ in self._snapshots), default=0)
        grown = largest if largest >= size else max(size, 2 * largest)  # so that it seldom grows
        snapshot = self._empty(grown, np.uint8)
        if grown:  # the gaps between the arrays are copied too
            self._cuda.runtime.memsetAsync(snapshot.ptr, 0, grown, self._stream.ptr)
        return snapshot

    def _pinned(self, size: int) -> NDArray[np.uint8]:
        return np.frombuffer(self._cuda.alloc_pinned_memory(max(size, 1)), np.uint8, size)

    def _mark(self, stream: Any) -> Any:
        event = self._cuda.Event(block=True, disable_timing=True)
        event.record(stream)
        return event

    def _copy(self, target: int, origin: int, size: int, kind: int, stream: Any = None) -> None:
        if size:
            self._cuda.runtime.memcpyAsync(target, origin, size, kind, (stream or self._stream).ptr)
