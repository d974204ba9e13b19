"""Turns a study's runs into its rows, estimates, comparisons, verdicts and warnings."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpucrowd.ensembles.studies import facilities, statistics, usage
from gpucrowd.ensembles.studies.record import Facts
from gpucrowd.ensembles.studies.variants import Variant
from gpucrowd.results.analysis.congestion import significant
from gpucrowd.results.analysis.figures import rank, rounded
from gpucrowd.results.analysis.units import FIGURES
from gpucrowd.results.analysis.verdict import (
    bounds,
    judge,
    overall,
    time_so_far,
    unless_ended_before_alarm,
)
from gpucrowd.scene.messages import counted, listed

FEWEST_RUNS = 50  # that IMO 1533 accepts
_COLUMNS = ("status", "time", "placed", "evacuated", "inside", "groups", "backend")
_LATER_COLUMNS = ("sheltered", "unsheltered", "missed_stage", "alarm_at")


def rows_of(variants: Sequence[Variant], runs: Sequence[list[Facts]]) -> list[dict[str, Any]]:
    """Returns the rows of runs.csv: one for each run, all with the same keys."""
    rows = []
    for variant, own in zip(variants, runs, strict=True):
        for run in own:
            row = {"scene": variant.scene_name, "variant": variant.name, "seed": run["seed"]}
            row |= {
                key: run[key] for key in ("evacuation_time", *_COLUMNS, *FIGURES, *_LATER_COLUMNS)
            }
            row |= _flows(run, "exit") | _flows(run, "line") | facilities.columns_of(run)
            rows.append(row | usage.columns_of(run) | _flows(run, "door") | _flows(run, "stair"))
    blank = dict.fromkeys(key for row in rows for key in row)
    return [blank | row for row in rows]


def _flows(run: Facts, kind: str) -> dict[str, Any]:
    passages = (run.get(f"{kind}_flows") or {}).items()
    return {f"{kind}_{k}:{name}": each[k] for name, each in passages for k in ("count", "flow")}


def summarise(variants: Sequence[Variant], runs: Sequence[list[Facts]]) -> dict[str, Any]:
    summaries = [_variant(variant, own) for variant, own in zip(variants, runs, strict=True)]
    for summary, variant, own in zip(summaries, variants, runs, strict=True):
        if (other := variant.against) is not None:
            summary["difference"] = {"against": variants[other].title, **_paired(own, runs[other])}
    every = [run for own in runs for run in own]
    return {
        "runs": len(runs[0]),
        "first_seed": runs[0][0]["seed"],
        "unfinished": sum(summary["unfinished"] for summary in summaries),
        "variants": summaries,
        "warnings": _warnings(summaries, runs),
        "notices": list(dict.fromkeys(notice for run in every for notice in run["notices"])),
    }


def column(runs: Sequence[Facts], key: str) -> NDArray[np.float64]:
    """Returns one figure of each run, with infinity where a run has none."""
    return np.array([np.inf if run[key] is None else run[key] for run in runs], np.float64)


def times_of(runs: Sequence[Facts]) -> NDArray[np.float64]:
    """Shape (2, runs): the evacuation time, and how much of it was simulated.

    Both count from the alarm, if there is one. The first is infinite for an unfinished run.
    """
    return np.array([bounds_of(runs, "evacuation_time")[1], [time_so_far(run) for run in runs]])


def bounds_of(runs: Sequence[Facts], key: str) -> NDArray[np.float64]:
    """Returns the least and the most that each run's figure could be, in shape (2, runs)."""
    return np.array([bounds(run, key) for run in runs], np.float64).T


