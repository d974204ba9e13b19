"""The thread that keeps a GPU's batch full, with the runs that other threads bring."""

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
IDLE_SECONDS = 30.0  # without a run, after which the GPU's memory is given back


class Ticket(NamedTuple):
    """Tells when a submitted run has started and ended. Both are also set if it fails."""

    started: threading.Event
    ended: Future[Callable[[], Readout]]


class Feeder:
    """Owns the device until it is closed, and starts runs in the order in which they come."""

    def __init__(self, device: Device) -> None:
        self._device = device
        self._waiting: collections.deque[tuple[Ticket, Parcel, Routes]] = collections.deque()
        self._open: set[Ticket] = set()  # waiting or running
        self._changed = threading.Condition()
        self._stop: BaseException | None = None  # why no more runs are taken
        self._thread = threading.Thread(target=self._work, name=THREAD_NAME, daemon=True)
        self._thread.start()

    def submit(self, parcel: Parcel, routes: Routes) -> Ticket:
        ticket = Ticket(threading.Event(), Future())
        with self._changed:
            self.check()
            self._open.add(ticket)
            self._waiting.append((ticket, parcel, routes))
            self._changed.notify()
        return ticket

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
        except BaseException as error:  # it is passed on to every open ticket
            self._stop = error
        with self._changed:
            for ticket in list(self._open):
                self._fail(ticket, self._stop)

    def _feed(self, batch: Batch[Ticket]) -> None:
        while not self._stop and (len(batch) or self._await_a_run(IDLE_SECONDS)):
            self._admit(batch)
            for ticket, readout in batch.advance():
                self._open.remove(ticket)
                ticket.ended.set_result(readout)
        self._device.synchronize()  # before the batch's memory is freed

    def _admit(self, batch: Batch[Ticket]) -> None:
        for _ in range(len(self._waiting)):  # later runs must not hold up the steps
            ticket, parcel, routes = self._waiting[0]
            try:
                if not batch.add(ticket, parcel, routes):
                    return
            except GpucrowdError as error:
                self._fail(ticket, error)
            self._waiting.popleft()
            ticket.started.set()

    def _await_a_run(self, seconds: float | None) -> bool:
        with self._changed:
            self._changed.wait_for(lambda: self._waiting or self._stop, seconds)
            return bool(self._waiting)

    def _fail(self, ticket: Ticket, error: BaseException | None) -> None:
        self._open.remove(ticket)
        ticket.ended.set_exception(error)
        ticket.started.set()
