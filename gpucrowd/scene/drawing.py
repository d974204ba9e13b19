"""The content of a shape, whether it was typed in the scene or read from a file."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from shapely import Geometry, LineString, Polygon

from gpucrowd.scene.messages import Where

# What a shape is read for. It picks the layer of a DXF file, or the part of a WKT collection.
Role = Literal["walkable", "obstacles", "exits", "starts", "line", "area"]


class SuspectShapes(NamedTuple):
    """Shapes of a DXF file that may have been misread, with the advice for a warning about them.

    `cad/missed_walls.py` compares them with the finished level, and decides whether to warn.
    """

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
    """What a shape holds, in metres and in the user's coordinates, before any repair.

    Only a shape that is read as a walkable area brings obstacles, exits, doors and start areas.
    """

    parts: list[Geometry]  # polygons and lines
    obstacles: list[Geometry] = field(default_factory=list)
    exits: list[Geometry] = field(default_factory=list)
    doors: list[tuple[str, LineString]] = field(default_factory=list)  # each with its name
    starts: list[Start] = field(default_factory=list)
    # Where its unit came from, if it has one: "in mm, as the file says".
    units: str | None = None
    scale: float | None = None  # metres for each unit; set for a DXF file only
    # Lists the shapes that seem to be walls but were not read. Call it after all levels are read.
    left_out: Callable[[], list[SuspectShapes]] = list
    # Lists the long lines of unidentified layers. Call it after all shapes of the scene are read.
    unread: Callable[[], list[SuspectShapes]] = list
    filled: list[SuspectShapes] = field(default_factory=list)  # solids that may be rooms
