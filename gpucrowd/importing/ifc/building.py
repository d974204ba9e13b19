"""The elements of a model that matter to someone on foot, as records free of IfcOpenShell."""

from dataclasses import dataclass, field
from typing import Literal

from shapely import Point

from gpucrowd.importing.ifc.mesh import TriangleMesh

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
    "proxy",  # an IfcBuildingElementProxy, whose class says nothing of what it is
]

STEP_HEIGHT = 0.22  # m; floors that differ by less are one level, and lower things are stepped over
HEAD_HEIGHT = 1.5  # m; what hangs lower than this is in the way
# m; a narrower gap is a cavity between two layers of one wall. The value is odd on purpose: at a
# round size that models use, rounding errors would decide the comparison.
CAVITY = 0.1637
THICKEST_WALL = 0.6  # m; a narrower strip between two spaces is a wall or a threshold
STOREY_TOLERANCE = 0.6  # m; a floor within this of a storey's height is that storey's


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
class Element:
    """An IfcProduct with its mesh: a building element, a space, an opening or the terrain."""

    kind: Kind
    name: str
    mesh: TriangleMesh  # a wall is meshed without cutting out its openings
    aggregate_id: int = 0  # the same for all pieces of one stair or ramp
    # For an opening: its wall, and that wall's layers.
    hosts: list["Element"] = field(default_factory=list)
    fillings: list["Element"] = field(default_factory=list)  # for an opening: the doors in it
    is_glazed: bool = False  # for an opening: it holds a window
    door: DoorFacts = field(default_factory=DoorFacts)


@dataclass(frozen=True)
class Storey:
    name: str
    height: float  # in the model's world coordinates
    elevation: float  # above the building's own zero
    is_entrance: bool = False


@dataclass(frozen=True)
class UnreadElement:
    """An element whose shape is missing or could not be built."""

    kind: Kind
    name: str
    point: Point
    height: float
    is_partly: bool = False


@dataclass
class Building:
    storeys: list[Storey]
    elements: list[Element]
    unread: list[UnreadElement]

    def all(self, *kinds: Kind) -> list[Element]:
        return [element for element in self.elements if element.kind in kinds]

    def has_storey_at(self, height: float) -> bool:
        return any(abs(each.height - height) <= STOREY_TOLERANCE for each in self.storeys)

    def between(self, low: float, high: float, *kinds: Kind) -> list[Element]:
        """The elements of these kinds that reach into the range of heights."""
        return [
            element
            for element in self.all(*kinds)
            if element.mesh.top > low and element.mesh.bottom < high
        ]
