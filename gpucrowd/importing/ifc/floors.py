"""The floor of each deck: its spaces and the slabs within its walls, less what stands there."""

import re
from collections.abc import Sequence

import shapely
from shapely import Geometry, MultiPolygon, Polygon

from gpucrowd.importing.ifc.building import CAVITY, HEAD, STEP, THICKEST_WALL, Building, Kind, Part
from gpucrowd.importing.ifc.decks import Deck, Plate
from gpucrowd.importing.ifc.doorways import Doorway
from gpucrowd.importing.ifc.partitions import missing_walls
from gpucrowd.importing.ifc.plane import (
    CRACK,
    filled,
    grown,
    less,
    share,
    sides,
    unite,
    within,
    without_gaps,
    without_slivers,
)
from gpucrowd.importing.ifc.report import Report, the
from gpucrowd.scene import areas

WIDEST_GAP = 2.6  # m; in an outer wall, for the rooms behind it still to be found
SMALLEST_ROOM = 2.0  # m²; less, with no door, is a duct or a cupboard
LARGEST_SHAFT = 10.0  # m²
NARROWEST = 0.3  # m; nobody fits into a narrower strip of floor
FINEST = 600  # triangles; furniture with more is taken by its convex hull

_NO_FLOOR = re.compile(
    r"(?!.*(stair|trep))[\W\d_]*([a-z]{1,3}[\W_]*\d\w*\W+)?(void|open to below|luftraum|vide|"
    r"(\w+\W*)?(shaft|schacht)|lift|elevator|aufzug|ascenseur)[\W\d_]*",
    re.I,
)
_ROOF = re.compile(r"\b(roof|dach|dak|toit|toiture)\b", re.I)
_OPEN_AIR = re.compile(r"terra[cs]|balcon|balkon|patio|porch|veranda|garden|garten|yard", re.I)


def raise_walls(deck: Deck, building: Building, doorways: Sequence[Doorway]) -> None:
    """Finds what stands on a deck, and how far its walls reach."""
    low, high = deck.height + STEP, deck.height + HEAD

    def shadows(*kinds: Kind) -> list[MultiPolygon]:
        return [part.mesh.shadow(low, high) for part in building.between(low, high, *kinds)]

    panes = [part.mesh.hull for part in building.between(low, high, "window")]
    here = [each for each in doorways if deck.height - 1 < each.sill < high]
    holes = [hole for each in here for hole in (each.hole, *each.layers)]
    deck.walls = without_gaps(unite([*shadows("wall"), *panes, *holes]), CRACK)
    furniture = building.between(deck.height + 0.1, high, "furniture")
    own = dict.fromkeys(slab.part for slab in deck.slabs)
    overhead = [part for part in building.between(low, high, "slab", "roof") if part not in own]
    raised = [part.mesh.shadow(low + STEP, high) for part in own]
    columns = unite(shadows("column"))
    deck.obstacles = unite(
        [
            columns,
            *raised,
            *(part.mesh.shadow(low, high) for part in overhead),
            *(_furniture(part, deck.height) for part in furniture),
        ]
    )
    deck.railings = without_gaps(unite(shadows("railing")), 0.15)
    deck.inside = filled(without_gaps(unite([deck.walls, columns]), 0.3))


def _furniture(part: Part, height: float) -> Geometry:
    if len(part.mesh.triangles) > FINEST:
        return part.mesh.hull
    return filled(part.mesh.shadow(height + 0.1, height + HEAD))


def lay_floors(
    decks: Sequence[Deck], building: Building, doorways: Sequence[Doorway], report: Report
) -> None:
    for index in reversed(range(len(decks))):
        deck = decks[index]
        raise_walls(deck, building, doorways)
        _lay(deck, decks[:index], building, doorways, report)
        above = [each.floor for each in decks[index + 1 :] if each.height < deck.height + 1.8]
        deck.floor, deck.outdoors = less(deck.floor, *above), less(deck.outdoors, *above)


