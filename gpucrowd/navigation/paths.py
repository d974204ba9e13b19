"""Finds the shortest paths to each way, by spreading funnels over its region, nearest first.

`records.Paths` defines a funnel. A triangle keeps one only if it shortens the path from one of the
triangle's corners, the middles of its edges or its centre. So the triangle holds one for each side
on which an obstacle is worth passing. Whatever is kept is a real path, along which the distance
falls: people can be led neither into a wall nor round in a circle.
"""

from typing import NamedTuple

import numpy as np
from numpy import float32 as f32
from numpy.typing import NDArray

from gpucrowd.jit import inline, jit
from gpucrowd.navigation.lookup import first_bend, length_by, path_to
from gpucrowd.navigation.records import ARRIVED, Mesh, Paths, Ways
from gpucrowd.pointers import ByAddress

GAIN, GAIN_SHARE = 0.01, 5e-4  # a funnel must save this many metres, plus this share
# The weights of a triangle's corners in the points at which funnels are compared.
_SAMPLES = np.array([*np.eye(3), *(1 - np.eye(3)) / 2, [1 / 3] * 3], np.float32)
_COUNT = len(_SAMPLES)


class Seeds(NamedTuple):
    """Where the paths to each way end."""

    start: NDArray[np.int64]  # (ways + 1,) into `edge`
    edge: NDArray[np.int64]  # an edge of the mesh, or -1 − t for a triangle t in an exit's area


class _Work(NamedTuple):
    """Working memory for the search from one way."""

    # An *offer* is a funnel that waits to be tried: the edge that it looks through, and its nodes.
    edge: NDArray[np.int32]
    left: NDArray[np.int32]
    right: NDArray[np.int32]
    heap: NDArray[np.int64]
    kept: NDArray[np.int32]  # the offers that were taken
    best: NDArray[np.float32]  # (triangles · samples,): the shortest path yet
    found: NDArray[np.float32]  # (samples,)


def trace_paths(
    mesh: Mesh, twin: NDArray, region_start: NDArray, ways: Ways, seeds: Seeds
) -> tuple[Paths, NDArray[np.float32]]:
    """The paths, and the longest to each way. `twin` is -1 for edges that end a region."""
    sizes = np.diff(region_start)[ways.region]
    first = (np.cumsum(sizes) - sizes - region_start[ways.region]).astype(np.int32)
    empty = np.empty(0, np.int32)
    start = np.zeros(sizes.sum() + 1, np.int32)
    paths = Paths(first, start, empty, empty, empty, empty, empty.view(f32))
    longest, used = np.zeros(ways.total, f32), np.zeros(3, np.int64)
    room = int(sizes.sum() + 3 * len(seeds.edge))
    best, found = np.empty(sizes.max(initial=0) * _COUNT, f32), np.empty(_COUNT, f32)
    while used[0] < ways.total:  # `_trace` returns early when the arrays are full
        room += room // 2 + 64
        paths = Paths._make([first, start, *(np.pad(a, (0, room - len(a))) for a in paths[2:])])
        edge, left, right, kept = np.empty((4, 2 * room), np.int32)
        work = _Work(edge, left, right, np.empty(2 * room, np.int64), kept, best, found)
        _trace(
            *map(ByAddress, (mesh, ways, paths, seeds, work)),
            room,
            twin,
            region_start,
            longest,
            used,
        )
    trimmed = [a[:n].copy() for a, n in zip(paths[2:], used[[1, 1, 2, 2, 2]], strict=True)]
    return Paths._make([first, start, *trimmed]), longest


@jit(_nrt=False)
def link_lengths(
    mesh: Mesh, ways: Ways, paths: Paths, way_start: NDArray, x: NDArray, y: NDArray
) -> None:
    """Fills in `ways.link`, from the point (x, y) at which each way comes out.

    The link that turns straight back is infinite.
    """
    for way in range(ways.total):
        for link in range(ways.link_start[way], ways.link_start[way + 1]):
            beyond = ways.beyond[way]
            other = way_start[mesh.region[beyond]] + link - ways.link_start[way]
            length = path_to(mesh, ways, paths, other, beyond, x[way], y[way]).length
            ways.link[link] = np.inf if other == ways.back[way] else max(length, 0.05)


