"""Warns where a level differs from its drawing: walls became floor, or rooms became solid."""

from collections.abc import Sequence

import numpy as np
import shapely
from shapely import Geometry, MultiPolygon

from gpucrowd.scene import areas
from gpucrowd.scene.coordinates import CoordinateFrame
from gpucrowd.scene.drawing import Drawing
from gpucrowd.scene.messages import counted
from gpucrowd.scene.plan import Floor

EDGE_MARGIN = 0.1  # m; a line this near to the floor's edge only draws that edge
MAX_MARKED = 500  # of the shapes that one warning is about


def warn_of_unread_walls(level: Floor, drawings: Sequence[Drawing], frame: CoordinateFrame) -> None:
    """Warns of what seems to be a wall in the drawings, and is floor on the level."""
    left_out = [each for drawing in drawings for each in drawing.left_out() if each.shapes]
    if not left_out:
        return
    inner = level.area.buffer(-EDGE_MARGIN, join_style="mitre")
    shapely.prepare(inner)
    seen = set()
    for shapes, where, advice in left_out:
        if advice in seen:  # the floor and its obstacles may come from one file
            continue
        seen.add(advice)
        # Only the edge of a hatch counts, since a hatch over the whole floor is just its pattern.
        drawn = np.array(areas.edges(frame.local(shapes)))
        if len(inside := drawn[shapely.intersects(inner, drawn)]):
            marks = sorted(
                shapely.intersection(inside[:MAX_MARKED], inner), key=lambda m: -m.length
            )
            where, points = where.within(frame), [_middle(mark) for mark in marks]
            where.warn(
                "walls",
                f"people walk through {counted(len(inside), 'shape')} drawn on it, "
                f"{where.near(*points)}; to get walls, {advice}",
                at=[points[0], *marks],
            )


def _middle(mark: Geometry) -> Geometry:
    """A point on a shape. The centroid of a bent line would lie beside it."""
    return (
        mark.interpolate(0.5, normalized=True)
        if mark.geom_type == "LineString"
        else mark.point_on_surface()
    )


def warn_of_crossing_lines(
    level: Floor, drawings: Sequence[Drawing], frame: CoordinateFrame
) -> None:
    """Warns of lines on unread layers that start at a wall and cross the floor, as walls do."""
    unread = {each.advice: each for drawing in drawings for each in drawing.unread() if each.shapes}
    if not unread:
        return
    inner, walls = level.area.buffer(-areas.SNAP, join_style="mitre"), level.area.boundary
    shapely.prepare([inner, walls])
    for shapes, where, advice in unread.values():
        lines = np.array(frame.local(shapes))
        lines = lines[shapely.intersects(inner, shapely.centroid(lines))]
        lines = lines[shapely.dwithin(walls, shapely.boundary(lines), areas.SNAP)]
        if marks := sorted(lines, key=lambda line: -line.length)[:MAX_MARKED]:
            cause = (
                f"it is not read, and has {counted(len(lines), 'line')} from a wall across the "
                f"floor, {where.within(frame).near(*marks)}; {advice}"
            )
            where.within(frame).warn("walls", cause, at=marks)


def warn_of_filled_rooms(
    whole: MultiPolygon, left: MultiPolygon, drawings: Sequence[Drawing], frame: CoordinateFrame
) -> None:
    """Warns of obstacles that may be rooms.

    `whole` is the level's area before its obstacles are cut out, and `left` is that afterwards.
    """
    for shapes, where, advice in (each for drawing in drawings for each in drawing.filled):
        lost = [
            solid
            for solid in frame.local(shapes)
            if (solid & whole).area > 1 and (solid & left).area < 1
        ]
        if lost:
            cause = (
                f"filled {counted(len(lost), 'area')} that may be a room, "
                f"{where.within(frame).near(*lost)}; {advice}"
            )
            where.within(frame).warn("walls", cause, at=lost[:MAX_MARKED])
