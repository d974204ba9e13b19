"""A draft is what an importer makes of a plan, before it is written as a scene.

It is in metres, and in the plan's own coordinates. Only the names of levels must be unique:
`with_unique_names` numbers the others that repeat.
"""

from dataclasses import dataclass, field
from typing import Literal

from shapely import Geometry, LineString, MultiPolygon, Point

from gpucrowd.scene.messages import WarningKind

# What a piece of the plan became, for the picture. "stair" is a stair as drawn, under any flights
# made from it. "left out" had no effect on the scene.
TraceKind = Literal["wall", "window", "door", "stair", "obstacle", "left out"]


@dataclass(frozen=True)
class Level:
    name: str
    elevation: float
    floor: MultiPolygon  # with walls and obstacles cut out; the scene cuts out the flights
    storey: str | None = None  # set on a landing: the storey in whose picture it is drawn

    @property
    def has_crowd(self) -> bool:
        """Whether a crowd starts there; never on a landing."""
        return self.storey is None


@dataclass(frozen=True)
class Edge:
    """The line along which a flight meets a level."""

    level: str
    line: LineString  # two points


@dataclass(frozen=True)
class Flight:
    name: str
    lower: Edge
    upper: Edge
    is_ramp: bool = False


@dataclass(frozen=True)
class Opening:
    """An exit or an inner door. A door is two points, from jamb to jamb."""

    name: str
    level: str
    shape: Geometry


@dataclass(frozen=True)
class TracedShape:
    """Lines or areas of the plan as it was drawn, which the picture shows under the scene."""

    level: str
    kind: TraceKind
    shape: Geometry


@dataclass(frozen=True)
class Guess:
    """A choice that the importer made because the plan left it open."""

    text: str  # 'the walls are on the layer "A-WALL"'
    option: str  # what corrects it: "--walls LAYER"


@dataclass(frozen=True)
class DraftDoubt:
    """Something that may make a time wrong. It is written into the scene, so `check` repeats it."""

    kind: WarningKind
    text: str  # the cause and what to do; the position is added to it
    level: str
    point: Point


@dataclass
class Draft:
    levels: list[Level] = field(default_factory=list)
    flights: list[Flight] = field(default_factory=list)
    exits: list[Opening] = field(default_factory=list)
    doors: list[Opening] = field(default_factory=list)
    traces: list[TracedShape] = field(default_factory=list)
    labels: list[tuple[str, str, Point]] = field(default_factory=list)  # level, room's name, place
    guesses: list[Guess] = field(default_factory=list)
    doubts: list[DraftDoubt] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)  # what was left out or repaired
    projection: str | None = None  # of a map
    credit: str | None = None  # the plan's own notice of copyright
