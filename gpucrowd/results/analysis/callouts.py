"""Places names in the margins of a map, where they hide nothing, each with a leader line.

All lengths are in points, and all positions are from the map's lower left corner.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import shapely
from numpy.typing import NDArray

from gpucrowd.results.analysis.pictures import TEXT, text_width

GAP = 5  # between the map and its first row of names
ROW = TEXT + 3
_ROWS = 3  # of names above the map, and as many below. The left and the right have one each.
_CROSSING = 40  # A leader line that crosses another counts as this much longer.


class Name(NamedTuple):
    text: str
    colour: str
    point: tuple[float, float]
    ring: float = 0  # the radius of a mark round the point


class Callout(NamedTuple):
    name: Name
    box: shapely.Polygon
    line: shapely.LineString
    upright: bool


def place_names(names: Iterable[Name], width: float, height: float, spare: float) -> list[Callout]:
    """Gives each name in turn the nearest free spot round a map. One that finds none is left out.

    The rows of names above and below the map may overhang it by `spare` at each end.
    """
    placed: list[Callout] = []
    for name in names:
        half, (x, y) = text_width(name.text) / 2 + 2, name.point
        rows = GAP + ROW * (np.arange(_ROWS) + 0.5)
        level = _spots(x, half - spare, width + spare - half, [*-rows, *height + rows])
        side = _spots(y, half, height - half, [-rows[0], width + rows[0]])[:, ::-1]
        centres = np.concatenate([level, side])
        upright = np.arange(len(centres)) >= len(level)
        reach = np.where(upright[:, None], [ROW / 2 - 0.1, half], [half, ROW / 2 - 0.1])
        boxes = shapely.box(*(centres - reach).T, *(centres + reach).T)
        # A line ends well within the length of its name, however narrow the browser's font is.
        inner = np.where(upright[:, None], [ROW / 2, half / 2], [half / 2, ROW / 2])
        ends = np.clip(name.point, centres - inner, centres + inner)
        lines = shapely.linestrings(np.stack([np.broadcast_to(name.point, ends.shape), ends], 1))
        cost = shapely.length(lines) + 0.2 * np.hypot(*(centres - ends).T)
        cost[shapely.distance(boxes, shapely.Point(x, y)) < name.ring] = np.inf
        for other in placed:
            ring = shapely.Point(other.name.point).buffer(other.name.ring)
            cost += _CROSSING * shapely.crosses(lines, other.line)
            cost[shapely.intersects(boxes, other.box | other.line | ring)] = np.inf
            cost[shapely.intersects(lines, other.box)] = np.inf
        if np.isfinite(cost).any():
            best = cost.argmin()
            placed.append(Callout(name, boxes[best], lines[best], bool(upright[best])))
    return placed


def _spots(nearest: float, low: float, high: float, rows: list[float]) -> NDArray[np.float64]:
    """Returns candidate centres of shape (n, 2): the position along a row, and that of the row."""
    if high < low:
        return np.empty((0, 2))
    along = np.append(np.linspace(low, high, 40), np.clip(nearest, low, high))
    return np.stack(np.meshgrid(along, rows), axis=-1).reshape(-1, 2)
