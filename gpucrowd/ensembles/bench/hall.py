"""The scene that is timed: a full hall, in which everybody walks to the far end."""

import math
from typing import Any

import numpy as np
import shapely

from gpucrowd.engine.outcome import Frame
from gpucrowd.scene import Scene, build_scene
from gpucrowd.scene.plan import Plan

ASPECT = 4  # long and narrow, so that few leave in the first seconds
IN_GROUPS = 0.6
PILLAR = 0.5  # m, each side
AREA_FOR_A_PILLAR = 100  # m²


def hall(
    people: int, density: float, dt: float | None = None, pillars: int | None = None
) -> dict[str, Any]:
    """The hall as a scene document.

    `density` is over the walkable area, and the east wall is the exit.
    """
    if pillars is None:
        pillars = math.ceil(people / density / AREA_FOR_A_PILLAR)
    width = math.sqrt((people / density + pillars * PILLAR**2) / ASPECT)
    length = ASPECT * width
    return {
        "name": "Hall",
        "geometry": {
            "walkable": shapely.Polygon(
                shapely.box(0, 0, length, width).exterior, _pillars(pillars, length, width)
            )
        },
        "exits": [{"shape": [[length, 0], [length, width]]}],
        "crowds": [{"count": people, "in_groups": IN_GROUPS}],
        "simulation": {} if dt is None else {"dt": dt},
    }


def build_hall(
    people: int, density: float, dt: float | None = None, pillars: int | None = None
) -> Scene:
    label = f"{people:,} people at {density:g}/m²"
    return build_scene(hall(people, density, dt, pillars), label=label)


def density_in_middle(plan: Plan, frame: Frame) -> float:
    """People/m² over the middle half of the hall's length."""
    floor = plan.floors[0].area
    west, south, east, north = floor.bounds
    west, east = west + (east - west) / 4, east - (east - west) / 4
    middle = shapely.clip_by_rect(floor, west, south, east, north)
    return np.count_nonzero((west <= frame.x) & (frame.x < east)) / middle.area


def _pillars(count: int, length: float, width: float) -> list[shapely.LinearRing]:
    rows = max(round(math.sqrt(count / ASPECT)), 1)
    columns = max(math.ceil(count / rows), 1)
    column, row = np.divmod(np.arange(count), rows)
    x, y, half = (column + 0.5) * length / columns, (row + 0.5) * width / rows, PILLAR / 2
    return list(shapely.get_exterior_ring(shapely.box(x - half, y - half, x + half, y + half)))
