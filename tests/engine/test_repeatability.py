"""A run depends on its scene and seed, and not on how it was stepped or where it was restored."""

import os
import subprocess
import sys

import numpy as np
import pytest
from shapely import box

import gpucrowd
from gpucrowd.navigation import Navigation
from tests.engine.scenes import assert_same_results, at, corridor, follow, plan

WEST = {"shape": [(0, 1.6), (0, 2.4)], "max_flow": 0.7, "closes_at": 11.13, "opens_at": 14}
EVERYTHING = corridor(
    14,
    4,
    WEST,
    {"opens_at": 1.3},
    obstacles=[box(8, 1, 8.2, 3)],
    doors=[
        {"shape": [(8.1, 0), (8.1, 1)], "closes_at": 5.02, "opens_at": 12.7},
        {"shape": [(8.1, 3), (8.1, 4)], "max_flow": 0.8},
    ],
    lines=[{"shape": [(3, 0), (3, 4)]}],
    zones=[{"shape": box(10, 0, 12, 2), "speed_factor": 0.6}],
    crowds=[{"count": 30, "in_groups": 0.6, "exit": "quickest", "delay": {"uniform": [0, 3]}}],
    sources=[
        {"area": box(1, 1, 3, 3), "count": 14, "rate": 1, "in_groups": 0.6, "exit": "quickest"}
    ],
)


@pytest.fixture(scope="module")
def make():
    scene = gpucrowd.build_scene(EVERYTHING)
    navigation = Navigation(scene)
    return lambda backend, seed=3: gpucrowd.Simulation(
        scene, backend=backend, seed=seed, site=navigation
    )


def test_it_makes_no_difference_how_the_steps_are_split(make, backend):
    whole, split = make(backend).run(), make(backend)
    random = np.random.default_rng(0)
    while not split.done:
        split.step(random.choice([0, 1, 2, 3, 7, 31]))
        split.result()
    assert whole.status == "finished" and min(whole.exits.values()) > 5
    assert_same_results(split.result(), whole)


def test_another_seed_gives_another_run(make):
    assert not np.array_equal(make("cpu").run().exit_time, make("cpu", 4).run().exit_time)


def test_a_run_that_is_restored_every_few_steps_keeps_its_bits(make, backend):
    """`relay` gets a new engine each time, so whatever `save` leaves out is lost."""
    unbroken, relay = make(backend), make(backend)
    stretches = np.random.default_rng(1).integers(1, 14 if backend == "cpu" else 90, 1000)
    for steps in [0, *stretches]:
        unbroken.step(steps)
        relay.step(steps)
        saved = relay._engine.save()
        np.testing.assert_equal(saved, unbroken._engine.save())
        relay = make(backend)
        relay._engine.restore(saved)
        assert_same_results(relay.result(), unbroken.result())
        if unbroken.done:
            break
    assert relay.done and relay.inside == 0
    assert saved["mind.resolved"].any()  # `Agents.resolved`: someone has reconsidered their way


def test_a_stall_comes_at_the_same_time_after_a_restore(backend):
    scene = gpucrowd.build_scene(
        corridor(9, 2, *[{"closes_at": 2}] * 2, crowds=[{"count": 9}], simulation={"stall_time": 9})
    )
    first, second = (gpucrowd.Simulation(scene, backend=backend) for _ in range(2))
    first.run(max_time=7.3)
    second._engine.restore(first._engine.save())
    assert_same_results(second.run(), first.run())
    assert second.result().status == "stalled"


def test_a_plan_in_utm_gives_the_run_at_the_origin(backend):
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


def test_a_seed_gives_the_same_bits_on_any_number_of_threads(pytestconfig):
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
