"""Kinds of fault that users of other simulators report, each with its small input."""

import os
import subprocess
import sys

import numpy as np
import pytest
import shapely
from shapely import box

import gpucrowd
from gpucrowd.cuda import probe
from gpucrowd.navigation import Navigation
from tests.engine.scenes import at, corridor, follow, lattice, plan, room, run, start, within


@pytest.mark.parametrize("model", [{}, {"preset": "helbing"}], ids=["measured", "helbing"])
def test_fault_1_a_running_crowd_leaves_by_the_door_alone(backend, model):
    document = room(10, 8, crowds=[{"count": 100, "speed": 3}], model=model)
    track = follow(document, backend, every=1 if not model else 5)
    assert track.result.exits == {"exit-1": 100}
    assert within(box(0, 0, 10, 8), track.strides())
    last = track.present.sum(axis=0) - 1, np.arange(100)
    reach = 0.06 + 1.3 * 3 * track.time[1]  # of someone at top speed, between two looks
    door = shapely.LineString([(10, 3.5), (10, 4.5)])
    assert shapely.dwithin(door, shapely.points(track.x[last], track.y[last]), reach).all()


@pytest.mark.parametrize("preset", ["measured", "helbing"])
def test_fault_2_a_queue_behind_a_thin_wall_does_not_touch_a_walker(backend, preset):
    def walk(*more):
        exits = [(12, 0), (12, 0.9)], {"shape": [(12, 1), (12, 3)], "opens_at": 100}
        crowds = [at((4, 0.55), speed=1.3, radius=0.2), *more]
        wall = box(0, 0.9, 12, 0.95)
        document = plan(box(0, 0, 12, 3), *exits, obstacles=[wall], crowds=crowds)
        track = follow(document | {"model": {"preset": preset}}, backend, seconds=5, every=5)
        return track.x[:, 0], track.y[:, 0]

    spots = lattice(np.arange(6, 11.9, 0.4), [1.15, 1.55, 1.95])
    queue = at(*spots, first_id=2, radius=0.19, speed=1.3)  # the top speed sets the updates' steps
    alone = walk()
    assert alone[0][-1] > 9
    np.testing.assert_allclose(walk(queue), alone, atol=1e-5)


@pytest.mark.parametrize("count", [1, 200])
def test_fault_3_an_l_shaped_corridor_is_left_and_its_width_used(backend, count):
    area = box(0, 0, 24, 4) | box(20, 0, 24, 14)
    crowd = {"count": count, "area": box(0, 0, 16, 4)}
    track = follow(plan(area, [(20, 14), (24, 14)], crowds=[crowd]), backend, every=4)
    assert track.result.evacuated == count
    assert within(area, track.strides())
    if count > 1:
        across = track.x[(track.y > 8) & (track.y < 9)]
        lanes = np.histogram(across, bins=4, range=(20, 24))[0] / len(across)
        assert lanes.min() > 0.1


@pytest.mark.parametrize(
    "crowd",
    [
        at((2, 2), speed=0.3, radius=0.19),
        at((3.5, 0.5), speed=0.3, radius=0.19),
        at((3, 1), (3, 3), speed=1.3, radius=0.19),
        at((3.8, 1), (3.8, 3), speed=0.3, radius=0.19),
        at((3, 1), (3, 3), speed=1.3, radius=0.25),
    ],
    ids=["slow", "slow from the side", "two", "two slow along the wall", "two broad"],
)
@pytest.mark.parametrize("inner", [False, True], ids=["exit", "inner doorway"])
def test_fault_4_a_narrow_door_is_passed(backend, crowd, inner):
    walls = [box(4, 0, 4.2, 1.65), box(4, 2.35, 4.2, 4)]
    document = room(6, 4, door=4, obstacles=walls) if inner else room(4, 4, door=0.7)
    assert run(document | {"crowds": [crowd]}, backend, max_time=30).inside == 0