@jit(_nrt=False)
def _trace(
    mesh: Mesh,
    ways: Ways,
    paths: Paths,
    seeds: Seeds,
    work: _Work,
    room: int,
    twin: NDArray,
    region_start: NDArray,
    longest: NDArray,
    used: NDArray,
) -> None:
    """Traces the paths to one way after another, until all are done or the arrays are full.

    `used` holds the numbers of ways, funnels and nodes that are done, and is updated after each
    way.
    """
    heap, kept, best, found = work.heap, work.kept, work.best, work.found
    for way in range(used[0], ways.total):
        first, last = region_start[ways.region[way]], region_start[ways.region[way] + 1]
        for t in range(last - first):
            _set_row(best, t, f32(np.inf))
        nodes, offered, waiting, count = used[2], 0, 0, 0
        for seed in range(seeds.start[way], seeds.start[way + 1]):
            edge = seeds.edge[seed]
            if nodes + 3 > room or used[1] + count >= room:
                return
            if edge < 0:
                _set_row(best, -1 - edge - first, f32(0))
                _offer(work, offered, 3 * (-1 - edge), ARRIVED, ARRIVED)
                kept[count], count = offered, count + 1
            else:
                to_middle = ways.half[way] if ways.exit[way] < 0 else f32(0)
                _node(paths, nodes, edge, -1, f32(0))
                _node(paths, nodes + 1, _turned(edge, 1), nodes, to_middle)
                _node(paths, nodes + 2, edge, nodes, to_middle)
                _offer(work, offered, edge, nodes + 1, nodes + 2)
                nodes, waiting = nodes + 3, _push(heap, waiting, offered)
            offered += 1

        while waiting:
            offer = heap[0] & 0xFFFFFFFF
            waiting = _pop(heap, waiting)
            edge, left, right = work.edge[offer], work.left[offer], work.right[offer]
            t, far, better = edge // 3, _turned(edge, 2), False
            row = _COUNT * (t - first)
            for k in range(_COUNT):
                x = y = f32(0)
                for c in range(3):
                    x += _SAMPLES[k, c] * mesh.x[3 * t + c]
                    y += _SAMPLES[k, c] * mesh.y[3 * t + c]
                bend = first_bend(mesh, paths, left, right, x, y)
                found[k] = length_by(mesh, ways, paths, way, bend, x, y)
                better |= found[k] * (1 + GAIN_SHARE) + GAIN < best[row + k]
            if not better:
                continue
            if nodes >= room or used[1] + count >= room or offered + 2 > 2 * room:
                return
            for k in range(_COUNT):
                best[row + k] = min(best[row + k], found[k])
            kept[count], count = offer, count + 1
            bend = first_bend(mesh, paths, left, right, mesh.x[far], mesh.y[far])
            _node(paths, nodes, far, bend, found[far % 3])
            for side, to_left, to_right in (
                (1, np.int64(left), nodes),
                (2, nodes, np.int64(right)),
            ):
                onward = twin[_turned(edge, side)]
                if onward >= 0:
                    _offer(work, offered, onward, to_left, to_right)
                    key = np.int64(1 + 1000 * found[3 + (edge + side + 2) % 3])
                    waiting, offered = _push(heap, waiting, key << 32 | offered), offered + 1
            nodes += 1

        _file(paths, work, count, paths.first[way], first, last, used[1])
        for t in range(last - first):
            for k in range(3):
                longest[way] = max(longest[way], best[_COUNT * t + k])
        used[0], used[1], used[2] = way + 1, used[1] + count, nodes


@inline
def _file(paths: Paths, work: _Work, count: int, at: int, first: int, last: int, used: int) -> None:
    """Enters the kept funnels after those in use, by triangle, with a counting sort."""
    start = paths.funnel_start
    for t in range(at + first, at + last + 1):
        start[t] = 0
    for k in range(count):
        start[at + work.edge[work.kept[k]] // 3] += 1
    for t in range(at + first, at + last + 1):
        used += start[t]
        start[t] = used
    for k in range(count):
        offer = work.kept[k]
        t = at + work.edge[offer] // 3
        start[t] -= 1
        paths.left[start[t]], paths.right[start[t]] = work.left[offer], work.right[offer]


@inline
def _set_row(best: NDArray, row: int, length: f32) -> None:
    for k in range(_COUNT):
        best[_COUNT * row + k] = length


@inline
def _turned(edge: int, by: int) -> int:
    return edge - edge % 3 + (edge + by) % 3


@inline
def _node(paths: Paths, node: int, corner: int, parent: int, distance: f32) -> None:
    paths.corner[node], paths.parent[node], paths.distance[node] = corner, parent, distance


@inline
def _offer(work: _Work, offer: int, edge: int, left: int, right: int) -> None:
    work.edge[offer], work.left[offer], work.right[offer] = edge, left, right


@inline
def _push(heap: NDArray, size: int, item: int) -> int:
    at = size
    while at > 0 and heap[(at - 1) >> 1] > item:
        heap[at] = heap[(at - 1) >> 1]
        at = (at - 1) >> 1
    heap[at] = item
    return size + 1


@inline
def _pop(heap: NDArray, size: int) -> int:
    """Removes the heap's least item, and returns the new size.

    The hole is sunk to a leaf, which needs no unpredictable branch, and is refilled there.
    """
    size -= 1
    at = 0
    while 2 * at + 2 <= size:
        child = 2 * at + 1
        child += heap[child + 1] < heap[child]
        heap[at] = heap[child]
        at = child
    _push(heap, at, heap[size])
    return size
