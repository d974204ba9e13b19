"""Gives each person who needs one a place in a refuge, as a personal evacuation plan does."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

from gpucrowd.engine.access import Access, AccessCache, Aims
from gpucrowd.navigation import Navigation
from gpucrowd.navigation.goals import link_ends
from gpucrowd.people.population import Population
from gpucrowd.sorting import alike

# A booking is worth SHELTER_WORTH for each person who needs it, plus TOGETHER_WORTH if it keeps
# their group together. The length of the walk takes off less than 1, so it only breaks ties.
SHELTER_WORTH, TOGETHER_WORTH = 1e4, 2.0
# The branch-and-bound search stops after this many nodes. Its bookings are valid even then.
MOST_NODES = 2000


class _Offers(NamedTuple):
    """The possible bookings. Each is a refuge that someone can reach, alone or with their group."""

    person: NDArray[np.int64]
    refuge: NDArray[np.int64]
    distance: NDArray[np.float64]


def book_refuges(
    access_cache: AccessCache,
    people: Population,
    group: NDArray,
    own: Aims,
    joint: Aims,
    needy: NDArray[np.bool_],
    accompanied: NDArray[np.bool_],
) -> tuple[NDArray[np.int32], NDArray[np.bool_]]:
    """Returns each person's refuge or -1, and whether their whole group is booked with them.

    `needy` people have no way out. `accompanied` ones are in a group that could shelter together.
    The bookings serve as many of the needy as possible, then keep as many groups whole, and then
    have the shortest walks.
    """
    refuge, together = np.full(len(people), -1, np.int32), np.zeros(len(people), np.bool_)
    if not needy.any():
        return refuge, together
    sizes, needing = np.bincount(group), np.bincount(group, needy)
    led = np.flatnonzero(accompanied & needy & (sizes[group] > 1))
    led = led[np.unique(group[led], return_index=True)[1]]
    alone = _offers(access_cache, people, own, np.flatnonzero(needy))
    offers = _Offers._make(map(np.append, alone, _offers(access_cache, people, joint, led)))
    whole, of_group = np.arange(len(offers.person)) >= len(alone.person), group[offers.person]
    places = np.where(whole, sizes[of_group], 1)
    worth = np.where(whole, SHELTER_WORTH * needing[of_group] + TOGETHER_WORTH, SHELTER_WORTH)
    worth -= offers.distance / (1 + offers.distance.max(initial=0)) / max(len(led), 1)

    # Each needy person takes at most one of the offers that are for them.
    persons = np.flatnonzero(needy)
    rows, ones = np.arange(len(persons)), np.ones(len(persons))
    holders = csr_array(
        (np.tile(ones, 2), (np.tile(rows, 2), np.append(persons, len(people) + group[persons]))),
        (len(persons), len(people) + len(sizes)),
    )
    covers = holders[:, np.where(whole, len(people) + of_group, offers.person)].tocsr()
    capacity = np.array([each.capacity for each in access_cache.navigation.plan.refuges])
    columns = np.arange(len(worth))
    fills = csr_array((places, (offers.refuge, columns)), (len(capacity), len(worth)))
    taken = _choose(worth, covers, fills, capacity)

    refuge[offers.person[taken & ~whole]] = offers.refuge[taken & ~whole]
    booked = np.full(len(sizes), -1, np.int32)
    booked[of_group[taken & whole]] = offers.refuge[taken & whole]
    together = booked[group] >= 0
    return np.where(together, booked[group], refuge), together


def _choose(worth: NDArray, covers: csr_array, fills: csr_array, capacity: NDArray) -> NDArray:
    """Which offers to take: everyone's best if there is room, or else by an integer program.

    `covers` says which offers serve each needy person, and `fills` how many places each offer takes
    in each refuge.
    """
    person, offer = covers.nonzero()
    order = np.lexsort((-worth[offer], person))
    taken = np.zeros(len(worth), np.bool_)
    taken[offer[order][np.unique(person[order], return_index=True)[1]]] = True
    if (fills @ taken.astype(float) <= capacity).all():
        return taken
    from scipy.optimize import Bounds, LinearConstraint, milp  # slow to import

    limits = [LinearConstraint(covers, ub=1), LinearConstraint(fills, ub=capacity)]
    options = {"node_limit": MOST_NODES, "mip_rel_gap": 0}
    found = milp(-worth, integrality=1, bounds=Bounds(0, 1), constraints=limits, options=options)
    return np.zeros_like(taken) if found.x is None else found.x > 0.5


def _offers(access_cache: AccessCache, people: Population, aims: Aims, persons: NDArray) -> _Offers:
    """The refuges that these people can reach.

    The distance counts from their start, or from the last stage of their journey if they have one.
    """
    navigation, found = access_cache.navigation, [_Offers(persons[:0], persons[:0], np.empty(0))]
    ways, regions = navigation.ways, navigation.regions
    for rows in (persons[k] for k in alike(*(each[persons] for each in aims[:3]))):
        access, journey = access_cache(aims, rows[0]), access_cache.journeys[aims.journey[rows[0]]]
        region = navigation.mesh.region[access_cache.triangle[rows]]
        graph = _backwards(navigation, access)
        for refuge in range(len(navigation.plan.refuges)):
            can = access.starts(journey, access.sheltering(refuge))[0][access_cache.room[rows]]
            if not can.any():
                continue
            parts = np.flatnonzero(ways.area == len(navigation.plan.places) + refuge)
            onward = dijkstra(graph, indices=parts, min_only=True)
            onward, distance = np.minimum(onward, 1e4), np.zeros(can.sum())
            for same in () if journey else alike(region[can]):
                who, out = rows[can][same], slice(*regions.way_start[region[can][same[0]] :][:2])
                walk = np.hypot(
                    people.x[who, None] - ways.x[out], people.y[who, None] - ways.y[out]
                )
                distance[same] = (walk + onward[out]).min(axis=1)
            if journey:
                distance[:] = _from_stage(navigation, access.ways_of(journey[-1]), onward)
            found.append(_Offers(rows[can], np.full(len(distance), refuge), distance))
    return _Offers._make(map(np.concatenate, zip(*found, strict=True)))


def _from_stage(navigation: Navigation, stage: NDArray[np.bool_], onward: NDArray) -> float:
    """The distance to a refuge from the nearest way of a stage. `onward` has it for each way."""
    ways, least = navigation.ways, np.inf
    for way in np.flatnonzero(stage):
        out = slice(*navigation.regions.way_start[ways.region[way] :][:2])
        walk = np.hypot(ways.x[way] - ways.x[out], ways.y[way] - ways.y[out])
        least = min(least, (walk + onward[out]).min())
    return least


def _backwards(navigation: Navigation, access: Access) -> csr_array:
    """The graph of the links that these people can take, with each link reversed."""
    ways = navigation.ways
    way, onward = link_ends(navigation.regions, ways, navigation.mesh.region[ways.beyond])
    kept = (access.reach.usable & (ways.clear >= access.width))[way]
    return csr_array((ways.link[kept], (onward[kept], way[kept])), (ways.total, ways.total))
