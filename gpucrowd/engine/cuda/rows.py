"""Launches the kernels for runs side by side on a GPU.

Each launch has a *row* of blocks for each run.

A single run is one row, so it goes through the same kernels as it would in any batch.
"""

import functools
from collections import OrderedDict
from typing import NamedTuple

import numpy as np

from gpucrowd.cuda.arguments import Buffer, as_struct, struct_type
from gpucrowd.cuda.device import CudaGraph, Device
from gpucrowd.engine import schedule
from gpucrowd.engine.cuda.module import (
    CLOCK,
    CLOCK_LAST,
    CLOCK_PATTERN,
    CLOCK_SLOTS,
    CLOCK_STEP,
    SCAN_THREADS,
    SOURCE,
    SWEEP_THREADS,
    THREADS,
    VIEWS,
    GpuRun,
    Moment,
)
from gpucrowd.engine.state import World, buffer_views

MAX_GRAPHS = 256


class Extent(NamedTuple):
    """The blocks that a row needs for each kind of thing. A kernel ignores those in excess."""

    slots: int
    patches: int
    groups: int
    ways: int  # or openings, if those are more
    costs: int  # a thread for each table and inner way
    gates: int
    candidates: int
    sources: int
    points: int  # a thread for each service point, and for each count of a place
    tiles: int  # a block for each
    columns: int  # a block for each table and goal
    filmed: int  # 1 if frames are kept

    def narrowed(self, slots: int) -> "Extent":
        """The extent for a run that has only this many slots in use.

        Its blocks fall only by factors of four, so that few graphs need to be recorded as a crowd
        leaves.
        """
        blocks = self.slots
        while blocks // 4 * THREADS >= max(slots, 1):
            blocks //= 4
        return self._replace(slots=blocks)


