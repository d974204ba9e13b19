"""Runs many simulations on one GPU, in the same launches. A new run starts when one ends."""

import functools
from collections.abc import Callable
from typing import Generic, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from gpucrowd.cuda.arguments import Buffer
from gpucrowd.cuda.device import Device, Download
from gpucrowd.engine import schedule
from gpucrowd.engine.cuda.film import film_arrays
from gpucrowd.engine.cuda.memory import Parcel, Routes, refusal, size_of, unpack
from gpucrowd.engine.cuda.module import CLOCK_LAST, CLOCK_SLOTS, CLOCK_STEP, GpuRun
from gpucrowd.engine.cuda.rows import Extent, Rows, extent_of
from gpucrowd.engine.readout import Readout, outcome_arrays
from gpucrowd.engine.state import buffer_views

Tag = TypeVar("Tag")

MAX_ROWS = 1024
# A batch is full once it has this many people for each thread that the GPU can hold. The number is
# above one because crowds thin out as a run goes on.
PEOPLE_FOR_A_THREAD = 4
HEADROOM = 1.05  # a row's memory is oversized by this factor, so that seeds with more groups fit
SPARE_SHARE = 1 / 8  # the share of free memory that is left for graphs, downloads and others


class _Occupant(NamedTuple, Generic[Tag]):
    """The run that occupies a row."""

    tag: Tag
    run: GpuRun
    routes: str  # the key of its Routes


