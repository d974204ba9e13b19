"""Keeps the inner doors that a scene would accept."""

from dataclasses import replace

import shapely

from gpucrowd.errors import InputError
from gpucrowd.importing.draft import Draft, Opening
from gpucrowd.importing.writer import rounded, with_rounded_points
from gpucrowd.scene import areas
from gpucrowd.scene.boundary import Boundary
from gpucrowd.scene.builders.gates import build_door
from gpucrowd.scene.messages import Where
from gpucrowd.scene.spec import GateSpec


def with_doors_that_fit(draft: Draft) -> Draft:
    """The draft without the doors that do not reach from wall to wall.

    People still pass there, through a gap that has no name.
    """
    boundaries = {}
    for level in draft.levels:
        flights = [
            shapely.MultiLineString([flight.lower.line, flight.upper.line]).convex_hull
            for flight in draft.flights
            if level.name in (flight.lower.level, flight.upper.level)
        ]
        boundaries[level.name] = Boundary(areas.subtract(rounded(level.floor), flights))

    def fitted(door: Opening) -> Opening | None:
        line = with_rounded_points(door.shape)
        try:
            gate = build_door(door.name, 0, GateSpec(), line, boundaries[door.level], Where(""))
        except InputError:
            return None
        return replace(door, shape=gate.line)

    return replace(draft, doors=list(filter(None, map(fitted, draft.doors))))
