"""The geometry of a scene, checked and resolved.

Coordinates are local: the user's, less `Plan.origin`, rounded to a micrometre. So a plan at UTM
coordinates is the same plan as at the origin, and float32 resolves it.
"""

import math
from dataclasses import dataclass, field

from shapely import LineString, MultiLineString, MultiPolygon


@dataclass(frozen=True)
class Floor:
    """A plane that people walk on: a level, or a flight (stairs or a ramp) between two levels."""

    name: str
    area: MultiPolygon  # valid; obstacles and the footprints of its own flights are cut out
    plane: tuple[float, float, float]  # z = plane[0] + plane[1] x + plane[2] y
    is_flight: bool = False
    stepped: bool = False  # stairs or a raked tier: people climb it at their own stair speeds
    speed_up: float | None = None  # along the slope; replaces people's own stair speeds
    speed_down: float | None = None


@dataclass(frozen=True)
class Seam:
    """A straight edge on the boundary of both a level and a flight, where people cross over."""

    level: int  # like every `floor` below, an index into Plan.floors
    flight: int
    edge: LineString  # two points; the level lies to its left and the flight to its right


@dataclass(frozen=True)
class Gate:
    """What exits and inner doors share.

    With opens_at < closes_at it is open between the two. With closes_at < opens_at it is shut
    between the two.
    """

    name: str
    floor: int
    opens_at: float
    closes_at: float  # inf: never
    max_flow: float  # people/s; inf: no limit
    # A name that stands for it and for others, as that of a layer does for its entrances.
    part_of: str | None = field(default=None, kw_only=True)

    def is_open(self, time: float) -> bool:
        if self.opens_at <= self.closes_at:
            return self.opens_at <= time < self.closes_at
        return not self.closes_at <= time < self.opens_at

    def opens_after(self, time: float) -> float:
        """The first moment from `time` on at which it is open; inf if there is none."""
        if self.is_open(time):
            return time
        return self.opens_at if time < self.opens_at != self.closes_at else math.inf


@dataclass(frozen=True)
class Exit(Gate):
    """People leave on reaching `openings`, `lines` or `area`. Not all three are empty."""

    openings: MultiLineString  # the stretches of the floor's boundary that the exit lies on
    lines: MultiLineString  # its line, or its area's outline, where that is inside the floor
    area: MultiPolygon  # the part of an area exit inside the floor
    width: float  # the clear width that people pass through


@dataclass(frozen=True)
class Door(Gate):
    """An inner door: a wall while it is shut."""

    line: LineString  # two points, from wall to wall


@dataclass(frozen=True)
class Line:
    """A measuring line."""

    name: str
    floor: int
    line: LineString


@dataclass(frozen=True)
class Zone:
    """An area where people walk at `speed_factor` (at most 1) times their speed."""

    name: str
    floor: int
    area: MultiPolygon
    speed_factor: float


@dataclass(frozen=True)
class Plan:
    origin: tuple[float, float]  # the centre of the bounding box, in the user's coordinates
    floors: tuple[Floor, ...]  # levels, then flights
    seams: tuple[Seam, ...]
    exits: tuple[Exit, ...]
    doors: tuple[Door, ...]
    lines: tuple[Line, ...]
    zones: tuple[Zone, ...]

    def place(self, floor: int, x: float, y: float) -> str:
        """A local position as a message gives it: in the user's coordinates, with its level."""
        where = f"({x + self.origin[0]:.2f}, {y + self.origin[1]:.2f})"
        return f'{where} on "{self.floors[floor].name}"' if len(self.floors) > 1 else where
