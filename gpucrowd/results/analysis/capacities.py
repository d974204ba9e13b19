"""The exits, doors, flights and lifts of a plan, each with its place, width and capacity."""

import math
from typing import NamedTuple

import numpy as np
import shapely

from gpucrowd.navigation.ways import belt_capacity
from gpucrowd.people.quantities import SERVICE, mean_of
from gpucrowd.scene.plan import Door, Exit, Plan

# The hand method of the SFPE Handbook: people/s for each metre of the width, less its two
# boundary layers. That of stairs is for risers of 178 mm and treads of 279 mm.
DOOR_FLOW, STAIR_FLOW, BOUNDARY_LAYER = 1.3, 1.01, 0.15


class Opening(NamedTuple):
    kind: str
    name: str | None
    floor: int  # a level. That of a flight is at its top
    x: float  # local
    y: float
    width: float | None
    capacity: float | None  # people/s
    limit: float = math.inf  # people/s, by its `max_flow` or its `service`


def named_openings(plan: Plan) -> list[Opening]:
    """In the order of navigation/openings.py."""
    found = [*map(_gate, plan.exits), *map(_gate, plan.doors)]
    return found + [_flight(plan, floor) for floor in range(plan.level_count, len(plan.floors))]


def hand_capacity(width: float, stepped: bool) -> float:
    """A gap that one body just fits still passes a single file."""
    return (STAIR_FLOW if stepped else DOOR_FLOW) * max(width - 2 * BOUNDARY_LAYER, 0.3)


def _gate(gate: Exit | Door) -> Opening:
    if isinstance(gate, Exit):
        kind, width = "exit", gate.width
        shape = next(each for each in (gate.openings, gate.lines, gate.area) if not each.is_empty)
    else:
        kind, width, shape = "door", gate.line.length, gate.line
    x, y = shapely.shortest_line(shape, shape.centroid).coords[0]
    served = math.inf if gate.service is None else 1 / mean_of(gate.service, SERVICE)
    limit = min(gate.max_flow, served)
    capacity = min(hand_capacity(width, False), limit)
    return Opening(kind, gate.name, gate.floor, x, y, width, capacity, limit)


def _flight(plan: Plan, number: int) -> Opening:
    floor = plan.floors[number]
    x, y = floor.area.centroid.coords[0]
    if floor.is_car:
        lift = next(k for k, each in enumerate(plan.lifts) if each.floor == number)
        home = next(each for each in plan.landings if each.lift == lift and each.is_discharge)
        return Opening("lift", floor.name, home.floor, x, y, None, None)
    seams = [seam for seam in plan.seams if seam.flight == number]
    top = max(seams, key=lambda seam: np.dot(floor.plane[1:], seam.edge.centroid.coords[0]))
    width = min(seam.edge.length for seam in seams)
    if floor.belt:
        kind, capacity = "escalator", belt_capacity(abs(floor.belt), width)
    else:
        kind, capacity = "stair" if floor.stepped else "ramp", hand_capacity(width, floor.stepped)
    return Opening(kind, floor.name, top.level, x, y, width, capacity)
