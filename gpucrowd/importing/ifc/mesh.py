"""A solid's triangles, and the plane shapes that are measured on them."""

from functools import cached_property

import numpy as np
import shapely
from shapely import Geometry, MultiPolygon

from gpucrowd.importing.ifc.plane import grown, unite
from gpucrowd.scene import areas

LEVEL_SLOPE = 0.015  # rise over run; a flatter face is level, though it may slope to drain
# The triangles of a cube from the origin. The bits of a corner's number are its x, y and z.
_SIDES = [(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)]
UNIT_BOX = np.array(_SIDES)[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3, 1) >> np.array([2, 1, 0]) & 1


class TriangleMesh:
    def __init__(self, triangles: np.ndarray) -> None:
        """`triangles` has the shape (n, 3, 3), in metres."""
        near = triangles - triangles.mean(axis=(0, 1))
        normals = np.cross(near[:, 1] - near[:, 0], near[:, 2] - near[:, 0])
        if (normals * near[:, 0]).sum() < -1e-9:  # a negative volume: it is inside out
            normals = -normals
        self.triangles = triangles
        self.normals = normals / np.maximum(np.linalg.norm(normals, axis=1), 1e-30)[:, None]
        self.lows, self.highs = triangles[..., 2].min(axis=1), triangles[..., 2].max(axis=1)
        self.bottom, self.top = float(self.lows.min()), float(self.highs.max())
        self._sections: dict[bytes, MultiPolygon] = {}

    @cached_property
    def hull(self) -> Geometry:
        return shapely.linestrings(self.triangles[..., :2].reshape(-1, 2)).convex_hull

    @cached_property
    def footprint(self) -> MultiPolygon:
        return self.plan(np.abs(self.normals[:, 2]) > 1e-4)

    @cached_property
    def slopes(self) -> np.ndarray:
        """The rise of each triangle in a metre."""
        return np.tan(np.arccos(np.abs(self.normals[:, 2]).clip(0, 1)))

    def plan(self, chosen: np.ndarray) -> MultiPolygon:
        """The union of the chosen triangles, seen from above."""
        faces = shapely.polygons(self.triangles[chosen, :, :2])
        return unite(faces[shapely.area(faces) > 1e-9])

    def level_faces(self, only_up: bool = False) -> list[tuple[float, MultiPolygon]]:
        """The heights and the shapes of the level faces, from the lowest."""
        (flat,) = np.nonzero(
            (self.slopes < LEVEL_SLOPE) & (self.normals[:, 2] > (0.5 if only_up else -2))
        )
        heights = (self.lows + self.highs) / 2
        flat = flat[np.argsort(heights[flat], kind="stable")]
        groups = np.split(flat, np.flatnonzero(np.diff(heights[flat]) > 0.004) + 1)
        return [(float(heights[each].mean()), self.plan(each)) for each in groups if len(each)]

    def plan_between(self, low: float, high: float) -> MultiPolygon:
        """All that lies between two heights, seen from above."""
        if self.top <= low or self.bottom >= high:
            return MultiPolygon()
        within = (self.highs > low) & (self.lows < high)
        leaning = within & (np.abs(self.normals[:, 2]) > 1e-4)
        section = self.section((max(low, self.bottom) + min(high, self.top)) / 2)
        if not leaning.any():
            return section
        triangles = self.triangles[leaning]
        z = triangles[..., 2]
        (first, at_low), (second, at_high) = _crossings(triangles, low), _crossings(triangles, high)
        points = np.concatenate([triangles[..., :2], first, second], axis=1)
        kept = np.concatenate([(z >= low) & (z <= high), at_low, at_high], axis=1)
        clipped = shapely.convex_hull(shapely.multipoints(points[kept], indices=kept.nonzero()[0]))
        return unite([section, *clipped[shapely.area(clipped) > 1e-9]])

    def section(self, height: float) -> MultiPolygon:
        """The solid's cross-section at a height. An open surface is given a thickness of 2 cm."""
        height += 1.7e-5  # avoids the round heights at which vertices lie
        cut = (self.lows < height) & (self.highs >= height)
        upright = (np.abs(self.normals[cut, 2]) <= 1e-4).all()
        key = cut.tobytes() if upright else np.float64(height).tobytes()
        if key not in self._sections:
            points, crossed = _crossings(self.triangles[cut], height)
            lines = shapely.linestrings(points[crossed].reshape(-1, 2, 2))
            noded = shapely.union_all(lines, grid_size=1e-5)
            faces, *loose = shapely.polygonize_full(areas.lines(noded))
            solid = areas.polygons(faces)
            if len(solid) > 1:  # such as a ring of wall, whose middle is empty
                solid = [
                    each for each in solid if self.footprint.intersects(each.point_on_surface())
                ]
            sheets = [line for line in areas.lines(loose) if line.length > 0.01]
            area = unite([*solid, *(grown(line, 0.01) for line in sheets)])
            self._sections[key] = MultiPolygon(areas.polygons(area.simplify(3e-5)))
        return self._sections[key]


def _crossings(triangles: np.ndarray, height: float) -> tuple[np.ndarray, np.ndarray]:
    """Where the three edges of each triangle pass a height, and whether they do."""
    following = np.roll(triangles, -1, axis=1)
    rising = (triangles[..., 2] < following[..., 2])[..., None]
    # From the lower end, so that the two triangles on an edge find the very same point.
    a, b = np.where(rising, triangles, following), np.where(rising, following, triangles)
    crossed = (a[..., 2] < height) & (b[..., 2] >= height)
    part = (height - a[..., 2]) / np.where(crossed, b[..., 2] - a[..., 2], 1)
    return a[..., :2] + part[..., None] * (b - a)[..., :2], crossed
