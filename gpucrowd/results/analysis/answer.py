"""Words the sentences at the top of a run's report, from the run's figures."""

import math
from collections.abc import Mapping
from typing import Any

from gpucrowd.engine.constants import LEAST_QUEUE
from gpucrowd.engine.outcome import CONGESTED_DENSITY
from gpucrowd.results.analysis.caveats import people, why_inside
from gpucrowd.results.analysis.clearance import FROM_ALARM, clearing_keys
from gpucrowd.results.analysis.companions import TOGETHER
from gpucrowd.results.analysis.congestion import SIGNIFICANT_SHARE, significant
from gpucrowd.results.analysis.units import FIGURES, amount, area, seconds_and_minutes
from gpucrowd.results.analysis.verdict import ended_before_alarm, judged_figure
from gpucrowd.results.analysis.wording import joined, named
from gpucrowd.scene.messages import counted

Figures = Mapping[str, Any]

# Openings whose use is within this share of the bottleneck's are named too, as widening the
# bottleneck alone may then gain little.
_SIMILAR_USE = 0.05
# The report doubts that a bottleneck sets the evacuation time if it was busy for less than this
# share of that time, and its queue had ended before this share had passed.
_EARLY = 0.7


def headline(figures: Figures) -> str:
    placed, sheltered = figures["placed"], figures["sheltered"]
    if figures["inside"]:
        return "This run is unfinished, so it has no evacuation time."
    if not placed:
        return "The scene has no people, so there is nothing to evacuate."
    who = f"All {placed:,} people are" if placed > 1 else "The one person is"
    where = "out or in a refuge" if sheltered else "out"
    if ended_before_alarm(figures):
        return f"{who} {where} before the alarm, so this run shows no evacuation."
    if figures["alarm_at"] is not None:
        return f"{who} {where} {seconds_and_minutes(figures['time_from_alarm'])} after the alarm."
    return f"{who} {where} after {seconds_and_minutes(figures['evacuation_time'])}."


def progress(figures: Figures) -> str:
    """Returns the sentences under the headline: who is still inside, or when most were out."""
    alarm, said = figures["alarm_at"], []
    if figures["inside"]:
        said.append(
            f"{figures['inside']:,} of {people(figures['placed'])} were still inside at "
            f"{figures['time']:,.1f} s: {why_inside(figures)}. Every figure here covers only the "
            "time until then."
        )
    suffix = "" if alarm is None else "_from_alarm"
    half, most = figures[f"time_50{suffix}"], figures[f"time_95{suffix}"]
    if half and figures["placed"] > 1:
        who = "Half" if alarm is None else "Half of those left at the alarm"
        where = "out or in a refuge" if figures["sheltered"] else "out"
        rest = "" if most is None else f", and 95% after {most:,.1f} s"
        said.append(f"{who} are {where} after {half:,.1f} s{rest}.")
    if last := last_cleared(figures):
        said.append(f"The last level to be clear of its own people is {last}.")
    if alarm is not None:
        said.append(
            f"The alarm is at {alarm:,.1f} s. Times in the tables count from the start of the run, "
            "unless they name the alarm."
        )
    return " ".join(said)


def last_cleared(figures: Figures) -> str | None:
    """Returns the name and time of the level that was clear last, in words.

    It is None unless several levels have people of their own and all of those levels are clear.
    """
    own, _, safe = keys = clearing_keys(figures["levels"])
    times = {name: each[safe] for name, each in figures["levels"].items() if each[own]}
    if len(times) < 2 or None in times.values():
        return None
    last = max(times, key=times.__getitem__)
    at = f"{times[last]:,.1f} s"
    return f"{named(last)}, " + (f"{at} after the alarm" if keys == FROM_ALARM else f"at {at}")


def verdict(figures: Figures) -> str:
    """Returns a sentence that gives the reason for the verdict."""
    if figures["verdict"] is None:
        return "The scene sets no limits to judge it by."
    if figures["verdict"] == "pass":
        return "This run keeps every limit that the scene sets."
    which = deciding_limits(figures)
    if figures["verdict"] == "fail":
        return f"This run breaks {which}."
    return f"This run ended before it could be held to {which}."


def deciding_limits(figures: Figures) -> str:
    """Names the limits whose verdict is that of the whole run or variant, with their values."""
    limits = [
        f"the {title_of(figures, key).lower()} ({amount(each['limit'], key)})"
        for key, each in figures["limits"].items()
        if each["verdict"] == figures["verdict"]
    ]
    return f"the limit{'s' * (len(limits) > 1)} on {joined(limits)}"


def title_of(figures: Figures, limit: str) -> str:
    """Returns the title of the figure that this key of `[limits]` applies to."""
    return FIGURES[judged_figure(figures, limit)][0]


def place(opening: Figures, several_levels: bool) -> str:
    """Returns words by which a reader can find an opening on the plan."""
    level = f" on {named(opening['level'])}" * several_levels
    if opening["name"] is None:
        return f"the gap at ({opening['x']:.1f}, {opening['y']:.1f}){level}"
    on_a_level = opening["kind"] in ("exit", "door", "zone")
    return f"the {opening['kind']} {named(opening['name'])}{level * on_a_level}"


