"""Tells doors from windows, and both from gaps with nothing in them."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import shapely
from shapely import Geometry, LineString, Point

from gpucrowd.importing.drawings.doors import (
    NARROWEST_DOOR,
    WIDEST_DOOR,
    DrawnDoor,
    HostWalls,
    shut_positions,
)
from gpucrowd.importing.drawings.symbols import OpeningSymbol, Strokes, covered, sills_and_leaves
from gpucrowd.importing.drawings.walls import (
    HALF_STROKE,
    Gap,
    Span,
    gaps_in,
    is_same_opening,
    parallel,
    stroked,
)


@dataclass
class Openings:
    """What was found in the gaps of a drawing's walls, and on its layers of doors."""

    doors: list[DrawnDoor] = field(default_factory=list)
    windows: list[Geometry] = field(default_factory=list)  # with fixed panels and cupboard doors
    walled_up: list[Geometry] = field(default_factory=list)  # the openings that --shut closes
    bare: list[Gap] = field(default_factory=list)  # gaps with nothing in them
    strays: list[Point] = field(default_factory=list)  # doors that are in no wall
    cupboards: list[Point] = field(default_factory=list)  # doors with no room behind them
    glazed: list[Point] = field(default_factory=list)  # windows found among the doors
    # Positions of --open and --shut that are at no opening.
    open_elsewhere: list[Point] = field(default_factory=list)
    shut_elsewhere: list[Point] = field(default_factory=list)

    @property
    def impassable(self) -> list[Geometry]:
        """The shapes that fill gaps in the walls, and that nobody can pass."""
        return [*self.windows, *self.walled_up]

    def add_window(self, span: Span) -> None:
        self.windows.append(span.box(HALF_STROKE, HALF_STROKE))
        self.glazed.append(span.middle)


def find_openings(
    symbols: Sequence[OpeningSymbol], linework: Geometry, solid: Geometry, narrowest: float
) -> Openings:
    """Classifies the swings, then the other gaps in the walls, and then the remaining symbols."""
    walls, strokes, found = HostWalls(linework, solid), Strokes(symbols), Openings()
    spans, found.strays = shut_positions(strokes, walls)
    for span in spans:
        rows = strokes.within(span.box(beside=0.5, beyond=0.12))
        if (
            not strokes.is_door[rows].any()
            and sills_and_leaves(strokes.along(span, rows), span)[0] > 2
        ):
            found.add_window(span)  # a casement
        elif walls.is_cupboard(span, narrowest):
            found.windows.append(span.box(HALF_STROKE, HALF_STROKE))
            found.cupboards.append(span.middle)
        else:
            found.doors += walls.doors_at(span, "hinged")
        strokes.use(rows)
    plugs = shapely.STRtree([span.box(beside=0.1) for span in spans])
    for gap in gaps_in(shapely.union_all([solid, *plugs.geometries])):
        near = [spans[k] for k in plugs.query(gap.span.box(), "dwithin", 0.3)]
        in_line = [span for span in near if parallel(span, gap.span)]
        if any(is_same_opening(span, gap.span) for span in in_line):
            continue
        if not _classify_gap(gap.span, strokes, found, beside_a_door=bool(in_line)):
            found.bare.append(gap)
    for group in strokes.unused_groups():
        _classify_group(group, strokes, walls, found)
    return found


def _classify_gap(span: Span, strokes: Strokes, found: Openings, beside_a_door: bool) -> bool:
    """Adds a door or a window if one is drawn in a gap, and returns whether one is."""
    rows = strokes.touching(span.box(beside=0.12, beyond=-0.05))
    runs = strokes.along(span, rows)
    if covered(runs, span) < 0.35 or span.length < 0.3:
        return False
    strokes.use(rows)
    # A window shows its glass and its sills from jamb to jamb, and a sliding door its leaves.
    sills, leaves = sills_and_leaves(runs, span)
    if strokes.is_door[rows].any():
        is_door = sills < 3 or len(leaves) > 0 or strokes.is_sure[rows].any()
    else:
        is_door = sills < 2 and len(leaves) > 0
    if beside_a_door or not is_door or not NARROWEST_DOOR <= span.length <= WIDEST_DOOR:
        found.add_window(span)
    elif _slide_past(leaves, span):
        quarter = span.length / 4
        found.doors.append(DrawnDoor(span.part(quarter, 3 * quarter), "sliding"))
        found.windows += [span.part(u, u + quarter).box(HALF_STROKE) for u in (0, 3 * quarter)]
    else:
        found.doors.append(DrawnDoor(span, "other"))
    return True


def _slide_past(leaves: np.ndarray, span: Span) -> bool:
    """Whether one leaf slides behind another, and not into the wall, so that half of it opens."""
    if span.length < 1.2 or not len(leaves):
        return False
    inside = leaves[:, 0].min() > -0.1 and leaves[:, 1].max() < span.length + 0.1
    return inside and np.ptp(leaves[:, 2]) > (0.015 if covered(leaves, span) > 0.8 else 0.06)


def _classify_group(group: np.ndarray, strokes: Strokes, walls: HostWalls, found: Openings) -> None:
    """Adds a door or a window for a symbol that has no swing and fills no gap between walls."""
    lines: list[LineString] = list(strokes.lines[group])
    if not strokes.is_door[group].any():
        found.windows.append(stroked(lines))
        return
    drawn = shapely.multilinestrings(lines)
    span = _long_axis(drawn)
    if not NARROWEST_DOOR <= span.length <= WIDEST_DOOR:
        return
    thin, ends = span.depth < 0.6, [walls.near(span.start), walls.near(span.end)]
    span = replace(span, depth=0)
    stands_open = not (thin and all(ends) and walls.clear_share(span) > 0.3)
    if stands_open and (gap := _gap_of_leaf(drawn, found.bare)):
        found.bare = [each for each in found.bare if each is not gap]
        found.doors.append(DrawnDoor(gap.span, "hinged"))
    elif thin and any(ends):
        found.doors += walls.doors_at(span, "other")
    else:
        found.strays.append(span.middle)


def _gap_of_leaf(drawn: Geometry, gaps: Sequence[Gap]) -> Gap | None:
    """The gap in which a leaf with no swing belongs: one of its size, at whose jamb it stands."""
    for gap in (gap for gap in gaps if gap.facing):
        span = gap.span
        along, across = np.ptp(span.local(shapely.get_coordinates(drawn)), axis=0)
        fits = 0.75 < max(np.hypot(along, across) / 2**0.5, across) / span.length < 1.2
        jambs = shapely.multipoints([span.start, span.end])
        if fits and across > 0.45 * span.length and drawn.distance(jambs) < span.depth / 2 + 0.1:
            return gap
    return None


def _long_axis(drawn: Geometry) -> Span:
    """The long axis of the smallest rectangle round a shape."""
    corners = shapely.get_coordinates(shapely.oriented_envelope(drawn.buffer(1e-4, quad_segs=1)))
    if np.hypot(*(corners[1] - corners[0])) < np.hypot(*(corners[2] - corners[1])):
        corners = corners[1:]
    across = corners[2] - corners[1]
    return Span(corners[0] + across / 2, corners[1] + across / 2, float(np.hypot(*across)))
