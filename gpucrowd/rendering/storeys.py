"""Where each floor is drawn. Storeys that would hide one another are moved apart.

A "storey" is a large level of a building whose levels lie over one another. The "spread" multiplies
all heights, so that the camera sees between the storeys.
"""

import dataclasses
import functools
import itertools
import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import shapely
from numpy.typing import NDArray
from shapely import Geometry

from gpucrowd.errors import InputError
from gpucrowd.rendering.options import ViewOptions
from gpucrowd.rendering.solids import MAT, PORTAL_HEIGHT, SLAB, WALL, strip
from gpucrowd.scene.messages import unknown
from gpucrowd.scene.plan import Floor, Plan

STACKED_TILT = 27.0  # degrees: the overview of storeys that lie on one another
_MAX_SPREAD = 6.0
# A level is a storey if it has this share of the largest level's area, or else this many m², as
# the floors of a tower on a podium do. A smaller one is taken for a stair's landing.
_MIN_STOREY_SHARE = 0.15
_MIN_STOREY_AREA = 100.0
_MIN_OVERLAP = 0.25  # storeys are stacked if one has this share of its area under another
_HEADROOM = 2.0  # m
_SHOULDER_HEIGHT = 1.4
_SHAFT_END = 2.0  # how far from its door a piece of a lift shaft is kept in view


