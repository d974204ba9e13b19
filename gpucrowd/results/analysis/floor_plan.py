"""Draws one sheet of a plan for a report, with its names in the margins and its key.

`gpucrowd/drawing.py` draws the floors, and says what a sheet is. `maps.py` lays data over them.
"""

import contextlib
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import shapely
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray

from gpucrowd import drawing
from gpucrowd.drawing import EXIT, SHUT, with_flights
from gpucrowd.plotter import ABOVE_DATA, PlanPlotter
from gpucrowd.results.analysis.callouts import GAP, ROW, Callout, Name, place_names
from gpucrowd.results.analysis.pictures import WIDTH, Key, Picture, picture, shortened, text_width
from gpucrowd.results.analysis.wording import abridged
from gpucrowd.scene.plan import Plan

Sheet = list[int]  # levels that fit one drawing

LANDING = 30.0  # m²; a smaller level is taken for the landing of a stair
RING = "#6a1b9a"
# The most names of one kind on a map, as more would cover it with lines. Exits and shut doors may
# have twice as many.
_MOST_NAMES = 12
_MOST_VECTORS = 5_000  # a plan with more vertices or people is stored as an image
_TALLEST = 250  # a map's greatest height, in points


class Highlight(NamedTuple):
    """A spot that gets a ring and a label. Its position is in the user's coordinates."""

    label: str
    x: float
    y: float


@contextlib.contextmanager
def sheet_picture(
    caption: str,
    plan: Plan,
    sheet: Sheet,
    *,
    all_names: bool = False,
    mark: Highlight | None = None,
    people: int = 0,
) -> Iterator[Picture]:
    """Yields a picture of the sheet, on which the caller can plot in the user's coordinates.

    Exits, and doors that are ever shut, are always named. `all_names` names the other parts too.
    `people` is the number of dots that the caller will add.
    """
    floors = with_flights(plan, sheet)
    areas = [plan.floors[floor].area for floor in floors]
    cars = [plan.lifts[door.lift].floor for door in plan.landings if door.floor in floors]
    areas += [plan.floors[car].area for car in cars]
    low, high = np.reshape(shapely.total_bounds(areas), (2, 2))
    wide = (high - low).max() > 100 and mark is None
    if len(plan.floors) > 1:
        caption = f"{_title(plan, sheet)}: {caption}"
    else:
        caption = caption[0].upper() + caption[1:]
    with picture(caption, wide=wide) as chart:
        plotter = PlanPlotter(chart.axes, plan.origin, weight=0.5 if wide else 0.8)
        kinds = drawing.draw_unnamed(plotter, plan, sheet)
        names = [] if mark is None else [_ring(chart.axes, mark, plan)]
        for named, colour, _ in reversed(kinds):
            if colour in (EXIT, SHUT) or (all_names and len(named) <= _MOST_NAMES):
                names += [Name(text, colour, _middle(s)) for text, s in named[: 2 * _MOST_NAMES]]
        _lay_out(chart.axes, np.array(plan.origin), low, high, names)
        if max(shapely.get_num_coordinates(areas).sum(), people) > _MOST_VECTORS:
            chart.axes.set_rasterization_zorder(ABOVE_DATA + 0.25)
            for axis in chart.axes.xaxis, chart.axes.yaxis:  # their numbers stay text
                axis.set_zorder(ABOVE_DATA + 1)
        yield chart
        chart.key += _key(plan, floors, all_names)


def largest_first(plan: Plan, sheet: Sheet) -> list[str]:
    """Returns the names of the sheet's levels, from the largest in area down."""
    levels = sorted((plan.floors[floor] for floor in sheet), key=lambda each: -each.area.area)
    return [level.name for level in levels]


def _title(plan: Plan, sheet: Sheet) -> str:
    """Returns the names of the sheet's storeys, without the landings beside them."""
    storeys = [floor for floor in sheet if plan.floors[floor].area.area > LANDING]
    return abridged(largest_first(plan, storeys or sheet), 3)


def _middle(shape: shapely.Geometry) -> tuple[float, float]:
    point = shape.point_on_surface() if shape.area else shape.interpolate(0.5, normalized=True)
    return point.x, point.y


def _ring(axes: Axes, mark: Highlight, plan: Plan) -> Name:
    style = {"color": RING, "fillstyle": "none", "mew": 1.6, "zorder": ABOVE_DATA + 1}
    axes.plot(mark.x, mark.y, "o", markersize=16, clip_on=False, **style)  # type: ignore[arg-type]
    return Name(mark.label, RING, (mark.x - plan.origin[0], mark.y - plan.origin[1]), 9)


