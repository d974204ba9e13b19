"""Fit the model's parameters to the experiments, with the cases of `gpucrowd verify`.

    python benchmarks/calibrate.py measured --budget 600
    python benchmarks/calibrate.py measured --fit time_gap=0.4:0.9 --fit lane_width --set friction=0
    python benchmarks/calibrate.py design
    python benchmarks/calibrate.py measured --part streams --data DIR

A preset is fitted to figures that `verify` marks as fitted, by CMA-ES (Hansen and Ostermeier 2001)
from its present values. Its parts barely affect each other, so they are fitted one at a time.
Each generation gets new people, from seeds that `verify` does not use, so that no lucky seed is
fitted. The same arguments give the same result on any number of workers. The values are printed,
to be entered in gpucrowd/model.py. Fit `design` last: it inherits from `measured`.
"""

import argparse
import dataclasses
import functools
import math
import os
from collections.abc import Callable
from pathlib import Path

import cma
import numpy as np

from gpucrowd.ensembles.runner import parallel_map
from gpucrowd.ensembles.validation.cases import (
    corridors,
    imo,
    openings,
    rimea_buildings,
    stairs,
    streams,
)
from gpucrowd.ensembles.validation.context import Context
from gpucrowd.ensembles.validation.findings import Findings, Row
from gpucrowd.ensembles.validation.recordings import Recordings, read_recordings
from gpucrowd.model import Model

MEASURED = {
    "time_gap": (0.55, 0.9),
    "lane_width": (0.4, 1.0),
    "lane_edge": (2.0, 20.0),
    "creep_speed": (0.02, 0.15),
    "sidestep": (0.5, 1.5),
    "spreading": (0.5, 5.0),
    "surge": (0.0, 2.0),
    "patience": (0.5, 5.0),
    "relaxation_time": (0.3, 0.5),
    "repulsion": (50.0, 400.0),
    "repulsion_length": (0.04, 0.16),
    "wall_repulsion": (50.0, 500.0),
    "wall_repulsion_length": (0.05, 0.2),
    "rear_weight": (0.4, 1.0),
    "closing_up": (0.0, 1.0),
}
DESIGN = {
    "time_gap": (0.6, 1.1),
    "lane_width": (0.7, 1.6),
    "lane_edge": (2.0, 20.0),
    "creep_speed": (0.02, 0.15),
    "spreading": (1.5, 6.0),
    "rear_weight": (0.85, 1.0),  # with less, a dense crowd would drift backwards
    "relaxation_time": (0.35, 0.8),
    "repulsion": (60.0, 300.0),
    "wall_repulsion": (60.0, 350.0),
    "wall_repulsion_length": (0.08, 0.3),
}
STAIRS = {
    "stair_gap": (0.0, 1.2),
    "stair_lane": (0.0, 1.0),
    "stair_poise": (0.5, 1.0),
    "handrail": (0.0, 1.0),
}
STREAMS = {
    "foresight": (2.5, 5.0),
    "veering": (0.1, 1.2),
    "cutting_behind": (0.1, 0.9),
    "insistence": (0.3, 3.0),
    "passing_speed": (0.2, 0.7),
    "keep_right": (0.0, 0.15),
    "squeeze": (0.5, 0.9),
}
BOUNDS = {"measured": MEASURED, "design": DESIGN}
PARTS = {"stairs": STAIRS, "streams": STREAMS}  # besides "level"

Rows = list[tuple[str, Row]]  # each with the name of its case

FIRST_SEED, SEEDS_APART = 100_000, 1_000
GENERATION = 12  # candidates
SPREAD = 0.05  # of the first generation, as a share of the bounds
# A flow has a measured value to aim at, so it weighs more than a speed, which need only lie in a
# band.
WEIGHTS = {"bottleneck": 6, "wide": 1, "thin": 1, "gate": 1, "density": 0.3, "rimea16": 0.1}
WEIGHTS |= {"imo4": 4, "design_openings": 0.5, "rimea15": 0.1, "stair_flow": 1, "counterflow": 1}
DESIGN_MEAN = 1.26  # people/s at most in IMO test 4, so that no single run passes its limit
FAILURE = 100.0  # the loss for a figure that could not be measured, and the most for any


def measured_rows(context: Context) -> Rows:
    rows = [
        *(("bottleneck", openings.neck_row(context, each)) for each in openings.FITTED_NECKS),
        *(("wide", openings.wide_row(context, each)) for each in openings.FITTED_WIDE),
    ]
    for width, count in openings.FITTED_THIN:  # with less tolerance than `verify` allows
        low, high = openings.THIN_FLOW
        row = openings.thin_row(context, width, count)
        rows.append(("thin", dataclasses.replace(row, low=0.92 * low, high=1.08 * high)))
    for case in (openings.gate, openings.queue, corridors.density, corridors.rimea16):
        rows += fitted_rows(case, context.fewer_seeds(2))
    wide = corridors.rimea4(context, corridors.FITTED_WIDE).rows
    rows += [("rimea4", row) for row in wide if row.fitted]
    return rows + fitted_rows(rimea_buildings.rimea12, context)


def design_rows(context: Context) -> Rows:
    """Returns the design flows, and checks that a corner and a dense crowd do not jam at them."""
    rows = [
        (case, dataclasses.replace(row, high=DESIGN_MEAN))
        for case, row in fitted_rows(imo.imo4, context)
    ]
    rows += fitted_rows(imo.design_openings, context)
    rows += fitted_rows(stairs.stair_flow, context) + fitted_rows(rimea_buildings.rimea12, context)
    corner = rimea_buildings.rimea15(context).rows[-1]
    return [*rows, ("rimea15", corner), *fitted_rows(corridors.density, context)[2:]]


