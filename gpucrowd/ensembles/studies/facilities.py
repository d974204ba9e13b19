"""Sums up the queues, refuges, lifts, escalators and places over a variant's runs."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from gpucrowd.ensembles.studies import statistics
from gpucrowd.ensembles.studies.record import Facts
from gpucrowd.results.analysis.caveats import overfull, people, riders
from gpucrowd.results.analysis.verdict import ended_before_alarm
from gpucrowd.scene.messages import counted

# For each kind of facility: the prefix of its columns in runs.csv, and the figures that are kept.
_KINDS = {
    "service": ("service", ("count", "mean_wait", "longest_wait", "longest_queue")),
    "refuges": ("refuge", ("count",)),
    "lifts": ("lift", ("people", "trips")),
    "escalators": ("escalator", ("people",)),
    "places": ("place", ("visits",)),
}


def columns_of(run: Facts) -> dict[str, Any]:
    """Returns one run's columns of runs.csv for these facilities."""
    return {
        f"{prefix}_{key}:{name}": each[key]
        for kind, (prefix, keys) in _KINDS.items()
        for name, each in run[kind].items()
        for key in keys
    }


def over_runs(runs: Sequence[Facts]) -> dict[str, Any]:
    """Returns each facility's figures over the runs: their mean, its interval and 95th centile."""
    return {
        kind: {
            name: {key: _mean_and_centile([run[kind][name][key] for run in runs]) for key in keys}
            for name in runs[0][kind]
        }
        for kind, (_, keys) in _KINDS.items()
    }


def worst_first(variants: Sequence[Mapping[str, Any]]) -> list[str]:
    """Returns the service points' names, by their longest mean wait in any variant, worst first."""
    waits: dict[str, float] = {}
    for variant in variants:
        for name, point in variant["service"].items():
            waits[name] = max(waits.get(name, 0), point["mean_wait"]["value"] or 0)
    return sorted(waits, key=lambda name: -waits[name])


def caveats(title: str, runs: Sequence[Facts]) -> list[str]:
    """Returns the warnings that single runs would give, each with how many runs it concerns."""
    cases = {
        "remained in refuges, and not out of the building": [run["sheltered"] for run in runs],
        "found no refuge with room, so the run could not finish": [
            run["unsheltered"] for run in runs
        ],
        "were in refuges that are too small for them": [
            sum(run["refuges"][name]["count"] for name in overfull(run)) for run in runs
        ],
        "missed a stage of their journey": [run["missed_stage"] for run in runs],
        "rode in lifts, which must be fit for an evacuation": [riders(run) for run in runs],
    }
    found = []
    for what, counts in cases.items():
        if some := [count for count in counts if count]:
            least = f"{min(some):,} to " if min(some) < max(some) else ""
            found.append(
                f"{title}: in {len(some):,} of {counted(len(runs), 'run')}, "
                f"{least}{people(max(some))} {what}."
            )
    if early := sum(map(ended_before_alarm, runs)):
        found.append(
            f"{title}: {early:,} of {counted(len(runs), 'run')} ended before the alarm. Their time "
            "from the alarm is 0, and shows nothing."
        )
    return found


def _mean_and_centile(values: list[float | None]) -> dict[str, float | None]:
    """Leaves out the runs with no value: a point that served nobody has no wait."""
    known = np.array([value for value in values if value is not None], np.float64)
    if not len(known):
        return dict.fromkeys((*statistics.Estimate._fields, "centile_95"))
    return statistics.mean_and_centile(known)
