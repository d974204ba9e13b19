"""The dimensions of a plan's levels, exits, doors, stairs, ramps, escalators, lifts and areas."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from gpucrowd.drawing import schedule
from gpucrowd.results.analysis.assumptions.people import Entry, level_range
from gpucrowd.results.analysis.capacities import width_of
from gpucrowd.results.analysis.tables import Amount, Row, Table, merged
from gpucrowd.results.analysis.wording import abridged, as_list, exact, joined, named, quantity
from gpucrowd.scene.builders.levels import heights
from gpucrowd.scene.plan import Door, Exit, Floor, Place, Plan, Refuge, Seam, Zone
from gpucrowd.scene.spec import COMPASS_DEGREES, CoreSpec


def building_tables(plan: Plan) -> list[Table]:
    levels = [_level(floor) for floor in plan.floors if not floor.is_flight]
    tables = [merged(levels, ranged=["Elevation (m)"])] * (len(levels) > 1)
    tables.append(merged([_gate(plan, "Exit", each) for each in plan.exits], ["Level"]))
    tables.append(merged([_gate(plan, "Door", each) for each in plan.doors], ["Level"]))
    flights = [_flight(plan, number, ends) for number, ends in flight_ends(plan).items()]
    for kind in "Stair", "Ramp", "Escalator":
        tables.append(merged([row for row in flights if kind in row], ["From", "Up to"]))
    for areas in plan.refuges, plan.zones, plan.places:
        rows = [_area(plan, each) for each in areas]
        tables.append(merged(rows, ["Level"], ["Area (m²)", "Room for"] * (areas is plan.places)))
    return [each for each in tables if each.rows]


def flight_ends(plan: Plan) -> dict[int, list[Seam]]:
    """Returns the lower and the upper end of each stair, ramp and escalator, by floor number."""
    ends: dict[int, list[Seam]] = {}
    for seam in sorted(plan.seams, key=lambda seam: (seam.flight, height_of(plan, seam))):
        ends.setdefault(seam.flight, []).append(seam)
    return ends


def height_of(plan: Plan, seam: Seam) -> float:
    return float(heights(plan.floors[seam.flight], seam.edge).mean())


def slope_of(floor: Floor) -> float:
    """Returns the floor's slope in degrees."""
    return math.degrees(math.atan(math.hypot(*floor.plane[1:])))


def is_stair(floor: Floor) -> bool:
    """Whether the floor has fixed steps. A tier of seats may have, but not an escalator."""
    return floor.stepped and not floor.belt


def _level_name(plan: Plan, floor: int) -> str | None:
    return plan.floors[floor].name if len(plan.floors) > 1 else None


def _level(floor: Floor) -> Row:
    raked = slope_of(floor) >= 0.5
    return {
        "Level": floor.name,
        "Elevation (m)": Amount(heights(floor, floor.area).min(), 2),
        "Walkable area (m²)": Amount(floor.area.area),
        "Rake (°)": Amount(slope_of(floor)) if raked else None,
    }


def _gate(plan: Plan, kind: str, gate: Exit | Door) -> Row:
    served = gate.service is not None and f"one at a time, each for: {quantity(gate.service, 's')}"
    return {
        kind: gate.name,
        "Level": _level_name(plan, gate.floor),
        "Clear width (m)": Amount(width_of(gate), 2),
        "When": schedule(gate) or "always open",
        "Flow limit (people/s)": Amount(gate.max_flow, 2) if gate.max_flow < math.inf else None,
        "Service": served or None,
    }


