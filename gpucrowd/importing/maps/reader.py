"""The steps of a map's import, in their order."""

import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import shapely
from shapely import Geometry, MultiPolygon, Point, Polygon

from gpucrowd import limits
from gpucrowd.importing.draft import Draft, Guess, Level, Opening, TracedShape
from gpucrowd.importing.maps import crossings, reporting
from gpucrowd.importing.maps.drawn import NO_WAY_OUT
from gpucrowd.importing.maps.ends import WayEnd, leaving, loose_ends
from gpucrowd.importing.maps.exits import DRAWN_REACH, EXIT_WIDTH, NARROWEST, Exits
from gpucrowd.importing.maps.features import LEVEL, MapFeature, add_doubt, of_kind, tree_of
from gpucrowd.importing.maps.files import load
from gpucrowd.importing.maps.floor import barriers, cut_out_obstacles, gross_floor, without_slivers
from gpucrowd.importing.maps.gates import BarrierGate, find_gates
from gpucrowd.importing.options import Options
from gpucrowd.limits import check_limit
from gpucrowd.scene.areas import polygons
from gpucrowd.scene.messages import Where, counted, quoted

REACH = 25.0  # m from a position given to --open or --shut to what it means
GATE_REACH = 3.0  # m within which --open means a shut gate, and not the floor's edge


def read_map(paths: Sequence[Path], options: Options, where: Where) -> Draft:
    """Make a draft of one map, which may be in several files."""
    draft = Draft()
    loaded = load(paths, options, draft, where)
    features = crossings.separate(loaded.features, draft)
    site = gross_floor(features)
    outline = shapely.MultiLineString([piece.exterior.coords for piece in polygons(site)])
    unfenced = cut_out_obstacles(site, features)
    check_limit(where.text, unfenced.area, limits.MAX_AREA, "m² of walkable area")
    features = _with_outer_gates_as_exits(features, outline)
    gates, ends = find_gates(features), loose_ends(features)
    to_open = _open_gates(gates, [loaded.place(each) for each in options.open])
    to_shut = [loaded.place(each) for each in options.shut]

    floor = _floor(unfenced, features, gates, where)
    exits = _exits(floor, features, gates, ends)
    if _shut_gates(gates, exits.found, to_shut, where):
        floor = _floor(unfenced, features, gates, where)
        exits = _exits(floor, features, gates, ends)
    _report_exits(exits, features, ends, draft)
    for point in to_shut:
        exits.remove_nearest(point)
    if of_kind(features, "exit"):
        _doubt_inner_exits(exits.found, outline, draft)
    for point in to_open:
        _open_exit(exits, ends, point, draft, where)
    check_limit(where.text, len(exits.found), limits.MAX_EXITS, "exits")
    draft.exits = exits.found

    reporting.report_blocked(features, gates, ends, floor, draft)
    floor = _connected(floor, draft)
    shapely.prepare(floor)
    draft.levels = [Level(LEVEL, 0.0, floor)]
    draft.doors = _doors(gates, floor, draft.exits)
    reporting.report_widths(features, options, draft)
    reporting.report_drawn(features, draft)
    reporting.report_gates(gates, floor, draft)
    reporting.report_steps(features, floor, draft)
    reporting.report_left_out(features, floor, draft)
    reporting.add_traces(features, floor, draft)
    return draft


def _with_outer_gates_as_exits(features: list[MapFeature], outline: Geometry) -> list[MapFeature]:
    """A gate that is drawn along the outline of the site leads out of it."""

    def leads_out(feature: MapFeature) -> bool:
        if feature.kind != "gate" or not feature.is_drawn:
            return False
        reach = min(DRAWN_REACH, feature.shape.length / 4) if feature.is_line else DRAWN_REACH / 2
        return feature.shape.centroid.dwithin(outline, reach)

    def outer(gate: MapFeature) -> MapFeature:
        if not gate.may_leave:
            return replace(gate, kind="left out", what=NO_WAY_OUT)
        return replace(gate, kind="exit")

    return [outer(feature) if leads_out(feature) else feature for feature in features]


