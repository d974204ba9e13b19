"""Lays the points at which density is measured, and finds how much floor each of them sees.

The density at a point is Σ K(r) over the people in sight, divided by ∫ K(r) over the floor in
sight, with K(r) = (1 − r²/R²)² within R = DENSITY_RADIUS. That is smooth over many probes, so
what is found hardly depends on where they fall. Sight ends with the floor: at walls, in exits and
at the ends of flights.
"""

import math
from typing import NamedTuple

import numpy as np
import shapely
from numpy.typing import NDArray

from gpucrowd.jit import jit, subroutine
from gpucrowd.navigation.cells import Cells
from gpucrowd.navigation.fruin import FRUIN
from gpucrowd.navigation.lattice import FLOOR, ROW, Lattice, key_of, runs, split
from gpucrowd.navigation.lookup import along_and_side
from gpucrowd.navigation.outline import Outline, ends_of
from gpucrowd.navigation.overlay import clip, extent
from gpucrowd.navigation.records import (
    BINS,
    DENSITY_RADIUS,
    FRUIN_STAIR,
    FRUIN_WALKWAY,
    OPENING,
    PATCH,
    PATCH_SIDE,
    SEAM,
    WALL,
    Grid,
    Probes,
    Segments,
)
from gpucrowd.pointers import ByAddress
from gpucrowd.scene.plan import Plan
from gpucrowd.sorting import stable_order, starts

SPACING = 0.35  # m between probes
MOST_PROBES = 2_000_000  # on a larger floor they stand further apart
# A probe counts at least this share of the open floor's weight, or one person in a nook would
# make a crush. It is that of a passage 0.6 m wide.
LEAST_SIGHT = 0.5
_RAYS = 64
_SLIVER = 0.01  # of a probe's square; with less floor there is no probe


class Squares(NamedTuple):
    """The square of floor that each probe stands for. Arrays of shape (squares,)."""

    size: float
    probe: NDArray[np.int32]
    floor: NDArray[np.int32]
    x: NDArray[np.float32]  # its centre
    y: NDArray[np.float32]
    area: NDArray[np.float32]  # the walkable part
    patch_floor: NDArray[np.int64]  # (patches,)


