"""Spreads the parties who stay in a place or refuge evenly over it."""

from typing import NamedTuple

import numpy as np
import shapely
from numpy.random import Generator
from numpy.typing import NDArray

from gpucrowd.navigation import Navigation
from gpucrowd.scene.plan import Plan

# Random points to pick spots from: for each person, and at least.
POINTS_EACH, FEWEST_POINTS = 8, 256
DOORWAY = 0.5  # m on each side of a door or a flight's end
BEYOND = 0.02  # m outside an edge at which to test whether there is floor behind it
MARGIN = 0.24  # m that a spot keeps from the area's edge, where the area is wide enough


class Guests(NamedTuple):
    """The parties that stay in one area. Arrays are by party."""

    size: NDArray[np.integer]
    # Those with a lower turn go further in. It is the time of arrival if all may be there at once,
    # and random otherwise.
    turn: NDArray[np.floating]
    origin: tuple[float, float]  # where they come from


def draw_spots(
    navigation: Navigation, area: int, rooms: NDArray[np.bool_], guests: Guests, random: Generator
) -> tuple[NDArray, NDArray, NDArray]:
    """Returns the part, x and y of each party's spot, within these rooms.

    A *block* is what one region holds of one piece of the area, such as a row of seats. Each block
    gets its share of the people by its area.
    """
    ways, total = navigation.ways, int(guests.size.sum())
    part, xy = _points(navigation, area, rooms, max(POINTS_EACH * total, FEWEST_POINTS), random)
    pieces = shapely.get_parts(navigation.plan.stay_areas[area].area)
    _, first, which = np.unique(part, return_index=True, return_inverse=True)
    piece = shapely.STRtree(pieces).nearest(shapely.points(xy[first]))[which]
    block = ways.region[part].astype(np.int64) * len(pieces) + piece

    inlet = navigation.goals.inlet[ways.region[part]]
    mouth = _mouths(navigation, area, guests.origin)[part]
    depth = np.hypot(*(mouth - guests.origin).T) + np.hypot(*(xy - mouth).T)
    depth = np.where(inlet >= 0, np.hypot(*(xy - np.c_[ways.x[inlet], ways.y[inlet]]).T), depth)
    order = np.lexsort((-depth, block))
    part, xy, block = part[order], xy[order], block[order]

    shuffled, own = random.permutation(len(guests.size)), np.empty(len(guests.size), np.int64)
    middles = np.cumsum(guests.size[shuffled]) - guests.size[shuffled] / 2
    own[shuffled] = block[(middles / total * len(block)).astype(np.int64)]
    order = np.lexsort((guests.turn, own))
    own, before = own[order], np.append(0, np.cumsum(guests.size[order]))
    first, end = (before[np.searchsorted(own, own, side)] for side in ("left", "right"))
    share = ((before[:-1] + before[1:]) / 2 - first) / (end - first)
    low, high = (np.searchsorted(block, own, side) for side in ("left", "right"))
    picked = np.empty(len(own), np.int64)
    picked[order] = low + (share * (high - low)).astype(np.int64)
    return _off_the_edge(navigation, area, part[picked], xy[picked])


def _mouths(navigation: Navigation, area: int, origin: tuple[float, float]) -> NDArray:
    """By way, the point nearest to the origin at which each part can be entered.

    For a row of seats, that is one of its ends.
    """
    (part, triangle), floor = _triangles(navigation, area), navigation.plan.stay_areas[area].floor
    corners = _corners(navigation, triangle)
    start, along = corners.reshape(-1, 2), (np.roll(corners, -1, axis=1) - corners).reshape(-1, 2)
    length, own = np.maximum(np.hypot(*along.T), 1e-9)[:, None], part.repeat(3)
    x, y = (start + along / 2 + BEYOND * along[:, ::-1] * [1, -1] / length).T
    part_at = np.full(len(navigation.mesh.region), -1)
    part_at[triangle] = part
    is_open = part_at[navigation.triangles_at(np.full(len(x), floor), x, y)] != own
    is_open &= shapely.contains_xy(navigation.plan.floors[floor].area, x, y)
    share = ((origin - start) * along).sum(axis=1, keepdims=True) / length**2
    nearest, own = (start + share.clip(0, 1) * along)[is_open], own[is_open]
    order = np.argsort(-np.hypot(*(nearest - origin).T), kind="stable")
    mouths = np.tile(np.array(origin, float), (int(navigation.ways.total), 1))
    mouths[own[order]] = nearest[order]  # the nearest is written last
    return mouths


