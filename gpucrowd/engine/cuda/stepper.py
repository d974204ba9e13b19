"""One run on a GPU. Steps are replayed as graphs, and `advance` never waits for them."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from gpucrowd.cuda.arguments import Buffer
from gpucrowd.cuda.device import Device
from gpucrowd.engine import schedule
from gpucrowd.engine.cuda.memory import refusal, run_of, size_of
from gpucrowd.engine.cuda.module import CLOCK_STEP
from gpucrowd.engine.cuda.rows import Rows, extent_of
from gpucrowd.engine.state import World, buffer_views


class CudaStepper:
    """The `backends.Stepper` for a GPU."""

    def __init__(self, world: World, device: Device) -> None:
        self._device, run = device, run_of(world)
        if (need := size_of(run)) > device.free_memory():
            raise refusal(
                int(world.tally.people), need, size_of((world.paths, world.costs)), device
            )
        self._rows, self._run = Rows(device, 1), device.upload_record(run)
        self._rows.load(0, self._run)
        self.worlds, self._extent = buffer_views(self._run.world), extent_of(run)
        self.poll_steps = schedule.poll_steps(world)
        self._step = -1  # what the clock will show once the queued work is done, unless it stops

    def launch(self, launches: list[schedule.Launch], step: int, slots: int) -> None:
        self._set_clock(step)
        self._rows.launch(0, self.worlds[0], launches, self._extent.narrowed(slots))

    def advance(self, step: int, steps: int, slots: int) -> None:
        if step != self._step:
            self._set_clock(step)
        world, last = self.worlds[0], step + steps
        update, cycle = int(world.schedule.update), int(world.schedule.cycle)
        while self._step < last:
            batch = min(last - self._step, update - self._step % update)
            if self._step % cycle == 0 and last - self._step >= cycle:
                batch = cycle
            # The sources' candidates may enter just before each update.
            slots += int(world.sources.candidates) * ((self._step % update + batch) // update)
            self._rows.advance(1, world, self._step, batch, self._extent.narrowed(slots))
            self._step += batch

    def read(self, array: Buffer, count: int | None = None) -> NDArray:
        return self._device.download(array, count)

    def read_later(
        self, arrays: Sequence[Buffer], step: int
    ) -> Callable[[], tuple[int, list[NDArray]]]:
        download = self._device.download_later(self._rows.clocks, *arrays)

        def wait() -> tuple[int, list[NDArray]]:
            clocks, *copies = download.wait()
            return int(clocks[0, CLOCK_STEP]), copies

        return wait

    def write(self, array: Buffer, values: NDArray, at: int = 0) -> None:
        self._device.write(array, np.asarray(values, array.dtype), at)

    def _set_clock(self, step: int) -> None:
        self._rows.set_clock(0, self.worlds[0], step, schedule.NEVER)
        self._step = step
