"""The plan, and values of the density map's cells laid over it."""

import contextlib
import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import shapely
from matplotlib import colormaps
from matplotlib.colors import BoundaryNorm, ListedColormap
from matplotlib.path import Path
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray

from gpucrowd.drawing import ABOVE_DATA, EXIT, draw_floors, sheets, with_flights
from gpucrowd.engine.outcome import DensityMap
from gpucrowd.results.analysis.pictures import WIDTH, Picture, picture
from gpucrowd.scene.messages import listed
from gpucrowd.scene.plan import Plan

MOST_SHEETS = 12
_MOST_PIXELS = 800  # along a side; beyond, a pixel shows the greatest of its cells
_MOST_VECTORS = 5_000  # a plan with more vertices or people is stored as an image

Sheet = list[int]  # levels that fit one drawing


class Scale(NamedTuple):
    label: str
    steps: tuple[float, ...]  # nothing is drawn at or below the first
    colours: tuple[str, ...] | str  # one for each band, and one for beyond; or a colour map


DENSITY = Scale(
    "People/m²",
    (0, 1, 2, 3, 4, 5, 6),
    ("#dce9f2", "#b3d1e6", "#7fb1d6", "#f7d774", "#f08c3a", "#cf3a2a", "#6e1030"),
)


def rising_scale(label: str, greatest: float) -> Scale:
    steps = MaxNLocator(6, steps=[1, 2, 5, 10]).tick_values(0, greatest)
    return Scale(label, tuple(steps), "YlOrRd")


def chosen_sheets(
    plan: Plan, cells: DensityMap, most: int = MOST_SHEETS
) -> tuple[list[Sheet], int]:
    """The sheets with the highest densities, from the lowest up, and how many are left out."""
    peak = np.zeros(len(plan.floors))
    np.maximum.at(peak, cells.floor, cells.peak)
    every = sheets(plan)
    densest = sorted(every, key=lambda sheet: -peak[with_flights(plan, sheet)].max())[:most]
    return [sheet for sheet in every if sheet in densest], len(every) - len(densest)


def plan_picture(
    caption: str, plan: Plan, sheet: Sheet, floor: NDArray, x: NDArray, y: NDArray, colour: str
) -> Picture:
    """With a dot for each person, at local positions."""
    here = np.isin(floor, with_flights(plan, sheet))
    with _sheet(caption, plan, sheet, here.sum()) as made:
        span = np.ptp(np.reshape(_bounds(plan, sheet), (2, 2)), axis=0).max()
        size = np.clip(0.35 * 220 * (1 + made.wide) / span, 0.8 if here.sum() > 500 else 2.5, 6)
        x, y = x[here].astype(float) + plan.origin[0], y[here].astype(float) + plan.origin[1]
        made.axes.scatter(x, y, size**2, colour, linewidths=0, zorder=2)
    return made


def cell_map(
    caption: str, plan: Plan, sheet: Sheet, cells: DensityMap, values: NDArray, scale: Scale
) -> Picture:
    floors = with_flights(plan, sheet)
    with _sheet(caption, plan, sheet) as made:
        axes, steps = made.axes, scale.steps
        beyond = not isinstance(scale.colours, str)
        colours = ListedColormap(
            colormaps[scale.colours](np.linspace(0.15, 1, len(steps) - 1))
            if isinstance(scale.colours, str)
            else scale.colours
        )
        norm = BoundaryNorm(steps, colours.N, extend="max" if beyond else "neither")
        grid, extent = rasterise(cells, values, np.isin(cells.floor, floors))
        axes.set_autoscale_on(False)
        for name in axes.texts:  # those of stairs and doors would hide the densest cells
            name.set_visible(name.get_color() == EXIT)
        image = axes.imshow(
            np.ma.masked_less_equal(grid, steps[0]),
            colours,
            norm,
            origin="lower",
            extent=tuple(np.add(extent, np.repeat(plan.origin, 2))),
            interpolation="none",
            zorder=1,
        )
        image.set_clip_path(_outline(plan, floors), axes.transData)
        axes.figure.colorbar(image, ax=axes, label=scale.label, aspect=25, pad=0.02, format="%g")
    return made


def rasterise(
    cells: DensityMap, values: NDArray, chosen: NDArray[np.bool_]
) -> tuple[NDArray[np.float32], tuple[float, float, float, float]]:
    """An image with rows from the south, and its local west, east, south and north edges."""
    x, y = cells.x[chosen].astype(float), cells.y[chosen].astype(float)
    if not len(x):
        return np.zeros((1, 1), np.float32), (0, 1, 0, 1)
    west, south = x.min() - cells.size / 2, y.min() - cells.size / 2
    pixel = cells.size * math.ceil(max(x.max() - west, y.max() - south) / cells.size / _MOST_PIXELS)
    row, column = ((y - south) / pixel).astype(int), ((x - west) / pixel).astype(int)
    grid = np.zeros((row.max() + 1, column.max() + 1), np.float32)
    np.maximum.at(grid, (row, column), values[chosen])
    return grid, (west, west + grid.shape[1] * pixel, south, south + grid.shape[0] * pixel)


@contextlib.contextmanager
def _sheet(caption: str, plan: Plan, sheet: Sheet, people: int = 0) -> Iterator[Picture]:
    areas = [plan.floors[floor].area for floor in with_flights(plan, sheet)]
    vertices = shapely.get_num_coordinates(areas).sum()
    west, south, east, north = _bounds(plan, sheet)
    ratio = (north - south) / (east - west)
    wide = ratio < 0.3 or (east - west > 100 and ratio < 1.5)
    height = np.clip((WIDTH * (1 + wide) - 1.3) * ratio + 0.7, 1.8, 9 if wide else 5.5)
    if len(plan.floors) > 1:
        caption = f"{listed([plan.floors[floor].name for floor in sheet])}: {caption}"
    else:
        caption = caption[0].upper() + caption[1:]
    with picture(caption, height, wide) as made:
        draw_floors(made.axes, plan, sheet)
        if max(vertices, people) > _MOST_VECTORS:
            made.axes.set_rasterization_zorder(ABOVE_DATA + 0.5)
        yield made


def _bounds(plan: Plan, sheet: Sheet) -> NDArray[np.float64]:
    return shapely.total_bounds([plan.floors[floor].area for floor in with_flights(plan, sheet)])


def _outline(plan: Plan, floors: list[int]) -> Path:
    parts = shapely.get_parts(shapely.orient_polygons([plan.floors[i].area for i in floors]))
    rings = (shapely.get_coordinates(ring) + plan.origin for ring in shapely.get_rings(parts))
    return Path.make_compound_path(*(Path(ring, closed=True) for ring in rings))
