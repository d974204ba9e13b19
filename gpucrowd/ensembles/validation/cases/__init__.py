"""Lists the cases, and which preset must meet which.

A case's docstring is shown to users: its first line is the title on the page, and the rest is the
set-up.
"""

from collections.abc import Callable

from gpucrowd.ensembles.validation.cases import (
    cohesion,
    corridors,
    escalators,
    groups,
    imo,
    lanes,
    lifts,
    numerics,
    openings,
    stairs,
    standing,
    streams,
)
from gpucrowd.ensembles.validation.cases import rimea_buildings as buildings
from gpucrowd.ensembles.validation.cases import rimea_walking as walking
from gpucrowd.ensembles.validation.context import Context
from gpucrowd.ensembles.validation.findings import Findings

Case = Callable[[Context], Findings]

CASES: dict[str, Case] = {
    case.__name__: case
    for case in (
        *(openings.bottleneck, openings.wide_bottleneck, openings.thin_wall, openings.gate),
        *(openings.queue, corridors.density),
        *(streams.counterflow, streams.two_way_door, streams.crossings),
        *(standing.standing_crowd, standing.standing_in_the_way),
        *(stairs.stair_flow, stairs.stair_merge, stairs.office_drill),
        *(lanes.lane_wait, lanes.four_lanes, lifts.lift_clearing),
        *(escalators.escalator_flow, escalators.escalator_ride),
        *(groups.street_groups, groups.kinship, groups.narrow_door),
        *(cohesion.tower_groups, cohesion.office_groups, cohesion.stadium_groups),
        *(walking.rimea1, walking.rimea2, walking.rimea3, corridors.rimea4),
        *(walking.rimea5, walking.rimea6, walking.rimea7),
        *(buildings.rimea8, buildings.rimea9, buildings.rimea10, buildings.rimea11),
        *(buildings.rimea12, buildings.rimea13, buildings.rimea14, buildings.rimea15),
        *(corridors.rimea16, buildings.loaded_routes),
        *(imo.imo4, imo.design_openings, imo.imo8),
        *(lifts.nist_lift, groups.nist_group, escalators.nist_disability, groups.iso_group),
        *(numerics.time_step, numerics.jitter),
    )
}

# Left out of a quick run: they are slow, or need many seeds.
SLOW = {"wide_bottleneck", "thin_wall", "counterflow", "crossings", "kinship", "time_step"}
SLOW |= {"stair_flow", "lane_wait", "office_groups", "stadium_groups"}
SLOW |= {"rimea4", "rimea8", "rimea9", "rimea11", "rimea15"}

# No preset can meet both the experiments and the lower flows that guidelines assume. So `design` is
# not held to the REAL_FLOWS, and only `design` is held to the DESIGN_FLOWS.
REAL_FLOWS = {"bottleneck", "wide_bottleneck", "thin_wall", "gate", "queue", "counterflow"}
REAL_FLOWS |= {"crossings", "stair_merge", "office_drill", "street_groups"}
DESIGN_FLOWS = {"imo4", "design_openings"}

# The cases to which `design` was calibrated. A row's own `fitted` applies to the preset `measured`.
FITTED_FOR_DESIGN = DESIGN_FLOWS | {"stair_flow", "density", "rimea12", "rimea15"}
FITTED_FOR_DESIGN |= {"nist_group", "iso_group"}


def is_held(case: str, preset: str) -> bool:
    """Whether a preset must meet a case's bounds."""
    return case not in (REAL_FLOWS if preset == "design" else DESIGN_FLOWS)
