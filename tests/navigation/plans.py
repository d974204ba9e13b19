"""Small plans, and ways to read a Navigation in the user's coordinates."""

import numpy as np
import shapely

from gpucrowd.navigation import Navigation
from gpucrowd.scene import build_scene


def navigation_of(walkable, *exits, obstacles=(), **more):
    geometry = {"walkable": walkable, "obstacles": list(obstacles)}
    return Navigation(
        build_scene({"geometry": geometry, "exits": [{"shape": e} for e in exits], **more})
    )


def storeys(turn=0.0, kind="stairs", **more):
    """A flight 2 m wide and 5 m long, from a gallery down into the hall under it."""

    def turned(*points):
        return shapely.affinity.rotate(shapely.LineString(points), turn, origin=(0, 0))

    def box(*bounds):
        return shapely.affinity.rotate(shapely.box(*bounds), turn, origin=(0, 0))

    flight = {
        "name": "flight",
        "lower": {"level": "hall", "edge": turned((5, 2), (5, 4))},
        "upper": {"level": "gallery", "edge": turned((10, 2), (10, 4))},
    }
    levels = [
        {"name": "hall", "walkable": box(0, 0, 20, 6)},
        {"name": "gallery", "walkable": box(10, 0, 20, 6), "elevation": 3},
    ]
    exits = [{"level": "hall", "shape": turned((0, 0), (0, 6))}]
    return Navigation(build_scene({"levels": levels, kind: [flight], "exits": exits, **more}))


def rotated(points, degrees):
    turned = np.asarray(points, float) @ [1, 1j] * np.exp(1j * np.radians(degrees))
    return np.stack([turned.real, turned.imag], axis=-1)


def nodes_at(navigation, points, floor=0):
    x, y = (np.reshape(points, (-1, 2)) - navigation.plan.origin).T
    floors = np.full(len(x), floor, np.int32)
    return navigation.nodes_of(floors, *navigation.off_the_walls(floors, x, y))


def distance(navigation, points, floor=0, exit=0, time=0):
    nodes = nodes_at(navigation, points, floor)
    return np.where(nodes >= 0, navigation.routes(time).distance[exit, nodes].astype(float), np.inf)


def heading(navigation, points, floor=0, exit=0, time=0):
    return navigation.routes(time).direction[exit, nodes_at(navigation, points, floor)] / 127


def node_places(navigation):
    """The floor of every node, and its position in the user's coordinates."""
    grid, cells = navigation.grid, navigation.cells
    row, column = np.divmod(np.arange(grid.side**2), grid.side)
    x = grid.x0 + (cells.column[:, None] + (column + 0.5) / grid.side) * grid.size
    y = grid.y0 + (cells.row[:, None] + (row + 0.5) / grid.side) * grid.size
    return cells.floor.repeat(grid.side**2), np.stack(
        [x.ravel(), y.ravel()], 1
    ) + navigation.plan.origin


def scatter(area, count, seed=0):
    """Points at random in an area."""
    low, high = np.reshape(area.bounds, (2, 2))
    points = np.random.default_rng(seed).uniform(low, high, (50 * count, 2))
    return points[shapely.contains_xy(area, *points.T)][:count]


def cluttered(seed):
    """A room of 12 × 9 m with slanted boxes, and a free strip before its exit."""
    random = np.random.default_rng(seed)
    boxes = [
        shapely.affinity.rotate(shapely.box(x, y, x + width, y + depth), turn)
        for x, y, width, depth, turn in random.uniform(
            [3, 0, 0.05, 0.5, 0], [11, 8, 2, 3, 180], (7, 5)
        )
    ]
    return navigation_of(shapely.box(0, 0, 12, 9), [(0, 3), (0, 5)], obstacles=boxes)
