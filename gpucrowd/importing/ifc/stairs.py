"""Turns chains of treads into flat flights and landings."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np
import shapely
from shapely import Geometry, LineString

from gpucrowd.importing.ifc.building import HEAD_HEIGHT, STEP_HEIGHT, Building
from gpucrowd.importing.ifc.decks import Deck
from gpucrowd.importing.ifc.flights import MeasuredStairs, StraightFlight, Tread
from gpucrowd.importing.ifc.plane import (
    Axes,
    edge_length,
    grown,
    left_of,
    length_and_width,
    longest_line,
    unit_vector,
    unite,
    without_gaps,
)
from gpucrowd.importing.ifc.treads import chain_treads, contact, find_treads
from gpucrowd.importing.ifc.winders import add_turning, bulge
from gpucrowd.scene import areas

DEEPEST_TREAD = 0.6  # m; a deeper one is a landing
LANDING_TURN = np.radians(65)  # a tread that turns more is a landing
SLIGHT_TURN = np.radians(20)  # a flight that turns no more is taken for straight
SLIGHT_BULGE = 0.06  # m; by which the sides of a flight that is taken for straight may bulge
SHORTEST_RUN = 0.3  # m; a flight of one or two risers is made this long, or people would skip it


def measure_stairs(building: Building, decks: Sequence[Deck]) -> MeasuredStairs:
    elements = building.all("stair", "landing")
    chains = chain_treads(find_treads(elements))
    uses = Counter(id(tread) for chain in chains for tread in chain)
    forks = {key for key, count in uses.items() if count > 1}
    obstacles = StairObstacles(building)
    measured = MeasuredStairs()
    for chain in chains:
        if len(chain) > 1:
            _measure(chain, forks, decks, obstacles, measured)
        elif length_and_width(chain[0].area)[1] > DEEPEST_TREAD:
            measured.landings.append(chain[0])
    return measured


class StairObstacles:
    """The walls and columns that take room from a stair."""

    def __init__(self, building: Building) -> None:
        self._elements = building.all("wall", "column")
        self._tree = shapely.STRtree([element.mesh.hull for element in self._elements])

    def over(self, shape: Geometry, height: float) -> Geometry:
        """The obstacles near a shape that are in the way of someone at this height."""
        near = [self._elements[i] for i in sorted(self._tree.query(shape, "intersects"))]
        return unite(
            element.mesh.plan_between(height + STEP_HEIGHT, height + HEAD_HEIGHT)
            for element in near
        )

    def clear(self, edge: np.ndarray, height: float) -> np.ndarray:
        """An edge, shortened by the walls at its ends.

        If walls cover more than half of it, it is returned whole, and dealt with when the flight is
        joined to its deck.
        """
        line = LineString(edge)
        free = longest_line(line - self.over(line, height))
        if free is None or free.length < line.length / 2:
            return edge
        return _oriented_like(shapely.get_coordinates(free)[[0, -1]], edge)

    def in_the_way(self, flight: StraightFlight) -> tuple[float, Geometry]:
        """The greatest width that obstacles take from a flight, and their shape at that place."""
        count = int(flight.length / 0.25) + 1
        worst = 0.0, flight.outline
        for piece in (flight.piece(k / count, (k + 1) / count) for k in range(count)):
            outline = grown(piece.outline, -0.01)
            solid = areas.overlap(self.over(outline, piece.top), outline)
            across = Axes.along_edge(piece.lower)
            strips = unite(
                shapely.box(u0, 0, u1, 1) for u0, _, u1, _ in map(across.bounds, solid.geoms)
            )
            if strips.area > worst[0]:
                worst = strips.area, solid
        return worst


def _measure(
    chain: list[Tread],
    forks: set[int],
    decks: Sequence[Deck],
    obstacles: StairObstacles,
    measured: MeasuredStairs,
) -> None:
    """Divide a chain of treads into flights and landings, and add those to `measured`.

    Riser i is the front of tread i, and the last riser is the back of the last tread. `forks` holds
    the `id` of each tread that several chains share.
    """
    rise = float(np.median(np.diff([tread.height for tread in chain])))
    chain = _with_half_landings(chain, forks)
    inner = [_riser(*pair) for pair in pairwise(chain)]
    risers = [_far_edge(chain[0], inner[0], -1), *inner, _far_edge(chain[-1], inner[-1], 1)]
    heights = [chain[0].height - rise, *(tread.height for tread in chain), chain[-1].height + rise]
    risers = [obstacles.clear(edge, z) for edge, z in zip(risers, heights[1:], strict=True)]
    last = len(chain) - 1
    stops = [
        i
        for i, tread in enumerate(chain)
        if id(tread) in forks
        or _is_landing(risers[i], risers[i + 1])
        or _is_floor(tread, rise, decks, 0.35 if i in (0, last) else 0.1)
    ]
    measured.treads += chain
    measured.landings += [chain[i] for i in stops]
    for below, above in pairwise([-1, *stops, last + 1]):
        if above == 0 or below == last:
            continue
        edges = risers[below + 1 : above + 1]
        element = chain[min(below + 1, last)].element
        bottom, top = heights[below + 1], heights[above + 1]
        if _turn(edges[0], edges[-1]) > SLIGHT_TURN or bulge(np.array(edges)) > SLIGHT_BULGE:
            add_turning(element, np.array(edges), bottom, top, measured)
            continue
        flight = StraightFlight(element, edges[0], edges[-1], bottom, top)
        lower = flight.lower - max(SHORTEST_RUN - flight.length, 0) * _upward(flight.lower)
        measured.flights.append(replace(flight, lower=lower))


def _with_half_landings(chain: list[Tread], forks: set[int]) -> list[Tread]:
    """Merge each two quarter landings with one riser between them into a half landing.

    A single riser has no length in plan, so it cannot be a flight.
    """
    risers = [_riser(*pair) for pair in pairwise(chain)]
    turns = [False, *(_turn(a, b) > LANDING_TURN for a, b in pairwise(risers)), False]
    merged, is_free = [chain[0]], False
    for tread, turning in zip(chain[1:], turns[1:], strict=True):
        is_quarter = turning and id(tread) not in forks
        if is_quarter and is_free:
            below = merged.pop()
            area = without_gaps(unite([below.area, tread.area]), 0.1)
            tread = Tread(tread.element, (below.height + tread.height) / 2, area)
        merged.append(tread)
        is_free = is_quarter and not is_free
    return merged


def _upward(edge: np.ndarray) -> np.ndarray:
    return left_of(unit_vector(edge[1] - edge[0]))


def _turn(a: np.ndarray, b: np.ndarray) -> float:
    """The angle between two edges, in radians."""
    return float(np.arccos(np.clip(_upward(a) @ _upward(b), -1, 1)))


def _oriented_like(edge: np.ndarray, other: np.ndarray) -> np.ndarray:
    return edge if (edge[1] - edge[0]) @ (other[1] - other[0]) > 0 else edge[::-1]


def _is_landing(front: np.ndarray, back: np.ndarray) -> bool:
    depth = np.hypot(*(back - front).mean(axis=0))
    turn = _turn(front, back)
    return turn > LANDING_TURN or depth > DEEPEST_TREAD * (1.5 if turn > 0.2 else 1)


def _is_floor(tread: Tread, rise: float, decks: Sequence[Deck], reach: float) -> bool:
    """Whether a tread is level with a deck, and within `reach` of its floor."""
    return any(
        abs(deck.height - tread.height) < 0.45 * rise
        and shapely.dwithin(tread.area, [deck.floor, deck.outdoors], reach).any()
        for deck in decks
    )


def _straight_pieces(outline: Geometry) -> list[np.ndarray]:
    merged = shapely.line_merge(shapely.MultiLineString(areas.lines(outline))).simplify(0.003)
    return [np.array(ends) for line in areas.lines(merged) for ends in pairwise(line.coords)]


def _riser(lower: Tread, upper: Tread) -> np.ndarray:
    """The nosing of the upper tread. A curved one is taken by its chord."""
    touching = contact(lower.area, upper.area)
    edge = max(_straight_pieces(touching), key=edge_length)
    if edge_length(edge) < 0.5 * touching.length:
        points = shapely.get_coordinates(touching)
        apart = np.linalg.norm(points[:, None] - points, axis=2)
        edge = points[list(np.unravel_index(apart.argmax(), apart.shape))]
    probes = shapely.points(edge.mean(axis=0) + np.outer([0.02, -0.02], _upward(edge)))
    ahead, behind = upper.area.distance(probes) - lower.area.distance(probes)
    edge = edge if ahead <= behind else edge[::-1]
    # The contact reaches a little past the narrower tread.
    axes = Axes.along_edge(edge)
    beside = lower.area & axes.box(-1, -0.12, edge_length(edge) + 1, 0.12)
    start, _, end, _ = axes.bounds(beside) if not beside.is_empty else (0, 0, np.inf, 0)
    return np.array([axes.at(max(start, 0), 0), axes.at(min(end, edge_length(edge)), 0)])


def _far_edge(tread: Tread, riser: np.ndarray, direction: int) -> np.ndarray:
    """The front of the first tread (`direction` is -1) or the back of the last (1).

    `riser` is the tread's other edge.
    """
    axes = Axes(riser.mean(axis=0), unit_vector(riser[1] - riser[0]))
    edges = [
        _oriented_like(edge, riser) for edge in _straight_pieces(tread.area.convex_hull.boundary)
    ]
    slanted = [
        edge
        for edge in edges
        if edge_length(edge) > 0.7 * edge_length(riser)
        and 0.03 < _turn(edge, riser) < np.radians(50)
    ]
    if slanted:
        return max(slanted, key=lambda edge: direction * edge.mean(axis=0) @ _upward(riser))
    _, front, _, back = axes.bounds(tread.area)
    return riser + (back if direction > 0 else front) * _upward(riser)
