"""Runs the CUDA kernels. Steps are replayed as graphs, and `advance` never waits for them."""

from collections import OrderedDict
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpucrowd.cuda.arguments import Buffer
from gpucrowd.cuda.device import Device, Download, Graph
from gpucrowd.engine import schedule
from gpucrowd.engine.cuda.module import SCAN_THREADS, SOURCE, SWEEP_THREADS, THREADS, TILE, Counts
from gpucrowd.engine.state import World, turns
from gpucrowd.errors import GpucrowdError

MAX_GRAPHS = 256


class CudaStepper:
    def __init__(self, world: World, device: Device) -> None:
        self._device = device
        self._kernels = device.compile(SOURCE)
        bins = len(world.sorting.start)
        counts = Counts(np.zeros(bins, np.int32), np.zeros(-(-bins // TILE), np.int32))
        _check_memory(world, counts, device)
        self.worlds = turns(device.upload_record(world))
        self._counts = device.upload_record(counts)
        self._clock = device.zeros(1, np.int32)
        self._step = 0  # what the clock will show once the queued work is done
        self._graphs: OrderedDict[tuple[int, ...], Graph] = OrderedDict()

    def launch(self, launches: list[schedule.Launch], step: int, slots: int) -> None:
        self._set_clock(step)
        self._queue(launches, slots)

    def advance(self, step: int, steps: int, slots: int) -> None:
        self._set_clock(step)
        period, sources = int(self.worlds[0].schedule.survey), self.worlds[0].sources
        while self._step < step + steps:
            batch = min(step + steps - self._step, period - self._step % period)
            self._device.replay(self._graph(self._step, batch, self._bucket(slots)))
            self._step += batch
            slots += int(sources.candidates)  # they may enter as a survey's period ends

    def read(self, array: Buffer, count: int | None = None) -> NDArray:
        return self._device.download(array, count)

    def read_later(self, array: Buffer, count: int) -> Download:
        return self._device.download_later(array, count)

    def write(self, array: Buffer, values: NDArray, at: int = 0) -> None:
        self._device.write(array, np.asarray(values, array.dtype), at)

    def _bucket(self, slots: int) -> int:
        """The slots to launch for. It falls by a factor of four, so that a graph lasts long."""
        bucket = len(self.worlds[0].body.person)
        while bucket // 4 >= max(slots, THREADS):
            bucket //= 4
        return bucket

    def _graph(self, step: int, steps: int, slots: int) -> Graph:
        """For steps within one period of the survey. The least recently used one makes room."""
        periods, graphs = self.worlds[0].schedule, self._graphs
        key = (schedule.turn_at(periods, step), step % int(periods.survey), steps, slots)
        if key not in graphs:
            if len(graphs) == MAX_GRAPHS:
                graphs.popitem(last=False)
            graphs[key] = self._device.record(lambda: self._take_steps(step, steps, slots))
        graphs.move_to_end(key)
        return graphs[key]

    def _take_steps(self, first: int, steps: int, slots: int) -> None:
        self._queue(schedule.batch(self.worlds[0], first, steps), slots)
        self._tick(steps)

    def _queue(self, launches: list[schedule.Launch], slots: int) -> None:
        w, launch, counts = self.worlds[0], self._device.launch, self._counts
        tables, tiles, groups = 2 * int(w.kinds.total), len(counts.tile), int(w.company.groups)
        plain = {  # the phases that are one kernel each, with the threads that it needs
            schedule.SURVEY: ("survey_all", max(slots, int(w.tally.cells))),
            schedule.ASSESS: ("assess_all", max(groups, int(w.ways.total))),
            schedule.LOOK: ("look", slots),
            schedule.TIME_LINKS: ("time_links", int(w.ways.total)),
            schedule.FIND_BEST: ("find_best", tables * int(w.ways.inner)),
            schedule.CHOOSE: ("choose", groups + slots),
            schedule.STEER: ("steer", slots),
            schedule.STEP: ("step", slots),
            schedule.METER: ("meter", int(w.gates.total)),
            schedule.OFFER: ("offer", int(w.sources.candidates)),
            schedule.ENTER: ("enter", int(w.sources.candidates)),
            schedule.REFILL: ("refill", int(w.sources.total)),
            schedule.CONCLUDE: ("conclude", 1),
        }
        for phase, turn, since in launches:
            w = self.worlds[turn]
            if phase == schedule.FIND_BINS:
                self._for_each("find_bins", slots, w, counts)
            elif phase == schedule.FIND_PLACES:
                launch(self._kernels["sum_tiles"], tiles - 1, SCAN_THREADS, counts)
                launch(self._kernels["scan_tiles"], tiles, SCAN_THREADS, w.sorting, counts)
                self._for_each("list_bins", slots, w.sorting)
            elif phase == schedule.REORDER:
                self._for_each("reorder", slots, w)
            elif phase == schedule.SPREAD_COSTS:
                columns = tables * int(w.costs.exits) if w.ways.inner else 0
                launch(self._kernels["spread_costs"], columns, SWEEP_THREADS, w, self._clock, since)
            else:
                self._for_each(*plain[phase], w, self._clock, since)

    def _set_clock(self, step: int) -> None:
        if step != self._step:
            self._tick(step - self._step)
        self._step = step

    def _tick(self, steps: int) -> None:
        self._device.launch(self._kernels["tick"], 1, 1, self._clock, int(steps))

    def _for_each(self, kernel: str, count: int, *values: Any) -> None:
        self._device.launch(self._kernels[kernel], -(-count // THREADS), THREADS, *values)


def _check_memory(world: World, counts: Counts, device: Device) -> None:
    arrays = [each for part in (*world, counts) for each in part if isinstance(each, np.ndarray)]
    need, free = sum(array.nbytes for array in arrays), device.free_memory()
    if need > free:
        routes = sum(each.nbytes for part in (world.paths, world.costs) for each in part)
        raise GpucrowdError(
            f"{world.tally.people:,} people on this plan need {need / 1e6:,.1f} MB of GPU memory, "
            f"of which {routes / 1e6:,.1f} MB for the routes, and "
            f"{device.name} has {free / 1e6:,.1f} MB free. "
            "Close other programs that use the GPU, or use --backend cpu"
        )
