"""Closes the gaps in the outer walls that hold neither a door nor a window."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import shapely
from shapely import Geometry, Point

from gpucrowd.importing.drawings.openings import Door
from gpucrowd.importing.drawings.rooms import OUTSIDE, Rooms
from gpucrowd.importing.drawings.walls import LONGEST_GAP, PEN, Gap, Span, wall_ends

MOST_OPEN = 0.15  # the share of a room's outline that may be missing; more, and it may be a porch


class Leaks(NamedTuple):
    closed: list[Span]
    left_open: list[Span]  # what each would enclose may be a room, or may be outdoors


def find_leaks(
    solid: Geometry, doors: Sequence[Door], bare: Sequence[Gap], narrowest: float
) -> Leaks:
    """Gaps in the course of one wall are closed first, and then those at corners."""
    rooms = Rooms(solid, doors, [], narrowest)
    in_line = [gap.span for gap in bare if gap.facing]
    closed = [span for span, _ in _on_the_outside(solid, doors, [], in_line, rooms, narrowest)]
    if closed:
        rooms = Rooms(solid, doors, closed, narrowest)
    shut = shapely.union_all([solid, *(span.box(PEN, PEN) for span in closed)])
    shut = shapely.union_all([shut, *(door.span.box(PEN, PEN) for door in doors)])
    others = [gap.span for gap in bare if not gap.facing and _stands_free(gap.span, shut, rooms)]
    others += _corners(shut, rooms)
    found = _on_the_outside(solid, doors, closed, others, rooms, narrowest)
    closed += [span for span, share in found if share <= MOST_OPEN]
    return Leaks(closed, [span for span, share in found if share > MOST_OPEN])


def _on_the_outside(
    solid: Geometry,
    doors: Sequence[Door],
    closed: Sequence[Span],
    spans: Sequence[Span],
    before: Rooms,
    narrowest: float,
) -> list[tuple[Span, float]]:
    """The spans that part a room from the outside, each with the open share of that room's rim."""
    spans = [span for span in spans if before.spaces[OUTSIDE].intersects(span.middle)]
    if not spans:
        return []
    rooms = Rooms(solid, doors, [*closed, *spans], narrowest)
    outer = [span for span in spans if sorted(rooms.beside(span)[0])[0] == OUTSIDE]
    outer = [span for span in outer if max(rooms.beside(span)[0]) > OUTSIDE]
    if len(outer) < len(spans):
        rooms = Rooms(solid, doors, [*closed, *outer], narrowest)
    behind = np.array([max(rooms.beside(span)[0]) for span in outer], int)
    open_length = np.bincount(behind.clip(0), [span.length for span in outer])
    return [
        (span, open_length[room] / rooms.spaces[room].exterior.length)
        for span, room in zip(outer, behind, strict=True)
        if room > OUTSIDE and rooms.spaces[room].area >= 2
    ]


def _corners(solid: Geometry, rooms: Rooms) -> list[Span]:
    """From each wall that ends out of doors to the nearest other, unless a wall is in the way."""
    ends = [end for end in wall_ends(solid) if _stands_free(end, solid, rooms)]
    tips = shapely.points(np.reshape([end.start for end in ends], (-1, 2)))
    pairs = shapely.STRtree(tips).query(tips, "dwithin", LONGEST_GAP)
    pairs = pairs[:, pairs[0] < pairs[1]]
    shapely.prepare(solid)
    spans, taken = [], set()
    for i, j in pairs.T[np.argsort(shapely.distance(*tips[pairs]), kind="stable")].tolist():
        span = Span(ends[i].start, ends[j].start)
        if taken & {i, j} or span.length < 0.3:
            continue
        margin = min(max(ends[i].depth, ends[j].depth) / 2 + 0.02, 0.4 * span.length)
        if not solid.intersects(span.part(margin, span.length - margin).line):
            spans.append(span)
            taken |= {i, j}
    return spans


def _stands_free(end: Span, solid: Geometry, rooms: Rooms) -> bool:
    """Whether a wall has the outside on both its faces, and is neither a post nor an overshoot."""
    sides = [Point(end.part(0, -0.25, side * (end.depth / 2 + 0.05)).end) for side in (-1, 1)]
    behind = Point(end.part(0, -1.5 * end.depth - 0.1).end)
    return shapely.intersects(rooms.spaces[OUTSIDE], sides).all() and solid.intersects(behind)
