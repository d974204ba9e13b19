"""RiMEA's tests of single components: speeds, stairs, delays and a corner."""

import math

import numpy as np
import shapely
from scipy import stats
from shapely import box

from gpucrowd.ensembles.validation.context import Context, TomlTable, crowd_at, level_plan
from gpucrowd.ensembles.validation.findings import Findings, Plot, Row, Series, mean_row
from gpucrowd.ensembles.validation.measures import Track, wall_crossings


def rimea1(context: Context) -> Findings:
    """RiMEA 1: speed in a corridor

    One person at 1.33 m/s walks 40 m along a corridor 2 m wide.
    """
    plan = level_plan(box(-1, 0, 40, 2), {"end": [(40, 0), (40, 2)]})
    times = [result.exit_time[0] for result in context.results(plan, [crowd_at(0, 1, speed=1.33)])]
    return Findings([mean_row("time", times, "s", low=26, high=34, reference=40 / 1.33)])


def rimea2(context: Context) -> Findings:
    """RiMEA 2: speed up a stair

    One person at 0.6 m/s climbs a stair 2 m wide and 10 m along the slope. The tolerance is that of
    test 1.
    """
    return _stair(context, "foot", "head", speed=0.6)


def rimea3(context: Context) -> Findings:
    """RiMEA 3: speed down a stair

    One person at 0.8 m/s goes down the stair of test 2.
    """
    return _stair(context, "head", "foot", speed=0.8)


def rimea5(context: Context) -> Findings:
    """RiMEA 5: delays

    Ten people in a room of 8 × 5 m with a 1 m exit have delays of 10 to 100 s. A person has started
    on exceeding 0.2 m/s, if that takes them 0.3 m nearer to the exit within a second.
    """
    plan = level_plan(box(0, 0, 8, 5), {"door": [(8, 2), (8, 3)]})
    x, y = np.mgrid[1:7:5j, 1:4:2j].reshape(2, -1)
    delays = []

    def crowds(random: np.random.Generator) -> list[TomlTable]:
        delays.append(random.uniform(10, 100, len(x)))
        return [crowd_at(x, y, delay=delays[-1])]

    starts = [_starts(track, 8, 2.5) for track, _ in context.tracks(plan, crowds, every=0.1)]
    late = np.ravel(starts) - np.ravel(delays)
    rows = [
        Row("earliest start, after the delay", late.min(), "s", low=-0.1),
        Row("latest start, after the delay", late.max(), "s", high=0.5),
    ]
    series = [
        Series("on time", [10, 100], [10, 100], "guide"),
        Series("simulated", np.ravel(delays), np.ravel(starts)),
    ]
    return Findings(rows, Plot("Delay, s", "Start, s", series))


def rimea6(context: Context) -> Findings:
    """RiMEA 6: round a corner

    20 people start in the first 6 m of a corridor 2 m wide that turns left. Every step of everyone
    is checked against the walls.
    """
    floor = shapely.Polygon([(0, 0), (12, 0), (12, 12), (10, 12), (10, 2), (0, 2)])
    plan = level_plan(floor, {"end": [(10, 12), (12, 12)]})
    tracks, results = zip(
        *context.tracks(plan, [{"area": box(0, 0, 6, 2), "count": 20}]), strict=True
    )
    crossings = sum(wall_crossings(track, floor) for track in tracks)
    rows = [
        Row("fewest to get round", min(each.evacuated for each in results), low=20, high=20),
        Row("steps through a wall", crossings, low=0, high=0),
    ]
    walls = shapely.get_coordinates(floor)
    series = [
        Series("walls", walls[:, 0], walls[:, 1], "guide"),
        Series("paths", tracks[0].x, tracks[0].y, "paths"),
    ]
    return Findings(rows, Plot("x, m", "y, m", series))


def rimea7(context: Context) -> Findings:
    """RiMEA 7: a distribution of speeds

    50 of the IMO's men of 30 to 50 walk 2 m apart. Their speeds over 20 m must be uniform from
    0.97 to 1.62 m/s: within 1% of that range, and by a Kolmogorov-Smirnov test over all the seeds.
    """
    low, high = 0.97, 1.62
    lines = {"start": [(6, 0), (6, 102)], "finish": [(26, 0), (26, 102)]}
    plan = level_plan(box(0, 0, 30, 102), {"end": [(30, 0), (30, 102)]}, **lines)
    crowd = crowd_at(1, 2 + 2 * np.arange(50)) | {"profile": "imo_male_30_50"}
    times = [result.line_times for result in context.results(plan, [crowd])]
    speeds = np.sort(np.ravel([20 / (each["finish"] - each["start"]) for each in times]))
    fit = stats.kstest(speeds, stats.uniform(low, high - low).cdf)
    rows = [
        Row("slowest", speeds.min(), "m/s", low=0.99 * low),
        Row("fastest", speeds.max(), "m/s", high=1.01 * high),
        Row("p-value", fit.pvalue, low=0.01),
    ]
    series = [
        Series("set", [low, high], [0, 1], "guide"),
        Series("walked", speeds, np.arange(1, len(speeds) + 1) / len(speeds), "line"),
    ]
    return Findings(rows, Plot("Speed, m/s", "Share who are no faster", series))


def _stair(context: Context, start: str, goal: str, speed: float) -> Findings:
    rise, run = 5.0, math.sqrt(10**2 - 5**2)
    ends = {"foot": -3, "head": run + 3}
    plan = {
        "levels": [
            {"name": "foot", "walkable": box(-3, 0, 0, 2)},
            {"name": "head", "walkable": box(run, 0, run + 3, 2), "elevation": rise},
        ],
        "stairs": [flight("foot", 0, "head", run)],
        "exits": [{"level": goal, "shape": [(ends[goal], 0), (ends[goal], 2)]}],
    }
    # The other speed is far off, so that taking the wrong one fails.
    up, down = (speed, 2 * speed) if goal == "head" else (speed / 2, speed)
    x = -2 if start == "foot" else run + 2
    person = crowd_at(x, 1, speed=1.33, speed_up=up, speed_down=down, level=start)
    times = []
    for track, result in context.tracks(plan, [person]):
        steps = ((track.x > 0) & (track.x < run)).sum()
        times.append(math.nan if result.inside else steps * track.time[1])
    exact = 10 / speed
    low, high = (exact * limit / (40 / 1.33) for limit in (26, 34))
    return Findings(
        [mean_row("time on the stair", times, "s", low=low, high=high, reference=exact)]
    )


def flight(lower: str, lower_x: float, upper: str, upper_x: float) -> TomlTable:
    """A stair along x, between y = 0 and 2."""
    return {
        "lower": {"level": lower, "edge": [(lower_x, 0), (lower_x, 2)]},
        "upper": {"level": upper, "edge": [(upper_x, 0), (upper_x, 2)]},
    }


def _starts(track: Track, exit_x: float, exit_y: float) -> np.ndarray:
    """When each person set off. Being nudged by a passer-by does not count."""
    away = np.nan_to_num(np.hypot(track.x - exit_x, track.y - exit_y))
    second = round(1 / (track.time[1] - track.time[0]))
    off = (away[:-second] - away[second:] > 0.3) & (track.speed()[: len(away) - second] > 0.2)
    return np.where(off.any(axis=0), track.time[off.argmax(axis=0)], np.nan)
