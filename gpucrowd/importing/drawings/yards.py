"""Finds spaces that the wall layers enclose, and that are outdoors all the same."""

from collections.abc import Sequence

import numpy as np
import shapely
from shapely import Geometry, LineString, Point, Polygon

from gpucrowd.importing.drawings.remarks import Remarks, as_argument
from gpucrowd.importing.drawings.rooms import OUTSIDE, Rooms
from gpucrowd.importing.drawings.walls import HALF_STROKE

USUAL_PORCH = 20.0  # m²; a larger one may well be a room


def find_yards(
    rooms: Rooms,
    solid: Geometry,
    single: Sequence[LineString],
    opened: list[Point],
    shut: list[Point],
    remarks: Remarks,
) -> set[int]:
    """Returns the indices of the spaces that are porches, decks or yards.

    Among walls with two faces, a single line round a small space is the edge of a porch or a deck.
    A line round the whole building is the site's boundary or the sheet's frame.

    `opened` and `shut` are the user's positions. Those that decide a space are removed from them.
    """
    edges, outside, found = shapely.STRtree(single), rooms.spaces[OUTSIDE], set()
    with_doors, with_exit = rooms.with_doors() - {OUTSIDE}, rooms.with_exits()
    single_length, wall_length = shapely.length(single).sum(), solid.length
    indoor_area = rooms.indoor_area()
    middles = shapely.point_on_surface(rooms.spaces)
    for number in sorted(with_doors):
        space, middle = rooms.spaces[number], middles[number]
        islands = shapely.union_all([Polygon(ring) for ring in space.interiors])
        inner = shapely.intersects(islands, middles)
        others = with_doors - {number}
        is_round_all = bool(others) and inner[list(others)].all()
        rim = edges.geometries[edges.query(space, "dwithin", 4 * HALF_STROKE)]
        edge = shapely.length(
            rim[shapely.dwithin(shapely.centroid(rim), outside, 4 * HALF_STROKE)]
        ).sum()
        has_two_faces = single_length - edge < 0.1 * wall_length
        is_porch = has_two_faces and space.area < 0.25 * indoor_area
        if is_round_all and _remove_inside(shut, space):
            found |= set(np.flatnonzero(~inner).tolist())
        elif number not in with_exit and edge > 1 and (is_round_all or is_porch):
            if _remove_inside(opened, space):
                continue
            # Within a sheet's frame, the other spaces beside the building are its title block.
            found |= set(np.flatnonzero(~inner).tolist()) if is_round_all else {number}
            text = "a single line bounds a porch, a deck or a yard, so the doors to it are exits"
            if is_porch and space.area > USUAL_PORCH:
                remarks.warn(
                    "exit", f"{text}. If it is a room: --open {as_argument(middle)}", middle
                )
            else:
                remarks.guess(text, f"--open {as_argument(middle)} if it is a room", middle)
        elif is_round_all and space.area > islands.area and not _remove_inside(opened, space):
            text = "this floor lies all round the rooms, and people start on it. If it is a yard"
            remarks.warn("floor", f"{text}: --shut {as_argument(middle)}", middle)
    return found


def _remove_inside(points: list[Point], space: Polygon) -> bool:
    """Removes the points that lie in a space from the list, and returns whether there were any."""
    inside = [point for point in points if space.intersects(point)]
    points[:] = [point for point in points if point not in inside]
    return bool(inside)
