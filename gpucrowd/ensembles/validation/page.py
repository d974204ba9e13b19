"""The page of `gpucrowd verify`: one file, with its plots inside."""

import base64
import io
from importlib import resources
from pathlib import Path

import jinja2
import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from gpucrowd.ensembles.validation.findings import Plot
from gpucrowd.ensembles.validation.verification import Verification
from gpucrowd.results.recording.files import PathLike, replacing
from gpucrowd.version import __version__

_COLOURS = ("#1f63b5", "#d1620a")
_DASHES = ("--", ":")


def write(verification: Verification, output: PathLike | None, plots: PathLike | None) -> None:
    """Write the page to `output`, and each plot as NAME.png into the folder `plots`."""
    pictures = {
        case.name: draw(case.title, case.findings.plot)
        for case in verification.cases
        if case.findings.plot
    }
    if plots is not None:
        for name, picture in pictures.items():
            with replacing(Path(plots, f"{name}.png")) as draft:
                draft.write_bytes(picture)
    if output is not None:
        source = resources.files(__package__).joinpath("page.html").read_text("utf-8")
        template = jinja2.Template(source, autoescape=True, undefined=jinja2.StrictUndefined)
        encoded = {name: base64.b64encode(png).decode() for name, png in pictures.items()}
        text = template.render(run=verification, pictures=encoded, version=__version__)
        with replacing(output) as draft:
            draft.write_text(text, "utf-8")


def draw(title: str, plot: Plot) -> bytes:
    """The plot as a PNG. Simulated values are in colour, and what they are held to is grey."""
    figure = Figure(figsize=(5.6, 4.0), dpi=130, layout="constrained")
    axes = figure.subplots()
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
    axes.set_ylim(bottom=min(0, axes.get_ylim()[0]))
    axes.set_title(title, loc="left", fontsize=11)
    axes.spines[["top", "right"]].set_visible(False)
    if len(plot.series) > 1 or plot.band:
        figure.legend(loc="outside lower center", ncols=2, frameon=False, fontsize=9)
    picture = io.BytesIO()
    figure.savefig(picture, format="png")
    return picture.getvalue()
