"""Finds the walls that loose lines bound, for a scene's obstacle layers.

A wall is drawn as its two *faces*, or as one line if it is thin. A *rung* is a short line that is
added between two faces, so that they enclose an area.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import shapely
from shapely import LineString, Polygon

from gpucrowd.scene import areas
from gpucrowd.scene.boundary import segments
from gpucrowd.scene.coordinates import GRID

# What loose lines enclose is solid if it is nowhere wider than THICKEST_BODY, or if it fits in a
# circle as wide as WIDEST_COLUMN. Both are in metres.
THICKEST_BODY = 0.8
WIDEST_COLUMN = 2.2
# Two parallel lines with open ends are one wall if they lie within this many metres of each other.
# A wider strip could be a turnstile's lane.
THICKEST_PAIR = 0.5
NARROWEST_LANE = 0.35  # m
MAX_PARALLEL_SINE = np.sin(np.radians(5))


class FacingPairs(NamedTuple):
    """Pairs of parallel segments that overlap by more than the distance between them."""

    first: np.ndarray  # the index of each pair's first segment
    distance: np.ndarray
    rungs: np.ndarray  # (n, 2, 2, 2): a rung at each end of each pair's overlap


def facing(pieces: np.ndarray, reach: np.ndarray | float) -> FacingPairs:
    """Finds the facing pairs among segments of shape (n, 2, 2).

    `reach` is the greatest distance within a pair: one for all segments, or one for each.
    """
    lines = shapely.linestrings(pieces)
    i, j = shapely.STRtree(lines).query(lines, "dwithin", reach)
    has_length = shapely.length(lines) > GRID  # a shorter one has no direction
    i, j = i[has_length[i] & has_length[j]], j[has_length[i] & has_length[j]]
    ends = pieces @ [1, 1j]
    length = np.abs(ends[:, 1] - ends[:, 0])
    along = (ends[:, 1] - ends[:, 0]) / length
    parallel = np.abs((along[j] / along[i]).imag) < MAX_PARALLEL_SINE
    i, j = i[parallel], j[parallel]
    other = (ends[j] - ends[i, :1]) / along[i, None]  # with the first one along the real axis
    # The rungs stand slightly within the overlap, so that they cross both faces after rounding.
    span = np.sort(other.real, axis=1).clip(0, length[i, None]) + np.array([100, -100]) * GRID
    slope = np.diff(other.imag) / np.diff(other.real)
    offset = other.imag[:, :1] + slope * (span - other.real[:, :1])
    distance = np.abs(offset).max(axis=1, initial=0)
    keep = (distance > 10 * GRID) & (distance < np.diff(span)[:, 0])
    keep &= distance <= np.broadcast_to(reach, len(pieces))[i] + 10 * GRID
    beyond = np.sign(offset) * 100 * GRID
    rungs = np.stack([span - 1j * beyond, span + 1j * (offset + beyond)], axis=2)
    rungs = rungs * along[i, None, None] + ends[i, 0, None, None]
    return FacingPairs(i[keep], distance[keep], np.stack([rungs.real, rungs.imag], axis=3)[keep])


def is_roomy(area: Polygon) -> bool:
    """Whether an area is too large for a column and too wide for a wall."""
    is_column = areas.diameter(area) <= WIDEST_COLUMN
    return not is_column and not area.buffer(-THICKEST_BODY / 2).is_empty


def bodies(lines: Sequence[LineString]) -> tuple[list[Polygon], list[LineString], list[Polygon]]:
    """The solids that lines bound, the lines that bound none, and the rooms that they enclose."""
    solids, rest, rooms = _enclosed(lines, [])
    if rest:
        rungs = _without_lanes(facing(segments(rest), THICKEST_PAIR)).reshape(-1, 2, 2)
        if len(rungs):
            between, rest, _ = _enclosed(rest, shapely.linestrings(rungs))
            solids += between
    rest = [each for line in rest for each in _opened(line)]
    return solids, [line for line in rest if line.length > areas.HAIRLINE], rooms


def is_sliver(area: Polygon) -> bool:
    """Whether an area is so thin that only rounding keeps its sides apart."""
    return area.area < area.length * 100 * GRID


def _opened(line: LineString) -> list[LineString]:
    """Splits a ring that encloses next to nothing into segments, as GEOS would not thicken it."""
    is_flat = areas.is_outline(line) and is_sliver(Polygon(line.coords))
    return list(shapely.linestrings(segments([line]))) if is_flat else [line]


def _without_lanes(pairs: FacingPairs) -> np.ndarray:
    """The rungs of the pairs that are walls. Wide strips side by side are lanes or seat rows."""
    wide = np.flatnonzero(pairs.distance > NARROWEST_LANE)
    strips = shapely.convex_hull(shapely.multipoints(pairs.rungs[wide].reshape(-1, 4, 2)))
    middles = areas.polygons(areas.unite(list(strips)).buffer(-0.6 * THICKEST_PAIR))
    # Shrinking the strips leaves a long area where there are lanes, and only a speck where two
    # walls cross.
    lanes = [middle for middle in middles if middle.length > 1]
    return np.delete(pairs.rungs, wide[shapely.STRtree(lanes).query(strips, "intersects")[0]], 0)


def _enclosed(
    lines: Sequence[LineString], rungs: Sequence[LineString]
) -> tuple[list[Polygon], list[LineString], list[Polygon]]:
    """Returns the same as `bodies`, for the areas that the lines and the rungs enclose."""
    united = shapely.union_all([*lines, *rungs], grid_size=GRID)
    noded = areas.lines(shapely.set_precision(united, 0))
    if not noded:
        return [], [], []
    solids: list[Polygon] = []
    rooms: list[Polygon] = []
    for face in areas.polygons(shapely.polygonize(noded)):
        (rooms if is_roomy(face) else solids).append(face)
    pieces = shapely.linestrings(segments(noded))
    # A line that is drawn twice encloses a sliver, which must not take its place.
    thick = [solid for solid in solids if not is_sliver(solid)]
    middles = shapely.centroid(pieces)
    used = np.union1d(
        shapely.STRtree(thick).query(middles, "dwithin", areas.HAIRLINE)[0],
        shapely.STRtree(rungs).query(middles, "dwithin", 5 * GRID)[0],
    )
    rest = shapely.MultiLineString(list(np.delete(pieces, used)))
    return solids, areas.lines(shapely.line_merge(rest)), rooms
