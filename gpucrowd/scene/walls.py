"""Obstacles from a CAD drawing's layers: what is solid, what is a thin wall and what is a door."""

import re
from collections.abc import Sequence
from functools import cache

import numpy as np
import shapely
from shapely import Geometry, LineString, Point, Polygon

from gpucrowd.scene import areas, faces
from gpucrowd.scene.cad import Figure
from gpucrowd.scene.door_symbols import (
    LEAF,
    WALL_REACH,
    Symbol,
    find_symbols,
    shut_doorways,
    without_doors,
)
from gpucrowd.scene.entities import SAG, enclosed
from gpucrowd.scene.frame import GRID
from gpucrowd.scene.layers import role_of
from gpucrowd.scene.messages import Where, counted
from gpucrowd.scene.outlines import close_outlines, weld_ends

WIDEST_PIER = 3.0  # m; a narrower outline is solid, whatever is drawn within it


@cache
def holds(name: str) -> str | None:
    """`role_of`, but "things" where every outline is solid, whatever its size."""
    role = role_of(name)
    if role in ("column", "furniture") or (role == "wall" and "obstacle" in name.casefold()):
        return "things"
    if role == "door" and re.search("gate", name, re.IGNORECASE):  # the barriers of an entrance
        return "things"
    return role


def is_door(figure: Figure) -> bool:
    return "door" in (holds(figure.layer), *(holds(name) for name, _ in figure.blocks))


def read_obstacles(figures: Sequence[Figure], where: Where) -> tuple[list[Geometry], list[Polygon]]:
    """Areas, and lines for thin walls, in the frame of `where`; and the areas that may be rooms."""
    solids: list[Polygon] = []
    hatches: list[Polygon] = []  # those on layers of walls
    curves: list[tuple[Figure, LineString]] = []
    for figure in figures:
        shape, line = where.frame.local([figure.shape, figure.line])
        if isinstance(shape, LineString):
            curves.append((figure, shape))
        elif figure.kind.endswith("POLYLINE") and line is not None:
            if shape.area > areas.WALL_THICKNESS * line.length:
                solids += areas.repair([shape], where)
                curves.append((figure, line))  # for what it encloses
            else:
                curves.append((Figure(figure.layer, "LINE", line, blocks=figure.blocks), line))
        else:
            solids += (parts := areas.repair([shape], where))
            hatches += parts * (holds(figure.layer) == "wall")
    curves, doors = _without_doors(curves, where)

    of_things = [line for figure, line in curves if holds(figure.layer) == "things"]
    things, spare = close_outlines(of_things, where)
    curves = [(figure, line) for figure, line in curves if holds(figure.layer) != "things"]
    loose = [line for figure, line in curves if figure.line is not None]
    welded = weld_ends([line for figure, line in curves if figure.line is None], where)
    loose += [line for line in welded if not areas.is_outline(line)]
    outlines = areas.repair(
        [Polygon(line.coords) for line in welded if areas.is_outline(line)], where
    )
    loose += _retraced(welded)
    if any(holds(figure.layer) == "wall" for figure, _ in curves):
        outlines, rings = _outlines_and_faces(outlines, [*spare, *loose], where)
        loose += rings
        suspects = hatches
    else:
        suspects = hatches + _round_others(outlines, loose)
        lone, loose = _lone_rings(loose, outlines, doors)
        _note_filled(lone, where)
        outlines += lone
    solids += [*things, *outlines]
    spare += [LineString(each.exterior.coords) for each in things if faces.is_sliver(each)]
    solids = [each for each in solids if not faces.is_sliver(each)]

    bodies, lines, rooms = faces.bodies([*spare, *_retraced(of_things), *loose])
    if rooms:
        where.note(
            f"left {counted(len(rooms), 'room')} within loose lines unfilled, "
            f"{where.near(*rooms)}; draw what is solid as a closed polyline or a hatch"
        )
    obstacles = [*solids, *bodies, *_not_within(lines, solids)]
    if shut := shut_doorways(doors, [each.boundary if each.area else each for each in obstacles]):
        where.warn("door", f"a line across the doorway shuts {counted(len(shut), 'door')}", *shut)
    return obstacles, [each for each in suspects if _is_wider_than_a_pier(each)]


def _is_wider_than_a_pier(area: Polygon) -> bool:
    return area.area > WIDEST_PIER**2 / 2 and not area.buffer(-WIDEST_PIER / 2).is_empty


def _retraced(curves: Sequence[LineString]) -> list[LineString]:
    """The stretches of closed lines that go out and back the same way, and so enclose nothing."""
    found = []
    for curve in curves:
        if areas.is_outline(curve) and (
            not curve.is_simple or shapely.minimum_clearance(curve) < 500 * GRID
        ):
            core = enclosed(shapely.get_coordinates(curve)).buffer(-250 * GRID)
            if (rest := curve - core.buffer(SAG)).length > 2 * areas.SNAP:
                found += areas.lines(rest)
    return found


def _round_others(outlines: Sequence[Polygon], loose: Sequence[LineString]) -> list[Polygon]:
    """The room-sized outlines within which other lines are drawn."""
    tree = shapely.STRtree([*loose, *(outline.exterior for outline in outlines)])
    return [
        outline
        for outline in outlines
        if _is_wider_than_a_pier(outline)
        and len(tree.query(outline.buffer(-faces.THICKEST_BODY), "intersects"))
    ]


