"""Finds the *leaks*: gaps in the outer walls that hold neither a door nor a window."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import shapely
from shapely import Geometry, Point

from gpucrowd.importing.drawings.doors import DrawnDoor
from gpucrowd.importing.drawings.rooms import OUTSIDE, Rooms
from gpucrowd.importing.drawings.walls import (
    HALF_STROKE,
    LONGEST_GAP,
    Faces,
    Gap,
    Span,
    is_same_opening,
    wall_ends,
)

# The share of a room's outline that gaps in line with their wall may take. With more, the wall is
# a colonnade.
MAX_OPEN_SHARE_IN_LINE = 0.6
# The share that other gaps may take. With more, they may be the open side of a porch.
MAX_OPEN_SHARE = 0.15


class _Leak(NamedTuple):
    span: Span
    open_share: float  # of the outline of the space behind it
    has_outside_opening: bool  # whether that space has an outside door or a window


class Leaks:
    """Finds the leaks, and closes those that surely have a room behind them.

    `closed` lists those leaks. `left_open` lists the others, which may have a room or the outdoors
    behind them.
    """

    def __init__(
        self,
        solid: Geometry,
        doors: Sequence[DrawnDoor],
        windows: Sequence[Geometry],
        bare: Sequence[Gap],
        narrowest: float,
    ) -> None:
        self._solid, self._doors, self._narrowest = solid, doors, narrowest
        self._windows = shapely.STRtree(shapely.centroid(np.array(windows, object)))
        self.closed: list[Span] = []
        self.left_open: list[Span] = []
        self.rooms = self._rooms()  # always with the closed leaks shut
        in_line = self._leaks([gap.span for gap in bare if gap.facing])
        self._close([leak.span for leak in in_line if leak.open_share <= MAX_OPEN_SHARE_IN_LINE])
        for propose in (self._between_ends, self._straight_on_and_sideways):
            plugs = [
                span.box(HALF_STROKE, HALF_STROKE)
                for span in (*self.closed, *(each.span for each in doors))
            ]
            shut = shapely.union_all([solid, *plugs])
            ends = [end for end in wall_ends(shut) if self._stands_free(end, shut)]
            leaks = self._leaks(list(propose(ends, shut)))
            sure = [leak.open_share <= MAX_OPEN_SHARE or leak.has_outside_opening for leak in leaks]
            self._close([leak.span for leak, is_sure in zip(leaks, sure, strict=True) if is_sure])
            known = [span.line for span in self.left_open]
            self.left_open += [
                leak.span
                for leak, is_sure in zip(leaks, sure, strict=True)
                if not is_sure and not shapely.dwithin(known, leak.span.middle, 1).any()
            ]

    def _rooms(self, *more: Span) -> Rooms:
        return Rooms(self._solid, self._doors, [*self.closed, *more], self._narrowest)

    def _close(self, spans: Sequence[Span]) -> None:
        self.closed += spans
        if spans:
            self.rooms = self._rooms()

    def _leaks(self, spans: Sequence[Span]) -> list[_Leak]:
        """The leaks among some spans: those that would part a space from the outside if shut."""
        spans = [span for span in spans if self.rooms.spaces[OUTSIDE].intersects(span.middle)]
        spans = [s for s in spans if not any(is_same_opening(e.span, s) for e in self._doors)]
        if not spans:
            return []
        rooms = self._rooms(*spans)
        sides = [sorted(rooms.beside(span)[0]) for span in spans]
        outer = [span for span, (a, b) in zip(spans, sides, strict=True) if a == OUTSIDE < b]
        if 0 < len(outer) < len(spans):
            rooms = self._rooms(*outer)
        behind = np.array([max(rooms.beside(span)[0]) for span in outer], int)
        open_length = np.bincount(behind.clip(0), [span.length for span in outer])
        with_exit = rooms.with_exits()
        leaks = []
        for span, room in zip(outer, behind, strict=True):
            if room > OUTSIDE and (space := rooms.spaces[room]).area >= 2:
                windows = self._windows.geometries[self._windows.query(space, "dwithin", 0.35)]
                has_window = shapely.dwithin(rooms.spaces[OUTSIDE], windows, 0.35).any()
                share = open_length[room] / space.exterior.length
                leaks.append(_Leak(span, share, room in with_exit or has_window))
        return leaks

    def _stands_free(self, end: Span, solid: Geometry) -> bool:
        """Whether a wall has the outside on both faces, and is neither a post nor an overshoot."""
        sides = [Point(end.part(0, -0.25, side * (end.depth / 2 + 0.05)).end) for side in (-1, 1)]
        behind = Point(end.part(0, -1.5 * end.depth - 0.1).end)
        return shapely.intersects(self.rooms.spaces[OUTSIDE], sides).all() and solid.intersects(
            behind
        )

    @staticmethod
    def _between_ends(ends: Sequence[Span], solid: Geometry) -> Iterator[Span]:
        """Proposes a span from each wall's end to the nearest other, if no wall is between."""
        tips = shapely.points(np.reshape([end.start for end in ends], (-1, 2)))
        pairs = shapely.STRtree(tips).query(tips, "dwithin", LONGEST_GAP)
        pairs = pairs[:, pairs[0] < pairs[1]]
        shapely.prepare(solid)
        taken: set[int] = set()
        for i, j in pairs.T[np.argsort(shapely.distance(*tips[pairs]), kind="stable")].tolist():
            span = Span(ends[i].start, ends[j].start)
            if taken & {i, j} or span.length < 0.3:
                continue
            margin = min(max(ends[i].depth, ends[j].depth) / 2 + 0.02, 0.4 * span.length)
            if not solid.intersects(span.part(margin, span.length - margin).line):
                taken |= {i, j}
                yield span

    @staticmethod
    def _straight_on_and_sideways(ends: Sequence[Span], solid: Geometry) -> Iterator[Span]:
        """Proposes a span from each wall's end to the nearest wall ahead of it or abreast of it."""
        faces = Faces(solid)
        for end in ends:
            courses = [end]
            for side in (-1, 1):
                start = end.part(-0.02, 0, side * end.depth / 2).start
                courses.append(Span(start, start + side * end.axes[1]))
            spans = [
                c.part(0, length) for c in courses if 0.1 < (length := faces.ahead(c)) < np.inf
            ]
            if spans:
                yield min(spans, key=lambda span: span.length)
