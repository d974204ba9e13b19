"""The camera, and the projection of points into its picture."""

import dataclasses
import functools
import math
from dataclasses import dataclass

import numpy as np

VIEW_ANGLE = 26.0  # degrees, from the bottom of the picture to its top
# For stacked storeys: with so narrow an angle, the highest is seen from above like the lowest.
STACKED_ANGLE = 5.0


@dataclass(frozen=True)
class Camera:
    """A camera that looks at `target`. `span` is the picture's height there, in metres."""

    target: np.ndarray
    azimuth: float  # degrees: 0 looks along +y, and 90 along −x
    tilt: float  # degrees above the horizon; at 90 the projection is parallel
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
        """How many metres less the picture spans for each metre nearer to the eye."""
        return 0.0 if self.parallel else self.span / self.distance

    @functools.cached_property
    def axes(self) -> np.ndarray:
        """Unit vectors as rows: right, up, and back towards the camera."""
        turn, tilt = math.radians(self.azimuth), math.radians(self.tilt)
        right = np.array([math.cos(turn), math.sin(turn), 0])
        back = np.array([right[1] * math.cos(tilt), -right[0] * math.cos(tilt), math.sin(tilt)])
        return np.array([right, np.cross(back, right), back])

    @property
    def eye(self) -> np.ndarray:
        return self.target + self.distance * self.axes[2]

    def viewpoint(self, point: np.ndarray) -> np.ndarray:
        """Where `point` is seen from: the eye or, in a parallel projection, far along the axis."""
        return point + 1e4 * self.axes[2] if self.parallel else self.eye

    def project(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The points' pixels (n, 2) from the top left, and the scale (n,) at each.

        The scale is in pixels per metre, and is negative behind the eye.
        """
        x, y, z = self.axes @ points.T - (self.axes @ self.target)[:, None]
        scale = np.full(len(points), self.size[1] / self.span)
        if not self.parallel:
            with np.errstate(divide="ignore"):
                scale *= self.distance / (self.distance - z)
        return np.array([self.size[0] / 2 + x * scale, self.size[1] / 2 - y * scale]).T, scale

    def turned(self, right: float, up: float) -> "Camera":
        tilt = self.tilt if self.parallel else min(max(self.tilt + up, 5), 89)
        return dataclasses.replace(self, azimuth=self.azimuth + right, tilt=tilt)
