"""Covers the floors with triangles that follow the walls, gates, seams, bottlenecks and zones."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import shapely
from numpy.typing import NDArray

from gpucrowd.navigation.bottlenecks import bottlenecks_at_doors, find_bottlenecks
from gpucrowd.navigation.clearances import corner_clearances, wall_clearances
from gpucrowd.navigation.nearby import Nearby, distances
from gpucrowd.navigation.outline import TOLERANCE, Outline, edges_of, ends_of
from gpucrowd.navigation.records import DOOR, EXIT, GAP, LIFT, LINE, OPENING, SEAM, WALL
from gpucrowd.navigation.triangulation import triangulate
from gpucrowd.navigation.zones import slow_areas
from gpucrowd.scene.plan import Exit, Floor, Place, Plan, Refuge, Zone
from gpucrowd.threads import in_threads

# More kinds of line: a bottleneck, and a zone's border.
BOTTLENECK, BORDER = LIFT + 1, LIFT + 2
OPEN = LIFT + 3  # an edge that follows no line
WAY_KINDS = (DOOR, SEAM, LIFT, BOTTLENECK, BORDER)

GRID = 1e-3  # m; corners are rounded to this
WIDEST_WAY = 4.0  # m; a wider door, seam or border is several ways side by side
BORDER_PIECE = 2.0  # m; a border's ways are this short, unless that makes over eight on one side
WIDEST_BODY = 1.0  # m
SHORT_PIECE = 0.3  # m


class Triangles(NamedTuple):
    """The mesh while it is being built. Arrays are by edge, numbered as in `Mesh`, unless noted."""

    place: NDArray[np.floating]  # (edges, 2): where it starts
    point: NDArray[np.int64]  # a number for that place on its floor
    twin: NDArray[np.int64]  # the same edge in the triangle beyond; -1: the floor ends
    kind: NDArray[np.int64]  # of the line that it follows; of several, the lowest
    ref: NDArray[np.int64]  # as in `Segments`. Each bottleneck has a number of its own
    # (edges, 3): `Mesh.clearance`, `bottleneck_x` and `bottleneck_y`.
    clearance: NDArray[np.float64]
    # The widest body that can stand on it; inf where that is not measured.
    room: NDArray[np.float64]
    floor: NDArray[np.int64]  # (triangles,)
    pace: NDArray[np.float64]  # (triangles,)
    exit_edges: NDArray[np.int64]  # (n, 2): an edge, and an exit whose line or opening it follows
    exit_areas: NDArray[np.int64]  # (n, 2): a triangle, and an exit in whose area it lies
    stay_areas: NDArray[np.int64]  # likewise for Plan.stay_areas

    @property
    def end(self) -> NDArray[np.int64]:
        """For each edge, the one that starts where it ends."""
        return np.roll(np.arange(len(self.twin)).reshape(-1, 3), -1, axis=1).ravel()

    @property
    def area(self) -> NDArray[np.float64]:
        return _areas(self.place)


class _Lines(NamedTuple):
    ends: NDArray[np.float64]  # (n, 2, 2)
    kind: NDArray[np.int64]
    ref: NDArray[np.int64]


def components(count: int, a: NDArray, b: NDArray) -> NDArray[np.int32]:
    """The connected components of `count` nodes with the edges (a, b), as a label for each node.

    Labels rise with their lowest nodes. scipy's function would cost a millisecond on the smallest
    floor.
    """
    first = np.arange(count)
    while len(a):
        np.minimum.at(first, np.maximum(a, b), np.minimum(a, b))
        while not np.array_equal(further := first[first], first):
            first = further
        a, b = first[a], first[b]
        a, b = a[a != b], b[a != b]
    return (np.cumsum(first == np.arange(count), dtype=np.int32) - 1)[first]


def faces(twin: NDArray, passable: NDArray) -> NDArray[np.int32]:
    """A label for each triangle, which those joined by passable edges share."""
    edges = np.flatnonzero(passable & (twin >= 0))
    return components(len(twin) // 3, edges // 3, twin[edges] // 3)


def cover_floors(plan: Plan, outline: Outline, min_gap: float) -> Triangles:
    zones: dict[int, list[Zone]] = defaultdict(list)
    for zone in plan.zones:
        zones[zone.floor].append(zone)
    floors = range(len(plan.floors))
    slow = in_threads(lambda floor: slow_areas(zones[floor], outline, floor), floors)
    cuts = in_threads(lambda floor: _cuts(outline, floor, slow[floor], min_gap), floors)
    for area in plan.stay_areas:
        own = cuts[area.floor]
        cuts[area.floor] = _joined([own, _around(area.area, plan.floors[area.floor], own)])
    reaching = [_overshot(each.ends, TOLERANCE) for each in cuts]

    def cover(floor: int) -> Triangles:
        lines = _joined([cuts[floor], _rim(outline.rims[floor], reaching)])
        return _cover(plan, outline, floor, lines, slow[floor])

    parts, edges, points = [], 0, 0
    for part in in_threads(cover, floors):
        parts.append(
            part._replace(
                point=part.point + points,
                twin=np.where(part.twin < 0, -1, part.twin + edges),
                ref=np.where(part.kind == BOTTLENECK, part.ref + edges, part.ref),
                exit_edges=part.exit_edges + np.array([edges, 0]),
                exit_areas=part.exit_areas + np.array([edges // 3, 0]),
                stay_areas=part.stay_areas + np.array([edges // 3, 0]),
            )
        )
        edges, points = edges + len(part.twin), points + part.point.max(initial=0) + 1
    return Triangles._make(map(np.concatenate, zip(*parts, strict=True)))


def _lines(ends: NDArray, kind: int | NDArray, ref: int | NDArray) -> _Lines:
    return _Lines(ends, np.full(len(ends), kind, np.int64), np.full(len(ends), ref, np.int64))


def _joined(parts: list[_Lines]) -> _Lines:
    return _Lines._make(map(np.concatenate, zip(*parts, strict=True)))


def _lengths(ends: NDArray) -> NDArray[np.float64]:
    return np.hypot(*(ends[:, 1] - ends[:, 0]).T)


def _overshot(ends: NDArray, by: float) -> NDArray:
    """The lines lengthened at both ends, so that they surely meet what they should touch."""
    along = (ends[:, 1] - ends[:, 0]) * (by / _lengths(ends))[:, None]
    return ends + np.stack([-along, along], axis=1)


def _in_pieces(lines: _Lines) -> _Lines:
    """Cuts each line into equal pieces no longer than WIDEST_WAY."""
    length = _lengths(lines.ends)
    widest = np.clip(length / 8, np.where(lines.kind == BORDER, BORDER_PIECE, np.inf), WIDEST_WAY)
    pieces = np.ceil(length / (widest + 0.05)).astype(np.int64)
    line = np.arange(len(pieces)).repeat(pieces)
    piece = np.arange(len(line)) - (np.cumsum(pieces) - pieces)[line]
    share = (np.stack([piece, piece + 1], axis=1) / pieces[line, None])[..., None]
    ends = lines.ends[line, :1] * (1 - share) + lines.ends[line, 1:] * share
    return _Lines(ends, lines.kind[line], lines.ref[line])


def _cuts(outline: Outline, floor: int, slow: dict, min_gap: float) -> _Lines:
    """The lines that cross a floor. Those that must meet a wall overshoot it."""
    rows = np.flatnonzero(outline.floor == floor)
    ends, kind, ref = outline.ends[rows], outline.segments.kind[rows], outline.segments.ref[rows]
    once = (ends[:, 1] - ends[:, 0]) @ [1, np.pi] > 0  # one of each line's two directions
    gaps, doors, exits = (once & (kind == each) for each in (GAP, DOOR, EXIT))
    # An exit in a wall is part of the rim. Lines are matched by a hash of their coordinates.
    openings = ends[kind == OPENING].reshape(-1, 4) @ np.sqrt([2, 3, 5, 7])
    exits &= ~np.isin(ends.reshape(-1, 4) @ np.sqrt([2, 3, 5, 7]), openings)

    bottlenecks = find_bottlenecks(
        outline.areas[floor], outline.rings[floor], outline.rims[floor], min_gap
    )
    tree = shapely.STRtree(shapely.linestrings(ends[doors]))
    bottleneck, door = tree.query(shapely.linestrings(bottlenecks), "dwithin", 2 * GRID)
    narrower = _lengths(bottlenecks)[bottleneck] < np.minimum(
        _lengths(ends[doors])[door] - 0.02, WIDEST_BODY
    )
    # A door's own way replaces a bottleneck that touches it and is no narrower.
    bottlenecks = np.delete(bottlenecks, bottleneck[~narrower], axis=0)
    if doors.any():
        at_doors = bottlenecks_at_doors(outline.areas[floor], outline.rings[floor], ends[doors])
        bottlenecks = np.concatenate([bottlenecks, at_doors])
    borders = [_lines(edges_of(area.boundary), BORDER, 0) for area in slow.values()]
    doorways = _lines(_overshot(ends[doors], 3 * TOLERANCE), DOOR, ref[doors])
    return _joined(
        [
            _lines(_overshot(ends[gaps], 3 * GRID), GAP, 0),
            _lines(ends[exits], EXIT, ref[exits]),
            _lines(_overshot(bottlenecks, 3 * GRID), BOTTLENECK, np.arange(len(bottlenecks))),
            _in_pieces(_joined([doorways, *borders])),
        ]
    )


def _around(area: shapely.Geometry, floor: Floor, cuts: _Lines) -> _Lines:
    """The outline of a place or refuge, as lines for the mesh to follow. They make no ways.

    Where the outline follows a wall or another cut it is left out, or it would split that into
    slivers.
    """
    ends = edges_of(area.simplify(GRID).boundary)
    others = shapely.STRtree(shapely.linestrings([*edges_of(floor.area.boundary), *cuts.ends]))
    shares = np.linspace(0, 1, 5)[:, None, None]
    points = shapely.points(ends[:, 0] * (1 - shares) + ends[:, 1] * shares)
    apart = np.ones(points.shape, np.bool_)
    apart.flat[others.query(points.ravel(), "dwithin", TOLERANCE)[0]] = False
    return _lines(_overshot(ends[apart.any(axis=0)], 3 * TOLERANCE), LINE, 0)


def _rim(rim: NDArray, cuts: list[NDArray]) -> _Lines:
    """A floor's boundary, as lines.

    A seam is also broken wherever a cut of the floor beyond meets it, so that both floors have the
    same pieces.
    """
    seams = []
    for seam in rim[rim["kind"] == SEAM]:
        along = seam["b"] - seam["a"]
        far = cuts[seam["ref"]] - seam["a"]
        side = far @ [-along[1], along[0]]
        crossing = side[:, 0] * side[:, 1] < 0
        (a0, a1), (s0, s1) = (far[crossing] @ along / (along @ along)).T, side[crossing].T
        share = a0 + (a1 - a0) * s0 / (s0 - s1)
        meets = np.abs(share - 0.5) < 0.49
        points = seam["a"] + np.outer(np.unique([0, 1, *share[meets]]), along)
        seams.append(_lines(np.stack([points[:-1], points[1:]], 1), SEAM, seam["ref"]))
    rest = rim[rim["kind"] != SEAM]
    walls = _lines(ends_of(rest), rest["kind"], rest["ref"])
    return _joined([walls, _in_pieces(_joined(seams))]) if seams else walls


def _areas(place: NDArray) -> NDArray[np.float64]:
    a, b = place[1::3] - place[::3], place[2::3] - place[::3]
    return (a[:, 0] * b[:, 1] - a[:, 1] * b[:, 0]) / 2


def _cover(plan: Plan, outline: Outline, floor: int, lines: _Lines, slow: dict) -> Triangles:
    """Triangulates one floor along these lines, and labels each edge with the line it follows."""
    # Two sums for one corner differ in their last bits, and must not round to either side of a tie.
    strokes = lines.ends.round(7)
    noded = edges_of(shapely.union_all(shapely.linestrings(strokes), grid_size=GRID))
    keys, pairs = np.unique(np.rint(noded / GRID) @ [1, 1j], return_inverse=True)
    whole = np.stack([keys.real, keys.imag], axis=1).astype(np.int64)
    mesh = triangulate(whole, pairs.reshape(-1, 2))
    place = np.stack([mesh.x, mesh.y], axis=1)[mesh.corner] * GRID

    # Rounding can carry a sliver over a line, so each face is judged by its largest triangle.
    face = faces(mesh.twin, mesh.fixed == 0)
    order = np.lexsort((-_areas(place), face))
    largest = order[np.searchsorted(face[order], np.arange(face.max() + 1))]
    spots = place.reshape(-1, 3, 2)[largest].mean(axis=1).T
    pace = np.ones(len(largest))
    for factor, area in reversed(slow.items()):
        pace[shapely.contains_xy(area, *spots)] = factor
    inside = shapely.contains_xy(outline.areas[floor], *spots)[face]
    kept = np.flatnonzero(inside.repeat(3))
    renumbered = np.full(len(place) + 1, -1)
    renumbered[kept] = np.arange(len(kept))
    place, point, twin = place[kept], mesh.corner[kept], renumbered[mesh.twin[kept]]

    fixed = np.flatnonzero(mesh.fixed[kept])
    start, end = place[fixed], place[fixed + np.where(fixed % 3 == 2, -2, 1)]
    edge, line = Nearby(strokes).within((start + end) / 2, GRID)
    apart = np.maximum(distances(start[edge], strokes[line]), distances(end[edge], strokes[line]))
    edge, line = fixed[edge[apart <= 2 * GRID]], line[apart <= 2 * GRID]
    on_rim = np.isin(lines.kind[line], (WALL, OPENING, SEAM, LIFT))
    fits = (on_rim == (twin[edge] < 0)) | (lines.kind[line] == WALL)
    edge, line = edge[fits], line[fits]
    leaves = np.isin(lines.kind[line], (OPENING, EXIT))
    exit_edges = np.stack([edge[leaves], lines.ref[line[leaves]]], axis=1)
    kind, ref = np.where(twin < 0, WALL, OPEN), np.zeros(len(twin), np.int64)
    order = np.flatnonzero(~np.isin(lines.kind[line], (EXIT, LINE)))
    order = order[np.argsort(-lines.kind[line[order]], kind="stable")]  # the lowest is written last
    kind[edge[order]], ref[edge[order]] = lines.kind[line[order]], lines.ref[line[order]]

    narrow = lines.ends[np.isin(lines.kind, (BOTTLENECK, DOOR))]
    room, doubtful = np.full(len(twin), np.inf), np.isin(kind[fixed], (OPENING, DOOR, SEAM, BORDER))
    # A whole bottleneck has room for a body of its own width. A piece of one may lie by a wall.
    doubtful |= (kind[fixed] == BOTTLENECK) & (
        bool(slow) | (np.hypot(*(end - start).T) < SHORT_PIECE)
    )
    edges = fixed[doubtful]
    room[edges] = 2 * wall_clearances(
        outline, floor, start[doubtful], end[doubtful], twin[edges] < 0
    )

    def covered_by(things: Iterable[Exit | Place | Refuge]) -> NDArray[np.int64]:
        pairs = [np.empty((0, 2), np.int64)]
        for number, each in enumerate(things):
            if each.floor == floor and not each.area.is_empty:
                within = np.flatnonzero(shapely.contains_xy(each.area, *spots)[face[inside]])
                pairs.append(np.stack([within, np.full(len(within), number)], axis=1))
        return np.concatenate(pairs)

    return Triangles(
        place=place,
        point=point,
        twin=twin,
        kind=kind,
        ref=ref,
        clearance=corner_clearances(outline, floor, narrow, whole * GRID)[point],
        room=room,
        floor=np.full(len(twin) // 3, floor),
        pace=pace[face[inside]],
        exit_edges=exit_edges,
        exit_areas=covered_by(plan.exits),
        stay_areas=covered_by(plan.stay_areas),
    )
