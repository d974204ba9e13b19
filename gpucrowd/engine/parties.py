"""Forms the *parties*: the groups that choose their route together, and those who go alone.

It also settles each party's exit, what it avoids and its refuge, and sorts people into `Kinds`.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gpucrowd.engine.access import A_REFUGE, ANY_EXIT, AccessCache, Aims
from gpucrowd.engine.refuges import book_refuges
from gpucrowd.engine.state import Kinds
from gpucrowd.navigation import Navigation
from gpucrowd.people.population import NEAREST, QUICKEST, Population
from gpucrowd.scene import Scene
from gpucrowd.sorting import alike, distinct

# People are sorted into at most this many classes of body width. If the plan's gaps call for more,
# some people avoid gaps that they would just fit.
WIDTH_CLASSES = 6
FIT = 1e-3  # m by which a body may be wider than a gap, as the mesh is rounded
LEAVES, SHELTERS, TRAPPED = range(3)


class Parties(NamedTuple):
    """Each person's party. Arrays are by person. `state.People` explains the shared fields."""

    together: NDArray[np.bool_]  # False: no route or refuge serves their whole group
    slowest: NDArray[np.float32]
    wish: NDArray[np.int32]
    sees_queues: NDArray[np.bool_]
    kind: NDArray[np.integer]
    kinds: Kinds
    # They cannot walk their journey, or have no route to their exit, and none to a refuge.
    trapped: NDArray[np.bool_]
    refuge: NDArray[np.int32]  # as in `Events`
    unsheltered: NDArray[np.bool_]
    aims: Aims
    access_cache: AccessCache


def form_parties(
    scene: Scene, people: Population, group: NDArray, navigation: Navigation, triangle: NDArray
) -> Parties:
    """Lets each group agree on its aims, and splits those that no route serves as a whole.

    A group takes the exit and the journey of any member, and avoids what any of them avoids.
    """
    avoided, avoid = _joint_lists(people, group, len(scene.plan.lifts))
    access_cache = AccessCache(scene, navigation, avoided, triangle)
    gap = np.searchsorted(access_cache.gaps, 2 * people.radius - FIT) + 1
    own = Aims(
        people.avoid, gap * people.wheelchair, access_cache.of_crowd[people.crowd], people.exit
    )
    assigned = _highest(group, people.exit)
    flexible = _highest(group, people.exit == QUICKEST)
    wish = np.where(assigned >= 0, assigned, np.where(flexible, QUICKEST, NEAREST))
    joint = Aims(avoid, _highest(group, own.gap), _highest(group, own.journey), wish)

    fate = _fates(access_cache, joint)
    together, refuge = _highest(group, fate) == LEAVES, np.full(len(people), -1, np.int32)
    if not together.all():
        accompanied, fate = ~_highest(group, fate != SHELTERS), _fates(access_cache, own)
        accompanied &= _highest(group, fate == SHELTERS)
        needy = (fate == SHELTERS) & ~together
        refuge, accompanied = book_refuges(
            access_cache, people, group, own, joint, needy, accompanied
        )
        together |= accompanied
    aims = Aims._make(np.where(together, *pair) for pair in zip(joint, own, strict=True))

    width = 2 * np.where(together, _highest(group, people.radius), people.radius) - FIT
    gaps = np.unique(navigation.ways.clear)
    gaps = gaps[(gaps >= width.min(initial=np.inf)) & (gaps < width.max(initial=0))]
    gaps = gaps[:: max(-(-len(gaps) // (WIDTH_CLASSES - 1)), 1)]
    sees_queues = np.where(together, _highest(group, ~people.shortest), ~people.shortest)
    classes = aims.avoid.astype(np.int64) * WIDTH_CLASSES + np.searchsorted(gaps, width)
    classes = 2 * classes + ~sees_queues
    keys = distinct(classes)
    kind = np.searchsorted(keys, classes)
    widest = np.zeros(len(keys), np.float32)
    np.maximum.at(widest, kind, width)
    barred = avoided[keys // 2 // WIDTH_CLASSES].astype(np.uint8).ravel()
    shortest = (keys % 2).astype(np.uint8)
    return Parties(
        together=together,
        slowest=np.where(together, -_highest(group, -people.speed), people.speed),
        wish=aims.exit,
        sees_queues=sees_queues,
        kind=kind,
        kinds=Kinds(np.int32(len(keys)), np.int32(avoided.shape[1]), barred, widest, shortest),
        trapped=~together & (fate == TRAPPED),
        refuge=refuge,
        unsheltered=~together & (fate == SHELTERS) & (refuge < 0),
        aims=aims,
        access_cache=access_cache,
    )


def _highest(group: NDArray, values: NDArray) -> NDArray:
    """For each person, the highest value in their group."""
    highest = np.zeros(group.max(initial=-1) + 1, values.dtype)
    highest[group] = values
    np.maximum.at(highest, group, values)
    return highest[group]


def _joint_lists(people: Population, group: NDArray, lifts: int) -> tuple[NDArray, NDArray]:
    """`Population.avoided` and `avoid`, with more rows for groups whose members differ.

    Companions take the lifts that someone in a wheelchair takes. The lifts are the last columns.
    """
    mixed = _highest(group, people.avoid) != -_highest(group, -people.avoid)
    _, own = np.unique(group[mixed], return_inverse=True)
    joint = np.zeros((own.max(initial=-1) + 1, people.avoided.shape[1]), np.bool_)
    lists = people.avoided[people.avoid[mixed]]
    escorts = _highest(group, people.wheelchair) & ~people.wheelchair
    lists[escorts[mixed], lists.shape[1] - lifts :] = False
    np.logical_or.at(joint, own, lists)
    joint, row = np.unique(joint, axis=0, return_inverse=True)
    avoid = people.avoid.copy()
    avoid[mixed] = len(people.avoided) + row.ravel()[own]
    return np.concatenate([people.avoided, joint]), avoid


def _fates(access_cache: AccessCache, aims: Aims) -> NDArray[np.int8]:
    """Whether each person LEAVES, SHELTERS or is TRAPPED.

    A refuge is only for those who avoid something, and whom that leaves no way to any exit.
    """
    fate, exits = np.full(len(aims.avoid), TRAPPED, np.int8), access_cache.usable_exit(aims.exit)
    for rows in alike(aims.avoid, aims.gap, aims.journey, exits):
        access, room = access_cache(aims, rows[0]), access_cache.room[rows]
        journey = access_cache.journeys[aims.journey[rows[0]]]
        leaves = access.starts(journey, access.ending(exits[rows[0]]))[0][room]
        if not leaves.all() and access.may_shelter:
            out, safe = (access.starts(journey, access.ending(k)) for k in (ANY_EXIT, A_REFUGE))
            fate[rows[(safe[0] & ~out[0])[room]]] = SHELTERS
        fate[rows[leaves]] = LEAVES
    fate[access_cache.triangle < 0] = TRAPPED
    return fate
