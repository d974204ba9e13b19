"""Sums up the levels, openings, bottlenecks and groups over a variant's runs.

The runs of an older journal lack these figures. They are given only where every run has them.
"""

import itertools
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from gpucrowd.ensembles.studies import statistics
from gpucrowd.ensembles.studies.record import Facts
from gpucrowd.results.analysis.clearance import FROM_ALARM, FROM_START
from gpucrowd.results.analysis.figures import rounded

_PLACE = ("kind", "name", "level", "x", "y", "width")
_AVERAGED = ("count", "flow", "peak_flow", "use", "longest_queue", "queue_time", "waiting")
_KEYS = ("levels", "openings", "bottlenecks", "merges", "levels_of_service", "companions")


def is_measured(runs: Sequence[Facts]) -> bool:
    return all(run.get(key) is not None for run in runs for key in ("levels", "openings"))


def columns_of(run: Facts) -> dict[str, Any]:
    """Returns one run's columns of runs.csv for its bottleneck and its levels."""
    if not is_measured([run]):
        return {}
    found = {f"bottleneck_{key}": (run["bottleneck"] or {}).get(key) for key in _PLACE[:5]}
    for people, cleared, _ in (FROM_START, FROM_ALARM):
        occupied = {name: each for name, each in run["levels"].items() if each[people]}
        found |= {f"level_{cleared}:{name}": each[cleared] for name, each in occupied.items()}
    return found


def over_runs(runs: Sequence[Facts]) -> dict[str, Any]:
    if not is_measured(runs):
        return dict.fromkeys(_KEYS)
    bottlenecks = Counter(
        tuple(each[key] for key in _PLACE) for run in runs if (each := run["bottleneck"])
    )
    groups = [run["companions"] for run in runs if run["companions"]]
    return {
        "levels": _levels(runs),
        "openings": [
            {key: own[0][key] for key in (*_PLACE, "capacity")} | _means(own, _AVERAGED)
            for own in zip(*(run["openings"] for run in runs), strict=True)
        ],
        "bottlenecks": [
            dict(zip(_PLACE, place, strict=True)) | {"runs": count}
            for place, count in bottlenecks.most_common()
        ],
        "merges": _merges(runs),
        "levels_of_service": _levels_of_service(runs),
        "companions": _means(groups, list(groups[0])) if groups else None,
    }


def _levels(runs: Sequence[Facts]) -> dict[str, Any]:
    """Returns the clearing times of the levels that have people of their own.

    A run in which a level is never clear counts as the slowest.
    """
    found: dict[str, Any] = {}
    for name, (people, *times) in itertools.product(runs[0]["levels"], (FROM_START, FROM_ALARM)):
        if own := [run["levels"][name] for run in runs if run["levels"][name][people]]:
            level = found.setdefault(name, dict.fromkeys(FROM_START + FROM_ALARM))
            level[people] = rounded(np.mean([each[people] for each in own]))
            level |= {key: _times([each[key] for each in own]) for key in times}
    return found


def _times(times: list[float | None]) -> Any:
    known = np.array([np.inf if time is None else time for time in times])
    return statistics.mean_and_centile(known) | {"never": times.count(None)}


def _means(rows: Sequence[Facts], keys: Sequence[str]) -> dict[str, float | None]:
    """Returns the mean of each key, over the rows that have a value for it."""
    known = {key: [row[key] for row in rows if row[key] is not None] for key in keys}
    return {key: rounded(np.mean(own)) if own else None for key, own in known.items()}


def _merges(runs: Sequence[Facts]) -> list[dict[str, Any]]:
    by_place: dict[tuple, list[Facts]] = {}
    for each in (each for run in runs for each in run["merges"]):
        by_place.setdefault(tuple(each[key] for key in _PLACE[:3]), []).append(each)
    return [
        dict(zip(_PLACE, place, strict=False))
        | _means(own, ("from_level", "from_stairs", "level_share"))
        | {"runs": len(own)}
        for place, own in by_place.items()
    ]


def _levels_of_service(runs: Sequence[Facts]) -> dict[str, Any]:
    """Returns the shares of each level of service, in the person-seconds of all runs together."""
    found = {}
    for scale in runs[0]["levels_of_service"]:
        own = [each for run in runs if (each := run["levels_of_service"][scale])["shares"]]
        whole = sum(each["seconds"] for each in own)
        shares = {
            letter: rounded(sum(each["shares"][letter] * each["seconds"] for each in own) / whole)
            for letter in (own[0]["shares"] if own else ())
        }
        found[scale] = {"seconds": rounded(whole / len(runs)), "shares": shares or None}
    return found
