"""Applies `--open` and `--shut`, with which the user corrects single openings."""

from dataclasses import replace

import numpy as np
import shapely
from shapely import Geometry, Point

from gpucrowd.importing.drawings.doors import DrawnDoor
from gpucrowd.importing.drawings.openings import Openings
from gpucrowd.importing.drawings.walls import HALF_STROKE, Span, gaps_in
from gpucrowd.importing.options import Options
from gpucrowd.scene import areas
from gpucrowd.scene.boundary import segments
from gpucrowd.scene.messages import Where

POSITION_REACH = 0.75  # m; how far from an opening its position may be typed
NEW_DOOR_WIDTH = 0.9  # m; the width of a door where the wall has no gap


def corrected(
    found: Openings, solid: Geometry, outline: Geometry, options: Options, where: Where
) -> Openings:
    """Returns the openings with those that the user points at opened or shut.

    `solid` is the walls without their windows, so that a window can be opened too. A position that
    is at no opening is passed on to `Enclosure`, as it may be in a room or in a gap at a corner.
    """
    gaps = gaps_in(solid)
    doors, bare, walled_up, elsewhere = list(found.doors), list(found.bare), [], []
    for point in map(Point, options.shut):
        span = _nearest([door.span for door in doors], point)
        span = span or _nearest([gap.span for gap in bare if gap.facing], point)
        if span is None:
            elsewhere.append(point)
            continue
        doors = [door for door in doors if door.span is not span]
        bare = [gap for gap in bare if gap.span is not span]
        reveals = [gap.span for gap in gaps if abs(gap.span.length - span.length) < 0.1]
        reveal = _nearest(reveals, span.middle, 0.1) or span
        walled_up.append(reveal.box(HALF_STROKE, HALF_STROKE))
    in_the_open = []
    for point in map(Point, options.open):
        span = _nearest([gap.span for gap in gaps if gap.facing], point)
        span = span or _nearest([*(door.span for door in doors), *(g.span for g in bare)], point)
        if (span := span or _through_the_wall([solid, outline], point, where)) is None:
            in_the_open.append(point)
            continue
        place = span.box(beside=0.3, beyond=-0.05)
        doors = [door for door in doors if not place.intersects(door.span.line)]
        bare = [gap for gap in bare if not place.intersects(gap.span.middle)]
        doors.append(DrawnDoor(span, "hinged"))
    return replace(
        found,
        doors=doors,
        bare=bare,
        walled_up=walled_up,
        open_elsewhere=in_the_open,
        shut_elsewhere=elsewhere,
    )


def _nearest(spans: list[Span], point: Point, reach: float = POSITION_REACH) -> Span | None:
    near = [span for span in spans if span.box().distance(point) <= reach]
    return min(near, key=lambda span: span.box().distance(point), default=None)


def _through_the_wall(solid: list[Geometry], point: Point, where: Where) -> Span | None:
    """The span of a new door in the wall that is nearest to a point, if one is within reach."""
    faces = [Span(*ends) for ends in segments(shapely.boundary(areas.polygons(solid)))]
    face = _nearest([face for face in faces if face.length >= NEW_DOOR_WIDTH], point)
    if face is None:
        return None
    middle = np.clip(
        face.local(np.array(point.coords[0]))[0],
        NEW_DOOR_WIDTH / 2,
        face.length - NEW_DOOR_WIDTH / 2,
    )
    span = face.part(middle - NEW_DOOR_WIDTH / 2, middle + NEW_DOOR_WIDTH / 2)
    where.note(
        f"--open made a door {NEW_DOOR_WIDTH} m wide through the wall, {where.near(span.middle)}"
    )
    return span
