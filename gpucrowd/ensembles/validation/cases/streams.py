"""Streams that meet: head on in a corridor or a door, and at a crossing."""

import math
from typing import NamedTuple

import numpy as np
import shapely
from numpy.typing import NDArray
from shapely import affinity, box

from gpucrowd.ensembles.validation.context import Context, TomlTable, level_plan
from gpucrowd.ensembles.validation.findings import (
    Findings,
    Plot,
    Row,
    Series,
    highest_row,
    mean_row,
    near,
    simulated,
)
from gpucrowd.ensembles.validation.measures import Track, evacuation_times, too_close
from gpucrowd.ensembles.validation.recordings import COUNTERFLOW_WIDTH, Arrivals


class HermesRun(NamedTuple):
    """The measured figures of one run of the Hermes experiments of 2009."""

    density: float
    speed: float
    # Northward and southward: the people, then when 0, 25, 50, 75, 95 and 100% had come, in s.
    north: tuple[int, ...]
    south: tuple[int, ...]


RUNS = {
    "bo-050": HermesRun(0.44, 1.49, (61, 2, 14, 26, 40, 49, 52), (57, 0, 12, 23, 35, 45, 47)),
    "bo-090": HermesRun(0.86, 1.24, (105, 0, 13, 26, 41, 51, 54), (109, 0, 15, 27, 41, 52, 55)),
    "bo-160": HermesRun(1.94, 0.65, (166, 0, 12, 26, 47, 60, 64), (143, 0, 11, 21, 34, 44, 48)),
    "bot-050": HermesRun(0.44, 1.50, (74, 1, 16, 31, 46, 59, 61), (56, 0, 11, 22, 32, 43, 46)),
    "bot-090": HermesRun(0.98, 1.15, (102, 1, 13, 25, 37, 48, 51), (110, 0, 14, 27, 41, 51, 55)),
    "bot-120": HermesRun(1.46, 0.89, (106, 0, 10, 19, 30, 38, 40), (115, 0, 10, 20, 31, 40, 43)),
    "bot-250": HermesRun(2.59, 0.49, (163, 0, 7, 18, 32, 45, 54), (141, 0, 7, 15, 27, 36, 40)),
}
# The share of people who left the corridor to their right: of those going north, and going south.
TO_THE_RIGHT = {"bo-050": (1, 0.98), "bo-090": (1, 1), "bo-160": (0.86, 1), "bot-050": (0.55, 0.61)}
TO_THE_RIGHT |= {"bot-090": (0.58, 0.52), "bot-120": (0.45, 0.51), "bot-250": (0.51, 0.5)}
FITTED_RUNS = ("bo-160", "bot-090", "bot-250")
STRETCH = 2.0  # m to each side of the corridor's middle
TOO_CLOSE = 0.25  # m between centres

ANGLES = (45, 90, 135, 180)
DEMANDS = (3, 5, 8, 12)  # people/s, in both streams together
ARM_WIDTH, ARM_LENGTH = 4.0, 16.0
CROSSING_SECONDS = (40, 100)  # between which the flow is counted
STRAYING = 1.5  # m into the other stream's arm


def counterflow(context: Context) -> Findings:
    """Counterflow in a corridor

    Seven runs of Hermes 2009 at Jülich, in a corridor of 3.6 × 8 m. People come where and when they
    did, at free speeds of 1.55 ± 0.18 m/s, and leave to the side that they did: mostly the right in
    the runs bo, and either in the runs bot. Density and speed are Edie's, in the middle 4 m,
    between the 20% and the 80% crossing. In the densest run, 0.9% of people really had a neighbour
    within 0.25 m. Four runs are held out of the calibration.
    """
    found = {name: counterflow_rows(context, name) for name in RUNS}
    order = sorted(RUNS, key=lambda name: name not in FITTED_RUNS)
    real = np.array([run[:2] for run in RUNS.values()]).T
    series = [Series("experiment", real[0], real[1], "experiment")]
    for label, names in (("fitted", order[:3]), ("held out", order[3:])):
        densities = [found[name][0].measured for name in names]
        series.append(simulated(label, densities, [found[name][1] for name in names]))
    recorded = sum(_stem(name) in context.recordings.arrivals for name in RUNS)
    note = (
        "Arrivals: as recorded."
        if recorded == len(RUNS)
        else f"Arrivals: generated for {len(RUNS) - recorded} of the runs, at the recorded rates. "
        "--data gives the real ones."
    )
    rows = [row for name in order for row in found[name]]
    return Findings(rows, Plot("Density, people/m²", "Speed, m/s", series), [note])


