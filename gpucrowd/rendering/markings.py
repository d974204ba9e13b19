"""The floor markings of places and refuges, and the cabinets of service points."""

from collections.abc import Iterator

import numpy as np
import shapely
from shapely import Geometry

from gpucrowd.rendering import palette
from gpucrowd.rendering.solids import PAINT, WALL_HEIGHT, ToWorld, TriangleList, block, surface
from gpucrowd.scene.areas import lines
from gpucrowd.scene.plan import Plan

PLACE_TINT, REFUGE_TINT = palette.paler(palette.PLACE, 0.8), palette.paler(palette.REFUGE, 0.7)
_BORDER = 0.1  # m
_CABINET = (0.2, 0.9)  # a cabinet's width and its length, which is along the direction of walking


def tints(plan: Plan, floor: int, to_world: ToWorld) -> Iterator[TriangleList]:
    """The tinted areas of a floor's places and, over them, of its refuges, which have a border."""
    for place in plan.places:
        if place.floor == floor:
            yield surface(place.area, to_world, 0.7 * PAINT, PLACE_TINT)
    for refuge in plan.refuges:
        if refuge.floor == floor:
            inner = refuge.area.buffer(-_BORDER, join_style="mitre")
            yield surface(inner, to_world, 1.2 * PAINT, REFUGE_TINT)
            yield surface(refuge.area - inner, to_world, 1.2 * PAINT, palette.REFUGE)


def cabinets(line: Geometry, to_world: ToWorld) -> TriangleList:
    """A turnstile's cabinets. One stands beyond each end of the line, to leave the way clear."""
    boxes = []
    for piece in lines(shapely.line_merge(line)):
        points = shapely.get_coordinates(piece)
        for end, inner in () if piece.is_closed else (points[:2], points[:-3:-1]):
            beyond = end + _CABINET[0] * (end - inner) / np.linalg.norm(end - inner)
            boxes.append(
                shapely.LineString([end, beyond]).buffer(_CABINET[1] / 2, cap_style="flat")
            )
    side, span = palette.paler(palette.SERVICE, 0.3), (0, WALL_HEIGHT + 0.08)
    return block(shapely.union_all(boxes), to_world, span, side, palette.SERVICE)
