"""Finds where each hinged door stands when it is shut: in a gap of a wall, or over the wall."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import shapely
from shapely import Geometry, Point

from gpucrowd.importing.drawings.symbols import Strokes, covered
from gpucrowd.importing.drawings.walls import THICKEST_OPEN_WALL, Span, parallel
from gpucrowd.scene import areas

NARROWEST_DOOR, WIDEST_DOOR = 0.45, 8.0  # m
DOOR_REACH = 0.22  # m; how far from its wall a door may be drawn
DoorKind = Literal["hinged", "sliding", "other", "none"]


@dataclass(frozen=True)
class DrawnDoor:
    span: Span  # where it is when it is shut
    kind: DoorKind
    over_wall: bool = False  # the wall has no gap for it

    def framed(self, frame: float) -> "DrawnDoor":
        """Returns the door, narrowed by a frame at each jamb.

        The slits that this leaves beside it are too narrow to be spaces, and so become wall.
        """
        return replace(self, span=self.span.part(frame, self.span.length - frame))


class HostWalls:
    """The walls that doors stand in, both as their `linework` and as a `solid`."""

    def __init__(self, linework: Geometry, solid: Geometry) -> None:
        self._linework, self._solid = linework, solid
        shapely.prepare([linework, solid])

    def near(self, point: np.ndarray) -> bool:
        return bool(shapely.dwithin(self._solid, Point(point), DOOR_REACH))

    def clear_share(self, span: Span) -> float:
        """The share of a span's length that has no wall on it or beside it."""
        return sum(high - low for low, high in _clear_parts(self._solid, span)) / span.length

    def ends_at(self, span: Span) -> bool:
        """Whether a wall lies in line with the span, at its end."""
        return self.clear_share(span.part(span.length + 0.1, span.length + 0.7)) < 0.1

    def doors_at(self, span: Span, kind: DoorKind) -> list[DrawnDoor]:
        """The doors between the jambs or mullions in a span, or else one door through the wall."""
        parts = [(a, b) for a, b in _clear_parts(self._solid, span) if b - a >= NARROWEST_DOOR]
        if sum(b - a for a, b in parts) >= 0.45 * span.length:
            return [DrawnDoor(span.part(a, b), kind) for a, b in parts]
        return [DrawnDoor(span, kind, over_wall=True)] if span.length >= NARROWEST_DOOR else []

    def is_cupboard(self, span: Span, narrowest: float) -> bool:
        """Whether a door has jambs, and behind it a wall too near for anyone to stand there."""
        has_jambs = shapely.dwithin(
            self._linework, shapely.points([span.start, span.end]), 0.1
        ).all()
        if (
            not has_jambs
            or sum(b - a for a, b in _clear_parts(self._linework, span)) < span.length / 2
        ):
            return False
        for side in (-1, 1):
            probe = Span(*(np.array(span.middle.coords[0]) + [[0], [side]] * span.axes[1]))
            crossed = _along(self._linework, probe.part(0, narrowest + THICKEST_OPEN_WALL), 1e-4)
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
    """The ranges along a span that have no wall on it or beside it, in order."""
    parts, reached = [], 0.0
    for low, high in [*_along(walls, span, DOOR_REACH), (span.length, span.length)]:
        if low > reached:
            parts.append((reached, low))
        reached = max(reached, high)
    return parts


def shut_positions(strokes: Strokes, walls: HostWalls) -> tuple[list[Span], list[Point]]:
    """Returns the spans of the shut doors, and the hinges of the swings that are in no wall.

    A swing has two ends. At one the leaf is drawn open, and at the other it would be shut. The end
    with the higher score is taken for the shut one.
    """
    choices = [[Span(swing.hinge, tip) for tip in swing.tips] for swing in strokes.swings]
    every = [span for spans in choices for span in spans]
    tips = shapely.STRtree([Point(span.end) for span in every])
    hinges = shapely.STRtree([Point(span.start) for span in every])

    def meets(span: Span, others: shapely.STRtree, point: np.ndarray, reach: float) -> bool:
        """Whether a leaf that points the opposite way has one of the points `others` at `point`."""
        near = (every[k] for k in others.query(Point(point), "dwithin", reach))
        return any(other.axes[0] @ span.axes[0] < -0.98 for other in near)

    def has_jamb(span: Span) -> bool:
        """Whether a span ends at a wall, or at a fixed panel that goes on in line with it."""
        panel = span.part(span.length, span.length + 0.3)
        beside = strokes.along(panel, strokes.touching(panel.box(beside=DOOR_REACH)))
        return walls.near(span.end) or covered(beside, panel) > 0.7

    def score(span: Span) -> float:
        """How likely the door is to shut along this span; -inf if it cannot."""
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
        scores = [score(span) for span in options]
        if max(scores) > 0:
            spans.append(options[int(np.argmax(scores))])
        elif swing.sweep_degrees > 60 and swing.radius > 0.5:
            strays.append(Point(swing.hinge))
    for swing in strokes.swings:
        strokes.use(strokes.within(swing.sector.buffer(0.1)))
    return _joined(spans), strays


def _joined(spans: Sequence[Span]) -> list[Span]:
    """Merges the leaves of a double door, of a row of doors, or of a door that is drawn twice."""
    boxes = np.array(
        [span.box(beside=THICKEST_OPEN_WALL / 2, beyond=0.07) for span in spans], object
    )
    pairs = shapely.STRtree(boxes).query(boxes, "intersects").T
    row = areas.connected_components(
        len(spans), [(i, j) for i, j in pairs if parallel(spans[i], spans[j])]
    )
    joined = []
    for members in (np.flatnonzero(row == number).tolist() for number in np.unique(row)):
        first = spans[members[0]]
        u = first.local(np.array([[spans[k].start, spans[k].end] for k in members]))[..., 0]
        joined.append(first.part(u.min(), u.max()))
    return joined
