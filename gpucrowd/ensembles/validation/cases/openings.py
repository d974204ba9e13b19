"""Flow through bottlenecks, doors and a gate, against experiments."""

import math

import numpy as np
import shapely
from numpy.typing import NDArray
from shapely import box

from gpucrowd.ensembles.validation.context import Context, TomlTable, crowd_at, level_plan
from gpucrowd.ensembles.validation.findings import (
    Findings,
    Plot,
    Row,
    Series,
    accepted,
    mean_row,
    near,
    simulated,
)
from gpucrowd.ensembles.validation.measures import complete_flow
from gpucrowd.ensembles.validation.recordings import GATE_FILE, GATE_PEOPLE

# People/s by width in m. Düsseldorf 2006, doi:10.34735/ped.2006.2, as tabulated by JuPedSim.
FITTED_NECKS = {0.9: 1.59, 1.1: 1.99, 1.4: 2.71, 1.8: 3.55, 2.2: 4.06}
HELD_OUT_NECKS = {1.0: 1.83, 1.2: 2.31, 1.6: 2.84, 2.0: 3.55, 2.5: 5.12}
NECKS = dict(sorted((FITTED_NECKS | HELD_OUT_NECKS).items()))
# Hermes 2009, doi:10.34735/ped.2009.6: the 10% to 90% flows in hermes/exp_observables.json of
# the repository PedestrianDynamics/jupedsim-dakota-calibration, which also gives the set-up.
WIDE_OPENINGS = {2.4: 6.07, 3.0: 7.17, 3.6: 8.96, 4.4: 10.87, 5.0: 13.82}
FITTED_WIDE, FITTED_THIN = (2.4, 5.0), ((0.7, 100), (1.0, 100), (1.0, 400))  # width, people
THIN_FLOW = (2.0, 2.5)  # people/(m s)

START_DENSITY = 3.0
GATE_FLOW = 1.16
QUEUE_RINGS, QUEUE_DENSITY = (0, 1, 2, 2.8), (6.7, 3.8, 2.4)  # m, and people/m² between them


def bottleneck(context: Context) -> Findings:
    """Bottleneck, 0.9 to 2.5 m

    175 people at 3 /m² start 4 m before a neck 4 m long, on a floor 7 m wide (Düsseldorf 2006,
    doi:10.34735/ped.2006.2). Every second width is held out of the calibration.
    """
    rows = {width: neck_row(context.more_seeds(2), width) for width in NECKS}

    def error(widths: dict[float, float]) -> float:
        return 100 * float(np.mean([abs(rows[w].measured / NECKS[w] - 1) for w in widths]))

    fitted, held_out = ([rows[w] for w in half] for half in (FITTED_NECKS, HELD_OUT_NECKS))
    errors = [
        Row("mean absolute error, fitted widths", error(FITTED_NECKS), "%", fitted=True),
        Row("mean absolute error, held-out widths", error(HELD_OUT_NECKS), "%"),
        Row("mean absolute error, all ten", error(NECKS), "%", high=10),
    ]
    series = [
        Series("experiment", list(NECKS), list(NECKS.values()), "experiment"),
        simulated("simulated, fitted", list(FITTED_NECKS), fitted),
        simulated("simulated, held out", list(HELD_OUT_NECKS), held_out),
    ]
    band = accepted("within 20%", list(rows), list(rows.values()))
    return Findings([*fitted, *held_out, *errors], Plot("Width, m", "Flow, people/s", series, band))


def wide_bottleneck(context: Context) -> Findings:
    """Wide bottleneck, 2.4 to 5 m

    350 people stand at 3 /m² in a half circle before an opening 1 m long (Hermes 2009,
    doi:10.34735/ped.2009.6; Liao et al. 2014). The flows are those that the JuPedSim developers
    took from its trajectories. The participants' free speed was 1.55 m/s; ours are the usual
    adults.
    """
    widths = list(WIDE_OPENINGS)
    rows = [wide_row(context, width) for width in widths]
    series = [
        Series("experiment", widths, list(WIDE_OPENINGS.values()), "experiment"),
        simulated("simulated", widths, rows),
    ]
    band = accepted("within 20%", widths, rows)
    return Findings(rows, Plot("Width, m", "Flow, people/s", series, band))


def thin_wall(context: Context) -> Findings:
    """Openings in a thin wall, 0.7 to 5 m

    70 people for each metre of width, and at least 100, stand at 3 /m² in a half circle before a
    wall 0.2 m thick. Experiments give 2.0 to 2.5 people per metre and second. Each
    width is held to that, within 20%, and so are a small and a large crowd at 1 m.
    """
    widths = [0.7, 0.8, 1.0, 1.2, 1.5, 2.0, 3.0, 4.0, 5.0]
    rows = [thin_row(context, width, max(100, round(70 * width))) for width in widths]
    others = [thin_row(context, 1.0, count) for count in (40, 400)]
    band = accepted("2.0 to 2.5, within 20%", widths, rows)
    series = [simulated("simulated", widths, rows)]
    return Findings(rows + others, Plot("Width, m", "Specific flow, people/(m·s)", series, band))


