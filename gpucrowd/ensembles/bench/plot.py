"""The results as a picture."""

import itertools
from typing import Any

import numpy as np
from matplotlib.figure import SubFigure
from matplotlib.ticker import NullFormatter

from gpucrowd.ensembles.bench.machine import hardware
from gpucrowd.results.analysis.pictures import COLOURS, png_of, styled_figure
from gpucrowd.scene.messages import counted

_PANELS = {
    "agent_steps_per_second": ("Million agent-steps a second", 1e6),
    "simulated_seconds_per_second": ("Simulated seconds a second", 1),
    "grouping_seconds": ("Seconds for the grouping", 1),
}
_COLOURS = {"cpu": COLOURS[0], "cuda": COLOURS[1]}
_PARTS = {"setup": ("Set-up", "0.75"), "steps": ("Steps", COLOURS[2]), "host": ("Host", "0.3")}
_STYLES = ("o-", "s--", "^:", "D-.")  # by density


def draw(results: dict[str, Any]) -> bytes:
    """A PNG, with a row for the crowds and one for the whole jobs."""
    rows = [(_draw_cases, 4.0)] * bool(results["cases"])
    rows += [(_draw_jobs, 1.3 + 0.35 * len(results["jobs"]))] * bool(results["jobs"])
    painters, heights = zip(*rows, strict=True)
    with styled_figure(11 * 72, sum(heights) * 72) as figure:
        parts = figure.subfigures(len(rows), height_ratios=heights, squeeze=False)
        for paint, part in zip(painters, parts.flat, strict=True):
            paint(part, results)
        return png_of(figure)


def _draw_jobs(figure: SubFigure, results: dict[str, Any]) -> None:
    jobs, axes = results["jobs"], figure.subplots()
    names = [f"{job['job']}, {counted(job['runs'], 'run')}, {job['backend']}" for job in jobs]
    reached = np.zeros(len(jobs))
    for part, (label, colour) in _PARTS.items():
        seconds = [job["seconds"][part] for job in jobs]
        bars = axes.barh(names, seconds, left=reached, color=colour, label=label)
        reached = reached + seconds
    axes.bar_label(bars, [f"{whole:,.1f} s" for whole in reached], padding=4, fontsize=9)
    axes.set(xlim=(0, 1.08 * reached.max()), xlabel="Seconds")
    axes.invert_yaxis()
    figure.suptitle("Whole jobs", x=0.005, ha="left")
    axes.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=3, frameon=False, fontsize=9)


def _draw_cases(figure: SubFigure, results: dict[str, Any]) -> None:
    """Plots each figure against the crowd's size. The error bars span the quartiles."""
    cases = sorted(results["cases"], key=lambda c: (c["backend"], c["density"], c["people"]))
    styles = dict(zip(sorted({c["density"] for c in cases}), itertools.cycle(_STYLES)))
    for axes, (key, (title, unit)) in zip(figure.subplots(1, 3), _PANELS.items(), strict=True):
        for (backend, density), run in itertools.groupby(
            cases, lambda case: (case["backend"], case["density"])
        ):
            people, figures = zip(*((case["people"], case[key]) for case in run), strict=True)
            low, median, high = np.array([[f["low"], f["median"], f["high"]] for f in figures]).T
            axes.errorbar(
                people,
                median / unit,
                np.array([median - low, high - median]) / unit,
                fmt=styles[density],
                markersize=4,
                color=_COLOURS[backend],
                label=f"{density:g} people/m², {hardware(results['machine'], backend)}",
            )
        axes.set(xscale="log", yscale="log", xlabel="People")
        axes.set_title(title, loc="left", fontsize=11)
        for axis, limits in ((axes.xaxis, axes.set_xlim), (axes.yaxis, axes.set_ylim)):
            least, most = np.log10(axis.get_data_interval())
            limits(10 ** np.floor(least) / 1.3, 10 ** np.ceil(most) * 1.3)
            axis.set_major_formatter("{x:,.10g}")
            axis.set_minor_formatter(NullFormatter())
        axes.grid(color="0.92")
    figure.suptitle(f"gpucrowd bench, dt = {cases[0]['dt']:g} s", x=0.005, ha="left")
    legend = axes.get_legend_handles_labels()
    figure.legend(*legend, loc="outside lower center", ncols=2, frameon=False, fontsize=9)