def extent_of(run: GpuRun) -> Extent:
    """The extent of a run, rounded up by at most an eighth so that other seeds share its graphs."""
    w, tables = run.world, 2 * int(run.world.kinds.total)
    threads = (
        *(len(w.body.person), w.probes.total, w.groups.total),
        max(int(w.ways.total), int(w.openings.total)),
        *(tables * int(w.ways.inner), w.gates.total, w.sources.candidates, w.sources.total),
        max(int(w.points.total), len(w.activity.guests)),
    )
    blocks = [-(-int(count) // THREADS) for count in threads]
    blocks += [len(run.counts.tile), tables * int(w.goals.total) if w.ways.inner else 0]
    blocks += [int(run.film.every > 0)]
    units = [1 << max(count.bit_length() - 4, 0) for count in blocks]
    return Extent._make(-(-count // unit) * unit for count, unit in zip(blocks, units, strict=True))


class Rows:
    """Queues work for the rows, and never waits for the GPU.

    The caller keeps the runs' buffers alive.
    """

    def __init__(self, device: Device, count: int) -> None:
        self._device, self._kernels = device, device.compile(SOURCE)
        self._runs = device.zeros(VIEWS * count, struct_type(GpuRun))
        self.clocks = device.zeros((count, CLOCK), np.int32)  # zeros: the row is idle
        self._patterns: dict[tuple[int, ...], int] = {}
        self._graphs: OrderedDict[tuple, CudaGraph] = OrderedDict()

    def load(self, row: int, run: GpuRun) -> None:
        """Puts a run into a row. `run` must hold device buffers in the place of its arrays."""
        structs = np.repeat(as_struct(run), VIEWS)
        parts = structs["world"][0].copy()
        for view, names in enumerate(_ORDERS):
            for name, origin in names:
                structs["world"][name][view] = parts[origin]
        self._device.write_later(self._runs[VIEWS * row : VIEWS * (row + 1)], structs)

    def set_clock(self, row: int, world: World, step: int, last: int) -> None:
        """Sets the row to go on with step number `step`, and to stop before number `last`."""
        clock = np.zeros((1, CLOCK), np.int32)
        clock[0, [CLOCK_STEP, CLOCK_LAST]] = step, last
        clock[0, [CLOCK_PATTERN, CLOCK_SLOTS]] = self.pattern_of(world), len(world.body.person)
        self._device.write_later(self.clocks[row : row + 1], clock)

    def pattern_of(self, world: World) -> int:
        """A number for the world's `schedule.pattern`."""
        return self._patterns.setdefault(schedule.pattern(world), len(self._patterns))

    def launch(
        self, row: int, world: World, launches: list[schedule.Launch], extent: Extent
    ) -> None:
        """Queues phases that take no step, for one row."""
        runs, clocks = self._runs[VIEWS * row :], self.clocks[row:]
        for phase, view, since in launches:
            at = _moment(clocks, self.pattern_of(world), view, since, -1)
            self._queue(phase, runs, at, extent, 1)

    def advance(self, rows: int, world: World, step: int, steps: int, extent: Extent) -> None:
        """Queues steps as one graph, for those of the first `rows` that have `world`'s pattern.

        Their clocks must show `step`, or differ from it by whole cycles.
        """
        periods, pattern, graphs = world.schedule, self.pattern_of(world), self._graphs
        start = (schedule.view_at(periods, step), step % int(periods.update))
        key = (pattern, start, steps, rows, extent)

        def take_steps() -> None:
            for phase, view, since in schedule.step_launches(world, step, steps):
                during = since - (phase in schedule.AFTER_A_STEP)
                at = _moment(self.clocks, pattern, view, since, during)
                self._queue(phase, self._runs, at, extent, rows)
            at = _moment(self.clocks, pattern, 0, steps, 0)
            self._device.launch(self._kernels["tick"], 1, 1, at, rows=rows)

        if key not in graphs:
            if len(graphs) == MAX_GRAPHS:  # the least recently used one makes room
                graphs.popitem(last=False)
            graphs[key] = self._device.record(take_steps)
        graphs.move_to_end(key)
        self._device.replay(graphs[key])

    def _queue(self, phase: int, runs: Buffer, at: Moment, extent: Extent, rows: int) -> None:
        for name, blocks, threads in _kernels(extent)[phase]:
            self._device.launch(self._kernels[name], blocks, threads, runs, at, rows=rows)


# For each view, the pairs (name of a part of the world, name of the part that takes its place).
_ORDERS = [
    [pair for pair in zip(World._fields, view, strict=True) if pair[0] != pair[1]]
    for view in buffer_views(World._make(World._fields))
]


def _moment(clocks: Buffer, *numbers: int) -> Moment:
    return Moment._make([clocks, *numbers])


@functools.lru_cache(maxsize=16)
def _kernels(extent: Extent) -> dict[int, list[tuple[str, int, int]]]:
    """The kernels of each phase, with their blocks and threads."""
    slots, tiles = extent.slots, extent.tiles
    return {
        schedule.FIND_BINS: [("find_bins", slots, THREADS)],
        schedule.FIND_PLACES: [
            ("sum_tiles", tiles - 1, SCAN_THREADS),
            ("scan_tiles", tiles, SCAN_THREADS),
            ("list_bins", slots, THREADS),
        ],
        schedule.REORDER: [("reorder", slots, THREADS)],
        schedule.OBSERVE: [
            ("observe_all", slots, THREADS),
            ("measure_density", extent.patches, THREADS),
        ],
        schedule.SERVE: [("serve_all", extent.points, THREADS)],
        schedule.MOVE_CARS: [("move_cars", 1, 1)],
        schedule.FOLLOW: [("follow_all", extent.groups + slots, THREADS)],
        schedule.ASSESS: [("assess_all", max(extent.groups, extent.ways), THREADS)],
        schedule.LOOK_AHEAD: [("look_ahead_all", slots, THREADS)],
        schedule.TIME_LINKS: [("time_links", extent.ways, THREADS)],
        schedule.SPREAD_COSTS: [("spread_costs", extent.columns, SWEEP_THREADS)],
        schedule.FIND_BEST: [("find_best", extent.costs, THREADS)],
        schedule.CHOOSE: [("choose", extent.groups + slots, THREADS)],
        schedule.STEER: [("film", extent.filmed * slots, THREADS), ("steer", slots, THREADS)],
        schedule.STEP: [("step", slots, THREADS)],
        schedule.METER: [("meter", extent.gates, THREADS)],
        schedule.OFFER: [("offer", extent.candidates, THREADS)],
        schedule.ENTER: [("enter", extent.candidates, THREADS)],
        schedule.REFILL: [("refill", extent.sources, THREADS)],
        schedule.CONCLUDE: [("conclude", 1, 1)],
    }
