"""Finds the doors and the doorless openings of a model, and measures their clear widths."""

from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np
import shapely
from shapely import Geometry, LineString, Point, Polygon

from gpucrowd.importing.ifc.building import Building, DoorFacts, Part
from gpucrowd.importing.ifc.plane import Axes, unite
from gpucrowd.scene import areas

LOWEST = 1.5  # m; a lower opening is a hatch
ALLOWANCE = 0.05  # m; for the frame at each jamb, where the model shows none
WIDEST_FRAME = 0.2  # m
THICKEST_LEAF = 0.062  # m


@dataclass(frozen=True)
class Doorway:
    """`axes` run along the wall, from the middle of the opening."""

    name: str
    kind: Literal["door", "opening", "window"]
    sill: float
    axes: Axes
    width: float  # of the hole in the wall
    depth: float
    clear: tuple[float, float]  # from jamb to jamb, along the axes
    is_estimated: bool = False
    facts: DoorFacts = field(default_factory=DoorFacts)

    @property
    def hole(self) -> Polygon:
        return self.axes.box(-self.width / 2, -self.depth / 2, self.width / 2, self.depth / 2)

    @property
    def point(self) -> Point:
        return Point(self.axes.origin)

    def across(self, offset: float) -> LineString:
        return self.axes.line(self.clear[0], offset, self.clear[1], offset)


def find_doorways(building: Building) -> list[Doorway]:
    """Doors first. Tall windows are among them, as they must close any other opening there."""
    found, hosted = [], set()
    for opening in building.all("opening"):
        if doorway := _in_wall(opening):
            found.append(doorway)
            hosted.update(opening.fillings)
    found += filter(None, (_free(door) for door in building.all("door") if door not in hosted))
    found.sort(key=lambda each: ("door", "window", "opening").index(each.kind))
    return _once_each(found)


def _in_wall(opening: Part) -> Doorway | None:
    mesh = opening.mesh
    if not opening.host or mesh.top - mesh.bottom < LOWEST:
        return None
    doors = opening.fillings
    sill = min((door.mesh.bottom for door in doors), default=mesh.bottom)
    sill = max(sill, mesh.bottom, opening.host.mesh.bottom)
    waist = sill + 1.0
    wall = opening.host.mesh.section(waist)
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
    return _with_doors(doorway, doors)


def _along_wall(hole: Geometry, wall: Geometry) -> Axes:
    """The wall goes on at an opening's ends, and not at its faces, whichever are longer."""

    def walled_ends(axes: Axes) -> int:
        u0, _, u1, _ = axes.bounds(hole)
        return sum(wall.contains(Point(axes.at(u, 0))) for u in (u0 - 0.01, u1 + 0.01))

    axes = Axes.of(hole)
    is_slot = axes.bounds(hole)[3] < 0.25  # too narrow to pass, were it turned: a niche
    return axes if is_slot else max(axes, axes.turned(), key=walled_ends)


def _free(door: Part) -> Doorway | None:
    """A door in a curtain wall, or in a wall that was exported with its holes."""
    mesh = door.mesh
    if mesh.top - mesh.bottom < LOWEST or not mesh.hull.length:
        return None
    # The head of the frame shows the wall's line, even if the leaf is drawn open.
    head = mesh.shadow(mesh.top - 0.01, mesh.top)
    outline = head if head.convex_hull.length > 0.5 * mesh.hull.length else mesh.hull
    axes = Axes.of(outline)
    u0, v0, u1, v1 = axes.bounds(outline)
    doorway = Doorway("", "door", mesh.bottom, axes, u1 - u0, max(v1 - v0, 0.04), (u0, u1))
    return _with_doors(doorway, [door])


def _with_doors(doorway: Doorway, doors: list[Part]) -> Doorway:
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
        width, is_estimated = (overall - 2 * ALLOWANCE) * facts.opening_share, True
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
    doorway: Doorway, doors: list[Part], start: float, end: float
) -> tuple[float, float] | None:
    """The inner faces of the frame, which is deeper than the leaves, if it is in the opening."""
    cut = doorway.axes.local(unite(door.mesh.section(doorway.sill + 0.7) for door in doors))
    cut = shapely.make_valid(cut)
    steps = np.arange(0.0005, WIDEST_FRAME, 0.001)
    thickness = []
    for u in (start + steps, end - steps):
        rays = shapely.linestrings(np.c_[u, u], np.tile([-9, 9], (len(u), 1)))
        _, front, _, back = shapely.bounds(shapely.intersection(rays, cut)).T
        thickness.append(0.001 * (np.flatnonzero(back - front > THICKEST_LEAF).max(initial=-1) + 1))
    if not all(0.005 < each < 0.95 * WIDEST_FRAME for each in thickness):
        return None
    return start + thickness[0], end - thickness[1]


def _once_each(doorways: list[Doorway]) -> list[Doorway]:
    """Each layer of a wall may have an opening of its own for the same door or window."""
    zones = [
        each.axes.box(-each.width / 4, -each.depth / 2 - 0.1, each.width / 4, each.depth / 2 + 0.1)
        for each in doorways
    ]
    repeats = set()
    for i, j in shapely.STRtree(zones).query(zones, "intersects").T if zones else ():
        first, second = doorways[i], doorways[j]
        parallel = abs(first.axes.along @ second.axes.along) > 0.95
        if i < j and parallel and abs(first.sill - second.sill) < 1:
            if second.kind == "opening":
                if first.kind != "opening":
                    repeats.add(j)
            elif second.kind == "door":
                repeats.add(max(i, j, key=lambda k: doorways[k].clear[1] - doorways[k].clear[0]))
    return [each for index, each in enumerate(doorways) if index not in repeats]
