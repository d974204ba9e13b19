"""Draws floor plans on matplotlib axes, in the user's coordinates.

A *sheet*, as in a set of architect's drawings, is a group of levels that fit one drawing because
none lies over another. A *gate* is a door or an exit.
"""

import math
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np
import shapely
from matplotlib.axes import Axes
from shapely import Geometry

from gpucrowd.plotter import MOST_LABELS, PlanPlotter, format_axes
from gpucrowd.scene.messages import plain
from gpucrowd.scene.plan import Floor, Gate, Plan

FLOOR, FLIGHT, WALL = "#f1efe9", "#dcd8cc", "#33363b"
EXIT, DOOR, LINE, ZONE = "#14854f", "#b86a00", "#2563b0", "#8a5fb5"
PLACE, REFUGE, LIFT, SERVICE, ESCALATOR = "#b0508f", "#0e8aa0", "#3b4a9c", "#6b3d12", "#5f7a10"
SHUT, STRIPES = "#b3261e", (0, (0.6, 0.6))

MOST_PLACE_LABELS = 12  # places often lie side by side, so their names would run into one another


class LabelGroup(NamedTuple):
    """The names of one kind of thing, each with its shape in local coordinates."""

    named: list[tuple[str, Geometry]]
    colour: str
    most: int = MOST_LABELS  # with more names than this, none is written


def draw_floors(axes: Axes, plan: Plan, floors: Collection[int]) -> None:
    """Draws a sheet's levels and their flights, with their names.

    Whatever the caller plots on the axes lies over the floors and under the walls.
    """
    plotter = PlanPlotter(axes, plan.origin)
    for labels in draw_unnamed(plotter, plan, floors):
        plotter.label(*labels, letters=60 if labels.colour == SHUT else 30)
    format_axes(axes)


def draw_unnamed(plotter: PlanPlotter, plan: Plan, floors: Collection[int]) -> list[LabelGroup]:
    """Draws what `draw_floors` does, but returns the names for the caller to place.

    The groups of names that matter most come last.
    """
    shown = with_flights(plan, floors)
    for number in shown:
        plotter.fill(plan.floors[number].area, FLIGHT if plan.floors[number].is_flight else FLOOR)
    walls = [_walls(plan, number) for number in shown]
    extent = np.ptp(shapely.total_bounds(walls).reshape(2, 2), axis=0).max()
    plotter.stroke(walls, WALL, np.clip(70 / extent, 0.3, 1.1))
    lines = [(line.name, line.line) for line in plan.lines if line.floor in shown]
    plotter.stroke([shape for _, shape in lines], LINE, 1.0, "dashed")
    labels = [LabelGroup(lines, LINE)]
    for parts, colour in ((plan.places, PLACE), (plan.zones, ZONE), (plan.refuges, REFUGE)):
        areas = [(each.name, each.area) for each in parts if each.floor in shown]
        for _, area in areas:
            plotter.fill(area, colour, alpha=0.2)
        labels.append(
            LabelGroup(areas, colour, MOST_PLACE_LABELS if colour == PLACE else MOST_LABELS)
        )
    flights = [number for number in shown if plan.floors[number].is_flight]
    for number in flights:
        _draw_flight(plotter, plan, number)
    named = [(_flight_name(plan.floors[i]), plan.floors[i].area) for i in flights]
    labels += [LabelGroup(named, WALL), _draw_lifts(plotter, plan, shown)]
    return labels + _draw_gates(plotter, plan, shown, np.clip(250 / extent, 2, 5))


