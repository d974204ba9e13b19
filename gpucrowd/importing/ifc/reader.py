"""The steps of an IFC import, in their order."""

from collections.abc import Sequence
from pathlib import Path

from shapely import Polygon
from shapely.errors import GEOSException

from gpucrowd.errors import InputError
from gpucrowd.importing.draft import Draft
from gpucrowd.importing.ifc.assembly import assemble, name_decks
from gpucrowd.importing.ifc.building import Building, Kind
from gpucrowd.importing.ifc.decks import Deck, find_decks, sloping_floor
from gpucrowd.importing.ifc.doorways import LOWEST, Doorway, find_doorways
from gpucrowd.importing.ifc.exits import doubt_open_sides, open_passages
from gpucrowd.importing.ifc.floors import lay_floors, tidy
from gpucrowd.importing.ifc.ground import choose_ground
from gpucrowd.importing.ifc.links import ADVICE, Link, Linker
from gpucrowd.importing.ifc.passages import find_passages
from gpucrowd.importing.ifc.plane import less, share, unite, without_slivers
from gpucrowd.importing.ifc.ramps import measure_slopes
from gpucrowd.importing.ifc.report import Report, the
from gpucrowd.importing.ifc.source import damaged, open_model
from gpucrowd.importing.ifc.stairs import measure_stairs
from gpucrowd.importing.ifc.trial import with_what_fits
from gpucrowd.importing.options import Options
from gpucrowd.scene.messages import DoubtKind, Where

# The parts that matter enough for a doubt if their shape cannot be read.
_DOUBTS: dict[Kind, DoubtKind] = {
    "wall": "walls",
    "column": "walls",
    "door": "door",
    "opening": "door",
    "space": "floor",
    "slab": "floor",
    "landing": "stair",
    "stair": "stair",
    "ramp": "stair",
}


def read_ifc(path: Path, options: Options, where: Where) -> Draft:
    report = Report()
    try:
        return _draft(_read(path, options, report, where), options, report, where)
    except GEOSException as error:
        raise where.error(f"its shapes are too tangled to make a plan of ({error})") from error


def _draft(building: Building, options: Options, report: Report, where: Where) -> Draft:
    decks = find_decks(building)
    doorways = find_doorways(building, [deck.height for deck in decks], options.frame)
    lay_floors(decks, building, doorways, report)
    name_decks(decks, building)
    # Steps beyond an exit are left out, so the ground is settled before the stairs are joined.
    passages, _ = find_passages(doorways, decks, building)
    ground = choose_ground(decks, passages, building, options.ground, report, where)
    measured = measure_stairs(building, decks)
    measure_slopes(building, measured)
    linker = Linker(building, decks, ground, doorways, report)
    linker.link(measured)
    passages, strays = find_passages(doorways, decks, building)
    gates = open_passages(passages, ground, building, options, report, where)
    gates.exits += [(name, end.deck, end.line) for name, end in linker.exits]
    untidy = unite(deck.floor for deck in ground[:1])  # tidying may leave nothing of it
    for deck in decks:
        tidy(deck, building, report)
    for deck in ground:
        doubt_open_sides(deck, report)
    if ground and not gates.exits:
        text = (
            "no door leads outside on the ground; name another storey with --ground, or a door "
            "with --open, or add [[exits]] to the scene"
        )
        report.doubt(ground[0].height, "exit", text, untidy)
    _report_unused(building, strays, linker.links, decks, report)
    _doubt_floorless_storeys(building, decks, report)
    return with_what_fits(assemble(decks, linker.links, gates, doorways, building, report))


def _read(path: Path, options: Options, report: Report, where: Where) -> Building:
    model = open_model(path, where)
    from gpucrowd.importing.ifc.elements import read_building  # it imports IfcOpenShell

    try:
        return read_building(model, options, report, where)
    except InputError:
        raise
    except (
        AssertionError,
        AttributeError,
        IndexError,
        RuntimeError,
        TypeError,
        ValueError,
    ) as error:
        # The parser takes any value for any attribute, so a wrong one shows only when it is used.
        raise damaged(f"an attribute is missing or of the wrong type: {error}", where) from error


def _report_unused(
    building: Building,
    strays: Sequence[Doorway],
    links: Sequence[Link],
    decks: Sequence[Deck],
    report: Report,
) -> None:
    heights = [deck.height for deck in decks if not deck.floor.is_empty]
    for door in strays:
        if all(abs(door.sill - height) > 1 for height in heights):
            heights.append(door.sill)
            text = (
                f"{the('door', door.name)} is {door.sill:.2f} m up, where no floor was found; if "
                "a storey is missing, add its slab or its spaces to the model"
            )
            report.doubt(door.sill, "floor", text, door.point)
        report.leave_out(door.sill, "doors with no floor on either side", door.name, door.hole)
    for hatch in building.all("door"):
        if hatch.mesh.top - hatch.mesh.bottom < LOWEST:
            what = f"doors under {LOWEST} m high"
            report.leave_out(hatch.mesh.bottom, what, hatch.name, hatch.mesh.hull)
    for each in building.unread:
        if kind := _DOUBTS.get(each.kind):
            cause, effect = "has no shape that can be read", ADVICE
            if each.is_partly:
                cause = "has a piece whose shape cannot be read"
            if each.is_partly or kind != "stair":
                effect = "so that is missing; compare the picture with the model"
            text = f"{the(each.kind, each.name)} {cause}, {effect}"
            report.doubt(each.height, kind, text, each.point)
    for space in building.all("space"):
        if not (slope := sloping_floor(space)).is_empty:
            rest = less(slope, *(link.run.outline for link in links))
            if without_slivers(rest, 0.6).area > 1:
                text = (
                    f"the floor of {the('space', space.name)} slopes, and is left out; add it to "
                    "the scene as a raked level or as [[ramps]]"
                )
                report.doubt(space.mesh.bottom, "floor", text, rest)
    flights = unite(link.run.outline for link in links)
    with_floor = {
        room.part
        for deck in decks
        for room in deck.rooms
        if room.area.buffer(-0.1).intersects(deck.floor) or share(room.area, flights) > 0.5
    }
    for space in building.all("space", "outdoor space"):
        if space not in with_floor and space.name not in report.named:
            what = "spaces that are out of doors, or have no floor that can be reached"
            report.leave_out(space.mesh.bottom, what, space.name, space.mesh.hull)


def _doubt_floorless_storeys(building: Building, decks: Sequence[Deck], report: Report) -> None:
    """Walls of a room's height round a space, on a storey that has no slab and no space."""
    for storey in building.storeys:
        if all(abs(storey.height - deck.height) > 1 for deck in decks):
            walls = [e for e in building.all("wall") if abs(e.mesh.bottom - storey.height) < 0.5]
            outline = unite(wall.mesh.section(storey.height + 2.0) for wall in walls)
            rooms = [Polygon(ring) for part in outline.geoms for ring in part.interiors]
            if room := max(rooms, key=lambda each: each.area, default=None):
                text = (
                    f"{the('storey', storey.name)} has walls, but no slab and no space, so it is "
                    "left out; add its floor to the model"
                )
                report.doubt(storey.height, "floor", text, room)
