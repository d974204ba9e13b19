"""The charts of a study."""

from collections.abc import Sequence

import numpy as np
from matplotlib.ticker import MaxNLocator

from gpucrowd.ensembles.studies import statistics
from gpucrowd.ensembles.studies.record import PERCENTS, Facts
from gpucrowd.ensembles.studies.summary import bounds_of, times_of
from gpucrowd.results.analysis.figures import centiles
from gpucrowd.results.analysis.pictures import (
    COLOURS,
    LIMIT,
    Key,
    Picture,
    keys_of,
    label_axes,
    mark_limit,
    name_rows,
    picture,
    rows_height,
    strokes,
)

TitledRuns = Sequence[tuple[str, list[Facts]]]  # each variant's title and runs

_MOST_DOTS = 2_000  # more are stored as an image
_CONVERGENCE_POINTS = 60


def spread(variants: TitledRuns, limit: float | None) -> Picture:
    """Draws each run's evacuation time as a dot, in a row for each variant."""
    caption = "Each run's evacuation time. The bars are the mean and the 95th centile."
    if any(run["inside"] for _, runs in variants for run in runs):
        caption += " A red cross is an unfinished run, at the time when it was stopped."
    with picture(caption, rows_height(len(variants)) + 12 * min(len(variants), 5)) as chart:
        axes = chart.axes
        for row, ((_, runs), stroke) in enumerate(zip(variants, strokes(), strict=False)):
            times, stopped = times_of(runs)
            y, out = row + (np.arange(len(runs)) * 0.618 + 0.5) % 1 * 0.5 - 0.25, np.isfinite(times)
            many = len(runs) * len(variants) > _MOST_DOTS
            dots = {"color": stroke["color"], "alpha": 0.6, "linewidths": 0, "rasterized": many}
            axes.scatter(times[out], y[out], 10, **dots)
            axes.scatter(stopped[~out], y[~out], 18, LIMIT, marker="x")
            marks = np.array([times.mean(), centiles(times, statistics.CENTILE)])
            axes.vlines(marks[np.isfinite(marks)], row - 0.33, row + 0.33, "black", linewidth=1.3)
        name_rows(axes, [title for title, _ in variants], _time_label(variants))
        mark_limit(chart, limit)
    return chart


def curves(variants: TitledRuns) -> Picture:
    """Draws each variant's median evacuation curve, with a band for the spread of its runs."""
    sheltered = any(run["sheltered"] for _, runs in variants for run in runs)
    counted = "People out or in a refuge" if sheltered else "People out"
    whose = ", of those left at the alarm" if _has_alarm(variants) else ""
    caption = (
        f"{counted}{whose}: the median of the runs, and the band from the 5th to the 95th centile. "
        "A curve stops where unfinished runs leave it unknown."
    )
    with picture(caption, 165) as chart:
        axes = chart.axes
        for (_, runs), stroke in zip(variants, strokes(), strict=False):
            times = np.array([run["curve"] for run in runs], np.float64)
            low, high = np.transpose([centiles(each, [5, 95]) for each in times.T])
            middle = np.median(np.nan_to_num(times, nan=np.inf), axis=0)
            axes.fill_betweenx(PERCENTS, low, high, color=stroke["color"], alpha=0.18, linewidth=0)
            axes.plot(middle, PERCENTS, linewidth=1.2, **stroke)
        label_axes(axes, _time_label(variants), f"{counted} (%)")
        axes.set(xlim=(0, None), ylim=(0, 102))
        chart.key += keys_of(title for title, _ in variants)
    return chart


def _has_alarm(variants: TitledRuns) -> bool:
    return any(runs[0]["alarm_at"] is not None for _, runs in variants)


def _time_label(variants: TitledRuns) -> str:
    return "Time from the alarm (s)" if _has_alarm(variants) else "Time (s)"


def convergence(title: str, runs: list[Facts]) -> Picture:
    """Draws the mean and the 95th centile as they stood after each number of runs."""
    least, most = bounds_of(runs, "evacuation_time")
    counts = np.unique(
        np.linspace(min(5, len(runs) - 1), len(runs), _CONVERGENCE_POINTS).round().astype(int)
    )
    series = {
        "95th centile": [statistics.centile(least[:n], most[:n]) for n in counts],
        "Mean": [statistics.mean(most[:n]) for n in counts],
    }
    value, low, high = series["95th centile"][-1]
    if np.isfinite([low, high]).all() and value:
        title += (
            f": the 95th centile is known to within {max(high - value, value - low) / value:.1%}."
        )
    with picture(title, 130) as chart:
        axes = chart.axes
        for (name, estimates), colour in zip(series.items(), COLOURS[1::-1], strict=True):
            value, low, high = np.where(np.isfinite(estimates), estimates, np.nan).T
            axes.fill_between(counts, low, high, color=colour, alpha=0.18, lw=0)
            axes.plot(counts, value, color=colour, linewidth=1.2)
            chart.key.append(Key(name, colour, "solid"))
        alarm = runs[0]["alarm_at"] is not None
        label_axes(axes, "Runs", "Time from the alarm (s)" if alarm else "Evacuation time (s)")
        axes.set_xlim(0, len(runs))
        axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, steps=[1, 2, 5, 10]))
    return chart
