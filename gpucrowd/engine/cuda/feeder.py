"""A thread that takes runs from other threads, and feeds them to a GPU's `Batch` as they fit."""

import collections
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import NamedTuple

from gpucrowd.cuda.device import Device
from gpucrowd.engine.cuda.batch import Batch
from gpucrowd.engine.cuda.memory import Parcel, Routes
from gpucrowd.engine.readout import Readout
from gpucrowd.errors import GpucrowdError

THREAD_NAME = "gpucrowd-feeder"
IDLE_SECONDS = 30.0  # after this long without a run, the GPU's memory is freed


class RunHandle(NamedTuple):
    """Tells when a submitted run has started and ended. A run that fails counts as both.

    The result of `ended` is a function that waits for the run's `Readout`.
    """

    started: threading.Event
    ended: Future[Callable[[], Readout]]


class Feeder:
    """Owns the device until it is closed, and starts runs in the order in which they come."""

    def __init__(self, device: Device) -> None:
        self._device = device
        self._waiting: collections.deque[tuple[RunHandle, Parcel, Routes]] = collections.deque()
        self._open: set[RunHandle] = set()  # the runs that are waiting or running
        self._changed = threading.Condition()
        self._stop: BaseException | None = None  # why no more runs are taken
        self._thread = threading.Thread(target=self._work, name=THREAD_NAME, daemon=True)
        self._thread.start()

    def submit(self, parcel: Parcel, routes: Routes) -> RunHandle:
        """Queues a run. Any thread may call this."""
        handle = RunHandle(threading.Event(), Future())
        with self._changed:
            self.check()
            self._open.add(handle)
            self._waiting.append((handle, parcel, routes))
            self._changed.notify()
        return handle

    def check(self) -> None:
        """Raises the error that stopped the feeder, if it has stopped."""
        if self._stop:
            raise self._stop

    def close(self) -> None:
        """Stops the thread. The runs that have not ended fail."""
        with self._changed:
            self._stop = self._stop or GpucrowdError("the runs on the GPU were stopped")
            self._changed.notify()
        self._thread.join()

    def _work(self) -> None:
        try:
            while not self._stop:
                self._feed(Batch(self._device))
                self._await_a_run(None)
        except BaseException as error:  # it is passed on to every open handle
            self._stop = error
        with self._changed:
            for handle in list(self._open):
                self._fail(handle, self._stop)

    def _feed(self, batch: Batch[RunHandle]) -> None:
        """Advances the batch until the feeder stops, or has had no run for IDLE_SECONDS."""
        while not self._stop and (len(batch) or self._await_a_run(IDLE_SECONDS)):
            self._admit(batch)
            for handle, readout in batch.advance():
                self._open.remove(handle)
                handle.ended.set_result(readout)
        self._device.synchronize()  # before the batch's memory is freed

    def _admit(self, batch: Batch[RunHandle]) -> None:
        """Moves waiting runs into the batch, until it is full."""
        for _ in range(len(self._waiting)):  # runs submitted meanwhile wait for the next call
            handle, parcel, routes = self._waiting[0]
            try:
                if not batch.add(handle, parcel, routes):
                    return
            except GpucrowdError as error:
                self._fail(handle, error)
            self._waiting.popleft()
            handle.started.set()

    def _await_a_run(self, seconds: float | None) -> bool:
        """Waits until a run is submitted or the feeder stops. Returns whether a run is waiting."""
        with self._changed:
            self._changed.wait_for(lambda: self._waiting or self._stop, seconds)
            return bool(self._waiting)

    def _fail(self, handle: RunHandle, error: BaseException | None) -> None:
        self._open.remove(handle)
        handle.ended.set_exception(error)
        handle.started.set()
