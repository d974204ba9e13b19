"""Buildings with stair cores, for the cases on stairs and on groups."""

from collections.abc import Sequence

import shapely
from shapely import box

from gpucrowd.ensembles.validation.context import TomlTable

STOREY = 3.6  # m
FLIGHT_WIDTH = 1.2
LANDING_DEPTH = 1.6
DOOR_WIDTH = 0.9


def tower(floor: shapely.Geometry, storeys: int, cores: Sequence[float]) -> TomlTable:
    """Returns a plan of the levels F0, F1 and so on, with a stair core at each x of `cores`.

    That x is the core's west side. A core has two flights for each storey, and a door at y = 8.9
    that opens on its landing.
    """
    foot, head = 9 + LANDING_DEPTH, 11.8 + LANDING_DEPTH
    levels, stairs, doors = [], [], []
    for x in cores:
        east, jamb = x + 2 * FLIGHT_WIDTH + 0.2, x + FLIGHT_WIDTH + 0.1 - DOOR_WIDTH / 2
        inside = box(x, 9, east, foot) | box(jamb, 8.8, jamb + DOOR_WIDTH, 9)
        floor = floor - (box(x - 0.2, 8.8, east + 0.2, head + FLIGHT_WIDTH + 0.2) - inside)
        for storey in range(storeys):
            shape = [(jamb, 8.9), (jamb + DOOR_WIDTH, 8.9)]
            doors.append({"level": f"F{storey}", "shape": shape})
        for storey in range(storeys - 1):
            half, landing = f"half {x:g} {storey}", box(x, head, east, head + FLIGHT_WIDTH)
            levels.append({"name": half, "elevation": STOREY * (storey + 0.5), "walkable": landing})
            stairs += [
                {"lower": _end(f"F{storey}", x, foot), "upper": _end(half, x, head)},
                {
                    "lower": _end(half, east - FLIGHT_WIDTH, head),
                    "upper": _end(f"F{storey + 1}", east - FLIGHT_WIDTH, foot),
                },
            ]
    floors = [{"name": f"F{k}", "elevation": STOREY * k, "walkable": floor} for k in range(storeys)]
    return {"levels": floors + levels, "stairs": stairs, "doors": doors}


def small_tower() -> TomlTable:
    """Three storeys of 20 × 16 m, with one core and one exit."""
    exits = [{"level": "F0", "shape": [(6.5, 0), (8.3, 0)]}]
    return tower(box(0, 0, 20, 16), 3, [6]) | {"exits": exits}


def _end(level: str, x: float, y: float) -> TomlTable:
    return {"level": level, "edge": [(x, y), (x + FLIGHT_WIDTH, y)]}
