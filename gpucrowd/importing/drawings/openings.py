"""Tells doors from windows, and finds the piece of wall that each takes the place of."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from typing import Literal

import numpy as np
import shapely
from shapely import Geometry, LineString, Point

from gpucrowd.importing.drawings.walls import Gap, Span, gaps_in, groups, inked, parallel, valid
from gpucrowd.scene import areas
from gpucrowd.scene.boundary import segments
from gpucrowd.scene.swings import Swing, arcs_in

NARROWEST_DOOR = 0.45  # m
WIDEST_DOOR = 8.0
REACH = 0.2  # m; how far from its wall a door may be drawn


@dataclass(frozen=True)
class Symbol:
    """Something that is drawn for a door, or for what may be a door or a window."""

    shape: Geometry
    is_door: bool
    block: int | None  # the block reference that it is a part of


@dataclass(frozen=True)
class Door:
    span: Span  # where it is when it is shut
    kind: Literal["hinged", "sliding", "other", "none"]
    over_wall: bool = False  # the wall has no gap for it

    def framed(self, frame: float) -> "Door":
        """Narrower at each jamb. What that leaves beside it is too narrow to be a space."""
        return replace(self, span=self.span.part(frame, self.span.length - frame))


@dataclass
class Openings:
    doors: list[Door] = field(default_factory=list)
    windows: list[Geometry] = field(default_factory=list)  # and whatever else blocks a gap
    bare: list[Gap] = field(default_factory=list)  # gaps with nothing in them
    strays: list[Point] = field(default_factory=list)  # doors that are in no wall
    shut_elsewhere: list[Point] = field(default_factory=list)  # see corrections.py


def swings_in(line: LineString) -> list[Swing]:
    """The arcs of a leaf's size, from the narrow leaf of a double door up."""
    return [arc for arc in arcs_in(line) if 0.25 <= arc.radius <= 2]


def find_openings(symbols: Sequence[Symbol], solid: Geometry) -> Openings:
    walls, strokes, found = _Walls(solid), _Strokes(symbols), Openings()
    spans, found.strays = _shut_positions(strokes, walls)
    found.doors = [door for span in _joined(spans) for door in walls.doors_at(span, "hinged")]
    for door in found.doors:
        strokes.use(strokes.within(door.span.box(beside=0.5, beyond=0.12)))
    plugs = [door.span.box(beside=0.1) for door in found.doors]
    for gap in gaps_in(shapely.union_all([solid, *plugs])):
        if not _fill(gap, strokes, found):
            found.bare.append(gap)
    for group in strokes.unused_groups():
        _place(group, strokes, walls, found)
    return found


class _Walls:
    def __init__(self, solid: Geometry) -> None:
        self.solid = solid
        shapely.prepare(solid)

    def near(self, point: np.ndarray) -> bool:
        return bool(shapely.dwithin(self.solid, Point(point), REACH))

    def clear_parts(self, span: Span, beside: float) -> list[tuple[float, float]]:
        """The ranges along a span that have no wall on it or beside it."""
        box = span.box(beside)
        close = valid(shapely.clip_by_rect(self.solid, *box.buffer(0.1).bounds)) & box
        along = [span.local(shapely.get_coordinates(part))[:, 0] for part in areas.polygons(close)]
        parts, reached = [], 0.0
        for low, high in [*sorted((u.min(), u.max()) for u in along), (span.length, span.length)]:
            if low > reached:
                parts.append((reached, low))
            reached = max(reached, high)
        return parts

    def clear_share(self, span: Span) -> float:
        return sum(high - low for low, high in self.clear_parts(span, REACH)) / span.length

    def ends_at(self, span: Span) -> bool:
        """Whether a wall lies in line with the span, at its end."""
        return self.clear_share(span.part(span.length + 0.1, span.length + 0.7)) < 0.1

    def doors_at(self, span: Span, kind: Literal["hinged", "other"]) -> list[Door]:
        """A door between the jambs or mullions that stand in a span, or else through the wall."""
        slack = 0.06  # a frame's width: a leaf that is that much narrower fills the gap
        longer = span.part(-slack, span.length + slack)
        parts = [(a, b) for a, b in self.clear_parts(longer, REACH) if b - a >= NARROWEST_DOOR]
        if sum(b - a for a, b in parts) < 0.45 * span.length:
            return [Door(span, kind, over_wall=True)] if span.length >= NARROWEST_DOOR else []
        ends = [(a or slack, b - slack * (b > longer.length - 1e-9)) for a, b in parts]
        return [Door(longer.part(a, b), kind) for a, b in ends]


