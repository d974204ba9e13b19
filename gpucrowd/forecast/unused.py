"""Finds doors, stairs and exits that stay unused beside a queue, because of a setting.

The forecast for the scene as `given` is compared with a `free` one, in which everything is open,
nothing is avoided and everyone takes the quickest way out. An opening is reported if it is idle in
the first, and in the second saves much time for people who had to queue.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gpucrowd.forecast import LONG_WAIT
from gpucrowd.forecast.assignment import Forecast, Forecaster, Rules
from gpucrowd.forecast.openings import find_openings, opening_marked, opening_named
from gpucrowd.navigation import Navigation
from gpucrowd.people.population import NEAREST, QUICKEST, Population
from gpucrowd.scene import Plan
from gpucrowd.scene.marks import Mark

# An opening is idle if it takes at most IDLE_SHARE of the people that it takes in the free
# forecast. Up to UNUSED_SHARE, its message says that hardly anybody uses it.
IDLE_SHARE, UNUSED_SHARE = 0.5, 0.1
# An opening is reported only if it could take this many people, and this many members of the
# sample. With fewer, the difference between the forecasts may be due to chance.
FEWEST_PEOPLE = 10
# The last of those people must be out sooner by LEAST_SAVED seconds, and also by LEAST_SHARE_SAVED
# of their time.
LEAST_SAVED, LEAST_SHARE_SAVED = 30.0, 0.2

# For each cause, what the scene says and how to change it.
CAUSES = {
    "schedule": ("it is shut by its schedule", "change its opens_at or closes_at"),
    "late": ("it opens only when they have gone elsewhere", "change its opens_at"),
    "avoid": ("they avoid it", "take it out of `avoid` in their crowd or their profile"),
    "nearest": ('they keep to the nearest exit (exit = "nearest")', 'set exit = "quickest"'),
    "assigned": ("they are assigned another exit", 'set exit = "quickest"'),
    "route": ('they ignore queues (route = "shortest")', 'set route = "quickest"'),
}


class Observed(NamedTuple):
    """What a run adds to the forecast."""

    waiting_time: NDArray[np.float32]  # by person
    passages: NDArray[np.float64]  # by column of `Population.avoided`; NaN: not counted
    ended: bool  # nobody was still on their way


@dataclass(frozen=True)
class Unused:
    """An opening that is little used, with the causes and what using it would save."""

    what: str  # the words for the opening
    queue: str  # where people queue instead
    causes: tuple[str, ...]  # keys of CAUSES
    people: int  # how many people it could take
    share: float  # the share of those that it does take
    saved: float  # the share of their time that the last of them would save
    mark: Mark
    passed: int | None = None  # how many passed it, if a run counted them
    waited: float | None = None  # in a run: the longest wait of those people

    @property
    def message(self) -> str:
        if self.passed is None:
            use = "is little used" if self.share > UNUSED_SHARE else "is on hardly anybody's route"
            fact = f"{self.what} {use}"
        else:
            fact = f"{self.what} was used by {f'only {self.passed:,}' if self.passed else 'nobody'}"
        if self.waited is None:
            fact += f", while people will queue at {self.queue}"
        else:
            fact += f", while people bound for {self.queue} waited up to {self.waited:,.0f} s"
        reasons, remedies = zip(*(CAUSES[cause] for cause in self.causes), strict=True)
        return (
            f"{fact}: {', and '.join(reasons)}. By a rough estimate it could take "
            f"{self.people:,} people, and the last of them would be out {self.saved:.0%} "
            f"sooner. If they should use it, {', and '.join(dict.fromkeys(remedies))}"
        )

    def summary(self, plan: Plan) -> dict[str, Any]:
        level, x, y = self.mark.place(plan)
        place = {"level": level, "x": x, "y": y}
        return {"message": self.message, **place, "people": self.people, "causes": [*self.causes]}


def find_unused(
    navigation: Navigation, people: Population, observed: Observed | None = None
) -> list[Unused]:
    """The unused openings, with those that could take the most people first."""
    if len(people) < FEWEST_PEOPLE or navigation.ways.total < 2:
        return []
    plan = navigation.plan
    if plan.stay_areas or plan.service_points or navigation.terrain.escalators:
        return []  # the forecast does not model stays, services or escalators
    openings = find_openings(navigation)
    forecaster = Forecaster(navigation, openings, people)
    sample, rules, element = forecaster.sample, forecaster.rules, openings.element
    given = forecaster.forecast(rules)
    waits = given.wait if observed is None else observed.waiting_time[sample.person]
    if waits.max(initial=0) < LONG_WAIT:
        return []
    opened = rules._replace(
        avoid=np.zeros_like(rules.avoid),
        opens=np.zeros_like(rules.opens),
        closes=np.full_like(rules.closes, np.inf),
    )
    free = forecaster.forecast(
        opened._replace(
            exit=np.full_like(rules.exit, QUICKEST), shortest=np.zeros_like(rules.shortest)
        )
    )
    used, could_take = (sample.weight * each.passes.sum(axis=0) for each in (given, free))
    named, passed = element >= 0, np.full(len(element), np.nan)
    used[named] = np.bincount(element[named], used[named])[element[named]]
    if observed is not None:
        passed[named] = observed.passages[element[named]]
        used = np.where(np.isnan(passed), used, np.maximum(passed, used * (not observed.ended)))
    idle = (
        (named | openings.is_doorway)
        & (could_take >= FEWEST_PEOPLE)
        & (used <= IDLE_SHARE * could_take)
    )

    takers, candidates = free.passes.tocsc(), []
    for number in np.flatnonzero(idle).tolist():
        who = takers.indices[takers.indptr[number] : takers.indptr[number + 1]]
        who = who[np.isfinite(given.time[who])]
        closures = _closure_causes(rules, element[number], who, sample.start[who] + free.time[who])
        rank = not closures, not named[number], openings.capacity[number], -len(who)
        candidates.append((rank, number, who, closures))

    # An idle route has several openings in a row, and only one is reported: the one that is shut or
    # avoided, or else the narrowest that has a name.
    found, claimed, all_open = [], np.zeros(len(sample.person), np.bool_), None
    for _, number, who, causes in sorted(candidates, key=lambda each: each[:2]):
        if len(who) < FEWEST_PEOPLE or claimed[who].mean() > 0.5:
            continue
        before, after = given.time[who].max(), free.time[who].max()
        queues = who[given.queue[who] >= 0]
        if (
            not len(queues)
            or waits[who].max() < LONG_WAIT
            or before - after < max(LEAST_SAVED, LEAST_SHARE_SAVED * before)
        ):
            continue
        if all_open is None:
            all_open = forecaster.forecast(opened)
        if sample.weight * all_open.passes[:, [number]].sum() <= IDLE_SHARE * could_take[number]:
            is_exit = navigation.ways.exit[openings.way[number]] >= 0
            causes += _choice_causes(rules, all_open, free, who, named[number], is_exit)
        elif (
            not causes and 0 <= element[number] < len(rules.opens) and rules.opens[element[number]]
        ):
            causes = ("late",)
        queue = np.bincount(given.queue[queues], given.wait[queues]).argmax()
        if causes and queue != number:
            claimed[who] = True
            found.append(
                Unused(
                    what=opening_named(navigation, openings, number),
                    queue=opening_named(navigation, openings, int(queue)),
                    causes=causes,
                    people=int(float(f"{sample.weight * len(who):.2g}")),
                    share=used[number] / could_take[number],
                    saved=min(round(1 - after / before, 1), 0.9),
                    mark=opening_marked(navigation, openings, number),
                    passed=None if np.isnan(passed[number]) else int(passed[number]),
                    waited=None if observed is None else float(waits[who].max()),
                )
            )
    return sorted(found, key=lambda each: -each.people)


def _closure_causes(rules: Rules, element: int, who: NDArray, times: NDArray) -> tuple[str, ...]:
    """The causes that close a gate or a flight to most of `who`, who would pass it at `times`."""
    if element < 0 or not len(who):
        return ()
    holds = {"schedule": np.zeros(1, np.bool_), "avoid": rules.avoided[rules.avoid[who], element]}
    if element < len(rules.opens):
        opens, closes = rules.opens[element], rules.closes[element]
        early, late = times < opens, times >= closes
        holds["schedule"] = early | late if opens <= closes else early & late
    return tuple(cause for cause, each in holds.items() if each.mean() > 0.5)


def _choice_causes(
    rules: Rules, all_open: Forecast, free: Forecast, who: NDArray, named: bool, is_exit: bool
) -> tuple[str, ...]:
    """The settings of exit and route choice that keep people from an opening that is open.

    A cause counts if it holds for over a quarter of `who`. An unnamed gap between walls is not put
    down to their choice of exit, since the unused exit is then what should be reported.
    """
    elsewhere = (all_open.exit[who] != free.exit[who]) & named
    holds = {
        "nearest": elsewhere & (rules.exit[who] == NEAREST),
        "assigned": elsewhere & (rules.exit[who] >= 0),
        "route": rules.shortest[who] & (not is_exit),
    }
    if not named:
        holds["route"] &= all_open.exit[who] == free.exit[who]
    return tuple(cause for cause, each in holds.items() if each.mean() > 0.25)
