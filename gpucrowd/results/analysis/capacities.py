"""Gives the place, width and capacity of each *opening*: a spot at which people can queue.

The named openings are the plan's exits, doors, flights and lifts. The unnamed ones are found in a
run: a *gap* is a narrow place between walls, and a *zone* is an area where people walk slowly.
"""

import math
from typing import NamedTuple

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
    floor: int  # for a flight, the level at its top
    x: float  # in the plan's local coordinates
    y: float
    width: float | None
    capacity: float | None  # people/s
    limit: float = math.inf  # people/s, by its `max_flow` or its `service`
    shut: tuple[float, float] = (0, 0)  # the times at which it shuts and then opens


def named_openings(plan: Plan, time: float = 0) -> list[Opening]:
    """Returns the named openings, in the order of navigation/openings.py.

    An escalator that has stopped by `time` has the capacity of a stair.
    """
    flights = list(enumerate(plan.levels_atop))[plan.level_count :]
    found = [*map(_gate, plan.exits), *map(_gate, plan.doors)]
    return found + [_flight(plan, floor, level, time) for floor, level in flights]


def unnamed_opening(plan: Plan, floor: int, x: float, y: float, width: float) -> Opening:
    """Returns the gap at this spot or, if `width` is 0, the nearest slow zone."""
    if width:
        capacity = hand_capacity(width, plan.floors[floor].stepped)
        return Opening("gap", None, floor, x, y, width, capacity)
    zones = [zone for zone in plan.zones if zone.floor == floor]
    zone = min(zones, key=lambda each: (each.area.distance(shapely.Point(x, y)), each.speed_factor))
    return Opening("zone", zone.name, floor, x, y, None, None)


def hand_capacity(width: float, stepped: bool) -> float:
    """Returns people/s by the hand method.

    The effective width is at least 0.3 m, as a gap that one body just fits still passes a single
    file.
    """
    return (STAIR_FLOW if stepped else DOOR_FLOW) * max(width - 2 * BOUNDARY_LAYER, 0.3)


def width_of(gate: Exit | Door) -> float:
    return gate.width if isinstance(gate, Exit) else gate.line.length


def _gate(gate: Exit | Door) -> Opening:
    if isinstance(gate, Exit):
        kind = "exit"
        shape = next(each for each in (gate.openings, gate.lines, gate.area) if not each.is_empty)
    else:
        kind, shape = "door", gate.line
    x, y = shapely.shortest_line(shape, shape.centroid).coords[0]
    served = math.inf if gate.service is None else 1 / mean_of(gate.service, SERVICE)
    width, limit = width_of(gate), min(gate.max_flow, served)
    capacity = min(hand_capacity(width, False), limit)
    shut = gate.closes_at if gate.closes_at < gate.opens_at else 0, gate.opens_at
    return Opening(kind, gate.name, gate.floor, x, y, width, capacity, limit, shut)


def _flight(plan: Plan, number: int, level: int, time: float) -> Opening:
    floor = plan.floors[number]
    x, y = floor.area.centroid.coords[0]
    if floor.is_car:
        return Opening("lift", floor.name, level, x, y, None, None)
    width = min(seam.edge.length for seam in plan.seams if seam.flight == number)
    kind = "escalator" if floor.belt else "stair" if floor.stepped else "ramp"
    capacity = hand_capacity(width, kind != "ramp")
    if floor.belt and time < floor.stops_at:
        capacity = belt_capacity(abs(floor.belt), width)
    return Opening(kind, floor.name, level, x, y, width, capacity)
