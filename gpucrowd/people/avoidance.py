"""The exits, doors and floors that each person avoids.

A person avoids whatever their crowd or their profile lists. Few such lists are distinct, so each is
stored once, as a row of `Population.avoided`.
"""

import numpy as np
from numpy.typing import NDArray

from gpucrowd.errors import InputError
from gpucrowd.people.cohort import Cohort
from gpucrowd.people.population import Population
from gpucrowd.people.profiles import ResolvedProfile, mix_of
from gpucrowd.people.table import TextTable
from gpucrowd.scene.avoid import AvoidIndex
from gpucrowd.scene.messages import quoted
from gpucrowd.scene.plan import Plan


class Avoidance:
    """Numbers the distinct avoid lists of a population. List 0 is the empty one."""

    def __init__(self, plan: Plan, profiles: dict[str, ResolvedProfile]) -> None:
        self._plan, self._profiles, self._avoidable = plan, profiles, AvoidIndex(plan)
        self._avoided_by_profile = [
            self._avoidable.named(profile.avoid)
            | (self._avoidable.stepped if profile.wheelchair else frozenset())
            for profile in profiles.values()
        ]
        self._lists: dict[frozenset[int], int] = {frozenset(): 0}

    def number(self, cohort: Cohort, chosen: NDArray[np.intp]) -> NDArray[np.int32]:
        """The number of each person's avoid list. `chosen` holds the index of their profile."""
        own = self._avoidable.named(cohort.crowd.spec.avoid or ())
        numbers = np.zeros(len(self._avoided_by_profile), np.int32)
        for profile in np.flatnonzero(np.bincount(chosen)):
            avoided = own | self._avoided_by_profile[profile]
            numbers[profile] = self._lists.setdefault(avoided, len(self._lists))
        return numbers[chosen]

    def table(self) -> NDArray[np.bool_]:
        """`Population.avoided`, for the lists numbered so far."""
        avoided = np.zeros((len(self._lists), self._avoidable.count), bool)
        for columns, number in self._lists.items():
            avoided[number, list(columns)] = True
        return avoided

    def check_generated(self, cohort: Cohort) -> None:
        """Refuse an assigned exit that a profile of the mix avoids, even if no one draws it."""
        exit = cohort.crowd.exit
        for profile, share in zip(*mix_of(cohort.crowd, self._profiles), strict=True):
            if share and exit in self._avoided_by_profile[profile]:
                raise InputError(
                    f"{cohort.crowd.where}: it is assigned the exit "
                    f"{quoted(self._plan.exits[exit].name)}, which its profile "
                    f"{quoted(list(self._profiles)[profile])} avoids"
                )


def check_file_exits(plan: Plan, people: Population, cohort: Cohort, table: TextTable) -> None:
    """Refuse a person from a file who avoids their assigned exit, or that of their given group."""
    own, given = people.exit[cohort.rows], people.group[cohort.rows]
    leader = np.where(given >= 0, given - cohort.rows.start, np.arange(cohort.count))
    shared = np.full(cohort.count, -1)
    np.maximum.at(shared, leader, own)
    exits = shared[leader]
    clash = (exits >= 0) & people.avoided[people.avoid[cohort.rows], exits]
    if clash.any():
        row = int(clash.argmax())
        who, exit = quoted(table.columns["id"][row]), quoted(plan.exits[exits[row]].name)
        whom = "they are" if own[row] >= 0 else "their group is"
        raise table.error(
            row, f"{who} avoids the exit {exit}, by their crowd or profile, but {whom} assigned it"
        )
