"""Places the labels of refuges, lifts, stopped escalators, places and doors with a service."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import shapely
from shapely import Geometry

from gpucrowd.rendering import palette
from gpucrowd.rendering.cameras import Camera
from gpucrowd.rendering.captions import Label
from gpucrowd.rendering.palette import Rgb
from gpucrowd.rendering.shafts import shaft_of
from gpucrowd.rendering.solids import PERSON_HEIGHT, PORTAL_HEIGHT, SLAB
from gpucrowd.rendering.storeys import Arrangement
from gpucrowd.scene.messages import plain

MAX_SIGNS_PER_KIND = 12  # with more than this in the picture, none of that kind is named
# An area of more m² than this has its label in its middle, and a smaller one at its far edge.
_LARGE_AREA = 40.0


class _Sign(NamedTuple):
    floor: int
    middle: np.ndarray  # (3,), as drawn
    outline: np.ndarray  # (n, 3), convex


class Signs:
    def __init__(self, arrangement: Arrangement) -> None:
        self._arrangement, plan = arrangement, arrangement.plan
        sign, heads = self._sign, PERSON_HEIGHT
        self._refuges = [sign(each.floor, each.area, heads) for each in plan.refuges]
        self._escalators = [
            (each, sign(number, each.area.centroid, heads))
            for number, each in enumerate(plan.floors)
            if each.belt
        ]
        self._places = [(each.name, sign(each.floor, each.area, 0)) for each in plan.places]
        self._doors = [
            (each.name, sign(each.floor, each.line, PORTAL_HEIGHT))
            for each in plan.doors
            if each.service is not None
        ]
        highest = {
            each.lift: each.floor
            for each in sorted(plan.landings, key=lambda landing: landing.height)
            if arrangement.shown[each.floor]
        }
        self._lifts = [
            (plan.lifts[lift].name, sign(floor, shaft_of(plan, lift), PORTAL_HEIGHT + SLAB))
            for lift, floor in highest.items()
        ]

    def labels(
        self, camera: Camera, shown: np.ndarray, time: float, sheltered: np.ndarray
    ) -> Iterator[Label]:
        """The labels in sight, most important first. `sheltered` counts each refuge's people."""
        refuges = [
            (
                f"{plain(each.name, 18)}: {count}"
                + f" of {each.capacity:g}" * math.isfinite(each.capacity),
                sign,
            )
            for each, count, sign in zip(
                self._arrangement.plan.refuges, sheltered, self._refuges, strict=True
            )
        ]
        stopped = [
            (f"{plain(each.name, 22)}: stopped", sign)
            for each, sign in self._escalators
            if time >= each.stops_at
        ]
        for signs, colour in (
            (refuges, palette.REFUGE),
            (self._lifts, palette.LIFT),
            (stopped, palette.FAINT_INK),
            (self._places, palette.PLACE),
            (self._doors, palette.SERVICE),
        ):
            yield from self._in_sight(camera, shown, signs, colour)

    def _sign(self, floor: int, shape: Geometry, above: float) -> _Sign:
        middle = shapely.Point(shapely.shortest_line(shape, shape.centroid).coords[0])
        outline = middle if shape.area > _LARGE_AREA else shape.convex_hull
        points = shapely.get_coordinates([middle, outline])
        drawn = self._arrangement.to_world(floor, points) + np.array([0, 0, above])
        return _Sign(floor, drawn[0], drawn[1:])

    def _in_sight(
        self, camera: Camera, shown: np.ndarray, signs: Sequence[tuple[str, _Sign]], colour: Rgb
    ) -> Iterator[Label]:
        pixels, scale = camera.project(np.reshape([sign.middle for _, sign in signs], (-1, 3)))
        seen = (scale > 0) & ((pixels >= 0) & (pixels <= camera.size)).all(axis=1)
        rows = [row for row in np.flatnonzero(seen).tolist() if shown[signs[row][1].floor]]
        for row in rows if len(rows) <= MAX_SIGNS_PER_KIND else ():
            text, sign = signs[row]
            if not self._arrangement.hides(shown, sign.middle, camera.viewpoint(sign.middle)):
                yield Label(text, _far_edge(camera, sign, pixels[row]), colour)


def _far_edge(camera: Camera, sign: _Sign, middle: np.ndarray) -> tuple[float, float]:
    """The pixel on the outline straight above the middle, where a label covers nobody inside."""
    (x, y), (pixels, scale) = middle, camera.project(sign.outline)
    if scale.min() > 0:
        cut = shapely.multipoints(pixels).convex_hull & shapely.LineString([(x, y), (x, 0)])
        if not cut.is_empty and cut.bounds[1] > 0:
            y = cut.bounds[1]
    return x, y
