"""Lanes that serve one person at a time, such as turnstiles."""

import itertools
import math

import numpy as np
import shapely
from numpy.typing import NDArray
from shapely import box

from gpucrowd.ensembles.validation.context import Context, TomlTable
from gpucrowd.ensembles.validation.findings import Findings, mean_row, near
from gpucrowd.results.recording.result import Result

SERVICE = 5.0  # s, the mean time for each person
LOAD = 0.7  # the share of the time in which a lane is busy
TOLERANCE = 0.1
MM1_WAIT = LOAD * SERVICE / (1 - LOAD)
MD1_WAIT = MM1_WAIT / 2

# Successive waits are correlated, so the mean of n has a relative standard error of 7.6/√n in M/M/1
# and of 5.3/√n in M/D/1. With five seeds and so many halls, the tolerance is three standard errors.
MM1_HALLS, MD1_HALLS = 8, 4
ARRIVALS = 1500  # in each hall: it starts empty, which lowers the mean wait by about 1%

LENGTH, BREADTH = 20.0, 8.0  # of a hall
BARRIER = 16.0  # the x of the wall that has the lanes
LANE = 0.6  # a lane's width


def lane_wait(context: Context) -> Findings:
    """The wait at one lane

    Adults come at random to a lane that takes 5 s for each, at 0.7 of its capacity. The mean wait
    must be within 10% of the theory of queues: M/D/1 for a fixed time, and M/M/1 for an exponential
    one. A wait is the time from entry to exit, less that of a lone walker of the same speed. The
    wait that the run reports is held to the same. A run has 6,000 or 12,000 people in separate
    halls, so that with five seeds 10% is three standard errors.
    """
    alone = _lone_times(context)
    rows = []
    for name, law, halls, theory in (
        ("M/D/1", SERVICE, MD1_HALLS, MD1_WAIT),
        ("M/M/1", {"exponential": SERVICE}, MM1_HALLS, MM1_WAIT),
    ):
        plan = _halls(halls, law, count=ARRIVALS, rate=LOAD / SERVICE, arrivals="random")
        results = context.results(plan, [])
        timed = [np.mean(_times_inside(each) - alone(_paces(each))) for each in results]
        expected = near(theory, TOLERANCE)
        rows += [
            mean_row(f"{name}: mean wait, from entry and exit times", timed, "s", **expected),
            mean_row(f"{name}: as reported", [_reported(e) for e in results], "s", **expected),
        ]
    return Findings(rows)


def four_lanes(context: Context) -> Findings:
    """Four like lanes share a crowd

    Four lanes 1.2 m apart take 5 s for each person. 200 people are there at once, or 400 come at
    random at 0.7 or 0.9 of the lanes' capacity. People are counted at a line behind each lane. In
    the mean over the runs, each lane must take a quarter of them, within 10% of that.
    """
    middles = BREADTH / 2 + 1.2 * (np.arange(4) - 1.5)
    plan = _barriers([0], [middles.tolist()], SERVICE)
    plan["lines"] = [{"shape": _across(y, BARRIER + 0.28)} for y in middles]
    plan["simulation"] = {"max_time": 1800}
    runs = {"at once": context.results(plan, [{"area": box(1, 1, 13, BREADTH - 1), "count": 200}])}
    for load in (0.7, 0.9):
        source = _source(0, count=400, rate=4 * load / SERVICE, arrivals="random")
        runs[f"at a load of {load}"] = context.results(plan | {"sources": [source]}, [])
    rows = []
    for name, results in runs.items():
        shares = np.array([_shares(each) for each in results])
        rows += [
            mean_row(f"{name}: lane {number}", each, "%", **near(25, TOLERANCE))
            for number, each in enumerate(shares.T, 1)
        ]
    return Findings(rows)


def _lone_times(context: Context) -> np.poly1d:
    """Fits the time from entry to exit with no queue, as a linear function of 1 / free speed."""
    results = context.results(_halls(MD1_HALLS, SERVICE, count=40, rate=1 / 45), [])
    times = np.concatenate([_times_inside(each) for each in results])
    if np.isnan(times).any():
        return np.poly1d([math.nan])
    paces = np.concatenate([_paces(each) for each in results])
    return np.poly1d(np.polyfit(paces, times, 1))


def _paces(result: Result) -> NDArray[np.float64]:
    return 1 / result.setup.people.speed.astype(float)


def _times_inside(result: Result) -> NDArray[np.float64]:
    return result.exit_time.astype(float) - result.entry_time


def _reported(result: Result) -> float:
    """Returns the reported mean wait over all halls, which have the same number of people."""
    waits = [point["mean_wait"] for point in result.summary()["service"].values()]
    return math.nan if result.inside else float(np.mean(waits))


def _shares(result: Result) -> NDArray[np.float64]:
    """The percentage of people who crossed each line. NaN unless everyone left."""
    counts = np.isfinite(list(result.line_times.values())).sum(axis=1)
    return counts * (math.nan if result.inside else 100 / result.placed)


def _halls(halls: int, service: float | TomlTable, **source: float | str) -> TomlTable:
    """Separate halls side by side, each with a source and one lane."""
    sides = [number * (BREADTH + 4) for number in range(halls)]
    return _barriers(sides, [[side + BREADTH / 2] for side in sides], service) | {
        "sources": [_source(side, **source) for side in sides],
        "simulation": {"max_time": 1.5 * float(source["count"]) / float(source["rate"])},
    }


def _barriers(
    sides: list[float], middles: list[list[float]], service: float | TomlTable
) -> TomlTable:
    """Returns a plan of halls, with their south walls at `sides` and their lanes at `middles`."""
    lanes = list(itertools.chain(*middles))
    gaps = shapely.union_all([box(0, y - LANE / 2, LENGTH, y + LANE / 2) for y in lanes])
    barrier = box(BARRIER, sides[0], BARRIER + 0.3, sides[-1] + BREADTH) - gaps
    floor = shapely.union_all([box(0, y, LENGTH, y + BREADTH) for y in sides]) - barrier
    return {
        "geometry": {"walkable": floor},
        "doors": [{"shape": _across(y, BARRIER + 0.2), "service": service} for y in lanes],
        "exits": [{"shape": [(LENGTH, y), (LENGTH, y + BREADTH)]} for y in sides],
    }


def _across(y: float, x: float) -> list[tuple[float, float]]:
    return [(x, y - LANE / 2), (x, y + LANE / 2)]


def _source(side: float, **keys: float | str) -> TomlTable:
    return {"area": box(0.5, side + 1, 1.5, side + BREADTH - 1), **keys}
