"""Draws the maps of a report: a sheet of the plan with people or density laid over it."""

import itertools
import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import shapely
from matplotlib import colormaps
from matplotlib.colors import BoundaryNorm, ListedColormap, to_hex
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray

from gpucrowd.drawing import schedule, sheets, with_flights
from gpucrowd.engine.outcome import DensityMap
from gpucrowd.plotter import ABOVE_DATA, outline
from gpucrowd.results.analysis.floor_plan import Highlight, Sheet, largest_first, sheet_picture
from gpucrowd.results.analysis.pictures import WIDTH, Key, Picture
from gpucrowd.results.analysis.wording import abridged
from gpucrowd.scene.plan import Plan

MOST_SHEETS = 12
FIRST_SHEETS = 2  # The report's body maps this many of the densest sheets. Its appendix has more.
_MOST_PIXELS = 800  # along a side. In a larger map, a pixel shows the greatest of several cells.


class Scale(NamedTuple):
    """A map's colour scale, in bands."""

    label: str
    steps: tuple[float, ...]  # nothing is drawn at or below the first
    colours: tuple[str, ...]  # one for each band, and perhaps one for values above the last step
    names: tuple[str, ...] = ()  # for the bands in the key; by default it gives their ranges

    @property
    def key(self) -> list[Key]:
        bands = [f"{low:g}–{high:g}" for low, high in itertools.pairwise(self.steps)]
        names = self.names or [*bands, f"over {self.steps[-1]:g}"]
        return [Key(f"{self.label}:"), *map(Key, names, self.colours)]


DENSITY = Scale(
    "People/m²",
    (0, 1, 2, 3, 4, 5, 6),
    ("#dce9f2", "#b3d1e6", "#7fb1d6", "#f7d774", "#f08c3a", "#cf3a2a", "#6e1030"),
)


def warm_scale(label: str, steps: tuple[float, ...]) -> Scale:
    colours = colormaps["YlOrRd"](np.linspace(0.15, 1, len(steps) - 1))
    return Scale(label, steps, tuple(map(to_hex, colours)))


def rising_scale(label: str, greatest: float) -> Scale:
    return warm_scale(label, tuple(MaxNLocator(5, steps=[1, 2, 5, 10]).tick_values(0, greatest)))


def densest_sheets(plan: Plan, cells: DensityMap) -> list[Sheet]:
    """Returns all sheets, in falling order of congested time and then of peak density."""
    time, peak = np.zeros((2, len(plan.floors)))
    np.maximum.at(time, cells.floor, cells.congested_time)
    np.maximum.at(peak, cells.floor, cells.peak)

    def rank(sheet: Sheet) -> tuple[float, float]:
        floors = with_flights(plan, sheet)
        return -time[floors].max(), -peak[floors].max()

    return sorted(sheets(plan), key=rank)


def distinct_sheets(plan: Plan) -> list[tuple[Sheet, str]]:
    """Returns one sheet of each layout, with a sentence that names the others like it."""
    alike: dict[frozenset, list[Sheet]] = {}
    for sheet in sheets(plan):
        alike.setdefault(_layout_of(plan, sheet), []).append(sheet)
    found = []
    for first, *others in list(alike.values())[:MOST_SHEETS]:
        names = abridged((largest_first(plan, sheet)[0] for sheet in others), 5)
        found.append((first, f" The same layout: {names}." * bool(others)))
    return found


def on_sheet(plan: Plan, sheet: Sheet, floor: NDArray) -> NDArray[np.bool_]:
    """Returns which of these floor numbers the sheet shows."""
    return np.isin(floor, with_flights(plan, sheet))


def _sheet_of(plan: Plan, name: str) -> Sheet:
    """Returns the sheet that shows the level or the flight of this name."""
    floor = [each.name for each in plan.floors].index(name)
    levels = [floor, *(seam.level for seam in plan.seams if seam.flight == floor)]
    levels += [door.floor for door in plan.landings if plan.lifts[door.lift].floor == floor]
    near = [sheet for sheet in sheets(plan) if not set(sheet).isdisjoint(levels)]
    return max(near, key=lambda sheet: floor in with_flights(plan, sheet))


