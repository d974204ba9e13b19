"""The steps from a map's parts to a floor with exits."""

import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import shapely
from shapely import Geometry, MultiPolygon, Point, Polygon

from gpucrowd import limits
from gpucrowd.importing.draft import Draft, Guess, Level, Opening, Trace
from gpucrowd.importing.maps import account, heights
from gpucrowd.importing.maps.drawn import NO_WAY_OUT
from gpucrowd.importing.maps.ends import End, leaving, loose_ends
from gpucrowd.importing.maps.exits import DRAWN_REACH, EXIT_WIDTH, NARROWEST, Exits
from gpucrowd.importing.maps.floor import barriers, ground, pave, without_slivers
from gpucrowd.importing.maps.gates import Gate, find_gates
from gpucrowd.importing.maps.parts import LEVEL, Part, doubt, of_kind, tree_of
from gpucrowd.importing.maps.source import load
from gpucrowd.importing.options import Options
from gpucrowd.limits import check_limit
from gpucrowd.scene.areas import polygons
from gpucrowd.scene.messages import Where, counted, quoted

REACH = 25.0  # m from a position given to --open or --shut to what it means
GATE_REACH = 3.0  # m within which --open means a shut gate, and not the floor's edge


def read_map(paths: Sequence[Path], options: Options, where: Where) -> Draft:
    """Several files are one map."""
    draft = Draft()
    source = load(paths, options, draft, where)
    parts = heights.separate(source.parts, draft)
    site = ground(parts)
    outline = shapely.MultiLineString([piece.exterior.coords for piece in polygons(site)])
    paved = pave(site, parts)
    check_limit(where.text, paved.area, limits.MAX_AREA, "m² of walkable area")
    parts = _with_outer_gates_as_exits(parts, outline)
    gates, ends = find_gates(parts), loose_ends(parts)
    to_open = _open_gates(gates, [source.place(each) for each in options.open])
    to_shut = [source.place(each) for each in options.shut]

    floor = _floor(paved, parts, gates, where)
    exits = _exits(floor, parts, gates, ends)
    if _shut_gates(gates, exits.found, to_shut, where):
        floor = _floor(paved, parts, gates, where)
        exits = _exits(floor, parts, gates, ends)
    _tell_exits(exits, parts, ends, draft)
    for point in to_shut:
        exits.remove_nearest(point)
    if of_kind(parts, "exit"):
        _doubt_inner_exits(exits.found, outline, draft)
    for point in to_open:
        _open_exit(exits, ends, point, draft, where)
    check_limit(where.text, len(exits.found), limits.MAX_EXITS, "exits")
    draft.exits = exits.found

    account.tell_blocked(parts, gates, ends, floor, draft)
    floor = _connected(floor, draft)
    shapely.prepare(floor)
    draft.levels = [Level(LEVEL, 0.0, floor)]
    draft.doors = _doors(gates, floor, draft.exits)
    account.tell_widths(parts, options, draft)
    account.tell_drawn(parts, draft)
    account.tell_gates(gates, floor, draft)
    account.tell_steps(parts, floor, draft)
    account.tell_left_out(parts, floor, draft)
    account.trace(parts, floor, draft)
    return draft


def _with_outer_gates_as_exits(parts: list[Part], outline: Geometry) -> list[Part]:
    """A gate that is drawn along the outline of the site leads out of it."""

    def leads_out(part: Part) -> bool:
        if part.kind != "gate" or not part.is_drawn:
            return False
        reach = min(DRAWN_REACH, part.shape.length / 4) if part.is_line else DRAWN_REACH / 2
        return part.shape.centroid.dwithin(outline, reach)

    def outer(gate: Part) -> Part:
        if not gate.may_leave:
            return replace(gate, kind="left out", what=NO_WAY_OUT)
        return replace(gate, kind="exit")

    return [outer(part) if leads_out(part) else part for part in parts]


def _floor(paved: Geometry, parts: list[Part], gates: list[Gate], where: Where) -> MultiPolygon:
    floor = without_slivers(paved - barriers(parts, gates), parts)
    if floor.is_empty:
        raise where.error("nothing to walk on is left once its obstacles are cut out")
    check_limit(where.text, shapely.get_num_coordinates(floor), limits.MAX_VERTICES, "vertices")
    return floor


def _exits(floor: MultiPolygon, parts: list[Part], gates: list[Gate], ends: list[End]) -> Exits:
    """Those that the map marks, and only if it marks none, those where its ways leave."""
    exits = Exits(floor, parts)
    if marked := of_kind(parts, "exit"):
        exits.strays = [part for part in marked if not exits.drawn(part)]
    else:
        walls = shapely.STRtree(polygons(barriers(parts, gates)))
        solids = tree_of(of_kind(parts, "building", "water"))
        for end in sorted(leaving(ends, parts), key=lambda end: -end.way.width):
            exits.at_end(end, [walls] if end.way.structure == "bridge" else [walls, solids])
    return exits


