"""Companions who are parted wait where there is room, and join again."""

import numpy as np
import pytest
import shapely
from shapely import box

from gpucrowd.ensembles.validation.measures import group_exit_gaps
from tests.engine.scenes import at, corridor, follow, lattice, plan, room, run


def parted(backend, tie=1.0, width=6, **model):
    """The track of two companions. The first is 20 m ahead of the second, who walks at 1 m/s."""
    pair = at((25, width / 2), (5, width / 2), speed=[1.3, 1], group="a", ties=[(1, 2, tie)])
    document = corridor(40, width, {"closes_at": 0}, crowds=[pair], model=model)
    return follow(document, backend, every=4)


def test_whoever_is_ahead_waits_until_the_other_has_come_up(backend):
    track = parted(backend)
    assert track.x[track.moment(15), 0] < 26
    assert track.result.exit_time == pytest.approx([33.5, 33.5], abs=2)
    assert track.result.waiting_time.max() < 1  # that counts queueing alone


@pytest.mark.parametrize("tie", [0.3, 0.6, 1])
def test_closer_kin_wait_longer(backend, tie):
    first, _ = parted(backend, tie, waiting_limit=10).result.exit_time
    assert first == pytest.approx(15 / 1.3 + 10 * tie, abs=1)


@pytest.mark.parametrize("why", [{"width": 1.2}, {"tie": 0}, {"waiting_limit": 0}, {"vision": 0}])
def test_nobody_waits_in_a_narrow_place_or_without_cause(backend, why):
    assert parted(backend, **why).result.exit_time[0] == pytest.approx(15 / 1.3, abs=1)


def test_nobody_waits_for_a_companion_who_is_shut_in_for_good(backend):
    pair = at((12, 3), (1, 3), speed=1.3, group="a")
    doors = [{"shape": [(6, 0), (6, 6)], "closes_at": 1}]
    result = run(room(20, 6, crowds=[pair], doors=doors, simulation={"stall_time": 10}), backend)
    assert result.status == "stalled" and result.exit_time[0] < 10 and result.inside == 1


def test_nobody_waits_for_a_companion_whom_a_shut_door_sends_to_another_exit(backend):
    pair = at((51, 3), (48, 3), speed=[1.3, 0.8], group="a")
    doors = [{"shape": [(50, 0), (50, 6)], "closes_at": 1}]
    result = run(corridor(60, 6, crowds=[pair], doors=doors), backend)
    assert result.exit.tolist() == [1, 0] and result.exit_time[0] < 10


def test_a_large_group_strings_out_and_does_not_stop_and_go(backend):
    people = at(*lattice(np.arange(1, 7), np.arange(0.5, 5)), speed=1.3, group="class")
    floor = shapely.union_all([box(0, 0, 8, 5), box(8, 2, 9, 3), box(9, 1.5, 49, 3.5)])
    track = follow(plan(floor, [(49, 1.5), (49, 3.5)], crowds=[people]), backend, every=4)
    assert track.result.evacuation_time < 75 and np.mean(track.speed[track.x > 15] < 0.3) < 0.02


def test_a_wait_for_a_slow_companion_is_no_stall(backend):
    pair = at((15, 3), (2, 3), speed=[1.3, 0.2], group="a")
    assert run(room(20, 6, crowds=[pair], simulation={"stall_time": 10}), backend).inside == 0


@pytest.mark.parametrize("preset", ["measured", "design"])
def test_groups_that_a_ticket_gate_parts_leave_together(backend, preset):
    floor = shapely.union_all([box(0, 0, 8, 8), box(8, 3.6, 9, 4.4), box(9, 0, 20, 8)])
    crowd = {"area": box(0, 0, 8, 8), "count": 60, "in_groups": 0.9}
    doors = [{"shape": [(8.5, 3.6), (8.5, 4.4)], "max_flow": 0.3}]

    def intervals(**model):
        tables = {"doors": doors, "crowds": [crowd], "model": {"preset": preset} | model}
        return group_exit_gaps(run(plan(floor, [(20, 3), (20, 5)], **tables), backend))

    assert intervals().max() < 10 < intervals(waiting_limit=0, catching_up=0).mean()


def test_a_pull_drives_nobody_faster_than_hurry_allows_in_a_slow_zone(backend):
    pair = at((8, 3), (3, 3), speed=1.2, group="a")
    zones, model = [{"shape": box(0, 0, 20, 6), "speed_factor": 0.3}], {"waiting_limit": 0}
    track = follow(room(20, 6, crowds=[pair], zones=zones, model=model), backend, seconds=10)
    assert track.speed[:, 1].max() == pytest.approx(1.3 * 0.3 * 1.2, rel=0.01)


@pytest.mark.parametrize("late", [0, 1])
def test_both_pass_a_block_on_one_side_whoever_comes_second(backend, late):
    """The late one comes out of a chain of doors, too many for the group to remember."""
    walls = [box(x, 0, x + 0.1, 12) - box(x, 4, x + 0.1, 5) for x in range(1, 12)]
    doors = [{"shape": [(x + 0.05, 4), (x + 0.05, 5)]} for x in range(1, 12)]
    places = [(0.5, 4.5), (13, 9)]
    pair = at(*(places if late == 0 else places[::-1]), speed=1.2, group="a")
    lines = [{"shape": [(24, 0), (24, 4)]}, {"shape": [(24, 8), (24, 12)]}]
    document = plan(
        box(0, 0, 34, 12),
        [(34, 5), (34, 7)],
        obstacles=[*walls, box(18, 4, 30, 8)],
        doors=doors,
        lines=lines,
        crowds=[pair],
    )
    result = run(document, backend)
    assert sorted(np.isfinite(each).sum() for each in result.line_times.values()) == [0, 2]
    assert result.evacuation_time < 34 / 1.2 + 6
