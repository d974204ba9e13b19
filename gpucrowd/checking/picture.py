"""Draws the plan with its people, and with the findings marked and numbered."""

import math
from pathlib import Path

import numpy as np
import shapely
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from gpucrowd import drawing, fonts
from gpucrowd.checking.findings import Check, Finding
from gpucrowd.people import Population
from gpucrowd.results.recording.files import PathLike, replacing
from gpucrowd.scene import Plan, Scene, areas
from gpucrowd.scene.messages import counted, listed, plain

COLOURS = {"error": "#d3212c", "warning": "#e08a00"}
PEOPLE_COLOUR = "#7f93ab"
MAX_PANELS = 24
MAX_NUMBERS = 100  # further findings are marked with no number
MAX_MARKS = 2000
MAX_BOLD = 12  # findings on one panel; with more, they get fine marks, which do not hide the plan


def draw_check(scene: Scene, people: Population | None, result: Check, output: PathLike) -> None:
    plan = scene.plan
    marked = [(n, each) for n, each in enumerate(result.findings, 1) if each.mark][:MAX_MARKS]
    faulty = {each.mark.floor for _, each in marked if each.mark}
    sheets = drawing.sheets(plan)
    title = plain(scene.name, 60)
    if len(sheets) > MAX_PANELS:
        title += f": {MAX_PANELS} of {len(sheets)} storeys, those with findings first"
        sheets.sort(key=lambda levels: faulty.isdisjoint(drawing.with_flights(plan, levels)))
        sheets = sheets[:MAX_PANELS]

    figure, panels = _lay_out(plan, len(sheets))
    is_fine = False
    figure.suptitle(title, parse_math=False)
    for axes, levels in zip(panels, sheets, strict=False):
        floors = drawing.with_flights(plan, levels)
        drawing.draw_floors(axes, plan, levels)
        if len(plan.floors) > 1:
            names = listed([plain(plan.floors[level].name, 24) for level in levels], 3)
            axes.set_title(names, fontsize=9, pad=12, parse_math=False)
        if people is not None:
            here = np.isin(people.floor, floors)
            _dots(axes, plan, np.stack([people.x[here], people.y[here]], axis=1), PEOPLE_COLOUR)
        own = [(n, each) for n, each in marked if each.mark and each.mark.floor in floors]
        errors = sum(each.severity == "error" for _, each in own)
        labels = _Labels(axes, _extent(plan))
        for number, finding in own:
            is_bold = (errors if finding.severity == "error" else len(own)) <= MAX_BOLD
            is_fine |= not is_bold
            _mark(axes, plan, finding, is_bold)
            if finding.mark and number <= MAX_NUMBERS:
                labels.add(number, finding, np.add(finding.mark.point, plan.origin), is_bold)
    _add_legend(figure, plan, result)
    dpi = 240 if is_fine and len(sheets) <= 4 else 150
    with replacing(output, scene.files.values()) as draft, fonts.lettering(figure):
        figure.savefig(draft, format=Path(output).suffix[1:].lower(), dpi=dpi)


def _lay_out(plan: Plan, count: int) -> tuple[Figure, list[Axes]]:
    """Panels at one scale, in a grid that is about as wide as it is high."""
    aspect = float(np.clip(np.divide(*_extent(plan)), 0.4, 4))
    columns = max(min(round(math.sqrt(count / aspect) + 0.2), count), 1)
    rows, width = math.ceil(count / columns), 9 * min(aspect, 1) / (1.3 if count > 2 else 1)
    size = max(columns * width, 6), rows * (width / aspect + 0.5) + 0.7
    figure = Figure(figsize=size, layout="constrained")
    panels = figure.subplots(rows, columns, sharex=True, sharey=True, squeeze=False).ravel()
    for spare in panels[count:]:
        spare.set_axis_off()
    return figure, list(panels)


def _extent(plan: Plan) -> np.ndarray:
    return areas.box_size([floor.area for floor in plan.floors])


def _dots(axes: Axes, plan: Plan, points: np.ndarray, colour: str, least: float = 0.8) -> None:
    size = np.clip(150 / _extent(plan).max(), least, 5)
    x, y = (points + plan.origin).T
    axes.plot(x, y, "o", color=colour, markersize=size, markeredgewidth=0, rasterized=True)


def _mark(axes: Axes, plan: Plan, finding: Finding, is_bold: bool) -> None:
    assert finding.mark is not None
    colour, shape = COLOURS[finding.severity], finding.mark.shape
    if shape.geom_type == "MultiPoint":
        _dots(axes, plan, shapely.get_coordinates(shape), colour, least=2)
    else:
        parts = areas.edges(areas.flatten(shape))
        width = 2.5 if is_bold and len(parts) <= MAX_BOLD else 0.8
        lines = [np.add(line.coords, plan.origin) for line in areas.lines(parts)]
        axes.add_collection(LineCollection(lines, colors=colour, linewidths=width, zorder=5))
    x, y = np.add(finding.mark.point, plan.origin)
    size, edge = (15, 1.3) if is_bold else (4, 0.6)
    axes.plot(x, y, "o", markersize=size, fillstyle="none", color=colour, mew=edge, zorder=5)


