"""A building of three storeys with a lift shaft, and tables for adding flights and lifts to it."""

from shapely import box

from gpucrowd.scene import build_scene

SHAFT = box(14, 6, 17, 9)
IN_THE_SHAFT = [(15, 6), (16.2, 6)]


def flight(name, y, lower="F0", upper="F1", **keys):
    ends = {
        "lower": {"level": lower, "edge": [(3, y), (3, y + 1)]},
        "upper": {"level": upper, "edge": [(9, y), (9, y + 1)]},
    }
    return {"name": name} | ends | keys


def lift(**keys):
    doors = [{"levels": "F", "shape": IN_THE_SHAFT}]
    return {"name": "A", "doors": doors, "discharge": "F0", "capacity": 8, "speed": 1.6} | keys


def venue(files=None, **tables):
    storeys = {"name": "F", "repeat": 3, "storey_height": 3.5}
    document = {
        "levels": [storeys | {"walkable": box(0, 0, 20, 12), "obstacles": [SHAFT]}],
        "exits": [{"name": "east", "level": "F0", "shape": [(20, 1), (20, 3)]}],
    }
    return build_scene(document | tables, files or {}, label="venue.toml")
