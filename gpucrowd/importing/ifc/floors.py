"""The floor of each deck: its spaces and the slabs within its walls, less what stands there."""

import re
from collections.abc import Sequence

import shapely
from shapely import Geometry, MultiPolygon, Polygon

from gpucrowd.importing.ifc.building import (
    CAVITY,
    HEAD_HEIGHT,
    STEP_HEIGHT,
    THICKEST_WALL,
    Building,
    Element,
    Kind,
)
from gpucrowd.importing.ifc.decks import Deck, LevelFace
from gpucrowd.importing.ifc.doorways import Doorway
from gpucrowd.importing.ifc.log import ImportLog, the
from gpucrowd.importing.ifc.partitions import missing_walls
from gpucrowd.importing.ifc.plane import (
    CRACK,
    clipped,
    filled,
    grown,
    length_and_width,
    minus,
    share_inside,
    unite,
    without_gaps,
    without_slivers,
)
from gpucrowd.scene import areas

WIDEST_GAP = 2.6  # m; the rooms behind a gap in an outer wall are found if it is no wider
SMALLEST_ROOM = 2.0  # m²; a smaller area with no door is a duct or a cupboard
LARGEST_SHAFT = 10.0  # m²
NARROWEST = 0.3  # m; nobody fits into a narrower strip of floor
MOST_FURNITURE_TRIANGLES = 600  # furniture with more is taken by its convex hull

# The name of a void, a shaft or a lift, perhaps after a room number: "L1 Lift shaft", but not
# "Lift lobby" or "Stair shaft".
_NO_FLOOR = re.compile(
    r"(?!.*(stair|trep))[\W\d_]*([a-z]{1,3}[\W_]*\d\w*\W+)?(void|open to below|luftraum|vide|"
    r"(\w+\W*)?(shaft|schacht)|lift|elevator|aufzug|ascenseur)[\W\d_]*",
    re.I,
)
_ROOF = re.compile(r"\b(roof|dach|dak|toit|toiture)\b", re.I)
_OPEN_AIR = re.compile(r"terra[cs]|balcon|balkon|patio|porch|veranda|garden|garten|yard", re.I)


def find_walls_and_obstacles(deck: Deck, building: Building, doorways: Sequence[Doorway]) -> None:
    """Set a deck's walls, obstacles and railings, and the area `inside` its outer walls."""
    low, high = deck.height + STEP_HEIGHT, deck.height + HEAD_HEIGHT

    def plans_of(*kinds: Kind) -> list[MultiPolygon]:
        return [
            element.mesh.plan_between(low, high) for element in building.between(low, high, *kinds)
        ]

    panes = [element.mesh.hull for element in building.between(low, high, "window")]
    here = [each for each in doorways if deck.height - 1 < each.sill < high]
    holes = [hole for each in here for hole in (each.hole, *each.layers)]
    deck.walls = without_gaps(unite([*plans_of("wall"), *panes, *holes]), CRACK)
    furniture = building.between(deck.height + 0.1, high, "furniture")
    own = dict.fromkeys(slab.element for slab in deck.slabs)
    overhead = [
        element for element in building.between(low, high, "slab", "roof") if element not in own
    ]
    raised = [element.mesh.plan_between(low + STEP_HEIGHT, high) for element in own]
    columns = unite(plans_of("column"))
    deck.obstacles = unite(
        [
            columns,
            *raised,
            *(element.mesh.plan_between(low, high) for element in overhead),
            *(_furniture(element, deck.height) for element in furniture),
        ]
    )
    deck.railings = without_gaps(unite(plans_of("railing")), 0.15)
    deck.inside = filled(without_gaps(unite([deck.walls, columns]), 0.3))


def _furniture(element: Element, height: float) -> Geometry:
    if len(element.mesh.triangles) > MOST_FURNITURE_TRIANGLES:
        return element.mesh.hull
    return filled(element.mesh.plan_between(height + 0.1, height + HEAD_HEIGHT))


