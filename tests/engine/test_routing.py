"""Which doors and stairs people take on the way to their exit."""

import numpy as np
import pytest
import shapely
from shapely import box

from tests.engine.scenes import at, follow, plan, run

DESIGN = {"model": {"preset": "design"}}


def wall_with(gaps, x=(0, 20), y=(15, 15.2)):
    return box(x[0], y[0], x[1], y[1]) - shapely.union_all([box(a, 0, b, 99) for a, b in gaps])


def hall(gaps=((7.55, 8.45), (11, 14)), **crowd):
    """A hall with a narrow doorway on the way to the exit, and a wide one beside it.

    They are gaps in a wall, and not `doors` of the scene. A measuring line lies across each.
    """
    return plan(
        box(0, 0, 20, 20),
        [(3, 20), (7, 20)],
        obstacles=[wall_with(gaps)],
        lines=[{"shape": [(a, 15.1), (b, 15.1)]} for a, b in gaps],
        crowds=[{"area": box(0, 0, 20, 14), "count": 400} | crowd],
    )


def two_stairs(**crowd):
    """Two storeys with two stairs. The east stair is 30 m further from the only exit."""
    stairs = [
        {
            "name": name,
            "lower": {"level": "ground", "edge": [(foot, 5), (foot, 6.2)]},
            "upper": {"level": "upper", "edge": [(head, 5), (head, 6.2)]},
        }
        for name, foot, head in (("west", 5, 10), ("east", 35, 30))
    ]
    return {
        "levels": [
            {"name": "ground", "walkable": box(0, 0, 40, 12)},
            {"name": "upper", "walkable": box(10, 0, 30, 12), "elevation": 3},
        ],
        "stairs": stairs,
        "exits": [{"level": "ground", "shape": [(0, 4), (0, 8)]}],
        "lines": [
            {"name": name, "level": name, "shape": [(x, 5), (x, 6.2)]}
            for name, x in (("west", 7), ("east", 33))
        ],
        "crowds": [{"level": "upper", "count": 400} | crowd],
    }


def counts(result):
    """How many people crossed each measuring line, in a run that must have finished."""
    assert result.status == "finished"
    return [int(np.isfinite(times).sum()) for times in result.line_times.values()]


@pytest.mark.parametrize("exit", ["quickest", "nearest", "exit-1"])
def test_a_narrow_and_a_wide_door_are_both_used_and_beat_the_wide_one_alone(backend, exit):
    both = run(hall(exit=exit) | DESIGN, backend)
    narrow, wide = counts(both)
    assert 60 < narrow < 140 and narrow + wide == 400
    assert both.evacuation_time < min(122, run(hall([(11, 14)]) | DESIGN).evacuation_time)


def test_a_second_stair_relieves_the_first(backend):
    result = run(two_stairs(exit="quickest"), backend)
    assert min(counts(result)) > 130
    by_hand = 200 / (1.01 * (1.2 - 0.3)) + 35 / 1.34  # the SFPE's flow, and the last one's walk
    assert result.evacuation_time == pytest.approx(by_hand, rel=0.08)


@pytest.mark.parametrize("preset", ["measured", "design"])
def test_an_undrawn_door_passes_as_many_whichever_exits_lie_beyond(preset):
    floor = box(-10, -6, 0, 6) | box(0, -0.4, 1, 0.4) | box(1, -2, 7, 2) | box(7, -12, 11, 12)
    ends = [[(7, y), (11, y)] for y in (12, -12)]

    def time(*exits):
        crowds = [{"area": box(-10, -6, 0, 6), "count": 75, "exit": exit} for exit in exits]
        document = plan(floor, *ends, crowds=crowds, model={"preset": preset})
        return np.mean([run(document, seed=seed).evacuation_time for seed in range(6)])

    assert time("exit-1", "exit-2") == pytest.approx(time("exit-1", "exit-1"), rel=0.06)


def test_the_shortest_route_ignores_the_queue(backend):
    assert counts(run(two_stairs(count=150, route="shortest"), backend)) == [150, 0]
    narrow, wide = counts(run(hall(area=box(0, 0, 9, 14), count=200, route="shortest"), backend))
    assert wide < 0.03 * narrow


def test_without_a_queue_the_quickest_route_is_the_shortest(backend):
    assert counts(run(two_stairs(count=10), backend)) == [10, 0]


def test_those_on_the_quickest_route_make_way_for_those_on_the_shortest():
    document = two_stairs(count=150, route="shortest")
    document["crowds"].append({"level": "upper", "count": 100})
    east = np.isfinite(run(document).line_times["east"])
    assert not east[:150].any() and east[150:].sum() > 50


@pytest.mark.parametrize("seed", range(3))
def test_nobody_goes_to_and_fro_between_two_stairs(seed):
    track = follow(two_stairs(), seed=seed, every=8)
    turns = []
    for x, level in zip(track.x.T, track.level.T, strict=True):
        reached, heading, count = x[0], 0, 0  # a turn is 3 m back from the furthest point
        for each in x[level == "upper"]:
            if (each - reached) * heading > 0:
                reached = each
            elif abs(each - reached) > 3:
                reached, heading, count = each, np.sign(each - reached), count + abs(heading)
        turns.append(count)
    assert max(turns) <= 2 and np.mean(np.greater(turns, 1)) < 0.01