def _draw_gates(
    plotter: PlanPlotter, plan: Plan, floors: Collection[int], mark: float
) -> list[LabelGroup]:
    """Draws the doors and exits, and returns their names.

    A gate that is shut for a time has red stripes. One that is never open is red and crossed out.
    A service point gets a diamond, whose size in points is `mark`.
    """
    doors = [(door, door.line) for door in plan.doors if door.floor in floors]
    exits = [exit for exit in plan.exits if exit.floor in floors and exit.width]
    for exit in exits:
        plotter.fill(exit.area, SHUT if is_shut(exit) else EXIT, alpha=0.25)
    ways_out = [(exit, shapely.union(exit.openings, exit.lines)) for exit in exits]
    labels, closing = [], []
    kinds: list[tuple[Sequence[tuple[Gate, Geometry]], str, float]]
    kinds = [(doors, DOOR, 2.0), (ways_out, EXIT, 3.5)]
    for gates, colour, width in kinds:
        shut = [shape for gate, shape in gates if is_shut(gate)]
        usable = [(gate, shape) for gate, shape in gates if not is_shut(gate)]
        plotter.stroke([shape for _, shape in usable], colour, width)
        plotter.stroke([shape for gate, shape in usable if schedule(gate)], SHUT, width, STRIPES)
        plotter.stroke(shut, SHUT, width)
        plotter.marks(shut, "x", SHUT, 4 + width)
        plotter.marks(
            [shape for gate, shape in gates if gate.service is not None], "D", SERVICE, mark
        )
        labels.append(
            LabelGroup([(g.name, shape) for g, shape in gates if not schedule(g)], colour)
        )
        timed = [(f"{plain(g.name, 20)} ({schedule(g)})", s) for g, s in gates if schedule(g)]
        closing.append(LabelGroup(timed, SHUT))
    return labels + closing


def is_shut(gate: Gate) -> bool:
    """Whether the gate is never open."""
    return gate.opens_after(0) == math.inf


def schedule(gate: Gate) -> str:
    """Returns when the gate opens and shuts, in words, or "" if it is always open."""
    opens, closes = (f"{time:,.10g}" for time in (gate.opens_at, gate.closes_at))
    if is_shut(gate):
        return "shut"
    if gate.closes_at in (0, math.inf):
        return f"opens at {opens} s" if gate.opens_at else ""
    if gate.closes_at < gate.opens_at:
        return f"shut from {closes} to {opens} s"
    return f"open from {opens} to {closes} s" if gate.opens_at else f"shuts at {closes} s"


def with_flights(plan: Plan, floors: Collection[int]) -> list[int]:
    """Returns these floors and the flights that lead from them.

    Where flights lie over one another, only the first is returned.
    """
    flights = sorted({seam.flight for seam in plan.seams if seam.level in floors})
    areas = np.array([plan.floors[flight].area for flight in flights], object)
    later, earlier = shapely.STRtree(areas).query(areas)
    shared = shapely.area(shapely.intersection(areas[later], areas[earlier]))
    hidden = later[(earlier < later) & (shared > 0.5 * shapely.area(areas[later]))]
    return sorted({*floors, *np.delete(np.array(flights, int), hidden).tolist()})


def sheets(plan: Plan) -> list[list[int]]:
    """Returns the plan's sheets from the lowest up, each as the numbers of its levels."""
    levels = [number for number, floor in enumerate(plan.floors) if not floor.is_flight]
    heights = {}
    for number in levels:
        floor = plan.floors[number]
        heights[number] = np.dot(floor.plane, (1, *floor.area.centroid.coords[0]))
    areas = np.array([plan.floors[number].area for number in levels])
    tree = shapely.STRtree(areas)
    sheet_of: dict[int, int] = {}
    for number in sorted(levels, key=heights.__getitem__):
        below = [int(i) for i in tree.query(areas[number], "intersects") if i in sheet_of]
        hidden = [i for i in below if (areas[i] & areas[number]).area > 0.1]
        sheet_of[number] = max((sheet_of[i] + 1 for i in hidden), default=0)
    return [[i for i in levels if sheet_of[i] == k] for k in range(max(sheet_of.values()) + 1)]


def _walls(plan: Plan, floor: int) -> Geometry:
    """Returns the floor's boundary without its openings to flights, exits and lifts."""
    ways = [seam.edge for seam in plan.seams if floor in (seam.level, seam.flight)]
    ways += [exit.openings for exit in plan.exits if exit.floor == floor]
    ways += [landing.line for landing in plan.landings if landing.floor == floor]
    gaps = shapely.union_all(shapely.buffer(ways, 1e-3, cap_style="flat"))
    return plan.floors[floor].area.boundary - gaps


