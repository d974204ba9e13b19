"""Whether groups leave crowded buildings together."""

import numpy as np
from shapely import box

from gpucrowd.ensembles.validation.context import Context, TomlTable
from gpucrowd.ensembles.validation.findings import Findings, Plot, Series, mean_row
from gpucrowd.ensembles.validation.measures import evacuation_times, group_exit_gaps
from gpucrowd.ensembles.validation.towers import small_tower, tower
from gpucrowd.resources import shipped
from gpucrowd.results.recording.result import Result
from gpucrowd.scene import load_scene


def tower_groups(context: Context) -> Findings:
    """Families on a crowded stair

    60 people on each of two upper floors, 70% of them in families, take one stair 1.2 m wide. 90%
    of the groups must leave within 10 s from their first to their last member, and 99% within 60 s.
    The limits are ours.
    """
    crowd = {"area": box(1, 1, 19, 8), "count": 60, "in_groups": 0.7, "relation": "family"}
    crowds = [crowd | {"level": level} for level in ("F1", "F2")]
    return _together(context.more_seeds(2).results(small_tower(), crowds))


def office_groups(context: Context) -> Findings:
    """Colleagues in an office of ten storeys

    120 people on each floor, 30% of them in groups of colleagues, set off after about a minute and
    take two stairs 1.2 m wide. The limits are those of the families.
    """
    plan = tower(box(0, 0, 50, 24), 10, [6, 41.4]) | {"simulation": {"max_time": 3600}}
    plan["exits"] = [{"level": "F0", "shape": [(x, 0), (x + 1.8, 0)]} for x in (15, 33)]
    area = box(0.3, 0.3, 49.7, 23.7) - box(5.7, 8.6, 8.9, 15.5) - box(41.1, 8.6, 44.3, 15.5)
    crowd = {"area": area, "count": 120, "in_groups": 0.3, "relation": "colleague"}
    crowds = [crowd | {"level": f"F{k}", "delay": {"lognormal": [4, 0.5]}} for k in range(10)]
    return _together(context.fewer_seeds(2).results(plan, crowds))


def stadium_groups(context: Context) -> Findings:
    """Groups in a stadium

    The example stadium: 50,000 people, 70% of them in groups, leave their seats at once. The limits
    are those of the families.
    """
    scene = load_scene(shipped("scenes") / "stadium.toml")
    plan: TomlTable = scene.document | {"simulation": {"max_time": 3600}}
    return _together(context.fewer_seeds(5).results(plan, plan["crowds"], scene.files))


def _together(results: list[Result]) -> Findings:
    apart = [group_exit_gaps(each) for each in results]
    rows = [
        mean_row(
            f"groups out within {limit} s", [100 * np.mean(a <= limit) for a in apart], "%", low=low
        )
        for limit, low in ((10, 90), (60, 99))
    ]
    rows.append(mean_row("evacuation time", evacuation_times(results), "s"))
    times = np.sort(np.concatenate(apart))
    shares = 100 * np.arange(1, len(times) + 1) / len(times)
    series = [Series("simulated", times, shares, "line")]
    return Findings(rows, Plot("From the first member to the last, s", "Groups, %", series))
