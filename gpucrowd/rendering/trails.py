"""The paths that people have just walked."""

import math

import numpy as np

from gpucrowd.rendering import palette
from gpucrowd.rendering.colouring import Colouring
from gpucrowd.rendering.playback import CrowdSnapshot, Playback
from gpucrowd.rendering.storeys import Arrangement

MAX_SEGMENTS = 200_000  # past this, only every k-th person leaves a trail
_SPACING = 0.4  # s between the points of a trail, where frames are that close
_ABOVE_FLOOR = 0.12  # m: clear of the treads


class TrailLines:
    def __init__(
        self, playback: Playback, colouring: Colouring, arrangement: Arrangement, seconds: float
    ) -> None:
        self._playback, self._colouring, self._arrangement = playback, colouring, arrangement
        self._seconds, fps = seconds, playback.run.fps
        self._stride = max(round(_SPACING * fps), 1)
        people = len(playback.run.people)
        segments = people * (seconds * fps / self._stride + 1)
        self._every = max(math.ceil(segments / MAX_SEGMENTS), 1)
        self._count = math.ceil(people / self._every)
        self._cache: dict[int, np.ndarray] = {}

    def lines(
        self, now: CrowdSnapshot, colours: np.ndarray, shown: np.ndarray, offset: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The trails on the floors `shown`: line ends, and colours that fade, both (n, 2, 3)."""
        fps, stride = self._playback.run.fps, self._stride
        first = math.ceil(max(now.time - self._seconds, 0) * fps / stride) * stride
        wanted = range(first, math.ceil(now.time * fps - 1e-6), stride)
        self._cache = {k: self._cache[k] if k in self._cache else self._read(k) for k in wanted}
        points = np.stack([*self._cache.values(), self._points(now, colours)])
        age = (now.time - np.array([*wanted, now.time * fps]) / fps) / self._seconds
        points[..., 3:6] += (0.15 + 0.7 * age)[:, None, None] * (palette.FLOOR - points[..., 3:6])
        ends = np.stack([points[:-1], points[1:]], axis=2).reshape(-1, 2, points.shape[-1])
        ends = ends[(ends[..., 6] >= 0).all(axis=1)]
        floors = ends[..., 6].astype(np.intp)
        unbroken = (offset[floors[:, 0]] == offset[floors[:, 1]]).all(axis=1)
        rows = unbroken & shown[floors].all(axis=1)
        return ends[rows, :, :3] + offset[floors[rows]], ends[rows, :, 3:6]

    def _read(self, index: int) -> np.ndarray:
        snapshot = self._playback.read_frame(index)
        return self._points(snapshot, self._colouring.colours(snapshot))

    def _points(self, snapshot: CrowdSnapshot, colours: np.ndarray) -> np.ndarray:
        """A row for each trail: x, y, z, red, green, blue, and the floor (-1 off the plan)."""
        arrangement, rows = self._arrangement, snapshot.person % self._every == 0
        floor = arrangement.host_floors(snapshot.floor[rows], snapshot.position[rows, 2])
        place = arrangement.place(floor, snapshot.position[rows]) + np.array([0, 0, _ABOVE_FLOOR])
        points = np.full((self._count, 7), -1, np.float32)
        points[snapshot.person[rows] // self._every] = np.column_stack(
            [place, colours[rows], floor]
        )
        return points
