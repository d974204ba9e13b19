"""Lifts: a glass shaft, a door on each level, and the car."""

import functools
from collections.abc import Iterator

import numpy as np
import shapely
from shapely import Geometry

from gpucrowd.rendering import palette
from gpucrowd.rendering.solids import (
    MAT,
    PAINT,
    PORTAL_HEIGHT,
    SLAB,
    WALL_HEIGHT,
    Lift,
    Triangles,
    block,
    join,
    placed,
    portal,
    sheet,
    strip,
    turned_over,
)
from gpucrowd.rendering.storeys import Arrangement, height
from gpucrowd.scene.plan import Landing, Plan

GLASS_OPACITY = 0.14
CAR_FLOOR = palette.paler(palette.LIFT, 0.45)
_CLEARANCE = 0.12  # m between the car and the glass
_BAR = 0.035  # m: half the thickness of a post or a rail
_THINNEST_WALL = 0.08  # m that a shaft leaves of the wall before it
_AT_DOOR = 0.05  # m in height


class Shafts:
    """A shaft is cut halfway between its doors, and each piece is drawn with its door's level."""

    def __init__(self, arrangement: Arrangement) -> None:
        self._arrangement, plan = arrangement, arrangement.plan
        self._car_floors = np.array([each.floor for each in plan.lifts], np.int32)
        self.cars = [_car(plan.floors[each.floor].area) for each in plan.lifts]
        self._landings = [each for each in plan.landings if arrangement.shown[each.floor]]
        self._doors = [self.door(each) for each in self._landings]
        self._frames = [(each.floor, join(list(self.frame(each)))) for each in self._landings]
        self._glass = [(each.floor, join(list(self.panes(each)))) for each in self._landings]

    def glass(self, offset: np.ndarray) -> Triangles:
        return placed(self._glass, offset)

    def solids(self, shown: np.ndarray, heights: np.ndarray, offset: np.ndarray) -> Triangles:
        """The frames, the doors of the levels `shown`, and the cars at their `heights`."""
        arrangement, parts = self._arrangement, list(self._frames)
        for landing, (frame, leaf) in zip(self._landings, self._doors, strict=True):
            if shown[landing.floor]:
                is_open = abs(heights[landing.lift] - landing.height) < _AT_DOOR
                parts += [(landing.floor, each) for each in ([frame] if is_open else [frame, leaf])]
        hosts = arrangement.hosts(self._car_floors, heights)
        for car, host, z in zip(self.cars, hosts.tolist(), heights, strict=True):
            if arrangement.shown[host]:
                shift = arrangement.place(host, np.array([0, 0, z])).astype(np.float32)
                parts.append((host, car._replace(corners=car.corners + shift)))
        return placed(parts, offset)

    def _lift(self, landing: Landing) -> Lift:
        return lambda xy: self._arrangement.place(landing.floor, _at(landing.height, xy))

    def _span(self, landing: Landing) -> tuple[float, float]:
        """The ends of a door's piece of the shaft, as drawn, from that door's sill."""
        arrangement = self._arrangement
        others = [each for each in arrangement.plan.landings if each.lift == landing.lift]
        halfway = [(each.height - landing.height) * arrangement.spread / 2 for each in others]
        low = max((each for each in halfway if each < 0), default=-SLAB)
        high = min((each for each in halfway if each > 0), default=PORTAL_HEIGHT + SLAB)
        return low, high if arrangement.shown.all() else max(high, PORTAL_HEIGHT + SLAB)

    def panes(self, landing: Landing) -> Iterator[Triangles]:
        shaft = shaft_of(self._arrangement.plan, landing.lift)
        box = block(shaft, self._lift(landing), self._span(landing), palette.GLASS, palette.GLASS)
        upright = np.ptp(box.corners[..., 2], axis=1) > 0
        sides = Triangles(box.corners[upright], np.full_like(box.colours[upright], palette.GLASS))
        yield from (sides, turned_over(sides))

    def frame(self, landing: Landing) -> Iterator[Triangles]:
        shaft, lift = shaft_of(self._arrangement.plan, landing.lift), self._lift(landing)
        colour = palette.paler(palette.LIFT, 0.55)
        low, high = self._span(landing)
        yield block(_posts(shaft), lift, (low, high), colour, colour)
        if low == -SLAB:  # the pit
            yield sheet(shaft, lift, low, palette.UNDERSIDE)
        yield block(_rail(shaft), lift, (-SLAB, PAINT), colour, colour)

    def door(self, landing: Landing) -> tuple[Triangles, Triangles]:
        """Its frame with a mat before it, and the leaf that shuts it while the car is away."""
        lift, pale = self._lift(landing), palette.paler(palette.LIFT, 0.7)
        mat = sheet(landing.line.buffer(MAT, single_sided=True), lift, 1.4 * PAINT, pale)
        leaf = block(strip(landing.line, _BAR), lift, (0, WALL_HEIGHT), pale, palette.LIFT)
        return join([mat, portal(landing.line, lift, palette.LIFT, _BAR)]), leaf


def shaft_of(plan: Plan, lift: int) -> Geometry:
    return plan.floors[plan.lifts[lift].floor].area.buffer(_CLEARANCE, join_style="mitre")


def wells_through(plan: Plan, number: int) -> Geometry:
    """Where shafts and their doorways cut through what is drawn round a floor's walkable area."""
    floor = plan.floors[number]
    wells = []
    for lift in range(0 if floor.is_flight else len(plan.lifts)):
        shaft, doors = shaft_of(plan, lift), [each for each in plan.landings if each.lift == lift]
        z = height(floor, np.array(shaft.centroid.coords[0]))
        if (
            min(each.height for each in doors) - SLAB
            < z
            < max(each.height for each in doors) + SLAB
        ):
            wells.append(shaft - floor.area.buffer(_THINNEST_WALL, join_style="mitre"))
        wells += [strip(each.line, MAT) for each in doors if each.floor == number]
    return shapely.union_all(wells) - floor.area


def _car(area: Geometry) -> Triangles:
    """An open cage, with its floor at height 0."""
    lift, colour = functools.partial(_at, 0.0), palette.LIFT
    return join(
        [
            block(area, lift, (-SLAB, PAINT), colour, CAR_FLOOR),
            block(_posts(area), lift, (0, PORTAL_HEIGHT), colour, colour),
            block(_rail(area), lift, (PORTAL_HEIGHT - 0.12, PORTAL_HEIGHT), colour, colour),
        ]
    )


def _posts(area: Geometry) -> Geometry:
    corners = shapely.extract_unique_points(shapely.oriented_envelope(area))
    return corners.buffer(_BAR, cap_style="square")


def _rail(area: Geometry) -> Geometry:
    return area.boundary.buffer(_BAR, join_style="mitre")


def _at(z: float, xy: np.ndarray) -> np.ndarray:
    return np.insert(xy, 2, z, axis=-1)