class _Strokes:
    """The symbols' swings and straight pieces. Pieces that touch, or share a block, are a group."""

    def __init__(self, symbols: Sequence[Symbol]) -> None:
        self.swings: list[Swing] = []
        parts, owners = [np.empty((0, 2, 2))], []
        for symbol in symbols:
            lines = areas.lines([symbol.shape, *shapely.boundary(areas.polygons(symbol.shape))])
            self.swings += [swing for line in lines for swing in swings_in(line)]
            parts.append(segments(lines))
            owners += [symbol] * len(parts[-1])
        self.ends = np.concatenate(parts)
        self.lines = shapely.linestrings(self.ends)
        self.is_door = np.array([owner.is_door for owner in owners], bool)
        self._tree = shapely.STRtree(self.lines)
        self._free = np.ones(len(owners), bool)
        first: dict[int | None, int] = {}
        blocks = [(k, first.setdefault(o.block, k)) for k, o in enumerate(owners) if o.block]
        pairs = [self._tree.query(self.lines, "dwithin", 0.02), np.reshape(blocks, (-1, 2)).T]
        self._group = groups(len(owners), np.hstack(pairs).T)
        self.swings += self._triangles()

    def _triangles(self) -> Iterator[Swing]:
        """Some draw a swing as a straight line from the open leaf's edge to the jamb."""
        length = shapely.length(self.lines)
        leaves, chords = self._tree.query(self.lines, "dwithin", 0.02)
        fit = (np.abs(length[chords] / length[leaves] - 2**0.5) < 0.08) & (length[leaves] > 0.5)
        fit &= (length[leaves] < 1.5) & self.is_door[leaves]
        for leaf, chord in zip(self.ends[leaves[fit]], self.ends[chords[fit]], strict=True):
            for (hinge, edge), (start, jamb) in product((leaf, leaf[::-1]), (chord, chord[::-1])):
                radius = math.dist(hinge, edge)
                if math.dist(edge, start) < 0.03 and abs(math.dist(hinge, jamb) - radius) < 0.06:
                    yield Swing(hinge, np.array([edge, jamb]), radius, 90)

    def within(self, area: Geometry) -> np.ndarray:
        return self._tree.query(area, "covers")

    def touching(self, area: Geometry) -> np.ndarray:
        rows = self._tree.query(area, "intersects")
        return rows[self._free[rows]]

    def use(self, rows: np.ndarray) -> None:
        self._free[rows] = False

    def unused_groups(self) -> Iterator[np.ndarray]:
        for group in np.setdiff1d(self._group, self._group[~self._free]):
            yield np.flatnonzero(self._group == group)

    def along(self, span: Span, rows: np.ndarray) -> np.ndarray:
        """Those of some pieces that are parallel to a span, each as (from, to, offset)."""
        u, v = span.local(self.ends[rows]).transpose(2, 0, 1)
        runs = np.abs(v[:, 1] - v[:, 0]) < 0.1 * np.abs(u[:, 1] - u[:, 0])
        return np.column_stack([np.sort(u, axis=1), v.mean(axis=1)])[runs]


def _shut_positions(strokes: _Strokes, walls: _Walls) -> tuple[list[Span], list[Point]]:
    """A swing has two ends. At one the leaf is drawn open, and at the other it would be shut."""
    choices = [[Span(swing.hinge, tip) for tip in swing.tips] for swing in strokes.swings]
    every = [span for spans in choices for span in spans]
    tips = shapely.STRtree([Point(span.end) for span in every])

    def merit(span: Span) -> float:
        others = (every[k] for k in tips.query(Point(span.end), "dwithin", 0.15))
        paired = any(other.axes[0] @ span.axes[0] < -0.98 for other in others)
        if not walls.near(span.start) or not (paired or walls.near(span.end)):
            in_line = walls.near(span.start) and walls.ends_at(Span(span.end, span.start))
            return 0.1 if in_line and walls.clear_share(span) > 0.6 else -np.inf
        leaf = strokes.along(span, strokes.within(span.box(beside=0.07, beyond=0.1)))
        drawn_open = (leaf[:, 1] - leaf[:, 0] > 0.7 * span.length).any()
        if walls.clear_share(span) < 0.6:
            return 2 - 1.5 * drawn_open
        in_line = paired or walls.ends_at(span) or walls.ends_at(Span(span.end, span.start))
        return 3 + in_line - 1.5 * drawn_open

    spans, strays = [], []
    for swing, options in zip(strokes.swings, choices, strict=True):
        merits = [merit(span) for span in options]
        if max(merits) > 0:
            spans.append(options[int(np.argmax(merits))])
        elif swing.sweep > 60 and swing.radius > 0.5:
            strays.append(Point(swing.hinge))
    for swing in strokes.swings:
        strokes.use(strokes.within(swing.sector.buffer(0.1)))
    return spans, strays


