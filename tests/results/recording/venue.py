"""A made-up event, with a turnstile, a stand, a refuge, an escalator and a lift.

Person i of madeup.py is done at time i + 1. The last one reaches the refuge, and stays there.
Person 1 is in the lift, whose car sinks by 1 m/s from the upper level.
"""

import dataclasses
import math

import numpy as np
from shapely import LineString, MultiPolygon, box

from gpucrowd.engine.outcome import Events
from gpucrowd.model import Model
from gpucrowd.results.recording.writer import RunWriter
from gpucrowd.scene.avoid import AvoidIndex
from gpucrowd.scene.plan import Door, Floor, Landing, Lift, Place, Refuge
from gpucrowd.scene.spec import Grouping, PassMarks, Settings
from gpucrowd.scene.spec.distributions import Distribution
from gpucrowd.simulation import result_of
from tests.results.recording import madeup

N = 4
CAR = 3
LIFT_DOOR = LineString([(0, 5), (-1.2, 5)])
LAW = Distribution(shares=[[2, 4, 3], [8, 1]], max=7.5)


def area(*bounds):
    return MultiPolygon([box(*bounds)])


PLAN = dataclasses.replace(
    madeup.PLAN,
    floors=(
        *madeup.PLAN.floors,
        Floor("moving", area(10, 5, 11, 13), (-2.5, 0, 0.5), True, True, belt=-0.5, stops_at=9.0),
        Floor("car", area(-1.4, 5, 0.2, 6.5), (0.0, 0.0, 0.0), True, is_car=True),
    ),
    exits=(dataclasses.replace(madeup.PLAN.exits[0], name="<b>gate", service=2.0),),
    doors=(
        Door("<b>gate", 0, 0.0, math.inf, math.inf, LineString([(5, -5), (5, 5)]), service=LAW),
    ),
    places=(Place("<i>stand", 1, area(20, -5, 40, 0), Distribution(uniform=(30, 60))),),
    refuges=(Refuge("=lobby", 1, area(-40, -5, -30, 0), math.inf),),
    lifts=(Lift("<u>lift", CAR, 8, 1.6, 1.0, 3.0, 1.0, 0.6, 3),),
    landings=(Landing(0, 0, LIFT_DOOR, 0.0, True), Landing(0, 1, LIFT_DOOR, 4.0, False)),
)


def setup(alarm_at=None, **limits):
    made = madeup.setup(range(N))
    tables = {
        "model": Model(),
        "grouping": Grouping(),
        "simulation": Settings(alarm_at=alarm_at),
        "limits": PassMarks(**limits),
    }
    people = dataclasses.replace(
        made.people,
        avoided=np.zeros((1, AvoidIndex(PLAN).count), bool),
        wheelchair=np.arange(N) % 2 > 0,
    )
    parameters = {name: table.model_dump(mode="json") for name, table in tables.items()}
    return dataclasses.replace(made, plan=PLAN, people=people, parameters=parameters)


def frame(time):
    made = madeup.frame(N, min(time, N - 0.5))
    rider = made.person == 1
    made.x[rider], made.y[rider], made.floor[rider] = -0.6, 5.7, CAR
    return made._replace(cars=np.array([max(4 - time, 0)], np.float32))


def outcome(time, **changes):
    made, last = madeup.outcome(N, time), np.arange(N) == N - 1
    events = Events(
        refuge=np.where(last, 0, -1).astype(np.int32),
        shelter_time=np.where(last, made.exit_time, np.nan),
        unsheltered=np.zeros(N, bool),
        missed=np.zeros(N, np.int32),
        visits=np.array([2], np.int32),
        served=np.array([3, 0, 1], np.int32),
        total_wait=np.array([1.5, 0, 0.25]) * time,
        longest_wait=np.array([1, 0, 0.25], np.float32) * np.float32(time),
        longest_queue=np.array([2, 0, 1], np.int32),
        longest_queue_at=np.array([0.5, 0, 0.25], np.float32),
        trips=np.array([1], np.int32),
    )
    return dataclasses.replace(
        made,
        exit=np.where(last, -1, made.exit),
        exit_time=np.where(last, np.nan, made.exit_time),
        inside=frame(time),
        passages=np.array([3, 0, 0, 0, 2, 1], np.int32),
        events=dataclasses.replace(events, **changes),
    )


def result(time=N, made=None, **changes):
    return result_of(made or setup(), outcome(time, **changes), "out of time")


def record(path, until=N, made=None, earlier=None):
    made = made or setup()
    writer = RunWriter(path, made, outcome(0.0), earlier)
    while (time := writer.frames / made.fps) <= until:
        writer.add(frame(time), min(int(time), N - 1))
    writer.publish()
    writer.update(outcome(until), result(until).status)
    writer.close()