@pytest.mark.parametrize("building", [hall, two_stairs])
def test_a_group_takes_one_way(backend, building):
    result = run(building(count=250, in_groups=0.8), backend)
    assert min(counts(result)) > 30
    first = np.isfinite(next(iter(result.line_times.values())))
    size, took_first = np.bincount(result.group), np.bincount(result.group, first)
    parted = (took_first > 0) & (took_first < size)
    assert parted.sum() <= 0.02 * (size > 1).sum()


def test_wide_people_take_the_opening_and_not_the_slot_on_their_straight_way(backend):
    walls = [box(9.9, 0, 10.1, 3.8), box(9.9, 4.2, 10.1, 6.5)]
    crowds = [
        {"count": 30, "area": box(0, 0, 8, 8)},
        {"count": 2, "radius": 0.35, "area": box(6, 3, 9, 5)},
    ]
    lines = [{"name": "slot", "shape": [(10, 3.8), (10, 4.2)]}]
    document = plan(box(0, 0, 20, 8), [(20, 3), (20, 5)], obstacles=walls, lines=lines)
    result = run(document | {"crowds": crowds}, backend)
    slot = np.isfinite(result.line_times["slot"])
    assert result.evacuation_time == pytest.approx(30, rel=0.2)
    assert slot[:30].any() and not slot[30:].any()


@pytest.mark.parametrize("route", ["quickest", "shortest"])
def test_a_wide_person_takes_a_far_exit_that_they_fit(backend, route):
    crowd = at((1, 1), (1, 3), radius=[0.35, 0.17]) | {"route": route}
    exits = [(0, 1.8), (0, 2.3)], [(15, 1), (15, 3)]
    result = run(plan(box(0, 0, 15, 4), *exits, crowds=[crowd]), backend)
    assert result.exit.tolist() == [1, 0] and result.status == "finished"


@pytest.mark.parametrize("size", [(20, 10), (400, 320)], ids=["small", "large"])
def test_the_pier_between_two_exits_holds_nobody_on_a_plan_of_any_size(backend, size):
    exits = [(8.1, 0), (8.9, 0)], [(9.1, 0), (9.9, 0)]
    result = run(plan(box(0, 0, *size), *exits, crowds=[at((8.96, 0.2), speed=0.9)]), backend)
    assert result.evacuation_time < 1.5


@pytest.mark.parametrize("piece", [0.1, 0.25, 0.36])
def test_a_piece_of_an_exit_that_is_narrower_than_the_body_is_not_used(backend, piece):
    pillar = box(9, 2 + piece, 10, 3)
    crowd = at((9.5, 1), (8, 1.5), (5, 2), radius=0.19)
    document = plan(box(0, 0, 10, 6), [(10, 2), (10, 4)], obstacles=[pillar], crowds=[crowd])
    track = follow(document, backend, seconds=20)
    assert track.result.status == "finished"
    assert (track.y[track.present.sum(axis=0) - 1, range(3)] > 3).all()


@pytest.mark.parametrize("route", ["quickest", "shortest"])
@pytest.mark.parametrize("preset", ["measured", "design"])
def test_people_go_round_a_doorway_in_which_someone_stands(backend, preset, route):
    document = hall([(7.7, 8.3), (16, 17.2)], area=box(5, 9, 11, 13), count=12, route=route)
    document["crowds"].append(at((8, 15.1), first_id=100, delay=200, radius=0.25))
    result = run(document | {"model": {"preset": preset}}, backend)
    assert result.exit_time[:12].max() < 60
    assert result.status == "finished" and result.exit_time[12] > 200


@pytest.mark.parametrize("exit", ["nearest", "quickest"])
def test_people_take_another_exit_when_someone_stands_in_theirs(backend, exit):
    stander = at((0.2, 3), first_id=100, delay=200, radius=0.25)
    crowds = [{"area": box(1, 0, 6, 6), "count": 12, "exit": exit}, stander]
    document = plan(box(0, 0, 20, 6), [(0, 2.7), (0, 3.3)], [(20, 2), (20, 4)], crowds=crowds)
    assert run(document | DESIGN, backend).exit_time[:12].max() < 60


def test_a_door_with_a_cupboard_close_behind_it_is_crossed_at_a_slant(backend):
    walls = [box(5, 0, 5.2, 2.6), box(5, 3.9, 5.2, 6), box(5.3, 2, 5.6, 3.45)]
    document = plan(
        box(0, 0, 10, 6),
        [(10, 0), (10, 6)],
        obstacles=walls,
        doors=[{"shape": [(5.1, 2.6), (5.1, 3.9)]}],
        crowds=[at((2, 2.9), radius=0.18)],
    )
    assert run(document | DESIGN, backend).evacuation_time < 20


