"""Where a door stands when it is shut: in a gap of a wall, or over the wall."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import shapely
from shapely import Geometry, Point

from gpucrowd.importing.drawings.symbols import Strokes, covered
from gpucrowd.importing.drawings.walls import THICKEST, Span, parallel
from gpucrowd.scene import areas

NARROWEST_DOOR, WIDEST_DOOR = 0.45, 8.0  # m
REACH = 0.22  # m; how far from its wall a door may be drawn
DoorKind = Literal["hinged", "sliding", "other", "none"]


@dataclass(frozen=True)
class Door:
    span: Span  # where it is when it is shut
    kind: DoorKind
    over_wall: bool = False  # the wall has no gap for it

    def framed(self, frame: float) -> "Door":
        """Narrower at each jamb. What that leaves beside it is too narrow to be a space."""
        return replace(self, span=self.span.part(frame, self.span.length - frame))


class Walls:
    """`ink` is the walls as they are drawn, and `solid` their bodies."""

    def __init__(self, ink: Geometry, solid: Geometry) -> None:
        self._ink, self._solid = ink, solid
        shapely.prepare([ink, solid])

    def near(self, point: np.ndarray) -> bool:
        return bool(shapely.dwithin(self._solid, Point(point), REACH))

    def clear_share(self, span: Span) -> float:
        return sum(high - low for low, high in _clear_parts(self._solid, span)) / span.length

    def ends_at(self, span: Span) -> bool:
        """Whether a wall lies in line with the span, at its end."""
        return self.clear_share(span.part(span.length + 0.1, span.length + 0.7)) < 0.1

    def doors_at(self, span: Span, kind: DoorKind) -> list[Door]:
        """A door between the jambs or mullions that stand in a span, or else through the wall."""
        parts = [(a, b) for a, b in _clear_parts(self._solid, span) if b - a >= NARROWEST_DOOR]
        if sum(b - a for a, b in parts) >= 0.45 * span.length:
            return [Door(span.part(a, b), kind) for a, b in parts]
        return [Door(span, kind, over_wall=True)] if span.length >= NARROWEST_DOOR else []

    def is_cupboard(self, span: Span, narrowest: float) -> bool:
        """Whether a door has jambs, and behind it a wall too near for anyone to stand there."""
        has_jambs = shapely.dwithin(self._ink, shapely.points([span.start, span.end]), 0.1).all()
        if not has_jambs or sum(b - a for a, b in _clear_parts(self._ink, span)) < span.length / 2:
            return False
        for side in (-1, 1):
            probe = Span(*(np.array(span.middle.coords[0]) + [[0], [side]] * span.axes[1]))
            crossed = _along(self._ink, probe.part(0, narrowest + THICKEST), 1e-4)
            # One thin line is a threshold.
            is_wall = len(crossed) > 1 or any(high - low > 0.03 for low, high in crossed)
            if is_wall and crossed[0][0] < narrowest + 0.02:
                return True
        return False


def _along(walls: Geometry, span: Span, beside: float) -> list[tuple[float, float]]:
    """The ranges along a span that have a piece of wall on it or beside it, in order."""
    box = span.box(beside)
    close = areas.valid(shapely.clip_by_rect(walls, *box.buffer(0.1).bounds)) & box
    along = [span.local(shapely.get_coordinates(part))[:, 0] for part in areas.polygons(close)]
    return sorted((u.min(), u.max()) for u in along)


def _clear_parts(walls: Geometry, span: Span) -> list[tuple[float, float]]:
    parts, reached = [], 0.0
    for low, high in [*_along(walls, span, REACH), (span.length, span.length)]:
        if low > reached:
            parts.append((reached, low))
        reached = max(reached, high)
    return parts


def shut_positions(strokes: Strokes, walls: Walls) -> tuple[list[Span], list[Point]]:
    """A swing has two ends. At one the leaf is drawn open, and at the other it would be shut."""
    choices = [[Span(swing.hinge, tip) for tip in swing.tips] for swing in strokes.swings]
    every = [span for spans in choices for span in spans]
    tips = shapely.STRtree([Point(span.end) for span in every])
    hinges = shapely.STRtree([Point(span.start) for span in every])

    def meets(span: Span, others: shapely.STRtree, point: np.ndarray, reach: float) -> bool:
        """Whether the next leaf of a row of doors begins at an end of this one."""
        near = (every[k] for k in others.query(Point(point), "dwithin", reach))
        return any(other.axes[0] @ span.axes[0] < -0.98 for other in near)

    def has_jamb(span: Span) -> bool:
        """Whether a wall is at its end, or a fixed panel goes on from there."""
        panel = span.part(span.length, span.length + 0.3)
        beside = strokes.along(panel, strokes.touching(panel.box(beside=REACH)))
        return walls.near(span.end) or covered(beside, panel) > 0.7

    def merit(span: Span) -> float:
        paired = meets(span, tips, span.end, 0.15)
        in_a_row = paired and meets(span, hinges, span.start, 0.35)
        is_hung = in_a_row or has_jamb(Span(span.end, span.start))
        if not is_hung or not (paired or has_jamb(span)):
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
    return _joined(spans), strays


def _joined(spans: Sequence[Span]) -> list[Span]:
    """The leaves of a double door, or of a row of doors, as one. So too a door drawn twice."""
    boxes = np.array([span.box(beside=THICKEST / 2, beyond=0.07) for span in spans], object)
    pairs = shapely.STRtree(boxes).query(boxes, "intersects").T
    row = areas.groups(len(spans), [(i, j) for i, j in pairs if parallel(spans[i], spans[j])])
    joined = []
    for members in (np.flatnonzero(row == number).tolist() for number in np.unique(row)):
        first = spans[members[0]]
        u = first.local(np.array([[spans[k].start, spans[k].end] for k in members]))[..., 0]
        joined.append(first.part(u.min(), u.max()))
    return joined
