"""The cases: functions of a Context, whose docstrings are their titles and set-ups on the page."""

from collections.abc import Callable

from gpucrowd.ensembles.validation.cases import (
    corridors,
    groups,
    imo,
    numerics,
    openings,
    reunions,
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
        *(stairs.stair_flow, stairs.stair_merge),
        *(groups.street_groups, groups.kinship, groups.narrow_door),
        *(reunions.tower_groups, reunions.office_groups),
        *(walking.rimea1, walking.rimea2, walking.rimea3, corridors.rimea4),
        *(walking.rimea5, walking.rimea6, walking.rimea7),
        *(buildings.rimea8, buildings.rimea9, buildings.rimea10, buildings.rimea11),
        *(buildings.rimea12, buildings.rimea13, buildings.rimea14, buildings.rimea15),
        corridors.rimea16,
        *(imo.imo4, imo.design_openings, imo.imo8, groups.nist_group, groups.iso_group),
        *(numerics.time_step, numerics.jitter),
    )
}

# Left out of a quick run: they are slow, or need many seeds.
SLOW = {"wide_bottleneck", "thin_wall", "kinship", "time_step"}
SLOW |= {"rimea4", "rimea8", "rimea9", "rimea11", "rimea15"}
