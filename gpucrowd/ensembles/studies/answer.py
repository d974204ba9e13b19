"""Words the sentences at the top of a study's report, from one of the summary's `variants`."""

from collections.abc import Mapping
from typing import Any

from gpucrowd.results.analysis.answer import deciding_limits, place
from gpucrowd.results.analysis.units import seconds_and_minutes
from gpucrowd.results.analysis.wording import joined, named
from gpucrowd.scene.messages import counted

Summary = Mapping[str, Any]

_MOST_BOTTLENECKS = 3


def runs_of(variant: Summary) -> int:
    return variant["finished"] + variant["unfinished"]


def has_several_levels(variant: Summary) -> bool:
    """Whether its openings lie on more than one level, so that a place's name needs its level."""
    places = [*(variant["openings"] or ()), *(variant["bottlenecks"] or ())]
    return len({each["level"] for each in places}) > 1


def times(variant: Summary) -> str:
    runs, centile = runs_of(variant), variant["centile_95"]["value"]
    sheltered = any(each["count"]["value"] for each in variant["refuges"].values())
    done = "everyone is out or in a refuge" if sheltered else "everyone is out"
    since = " of the alarm" * (variant["alarm_at"] is not None)
    most = f"In 95% of the runs {done} within {seconds_and_minutes(centile or 0)}{since}."
    if variant["unfinished"]:
        return (
            f"{variant['unfinished']:,} of {counted(runs, 'run')} ended with people inside, so "
            + ("there is no evacuation time." if centile is None else f"there is no mean. {most}")
        )
    if runs == 1:
        return f"In the one run {done} within {seconds_and_minutes(centile)}{since}."
    return f"{most} The mean is {variant['mean']['value']:,.1f} s."


def difference(variant: Summary) -> str:
    each = variant["difference"]
    if each is None or each["value"] is None or each["low"] is None:
        return ""
    if each["low"] <= 0 <= each["high"]:
        return f"These runs show no difference from {named(each['against'])}."
    way = "slower" if each["value"] > 0 else "faster"
    return f"That is {abs(each['value']):,.1f} s {way} than {named(each['against'])}."


def verdict(variant: Summary) -> str:
    """Returns a sentence that gives the reason for the variant's verdict."""
    which = deciding_limits(variant)
    return {
        None: "The scene sets no limits to judge it by.",
        "pass": f"The 95th centile keeps {which}.",
        "fail": f"The 95th centile breaks {which}.",
        "undecided": f"These runs cannot tell whether the 95th centile keeps {which}.",
    }[variant["verdict"]]


def bottleneck(variant: Summary) -> str:
    bottlenecks, runs = variant["bottlenecks"], counted(runs_of(variant), "run")
    if bottlenecks is None:
        return "The bottleneck is not known, as these runs predate that measure."
    if not bottlenecks:
        return f"No {'finished ' * bool(variant['unfinished'])}run has a bottleneck."
    several = has_several_levels(variant)
    first, *others = bottlenecks[:_MOST_BOTTLENECKS]
    places = [f"{place(first, several)} in {first['runs']:,} of {runs}"]
    places += [f"{place(each, several)} in {each['runs']:,}" for each in others]
    if rest := sum(each["runs"] for each in bottlenecks[_MOST_BOTTLENECKS:]):
        places.append(f"elsewhere in {rest:,}")
    so_far = ", as far as the runs went," * bool(variant["unfinished"])
    return f"The bottleneck{so_far} is {joined(places)}."


def congestion(variant: Summary) -> str:
    if not variant["congested_runs"]:
        return "No run has significant congestion."
    runs = counted(runs_of(variant), "run")
    return f"There is significant congestion in {variant['congested_runs']:,} of {runs}."
