"""Stair cores: from a few dimensions to flights, half landings, walls and doors.

A core is laid out in its own axes: `at` is the origin, y runs up the first flight, and x to the
right of someone who climbs it.
"""

import itertools
import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import shapely
from shapely import Geometry, LineString, Polygon, box

from gpucrowd.scene.messages import Where, quoted
from gpucrowd.scene.spec import CoreSpec, DoorSpec, EndSpec, LevelSpec, StairsSpec

# A steeper flight probably means that `run` was given for one tread, or that a storey was left out.
MAX_PITCH_DEGREES = 45.0


class CorePart(NamedTuple):
    """One of the tables that a core generates."""

    key: str  # the list that it joins: levels, stairs or doors
    storey: str  # the storey that it stands on, or rises from
    spec: LevelSpec | StairsSpec | DoorSpec


def floors_in(core: CoreSpec, storeys: int) -> int:
    """How many flights and half landings a core makes through this many storeys."""
    return (storeys - 1) * (3 if core.kind == "dog-leg" else 1)


class Core:
    """Lays out one stair core.

    `parts()` yields the tables that it adds to the scene. `cut_out` lists the obstacles that it
    adds to each of its storeys, and `enclosed` the area within its walls. Both hold WKT.
    """

    def __init__(self, name: str, spec: CoreSpec, where: Where) -> None:
        self._name, self._spec, self._where = name, spec, where
        self._far = spec.run + (spec.landing or spec.width)
        self._lobby = spec.lobby or spec.width
        # Two lanes lie side by side. The first is a flight. The second is the flight back or, in
        # a straight core with walls, the passage back.
        hand, apart = 1 if spec.turn == "right" else -1, spec.width + spec.well
        first = -hand * apart / 2 if spec.kind == "dog-leg" else 0.0
        self._lanes = first, first + hand * apart
        self._left = min(self._lanes) - spec.width / 2
        self._right = max(self._lanes) + spec.width / 2

        solids = []
        if spec.kind == "dog-leg":
            solids.append(box(self._left, 0, self._right, self._far))
        self._door = None if spec.door is None else self._door_line(spec.door)
        self.enclosed = []
        if self._door is not None:
            solids.append(walls := self._walls(self._door))
            self.enclosed = [self._placed(walls.convex_hull)]
            if spec.kind == "straight" and spec.well:
                solids.append(box(self._left + spec.width, 0, self._right - spec.width, spec.run))
        solid = shapely.union_all(solids, grid_size=1e-9).simplify(1e-8)
        self.cut_out = [] if solid.is_empty else [self._placed(solid)]

    def _door_line(self, width: float) -> LineString:
        """The door's line: half way through the wall, in the middle of one side of the lobby."""
        side, out = self._spec.door_side, self._spec.wall / 2
        room = self._right - self._left if side == "front" else self._lobby
        if width > room + 1e-9:
            raise self._where.key("door").error(
                f"it is {width:g} m wide, and the lobby's {side} wall only {room:g} m long"
            )
        if side == "front":
            x, y = (self._left + self._right) / 2, -self._lobby - out
            return LineString([(x - width / 2, y), (x + width / 2, y)])
        x, y = self._left - out if side == "left" else self._right + out, -self._lobby / 2
        return LineString([(x, y - width / 2), (x, y + width / 2)])

    def _walls(self, door: LineString) -> Polygon:
        wall = self._spec.wall
        inside = box(self._left, -self._lobby, self._right, self._far)
        opening = door.buffer(wall, cap_style="flat")
        outside = inside.buffer(wall, join_style="mitre")
        return shapely.difference(outside, inside | opening, grid_size=1e-9)

    def _placed(self, geometry: Geometry) -> str:
        """Moves a geometry from the core's axes to the scene's coordinates, and returns its WKT."""
        angle = math.radians(self._spec.direction)
        axes = np.array([[math.sin(angle), -math.cos(angle)], [math.cos(angle), math.sin(angle)]])
        placed = shapely.transform(geometry, lambda xy: xy @ axes + self._spec.at)
        return shapely.to_wkt(placed, rounding_precision=-1)

    def parts(self, storeys: Sequence[LevelSpec]) -> Iterator[CorePart]:
        heights = {}
        for storey in storeys:
            if isinstance(storey.elevation, list):
                raise self._where.error(f"{quoted(storey.name)} is raked; join it by [[stairs]]")
            heights[storey.name] = storey.elevation
        for lower, upper in itertools.pairwise(sorted(heights, key=heights.__getitem__)):
            self._check_rise(lower, upper, heights[upper] - heights[lower])
            yield from self._climb(lower, upper, round((heights[lower] + heights[upper]) / 2, 9))
        if self._door is not None:
            keys = self._spec.model_dump(include={"opens_at", "closes_at", "max_flow"})
            shape = self._placed(self._door)
            for level in heights:
                name = f"{self._name} {level}"
                door = DoorSpec.model_construct(name=name, level=level, shape=shape, **keys)
                yield CorePart("doors", level, door)

    def _check_rise(self, lower: str, upper: str, rise: float) -> None:
        between = f"from {quoted(lower)} to {quoted(upper)}"
        if rise < 0.1:
            raise self._where.error(
                f"{between} it rises only {rise:.2f} m; check their elevations, or give its levels"
            )
        rise /= 2 if self._spec.kind == "dog-leg" else 1
        pitch = math.degrees(math.atan2(rise, self._spec.run))
        if pitch > MAX_PITCH_DEGREES + 1e-6:
            raise self._where.error(
                f"{between} a flight rises {rise:.2f} m over a run of {self._spec.run:g} m, which "
                f"is {pitch:.0f}°, and the limit is {MAX_PITCH_DEGREES:g}°; run is a whole "
                "flight's length on the plan"
            )

    def _climb(self, lower: str, upper: str, half_way: float) -> Iterator[CorePart]:
        """Yields the flights from one storey to the next, and the half landing of a dog-leg."""
        name, run, (out, back) = f"{self._name} {lower}", self._spec.run, self._lanes
        if self._spec.kind == "straight":
            flights = {f"{name} flight": (self._end(lower, out, 0), self._end(upper, out, run))}
        else:
            half = f"{name} landing"
            shape = self._placed(box(self._left, run, self._right, self._far))
            landing = LevelSpec.model_construct(name=half, walkable=shape, elevation=half_way)
            yield CorePart("levels", lower, landing)
            flights = {
                f"{name} flight 1": (self._end(lower, out, 0), self._end(half, out, run)),
                f"{name} flight 2": (self._end(half, back, run), self._end(upper, back, 0)),
            }
        speeds = self._spec.model_dump(include={"speed_up", "speed_down"})
        for title, (foot, head) in flights.items():
            flight = StairsSpec.model_construct(name=title, lower=foot, upper=head, **speeds)
            yield CorePart("stairs", lower, flight)

    def _end(self, level: str, lane: float, y: float) -> EndSpec:
        half = self._spec.width / 2
        edge = self._placed(LineString([(lane - half, y), (lane + half, y)]))
        return EndSpec.model_construct(level=level, edge=edge)
