"""Turns a plan's outlines, gates, seams and lines into one-sided segments."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np
import shapely
from numpy.typing import NDArray

from gpucrowd.navigation.nearby import Nearby
from gpucrowd.navigation.records import DOOR, EXIT, GAP, LIFT, LINE, OPENING, SEAM, WALL, Segments
from gpucrowd.scene.plan import Plan

# Outlines are simplified by this much, far below CLEARANCE, so that a finely drawn curve costs
# no more than a coarse one.
TOLERANCE = 0.005

_ROW = np.dtype(
    [
        ("a", "f8", 2),
        ("b", "f8", 2),
        ("previous", "f8", 2),
        ("open_end", "u1"),
        ("kind", "u1"),
        ("ref", "i4"),
        ("floor", "i4"),
        ("size", "f8"),  # of the obstacle that a wall belongs to; inf for an outer wall
    ]
)


class Outline(NamedTuple):
    """A plan's floors and segments. A *row* is a segment as a record of the dtype `_ROW`."""

    areas: list[shapely.Geometry]  # for each floor, simplified
    segments: Segments
    floor: NDArray[np.int32]  # for each segment
    ends: NDArray[np.float64]  # (segments, 2, 2)
    rings: list[NDArray]  # for each floor, the rows of its boundary as unbroken walls
    rims: list[NDArray]  # the same in pieces, of the kinds WALL, OPENING, SEAM and LIFT


def trace_outline(plan: Plan, min_gap: float) -> Outline:
    """The segments of a plan. Gaps narrower than `min_gap` are closed."""
    areas = [_simplified(floor.area) for floor in plan.floors]
    breaks: list[list[tuple[NDArray, int, int]]] = [[] for _ in areas]
    parts = []
    for seam in plan.seams:
        edge = edges_of(seam.edge)
        for floor, other, ends in (
            (seam.level, seam.flight, edge),
            (seam.flight, seam.level, edge[:, ::-1]),
        ):
            breaks[floor].append((edge[0], SEAM, other))
            parts.append(_rows(ends, SEAM, other, floor))
    for number, exit in enumerate(plan.exits):
        breaks[exit.floor] += [(edge, OPENING, number) for edge in edges_of(exit.openings)]
        parts.append(
            _both_sides(edges_of(exit.lines.simplify(TOLERANCE)), EXIT, number, exit.floor)
        )
    for number, door in enumerate(plan.doors, len(plan.exits)):
        parts.append(_both_sides(edges_of(door.line), DOOR, number, door.floor))
    for number, line in enumerate(plan.lines):
        parts.append(_both_sides(edges_of(line.line), LINE, number, line.floor))
    rings = [_boundary(area, floor) for floor, area in enumerate(areas)]
    rims = [_break_up(*each) for each in zip(rings, breaks, strict=True)]
    for floor, rim in enumerate(rims):
        parts.append(_both_sides(_narrow_gaps(areas[floor], rings[floor], min_gap), GAP, 0, floor))
        exits = rim[rim["kind"] == OPENING]
        exits["kind"] = EXIT
        parts += [rim[rim["kind"] != SEAM], exits]
    for number, landing in enumerate(plan.landings):  # added last, as bodies see them as walls
        if not landing.is_discharge:
            breaks[landing.floor].append((edges_of(landing.line)[0], LIFT, number))
    for floor in {landing.floor for landing in plan.landings}:
        rims[floor] = _break_up(rings[floor], breaks[floor])

    rows = np.concatenate(parts)
    u, length = _unit(rows["b"] - rows["a"])
    floats = (*rows["a"].T, *u.T, length, *rows["previous"].T)
    segments = Segments._make(
        [column.astype(np.float32) for column in floats]
        + [rows[name].copy() for name in ("open_end", "kind", "ref")]
    )
    return Outline(areas, segments, rows["floor"].copy(), ends_of(rows), rings, rims)


def closed_gaps(area: shapely.Geometry, min_gap: float) -> tuple[shapely.Geometry, NDArray]:
    """One floor as `trace_outline` sees it: its simplified area, and the lines across its gaps."""
    area = _simplified(area)
    return area, _narrow_gaps(area, _boundary(area, 0), min_gap)


def _simplified(area: shapely.Geometry) -> shapely.Geometry:
    return shapely.orient_polygons(area.simplify(TOLERANCE))


def ends_of(rows: NDArray) -> NDArray[np.float64]:
    return np.stack([rows["a"], rows["b"]], axis=1)


def bends(rings: NDArray) -> NDArray[np.float64]:
    """The angle by which the boundary turns away from the floor at the start of each wall."""
    u = _unit(rings["b"] - rings["a"])[0]
    return np.arctan2(-_cross(rings["previous"], u), (rings["previous"] * u).sum(axis=1))


def _unit(vectors: NDArray) -> tuple[NDArray, NDArray]:
    length = np.hypot(*vectors.T)
    return vectors / length[..., None], length


def _cross(a: NDArray, b: NDArray) -> NDArray:
    return a[..., 0] * b[..., 1] - a[..., 1] * b[..., 0]


def edges_of(lines: shapely.Geometry) -> NDArray:
    """The straight pieces of some lines, with shape (n, 2, 2)."""
    return _edges(shapely.get_parts(lines))[0]


def _edges(lines: NDArray) -> tuple[NDArray, NDArray]:
    """The straight pieces of an array of simple lines, and the line that each belongs to."""
    points, part = shapely.get_coordinates(lines, return_index=True)
    real = (part[:-1] == part[1:]) & (points[:-1] != points[1:]).any(axis=1)
    return np.stack([points[:-1][real], points[1:][real]], axis=1), part[1:][real]


