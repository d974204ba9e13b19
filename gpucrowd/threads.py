"""Runs independent jobs on threads. That pays, as numba, shapely and most of numpy free the GIL."""

import os
import threading
from collections.abc import Callable, Iterable
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


def thread_count() -> int:
    """NUMBA_NUM_THREADS, or else the cores that this process may use. It does not load numba."""
    setting = os.environ.get("NUMBA_NUM_THREADS", "")
    if setting.isdecimal():
        return max(int(setting), 1)
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def in_threads(
    function: Callable[[Item], Result], items: Iterable[Item], most: int = 4
) -> list[Result]:
    """`[function(item) for item in items]` on up to `most` threads, the caller's among them.

    It raises the error that the plain loop would raise, and leaves no thread behind. The caller
    takes the first item. Jobs that hold the GIL for part of their time gain nothing beyond a few
    threads.
    """
    jobs = list(items)
    results: dict[int, Result] = {}
    errors: dict[int, BaseException] = {}
    numbers = iter(range(len(jobs)))  # shared: each thread takes the next

    def work(number: int | None) -> None:
        while number is not None:
            try:
                results[number] = function(jobs[number])
            except BaseException as error:
                errors[number] = error
            number = None if errors else next(numbers, None)

    first, count = next(numbers, None), min(thread_count(), most, len(jobs))
    others = [  # as daemons, so that a second Ctrl-C need not wait for them
        threading.Thread(target=lambda: work(next(numbers, None)), daemon=True)
        for _ in range(count - 1)
    ]
    for thread in others:
        thread.start()
    work(first)
    for thread in others:
        thread.join()
    if errors:
        raise errors[min(errors)]
    return [results[number] for number in range(len(jobs))]
