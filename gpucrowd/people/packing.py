"""Random packing of bodies.

Dropping discs on free spots jams when they cover 55% of the floor, which is below 6 people/m².
So a newcomer who finds no free spot takes the least bad one, and nudges the others aside.
People enter one at a time: when one cannot, all those before are known to fit.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gpucrowd.jit import inline, jit, subroutine
from gpucrowd.people.draws import Draws, uniform
from gpucrowd.people.space import (
    FIXED,
    Space,
    deepest_body,
    deepest_wall,
    enter,
    is_barred,
    leave,
)
from gpucrowd.pointers import ByAddress

DARTS = 8  # spots tried before others are nudged
ATTEMPTS = 60  # failed nudgings before the area counts as full
NUDGES = 4000  # in one attempt
# All the nudges for one crowd: so many, and so many more for each person. Near jamming each
# newcomer takes thousands, and without a bound a refusal would take minutes.
BUDGET, BUDGET_EACH = 15_000_000, 100
SLACK = 0.01  # m; a nudge goes up to this much further than it must, so that nudging ends


class Patch(NamedTuple):
    """An area as triangles, to draw points from."""

    corners: NDArray[np.float64]  # (t, 3, 2)
    cumulative_area: NDArray[np.float64]


def pack(space: Space, first: int, end: int, patch: Patch, draws: Draws) -> int:
    """Enter the bodies first..end. Returns how many of them found room."""
    moved, origin = np.empty(NUDGES + 2, np.int64), np.empty((NUDGES + 2, 2))
    return _pack(ByAddress(space), first, end, patch, draws, moved, origin)


@jit(_nrt=False)
def _pack(
    space: Space, first: int, end: int, patch: Patch, draws: Draws, moved: NDArray, origin: NDArray
) -> int:
    budget = BUDGET
    for i in range(first, end):
        budget += BUDGET_EACH
        for _ in range(ATTEMPTS):
            depth, x, y = _best_spot(space, i, patch, draws)
            if depth == math.inf:
                continue
            enter(space, i, x, y)
            nudges = _make_room(space, i, moved, origin, draws) if depth else 0
            budget -= nudges
            if nudges < NUDGES:
                break
            leave(space, i)
        else:
            return i - first
        if budget < 0:
            return i + 1 - first
    return end - first


@jit(_nrt=False)
def scatter(space: Space, first: int, end: int, patch: Patch, draws: Draws) -> int:
    """Like `pack`, for people who come at different times: only walls are in their way."""
    for i in range(first, end):
        for _ in range(ATTEMPTS * DARTS):
            is_clear, space.x[i], space.y[i] = _spot(space, i, patch, draws)
            if is_clear:
                break
        else:
            return i - first
    return end - first


@subroutine
def _spot(space: Space, i: int, patch: Patch, draws: Draws) -> tuple[bool, float, float]:
    """A random spot, and whether body i is clear of the walls there."""
    areas = patch.cumulative_area
    t = patch.corners[_first_at_least(areas, uniform(draws) * areas[-1])]
    u, v = uniform(draws), uniform(draws)
    if u + v > 1:
        u, v = 1 - u, 1 - v
    x = t[0, 0] + u * (t[1, 0] - t[0, 0]) + v * (t[2, 0] - t[0, 0])
    y = t[0, 1] + u * (t[1, 1] - t[0, 1]) + v * (t[2, 1] - t[0, 1])
    # Wander off a wall. Drawing afresh would leave seat rows a third of their share of people.
    for _ in range(30):
        if deepest_wall(space, i, x, y)[0] == 0:
            return True, x, y
        to_x = x + (2 * uniform(draws) - 1) * space.cell
        to_y = y + (2 * uniform(draws) - 1) * space.cell
        if not is_barred(space, space.crowd[i], x, y, to_x, to_y):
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
def _best_spot(space: Space, i: int, patch: Patch, draws: Draws) -> tuple[float, float, float]:
    """The first free spot, or else the one with the least overlap, as (overlap, x, y)."""
    best = (math.inf, 0.0, 0.0)
    for _ in range(DARTS):
        is_clear, x, y = _spot(space, i, patch, draws)
        depth = deepest_body(space, i, x, y)[0] if is_clear else math.inf
        if depth < best[0]:
            best = (depth, x, y)
        if depth == 0:
            break
    return best


@subroutine
def _make_room(
    space: Space,
    newcomer: int,
    moved: NDArray[np.int64],
    origin: NDArray[np.float64],
    draws: Draws,
) -> int:
    """Nudge bodies until none overlaps, and count the nudges. At NUDGES, put them all back.

    `moved` is both the queue of bodies to look at and, with `origin`, the log for undoing.
    """
    moved[0] = newcomer
    origin[0, 0], origin[0, 1] = space.x[newcomer], space.y[newcomer]
    done, count = 0, 1
    while done < count < NUDGES:
        i = moved[done]
        done += 1
        x, y = space.x[i], space.y[i]
        wall_depth, dx, dy = deepest_wall(space, i, x, y)
        depth, j = deepest_body(space, i, x, y)
        if wall_depth > depth:
            step = wall_depth + SLACK * uniform(draws)
            count = _nudge(space, i, dx, dy, step, moved, origin, count)
        elif j >= 0:
            dx, dy = x - space.x[j], y - space.y[j]
            step = depth / 2 + SLACK * uniform(draws)
            count = _nudge(space, i, dx, dy, step, moved, origin, count)
            if space.crowd[j] != FIXED:
                count = _nudge(space, j, -dx, -dy, step, moved, origin, count)
    if count >= NUDGES:
        for k in range(count - 1, -1, -1):
            leave(space, moved[k])
            enter(space, moved[k], origin[k, 0], origin[k, 1])
    return count


@subroutine
def _nudge(
    space: Space,
    i: int,
    dx: float,
    dy: float,
    step: float,
    moved: NDArray[np.int64],
    origin: NDArray[np.float64],
    count: int,
) -> int:
    """Move body i by `step` along (dx, dy) unless that is barred. Returns the log's new length."""
    x, y = space.x[i], space.y[i]
    moved[count], origin[count, 0], origin[count, 1] = i, x, y
    scale = step / (math.sqrt(dx * dx + dy * dy) + 1e-30)
    to_x, to_y = x + scale * dx, y + scale * dy
    if not is_barred(space, space.crowd[i], x, y, to_x, to_y):
        leave(space, i)
        enter(space, i, to_x, to_y)
    return count + 1