@pytest.mark.parametrize("route", ["quickest", "shortest"])
def test_an_avoided_stair_is_not_used_by_those_who_avoid_it(backend, route):
    document = two_stairs(count=40, avoid="west", route=route)
    document["crowds"].append({"level": "upper", "count": 10})
    result = run(document, backend)
    west = np.isfinite(result.line_times["west"])
    assert result.status == "finished" and not west[:40].any() and west[40:].all()


def test_an_avoided_door_is_a_wall_even_to_those_who_are_pushed_against_it(backend):
    document = hall([(7, 8), (8.2, 9.2)], count=150, avoid="staff", speed=2.5)
    document["doors"] = [{"name": "staff", "shape": [(7, 15.1), (8, 15.1)]}]
    assert counts(run(document, backend)) == [0, 150]


def test_an_avoided_exit_is_not_taken_even_when_the_other_shuts(backend):
    exits = [
        {"name": "staff", "shape": [(0, 0), (0, 2)]},
        {"name": "main", "shape": [(12, 0), (12, 2)], "closes_at": 2},
    ]
    crowds = [at((1, 1)) | {"avoid": "staff"}, at((2, 1.5), first_id=2)]
    document = plan(box(0, 0, 12, 2), *exits, crowds=crowds, simulation={"stall_time": 10})
    result = run(document, backend)
    assert (result.status, result.exits) == ("stalled", {"staff": 1, "main": 0})
    assert result.remaining.id.tolist() == [1]


def test_a_group_avoids_what_any_member_avoids(backend):
    document = two_stairs()
    pair = at((12, 5), (12, 6), group="a", profile=["adult", "wary"])
    document |= {"crowds": [pair | {"level": "upper"}], "profiles": {"wary": {"avoid": "west"}}}
    assert counts(run(document, backend)) == [0, 2]


@pytest.mark.parametrize("gap", [0.1, 0.25])
@pytest.mark.parametrize(("door", "crowd"), [({"closes_at": 0}, {}), ({}, {"avoid": "side"})])
def test_nobody_makes_for_a_slit_between_a_pillar_and_a_barred_door(backend, gap, door, crowd):
    document = plan(
        box(0, 0, 20, 3) | box(6, 3, 12, 8),
        [(0, 1.5), (0, 2.9)],
        obstacles=[box(8.5, 1.5, 9.5, 3 - gap)],
        doors=[{"name": "side", "shape": [(6, 3), (12, 3)]} | door],
        crowds=[{"count": 15, "area": box(14, 0, 20, 3)} | crowd],
    )
    assert run(document, backend, max_time=40).status == "finished"


def test_a_stair_is_timed_at_the_speed_that_the_scene_gives_it(backend):
    document = two_stairs(count=10, area=box(10, 4, 14, 8))
    document["exits"].append({"level": "ground", "shape": [(40, 4), (40, 8)]})
    assert counts(run(document, backend)) == [10, 0]
    document["stairs"][0]["speed_down"] = 0.15
    assert counts(run(document, backend)) == [0, 10]


def test_those_who_seek_the_quickest_exit_notice_one_that_opens(backend):
    exits = {"shape": [(0, 0), (0, 3)], "opens_at": 25}, [(200, 0), (200, 3)]
    crowd = {"count": 10, "area": box(48, 0, 52, 3), "exit": "quickest", "speed": 1.3, "delay": 24}
    result = run(plan(box(0, 0, 200, 3), *exits, crowds=[crowd]), backend)
    assert not result.exit.any() and result.evacuation_time < 100


@pytest.mark.parametrize("seed", range(4))
def test_groups_do_not_circle_at_the_borders_of_zones(backend, seed):
    shapes = {0.8: box(4, 3, 10, 8), 0.5: box(8, 6, 11, 11), 0.3: box(12, 1, 14, 5)}
    zones = [{"shape": shape, "speed_factor": factor} for factor, shape in shapes.items()]
    crowd = {"count": 40, "in_groups": 0.7, "speed": 1.2}
    document = plan(box(0, 0, 20, 12), [(0, 5), (0, 6.5)], zones=zones, crowds=[crowd])
    track = follow(document, backend, seed, every=4)
    assert track.result.status == "finished"
    assert np.nanmax(track.x - np.fmin.accumulate(track.x)) < 2  # the exit is due west


@pytest.mark.parametrize("x", [16.6, 18, 20])
def test_nobody_dithers_behind_an_obstacle_in_line_with_a_jamb(backend, x):
    screen = [(16.001, 6.399), (15.039, 5.681), (15.099, 5.601), (16.061, 6.319)]
    walls = [box(8.85, 0, 9.15, 5.5), box(8.85, 6.5, 9.15, 12)]
    document = plan(box(0, 0, 24, 12), [(0, 5), (0, 7)], obstacles=[screen, *walls])
    document |= {"doors": [{"shape": [(9, 5.5), (9, 6.5)]}], "crowds": [at((x, 6.5), speed=0.6)]}
    assert run(document, backend).evacuation_time < x / 0.6 + 1.5