def _floor(
    unfenced: Geometry, features: list[MapFeature], gates: list[BarrierGate], where: Where
) -> MultiPolygon:
    floor = without_slivers(unfenced - barriers(features, gates), features)
    if floor.is_empty:
        raise where.error("nothing to walk on is left once its obstacles are cut out")
    check_limit(where.text, shapely.get_num_coordinates(floor), limits.MAX_VERTICES, "vertices")
    return floor


def _exits(
    floor: MultiPolygon, features: list[MapFeature], gates: list[BarrierGate], ends: list[WayEnd]
) -> Exits:
    """The exits that the map marks or, if it marks none, those where its ways leave it."""
    exits = Exits(floor, features)
    if marked := of_kind(features, "exit"):
        exits.strays = [feature for feature in marked if not exits.drawn(feature)]
    else:
        walls = shapely.STRtree(polygons(barriers(features, gates)))
        solids = tree_of(of_kind(features, "building", "water"))
        for end in sorted(leaving(ends, features), key=lambda end: -end.way.width):
            exits.at_end(end, [walls] if end.way.structure == "bridge" else [walls, solids])
    return exits


def _report_exits(
    exits: Exits, features: list[MapFeature], ends: list[WayEnd], draft: Draft
) -> None:
    marked = of_kind(features, "exit")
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
    add_doubt(draft, "exit", text, [feature.shape for feature in exits.strays])


def _doubt_inner_exits(exits: list[Opening], outline: Geometry, draft: Draft) -> None:
    """Warn of each exit inside the site, which may be a tent's door, an inner gate or an arrow."""
    for each in exits:
        if not each.shape.dwithin(outline, DRAWN_REACH):
            text = (
                f"the exit {quoted(each.name)} lies within the site, and whoever reaches it counts "
                'as out; if it is a gate, give it the property "gpucrowd": "door", and if it is '
                'neither, "ignore"'
            )
            add_doubt(draft, "exit", text, [each.shape])


def _open_gates(gates: list[BarrierGate], points: list[Point]) -> list[Point]:
    """Opens the shut gates at the points, and returns the points that are at none."""
    rest = []
    for point in points:
        near = [g for g in gates if g.is_shut and g.middle.dwithin(point, GATE_REACH)]
        if near:
            gate = min(near, key=lambda each: each.middle.distance(point))
            gates[gates.index(gate)] = gate.changed(is_shut=False)
        else:
            rest.append(point)
    return rest


def _shut_gates(
    gates: list[BarrierGate], exits: list[Opening], points: list[Point], where: Where
) -> bool:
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
            gates[gates.index(gate)] = gate.changed(is_shut=True)
            points.remove(point)
    return len(points) < before


def _open_exit(exits: Exits, ends: list[WayEnd], point: Point, draft: Draft, where: Where) -> None:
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
    """The floor less the pieces that have no exit. With no exits, all is kept for the picture."""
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
        draft.notices.append(f"{text}, {reporting.places([p.point_on_surface() for p in lost])}")
        draft.traces += [TracedShape(LEVEL, "left out", piece) for piece in lost]
        if area > 0.05 * floor.area:
            text += (
                f", {area / floor.area:.0%} of the floor; to keep one, give it an exit by --open"
            )
            add_doubt(draft, "floor", text, lost)
    return MultiPolygon(kept)


def _doors(gates: list[BarrierGate], floor: MultiPolygon, exits: list[Opening]) -> list[Opening]:
    """Open gates become doors, which the scene can shut or slow by name."""
    doors: list[Opening] = []
    for gate in gates:
        door = None if gate.is_shut or gate.feature.what == "entrance" else gate.door(floor)
        if door and not any(door.shape.dwithin(each.shape, 0.5) for each in [*exits, *doors]):
            doors.append(door)
    return doors
