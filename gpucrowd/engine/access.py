"""Finds whether people can walk their journeys and then reach an exit or a refuge.

Queues and times play no part in this. A *room* is as navigation/reach.py defines it, and a set of
rooms is a boolean mask.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gpucrowd.navigation import Navigation
from gpucrowd.navigation.reach import Reach, open_ways
from gpucrowd.scene import Scene

Journey = Sequence[Sequence[int]]  # its stages, each with its alternatives, as in `Crowd.journey`
ANY_EXIT, A_REFUGE = -1, -2  # in place of an exit


class Aims(NamedTuple):
    """All that decides where people can go. Arrays are by person."""

    avoid: NDArray[np.integer]  # a row of `AccessCache.avoided`
    # 0 on foot. For a wheelchair, 1 plus how many of `AccessCache.gaps` are too narrow for it.
    gap: NDArray[np.integer]
    journey: NDArray[np.integer]  # an index into `AccessCache.journeys`; 0: no journey
    exit: NDArray[np.int32]  # as in `Population`


class Stop(NamedTuple):
    """An alternative of a stage that can be reached, and from which the journey can go on."""

    thing: int  # a door, a place or a refuge, numbered as in `Crowd.journey`
    rooms: NDArray[np.bool_]  # the rooms in which people may be after it


class Access:
    """Where people can go who avoid the same things. `width` is a wheelchair's, or 0 on foot."""

    def __init__(self, navigation: Navigation, avoided: NDArray[np.bool_], width: float) -> None:
        self._plan, self._ways = plan, ways = navigation.plan, navigation.ways
        steps = np.array([floor.stepped for floor in plan.floors]) if width else None
        usable = open_ways(plan, ways, navigation.terrain, avoided)
        self.reach, self.width = Reach(navigation.passages, usable, width, steps), width
        self.may_shelter = bool(plan.refuges) and bool(width or avoided.any())
        self._ends: dict[int, NDArray[np.bool_]] = {}

    def ending(self, exit: int) -> NDArray[np.bool_]:
        """The rooms from which one can get to this exit, ANY_EXIT or A_REFUGE."""
        if exit not in self._ends:
            ways = self._ways
            exits = (ways.exit >= 0) & (ways.area < 0) & ((ways.exit == exit) | (exit == ANY_EXIT))
            wanted = ways.area >= len(self._plan.places) if exit == A_REFUGE else exits
            self._ends[exit] = self.reach.before(wanted)
        return self._ends[exit]

    def starts(self, journey: Journey, last: NDArray[np.bool_]) -> list[NDArray[np.bool_]]:
        """For each stage, the rooms from which it and all later stages can be walked.

        The walk must end in one of the rooms `last`, which are also the list's last item.
        """
        found = [last]
        for stage in reversed(journey):
            found.insert(0, self.reach.before(self.ways_of(stage), found[0]))
        return found

    def stops(self, journey: Journey, last: NDArray[np.bool_], room: int) -> list[list[Stop]]:
        """The usable alternatives of each stage, for someone who starts in this room.

        A stage that has none is empty, and ends the list.
        """
        here, stages = self.reach.onward(np.arange(self.reach.rooms) == room), []
        for stage, then in zip(journey, self.starts(journey, last)[1:], strict=True):
            stops = (Stop(k, self.reach.beyond(self.ways_of([k]), here) & then) for k in stage)
            stages.append([stop for stop in stops if stop.rooms.any()])
            if not stages[-1]:
                break
            here = self.reach.onward(np.any([stop.rooms for stop in stages[-1]], axis=0))
        return stages

    def sheltering(self, refuge: int) -> NDArray[np.bool_]:
        """The rooms from which one can get to this refuge."""
        return self.reach.before(self._ways.area == len(self._plan.places) + refuge)

    def ways_of(self, things: Sequence[int]) -> NDArray[np.bool_]:
        """A mask of the ways that belong to these doors, places and refuges."""
        doors, exits = len(self._plan.doors), len(self._plan.exits)
        gates = np.isin(self._ways.gate, [exits + each for each in things if each < doors])
        return gates | np.isin(self._ways.area, [each - doors for each in things if each >= doors])


class AccessCache:
    """Makes each `Access` once. Calling it with the aims and a person returns that person's.

    `triangle` is the triangle in which each person starts, or -1. `avoided` has a row for each list
    of things to avoid.
    """

    def __init__(
        self, scene: Scene, navigation: Navigation, avoided: NDArray[np.bool_], triangle: NDArray
    ) -> None:
        self.navigation, self.avoided, self.triangle = navigation, avoided, triangle
        self.room, self.gaps = (
            navigation.passages.room[triangle],
            np.unique(navigation.passages.clear),
        )
        stated = scene.journeys
        number = {journey: k for k, journey in enumerate(dict.fromkeys([(), *stated]))}
        self.journeys: list[Journey] = list(number)
        self.of_crowd = np.array([number[journey] for journey in stated], np.int32)
        self._known: dict[tuple[int, int], Access] = {}

    def __call__(self, aims: Aims, person: int) -> Access:
        key = avoid, gap = int(aims.avoid[person]), int(aims.gap[person])
        if key not in self._known:
            width = max(float(np.append(self.gaps, np.inf)[gap - 1]), 1e-6) if gap else 0.0
            self._known[key] = Access(self.navigation, self.avoided[avoid], width)
        return self._known[key]

    def usable_exit(self, wish: NDArray) -> NDArray[np.int32]:
        """Each person's assigned exit, or ANY_EXIT if they have none or it never opens."""
        lost = [exit.opens_after(0) == np.inf for exit in self.navigation.plan.exits] + [True] * 2
        return np.where(np.array(lost)[wish], ANY_EXIT, wish).astype(np.int32)
