"""Finds the narrow places of a floor, where queues can form: doorways, corridors and lanes.

A *bottleneck* here is a line from a jutting corner or a jamb to the nearest point of a wall, where
the free width has a local minimum. That is, no wall reaches into the circle that has the line as
its diameter, or into that circle moved a little to either side. This is geometry alone: which of
them holds up a run is for the report to say.
"""

import math

import numpy as np
import shapely
from numpy.typing import NDArray

from gpucrowd.jit import inline, jit
from gpucrowd.navigation.nearby import Nearby
from gpucrowd.navigation.outline import bends, ends_of
from gpucrowd.navigation.records import OPENING, WALL

# A bottleneck is up to _SIZES times as wide as the smaller obstacle beside it, but that limit is
# held within these widths in metres. So the bays between a hall's pillars are not bottlenecks.
_SIZES, _BOTTLENECK_WIDTHS = 3, (3.0, 10.0)
# m: the least and greatest width of a bottleneck at a jamb or a door, where all that matters is
# whether a body fits.
_SLIT, _BODY = 0.02, 1.0
_CHUNK = 2048  # corners at a time, which bounds the list of the walls near them


def find_bottlenecks(
    area: shapely.Geometry, rings: NDArray, rim: NDArray, min_gap: float
) -> NDArray:
    """A floor's bottlenecks, as ends of shape (n, 2, 2).

    `rings` and `rim` are from its `Outline`.
    """
    walls = rim[rim["kind"] == WALL]
    corners = np.concatenate([rings[bends(rings) > 0], _jambs(walls)])
    jamb = corners["kind"] == OPENING  # where no gap is closed, however narrow
    reach = np.where(jamb, _BODY, np.clip(_SIZES * corners["size"], *_BOTTLENECK_WIDTHS))
    bottlenecks, corner, wall, width = _narrowest(corners, reach, ends_of(walls))
    fits = width >= np.where(jamb, _SLIT, min_gap)[corner] - 1e-4
    bottlenecks = bottlenecks[
        fits & (width <= np.clip(_SIZES * walls["size"][wall], *_BOTTLENECK_WIDTHS) + 1e-4)
    ]
    if not len(bottlenecks):
        return bottlenecks
    openings = shapely.multilinestrings(ends_of(rim[rim["kind"] != WALL]))
    shapely.prepare(openings)
    # A line from jamb to jamb is the opening itself.
    spanning = shapely.dwithin(openings, shapely.points(bottlenecks.mean(axis=1)), _SLIT)
    return _within(area, bottlenecks[~spanning])


def bottlenecks_at_doors(area: shapely.Geometry, rings: NDArray, doors: NDArray) -> NDArray:
    """The bottlenecks between a door's line and a corner close before it.

    The line counts as a wall here, because a door can be shut or avoided.
    """
    corners = rings[bends(rings) > 0]
    near = shapely.STRtree(shapely.points(corners["a"])).query(
        shapely.linestrings(doors), "dwithin", _BODY
    )
    corners, lines = corners[np.unique(near[1])], np.concatenate([doors, ends_of(rings)])
    bottlenecks, _, line, width = _narrowest(corners, np.full(len(corners), _BODY), lines)
    return _within(area, bottlenecks[(line < len(doors)) & (width >= _SLIT)])


def _narrowest(corners: NDArray, reach: NDArray, walls: NDArray) -> tuple[NDArray, ...]:
    """The bottlenecks within each corner's reach: their ends, corners, walls and widths."""
    nearby = Nearby(walls)
    found = [(np.empty(0, np.int64), np.empty(0, np.int64), np.empty((0, 2)))]
    for first in range(0, len(corners), _CHUNK):
        chunk, side = corners[first : first + _CHUNK], reach[first : first + _CHUNK, None]
        corner, wall = nearby.in_squares(chunk["a"], side)
        start = np.searchsorted(corner, np.arange(len(chunk) + 1))
        across, is_bottleneck = np.empty((len(wall), 2)), np.zeros(len(wall), np.bool_)
        _across(ends_of(chunk), chunk["previous"].copy(), walls, start, wall, across, is_bottleneck)
        pair = np.flatnonzero(is_bottleneck)
        pair = pair[np.hypot(*across[pair].T) <= side[corner[pair], 0] + 1e-4]
        found.append((first + corner[pair], wall[pair], across[pair]))
    corner, wall, across = map(np.concatenate, zip(*found, strict=True))
    ends = np.stack([corners["a"][corner], corners["a"][corner] + across], axis=1)
    return ends, corner, wall, np.hypot(*across.T)


