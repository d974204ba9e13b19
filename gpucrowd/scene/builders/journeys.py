"""Resolves the names in a crowd's `journey` to doors and places."""

from collections.abc import Mapping, Sequence

from gpucrowd import limits
from gpucrowd.limits import check_limit
from gpucrowd.scene.messages import Where, listed, quoted, unknown
from gpucrowd.scene.plan import Plan

Journey = tuple[tuple[int, ...], ...]
GeneratedNames = Mapping[str, Mapping[str, Sequence[str]]]  # as `Expansion.generated_from`


class JourneyResolver:
    """Numbers a plan's doors and then its places, as `Crowd.journey` does."""

    def __init__(self, plan: Plan, generated_from: GeneratedNames, where: Where) -> None:
        self._plan = plan
        doors = _numbers(
            [(door.name, door.part_of) for door in plan.doors], generated_from["doors"], 0
        )
        places = [(place.name, None) for place in plan.places]
        self._named = _numbers(places, generated_from["places"], len(plan.doors))
        if shared := sorted(doors.keys() & self._named.keys()):
            raise where.key("place", shared[0]).error(
                "a door has this name too, and a journey could not tell them apart"
            )
        self._named |= doors
        self._hints = _hints(plan, generated_from)
        self._known: dict[str, Journey] = {}  # a cache for the copies of a repeated crowd

    def resolve(
        self, stages: Sequence[str | Sequence[str]], avoided: frozenset[int], where: Where
    ) -> Journey:
        """Returns the alternatives of each stage, and refuses a stage that the crowd avoids wholly.

        `avoided` holds what the crowd avoids, as `AvoidIndex` numbers it.
        """
        check_limit(where.key("journey").text, len(stages), limits.MAX_STAGES, "stages")
        if (journey := self._known.get(key := repr(stages))) is None:
            journey = self._known[key] = tuple(
                self._stage(stage, where.key(f"journey[{k}]")) for k, stage in enumerate(stages)
            )
        doors, first = self._plan.doors, len(self._plan.exits)
        for k, stage in enumerate(journey):
            if all(each < len(doors) and first + each in avoided for each in stage):
                names = listed([quoted(doors[each].name) for each in stage])
                raise where.key(f"journey[{k}]").error(
                    f"it leads through {names}, which the crowd also avoids"
                )
        return journey

    def _stage(self, stage: str | Sequence[str], where: Where) -> tuple[int, ...]:
        if not stage:
            raise where.error("an inner list means any one of its names, and this one has none")
        numbers: dict[int, None] = {}
        for name in dict.fromkeys([stage] if isinstance(stage, str) else stage):
            if name in self._named:
                numbers |= dict.fromkeys(self._named[name])
            elif name in self._hints:
                raise where.error(f"{quoted(name)} is {self._hints[name]}")
            else:
                raise where.error(unknown("door or place", name, self._named))
        check_limit(where.text, len(numbers), limits.MAX_ALTERNATIVES, "alternatives")
        return tuple(numbers)


def _numbers(
    items: Sequence[tuple[str, str | None]], generated_from: Mapping[str, Sequence[str]], first: int
) -> dict[str, list[int]]:
    """Maps each name to the numbers of the items that it stands for, counting from `first`.

    Each item is a pair: its own name, and a name that it shares with other items or None.
    """
    typed_name = {copy: name for name, copies in generated_from.items() for copy in copies}
    numbers: dict[str, list[int]] = {}
    for number, (own, shared) in enumerate(items, first):
        for name in dict.fromkeys(filter(None, (own, shared, typed_name.get(own)))):
            numbers.setdefault(name, []).append(number)
    return numbers


def _hints(plan: Plan, generated_from: GeneratedNames) -> dict[str, str]:
    """For each name that cannot be a stage, says what it is and what to do instead."""
    level = "a level; to send people there, draw one of [[places]] on it"
    flight = "a flight, which people choose for themselves; name a door or a place beyond it"
    lift = "a lift, which people choose for themselves; name a door or a place beyond it"
    refuge = "a refuge; those who have no way to an exit go to one by themselves"
    way_out = "an exit, which follows every journey; assign it with the key exit, as in exit = "
    hints = dict.fromkeys(generated_from["levels"], level) | dict.fromkeys(
        generated_from["stairs"], flight
    )
    for floor in plan.floors:
        hints[floor.name] = lift if floor.is_car else flight if floor.is_flight else level
    hints |= dict.fromkeys(
        [*generated_from["refuges"], *(each.name for each in plan.refuges)], refuge
    )
    hints |= {name: way_out + quoted(copies[0]) for name, copies in generated_from["exits"].items()}
    for gate in plan.exits:
        hints |= {name: way_out + quoted(name) for name in (gate.name, gate.part_of) if name}
    return hints