def _lay(
    deck: Deck,
    below: Sequence[Deck],
    building: Building,
    doorways: Sequence[Doorway],
    report: Report,
) -> None:
    slabs = without_gaps(unite(slab.area for slab in deck.slabs), CRACK)
    rooms, outdoors, voids = [], [], deck.voids
    indoors = []  # the spaces with their wells
    for room in deck.rooms:
        if _NO_FLOOR.fullmatch(room.part.name[:100]):
            voids.append(room.area)
            report.leave_out(deck.height, "voids, shafts and lifts", room.part.name, room.area)
        elif _is_outdoors(room, deck, doorways):
            outdoors.append(room.area)
        else:
            indoors.append(room.area)
            rooms.append(_carried(room, deck, slabs, below, building, report))
    rooms = _without_zones(rooms)
    spaces = without_gaps(unite(rooms), CRACK)
    doors = [each for each in doorways if each.kind == "door" and abs(each.sill - deck.height) < 1]
    deck.walls = unite([deck.walls, missing_walls(deck, rooms, doors, building, report)])
    solid = unite([deck.walls, deck.obstacles, deck.railings, *voids])
    if below and not deck.has_slabs and not (rails := within(deck.railings, spaces)).is_empty:
        text = (
            "this storey has no slabs, so its voids are not known; if one lies behind this "
            "railing, cut it out of the plan file"
        )
        report.doubt(deck.height, "floor", text, rails)
    if not deck.rooms:
        _close_outer_walls(deck, slabs, report)
    spanned = without_gaps(unite([*indoors, *voids]), THICKEST_WALL)
    deck.inside = filled(unite([deck.inside, spanned]))
    ground = slabs if deck.slabs or deck.rooms else deck.inside
    thresholds = _thresholds(spaces, solid, deck, report)
    rest = less(areas.overlap(ground, deck.inside), spaces, solid, *outdoors)
    unnamed = without_slivers(rest, THICKEST_WALL if deck.rooms else CRACK)
    floor = without_gaps(unite([spaces, unnamed, *thresholds]), 0.002)
    deck.floor = less(floor, solid, without_gaps(deck.walls, CAVITY))
    deck.outdoors = less(unite([less(slabs, deck.inside), *outdoors]), solid)
    deck.inside = less(deck.inside, *outdoors)


def _without_zones(rooms: Sequence[MultiPolygon]) -> list[MultiPolygon]:
    """A space for a whole flat or storey would fill the gaps that stand for walls."""
    tree = shapely.STRtree(rooms)

    def is_zone(room: MultiPolygon) -> bool:
        near = [rooms[i] for i in tree.query(room) if rooms[i].area < 0.95 * room.area]
        inner = [each for each in near if room.contains(each.point_on_surface())]
        return len(inner) > 1 and without_slivers(less(room, *inner), THICKEST_WALL).is_empty

    return [room for room in rooms if not room.is_empty and not is_zone(room)]


def _is_outdoors(room: Plate, deck: Deck, doorways: Sequence[Doorway]) -> bool:
    """A terrace is often a space like any other, but the walls do not enclose it."""
    if deck.inside.is_empty or share(room.area, deck.inside) > 0.5:
        return False
    if room.part.kind == "outdoor space" or _OPEN_AIR.search(room.part.name):
        return True
    front_doors = [
        each.hole
        for each in doorways
        if each.facts.is_external and abs(each.sill - deck.height) < 0.5
    ]
    indoors = [each.area for each in deck.rooms if share(each.area, deck.inside) > 0.5]
    return any(
        door.distance(room.area) < 0.2 and shapely.dwithin(door, indoors, 0.2).any()
        for door in front_doors
    )


