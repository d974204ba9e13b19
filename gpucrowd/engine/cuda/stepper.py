"""Runs the CUDA kernels. Steps are replayed as graphs, and `advance` never waits for them."""

import math
from collections import OrderedDict
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gpucrowd.cuda.arguments import Buffer
from gpucrowd.cuda.device import Device, Download, Graph
from gpucrowd.cuda.source import Source
from gpucrowd.engine import state as records
from gpucrowd.engine.cpu import forces, survey, walls
from gpucrowd.engine.state import Rhythm, World, turns
from gpucrowd.errors import GpucrowdError
from gpucrowd.navigation import records as navigation_records
from gpucrowd.structs import fields

THREADS = 128
SCAN_THREADS = 256
TILE = 15 * SCAN_THREADS  # bins that one block scans
MAX_GRAPHS = 256


class Counts(NamedTuple):
    """The sort's scratch."""

    bin: NDArray[np.int32]  # like Sorting.start; all zero between sorts
    tile: NDArray[np.int32]


SOURCE = Source(
    ("lookup.cuh", "forces.cuh", "walls.cuh", "scan.cu", "sort.cu", "survey.cu", "step.cu"),
    records=(*dict.fromkeys(field.type for field in fields(World)), World, Counts),
    constants={
        # The kernels know each named number of their twins.
        name: value
        for module in (navigation_records, records, forces, walls, survey)
        for name, value in vars(module).items()
        if name.isupper() and type(value) in (int, float, np.float32)
    }
    | {"PI": math.pi, "LOG2_E": math.log2(math.e)}
    | {"THREADS": THREADS, "SCAN_THREADS": SCAN_THREADS, "TILE": TILE},
)


class CudaStepper:
    def __init__(self, world: World, rhythm: Rhythm, device: Device) -> None:
        self._device, self._rhythm = device, rhythm
        self._kernels = device.compile(SOURCE)
        bins = len(world.sorting.start)
        counts = Counts(np.zeros(bins, np.int32), np.zeros(-(-bins // TILE), np.int32))
        _check_memory(world, counts, device)
        self.worlds = turns(device.upload_record(world))
        self._counts = device.upload_record(counts)
        self._clock = device.zeros(1, np.int32)
        self._step = 0  # what the clock will show once the queued work is done
        self._graphs: OrderedDict[tuple[int, ...], Graph] = OrderedDict()

    def advance(self, step: int, steps: int, slots: int) -> None:
        if step != self._step:
            self._tick(step - self._step)
        self._step, period = step, self._rhythm.survey
        while self._step < step + steps:
            batch = min(step + steps - self._step, period - self._step % period)
            self._device.replay(self._graph(self._step, batch, self._bucket(slots)))
            self._step += batch

    def read(self, array: Buffer, count: int | None = None) -> NDArray:
        return self._device.download(array, count)

    def read_later(self, array: Buffer, count: int) -> Download:
        return self._device.download_later(array, count)

    def write(self, array: Buffer, values: NDArray, at: int = 0) -> None:
        self._device.write(array, np.asarray(values, array.dtype), at)

    def _bucket(self, slots: int) -> int:
        """The slots to launch for. It falls by a factor of four, so that a graph lasts long."""
        bucket = int(self.worlds[0].tally.people)
        while bucket // 4 >= max(slots, THREADS):
            bucket //= 4
        return bucket

    def _graph(self, step: int, steps: int, slots: int) -> Graph:
        """For steps within one period of the survey. The least recently used one makes room."""
        rhythm, graphs = self._rhythm, self._graphs
        key = (rhythm.turn(step), step % rhythm.sort, step % rhythm.survey == 0, steps, slots)
        if key not in graphs:
            if len(graphs) == MAX_GRAPHS:
                graphs.popitem(last=False)
            graphs[key] = self._device.record(lambda: self._take_steps(step, steps, slots))
        graphs.move_to_end(key)
        return graphs[key]

    def _take_steps(self, first: int, steps: int, slots: int) -> None:
        turn = self._rhythm.turn(first)
        for step in range(first, first + steps):
            if step % self._rhythm.sort == 0:
                self._sort(self.worlds[turn], slots, step - first)
                turn ^= 3
            w = self.worlds[turn]
            if step % self._rhythm.survey == 0:
                self._for_each(max(slots, int(w.tally.cells)), "survey", w, self._clock)
                self._for_each(int(w.company.groups), "bond_groups", w, self._clock)
            self._for_each(slots, "step", w, self._clock, step - first)
            turn ^= 1
        self._tick(steps)

    def _sort(self, w: World, slots: int, since: int) -> None:
        launch, counts, tiles = self._device.launch, self._counts, len(self._counts.tile)
        self._for_each(max(slots, int(w.gates.gates)), "find_bins", w, counts, self._clock, since)
        launch(self._kernels["sum_tiles"], tiles - 1, SCAN_THREADS, counts)
        launch(self._kernels["scan_tiles"], tiles, SCAN_THREADS, w.sorting, counts)
        self._for_each(slots, "list_bins", w.sorting)
        self._for_each(slots, "reorder", w)

    def _tick(self, steps: int) -> None:
        self._device.launch(self._kernels["tick"], 1, 1, self._clock, int(steps))

    def _for_each(self, count: int, kernel: str, *values: Any) -> None:
        self._device.launch(self._kernels[kernel], -(-count // THREADS), THREADS, *values)


def _check_memory(world: World, counts: Counts, device: Device) -> None:
    arrays = [each for part in (*world, counts) for each in part if isinstance(each, np.ndarray)]
    need, free = sum(array.nbytes for array in arrays), device.free_memory()
    if need > free:
        raise GpucrowdError(
            f"{world.tally.people:,} people on this plan need {need / 1e6:,.1f} MB of GPU memory, "
            f"of which {world.terrain.direction.nbytes / 1e6:,.1f} MB for the routes, and "
            f"{device.name} has {free / 1e6:,.1f} MB free. "
            "Close other programs that use the GPU, or use --backend cpu"
        )
