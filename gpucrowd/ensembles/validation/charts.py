"""Draws a case's plot once for each preset, on the same scales, for the page or as a PNG file.

Simulated values are in colour. The experiments and bounds that they are held to are grey.
"""

from collections.abc import Iterable

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from gpucrowd.ensembles.validation.findings import Plot
from gpucrowd.ensembles.validation.verification import CaseReport
from gpucrowd.results.analysis.pictures import (
    COLOURS,
    WIDTH,
    Key,
    Picture,
    label_axes,
    picture,
    png_of,
    styled_figure,
)

_BAND, _EXPERIMENT, _GUIDE = "#e0e0e0", "#262626", "#4d4d4d"
_HEIGHT = 190  # points


def pictures(case: CaseReport) -> list[Picture]:
    """Returns a picture for each preset that has a plot."""
    found = []
    for preset, plot in case.plots.items():
        with picture(f"With the preset “{preset}”.", _HEIGHT) as chart:
            chart.key += _draw(chart.axes, plot, case.plots.values())
        found.append(chart)
    return found


def png(case: CaseReport) -> bytes:
    """Returns the same pictures side by side in one PNG, with a title and a legend."""
    plots = case.plots
    with styled_figure(WIDTH * len(plots), _HEIGHT + 50) as figure:
        figure.suptitle(case.title)
        panels = figure.subplots(1, len(plots), squeeze=False).ravel()
        for axes, (preset, plot) in zip(panels, plots.items(), strict=True):
            _draw(axes, plot, plots.values())
            axes.set_title(preset, loc="left", fontsize="medium")
        handles, labels = panels[0].get_legend_handles_labels()
        if len(labels) > 1:
            columns = 2 * len(plots)
            figure.legend(handles, labels, loc="outside lower center", ncols=columns, frameon=False)
        return png_of(figure)


def _draw(axes: Axes, plot: Plot, same_scale: Iterable[Plot]) -> list[Key]:
    """Draws the plot on axes that would hold any of `same_scale`, and returns its key."""
    key = []
    if band := plot.band:
        x, low, high = (np.asarray(each, float) for each in (band.x, band.low, band.high))
        axes.fill_between(x, low, high, color=_BAND, linewidth=0, label=band.label)
        key.append(Key(band.label, _BAND))
    colours, dashes = iter(COLOURS), iter(("dashed", "dotted"))
    for series in plot.series:
        x, y, label = np.asarray(series.x), np.asarray(series.y), series.label
        if series.kind == "points":
            entry = Key(label, next(colours), "dot")
            axes.errorbar(x, y, series.spread, fmt="o", ms=4, lw=1, color=entry.colour, label=label)
        elif series.kind == "experiment":
            entry = Key(label, _EXPERIMENT, "ring")
            axes.plot(x, y, "o", ms=5, color=entry.colour, fillstyle="none", label=label)
        elif series.kind == "guide":
            entry = Key(label, _GUIDE, next(dashes))
            axes.plot(x, y, linestyle=entry.shape, color=entry.colour, linewidth=1, label=label)
        elif series.kind == "line":
            entry = Key(label, next(colours), "solid")
            axes.plot(x, y, color=entry.colour, linewidth=1.2, label=label)
        else:  # people's paths on a plan
            entry = Key(label, next(colours), "solid")
            axes.plot(x, y, color=entry.colour, linewidth=0.5, alpha=0.6)[0].set_label(label)
            axes.set_aspect("equal")
        key.append(entry)

    label_axes(axes, plot.x_label, plot.y_label)
    if all(np.asarray(series.x).dtype.kind == "i" for series in plot.series):
        axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    for other in same_scale:
        _make_room(axes, other)
    axes.autoscale_view()
    axes.set_ylim(bottom=min(0, axes.get_ylim()[0]))
    return key


def _make_room(axes: Axes, plot: Plot) -> None:
    """Widens the axes' data limits to hold the plot's band, series and error bars."""
    spans = [(plot.band.x, plot.band.low, plot.band.high)] if plot.band else []
    for series in plot.series:
        spread = 0 if series.spread is None else series.spread
        spans.append((series.x, np.subtract(series.y, spread), np.add(series.y, spread)))
    for x, low, high in spans:
        for y in low, high:
            axes.update_datalim(np.column_stack([np.ravel(x), np.ravel(y)]))
