"""How long the people ahead will hold someone up, on the way to one exit."""

import numpy as np
from numpy.typing import NDArray

from gpucrowd.engine.state import WAITING_SPEED
from gpucrowd.scene.plan import Exit

SPECIFIC_FLOW = 1.5  # people/(m s) that an exit is expected to pass
STRETCH = 2.0  # m of route over which speeds are averaged
SMALLEST_JAM = 4  # people in a stretch
LEAST_FLOW = 0.3  # people/s: a jam that stands still is expected to move on like this


class Queue:
    """Those bound for an exit: their `way` to it, and how fast that shrinks.

    `progress` is NaN for those who have not set off.
    """

    def __init__(self, exit: Exit, time: float, way: NDArray, progress: NDArray) -> None:
        self.shut_for, self._way = exit.opens_after(time) - time, np.sort(way)
        self._flow = min(exit.max_flow, SPECIFIC_FLOW * exit.width)
        seen = np.isfinite(way) & np.isfinite(progress) & (self.shut_for == 0)
        seen &= way >= STRETCH  # the exit's own flow is known, and a halt there soon passes
        stretch = (way[seen] / STRETCH).astype(np.intp)
        count, summed = np.bincount(stretch), np.bincount(stretch, progress[seen])
        jammed = (count >= SMALLEST_JAM) & (summed < WAITING_SPEED * count)
        seconds = jammed * count / np.maximum(summed / STRETCH, LEAST_FLOW)
        self._in_jams = np.concatenate([[0], np.cumsum(seconds)])

    def seconds(self, way: NDArray, speed: NDArray) -> NDArray:
        """The time to get out: held up by the exit itself, or by jams at doorways or on stairs."""
        at_the_exit = self.shut_for + np.searchsorted(self._way, way) / self._flow
        in_jams = np.interp(way / STRETCH, np.arange(len(self._in_jams)), self._in_jams)
        return np.maximum(at_the_exit, way / speed + in_jams)
