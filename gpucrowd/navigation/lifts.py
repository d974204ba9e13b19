"""The lifts as the kernels read them, and how their cars move."""

from typing import Any

import numpy as np
import shapely
from numpy.typing import NDArray

from gpucrowd.navigation.records import Lifts
from gpucrowd.scene.plan import Lift, Plan
from gpucrowd.structs import fields

ALIGHTING_DEPTH = 0.1  # m before a discharge door, from where routes go on
_FROM_THE_WALLS = 0.25  # m that riders keep


def ride_time(lift: Lift, height: float) -> float:
    """The seconds that a car takes for this height, from rest to rest.

    A short ride ends before the car has reached its speed.
    """
    if abs(height) < lift.speed**2 / lift.acceleration:
        return 2 * (abs(height) / lift.acceleration) ** 0.5
    return abs(height) / lift.speed + lift.speed / lift.acceleration


def car_height(lift: Lift, start: float, end: float, since: float) -> float:
    """A car's height, `since` seconds after it has set off from the height `start` for `end`."""
    lasts = ride_time(lift, end - start)
    since, speeding = min(max(since, 0), lasts), min(lift.speed / lift.acceleration, lasts / 2)
    gaining, braking = min(since, speeding), max(since - (lasts - speeding), 0)
    gone = lift.acceleration * (gaining**2 / 2 + speeding * (since - gaining) - braking**2 / 2)
    return start + (gone if end > start else -gone)


def door_frame(line: shapely.LineString) -> tuple[NDArray, NDArray, float]:
    """A straight line's middle, the normal to its left, and half its length."""
    a, b = shapely.get_coordinates(line)[[0, -1]]
    return (a + b) / 2, (b - a) @ [[0, 1], [-1, 0]] / np.hypot(*(b - a)), np.hypot(*(b - a)) / 2


def lifts_of(plan: Plan) -> Lifts:
    rows: list[dict[str, Any]] = []
    for landing in (each for each in plan.landings if each.is_discharge):
        lift, (middle, normal, half) = plan.lifts[landing.lift], door_frame(landing.line)
        corners = shapely.get_coordinates(plan.floors[lift.floor].area) - middle
        depth, aside = corners @ -normal, corners @ [normal[1], -normal[0]]
        row = vars(lift) | {"car": lift.floor, "floor": landing.floor, "height": landing.height}
        row |= {"x": middle[0], "y": middle[1], "nx": normal[0], "ny": normal[1], "half": half}
        row |= {"front": depth.min() + _FROM_THE_WALLS, "back": depth.max() - _FROM_THE_WALLS}
        rows.append(row | {"side": aside.max() - _FROM_THE_WALLS})
    called = [each.lift for each in plan.landings if not each.is_discharge]
    start = len(plan.service_points) - len(called) + np.searchsorted(called, range(len(rows) + 1))
    columns = [np.array([row[f.name] for row in rows], f.type) for f in fields(Lifts)[2:]]
    return Lifts._make([np.int32(len(rows)), start.astype(np.int32), *columns])
