"""Escalators: a dark ribbed belt between dark sides, with arrows while it runs."""

import math

import numpy as np
import shapely

from gpucrowd.rendering import palette
from gpucrowd.rendering.solids import PAINT, ToWorld, TriangleList, block, flipped, join, surface
from gpucrowd.scene.plan import Floor, Plan

_SIDE = (-0.6, 0.7)  # m under and over the belt: lower than a wall, so that riders show
_TREAD = 0.4  # m in plan
_MAX_TREADS = 100
# A chevron, as shares of the belt's width and of the distance from one chevron to the next.
_CHEVRON = np.array([(0.1, 0.15), (0.5, 0.5), (0.9, 0.15), (0.9, 0.48), (0.5, 0.83), (0.1, 0.48)])
_CHEVRON_FACES = np.array([(0, 1, 4), (0, 4, 5), (1, 2, 3), (1, 3, 4)])


def is_running(floor: Floor, time: float) -> bool:
    return floor.belt != 0 and time < floor.stops_at


def speeds(plan: Plan, time: float) -> np.ndarray:
    """The horizontal speed at which each floor carries people: 0 but for a running escalator."""
    return np.array(
        [
            abs(each.belt) / math.hypot(1, *each.plane[1:]) * is_running(each, time)
            for each in plan.floors
        ]
    )


def belt(plan: Plan, number: int, to_world: ToWorld) -> TriangleList:
    start, end = _ends(plan, number)
    count = int(np.clip(math.dist(start.mean(axis=0), end.mean(axis=0)) / _TREAD, 2, _MAX_TREADS))
    ribs = np.linspace(start, end, count + 1)
    treads = shapely.polygons(np.concatenate([ribs[:-1], ribs[1:, ::-1]], axis=1))
    return join(
        [
            surface(shapely.MultiPolygon(list(treads[k::2])), to_world, 0, palette.BELT[k])
            for k in (0, 1)
        ]
    )


def sides(rim: shapely.Geometry, to_world: ToWorld) -> TriangleList:
    return block(rim, to_world, _SIDE, palette.BELT[0], palette.WHEEL)


def arrows(plan: Plan, number: int, to_world: ToWorld, thickness: float) -> TriangleList:
    """Arrows on the belt, and on the outside of its two side panels of this `thickness`."""
    start, end = (to_world(edge) for edge in _ends(plan, number))
    over = np.array([0, 0, 2 * PAINT])
    parts = [_chevrons(start + over, end + over)]
    for near, far in ((0, 1), (1, 0)):
        outward = start[near] - start[far]
        shift = outward * (thickness + PAINT) / np.linalg.norm(outward) + (0, 0, np.mean(_SIDE))
        along = (end[near] - start[near]) / math.dist(end[near], start[near])
        across = np.ptp(_SIDE) * (np.array([0, 0, 1]) - along[2] * along)
        edge = shift + np.outer((-0.5, 0.5), across)
        parts.append(_chevrons(start[near] + edge, end[near] + edge))
    return join([*parts, *map(flipped, parts)])


def _chevrons(start: np.ndarray, end: np.ndarray) -> TriangleList:
    """A row of chevrons that points from the edge `start` (2, 3) to the edge `end`."""
    length = math.dist(start.mean(axis=0), end.mean(axis=0))
    count = int(np.clip(length / (1.3 * math.dist(*start)), 2, 16))
    across, along = _CHEVRON[:, :1], (np.arange(count)[:, None, None] + _CHEVRON[:, 1:]) / count
    near, far = (edge[0] + across * (edge[1] - edge[0]) for edge in (start, end))
    corners = (near + along * (far - near))[:, _CHEVRON_FACES].reshape(-1, 3, 3)
    return TriangleList(corners.astype(np.float32), np.full(corners.shape, palette.ARROW, np.uint8))


def _ends(plan: Plan, number: int) -> tuple[np.ndarray, np.ndarray]:
    """The edges (2, 2) at which people get on and off, with their ends in matching order."""
    floor = plan.floors[number]
    edges = [np.array(seam.edge.coords) for seam in plan.seams if seam.flight == number]
    start, end = sorted(edges, key=lambda edge: floor.belt * edge.mean(axis=0) @ floor.plane[1:])
    return start, end[::-1]
