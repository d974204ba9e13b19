"""Where the camera stands, and where that puts a point in the picture."""

import dataclasses
import functools
import math
from dataclasses import dataclass

import numpy as np

VIEW_ANGLE = 26.0  # degrees, from the bottom of the picture to its top
STACKED_ANGLE = 5.0  # so narrow that the highest storey is seen from above as the lowest is


@dataclass(frozen=True)
class Lens:
    """A camera that looks at `target`. `span` is the picture's height there, in metres."""

    target: np.ndarray
    azimuth: float
    tilt: float  # at 90 the projection is parallel
    span: float
    size: tuple[int, int]  # in pixels
    angle: float = VIEW_ANGLE

    @property
    def parallel(self) -> bool:
        return self.tilt == 90

    @property
    def distance(self) -> float:
        return self.span / 2 / math.tan(math.radians(self.angle / 2))

    @property
    def taper(self) -> float:
        """The metres by which the picture's height shrinks with each metre towards the eye."""
        return 0.0 if self.parallel else self.span / self.distance

    @functools.cached_property
    def axes(self) -> np.ndarray:
        """Rows: right, up, and back towards the camera."""
        turn, tilt = math.radians(self.azimuth), math.radians(self.tilt)
        right = np.array([math.cos(turn), math.sin(turn), 0])
        back = np.array([right[1] * math.cos(tilt), -right[0] * math.cos(tilt), math.sin(tilt)])
        return np.array([right, np.cross(back, right), back])

    @property
    def eye(self) -> np.ndarray:
        return self.target + self.distance * self.axes[2]

    def project(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Pixels (n, 2) from the top left, and pixels a metre there (negative behind the eye)."""
        x, y, z = self.axes @ points.T - (self.axes @ self.target)[:, None]
        scale = np.full(len(points), self.size[1] / self.span)
        if not self.parallel:
            with np.errstate(divide="ignore"):
                scale *= self.distance / (self.distance - z)
        return np.array([self.size[0] / 2 + x * scale, self.size[1] / 2 - y * scale]).T, scale

    def turned(self, right: float, up: float) -> "Lens":
        tilt = self.tilt if self.parallel else min(max(self.tilt + up, 5), 89)
        return dataclasses.replace(self, azimuth=self.azimuth + right, tilt=tilt)
