"""A run that needs no engine: person i walks east at 1 m/s and leaves at time i + 1."""

import math

import numpy as np
from shapely import LineString, MultiLineString, MultiPolygon, box

from gpucrowd.engine.outcome import DensityMap, Frame, Outcome
from gpucrowd.grouping.groups import Groups
from gpucrowd.people.population import Population, Relations
from gpucrowd.results.recording.setup import Setup, current_versions
from gpucrowd.results.recording.writer import RunWriter
from gpucrowd.scene.avoid import AvoidIndex
from gpucrowd.scene.plan import Exit, Floor, Line, Plan

ORIGIN = (500_000.0, 5_600_000.0)
AREA = MultiPolygon([box(-50, -5, 50, 5)])
DOOR = MultiLineString([[(50, -5), (50, 5)]])
PLAN = Plan(
    origin=ORIGIN,
    floors=(Floor("ground", AREA, (0.0, 0.0, 0.0)), Floor("upper", AREA, (4.0, 0.0, 0.0))),
    seams=(),
    exits=(
        Exit("=1+1", 0, 0.0, math.inf, math.inf, DOOR, MultiLineString(), MultiPolygon(), 10.0),
    ),
    doors=(),
    lines=(Line("middle", 0, LineString([(0, -5), (0, 5)])),),
    zones=(),
)


def setup(ids=(30, 10, 20), fps=5.0):
    ids = np.array(ids, "T" if isinstance(ids[0], str) else np.int64)
    n = len(ids)
    ones, index = np.ones(n, np.float32), np.arange(n, dtype=np.int32)
    start = frame(n, 0)
    people = Population(
        ids, start.x[::-1].astype(float), start.y[::-1].astype(float), index % 2,
        *[ones] * 4, 0 * ones, -ones, *[0 * index] * 3,
        index % 2 == 0, 0 * index, np.zeros((1, AvoidIndex(PLAN).count), bool),
        Relations(index[:1], index[1:2], ones[:1]), ones < 0, np.inf * ones,
    )  # fmt: skip
    return Setup(
        "Made up", "made.toml", {"name": "Made up"}, {"../a/b.csv": b"id\0", "empty": b""},
        {"simulation": {"fps": fps}}, PLAN, people, Groups(index // 2, index // 2 * 2),
        2**63 - 1, "cpu", ("a notice",), current_versions(),
    )  # fmt: skip


def frame(n, time):
    person = np.arange(n, dtype=np.int32)[::-1]
    person = person[person + 1 > time]
    ones = np.ones(len(person), np.float32)
    return Frame(
        person, ones * (time - 40), (person % 8).astype("f4") - 4, ones, 0 * ones, person % 2
    )


def outcome(n, time):
    leaves, zeros = np.arange(1, n + 1, dtype=np.float32), np.zeros(n, np.float32)
    cell = np.zeros(1, np.float32)
    return Outcome(
        time, False, zeros.astype(np.int32), np.where(leaves <= time, leaves, np.nan), zeros,
        zeros + 0.5, zeros, np.full((1, n), np.nan, np.float32),
        DensityMap(1.0, cell.astype(np.int32), cell, cell, cell + time, cell), frame(n, time),
    )  # fmt: skip


def record(path, made, until, close=True):
    n = len(made.people)
    writer = RunWriter(path, made, outcome(n, 0.0))
    while (time := writer.frames / made.fps) <= until:
        writer.add(frame(n, time), min(int(time), n))
    writer.publish()
    if close:
        writer.update(outcome(n, until), "finished" if until >= n else "out of time")
        writer.close()
    return writer
