"""Random packing of bodies, which are discs.

Random sequential addition, which drops each disc on a free spot, jams when discs cover 55% of the
floor. That is below 6 people/m². So a newcomer who finds no free spot takes the one with the least
overlap, and nudges the others aside. Bodies are added one at a time: when one does not fit, all
those before it are known to fit.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gpucrowd.jit import inline, jit, subroutine
from gpucrowd.people.compiled_random import GeneratorHandle, uniform
from gpucrowd.people.grid import (
    FIXED,
    PlacementGrid,
    deepest_body,
    deepest_wall,
    insert,
    is_barred,
    remove,
)
from gpucrowd.pointers import ByAddress

SPOTS_TRIED = 8  # spots tried before others are nudged
ATTEMPTS = 60  # to make room for one body, before the area counts as full
NUDGES = 4000  # in one attempt
# One crowd may take NUDGE_BUDGET nudges in all, and NUDGE_BUDGET_PER_PERSON more for each person.
# Near jamming each newcomer takes thousands, and without a bound a refusal would take minutes.
NUDGE_BUDGET, NUDGE_BUDGET_PER_PERSON = 15_000_000, 100
SLACK = 0.01  # m; a nudge goes up to this much further than it must, so that nudging ends


class TriangulatedArea(NamedTuple):
    """An area as triangles, to draw points from."""

    corners: NDArray[np.float64]  # (t, 3, 2)
    cumulative_area: NDArray[np.float64]


def pack(
    grid: PlacementGrid, first: int, end: int, triangles: TriangulatedArea, random: GeneratorHandle
) -> int:
    """Insert the bodies first..end at random spots. Returns how many of them found room."""
    moved, origin = np.empty(NUDGES + 2, np.int64), np.empty((NUDGES + 2, 2))
    return _pack(ByAddress(grid), first, end, triangles, random, moved, origin)


@jit(_nrt=False)
def _pack(
    grid: PlacementGrid,
    first: int,
    end: int,
    triangles: TriangulatedArea,
    random: GeneratorHandle,
    moved: NDArray,
    origin: NDArray,
) -> int:
    budget = NUDGE_BUDGET
    for i in range(first, end):
        budget += NUDGE_BUDGET_PER_PERSON
        for _ in range(ATTEMPTS):
            depth, x, y = _best_spot(grid, i, triangles, random)
            if depth == math.inf:
                continue
            insert(grid, i, x, y)
            nudges = _make_room(grid, i, moved, origin, random) if depth else 0
            budget -= nudges
            if nudges < NUDGES:
                break
            remove(grid, i)
        else:
            return i - first
        if budget < 0:
            return i + 1 - first
    return end - first


@jit(_nrt=False)
def scatter(
    grid: PlacementGrid, first: int, end: int, triangles: TriangulatedArea, random: GeneratorHandle
) -> int:
    """Like `pack`, for a source's people, who arrive at different times and so may overlap."""
    for i in range(first, end):
        for _ in range(ATTEMPTS * SPOTS_TRIED):
            is_clear, grid.x[i], grid.y[i] = _spot(grid, i, triangles, random)
            if is_clear:
                break
        else:
            return i - first
    return end - first


@subroutine
def _spot(
    grid: PlacementGrid, i: int, triangles: TriangulatedArea, random: GeneratorHandle
) -> tuple[bool, float, float]:
    """A random spot, and whether body i is clear of the walls there."""
    areas = triangles.cumulative_area
    t = triangles.corners[_first_at_least(areas, uniform(random) * areas[-1])]
    u, v = uniform(random), uniform(random)
    if u + v > 1:
        u, v = 1 - u, 1 - v
    x = t[0, 0] + u * (t[1, 0] - t[0, 0]) + v * (t[2, 0] - t[0, 0])
    y = t[0, 1] + u * (t[1, 1] - t[0, 1]) + v * (t[2, 1] - t[0, 1])
    # A spot that is too near a wall takes random steps away from it. Drawing a new spot instead
    # would leave narrow places, such as seat rows, with a third of their share of people.
    for _ in range(30):
        if deepest_wall(grid, i, x, y)[0] == 0:
            return True, x, y
        to_x = x + (2 * uniform(random) - 1) * grid.cell
        to_y = y + (2 * uniform(random) - 1) * grid.cell
        if not is_barred(grid, grid.crowd[i], x, y, to_x, to_y):
            x, y = to_x, to_y
    return False, x, y


@inline
def _first_at_least(rising: NDArray[np.float64], value: float) -> int:
    """`np.searchsorted`, which numba is slow to compile."""
    low, count = 0, len(rising)
    while count > 1:
        half = count >> 1
        low += half * (rising[low + half - 1] < value)
        count -= half
    return low


@subroutine
def _best_spot(
    grid: PlacementGrid, i: int, triangles: TriangulatedArea, random: GeneratorHandle
) -> tuple[float, float, float]:
    """The first free spot, or else the one with the least overlap, as (overlap, x, y)."""
    best = (math.inf, 0.0, 0.0)
    for _ in range(SPOTS_TRIED):
        is_clear, x, y = _spot(grid, i, triangles, random)
        depth = deepest_body(grid, i, x, y)[0] if is_clear else math.inf
        if depth < best[0]:
            best = (depth, x, y)
        if depth == 0:
            break
    return best


@subroutine
def _make_room(
    grid: PlacementGrid,
    newcomer: int,
    moved: NDArray[np.int64],
    origin: NDArray[np.float64],
    random: GeneratorHandle,
) -> int:
    """Nudge bodies until none overlaps, and return the number of nudges.

    If that reaches NUDGES, every body is put back. `moved` is both the queue of bodies to look at
    and, with `origin`, the log for putting them back.
    """
    moved[0] = newcomer
    origin[0, 0], origin[0, 1] = grid.x[newcomer], grid.y[newcomer]
    done, count = 0, 1
    while done < count < NUDGES:
        i = moved[done]
        done += 1
        x, y = grid.x[i], grid.y[i]
        wall_depth, dx, dy = deepest_wall(grid, i, x, y)
        depth, j = deepest_body(grid, i, x, y)
        if wall_depth > depth:
            step = wall_depth + SLACK * uniform(random)
            count = _nudge(grid, i, dx, dy, step, moved, origin, count)
        elif j >= 0:
            dx, dy = x - grid.x[j], y - grid.y[j]
            step = depth / 2 + SLACK * uniform(random)
            count = _nudge(grid, i, dx, dy, step, moved, origin, count)
            if grid.crowd[j] != FIXED:
                count = _nudge(grid, j, -dx, -dy, step, moved, origin, count)
    if count >= NUDGES:
        for k in range(count - 1, -1, -1):
            remove(grid, moved[k])
            insert(grid, moved[k], origin[k, 0], origin[k, 1])
    return count


@subroutine
def _nudge(
    grid: PlacementGrid,
    i: int,
    dx: float,
    dy: float,
    step: float,
    moved: NDArray[np.int64],
    origin: NDArray[np.float64],
    count: int,
) -> int:
    """Move body i by `step` along (dx, dy) unless that is barred. Returns the log's new length."""
    x, y = grid.x[i], grid.y[i]
    moved[count], origin[count, 0], origin[count, 1] = i, x, y
    scale = step / (math.sqrt(dx * dx + dy * dy) + 1e-30)
    to_x, to_y = x + scale * dx, y + scale * dy
    if not is_barred(grid, grid.crowd[i], x, y, to_x, to_y):
        remove(grid, i)
        insert(grid, i, to_x, to_y)
    return count + 1
