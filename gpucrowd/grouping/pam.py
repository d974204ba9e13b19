"""Partitioning Around Medoids (PAM): where it starts, which moves it makes and when it ends.

This control loop runs on the host, above either back end. search.py defines the terms.
"""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from gpucrowd.grouping.affinity import ONE, Graph
from gpucrowd.grouping.search import NOBODY, PERSON_BITS, PERSON_MASK, SCRAMBLE, Search

# With a given k, the search is repeated this often after each cluster of two has made its other
# member the medoid. That costs nothing, and can make new swaps worth while.
PAIR_FLIPS = 2


def optimise_medoids(search: Search, graph: Graph, k: int | None) -> Iterator[None]:
    """Improve the medoids until no move gains, and yield after each round.

    Without k, each medoid costs a price, and the loss plus the prices falls in each round. The
    price is just under 1 − w, the least D between strangers, so nobody stays in a stranger's
    cluster.
    """
    price = max(ONE - int(graph.reach) - 1, 0) if k is None else NOBODY
    yield from _rounds(search, _first_medoids(graph, k), price)
    for _ in range(0 if k is None else PAIR_FLIPS):
        yield from _rounds(search, _pairs(search.nearest()), price)


def _rounds(search: Search, changes: NDArray[np.integer], price: int) -> Iterator[None]:
    """Toggle `changes`, and then the medoids of the proposed moves, until none is proposed."""
    while len(changes):
        search.toggle(changes.astype(np.int32))
        yield
        moves = search.propose(price)
        people = (_balanced(moves) if price == NOBODY else moves)[:, :2]
        changes = people[people != NOBODY]


def _pairs(nearest: NDArray[np.int32]) -> NDArray[np.intp]:
    """The people in clusters of two. Toggling both makes the other one the medoid."""
    sizes = np.bincount(nearest - NOBODY)
    return np.flatnonzero((sizes[nearest - NOBODY] == 2) & (nearest != NOBODY))


def _balanced(moves: NDArray[np.int64]) -> NDArray[np.int64]:
    """The moves that keep k as it is: all swaps, and openings paired with closings.

    The best opening is paired with the cheapest closing, and so on while a pair gains.
    """
    opened, closed, _ = moves.T
    openings, closings = _ranked(moves[closed == NOBODY], 0), _ranked(moves[opened == NOBODY], 1)
    most = min(len(openings), len(closings))
    pairs = np.count_nonzero(openings[:most, 2] + closings[:most, 2] > 0)
    swaps = moves[(opened != NOBODY) & (closed != NOBODY)]
    return np.concatenate([swaps, openings[:pairs], closings[:pairs]])


def _ranked(moves: NDArray[np.int64], person_column: int) -> NDArray[np.int64]:
    return moves[np.lexsort((moves[:, person_column], -moves[:, 2]))]


def _first_medoids(graph: Graph, k: int | None) -> NDArray[np.intp]:
    """The initial medoids: all local leaders or, with k, the k people of highest rank.

    If there are fewer than k leaders, the rest are spread pseudo-randomly over the crowd.
    """
    rank = _seed_ranks(graph)
    return np.flatnonzero(rank >= (1 << PERSON_BITS if k is None else np.partition(rank, -k)[-k]))


def _seed_ranks(g: Graph) -> NDArray[np.int64]:
    """A distinct rank for each person, which is 2^PERSON_BITS or more only for a local leader.

    A companion is someone whose affinity exceeds the most that a stranger can have. A person's
    centrality is the sum of those excesses, and a local leader has more than each of their
    companions. Leaders are ranked by their centrality, and all others pseudo-randomly.
    """
    own = g.tie_start[:-1]  # a person's first tie is to themselves
    margin = np.maximum(g.tie_affinity - g.reach, 0).astype(np.int64)
    margin[own] = 1
    scrambled = np.arange(len(own)) * SCRAMBLE & PERSON_MASK
    centrality = np.minimum(np.add.reduceat(margin, own), 1 << 39) << PERSON_BITS | scrambled
    greatest = np.maximum.reduceat(np.where(margin > 0, centrality[g.tie_to], 0), own)
    return np.where(greatest > centrality, scrambled, centrality)
