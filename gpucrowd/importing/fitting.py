"""Keeps the inner doors that a scene would accept."""

from dataclasses import replace

import shapely

from gpucrowd.errors import InputError
from gpucrowd.importing.draft import Draft, Opening
from gpucrowd.importing.writer import DECIMALS, rounded
from gpucrowd.scene import areas
from gpucrowd.scene.boundary import Boundary
from gpucrowd.scene.gates import build_door
from gpucrowd.scene.messages import Where
from gpucrowd.scene.spec import GateSpec


def with_doors_that_fit(draft: Draft) -> Draft:
    """A door that does not reach from wall to wall stays a passage, which has no name."""
    boundaries = {}
    for level in draft.levels:
        flights = [
            shapely.MultiLineString([flight.lower.line, flight.upper.line]).convex_hull
            for flight in draft.flights
            if level.name in (flight.lower.level, flight.upper.level)
        ]
        boundaries[level.name] = Boundary(areas.subtract(rounded(level.floor), flights))

    def fitted(door: Opening) -> Opening | None:
        line = shapely.transform(door.shape, lambda xy: xy.round(DECIMALS))
        try:
            gate = build_door(door.name, 0, GateSpec(), line, boundaries[door.level], Where(""))
        except InputError:
            return None
        return replace(door, shape=gate.line)

    return replace(draft, doors=list(filter(None, map(fitted, draft.doors))))