def _carried(
    room: Plate,
    deck: Deck,
    slabs: MultiPolygon,
    below: Sequence[Deck],
    building: Building,
    report: Report,
) -> MultiPolygon:
    """A space less its voids: the parts that have no slab, and a floor somewhere beneath."""
    no_slab = (
        f"{the('space', room.part.name)} has no slab under it, so it is taken for a void and "
        "has no people; if it is a room, add its floor to the model"
    )
    beneath = [plate.area for each in below for plate in (*each.rooms, *each.slabs)]
    stairs = building.between(deck.height - 2.0, deck.height - STEP, "stair", "ramp")
    wells = [part.mesh.hull for part in stairs if part.mesh.hull.intersects(room.area)]
    if not deck.has_slabs:
        tall = [
            plate.part.mesh.section(deck.height + 1.0)
            for each in below
            for plate in each.rooms
            if plate.part is not room.part
        ]
        if share(room.area, unite(tall)) > 0.9:  # a gallery in a hall, or the air above the hall
            if shapely.dwithin(room.area, [part.mesh.hull for part in stairs], 0.5).any():
                tall = []
            else:
                report.doubt(deck.height, "floor", no_slab, room.area)
        wells = [part.mesh.footprint for part in stairs if part.mesh.hull.intersects(room.area)]
        return less(room.area, without_gaps(unite(wells), 1.2), *tall)
    bare = less(room.area, within(slabs, grown(room.area, 0.01)))
    voids = unite(
        part for part in bare.geoms if shapely.intersects(part.buffer(-1e-3), beneath + wells).any()
    )
    if voids.area > 0.9 * room.area.area and not wells and voids.area > 4 * SMALLEST_ROOM:
        report.doubt(deck.height, "floor", no_slab, voids)
    if not without_slivers(voids, THICKEST_WALL).is_empty and not wells:
        report.leave_out(
            deck.height, "the parts of spaces that have no slab", room.part.name, voids
        )
    elif not wells:
        return room.area  # a joint between two slabs
    return less(room.area, voids)


def _thresholds(
    spaces: MultiPolygon, solid: Geometry, deck: Deck, report: Report
) -> list[Geometry]:
    """The strips between two spaces where a wall stops short, or has a hole and no opening."""
    strips = less(without_gaps(spaces, THICKEST_WALL), spaces)
    if share(strips, solid) < 0.5:  # the walls are not modelled, and the strips stand for them
        return []
    slabs = unite(slab.area for slab in deck.slabs)
    found = []
    for strip in without_slivers(less(strips, solid), CRACK).geoms:
        length, _ = sides(strip)
        faces = [
            part for part in areas.overlap(grown(strip, 0.01), spaces).geoms if part.length > 0.8
        ]
        if len(faces) < 2 or (length > 3 and deck.has_slabs and share(strip, slabs) < 0.5):
            continue
        if length <= 3:
            found.append(grown(strip, 0.001))
        elif not shapely.dwithin(strip, deck.railings, 0.01):
            text = (
                f"two spaces have a gap {length:.1f} m long between them, with no wall in it; it "
                "is taken for a wall, so join them in the plan file if people can cross it"
            )
            report.doubt(deck.height, "walls", text, strip)
    return found


def _close_outer_walls(deck: Deck, slabs: MultiPolygon, report: Report) -> None:
    """With no spaces, a gap in an outer wall would put the rooms behind it out of doors."""
    if deck.walls.is_empty or not any(slab.part.kind == "slab" for slab in deck.slabs):
        return
    walls = unite([deck.walls, deck.inside])
    closed = without_gaps(walls, WIDEST_GAP)
    rooms = less(filled(closed), closed)
    bays = [part for part in less(filled(closed), walls).geoms if share(part, rooms) > 0.01]
    if share(slabs, unite([deck.inside, *bays])) < 0.3:
        bays = list(less(deck.walls.convex_hull, walls).geoms)
    bays = [bay for bay in bays if bay.area > SMALLEST_ROOM and share(bay, slabs) > 0.5]
    for bay in bays:
        mouth = bay.boundary - grown(walls, 0.01)
        gap = max(areas.lines(mouth), key=lambda line: line.length, default=bay)
        deck.gaps.append(gap.centroid)
    deck.inside = unite([deck.inside, *(grown(bay, 1e-4) for bay in bays)])


