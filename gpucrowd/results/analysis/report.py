"""One run's report."""

from typing import Any

import numpy as np

from gpucrowd.engine.outcome import CONGESTED_DENSITY
from gpucrowd.results.analysis.caveats import caveats, why_inside
from gpucrowd.results.analysis.companions import group_separations
from gpucrowd.results.analysis.congestion import significant
from gpucrowd.results.analysis.metrics import measure
from gpucrowd.results.analysis.unused import MOST_UNUSED, unused_ways
from gpucrowd.results.analysis.verdict import judge_run
from gpucrowd.results.recording.facilities import worst_first
from gpucrowd.results.recording.files import PathLike, replacing
from gpucrowd.results.recording.reader import Run, open_run
from gpucrowd.results.recording.result import Result, still_inside
from gpucrowd.version import __version__


def report(run: Result | Run | PathLike, output: PathLike | None = None) -> dict[str, Any]:
    """A run's figures, warnings and verdict. They go to the HTML file `output` if one is given."""
    if not isinstance(run, Result | Run):
        with open_run(run) as opened:
            return report(opened, output)
    result, paths = (run.result(), [run.path]) if isinstance(run, Run) else (run, [])
    figures = measure(result)
    figures |= judge_run(figures, result.setup.parameters["limits"])
    figures["unused"] = unused_ways(result)
    figures["warnings"] = _warnings(figures)
    if output is not None:
        with replacing(output, [*paths, *result.setup.files.values()]) as draft:
            draft.write_bytes(_page(result, figures))
    return figures


def _warnings(figures: dict[str, Any]) -> list[str]:
    found = []
    if figures["inside"]:
        found.append(
            f"{figures['inside']:,} of {figures['placed']:,} people were still inside at "
            f"{figures['time']:,.1f} s: {why_inside(figures)}. There is no evacuation "
            "time, and the other figures cover only the time until then."
        )
    found += caveats(figures)
    if area := figures["congested_area"]:
        found.append(f"On {area:,.0f} m² the density was {significant([figures])}.")
    messages = [each["message"] for each in figures["unused"]]
    found += [f"{text[0].upper()}{text[1:]}." for text in messages[:MOST_UNUSED]]
    if len(messages) > MOST_UNUSED:
        found.append(f"`report --json` names {len(messages) - MOST_UNUSED:,} more such ways.")
    return found


def _page(result: Result, figures: dict[str, Any]) -> bytes:
    from gpucrowd.results.analysis import charts  # matplotlib takes a second to import
    from gpucrowd.results.analysis.assumptions.drawn import crowds_of, drawn_crowds
    from gpucrowd.results.analysis.assumptions.section import assumptions
    from gpucrowd.results.analysis.page import render

    setup, exit = result.setup, result.exit
    by_exit = {name: result.exit_time[exit == number] for number, name in enumerate(result.exits)}
    curves = [charts.evacuation_curve(result), charts.passage_curves(by_exit, result, "exit")]
    if result.line_times:
        curves.append(charts.passage_curves(result.line_times, result, "measuring line"))
    waits = result.waiting_time[np.isfinite(result.entry_time)]
    limit = setup.parameters["limits"]["waiting_time"]
    histograms = [charts.histogram("Each person's wait.", waits, "Wait (s)", "People", limit)]
    if result.groups:
        caption = "The furthest that a member came from the group's centre."
        apart = group_separations(result)
        histograms.append(charts.histogram(caption, apart, "Separation (m)", "Groups"))
    return render(
        "run.html",
        figures=figures,
        setup=setup,
        assumed=assumptions(setup, crowds_of(setup, drawn_crowds(setup))),
        curves=curves,
        worst_first=worst_first(figures["service"]),
        histograms=histograms,
        cell=result.outcome.density.size,
        version=__version__,
        **_maps(result),
    )


def _maps(result: Result) -> dict[str, Any]:
    from gpucrowd.results.analysis import maps
    from gpucrowd.results.analysis.pictures import COLOURS, LIMIT

    plan, people, cells, left = (
        result.setup.plan,
        result.setup.people,
        result.outcome.density,
        still_inside(result),
    )
    sheets, omitted = maps.chosen_sheets(plan, cells)
    longest = float(cells.congested_time.max(initial=0))
    plans, densities, remaining = [], [], []
    for sheet in sheets:
        floors = maps.with_flights(plan, sheet)
        start = people.floor, people.x, people.y
        plans.append(maps.plan_picture("where people start.", plan, sheet, *start, COLOURS[0]))
        densities.append(
            maps.cell_map("peak density.", plan, sheet, cells, cells.peak, maps.DENSITY)
        )
        if cells.congested_time[np.isin(cells.floor, floors)].any():
            caption = f"time above {CONGESTED_DENSITY:g} people/m²."
            scale = maps.rising_scale("Seconds", longest)
            densities.append(
                maps.cell_map(caption, plan, sheet, cells, cells.congested_time, scale)
            )
        if np.isin(left.floor, floors).any():
            caption = f"who is still inside at {result.time:,.1f} s."
            remaining.append(
                maps.plan_picture(caption, plan, sheet, left.floor, left.x, left.y, LIMIT)
            )
    return {"plans": plans, "densities": densities, "remaining": remaining, "omitted": omitted}
