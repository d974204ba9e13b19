"""Turns the clusters of K-Medoids into the groups that walk together.

A group is named by its first member: the arrays called `first` hold that member for each person.
"""

import math

import numpy as np
from numpy.typing import NDArray

from gpucrowd.grouping.affinity import ScaledPositions
from gpucrowd.jit import jit
from gpucrowd.people.population import Relations

# With this share, someone who is tied to two of a group's three members joins it, but friendships
# (0.6) do not merge two families (1.0).
REJOIN_SHARE = 0.65
REJOIN_SIZE = 16  # the most members after a merge, so that a firm of colleagues is not one group


def connected_parts(
    medoid: NDArray[np.int32], ties: Relations, exits: NDArray[np.int32]
) -> NDArray[np.int32]:
    """Split the clusters into the parts that ties connect, with at most one exit in each."""
    inside = np.flatnonzero(medoid[ties.a] == medoid[ties.b])
    if exits.max() >= 0:  # whoever is tied to people of two exits follows the stronger tie
        inside = inside[np.argsort(-ties.strength[inside], kind="stable")]
    first = np.arange(len(medoid), dtype=np.int32)
    _unite(first, exits.copy(), ties.a[inside], ties.b[inside], False)
    return first


def rejoined(
    first: NDArray[np.int32], ties: Relations, positions: ScaledPositions, exits: NDArray[np.int32]
) -> NDArray[np.int32]:
    """Merge the groups that K-Medoids split because they are spread out or not tied to a medoid.

    Two groups merge if a tie between them is shorter than R, and the mean λ over all pairs between
    them exceeds REJOIN_SHARE of the mean of the ties within them. The best match goes first.
    """
    n = len(first)
    first, group_exit = first.copy(), np.full(n, -1, np.int32)
    group_exit[first[exits >= 0]] = exits[exits >= 0]
    a, b, strength = ties.a, ties.b, ties.strength
    near = (positions.closeness(a, b) > 0) | (positions.reach == 0)
    people = np.arange(n)
    while (bridges := near & (first[a] != first[b])).any():
        in_play = np.zeros(n, bool)
        in_play[first[a[bridges]]] = in_play[first[b[bridges]]] = True
        kept = in_play[first[a]] & in_play[first[b]]
        a, b, strength, near = a[kept], b[kept], strength[kept], near[kept]
        people = people[in_play[first[people]]]
        size = np.bincount(first[people])
        if not _unite(first, group_exit, *_matches(first[a], first[b], strength, near, size), True):
            break
    return first


def _matches(
    a: NDArray[np.int32],
    b: NDArray[np.int32],
    strength: NDArray[np.float32],
    near: NDArray[np.bool_],
    size: NDArray[np.intp],
) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
    """The pairs of groups that may join, best first, given the groups at the ends of each tie."""
    n, within, across = len(size), a == b, a != b
    tie_count = np.bincount(a[within], minlength=n)
    tie_sum = np.bincount(a[within], strength[within], minlength=n)
    keys = np.minimum(a, b).astype(np.int64) * n + np.maximum(a, b)
    pairs, pair = np.unique(keys[across], return_inverse=True)
    p, q = np.divmod(pairs, n)
    mean_across = np.bincount(pair, strength[across]) / (size[p] * size[q])
    count = tie_count[p] + tie_count[q]
    good = np.flatnonzero(
        (mean_across * count > REJOIN_SHARE * (tie_sum[p] + tie_sum[q]))
        & (np.bincount(pair, near[across]) > 0)
        & (size[p] + size[q] <= REJOIN_SIZE)
    )
    good = good[np.argsort(-mean_across[good], kind="stable")]
    return p[good].astype(np.int32), q[good].astype(np.int32)


def _unite(first: NDArray, group_exit: NDArray, a: NDArray, b: NDArray, once_each: bool) -> bool:
    """Union-find in place, over the pairs whose exits agree. Return whether any were joined."""
    joined = np.zeros(len(first), np.bool_)
    _join_pairs(first, group_exit, a, b, once_each, joined)
    return bool(joined.any())


@jit(_nrt=False)
def _join_pairs(
    first: NDArray, group_exit: NDArray, a: NDArray, b: NDArray, once_each: bool, joined: NDArray
) -> None:
    for pair in range(len(a)):
        p, q = a[pair], b[pair]
        while first[p] != p:
            first[p] = first[first[p]]
            p = first[p]
        while first[q] != q:
            first[q] = first[first[q]]
            q = first[q]
        exits_differ = min(group_exit[p], group_exit[q]) >= 0 and group_exit[p] != group_exit[q]
        if p == q or exits_differ or (once_each and (joined[p] or joined[q])):
            continue
        first[max(p, q)] = min(p, q)
        group_exit[min(p, q)] = max(group_exit[p], group_exit[q])
        joined[p] = joined[q] = True
    for i in range(len(first)):
        first[i] = first[first[i]]


def given_groups(group: NDArray[np.int32], exits: NDArray[np.int32]) -> NDArray[np.int32]:
    """Split given groups by exit. Members without one go with the first member who has one."""
    assigned = np.flatnonzero(exits >= 0)
    numbers, leader = np.unique(group[assigned], return_index=True)
    group_exit = np.zeros(group.max(initial=0) + 1, np.int64)
    group_exit[numbers] = exits[assigned[leader]]
    keys = np.where(exits >= 0, exits, group_exit[group]) * len(group_exit) + group
    _, first, part = np.unique(keys, return_index=True, return_inverse=True)
    return first[part].astype(np.int32)


def central_members(
    group: NDArray[np.int32], positions: ScaledPositions, ties: Relations
) -> NDArray[np.int32]:
    """For each person, the member of their group with the least sum of D to the others.

    Of members with equal sums, the first is taken.
    """
    inside = group[ties.a] == group[ties.b]
    tie_bonus = positions.tie_bonus(ties.strength[inside])
    affinity = np.zeros(len(group))
    for end in (ties.a, ties.b):
        affinity += np.bincount(end[inside], tie_bonus, len(group))
    order = np.lexsort((positions.x, group))
    closeness = np.zeros(len(group), np.int64)
    _sum_closeness(group[order], positions.of(order), closeness)
    affinity[order] += closeness
    order = np.lexsort((-affinity, group))
    return order[np.searchsorted(group[order], group)].astype(np.int32)


@jit(_nrt=False)
def _sum_closeness(
    group: NDArray[np.int32], positions: ScaledPositions, total: NDArray[np.int64]
) -> None:
    """Add each person's closeness to the other members of their group to `total`.

    People come sorted by group and x, so only a band as wide as R is looked at.
    """
    x, y, reach = positions
    for i in range(len(x)):
        for j in range(i + 1, len(x)):
            dx, dy = x[j] - x[i], y[j] - y[i]
            if group[j] != group[i] or dx >= reach:
                break
            if abs(dy) < reach:
                closeness = max(reach - int(math.sqrt(dx * dx + dy * dy)), 0)
                total[i] += closeness
                total[j] += closeness
