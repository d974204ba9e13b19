"""What each person may choose from. The members of a group agree on it, where they can."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gpucrowd.engine.state import Kinds
from gpucrowd.navigation import Navigation
from gpucrowd.navigation.reach import leads_out, open_ways
from gpucrowd.people.population import NEAREST, QUICKEST, Population
from gpucrowd.sorting import distinct

WIDTH_CLASSES = 6  # at most; beyond that, some people avoid gaps that they would just fit
FIT = 1e-3  # m by which a body may be wider than a gap, as the mesh is rounded


class Parties(NamedTuple):
    """Arrays by person, as in `state.People`."""

    together: NDArray[np.bool_]  # False: no route serves their whole group, so they choose alone
    slowest: NDArray[np.float32]
    wish: NDArray[np.int32]
    sees_queues: NDArray[np.bool_]
    kind: NDArray[np.integer]
    kinds: Kinds
    trapped: NDArray[np.bool_]  # they have no route to an exit, or none to their assigned one


def form_parties(
    people: Population, group: NDArray, navigation: Navigation, region: NDArray
) -> Parties:
    """A group takes an exit that is assigned to any member, and avoids what any of them avoids."""
    assigned = _highest(group, people.exit)
    flexible = _highest(group, people.exit == QUICKEST)
    wish = np.where(assigned >= 0, assigned, np.where(flexible, QUICKEST, NEAREST))
    avoided, avoid = _joint_lists(people, group)
    together = ~_highest(group, _trapped(navigation, region, avoided, avoid, wish))
    trapped = np.zeros(len(people), np.bool_)
    if not together.all():
        wish, avoid = np.where(together, wish, people.exit), np.where(together, avoid, people.avoid)
        trapped = _trapped(navigation, region, avoided, avoid, wish)

    width = 2 * np.where(together, _highest(group, people.radius), people.radius) - FIT
    gaps = np.unique(navigation.ways.clear)
    gaps = gaps[(gaps >= width.min(initial=np.inf)) & (gaps < width.max(initial=0))]
    gaps = gaps[:: max(-(-len(gaps) // (WIDTH_CLASSES - 1)), 1)]
    sees_queues = np.where(together, _highest(group, ~people.shortest), ~people.shortest)
    classes = avoid.astype(np.int64) * WIDTH_CLASSES + np.searchsorted(gaps, width)
    classes = 2 * classes + ~sees_queues
    keys = distinct(classes)
    kind = np.searchsorted(keys, classes)
    widest = np.zeros(len(keys), np.float32)
    np.maximum.at(widest, kind, width)
    barred = avoided[keys // 2 // WIDTH_CLASSES].astype(np.uint8).ravel()
    shortest = (keys % 2).astype(np.uint8)
    kinds = Kinds(np.int32(len(keys)), np.int32(avoided.shape[1]), barred, widest, shortest)
    slowest = np.where(together, -_highest(group, -people.speed), people.speed)
    return Parties(together, slowest, wish, sees_queues, kind, kinds, trapped)


def _highest(group: NDArray, values: NDArray) -> NDArray:
    """For each person, the highest value in their group."""
    highest = np.zeros(group.max(initial=-1) + 1, values.dtype)
    highest[group] = values
    np.maximum.at(highest, group, values)
    return highest[group]


def _joint_lists(people: Population, group: NDArray) -> tuple[NDArray, NDArray]:
    """Like `Population.avoided` and `avoid`, with more rows for groups whose members differ."""
    mixed = _highest(group, people.avoid) != -_highest(group, -people.avoid)
    _, own = np.unique(group[mixed], return_inverse=True)
    joint = np.zeros((own.max(initial=-1) + 1, people.avoided.shape[1]), np.bool_)
    np.logical_or.at(joint, own, people.avoided[people.avoid[mixed]])
    joint, row = np.unique(joint, axis=0, return_inverse=True)
    avoid = people.avoid.copy()
    avoid[mixed] = len(people.avoided) + row.ravel()[own]
    return np.concatenate([people.avoided, joint]), avoid


def _trapped(
    navigation: Navigation, region: NDArray, avoided: NDArray, avoid: NDArray, wish: NDArray
) -> NDArray[np.bool_]:
    exits = navigation.plan.exits
    # Those who are assigned an exit that never opens take the nearest.
    lost = np.array([exit.opens_after(0) == np.inf for exit in exits] + [True] * 2)
    keys = avoid.astype(np.int64) * (len(exits) + 1) + np.where(lost[wish], 0, wish + 1)
    order, trapped = np.argsort(keys, kind="stable"), np.zeros(len(keys), np.bool_)
    for rows in np.split(order, np.flatnonzero(np.diff(keys[order])) + 1) if len(keys) else ():
        row, exit = divmod(int(keys[rows[0]]), len(exits) + 1)
        reached = leads_out(navigation, open_ways(navigation, avoided[row]), exit - 1)
        trapped[rows] = (region[rows] < 0) | ~reached[region[rows]]
    return trapped
