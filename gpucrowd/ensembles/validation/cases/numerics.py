"""Faults of the method rather than of the model: dependence on the time step, and jitter."""

import dataclasses
import math
from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike
from shapely import box

from gpucrowd.ensembles.validation.cases.openings import gate_crossings, neck_flows, wall_flows
from gpucrowd.ensembles.validation.context import Context, level_plan
from gpucrowd.ensembles.validation.findings import Findings, Row, mean_row
from gpucrowd.ensembles.validation.measures import complete_flow, jitter_speed
from gpucrowd.model import Model

_FLOWS: dict[str, Callable[[Context], ArrayLike]] = {
    "gate, 0.5 m": lambda context: [complete_flow(times) for times in gate_crossings(context)],
    "thin wall, 1 m": lambda context: wall_flows(context, 1.0, 0.2, 100),
    "exit, 1 m, 400 people": lambda context: _exit_flows(context),
    "bottleneck, 1.2 m": lambda context: neck_flows(context, 1.2),
    "bottleneck, 2.2 m": lambda context: neck_flows(context, 2.2),
}


def time_step(context: Context) -> Findings:
    """Halving the time step

    Five flows are run at the time step and at half of it, with the same people. The mean of each
    must change by under 5%. Here ± is the standard error of that change.
    """
    dt = context.dt or Model(**context.model).default_dt
    whole = context.more_seeds(8)
    half = dataclasses.replace(whole, dt=dt / 2)
    rows = []
    for name, flows in _FLOWS.items():
        coarse, fine = np.asarray(flows(whole)), np.asarray(flows(half))
        change = 100 * (fine - coarse) / coarse.mean()
        error = change.std(ddof=1) / math.sqrt(len(change))
        rows.append(Row(f"change of flow: {name}", change.mean(), "%", error, low=-5, high=5))
    return Findings(rows, notes=[f"{dt:g} s against {dt / 2:g} s, over {len(whole.seeds)} seeds."])


def jitter(context: Context) -> Findings:
    """Standing in a queue

    100 people in a room of 8 × 5 m wait at a 1 m exit that is shut, or that passes 0.3 people/s.
    They are watched at every step for 10 s, after 40 s. Jitter is motion that leads nowhere: the
    length of a path over 2 s, less the distance between its ends, per second. The limits are ours.
    """
    rows = []
    for name, schedule in (("shut exit", {"opens_at": 60}), ("slow queue", {"max_flow": 0.3})):
        plan = level_plan(box(0, 0, 8, 5), {"door": [(8, 2), (8, 3)]})
        plan["exits"][0] |= schedule
        tracks = [track for track, _ in context.tracks(plan, [{"count": 100}], start=40, end=50)]
        wasted = [100 * jitter_speed(track) for track in tracks]
        speed = [100 * np.nanmean(track.speed()) for track in tracks]
        worst = [np.percentile(each, 95) for each in wasted]
        rows += [
            mean_row(f"{name}: mean jitter", [each.mean() for each in wasted], "cm/s", high=2),
            mean_row(f"{name}: 95th centile of people", worst, "cm/s", high=5),
            mean_row(f"{name}: mean speed", speed, "cm/s", high=5 if "shut" in name else math.inf),
        ]
    return Findings(rows)


def _exit_flows(context: Context) -> list[float]:
    plan = level_plan(box(0, 0, 14, 12), {"door": [(14, 5.5), (14, 6.5)]})
    return [complete_flow(result.exit_time) for result in context.results(plan, [{"count": 400}])]
