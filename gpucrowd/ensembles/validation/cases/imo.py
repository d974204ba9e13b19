"""Tests of IMO MSC.1/Circ.1533 that RiMEA does not have."""

import numpy as np
import shapely
from shapely import box

from gpucrowd.ensembles.validation.cases.openings import neck_flows, wall_flows
from gpucrowd.ensembles.validation.context import Context, level_plan
from gpucrowd.ensembles.validation.findings import (
    Findings,
    Plot,
    Row,
    highest_row,
    mean_row,
    simulated,
)
from gpucrowd.ensembles.validation.measures import complete_flow

PASSENGERS = "imo_male_30_50"
DESIGN_FLOW = (1.1, 1.33)  # people/s: the upper bound is the IMO's, the lower one ours


def imo4(context: Context) -> Findings:
    """IMO 4: flow through an exit

    100 people leave a room of 8 × 5 m by a 1 m exit in its short wall. The flow may not exceed
    1.33 people/s in any run, and we ask for at least 1.1. Laboratory flows are higher, so only the
    preset design is held to this. It is run for the IMO's men of 30 to 50 and for the usual adults.
    """
    plan = level_plan(box(0, 0, 8, 5), {"door": [(8, 2), (8, 3)]})
    low, high = DESIGN_FLOW
    rows = []
    for name, profile in (("men of 30 to 50", PASSENGERS), ("adults", "adult")):
        results = context.more_seeds(2).results(plan, [{"count": 100, "profile": profile}])
        flows = np.array([complete_flow(result.exit_time) for result in results])
        rows += [
            mean_row(f"{name}: flow", flows, "/s", low=low, high=high, fitted=True),
            highest_row(f"{name}: highest flow", flows, "/s", high=high),
        ]
    return Findings(rows)


def design_openings(context: Context) -> Findings:
    """The IMO's flow at other openings

    The set-ups of the thin wall and of the bottleneck. A conservative preset should pass no more
    than the IMO's 1.33 people per metre and second at any width, and we ask for at least 1.
    """
    _, high = DESIGN_FLOW
    flows = {f"thin wall, {w} m": wall_flows(context, w, 0.2, 150) / w for w in (0.8, 1.5, 3.0)}
    flows |= {f"bottleneck, {w} m": neck_flows(context, w) / w for w in (1.2, 2.2)}
    expected = {"low": 1.0, "high": high, "fitted": True}
    return Findings([mean_row(name, each, "/(m·s)", **expected) for name, each in flows.items()])


def imo8(context: Context) -> Findings:
    """IMO 8: counterflow

    Two rooms of 10 × 10 m are joined by a corridor of 10 × 2 m. 100 people cross from the far side
    of one, against 0, 10, 50 and 100 from the other. All must get through in every run, and the
    time at which the last of the 100 enters the second room must rise with the counterflow.
    """
    floor = shapely.union_all([box(0, 0, 10, 10), box(10, 4, 20, 6), box(20, 0, 30, 10)])
    exits = {"west": [(0, 0), (0, 10)], "east": [(30, 0), (30, 10)]}
    plan = level_plan(floor, exits, east=[(20, 4), (20, 6)], west=[(10, 4), (10, 6)])
    eastward = {"area": box(1, 0, 4.5, 10), "count": 100, "exit": "east", "profile": PASSENGERS}
    counts, rows, through = [0, 10, 50, 100], [], []
    for count in counts:
        westward = eastward | {"area": box(25.5, 0, 29, 10), "count": count, "exit": "west"}
        times = []
        for result in context.more_seeds(2).results(plan, [eastward, westward][: 1 + bool(count)]):
            east, west = result.line_times["east"][:100], result.line_times["west"][100:]
            through.append(not result.inside and all(np.isfinite([*east, *west])))
            times.append(east.max())
        rows.append(mean_row(f"time against {count}", times, "s"))
    rise = np.diff([row.measured for row in rows]).min()
    checks = [
        Row("runs in which all got through", sum(through), low=len(through), high=len(through)),
        Row("smallest rise in time", rise, "s", low=0.1),
    ]
    series = [simulated("simulated", counts, rows)]
    return Findings([*rows, *checks], Plot("People coming the other way", "Time, s", series))
