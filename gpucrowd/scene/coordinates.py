"""Local coordinates, in whole micrometres, so that moving a plan changes none of their bits."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import shapely
from shapely import Geometry

GRID = 1e-6  # m


@dataclass(frozen=True)
class CoordinateFrame:
    """Converts between the user's coordinates and local ones, which differ by a shift."""

    micrometres: tuple[float, float] = (0.0, 0.0)  # the origin; whole numbers

    @classmethod
    def around(cls, geometries: Sequence[Geometry]) -> "CoordinateFrame":
        """The frame whose origin is the centre of the bounding box."""
        low, high = np.rint(shapely.total_bounds(geometries) * 1e6).reshape(2, 2)
        x, y = ((low + high) // 2).tolist()
        return cls((x, y))

    @classmethod
    def at(cls, origin: tuple[float, float]) -> "CoordinateFrame":
        """The frame with this origin, which is given in the user's coordinates."""
        x, y = np.rint(np.multiply(origin, 1e6)).tolist()
        return cls((x, y))

    @property
    def origin(self) -> tuple[float, float]:
        return self.micrometres[0] / 1e6, self.micrometres[1] / 1e6

    def local_points(self, points: np.ndarray) -> np.ndarray:
        return (np.rint(points * 1e6) - self.micrometres) / 1e6

    def local(self, geometry: Any) -> Any:
        """Converts a geometry, or an array of them, from the user's coordinates to local ones."""
        return shapely.transform(geometry, self.local_points)

    def user(self, geometry: Any) -> Any:
        """Converts a geometry, or an array of them, from local coordinates to the user's."""
        return shapely.transform(geometry, lambda xy: (np.rint(xy * 1e6) + self.micrometres) / 1e6)
