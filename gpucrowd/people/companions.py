"""The sizes of generated groups, and the ties within them."""

import functools
from collections.abc import Iterator

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from gpucrowd.errors import InputError
from gpucrowd.people.cohort import Cohort
from gpucrowd.people.population import Relations
from gpucrowd.people.quantities import share_out
from gpucrowd.scene.messages import unknown
from gpucrowd.sorting import stable_order

GROUP_SIZE = 2.5
RELATION_MIX = {"family": 0.4, "friend": 0.4, "relative": 0.1, "colleague": 0.1}
SIZES = np.arange(2, 121)


def group_sizes(cohort: Cohort) -> NDArray[np.int64]:
    """Sizes of two or more, which add up to the share `in_groups` of the cohort."""
    spec = cohort.crowd.spec
    return _sizes(round(spec.in_groups * cohort.count), spec.group_size, cohort.random("sizes"))


def _sizes(members: int, mean: float | None, random: Generator) -> NDArray[np.int64]:
    """Random group sizes that add up to `members`. The last group takes what remains."""
    if members < 2:
        return np.empty(0, np.int64)
    drawn = random.choice(SIZES, members // 2 + 1, p=_size_law(mean or GROUP_SIZE))
    ends = np.cumsum(drawn)
    return np.diff(ends[ends < members - 1], prepend=0, append=members)


@functools.cache
def _size_law(mean: float) -> NDArray[np.floating]:
    """P(size) ∝ rate^size / size!, for the sizes from 2 on, with the rate that gives this mean."""
    low, high = 0.0, mean
    for _ in range(50):
        rate = (low + high) / 2
        law = np.cumprod(rate / SIZES)
        law /= law.sum()
        low, high = (rate, high) if law @ SIZES < mean else (low, rate)
    return law


def arriving_parties(cohort: Cohort, counts: list[int]) -> Iterator[NDArray[np.int64]]:
    """The party sizes of each batch of a source's timetable, in a random order.

    `counts` are the people in each batch, and a person who comes alone is a party of 1. If a batch
    falls short of the share `in_groups`, the next one makes up for it.
    """
    spec, for_sizes, for_order = cohort.crowd.spec, cohort.random("sizes"), cohort.random("queue")
    arrived = grouped = 0
    for count in counts:
        arrived += count
        members = min(round(spec.in_groups * arrived) - grouped, count)
        sizes = _sizes(members, spec.group_size, for_sizes)
        grouped += int(sizes.sum())
        parties = np.concatenate([sizes, np.ones(count - sizes.sum(), np.int64)])
        yield for_order.permutation(parties) if len(sizes) else parties


def party_ties(cohort: Cohort, kinship: dict[str, float]) -> Relations:
    """A tie between every two members of a group. One group has one kind of relation."""
    strengths, shares = _relation_mix(cohort, kinship)
    members = np.flatnonzero(cohort.party >= 0).astype(np.int32)
    members = members[stable_order(cohort.party[members])]
    _, party, sizes = np.unique(cohort.party[members], return_inverse=True, return_counts=True)
    strength = strengths[share_out(shares, len(sizes), cohort.random("relation"))][party]

    later = np.cumsum(sizes)[party] - np.arange(len(members)) - 1  # members after each one
    later[strength == 0] = 0
    a = np.repeat(np.arange(len(members)), later)
    b = a + 1 + np.arange(len(a)) - np.repeat(np.cumsum(later) - later, later)
    members += cohort.rows.start
    return Relations(members[a], members[b], strength[a])


def _relation_mix(cohort: Cohort, kinship: dict[str, float]) -> tuple[NDArray[np.float32], list]:
    """The strength of each kind of relation in the crowd's mix, and the share of each."""
    relation = cohort.crowd.spec.relation or RELATION_MIX
    if isinstance(relation, int | float):
        return np.array([relation], np.float32), [1.0]
    mix = {relation: 1.0} if isinstance(relation, str) else relation
    strengths = []
    for word in mix:
        if word.strip().casefold() not in kinship:
            raise InputError(f"{cohort.crowd.where}: {unknown('relation', word, kinship)}")
        strengths.append(kinship[word.strip().casefold()])
    return np.array(strengths, np.float32), list(mix.values())
