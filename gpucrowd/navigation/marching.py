"""The fast marching method (Sethian 1996): |∇T| = cost, solved outward from an exit.

Beside a slanted wall a node lacks one of its two upwind neighbours. It then takes the fall along
that axis from the other one, so that routes follow the wall and not the lattice's steps.
"""

import numpy as np
from numpy.typing import NDArray

from gpucrowd.jit import inline, jit


@jit()
def march(links: NDArray, cost: NDArray, seeds: NDArray, seed_times: NDArray) -> NDArray:
    """The least cost T from each node to the seeds; inf where there is no way."""
    final = np.full(len(cost) + 1, np.inf, np.float32)  # link -1 reads the spare last entry
    tentative = np.full(len(cost), np.inf, np.float32)
    bits = tentative.view(np.int32)  # floats that are not negative sort as their bits do
    heap = np.empty(4 * len(cost) + len(seeds), np.int64)  # only the front's pages are touched
    size = 0
    for k, node in enumerate(seeds):
        tentative[node] = min(tentative[node], seed_times[k])
        size = _push(heap, size, np.int64(bits[node]) << 32 | node)
    while size:
        node = heap[0] & 0xFFFFFFFF
        size = _pop(heap, size)
        if final[node] < np.inf:
            continue
        final[node] = tentative[node]
        for way in range(4):
            other = links[node, way]
            if other < 0 or final[other] < np.inf:
                continue
            a = np.float64(min(final[links[other, 0]], final[links[other, 1]]))
            b = np.float64(min(final[links[other, 2]], final[links[other, 3]]))
            step = cost[other]
            if abs(a - b) < step:
                time = np.float32((a + b + np.sqrt(2 * step * step - (a - b) ** 2)) / 2)
            else:
                fall = abs(_borrowed_fall(links, final, other, node, way < 2))
                fall = min(fall, 0.7071 * step)  # that of a diagonal step; more would cut corners
                time = np.float32(min(min(a, b) + step, final[node] + np.sqrt(step**2 - fall**2)))
            if time < tentative[other]:
                tentative[other] = time
                size = _push(heap, size, np.int64(bits[other]) << 32 | other)
    return final[:-1]


@jit()
def descend(links: NDArray, times: NDArray) -> NDArray:
    """−∇T by upwind differences, as unit vectors in 1/127. On a ridge it picks one side."""
    direction = np.zeros((len(times), 2), np.int8)
    for node in range(len(times)):
        if times[node] == np.inf:
            continue
        dx = _fall(times, node, links[node, 0], links[node, 1])
        dy = _fall(times, node, links[node, 2], links[node, 3])
        if dx != 0 and dy != 0 and _straddles_ridge(links, times, node, dx, dy):
            dx, dy = (dx, 0.0) if abs(dx) >= abs(dy) else (0.0, dy)
        if dy == 0 and dx != 0:
            dy = _borrowed_fall(links, times, node, links[node, 1 if dx > 0 else 0], True)
        elif dx == 0 and dy != 0:
            dx = _borrowed_fall(links, times, node, links[node, 3 if dy > 0 else 2], False)
        if dx != 0 or dy != 0:
            scale = 127 / np.sqrt(dx * dx + dy * dy)
            direction[node, 0], direction[node, 1] = np.rint(dx * scale), np.rint(dy * scale)
    return direction


@inline
def _fall(times: NDArray, node: int, back: int, forth: int) -> float:
    to_back = times[node] - times[back] if back >= 0 else 0.0
    to_forth = times[node] - times[forth] if forth >= 0 else 0.0
    return -max(to_back, 0.0) if to_back > to_forth else max(to_forth, 0.0)


@inline
def _straddles_ridge(links: NDArray, times: NDArray, node: int, dx: float, dy: float) -> bool:
    """Whether the two upwind neighbours belong to two ways, whose mean would lead into a wall."""
    way_x, way_y = 1 if dx > 0 else 0, 3 if dy > 0 else 2
    in_x, in_y = links[node, way_x], links[node, way_y]
    between = max(links[in_x, way_y], links[in_y, way_x])
    return between < 0 or times[between] > max(times[in_x], times[in_y])


@inline
def _borrowed_fall(links: NDArray, times: NDArray, node: int, upwind: int, in_y: bool) -> float:
    """The fall at `upwind` towards a side on which `node` has no neighbour."""
    back, forth = (2, 3) if in_y else (0, 1)
    return _fall(
        times,
        upwind,
        links[upwind, back] if links[node, back] < 0 else -1,
        links[upwind, forth] if links[node, forth] < 0 else -1,
    )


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
    """Sinks the hole to a leaf, which needs no unpredictable branch, and refills it there."""
    size -= 1
    at = 0
    while 2 * at + 2 <= size:
        child = 2 * at + 1
        child += heap[child + 1] < heap[child]
        heap[at] = heap[child]
        at = child
    _push(heap, at, heap[size])
    return size
