"""RiMEA's tests of whole buildings: exits, routes and jams."""

import itertools

import numpy as np
import shapely
from shapely import box

from gpucrowd.ensembles.validation.cases.rimea_walking import flight
from gpucrowd.ensembles.validation.context import Context, TomlTable, level_plan
from gpucrowd.ensembles.validation.findings import Findings, Plot, Row, Series, mean_row, simulated
from gpucrowd.ensembles.validation.measures import (
    JAM_PEOPLE,
    evacuation_times,
    jam_size,
    slow_people,
)
from gpucrowd.results.recording.result import Result


def rimea8(context: Context) -> Findings:
    """RiMEA 8: a parameter study

    Three storeys of our own layout each have 16 rooms with 1 m doors and four people, on a corridor
    2 m wide that leads to one stair. Everyone's free speed is varied, and their stair speeds with
    it.
    """
    rooms = [box(x, y, x + 3.8, y + 4) for x in range(-32, 0, 4) for y in (-4.2, 2.2)]
    doors = [box(x + 1.4, -0.2, x + 2.4, 2.2) for x in range(-32, 0, 4)]
    floor = shapely.union_all([*rooms, *doors, box(-32, 0, 0, 2), box(0, 0, 10, 4.2)])
    names = ["ground", "first", "second"]
    plan = {
        "levels": [
            {"name": name, "walkable": floor, "elevation": 3 * number}
            for number, name in enumerate(names)
        ],
        "stairs": [flight(lower, 8, upper, 2) for lower, upper in itertools.pairwise(names)],
        "exits": [{"level": "ground", "shape": [(10, 1), (10, 3)]}],
    }
    speeds, rows = [0.5, 0.75, 1.0, 1.25, 1.5], []
    for speed in speeds:
        crowds = [
            {"level": name, "area": room, "count": 4, "speed": speed}
            for name, room in itertools.product(names, rooms)
        ]
        times = evacuation_times(context.fewer_seeds(2).results(plan, crowds))
        rows.append(mean_row(f"time at {speed:g} m/s", times, "s"))
    series = [simulated("simulated", speeds, rows)]
    return Findings(rows, Plot("Free speed, m/s", "Evacuation time, s", series))


def rimea9(context: Context) -> Findings:
    """RiMEA 9: losing half of the exits

    1,000 people leave a room of 30 × 20 m by two 1 m doors in each long wall, and then by those of
    one wall alone.
    """
    times = []
    for walls in ((0, 20), (0,)):
        exits = {f"{x} {y}": [(x, y), (x + 1, y)] for x in (4, 25) for y in walls}
        results = context.results(level_plan(box(0, 0, 30, 20), exits), [{"count": 1000}])
        times.append(evacuation_times(results))
    four, two = times
    return Findings(
        [
            mean_row("time with four doors", four, "s"),
            mean_row("time with two doors", two, "s"),
            mean_row("ratio", two / four, low=1.7, high=2.3),
        ]
    )


def rimea10(context: Context) -> Findings:
    """RiMEA 10: assigned exits

    23 people are in twelve rooms of 3 × 5 m, with 0.9 m doors on a corridor 1 m wide. Those in the
    four rooms at its east end are sent to the exit there, and the rest to the main exit. For some
    of them that is not the nearer one, as a run without assignments must show.
    """
    wests = [0, 3.1, 6.2, 10.6, 13.7, 16.8]
    rooms = [box(x, y, x + 3, y + 5) for y in (1.1, -5.1) for x in wests]
    doors = [box(x + 2, -0.1, x + 2.9, 1.1) for x in wests]
    floor = shapely.union_all([*rooms, *doors, box(0, 0, 20, 1), box(9.3, 1, 10.5, 7)])
    plan = level_plan(floor, {"main": [(9.3, 7), (10.5, 7)], "east": [(20, 0), (20, 1)]})
    counts = [2, 2, 1, 2, 2, 2] + [2] * 6
    goals = (["main"] * 4 + ["east"] * 2) * 2
    free = [{"area": room, "count": count} for room, count in zip(rooms, counts, strict=True)]
    sent = [crowd | {"exit": goal} for crowd, goal in zip(free, goals, strict=True)]
    assigned = np.repeat([goal == "east" for goal in goals], counts)

    def obeying(crowds: list[TomlTable]) -> list[int]:
        return [(result.exit == assigned).sum() for result in context.results(plan, crowds)]

    return Findings(
        [
            Row("fewest to use their assigned exit", min(obeying(sent)), low=23, high=23),
            Row("most to use it unassigned", max(obeying(free)), high=22),
        ]
    )


