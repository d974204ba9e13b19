"""A stair or a ramp as it is measured, before its ends are joined to the levels."""

from dataclasses import dataclass, field

import numpy as np
import shapely
from shapely import Geometry

from gpucrowd.importing.ifc.building import Element
from gpucrowd.importing.ifc.log import the

# m; the landing between the two halves of a split flight. It is long enough that people do not see
# across it.
SHORTEST_LANDING = 0.4


@dataclass(frozen=True)
class StraightFlight:
    """A flight that is one plane.

    Each edge has the shape (2, 2): its left end and then its right, for someone who is going up.
    """

    element: Element
    lower: np.ndarray
    upper: np.ndarray
    bottom: float
    top: float
    is_ramp: bool = False

    @property
    def outline(self) -> Geometry:
        return shapely.multipoints([*self.lower, *self.upper]).convex_hull

    def edge_at(self, fraction: float) -> np.ndarray:
        return self.lower + fraction * (self.upper - self.lower)

    def piece(self, start: float, end: float) -> "StraightFlight":
        """The part between two fractions of its length."""
        bottom, top = (self.bottom + each * (self.top - self.bottom) for each in (start, end))
        return StraightFlight(
            self.element, self.edge_at(start), self.edge_at(end), bottom, top, self.is_ramp
        )

    @property
    def length(self) -> float:
        return float(np.hypot(*(self.upper - self.lower).mean(axis=0)))

    @property
    def title(self) -> str:
        return the("ramp" if self.is_ramp else "stair", self.element.name)


@dataclass(frozen=True)
class Tread:
    """The part of a stair's or a ramp's level face that is seen from above; also a landing."""

    element: Element
    height: float
    area: Geometry


@dataclass
class MeasuredStairs:
    flights: list[StraightFlight] = field(default_factory=list)
    landings: list[Tread] = field(default_factory=list)
    joints: list[Tread] = field(default_factory=list)  # landings made within turning flights
    # Turning flights that cannot be divided into straight ones.
    too_tight: list[StraightFlight] = field(default_factory=list)
    treads: list[Tread] = field(default_factory=list)  # all that are walked on
