"""The page of one run: which sentences, tables and pictures it has."""

from typing import Any

import numpy as np

from gpucrowd.engine.outcome import CONGESTED_DENSITY
from gpucrowd.results.analysis import answer, charts, flow_tables, maps, result_tables
from gpucrowd.results.analysis.answer import Figures
from gpucrowd.results.analysis.assumptions.crowds import crowds_of, sampled_crowds
from gpucrowd.results.analysis.assumptions.section import assumptions, identity
from gpucrowd.results.analysis.companions import group_separations
from gpucrowd.results.analysis.model_limitations import model_limitations
from gpucrowd.results.analysis.openings import passage_times
from gpucrowd.results.analysis.page import render
from gpucrowd.results.analysis.pictures import COLOURS, LIMIT, Picture
from gpucrowd.results.recording.result import Result, still_inside


def run_page(result: Result, figures: Figures, warnings: list[str]) -> bytes:
    """Returns the report's HTML. `warnings` are those that its first sentences do not cover."""
    setup, plan = result.setup, result.setup.plan
    crowds = crowds_of(setup, sampled_crowds(setup))
    # The table of openings counts from the alarm, and the oldest run files have none.
    titles = {"exit": "Exit", "door": "Door", "stair": "Stair"}
    whole_run = titles if result.alarm_at or figures["openings"] is None else {}
    return render(
        "run.html",
        figures=figures,
        setup=setup,
        answer=answer,
        warnings=warnings,
        limits=result_tables.limits(figures),
        stuck=result_tables.stuck(figures),
        levels=result_tables.levels(figures, plan),
        openings=flow_tables.openings(figures),
        whole_run=[
            flow_tables.passages(t, figures[f"{k}_flows"], plan) for k, t in whole_run.items()
        ],
        lines=flow_tables.passages("Measuring line", figures["line_flows"], plan),
        merges=flow_tables.merges(figures),
        service=flow_tables.service(figures),
        facilities=flow_tables.facilities(figures),
        densities=result_tables.densities(figures),
        levels_of_service=result_tables.levels_of_service(figures["levels_of_service"]),
        costs=result_tables.waiting_for_companions(figures),
        opening_pictures=[charts.evacuation_curve(result), *_bottleneck(result, figures)],
        curves=_curves(result),
        histograms=_histograms(result),
        **_maps(result),
        cells=result.outcome.density,
        assumed=assumptions(setup, crowds),
        model_limitations=list(
            model_limitations(plan, setup.parameters["model"], crowds, [figures])
        ),
        identity=identity(setup),
    )


def _bottleneck(result: Result, figures: Figures) -> list[Picture]:
    if figures["bottleneck"] is None:
        return []
    caption, cells = "the bottleneck, and the peak density.", result.outcome.density
    return [maps.marked_map(caption, result.setup.plan, cells, figures["bottleneck"])]


def _curves(result: Result) -> list[Picture]:
    exits = {name: result.exit_time[result.exit == k] for k, name in enumerate(result.exits)}
    kinds = {"exit": exits, **(passage_times(result) or {}), "measuring line": result.line_times}
    return [charts.passage_curves(times, result, kind) for kind, times in kinds.items() if times]


def _histograms(result: Result) -> list[Picture]:
    waits = result.waiting_time[np.isfinite(result.entry_time)]
    limit = result.setup.parameters["limits"]["waiting_time"]
    pictures = [charts.histogram("Each person's wait.", waits, "Wait (s)", "People", limit)]
    if result.groups:
        caption = "The furthest that a member came from the group's centre."
        pictures.append(
            charts.histogram(caption, group_separations(result), "Separation (m)", "Groups")
        )
    return pictures


def _maps(result: Result) -> dict[str, Any]:
    plan, people, cells = result.setup.plan, result.setup.people, result.outcome.density
    sheets, left = maps.densest_sheets(plan, cells), still_inside(result)
    longest = maps.rising_scale("Seconds", float(cells.congested_time.max(initial=1)))

    def of_density(chosen: list[maps.Sheet]) -> list[Picture]:
        pictures = []
        for sheet in chosen:
            pictures.append(
                maps.cell_map("peak density.", plan, sheet, cells, cells.peak, maps.DENSITY)
            )
            if cells.congested_time[maps.on_sheet(plan, sheet, cells.floor)].any():
                caption = f"time above {CONGESTED_DENSITY:g} people/m²."
                pictures.append(
                    maps.cell_map(caption, plan, sheet, cells, cells.congested_time, longest)
                )
        return pictures

    start, end = (people.floor, people.x, people.y), (left.floor, left.x, left.y)
    fullest = sorted(sheets, key=lambda sheet: -maps.on_sheet(plan, sheet, left.floor).sum())
    return {
        "density_maps": of_density(sheets[: maps.FIRST_SHEETS]),
        "other_maps": of_density(sheets[maps.FIRST_SHEETS : maps.MOST_SHEETS]),
        "omitted": len(sheets[maps.MOST_SHEETS :]),
        "plans": [
            maps.plan_picture(f"where people start.{alike}", plan, sheet, *start, COLOURS[0])
            if maps.on_sheet(plan, sheet, people.floor).any()
            else maps.empty_plan(f"the plan.{alike}", plan, sheet)
            for sheet, alike in maps.distinct_sheets(plan)
        ],
        "remaining": [
            maps.plan_picture(f"who is still inside at {result.time:,.1f} s.", plan, s, *end, LIMIT)
            for s in fullest[: maps.MOST_SHEETS]
            if maps.on_sheet(plan, s, left.floor).any()
        ],
    }
