"""Companions: in streets, in a crowd, at a narrow door, and in the guidelines' group tests."""

import math

import numpy as np
from numpy.typing import NDArray
from shapely import box

from gpucrowd.ensembles.validation.context import Context, TomlTable, crowd_at, level_plan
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
from gpucrowd.ensembles.validation.measures import evacuation_times, pairs_of
from gpucrowd.scene.spec import KINSHIP

SIZES = np.arange(1, 5)
# (a, b) by people/m²: a group of n walks at a − b n m/s. From Moussaïd et al. 2010,
# doi:10.1371/journal.pone.0010047.
STREETS = {0.04: (1.26, 0.04), 0.25: (1.24, 0.08)}
WIDTHS = {2: 0.67, 3: 1.15, 4: 1.31}  # m by group size, in the ETH and UCY recordings


def street_groups(context: Context) -> Findings:
    """Groups in streets

    40 groups of each size from 1 to 4 walk one way along a street 10 m wide. Members have their own
    free speeds, and start in a ring that is turned at random. They are measured over 20 s after the
    first 20. Speeds are held within 20% of Moussaïd et al. 2010 (doi:10.1371/journal.pone.0010047),
    and must fall by at least half as much for each member as in the emptier street there. Pairs in
    the ETH and UCY recordings walk 0.7 to 0.9 m apart. At 90° they are exactly abreast. Widths,
    between the outer members' centres, are held within 25% of those recordings'.
    """
    rows, series = [], []
    for density, (alone, per_member) in STREETS.items():
        speeds, apart, angle, widths = _street(context, density)
        where, real = f"{density:g} /m²", alone - per_member * SIZES
        by_size = [
            mean_row(f"{where}: speed of {size}", each, "m/s", **near(expected, 0.2))
            for size, each, expected in zip(SIZES, speeds.T, real, strict=True)
        ]
        loss = -(speeds @ (SIZES - SIZES.mean())) / (SIZES.var() * len(SIZES))
        rows += [
            *by_size,
            mean_row(
                f"{where}: slower for each member", loss, "m/s", low=0.02, reference=per_member
            ),
            mean_row(f"{where}: pairs' median distance", apart, "m", low=0.5, high=1.0),
            mean_row(f"{where}: pairs' median angle to the way", angle, "°", low=60),
        ]
        rows += [
            mean_row(f"{where}: median width of {size}", each, "m", fitted=True, **near(real, 0.25))
            for (size, real), each in zip(WIDTHS.items(), widths.T, strict=True)
        ]
        series += [
            simulated(f"simulated, {where}", SIZES, by_size),
            Series(f"observed, {where}", SIZES, real, "guide"),
        ]
    return Findings(rows, Plot("People in the group", "Speed, m/s", series))


def kinship(context: Context) -> Findings:
    """Closer kin stay closer

    300 people at 1.5 /m², 60% of them in pairs, leave a hall by a 2 m door. The same people are run
    with each relation. A pair's distance is its mean while both are inside, after the first 5 s.
    Colleagues must keep further apart than families by two standard errors, taken over the pairs.
    """
    plan = level_plan(box(0, 0, 25, 10), {"door": [(25, 4), (25, 6)]})
    crowd = {"area": box(0, 0, 20, 10), "count": 300, "in_groups": 0.6, "group_size": 2}
    distances: dict[str, list[NDArray]] = {}
    for relation in ("colleague", "friend", "family"):
        crowds = [crowd | {"relation": relation}]
        for track, result in context.more_seeds(3).tracks(plan, crowds, every=1, start=5):
            a, b = pairs_of(result.setup.groups.group)
            apart = np.hypot(track.x[:, a] - track.x[:, b], track.y[:, a] - track.y[:, b])
            means = np.nanmean(apart[:, np.isfinite(apart[0])], axis=0)
            distances.setdefault(relation, []).append(means)
    rows = [
        mean_row(f"distance, {relation}", [each.mean() for each in seeds], "m")
        for relation, seeds in distances.items()
    ]
    loose, close = (np.concatenate(distances[each]) for each in ("colleague", "family"))
    error = math.sqrt(loose.var() / len(loose) + close.var() / len(close))
    gap = Row("colleague less family", loose.mean() - close.mean(), "m", low=2 * error)
    series = [simulated("simulated", [KINSHIP[each] for each in distances], rows)]
    return Findings([*rows, gap], Plot("Strength of the relation", "Distance in a pair, m", series))


