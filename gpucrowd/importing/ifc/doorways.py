"""Finds the doors and the doorless openings of a model, and measures their clear widths."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np
import shapely
from shapely import Geometry, LineString, Point, Polygon

from gpucrowd.importing.ifc.building import CAVITY, Building, DoorFacts, Element
from gpucrowd.importing.ifc.plane import Axes, length_and_width, minus, unite, without_gaps
from gpucrowd.scene import areas

LOWEST_DOORWAY = 1.5  # m; a lower opening is a hatch
HIGHEST_SILL = 0.35  # m; a doorway further above or below a floor is not reached from it
DEFAULT_FRAME = 0.05  # m; taken off at each jamb, where the model shows no frame
WIDEST_FRAME = 0.2  # m
THICKEST_LEAF = 0.062  # m


@dataclass(frozen=True, eq=False)
class Doorway:
    """A door, a doorless opening or a tall window.

    `axes` start in the middle of the opening, with u along the wall and v across it.
    """

    name: str
    kind: Literal["door", "opening", "window"]
    sill: float
    axes: Axes
    width: float  # of the hole in the wall
    depth: float
    clear: tuple[float, float]  # from jamb to jamb, along the axes
    is_estimated: bool = False  # `clear` rests on the default frame, and not on the model
    facts: DoorFacts = field(default_factory=DoorFacts)
    layers: tuple[Polygon, ...] = ()  # its holes in other layers of the wall

    @property
    def hole(self) -> Polygon:
        return self.axes.box(-self.width / 2, -self.depth / 2, self.width / 2, self.depth / 2)

    @property
    def point(self) -> Point:
        return Point(self.axes.origin)

    def across(self, offset: float) -> LineString:
        """The line from jamb to jamb, at a distance `offset` from the middle of the wall."""
        return self.axes.line(self.clear[0], offset, self.clear[1], offset)


def find_doorways(
    building: Building, floors: Sequence[float], frame: float | None
) -> list[Doorway]:
    """All doorways, with the doors first. `floors` are the heights of the decks.

    Tall windows are included, since they must close any other opening at the same place.
    """
    frame = DEFAULT_FRAME if frame is None else frame
    openings = [
        (opening, doorway)
        for opening in building.all("opening")
        for sill in _sills(opening, floors)
        if (doorway := _in_wall(opening, sill, frame))
    ]
    hosted = {door for opening, _ in openings for door in opening.fillings}
    holes: dict[Element, list[Doorway]] = {}
    for opening, doorway in openings:
        for host in opening.hosts:
            holes.setdefault(host, []).append(doorway)
    fillers = [
        element for element in building.all("wall", "window", "door") if element not in hosted
    ]
    tree = shapely.STRtree([element.mesh.hull for element in fillers])
    found = []
    for opening, doorway in openings:
        if doorway.kind == "opening":
            near = [fillers[i] for i in sorted(tree.query(doorway.hole, "intersects"))]
            doorway = _unblocked_part(doorway, [p for p in near if p not in opening.hosts], holes)
        found.append(doorway)
    found += filter(
        None, (_unhosted(door, frame) for door in building.all("door") if door not in hosted)
    )
    found.sort(key=lambda each: ("door", "window", "opening").index(each.kind))
    return _merge_layers(found)


def _sills(opening: Element, floors: Sequence[float]) -> list[float]:
    """The heights at which an opening can be walked through. `floors` must be in rising order.

    An empty opening may start below a floor, or span several floors.
    """
    mesh = opening.mesh
    if not opening.hosts or mesh.top - mesh.bottom < LOWEST_DOORWAY:
        return []
    sill = min((door.mesh.bottom for door in opening.fillings), default=mesh.bottom)
    sills = [max(sill, mesh.bottom, min(host.mesh.bottom for host in opening.hosts))]
    for height in () if opening.fillings or opening.is_glazed else floors:
        if sills[-1] + HIGHEST_SILL < height <= mesh.top - LOWEST_DOORWAY:
            sills.append(height)
    return sills


def _in_wall(opening: Element, sill: float, frame: float) -> Doorway | None:
    """An opening's doorway, measured 1 m above the sill; None if the opening misses its wall."""
    mesh, doors = opening.mesh, opening.fillings
    waist = sill + 1.0
    wall = without_gaps(unite(host.mesh.section(waist) for host in opening.hosts), 0.1)
    hole = areas.overlap(mesh.section(waist), wall)
    if hole.area < 1e-3:
        return None
    axes = _along_wall(hole, wall)
    u0, v0, u1, v1 = axes.bounds(hole)
    kind: Literal["door", "opening", "window"] = "window" if opening.is_glazed else "opening"
    doorway = Doorway(opening.name, kind, sill, axes, u1 - u0, v1 - v0, (u0, u1))
    if not doors:
        return doorway
    if opening.is_glazed or len(doors) == 1:  # the door may fill only a part of the opening
        start, _, end, _ = axes.bounds(unite(door.mesh.hull for door in doors))
        doorway = replace(doorway, clear=(max(u0, start), min(u1, end)))
    return _with_doors(doorway, doors, frame)


def _unblocked_part(
    doorway: Doorway, near: list[Element], holes: dict[Element, list[Doorway]]
) -> Doorway:
    """Narrow an empty opening to the widest part that nothing stands in.

    A curtain wall, a window or a door may stand in an opening that the model does not relate it to.
    If less than 0.3 m is left, the opening counts as a window.
    """
    waist, hole = doorway.sill + 1.0, doorway.hole
    taken = []
    for element in near:
        own = [each.hole for each in holes.get(element, ()) if abs(each.sill - doorway.sill) < 1]
        cut = areas.overlap(minus(element.mesh.section(waist), *own), hole)
        spans = [doorway.axes.bounds(piece) for piece in cut.geoms if piece.area > 1e-4]
        taken += [shapely.box(u0, -1, u1, 1) for u0, _, u1, _ in spans]
    free = minus(shapely.box(doorway.clear[0], 0, doorway.clear[1], 1), *taken)
    widest = max(free.geoms, key=lambda each: each.area, default=None)
    if widest is None or widest.area < 0.3:
        return replace(doorway, kind="window")
    return replace(doorway, clear=widest.bounds[::2])


