"""Finds the companion groups of a population: given groups, and K-Medoids for the rest."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from gpucrowd.errors import InputError
from gpucrowd.grouping import companions, pam
from gpucrowd.grouping.affinity import ScaledPositions, build_graph, scaled_positions
from gpucrowd.grouping.cpu import CpuSearch
from gpucrowd.grouping.cuda import CudaSearch
from gpucrowd.grouping.search import NOBODY
from gpucrowd.people.population import Population, Relations

if TYPE_CHECKING:
    from gpucrowd.cuda.device import Device
    from gpucrowd.scene.spec import Grouping


@dataclass(frozen=True)
class Groups:
    """Arrays of shape (n,), indexed by person."""

    group: NDArray[np.int32]  # numbered by first member; a person alone is a group of one
    medoid: NDArray[np.int32]  # the person who is the medoid of the cluster

    @property
    def count(self) -> int:
        """The number of groups of two or more."""
        return int((np.bincount(self.group) > 1).sum())


def find_groups(people: Population, settings: Grouping, device: Device | None = None) -> Groups:
    """Cluster those who have no given group, on `device` or else with numba."""
    given, free = np.flatnonzero(people.group >= 0), np.flatnonzero(people.group < 0)
    free_ties = _among(people.relations, free, len(people))
    _check(settings, len(free), free_ties)
    everyone = np.arange(len(people), dtype=np.int32)
    first, medoid = everyone.copy(), everyone.copy()
    clustering = settings.k is not None or len(free_ties.a) > 0
    if not (clustering or len(given)):
        return Groups(first, medoid)

    positions = scaled_positions(
        people.x, people.y, people.floor, settings.distance_weight, settings.reach
    )
    first[given] = given[companions.given_groups(people.group[given], people.exit[given])]
    needs_medoid = people.group >= 0
    if clustering:
        free_positions, exits = positions.of(free), people.exit[free]
        clusters = _cluster(free_positions, free_ties, settings.k, device)
        parts = companions.connected_parts(clusters, free_ties, exits)
        if settings.k is None:
            parts = companions.rejoined(parts, free_ties, free_positions, exits)
            altered = np.zeros(len(free), bool)
            altered[parts[(clusters != clusters[parts]) | (parts != parts[clusters])]] = True
            needs_medoid[free] = altered[parts]
        first[free], medoid[free] = free[parts], free[clusters]
    if len(members := np.flatnonzero(needs_medoid)):
        ties = _among(people.relations, members, len(people))
        medoid[members] = members[
            companions.central_members(first[members], positions.of(members), ties)
        ]
    return Groups((np.cumsum(first == everyone, dtype=np.int32) - 1)[first], medoid)


def _check(settings: Grouping, count: int, ties: Relations) -> None:
    if settings.k is not None and not 1 <= settings.k <= count:
        raise InputError(
            f"grouping.k is {settings.k:,}, but must lie between 1 and the number of people "
            f"without a given group, which is {count:,}"
        )
    if settings.k is None and settings.distance_weight == 1 and len(ties.a):
        raise InputError(
            "grouping.distance_weight is 1, which leaves out the relations that k is chosen by: "
            "give grouping.k, or a lower weight"
        )


def _among(ties: Relations, people: NDArray[np.intp], n: int) -> Relations:
    """The ties among some of the n people, with each person numbered by their place in `people`."""
    if len(people) == n:
        return ties
    index = np.full(n, NOBODY, np.int32)
    index[people] = np.arange(len(people))
    a, b = index[ties.a], index[ties.b]
    kept = (a != NOBODY) & (b != NOBODY)
    return Relations(a[kept], b[kept], ties.strength[kept])


def _cluster(
    positions: ScaledPositions, ties: Relations, k: int | None, device: Device | None
) -> NDArray[np.int32]:
    """Each person's medoid. A person with D = 1 to every medoid is given the first medoid."""
    graph, person = build_graph(positions, ties)
    search = CpuSearch(graph) if device is None else CudaSearch(graph, device)
    for _ in pam.optimise_medoids(search, graph, k):
        pass
    nearest = search.nearest()
    medoid = np.empty_like(person)
    medoid[person] = np.where(
        nearest == NOBODY, person[nearest[nearest != NOBODY]].min(), person[nearest]
    )
    return medoid