def _joined(spans: Sequence[Span]) -> list[Span]:
    """The leaves of a double door, or of a row of doors, as one. So too a door drawn twice."""
    boxes = np.array([span.box(beside=0.15, beyond=0.07) for span in spans], object)
    pairs = shapely.STRtree(boxes).query(boxes, "intersects").T
    row = groups(len(spans), [(i, j) for i, j in pairs if parallel(spans[i], spans[j])])
    joined = []
    for members in (np.flatnonzero(row == number).tolist() for number in np.unique(row)):
        first = spans[members[0]]
        u = first.local(np.array([[spans[k].start, spans[k].end] for k in members]))[..., 0]
        joined.append(first.part(u.min(), u.max()))
    return joined


def _fill(gap: Gap, strokes: _Strokes, found: Openings) -> bool:
    """Makes a door or a window of a gap, if one is drawn in it."""
    span = gap.span
    rows = strokes.touching(span.box(beside=0.12, beyond=-0.05))
    runs = strokes.along(span, rows)
    if _covered(runs, span) < 0.35 or span.length < 0.3:
        return False
    strokes.use(rows)
    # A window shows its glass and its sills from jamb to jamb, and a sliding door its leaves.
    offsets = np.unique(runs[:, 2].round(2))
    shares = np.array([_covered(runs[runs[:, 2].round(2) == v], span) for v in offsets])
    through, leaves = (shares > 0.88).sum(), offsets[(shares > 0.3) & (shares < 0.7)]
    is_door = through < 3 if strokes.is_door[rows].any() else through < 2 and len(leaves) > 0
    if not is_door or not NARROWEST_DOOR <= span.length <= WIDEST_DOOR:
        found.windows.append(span.box(beside=0.003, beyond=0.003))
    elif len(leaves) > 1 and np.ptp(leaves) > 0.06 and span.length > 1.2 and _inside(runs, span):
        # One leaf slides behind the other, so half of it opens.
        found.doors.append(Door(span.part(span.length / 4, 3 * span.length / 4), "sliding"))
        found.windows += [
            span.part(start, start + span.length / 4).box(beside=0.003)
            for start in (0, 3 * span.length / 4)
        ]
    else:
        found.doors.append(Door(span, "other"))
    return True


def _covered(runs: np.ndarray, span: Span) -> float:
    """The share of a span's length that has one of these pieces beside it."""
    probes = np.linspace(0, span.length, 101)[:, None]
    return float(((runs[:, 0] <= probes) & (probes <= runs[:, 1])).any(axis=1).mean())


def _inside(runs: np.ndarray, span: Span) -> bool:
    return bool(runs[:, 0].min() > -0.1 and runs[:, 1].max() < span.length + 0.1)


def _place(group: np.ndarray, strokes: _Strokes, walls: _Walls, found: Openings) -> None:
    """A symbol with no swing that fills no gap between walls' ends."""
    lines: list[LineString] = list(strokes.lines[group])
    if not strokes.is_door[group].any():
        found.windows.append(inked(lines))
        return
    drawn = shapely.multilinestrings(lines)
    span = _course(drawn)
    if not NARROWEST_DOOR <= span.length <= WIDEST_DOOR:
        return
    thin, ends = span.depth < 0.6, [walls.near(span.start), walls.near(span.end)]
    span = replace(span, depth=0)
    stands_open = not (thin and all(ends) and walls.clear_share(span) > 0.3)
    if stands_open and (gap := _gap_of_leaf(drawn, found.bare)):
        found.bare = [each for each in found.bare if each is not gap]
        found.doors.append(Door(gap.span, "hinged"))
    elif thin and any(ends):
        found.doors += walls.doors_at(span, "other")
    else:
        found.strays.append(span.middle)


def _gap_of_leaf(drawn: Geometry, gaps: Sequence[Gap]) -> Gap | None:
    """The gap at whose jamb something of its own size stands open."""
    for gap in (gap for gap in gaps if gap.facing):
        span, (along, across) = (
            gap.span,
            np.ptp(gap.span.local(shapely.get_coordinates(drawn)), axis=0),
        )
        fits = 0.75 < max(np.hypot(along, across) / 2**0.5, across) / span.length < 1.2
        jambs = shapely.multipoints([span.start, span.end])
        if fits and across > 0.45 * span.length and drawn.distance(jambs) < span.depth / 2 + 0.1:
            return gap
    return None


def _course(drawn: Geometry) -> Span:
    """The long axis of the smallest rectangle round something."""
    corners = shapely.get_coordinates(shapely.oriented_envelope(drawn.buffer(1e-4, quad_segs=1)))
    if np.hypot(*(corners[1] - corners[0])) < np.hypot(*(corners[2] - corners[1])):
        corners = corners[1:]
    across = corners[2] - corners[1]
    return Span(corners[0] + across / 2, corners[1] + across / 2, float(np.hypot(*across)))