def _rows(edges: NDArray, kind: int, ref: int, floor: int) -> NDArray:
    rows = np.zeros(len(edges), _ROW)
    rows["a"], rows["b"] = edges[:, 0], edges[:, 1]
    rows["kind"], rows["ref"], rows["floor"] = kind, ref, floor
    return rows


def _both_sides(edges: NDArray, kind: int, ref: int, floor: int) -> NDArray:
    return _rows(np.concatenate([edges, edges[:, ::-1]]), kind, ref, floor)


def _boundary(area: shapely.Geometry, floor: int) -> NDArray:
    """The area's rings as unbroken walls, with the area on their left."""
    rings = shapely.get_rings(shapely.get_parts(area))
    edges, ring = _edges(rings)
    first = np.searchsorted(ring, np.arange(len(rings) + 1))
    before = np.arange(len(ring)) - 1
    before[first[:-1]] = first[1:] - 1
    bounds = shapely.bounds(rings)
    size = np.where(shapely.is_ccw(rings), np.inf, np.hypot(*(bounds[:, 2:] - bounds[:, :2]).T))
    walls = _rows(edges, WALL, 0, floor)
    walls["previous"], walls["size"] = _unit(edges[:, 1] - edges[:, 0])[0][before], size[ring]
    return walls


def _break_up(walls: NDArray, breaks: list[tuple[NDArray, int, int]]) -> NDArray:
    """Cuts a boundary at the `breaks`.

    Returns the pieces that they take, then the walls that are left.
    """
    u, length = _unit(walls["b"] - walls["a"])
    taken = defaultdict(list)
    for edge, kind, ref in breaks:
        ends = edge[:, None] - walls["a"]
        along, side = (ends * u).sum(axis=2), _cross(u, ends)
        low, high = np.maximum(along.min(axis=0), 0), np.minimum(along.max(axis=0), length)
        close = (side.min(axis=0) < 2 * TOLERANCE) & (side.max(axis=0) > -2 * TOLERANCE)
        for w in np.flatnonzero(close & (high - low > 1e-4)):
            order = np.argsort(along[:, w])
            off = np.interp([low[w], high[w]], along[order, w], side[order, w])
            if np.abs(off).max() < 2 * TOLERANCE:
                taken[w].append([low[w], high[w], kind, ref])

    pieces = [np.delete(walls, list(taken))]
    openings: list[NDArray] = []
    for w, stretches in taken.items():
        wall = walls[w]
        for low, high, kind, ref in _fill(stretches, length[w]):
            edge = wall["a"] + np.outer([low, high], u[w])[None]
            piece = _rows(edge, kind, ref, wall["floor"])
            if kind == WALL:
                piece["previous"] = wall["previous"] if low == 0 else 0
                piece["size"] = wall["size"]
            (pieces if kind == WALL else openings).append(piece)
    left = np.concatenate(pieces)
    start, end = (left[name].round(6) @ [1, 1j] for name in "ab")
    left["previous"][~np.isin(start, end)] = 0
    left["open_end"] = ~np.isin(end, start)
    return np.concatenate([*openings, left])


def _fill(stretches: list[list], length: float) -> list[list]:
    """Covers a whole edge with [low, high, kind, ref] pieces.

    Adjoining stretches of one kind and ref are joined, and what lies between the stretches is wall.
    """
    filled: list[list] = []
    reached = 0.0
    for low, high, *what in sorted(stretches):
        if filled and filled[-1][2:] == what and low < reached + 4 * TOLERANCE:
            filled[-1][1] = max(filled[-1][1], high)
        else:
            if low > reached + 1e-4:
                filled.append([reached, low, WALL, 0])
            filled.append([low if low > reached + 1e-4 else min(low, reached), high, *what])
        reached = max(reached, high)
    if reached < length - 1e-4:
        filled.append([reached, length, WALL, 0])
    filled[-1][1] = length  # the ring must close exactly
    return filled


def _narrow_gaps(area: shapely.Geometry, walls: NDArray, min_gap: float) -> NDArray:
    """The lines from each jutting corner across to a wall nearer than `min_gap`."""
    u, length = _unit(walls["b"] - walls["a"])
    jutting = np.flatnonzero(_cross(walls["previous"], u) < 0)
    if not len(jutting):
        return np.empty((0, 2, 2))
    found, wall = Nearby(ends_of(walls)).within(walls["a"][jutting], min_gap - 1e-4)
    corner = jutting[found]
    start = walls["a"][corner]
    along = ((start - walls["a"][wall]) * u[wall]).sum(axis=1).clip(0, length[wall])
    across = walls["a"][wall] + along[:, None] * u[wall] - start
    width = np.hypot(*across.T)
    # The gap is narrowest here only if it leans away from both of the corner's own walls.
    narrowest = (
        (width > 1e-6)
        & ((across * u[corner]).sum(axis=1) < 0.02 * width)
        & ((across * walls["previous"][corner]).sum(axis=1) > -0.02 * width)
    )
    start, across = start[narrowest], across[narrowest]
    inner = shapely.linestrings(np.stack([start + 0.01 * across, start + 0.99 * across], axis=1))
    shapely.prepare(area)
    gaps = np.stack([start, start + across], axis=1)[shapely.covers(area, inner)]
    return gaps[np.unique(gaps.mean(axis=1).round(3), axis=0, return_index=True)[1]]
