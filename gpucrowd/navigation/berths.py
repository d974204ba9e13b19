"""How much room people leave at corners, and how much they have between the walls."""

import numpy as np
import shapely
from numpy.typing import NDArray

from gpucrowd.navigation.outline import TOLERANCE, Outline, bends, ends_of
from gpucrowd.navigation.records import GAP, WALL

BERTH = 0.6  # m; how far people try to stay from a corner or a jamb that they round
FULL_BEND = 0.3  # rad; a wall that bends less gets less berth, or a crowd would shun a curved wall


def berths(outline: Outline, floor: int, necks: NDArray, points: NDArray) -> NDArray:
    """`Mesh.berth`, `neck_x` and `neck_y` for some points, with shape (points, 3).

    A corner's narrowest neck limits its berth for those who pass through that, and any other neck
    for everyone. Openings count as necks.
    """
    rings, rim = outline.rings[floor], outline.rims[floor]
    walls, openings = rim[rim["kind"] == WALL], ends_of(rim[rim["kind"] != WALL])
    jambs = [walls["a"][~walls["previous"].any(axis=1)], walls["b"][walls["open_end"] != 0]]
    corners = np.concatenate([rings["a"], *jambs])
    share = np.pad(bends(rings) / FULL_BEND, (0, len(corners) - len(rings)), constant_values=1)
    tree, berth = shapely.STRtree(shapely.points(points)), np.zeros(len(points))
    corner, point = tree.query(shapely.points(corners), "dwithin", TOLERANCE / 2)
    np.maximum.at(berth, point, BERTH * np.minimum(share[corner], 1))

    necks = np.concatenate([necks, openings])
    end, point = tree.query(shapely.points(necks.reshape(-1, 2)), "dwithin", 4 * TOLERANCE)
    across = (necks[:, 1] - necks[:, 0])[end // 2] @ [1, 1j] / 2
    narrowest, order = np.zeros(len(points), complex), np.argsort(-np.abs(across), kind="stable")
    narrowest[point[order]] = 1 / across[order].conj()  # the last one stands
    other = np.abs(np.sin(np.angle(narrowest[point] / across))) > 0.5
    np.minimum.at(berth, point[other], np.abs(across[other]))
    return np.column_stack([berth, narrowest.real, narrowest.imag])


def clearances(outline: Outline, floor: int, start: NDArray, end: NDArray) -> NDArray:
    """For each line, the greatest distance from the walls among some points along it."""
    solid = (outline.floor == floor) & np.isin(outline.segments.kind, (WALL, GAP))
    share = np.linspace(0, 1, 9)[:, None, None]
    points = shapely.points(start * (1 - share) + end * share).ravel()
    tree, found = (
        shapely.STRtree(shapely.linestrings(outline.ends[solid])),
        np.full(len(points), np.inf),
    )
    (point, _), distance = tree.query_nearest(points, return_distance=True, all_matches=False)
    found[point] = distance
    return found.reshape(len(share), -1).max(axis=0)
