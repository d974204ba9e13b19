"""The lifts' triangles: a glass shaft, a door on each level, and the car."""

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
    ToWorld,
    TriangleList,
    block,
    flipped,
    join,
    placed,
    portal,
    strip,
    surface,
)
from gpucrowd.rendering.storeys import Arrangement, height
from gpucrowd.scene.plan import Landing, Plan

GLASS_OPACITY = 0.14
CAR_FLOOR = palette.paler(palette.LIFT, 0.45)
_CLEARANCE = 0.12  # m between the car and the glass
_BAR = 0.035  # m: half the thickness of a post or a rail
_THINNEST_WALL = 0.08  # a shaft never cuts a wall thinner than this
_AT_DOOR = 0.05  # a car within this height of a landing has its door open


class Shafts:
    """Makes the lifts' triangles.

    A shaft is cut halfway between its doors. Each piece is drawn, and moved, with its door's level.
    """

    def __init__(self, arrangement: Arrangement) -> None:
        self._arrangement, plan = arrangement, arrangement.plan
        self._car_floors = np.array([each.floor for each in plan.lifts], np.int32)
        self.cars = [_car(plan.floors[each.floor].area) for each in plan.lifts]
        self._landings = [each for each in plan.landings if arrangement.shown[each.floor]]
        self._doors = [self.door(each) for each in self._landings]
        self._frames = [(each.floor, join(list(self.frame(each)))) for each in self._landings]
        self._glass = [(each.floor, join(list(self.panes(each)))) for each in self._landings]

    def glass(self, offset: np.ndarray) -> TriangleList:
        return placed(self._glass, offset)

    def solids(self, shown: np.ndarray, heights: np.ndarray, offset: np.ndarray) -> TriangleList:
        """The frames, the doors of the levels `shown`, and the cars at their `heights`."""
        arrangement, parts = self._arrangement, list(self._frames)
        for landing, (frame, leaf) in zip(self._landings, self._doors, strict=True):
            if shown[landing.floor]:
                is_open = abs(heights[landing.lift] - landing.height) < _AT_DOOR
                parts += [(landing.floor, each) for each in ([frame] if is_open else [frame, leaf])]
        hosts = arrangement.host_floors(self._car_floors, heights)
        for car, host, z in zip(self.cars, hosts.tolist(), heights, strict=True):
            if arrangement.shown[host]:
                shift = arrangement.place(host, np.array([0, 0, z])).astype(np.float32)
                parts.append((host, car._replace(corners=car.corners + shift)))
        return placed(parts, offset)

    def _to_world(self, landing: Landing) -> ToWorld:
        return lambda xy: self._arrangement.place(landing.floor, _at(landing.height, xy))

    def _span(self, landing: Landing) -> tuple[float, float]:
        """The bottom and top of a door's piece of the shaft, as drawn, from that door's sill."""
        arrangement = self._arrangement
        others = [each for each in arrangement.plan.landings if each.lift == landing.lift]
        halfway = [(each.height - landing.height) * arrangement.spread / 2 for each in others]
        low = max((each for each in halfway if each < 0), default=-SLAB)
        high = min((each for each in halfway if each > 0), default=PORTAL_HEIGHT + SLAB)
        return low, high if arrangement.shown.all() else max(high, PORTAL_HEIGHT + SLAB)

    def panes(self, landing: Landing) -> Iterator[TriangleList]:
        shaft = shaft_of(self._arrangement.plan, landing.lift)
        box = block(
            shaft, self._to_world(landing), self._span(landing), palette.GLASS, palette.GLASS
        )
        upright = np.ptp(box.corners[..., 2], axis=1) > 0
        sides = TriangleList(
            box.corners[upright], np.full_like(box.colours[upright], palette.GLASS)
        )
        yield from (sides, flipped(sides))

    def frame(self, landing: Landing) -> Iterator[TriangleList]:
        shaft, to_world = shaft_of(self._arrangement.plan, landing.lift), self._to_world(landing)
        colour = palette.paler(palette.LIFT, 0.55)
        low, high = self._span(landing)
        yield block(_posts(shaft), to_world, (low, high), colour, colour)
        if low == -SLAB:  # the pit
            yield surface(shaft, to_world, low, palette.UNDERSIDE)
        yield block(_rail(shaft), to_world, (-SLAB, PAINT), colour, colour)

    def door(self, landing: Landing) -> tuple[TriangleList, TriangleList]:
        """A door's frame with its mat, and the leaf that shuts it while the car is away."""
        to_world, pale = self._to_world(landing), palette.paler(palette.LIFT, 0.7)
        mat = surface(landing.line.buffer(MAT, single_sided=True), to_world, 1.4 * PAINT, pale)
        leaf = block(strip(landing.line, _BAR), to_world, (0, WALL_HEIGHT), pale, palette.LIFT)
        return join([mat, portal(landing.line, to_world, palette.LIFT, _BAR)]), leaf


def shaft_of(plan: Plan, lift: int) -> Geometry:
    return plan.floors[plan.lifts[lift].floor].area.buffer(_CLEARANCE, join_style="mitre")


def wells_through(plan: Plan, number: int) -> Geometry:
    """The area that shafts and their doorways cut out of a floor's walls and obstacles."""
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


def _car(area: Geometry) -> TriangleList:
    """An open cage, with its floor at height 0."""
    to_world, colour = functools.partial(_at, 0.0), palette.LIFT
    return join(
        [
            block(area, to_world, (-SLAB, PAINT), colour, CAR_FLOOR),
            block(_posts(area), to_world, (0, PORTAL_HEIGHT), colour, colour),
            block(_rail(area), to_world, (PORTAL_HEIGHT - 0.12, PORTAL_HEIGHT), colour, colour),
        ]
    )


def _posts(area: Geometry) -> Geometry:
    corners = shapely.extract_unique_points(shapely.oriented_envelope(area))
    return corners.buffer(_BAR, cap_style="square")


def _rail(area: Geometry) -> Geometry:
    return area.boundary.buffer(_BAR, join_style="mitre")


def _at(z: float, xy: np.ndarray) -> np.ndarray:
    return np.insert(xy, 2, z, axis=-1)
