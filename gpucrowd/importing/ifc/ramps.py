"""Measures ramps, sloping floors, and stairs that are drawn as a slope."""

from collections.abc import Iterator

import numpy as np
from shapely import Polygon

from gpucrowd.importing.ifc.building import STEP_HEIGHT, Building, Element
from gpucrowd.importing.ifc.flights import MeasuredStairs, StraightFlight, Tread
from gpucrowd.importing.ifc.mesh import LEVEL_SLOPE
from gpucrowd.importing.ifc.plane import (
    Axes,
    left_of,
    longest_line,
    share_inside,
    unit_vector,
    without_slivers,
)
from gpucrowd.importing.ifc.treads import find_treads
from gpucrowd.scene import areas

STEEPEST_RAMP = 0.25  # rise over run; anything steeper has steps
STEEPEST_STAIR = 1.3
NARROWEST = 0.4  # m; a narrower slope is a kerb, a string or a handrail


def measure_slopes(building: Building, measured: MeasuredStairs) -> None:
    """Add the flights and landings of whatever was not measured by its treads."""
    stepped = {tread.element.aggregate_id for tread in measured.treads}
    for element in building.all("ramp", "stair", "slab"):
        if element.aggregate_id in stepped:
            continue
        flights = list(slopes_of(element))
        if element.kind == "slab":
            flights = [
                flight
                for flight in flights
                if flight.is_ramp and flight.top - flight.bottom >= STEP_HEIGHT
            ]
        measured.flights += flights
    ramps = building.all("ramp")
    measured.landings += [
        Tread(tread.element, tread.height, area)
        for tread in find_treads(ramps)
        if not (area := without_slivers(tread.area, NARROWEST)).is_empty
    ]


def slopes_of(element: Element) -> Iterator[StraightFlight]:
    """A flight for each plane face of an element that slopes like a ramp or a stair."""
    mesh = element.mesh
    (left,) = np.nonzero(
        (mesh.normals[:, 2] > 0) & (mesh.slopes >= LEVEL_SLOPE) & (mesh.slopes < STEEPEST_STAIR)
    )
    while len(left):
        normal, corner = mesh.normals[left[0]], mesh.triangles[left[0], 0]
        in_plane = np.abs((mesh.triangles[left] - corner) @ normal).max(axis=1) < 0.003
        faces, left = left[in_plane], left[~in_plane]
        gradient = -normal[:2] / normal[2]
        axes = Axes(corner[:2], -left_of(unit_vector(gradient)))
        for face in areas.polygons(without_slivers(mesh.plan(faces), NARROWEST)):
            if flight := _flight(element, face, axes, float(corner[2]), float(np.hypot(*gradient))):
                yield flight


def _flight(
    element: Element, face: Polygon, axes: Axes, height: float, slope: float
) -> StraightFlight | None:
    """The flight on a sloping face; None unless that is near a quadrilateral with level ends."""
    u0, v0, u1, v1 = axes.bounds(face)
    edges = []
    for v, inward in ((v0, 0.01), (v1, -0.01)):
        edge = longest_line(axes.line(u0, v + inward, u1, v + inward) & face)
        if edge is None or edge.length < NARROWEST:
            return None
        start, _, end, _ = axes.bounds(edge)
        edges.append(np.array([axes.at(start, v), axes.at(end, v)]))
    is_ramp = slope <= STEEPEST_RAMP or (element.kind == "ramp" and slope < 0.4)
    flight = StraightFlight(
        element, edges[0], edges[1], height + slope * v0, height + slope * v1, is_ramp
    )
    return (
        flight
        if min(share_inside(flight.outline, face), share_inside(face, flight.outline)) > 0.9
        else None
    )
