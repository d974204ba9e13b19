"""Resolves the names in `[phases]`, the tables of a phased evacuation, to floors and crowds."""

from collections.abc import Sequence

from gpucrowd.scene.crowds import Crowd, Phases
from gpucrowd.scene.expansion import Expansion
from gpucrowd.scene.messages import Where, listed, plain, quoted, unknown
from gpucrowd.scene.plan import Plan


def resolve_phases(
    expansion: Expansion, plan: Plan, crowds: Sequence[Crowd], where: Where
) -> Phases:
    """Returns each floor's and each crowd's start time. `crowds` ends with the sources."""
    phases = Phases()
    if not expansion.spec.phases:
        return phases
    floors = {floor.name: index for index, floor in enumerate(plan.floors)}
    names, numbers = _crowd_names(expansion)
    taken: dict[tuple[str, int], str] = {}
    for title, phase in expansion.spec.phases.items():
        key = "levels" if phase.levels else "crowds"
        here = where.key(f"phases.{plain(title)}.{key}")
        if phase.levels:
            times = phases.of_floor
            members = {
                floors[name]: name for name in expansion.level_names.select(phase.levels, here)
            }
        else:
            times, members = phases.of_crowd, {}
            for name in phase.crowds or ():
                if name not in numbers:
                    raise here.error(unknown("crowd or source", name, numbers))
                members |= {number: names[number] for number in numbers[name]}
        for number, name in members.items():
            if (other := taken.setdefault((key, number), title)) != title:
                raise here.error(f"{quoted(name)} is already in the phase {quoted(other)}")
            times[number] = phase.starts_at
    # A storey that was forgotten would set off at once, and the building would clear too soon.
    typed = (
        expansion.generated_from["levels"].get(e.name, [e.name]) for e in expansion.spec.levels
    )
    storeys = {floors[name] for names in typed for name in names}
    if left_out := [quoted(plan.floors[i].name) for i in _floors_left_out(phases, crowds, storeys)]:
        where.key("phases").note(f"none holds {listed(left_out)}, so delays there count from 0 s")
    if phases.of_floor and any(c.journey for k, c in enumerate(crowds) if k not in phases.of_crowd):
        where.key("phases").note(
            "people on a journey have the phase of the level where they start, wherever they are "
            "later; to give them another, name their crowds in it"
        )
    return phases


def _crowd_names(expansion: Expansion) -> tuple[list[str], dict[str, list[int]]]:
    """Returns the names of the crowds and sources, and the indices that each name stands for.

    The name of a table with `levels` stands for all its copies.
    """
    names: list[str] = []
    numbers: dict[str, list[int]] = {}
    for key in "crowds", "sources":
        typed_name = {
            copy: name for name, copies in expansion.generated_from[key].items() for copy in copies
        }
        for item in expansion.items[key]:
            for name in dict.fromkeys([item.name, typed_name.get(item.name, item.name)]):
                numbers.setdefault(name, []).append(len(names))
            names.append(item.name)
    return names, numbers


def _floors_left_out(phases: Phases, crowds: Sequence[Crowd], storeys: set[int]) -> list[int]:
    """The floors on which people who are in no phase may start.

    People from a file may be on any storey.
    """
    occupied: set[int] = set()
    for number, crowd in enumerate(crowds):
        if number not in phases.of_crowd:
            occupied |= storeys if crowd.floor is None else {crowd.floor}
    return sorted(occupied - phases.of_floor.keys())
