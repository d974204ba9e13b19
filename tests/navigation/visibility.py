"""Shortest paths by Dijkstra's method over the corners that see one another."""

import numpy as np
import shapely
from scipy.sparse.csgraph import dijkstra


def _search(area, goal, points):
    """The places (the corners, then the points), each one's length, and the next on its path."""
    corners = np.unique(shapely.get_coordinates(area), axis=0)
    places = np.concatenate([corners, points])
    room = area.buffer(1e-5, join_style="mitre")
    shapely.prepare(room)
    lines = shapely.linestrings(np.stack(np.broadcast_arrays(corners[:, None], places), axis=2))
    last = shapely.shortest_line(goal, shapely.points(places))
    graph = np.zeros((len(places) + 1,) * 2)
    graph[: len(corners), :-1] = np.where(shapely.covers(room, lines), shapely.length(lines), 0)
    graph[-1, :-1] = np.where(shapely.covers(room, last), shapely.length(last) + 1e-6, 0)
    lengths, onward = dijkstra(graph, indices=len(places), return_predecessors=True)
    return places, lengths[:-1], onward[:-1]


def shortest_paths(area, goal, points):
    """The length of the shortest path from each point to `goal`, a straight line or a point."""
    return _search(area, goal, points)[1][-len(points) :]


def shortest_lines(area, goal, points):
    """The paths themselves, or None where there is none."""
    places, lengths, onward = _search(area, goal, points)

    def line_from(place):
        passed = []
        while place < len(places):
            passed.append(places[place])
            place = onward[place]
        end = goal.interpolate(goal.project(shapely.Point(passed[-1])))
        return shapely.LineString([*passed, end.coords[0]])

    starts = range(len(places) - len(points), len(places))
    return np.array([line_from(each) if lengths[each] < np.inf else None for each in starts])


def without(area, lines):
    """The area with these lines as walls 2 mm thick."""
    return area - shapely.union_all(shapely.buffer(lines, 1e-3, cap_style="square"))
