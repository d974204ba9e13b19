"""Simple shapes as triangles with their lighting baked in, which is fastest without a GPU."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np
import shapely
from numpy.typing import NDArray

from gpucrowd.rendering.palette import Rgb
from gpucrowd.scene.areas import polygons

# Maps points (..., 2) on a floor to the points (..., 3) at which they are drawn.
ToWorld = Callable[[np.ndarray], np.ndarray]

WALL_HEIGHT = 1.1  # m: low enough to see people behind it
WALL = 0.14  # m thick, outside the walkable area
PORTAL_HEIGHT = 2.3  # of a door's frame
PERSON_HEIGHT = 1.75
MAT = 0.5  # how far the coloured mat of an exit reaches to each side
SLAB = 0.25  # a floor's thickness
PAINT = 0.02  # m between the floor and what is painted on it

_SUN = np.array([-0.6, -0.8])
UP = np.array([0.0, 0.0, 1.0])


class TriangleList(NamedTuple):
    corners: NDArray[np.float32]  # (n, 3, 3), anticlockwise as seen from outside
    colours: NDArray[np.uint8]  # (n, 3, 3): at each corner


def join(parts: Sequence[TriangleList]) -> TriangleList:
    nothing = TriangleList(np.empty((0, 3, 3), np.float32), np.empty((0, 3, 3), np.uint8))
    return TriangleList(*map(np.concatenate, zip(nothing, *parts, strict=True)))


def placed(parts: Iterable[tuple[int, TriangleList]], offset: np.ndarray) -> TriangleList:
    """Join (floor, triangles) pairs, each moved by its floor's row of `offset`."""
    shifts = offset.astype(np.float32)
    return join([TriangleList(each.corners + shifts[floor], each.colours) for floor, each in parts])


def surface(area: shapely.Geometry, to_world: ToWorld, above: float, colour: Rgb) -> TriangleList:
    """The triangles of an area, at a height `above` its floor."""
    parts = shapely.get_parts(shapely.constrained_delaunay_triangles(polygons(area)))
    xy = shapely.get_coordinates(shapely.orient_polygons(parts)).reshape(-1, 4, 2)[:, :3]
    corners = (to_world(xy) + above * UP).astype(np.float32)
    return TriangleList(corners, np.full(corners.shape, colour, np.uint8))


def strip(line: shapely.Geometry, half_width: float) -> shapely.Geometry:
    return line.buffer(half_width, cap_style="flat", join_style="mitre")


def portal(
    line: shapely.Geometry, to_world: ToWorld, colour: Rgb, half_width: float = 0.08
) -> TriangleList:
    """A door frame: a post at each end of the line, and a lintel."""
    posts = line.boundary.buffer(half_width, cap_style="square")
    lintel = line.buffer(half_width, cap_style="square", join_style="mitre")
    return join(
        [
            block(posts, to_world, (0, PORTAL_HEIGHT), colour, colour),
            block(lintel, to_world, (PORTAL_HEIGHT - 0.2, PORTAL_HEIGHT), colour, colour),
        ]
    )


def flipped(triangles: TriangleList) -> TriangleList:
    """The same triangles, facing the other way."""
    return TriangleList(triangles.corners[:, ::-1], triangles.colours[:, ::-1])


def block(
    area: shapely.Geometry, to_world: ToWorld, span: tuple[float, float], side: Rgb, top: Rgb
) -> TriangleList:
    """An area, extruded between two heights above its floor."""
    area = area.simplify(0.005)
    rings = shapely.get_rings(shapely.orient_polygons(polygons(area)))
    points, ring = shapely.get_coordinates(rings, return_index=True)
    edges = np.stack([points[:-1], points[1:]], axis=1)[ring[:-1] == ring[1:]]
    along = edges[:, 1] - edges[:, 0]
    outward = along[:, ::-1] * (1, -1) / np.maximum(np.hypot(*along.T), 1e-9)[:, None]
    end, upper = np.array([0, 1, 1, 0, 1, 0]), np.array([0, 0, 1, 0, 1, 1])
    corners = to_world(edges)[:, end] + np.take(span, upper)[:, None] * UP
    light = (0.88 + 0.12 * outward @ _SUN)[:, None] * (0.88 + 0.12 * upper)  # darker at the foot
    sides = TriangleList(
        corners.reshape(-1, 3, 3).astype(np.float32),
        (light[..., None] * side).reshape(-1, 3, 3).astype(np.uint8),
    )
    return join([sides, surface(area, to_world, span[1], top)])
