"""The parts of CuPy that `Device` uses, on the emulated GPU.

tests/cuda/test_device.py compares their signatures with CuPy's.
"""

import collections
import ctypes
import functools
import weakref
from types import SimpleNamespace

import numpy as np

from tests.emulator.build import Launch, library
from tests.emulator.gpu import KernelFault, Mark, poison


class CUDARuntimeError(RuntimeError):
    def __init__(self, status):
        super().__init__(f"CUDA error {status}")
        self.status = status


class Runtime:
    CUDARuntimeError = CUDARuntimeError
    memcpyHostToDevice, memcpyDeviceToHost, memcpyDeviceToDevice = 1, 2, 3

    def __init__(self, gpu):
        self._gpu = gpu

    def getDeviceCount(self):
        return 1

    def getDevice(self):
        return 0

    def getDeviceProperties(self, device):
        return {
            "name": b"Emulated GPU",
            "multiProcessorCount": 1,
            "maxThreadsPerMultiProcessor": 1024,
        }

    def memGetInfo(self):
        return self._gpu.free, None

    def memsetAsync(self, ptr, value, size, stream):
        self._gpu.check_range(ptr, size)
        self._gpu.queues[stream].append(lambda: ctypes.memset(ptr, value, size))

    def memcpyAsync(self, dst, src, size, kind, stream):
        if kind != self.memcpyHostToDevice:
            self._gpu.check_range(src, size)
        if kind != self.memcpyDeviceToHost:
            self._gpu.check_range(dst, size)
        self._gpu.queues[stream].append(lambda: ctypes.memmove(dst, src, size))


class Memory:
    ptr = 0

    def __init__(self, gpu, size):
        if size > gpu.free:
            raise CUDARuntimeError(2)
        self._gpu = gpu
        if size:
            self.ptr = gpu.allocate(size)

    def __del__(self):
        if self.ptr:
            self._gpu.release(self.ptr)


class Stream:
    def __init__(self, gpu, non_blocking=False):
        self._gpu, self._queue, self._captured = gpu, collections.deque(), None
        self.ptr = len(gpu.queues)
        gpu.queues.append(self._queue)

    def __enter__(self):
        self._gpu.own.stream = self

    def __exit__(self, *error):
        self._gpu.own.stream = None

    def _submit(self, work):
        (self._queue if self._captured is None else self._captured).append(work)

    def synchronize(self):
        self._gpu.wait(self._gpu.mark(self._queue))

    def wait_event(self, event):
        """Makes later work wait for the event's latest record, even if the event is destroyed."""
        self._submit(functools.partial(self._gpu.reach, event._living()))

    def begin_capture(self):
        self._gpu.refuse_in_capture("capture")
        self._gpu.own.captures, self._captured = True, []

    def end_capture(self):
        graph, self._captured, self._gpu.own.captures = Graph(self._captured), None, False
        return graph


class Graph:
    def __init__(self, captured):
        self._captured = captured

    def launch(self, stream):
        for work in self._captured:
            stream._submit(work)


class Event:
    """An event. As in CuPy, its finalizer destroys it, and a stream does not keep it alive."""

    def __init__(self, gpu, block=False, disable_timing=False):
        self._gpu, self._mark, self._destroyed = gpu, Mark(()), False

    def __del__(self):
        self._destroyed = True

    @property
    def done(self):
        return self._living().reached

    def record(self, stream):
        self._living()
        self._mark = self._gpu.mark(stream._queue)

    def synchronize(self):
        self._gpu.wait(self._living())

    def _living(self):
        if self._destroyed:
            raise KernelFault("an event is used after it was destroyed")
        return self._mark


class RawModule:
    def __init__(self, gpu, *, code, options):
        self._gpu, self._library = gpu, library(code)

    def get_function(self, name):
        return RawKernel(self._gpu, name, getattr(self._library, f"emulate_{name}"))


class RawKernel:
    def __init__(self, gpu, name, entry):
        self._gpu, self._name, self._entry = gpu, name, entry
        entry.restype, entry.argtypes = ctypes.c_char_p, [ctypes.POINTER(Launch)]

    def __call__(self, grid, block, args):
        assert all(isinstance(value, np.ndarray) and value.size == 1 for value in args)
        values = [ctypes.create_string_buffer(value.tobytes()) for value in args]
        pointers = (ctypes.c_void_p * len(args))(*map(ctypes.addressof, values))
        sizes = (ctypes.c_int * (len(args) + 1))(*(value.nbytes for value in args))
        launch = Launch(*(*grid, 1)[:2], *block, *map(ctypes.addressof, (pointers, sizes)))
        launch.alive = (values, pointers, sizes)
        self._gpu.own.stream._submit(functools.partial(self._run, launch))

    def _run(self, launch):
        gpu = self._gpu
        gpu.launches += 1
        launch.schedule, launch.seed, launch.guards = gpu.schedule, gpu.launches, gpu.guards()
        if fault := self._entry(launch):
            raise KernelFault(f"{self._name}: {fault.decode()}")


def alloc_pinned_memory(gpu, size):
    """Lends a block from a pool.

    As in CuPy, a block that is dropped is lent again, even while a copy still writes to it.
    """
    with gpu.lock:
        idle = gpu.idle_pinned[size]
        memory = idle.pop() if idle else np.empty(size, np.uint8)
    memory[:] = poison(size)
    lent = (ctypes.c_byte * size).from_buffer(memory)
    weakref.finalize(lent, idle.append, memory)
    return lent


def module(gpu):
    """What stands in for `import cupy`."""
    makers = (Memory, Stream, Event, alloc_pinned_memory)
    bound = {each.__name__: functools.partial(each, gpu) for each in makers}
    cuda = SimpleNamespace(runtime=Runtime(gpu), **bound)
    return SimpleNamespace(cuda=cuda, RawModule=functools.partial(RawModule, gpu))