def build_floors(
    decks: Sequence[Deck], building: Building, doorways: Sequence[Doorway], log: ImportLog
) -> None:
    """Set each deck's floor, from the top down. A floor too close beneath another is cut away."""
    for index in reversed(range(len(decks))):
        deck = decks[index]
        find_walls_and_obstacles(deck, building, doorways)
        _build_floor(deck, decks[:index], building, doorways, log)
        above = [each.floor for each in decks[index + 1 :] if each.height < deck.height + 1.8]
        deck.floor, deck.outdoors = minus(deck.floor, *above), minus(deck.outdoors, *above)


def _build_floor(
    deck: Deck,
    below: Sequence[Deck],
    building: Building,
    doorways: Sequence[Doorway],
    log: ImportLog,
) -> None:
    slabs = without_gaps(unite(slab.area for slab in deck.slabs), CRACK)
    rooms, outdoors, voids = [], [], deck.voids
    indoors = []  # the spaces, before their voids are cut out
    for room in deck.rooms:
        if _NO_FLOOR.fullmatch(room.element.name[:100]):
            voids.append(room.area)
            log.leave_out(deck.height, "voids, shafts and lifts", room.element.name, room.area)
        elif _is_outdoors(room, deck, doorways):
            outdoors.append(room.area)
        else:
            indoors.append(room.area)
            rooms.append(_supported_area(room, deck, slabs, below, building, log))
    rooms = _without_zones(rooms)
    spaces = without_gaps(unite(rooms), CRACK)
    doors = [each for each in doorways if each.kind == "door" and abs(each.sill - deck.height) < 1]
    deck.walls = unite([deck.walls, missing_walls(deck, rooms, doors, building, log)])
    solid = unite([deck.walls, deck.obstacles, deck.railings, *voids])
    if below and not deck.has_slabs and not (rails := clipped(deck.railings, spaces)).is_empty:
        text = (
            "this storey has no slabs, so its voids are not known; if one lies behind this "
            "railing, cut it out of the plan file"
        )
        log.doubt(deck.height, "floor", text, rails)
    if not deck.rooms:
        _close_outer_walls(deck, slabs, log)
    spanned = without_gaps(unite([*indoors, *voids]), THICKEST_WALL)
    deck.inside = filled(unite([deck.inside, spanned]))
    ground = slabs if deck.slabs or deck.rooms else deck.inside
    thresholds = _thresholds(spaces, solid, deck, log)
    rest = minus(areas.overlap(ground, deck.inside), spaces, solid, *outdoors)
    unnamed = without_slivers(rest, THICKEST_WALL if deck.rooms else CRACK)
    floor = without_gaps(unite([spaces, unnamed, *thresholds]), 0.002)
    deck.floor = minus(floor, solid, without_gaps(deck.walls, CAVITY))
    deck.outdoors = minus(unite([minus(slabs, deck.inside), *outdoors]), solid)
    deck.inside = minus(deck.inside, *outdoors)


def _without_zones(rooms: Sequence[MultiPolygon]) -> list[MultiPolygon]:
    """Leave out each space that only groups others, such as one for a whole flat or storey.

    It would fill the gaps between them, which stand for walls.
    """
    tree = shapely.STRtree(rooms)

    def is_zone(room: MultiPolygon) -> bool:
        near = [rooms[i] for i in tree.query(room) if rooms[i].area < 0.95 * room.area]
        inner = [each for each in near if room.contains(each.point_on_surface())]
        return len(inner) > 1 and without_slivers(minus(room, *inner), THICKEST_WALL).is_empty

    return [room for room in rooms if not room.is_empty and not is_zone(room)]


def _is_outdoors(room: LevelFace, deck: Deck, doorways: Sequence[Doorway]) -> bool:
    """Whether a space is a terrace or the like, which the outer walls do not enclose.

    Models often make it a space like any other, so its name and its doors are looked at too.
    """
    if deck.inside.is_empty or share_inside(room.area, deck.inside) > 0.5:
        return False
    if room.element.kind == "outdoor space" or _OPEN_AIR.search(room.element.name):
        return True
    front_doors = [
        each.hole
        for each in doorways
        if each.facts.is_external and abs(each.sill - deck.height) < 0.5
    ]
    indoors = [each.area for each in deck.rooms if share_inside(each.area, deck.inside) > 0.5]
    return any(
        door.distance(room.area) < 0.2 and shapely.dwithin(door, indoors, 0.2).any()
        for door in front_doors
    )