def rimea11(context: Context) -> Findings:
    """RiMEA 11: choice of exit

    1,000 people stand at 4 /m² in the west of a room of 30 × 20 m, and take the exit that they
    judge quickest. The two 1 m exits are 21 and 27 m along one wall. Most must take the nearer, and
    some the other.
    """
    exits = {"near": [(21, 20), (22, 20)], "far": [(27, 20), (28, 20)]}
    crowd = {"area": box(0, 0, 12.5, 20), "count": 1000, "exit": "quickest"}
    results = context.results(level_plan(box(0, 0, 30, 20), exits), [crowd])
    return Findings(
        [
            mean_row("by the nearer exit", [r.exits["near"] for r in results], "people", low=501),
            mean_row("by the other", [r.exits["far"] for r in results], "people", low=10),
            mean_row("evacuation time", evacuation_times(results), "s"),
        ]
    )


def rimea12(context: Context) -> Findings:
    """RiMEA 12: two bottlenecks in a row

    150 people cross two rooms of 10 × 10 m, by a neck of 5 × 1 m and a 1 m exit. There must be a
    jam in the first room only. We call it a jam when on average five people are slower than 0.5 m/s
    for 5 s, after the first 10.
    """
    first, second = box(0, 0, 10, 10), box(15, 0, 25, 10)
    floor = shapely.union_all([first, box(10, 4.5, 15, 5.5), second])
    plan = level_plan(floor, {"door": [(25, 4.5), (25, 5.5)]})
    places = {"first room": (first, True), "second room": (second, False)}
    # This takes many seeds, as the second room's mean is nearer to its bound than the runs scatter.
    return _jams(context.more_seeds(10), plan, {"area": box(0, 0, 5, 10), "count": 150}, places)


def rimea13(context: Context) -> Findings:
    """RiMEA 13: a jam at a stair

    150 of the IMO's men of 30 to 50 leave a room of 5 × 8 m by a corridor of 12 × 2 m and a stair
    up. There must be a jam, as in test 12, in the 3 m before the door and in those before the
    stair.
    """
    room = box(-5, -3, 0, 5)
    plan = {
        "levels": [
            {"name": "foot", "walkable": room | box(0, 0, 12, 2)},
            {"name": "head", "walkable": box(15, 0, 18, 2), "elevation": 1.8},
        ],
        "stairs": [flight("foot", 12, "head", 15)],
        "exits": [{"level": "head", "shape": [(18, 0), (18, 2)]}],
    }
    crowd = {"level": "foot", "area": room, "count": 150, "profile": "imo_male_30_50"}
    places = {"door": (box(-3, -3, 0, 5), True), "foot of the stair": (box(9, 0, 12, 2), True)}
    return _jams(context, plan, crowd, places)


def rimea14(context: Context) -> Findings:
    """RiMEA 14: choice of route

    20 people can reach the exit by about 22 m over two stairs, 3 m up and down again, or by about
    43 m on the level. RiMEA asks only that the choice be reported.
    """
    crowd = {"level": "ground", "area": box(0, 0, 4, 3), "count": 20}
    results = context.results(_two_routes(shapely.Polygon()), [crowd])
    return Findings(
        [
            mean_row("over the stairs", _share(results, "bridge"), "%"),
            mean_row("evacuation time", evacuation_times(results), "s"),
        ]
    )


