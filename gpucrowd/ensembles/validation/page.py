"""The page of `gpucrowd verify`: one file, with its plots inside."""

import base64
import io
from importlib import resources
from pathlib import Path

import jinja2
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from gpucrowd.ensembles.validation.findings import Plot
from gpucrowd.ensembles.validation.verification import Verification
from gpucrowd.results.recording.files import PathLike, replacing
from gpucrowd.version import __version__

_COLOURS = ("#1f63b5", "#d1620a", "#14702f", "#8250df")
_DASHES = ("--", ":")


def write(verification: Verification, output: PathLike | None, plots: PathLike | None) -> None:
    """Write the page to `output`, and each plot as NAME.png into the folder `plots`."""
    drawn = {
        case.name: (case.title, by_preset)
        for case in verification.cases
        if (by_preset := {t.preset: t.findings.plot for t in case.trials if t.findings.plot})
    }
    pictures = {name: draw(*each) for name, each in drawn.items()}
    if plots is not None:
        for name, picture in pictures.items():
            with replacing(Path(plots, f"{name}.png")) as draft:
                draft.write_bytes(picture)
    if output is not None:
        source = resources.files(__package__).joinpath("page.html").read_text("utf-8")
        template = jinja2.Template(source, autoescape=True, undefined=jinja2.StrictUndefined)
        encoded = {
            name: [base64.b64encode(png).decode() for png in (pictures[name], _stacked(by_preset))]
            for name, (_, by_preset) in drawn.items()
        }
        text = template.render(run=verification, pictures=encoded, version=__version__)
        with replacing(output) as draft:
            draft.write_text(text, "utf-8")


def draw(title: str, plots: dict[str, Plot]) -> bytes:
    """A PNG with a panel for each preset, on the same scales."""
    figure = Figure(figsize=(1.4 + 3.8 * len(plots), 3.8), dpi=110, layout="constrained")
    figure.suptitle(title, fontsize=11)
    return _png(figure, plots, 1, 2 * len(plots))


def _stacked(plots: dict[str, Plot]) -> bytes:
    """The same for a phone, on which its text is then 12 px high."""
    figure = Figure(figsize=(4.2, 1.2 + 2.6 * len(plots)), dpi=150, layout="constrained")
    return _png(figure, plots, len(plots), 1)


def _png(figure: Figure, plots: dict[str, Plot], rows: int, legend_columns: int) -> bytes:
    panels = figure.subplots(rows, len(plots) // rows, sharex=True, sharey=True, squeeze=False)
    panels = panels.ravel()
    for axes, (preset, plot) in zip(panels, plots.items(), strict=True):
        _draw_panel(axes, plot)
        axes.set_title(preset, loc="left", fontsize=10)
        axes.label_outer()
    panels[0].set_ylim(bottom=min(0, panels[0].get_ylim()[0]))
    handles, labels = panels[0].get_legend_handles_labels()
    if len(labels) > 1:
        figure.legend(
            handles, labels, loc="outside lower center", ncols=legend_columns, frameon=False
        )
    picture = io.BytesIO()
    figure.savefig(picture, format="png")
    return picture.getvalue()


def _draw_panel(axes: Axes, plot: Plot) -> None:
    """Simulated values are in colour, and what they are held to is grey."""
    if band := plot.band:
        x, low, high = (np.asarray(each, float) for each in (band.x, band.low, band.high))
        axes.fill_between(x, low, high, color="0.89", linewidth=0, label=band.label)
    colours, dashes = iter(_COLOURS), iter(_DASHES)
    for each in plot.series:
        x, y, label = np.asarray(each.x), np.asarray(each.y), each.label
        if each.kind == "points":
            axes.errorbar(x, y, each.spread, fmt="o", ms=5, color=next(colours), label=label)
        elif each.kind == "line":
            axes.plot(x, y, color=next(colours), label=label)
        elif each.kind == "experiment":
            axes.plot(x, y, "D", ms=5, color="0.15", fillstyle="none", label=label)
        elif each.kind == "guide":
            axes.plot(x, y, next(dashes), color="0.3", linewidth=1.1, label=label)
        else:
            axes.plot(x, y, color=next(colours), linewidth=0.6, alpha=0.6)[0].set_label(label)
            axes.set_aspect("equal")
    if all(np.asarray(each.x).dtype.kind == "i" for each in plot.series):
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.set(xlabel=plot.x_label, ylabel=plot.y_label)
    axes.spines[["top", "right"]].set_visible(False)
