"""Finds the *enclosures*: the parts into which the sole gaps divide a plan.

A *sole gap* is a bottleneck that nothing leads round, such as a room's only doorway. It offers no
choice, so it is no way. But it is where the queue stands, so people are counted there. The
enclosures are the nodes of a forest, and the sole gaps its edges.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gpucrowd.navigation.mesh import Triangles, components
from gpucrowd.navigation.paths import Seeds
from gpucrowd.navigation.regions import spanning_forest


class Enclosures(NamedTuple):
    """The forest of enclosures. Each has a higher number than its parent."""

    of_triangle: NDArray[np.int32]
    of_way: NDArray[np.int32]
    parent: NDArray[np.int32]  # or -1
    edge: NDArray[np.int64]  # of the mesh: the gap between it and its parent; or -1


def enclose(mesh: Triangles, across: NDArray, sole: NDArray[np.bool_], seeds: Seeds) -> Enclosures:
    """Finds the enclosures. `across` and `sole` are by edge, as in navigation/regions.py.

    All the ends of one way, such as a part of a place or an exit's area, are put in one enclosure.
    """
    ends = np.where(seeds.edge >= 0, seeds.edge // 3, -1 - seeds.edge)
    first = ends[seeds.start[:-1]]
    joined = np.flatnonzero((across >= 0) & ~sole)
    a = np.concatenate([joined // 3, ends])
    b = np.concatenate([across[joined], first.repeat(np.diff(seeds.start))])
    part = components(len(mesh.floor), a, b)

    gaps = np.flatnonzero(sole)
    here, there = part[gaps // 3], part[across[gaps]]
    order, parent = spanning_forest(part.max() + 1, here, there)
    edge, upward = np.full(len(order), -1), parent[here] == there
    edge[here[upward]] = gaps[upward]
    number = np.append(np.argsort(order), -1).astype(np.int32)
    return Enclosures(number[part], number[part[first]], number[parent[order]], edge[order])