def gate(context: Context) -> Findings:
    """Entrance gate, 0.5 m

    75 people pass a gate between barriers, at 1.16 people/s in the experiment (Adrian, Seyfried
    and Sieben, doi:10.34735/ped.2018.1). They have route = "shortest", so that all of them keep to
    the gate, as in the recording.
    """
    crossings = gate_crossings(context.more_seeds(2))
    passed = min(np.isfinite(times).sum() for times in crossings)
    flows = [complete_flow(times) for times in crossings]
    rows = [
        Row("fewest through the gate", passed, "people", low=GATE_PEOPLE, high=GATE_PEOPLE),
        mean_row("flow", flows, "/s", fitted=True, **near(GATE_FLOW, 0.3)),
    ]
    count = np.arange(1, GATE_PEOPLE + 1)
    series = [
        Series("simulated, mean of the seeds", np.sort(crossings).mean(axis=0), count, "line"),
        Series("1.16 people/s", count / GATE_FLOW, count, "guide"),
    ]
    note = (
        "Start positions: generated, at the recorded density and place. --data gives the real ones."
        if context.recordings.gate_starts is None
        else f"Start positions: the first frame of {GATE_FILE.name}."
    )
    return Findings(rows, Plot("Time, s", "People through", series), [note])


def neck_row(context: Context, width: float) -> Row:
    expected = near(NECKS[width], 0.2) | {"fitted": width in FITTED_NECKS}
    return mean_row(f"flow, {width} m", neck_flows(context, width), "/s", **expected)


def wide_row(context: Context, width: float) -> Row:
    expected = near(WIDE_OPENINGS[width], 0.2) | {"fitted": width in FITTED_WIDE}
    return mean_row(f"flow, {width} m", wall_flows(context, width, 1, 350), "/s", **expected)


def thin_row(context: Context, width: float, count: int) -> Row:
    flows = wall_flows(context, width, 0.2, count) / width
    band = {"low": 0.8 * THIN_FLOW[0], "high": 1.2 * THIN_FLOW[1]}
    return mean_row(
        f"{width} m, {count} people", flows, "/(m·s)", fitted=(width, count) in FITTED_THIN, **band
    )


def neck_flows(context: Context, width: float) -> NDArray[np.float64]:
    count = 175
    back = -4 - count / START_DENSITY / 7
    crowd = {"area": box(back, -3.5, -4, 3.5), "count": count}
    return _flows(context, _opening(width, 4, floor_width=7, depth=0.5 - back), crowd)


def wall_flows(context: Context, width: float, length: float, count: int) -> NDArray[np.float64]:
    radius = math.sqrt(2 * count / START_DENSITY / math.pi)
    half_circle = shapely.Point(0, 0).buffer(radius) & box(-radius, -radius, 0, radius)
    plan = _opening(width, length, floor_width=20, depth=11)
    return _flows(context, plan, {"area": half_circle, "count": count})


def queue(context: Context) -> Findings:
    """The queue at the gate

    The density in half rings round the mouth of that gate, from 10 to 30 s. The first must be
    within 20% of the experiment's, and the densest.
    """
    figures = []
    for track, _ in context.more_seeds(2).tracks(*_gate(context), every=1, start=10, end=30):
        away = np.hypot(track.x, track.y)[track.y > 0]
        counts = np.histogram(away, QUEUE_RINGS)[0] / len(track.time)
        figures.append(counts / (np.pi / 2 * np.diff(np.square(QUEUE_RINGS))))
    first, second, third = np.array(figures).T
    rows = [
        mean_row("0 to 1 m", first, "/m²", fitted=True, **near(QUEUE_DENSITY[0], 0.2)),
        mean_row("1 to 2 m", second, "/m²", reference=QUEUE_DENSITY[1]),
        mean_row("2 to 2.8 m", third, "/m²", reference=QUEUE_DENSITY[2]),
    ]
    middles = np.convolve(QUEUE_RINGS, [0.5, 0.5], "valid")
    series = [
        Series("experiment", middles, QUEUE_DENSITY, "experiment"),
        simulated("simulated", middles, rows),
    ]
    rows.append(
        mean_row("first less the next densest", first - np.fmax(second, third), "/m²", low=0)
    )
    return Findings(rows, Plot("Distance from the gate, m", "Density, people/m²", series))


def gate_crossings(context: Context) -> list[NDArray[np.float32]]:
    return [each.line_times["gate"] for each in context.results(*_gate(context))]


def _gate(context: Context) -> tuple[TomlTable, list[TomlTable]]:
    right = [(0.25, -1.1), (0.7, -1.1), (0.7, -0.3), (3.05, -0.3), (3.05, 6.7), (2.8, 6.7)]
    right += [(2.8, 0), (0.4, 0), (0.25, -0.15)]
    barriers = shapely.MultiPolygon([(right, []), ([(-x, y) for x, y in right], [])])
    exits = {"beyond": [(-3.5, -2), (3.5, -2)]}
    plan = level_plan(box(-3.5, -2, 3.5, 8) - barriers, exits, gate=[(-0.4, 0), (0.4, 0)])
    if context.recordings.gate_starts is None:
        crowd = {"area": box(-2.2, 0.1, 2.2, 5.9), "count": GATE_PEOPLE}
    else:
        crowd = crowd_at(*context.recordings.gate_starts.T)
    # In the recording all 75 pass the gate. People who weigh queues would also take the slots of
    # 0.45 m between the barriers and the edge of this floor.
    return plan, [crowd | {"route": "shortest"}]


def _opening(width: float, length: float, floor_width: float, depth: float) -> TomlTable:
    """A passage from x = 0 to `length` between two floors, with a line across its middle."""
    side, half, end = floor_width / 2, width / 2, length + 4
    parts = [
        box(-depth, -side, 0, side),
        box(0, -half, length, half),
        box(length, -side, end, side),
    ]
    middle = [(length / 2, -half), (length / 2, half)]
    exits = {"beyond": [(end, -side), (end, side)]}
    return level_plan(shapely.union_all(parts), exits, middle=middle)


def _flows(context: Context, plan: TomlTable, crowd: TomlTable) -> NDArray[np.float64]:
    return np.array(
        [complete_flow(each.line_times["middle"]) for each in context.results(plan, [crowd])]
    )
