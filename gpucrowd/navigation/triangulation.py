"""The constrained Delaunay triangulation of points with whole coordinates, by flipping edges.

GEOS triangulates polygons only: it cannot keep a line that ends in the open, and its time is
quadratic in the number of holes. With whole numbers every test of orientation is exact.

Triangle t has the half-edges 3t, 3t + 1 and 3t + 2, anticlockwise. Each starts at its `corner`.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gpucrowd.jit import inline, jit, subroutine
from gpucrowd.pointers import ByAddress


class Triangulation(NamedTuple):
    x: NDArray[np.int64]  # the points, then the three corners of a triangle round them all
    y: NDArray[np.int64]
    corner: NDArray[np.int64]
    twin: NDArray[np.int64]  # the same edge in the triangle beyond; -1: there is none
    fixed: NDArray[np.uint8]  # whether the edge is one of those that had to be kept
    leaving: NDArray[np.int64]  # for each point, a half-edge that starts there


def triangulate(points: NDArray[np.int64], edges: NDArray[np.int64]) -> Triangulation:
    """Triangulates distinct `points` of shape (n, 2).

    The `edges` to keep are pairs that do not cross.
    """
    low, span = points.min(axis=0), int(np.ptp(points, axis=0).max()) + 1
    x, y = np.concatenate([points, low + span * np.array([[-2, -2], [7, -2], [-2, 7]])]).T.copy()
    size = 6 * len(points) + 3
    corner, twin, fixed = np.zeros(size, np.int64), np.full(size, -1), np.zeros(size, np.uint8)
    mesh = Triangulation(x, y, corner, twin, fixed, np.zeros(len(x), np.int64))
    _fill(
        ByAddress(mesh), _insertion_order(points - low, span), edges, np.empty(4 * size, np.int64)
    )
    return mesh


def _insertion_order(points: NDArray, span: int) -> NDArray[np.int64]:
    """An order of random rounds that double in size, each along a winding path.

    This is the biased randomised order of Amenta, Choi and Rote (2003).
    """
    round_ = np.log2(1 + np.random.default_rng(0).permutation(len(points))).astype(np.int64)
    strip = (points[:, 1] * 2 ** (round_ / 2) / span).astype(np.int64)
    return np.lexsort((np.where(strip % 2, -points[:, 0], points[:, 0]), strip, round_))


@jit(_nrt=False)
def _fill(mesh: Triangulation, order: NDArray, edges: NDArray, stack: NDArray) -> None:
    for k in range(3):
        mesh.corner[k] = len(order) + k
    for count in range(len(order)):
        point = order[count]
        first = mesh.leaving[order[count - 1]] if count else 0
        _insert(mesh, point, _locate(mesh, point, first), 3 + 6 * count, stack)
    for k in range(len(edges)):
        start, end = edges[k, 0], edges[k, 1]
        while start != end:
            start = _keep(mesh, start, end, stack)
    for edge in range(6 * len(order) + 3):
        stack[0] = edge
        _legalise(mesh, stack, 1)


@inline
def _next(edge: int) -> int:
    return edge - 2 if edge % 3 == 2 else edge + 1


@inline
def _previous(edge: int) -> int:
    return edge + 2 if edge % 3 == 0 else edge - 1


@inline
def _turn(mesh: Triangulation, a: int, b: int, c: int) -> int:
    """Positive if c lies to the left of the line from a to b."""
    x, y = mesh.x, mesh.y
    return (x[b] - x[a]) * (y[c] - y[a]) - (y[b] - y[a]) * (x[c] - x[a])


@subroutine
def _locate(mesh: Triangulation, point: int, edge: int) -> int:
    """Walks from `edge` to a half-edge of the triangle that holds the point.

    The order in which it tries a triangle's edges is random, which rules out a loop.
    """
    tried, random = 0, 1
    while tried < 3:
        if _turn(mesh, mesh.corner[edge], mesh.corner[_next(edge)], point) < 0:
            edge, tried, random = mesh.twin[edge], 0, random * 48271 % 2147483647
        edge, tried = _next(edge) if random & 64 else _previous(edge), tried + 1
    return edge


@inline
def _join(mesh: Triangulation, edge: int, twin: int, fixed: int) -> None:
    mesh.twin[edge], mesh.fixed[edge] = twin, fixed
    if twin >= 0:
        mesh.twin[twin], mesh.fixed[twin] = edge, fixed


@subroutine
def _insert(mesh: Triangulation, point: int, edge: int, free: int, stack: NDArray) -> None:
    """Splits a triangle in three. If the point lies on an edge, the flat one is flipped away."""
    first = edge - edge % 3
    bases = (first, free, free + 3)
    corners = (mesh.corner[first], mesh.corner[first + 1], mesh.corner[first + 2])
    twins = (mesh.twin[first], mesh.twin[first + 1], mesh.twin[first + 2])
    for k in range(3):
        base = bases[k]
        mesh.corner[base], mesh.corner[base + 1] = corners[k], corners[(k + 1) % 3]
        mesh.corner[base + 2], mesh.leaving[corners[k]], stack[k] = point, base, base
        _join(mesh, base, twins[k], 0)
        _join(mesh, base + 1, bases[(k + 1) % 3] + 2, 0)
    mesh.leaving[point] = first + 2
    _legalise(mesh, stack, 3)


@inline
def _quadrilateral(mesh: Triangulation, edge: int) -> tuple[int, int, int, int]:
    """The edge's start and end, and the corners to its left and to its right."""
    twin, corner = mesh.twin[edge], mesh.corner
    return corner[edge], corner[twin], corner[_previous(edge)], corner[_previous(twin)]