def _layout_of(plan: Plan, sheet: Sheet) -> frozenset[tuple]:
    """Returns a key that is equal for storeys which differ only in their names."""
    floors = with_flights(plan, sheet)
    areas = [plan.floors[floor].area for floor in floors]
    areas += [each.area for each in (*plan.zones, *plan.stay_areas) if each.floor in floors]
    return frozenset(
        [
            *((shapely.normalize(area).wkb,) for area in areas),
            *((door.line.wkb, schedule(door)) for door in plan.doors if door.floor in floors),
            *((exit.name,) for exit in plan.exits if exit.floor in floors),
            *((door.lift,) for door in plan.landings if door.floor in floors),
        ]
    )


def marked_map(caption: str, plan: Plan, cells: DensityMap, place: Mapping[str, Any]) -> Picture:
    """Draws the peak density, with a ring round `place`, which is the figures' `bottleneck`."""
    mark, sheet = Highlight("Bottleneck", place["x"], place["y"]), _sheet_of(plan, place["level"])
    return cell_map(caption, plan, sheet, cells, cells.peak, DENSITY, mark)


def empty_plan(caption: str, plan: Plan, sheet: Sheet) -> Picture:
    with sheet_picture(caption, plan, sheet, all_names=True) as chart:
        return chart


def plan_picture(
    caption: str, plan: Plan, sheet: Sheet, floor: NDArray, x: NDArray, y: NDArray, colour: str
) -> Picture:
    """Draws the sheet with a dot for each person on it. `x` and `y` are local."""
    here = on_sheet(plan, sheet, floor)
    with sheet_picture(caption, plan, sheet, all_names=True, people=here.sum()) as chart:
        across = 0.35 * WIDTH / np.ptp(chart.axes.get_xlim())  # a body's width, in points
        size = np.clip(across, 0.4 if here.sum() > 500 else 2, 5)
        x, y = x[here].astype(float) + plan.origin[0], y[here].astype(float) + plan.origin[1]
        chart.axes.scatter(x, y, size**2, colour, linewidths=0, zorder=2)
        chart.key += [Key("Person", colour, "dot")] * bool(here.any())
    return chart


def cell_map(
    caption: str,
    plan: Plan,
    sheet: Sheet,
    cells: DensityMap,
    values: NDArray,
    scale: Scale,
    mark: Highlight | None = None,
) -> Picture:
    """Draws the sheet with `values`, one for each cell of the density map, in colour."""
    floors = with_flights(plan, sheet)
    with sheet_picture(caption, plan, sheet, mark=mark) as chart:
        axes, steps, colours = chart.axes, scale.steps, ListedColormap(scale.colours)
        beyond = len(steps) == colours.N
        grid, extent = rasterise(cells, values, np.isin(cells.floor, floors))
        image = axes.imshow(
            np.ma.masked_less_equal(grid, steps[0]),
            colours,
            BoundaryNorm(steps, colours.N, extend="max" if beyond else "neither"),
            aspect="auto",
            origin="lower",
            extent=tuple(np.add(extent, np.repeat(plan.origin, 2))),
            interpolation="none",
            # The many lines of a plan with seat rows would turn the colours grey.
            zorder=1 if axes.get_rasterization_zorder() is None else ABOVE_DATA + 0.1,
        )
        areas = [plan.floors[floor].area for floor in floors]
        image.set_clip_path(outline(areas, plan.origin), axes.transData)
        chart.key += scale.key
    return chart


def rasterise(
    cells: DensityMap, values: NDArray, chosen: NDArray[np.bool_]
) -> tuple[NDArray[np.float32], tuple[float, float, float, float]]:
    """Returns an image of the chosen cells' values, and its local extent.

    The image's first row is the southernmost. The extent is (west, east, south, north).
    """
    x, y = cells.x[chosen].astype(float), cells.y[chosen].astype(float)
    if not len(x):
        return np.zeros((1, 1), np.float32), (0, 1, 0, 1)
    west, south = x.min() - cells.size / 2, y.min() - cells.size / 2
    pixel = cells.size * math.ceil(max(x.max() - west, y.max() - south) / cells.size / _MOST_PIXELS)
    row, column = ((y - south) / pixel).astype(int), ((x - west) / pixel).astype(int)
    grid = np.zeros((row.max() + 1, column.max() + 1), np.float32)
    np.maximum.at(grid, (row, column), values[chosen])
    return grid, (west, west + grid.shape[1] * pixel, south, south + grid.shape[0] * pixel)