def _variant(variant: Variant, runs: list[Facts]) -> dict[str, Any]:
    times, stopped = times_of(runs)
    unfinished = [run["seed"] for run in runs if run["inside"]]
    limits = {}
    for key, limit in variant.scene.limits:
        if limit is not None:
            centile = statistics.centile(*bounds_of(runs, key))
            verdict = unless_ended_before_alarm(judge(centile.low, centile.high, limit), key, runs)
            limits[key] = {"limit": limit, **centile.summary(), "verdict": verdict}
    by_time = np.argsort(times, kind="stable")
    return {
        "title": variant.title,
        "scene": variant.scene_name,
        "variant": variant.name,
        "alarm_at": runs[0]["alarm_at"],
        "finished": len(runs) - len(unfinished),
        "unfinished": len(unfinished),
        "unfinished_seeds": unfinished,
        "mean": statistics.mean(times).summary(),
        "mean_at_least": rounded(np.where(np.isfinite(times), times, stopped).mean()),
        "centile_95": statistics.centile(*bounds_of(runs, "evacuation_time")).summary(),
        "centile_seed": runs[by_time[rank(len(runs), statistics.CENTILE) - 1]]["seed"],
        "fastest": rounded(times.min()),
        "median": rounded(np.median(times)),
        "slowest": rounded(times.max()),
        "means": {key: statistics.mean(column(runs, key)).summary() for key in FIGURES},
        "exit_flows": _passages(runs, "exit_flows"),
        "line_flows": _passages(runs, "line_flows"),
        "door_flows": _passages(runs, "door_flows") if usage.is_measured(runs) else None,
        "stair_flows": _passages(runs, "stair_flows") if usage.is_measured(runs) else None,
        **facilities.over_runs(runs),
        **usage.over_runs(runs),
        "congested_runs": sum(run["congested_area"] > 0 for run in runs),
        "limits": limits,
        "verdict": overall(each["verdict"] for each in limits.values()),
        "difference": None,
    }


def _passages(runs: list[Facts], kind: str) -> dict[str, Any]:
    found = {}
    for name in runs[0][kind]:
        flows = [flow for run in runs if (flow := run[kind][name]["flow"]) is not None]
        found[name] = {
            "count": rounded(np.mean([run[kind][name]["count"] for run in runs])),
            "flow": rounded(np.mean(flows)) if flows else None,
            "runs_with_flow": len(flows),
        }
    return found


def _paired(runs: list[Facts], others: list[Facts]) -> dict[str, Any]:
    """Returns the difference in evacuation time, seed by seed.

    Where an unfinished run leaves open which of a pair is slower, it counts as neither.
    """
    (least, most), (other_least, other_most) = (
        bounds_of(each, "evacuation_time") for each in (runs, others)
    )
    with np.errstate(invalid="ignore"):
        difference = statistics.mean(most - other_most)
    slower, faster = int((least > other_most).sum()), int((most < other_least).sum())
    return {**difference.summary(), "slower": slower, "faster": faster}


def _warnings(summaries: list[dict[str, Any]], runs: Sequence[list[Facts]]) -> list[str]:
    found, count = [], len(runs[0])
    for summary, own in zip(summaries, runs, strict=True):
        if seeds := summary["unfinished_seeds"]:
            ends = Counter(run["status"] for run in own if run["inside"])
            how = ", ".join(f"{number:,} {status}" for status, number in sorted(ends.items()))
            found.append(
                f"{summary['title']}: {len(seeds):,} of {counted(count, 'run')} ended unfinished, "
                f"with people inside ({how}; seed {listed([str(seed) for seed in seeds])}). They "
                "count as slower than any other, and leave the mean unknown."
            )
        found += facilities.caveats(summary["title"], own)
    if len({summary["alarm_at"] is None for summary in summaries}) > 1:
        found.append(
            "Some variants have an alarm and some have none. The times of the first count from "
            "the alarm, and those of the others from the start of the run."
        )
    found += congestion_warnings(summaries, runs)
    if count < FEWEST_RUNS:
        found.append(
            f"The 95th centile of {counted(count, 'run')} is a rough figure. IMO's circular 1533 "
            f"asks for 500, or for at least {FEWEST_RUNS} that have converged."
        )
    if len({run["backend"] for own in runs for run in own}) > 1:
        found.append(
            "Some runs were on the CPU and some on CUDA. These agree in their statistics, "
            "but not seed by seed: give --backend to run all on one."
        )
    return found


def congestion_warnings(summaries: list[dict[str, Any]], runs: Sequence[list[Facts]]) -> list[str]:
    """Returns one warning that names all congested variants, or an empty list."""
    congested = [
        f"{each['title']}, in {each['congested_runs']:,} of {counted(len(runs[0]), 'run')}"
        for each in summaries
        if each["congested_runs"]
    ]
    words = significant(run for own in runs for run in own)
    return [f"Somewhere the density was {words}: {'; '.join(congested)}."] if congested else []
