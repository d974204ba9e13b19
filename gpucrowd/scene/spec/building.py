"""The tables that describe the building: levels, flights, lifts, cores, gates and areas."""

# ruff: noqa: RUF012  (pydantic copies a default list for each table)

from typing import Annotated, Any, Literal, Self

from pydantic import Field, Tag, field_validator, model_validator

from gpucrowd import limits
from gpucrowd.scene.messages import unknown
from gpucrowd.scene.spec.distributions import Quantity
from gpucrowd.scene.spec.fields import (
    BaseSpec,
    Name,
    Number,
    Positive,
    Selection,
    Share,
    Time,
    Whole,
    one_of,
)

METRES_PER_UNIT = {"mm": 0.001, "cm": 0.01, "m": 1.0, "in": 0.0254, "ft": 0.3048}
# The angles count anticlockwise from the x axis.
COMPASS_DEGREES = {"east": 0.0, "north": 90.0, "west": 180.0, "south": 270.0}


class ShapeFile(BaseSpec):
    """A plan file with options."""

    file: str
    units: Literal["mm", "cm", "m", "in", "ft"] | None = None
    layers: list[str] | None = Field(default=None, min_length=1)
    obstacle_layers: list[str] | None = None
    skip_layers: list[str] | None = None  # layers that the user knows to hold no walls


Shape = Annotated[
    Annotated[str, Tag("<text>")]
    | Annotated[list[tuple[Number, Number]], Tag("<list>")]
    | Annotated[ShapeFile, Tag("<table>")],
    one_of("WKT text, a list of [x, y] points or a file's name"),
]
Elevation = Annotated[
    Annotated[Number, Tag("<number>")]
    | Annotated[list[tuple[Number, Number, Number]], Tag("<list>")],
    one_of("a number, or three [x, y, z] points"),
]
StairSpeed = Annotated[Positive, Field(le=5)]
Coordinate = Annotated[Number, Field(gt=-1e8, lt=1e8)]
Length = Annotated[Number, Field(ge=0.3, le=50)]  # of a part of a stair core


class GeometrySpec(BaseSpec):
    walkable: Shape
    obstacles: list[Shape] = []


class LevelSpec(GeometrySpec):
    name: Name
    elevation: Elevation = 0.0
    repeat: Annotated[Whole, Field(ge=1)] | None = None  # the number of storeys that it stands for
    storey_height: Annotated[Number, Field(ge=-100, le=100)] | None = None  # under 0: downwards
    first: Annotated[Whole, Field(ge=0, le=1_000_000)] = 0  # the number in the first storey's name

    @model_validator(mode="after")
    def _check_repeat(self) -> Self:
        if (self.repeat is None) != (self.storey_height is None):
            raise ValueError("give repeat and storey_height together")
        if self.repeat is None and "first" in self.model_fields_set:
            raise ValueError("first numbers repeated storeys, and needs repeat")
        if self.storey_height is not None and abs(self.storey_height) < 1.8:
            raise ValueError("a storey_height under 1.8 m leaves no headroom")
        return self


class EndSpec(BaseSpec):
    """The lower or the upper end of a flight."""

    level: Name
    edge: Shape


class RampSpec(BaseSpec):
    name: Name | None = None
    lower: EndSpec
    upper: EndSpec


class StairsSpec(RampSpec):
    speed_up: StairSpeed | None = None
    speed_down: StairSpeed | None = None


class EscalatorSpec(RampSpec):
    direction: Literal["up", "down"]
    speed: Annotated[Number, Field(ge=0.2, le=1)] = 0.5  # along the slope
    stops_at: Time | None = None


class LiftDoorSpec(BaseSpec):
    level: Name | None = None
    levels: Selection | None = None  # a copy on each
    shape: Shape

    @model_validator(mode="after")
    def _one_level_key(self) -> Self:
        if (self.level is None) == (self.levels is None):
            raise ValueError("give one of level and levels")
        return self


