"""Runs the numba kernels on all cores. The threads' number changes no bit of the result."""

import itertools
from typing import Any

import numba
import numpy as np
from numpy.typing import NDArray

from gpucrowd.engine.cpu.memory import as_structs, struct_at
from gpucrowd.engine.cpu.sort import find_bins, find_places, meter, reorder
from gpucrowd.engine.cpu.step import BATCH, step_slots
from gpucrowd.engine.cpu.survey import bond, survey_cell, survey_slot
from gpucrowd.engine.state import Body, Motion, Rhythm, World, turns
from gpucrowd.jit import jit

_USES = (
    "engine/state.py",
    "model.py",
    "structs.py",
    "navigation/lookup.py",
    "navigation/records.py",
)
_BINS, _PLACES, _REORDER, _SURVEY, _BOND, _STEP = range(6)
_SLOTS_FOR_A_THREAD = 400  # with fewer, waking it costs more than it saves
_PIECES = 4  # for each thread, dealt in turn, since jams and open ground differ in cost


class CpuStepper:
    def __init__(self, world: World, rhythm: Rhythm) -> None:
        lines = itertools.count()
        slots: dict[str, Any] = {
            name: type(record)(*(_staggered(array, next(lines)) for array in record))
            for name, record in world._asdict().items()
            if isinstance(record, Motion | Body)
        }
        self.worlds = turns(world._replace(**slots))
        self._structs, self._rhythm = as_structs(self.worlds), rhythm

    def advance(self, step: int, steps: int, slots: int) -> None:
        threads = max(min(numba.get_num_threads(), slots // _SLOTS_FOR_A_THREAD), 1)
        _advance(self._structs, self._rhythm.turn(step), step, steps, *self._rhythm, threads)

    def read(self, array: NDArray, count: int | None = None) -> NDArray:
        return array[:count].copy()

    def read_later(self, array: NDArray, count: int) -> "_Copy":
        return _Copy(array[:count].copy())

    def write(self, array: NDArray, values: NDArray, at: int = 0) -> None:
        array[at : at + len(values)] = values


class _Copy:
    def __init__(self, array: NDArray) -> None:
        self._array = array

    def wait(self) -> NDArray:
        return self._array


def _staggered(array: NDArray, lines: int) -> NDArray:
    """A copy this many cache lines into a page. Arrays at one offset compete for one cache set."""
    space = np.zeros(array.nbytes + 4096, np.uint8)
    offset = (64 * lines - space.ctypes.data) % 4096
    copy = space[offset : offset + array.nbytes].view(array.dtype)
    copy[:] = array
    return copy


@jit(uses=_USES, _nrt=False)
def _work(address: int, phase: int, step: int, piece: int, pieces: int) -> None:
    w = struct_at(World, address)
    batches = -(-w.sorting.slots[0] // BATCH)
    begin = batches * piece // pieces * BATCH
    end = min(batches * (piece + 1) // pieces * BATCH, w.sorting.slots[0])
    if phase == _STEP:
        step_slots(w, begin, end, step)
    elif phase == _BINS:
        find_bins(w, begin, end)
    elif phase == _PLACES:
        find_places(w)
        for gate in range(w.gates.gates):
            meter(w, gate, step)
    elif phase == _REORDER:
        reorder(w, begin, end)
    elif phase == _SURVEY:
        for i in range(begin, end):
            survey_slot(w, i, step)
        for cell in range(w.tally.cells * piece // pieces, w.tally.cells * (piece + 1) // pieces):
            survey_cell(w, cell, step)
    else:
        groups = w.company.groups
        for group in range(groups * piece // pieces, groups * (piece + 1) // pieces):
            bond(w, group, step)


@jit(uses=_USES, parallel=True)
def _advance(
    structs: NDArray, turn: int, first: int, steps: int, sort: int, survey: int, threads: int
) -> None:
    for step in range(first, first + steps):
        for phase in range(_STEP + 1):
            if phase < _STEP and step % (sort if phase <= _REORDER else survey):
                continue
            address = structs[turn].ctypes.data
            if threads == 1 or phase == _PLACES:
                _work(address, phase, step, np.int64(0), np.int64(1))
            else:
                for thread in numba.prange(threads):
                    for piece in range(np.int64(thread), _PIECES * threads, threads):
                        _work(address, phase, step, piece, _PIECES * threads)
            turn ^= 3 if phase == _REORDER else 1 if phase == _STEP else 0
