"""The paths that people have just walked."""

import math

import numpy as np

from gpucrowd.rendering import palette
from gpucrowd.rendering.colouring import Colouring
from gpucrowd.rendering.playback import Moment, Playback
from gpucrowd.rendering.storeys import Arrangement

MOST_SEGMENTS = 200_000  # past this, only every k-th person leaves a trail
_SPACING = 0.4  # s between the points of a trail, where frames are that close
_ABOVE_FLOOR = 0.12  # m: clear of the treads


class Trails:
    def __init__(
        self, playback: Playback, colouring: Colouring, arrangement: Arrangement, seconds: float
    ) -> None:
        self._playback, self._colouring, self._arrangement = playback, colouring, arrangement
        self._seconds, fps = seconds, playback.run.fps
        self._stride = max(round(_SPACING * fps), 1)
        people = len(playback.run.people)
        segments = people * (seconds * fps / self._stride + 1)
        self._every = max(math.ceil(segments / MOST_SEGMENTS), 1)
        self._count = math.ceil(people / self._every)
        self._kept: dict[int, np.ndarray] = {}

    def lines(
        self, now: Moment, colours: np.ndarray, shown: np.ndarray, offset: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Ends and colours (n, 2, 3), fading with age, on the floors `shown`."""
        fps, stride = self._playback.run.fps, self._stride
        first = math.ceil(max(now.time - self._seconds, 0) * fps / stride) * stride
        wanted = range(first, math.ceil(now.time * fps - 1e-6), stride)
        self._kept = {k: self._kept[k] if k in self._kept else self._read(k) for k in wanted}
        points = np.stack([*self._kept.values(), self._points(now, colours)])
        age = (now.time - np.array([*wanted, now.time * fps]) / fps) / self._seconds
        points[..., 3:6] += (0.15 + 0.7 * age)[:, None, None] * (palette.FLOOR - points[..., 3:6])
        ends = np.stack([points[:-1], points[1:]], axis=2).reshape(-1, 2, points.shape[-1])
        ends = ends[(ends[..., 6] >= 0).all(axis=1)]
        floors = ends[..., 6].astype(np.intp)
        unbroken = (offset[floors[:, 0]] == offset[floors[:, 1]]).all(axis=1)
        rows = unbroken & shown[floors].all(axis=1)
        return ends[rows, :, :3] + offset[floors[rows]], ends[rows, :, 3:6]

    def _read(self, index: int) -> np.ndarray:
        moment = self._playback.snapshot(index)
        return self._points(moment, self._colouring.colours(moment))

    def _points(self, moment: Moment, colours: np.ndarray) -> np.ndarray:
        """Position, colour and floor, which is -1 for those not on the plan."""
        arrangement, rows = self._arrangement, moment.person % self._every == 0
        floor = arrangement.hosts(moment.floor[rows], moment.position[rows, 2])
        place = arrangement.place(floor, moment.position[rows]) + np.array([0, 0, _ABOVE_FLOOR])
        points = np.full((self._count, 7), -1, np.float32)
        points[moment.person[rows] // self._every] = np.column_stack([place, colours[rows], floor])
        return points
