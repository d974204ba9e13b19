"""Reads a `Navigation` in the user's coordinates, and finds the routes that it implies."""

from typing import NamedTuple

import numpy as np
import shapely
from scipy.sparse.csgraph import dijkstra

from gpucrowd.jit import jit
from gpucrowd.navigation.lookup import path_to
from gpucrowd.navigation.records import ARRIVED, WALKING_SPEED


def arrays_of(navigation):
    names = ("grid", "segments", "mesh", "regions", "ways", "paths")
    return [array for name in names for array in getattr(navigation, name)]


def area_of(navigation, floor=0):
    return shapely.affinity.translate(navigation.plan.floors[floor].area, *navigation.plan.origin)


def segments_of(navigation, kind):
    ends = navigation.outline.ends[navigation.segments.kind == kind]
    return shapely.linestrings(ends + navigation.plan.origin)


def corners_of(navigation):
    """The mesh's corners, with shape (edges, 2)."""
    return (
        np.stack([navigation.mesh.x, navigation.mesh.y], 1).astype(float) + navigation.plan.origin
    )


def triangles_of(navigation):
    return shapely.polygons(corners_of(navigation).reshape(-1, 3, 2))


def middles_of(navigation):
    return (
        np.stack([navigation.ways.x, navigation.ways.y], 1).astype(float) + navigation.plan.origin
    )


def lines_of(navigation):
    """The line of each way. The line of an exit's piece has no length."""
    ways, middle = navigation.ways, middles_of(navigation)
    aside = np.stack([ways.ny, -ways.nx], 1) * ways.half[:, None]
    return shapely.linestrings(np.stack([middle - aside, middle + aside], 1))


def triangles_at(navigation, points, floor=0):
    x, y = (np.reshape(points, (-1, 2)) - navigation.plan.origin).T
    return navigation.triangles_at(np.full(len(x), floor), x, y)


def regions_at(navigation, points, floor=0):
    return navigation.mesh.region[triangles_at(navigation, points, floor)]


@jit(uses=("navigation/*.py",))
def _path_to(mesh, ways, paths, way, triangle, x, y):
    """A compiled wrapper, since only compiled code can call `path_to`."""
    length, bend = np.empty(len(way)), np.empty(len(way), np.int64)
    for i in range(len(way)):
        length[i], _, bend[i] = path_to(mesh, ways, paths, way[i], triangle[i], x[i], y[i])
    return length, bend


class Paths(NamedTuple):
    """The paths from each of some points to a way of its region."""

    length: np.ndarray
    way: np.ndarray
    corners: list  # of arrays: the point, each bend, and where the path meets the way

    @property
    def lines(self):
        return np.array([shapely.LineString(each) for each in self.corners])

    @property
    def heading(self):
        """The direction of each first stretch."""
        first = np.array([each[1] - each[0] for each in self.corners])
        return first / np.hypot(*first.T)[:, None]


def _look_up(navigation, way, points, floor):
    x, y = (points - navigation.plan.origin).T.astype(np.float32, order="C")
    triangle = triangles_at(navigation, points, floor)
    assert (navigation.mesh.region[triangle] == navigation.ways.region[way]).all()
    records = navigation.mesh, navigation.ways, navigation.paths
    return _path_to(*records, np.array(way, np.int64), triangle, x, y)


def paths_to(navigation, way, points, floor=0):
    points = np.reshape(points, (-1, 2)).astype(float)
    way = np.broadcast_to(way, len(points))
    length, bends = _look_up(navigation, way, points, floor)
    mesh, paths, places = navigation.mesh, navigation.paths, corners_of(navigation)
    found = []
    for point, node in zip(points, bends, strict=True):
        passed = [point]
        while node != ARRIVED and paths.parent[node] >= 0:
            passed.append(places[paths.corner[node]])
            node = paths.parent[node]
        edge = paths.corner[node]
        normal = np.array([mesh.uy[edge], -mesh.ux[edge]]) * (node != ARRIVED)
        found.append(
            np.array([*passed, passed[-1] + (places[edge] - passed[-1]) @ normal * normal])
        )
    return Paths(length, way, found)


def _onward(navigation):
    """The cost from each way to the nearest exit, in metres of level walking."""
    ways, regions = navigation.ways, navigation.regions
    graph = np.full((ways.total, ways.total), np.inf)
    for way in np.flatnonzero(ways.exit < 0):
        region = navigation.mesh.region[ways.beyond[way]]
        links = ways.link[ways.link_start[way] : ways.link_start[way + 1]]
        others = slice(*regions.way_start[region : region + 2])
        graph[others, way] = links * regions.slowness[region] * WALKING_SPEED
    return dijkstra(graph, indices=np.flatnonzero(ways.exit >= 0), min_only=True)


def _best_ways(navigation, points, floor):
    points = np.reshape(points, (-1, 2))
    region = regions_at(navigation, points, floor)
    point, way = np.nonzero(region[:, None] == navigation.ways.region)
    length = _look_up(navigation, way, points[point], floor)[0]
    costs = np.full((len(points), navigation.ways.total), np.inf)
    slowness = navigation.regions.slowness[region[point]]
    costs[point, way] = length * slowness * WALKING_SPEED + _onward(navigation)[way]
    return costs.min(axis=1), costs.argmin(axis=1)


def distance(navigation, points, floor=0):
    """The cost of the best route to an exit, in metres of level walking; inf if there is none."""
    return _best_ways(navigation, points, floor)[0]


def first_paths(navigation, points, floor=0):
    """The paths to the first way of each best route."""
    return paths_to(navigation, _best_ways(navigation, points, floor)[1], points, floor)
