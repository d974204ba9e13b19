"""Lists the known limitations of the model that bear on a scene, for its report.

docs/validation.md has the evidence for them. Warnings about one run's events are in `caveats.py`.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from gpucrowd.engine.outcome import CONGESTED_DENSITY
from gpucrowd.results.analysis.assumptions.building import (
    flight_ends,
    height_of,
    is_stair,
    slope_of,
)
from gpucrowd.results.analysis.assumptions.parameters import departures
from gpucrowd.results.analysis.assumptions.people import Crowd, Entry
from gpucrowd.results.analysis.caveats import riders
from gpucrowd.results.analysis.floor_plan import LANDING
from gpucrowd.scene.plan import Plan

Runs = Sequence[Mapping[str, Any]]  # the figures of each

_SHORT_RISE = 2.2  # m, or about 12 steps

_PRESETS = {
    "measured": "“measured” is not conservative. It matches young, alert people in a laboratory, "
    "who pass a door at nearly twice the flow that guidelines assume. For a sign-off, use the "
    "preset “design”",
    "design": "“design” holds doors to the flows that guidelines assume, which are lower than "
    "those of experiments. It is no model of a real crowd's density: its queues are too thin at "
    "a door, and its opposing and crossing streams hinder each other too much",
    "helbing": "“helbing” is for comparison only, and matches no experiment. Its bodies are too "
    "large for a dense crowd, and jam at narrow doors",
}


def model_limitations(
    plan: Plan, model: dict[str, Any], crowds: list[Crowd], runs: Runs
) -> Iterator[Entry]:
    yield (
        "No fire or smoke",
        "Nobody is slowed, turned back or harmed by fire or smoke, and nobody falls or panics. The "
        "report says how long people need, and not how long they have",
    )
    yield "The preset", _PRESETS[model["preset"]]
    if departures(model):
        yield "Changed parameters", "The validation covers the presets only as they are released"
    yield from _about_people(crowds, runs)
    yield from _about_the_building(plan, model["preset"])
    if any(map(riders, runs)):
        yield (
            "Lifts",
            "A lift never fails, and fetches people from one level on each trip. Whether it may be "
            "used in an evacuation is not judged",
        )
    if any(run["sheltered"] for run in runs):
        yield "Refuges", "Nobody is rescued from a refuge, and the times leave that rescue out"
    if any(run["peak_density"] > CONGESTED_DENSITY for run in runs):
        yield (
            "Dense crowds",
            "No door clogs under pressure, as a real one can, and a density is no measure of injury"
            + ". A queue is too dense 1 to 2 m from its door" * (model["preset"] == "measured"),
        )
    if any(run["backend"] == "cuda" for run in runs):
        yield (
            "The GPU",
            "The CUDA back end was used. It is tested against the CPU's on an emulator, but the "
            "validation has not been run on a real GPU. Repeat a decisive run on the CPU",
        )


def _about_people(crowds: list[Crowd], runs: Runs) -> Iterator[Entry]:
    waits = [crowd["response"] or crowd["delay"] for crowd in crowds]
    if not any(longest for *_, longest in waits):
        yield (
            "No pre-movement",
            "Everyone sets off at once, so the times are for travel alone. The time to detect, to "
            "raise the alarm and to respond must be added",
        )
    else:
        yield (
            "Before setting off",
            "The times hold the scene's pre-movement times, and no other time for detection or "
            "the alarm. Those who still stand are easy to pass, perhaps too easy",
        )
    yield (
        "Finding the way",
        "People know the whole plan and see its queues, unless the scene says otherwise. They may "
        "share doors and stairs better than real people do. No experiment checks their choices",
    )
    if any(run["groups"] for run in runs):
        yield (
            "Groups",
            "Companions wait for one another faithfully, which no experiment checks. Large groups "
            "slow down too much in the open, and too little in a crowd",
        )
    if any(crowd["wheelchairs"] for crowd in crowds):
        yield "Wheelchairs", "A wheelchair is a disc, with no length or turning circle"
    if any(crowd["keys"].get("journey") for crowd in crowds):
        yield (
            "Crossing streams",
            "No experiment checks crossings. Two streams pass in very narrow places, where real "
            "ones may lock",
        )


def _about_the_building(plan: Plan, preset: str) -> Iterator[Entry]:
    flights = [floor for floor in plan.floors if floor.is_flight and not floor.is_car]
    stairs = {n: ends for n, ends in flight_ends(plan).items() if is_stair(plan.floors[n])}
    if stairs:
        text = (
            "Flows down stairs follow the SFPE Handbook, and one drill checks a whole building. No "
            "experiment checks stairs going up, and nobody tires"
        )
        if any(
            height_of(plan, upper) - height_of(plan, lower) <= _SHORT_RISE
            and all(plan.floors[end.level].area.area > LANDING for end in (lower, upper))
            for lower, upper in stairs.values()
        ):
            text += (
                ". A single short flight, as this plan has, passes more than the Handbook's flow"
            )
        if preset == "design":
            text += ". Where a floor joins a full stair, it gets too small a share of it"
        yield "Stairs", text
    if any(not floor.stepped and not floor.belt and slope_of(floor) > 1 for floor in flights):
        yield "Ramps", "Nobody is slower on a ramp than on the level, unless the scene says so"
    if any(floor.belt for floor in flights):
        yield (
            "Escalators",
            "They pass more people than is assumed in design. Everyone stands on them, and they do "
            "not stop when their far end is blocked",
        )
    if any(floor.stepped and not floor.is_flight for floor in plan.floors):
        yield "Raked tiers", "No experiment checks seat rows or the aisles between them"
    if any(gate.service is not None for gate in (*plan.exits, *plan.doors)):
        yield (
            "Service points",
            "Queues are orderly, and a turnstile keeps its service time after an alarm. The waits "
            "are checked against queueing theory, and not against an observed crowd",
        )