def counterflow_rows(context: Context, name: str) -> list[Row]:
    run, fitted = RUNS[name], name in FITTED_RUNS
    arrivals = context.recordings.arrivals.get(_stem(name)) or _like_the_recording(name)
    figures = []
    for track, result in context.more_seeds(2).tracks(_corridor(arrivals), [], every=0.25):
        figures.append([math.nan] * 3 if result.inside else in_the_corridor(track))
    density, speed, close = np.array(figures).T
    return [
        mean_row(f"{name}: density", density, "/m²", fitted=fitted, **near(run.density, 0.25)),
        mean_row(f"{name}: speed", speed, "m/s", fitted=fitted, **near(run.speed, 0.2)),
        mean_row(f"{name}: with a neighbour within 0.25 m", close, "%", high=2, fitted=fitted),
    ]


def in_the_corridor(track: Track) -> list[float]:
    """Returns the density, the speed, and the percentage of people with a neighbour too close."""
    crossed = track.y[:-1] * track.y[1:] <= 0
    begin, end = np.quantile(track.time[crossed.argmax(axis=0)[crossed.any(axis=0)]], [0.2, 0.8])
    during = (track.time[:-1] >= begin) & (track.time[:-1] < end)
    within = (np.abs(track.y[:-1]) < STRETCH)[during]
    forward = np.sign(np.nansum(np.diff(track.y, axis=0), axis=0))
    speed = (forward * np.diff(track.y, axis=0) / np.diff(track.time)[:, None])[during][within]
    close = too_close(track.x[:-1][during], track.y[:-1][during], TOO_CLOSE)[within]
    density = within.sum(axis=1).mean() / (2 * STRETCH * COUNTERFLOW_WIDTH)
    return [density, np.nanmean(speed), 100 * close.mean()]


def two_way_door(context: Context) -> Findings:
    """Two streams in one door

    Two rooms of 8 × 6 m have 40 people each, who change places through a door in a wall 0.2 m thick
    or through a passage 3 m long. Everyone must get through in every run.
    """
    rows, through = [], []
    for name, width, length in (("door", 0.7, 0.2), ("door", 1.2, 0.2), ("passage", 0.9, 3)):
        west, east = box(-8, -3, 0, 3), box(length, -3, length + 8, 3)
        floor = shapely.union_all([west, box(0, -width / 2, length, width / 2), east])
        exits = {"west": [(-8, -3), (-8, 3)], "east": [(length + 8, -3), (length + 8, 3)]}
        crowds = [{"area": west, "exit": "east"}, {"area": east, "exit": "west"}]
        results = context.more_seeds(2).results(
            level_plan(floor, exits), [crowd | {"count": 40} for crowd in crowds]
        )
        times = evacuation_times(results)
        through += list(np.isfinite(times))
        rows.append(mean_row(f"time, {name} of {width} m", times, "s"))
    runs = len(through)
    return Findings(
        [*rows, Row("runs in which all got through", sum(through), low=runs, high=runs)]
    )


def crossings(context: Context) -> Findings:
    """Streams that cross

    Two corridors 4 m wide cross at 45°, 90° and 135°, and at 180° are one. 3, 5, 8 and 12 people/s
    arrive, half in each stream, and those who leave are counted from 40 to 100 s. With more
    arrivals the flow may not fall more than 10% below its best with fewer. Nobody may get more than
    1.5 m past the mouth of an arm of the other stream. No experiment checks the flows themselves.
    """
    rows, series = [], []
    for angle in ANGLES:
        flows, depths = zip(*(crossing(context, angle, each) for each in DEMANDS), strict=True)
        passed = [
            mean_row(f"{angle}°: flow when {demand} /s arrive", each, "/s")
            for demand, each in zip(DEMANDS, flows, strict=True)
        ]
        means = np.array([row.measured for row in passed])
        kept = 100 * (means[1:] / np.maximum.accumulate(means)[:-1]).min()
        rows += [*passed, Row(f"{angle}°: least flow, of the best before", kept, "%", low=90)]
        if angle < 180:
            what = f"{angle}°: furthest into a wrong arm"
            rows.append(highest_row(what, depths, "m", high=STRAYING))
        series.append(simulated(f"{angle}°", DEMANDS, passed))
    return Findings(rows, Plot("Arrivals, people/s", "Flow, people/s", series))


