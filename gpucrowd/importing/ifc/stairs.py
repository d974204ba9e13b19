"""Turns chains of treads into flat flights and landings."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np
import shapely
from shapely import Geometry, LineString

from gpucrowd.importing.ifc.building import HEAD, STEP, Building
from gpucrowd.importing.ifc.decks import Deck
from gpucrowd.importing.ifc.plane import (
    Axes,
    grown,
    left_of,
    longest,
    sides,
    unit,
    unite,
    without_gaps,
)
from gpucrowd.importing.ifc.runs import Measured, Run, Tread
from gpucrowd.importing.ifc.treads import chain_treads, contact, find_treads
from gpucrowd.importing.ifc.winders import add_turning, bulge
from gpucrowd.scene import areas

DEEPEST_TREAD = 0.6  # m; a deeper one is a landing
LANDING_TURN = np.radians(65)  # a tread that turns more is a landing
SLIGHT_TURN = np.radians(20)  # a flight that turns no more is taken for straight
SLIGHT_BULGE = 0.06  # m; likewise, if its sides are within this of straight
SHORTEST_RUN = 0.3  # m; a flight of one or two risers is made this long, or people would skip it


def measure_stairs(building: Building, decks: Sequence[Deck]) -> Measured:
    parts = building.all("stair", "landing")
    chains = chain_treads(find_treads(parts))
    uses = Counter(id(tread) for chain in chains for tread in chain)
    forks = {key for key, count in uses.items() if count > 1}
    walls = Walls(building)
    measured = Measured()
    for chain in chains:
        if len(chain) > 1:
            _measure(chain, forks, decks, walls, measured)
        elif sides(chain[0].area)[1] > DEEPEST_TREAD:
            measured.landings.append(chain[0])
    return measured


class Walls:
    """The walls and columns that take room from a stair."""

    def __init__(self, building: Building) -> None:
        self._parts = building.all("wall", "column")
        self._tree = shapely.STRtree([part.mesh.hull for part in self._parts])

    def over(self, shape: Geometry, height: float) -> Geometry:
        near = [self._parts[i] for i in sorted(self._tree.query(shape, "intersects"))]
        return unite(part.mesh.shadow(height + STEP, height + HEAD) for part in near)

    def clear(self, edge: np.ndarray, height: float) -> np.ndarray:
        """An edge less the walls at its ends. A wall along it is left to the levels to judge."""
        line = LineString(edge)
        free = longest(line - self.over(line, height))
        if free is None or free.length < line.length / 2:
            return edge
        return _like(shapely.get_coordinates(free)[[0, -1]], edge)

    def in_the_way(self, run: Run) -> tuple[float, Geometry]:
        """The most that they take off a flight's width, and where."""
        count = int(run.length / 0.25) + 1
        worst = 0.0, run.outline
        for piece in (run.piece(k / count, (k + 1) / count) for k in range(count)):
            outline = grown(piece.outline, -0.01)
            solid = areas.overlap(self.over(outline, piece.top), outline)
            across = Axes(piece.lower[0], unit(piece.lower[1] - piece.lower[0]))
            strips = unite(
                shapely.box(u0, 0, u1, 1) for u0, _, u1, _ in map(across.bounds, solid.geoms)
            )
            if strips.area > worst[0]:
                worst = strips.area, solid
        return worst


def _measure(
    chain: list[Tread], forks: set[int], decks: Sequence[Deck], walls: Walls, measured: Measured
) -> None:
    """Riser i is the front of tread i, and the last one is the back of the last tread."""
    rise = float(np.median(np.diff([tread.height for tread in chain])))
    chain = _with_half_landings(chain, forks)
    inner = [_riser(*pair) for pair in pairwise(chain)]
    risers = [_far_edge(chain[0], inner[0], -1), *inner, _far_edge(chain[-1], inner[-1], 1)]
    heights = [chain[0].height - rise, *(tread.height for tread in chain), chain[-1].height + rise]
    risers = [walls.clear(edge, z) for edge, z in zip(risers, heights[1:], strict=True)]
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
        part = chain[min(below + 1, last)].part
        bottom, top = heights[below + 1], heights[above + 1]
        if _turn(edges[0], edges[-1]) > SLIGHT_TURN or bulge(np.array(edges)) > SLIGHT_BULGE:
            add_turning(part, np.array(edges), bottom, top, measured)
            continue
        run = Run(part, edges[0], edges[-1], bottom, top)
        lower = run.lower - max(SHORTEST_RUN - run.length, 0) * _upward(run.lower)
        measured.runs.append(replace(run, lower=lower))