def counterflow_rows(context: Context) -> Rows:
    rows = [row for name in streams.FITTED_RUNS for row in streams.counterflow_rows(context, name)]
    return [("counterflow", dataclasses.replace(row, low=max(row.low, -row.high))) for row in rows]


def fitted_rows(case: Callable[[Context], Findings], context: Context) -> Rows:
    return [(case.__name__, row) for row in case(context).rows if row.fitted]


def evaluate(context: Context, part: str, values: dict[str, float]) -> tuple[float, Rows]:
    """Returns the loss of these parameters, and the figures behind it."""
    figures: Callable[[Context], Rows] = {
        "level": design_rows if context.preset == "design" else measured_rows,
        "stairs": lambda each: fitted_rows(stairs.stair_flow, each),
        "streams": counterflow_rows,
    }[part]
    try:
        rows = figures(context.with_model(**values))
    except ValueError:  # the model refuses these values, or its bodies do not fit
        return math.inf, []
    return sum(loss(row, WEIGHTS.get(case, 0)) for case, row in rows), rows


def loss(row: Row, weight: float) -> float:
    """Returns a loss that pulls toward the middle of the bounds, and rises steeply near them."""
    if math.isnan(row.measured):
        return FAILURE
    off = abs(2 * row.measured - row.low - row.high) / (row.high - row.low)  # 1 at a bound
    beyond = max(off - 0.8, 0)
    return min(weight * off**2 + 60 * beyond * min(beyond, 0.2), FAILURE)


def fit(
    context: Context,
    part: str,
    bounds: dict[str, tuple[float, float]],
    budget: int,
    seed: int,
    workers: int,
) -> dict[str, float]:
    low, high = np.array(list(bounds.values())).T
    start = np.array([getattr(Model(**context.model), name) for name in bounds])
    options = {"bounds": [0, 1], "popsize": GENERATION, "seed": seed + 1, "verbose": -9}
    search = cma.CMAEvolutionStrategy(np.clip((start - low) / (high - low), 0, 1), SPREAD, options)

    def named(point: np.ndarray) -> dict[str, float]:
        values = low + point * (high - low)
        return {name: float(f"{value:.3g}") for name, value in zip(bounds, values, strict=True)}

    with parallel_map(workers) as each:
        for generation in range((budget - 1) // GENERATION):
            seeds = [seed + SEEDS_APART * (1 + generation) for seed in context.seeds]
            fresh = dataclasses.replace(context, seeds=range(seeds[0], seeds[-1] + 1))
            points = search.ask()
            outcomes = each(
                functools.partial(evaluate, fresh, part), [named(point) for point in points]
            )
            losses = [total for total, _ in outcomes]
            search.tell(points, losses)
            print(
                f"median loss {np.median(losses):6.2f}", named(search.result.xfavorite), flush=True
            )

    best = named(search.result.xfavorite)
    total, rows = evaluate(context, part, best)
    show(rows)
    print(f"loss {total:.2f}")
    return {**context.model, **best}


def show(rows: Rows) -> None:
    for case, row in rows:
        print(f"{case:16}{row.what:32}{row.shown:18}{row.expected:22}{row.verdict}")


def setting(text: str) -> tuple[str, float]:
    name, value = text.split("=")
    return name, float(value)


def bounded(text: str) -> tuple[str, tuple[float, float]]:
    (name, _, span), known = text.partition("="), MEASURED | STAIRS | STREAMS
    if name not in Model.model_fields or not (span or name in known):
        raise argparse.ArgumentTypeError(f"{text}: write NAME=LOW:HIGH, with a key of [model]")
    low, high = map(float, span.split(":")) if span else known[name]
    if not low < high:
        raise argparse.ArgumentTypeError(f"{text}: LOW must be below HIGH")
    return name, (low, high)


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("preset", choices=list(BOUNDS))
    add("--part", choices=["level", *PARTS], default="level", help="which figures to aim at")
    add("--fit", type=bounded, action="append", metavar="NAME[=LOW:HIGH]", help="what to vary")
    add("--set", type=setting, action="append", metavar="NAME=VALUE", help="a start or fixed value")
    add("--budget", type=int, default=600, help="evaluations at most; 1 scores the start alone")
    add("--seeds", type=int, default=2, help="of each evaluation; the cheap cases take a multiple")
    add("--seed", type=int, default=0, help="of the search")
    add("--dt", type=float, help="the time step")
    add("--data", type=Path, help="the folder that holds the experiments' recordings")
    add("--workers", type=int, default=os.cpu_count())
    given = parser.parse_args(arguments)
    if min(given.budget, given.seeds, given.workers) < 1:
        parser.error("--budget, --seeds and --workers must be at least 1")
    try:
        fixed = {"preset": given.preset} | dict(given.set or ())
        Model(**fixed)
        data = read_recordings(given.data) if given.data else Recordings()
    except ValueError as error:
        parser.error(str(error))

    context = Context(range(FIRST_SEED, FIRST_SEED + given.seeds), "cpu", fixed, given.dt, data)
    bounds = dict(given.fit or PARTS.get(given.part) or BOUNDS[given.preset])
    values = fit(context, given.part, bounds, given.budget, given.seed, given.workers)
    print("gpucrowd verify", *(f"--set {name}={value}" for name, value in values.items()))


if __name__ == "__main__":
    main()
