"""The control of PAM, above both back ends: where it starts, which moves it makes, when it ends."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from gpucrowd.grouping.affinity import ONE, Graph
from gpucrowd.grouping.search import NOBODY, PERSON_BITS, PERSON_MASK, SCRAMBLE, Search

TURNS = 2  # how often the pairs change sides, which brings new swaps within reach


def descend(search: Search, graph: Graph, k: int | None) -> Iterator[None]:
    """Improve the medoids until no swap can, and yield after each round.

    Without k, each medoid costs a price, and the loss plus the prices falls in each round. The
    price is just under 1 − w, the least D of a stranger, so nobody is left with a stranger.
    """
    price = max(ONE - int(graph.reach) - 1, 0) if k is None else NOBODY
    yield from _rounds(search, _first_medoids(graph, k), price)
    for _ in range(0 if k is None else TURNS):
        yield from _rounds(search, _pairs(search.nearest()), price)


def _rounds(search: Search, changes: NDArray[np.integer], price: int) -> Iterator[None]:
    while len(changes):
        search.toggle(changes.astype(np.int32))
        yield
        moves = search.propose(price)
        people = (_balanced(moves) if price == NOBODY else moves)[:, :2]
        changes = people[people != NOBODY]


def _pairs(nearest: NDArray[np.int32]) -> NDArray[np.intp]:
    """The people in clusters of two. Their medoids can all change sides at no cost."""
    sizes = np.bincount(nearest - NOBODY)
    return np.flatnonzero((sizes[nearest - NOBODY] == 2) & (nearest != NOBODY))


def _balanced(moves: NDArray[np.int64]) -> NDArray[np.int64]:
    """Keep the swaps, and pair the best openings with the cheapest closings while a pair gains."""
    opened, closed, _ = moves.T
    openings, closings = _ranked(moves[closed == NOBODY], 0), _ranked(moves[opened == NOBODY], 1)
    most = min(len(openings), len(closings))
    pairs = np.count_nonzero(openings[:most, 2] + closings[:most, 2] > 0)
    swaps = moves[(opened != NOBODY) & (closed != NOBODY)]
    return np.concatenate([swaps, openings[:pairs], closings[:pairs]])


def _ranked(moves: NDArray[np.int64], person_column: int) -> NDArray[np.int64]:
    return moves[np.lexsort((moves[:, person_column], -moves[:, 2]))]


def _first_medoids(graph: Graph, k: int | None) -> NDArray[np.intp]:
    """Start from the leaders, those of most pull first. Fill up to k with people all over."""
    rank = _leader_ranks(graph)
    return np.flatnonzero(rank >= (1 << PERSON_BITS if k is None else np.partition(rank, -k)[-k]))


def _leader_ranks(g: Graph) -> NDArray[np.int64]:
    """Distinct numbers: 2^PERSON_BITS or more for leaders, by their pull, and less for others.

    A companion is nearer, by D, than any stranger can be. A person's pull is the sum of those
    margins, and a leader has more pull than each of their companions.
    """
    own = g.tie_start[:-1]  # a person's first tie is to themselves
    margin = np.maximum(g.tie_affinity - g.reach, 0).astype(np.int64)
    margin[own] = 1
    scrambled = np.arange(len(own)) * SCRAMBLE & PERSON_MASK
    pull = np.minimum(np.add.reduceat(margin, own), 1 << 39) << PERSON_BITS | scrambled
    greatest = np.maximum.reduceat(np.where(margin > 0, pull[g.tie_to], 0), own)
    return np.where(greatest > pull, scrambled, pull)