def _flight(plan: Plan, number: int, ends: list[Seam]) -> Row:
    floor, (lower, upper) = plan.floors[number], ends
    rise = height_of(plan, upper) - height_of(plan, lower)
    going = lower.edge.centroid.distance(upper.edge.centroid)
    widths = sorted(end.edge.length for end in ends)
    speeds = {"down": floor.speed_down, "up": floor.speed_up}
    runs = [f"everyone goes {way} at {speed:g} m/s" for way, speed in speeds.items() if speed]
    if floor.belt:
        runs = [f"{'up' if floor.belt > 0 else 'down'} at {abs(floor.belt):g} m/s"]
        stops = f"from {exact(floor.stops_at, 's')} it stands, and is a stair"
        runs.append(stops if floor.stops_at < math.inf else "it never stops")
    return {
        "Escalator" if floor.belt else "Stair" if floor.stepped else "Ramp": floor.name,
        "From": plan.floors[lower.level].name,
        "Up to": plan.floors[upper.level].name,
        "Width (m)": Amount(widths[0], 2, f"to {widths[1]:.2f}" * bool(np.ptp(widths) > 0.01)),
        "Rise (m)": Amount(rise, 2),
        "Length on plan (m)": Amount(going, 2),
        "Slope (°)": Amount(slope_of(floor)),
        "Speed": "; ".join(runs) or None,
    }


def _area(plan: Plan, part: Zone | Place | Refuge) -> Row:
    row: Row = {
        type(part).__name__: part.name,
        "Level": _level_name(plan, part.floor),
        "Area (m²)": Amount(part.area.area, 1),
    }
    if isinstance(part, Zone):
        return row | {"Speed": f"{100 * part.speed_factor:.3g}% of one's own"}
    if isinstance(part, Refuge):
        room = "whoever gets in" if part.capacity == math.inf else Amount(part.capacity)
        return row | {"Room for": room}
    stay = quantity(part.stay, "s") if part.stay else "none"
    return row | {"Room for": Amount(part.capacity) if part.stay else None, "Stay": stay}


def lifts(plan: Plan) -> Iterator[Entry]:
    """Describes the lifts in words. Those that are alike share an entry."""
    names: dict[str, list[str]] = {}
    for number, lift in enumerate(plan.lifts):
        doors = [each for each in plan.landings if each.lift == number]
        served, discharge = (
            abridged(plan.floors[each.floor].name for each in doors if each.is_discharge == which)
            for which in (False, True)
        )
        text = (
            f"from {served} to {discharge}, with {lift.capacity} places, of which a wheelchair "
            f"takes {lift.wheelchair_places}. It runs at {lift.speed:g} m/s, and gains "
            f"{lift.acceleration:g} m/s². Its doors are {min(e.line.length for e in doors):.2f} m "
            f"wide, and take {lift.door_time:g} s to open or shut. A person takes "
            f"{lift.boarding_time:g} s to get in, and {lift.alighting_time:g} s to get out"
        )
        names.setdefault(text, []).append(lift.name)
    return (("Lift", f"{abridged(map(named, own))}: {text}") for text, own in names.items())


def cores(typed: list[dict[str, Any]]) -> Iterator[Entry]:
    """Describes the stair cores in words. Their flights, landings and doors are in the tables."""
    compass = {degrees: word for word, degrees in COMPASS_DEGREES.items()}
    for number, keys in enumerate(typed, 1):
        core = CoreSpec.model_validate(keys)
        levels = joined([level_range(each) for each in as_list(core.levels)]) or "all levels"
        way = compass.get(core.direction % 360, f"at {core.direction:g}° from east")
        name = named(core.name or f"core-{number}")
        text = (
            f"{name} is a {core.kind} stair at ({exact(core.at[0])}, "
            f"{exact(core.at[1])}), through {levels}. It is {core.width:g} m wide, climbs {way}"
        )
        if core.kind == "dog-leg" or core.door:
            text += (
                f", and turns {core.turn} at a landing {core.landing or core.width:g} m deep, "
                f"round a well of {core.well:g} m"
            )
        if core.door:
            text += (
                f". Walls of {core.wall:g} m enclose it, with a lobby {core.lobby or core.width:g} "
                f"m deep and a door of {core.door:g} m at its {core.door_side}"
            )
        yield "Stair core", text
