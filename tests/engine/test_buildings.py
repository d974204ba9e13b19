"""Random buildings with stairs. benchmarks/buildings.py runs the same checks on thousands."""

import numpy as np
import pytest
import shapely
from hypothesis import example, given, settings
from hypothesis import strategies as st

from tests.engine import oracle
from tests.engine.buildings import awkward, cluttered, with_stairs

SEEDS = st.integers(0, 2**31)


@settings(max_examples=25)
@given(SEEDS)
def test_a_second_door_or_stair_never_costs_over_5_per_cent(seed):
    assert oracle.cost_of_a_second_way(seed) <= 1.05


@settings(max_examples=20)
@given(SEEDS)
@example(595)  # a zone's border meets a wall at a sharp angle
@example(382)  # a zone's border cuts a sliver off an exit
@example(427)  # in a zone, a neighbour's repulsion outweighs a slow walker's drive
@example(902)  # a flight's corner lies on half a millimetre
@example(1659)  # a wall's repulsion pushes someone into a zone that they skirt
@example(2019)  # furniture stands close before an exit's jamb
def test_nobody_stalls_in_a_cluttered_building(backend, seed):
    assert oracle.judge(cluttered(seed), backend).outcome not in oracle.FAULTS


@settings(max_examples=15)
@given(SEEDS)
@example(326)  # a zone's border runs through a doorway
@example(674)  # someone cuts the corner of a round zone
@example(848)  # two meet in a gap, and the one with further to go has no other way
@example(683)  # two zones' borders run side by side
@example(282)  # in a slow zone, the route leads away from a companion who waits
def test_nobody_stalls_among_narrow_gaps_zones_and_doors(backend, seed):
    assert oracle.judge(awkward(seed), backend).outcome not in oracle.FAULTS


@pytest.mark.parametrize(
    ("gap", "radius", "tables", "outcome"),
    [
        (1.0, 0.2, {}, "emptied"),
        (0.2, 0.2, {}, "sealed"),
        (0.34, 0.4, {}, "tight"),
        (1.0, 0.2, {"closes_at": 1}, "stalled"),
    ],
)
def test_the_oracle_tells_a_stall_from_a_building_with_no_way_out(gap, radius, tables, outcome):
    wall = shapely.box(4, 0, 4.5, 8) - shapely.box(3, 4, 5, 4 + gap)
    floor = {"walkable": shapely.box(0, 0, 10, 8)}
    document = with_stairs([floor | {"obstacles": [wall]}, floor], [(10, 1, 1.2, 1)]) | {
        "exits": [{"level": "0", "shape": shapely.LineString([(0, 3), (0, 5)])} | tables],
        "crowds": [{"level": "1", "count": 3, "radius": radius}],
    }
    assert oracle.judge(document).outcome == outcome


def test_the_oracle_sees_a_track_through_a_wall():
    level = {"walkable": shapely.box(0, 0, 10, 8), "obstacles": [shapely.box(4, 0, 4.05, 6)]}
    building = oracle.Building(with_stairs([level], []) | {"exits": []})
    track = np.zeros(2, int), np.array(["0", "0"]), np.array([3.9, 4.1])
    assert [building.crossings(*track, np.full(2, y)) for y in (3.0, 7.0)] == [1, 0]
