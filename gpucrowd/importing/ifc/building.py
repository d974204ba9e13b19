"""The parts of a model that bear on walking, free of IfcOpenShell."""

from dataclasses import dataclass, field
from typing import Literal

from shapely import Point

from gpucrowd.importing.ifc.mesh import Mesh

Kind = Literal[
    "space",
    "outdoor space",
    "wall",
    "window",
    "door",
    "opening",
    "column",
    "railing",
    "furniture",
    "slab",
    "landing",
    "roof",
    "stair",
    "ramp",
    "escalator",
    "terrain",
    "proxy",  # of no stated class
]

STEP = 0.22  # m; floors that differ by less are one level, and what is lower is stepped over
HEAD = 1.5  # m; what hangs lower than this is in the way
CAVITY = 0.1637  # m; between two layers of one wall, and off the round sizes that models have
THICKEST_WALL = 0.6  # m; a narrower strip between two spaces is a wall or a threshold


@dataclass(frozen=True)
class DoorFacts:
    """What a door's attributes and properties say, in metres."""

    overall_width: float | None = None
    clear_width: float | None = None
    lining: float | None = None  # the thickness of the frame, at each jamb
    opening_share: float = 1.0  # the part of its width that is not a fixed panel
    is_external: bool | None = None
    is_revolving: bool = False
    may_overlap: bool = False  # it has several sliding panels, which may stay in the opening


@dataclass(eq=False)
class Part:
    kind: Kind
    name: str
    mesh: Mesh  # a wall's is whole, without its openings
    whole: int = 0  # the same for all pieces of one stair or ramp
    hosts: list["Part"] = field(default_factory=list)  # the wall of an opening, or its layers
    fillings: list["Part"] = field(default_factory=list)  # the doors in an opening
    is_glazed: bool = False  # an opening that holds a window
    door: DoorFacts = field(default_factory=DoorFacts)


@dataclass(frozen=True)
class Storey:
    name: str
    height: float  # in the model's world coordinates
    elevation: float  # above the building's own zero
    is_entrance: bool = False


@dataclass(frozen=True)
class Unread:
    """An element whose shape is missing or could not be built."""

    kind: Kind
    name: str
    point: Point
    height: float
    is_partly: bool = False


@dataclass
class Building:
    storeys: list[Storey]
    parts: list[Part]
    unread: list[Unread]

    def all(self, *kinds: Kind) -> list[Part]:
        return [part for part in self.parts if part.kind in kinds]

    def between(self, low: float, high: float, *kinds: Kind) -> list[Part]:
        return [
            part for part in self.all(*kinds) if part.mesh.top > low and part.mesh.bottom < high
        ]
