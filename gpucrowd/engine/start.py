"""Where people come onto the plan, and who would have no way off it."""

import numpy as np
from numpy.typing import NDArray

from gpucrowd.errors import InputError
from gpucrowd.navigation import Navigation
from gpucrowd.navigation.records import CLEARANCE
from gpucrowd.people.population import Population
from gpucrowd.scene import Scene

_GOLDEN_ANGLE = np.pi * (3 - np.sqrt(5))
_NAMED = 5


def starting_points(people: Population, navigation: Navigation) -> tuple[NDArray, NDArray]:
    """Off the walls, and a few millimetres apart where they coincide: a force needs a direction."""
    x, y = navigation.off_the_walls(people.floor, people.x, people.y)
    spot = np.column_stack([x, y]).view(np.int64).ravel()
    if np.diff(np.sort(spot)).all():  # a plain sort is many times as fast as the one below
        return x, y
    order = np.lexsort((spot, people.floor))
    repeated = (np.diff(spot[order]) == 0) & (np.diff(people.floor[order]) == 0)
    moved = order[1:][repeated]
    angle, away = _GOLDEN_ANGLE * np.arange(len(moved)), CLEARANCE / 8
    x[moved] += away * np.cos(angle)
    y[moved] += away * np.sin(angle)
    return x, y


def refuse_trapped(scene: Scene, people: Population, trapped: NDArray, assigned: NDArray) -> None:
    """Names those who have no route to an exit that opens, or none to their assigned one."""
    if not len(trapped):
        return
    plan, crowds = scene.plan, (*scene.crowds, *scene.sources)

    def named(person: int) -> str:
        place = plan.place(people.floor[person], people.x[person], people.y[person])
        goal = f' for "{plan.exits[assigned[person]].name}"' if assigned[person] >= 0 else ""
        return f"id {people.id[person]} at {place}{goal}"

    who = "1 person has" if len(trapped) == 1 else f"{len(trapped):,} people have"
    more = f" and {len(trapped) - _NAMED:,} more" if len(trapped) > _NAMED else ""
    or_choice = ", or the ways that they avoid" if people.avoid[trapped].any() else ""
    raise InputError(
        f"{crowds[people.crowd[trapped[0]]].where}: {who} no way out: "
        f"{', '.join(map(named, trapped[:_NAMED]))}{more}. Walls, gaps under "
        f"{2 * scene.model.radius_min:.2f} m or gates that never open cut them off{or_choice}; "
        "`gpucrowd check` draws where"
    )