def _draw_flight(plotter: PlanPlotter, plan: Plan, number: int) -> None:
    flight = plan.floors[number]
    edges = [np.array(seam.edge.coords) for seam in plan.seams if seam.flight == number]
    low, high = sorted(edges, key=lambda edge: edge.mean(axis=0) @ flight.plane[1:])
    high = high[::-1]  # each edge has the flight to its right, so the two ran opposite ways
    if flight.belt:
        plotter.fill(flight.area, ESCALATOR, alpha=0.2)
        _draw_chevrons(plotter, *((low, high) if flight.belt > 0 else (high, low)))
    else:
        draw_flight(plotter, low, high, flight.stepped, rises=np.hypot(*flight.plane[1:]) > 0.01)


def _flight_name(flight: Floor) -> str:
    way = "up" if flight.belt > 0 else "down"
    if not flight.belt or way in flight.name.split():
        return flight.name
    return f"{plain(flight.name, 23)} ({way})"


def _draw_chevrons(plotter: PlanPlotter, start: np.ndarray, end: np.ndarray) -> None:
    """Draws an escalator's chevrons, which point from the edge `start` to the edge `end`.

    Each edge has shape (2, 2), and both run the same way.
    """
    run, width = (end - start).mean(axis=0), np.linalg.norm(start[1] - start[0])
    count = int(np.clip(np.linalg.norm(run) / width, 3, 12))
    rows = np.linspace(start, end, 2 * count + 1)[1::2]
    left, middle, right = np.tensordot([[0.85, 0.15], [0.5, 0.5], [0.15, 0.85]], rows, (1, 1))
    ahead = 0.2 * run / count
    chevrons = np.stack([left - ahead, middle + ahead, right - ahead], axis=1)
    plotter.stroke(shapely.linestrings(chevrons), ESCALATOR, 1.2)


def _draw_lifts(plotter: PlanPlotter, plan: Plan, floors: Collection[int]) -> LabelGroup:
    """Draws each shaft as a crossed box, on the levels where it has a door."""
    landings = [each for each in plan.landings if each.floor in floors]
    lifts = [plan.lifts[number] for number in sorted({each.lift for each in landings})]
    shafts = [(lift.name, plan.floors[lift.floor].area) for lift in lifts]
    for _, area in shafts:
        corners = shapely.get_coordinates(shapely.oriented_envelope(area))
        plotter.fill(area, LIFT, alpha=0.1)
        plotter.stroke([area.boundary, *shapely.linestrings(corners[[[0, 2], [1, 3]]])], LIFT, 0.5)
    plotter.stroke([each.line for each in landings], LIFT, 3.5)
    return LabelGroup(shafts, LIFT)


def draw_flight(
    plotter: PlanPlotter, low: np.ndarray, high: np.ndarray, stepped: bool, rises: bool
) -> None:
    """Draws treads, and an arrow that points uphill, between two edges that run the same way."""
    if stepped:
        treads = np.linalg.norm((high - low).mean(axis=0)) / 0.3
        steps = np.linspace(low, high, int(np.clip(treads, 2, 30)) + 1)
        plotter.stroke(shapely.linestrings(steps), "#a5a194", 0.4)
    if rises:
        start, tip = np.array([[0.85, 0.15], [0.15, 0.85]]) @ [low.mean(axis=0), high.mean(axis=0)]
        across = np.array([start[1] - tip[1], tip[0] - start[0]]) / np.linalg.norm(tip - start)
        barb = min(0.15 * np.linalg.norm(tip - start), 0.25 * np.linalg.norm(low[1] - low[0]))
        back = tip + 1.5 * barb * np.array([-across[1], across[0]])
        arrow = [[start, tip], [back + barb * across, tip], [back - barb * across, tip]]
        plotter.stroke(shapely.linestrings(arrow), WALL, 0.6)