class _Labels:
    """Places the findings' numbers on one panel.

    A label takes the first free corner of its mark. If none is free, only a bold label is drawn.
    """

    def __init__(self, axes: Axes, extent: np.ndarray) -> None:
        self._axes, self._taken = axes, list[shapely.Polygon]()
        panel = np.multiply(axes.get_position(original=True).size, axes.figure.bbox.size)
        self._points_per_metre = 72 * (panel / extent).min() / axes.figure.dpi

    def add(self, number: int, finding: Finding, place: np.ndarray, is_bold: bool) -> None:
        text, size, away = _label_style(number, finding, is_bold)
        reach = np.array([0.65 * size * len(text), 1.3 * size])
        corners = [np.array(each) for each in ((1, 1), (1, -1), (-1, 1), (-1, -1))]
        for corner in corners:
            near = place * self._points_per_metre + corner * away
            room = shapely.box(*near, *(near + corner * reach))
            if not shapely.intersects(room, self._taken).any():
                break
        else:
            if not is_bold:
                return
        self._taken.append(room)
        draw_label(self._axes, number, finding, tuple(place), tuple(corner), is_bold)


def _label_style(number: int, finding: Finding, is_bold: bool) -> tuple[str, int, int]:
    """A label's text, its font size, and its distance from the mark. Both sizes are in points."""
    return (f"[{number}] {finding.kind}", 8, 9) if is_bold else (f"{number}", 5, 2)


def draw_label(
    axes: Axes,
    number: int,
    finding: Finding,
    place: tuple[float, float],
    corner: tuple[int, int] = (1, 1),
    is_bold: bool = True,
) -> None:
    """Writes a finding's number beside `place`. `corner` gives the signs of its offset."""
    text, size, away = _label_style(number, finding, is_bold)
    colour = COLOURS[finding.severity]
    box = {"facecolor": colour} if is_bold else {"facecolor": "white", "alpha": 0.7}
    axes.annotate(
        text,
        place,
        xytext=(corner[0] * away, corner[1] * away),
        textcoords="offset points",
        ha="left" if corner[0] > 0 else "right",
        va="bottom" if corner[1] > 0 else "top",
        color="white" if is_bold else colour,
        fontsize=size,
        bbox={"boxstyle": f"round,pad={0.25 if is_bold else 0.05}", "linewidth": 0, **box},
        zorder=7,
    )


def _optional_legend_entries(plan: Plan) -> dict[str, Artist]:
    """The legend's entries for those parts that only some plans have."""
    keys: dict[str, Artist] = {}
    # A misplaced exit stays in the plan as a shut one with no width, and is not drawn.
    gates = (*(exit for exit in plan.exits if exit.width), *plan.doors)
    if any(map(drawing.is_shut, gates)):
        keys["shut"] = Line2D([], [], color=drawing.SHUT, linewidth=3.5, marker="x", ms=7, mew=1.5)
    if any(drawing.schedule(each) and not drawing.is_shut(each) for each in gates):
        keys["shut at times"] = Line2D([], [], color=drawing.SHUT, lw=3.5, ls=drawing.STRIPES)
    if any(each.service is not None for each in gates):
        keys["service point"] = Line2D([], [], color=drawing.SERVICE, marker="D", ms=4, ls="")
    if plan.lifts:
        keys["lift door"] = Line2D([], [], color=drawing.LIFT, linewidth=3.5)
    if any(each.belt for each in plan.floors):
        keys["escalator"] = Line2D([], [], color=drawing.ESCALATOR, marker="4", ms=10, ls="")
    if plan.places:
        keys["place"] = Patch(fc=drawing.PLACE, alpha=0.3)
    if plan.refuges:
        keys["refuge"] = Patch(fc=drawing.REFUGE, alpha=0.3)
    return keys


def _add_legend(figure: Figure, plan: Plan, result: Check) -> None:
    entries: dict[str, Artist] = {
        "exit": Line2D([], [], color=drawing.EXIT, linewidth=3.5),
        "door": Line2D([], [], color=drawing.DOOR, linewidth=2),
        **_optional_legend_entries(plan),
        "people": Line2D([], [], color=PEOPLE_COLOUR, marker="o", markersize=4, linestyle=""),
    }
    for severity, colour in COLOURS.items():
        count = sum(finding.severity == severity for finding in result.findings)
        ring = Line2D([], [], color=colour, marker="o", fillstyle="none", ms=9, linestyle="")
        entries[counted(count, severity)] = ring
    figure.legend(
        entries.values(), entries, loc="outside lower center", ncols=5, frameon=False, fontsize=8
    )
