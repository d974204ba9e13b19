"""What a shape holds, as it was drawn: in metres and the user's coordinates, not yet repaired."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from shapely import Geometry, LineString, Polygon

from gpucrowd.scene.messages import Where

# What a shape is read for. It picks the layer of a DXF file, or the part of a WKT collection.
Role = Literal["walkable", "obstacles", "exits", "starts", "line", "area"]


class LeftOut(NamedTuple):
    """Shapes that were not read, and are likely to be walls if they lie in the floor."""

    shapes: list[Geometry]
    where: Where
    advice: str


@dataclass(frozen=True)
class Start:
    """A start area of a JuPedSim plan."""

    area: Polygon
    count: int | None = None
    radius: float | None = None


@dataclass(frozen=True)
class Drawing:
    """Obstacles, exits, doors and starts come only with a walkable area."""

    parts: list[Geometry]  # polygons and lines
    obstacles: list[Geometry] = field(default_factory=list)
    exits: list[Geometry] = field(default_factory=list)
    doors: list[tuple[str, LineString]] = field(default_factory=list)  # each with its name
    starts: list[Start] = field(default_factory=list)
    units: str | None = None  # how its unit was settled, if it has one: "in mm, as the file says"
    scale: float | None = None  # metres for each unit; set for a DXF file only
    left_out: Callable[[], list[LeftOut]] = list  # to be asked once every level has been read
    # The straight lines of layers that may hold anything; to be asked once every shape is read.
    unread: Callable[[], list[LeftOut]] = list
    filled: list[LeftOut] = field(default_factory=list)  # solids that may be rooms