@dataclass(frozen=True)
class Arrangement:
    """A point (x, y, z) of floor f is drawn at (x, y, spread z) + offset[f]."""

    plan: Plan
    shown: NDArray[np.bool_]  # (floors,)
    offset: NDArray[np.float64]  # (floors, 3)
    spread: float
    storeys: tuple[int, ...]  # the largest level of each storey; empty unless they are stacked

    def place(self, floor: int | NDArray[np.int32], points: np.ndarray) -> np.ndarray:
        """Where points (..., 3) that belong to `floor` are drawn."""
        return points * (1, 1, self.spread) + self.offset.take(floor, axis=0)

    def to_world(self, floor: int, xy: np.ndarray) -> np.ndarray:
        """Where points (..., 2) on a floor are drawn."""
        z = height(self.plan.floors[floor], xy)
        return self.place(floor, np.concatenate([xy, z[..., None]], axis=-1))

    def moved(self, offset: np.ndarray) -> "Arrangement":
        """The same arrangement with other offsets."""
        other = dataclasses.replace(self, offset=offset)
        vars(other).update(_corners=self._corners, _rims=self._rims)  # keep the cached values
        return other

    def corners(self) -> np.ndarray:
        """Points (n, 3) whose hull holds every floor that is shown."""
        return self.place(*self._corners)

    def long_side(self) -> float:
        """The direction of the plan's long side, in degrees from +x; 0 if it is nearly square."""
        box = shapely.oriented_envelope(shapely.multipoints(self.corners()[:, :2]))
        sides = np.diff(shapely.get_coordinates(box)[:3], axis=0)
        lengths = np.hypot(*sides.T)
        if lengths.max() < 1.1 * lengths.min():
            return 0.0
        x, y = sides[lengths.argmax()]
        return (math.degrees(math.atan2(y, x)) + 45) % 180 - 45

    def hull(self) -> np.ndarray:
        """Points (n, 3) whose hull holds all that is drawn: walls, mats, frames and people too."""
        rims = self.place(*self._rims)
        return np.concatenate([np.add(rims, (0, 0, z)) for z in (-SLAB, PORTAL_HEIGHT)])

    @functools.cached_property
    def _corners(self) -> tuple[np.ndarray, np.ndarray]:
        return self._outlines(enumerate(each.area for each in self.plan.floors))

    @functools.cached_property
    def _rims(self) -> tuple[np.ndarray, np.ndarray]:
        walls = (
            each.area.convex_hull.buffer(WALL, join_style="mitre") for each in self.plan.floors
        )
        mats = ((each.floor, strip(each.openings, MAT)) for each in self.plan.exits)
        return self._outlines([*enumerate(walls), *mats], _SHAFT_END)

    def _outlines(
        self, areas: Iterable[tuple[int, Geometry]], reach: float = 0.0
    ) -> tuple[np.ndarray, np.ndarray]:
        """The corners of the `areas` on floors that are shown, and of the lift shafts.

        Returns each corner's floor (n,) and its position (n, 3) before spread and offset. A door's
        piece of a shaft ends halfway to the furthest other door, or after `reach` metres.
        """
        floors, parts = self.plan.floors, []
        for number, area in areas:
            if not self.shown[number] or self.is_car[number]:
                continue
            xy = shapely.get_coordinates(area.convex_hull)
            parts.append((number, np.insert(xy, 2, height(floors[number], xy), axis=1)))
        for each in self.plan.landings:
            if self.shown[each.floor]:
                xy = outline(floors[self.plan.lifts[each.lift].floor])
                others = np.array([e.height for e in self.plan.landings if e.lift == each.lift])
                ways = ((others - each.height) / 2).clip(-reach, reach)
                for z in each.height + np.unique([ways.min(), ways.max()]):
                    parts.append((each.floor, np.insert(xy, 2, z, axis=1)))
        numbers, points = zip(*parts, strict=True)
        return np.repeat(np.int32(numbers), list(map(len, points))), np.concatenate(points)

    @functools.cached_property
    def storey_of(self) -> np.ndarray:
        """Each floor's storey, from 0. A flight belongs to the storey that it rises from."""
        heights = [self.plan.floors[each].plane[0] for each in self.storeys]
        lowest = [height(each, outline(each)).min() for each in self.plan.floors]
        return np.searchsorted(heights, np.add(lowest, 0.01)).clip(1) - 1

    def host_floors(self, floor: NDArray[np.int32], z: np.ndarray) -> NDArray[np.int32]:
        """The floor with which each point is drawn: its own or, in a car, the nearest door's."""
        if not self.plan.lifts:
            return floor
        hosts, rows = floor.copy(), np.flatnonzero(self.is_car[floor])
        cars, levels, heights = self._landings
        away = np.where(floor[rows, None] == cars, np.abs(z[rows, None] - heights), np.inf)
        hosts[rows] = levels[away.argmin(axis=1)]
        return hosts

    @functools.cached_property
    def is_car(self) -> NDArray[np.bool_]:
        return np.array([each.is_car for each in self.plan.floors])

    def covering(self, feet: np.ndarray, eye: np.ndarray) -> NDArray[np.bool_]:
        """Which floors would hide someone at `feet` from `eye`, or nearly so."""
        head = feet + np.array([0, 0, _SHOULDER_HEIGHT])
        above, crossing = self._crossings(head, eye)
        sight = shapely.linestrings(np.stack(np.broadcast_arrays(head[:2], crossing), axis=1))
        return above & shapely.dwithin(self._areas, sight, 2.0)

    def hides(self, shown: NDArray[np.bool_], point: np.ndarray, eye: np.ndarray) -> bool:
        """Whether one of the floors `shown` lies over `point`, as seen from `eye`."""
        above, crossing = self._crossings(point, eye)
        near = shapely.points(crossing - self.offset[:, :2])[shown & above]
        return bool(shapely.dwithin(self._areas[shown & above], near, 0.5).any())

    def _crossings(self, point: np.ndarray, eye: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Which floors' planes pass over `point`, and where the line to `eye` meets each."""
        over_point, over_eye = (self._planes @ (1, *each[:2]) - each[2] for each in (point, eye))
        share = np.clip(over_point / np.maximum(over_point - over_eye, 1e-9), 0, 1)
        return (over_point > 0) & ~self.is_car, point[:2] + share[:, None] * (eye - point)[:2]

    @functools.cached_property
    def _landings(self) -> tuple[np.ndarray, ...]:
        """The car, the level and the height of each lift door."""
        lifts = self.plan.lifts
        rows = [(lifts[each.lift].floor, each.floor, each.height) for each in self.plan.landings]
        return tuple(map(np.array, zip(*rows, strict=True)))

    @functools.cached_property
    def _planes(self) -> np.ndarray:
        planes = np.array([each.plane for each in self.plan.floors]) * self.spread
        planes[:, 0] += self.offset[:, 2] - (planes[:, 1:] * self.offset[:, :2]).sum(axis=1)
        return planes

    @functools.cached_property
    def _areas(self) -> np.ndarray:
        areas = np.array([each.area for each in self.plan.floors], object)
        shapely.prepare(areas)
        return areas


def is_raked(floor: Floor) -> bool:
    return any(floor.plane[1:]) and not floor.is_flight


def height(floor: Floor, xy: np.ndarray) -> np.ndarray:
    return floor.plane[0] + xy @ floor.plane[1:]


def outline(floor: Floor) -> np.ndarray:
    return shapely.get_coordinates(floor.area.convex_hull)


def arrange(plan: Plan, options: ViewOptions) -> Arrangement:
    """The floors in one stack, with the options' level and spread. layouts.py may move them."""
    shown, offset = _shown(plan, options.level), np.zeros((len(plan.floors), 3))
    storeys = _storeys(plan) if options.level is None else ()
    spread = 1.0
    if storeys and options.camera not in ("top", "follow"):
        heights = np.array([plan.floors[each].plane[0] for each in storeys])
        depth = max(_breadth(plan.floors[each]) for each in storeys[1:])
        gap = 1.1 * depth * math.tan(math.radians(STACKED_TILT)) + _HEADROOM
        spread = round(float(np.clip(gap / np.diff(heights).min(), 1, _MAX_SPREAD)), 1)
    return Arrangement(plan, shown, offset, options.spread or spread, storeys)


def _shown(plan: Plan, level: str | None) -> NDArray[np.bool_]:
    """Which floors are shown: all, or one level with the flights that meet it."""
    names = [each.name for each in plan.floors]
    if level is None:
        return np.ones(len(names), bool)
    if level not in (known := [each.name for each in plan.floors if not each.is_car]):
        raise InputError(f"level: {unknown('level', level, known)}")
    chosen = names.index(level)
    flights = [seam.flight for seam in plan.seams if seam.level == chosen]
    return np.isin(np.arange(len(names)), [chosen, *flights])


def _storeys(plan: Plan) -> tuple[int, ...]:
    """The largest level of each storey from the bottom up, or none if they do not overlap.

    A plan with raked tiers must keep its shape, and so has none.
    """
    levels = {number: each for number, each in enumerate(plan.floors) if not each.is_flight}
    if any(map(is_raked, plan.floors)):
        return ()
    by_size = sorted(levels, key=lambda number: -levels[number].area.area)
    least = min(_MIN_STOREY_SHARE * levels[by_size[0]].area.area, _MIN_STOREY_AREA)
    major = [number for number in by_size if levels[number].area.area >= least]
    kept: list[int] = []
    for number in major:
        if all(abs(levels[number].plane[0] - levels[n].plane[0]) >= _HEADROOM for n in kept):
            kept.append(number)
    kept.sort(key=lambda number: levels[number].plane[0])
    pairs = itertools.combinations([levels[number].area for number in kept], 2)
    return (
        tuple(kept)
        if any((low & high).area > _MIN_OVERLAP * low.area for low, high in pairs)
        else ()
    )


def _breadth(floor: Floor) -> float:
    corners = shapely.get_coordinates(shapely.oriented_envelope(floor.area))
    return float(np.hypot(*np.diff(corners[:3], axis=0).T).min())
