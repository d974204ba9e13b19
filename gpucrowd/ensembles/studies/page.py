"""The page of a study: which sentences, tables and pictures it has."""

from collections.abc import Sequence
from typing import Any

from gpucrowd.ensembles.studies import answer, charts, comparison_tables, variant_tables
from gpucrowd.ensembles.studies.journal import Maps
from gpucrowd.ensembles.studies.record import Facts
from gpucrowd.ensembles.studies.statistics import RUNS_FOR_RANKS
from gpucrowd.ensembles.studies.summary import congestion_warnings
from gpucrowd.ensembles.studies.variants import Variant
from gpucrowd.results.analysis import maps
from gpucrowd.results.analysis.assumptions.changes import change_table
from gpucrowd.results.analysis.assumptions.crowds import crowds_of
from gpucrowd.results.analysis.assumptions.people import Entry
from gpucrowd.results.analysis.assumptions.section import assumptions, identity
from gpucrowd.results.analysis.model_limitations import model_limitations
from gpucrowd.results.analysis.page import render
from gpucrowd.results.analysis.pictures import Picture
from gpucrowd.results.analysis.wording import joined, named

_MOST_SHEETS = 12  # The variants share this many maps of sheets, but each gets at least one.
_CONGESTED = maps.warm_scale("Runs (%)", (0, 5, 10, 25, 50, 75, 100))


def study_page(
    variants: Sequence[Variant],
    runs: Sequence[list[Facts]],
    means: Sequence[Maps],
    summary: dict[str, Any],
) -> bytes:
    pairs = list(zip(variants, runs, strict=True))
    titled = [(variant.title, own) for variant, own in pairs]
    limits = {variant.scene.limits.evacuation_time for variant in variants}
    each = max(_MOST_SHEETS // len(variants), 1)
    versions = {(run["backend"], *run["versions"].items()) for own in runs for run in own}
    answered = congestion_warnings(summary["variants"], runs)
    return render(
        "study.html",
        summary=summary,
        other_presets=sorted({each.scene.model.preset for each in variants} - {"design"}),
        answer=answer,
        variant_tables=variant_tables,
        comparison_tables=comparison_tables,
        warnings=[warning for warning in summary["warnings"] if warning not in answered],
        title=", ".join(dict.fromkeys(variant.scene_name for variant in variants)),
        spread=charts.spread(titled, limits.pop() if len(limits) == 1 else None),
        curves=charts.curves(titled),
        convergence=[
            charts.convergence(title, own)
            for title, own in titled
            if len(own) > 1 and not all(run["inside"] for run in own)
        ],
        has_storeys=any(variant.scene.plan.level_count > 1 for variant in variants),
        sheltered=any(run["sheltered"] for own in runs for run in own),
        maps=[_maps(variant, own, each) for variant, own in zip(variants, means, strict=True)],
        cells=means[0].cells,
        assumed=[_assumed(variant, own) for variant, own in pairs],
        model_limitations=_model_limitations(pairs),
        identities=[identity(variant.scene) for variant in variants if not variant.name],
        versions=sorted(versions),
        RUNS_FOR_RANKS=RUNS_FOR_RANKS,
    )


def _assumed(variant: Variant, runs: list[Facts]) -> Any:
    """Returns a scene's assumptions and its plans or, for a variant, the table of its changes."""
    if variant.name:
        return change_table(variant.changes)
    plan = variant.scene.plan
    plans = [
        maps.empty_plan(f"the plan.{alike}", plan, sheet)
        for sheet, alike in maps.distinct_sheets(plan)
    ]
    return assumptions(variant.scene, crowds_of(variant.scene, runs[0]["crowds"])), plans


def _model_limitations(pairs: list[tuple[Variant, list[Facts]]]) -> list[Entry]:
    """Returns the model's limitations. One that bears on only some variants gives their titles."""
    titles: dict[Entry, list[str]] = {}
    for variant, runs in pairs:
        scene = variant.scene
        crowds = crowds_of(scene, runs[0]["crowds"])
        for entry in model_limitations(scene.plan, scene.model.model_dump(), crowds, runs):
            titles.setdefault(entry, []).append(named(variant.title))
    return [
        (heading, text + f". This bears on {joined(own)}" * (len(own) < len(pairs)))
        for (heading, text), own in titles.items()
    ]


def _maps(variant: Variant, mean: Maps, most: int) -> tuple[list[Picture], int]:
    """Returns the maps of a variant's `most` densest sheets, and the number of sheets left out."""
    plan, cells, pictures = variant.scene.plan, mean.cells, []
    sheets = maps.densest_sheets(plan, cells)
    for sheet in sheets[:most]:
        caption = "peak density, as a mean over the runs."
        pictures.append(maps.cell_map(caption, plan, sheet, cells, cells.peak, maps.DENSITY))
        if mean.congested[maps.on_sheet(plan, sheet, cells.floor)].any():
            caption = "runs in which the congestion was significant."
            percent = 100 * mean.congested
            pictures.append(maps.cell_map(caption, plan, sheet, cells, percent, _CONGESTED))
    return pictures, len(sheets[most:])