def _with_half_landings(chain: list[Tread], forks: set[int]) -> list[Tread]:
    """Two quarter landings with one riser between them become one, as a flight needs a run."""
    risers = [_riser(*pair) for pair in pairwise(chain)]
    turns = [False, *(_turn(a, b) > LANDING_TURN for a, b in pairwise(risers)), False]
    merged, is_free = [chain[0]], False
    for tread, turning in zip(chain[1:], turns[1:], strict=True):
        is_quarter = turning and id(tread) not in forks
        if is_quarter and is_free:
            below = merged.pop()
            area = without_gaps(unite([below.area, tread.area]), 0.1)
            tread = Tread(tread.part, (below.height + tread.height) / 2, area)
        merged.append(tread)
        is_free = is_quarter and not is_free
    return merged


def _upward(edge: np.ndarray) -> np.ndarray:
    return left_of(unit(edge[1] - edge[0]))


def _turn(a: np.ndarray, b: np.ndarray) -> float:
    return float(np.arccos(np.clip(_upward(a) @ _upward(b), -1, 1)))


def _like(edge: np.ndarray, other: np.ndarray) -> np.ndarray:
    return edge if (edge[1] - edge[0]) @ (other[1] - other[0]) > 0 else edge[::-1]


def _is_landing(front: np.ndarray, back: np.ndarray) -> bool:
    depth = np.hypot(*(back - front).mean(axis=0))
    turn = _turn(front, back)
    return turn > LANDING_TURN or depth > DEEPEST_TREAD * (1.5 if turn > 0.2 else 1)


def _is_floor(tread: Tread, rise: float, decks: Sequence[Deck], reach: float) -> bool:
    return any(
        abs(deck.height - tread.height) < 0.45 * rise
        and shapely.dwithin(tread.area, [deck.floor, deck.outdoors], reach).any()
        for deck in decks
    )


def _straight_pieces(outline: Geometry) -> list[np.ndarray]:
    merged = shapely.line_merge(shapely.MultiLineString(areas.lines(outline))).simplify(0.003)
    return [np.array(ends) for line in areas.lines(merged) for ends in pairwise(line.coords)]


def _length(edge: np.ndarray) -> float:
    return float(np.hypot(*(edge[1] - edge[0])))


def _riser(lower: Tread, upper: Tread) -> np.ndarray:
    """The nosing of the upper tread. A curved one is taken by its chord."""
    touching = contact(lower.area, upper.area)
    edge = max(_straight_pieces(touching), key=_length)
    if _length(edge) < 0.5 * touching.length:
        points = shapely.get_coordinates(touching)
        apart = np.linalg.norm(points[:, None] - points, axis=2)
        edge = points[list(np.unravel_index(apart.argmax(), apart.shape))]
    probes = shapely.points(edge.mean(axis=0) + np.outer([0.02, -0.02], _upward(edge)))
    ahead, behind = upper.area.distance(probes) - lower.area.distance(probes)
    edge = edge if ahead <= behind else edge[::-1]
    # The contact reaches a little past the narrower tread.
    axes = Axes(edge[0], unit(edge[1] - edge[0]))
    beside = lower.area & axes.box(-1, -0.12, _length(edge) + 1, 0.12)
    start, _, end, _ = axes.bounds(beside) if not beside.is_empty else (0, 0, np.inf, 0)
    return np.array([axes.at(max(start, 0), 0), axes.at(min(end, _length(edge)), 0)])


def _far_edge(tread: Tread, riser: np.ndarray, way: int) -> np.ndarray:
    """The front (-1) of the first tread or the back (1) of the last, given its other edge."""
    axes = Axes(riser.mean(axis=0), unit(riser[1] - riser[0]))
    edges = [_like(edge, riser) for edge in _straight_pieces(tread.area.convex_hull.boundary)]
    slanted = [
        edge
        for edge in edges
        if _length(edge) > 0.7 * _length(riser) and 0.03 < _turn(edge, riser) < np.radians(50)
    ]
    if slanted:
        return max(slanted, key=lambda edge: way * edge.mean(axis=0) @ _upward(riser))
    _, front, _, back = axes.bounds(tread.area)
    return riser + (back if way > 0 else front) * _upward(riser)