class Batch(Generic[Tag]):
    """The runs that are on a GPU at one time, each in a *row* of the launches.

    The runs may differ in anything. Those with the same `schedule.pattern` share launches. Each has
    a *tag*, by which the caller knows it. Freeing memory waits for the GPU. So a row keeps its
    block of memory for its next run, and the `Routes` stay on the GPU too, until memory runs short.
    """

    def __init__(self, device: Device) -> None:
        self._device, self._rows = device, Rows(device, MAX_ROWS)
        self._spare = SPARE_SHARE * device.free_memory()
        self._routes: dict[str, tuple[tuple, ...]] = {}
        self._blocks: dict[int, Buffer] = {}
        self._outgrown: list[Buffer] = []
        self._occupants: dict[int, _Occupant[Tag]] = {}
        # The pending download of the clocks, and which rows had a run when it was queued.
        self._poll: tuple[Download, NDArray] | None = None
        # By row:
        self._pattern = np.full(MAX_ROWS, -1)  # -1: empty
        self._extent = np.zeros((MAX_ROWS, len(Extent._fields)), np.int64)
        self._people = np.zeros(MAX_ROWS, np.int64)
        self._slots = np.zeros(MAX_ROWS, np.int64)  # an upper bound, until the next poll
        self._influx = np.zeros(MAX_ROWS, np.int64)  # the most slots added between two polls

    def __len__(self) -> int:
        return len(self._occupants)

    def add(self, tag: Tag, parcel: Parcel, routes: Routes) -> bool:
        """Starts the run, or returns False if the card is full.

        A run that cannot fit even alone is an error.
        """
        if parcel.routes != routes.key:
            raise ValueError("the run was packed for other routes")
        full = self._people.sum() >= PEOPLE_FOR_A_THREAD * self._device.threads
        row = int(np.argmax(self._pattern < 0))
        if full or len(self) == MAX_ROWS or not self._make_room(row, parcel, routes):
            return False
        run = unpack(parcel, self._routes[routes.key], self._blocks[row], self._device)
        world, extent = run.world, extent_of(run)
        self._rows.load(row, run)
        self._rows.set_clock(row, world, 0, parcel.last)
        launches = schedule.route_launches(world.schedule, 0) + schedule.first_entry(world)
        self._rows.launch(row, world, launches, extent)

        self._occupants[row] = _Occupant(tag, run, routes.key)
        self._pattern[row], self._extent[row] = self._rows.pattern_of(world), extent
        self._people[row], self._slots[row] = parcel.people, len(world.body.person)
        updates = schedule.poll_steps(world) // int(world.schedule.update)
        self._influx[row] = updates * int(world.sources.candidates)
        return True

    def advance(self) -> list[tuple[Tag, Callable[[], Readout]]]:
        """Queues `schedule.poll_steps` steps of each run, then waits for the previous call's steps.

        The GPU thus always has work, and never waits for the host. Returns the tags of the runs
        that had ended by the previous call's last step, each with a function that fetches its
        results in any thread.
        """
        taken = self._pattern >= 0
        for pattern in np.unique(self._pattern[taken]):
            rows = np.flatnonzero(self._pattern == pattern)
            world = self._occupants[int(rows[0])].run.world
            extent = Extent._make(self._extent[rows].max(axis=0).tolist())
            extent = extent.narrowed(int(self._slots[rows].max()))
            count = min(1 << int(rows[-1]).bit_length(), MAX_ROWS)  # rounded, so graphs are few
            cycle = int(world.schedule.cycle)
            for _ in range(schedule.poll_steps(world) // cycle):
                self._rows.advance(count, world, 0, cycle, extent)
        earlier, self._poll = self._poll, (self._device.download_later(self._rows.clocks), taken)
        if earlier is None:
            return []
        (clocks,), seen = earlier[0].wait(), earlier[1]
        # These clocks are one poll old, and the bound must hold until the end of the next poll.
        self._slots[seen] = clocks[seen, CLOCK_SLOTS] + 2 * self._influx[seen]
        ended = np.flatnonzero(seen & (clocks[:, CLOCK_STEP] >= clocks[:, CLOCK_LAST]))
        taken[ended] = False
        return [self._collect(row, clocks[row]) for row in ended.tolist()]

    def _collect(self, row: int, clock: NDArray) -> tuple[Tag, Callable[[], Readout]]:
        """Empties the row of a run that has ended, and starts to download its results."""
        (tag, run, _), steps = self._occupants.pop(row), int(clock[CLOCK_STEP])
        self._pattern[row], self._people[row] = -1, 0
        world = buffer_views(run.world)[schedule.view_at(run.world.schedule, steps)]
        arrays = outcome_arrays(world, int(clock[CLOCK_SLOTS]))
        film = film_arrays(run.film, steps, int(world.tally.people))
        download = self._device.download_later(*arrays, *film)
        return tag, functools.partial(_readout, steps, download, len(arrays))

    def _make_room(self, row: int, parcel: Parcel, routes: Routes) -> bool:
        """Allocates the row's block and uploads the routes, if needed. Returns whether they fit."""
        device, size = self._device, round(HEADROOM * parcel.size)
        new_routes = routes.key not in self._routes
        new_block = len(self._blocks.get(row, ())) < parcel.size
        if not (new_routes or new_block):
            return True
        need = new_routes * size_of(routes.parts) + new_block * size
        if need + self._spare > device.free_memory():
            self._free_unused(routes.key)
            new_block, need = True, new_routes * size_of(routes.parts) + size
            if self._occupants and need + self._spare > device.free_memory():
                return False
            if need > device.free_memory():
                raise refusal(parcel.people, need, size_of(routes.parts), device)
        if new_routes:
            self._routes[routes.key] = tuple(map(device.upload_record, routes.parts))
        if new_block:
            if row in self._blocks:
                self._outgrown.append(self._blocks[row])
            self._blocks[row] = device.empty(size, np.uint8)
        return True

    def _free_unused(self, kept: str) -> None:
        """Frees the blocks and routes that no run uses, but for the routes with the key `kept`."""
        used = {kept, *(each.routes for each in self._occupants.values())}
        routes, rows = self._routes.keys() - used, self._blocks.keys() - self._occupants.keys()
        if routes or rows or self._outgrown:
            self._device.synchronize()  # the last results may still be read from them
            self._routes = {key: self._routes[key] for key in self._routes.keys() - routes}
            self._blocks, self._outgrown = {row: self._blocks[row] for row in self._occupants}, []


def _readout(steps: int, download: Download, before_the_film: int) -> Readout:
    arrays = download.wait()
    return Readout(steps, arrays[:before_the_film], arrays[before_the_film:])