def _lay_out(axes: Axes, origin: NDArray, low: NDArray, high: NDArray, names: list[Name]) -> None:
    """Sizes the figure to fit the map and its names, and writes the names.

    `low` and `high` are the map's lower left and upper right corners, in local coordinates.
    """
    corner, extent = low + origin, high - low
    digits = max(text_width(f"{y:.0f}") for y in corner[1] + [0, extent[1]])
    left, bottom, side = digits + 12, 16, GAP + ROW
    room = WIDTH - left - 2
    scale = min((room - 2 * side) / extent[0], _TALLEST / extent[1])  # points to a metre
    width, height = extent * scale
    spare = (room - width) / 2
    # A door and the measuring line across it often share a name and a place.
    distinct = {(name.text, *np.round(name.point, 1)): name for name in reversed(names)}
    wanted = [
        name._replace(
            text=shortened(name.text, 0.8 * WIDTH if name.colour == SHUT else 0.45 * WIDTH),
            point=tuple((name.point - low) * scale),
        )
        for name in names
        if name in distinct.values()
    ]
    callouts = place_names(wanted, width, height, spare)
    south, north = shapely.total_bounds(
        [shapely.box(0, -2 * GAP, 1, height + 2 * GAP), *(each.box for each in callouts)]
    )[1::2]
    whole = bottom + north - south + 4
    figure = axes.get_figure(root=True)
    assert figure is not None
    figure.set_layout_engine("none")
    figure.set_size_inches(WIDTH / 72, whole / 72)
    axes.set_position((left / WIDTH, bottom / whole, room / WIDTH, (north - south) / whole))
    axes.set_xlim(corner[0] - spare / scale, corner[0] + (width + spare) / scale)
    axes.set_ylim(corner[1] + south / scale, corner[1] + north / scale)
    for k, (axis, apart) in enumerate([(axes.xaxis, 60), (axes.yaxis, 40)]):
        steps = MaxNLocator(max(extent[k] * scale // apart, 1) + 1, integer=True, steps=[1, 2, 5])
        ticks = np.array(steps.tick_values(corner[k], corner[k] + extent[k]))
        ticks = ticks[abs(ticks - corner[k] - extent[k] / 2) <= extent[k] / 2 + 1e-6]
        axis.set_ticks(ticks, [f"{tick:z.0f}" for tick in ticks])
    axes.tick_params(colors="#666a70", length=2, pad=2)
    axes.spines[:].set_visible(False)
    for callout in callouts:
        _write(axes, callout, corner, scale)


def _write(axes: Axes, callout: Callout, corner: NDArray, scale: float) -> None:
    name, line = callout.name, callout.line
    ends = shapely.get_coordinates([line.interpolate(name.ring), line.interpolate(line.length)])
    x, y = (corner + ends / scale).T
    axes.plot(x, y, color=name.colour, linewidth=0.35, zorder=ABOVE_DATA + 1)
    centre = corner + np.array(callout.box.centroid.coords[0]) / scale
    axes.text(
        centre[0],
        centre[1],
        name.text,
        color=name.colour,
        ha="center",
        va="center_baseline",
        rotation=90 * callout.upright,
        rotation_mode="anchor",
        zorder=ABOVE_DATA + 1,
    )


def _key(plan: Plan, floors: list[int], of_all: bool) -> list[Key]:
    """Returns the legend's entries for these floors: for shut gates or, with `of_all`, for all."""

    def has(parts: tuple) -> bool:
        return any(each.floor in floors for each in parts)

    gates = [gate for gate in (*plan.exits, *plan.doors) if gate.floor in floors]
    shut = [drawing.is_shut(gate) for gate in gates if drawing.schedule(gate)]
    closing = {
        Key("Shut", SHUT, "cross"): any(shut),
        Key("Shut for a time", SHUT, "dotted"): not all(shut),
    }
    others = {
        Key("Exit", EXIT, "solid"): has(plan.exits),
        Key("Door", drawing.DOOR, "solid"): has(plan.doors),
        Key("Service point", drawing.SERVICE, "dot"): any(g.service is not None for g in gates),
        Key("Stair or ramp", drawing.FLIGHT): any(plan.floors[i].is_flight for i in floors),
        Key("Escalator", f"{drawing.ESCALATOR}66"): any(plan.floors[i].belt for i in floors),
        Key("Lift", drawing.LIFT, "solid"): has(plan.landings),
        Key("Refuge", f"{drawing.REFUGE}44"): has(plan.refuges),
        Key("Zone", f"{drawing.ZONE}44"): has(plan.zones),
        Key("Place", f"{drawing.PLACE}44"): has(plan.places),
        Key("Measuring line", drawing.LINE, "dashed"): has(plan.lines),
    }
    return [key for key, shown in ((others if of_all else {}) | closing).items() if shown]
