"""A thin layer over CuPy: memory, copies, kernels and graphs, in order on one stream."""

import gc
import weakref
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from gpucrowd.cuda.arguments import Buffer, pack
from gpucrowd.cuda.source import OPTIONS, Source
from gpucrowd.errors import GpucrowdError
from gpucrowd.structs import Parameter

Record = TypeVar("Record", bound=tuple)

_MAX_THREADS = 1024
_OUT_OF_MEMORY = 2  # cudaErrorMemoryAllocation


class Kernel(NamedTuple):
    name: str
    parameters: tuple[Parameter, ...]
    function: Any


class Graph(NamedTuple):
    """Recorded launches. It keeps their buffers alive."""

    handle: Any
    launches: list["_Launch"]


class _Launch(NamedTuple):
    function: Any
    blocks: int
    threads: int
    packed: tuple
    values: tuple


class Download:
    """A copy on its way to the host."""

    def __init__(self, pinned: NDArray, done: Any) -> None:
        self._pinned, self._done = pinned, done
        # Not `__del__`: in a garbage cycle or at exit, the event's own would destroy it first.
        weakref.finalize(self, _release, pinned, done)

    def wait(self) -> NDArray:
        """The array, once it has arrived. Work that was queued after the copy goes on."""
        self._done.synchronize()
        return self._pinned.copy()


def _release(pinned: NDArray, done: Any) -> None:
    """Holds the pinned block, which must not be lent again while it is written."""
    done.synchronize()


