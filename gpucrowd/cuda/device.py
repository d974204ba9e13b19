"""A thin layer over CuPy for memory, copies, kernels and graphs. Work runs in call order."""

import gc
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from gpucrowd.cuda.arguments import Buffer, pack
from gpucrowd.cuda.source import OPTIONS, CudaSource
from gpucrowd.cuda.transfers import Download, Transfers
from gpucrowd.errors import GpucrowdError
from gpucrowd.structs import Parameter

Record = TypeVar("Record", bound=tuple)

_MAX_THREADS, _MAX_ROWS = 1024, 65535
_OUT_OF_MEMORY = 2  # cudaErrorMemoryAllocation


class Kernel(NamedTuple):
    name: str
    parameters: tuple[Parameter, ...]
    function: Any


class CudaGraph(NamedTuple):
    """A CUDA graph of recorded launches. It keeps their buffers alive."""

    handle: Any
    launches: list["_Launch"]


class _Launch(NamedTuple):
    function: Any
    grid: tuple[int, int]
    threads: int
    packed: tuple
    values: tuple


class Device:
    """The current GPU. `cupy` is the real module or the tests' emulation of it.

    One thread at a time may use it. Other threads may wait for a `Download` meanwhile.
    """

    def __init__(self, cupy: Any) -> None:
        self._cupy, self._runtime = cupy, cupy.cuda.runtime
        properties = self._runtime.getDeviceProperties(self._runtime.getDevice())
        self.name: str = properties["name"].decode()
        self.threads: int = (  # how many threads the GPU can hold at once
            properties["multiProcessorCount"] * properties["maxThreadsPerMultiProcessor"]
        )
        self._stream = cupy.cuda.Stream(non_blocking=True)
        # Graphs are captured on a stream of their own, which no thread ever waits for.
        self._capture_stream = cupy.cuda.Stream(non_blocking=True)
        self._transfers = Transfers(cupy, self._stream, self.empty)
        self._recording: list[_Launch] | None = None

    def free_memory(self) -> int:
        """The GPU's free memory in bytes."""
        return self._runtime.memGetInfo()[0]

    def empty(self, shape: int | tuple[int, ...], dtype: DTypeLike) -> Buffer:
        self._not_recording("allocate")
        like = np.broadcast_to(np.zeros((), dtype), shape)
        # CuPy's pool is bypassed: its reused blocks would hide faults from compute-sanitizer.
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
        self.clear(buffer)
        return buffer

    def clear(self, buffer: Buffer) -> None:
        """Queue the zeroing of the buffer."""
        self._not_recording("clear")
        if buffer.nbytes:
            self._runtime.memsetAsync(buffer.ptr, 0, buffer.nbytes, self._stream.ptr)

    def upload(self, array: ArrayLike) -> Buffer:
        """A new buffer with the array's shape, dtype and values."""
        array = np.ascontiguousarray(array)
        buffer = self.empty(array.shape, array.dtype)
        self.write(buffer, array)
        return buffer

    def upload_record(self, record: Record) -> Record:
        """The same record, with a new buffer in the place of each array."""
        held = []  # keeps the host's arrays alive until the copies are done

        def move(value: Any) -> Any:
            if isinstance(value, np.ndarray):
                held.append(np.ascontiguousarray(value))
                buffer = self.empty(held[-1].shape, value.dtype)
                self._send(buffer, held[-1])
                return buffer
            return type(value)(*map(move, value)) if isinstance(value, tuple) else value

        try:
            return move(record)
        finally:
            self.synchronize()

    def write(self, buffer: Buffer, array: NDArray, at: int = 0) -> None:
        """Set `buffer[at : at + len(array)] = array` after all queued work, and wait for it."""
        array = self._checked_array(buffer, array, at)
        self._send(buffer[at:], array)
        self.synchronize()

    def download(self, buffer: Buffer, count: int | None = None) -> NDArray:
        """Wait for all queued work, and return a copy of `buffer[:count]`."""
        self._not_recording("download")
        if count is not None and not 0 <= count <= len(buffer):
            raise ValueError(f"cannot download {count} rows of {len(buffer)}")
        array = np.empty(buffer[:count].shape, buffer.dtype)
        self._copy(array.ctypes.data, buffer.ptr, array.nbytes, self._runtime.memcpyDeviceToHost)
        self.synchronize()
        return array

    def write_later(self, buffer: Buffer, array: NDArray) -> None:
        """Like `write`, without waiting. The array may be changed at once."""
        self._transfers.upload(buffer, self._checked_array(buffer, array, 0))

    def download_later(self, *buffers: Buffer) -> Download:
        """Start to copy the buffers as the queued work leaves them. Later launches do not wait."""
        self._not_recording("download")
        return self._transfers.download(buffers)

    def compile(self, source: CudaSource) -> dict[str, Kernel]:
        """The source's kernels by name. CuPy caches the binary on disk."""
        self._not_recording("compile")
        module = self._cupy.RawModule(code=source.text, options=OPTIONS)
        return {
            name: Kernel(name, parameters, module.get_function(name))
            for name, parameters in source.signatures.items()
        }

    def launch(
        self, kernel: Kernel, blocks: int, threads: int, *values: Any, rows: int = 1
    ) -> None:
        """Queue `kernel<<<dim3(blocks, rows), threads>>>(values)`. With no blocks, do nothing."""
        if blocks < 0 or not 0 < threads <= _MAX_THREADS or not 0 < rows <= _MAX_ROWS:
            raise ValueError(
                f"{kernel.name}: cannot launch {blocks} by {rows} blocks of {threads} threads"
            )
        packed = pack(kernel.name, kernel.parameters, values)
        launch = _Launch(kernel.function, (int(blocks), int(rows)), int(threads), packed, values)
        if blocks and self._recording is not None:
            self._recording.append(launch)
        elif blocks:
            self._queue(launch, self._stream)

    def record(self, work: Callable[[], object]) -> CudaGraph:
        """Capture the launches that `work` makes, without running them. Arguments are frozen."""
        self._not_recording("record")
        launches = self._recording = []
        try:
            work()
        finally:
            self._recording = None
        collecting = gc.isenabled()
        gc.disable()  # freeing an old buffer synchronizes, which would break the capture
        try:
            self._capture_stream.begin_capture()
            try:
                for launch in launches:
                    self._queue(launch, self._capture_stream)
            finally:
                handle = self._capture_stream.end_capture()
        finally:
            if collecting:
                gc.enable()
        return CudaGraph(handle, launches)

    def replay(self, graph: CudaGraph) -> None:
        """Queue the graph's launches."""
        self._not_recording("replay")
        graph.handle.launch(self._stream)

    def synchronize(self) -> None:
        self._not_recording("synchronize")
        self._stream.synchronize()

    def _queue(self, launch: _Launch, stream: Any) -> None:
        with stream:
            launch.function(launch.grid, (launch.threads,), launch.packed)

    def _checked_array(self, buffer: Buffer, array: NDArray, at: int) -> NDArray:
        self._not_recording("upload")
        array = np.ascontiguousarray(array)
        fits = array.shape[1:] == buffer.shape[1:] and 0 <= at <= len(buffer) - len(array)
        if not fits or array.dtype != buffer.dtype:
            raise ValueError(
                f"{array.dtype}{array.shape} does not fit row {at} of {buffer.dtype}{buffer.shape}"
            )
        return array

    def _send(self, buffer: Buffer, array: NDArray) -> None:
        self._copy(buffer.ptr, array.ctypes.data, array.nbytes, self._runtime.memcpyHostToDevice)

    def _copy(self, target: int, origin: int, size: int, kind: int) -> None:
        if size:
            self._runtime.memcpyAsync(target, origin, size, kind, self._stream.ptr)

    def _not_recording(self, action: str) -> None:
        if self._recording is not None:
            raise RuntimeError(f"cannot {action} while a graph is recorded")
