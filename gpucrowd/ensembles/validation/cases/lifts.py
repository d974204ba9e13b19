"""Lifts, against the times of their round trips."""

import math

import numpy as np
from shapely import box

from gpucrowd.ensembles.validation.context import Context, TomlTable, crowd_at
from gpucrowd.ensembles.validation.findings import Findings, Row, mean_row, near

CAPACITY, SPEED, ACCELERATION = 8, 4.0, 0.8
DOOR_TIME, BOARDING_TIME, ALIGHTING_TIME = 3.0, 1.2, 0.8
TOLERANCE = 0.05

# The people on each floor, by its height.
BUILDINGS = {
    "a short ride": {3.5: 60},
    "a long ride": {80.0: 60},
    "four floors": {7.0: 24, 14.0: 16, 28.0: 24, 42.0: 16},
}


def ride_time(height: float) -> float:
    """Returns the time from rest to rest. On a short ride the car never reaches its top speed."""
    if height < SPEED**2 / ACCELERATION:
        return 2 * math.sqrt(height / ACCELERATION)
    return height / SPEED + SPEED / ACCELERATION


def round_trips(height: float, people: int) -> float:
    """Returns the time of the round trips that clear one floor.

    In each trip the doors open twice and shut twice.
    """
    trips = math.ceil(people / CAPACITY)
    moving = trips * (2 * ride_time(height) + 4 * DOOR_TIME)
    return moving + people * (BOARDING_TIME + ALIGHTING_TIME)


def lift_clearing(context: Context) -> Findings:
    """A lift clears its floors

    A car for 8 runs at 4 m/s and accelerates at 0.8 m/s². It fetches 60 people from 3.5 m, where it
    never reaches its speed, or from 80 m, or 80 people from four floors. The last must be out
    within 5% of the sum of the round trips. Each has two rides, four door times of 3 s, and 1.2 s
    to board and 0.8 s to alight for each person.
    """
    rows = []
    for name, floors in BUILDINGS.items():
        crowds = [{"level": _level(height), "count": count} for height, count in floors.items()]
        results = context.results(_building(list(floors), 8, 8), crowds)
        expected = near(sum(round_trips(*floor) for floor in floors.items()), TOLERANCE)
        rows.append(mean_row(name, [each.exit_time.max() for each in results], "s", **expected))
    return Findings(rows)


def nist_lift(context: Context) -> Findings:
    """NIST TN 1822, test 2.7: a lift

    Two rooms are 3.5 m apart in height. The car starts in the lower one, which has a 1 m exit. One
    person at 1 m/s in the upper one must board, ride and leave. We also ask that the ride and the
    whole take the times worked out by hand, within 5%. The rooms of 4 × 3 m, the start 3 m from the
    lift, and the car, which is that of lift_clearing, are our choice.
    """
    height, length, start = 3.5, 4.0, 3.0
    plan, person = (
        _building([height], length, 3),
        crowd_at(start, 1.5, speed=1, level=_level(height)),
    )
    rides, times = [], []
    for _, states, result in context.frames(plan, [person], end=60):
        in_the_car = [state.time for state in states if "lift" in state.level]
        rides.append(in_the_car[-1] - in_the_car[0] if in_the_car else math.nan)
        times.append(result().exit_time[0])
    aboard = DOOR_TIME + ride_time(height) + DOOR_TIME + ALIGHTING_TIME
    by_hand = start + round_trips(height, 1) - DOOR_TIME + length  # they leave as the doors shut
    left = int(np.isfinite(times).sum())
    return Findings(
        [
            Row("runs in which they left", left, low=len(times), high=len(times)),
            mean_row("time in the car", rides, "s", **near(aboard, TOLERANCE)),
            mean_row("time to leave", times, "s", **near(by_hand, TOLERANCE)),
        ]
    )


def _level(height: float) -> str:
    return f"at {height:g} m"


def _building(heights: list[float], length: float, breadth: float) -> TomlTable:
    """Returns a plan of like rooms at these heights, with the lift in their west wall.

    The exit is in the east wall of one more room, at height 0.
    """
    room, middle, ground = box(0, 0, length, breadth), breadth / 2, _level(0)
    levels = [{"name": _level(z), "walkable": room, "elevation": z} for z in (0, *heights)]
    door = [(0, middle - 0.6), (0, middle + 0.6)]
    lift = {
        "name": "lift",
        "doors": [{"level": level["name"], "shape": door} for level in levels],
        "discharge": ground,
        "capacity": CAPACITY,
        "speed": SPEED,
        "acceleration": ACCELERATION,
        "door_time": DOOR_TIME,
        "boarding_time": BOARDING_TIME,
        "alighting_time": ALIGHTING_TIME,
    }
    way_out = {"level": ground, "shape": [(length, middle - 0.5), (length, middle + 0.5)]}
    return {"levels": levels, "lifts": [lift], "exits": [way_out]}
