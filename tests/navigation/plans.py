"""Small plans, and points in them."""

import numpy as np
import shapely

from gpucrowd.navigation import Navigation
from gpucrowd.scene import build_scene

WEST = [(0, 0), (0, 6)]
DOOR = [(0, 3), (0, 5)]


def navigation_of(walkable, *exits, obstacles=(), **more):
    geometry = {"walkable": walkable, "obstacles": list(obstacles)}
    return built({"geometry": geometry, "exits": [{"shape": e} for e in exits], **more})


def storeys(turn=0.0, kind="stairs", **more):
    """A flight 2 m wide and 5 m long, from a gallery down into the hall under it."""

    def line(*points):
        return turned(shapely.LineString(points), turn)

    def box(*bounds):
        return turned(shapely.box(*bounds), turn)

    flight = {
        "name": "flight",
        "lower": {"level": "hall", "edge": line((5, 2), (5, 4))},
        "upper": {"level": "gallery", "edge": line((10, 2), (10, 4))},
    }
    levels = [
        {"name": "hall", "walkable": box(0, 0, 20, 6)},
        {"name": "gallery", "walkable": box(10, 0, 20, 6), "elevation": 3},
    ]
    exits = [{"level": "hall", "shape": line((0, 0), (0, 6))}]
    return built({"levels": levels, kind: [flight], "exits": exits, **more})


def rotated(points, degrees):
    turned = np.asarray(points, float) @ [1, 1j] * np.exp(1j * np.radians(degrees))
    return np.stack([turned.real, turned.imag], axis=-1)


def turned(shape, degrees):
    return shapely.affinity.rotate(shape, degrees, origin=(0, 0))


def scatter(area, count, seed=0):
    """Points at random in an area."""
    low, high = np.reshape(area.bounds, (2, 2))
    points = np.random.default_rng(seed).uniform(low, high, (50 * count, 2))
    return points[shapely.contains_xy(area, *points.T)][:count]


def cluttered(seed, **more):
    """A room of 12 × 9 m with slanted boxes, and a free strip before its exit."""
    random = np.random.default_rng(seed)
    boxes = [
        shapely.affinity.rotate(shapely.box(x, y, x + width, y + depth), turn)
        for x, y, width, depth, turn in random.uniform(
            [3, 0, 0.05, 0.5, 0], [11, 8, 2, 3, 180], (7, 5)
        )
    ]
    return navigation_of(shapely.box(0, 0, 12, 9), DOOR, obstacles=boxes, **more)


def pillared(seed):
    """A hall of 24 × 19 m with twelve slanted pillars, each over 3 m from the next."""
    random = np.random.default_rng(seed)
    spots = [(x, y) for x in (4.5, 9.5, 14.5, 19.5) for y in (4.5, 9.5, 14.5)]
    spots = spots + random.uniform(-0.4, 0.4, (12, 2))
    halves, turns = random.uniform(0.1, 0.25, (12, 2)), random.uniform(0, 90, 12)
    pillars = [
        shapely.affinity.rotate(shapely.box(*(spot - half), *(spot + half)), turn)
        for spot, half, turn in zip(spots, halves, turns, strict=True)
    ]
    return navigation_of(shapely.box(0, 0, 24, 19), DOOR, obstacles=pillars)


def two_doors(near, far):
    """A wall at x = 5, with a door at each end. `near` and `far` hold more keys for the doors.

    The exit and the spot (7, 1) are beside the near door.
    """
    doors = [{"shape": [(5, 0), (5, 2)], **near}, {"shape": [(5, 10), (5, 12)], **far}]
    geometry = {"walkable": shapely.box(0, 0, 10, 12), "obstacles": [shapely.box(4.9, 2, 5.1, 10)]}
    return {"geometry": geometry, "exits": [{"shape": [(0, 0), (0, 2)]}], "doors": doors}


def seat_rows(turn):
    """Seven rows 0.5 m wide and 0.8 m apart, with an aisle at their west end that leads south."""
    seats = [
        turned(shapely.box(1.2, 0.8 * row + 0.5, 9, 0.8 * row + 0.8), turn) for row in range(6)
    ]
    geometry = {"walkable": turned(shapely.box(0, 0, 8, 5.3), turn), "obstacles": seats}
    return {"geometry": geometry, "exits": [{"shape": rotated([(0, 0), (1.2, 0)], turn)}]}


def block_of_seats(width, turn):
    """A row 0.5 m wide behind a block, whose two ends are equally far from the exit."""
    floor = shapely.box(0, 0, width, 3) - shapely.box(1, 1, width - 1, 2.5)
    door = rotated([(width / 2 - 0.5, 0), (width / 2 + 0.5, 0)], turn)
    return {"geometry": {"walkable": turned(floor, turn)}, "exits": [{"shape": door}]}


def built(document):
    return Navigation(build_scene(document))