def narrow_door(context: Context) -> Findings:
    """Groups at a narrow door

    100 people, 70% of them in groups, leave a room of 10 × 8 m by a 0.8 m door. Everyone must get
    out in every run.
    """
    plan = level_plan(box(0, 0, 10, 8), {"door": [(10, 3.6), (10, 4.4)]})
    context = context.more_seeds(20)
    times = evacuation_times(context.results(plan, [{"count": 100, "in_groups": 0.7}]))
    runs, finished = len(times), np.sort(times[np.isfinite(times)])
    rows = [
        Row("runs in which all got out", len(finished), low=runs, high=runs),
        mean_row("evacuation time", times, "s"),
        Row("longest evacuation time", times.max(), "s"),
    ]
    series = [Series("simulated", finished, np.arange(1, len(finished) + 1), "line")]
    stuck = [str(seed) for seed, time in zip(context.seeds, times, strict=True) if np.isnan(time)]
    notes = [f"People were left inside with the seeds {', '.join(stuck)}."] if stuck else []
    return Findings(rows, Plot("Time, s", "Runs finished", series), notes)


def nist_group(context: Context) -> Findings:
    """NIST TN 1822, test 2.9: a group leaves together

    A room of 15 × 20 m has a 1 m exit. At its far end stands a group of four at 1.25 m/s and one at
    0.5 m/s, and in its middle ten others at 0.2 m/s. The five must leave within 10 s of each other
    in every run. With the vision and belonging forces off they must not, in the mean and in three
    runs of four: now and then the ten hold up all of the fast four.
    """
    return _leaving_together(context, fast=1.25, slow=0.5, others=0.2)


def iso_group(context: Context) -> Findings:
    """ISO 20414, test 14: a group leaves together

    As NIST's test 2.9, with four at 1.55 m/s, one at 0.8 m/s, and ten others at 0.5 m/s.
    """
    return _leaving_together(context, fast=1.55, slow=0.8, others=0.5)


def _leaving_together(context: Context, fast: float, slow: float, others: float) -> Findings:
    plan = level_plan(box(0, 0, 15, 20), {"door": [(7, 0), (8, 0)]})

    def crowds(random: np.random.Generator) -> list[TomlTable]:
        x, y = 7.5 + 0.8 * (random.permutation(5) - 2), random.uniform(18.8, 19.6, 5)
        five = crowd_at(x, y, speed=[fast] * 4 + [slow], group="five")
        return [five, {"area": box(5, 8, 10, 12), "count": 10, "speed": others}]

    def intervals(context: Context) -> NDArray[np.float64]:
        results = context.more_seeds(6).results(plan, crowds)
        return np.array([np.ptp(each.exit_time[:5]) for each in results], float)

    together, apart = intervals(context), intervals(context.with_model(vision=0, belonging=0))
    return Findings(
        [
            mean_row("first to last of the five", together, "s"),
            highest_row("the same, longest", together, "s", high=10),
            mean_row("group forces off", apart, "s", low=10),
            Row("group forces off, runs within 10 s", 100 * np.mean(apart <= 10), "%", high=25),
        ]
    )


def _street(context: Context, density: float) -> list[NDArray]:
    """Returns four arrays by seed: each size's speed, the pairs' distance and angle, and widths."""
    sizes, width = np.repeat(SIZES, 40), 10
    group = np.repeat(np.arange(len(sizes)), sizes)
    size = sizes[group]
    rank = np.arange(len(group)) - np.searchsorted(group, group)
    length = len(group) / density / width

    def crowds(random: np.random.Generator) -> list[TomlTable]:
        # Each group has a box of its own, in one of three lanes.
        row, lane = np.divmod(random.permutation(len(sizes)), 3)
        play = random.uniform(-0.5, 0.5, (2, len(sizes)))
        x = 1 + (row + 0.5 + 0.4 * play[0]) * length / (row.max() + 1)
        y = (lane + 0.5 + 0.4 * play[1]) * width / 3
        turn = 2 * np.pi * (random.random(len(sizes))[group] + rank / size)
        radius = random.uniform(0.35, 0.65, len(sizes))[group]
        x, y = x[group] + radius * np.cos(turn), y[group] + radius * np.sin(turn)
        return [crowd_at(x, y, group=group)]

    end = round(length) + 90  # beyond the reach of the fastest
    plan = level_plan(box(0, 0, end, width), {"end": [(end, 0), (end, width)]})
    a, b = pairs_of(group)
    speeds, apart, angle, widths = [], [], [], []
    for track, _ in context.tracks(plan, crowds, every=2, start=20, end=40):
        speed = (track.x[-1] - track.x[0]) / (track.time[-1] - track.time[0])
        along, across = np.abs(track.x[:, a] - track.x[:, b]), np.abs(track.y[:, a] - track.y[:, b])
        speeds.append([speed[size == each].mean() for each in SIZES])
        apart.append(np.median(np.hypot(along, across)))
        angle.append(np.degrees(np.median(np.arctan2(across, along))))
        by_size = (track.y[:, size == each].reshape(len(track.y), -1, each) for each in WIDTHS)
        widths.append([np.median(np.ptp(each, axis=2)) for each in by_size])
    return [np.array(each) for each in (speeds, apart, angle, widths)]
