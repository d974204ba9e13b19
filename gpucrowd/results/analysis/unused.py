"""Finds the doors, stairs and exits that a scene's settings left unused while people queued."""

from typing import TYPE_CHECKING, Any

import numpy as np

from gpucrowd.forecast import LONG_WAIT
from gpucrowd.model import Model
from gpucrowd.results.recording.result import Result
from gpucrowd.results.recording.setup import Setup
from gpucrowd.scene import Scene
from gpucrowd.scene.spec import Grouping, PassMarks, Profile, Settings

if TYPE_CHECKING:
    from gpucrowd.navigation import Navigation

MOST_UNUSED = 5  # A page or a terminal spells out this many unused ways, and counts the rest.


def unused_ways(result: Result, navigation: "Navigation | None" = None) -> list[dict[str, Any]]:
    """Returns the list `unused` of `report --json`.

    Pass the run's own `navigation` if it is at hand. Otherwise it is built again.
    """
    if result.waiting_time.max(initial=0) < LONG_WAIT or result.outcome.events is not None:
        return []
    from gpucrowd.forecast.unused import Observed, find_unused  # numba is slow to import
    from gpucrowd.navigation import Navigation

    setup = result.setup
    passages = np.full(setup.people.avoided.shape[1], np.nan)
    if result.outcome.passages is not None:
        passages[:] = result.outcome.passages
    passages[: len(setup.plan.exits)] = list(result.exits.values())
    observed = Observed(result.waiting_time, passages, result.status == "finished")
    found = find_unused(navigation or Navigation(recorded_scene(setup)), setup.people, observed)
    return [each.summary(setup.plan) for each in found]


def forecast_unused(scene: Scene) -> list[str]:
    """Returns the messages on unused ways that `check` forecasts, with no run.

    A study gives these, as it keeps too little of its runs to call `unused_ways`.
    """
    from gpucrowd.forecast.unused import find_unused
    from gpucrowd.navigation import Navigation
    from gpucrowd.pockets import pockets_of

    if any(scene.journeys):
        return []
    people = pockets_of(scene).place_people(scene.simulation.seed)
    return [each.message for each in find_unused(Navigation(scene), people)[:MOST_UNUSED]]


def recorded_scene(setup: Setup) -> Scene:
    """Returns a scene with only the plan, the model and the profiles that a run recorded.

    The scene is not loaded again, as this release may read an old scene file differently.
    """
    model = Model.model_validate(setup.parameters["model"])
    typed = setup.document.get("profiles", {})
    profiles = {name: Profile.model_validate(keys) for name, keys in typed.items()}
    tables = Grouping(), model, Settings(), PassMarks()
    return Scene(setup.name, setup.label, {}, {}, setup.plan, (), (), profiles, *tables, ())
