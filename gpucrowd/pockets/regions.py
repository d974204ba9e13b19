"""Which parts of a plan are joined to an exit, by its geometry alone.

Each floor is cut across the gaps that are too narrow to pass. Its pieces are the nodes of a graph,
with one more node for the outside. Seams and lifts join pieces to each other, and exits and refuges
join them to the outside. Doors, schedules and the directions of escalators play no part.
"""

import itertools
from collections import defaultdict

import numpy as np
import shapely
from numpy.typing import NDArray

from gpucrowd.navigation.outline import TOLERANCE, closed_gaps
from gpucrowd.scene.plan import Plan

MARGIN = 2 * TOLERANCE  # m; the simplified outline of a piece lies within this of the true one
_CUT = 1e-4  # m; half the width of the cut across a gap
_OUTSIDE = 0


def sealed_regions(plan: Plan, min_gap: float) -> dict[int, NDArray[np.object_]]:
    """For each floor that has any, the polygons from which no exit or refuge can be reached."""
    pieces = _pieces(plan, min_gap)
    first = list(itertools.accumulate(map(len, pieces), initial=_OUTSIDE + 1))
    for each in pieces:
        shapely.prepare(each)

    def beside(floor: int, edge: shapely.Geometry) -> list[int]:
        return [first[floor] + k for k in _beside(pieces[floor], edge, min_gap)]

    links: list[tuple[int, int]] = []
    for seam in plan.seams:
        links += itertools.product(beside(seam.level, seam.edge), beside(seam.flight, seam.edge))
    for exit in plan.exits:
        nodes = [node for edge in exit.openings.geoms for node in beside(exit.floor, edge)]
        for inner in (exit.lines, exit.area):  # whoever touches one is out, however narrow it is
            touched = np.flatnonzero(shapely.intersects(pieces[exit.floor], inner))
            nodes += (first[exit.floor] + touched).tolist()
        links += [(_OUTSIDE, node) for node in nodes]
    for refuge in plan.refuges:
        touched = np.flatnonzero(shapely.intersects(pieces[refuge.floor], refuge.area))
        links += [(_OUTSIDE, first[refuge.floor] + k) for k in touched.tolist()]
    cars = [first[lift.floor] for lift in plan.lifts]  # each is one piece
    for landing in plan.landings:
        links += [(cars[landing.lift], node) for node in beside(landing.floor, landing.line)]

    sealed = np.split(~_joined_to_outside(first[-1], links), first[:-1])[1:]
    for lift in plan.lifts:  # nobody starts in a car
        sealed[lift.floor][:] = False
    return {floor: pieces[floor][own] for floor, own in enumerate(sealed) if own.any()}


def _joined_to_outside(nodes: int, links: list[tuple[int, int]]) -> NDArray[np.bool_]:
    """For each node, whether links join it to the outside.

    This is a flood fill, since importing scipy would take longer than the whole search for pockets.
    """
    neighbours = defaultdict(list)
    for a, b in links:
        neighbours[a].append(b)
        neighbours[b].append(a)
    joined, waiting = np.zeros(nodes, bool), [_OUTSIDE]
    while waiting:
        node = waiting.pop()
        joined[node] = True
        waiting += neighbours.pop(node, [])
    return joined


def _pieces(plan: Plan, min_gap: float) -> list[NDArray[np.object_]]:
    """Each floor's polygons, once it is cut across its narrow gaps."""
    areas = np.array([floor.area for floor in plan.floors])
    # A convex floor has no gap, so most flights and landings need no tracing.
    traced = np.flatnonzero(shapely.area(shapely.convex_hull(areas)) > shapely.area(areas) + 1e-6)
    for floor in traced:
        area, ends = closed_gaps(areas[floor], min_gap)
        if len(ends):
            ends = np.concatenate([ends, ends[:, ::-1]])
            # Each gap is now listed in both directions. Keep one of the two.
            ends = ends[[tuple(a) < tuple(b) for a, b in ends]]
            cuts = shapely.buffer(shapely.linestrings(ends), _CUT, cap_style="square")
            areas[floor] = area.difference(shapely.union_all(cuts))
    return [shapely.get_parts(area) for area in areas]


def _beside(pieces: NDArray[np.object_], edge: shapely.Geometry, min_gap: float) -> list[int]:
    """The pieces that border on enough of a boundary edge for a body to pass through it."""
    least = min_gap - 1e-4
    if edge.length < least:
        return []
    if len(pieces) == 1:
        return [0]
    near = np.flatnonzero(shapely.dwithin(pieces, edge, MARGIN))
    if len(near) > 1:
        strips = shapely.buffer(shapely.intersection(pieces[near], edge.buffer(2 * MARGIN)), MARGIN)
        near = near[shapely.length(shapely.intersection(strips, edge)) >= least]
    return near.tolist()
