"""The steps of an IFC import, in their order."""

from collections.abc import Sequence
from pathlib import Path

from shapely import Polygon
from shapely.errors import GEOSException

from gpucrowd.errors import InputError
from gpucrowd.importing.draft import Draft
from gpucrowd.importing.ifc.building import Building, Kind
from gpucrowd.importing.ifc.decks import Deck, find_decks, sloping_floor
from gpucrowd.importing.ifc.doorways import LOWEST_DOORWAY, Doorway, find_doorways
from gpucrowd.importing.ifc.exits import doubt_open_sides, open_passages
from gpucrowd.importing.ifc.floors import build_floors, drop_unusable_floor
from gpucrowd.importing.ifc.ground import choose_ground
from gpucrowd.importing.ifc.ifc_file import damaged, open_model
from gpucrowd.importing.ifc.links import ADD_BY_HAND, Link, Linker
from gpucrowd.importing.ifc.log import ImportLog, the
from gpucrowd.importing.ifc.passages import find_passages
from gpucrowd.importing.ifc.plane import minus, share_inside, unite, without_slivers
from gpucrowd.importing.ifc.ramps import measure_slopes
from gpucrowd.importing.ifc.stairs import measure_stairs
from gpucrowd.importing.ifc.to_draft import assemble, name_decks
from gpucrowd.importing.ifc.trial import with_what_fits
from gpucrowd.importing.options import Options
from gpucrowd.scene.messages import WarningKind, Where

# The kinds of element that matter enough for a doubt if their shape cannot be read.
_DOUBTS: dict[Kind, WarningKind] = {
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
    log = ImportLog()
    try:
        return _draft(_read(path, options, log, where), options, log, where)
    except GEOSException as error:
        raise where.error(f"its shapes are too tangled to make a plan of ({error})") from error


def _draft(building: Building, options: Options, log: ImportLog, where: Where) -> Draft:
    decks = find_decks(building)
    doorways = find_doorways(building, [deck.height for deck in decks], options.frame)
    build_floors(decks, building, doorways, log)
    name_decks(decks, building)
    # Steps beyond an exit are left out, so the ground is settled before the stairs are joined.
    passages, _ = find_passages(doorways, decks, building)
    ground = choose_ground(decks, passages, building, options.ground, log, where)
    measured = measure_stairs(building, decks)
    measure_slopes(building, measured)
    linker = Linker(building, decks, ground, doorways, log)
    linker.link(measured)
    passages, strays = find_passages(doorways, decks, building)
    gates = open_passages(passages, ground, building, options, log, where)
    gates.exits += [(name, end.deck, end.line) for name, end in linker.exits]
    # The doubt about exits needs a position, and the next step may drop all of this floor.
    ground_floor = unite(deck.floor for deck in ground[:1])
    for deck in decks:
        drop_unusable_floor(deck, building, log)
    for deck in ground:
        doubt_open_sides(deck, log)
    if ground and not gates.exits:
        text = (
            "no door leads outside on the ground; name another storey with --ground, or a door "
            "with --open, or add [[exits]] to the scene"
        )
        log.doubt(ground[0].height, "exit", text, ground_floor)
    _report_unused(building, strays, linker.links, decks, log)
    _doubt_floorless_storeys(building, decks, log)
    return with_what_fits(assemble(decks, linker.links, gates, doorways, building, log))


def _read(path: Path, options: Options, log: ImportLog, where: Where) -> Building:
    model = open_model(path, where)
    from gpucrowd.importing.ifc.elements import read_building  # it imports IfcOpenShell

    try:
        return read_building(model, options, log, where)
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
    log: ImportLog,
) -> None:
    """Report the doors, spaces and other elements of the model that the scene lacks."""
    heights = [deck.height for deck in decks if not deck.floor.is_empty]
    for door in strays:
        if all(abs(door.sill - height) > 1 for height in heights):
            heights.append(door.sill)
            text = (
                f"{the('door', door.name)} is {door.sill:.2f} m up, where no floor was found; if "
                "a storey is missing, add its slab or its spaces to the model"
            )
            log.doubt(door.sill, "floor", text, door.point)
        log.leave_out(door.sill, "doors with no floor on either side", door.name, door.hole)
    for hatch in building.all("door"):
        if hatch.mesh.top - hatch.mesh.bottom < LOWEST_DOORWAY:
            what = f"doors under {LOWEST_DOORWAY} m high"
            log.leave_out(hatch.mesh.bottom, what, hatch.name, hatch.mesh.hull)
    for each in building.unread:
        if kind := _DOUBTS.get(each.kind):
            cause, effect = "has no shape that can be read", ADD_BY_HAND
            if each.is_partly:
                cause = "has a piece whose shape cannot be read"
            if each.is_partly or kind != "stair":
                effect = "so that is missing; compare the picture with the model"
            text = f"{the(each.kind, each.name)} {cause}, {effect}"
            log.doubt(each.height, kind, text, each.point)
    for space in building.all("space"):
        if not (slope := sloping_floor(space)).is_empty:
            rest = minus(slope, *(link.flight.outline for link in links))
            if without_slivers(rest, 0.6).area > 1:
                text = (
                    f"the floor of {the('space', space.name)} slopes, and is left out; add it to "
                    "the scene as a raked level or as [[ramps]]"
                )
                log.doubt(space.mesh.bottom, "floor", text, rest)
    flights = unite(link.flight.outline for link in links)
    with_floor = {
        room.element
        for deck in decks
        for room in deck.rooms
        if room.area.buffer(-0.1).intersects(deck.floor) or share_inside(room.area, flights) > 0.5
    }
    for space in building.all("space", "outdoor space"):
        if space not in with_floor and space.name not in log.named:
            what = "spaces that are out of doors, or have no floor that can be reached"
            log.leave_out(space.mesh.bottom, what, space.name, space.mesh.hull)


def _doubt_floorless_storeys(building: Building, decks: Sequence[Deck], log: ImportLog) -> None:
    """Warn of each storey whose walls enclose a room, but which has no slab and no space."""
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
                log.doubt(storey.height, "floor", text, room)
