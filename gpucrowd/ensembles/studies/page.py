"""A study's report."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from gpucrowd.ensembles.studies import charts, facilities
from gpucrowd.ensembles.studies.journal import Maps
from gpucrowd.ensembles.studies.record import Facts
from gpucrowd.ensembles.studies.statistics import RUNS_FOR_RANKS
from gpucrowd.ensembles.studies.variants import Variant
from gpucrowd.results.analysis import maps
from gpucrowd.results.analysis.assumptions.changes import change_table
from gpucrowd.results.analysis.assumptions.drawn import crowds_of
from gpucrowd.results.analysis.assumptions.section import assumptions
from gpucrowd.results.analysis.page import render
from gpucrowd.results.analysis.pictures import Picture

_MOST_SHEETS = 24  # over all variants, though each has at least one
_CONGESTED = maps.warm_scale("Runs (%)", (0, 5, 10, 25, 50, 75, 100))


def study_page(
    variants: Sequence[Variant],
    runs: Sequence[list[Facts]],
    means: Sequence[Maps],
    summary: dict[str, Any],
) -> bytes:
    named = [(variant.title, own) for variant, own in zip(variants, runs, strict=True)]
    limits = {variant.scene.limits.evacuation_time for variant in variants}
    each = max(min(_MOST_SHEETS // len(variants), maps.MOST_SHEETS), 1)
    versions = {(run["backend"], *run["versions"].items()) for own in runs for run in own}
    return render(
        "study.html",
        summary=summary,
        title=", ".join(dict.fromkeys(variant.scene_name for variant in variants)),
        spread=charts.spread(named, limits.pop() if len(limits) == 1 else None),
        curves=charts.curves(named),
        convergence=[
            charts.convergence(title, own)
            for title, own in named
            if len(own) > 1 and not all(run["inside"] for run in own)
        ],
        maps=[_maps(variant, own, each) for variant, own in zip(variants, means, strict=True)],
        assumed=[
            change_table(variant.changes)
            if variant.name
            else assumptions(variant.scene, crowds_of(variant.scene, own[0]["crowds"]))
            for variant, own in zip(variants, runs, strict=True)
        ],
        worst_first=facilities.worst_first(summary["variants"]),
        versions=sorted(versions),
        RUNS_FOR_RANKS=RUNS_FOR_RANKS,
    )


def _maps(variant: Variant, mean: Maps, most: int) -> tuple[list[Picture], int]:
    plan, cells, pictures = variant.scene.plan, mean.cells, []
    sheets, omitted = maps.chosen_sheets(plan, cells, most)
    for sheet in sheets:
        caption = "peak density, as a mean over the runs."
        pictures.append(maps.cell_map(caption, plan, sheet, cells, cells.peak, maps.DENSITY))
        if mean.congested[np.isin(cells.floor, maps.with_flights(plan, sheet))].any():
            caption = "runs in which the congestion was significant."
            percent = 100 * mean.congested
            pictures.append(maps.cell_map(caption, plan, sheet, cells, percent, _CONGESTED))
    return pictures, omitted
