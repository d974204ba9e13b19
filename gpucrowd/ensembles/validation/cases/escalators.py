"""Escalators, and a ramp."""

import math

import numpy as np
from numpy.typing import NDArray
from shapely import box

from gpucrowd.ensembles.validation.context import Context, TomlTable, crowd_at
from gpucrowd.ensembles.validation.findings import Findings, Row, mean_row, near
from gpucrowd.ensembles.validation.measures import complete_flow
from gpucrowd.results.recording.result import Result

RISE, RUN = 4.0, 4.0 / math.tan(math.radians(30))  # of the escalators
INSET = 0.3  # m in plan, from each end of an escalator to its measuring line

# Fruin, Pedestrian Planning and Design, chapter 5. Flows are in people/min.
SLOW, FAST = 0.457, 0.61  # m/s: 90 and 120 feet a minute
OBSERVED = {FAST: 103.0, SLOW: 103 / 1.12}  # on steps 1 m wide; the faster one carries 12% more
# His nominal capacities, from table 5-A, by the steps' width and speed.
NOMINAL = {(1.0, FAST): 90, (1.0, SLOW): 68, (0.6, FAST): 45, (0.6, SLOW): 34}


def escalator_flow(context: Context) -> Findings:
    """The flow of a full escalator

    150 people wait for an escalator. Fruin (Pedestrian Planning and Design, chapter 5) observed 103
    people/min on steps 1 m wide under a constant queue. O'Neil (1974) gives that as the practical
    capacity at 0.61 m/s, and Fruin reports 12% more at that speed than at 0.46 m/s. The flow must
    be within 15% of these, up and down. It is also given over Fruin's nominal capacity, which is
    meant for design, and is his only figure for steps of 0.6 m. That ratio is only reported.
    """
    rows, ratios = [], []
    for (width, speed), nominal in NOMINAL.items():
        name = f"{width:g} m at {speed:.2f} m/s"
        for direction in ("up", "down") if width == 1 else ("up",):
            results = _escalator(context, width, speed, direction, 150)
            flows = 60 * np.array([complete_flow(each.line_times["end"]) for each in results])
            expected = near(OBSERVED[speed], 0.15) if width == 1 else {}
            rows.append(mean_row(f"{name}, {direction}", flows, "/min", **expected))
            if direction == "up":
                ratios.append(mean_row(f"{name}: over the nominal {nominal} /min", flows / nominal))
    return Findings(rows + ratios)


def escalator_ride(context: Context) -> Findings:
    """The time on an escalator

    One person, or a crowd of 40, rides an escalator 1 m wide that rises 4 m at 30°. The mean time
    between lines near its ends must be their distance along the slope over the speed of the steps,
    within 2%. The limit is ours.
    """
    length, rows = math.hypot(RISE, RUN) * (1 - 2 * INSET / RUN), []
    for speed, direction in ((0.5, "up"), (0.75, "down")):
        for name, count in (("alone", 1), ("in a crowd", 40)):
            results = _escalator(context, 1.0, speed, direction, count)
            times = [_passage(each).mean() for each in results]
            what = f"{direction} at {speed} m/s, {name}"
            rows.append(mean_row(what, times, "s", **near(length / speed, 0.02)))
    return Findings(rows)


def nist_disability(context: Context) -> Findings:
    """NIST TN 1822, test 2.10: someone with a disability

    Two rooms of 5 × 4 m are 1 m apart in height. 24 people at 1.25 m/s go down a ramp 2 m long and
    1.5 m wide to a 1 m exit. Ahead of them starts one who is 0.8 m wide and moves at 0.8 m/s. The
    24 must take longer than when that one is like them, and we ask for three standard errors. The
    test slows that one to 0.4 m/s on the ramp, but a ramp here has no speeds of its own. So it is
    also run with the ramp drawn as stairs, where each person has the test's speed. The sizes are
    those of JuPedSim's implementation, and that they go down is our choice.
    """
    others = {"level": "first", "area": box(-5, -2, -1, 2), "count": 24}
    others |= {"speed": 1.25, "speed_down": 1.25}
    like = crowd_at(-0.5, 0, speed=1.25, speed_down=1.25, level="first")
    wide = crowd_at(-0.5, 0, speed=0.8, speed_down=0.4, radius=0.4, level="first")
    rows = []
    for name, kind in (("a ramp", "ramps"), ("drawn as stairs", "stairs")):
        plan = _rooms(kind, 5, 4, 2, -1, 1.5, 1) | {"lines": _lines(0.9, 1.9, 1.5)}
        control, hindered = (
            np.array([each.exit_time[:24].max() for each in results], float)
            for results in (context.more_seeds(4).results(plan, [others, o]) for o in (like, wide))
        )
        later = hindered - control
        speeds = [math.hypot(1, 0.5) / _passage(each)[0] for each in context.results(plan, [wide])]
        expected = near(0.4, 0.05) if kind == "stairs" else {"reference": 0.4}
        error = later.std(ddof=1) / math.sqrt(len(later))
        rows += [
            mean_row(f"{name}: that one's speed on it, alone", speeds, "m/s", **expected),
            mean_row(f"{name}: time of the 24, behind one like them", control, "s"),
            mean_row(f"{name}: behind the wide one", hindered, "s"),
            Row(f"{name}: longer by", later.mean(), "s", low=max(3 * error, 0.1)),
        ]
    return Findings(rows)


def _passage(result: Result) -> NDArray[np.float32]:
    return result.line_times["end"] - result.line_times["start"]


def _escalator(
    context: Context, width: float, speed: float, direction: str, count: int
) -> list[Result]:
    plan = _rooms("escalators", 9, 9, RUN, RISE if direction == "up" else -RISE, width, 9)
    plan["escalators"][0] |= {"speed": speed, "direction": direction}
    plan["lines"] = _lines(INSET, RUN - INSET, width)
    return context.results(plan, [{"level": "first", "count": count}])


def _rooms(
    kind: str, length: float, breadth: float, run: float, rise: float, width: float, door: float
) -> TomlTable:
    """Two like rooms, with a flight of this kind from x = 0 to `run`, and an exit beyond."""
    half, end = breadth / 2, run + length
    first = {"level": "first", "edge": _across(0, width)}
    second = {"level": "second", "edge": _across(run, width)}
    lower, upper = (first, second) if rise > 0 else (second, first)
    return {
        "levels": [
            {"name": "first", "walkable": box(-length, -half, 0, half)},
            {"name": "second", "walkable": box(run, -half, end, half), "elevation": rise},
        ],
        kind: [{"name": "flight", "lower": lower, "upper": upper}],
        "exits": [{"level": "second", "shape": _across(end, door)}],
    }


def _lines(start: float, end: float, width: float) -> list[TomlTable]:
    return [
        {"name": name, "level": "flight", "shape": _across(x, width)}
        for name, x in (("start", start), ("end", end))
    ]


def _across(x: float, width: float) -> list[tuple[float, float]]:
    return [(x, -width / 2), (x, width / 2)]