def _within(area: shapely.Geometry, bottlenecks: NDArray) -> NDArray:
    """The bottlenecks that lie on the floor, without duplicates."""
    bottlenecks = bottlenecks[
        np.unique(bottlenecks.mean(axis=1).round(2), axis=0, return_index=True)[1]
    ]
    inner = shapely.linestrings([[0.99, 0.01], [0.01, 0.99]] @ bottlenecks)
    shapely.prepare(area)
    return bottlenecks[shapely.contains_properly(area, inner)]


def _jambs(walls: NDArray) -> NDArray:
    """The walls' ends at exits and flights, as corners that turn right back along their wall."""
    before, after = walls[walls["open_end"] != 0], walls[~walls["previous"].any(axis=1)]
    before["a"], before["b"] = before["b"].copy(), before["a"].copy()
    jambs = np.concatenate([before, after])
    back = jambs["a"] - jambs["b"]
    jambs["previous"], jambs["kind"] = back / np.hypot(*back.T)[:, None], OPENING
    return jambs


@jit(_nrt=False)
def _across(
    corners: NDArray,
    previous: NDArray,
    walls: NDArray,
    start: NDArray,
    near: NDArray,
    across: NDArray,
    is_bottleneck: NDArray,
) -> None:
    """Fills in `across` and `is_bottleneck` for each pair of a corner and a wall near it."""
    for corner in range(len(corners)):
        x, y = corners[corner, 0, 0], corners[corner, 0, 1]
        ux, uy = corners[corner, 1, 0] - x, corners[corner, 1, 1] - y
        begin, end, blocker = start[corner], start[corner + 1], start[corner]
        for pair in range(begin, end):
            across[pair, 0], across[pair, 1] = _to_wall(walls, near[pair], x, y)
        for pair in range(begin, end):
            dx, dy = across[pair, 0], across[pair, 1]
            width = math.sqrt(dx * dx + dy * dy)
            # It must lean away from both of the corner's own walls.
            if (
                dx * ux + dy * uy >= 0.02 * width * math.sqrt(ux * ux + uy * uy)
                or dx * previous[corner, 0] + dy * previous[corner, 1] <= -0.02 * width
            ):
                continue
            other = blocker  # try first the wall that ruled out the last pair
            for _ in range(end - begin):
                ox, oy = across[other, 0], across[other, 1]
                # A wall that is further from the corner than this reaches none of the circles.
                close = ox * ox + oy * oy < 1.02 * width * width
                if close and _spoils(walls, near[other], x + dx / 2, y + dy / 2, dx, dy, width):
                    blocker = other
                    break
                other = other + 1 if other + 1 < end else begin
            else:
                is_bottleneck[pair] = True


@inline
def _spoils(
    walls: NDArray, wall: int, x: float, y: float, dx: float, dy: float, width: float
) -> bool:
    """Whether a wall reaches into the circle on a line, or into that circle moved to either side.

    The line has its middle at (x, y), and (dx, dy) leads from one of its ends to the other.
    """
    radius = 0.495 * width
    for aside in (0.0, -0.1, 0.1):
        px, py = _to_wall(walls, wall, x - aside * dy, y + aside * dx)
        if px * px + py * py < radius * radius:
            return True
    return False


@inline
def _to_wall(walls: NDArray, wall: int, x: float, y: float) -> tuple[float, float]:
    dx, dy = walls[wall, 0, 0] - x, walls[wall, 0, 1] - y
    ux, uy = walls[wall, 1, 0] - walls[wall, 0, 0], walls[wall, 1, 1] - walls[wall, 0, 1]
    along = min(max(-(dx * ux + dy * uy) / (ux * ux + uy * uy), 0.0), 1.0)
    return dx + along * ux, dy + along * uy
