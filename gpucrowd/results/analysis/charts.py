"""The curves and histograms of one run."""

from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray

from gpucrowd.results.analysis.figures import centiles, duration
from gpucrowd.results.analysis.pictures import (
    COLOURS,
    Picture,
    keys_of,
    label_axes,
    mark_alarm,
    mark_limit,
    picture,
    strokes,
)
from gpucrowd.results.recording.result import Result, end_times

MOST_CURVES = len(COLOURS)
_MOST_POINTS = 400


def evacuation_curve(result: Result) -> Picture:
    done, until, alarm_at = end_times(result), duration(result), result.alarm_at
    counted = "People out or in a refuge" if result.sheltered else "People out"
    whose = "" if alarm_at is None else " of those left at the alarm"
    caption = f"{counted}, with the times for 50%, 95% and the last person{whose}."
    caption += f" The grey line is everyone: {result.inside:,} did not get out." * bool(
        result.inside
    )
    with picture(caption, 165) as chart:
        axes, curves = chart.axes, {counted: done}
        if result.sheltered:
            curves["In a refuge"] = result.shelter_time
        if result.outcome.events and (result.entry_time != 0).any():
            curves["Come in"] = result.entry_time
        _count_up(chart, curves, until)
        axes.axhline(result.placed, color="#888888", linewidth=0.8)
        marked = done[~(done < (alarm_at or 0))]
        for time in centiles(marked, [50, 95, 100]):
            if np.isfinite(time) and len(marked):
                count = (done <= time).sum()
                axes.plot(time, count, "o", color=COLOURS[0], markersize=4)
                axes.plot([time, time], [0, count], color=COLOURS[0], linewidth=0.6, linestyle=":")
        mark_alarm(chart, alarm_at, until)
        mark_limit(chart, _time_limit(result))
        _finish(axes, "People")
        axes.set_ylim(0, 1.05 * max(result.placed, 1))
    return chart


def passage_curves(times: Mapping[str, NDArray[np.float32]], result: Result, what: str) -> Picture:
    """Draws how many people had passed each exit, door, stair or line by each time.

    `times` holds the crossing times by name, and `what` is the word for their kind.
    """
    until = duration(result)
    busiest = sorted(times, key=lambda name: -np.isfinite(times[name]).sum())[:MOST_CURVES]
    shown = {name: own for name, own in times.items() if name in busiest}
    which = f"each {what}" if len(shown) == len(times) else f"the {len(shown)} busiest {what}s"
    with picture(f"People who have passed {which}. The slope is the flow.", 165) as chart:
        _count_up(chart, shown, until)
        mark_alarm(chart, result.alarm_at, until)
        _finish(chart.axes, "People")
    return chart


def histogram(caption: str, values: NDArray, x: str, y: str, limit: float | None = None) -> Picture:
    """Draws a histogram of the values. `x` and `y` are the labels of its axes."""
    with picture(caption, 130) as chart:
        chart.axes.hist(
            values, 30, range=(0, max(values.max(initial=0), 1)), color=COLOURS[0], rwidth=0.9
        )
        mark_limit(chart, limit)
        label_axes(chart.axes, x, y)
        _from_zero(chart.axes)
    return chart


def _time_limit(result: Result) -> float | None:
    """Returns the limit on the evacuation time, as a time from the start of the run."""
    limit = result.setup.parameters["limits"]["evacuation_time"]
    return None if limit is None else limit + (result.alarm_at or 0)


def _count_up(chart: Picture, curves: Mapping[str, NDArray[np.float32]], until: float) -> None:
    """Draws a cumulative count of each set of times, up to the time `until`."""
    for own, stroke in zip(curves.values(), strokes(), strict=False):
        times = np.sort(own[np.isfinite(own)])
        kept = np.linspace(0, len(times) - 1, min(len(times), _MOST_POINTS)).round().astype(int)
        x, y = [0, *times[kept], until], [0, *(kept + 1), len(times)]
        chart.axes.step(x, y, where="post", linewidth=1.2, **stroke)
    chart.key += keys_of(curves)


def _finish(axes: Axes, counted: str) -> None:
    label_axes(axes, "Time (s)", counted)
    _from_zero(axes)


def _from_zero(axes: Axes) -> None:
    axes.set(xlim=(0, None), ylim=(0, max(axes.get_ylim()[1], 1)))
    axes.yaxis.set_major_locator(MaxNLocator(6, integer=True, steps=[1, 2, 5, 10]))
    axes.yaxis.set_major_formatter("{x:,.0f}")
