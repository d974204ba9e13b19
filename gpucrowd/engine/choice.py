"""Which exit each person aims for. A group decides together."""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from gpucrowd.engine.queues import Queue
from gpucrowd.navigation.navigation import Routes
from gpucrowd.people.population import QUICKEST, Population
from gpucrowd.scene.plan import Plan

NOT_YET_OPEN = 1e5  # added to the way to an exit that opens later, so that any open one beats it
REVIEW_SHARE = 0.15  # of the groups at each review; if all looked at once, all would switch
SAME_WAY = 0.9  # the cosine between two routes' directions
GAIN_SECONDS, GAIN_SHARE = 5.0, 0.15  # a switch must save both this much and this share
RESOLVE_SECONDS = 30.0  # a group stands by a switch for this long


class ExitChoice:
    """`persons` are indices; `nodes` their route nodes, or -1; `distance` is Routes.distance."""

    def __init__(self, plan: Plan, people: Population, group: NDArray[np.int32]) -> None:
        self._exits, self._speed, self._group = plan.exits, people.speed, group
        groups = int(group.max(initial=-1)) + 1
        assigned = np.full(groups, -1, np.int32)
        np.maximum.at(assigned, group, people.exit)
        self.assigned = assigned[group]
        flexible = np.bincount(group, people.exit == QUICKEST, groups) > 0
        self._flexible = flexible[group] & (self.assigned < 0)
        self.reviews = len(plan.exits) > 1 and bool(self._flexible.any())
        self.target = np.full(len(group), -1, np.int32)
        self.switched = np.full(groups, -math.inf)

    def choose(self, time: float, persons: NDArray, nodes: NDArray, distance: NDArray) -> None:
        """The assigned exit while it can still be used, or else the nearest, open ones first.

        Whoever has none left keeps their target.
        """
        kept = np.where(self._flexible[persons], self.target[persons], -1)

        def cost(exit: int) -> NDArray:
            wait = self._exits[exit].opens_after(time) - time
            way = way_to(distance, exit, nodes) + np.float32(wait and NOT_YET_OPEN + wait)
            bound = (self.assigned[persons] == exit) & np.isfinite(way)
            return np.where(bound, 0, np.where((kept == exit) & (wait == 0), way / 2, way))

        together = self._cheapest(cost, self._group[persons])
        if (together < 0).any():  # no one exit serves the whole group
            alone = self._cheapest(cost, np.arange(len(persons)))
            together = np.where(together < 0, alone, together)
        self.target[persons] = np.where(together < 0, self.target[persons], together)

    def review(
        self,
        time: float,
        persons: NDArray,
        nodes: NDArray,
        progress: NDArray,
        routes: Routes,
        random: np.random.Generator,
    ) -> None:
        """Some of those who want the quickest exit weigh the walk against the queue."""
        target = self.target[persons]
        own_way = way_to(routes.distance, target, nodes)
        queues = [
            Queue(exit, time, own_way[target == number], progress[target == number])
            for number, exit in enumerate(self._exits)
        ]
        looking = random.random(len(self.switched)) < REVIEW_SHARE
        looking &= time >= self.switched + RESOLVE_SECONDS
        chosen = self._flexible[persons] & looking[self._group[persons]]
        persons, nodes, target = persons[chosen], nodes[chosen], target[chosen]
        own_way, speed = own_way[chosen], self._speed[persons]
        heading = routes.direction[target, nodes] / 127
        held_up = np.zeros(len(persons))
        for exit, queue in enumerate(queues):
            own = (target == exit) & np.isfinite(own_way) & math.isfinite(queue.shut_for)
            held_up[own] = queue.seconds(own_way[own], speed[own]) - own_way[own] / speed[own]

        def seconds(exit: int) -> NDArray:
            needed = queues[exit].seconds(way_to(routes.distance, exit, nodes), speed)
            # A route that sets out the same way is taken to lead through the same queue.
            alike = (heading * routes.direction[exit, nodes]).sum(axis=1) > 127 * SAME_WAY
            other = (needed + alike * held_up) / (1 - GAIN_SHARE) + GAIN_SECONDS
            return np.where(target == exit, needed, other)

        best = self._cheapest(seconds, self._group[persons])
        switching = (best >= 0) & (best != target)
        self.target[persons[switching]] = best[switching]
        self.switched[self._group[persons[switching]]] = time

    def _cheapest(self, cost: Callable[[int], NDArray], party: NDArray) -> NDArray:
        """For each person, the exit that costs their party least; -1 if all cost inf."""
        parties = int(party.max(initial=-1)) + 1
        best, least = np.full(parties, -1, np.int32), np.full(parties, np.inf)
        for exit in range(len(self._exits)):
            summed = np.bincount(party, cost(exit), parties)
            best[summed < least] = exit
            least = np.minimum(least, summed)
        return best[party]


def way_to(distance: NDArray, exit: int | NDArray, nodes: NDArray) -> NDArray[np.float32]:
    """The length of the route from each node; inf where there is none."""
    return np.where(nodes < 0, np.float32(np.inf), distance[exit, nodes].astype(np.float32))
