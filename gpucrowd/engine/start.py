"""Finds where people come onto the plan, and refuses a run in which someone has no way out."""

import numpy as np
from numpy.typing import NDArray

from gpucrowd.engine.parties import Parties
from gpucrowd.engine.trapped import why_trapped
from gpucrowd.errors import InputError
from gpucrowd.navigation import Navigation
from gpucrowd.navigation.records import CLEARANCE
from gpucrowd.people.population import Population
from gpucrowd.scene import Scene

_GOLDEN_ANGLE = np.pi * (3 - np.sqrt(5))
_NAMED = 5  # an error names at most this many people


def starting_points(people: Population, navigation: Navigation) -> tuple[NDArray, NDArray]:
    """People's positions, moved off the walls and off one another.

    Those who coincide are set a few millimetres apart, since a force needs a direction.
    """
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


def refuse_trapped(scene: Scene, people: Population, parties: Parties) -> None:
    """Raises an InputError that names those who cannot walk their journey or reach safety."""
    trapped = np.flatnonzero(parties.trapped)
    if not len(trapped):
        return
    plan, crowds = scene.plan, (*scene.crowds, *scene.sources)
    rows, cause = next(why_trapped(people, parties, trapped), (trapped, None))
    where = crowds[people.crowd[rows[0]]].where

    def named(person: int) -> str:
        place = plan.place(people.floor[person], people.x[person], people.y[person])
        exit = parties.wish[person]
        goal = f' for "{plan.exits[exit].name}"' if exit >= 0 else ""
        return f"id {people.id[person]} at {place}{goal}"

    listed = ", ".join(map(named, rows[:_NAMED]))
    listed += f" and {len(rows) - _NAMED:,} more" * (len(rows) > _NAMED)
    if cause:
        raise InputError(f"{where}: {listed}: {cause}. `gpucrowd check` draws where")
    who = "1 person has" if len(rows) == 1 else f"{len(rows):,} people have"
    or_choice = ", or the ways that they avoid" if people.avoid[rows].any() else ""
    raise InputError(
        f"{where}: {who} no way out: {listed}. Walls, gaps under "
        f"{2 * scene.model.radius_min:.2f} m or gates that never open cut them off{or_choice}; "
        "`gpucrowd check` draws where"
    )
