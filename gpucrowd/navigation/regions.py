"""Decides which edges of the mesh are ways, and so divides the floors into regions."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import breadth_first_order

from gpucrowd.navigation.mesh import (
    BORDER,
    BOTTLENECK,
    OPEN,
    WAY_KINDS,
    Triangles,
    components,
    faces,
)
from gpucrowd.navigation.records import LIFT

DOORWAY = 1.5  # m; two bottlenecks in a row are one if nearer than this, or than their width
# A region's paths take memory for its triangles times its ways. The region is halved if that
# product exceeds LARGEST_REGION, and it has more than FEWEST_TRIANGLES.
LARGEST_REGION, FEWEST_TRIANGLES = 500_000, 512


class Division(NamedTuple):
    kind: NDArray[np.int64]  # by edge, with OPEN for a bottleneck that needs no way
    sole: NDArray[np.bool_]  # by edge: it needs no way because nothing leads round it
    region: NDArray[np.int32]  # by triangle


def divide(mesh: Triangles, across: NDArray) -> Division:
    """Finds the regions. `across` is the triangle beyond each edge, or -1."""
    kind = mesh.kind.copy()
    sole, wider = (
        np.isin(mesh.ref, each) & (kind == BOTTLENECK)
        for each in _needless_bottlenecks(mesh, across)
    )
    kind[sole | wider] = OPEN
    while True:
        region = faces(mesh.twin, kind == OPEN)
        cut = _halving(mesh, kind, region)
        if not len(cut):
            return Division(kind, sole & ~wider, region)
        kind[cut] = BORDER


def _needless_bottlenecks(mesh: Triangles, across: NDArray) -> list[NDArray[np.int64]]:
    """The numbers of the bottlenecks that need no way, as two arrays.

    The first has those that offer no choice, as nothing leads round them. The second has the wider
    of the two faces of a doorway.
    """
    face = faces(mesh.twin, mesh.kind == OPEN)
    edges = np.flatnonzero(np.isin(mesh.kind, WAY_KINDS) & (across >= 0))
    here, there = face[edges // 3], face[across[edges]]
    leaving = face[np.concatenate([mesh.exit_edges[:, 0] // 3, mesh.exit_areas[:, 0]])]
    outside, once = len(np.bincount(face)), (here < there) | (mesh.kind[edges] == LIFT)
    a = np.concatenate([here[once], leaving])
    b = np.concatenate([there[once], np.full(len(leaving), outside)])
    bridges = edges[once][_bridges(outside + 1, a, b)[: once.sum()]]

    plain = (np.bincount(here, minlength=outside) == 2) & ~np.isin(np.arange(outside), leaving)
    pairs = edges[np.argsort(here, kind="stable")][plain[np.sort(here)]].reshape(-1, 2)
    start, end = mesh.place[pairs], mesh.place[mesh.end[pairs]]
    width = np.linalg.norm(end - start, axis=2)
    apart = np.linalg.norm(np.diff(start + end, axis=1)[:, 0], axis=1) / 2
    area, widest = np.bincount(face, mesh.area)[plain], width.max(axis=1)
    doorway = (apart < np.maximum(widest, DOORWAY)) & (area <= 1.5 * widest * apart)
    # Of two equally wide faces, a door or a seam stays, or else the one with the lower number.
    rank = np.rint(width * 100) + np.where(mesh.kind[pairs] == BOTTLENECK, 2, 0)
    rank += np.where(mesh.kind[pairs] == BORDER, np.inf, mesh.ref[pairs] / (len(across) + 1e4))
    wider = pairs[np.arange(len(pairs)), rank.argmax(axis=1)][doorway]
    numbers, pieces = np.unique(mesh.ref[mesh.kind == BOTTLENECK], return_counts=True)
    whole = numbers[pieces == 2]  # a bottleneck that a line crosses stays
    return [
        np.intersect1d(mesh.ref[each[mesh.kind[each] == BOTTLENECK]], whole)
        for each in (bridges, wider)
    ]


def spanning_forest(count: int, a: NDArray, b: NDArray) -> tuple[NDArray, NDArray]:
    """The nodes of a graph with the edges (a, b), breadth first, and each one's parent or -1."""
    roots = np.unique(components(count, a, b), return_index=True)[1]
    ends = np.concatenate([a, roots]), np.concatenate([b, np.full(len(roots), count)])
    graph = coo_array((np.ones(len(ends[0]), np.bool_), ends), (count + 1, count + 1)).tocsr()
    order, parent = breadth_first_order(graph, count, directed=False)
    return order[1:], np.where(parent == count, -1, parent)[:count]


def _bridges(count: int, a: NDArray, b: NDArray) -> NDArray[np.bool_]:
    """Whether each edge (a, b) of a graph lies on no cycle (Pritchard and Thurimella 2011).

    Each edge outside a spanning tree gets random bits. Each edge in the tree gets the XOR of the
    outside edges whose cycles run through it, which is zero only for a bridge.
    """
    order, parent = spanning_forest(count, a, b)
    child = np.where(parent[a] == b, a, np.where(parent[b] == a, b, -1))
    in_tree = np.zeros(len(a), np.bool_)
    in_tree[np.unique(child, return_index=True)[1]] = True
    in_tree &= child >= 0
    bits = np.random.default_rng(0).integers(1, 2**63, len(a)) * ~in_tree
    spanning = np.zeros(count + 1, np.int64)
    np.bitwise_xor.at(spanning, np.concatenate([a, b]), np.tile(bits, 2))
    for node in order[::-1].tolist():
        spanning[parent[node]] ^= spanning[node]
    return in_tree & (spanning[child] == 0)


def _halving(mesh: Triangles, kind: NDArray, region: NDArray) -> NDArray[np.int64]:
    """The edges that halve each region that is too large, across its longer side."""
    sizes = np.bincount(region)
    exits = np.unique(np.stack([region[mesh.exit_edges[:, 0] // 3], mesh.exit_edges[:, 1]]), axis=1)
    inner = region[np.flatnonzero(np.isin(kind, WAY_KINDS)) // 3]
    ways = np.bincount(np.concatenate([exits[0], inner]), minlength=len(sizes))
    middles, upper = mesh.place.reshape(-1, 3, 2).mean(axis=1), np.zeros(len(region), np.bool_)
    large = (sizes * ways > LARGEST_REGION) & (sizes > np.maximum(FEWEST_TRIANGLES, 8 * ways))
    for number in np.flatnonzero(large & (ways > np.sqrt(sizes))):
        own = np.flatnonzero(region == number)
        along = middles[own, np.ptp(middles[own], axis=0).argmax()]
        upper[own[np.argsort(along, kind="stable")[len(own) // 2 :]]] = True
    edges = np.flatnonzero(kind == OPEN)
    return edges[upper[edges // 3] != upper[mesh.twin[edges] // 3]]
