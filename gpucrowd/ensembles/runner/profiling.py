"""Measures how a job's wall time divides between set-up, steps and the host, for `bench`."""

import functools
import os
import threading
from collections.abc import Callable, Iterable, Sequence
from time import perf_counter
from typing import Any, Literal, NamedTuple

from gpucrowd.engine.backends import Stepper
from gpucrowd.simulation import Simulation


class TimeSpan(NamedTuple):
    """An interval in which a worker was busy with one part of a run, by that worker's own clock."""

    worker: int
    part: Literal["setup", "steps"]
    began: float
    ended: float


def since(began: float, part: Literal["setup", "steps"]) -> TimeSpan:
    """Returns this process's span from the time `began` until now."""
    return TimeSpan(os.getpid(), part, began, perf_counter())


def split(whole: float, spans: Sequence[TimeSpan]) -> dict[str, float]:
    """Divides `whole` seconds into set-up, steps and host, as the mean over the workers.

    Set-up counts only while the same worker takes no steps. All other time counts as "host".
    """
    workers = {span.worker for span in spans}
    busy = steps = 0.0
    for worker in workers:
        own = [span for span in spans if span.worker == worker]
        busy += _length_of_union(own) / len(workers)
        steps += _length_of_union(span for span in own if span.part == "steps") / len(workers)
    return {"whole": whole, "setup": busy - steps, "steps": steps, "host": whole - busy}


def profiled(make: Callable[[], Simulation]) -> tuple[Simulation, Callable[[], list[TimeSpan]]]:
    """Returns the simulation from `make`, and a function that gives its spans once it has run."""
    began = perf_counter()
    simulation = make()
    setup = since(began, "setup")
    stepper: Any = _TimedStepper(simulation._engine._stepper)
    simulation._engine._stepper = stepper
    # The steps alternate with the host's work. Only their sum matters, so they are one span.
    return simulation, lambda: [
        setup,
        TimeSpan(setup.worker, "steps", setup.ended, setup.ended + stepper.seconds),
    ]


class _TimedStepper:
    """Wraps a stepper, to add up the time that this thread spends on steps or waits for them."""

    def __init__(self, stepper: Stepper) -> None:
        self._stepper, self._thread, self.seconds = stepper, threading.get_ident(), 0.0

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stepper, name)

    def advance(self, *arguments: Any) -> None:
        self._timed(self._stepper.advance, *arguments)

    def read_later(self, *arguments: Any) -> Callable[[], Any]:
        return functools.partial(self._timed, self._stepper.read_later(*arguments))

    def _timed(self, work: Callable[..., Any], *arguments: Any) -> Any:
        began = perf_counter()
        value = work(*arguments)
        if threading.get_ident() == self._thread:
            self.seconds += perf_counter() - began
        return value


def _length_of_union(spans: Iterable[TimeSpan]) -> float:
    """Returns the seconds that at least one of the spans covers."""
    total, reached = 0.0, float("-inf")
    for span in sorted(spans, key=lambda span: span.began):
        total += max(span.ended - max(span.began, reached), 0)
        reached = max(reached, span.ended)
    return total
