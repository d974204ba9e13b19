"""Cuts the places and refuges into parts, each of which lies in one region and is a way of it.

Where people stay the parts are convex, so that whoever has entered one can walk straight to any
spot in it. A waypoint has one part in each region.
"""

from typing import NamedTuple

import numpy as np
import shapely
from numpy.typing import NDArray

from gpucrowd.navigation.mesh import OPEN, Triangles
from gpucrowd.scene.plan import Plan

NEARLY_CONVEX = 0.02  # m² that a part's hull may have beyond the part


class Parts(NamedTuple):
    """The parts, and the seeds at which paths to them end: see `paths.Seeds`.

    The last two arrays are by seed, and the others by part.
    """

    area: NDArray[np.int64]  # a place or, after the places, a refuge
    region: NDArray[np.int64]
    middle: NDArray[np.float64]  # (parts, 2)
    half: NDArray[np.float64]
    owner: NDArray[np.int64]  # a part
    seed: NDArray[np.int64]


def are_waypoints(plan: Plan) -> NDArray[np.bool_]:
    """Whether each of the places, followed by the refuges, is one where nobody stays."""
    return np.array([each.stay == 0 for each in plan.places] + [False] * len(plan.refuges), bool)


def find_parts(plan: Plan, mesh: Triangles, region: NDArray) -> Parts:
    triangle, area = mesh.stay_areas.T
    corners = mesh.place.reshape(-1, 3, 2)[triangle].astype(np.float64)
    part = np.unique(area * len(region) + region[triangle], return_inverse=True)[1]
    order, waypoint = np.argsort(part, kind="stable"), are_waypoints(plan)
    for rows in np.split(order, np.flatnonzero(np.diff(part[order])) + 1) if len(part) else ():
        whole = waypoint[area[rows[0]]] or _is_convex(corners[rows])
        part[rows] = rows[0 if whole else _convex_parts(mesh, triangle[rows], corners[rows])]
    _, first, part = np.unique(part, return_index=True, return_inverse=True)

    low, high = np.full((len(first), 2), np.inf), np.full((len(first), 2), -np.inf)
    np.minimum.at(low, part, corners.min(axis=1))
    np.maximum.at(high, part, corners.max(axis=1))
    # Paths end at the edges by which the rest of the region borders on a part.
    edge, owner = (3 * triangle[:, None] + np.arange(3)).ravel(), part.repeat(3)
    outer = (mesh.kind[edge] == OPEN) & (mesh.twin[edge] >= 0)
    edge, owner = mesh.twin[edge[outer]], owner[outer]
    outer = ~np.isin(owner * len(region) + edge // 3, part * len(region) + triangle)
    return Parts(
        area[first],
        region[triangle[first]].astype(np.int64),
        (low + high) / 2,
        np.hypot(*(high - low).T) / 2,
        np.concatenate([owner[outer], part]),
        np.concatenate([edge[outer], -1 - triangle]),
    )


def _is_convex(corners: NDArray) -> bool:
    a, b = corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]
    size = (a[:, 0] * b[:, 1] - a[:, 1] * b[:, 0]).sum() / 2
    return bool(shapely.linestrings(corners.reshape(-1, 2)).convex_hull.area < size + NEARLY_CONVEX)


def _convex_parts(mesh: Triangles, triangles: NDArray, corners: NDArray) -> NDArray[np.int64]:
    """Joins triangles into convex parts. Each one's label is the index of one in its part.

    Neighbours are joined across the longest edges first, if the whole stays convex (after Hertel
    and Mehlhorn 1983).
    """
    index = {triangle: k for k, triangle in enumerate(triangles.tolist())}
    edges = (3 * triangles[:, None] + np.arange(3)).ravel()
    length = np.linalg.norm(np.roll(corners, -1, axis=1) - corners, axis=2).ravel()
    part = np.arange(len(triangles))
    for edge in edges[np.argsort(-length, kind="stable")].tolist():
        twin = int(mesh.twin[edge])
        if twin > edge and mesh.kind[edge] == OPEN and twin // 3 in index:
            a, b = part[index[edge // 3]], part[index[twin // 3]]
            if a != b and _is_convex(corners[(part == a) | (part == b)]):
                part[part == b] = a
    return part