def _supported_area(
    room: LevelFace,
    deck: Deck,
    slabs: MultiPolygon,
    below: Sequence[Deck],
    building: Building,
    log: ImportLog,
) -> MultiPolygon:
    """A space's area less its voids, which have no slab, and a floor or a stair beneath."""
    no_slab = (
        f"{the('space', room.element.name)} has no slab under it, so it is taken for a void and "
        "has no people; if it is a room, add its floor to the model"
    )
    beneath = [face.area for each in below for face in (*each.rooms, *each.slabs)]
    stairs = building.between(deck.height - 2.0, deck.height - STEP_HEIGHT, "stair", "ramp")
    wells = [element.mesh.hull for element in stairs if element.mesh.hull.intersects(room.area)]
    if not deck.has_slabs:
        tall = [
            face.element.mesh.section(deck.height + 1.0)
            for each in below
            for face in each.rooms
            if face.element is not room.element
        ]
        if share_inside(room.area, unite(tall)) > 0.9:
            # The space lies within a taller one. It is a gallery if a stair leads to it, and
            # otherwise only the air above the hall.
            if shapely.dwithin(room.area, [element.mesh.hull for element in stairs], 0.5).any():
                tall = []
            else:
                log.doubt(deck.height, "floor", no_slab, room.area)
        wells = [
            element.mesh.footprint for element in stairs if element.mesh.hull.intersects(room.area)
        ]
        return minus(room.area, without_gaps(unite(wells), 1.2), *tall)
    bare = minus(room.area, clipped(slabs, grown(room.area, 0.01)))
    voids = unite(
        part for part in bare.geoms if shapely.intersects(part.buffer(-1e-3), beneath + wells).any()
    )
    if voids.area > 0.9 * room.area.area and not wells and voids.area > 4 * SMALLEST_ROOM:
        log.doubt(deck.height, "floor", no_slab, voids)
    if not without_slivers(voids, THICKEST_WALL).is_empty and not wells:
        log.leave_out(
            deck.height, "the parts of spaces that have no slab", room.element.name, voids
        )
    elif not wells:
        return room.area  # a joint between two slabs
    return minus(room.area, voids)


def _thresholds(
    spaces: MultiPolygon, solid: Geometry, deck: Deck, log: ImportLog
) -> list[Geometry]:
    """The strips of floor that join two spaces where the wall between them is interrupted.

    The wall may stop short, or have a hole that is not modelled as an opening.
    """
    strips = minus(without_gaps(spaces, THICKEST_WALL), spaces)
    if share_inside(strips, solid) < 0.5:
        return []  # the walls are not modelled, and the strips stand for them
    slabs = unite(slab.area for slab in deck.slabs)
    found = []
    for strip in without_slivers(minus(strips, solid), CRACK).geoms:
        length, _ = length_and_width(strip)
        faces = [
            part for part in areas.overlap(grown(strip, 0.01), spaces).geoms if part.length > 0.8
        ]
        if len(faces) < 2 or (length > 3 and deck.has_slabs and share_inside(strip, slabs) < 0.5):
            continue
        if length <= 3:
            found.append(grown(strip, 0.001))
        elif not shapely.dwithin(strip, deck.railings, 0.01):
            text = (
                f"two spaces have a gap {length:.1f} m long between them, with no wall in it; it "
                "is taken for a wall, so join them in the plan file if people can cross it"
            )
            log.doubt(deck.height, "walls", text, strip)
    return found


def _close_outer_walls(deck: Deck, slabs: MultiPolygon, log: ImportLog) -> None:
    """Extend `inside` across gaps in the outer walls, on a deck that has no spaces.

    Such a gap would otherwise put the rooms behind it out of doors.
    """
    if deck.walls.is_empty or not any(slab.element.kind == "slab" for slab in deck.slabs):
        return
    walls = unite([deck.walls, deck.inside])
    closed = without_gaps(walls, WIDEST_GAP)
    rooms = minus(filled(closed), closed)
    bays = [part for part in minus(filled(closed), walls).geoms if share_inside(part, rooms) > 0.01]
    if share_inside(slabs, unite([deck.inside, *bays])) < 0.3:
        bays = list(minus(deck.walls.convex_hull, walls).geoms)
    bays = [bay for bay in bays if bay.area > SMALLEST_ROOM and share_inside(bay, slabs) > 0.5]
    for bay in bays:
        mouth = bay.boundary - grown(walls, 0.01)
        gap = max(areas.lines(mouth), key=lambda line: line.length, default=bay)
        deck.gaps.append(gap.centroid)
    deck.inside = unite([deck.inside, *(grown(bay, 1e-4) for bay in bays)])


