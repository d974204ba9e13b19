"""Crowds going down stairs: the flow, the merging of floors, and a real drill."""

from dataclasses import replace

import numpy as np
from shapely import box

from gpucrowd.ensembles.validation.context import Context, TomlTable
from gpucrowd.ensembles.validation.findings import (
    Findings,
    Plot,
    Row,
    Series,
    mean_row,
    near,
    simulated,
)
from gpucrowd.ensembles.validation.measures import complete_flow
from gpucrowd.ensembles.validation.recordings import DRILL_FILE
from gpucrowd.ensembles.validation.towers import FLIGHT_WIDTH, small_tower
from gpucrowd.errors import InputError

# The SFPE's hydraulic model for steps of 7 by 11 inches: the specific flow in people/(m s), and the
# metres of the width that its two boundary layers take.
SFPE_FLOW, SFPE_MARGIN = 1.01, 0.3
SHARE_OF_SFPE = {"measured": (0.85, 1.15), "design": (0.85, 1.0)}
WIDTHS = (1.0, 1.2, 1.5, 2.0, 3.0)
# The drill's people, and the seconds by which the 50th, the 100th and so on were out.
DRILL_PEOPLE, DRILL_MARKS = 280, {50: 150, 100: 187, 150: 222, 200: 260, 250: 301}


def stair_flow(context: Context) -> Findings:
    """Flow down a stair

    A crowd waits at the head of a straight flight with steps of 7 by 11 inches, or goes down two
    storeys of a stair that turns at its landings. The flow is given as a share of the SFPE's
    greatest, which is 1.01 people/s for each metre of the width less 0.3 m. It must be within 15%
    of that, and with the preset design not above it. Single short flights pass more, and are only
    reported.
    """
    context = context.more_seeds(2)
    straight = [_straight_row(context, width, 20) for width in WIDTHS]
    series = [
        Series("SFPE", [WIDTHS[0], WIDTHS[-1]], [1, 1], "guide"),
        simulated("simulated", WIDTHS, straight),
    ]
    plot = Plot("Width, m", "Flow, as a share of the SFPE's", series)
    short = [
        replace(_straight_row(context, 1.2, steps), low=-np.inf, high=np.inf, fitted=False)
        for steps in (12, 6)
    ]
    return Findings([*straight, _straight_row(context, 4, 40), _turning_row(context), *short], plot)


def _straight_row(context: Context, width: float, steps: int) -> Row:
    run, rise, half = steps * 0.2794, steps * 0.1778, width / 2
    plan = {
        "levels": [
            {"name": "head", "walkable": box(-12, -5, 0, 5), "elevation": rise},
            {"name": "foot", "walkable": box(run, -5, run + 4, 5)},
        ],
        "stairs": [
            {
                "upper": {"level": "head", "edge": [(0, -half), (0, half)]},
                "lower": {"level": "foot", "edge": [(run, -half), (run, half)]},
            }
        ],
        "exits": [{"level": "foot", "shape": [(run + 4, -5), (run + 4, 5)]}],
    }
    crowd = {"level": "head", "count": round(100 * width)}
    flows = [complete_flow(each.exit_time) for each in context.results(plan, [crowd])]
    return _share(context, f"{steps} steps, {width} m", flows, width)


def _turning_row(context: Context) -> Row:
    results = context.results(small_tower(), [_floor("F2")])
    flows = [complete_flow(each.exit_time) for each in results]
    return _share(context, f"with landings, {FLIGHT_WIDTH} m", flows, FLIGHT_WIDTH)


def stair_merge(context: Context) -> Findings:
    """A floor joins a full stair

    150 people on each of two floors take one stair 1.2 m wide, by 0.9 m doors. They are counted on
    the half landing below, from 40 s, when the stair is full, until 15 s before one floor's last
    passes. The lower floor must get 45 to 55% of the places, as the streams share a real landing
    about equally (doi:10.1002/fam.1091).
    """
    plan = small_tower() | {"lines": [{"level": "half 6 0", "shape": [(7.3, 13.4), (7.3, 14.6)]}]}
    shares = []
    for result in context.results(plan, [_floor("F1"), _floor("F2")]):
        (times,) = (each.reshape(2, -1) for each in result.line_times.values())
        floor, stair = ((times > 40) & (times < times.max(axis=1).min() - 15)).sum(axis=1)
        shares.append(100 * floor / (floor + stair) if floor + stair else np.nan)
    return Findings([mean_row("the floor's share", shares, "%", low=45, high=55, fitted=True)])


def office_drill(context: Context) -> Findings:
    """A real drill in an office

    280 people enter one stair of six storeys in Helsinki at their observed times (Hostikka et al.
    2007, VTT Working Papers 85). The times at which they had left are read off a published figure.
    No parameter is fitted to this case.
    """
    assert context.recordings.drill
    times = np.sort([each.exit_time for each in context.results(context.recordings.drill, [])])
    if times.shape[1] != DRILL_PEOPLE:
        raise InputError(f"{DRILL_FILE} holds {times.shape[1]} people, not {DRILL_PEOPLE}")
    rows = [
        mean_row(f"the {count}th is out", times[:, count - 1], "s", **near(real, 0.1))
        for count, real in DRILL_MARKS.items()
    ]
    series = [
        Series("observed", list(DRILL_MARKS.values()), list(DRILL_MARKS), "experiment"),
        Series("simulated", times.mean(axis=0), np.arange(1, DRILL_PEOPLE + 1), "line"),
    ]
    rows.append(mean_row("evacuation time", times[:, -1], "s"))
    return Findings(rows, Plot("Time, s", "People out", series))


def _floor(level: str) -> TomlTable:
    return {"level": level, "area": box(1, 1, 19, 8), "count": 150}


def _share(context: Context, what: str, flows: list[float], width: float) -> Row:
    low, high = SHARE_OF_SFPE.get(context.preset, SHARE_OF_SFPE["measured"])
    shares = np.array(flows) / (SFPE_FLOW * (width - SFPE_MARGIN))
    return mean_row(what, shares, low=low, high=high, fitted=True)
