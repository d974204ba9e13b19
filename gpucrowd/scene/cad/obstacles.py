"""Turns the primitives of a scene's obstacle layers into solids and thin walls, without doors."""

import re
from collections.abc import Sequence
from functools import cache

import numpy as np
import shapely
from shapely import Geometry, LineString, Point, Polygon

from gpucrowd.scene import areas
from gpucrowd.scene.cad import wall_faces
from gpucrowd.scene.cad.door_symbols import (
    LEAF_WIDTHS,
    WALL_REACH,
    DoorSymbol,
    find_symbols,
    shut_doorways,
    without_doors,
)
from gpucrowd.scene.cad.entities import MAX_SAGITTA, enclosed
from gpucrowd.scene.cad.file import Primitive
from gpucrowd.scene.cad.layers import role_of
from gpucrowd.scene.cad.outlines import close_outlines, weld_ends
from gpucrowd.scene.coordinates import GRID
from gpucrowd.scene.messages import Where, counted

WIDEST_PIER = 3.0  # m; a narrower outline is solid, whatever is drawn within it


@cache
def obstacle_role(name: str) -> str | None:
    """A name's `role_of`, or "solid" if every outline on it is an obstacle, whatever its size."""
    role = role_of(name)
    if role in ("column", "furniture") or (role == "wall" and "obstacle" in name.casefold()):
        return "solid"
    if role == "door" and re.search("gate", name, re.IGNORECASE):  # the barriers of an entrance
        return "solid"
    return role


def is_door(primitive: Primitive) -> bool:
    return "door" in (
        obstacle_role(primitive.layer),
        *(obstacle_role(name) for name, _ in primitive.blocks),
    )


def read_obstacles(
    primitives: Sequence[Primitive], where: Where
) -> tuple[list[Geometry], list[Polygon]]:
    """Returns the obstacles, and those solids among them that may in truth be rooms.

    An obstacle is an area, or a line for a thin wall. All are local to the frame of `where`.
    """
    solids: list[Polygon] = []
    hatches: list[Polygon] = []  # the filled areas on layers of walls
    curves: list[tuple[Primitive, LineString]] = []
    for primitive in primitives:
        shape, line = where.frame.local([primitive.shape, primitive.line])
        if isinstance(shape, LineString):
            curves.append((primitive, shape))
        elif primitive.kind.endswith("POLYLINE") and line is not None:
            if shape.area > areas.WALL_THICKNESS * line.length:
                solids += areas.repair([shape], where)
                curves.append((primitive, line))  # its centre line may enclose something
            else:
                curves.append(
                    (Primitive(primitive.layer, "LINE", line, blocks=primitive.blocks), line)
                )
        else:
            solids += (parts := areas.repair([shape], where))
            hatches += parts * (obstacle_role(primitive.layer) == "wall")
    curves, doors = _without_doors(curves, where)

    solid_lines = [line for primitive, line in curves if obstacle_role(primitive.layer) == "solid"]
    solid_outlines, spare = close_outlines(solid_lines, where)
    curves = [
        (primitive, line) for primitive, line in curves if obstacle_role(primitive.layer) != "solid"
    ]
    loose = [line for primitive, line in curves if primitive.line is not None]
    welded = weld_ends([line for primitive, line in curves if primitive.line is None], where)
    loose += [line for line in welded if not areas.is_outline(line)]
    outlines = areas.repair(
        [Polygon(line.coords) for line in welded if areas.is_outline(line)], where
    )
    loose += _retraced(welded)
    if any(obstacle_role(primitive.layer) == "wall" for primitive, _ in curves):
        outlines, rings = _outlines_and_faces(outlines, [*spare, *loose], where)
        loose += rings
        suspects = hatches
    else:
        suspects = hatches + _enclosing_other_lines(outlines, loose)
        lone, loose = _lone_rings(loose, outlines, doors)
        _note_filled(lone, where)
        outlines += lone
    solids += [*solid_outlines, *outlines]
    spare += [
        LineString(each.exterior.coords) for each in solid_outlines if wall_faces.is_sliver(each)
    ]
    solids = [each for each in solids if not wall_faces.is_sliver(each)]

    bodies, lines, rooms = wall_faces.bodies([*spare, *_retraced(solid_lines), *loose])
    if rooms:
        where.note(
            f"left {counted(len(rooms), 'room')} within loose lines unfilled, "
            f"{where.near(*rooms)}; draw what is solid as a closed polyline or a hatch"
        )
    obstacles = [*solids, *bodies, *_not_within(lines, solids)]
    if shut := shut_doorways(doors, areas.edges(obstacles)):
        where.warn("door", f"a line across the doorway shuts {counted(len(shut), 'door')}", *shut)
    return obstacles, [each for each in suspects if _is_wider_than_a_pier(each)]


def _is_wider_than_a_pier(area: Polygon) -> bool:
    return area.area > WIDEST_PIER**2 / 2 and not area.buffer(-WIDEST_PIER / 2).is_empty


def _retraced(curves: Sequence[LineString]) -> list[LineString]:
    """The parts of closed lines that go out and back the same way, and so enclose nothing."""
    found = []
    for curve in curves:
        if areas.is_outline(curve) and (
            not curve.is_simple or shapely.minimum_clearance(curve) < 500 * GRID
        ):
            core = enclosed(shapely.get_coordinates(curve)).buffer(-250 * GRID)
            if (rest := curve - core.buffer(MAX_SAGITTA)).length > 2 * areas.SNAP:
                found += areas.lines(rest)
    return found