def drop_unusable_floor(deck: Deck, building: Building, log: ImportLog) -> None:
    """Leaves out slivers, and the parts with no way in that are not rooms."""
    if deck.is_landing:
        return
    at_accesses = areas.overlap(deck.floor, unite(grown(access, 0.15) for access in deck.accesses))
    floor = unite([without_slivers(deck.floor, NARROWEST), without_slivers(at_accesses, 0.05)])
    kept = []
    for part in floor.geoms:
        names = "".join(
            [room.element.name for room in deck.rooms if share_inside(part, room.area) > 0.5][:1]
        )
        if shapely.dwithin(part, deck.accesses, 0.01).any():
            kept.append(part)
        elif not _is_room(part, deck, building):
            if part.area > LARGEST_SHAFT and _is_walled(part, deck, building):
                text = (
                    f"{part.area:.0f} m² of floor between walls have no door and no stair, and are "
                    "left out; if people are there, add their way in to the model"
                )
                log.trace(deck.height, "left out", part)
                log.doubt(deck.height, "floor", text, part)
            elif part.area > 0.5 and (deck.accesses or deck.rooms or part.area > SMALLEST_ROOM):
                what = "roofs, ducts and other areas with no way in"
                log.leave_out(deck.height, what, names, part)
        elif not _is_loft(part, deck, building):
            kept.append(part)
        else:
            text = (
                f"{the('loft', names)} has no door and no stair, so it is left out; if people "
                "are there, add its way in to the model"
            )
            log.named.add(names)
            log.trace(deck.height, "left out", part)
            log.doubt(deck.height, "floor", text, part)
    deck.floor = MultiPolygon(areas.polygons(MultiPolygon(kept).simplify(2e-4)))
    for point in deck.gaps:
        if shapely.dwithin(point, deck.floor, WIDEST_GAP):
            text = (
                "the outer walls have a gap, and no space shows where the floor ends; the gap is "
                "closed, so add an exit there if it is a way out"
            )
            log.doubt(deck.height, "walls", text, point)


def _is_walled(part: Polygon, deck: Deck, building: Building) -> bool:
    """Whether the walls round a floor are higher than a roof's parapet."""
    height = deck.height + 1.9
    walls = [each.mesh for each in building.between(height, height, "wall")]
    near = unite(grown(each.section(height), 0.1) for each in walls if each.hull.distance(part) < 1)
    return (part.exterior & near).length > 0.7 * part.exterior.length


def _is_loft(part: Polygon, deck: Deck, building: Building) -> bool:
    """Whether much of a floor ends where the roof comes down too low to stand."""
    low, high = deck.height + STEP_HEIGHT, deck.height + HEAD_HEIGHT
    eaves = unite(each.mesh.plan_between(low, high) for each in building.between(low, high, "roof"))
    return (part.exterior & grown(eaves, 0.01)).length > 0.25 * part.exterior.length


def _is_room(part: Polygon, deck: Deck, building: Building) -> bool:
    """Whether a piece of floor with no way in is a room, and not a duct, a cupboard or a roof."""
    if part.area < SMALLEST_ROOM or part.buffer(-0.3).is_empty:
        return False
    if rooms := [room for room in deck.rooms if clipped(part, room.area).area > 1]:
        return not all(_ROOF.search(room.element.name) for room in rooms)
    if deck.rooms:
        return False
    point = part.point_on_surface()
    covers = building.between(deck.height + 1.8, deck.height + 1e3, "slab", "roof")
    is_storey = building.has_storey_at(deck.height)
    has_doors = bool(building.between(deck.height + 1, deck.height + 1.1, "door"))
    is_indoors = has_doors or any(cover.mesh.hull.contains(point) for cover in covers)
    return (
        part.area > 2 * SMALLEST_ROOM
        and (is_storey or not building.storeys)
        and (is_indoors or _is_walled(part, deck, building))
    )
