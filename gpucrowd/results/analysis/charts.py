"""The curves and histograms of one run."""

from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray

from gpucrowd.results.analysis.metrics import centiles, duration
from gpucrowd.results.analysis.pictures import (
    COLOURS,
    LIMIT,
    Picture,
    add_legend,
    label_axes,
    mark_limit,
    picture,
    strokes,
)
from gpucrowd.results.recording.result import Result

MOST_CURVES = 14
_MOST_POINTS = 600


def evacuation_curve(result: Result) -> Picture:
    with picture("People out, with the times for 50%, 95% and the last person.") as made:
        axes = made.axes
        _count_up(axes, result.exit_time, duration(result), color=COLOURS[0])
        axes.axhline(result.placed, color="#888888", linewidth=0.8)
        for percent, time in zip(
            (50, 95, 100), centiles(result.exit_time, [50, 95, 100]), strict=True
        ):
            if np.isfinite(time):
                axes.plot(
                    time, (result.exit_time <= time).sum(), "o", color=COLOURS[0], markersize=4
                )
                axes.axvline(time, 0, percent / 105, color=COLOURS[0], linewidth=0.6, linestyle=":")
        if result.inside:
            text = f"{result.inside:,} still inside"
            axes.annotate(text, (0.02, 0.88), xycoords="axes fraction", color=LIMIT)
        mark_limit(axes, result.setup.parameters["limits"]["evacuation_time"])
        _finish(axes, "People out")
        axes.set_ylim(0, 1.05 * max(result.placed, 1))
    return made


def passage_curves(times: Mapping[str, NDArray[np.float32]], until: float, what: str) -> Picture:
    """One curve for each exit or line, from the times at which people passed it."""
    busiest = sorted(times, key=lambda name: -np.isfinite(times[name]).sum())[:MOST_CURVES]
    shown = [name for name in times if name in busiest]
    which = f"each {what}" if len(shown) == len(times) else f"the {len(shown)} busiest {what}s"
    with picture(f"People who have passed {which}. The slope is the flow.") as made:
        curves = [
            (name, _count_up(made.axes, times[name], until, **stroke))
            for name, stroke in zip(shown, strokes(), strict=False)
        ]
        add_legend(made.axes, curves)
        _finish(made.axes, "People")
    return made


def histogram(caption: str, values: NDArray, x: str, y: str, limit: float | None = None) -> Picture:
    with picture(caption, 2.6) as made:
        made.axes.hist(
            values, 30, range=(0, max(values.max(initial=0), 1)), color=COLOURS[0], rwidth=0.9
        )
        mark_limit(made.axes, limit)
        label_axes(made.axes, x, y)
        _from_zero(made.axes)
    return made


def _count_up(axes: Axes, times: NDArray[np.float32], until: float, **stroke: str) -> Line2D:
    times = np.sort(times[np.isfinite(times)])
    kept = np.linspace(0, len(times) - 1, min(len(times), _MOST_POINTS)).round().astype(int)
    x, y = [0, *times[kept], until], [0, *(kept + 1), len(times)]
    return axes.step(x, y, where="post", linewidth=1.4, **stroke)[0]  # type: ignore[arg-type]


def _finish(axes: Axes, counted: str) -> None:
    label_axes(axes, "Time (s)", counted)
    _from_zero(axes)


def _from_zero(axes: Axes) -> None:
    axes.set(xlim=(0, None), ylim=(0, max(axes.get_ylim()[1], 1)))
    axes.yaxis.set_major_locator(MaxNLocator(6, integer=True, steps=[1, 2, 5, 10]))
    axes.yaxis.set_major_formatter("{x:,.0f}")