def _lone_rings(
    loose: list[LineString], outlines: Sequence[Polygon], doors: Sequence[Symbol]
) -> tuple[list[Polygon], list[LineString]]:
    """Loose lines round a stage, say, which nothing else touches or lies in; and the other lines.

    A room has a door, or walls that lead on to other rooms.
    """
    rings, rest = [], []
    drawn = shapely.STRtree([*loose, *outlines, *(door.swing.sector for door in doors)])
    for group in areas.clusters(loose, areas.HAIRLINE) if loose else ():
        ring = shapely.line_merge(shapely.union_all(group, grid_size=GRID))
        if isinstance(ring, LineString) and ring.is_ring:
            area = Polygon(ring.coords)
            if faces.is_roomy(area) and len(drawn.query(area, "dwithin", SAG)) == len(group):
                rings.append(area)
                continue
        rest += group
    return rings, rest


def _without_doors(
    curves: list[tuple[Figure, LineString]], where: Where
) -> tuple[list[tuple[Figure, LineString]], list[Symbol]]:
    """People open doors. A closed outline may be a real obstacle, so it stays unless it swings."""

    def is_thing(figure: Figure, line: LineString) -> bool:
        return line.is_closed and holds(figure.layer) == "things"

    kept = [each for each in curves if is_thing(*each)]
    others = [each for each in curves if not is_thing(*each)]
    if sectors := _free_sectors(others):
        cause = f"took {counted(len(sectors), 'outline')} shaped like a door's swing for solid"
        where.warn("door", f"{cause}, as it hangs on no wall", *(others[k][1] for k in sectors))
        kept += [others[k] for k in sectors]
        others = [each for k, each in enumerate(others) if k not in sectors]
    named = [is_door(figure) for figure, _ in others]
    rests, doors = without_doors([line for _, line in others], named)
    if doors:
        swept = [door.swing.sector for door in doors]
        where.note(f"left out the swings of {counted(len(doors), 'door')}, {where.near(*swept)}")
    swings = shapely.STRtree([door.swing.sector for door in doors])
    doorways = shapely.STRtree([each for door in doors for each in door.doorways])
    left_out, shutting = [], []
    for (figure, _), rest, of_door in zip(others, rests, named, strict=True):
        for line in rest:
            is_long = 2 * shapely.minimum_bounding_radius(line) > LEAF[0]
            of_opening = of_door or holds(figure.layer) == "opening"
            if is_long and of_opening and len(doorways.query(line, "covered_by")):
                continue  # a threshold
            if of_door and not line.is_closed and figure.line is None:
                if is_long and not len(swings.query(line.centroid, "dwithin", areas.SNAP)):
                    left_out.append(line)
                continue
            kept.append((figure, line))
            if is_long and of_opening:
                shutting.append(line)
    if left_out:
        cause = f"took {counted(len(left_out), 'line')} on a door's layer or block for an open door"
        where.warn("door", f"{cause}, and not for a wall", *left_out)
    if shutting:
        cause = f"took {counted(len(shutting), 'shape')} on a door's layer or block for a wall"
        where.warn("door", f"{cause}, which shuts any door that has no swing", *shutting)
    return kept, doors


def _free_sectors(curves: Sequence[tuple[Figure, LineString]]) -> list[int]:
    """Closed quarter circles by whose centre nothing is drawn, such as a desk in a corner."""
    tree = shapely.STRtree([line for _, line in curves])
    return [
        k
        for k, (figure, line) in enumerate(curves)
        if line.is_closed
        and not (is_door(figure) or holds(figure.layer) == "opening")
        and any(
            len(tree.query(Point(door.swing.hinge), "dwithin", WALL_REACH)) == 1
            for door in find_symbols([line])
            if all(door.leaves) and LEAF[0] <= door.swing.radius <= LEAF[1]
        )
    ]


def _outlines_and_faces(
    outlines: list[Polygon], loose: list[LineString], where: Where
) -> tuple[list[Polygon], list[LineString]]:
    """A room-sized outline round other walls is the face of a wall, and so are those within it."""
    roomy = [k for k, outline in enumerate(outlines) if faces.is_roomy(outline)]
    drawn = shapely.STRtree([*outlines, *loose])
    rings: set[int] = set()
    for k in roomy:
        inner = outlines[k].buffer(-areas.WALL_THICKNESS)
        within = drawn.query(outlines[k].buffer(SAG), "covers")
        within = within[shapely.intersects(inner, drawn.geometries[within])]
        others = shapely.area(drawn.geometries[within]) < 0.999 * outlines[k].area  # no copies
        if others.any() and _is_wider_than_a_pier(outlines[k]):
            rings |= {k, *within.tolist()}
    rings &= set(roomy)
    _note_filled([outlines[k] for k in roomy if k not in rings], where)
    kept = [outline for k, outline in enumerate(outlines) if k not in rings]
    return kept, [LineString(outlines[k].exterior.coords) for k in sorted(rings)]


def _note_filled(outlines: Sequence[Polygon], where: Where) -> None:
    if outlines:
        cause = f"took {counted(len(outlines), 'closed outline')} of a room's size for solid"
        where.note(f"{cause}, {where.near(*outlines)}")


def _not_within(lines: Sequence[LineString], solids: Sequence[Polygon]) -> list[LineString]:
    """Without those that only outline a hatch, or cross a column, and would make it larger.

    Those inside a room-sized solid stay, as it may yet prove to be the outline of the floor.
    """
    if not lines or not solids:
        return list(lines)
    hiding = [solid.boundary if faces.is_roomy(solid) else solid for solid in solids]
    grown = shapely.buffer(hiding, SAG, join_style="mitre")
    within = shapely.STRtree(lines).query(grown, "covers")[1]
    return list(np.delete(np.array(lines), within))