def bottleneck(figures: Figures) -> tuple[str, str]:
    """Returns a sentence on where the bottleneck is, and some more on what happened there."""
    worst, several = figures["bottleneck"], len(figures["levels"]) > 1
    if figures["openings"] is None:
        return "The bottleneck is not known.", (
            "This run file predates the measures at doors, stairs and levels, and of the levels of "
            "service. Run the scene again to get them."
        )
    if figures["status"] == "stalled":
        return "The bottleneck is not known.", "The run stalled: see where people are still inside."
    if worst is None:
        return f"There is no bottleneck{_so_far(figures)}.", "No opening had a standing queue."
    said = f"{_use(worst, figures)} {_queue(worst)}"
    alarm, ended = figures["alarm_at"] or 0, worst["queue_ended_at"]
    early = not figures["inside"] and ended - alarm < _EARLY * (figures["evacuation_time"] - alarm)
    if early and worst["use"] < _EARLY:
        said += (
            f" After {ended:,.0f} s, long before the last person was out, fewer than {LEAST_QUEUE} "
            "waited there. So it may not be what sets the evacuation time."
        )
    alike = [
        each
        for each in figures["openings"]
        if each != worst and math.isclose(each["use"], worst["use"], rel_tol=_SIMILAR_USE)
    ]
    if len(alike) > 4:
        said += f" The use is about as high at {len(alike):,} other openings."
    elif alike:
        places = joined([place(each, several) for each in alike])
        said += f" The use is about as high at {places}."
    return f"The bottleneck{_so_far(figures)} is {place(worst, several)}.", said


def _use(opening: Figures, figures: Figures) -> str:
    period = "the time that was simulated" if figures["inside"] else "the evacuation"
    share, count = f"{opening['use']:.0%} of {period}", opening["count"]
    if opening["kind"] == "zone":
        return "People walk slowly there."
    if opening["kind"] == "lift":
        return f"{people(count)} took it, and it was awaited for {share}."
    passed = (
        f"It was passed {count:,} times"
        if count > figures["placed"]
        else f"{people(count)} passed it"
    )
    said = f"It is {opening['width']:.2f} m wide"
    if (opening["opens_at"] or 0) > (figures["alarm_at"] or 0):
        said += f", and opens only at {opening['opens_at']:,.0f} s"
        return f"{said}. {passed}, and it was shut or busy for {share}."
    return f"{said}. {passed}, which kept it busy for {share}."


def findings(figures: Figures) -> list[tuple[str, str]]:
    """Returns the bottleneck, the worst queue and the congestion, each as a heading and details."""
    found, other = [bottleneck(figures)], figures["most_waiting"]
    if other and other != figures["bottleneck"]:
        where = place(other, len(figures["levels"]) > 1)
        found.append((f"People lose most time at {where}.", _queue(other)))
    return [*found, congestion(figures)] if figures["placed"] else []


def _so_far(figures: Figures) -> str:
    return " so far" * bool(figures["inside"])


def _queue(opening: Figures) -> str:
    return (
        f"Up to {opening['longest_queue']:,} queued there at once, and there was a queue for "
        f"{opening['queue_time']:,.0f} s."
    )


def congestion(figures: Figures) -> tuple[str, str]:
    """Returns a sentence on whether congestion is significant, and some more on where it is."""
    levels, peak = figures["levels"], f"{figures['peak_density']:.1f} people/m²"
    if not figures["congested_area"]:
        return f"There is no significant congestion{_so_far(figures)}.", (
            f"Nowhere was the density above {CONGESTED_DENSITY:g} people/m² for more than "
            f"{SIGNIFICANT_SHARE:.0%} of the time. Its peak was {peak}."
        )
    worst = max(levels, key=lambda name: levels[name]["congested_time"])
    where = f", on {named(worst)}," * (len(levels) > 1)
    lasted = f"{levels[worst]['congested_time']:,.0f} s"
    if not figures["alarm_at"]:
        lasted += f", or {figures['congested_share']:.0%} of the time"
    unjudged = figures["verdict"] and "congested_share" not in figures["limits"]
    return "There is significant congestion.", (
        f"On {area(figures['congested_area'])} the density was {significant([figures])}. At the "
        f"worst spot{where} it was so for {lasted}. The peak density "
        f"was {peak}."
        + " The scene sets no limit on congestion, so the verdict leaves it out."
        * bool(unjudged)
    )


def companions(figures: Figures) -> str:
    """Returns sentences on how many groups stayed together."""
    done = figures["companions"]
    ended = done["groups"] - done["unfinished"]
    said = f"{people(done['people'])} walk in {counted(done['groups'], 'group')}."
    if done["unfinished"]:
        said += f" Of these groups, {done['unfinished']:,} still had someone inside."
    if ended:
        said += (
            f" Of {'the others' if done['unfinished'] else 'these groups'}, {done['together']:,} "
            f"({done['together'] / ended:.1%}) stayed together: they took the same way out, within "
            f"{TOGETHER:g} s of one another."
        )
    if parted := ended - done["same_exit"]:
        said += f" Members took different exits or refuges in {counted(parted, 'group')}."
    return said
