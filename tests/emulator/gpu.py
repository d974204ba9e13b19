"""A GPU on the host: poisoned memory between guards, and work that runs only when waited for."""

import collections
import ctypes

import numpy as np

from tests.emulator.build import GUARD_BYTES, POISON_WORD

SCHEDULES = ("ascending", "descending", "shuffled")


class KernelFault(Exception):
    """A kernel did what would be undefined on a GPU."""


def poison(size):
    return np.full(size // 4 + 1, POISON_WORD, np.uint32).view(np.uint8)[:size]


class Gpu:
    def __init__(self, schedule, capacity):
        self.schedule = SCHEDULES.index(schedule)
        self.free = capacity
        self.stream = None
        self.capturing = False
        self.launches = 0
        self.idle_pinned = collections.defaultdict(list)  # by size
        self._queue = collections.deque()
        self._working = False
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
        self._blocks[pointer] = (block, size)
        self._guards = None
        self.free -= size
        return pointer

    def release(self, pointer):
        """Like cudaFree, it lets the queued work finish first."""
        self.free += self._blocks[pointer][1]
        self._freed.append(pointer)

    def guards(self):
        """The address of a list of the guards, ended by null."""
        if self._guards is None:
            places = [(at - GUARD_BYTES, at + size) for at, (_, size) in self._blocks.items()]
            self._guards = np.append(np.array(places, np.uint64), np.uint64(0))
        return self._guards.ctypes.data

    def check_range(self, pointer, size):
        starts = [pointer] if pointer in self._blocks else self._blocks
        if not any(0 <= pointer - at <= self._blocks[at][1] - size for at in starts):
            raise KernelFault("a copy reaches outside every buffer")

    def enqueue(self, work):
        self._queue.append(work)

    def finish(self, until=None):
        """Run the queue to its end, or through the item `until`."""
        self.refuse_in_capture("synchronize")
        if self._working:  # called by a finalizer
            return
        self._working = True
        try:
            while self._queue and (until is None or until.pending):
                self._queue.popleft()()
        except KernelFault:
            self._queue.clear()
            raise
        finally:
            self._working = False
        while self._freed and not self._queue:
            pointer = self._freed.pop()
            ctypes.memset(pointer, 0xFF, self._blocks[pointer][1])
            del self._blocks[pointer]
            self._guards = None

    def refuse_in_capture(self, action):
        if self.capturing:
            raise KernelFault(f"cannot {action} during a capture")
