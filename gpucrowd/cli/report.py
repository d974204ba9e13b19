"""`gpucrowd report`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from gpucrowd.cli import console


def report(
    run_file: console.RunArgument,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="FILE.html", help="The page to write."),
    ] = None,
    as_json: console.JsonOption = False,
) -> None:
    """Write one run's answer, figures, maps and assumptions as one HTML page to sign."""
    import gpucrowd
    from gpucrowd.results.analysis.answer import last_cleared, place
    from gpucrowd.results.analysis.units import FIGURES, amount
    from gpucrowd.results.analysis.verdict import judged_figure

    figures = gpucrowd.report(run_file, output)
    console.warn(figures["warnings"])
    if as_json:
        console.show(json.dumps(figures))
        return
    rows = [("Scene", figures["scene"])]
    if figures["alarm_at"] is not None:
        rows.append(("Alarm at", f"{figures['alarm_at']:,.1f} s"))
    limits = {judged_figure(figures, key): each for key, each in figures["limits"].items()}
    for key, (title, *_) in FIGURES.items():
        judged = limits.get(key)
        mark = f" (limit {amount(judged['limit'], key)}: {judged['verdict']})" if judged else ""
        if key == judged_figure(figures, "evacuation_time") and figures["inside"]:
            rows.append((title, f"none: the run is unfinished{mark}"))
        elif judged or figures[key] is not None:
            rows.append((title, amount(figures[key], key) + mark))
    if level := last_cleared(figures):
        rows.append(("Last level to be clear", level))
    if figures["bottleneck"]:
        rows.append(("Bottleneck", place(figures["bottleneck"], len(figures["levels"]) > 1)))
    rows.append(("Verdict", figures["verdict"] or "none: the scene sets no [limits]"))
    console.show(console.columns(rows))