def _tell_exits(exits: Exits, parts: list[Part], ends: list[End], draft: Draft) -> None:
    marked = of_kind(parts, "exit")
    if exits.found and not marked:
        text = f"{counted(len(exits.found), 'exit')} where ways leave the map"
        if dead_ends := len(ends) - len(exits.found):
            text += f", and none at {counted(dead_ends, 'other end')}"
        draft.guesses.append(Guess(text, "--open X,Y or --shut X,Y"))
    if points := [p for p in marked if isinstance(p.shape, Point) and not p.width]:
        text = f"a width of {EXIT_WIDTH:g} m for {counted(len(points), 'exit')} drawn as a point"
        draft.guesses.append(Guess(text, 'the property "width"'))
    text = (
        f"left out {counted(len(exits.strays), 'exit')}, over {DRAWN_REACH:g} m from the floor's "
        f"edge, under {NARROWEST:g} m wide or on another exit; correct it in the map, or add one "
        "with --open"
    )
    doubt(draft, "exit", text, [part.shape for part in exits.strays])


def _doubt_inner_exits(exits: list[Opening], outline: Geometry, draft: Draft) -> None:
    """Such as a tent's way out, a gate in an inner fence, or an arrow."""
    for each in exits:
        if not each.shape.dwithin(outline, DRAWN_REACH):
            text = (
                f"the exit {quoted(each.name)} lies within the site, and whoever reaches it counts "
                'as out; if it is a gate, give it the property "gpucrowd": "door", and if it is '
                'neither, "ignore"'
            )
            doubt(draft, "exit", text, [each.shape])


def _open_gates(gates: list[Gate], points: list[Point]) -> list[Point]:
    """Opens the shut gates at the points, and returns the points that are at none."""
    rest = []
    for point in points:
        near = [g for g in gates if g.is_shut and g.middle.dwithin(point, GATE_REACH)]
        if near:
            gate = min(near, key=lambda each: each.middle.distance(point))
            gates[gates.index(gate)] = gate.set(is_shut=False)
        else:
            rest.append(point)
    return rest


def _shut_gates(gates: list[Gate], exits: list[Opening], points: list[Point], where: Where) -> bool:
    """Shuts the gates that are nearer than any exit, and takes their points off the list."""
    before = len(points)
    for point in list(points):
        to_exit = min((each.shape.distance(point) for each in exits), default=math.inf)
        gate = min(gates, key=lambda each: each.middle.distance(point), default=None)
        to_gate = gate.middle.distance(point) if gate else math.inf
        if min(to_exit, to_gate) > REACH:
            raise where.error(
                f"--shut: there is no exit or gate within {REACH:g} m, {where.near(point)}"
            )
        if gate and to_gate < to_exit:
            gates[gates.index(gate)] = gate.set(is_shut=True)
            points.remove(point)
    return len(points) < before


def _open_exit(exits: Exits, ends: list[End], point: Point, draft: Draft, where: Where) -> None:
    distance = exits.distance(point)
    if distance > REACH:
        raise where.error(
            f"--open: the floor's edge is {distance:,.0f} m away, {where.near(point)}; the "
            f"position must be within {REACH:g} m of it"
        )
    end = min(ends, key=lambda each: each.point.distance(point), default=None)
    at_end = end is not None and end.point.dwithin(point, distance + end.way.width / 2)
    if (end and at_end and exits.at_end(end)) or (not at_end and exits.at_point(point, EXIT_WIDTH)):
        added = exits.found[-1]
        draft.notices.append(
            f"added the exit {quoted(added.name)}, {added.shape.length:.1f} m wide, "
            + where.near(added.shape)
        )
    elif any(each.shape.dwithin(point, distance + EXIT_WIDTH) for each in exits.found):
        draft.notices.append(f"--open: there is an exit already, {where.near(point)}")
    elif not exits.at_point(point, EXIT_WIDTH):
        raise where.error(f"--open: the floor's edge has no room for an exit, {where.near(point)}")


def _connected(floor: MultiPolygon, draft: Draft) -> MultiPolygon:
    """Without the pieces that have no exit. A map with no exits keeps all, for the picture."""
    if not draft.exits:
        return floor
    tree = shapely.STRtree([each.shape for each in draft.exits])
    kept: list[Polygon] = []
    lost: list[Polygon] = []
    for piece in floor.geoms:
        (kept if tree.query(piece, "dwithin", 0.005).size else lost).append(piece)
    if lost:
        lost.sort(key=lambda piece: -piece.area)
        area = sum(piece.area for piece in lost)
        text = f"left out {area:,.0f} m² in {counted(len(lost), 'piece')} with no way to an exit"
        draft.notices.append(f"{text}, {account.places([p.point_on_surface() for p in lost])}")
        draft.traces += [Trace(LEVEL, "left out", piece) for piece in lost]
        if area > 0.05 * floor.area:
            text += (
                f", {area / floor.area:.0%} of the floor; to keep one, give it an exit by --open"
            )
            doubt(draft, "floor", text, lost)
    return MultiPolygon(kept)


def _doors(gates: list[Gate], floor: MultiPolygon, exits: list[Opening]) -> list[Opening]:
    """Open gates become doors, which the scene can shut or slow by name."""
    doors: list[Opening] = []
    for gate in gates:
        door = None if gate.is_shut or gate.part.what == "entrance" else gate.door(floor)
        if door and not any(door.shape.dwithin(each.shape, 0.5) for each in [*exits, *doors]):
            doors.append(door)
    return doors
