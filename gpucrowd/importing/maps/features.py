"""The features of a map, classified by what they are to a person on foot.

As in OpenStreetMap, a way is a road or a path, and a node is one of its points.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import shapely
from shapely import Geometry, LineString, Point

from gpucrowd.importing.draft import Draft, DraftDoubt
from gpucrowd.scene.messages import WarningKind

LEVEL = "ground"  # a map is one level
TOUCH = 0.1  # m; degrees with six decimals are about this exact

Kind = Literal[
    "floor",  # an area, or a way with a width
    "lawn",  # open ground, which is floor only on a map that has no other
    "building",  # only a passage leads through it
    "water",  # only a bridge, a pier or a tunnel leads across it
    "verge",  # track, ditch or planting, across which any mapped way leads
    "barrier",  # a wall or a fence, with openings at its gates
    "post",  # a bollard or a tree
    "gate",
    "exit",
    "dead end",  # a node that says that a way stops there
    "unknown",  # a drawn line that does not say what it is
    "left out",
]


@dataclass(frozen=True, eq=False)
class MapFeature:
    """One point, line or polygon of the map. A GeoJSON feature may give several."""

    kind: Kind
    shape: Geometry
    what: str  # such as "footway" or "fence"; if it is left out, the reason
    name: str = ""
    width: float = 0.0  # of a line or a point; 0 for a gate or an exit that states none
    width_from: Literal["tag", "bad tag", "lanes", "default"] = "tag"
    layer: float = 0.0  # OpenStreetMap's `layer`: 0 on the ground; only the order counts
    structure: Literal["bridge", "tunnel", "passage"] | None = None
    is_street: bool = False  # a way of OpenStreetMap, even one that is left out
    may_leave: bool = False  # its loose end, or a drawn gate on the site's outline, may be an exit
    is_shut: bool = False
    is_drawn: bool = False  # the user drew it, so its narrow places are meant
    is_unsure: bool = False  # drawn, and taken as floor only because nothing says what it is

    @property
    def is_line(self) -> bool:
        return isinstance(self.shape, LineString)

    @property
    def is_steps(self) -> bool:
        return self.kind == "floor" and self.what == "steps"

    def surface(self) -> Geometry:
        """The area that it covers, at its width."""
        if isinstance(self.shape, Point):
            return self.shape.buffer(self.width / 2, cap_style="square")
        if self.is_line:
            return self.shape.buffer(self.width / 2, cap_style="flat", quad_segs=2)
        return self.shape


def of_kind(features: Iterable[MapFeature], *kinds: Kind) -> list[MapFeature]:
    return [feature for feature in features if feature.kind in kinds]


def tree_of(features: Iterable[MapFeature]) -> shapely.STRtree:
    return shapely.STRtree([feature.shape for feature in features])


def union(shapes: Iterable[Geometry]) -> Geometry:
    return shapely.union_all([*shapes, shapely.Polygon()])


def heading(line: LineString, at: Point) -> np.ndarray:
    """The unit vector along a line, over the metre on either side of a point."""
    distance = line.project(at)
    steps = np.clip([distance - 1, distance + 1], 0, line.length)
    before, after = shapely.get_coordinates(shapely.line_interpolate_point(line, steps))
    return (after - before) / (np.hypot(*(after - before)) or 1)


def segment(middle: Point, along: np.ndarray, length: float) -> LineString:
    """A line of this length along a unit vector, centred on a point."""
    return LineString(np.array(middle.coords[0]) + np.outer([-0.5, 0.5], along * length))


def normal(along: np.ndarray) -> np.ndarray:
    return np.array([-along[1], along[0]])


def sides_of(rings: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The straight sides of rings, with the shape (n, 2, 2), and the index of each one's ring."""
    points, ring = shapely.get_coordinates(rings, return_index=True)
    is_side = ring[:-1] == ring[1:]
    return np.stack([points[:-1], points[1:]], axis=1)[is_side], ring[:-1][is_side]


def add_doubt(draft: Draft, kind: WarningKind, text: str, shapes: Sequence[Geometry]) -> None:
    """Add one doubt for all the shapes, at the longest of them. With no shapes, add none."""
    if shapes:
        largest = max(shapes, key=lambda shape: shape.length)
        draft.doubts.append(DraftDoubt(kind, text, LEVEL, largest.point_on_surface()))