@pytest.mark.parametrize("count", [2, 7])
@pytest.mark.parametrize("preset", ["measured", "helbing"])
@pytest.mark.parametrize("point", [(3, 2), (0.001, 0.001)], ids=["in the open", "in a corner"])
def test_fault_5_people_at_one_point_part_at_the_longest_step(backend, count, preset, point):
    crowd = at(*[point] * count, speed=1.3, radius=0.2)
    document = room(12, 4, 4, crowds=[crowd], model={"preset": preset}, simulation={"dt": 0.2})
    track = follow(document, backend)
    assert track.result.evacuated == count
    assert np.isfinite(track.speed[track.present]).all()
    assert within(box(0, 0, 12, 4), track.strides())
    later = track.moment(5)
    places = track.x[later] + 1j * track.y[later]
    assert np.abs(places - places[:, None])[np.triu_indices(count, 1)].min() > 0.3


def test_fault_6_those_with_no_way_out_are_named_before_the_run():
    crowd = at((8, 2), (1.5, 1), (1, 3), id=["Ann", "Bo", "Cy"])
    document = room(10, 4, crowds=[crowd], obstacles=[[(3, 0), (3, 4)]])
    said = (
        r"crowds\[0\]: 2 people have no way out: id Bo at \(1.50, 1.00\), id Cy at \(1.00, 3.00\)"
    )
    with pytest.raises(gpucrowd.InputError, match=said):
        start(document)


@pytest.mark.parametrize(
    ("tables", "said"),
    [
        (
            {"doors": [{"shape": [(3, 0), (3, 2)], "closes_at": 0}], "west": {"closes_at": 0}},
            "id 1",
        ),
        ({"east": {"closes_at": 0}, "west": {"closes_at": 0}}, "1.00, 1.00|never|open"),
        ({"obstacles": [[(3, 0), (3, 2)]], "crowds": [at((1, 1), exit="east")]}, 'for "east"'),
        ({"obstacles": [box(3, 0, 4, 1.75)], "west": {"closes_at": 0}}, "gaps under"),
        ({"east": {"closes_at": 0}, "crowds": [at((1, 1), exit="east")]}, None),
    ],
    ids=["shut door", "shut exits", "assigned", "gap", "assigned to a shut exit"],
)
def test_fault_6_in_other_forms(tables, said):
    document = corridor(10, 2, **{"crowds": [at((1, 1))]} | tables)
    if said is None:
        assert run(document).exits == {"west": 1, "east": 0}
    else:
        with pytest.raises(gpucrowd.InputError, match=said):
            start(document)


def test_fault_7_everyone_waits_for_the_only_exit(backend):
    document = room(6, 5, exit={"opens_at": 60}, crowds=[{"count": 20, "in_groups": 0.5}])
    simulation = start(document | {"simulation": {"stall_time": 20}}, backend)
    waiting = simulation.run(max_time=60)
    assert (waiting.status, waiting.inside, len(waiting.remaining)) == ("out of time", 20, 20)
    assert waiting.evacuation_time is None
    assert waiting.remaining.x.mean() > 4
    result = simulation.run(max_time=120)
    assert result.evacuated == 20
    assert 60 < result.exit_time.min() < 61.5


@pytest.mark.parametrize("choice", ["nearest", "quickest", "west"])
def test_fault_8_the_queue_of_an_exit_that_closes_walks_to_the_other(backend, choice):
    crowd = {"count": 30, "area": box(0, 0, 4, 4), "in_groups": 0.5, "exit": choice}
    west = {"shape": [(0, 1.6), (0, 2.4)], "closes_at": 10}
    result = run(corridor(20, 4, west, crowds=[crowd]), backend)
    assert result.inside == 0
    assert min(result.exits.values()) >= 5
    assert result.exit_time[result.exit == 0].max() <= 10


@pytest.mark.parametrize(
    "shape",
    [
        box(5.95, 1.5, 6, 2.5),
        box(6, 1.5, 6.05, 2.5),
        [(6.04, 1.5), (6.04, 2.5)],
        [(5.96, 1.5), (5.96, 2.5)],
    ],
    ids=["shallow", "shallow outside", "4 cm outside", "4 cm inside"],
)
def test_fault_9_an_exit_on_or_near_the_boundary_works(backend, shape):
    crowds = [{"count": 6, "speed": 3}, {"count": 4, "speed": 0.5}]
    assert run(plan(box(0, 0, 6, 4), shape, crowds=crowds), backend, max_time=40).evacuated == 10


def test_fault_9_an_exit_a_metre_outside_is_refused():
    with pytest.raises(gpucrowd.InputError, match=r"1.00 m outside .* near \(7.00, "):
        start(plan(box(0, 0, 6, 4), [(7, 1.5), (7, 2.5)], crowds=[{"count": 1}]))