class Device:
    """The current GPU of `cupy`, which is the module itself or the tests' emulation of it."""

    def __init__(self, cupy: Any) -> None:
        self._cupy, self._runtime = cupy, cupy.cuda.runtime
        properties = self._runtime.getDeviceProperties(self._runtime.getDevice())
        self.name: str = properties["name"].decode()
        self._stream = cupy.cuda.Stream(non_blocking=True)
        self._recording: list[_Launch] | None = None

    def free_memory(self) -> int:
        """In bytes."""
        return self._runtime.memGetInfo()[0]

    def empty(self, shape: int | tuple[int, ...], dtype: DTypeLike) -> Buffer:
        self._not_recording("allocate")
        like = np.broadcast_to(np.zeros((), dtype), shape)
        # Not CuPy's pool: its rounded, reused blocks would hide faults from compute-sanitizer.
        try:
            return Buffer(like.shape, like.dtype, self._cupy.cuda.Memory(like.nbytes))
        except self._runtime.CUDARuntimeError as error:
            if error.status != _OUT_OF_MEMORY:
                raise
            raise GpucrowdError(
                f"{self.name} is out of memory: {like.nbytes / 1e6:,.1f} MB more are needed, and "
                f"{self.free_memory() / 1e6:,.1f} MB are free. "
                "Close other programs that use the GPU, or use --backend cpu"
            ) from error

    def zeros(self, shape: int | tuple[int, ...], dtype: DTypeLike) -> Buffer:
        buffer = self.empty(shape, dtype)
        if size := len(buffer) * buffer.row_bytes:
            self._runtime.memsetAsync(buffer.memory.ptr, 0, size, self._stream.ptr)
        return buffer

    def upload(self, array: ArrayLike) -> Buffer:
        """A new buffer with the array's shape, dtype and values."""
        array = np.ascontiguousarray(array)
        buffer = self.empty(array.shape, array.dtype)
        self.write(buffer, array)
        return buffer

    def upload_record(self, record: Record) -> Record:
        """The same record, with a new buffer in the place of each array."""

        def move(value: Any) -> Any:
            if isinstance(value, np.ndarray):
                return self.upload(value)
            return self.upload_record(value) if isinstance(value, tuple) else value

        return type(record)(*map(move, record))

    def write(self, buffer: Buffer, array: NDArray, at: int = 0) -> None:
        """`buffer[at : at + len(array)] = array`, after all work so far. It waits for the copy."""
        self._not_recording("upload")
        array = np.ascontiguousarray(array)
        fits = array.shape[1:] == buffer.shape[1:] and 0 <= at <= len(buffer) - len(array)
        if not fits or array.dtype != buffer.dtype:
            raise ValueError(
                f"{array.dtype}{array.shape} does not fit row {at} of {buffer.dtype}{buffer.shape}"
            )
        target = buffer.memory.ptr + at * buffer.row_bytes
        self._copy(target, array.ctypes.data, array.nbytes, self._runtime.memcpyHostToDevice)
        self.synchronize()

    def download(self, buffer: Buffer, count: int | None = None) -> NDArray:
        """`buffer[:count]`, after all work so far."""
        array = np.empty(self._head(buffer, count), buffer.dtype)
        self._fetch(array, buffer)
        self.synchronize()
        return array

    def download_later(self, buffer: Buffer, count: int | None = None) -> Download:
        """Like `download`, without waiting. Later launches may overwrite the buffer."""
        shape = self._head(buffer, count)
        block = self._cupy.cuda.alloc_pinned_memory(max(shape[0] * buffer.row_bytes, 1))
        pinned = np.frombuffer(block, buffer.dtype, int(np.prod(shape))).reshape(shape)
        self._fetch(pinned, buffer)
        done = self._cupy.cuda.Event(block=True, disable_timing=True)
        done.record(self._stream)
        return Download(pinned, done)

    def compile(self, source: Source) -> dict[str, Kernel]:
        """The source's kernels by name. CuPy caches the binary on disk."""
        self._not_recording("compile")
        module = self._cupy.RawModule(code=source.text, options=OPTIONS)
        return {
            name: Kernel(name, parameters, module.get_function(name))
            for name, parameters in source.signatures.items()
        }

    def launch(self, kernel: Kernel, blocks: int, threads: int, *values: Any) -> None:
        """Queue `kernel<<<blocks, threads>>>(values)`. With no blocks it does nothing."""
        if blocks < 0 or not 0 < threads <= _MAX_THREADS:
            raise ValueError(f"{kernel.name}: cannot launch {blocks} blocks of {threads} threads")
        packed = pack(kernel.name, kernel.parameters, values)
        launch = _Launch(kernel.function, int(blocks), int(threads), packed, values)
        if blocks and self._recording is not None:
            self._recording.append(launch)
        elif blocks:
            self._queue(launch)

    def record(self, work: Callable[[], object]) -> Graph:
        """The launches that `work` makes, not yet run. Their scalars and pointers are frozen."""
        self._not_recording("record")
        launches = self._recording = []
        try:
            work()
        finally:
            self._recording = None
        collecting = gc.isenabled()
        gc.disable()  # freeing an old buffer synchronizes, which would break the capture
        try:
            self._stream.begin_capture()
            try:
                for launch in launches:
                    self._queue(launch)
            finally:
                handle = self._stream.end_capture()
        finally:
            if collecting:
                gc.enable()
        return Graph(handle, launches)

    def replay(self, graph: Graph) -> None:
        """Queue the graph's launches."""
        self._not_recording("replay")
        graph.handle.launch(self._stream)

    def synchronize(self) -> None:
        self._not_recording("synchronize")
        self._stream.synchronize()

    def _queue(self, launch: _Launch) -> None:
        with self._stream:
            launch.function((launch.blocks,), (launch.threads,), launch.packed)

    def _head(self, buffer: Buffer, count: int | None) -> tuple[int, ...]:
        self._not_recording("download")
        if count is not None and not 0 <= count <= len(buffer):
            raise ValueError(f"cannot download {count} rows of {len(buffer)}")
        return (len(buffer) if count is None else int(count), *buffer.shape[1:])

    def _fetch(self, array: NDArray, buffer: Buffer) -> None:
        kind = self._runtime.memcpyDeviceToHost
        self._copy(array.ctypes.data, buffer.memory.ptr, array.nbytes, kind)

    def _copy(self, target: int, origin: int, size: int, kind: int) -> None:
        if size:
            self._runtime.memcpyAsync(target, origin, size, kind, self._stream.ptr)

    def _not_recording(self, action: str) -> None:
        if self._recording is not None:
            raise RuntimeError(f"cannot {action} while a graph is recorded")
