"""Finds how much room people leave at corners, and how much they have between the walls."""

import numpy as np
import shapely
from numpy.typing import NDArray

from gpucrowd.navigation.nearby import Nearby
from gpucrowd.navigation.outline import TOLERANCE, Outline, bends, ends_of
from gpucrowd.navigation.records import GAP, WALL

CORNER_CLEARANCE = 0.6  # m; how far people try to stay from a corner or a jamb that they round
# Rad; a corner that bends less gets less clearance, or a crowd would shun curved walls.
FULL_BEND = 0.3
ROOMY = 2.0  # m; a wall further than this from a point on the rim need not be found


def corner_clearances(
    outline: Outline, floor: int, bottlenecks: NDArray, points: NDArray
) -> NDArray:
    """`Mesh.clearance`, `bottleneck_x` and `bottleneck_y` for some points, with shape (points, 3).

    A corner's clearance is at most half the width of a bottleneck that ends there. The narrowest
    bottleneck limits it only for the people who pass through. A bottleneck at over 30° to the
    narrowest limits it for everyone. Exits and the ends of flights count as bottlenecks.
    """
    rings, rim = outline.rings[floor], outline.rims[floor]
    walls, openings = rim[rim["kind"] == WALL], ends_of(rim[rim["kind"] != WALL])
    jambs = [walls["a"][~walls["previous"].any(axis=1)], walls["b"][walls["open_end"] != 0]]
    corners = np.concatenate([rings["a"], *jambs])
    share = np.pad(bends(rings) / FULL_BEND, (0, len(corners) - len(rings)), constant_values=1)
    nearby, clearance = Nearby(np.stack([points, points], axis=1)), np.zeros(len(points))
    corner, point = nearby.within(corners, TOLERANCE / 2)
    np.maximum.at(clearance, point, CORNER_CLEARANCE * np.minimum(share[corner], 1))

    bottlenecks = np.concatenate([bottlenecks, openings])
    end, point = nearby.within(bottlenecks.reshape(-1, 2), 4 * TOLERANCE)
    across = (bottlenecks[:, 1] - bottlenecks[:, 0])[end // 2] @ [1, 1j] / 2
    narrowest, order = np.zeros(len(points), complex), np.argsort(-np.abs(across), kind="stable")
    narrowest[point[order]] = 1 / across[order].conj()  # the narrowest is written last
    other = np.abs(np.sin(np.angle(narrowest[point] / across))) > 0.5
    np.minimum.at(clearance, point[other], np.abs(across[other]))
    return np.column_stack([clearance, narrowest.real, narrowest.imag])


def wall_clearances(
    outline: Outline, floor: int, start: NDArray, end: NDArray, on_rim: NDArray
) -> NDArray:
    """For each line, the greatest distance from the walls among some points along it.

    A line on the rim has the floor on its left. A wall behind it, such as the far face of a thin
    wall with an exit in it, is in nobody's way.
    """
    solid = (outline.floor == floor) & np.isin(outline.segments.kind, (WALL, GAP))
    walls = shapely.linestrings(outline.ends[solid])
    share = np.linspace(0, 1, 9)[:, None, None]
    points = shapely.points(start * (1 - share) + end * share).ravel()
    inward = (end - start) @ [[0, 1], [-1, 0]] * (on_rim / np.hypot(*(end - start).T))[:, None]
    tree, found = shapely.STRtree(walls), np.full(len(points), np.inf)

    def measure(point: NDArray, wall: NDArray) -> NDArray:
        """Notes the distances of these pairs. Returns the points whose wall is behind the rim."""
        ends = shapely.get_coordinates(shapely.shortest_line(points[point], walls[wall]))
        to_wall = ends[1::2] - ends[::2]
        behind = (to_wall * inward[point % len(start)]).sum(axis=1) < -2 * TOLERANCE
        np.minimum.at(found, point[~behind], np.hypot(*to_wall[~behind].T))
        return point[behind]

    again = measure(*tree.query_nearest(points, all_matches=False))
    point, wall = tree.query(points[again], "dwithin", ROOMY)
    measure(again[point], wall)
    return found.reshape(len(share), -1).max(axis=0)
