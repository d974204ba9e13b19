"""A stair or a ramp as it is measured, before its ends are joined to the levels."""

from dataclasses import dataclass, field

import numpy as np
import shapely
from shapely import Geometry

from gpucrowd.importing.ifc.building import Part
from gpucrowd.importing.ifc.report import the

JOINT = 0.4  # m; the least landing between two flights, which people do not see across


@dataclass(frozen=True)
class Run:
    """A flat flight. Each edge has the shape (2, 2): its left end, then its right, going up."""

    part: Part
    lower: np.ndarray
    upper: np.ndarray
    bottom: float
    top: float
    is_ramp: bool = False

    @property
    def outline(self) -> Geometry:
        return shapely.multipoints([*self.lower, *self.upper]).convex_hull

    def edge_at(self, part: float) -> np.ndarray:
        return self.lower + part * (self.upper - self.lower)

    def piece(self, start: float, end: float) -> "Run":
        """Between two shares of its length."""
        bottom, top = (self.bottom + part * (self.top - self.bottom) for part in (start, end))
        return Run(self.part, self.edge_at(start), self.edge_at(end), bottom, top, self.is_ramp)

    @property
    def length(self) -> float:
        return float(np.hypot(*(self.upper - self.lower).mean(axis=0)))

    @property
    def title(self) -> str:
        return the("ramp" if self.is_ramp else "stair", self.part.name)


@dataclass(frozen=True)
class Tread:
    """A level face of a stair or a ramp, as far as it is seen from above. A landing is one too."""

    part: Part
    height: float
    area: Geometry


@dataclass
class Measured:
    runs: list[Run] = field(default_factory=list)
    landings: list[Tread] = field(default_factory=list)
    joints: list[Tread] = field(default_factory=list)  # landings made within turning flights
    too_tight: list[Run] = field(default_factory=list)  # turning flights that cannot be divided
    treads: list[Tread] = field(default_factory=list)  # all that are walked on