class LiftSpec(BaseSpec):
    name: Name | None = None
    doors: list[LiftDoorSpec]
    discharge: Name
    capacity: Annotated[Whole, Field(ge=1, le=100)]
    speed: Annotated[Number, Field(ge=0.1, le=25)]
    acceleration: Annotated[Number, Field(ge=0.1, le=10)] = 1.0
    door_time: Annotated[Number, Field(ge=0, le=60)] = 2.5
    # The engine moves one person in or out in each half second, at most.
    boarding_time: Annotated[Number, Field(ge=0.5, le=60)] = 1.0
    alighting_time: Annotated[Number, Field(ge=0.5, le=60)] = 0.6
    wheelchair_places: Annotated[Whole, Field(ge=1)] = 1

    @model_validator(mode="after")
    def _a_wheelchair_fits(self) -> Self:
        if self.wheelchair_places > self.capacity:
            raise ValueError(
                "wheelchair_places is how much of the capacity one wheelchair takes, and cannot be "
                f"above {self.capacity}; if none fits, let wheelchairs avoid this lift"
            )
        return self


class CoreSpec(BaseSpec):
    """A staircase through several storeys. docs/storeys.md draws its dimensions."""

    name: Name | None = None
    levels: Selection | None = None  # None: all
    at: tuple[Coordinate, Coordinate]
    direction: Annotated[Number, Field(ge=-360, le=360)]  # in degrees; see COMPASS_DEGREES
    kind: Literal["dog-leg", "straight"] = "dog-leg"
    turn: Literal["right", "left"] = "right"
    width: Length
    run: Length
    landing: Length | None = None  # None: the width
    well: Annotated[Number, Field(ge=0, le=50)] = 0.2
    speed_up: StairSpeed | None = None
    speed_down: StairSpeed | None = None
    door: Length | None = None  # None: an open stair, with no walls
    door_side: Literal["front", "left", "right"] = "front"
    lobby: Length | None = None  # None: the width
    wall: Annotated[Number, Field(ge=0.05, le=2)] = 0.2
    opens_at: Time = 0.0
    closes_at: Time | None = None
    max_flow: Positive | None = None

    @field_validator("direction", mode="before")
    @classmethod
    def _in_degrees(cls, given: Any) -> Any:
        if isinstance(given, str) and given not in COMPASS_DEGREES:
            raise ValueError(unknown("direction", given, COMPASS_DEGREES))
        return COMPASS_DEGREES[given] if isinstance(given, str) else given

    @model_validator(mode="after")
    def _check_wall_keys(self) -> Self:
        enclosed = {"door_side", "lobby", "wall", "opens_at", "closes_at", "max_flow"}
        if self.kind == "straight":
            enclosed |= {"turn", "landing", "well"}
        if self.door is None and (idle := sorted(enclosed & self.model_fields_set)):
            raise ValueError(f"{idle[0]} is for a core with walls; give its door's width as door")
        return self


class PlacedSpec(BaseSpec):
    """The keys of everything that has a name and lies on a level.

    A table without a name is numbered, as in "exit-1".
    """

    name: Name | None = None
    level: Name | None = None
    levels: Selection | None = None  # a copy on each


class GateSpec(PlacedSpec):
    """The keys that exits and inner doors share."""

    opens_at: Time = 0.0
    closes_at: Time | None = None
    max_flow: Positive | None = None
    service: Quantity | None = None

    @model_validator(mode="after")
    def _one_limit(self) -> Self:
        if self.max_flow is not None and self.service is not None:
            raise ValueError("give max_flow or service, not both: a service sets the flow itself")
        return self


class ExitSpec(GateSpec):
    shape: Shape | None = None  # None: the exit of this name that the plan file marks


class DoorSpec(GateSpec):
    shape: Shape | None = None  # None: the door of this name that a plan file marks


class LineSpec(PlacedSpec):
    shape: Shape


class ZoneSpec(PlacedSpec):
    shape: Shape
    speed_factor: Annotated[Share, Field(gt=0)]


class PlaceSpec(PlacedSpec):
    shape: Shape
    stay: Quantity = 0.0
    capacity: Annotated[Whole, Field(ge=1, le=limits.MAX_PEOPLE)] | None = None


class RefugeSpec(PlacedSpec):
    shape: Shape
    capacity: Annotated[Whole, Field(ge=1, le=limits.MAX_PEOPLE)] | None = None