def test_fault_13_a_plan_in_utm_gives_the_run_at_the_origin(backend):
    def placed_at(x, y):
        crowds = [{"count": 20, "in_groups": 0.5}, at((x + 1.234, y + 0.567))]
        door, pillar = [(x + 8, y + 2), (x + 8, y + 3)], box(x + 5, y + 2, x + 5.7, y + 2.7)
        document = plan(box(x, y, x + 8, y + 5), door, obstacles=[pillar], crowds=crowds)
        return follow(document, backend, every=10)

    here, there = placed_at(0, 0), placed_at(412_345.67, 5_600_000.89)
    assert here.result.inside == 0
    np.testing.assert_array_equal(there.result.exit_time, here.result.exit_time)
    np.testing.assert_allclose(there.x - 412_345.67, here.x, rtol=0, atol=1e-6)
    np.testing.assert_allclose(there.y - 5_600_000.89, here.y, rtol=0, atol=1e-6)


def test_fault_14_a_step_reads_as_few_segments_among_20_000_as_among_20():
    def sawtoothed(corners):
        wall = np.column_stack([np.arange(corners) % 2 * 0.2 + 1, np.arange(corners) * 0.4])
        area = shapely.Polygon([*wall, *wall[::-1] * [-1, 1]])
        navigation = Navigation(gpucrowd.build_scene(plan(area, [(-1, 0), (1, 0)])))
        return len(navigation.segments.kind), np.diff(navigation.grid.segment_start)[
            navigation.cells.number
        ]

    (few, among_few), (many, among_many) = sawtoothed(10), sawtoothed(10_000)
    assert few < 25 and many > 20_000
    assert among_many.max() <= 2 * among_few.max()
    assert among_many.mean() <= 2 * among_few.mean()


def test_stepping_takes_no_lock_that_a_killed_fork_could_hold(monkeypatch):
    document = room(10, 8, crowds=[{"count": 20}])
    start(document).run()  # loads the kernels
    simulation = start(document)
    monkeypatch.setattr("numba.np.ufunc.parallel._backend_init_process_lock", "cannot be taken")
    assert simulation.run().status == "finished"


THREADS = """
import hashlib, numba, numpy as np, shapely
from tests.engine.scenes import corridor, start

crowd = {"count": 1800, "in_groups": 0.6, "exit": "quickest"}
document = corridor(40, 20, {"max_flow": 8}, crowds=[crowd], lines=[{"shape": [(9, 0), (9, 20)]}])
for threads, seed in (1, 5), (1, 5), (2, 5), (4, 5), (4, 6):
    numba.set_num_threads(threads)
    result = start(document, seed=seed).run(max_time=3)
    left, density = result.remaining, result.density
    arrays = [left.x, left.y, left.vx, result.exit_time, result.group, result.separation]
    arrays += [result.waiting_time, density.peak, *result.line_times.values()]
    print(len(left) >= 1600, hashlib.sha256(np.concatenate(arrays).tobytes()).hexdigest())
"""


def test_fault_16_a_seed_gives_the_same_bits_on_any_number_of_threads(pytestconfig):
    said = subprocess.check_output(
        [sys.executable, "-c", THREADS],
        cwd=pytestconfig.rootpath,
        env=os.environ | {"NUMBA_NUM_THREADS": "4", "OMP_WAIT_POLICY": "passive"},
        text=True,
    )
    enough_for_four, digests = zip(*map(str.split, said.splitlines()), strict=True)
    assert set(enough_for_four) == {"True"}
    assert len(set(digests[:4])) == 1
    assert digests[4] != digests[0]


def test_fault_17_without_a_driver_auto_runs_on_the_cpu_and_says_why(monkeypatch):
    monkeypatch.setattr(probe, "driver_version", lambda: None)
    document = room(4, 4, crowds=[{"count": 3}])
    simulation = start(document, "auto")
    assert any("no NVIDIA driver" in notice for notice in simulation.notices)
    assert (simulation.backend, simulation.run().evacuated) == ("cpu", 3)
    with pytest.raises(gpucrowd.GpucrowdError, match=r"no NVIDIA driver.*--backend cpu"):
        start(document, "cuda")