def _corners(navigation: Navigation, triangle: NDArray) -> NDArray[np.float64]:
    mesh = navigation.mesh
    return np.stack([mesh.x, mesh.y], axis=1).reshape(-1, 3, 2)[triangle].astype(float)


def _points(
    navigation: Navigation, area: int, rooms: NDArray, count: int, random: Generator
) -> tuple[NDArray, NDArray]:
    """Random points, spread evenly over the area's triangles. Returns their parts and positions."""
    part, triangle = _triangles(navigation, area)
    kept = rooms[navigation.passages.room[triangle]]
    corners = _corners(navigation, triangle[kept])
    a, b = corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]
    sizes = np.cumsum(np.abs(a[:, 0] * b[:, 1] - a[:, 1] * b[:, 0]))
    own = np.searchsorted(sizes, (np.arange(count) + 0.5) / count * sizes[-1])
    u, v = np.sort(random.random((2, count, 1)), axis=0)
    xy = corners[own, 0] + u * a[own] + (v - u) * b[own]
    clear = _clear_of_openings(navigation.plan, navigation.plan.stay_areas[area].floor, xy)
    return part[kept][own][clear], xy[clear]


def _clear_of_openings(plan: Plan, floor: int, xy: NDArray) -> NDArray[np.bool_]:
    """Which points lie outside the doorways. If few do, all count, as the area has little else."""
    lines = [each.line for each in plan.doors if each.floor == floor]
    lines += [each.line for each in plan.landings if each.floor == floor]
    lines += [each.edge for each in plan.seams if each.level == floor]
    clear = np.ones(len(xy), np.bool_)
    if lines:
        doorways = shapely.multilinestrings(lines).buffer(DOORWAY, cap_style="flat")
        clear = ~shapely.contains_xy(doorways, *xy.T)
    return clear if clear.mean() > 0.25 else np.ones_like(clear)


def _triangles(navigation: Navigation, area: int) -> tuple[NDArray, NDArray]:
    """The part of each of the area's triangles, and those triangles in ascending order."""
    seeds, ways = navigation.seeds, navigation.ways
    way = np.arange(ways.total).repeat(np.diff(seeds.start))
    own = np.flatnonzero((ways.area[way] == area) & (seeds.edge < 0))
    own = own[np.argsort(-seeds.edge[own])]
    return way[own], -1 - seeds.edge[own]


def _off_the_edge(
    navigation: Navigation, area: int, part: NDArray, xy: NDArray
) -> tuple[NDArray, NDArray, NDArray]:
    """Moves spots MARGIN in from the area's edge, unless that takes them into another room."""
    place = navigation.plan.stay_areas[area]
    cores = shapely.get_parts(place.area.buffer(-MARGIN, join_style="mitre"))
    points = shapely.points(xy)
    near, core = shapely.STRtree(cores).query_nearest(points, 2 * MARGIN, all_matches=False)
    moved = shapely.get_coordinates(shapely.shortest_line(cores[core], points[near]))[::2]
    parts, triangles = _triangles(navigation, area)
    triangle = navigation.triangles_at(np.full(len(near), place.floor), *moved.T)
    at = np.minimum(np.searchsorted(triangles, triangle), len(triangles) - 1)
    room = navigation.passages.room
    same = (
        room[triangle]
        == room[navigation.triangles_at(np.full(len(near), place.floor), *xy[near].T)]
    )
    kept = (triangles[at] == triangle) & same
    part[near[kept]], xy[near[kept]] = parts[at[kept]], moved[kept]
    return part, xy[:, 0], xy[:, 1]
