"""Adds the partition walls that a model leaves out between spaces that touch."""

from collections import Counter
from collections.abc import Sequence

import shapely
from shapely import Geometry, MultiPolygon, Point

from gpucrowd.importing.ifc.building import STEP_HEIGHT, Building
from gpucrowd.importing.ifc.decks import Deck
from gpucrowd.importing.ifc.doorways import Doorway
from gpucrowd.importing.ifc.log import ImportLog
from gpucrowd.importing.ifc.plane import CRACK, grown, minus, share_inside, unite
from gpucrowd.scene import areas

THICKNESS = 0.05  # m
BESIDE = 0.25  # m; from a door to where its rooms and its wall are sought
OUTSIDE = -1  # in place of a room's index

Pair = tuple[int, int]


def stands_free(door: Doorway, floor: Geometry, solid: Geometry) -> bool:
    """Whether people could walk round an end of a door, as it has no wall there."""
    ends = [Point(door.axes.at(direction * (door.width / 2 + BESIDE), 0)) for direction in (1, -1)]
    return any(floor.contains(end) and not shapely.dwithin(solid, end, 0.2) for end in ends)


def missing_walls(
    deck: Deck,
    rooms: Sequence[Geometry],
    doors: Sequence[Doorway],
    building: Building,
    log: ImportLog,
) -> MultiPolygon:
    """The walls to add between spaces that touch.

    Such spaces are one room, unless a door between them shows that there is a wall. If most inner
    doors have no wall, then every border gets one, except where that would shut a room in.
    """
    floor, solid = grown(unite(rooms), CRACK), unite([deck.walls, deck.obstacles, deck.railings])
    solid = minus(solid, *(grown(door.hole, 0.01) for door in doors))
    shapely.prepare([floor, solid])
    free = [door for door in doors if stands_free(door, floor, solid)]
    if not free:
        return MultiPolygon()
    rooms = sorted(rooms, key=lambda room: room.area)
    tree = shapely.STRtree(rooms)
    joins = {door: _rooms_of(door, tree) for door in doors}
    borders = {
        pair: border
        for pair, border in _borders(rooms, tree).items()
        if share_inside(border, solid) < 0.5
    }
    walled = borders.keys() & {joins[door] for door in free}
    if not walled:
        return MultiPolygon()
    has_no_walls = 2 * len(free) > sum(OUTSIDE not in pair for pair in joins.values())
    doorless = {pair: borders[pair] for pair in borders if has_no_walls and pair not in walled}
    links = [*joins.values()]
    if not any(OUTSIDE in pair for pair in links):
        for stair in building.between(deck.height - 1, deck.height - STEP_HEIGHT, "stair", "ramp"):
            links += [(OUTSIDE, int(i)) for i in tree.query(stair.mesh.hull, "intersects")]
    walled |= doorless.keys() - _needed(doorless, links)
    gaps = []
    for door in doors:
        reach = door.depth / 2 + BESIDE
        gaps.append(door.axes.box(door.clear[0], -reach, door.clear[1], reach))
    walls = minus(unite(borders[pair] for pair in sorted(walled)), *gaps)
    if doorless:
        text = (
            "the model has no walls between its spaces, so one is put wherever two touch, unless "
            "that shuts a room in; compare the picture with the design, and correct the plan file"
        )
        log.doubt(deck.height, "walls", text, walls)
    else:
        log.notes.append(f"put walls between the spaces that doors join, {deck.height:.2f} m up")
    return walls


def _rooms_of(door: Doorway, tree: shapely.STRtree) -> Pair:
    """The room at each face of a door. It is the smallest, since spaces may be nested."""
    faces = [Point(door.axes.at(0, direction * (door.depth / 2 + BESIDE))) for direction in (1, -1)]
    a, b = (int(min(tree.query(face, "intersects"), default=OUTSIDE)) for face in faces)
    return min(a, b), max(a, b)


def _borders(rooms: Sequence[Geometry], tree: shapely.STRtree) -> dict[Pair, Geometry]:
    """A wall for each two rooms that touch, along the outline of the smaller."""
    borders: dict[Pair, Geometry] = {}
    for i, j in tree.query(rooms, "dwithin", CRACK).T.tolist():
        if i < j:
            lines = areas.lines(rooms[i].boundary & grown(rooms[j], CRACK))
            line = shapely.line_merge(shapely.MultiLineString(lines))
            if line.length > 5 * CRACK:
                borders[i, j] = grown(line, THICKNESS / 2)
    return borders


def _needed(borders: dict[Pair, Geometry], links: Sequence[Pair]) -> set[Pair]:
    """The borders that must stay open for all rooms to be joined, given the `links` by doors.

    This is Kruskal's algorithm. It prefers the borders of rooms with many doors, such as corridors.
    """
    doors = Counter(room for link in links for room in link)
    leaders: dict[int, int] = {}

    def leader(room: int) -> int:
        while room in leaders:
            room = leaders[room]
        return room

    def join(pair: Pair) -> bool:
        a, b = map(leader, pair)
        if a != b:
            leaders[a] = b
        return a != b

    for link in links:
        join(link)
    order = sorted(borders, key=lambda p: (-doors[p[0]] - doors[p[1]], -borders[p].area, p))
    return {pair for pair in order if borders[pair].area > 0.6 * THICKNESS and join(pair)}