def crossing(context: Context, angle: float, demand: float) -> NDArray[np.float64]:
    """Returns, for each seed, the flow and how far anybody got into an arm of the other stream."""
    half, (begin, end) = ARM_WIDTH / 2, CROSSING_SECONDS
    corridor = box(-ARM_LENGTH, -half, ARM_LENGTH, half)
    start = box(1 - ARM_LENGTH, -half, 4 - ARM_LENGTH, half)
    goal = shapely.LineString([(ARM_LENGTH, -half), (ARM_LENGTH, half)])

    def turned(shape: shapely.Geometry) -> shapely.Geometry:
        return affinity.rotate(shape, angle, origin=(0, 0))

    count = round(demand / 2 * end)
    plan = level_plan(corridor | turned(corridor), {"first": goal, "second": turned(goal)})
    plan["sources"] = [
        {"area": area, "exit": exit, "rate": demand / 2, "count": count}
        for area, exit in ((start, "first"), (turned(start), "second"))
    ]
    other = np.exp(1j * np.radians(np.repeat([angle, 0], count)))
    mouth = half / math.tan(math.radians(min(angle, 180 - angle) / 2)) if angle < 180 else math.inf
    figures = []
    for track, result in context.tracks(plan, [], every=1, end=end):
        left = result.exit_time
        place = (track.x + 1j * track.y) / other
        depth = np.abs(place.real[np.abs(place.imag) < half]) - mouth
        figures.append([(left > begin).sum() / (end - begin), depth.max(initial=0)])
    return np.array(figures).T


def _stem(name: str) -> str:
    """Returns the name of the run's recording, without its suffix."""
    kind, opening = name.split("-")
    return f"{kind}-360-{opening}-{opening}"


def _like_the_recording(name: str) -> Arrivals:
    """Generates arrivals at the recorded rates, for a run whose recording is not at hand.

    People fanned out from an opening whose width in centimetres ends the run's name.
    """
    random, parts = np.random.default_rng(0), []
    half = 0.6 * int(name[-3:]) / 100
    for side, (count, *times) in ((-1, RUNS[name].north), (1, RUNS[name].south)):
        time = np.interp(np.linspace(0, 1, count), [0, 0.25, 0.5, 0.75, 0.95, 1], times)
        x = COUNTERFLOW_WIDTH / 2 + random.uniform(-half, half, count)
        right = random.permutation(count) < count * TO_THE_RIGHT[name][side > 0]
        parts.append((time, x, np.full(count, 6.9 * side), right == (side < 0)))
    return Arrivals(*map(np.concatenate, zip(*parts, strict=True)))


def _corridor(arrivals: Arrivals) -> TomlTable:
    west, east = -1.6, COUNTERFLOW_WIDTH + 1.6
    ends = [box(west, 4, east, 8), box(west, -8, east, -4)]
    exits = {
        f"{end} {side}": [(x, 5 * y), (x, 8 * y)]
        for end, y in (("north", 1), ("south", -1))
        for side, x in (("west", west), ("east", east))
    }
    plan = level_plan(shapely.union_all([*ends, box(0, -4, COUNTERFLOW_WIDTH, 4)]), exits)
    plan["sources"] = [
        {
            "area": box(x - 0.2, y - 0.2, x + 0.2, y + 0.2),
            "exit": f"{'south' if y > 0 else 'north'} {'east' if leaves_east else 'west'}",
            "speed": {"normal": [1.55, 0.18]},
            "starts_at": time,
            "count": 1,
            "rate": 1,
        }
        for time, x, y, leaves_east in zip(*(each.tolist() for each in arrivals), strict=True)
    ]
    return plan