def _enclosing_other_lines(
    outlines: Sequence[Polygon], loose: Sequence[LineString]
) -> list[Polygon]:
    """The room-sized outlines within which other lines are drawn."""
    tree = shapely.STRtree([*loose, *(outline.exterior for outline in outlines)])
    return [
        outline
        for outline in outlines
        if _is_wider_than_a_pier(outline)
        and len(tree.query(outline.buffer(-wall_faces.THICKEST_BODY), "intersects"))
    ]


def _lone_rings(
    loose: list[LineString], outlines: Sequence[Polygon], doors: Sequence[DoorSymbol]
) -> tuple[list[Polygon], list[LineString]]:
    """Finds rings of loose lines that nothing else touches or lies in, such as round a stage.

    Returns the areas of those rings, which are solid, and the other lines. A room is no such ring,
    as it has a door or walls that lead on to other rooms.
    """
    rings, rest = [], []
    drawn = shapely.STRtree([*loose, *outlines, *(door.swing.sector for door in doors)])
    for group in areas.clusters(loose, areas.HAIRLINE) if loose else ():
        ring = shapely.line_merge(shapely.union_all(group, grid_size=GRID))
        if isinstance(ring, LineString) and ring.is_ring:
            area = Polygon(ring.coords)
            if wall_faces.is_roomy(area) and len(drawn.query(area, "dwithin", MAX_SAGITTA)) == len(
                group
            ):
                rings.append(area)
                continue
        rest += group
    return rings, rest


def _without_doors(
    curves: list[tuple[Primitive, LineString]], where: Where
) -> tuple[list[tuple[Primitive, LineString]], list[DoorSymbol]]:
    """Removes the doors from curves, since people open them. Returns the rest, and the doors.

    A closed outline may be a real obstacle, so it stays unless it is a door's swing.
    """

    def is_solid(primitive: Primitive, line: LineString) -> bool:
        return line.is_closed and obstacle_role(primitive.layer) == "solid"

    kept = [each for each in curves if is_solid(*each)]
    others = [each for each in curves if not is_solid(*each)]
    if sectors := _free_sectors(others):
        cause = f"took {counted(len(sectors), 'outline')} shaped like a door's swing for solid"
        where.warn("door", f"{cause}, as it hangs on no wall", *(others[k][1] for k in sectors))
        kept += [others[k] for k in sectors]
        others = [each for k, each in enumerate(others) if k not in sectors]
    named = [is_door(primitive) for primitive, _ in others]
    rests, doors = without_doors([line for _, line in others], named)
    if doors:
        swept = [door.swing.sector for door in doors]
        where.note(f"left out the swings of {counted(len(doors), 'door')}, {where.near(*swept)}")
    swings = shapely.STRtree([door.swing.sector for door in doors])
    doorways = shapely.STRtree([each for door in doors for each in door.doorways])
    left_out, shutting = [], []
    for (primitive, _), rest, of_door in zip(others, rests, named, strict=True):
        for line in rest:
            is_long = areas.diameter(line) > LEAF_WIDTHS[0]
            of_opening = of_door or obstacle_role(primitive.layer) == "opening"
            if is_long and of_opening and len(doorways.query(line, "covered_by")):
                continue  # a threshold
            if of_door and not line.is_closed and primitive.line is None:
                if is_long and not len(swings.query(line.centroid, "dwithin", areas.SNAP)):
                    left_out.append(line)
                continue
            kept.append((primitive, line))
            if is_long and of_opening:
                shutting.append(line)
    if left_out:
        cause = f"took {counted(len(left_out), 'line')} on a door's layer or block for an open door"
        where.warn("door", f"{cause}, and not for a wall", *left_out)
    if shutting:
        cause = f"took {counted(len(shutting), 'shape')} on a door's layer or block for a wall"
        where.warn("door", f"{cause}, which shuts any door that has no swing", *shutting)
    return kept, doors


def _free_sectors(curves: Sequence[tuple[Primitive, LineString]]) -> list[int]:
    """The indices of closed quarter circles with no wall at their centre, such as corner desks."""
    tree = shapely.STRtree([line for _, line in curves])
    return [
        k
        for k, (primitive, line) in enumerate(curves)
        if line.is_closed
        and not (is_door(primitive) or obstacle_role(primitive.layer) == "opening")
        and any(
            len(tree.query(Point(door.swing.hinge), "dwithin", WALL_REACH)) == 1
            for door in find_symbols([line])
            if all(door.leaves) and LEAF_WIDTHS[0] <= door.swing.radius <= LEAF_WIDTHS[1]
        )
    ]


def _outlines_and_faces(
    outlines: list[Polygon], loose: list[LineString], where: Where
) -> tuple[list[Polygon], list[LineString]]:
    """Splits outlines into those that are solid, and rings that are only faces of walls.

    A room-sized outline round other walls is a face, and so are the room-sized ones within it.
    """
    roomy = [k for k, outline in enumerate(outlines) if wall_faces.is_roomy(outline)]
    drawn = shapely.STRtree([*outlines, *loose])
    rings: set[int] = set()
    for k in roomy:
        inner = outlines[k].buffer(-areas.WALL_THICKNESS)
        within = drawn.query(outlines[k].buffer(MAX_SAGITTA), "covers")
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
    """Drops the lines that only outline a hatch or cross a column, and would enlarge it.

    Lines inside a room-sized solid stay, as that may yet prove to be the outline of the floor.
    """
    if not lines or not solids:
        return list(lines)
    hiding = [solid.boundary if wall_faces.is_roomy(solid) else solid for solid in solids]
    grown = shapely.buffer(hiding, MAX_SAGITTA, join_style="mitre")
    within = shapely.STRtree(lines).query(grown, "covers")[1]
    return list(np.delete(np.array(lines), within))
