"""Plans with a second way out, which a setting can keep people from."""

from shapely import box

import gpucrowd


def two_doors(doors=(), **crowd):
    """A wall across a hall has a gap of 0.9 m on the way to the exit, and one of 3 m beside it."""
    wall = [box(0, 15, 7.55, 15.2), box(8.45, 15, 11, 15.2), box(14, 15, 20, 15.2)]
    return gpucrowd.build_scene(
        {
            "geometry": {"walkable": box(0, 0, 20, 20), "obstacles": wall},
            "exits": [{"name": "main", "shape": [(3, 20), (7, 20)]}],
            "doors": [{"name": "wide", "shape": [(11, 15.1), (14, 15.1)]} | each for each in doors],
            "crowds": [{"area": box(0, 0, 20, 14), "count": 400} | crowd],
        }
    )


def two_stairs(east="east", **crowd):
    """The east stair is the long way round."""
    stairs = [
        {
            "name": name,
            "lower": {"level": "ground", "edge": [(foot, 5), (foot, 6.2)]},
            "upper": {"level": "upper", "edge": [(head, 5), (head, 6.2)]},
        }
        for name, foot, head in (("west", 5, 10), (east, 35, 30))
    ]
    levels = [
        {"name": "ground", "walkable": box(0, 0, 40, 12)},
        {"name": "upper", "walkable": box(10, 0, 30, 12), "elevation": 3},
    ]
    exits = [{"level": "ground", "shape": [(0, 4), (0, 8)]}]
    crowds = [{"level": "upper", "count": 300} | crowd]
    return gpucrowd.build_scene(
        {"levels": levels, "stairs": stairs, "exits": exits, "crowds": crowds}
    )


def two_exits(length=30, far=None, **crowd):
    """The crowd stands at the narrow exit."""
    exits = [
        {"name": "near", "shape": [(0, 4), (0, 5)]},
        {"name": "far", "shape": [(length, 3), (length, 6)]} | (far or {}),
    ]
    crowds = [{"area": box(0, 0, 12, 10), "count": 200} | crowd]
    return gpucrowd.build_scene(
        {"geometry": {"walkable": box(0, 0, length, 10)}, "exits": exits, "crowds": crowds}
    )
