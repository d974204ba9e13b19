"""The geometry of a scene, checked and resolved.

Coordinates are local: the user's, less `Plan.origin`, rounded to a micrometre. So a plan at UTM
coordinates is the same plan as at the origin, and float32 resolves it.
"""

import math
from dataclasses import dataclass, field

from shapely import LineString, MultiLineString, MultiPolygon

from gpucrowd.scene.spec.distributions import Distribution


@dataclass(frozen=True)
class Floor:
    """A plane that people stand on: a level, a flight between two levels, or a lift's car.

    A flight is a stair, a ramp or an escalator. A car lies where it stands at its discharge level.
    """

    name: str
    area: MultiPolygon  # valid; obstacles and the footprints of its own flights are cut out
    plane: tuple[float, float, float]  # z = plane[0] + plane[1] x + plane[2] y
    is_flight: bool = False  # true for a lift's car too: whatever is not a level
    stepped: bool = False  # stairs or a raked tier: people climb it at their own stair speeds
    speed_up: float | None = None  # along the slope; replaces people's own stair speeds
    speed_down: float | None = None
    belt: float = 0.0  # an escalator's speed along the slope: above 0 up, and under 0 down
    stops_at: float = math.inf  # from then on an escalator is a stair
    is_car: bool = False


@dataclass(frozen=True)
class Seam:
    """A straight edge on the boundary of both a level and a flight, where people cross over."""

    level: int  # like every `floor` below, an index into Plan.floors
    flight: int
    edge: LineString  # two points; the level lies to its left and the flight to its right


@dataclass(frozen=True)
class Gate:
    """What exits and inner doors share: a name, a floor, a schedule and a capacity.

    With opens_at < closes_at it is open between the two. With closes_at < opens_at it is shut
    between the two.
    """

    name: str
    floor: int
    opens_at: float
    closes_at: float  # inf: never
    max_flow: float  # people/s; inf: no limit
    # A name that it shares with other gates, such as that of the table whose DXF layer holds
    # several entrances.
    part_of: str | None = field(default=None, kw_only=True)
    # The seconds that each person takes, one at a time. A gate that has it has no max_flow.
    service: float | Distribution | None = field(default=None, kw_only=True)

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
    """People leave on reaching `openings`, `lines` or `area`, of which some may be empty."""

    openings: MultiLineString  # the pieces of the floor's boundary that the exit lies on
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
class Place:
    """An area on a journey. With a stay of 0 it is a waypoint."""

    name: str
    floor: int  # a level
    area: MultiPolygon  # clipped to the floor
    stay: float | Distribution
    capacity: int = 1  # how many people can stay at once


@dataclass(frozen=True)
class Refuge:
    """An area for those who have no way to an exit, and for their companions."""

    name: str
    floor: int  # a level
    area: MultiPolygon  # clipped to the floor
    capacity: float  # people, companions included; inf: as many as get in


@dataclass(frozen=True)
class Lift:
    """One car, which fetches people from its other doors to that of its discharge level."""

    name: str
    floor: int  # the floor that is its car
    capacity: int  # people
    speed: float
    acceleration: float
    door_time: float  # to open, and again to shut
    boarding_time: float  # for each person
    alighting_time: float
    wheelchair_places: int  # how much of the capacity one wheelchair takes


@dataclass(frozen=True)
class Landing:
    """A lift's door on one level."""

    lift: int  # an index into Plan.lifts
    floor: int
    line: LineString  # two points on the floor's boundary, with the floor to its left
    height: float  # the elevation of the floor at the door
    is_discharge: bool  # true for exactly one landing of each lift


@dataclass(frozen=True)
class Plan:
    """The whole building or site. Run files store the field names of it and of its parts."""

    origin: tuple[float, float]  # the centre of the bounding box, in the user's coordinates
    floors: tuple[Floor, ...]  # levels, then flights, then the cars of lifts
    seams: tuple[Seam, ...]
    exits: tuple[Exit, ...]
    doors: tuple[Door, ...]
    lines: tuple[Line, ...]
    zones: tuple[Zone, ...]
    places: tuple[Place, ...] = ()
    refuges: tuple[Refuge, ...] = ()
    lifts: tuple[Lift, ...] = ()
    landings: tuple[Landing, ...] = ()  # in the order of their lifts

    @property
    def level_count(self) -> int:
        return sum(not floor.is_flight for floor in self.floors)

    @property
    def stay_areas(self) -> tuple[Place | Refuge, ...]:
        """The places, followed by the refuges."""
        return (*self.places, *self.refuges)

    @property
    def service_points(self) -> tuple[Exit | Door | Landing, ...]:
        """Where people queue in line: the exits and doors with a service, then the lifts' doors."""
        return (
            *(each for each in self.exits if each.service is not None),
            *(each for each in self.doors if each.service is not None),
            *(each for each in self.landings if not each.is_discharge),
        )

    @property
    def levels_atop(self) -> list[int]:
        """The level that each floor counts towards.

        That is the level itself, the level at the top of a flight, or a lift's discharge level.
        """
        found = list(range(len(self.floors)))

        def height(seam: Seam) -> float:
            (x, y), (z, per_x, per_y) = seam.edge.centroid.coords[0], self.floors[seam.flight].plane
            return z + per_x * x + per_y * y

        for seam in sorted(self.seams, key=height):
            found[seam.flight] = seam.level
        for landing in self.landings:
            if landing.is_discharge:
                found[self.lifts[landing.lift].floor] = landing.floor
        return found

    def place(self, floor: int, x: float, y: float) -> str:
        """A local position as text for a message, in the user's coordinates and with its level."""
        where = f"({x + self.origin[0]:.2f}, {y + self.origin[1]:.2f})"
        return f'{where} on "{self.floors[floor].name}"' if len(self.floors) > 1 else where
