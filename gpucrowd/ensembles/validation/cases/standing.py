"""Walkers among people who have not yet set off."""

import numpy as np
from numpy.typing import NDArray
from shapely import box

from gpucrowd.ensembles.validation.context import Context, TomlTable, crowd_at, level_plan
from gpucrowd.ensembles.validation.findings import Findings, Row, highest_row, mean_row
from gpucrowd.ensembles.validation.measures import track_of

DELAY = 600.0  # s, long after the walkers should have left
SLOWER = 1.5  # the most by which those who stand may multiply the walkers' time
MOVED = 1.5  # m from their place


def standing_crowd(context: Context) -> Findings:
    """Through a standing crowd

    60 people leave a hall of 20 × 10 m by a 1.6 m door, while 150 others have not yet set off. The
    walkers start among them, or behind them. They may take 1.5 times as long as in an empty hall.
    Those who stand must end within 1.5 m of where they stood. The limits are ours.
    """
    plan = level_plan(box(0, 0, 20, 10), {"door": [(20, 4.2), (20, 5.8)]})
    layouts = {"among": (box(0, 0, 20, 10),) * 2, "behind": (box(0, 0, 4, 10), box(4, 0, 20, 10))}
    rows = []
    for name, (walking, standing) in layouts.items():
        walkers, others = {"area": walking, "count": 60}, {"area": standing, "count": 150}
        rows += past_those_who_stand(context, name, plan, walkers, others)
    return Findings(rows)


def standing_in_the_way(context: Context) -> Findings:
    """Past someone who stands in the way

    30 people leave a room of 10 × 10 m while someone stands in its 1.2 m exit, or in a 0.9 m door
    that leads to it. One person meets two who stand 0.6 m apart in the open. The limits are those
    of the standing crowd.
    """
    room, exits = box(0, 0, 10, 10), {"door": [(10, 4.4), (10, 5.6)]}
    divided = level_plan(room - (box(7, 0, 7.2, 10) - box(7, 4.55, 7.2, 5.45)), exits)
    plan, crowd = level_plan(room, exits), {"area": box(1, 1, 6, 9), "count": 30}
    return Findings(
        [
            *past_those_who_stand(context, "in the exit", plan, crowd, crowd_at(9.75, 5)),
            *past_those_who_stand(context, "in a door", divided, crowd, crowd_at(7.1, 5)),
            *past_those_who_stand(
                context, "a pair", plan, crowd_at(2, 5, id="walker"), crowd_at(5, [4.7, 5.3])
            ),
        ]
    )


def past_those_who_stand(
    context: Context, name: str, plan: TomlTable, walkers: TomlTable, others: TomlTable
) -> list[Row]:
    count = walkers.get("count", 1)
    alone = np.array([each.exit_time.max() for each in context.results(plan, [walkers])])
    times, moved = _walk(context, plan, [walkers, others | {"delay": DELAY}], count)
    return [
        mean_row(f"{name}: time", times, "s"),
        mean_row(f"{name}: over that in an empty room", times / alone.mean(), high=SLOWER),
        highest_row(f"{name}: furthest from their place at the end", moved, "m", high=MOVED),
    ]


def _walk(
    context: Context, plan: TomlTable, crowds: list[TomlTable], count: int
) -> NDArray[np.float64]:
    """Returns, for each seed, when the last walker left and how far any stander was displaced."""
    figures = []
    for people, states, result in context.frames(plan, crowds, every=2, end=DELAY - 10):
        start = last = next(states)
        until = DELAY - 10
        for last in states:  # until 20 s after the walkers have left
            if people - len(last) >= count:
                until = min(until, last.time + 20)
            if last.time > until - 1:
                break
        track = track_of([start, last], people)
        moved = np.hypot(track.x[1] - track.x[0], track.y[1] - track.y[0])[count:]
        figures.append([result().exit_time[:count].max(), moved.max()])
    return np.array(figures, float).T
