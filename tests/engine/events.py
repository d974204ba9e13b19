"""Small scenes with checks, places, refuges, lifts and escalators."""

import dataclasses

import numpy as np
from shapely import box, union_all

from tests.engine.audit import crossings, is_in
from tests.engine.scenes import plan

WALL = 8  # the x of the doors of `checkpoint`
RISE = 3.0  # m from one level of `storeys` to the next
WEST, EAST = [(0, 2), (0, 4)], [(14, 2), (14, 4)]


def checkpoint(*doors, exit=EAST, **tables):
    """A room of 14 × 6 m with a wall across it.

    The wall has a door for each table of keys in `doors`. They are named "a", "b" and "c".
    """
    middles = 3 + 1.6 * (np.arange(len(doors)) - (len(doors) - 1) / 2)
    gaps = union_all([box(0, y - 0.45, 14, y + 0.45) for y in middles])
    doors = [
        {"name": name, "shape": [(WALL, y - 0.45), (WALL, y + 0.45)]} | keys
        for name, y, keys in zip("abc", middles, doors, strict=False)
    ]
    wall = box(WALL - 0.1, 0, WALL + 0.1, 6) - gaps
    return plan(box(0, 0, 14, 6), exit, obstacles=[wall], doors=doors, **tables)


def hall(**tables):
    """The room of `checkpoint`, without the wall."""
    return plan(box(0, 0, 14, 6), EAST, **tables)


def place(name, shape, stay=0, **keys):
    return {"name": name, "shape": shape, "stay": stay} | keys


def storeys(count=2, exit_on="L0", **tables):
    """Levels of 14 × 6 m, "L0", "L1" and so on, with an exit in the east."""
    levels = [
        {"name": f"L{k}", "walkable": box(0, 0, 14, 6), "elevation": k * RISE} for k in range(count)
    ]
    return {"levels": levels, "exits": [{"level": exit_on, "shape": EAST}]} | tables


def flight(name="steps", y=0.0, width=1.2, **keys):
    """A flight from x = 10 on "L0" up to x = 5 on "L1"."""
    lower = {"level": "L0", "edge": [(10, y), (10, y + width)]}
    upper = {"level": "L1", "edge": [(5, y), (5, y + width)]}
    return {"name": name, "lower": lower, "upper": upper} | keys


def escalator(direction, **keys):
    return flight("belt", 5.0, 1.0, direction=direction, **keys)


def lift(levels=("L0", "L1"), **keys):
    """A lift whose doors are in the west wall."""
    doors = [{"level": level, "shape": [(0, 2.4), (0, 3.6)]} for level in levels]
    car = {"capacity": 4, "speed": 1.6, "door_time": 1.0}
    return {"name": "car", "doors": doors, "discharge": "L0"} | car | keys


def upstairs(crowd):
    return crowd | {"level": "L1"}


def first_time(track, when):
    """For each person, the first time that `when` holds; NaN if it never does."""
    return np.where(when.any(axis=0), track.time[when.argmax(axis=0)], np.nan)


def last_time(track, when):
    return np.where(when.any(axis=0), track.time[-1 - when[::-1].argmax(axis=0)], np.nan)


def passing_times(track, door=0):
    """When each person first passed the door of this number; NaN if they never did."""
    return first_time(track, crossings(track, track.result.setup.plan.doors[door]))


def in_place(track, number=0):
    """Who is in the place or refuge of this number, as (moments, people)."""
    return is_in(track, track.result.setup.plan.stay_areas[number])


def assert_same_outcomes(one, other):
    """Compares two results bit for bit, with their events."""
    assert one.status == other.status
    np.testing.assert_equal(dataclasses.asdict(one.outcome), dataclasses.asdict(other.outcome))


def everything():
    """A scene with every kind of event, each of which is in use within 20 s."""
    mix = {"profile": {"adult": 4, "wheelchair": 1}, "in_groups": 0.6}
    check = {"name": "check", "shape": [(12, 2.5), (12, 3.5)], "service": {"exponential": 0.8}}
    gate = {"name": "gate", "shape": [(12, 3.9), (12, 4.9)], "service": 1.0, "opens_at": 6}
    document = storeys(
        stairs=[flight()],
        escalators=[escalator("down", stops_at=18)],
        lifts=[lift(capacity=3)],
        doors=[each | {"level": "L0"} for each in (check, gate)],
        places=[
            place("bar", box(4, 2, 7, 4) - box(5.5, 3, 7, 4), {"uniform": [3, 8]}, level="L0"),
            place("sign", box(2, 2, 3, 4), level="L1"),
        ],
        refuges=[{"level": "L1", "shape": box(7, 2, 10, 4), "capacity": 3}],
        crowds=[
            upstairs({"area": box(0.5, 0.5, 4.5, 5.5), "count": 12, "journey": ["sign"]} | mix),
            upstairs({"area": box(4, 2, 6, 4), "count": 2, "avoid": ["lifts", "stairs"]}),
            {"level": "L0", "area": box(7, 1.5, 11, 4.5), "count": 8, "in_groups": 0.6}
            | {"journey": [["check", "gate"]], "delay": {"uniform": [0, 3]}},
        ],
        sources=[
            {"level": "L0", "area": box(1, 0.5, 4, 1.5), "count": 6, "rate": 1, "in_groups": 0.6}
            | {"journey": ["bar", ["check", "gate"]], "arrivals": "random"}
        ],
        simulation={"alarm_at": 14},
    )
    gaps = box(0, 2.5, 14, 3.5) | box(0, 3.9, 14, 4.9)
    document["levels"][0]["obstacles"] = [box(11.9, 0, 12.1, 6) - gaps]
    return document
