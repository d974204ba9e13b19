"""Crowds with planted groups, and float64 all-pairs references for them."""

import numpy as np

from gpucrowd.people.population import NEAREST, Population, Relations


def population(xy, ties=(), **columns):
    """People at `xy`, with ties as rows of (a, b, λ). `columns` sets floor, exit or group."""
    xy, ties = np.reshape(xy, (-1, 2)).astype(float), np.reshape(ties, (-1, 3))
    n, ends = len(xy), np.sort(ties[:, :2]).astype(np.int32)
    whole = {"floor": 0, "exit": NEAREST, "group": -1, "crowd": 0, "avoid": 0} | columns
    unused = ["speed", "speed_up", "speed_down", "radius", "delay", "arrival"]
    return Population(
        id=np.arange(n),
        x=xy[:, 0].copy(),
        y=xy[:, 1].copy(),
        shortest=np.zeros(n, bool),
        wheelchair=np.zeros(n, bool),
        response=np.full(n, np.inf, np.float32),
        avoided=np.zeros((1, 1), bool),
        relations=Relations(ends[:, 0].copy(), ends[:, 1].copy(), ties[:, 2].astype(np.float32)),
        **dict.fromkeys(unused, np.ones(n, np.float32)),
        **{name: np.full(n, value, np.int32) for name, value in whole.items()},
    )


def planted(n, density=1.0, singles=0.4, mean_size=2.7, missing=0.0, strays=0.0, seed=0):
    """Return a square crowd and each person's true group.

    A group has 2 to 10 members, all tied by one of the four named relations, and scattered over
    a disc of 0.6 m² each among the strangers. The share `missing` of the ties is removed. Each
    person has `strays` acquaintances (λ = 0.3): half within a few metres, half anywhere.
    """
    rng = np.random.default_rng(seed)
    sizes = np.minimum(2 + rng.poisson(mean_size - 2, n), 10)
    sizes = sizes[np.cumsum(sizes) <= n * (1 - singles)]
    sizes = np.append(sizes, np.ones(n - sizes.sum(), int))
    truth = np.repeat(np.arange(len(sizes)), sizes)
    offset = np.sqrt(rng.random(n) * sizes[truth] * 0.6 / np.pi) * np.exp(
        2j * np.pi * rng.random(n)
    )
    xy = rng.uniform(0, np.sqrt(n / density), (len(sizes), 2))[truth]
    xy += np.column_stack([offset.real, offset.imag])

    starts = [np.flatnonzero(truth[:-step] == truth[step:]) for step in range(1, 10)]
    a = np.concatenate(starts)
    b = np.concatenate([start + step for step, start in enumerate(starts, 1)])
    strength = rng.choice([1.0, 0.8, 0.6, 0.4], len(sizes))[truth[a]]
    ties = np.column_stack([a, b, strength])[rng.random(len(a)) >= missing]

    count = int(n * strays / 4)
    by_block = np.lexsort((rng.random(n), *(xy // 4).T))
    at = rng.integers(n - 1, size=count)
    pairs = np.vstack([by_block[at[:, None] + [0, 1]], rng.integers(n, size=(count, 2))])
    pairs = np.unique(np.sort(pairs[truth[pairs[:, 0]] != truth[pairs[:, 1]]]), axis=0)
    ties = np.vstack([ties, np.column_stack([pairs, np.full(len(pairs), 0.3)])])

    place = rng.permutation(n)  # the order of the file must not give the groups away
    ties[:, :2] = place[ties[:, :2].astype(int)]
    order = np.argsort(place)
    return population(xy[order], ties), truth[order]


def dissimilarity(people, w=0.5, reach=5.0):
    """The matrix D of gpucrowd/grouping/affinity.py."""
    distance = np.hypot(people.x[:, None] - people.x, people.y[:, None] - people.y)
    distance[people.floor[:, None] != people.floor] = np.inf
    relation, ties = np.zeros_like(distance), people.relations
    relation[ties.a, ties.b] = relation[ties.b, ties.a] = ties.strength
    matrix = w * np.minimum(distance / reach, 1) + (1 - w) * (1 - relation)
    np.fill_diagonal(matrix, 0)
    return matrix


def pairwise_f1(found, truth):
    """The F1 score of the pairs of people who share a group."""

    def pairs(labels):
        sizes = np.unique(labels, return_counts=True)[1]
        return (sizes * (sizes - 1) // 2).sum()

    return 2 * pairs(found.astype(np.int64) * len(truth) + truth) / (pairs(found) + pairs(truth))