def _along_wall(hole: Geometry, wall: Geometry) -> Axes:
    """Axes along the wall, which goes on at the two ends of the hole and not at its faces.

    The longer side of the hole does not tell, since a wall may be thicker than its door is wide.
    """

    def walled_ends(axes: Axes) -> int:
        u0, _, u1, _ = axes.bounds(hole)
        return sum(wall.contains(Point(axes.at(u, 0))) for u in (u0 - 0.01, u1 + 0.01))

    axes = Axes.of(hole)
    # A hole whose shorter side is too narrow for a doorway always lies along its wall.
    is_slot = axes.bounds(hole)[3] < 0.25
    return axes if is_slot else max(axes, axes.turned(), key=walled_ends)


def _unhosted(door: Element, frame: float) -> Doorway | None:
    """The doorway of a door with no opening: in a curtain wall, or a wall exported with holes."""
    mesh = door.mesh
    if mesh.top - mesh.bottom < LOWEST_DOORWAY or not mesh.hull.length:
        return None
    # The head of the frame shows the wall's line, even if the leaf is drawn open.
    head = mesh.plan_between(mesh.top - 0.01, mesh.top)
    outline = head if head.convex_hull.length > 0.5 * mesh.hull.length else mesh.hull
    axes = Axes.of(outline)
    if stated := door.door.overall_width:  # a door may be drawn deeper than it is wide
        length, depth = length_and_width(outline)
        axes = axes.turned() if abs(depth - stated) < abs(length - stated) - 0.02 else axes
    u0, v0, u1, v1 = axes.bounds(outline)
    doorway = Doorway("", "door", mesh.bottom, axes, u1 - u0, max(v1 - v0, 0.04), (u0, u1))
    return _with_doors(doorway, [door], frame)


def _with_doors(doorway: Doorway, doors: list[Element], frame: float) -> Doorway:
    """The doorway with the clear width of its doors.

    In order of preference, that is the stated clear width, the overall width less the stated
    lining, the width between the jambs in the mesh, or the overall width less `frame` at each jamb.
    """
    facts = doors[0].door
    start, end = doorway.clear
    overall = min(end - start, sum(door.door.overall_width or end - start for door in doors))
    middle, is_estimated = (start + end) / 2, False
    if facts.clear_width and len(doors) == 1 and overall / 3 < facts.clear_width <= overall:
        width = facts.clear_width
    elif facts.lining and facts.lining <= WIDEST_FRAME:
        width = (overall - 2 * facts.lining) * facts.opening_share
    elif jambs := _jambs(doorway, doors, middle - overall / 2, middle + overall / 2):
        middle, width = sum(jambs) / 2, (jambs[1] - jambs[0]) * facts.opening_share
    else:
        width, is_estimated = (overall - 2 * frame) * facts.opening_share, True
    clear = (middle - width / 2, middle + width / 2)
    return replace(
        doorway,
        name=doors[0].name,
        kind="door",
        clear=clear,
        is_estimated=is_estimated,
        facts=facts,
    )


def _jambs(
    doorway: Doorway, doors: list[Element], start: float, end: float
) -> tuple[float, float] | None:
    """The positions of the frame's two inner faces, or None if no frame stands in the opening.

    The frame is told from the leaves by being deeper than THICKEST_LEAF.
    """
    cut = doorway.axes.local(unite(door.mesh.section(doorway.sill + 0.7) for door in doors))
    cut = shapely.make_valid(cut)
    corners = np.unique(shapely.get_coordinates(cut)[:, 0].round(4).clip(start, end))
    if len(corners) < 2:
        return None
    u = (corners[:-1] + corners[1:]) / 2
    rays = shapely.linestrings(np.c_[u, u], np.tile([-9, 9], (len(u), 1)))
    _, front, _, back = shapely.bounds(shapely.intersection(rays, cut)).T
    is_frame = back - front > THICKEST_LEAF
    left = corners[1:][is_frame & (corners[:-1] < start + WIDEST_FRAME)].max(initial=start)
    right = corners[:-1][is_frame & (corners[1:] > end - WIDEST_FRAME)].min(initial=end)
    if all(0.005 < each < WIDEST_FRAME for each in (left - start, end - right)):
        return float(left), float(right)
    return None


def _merge_layers(doorways: list[Doorway]) -> list[Doorway]:
    """Merge the doorways that the layers of one wall have for the same door or window."""
    depths = [(each.depth + CAVITY) / 2 for each in doorways]
    zones = [
        each.axes.box(-each.width / 4, -depth, each.width / 4, depth)
        for each, depth in zip(doorways, depths, strict=True)
    ]
    kept = dict(enumerate(doorways))
    pairs = shapely.STRtree(zones).query(zones, "intersects").T.tolist() if zones else []
    for i, j in sorted(pairs):
        if i >= j or i not in kept or j not in kept:
            continue
        first, second = kept[i], kept[j]
        is_parallel = abs(first.axes.along @ second.axes.along) > 0.95
        if not is_parallel or abs(first.sill - second.sill) > 1 or first.kind == "opening":
            continue
        if second.kind == "door" and second.across(0).length < first.across(0).length:
            first, second = second, first
        kept[i] = replace(first, layers=(*first.layers, *second.layers, second.hole))
        if second.kind != "window":
            del kept[j]
    return list(kept.values())