def loaded_routes(context: Context) -> Findings:
    """Choice of route under load

    The building of RiMEA 14, with 300 people from a corridor of 25 × 4 m, who are more than the
    stairs pass. Each route must take a tenth of them. With route = "shortest" the level one must
    not, which shows that the queue is the cause. The limits are ours.
    """
    corridor = box(-25, -2, 0, 2)
    plan, crowd = _two_routes(corridor), {"level": "ground", "area": corridor, "count": 300}
    many = context.results(plan, [crowd])
    blind = context.results(plan, [crowd | {"route": "shortest"}])
    return Findings(
        [
            mean_row("over the stairs", _share(many, "bridge"), "%", low=10),
            mean_row("on the level", _share(many, "level"), "%", low=10),
            mean_row("evacuation time", evacuation_times(many), "s"),
            mean_row("by the shortest route: on the level", _share(blind, "level"), "%", high=10),
            mean_row("by the shortest route: evacuation time", evacuation_times(blind), "s"),
        ]
    )


def rimea15(context: Context) -> Findings:
    """RiMEA 15: a crowd round a corner

    500 people walk a way 20 m wide: straight for 44 m, straight for 75.4 m, and round a corner
    whose inner and outer sides are that long. The corner's time must lie between the other two.
    """
    crowd = {"area": box(0, 0, 20, 6), "count": 500}

    def times(floor: shapely.Geometry, end: list[tuple[float, float]]) -> np.ndarray:
        return evacuation_times(context.results(level_plan(floor, {"end": end}), [crowd]))

    short, long = (
        mean_row(f"straight, {y:g} m", times(box(0, 0, 20, y), [(0, y), (20, y)]), "s")
        for y in (44, 75.4)
    )
    bent = times(box(0, 0, 20, 54) | box(20, 34, 30, 54), [(30, 34), (30, 54)])
    corner = mean_row("corner", bent, "s", low=short.measured, high=long.measured)
    return Findings([short, long, corner])


def _two_routes(annex: shapely.Geometry) -> TomlTable:
    ground = (box(0, 0, 24, 14) - box(4, 0, 20, 12)) | annex
    bridge = {"name": "bridge", "walkable": box(9, 0, 15, 2), "elevation": 3}
    return {
        "levels": [{"name": "ground", "walkable": ground}, bridge],
        "stairs": [flight("ground", 4, "bridge", 9), flight("ground", 20, "bridge", 15)],
        "exits": [{"level": "ground", "shape": [(24, 0), (24, 2)]}],
        "lines": [
            {"name": "bridge", "level": "bridge", "shape": [(12, 0), (12, 2)]},
            {"name": "level", "level": "ground", "shape": [(12, 12), (12, 14)]},
        ],
    }


def _share(results: list[Result], line: str) -> list[float]:
    return [100 * np.isfinite(result.line_times[line]).mean() for result in results]


def _jams(
    context: Context,
    plan: TomlTable,
    crowd: TomlTable,
    places: dict[str, tuple[shapely.Geometry, bool]],
) -> Findings:
    """Measures the jam in each of `places`, which gives an area and whether it must jam."""
    tracks, results = zip(*context.tracks(plan, [crowd], every=1, start=10), strict=True)
    rows, series = [], []
    for name, (area, jammed) in places.items():
        sizes = [jam_size(track, area) for track in tracks]
        bound = {"low": JAM_PEOPLE} if jammed else {"low": 0, "high": JAM_PEOPLE, "fitted": True}
        rows.append(mean_row(f"held up: {name}", sizes, "people", **bound))
        series.append(Series(name, tracks[0].time[:-1], slow_people(tracks[0], area), "line"))
    rows.append(mean_row("evacuation time", evacuation_times(results), "s"))
    return Findings(rows, Plot("Time, s", "People slower than 0.5 m/s", series))