@subroutine
def _flip(mesh: Triangulation, edge: int) -> bool:
    """Swaps the edge for the other diagonal of its quadrilateral, unless that is concave."""
    a, b, c, d = _quadrilateral(mesh, edge)
    if _turn(mesh, c, d, a) >= 0 or _turn(mesh, c, d, b) <= 0:
        return False
    twin = mesh.twin[edge]
    left, right = _previous(edge), _previous(twin)
    mesh.corner[edge], mesh.corner[twin] = d, c
    _join(mesh, edge, mesh.twin[right], mesh.fixed[right])
    _join(mesh, twin, mesh.twin[left], mesh.fixed[left])
    _join(mesh, left, right, 0)
    mesh.leaving[a], mesh.leaving[b] = _next(twin), _next(edge)
    mesh.leaving[c], mesh.leaving[d] = left, right
    return True


@subroutine
def _legalise(mesh: Triangulation, stack: NDArray, size: int) -> None:
    """Flips edges until no corner lies clearly inside a neighbour's circumcircle (Lawson 1977)."""
    while size:
        size -= 1
        edge = stack[size]
        twin = mesh.twin[edge]
        if twin < 0 or mesh.fixed[edge]:
            continue
        a, b, c, d = _quadrilateral(mesh, edge)
        inside = scale = 0.0
        for p, q, r in ((a, b, c), (b, c, a), (c, a, b)):
            dx, dy = mesh.x[p] - mesh.x[d], mesh.y[p] - mesh.y[d]
            term = np.float64(dx * dx + dy * dy) * _turn(mesh, d, q, r)
            inside, scale = inside + term, scale + abs(term)
        flat = _turn(mesh, a, b, c) == 0 or _turn(mesh, a, b, d) == 0
        if (flat or inside > 1e-12 * scale) and _flip(mesh, edge):
            for outer in (edge, _next(edge), twin, _next(twin)):
                stack[size], size = outer, size + 1


@subroutine
def _between(mesh: Triangulation, a: int, b: int) -> int:
    """A half-edge of the edge that joins two points."""
    edge = mesh.leaving[min(a, b)]  # the lower, as no full ring surrounds an outer corner
    while mesh.corner[_next(edge)] != max(a, b):
        edge = mesh.twin[_previous(edge)]
    return edge


@subroutine
def _keep(mesh: Triangulation, start: int, end: int, queue: NDArray) -> int:
    """Makes an edge from `start` to the first point on the line to `end`, and gives that point.

    The edges in its way are flipped in turn until none is left (Sloan 1993).
    """
    edge = mesh.leaving[start]
    while not (
        _turn(mesh, start, mesh.corner[_next(edge)], end) >= 0
        and _turn(mesh, start, mesh.corner[_previous(edge)], end) < 0
    ):
        edge = mesh.twin[_previous(edge)]
    edge, head, tail = _next(edge), 0, 0
    reached = mesh.corner[edge]
    while _turn(mesh, start, end, reached) != 0:
        queue[tail], queue[tail + 1], tail = mesh.corner[edge], mesh.corner[_next(edge)], tail + 2
        edge = mesh.twin[edge]
        reached = mesh.corner[_previous(edge)]
        edge = _next(edge) if _turn(mesh, start, end, reached) > 0 else _previous(edge)
    while head != tail:
        a, b, head = queue[head], queue[head + 1], (head + 2) % len(queue)
        edge = _between(mesh, a, b)
        _, _, c, d = _quadrilateral(mesh, edge)
        if _flip(mesh, edge):
            a, b = c, d
        if np.sign(_turn(mesh, start, reached, a)) * np.sign(_turn(mesh, start, reached, b)) < 0:
            queue[tail], queue[tail + 1], tail = a, b, (tail + 2) % len(queue)
    edge = _between(mesh, start, reached)
    _join(mesh, edge, mesh.twin[edge], 1)
    return reached