def lay_probes(
    plan: Plan, outline: Outline, grid: Grid, cells: Cells, corners: NDArray, floor: NDArray
) -> tuple[Probes, Squares]:
    """Lays probes on every floor but the lifts' cars. `corners` and `floor` are the mesh's."""
    spacing = max(SPACING, math.sqrt(shapely.area(outline.areas).sum() / MOST_PROBES))
    lattice = Lattice(*first_corner(plan, outline, spacing * PATCH_SIDE), spacing * PATCH_SIDE)
    rings = np.concatenate(
        [r for r, f in zip(outline.rings, plan.floors, strict=True) if not f.is_car]
    )
    keys = lattice.cover(ends_of(rings), rings["floor"])
    own_floor, column, row = split(keys)
    west, south = lattice.x0 + column * lattice.size, lattice.y0 + row * lattice.size

    area, u, v, largest = np.zeros((4, len(keys) * PATCH), np.float32)
    in_squares = ((corners - lattice[:2]) / spacing).reshape(-1, 3, 2)
    _cut(in_squares, floor, keys, area, u, v, largest, np.empty((3, 8, 2)))
    u[area > 1 - _SLIVER] = v[area > 1 - _SLIVER] = 0.5
    up, across = np.divmod(np.arange(PATCH), PATCH_SIDE)
    left = (west[:, None] + spacing * across).astype(np.float32).ravel()
    bottom = (south[:, None] + spacing * up).astype(np.float32).ravel()

    probes = Probes(
        np.int32(len(keys)),
        np.float32(1 / spacing),
        west.astype(np.float32),
        south.astype(np.float32),
        scales_of(plan)[own_floor],
        np.array(list(FRUIN.values()), np.float32).ravel(),
        *_bins_near(grid, cells, own_floor, west, south, lattice.size),
        *_walls_near(outline, lattice, keys),
        x=left + np.float32(spacing) * u,
        y=bottom + np.float32(spacing) * v,
        per_area=(area > _SLIVER).astype(np.float32),
    )
    turns = (np.arange(_RAYS) + 0.5) * (2 * np.pi / _RAYS)
    rays = np.array([np.cos(turns), np.sin(turns), turns], np.float32)
    _weigh(ByAddress(probes), ByAddress(outline.segments), *rays)
    kept, half = np.flatnonzero(probes.per_area).astype(np.int32), np.float32(spacing / 2)
    places = own_floor.astype(np.int32)[kept // PATCH], left[kept] + half, bottom[kept] + half
    return probes, Squares(spacing, kept, *places, area[kept] * np.float32(spacing**2), own_floor)


def scales_of(plan: Plan) -> NDArray[np.int32]:
    """Fruin's scale for those who walk on each floor."""
    scales = [FRUIN_STAIR if each.stepped or each.belt else FRUIN_WALKWAY for each in plan.floors]
    return np.array(scales, np.int32)


def first_corner(plan: Plan, outline: Outline, size: float) -> tuple[float, float]:
    """The origin of the probes' lattice.

    It lies a whole number of patches from the first exit, so that a change to a far wall moves no
    probe.
    """
    exit = plan.exits[0]
    anchor = shapely.total_bounds([exit.openings, exit.lines, exit.area])[:2] - 0.0137
    low = shapely.total_bounds(outline.areas)[:2] - 2 * DENSITY_RADIUS
    x, y = anchor - size * np.ceil((anchor - low) / size + 1)
    return float(x), float(y)


def _bins_near(
    grid: Grid, cells: Cells, floor: NDArray, west: NDArray, south: NDArray, size: float
) -> tuple[NDArray, NDArray, NDArray]:
    """The sort's bins near each patch, as `Probes.row_start`, `first_bin` and `end_bin`."""
    reach = np.array([[-DENSITY_RADIUS], [size + DENSITY_RADIUS]])
    low, high = ((south + reach - grid.y0) / grid.size).astype(np.int64).clip(0)
    row, patch = runs(low, high + 1)
    strips = (BINS * (west + reach - grid.x0) / grid.size).astype(np.int64).clip(0)[:, patch]
    column, strip = np.divmod(strips, BINS)
    wanted, keys = key_of(floor[patch], column, row), cells.keys
    first, last = np.searchsorted(keys, wanted[0]), np.searchsorted(keys, wanted[1], "right") - 1
    some = first <= last
    first, last, wanted, strip = first[some], last[some], wanted[:, some], strip[:, some]
    begin = BINS * cells.number[first] + np.where(keys[first] == wanted[0], strip[0], 0)
    end = BINS * cells.number[last] + np.where(keys[last] == wanted[1], strip[1] + 1, BINS)
    return starts(patch[some], len(floor)), begin.astype(np.int32), end.astype(np.int32)


def _walls_near(outline: Outline, lattice: Lattice, keys: NDArray) -> tuple[NDArray, NDArray]:
    """The walls that can hide people from each patch, as `Probes.wall_start` and `wall`."""
    walls = np.flatnonzero(np.isin(outline.segments.kind, (WALL, OPENING, SEAM)))
    near, line = lattice.near(outline.ends[walls], outline.floor[walls], DENSITY_RADIUS)
    patch = np.searchsorted(keys, near).clip(max=len(keys) - 1)
    (ax, ay), (bx, by) = (outline.ends[walls[line]] - lattice[:2]).transpose(1, 2, 0) / lattice.size
    _, column, row = split(near)  # a wall hides nothing from a patch that lies wholly behind it
    facing = (row + (bx > ax) - ay) * (bx - ax) > (column + (by < ay) - ax) * (by - ay)
    kept = facing & (keys[patch] == near)
    wall = walls[line[kept]][stable_order(patch[kept])]
    return starts(patch[kept], len(keys)), wall.astype(np.int32)


@jit(_nrt=False)
def _cut(
    corners: NDArray,
    floor: NDArray,
    keys: NDArray,
    area: NDArray,
    u: NDArray,
    v: NDArray,
    largest: NDArray,
    scratch: NDArray,
) -> None:
    """Fills in the share of each square that is floor, and its largest piece's centroid (u, v)."""
    strip, piece, spare = scratch[0], scratch[1], scratch[2]
    for t in range(len(corners)):
        low, high = extent(corners[t], 3, 1)
        for row in range(low, high + 1):
            size = clip(corners[t], 3, 1, float(row), row + 1.0, spare, strip)
            first, last = extent(strip, size, 0)
            row_key = floor[t] * FLOOR + row // PATCH_SIDE * ROW
            patch = _first_at_least(keys, row_key + first // PATCH_SIDE)
            for column in range(first, last + 1):
                key = row_key + column // PATCH_SIDE
                patch += patch < len(keys) and keys[patch] < key
                if patch == len(keys) or keys[patch] != key:
                    continue
                sides = clip(strip, size, 0, float(column), column + 1.0, spare, piece)
                share = moment_x = moment_y = 0.0
                for k in range(sides):
                    j = k + 1 if k + 1 < sides else 0
                    ax, ay = piece[k, 0] - column, piece[k, 1] - row
                    bx, by = piece[j, 0] - column, piece[j, 1] - row
                    part = (ax * by - bx * ay) / 2
                    share += part
                    moment_x += part * (ax + bx) / 3
                    moment_y += part * (ay + by) / 3
                at = patch * PATCH + row % PATCH_SIDE * PATCH_SIDE + column % PATCH_SIDE
                area[at] += share
                if share > largest[at]:
                    largest[at], u[at], v[at] = share, moment_x / share, moment_y / share


@subroutine
def _first_at_least(keys: NDArray, key: int) -> int:
    low, high = 0, len(keys)
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if keys[middle] < key else (low, middle)
    return low


@jit(_nrt=False)
def _weigh(probes: Probes, segments: Segments, dx: NDArray, dy: NDArray, near: NDArray) -> None:
    """Fills in `per_area`, by casting rays. `near` is working memory for 1 / each ray's length."""
    open_floor, per_radius = np.pi * DENSITY_RADIUS**2 / 3, np.float32(1 / DENSITY_RADIUS)
    for probe in range(probes.total * PATCH):
        first, end = probes.wall_start[probe // PATCH], probes.wall_start[probe // PATCH + 1]
        if first == end or probes.per_area[probe] == 0:
            probes.per_area[probe] /= open_floor
            continue
        for ray in range(_RAYS):
            near[ray] = per_radius
        for entry in range(first, end):
            s = probes.wall[entry]
            along, side = along_and_side(segments, s, probes.x[probe], probes.y[probe])
            ux, uy, length = segments.ux[s], segments.uy[s], segments.length[s]
            per_side = np.float32(1) / side
            for ray in range(_RAYS if 0 < side < DENSITY_RADIUS else 0):
                inverse = (dx[ray] * uy - dy[ray] * ux) * per_side
                at = along * inverse + dx[ray] * ux + dy[ray] * uy  # times `inverse`
                hit = (at >= 0) & (at <= length * inverse) & (inverse > near[ray])
                near[ray] = inverse if hit else near[ray]
        for ray in range(_RAYS):  # ∫ K r dr beyond the ray's end, as a share of the whole
            rest = np.float32(1) - (per_radius / near[ray]) * (per_radius / near[ray])
            near[ray] = rest * rest * rest
        hidden = np.float32(0)
        for ray in range(_RAYS):
            hidden += near[ray]
        probes.per_area[probe] = 1 / (open_floor * max(1 - float(hidden) / _RAYS, LEAST_SIGHT))
