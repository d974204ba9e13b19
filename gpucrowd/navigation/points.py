"""The service points, and the lines in which people queue at them.

A line runs straight back from each side of its point. It bends as little as it must to keep clear
of walls, openings and other lines, and ends where it would have to turn back.
"""

import cmath
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import shapely
from numpy.typing import NDArray

from gpucrowd.navigation.lifts import door_frame, ride_time
from gpucrowd.navigation.outline import edges_of
from gpucrowd.navigation.records import QUEUE_PITCH, Points
from gpucrowd.people.quantities import SERVICE, mean_of
from gpucrowd.scene.plan import Door, Exit, Landing, Plan
from gpucrowd.structs import fields

# m; more people than fit on a line wait round its point, as most do in a lift's lobby.
LONGEST_LINE, LONGEST_AT_A_LIFT = 60.0, 8.0
FROM_WALLS, FROM_OPENINGS, FROM_LINES = 0.45, 1.0, 0.55  # m that a line keeps, where it can
_TURNS = np.exp(1j * np.radians([0, 20, -20, 45, -45, 70, -70, 90, -90]))


def points_of(plan: Plan) -> Points:
    """The service points, with their goals and lines.

    An exit is its own goal. The goals of the other points follow the exits, two for each door and
    one for each landing.
    """
    gates = {id(gate): number for number, gate in enumerate((*plan.exits, *plan.doors))}
    rows: list[dict[str, Any]] = []
    lines, goal = [], len(plan.exits)
    for point in plan.service_points:
        middle, normal, half = _frame(plan, point)
        row = {"floor": point.floor, "x": middle[0], "y": middle[1], "half": half}
        row |= {"nx": normal[0], "ny": normal[1], "gate": gates.get(id(point), -1)}
        row["goal"] = row["gate"] if isinstance(point, Exit) else goal
        goal += 2 if isinstance(point, Door) else isinstance(point, Landing)
        rows.append(row | _timing(plan, point))
        lines += [
            _Line(point, complex(*normal) * side, [complex(*middle)], half) for side in (1, -1)
        ]
    for floor in {point.floor for point in plan.service_points}:
        _lay(plan, floor, [line for line in lines if line.point.floor == floor])
    spots = np.array([spot for line in lines for spot in line.spots], np.complex64)
    start = np.cumsum([0, *(len(line.spots) for line in lines)]).astype(np.int32)
    columns = [np.array([row[f.name] for row in rows], f.type) for f in fields(Points)[1:-3]]
    return Points._make(
        [np.int32(len(rows)), *columns, start, spots.real.copy(), spots.imag.copy()]
    )


def _timing(plan: Plan, point: Exit | Door | Landing) -> dict[str, float]:
    if not isinstance(point, Landing):
        assert point.service is not None
        return {"lift": -1, "height": 0, "ride": 0, "mean": mean_of(point.service, SERVICE)}
    lift = plan.lifts[point.lift]
    ride = ride_time(lift, point.height - plan.floors[lift.floor].plane[0])
    mean = (
        (2 * ride + 4 * lift.door_time) / lift.capacity + lift.boarding_time + lift.alighting_time
    )
    return {"lift": point.lift, "height": point.height, "ride": ride, "mean": mean}


def _frame(plan: Plan, point: Exit | Door | Landing) -> tuple[NDArray, NDArray, float]:
    """A point's middle, normal and half width.

    An exit is taken by its longest straight side: one that people walk up to, if it has any.
    """
    if not isinstance(point, Exit):
        return door_frame(point.line)
    sides = shapely.linestrings(edges_of(point.openings if point.lines.is_empty else point.lines))
    floor = plan.floors[point.floor].area
    inland = shapely.distance(shapely.centroid(sides), floor.centroid)
    return door_frame(sides[(shapely.length(sides) - 1e-4 * inland).argmax()])


@dataclass
class _Line:
    """A queue's line while it is being laid. Points and directions are complex numbers."""

    point: Exit | Door | Landing
    normal: complex
    spots: list[complex]
    half: float
    turned: complex = field(default=1)  # its present direction, divided by the normal


def _lay(plan: Plan, floor: int, lines: list[_Line]) -> None:
    """Lengthens the lines of a floor by one spot each in turn, so that none cuts another off."""
    area = plan.floors[floor].area
    shapely.prepare(area)
    walls = shapely.STRtree(shapely.linestrings(edges_of(area.boundary)))
    things: list[tuple[Any, shapely.Geometry]] = [
        *((each, each.openings | each.lines) for each in plan.exits if each.floor == floor),
        *((each, each.line) for each in plan.doors if each.floor == floor),
        *((each, each.line) for each in plan.landings if each.floor == floor),
        *((each, each.edge) for each in plan.seams if floor in (each.level, each.flight)),
    ]
    openings = shapely.STRtree([shape for _, shape in things])
    served = {id(line.point) for line in lines}
    taken: dict[complex, list[tuple[_Line, complex]]] = defaultdict(list)

    def is_free(line: _Line, spot: complex) -> bool:
        here = shapely.Point(spot.real, spot.imag)
        room = min(FROM_WALLS, max(0.8 * line.half, 0.13), 0.9 * QUEUE_PITCH * len(line.spots))
        if not area.contains(here) or len(walls.query(here, "dwithin", room)):
            return False
        if isinstance(line.point, Exit) and line.point.area.contains(here):
            return False
        for thing, shape in (things[k] for k in openings.query(here, "dwithin", FROM_OPENINGS)):
            nearer = shape.distance(here) < shape.distance(_point(line.spots[-1])) - 1e-6
            near = id(thing) not in served or shape.distance(here) < FROM_WALLS
            if nearer and near and thing is not line.point:
                return False
        return not any(
            other.point is not line.point and abs(theirs - spot) < min(FROM_LINES, 2 * line.half)
            for step in _AROUND
            for other, theirs in taken.get(_square(spot) + step, ())
        )

    for length in range(round(LONGEST_LINE / QUEUE_PITCH)):
        going = []
        for line in lines:
            for turned in line.turned * _TURNS[: 1 if len(line.spots) < 3 else None]:
                spot = line.spots[-1] + QUEUE_PITCH * line.normal * turned
                if abs(cmath.phase(turned)) < 1.6 and is_free(line, spot):
                    line.spots.append(spot)
                    line.turned = turned
                    taken[_square(spot)].append((line, spot))
                    going.append(line)
                    break
        short = QUEUE_PITCH * length < LONGEST_AT_A_LIFT
        lines = [line for line in going if short or not isinstance(line.point, Landing)]


_AROUND = [complex(column, row) for column in (-1, 0, 1) for row in (-1, 0, 1)]


def _square(spot: complex) -> complex:
    return complex(spot.real // FROM_LINES, spot.imag // FROM_LINES)


def _point(spot: complex) -> shapely.Point:
    return shapely.Point(spot.real, spot.imag)
