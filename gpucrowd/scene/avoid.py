"""The exits, doors, flights and lifts that people can avoid, found by the names in `avoid`."""

import math
from collections.abc import Iterable

from gpucrowd.scene.messages import Where, quoted, unknown
from gpucrowd.scene.plan import Plan

AVOID_KEYWORDS = ("stairs", "escalators", "lifts")  # each word stands for all of its kind


class AvoidIndex:
    """Numbers all that can be avoided, as the columns of `Population.avoided` do.

    The exits come first, then the doors, and then the floors.
    """

    def __init__(self, plan: Plan) -> None:
        gates = [*plan.exits, *plan.doors]
        self.count = len(gates) + len(plan.floors)
        self._levels = {floor.name for floor in plan.floors if not floor.is_flight}
        # Stairs, escalators and raked levels: all that a wheelchair cannot go on.
        self.stepped = frozenset(k for k, f in enumerate(plan.floors, len(gates)) if f.stepped)
        self._named: dict[str, list[int]] = {word: [] for word in AVOID_KEYWORDS}
        for number, gate in enumerate(gates):
            for name in filter(None, (gate.name, gate.part_of)):
                self._named.setdefault(name, []).append(number)
        for number, floor in enumerate(plan.floors, len(gates)):
            if floor.is_flight:
                self._named.setdefault(floor.name, []).append(number)
                if floor.is_car:
                    self._named["lifts"].append(number)
                if floor.belt:
                    self._named["escalators"].append(number)
                # An escalator that will stop counts as stairs, since it could stop under someone
                # who cannot take stairs.
                if floor.stepped and (not floor.belt or floor.stops_at < math.inf):
                    self._named["stairs"].append(number)

    def check(self, names: Iterable[str], where: Where) -> None:
        """Refuses a name that is no exit, door, flight, lift or keyword."""
        for name in names:
            if name in self._named:
                continue
            if name in self._levels:
                raise where.error(
                    f"{quoted(name)} is a level, and people may have to start on it or cross it; "
                    "avoid the flights that lead there, or its doors and exits"
                )
            raise where.error(unknown("exit, door, flight or lift", name, self._named))

    def named(self, names: Iterable[str]) -> frozenset[int]:
        """The numbers of everything that these names stand for."""
        return frozenset(number for name in names for number in self._named[name])