def tidy(deck: Deck, building: Building, report: Report) -> None:
    """Leaves out slivers, and the parts with no way in that are not rooms."""
    if deck.is_landing:
        return
    at_ways = areas.overlap(deck.floor, unite(grown(way, 0.15) for way in deck.ways))
    floor = unite([without_slivers(deck.floor, NARROWEST), without_slivers(at_ways, 0.05)])
    kept = []
    for part in floor.geoms:
        names = "".join([room.part.name for room in deck.rooms if share(part, room.area) > 0.5][:1])
        if shapely.dwithin(part, deck.ways, 0.01).any():
            kept.append(part)
        elif not _is_room(part, deck, building):
            if part.area > LARGEST_SHAFT and _is_walled(part, deck, building):
                text = (
                    f"{part.area:.0f} m² of floor between walls have no door and no stair, and are "
                    "left out; if people are there, add their way in to the model"
                )
                report.trace(deck.height, "left out", part)
                report.doubt(deck.height, "floor", text, part)
            elif part.area > 0.5 and (deck.ways or deck.rooms or part.area > SMALLEST_ROOM):
                what = "roofs, ducts and other areas with no way in"
                report.leave_out(deck.height, what, names, part)
        elif not _is_loft(part, deck, building):
            kept.append(part)
        else:
            text = (
                f"{the('loft', names)} has no door and no stair, so it is left out; if people "
                "are there, add its way in to the model"
            )
            report.named.add(names)
            report.trace(deck.height, "left out", part)
            report.doubt(deck.height, "floor", text, part)
    deck.floor = MultiPolygon(areas.polygons(MultiPolygon(kept).simplify(2e-4)))
    for point in deck.gaps:
        if shapely.dwithin(point, deck.floor, WIDEST_GAP):
            text = (
                "the outer walls have a gap, and no space shows where the floor ends; the gap is "
                "closed, so add an exit there if it is a way out"
            )
            report.doubt(deck.height, "walls", text, point)


def _is_walled(part: Polygon, deck: Deck, building: Building) -> bool:
    """Whether the walls round a floor are higher than a roof's parapet."""
    height = deck.height + 1.9
    walls = [each.mesh for each in building.between(height, height, "wall")]
    near = unite(grown(each.section(height), 0.1) for each in walls if each.hull.distance(part) < 1)
    return (part.exterior & near).length > 0.7 * part.exterior.length


def _is_loft(part: Polygon, deck: Deck, building: Building) -> bool:
    """Whether much of a floor ends where the roof comes down too low to stand."""
    low, high = deck.height + STEP, deck.height + HEAD
    eaves = unite(each.mesh.shadow(low, high) for each in building.between(low, high, "roof"))
    return (part.exterior & grown(eaves, 0.01)).length > 0.25 * part.exterior.length


def _is_room(part: Polygon, deck: Deck, building: Building) -> bool:
    if part.area < SMALLEST_ROOM or part.buffer(-0.3).is_empty:
        return False
    if rooms := [room for room in deck.rooms if within(part, room.area).area > 1]:
        return not all(_ROOF.search(room.part.name) for room in rooms)
    if deck.rooms:
        return False
    point = part.point_on_surface()
    covers = building.between(deck.height + 1.8, deck.height + 1e3, "slab", "roof")
    is_storey = any(abs(each.height - deck.height) <= 0.6 for each in building.storeys)
    has_doors = bool(building.between(deck.height + 1, deck.height + 1.1, "door"))
    is_indoors = has_doors or any(cover.mesh.hull.contains(point) for cover in covers)
    return (
        part.area > 2 * SMALLEST_ROOM
        and (is_storey or not building.storeys)
        and (is_indoors or _is_walled(part, deck, building))
    )
