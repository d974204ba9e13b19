"""Doubts that a level shows its drawing: walls that became floor, and rooms that became solid."""

from collections.abc import Sequence

import numpy as np
import shapely
from shapely import Geometry, MultiPolygon

from gpucrowd.scene import areas
from gpucrowd.scene.drawing import Drawing
from gpucrowd.scene.frame import Frame
from gpucrowd.scene.messages import counted
from gpucrowd.scene.plan import Floor

CLEAR = 0.1  # m; a line that is nearer to the floor's edge than this draws that edge
MOST_MARKED = 500  # of the shapes that one warning is about


def doubt_left_out(level: Floor, drawings: Sequence[Drawing], frame: Frame) -> None:
    """Warns of what seems to be a wall in the drawings, and is floor on the level."""
    left_out = [each for drawing in drawings for each in drawing.left_out() if each.shapes]
    if not left_out:
        return
    inner = level.area.buffer(-CLEAR, join_style="mitre")
    shapely.prepare(inner)
    seen = set()
    for shapes, where, advice in left_out:
        if advice in seen:  # the floor and its obstacles may come from one file
            continue
        seen.add(advice)
        # A hatch over the whole floor is its pattern.
        drawn = np.array([each.boundary if each.area else each for each in frame.local(shapes)])
        if len(inside := drawn[shapely.intersects(inner, drawn)]):
            marks = sorted(
                shapely.intersection(inside[:MOST_MARKED], inner), key=lambda m: -m.length
            )
            where, points = where.within(frame), [_middle(mark) for mark in marks]
            where.warn(
                "walls",
                f"people walk through {counted(len(inside), 'shape')} drawn on it, "
                f"{where.near(*points)}; to get walls, {advice}",
                at=[points[0], *marks],
            )


def _middle(mark: Geometry) -> Geometry:
    """A point on it, where a bent line's centroid would be beside it."""
    return (
        mark.interpolate(0.5, normalized=True)
        if mark.geom_type == "LineString"
        else mark.point_on_surface()
    )


def doubt_crossing(level: Floor, drawings: Sequence[Drawing], frame: Frame) -> None:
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
        if marks := sorted(lines, key=lambda line: -line.length)[:MOST_MARKED]:
            cause = (
                f"it is not read, and has {counted(len(lines), 'line')} from a wall across the "
                f"floor, {where.within(frame).near(*marks)}; {advice}"
            )
            where.within(frame).warn("walls", cause, at=marks)


def doubt_filled(
    whole: MultiPolygon, left: MultiPolygon, drawings: Sequence[Drawing], frame: Frame
) -> None:
    """`whole` is a level's area with its obstacles, and `left` is that without them."""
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
            where.within(frame).warn("walls", cause, at=lost[:MOST_MARKED])
