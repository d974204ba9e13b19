"""An emulated GPU's memory and streams.

Fresh memory is "poisoned" with a pattern that reads as NaN, and lies between guard bytes that show
a write out of bounds. Queued work runs only when waited for, which shows a missing wait.
"""

import collections
import ctypes
import threading

import numpy as np

from tests.emulator.build import GUARD_BYTES, POISON_WORD

SCHEDULES = ("ascending", "descending", "shuffled")


class KernelFault(Exception):
    """A kernel did what would be undefined on a GPU."""


def poison(size):
    return np.full(size // 4 + 1, POISON_WORD, np.uint32).view(np.uint8)[:size]


class Mark:
    """A place in a stream's queue."""

    def __init__(self, queue):
        self.queue, self.reached = queue, False


class Gpu:
    """The state of one emulated GPU. A stream's work runs only as far as a wait demands."""

    def __init__(self, schedule, capacity):
        self.schedule = SCHEDULES.index(schedule)
        self.free = capacity
        self.own = threading.local()  # each thread's current `stream`, and whether it `captures`
        self.queues = []  # of the streams
        self.lock = threading.RLock()
        self.launches = 0
        self.waits = collections.Counter()  # by thread
        self.idle_pinned = collections.defaultdict(list)  # by size
        self._awaited = []
        self._blocks = {}
        self._freed = []
        self._guards = None

    def allocate(self, size):
        self.refuse_in_capture("allocate")
        block = np.empty(size + 2 * GUARD_BYTES + 256, np.uint8)
        start = GUARD_BYTES + -(block.ctypes.data + GUARD_BYTES) % 256  # aligned as by cudaMalloc
        block[start - GUARD_BYTES : start + size] = poison(GUARD_BYTES + size)
        block[start + size : start + size + GUARD_BYTES] = poison(GUARD_BYTES)
        pointer = block.ctypes.data + start
        with self.lock:
            self._blocks[pointer] = (block, size)
            self._guards = None
            self.free -= size
        return pointer

    def release(self, pointer):
        """Frees a block. Like cudaFree, it lets the queued work finish first."""
        self.free += self._blocks[pointer][1]
        self._freed.append(pointer)

    def guards(self):
        """The address of a list of the guards, ended by null."""
        if self._guards is None:
            places = [(at - GUARD_BYTES, at + size) for at, (_, size) in self._blocks.items()]
            self._guards = np.append(np.array(places, np.uint64), np.uint64(0))
        return self._guards.ctypes.data

    def check_range(self, pointer, size):
        with self.lock:
            starts = [pointer] if pointer in self._blocks else self._blocks
            if not any(0 <= pointer - at <= self._blocks[at][1] - size for at in starts):
                raise KernelFault("a copy reaches outside every buffer")

    def mark(self, queue):
        queue.append(mark := Mark(queue))
        return mark

    def wait(self, mark):
        """Run the queued work up to `mark`, as when the host waits for a stream or an event."""
        self.refuse_in_capture("synchronize")
        with self.lock:
            self.waits[threading.get_ident()] += 1
            self._awaited.append(mark)
            if len(self._awaited) > 1:  # called by a finalizer, in a wait that will see to this
                return
            try:
                for each in self._awaited:
                    self.reach(each)
            except KernelFault:
                for queue in self.queues:
                    queue.clear()
                raise
            finally:
                self._awaited = []
            while self._freed and not any(self.queues):
                pointer = self._freed.pop()
                ctypes.memset(pointer, 0xFF, self._blocks[pointer][1])
                del self._blocks[pointer]
                self._guards = None

    def reach(self, mark):
        """Runs the work in a mark's queue, up to that mark."""
        while mark.queue and not mark.reached:
            work = mark.queue.popleft()
            if isinstance(work, Mark):
                work.reached = True
            else:
                work()

    def refuse_in_capture(self, action):
        if getattr(self.own, "captures", False):
            raise KernelFault(f"cannot {action} during a capture")
