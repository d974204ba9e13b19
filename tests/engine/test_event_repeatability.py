"""With every kind of event in it, a run depends on its scene and seed alone."""

import os
import subprocess
import sys

import numpy as np

import gpucrowd
from gpucrowd.engine import schedule as schedules
from gpucrowd.engine.assembly import assemble
from gpucrowd.engine.constants import IN_REFUGE, QUEUING, RIDING, STAYING
from gpucrowd.engine.cuda.batch import Batch
from gpucrowd.engine.cuda.memory import pack, routes_of
from gpucrowd.engine.readout import outcome_of, plan_info_of
from gpucrowd.navigation import Navigation
from gpucrowd.simulation import result_of, set_up
from tests.emulator import emulated_device
from tests.engine.audit import audit
from tests.engine.events import assert_same_outcomes, everything, hall
from tests.engine.scenes import follow, start


def test_the_scene_of_these_tests_puts_every_kind_of_event_to_use(backend):
    track = follow(everything(), backend, every=2)
    audit(track, everything())
    result, events = track.result, track.result.outcome.events
    assert result.status == "finished" and result.sheltered and result.groups
    assert events.served.all() and events.visits.all() and events.trips.all()
    assert {"belt", "car"} <= set(track.level.ravel()) and result.setup.people.wheelchair.any()


def test_the_order_of_threads_changes_no_bit(schedule):
    one, other = (
        start(everything(), each) for each in (emulated_device(schedule), emulated_device())
    )
    assert_same_outcomes(one.run(max_time=30), other.run(max_time=30))
    np.testing.assert_equal(one._engine.save(), other._engine.save())


def test_a_run_in_a_batch_is_as_it_is_alone(device):
    busy = gpucrowd.build_scene(everything()).replace({"simulation.max_time": 30})
    plain = gpucrowd.build_scene(hall(crowds=[{"count": 5}]))
    fewer = busy.replace({"sources": None, "escalators.belt.stops_at": 3, "crowds.0.count": 5})
    batch, runs, readouts = Batch(device), [], {}
    for scene, seed in (busy, 1), (plain, 0), (fewer, 0), (busy, 2):
        scene, setup = set_up(scene, seed, None)
        navigation = Navigation(scene)
        world = assemble(scene, setup.people, setup.groups, navigation, seed)
        last = schedules.step_at(scene.simulation.max_time, scene.simulation.dt)
        routes = routes_of(navigation)
        assert batch.add(len(runs), pack(world, routes, last), routes)
        runs.append((scene, setup, navigation))
    while len(batch):
        readouts |= batch.advance()
    for key, (scene, setup, navigation) in enumerate(runs):
        outcome = outcome_of(readouts[key](), scene.simulation.dt, plan_info_of(navigation))
        alone = gpucrowd.Simulation(scene, backend=device, site=navigation).run()
        assert_same_outcomes(result_of(setup, outcome, "out of time"), alone)


def test_a_restore_in_a_queue_a_stay_a_ride_or_a_refuge_keeps_the_bits(backend):
    """`relay` gets a new engine after every few steps, so whatever `save` leaves out is lost."""
    scene = gpucrowd.build_scene(everything())
    navigation, random, seen = Navigation(scene), np.random.default_rng(0), set()
    unbroken, relay = (gpucrowd.Simulation(scene, backend=backend, site=navigation) for _ in "ab")
    while unbroken.time < 30:
        steps = int(random.integers(1, 12 if backend == "cpu" else 50))
        unbroken.step(steps)
        relay.step(steps)
        saved = relay._engine.save()
        np.testing.assert_equal(saved, unbroken._engine.save())
        seen |= set(saved["errands.doing"].tolist())  # the stored name of `Activity.doing`
        relay = gpucrowd.Simulation(scene, backend=backend, site=navigation)
        relay._engine.restore(saved)
        assert_same_outcomes(relay.result(), unbroken.result())
    assert {QUEUING, STAYING, RIDING, IN_REFUGE} <= seen


def test_a_resumed_run_records_the_same_frames(backend, tmp_path):
    whole, broken = tmp_path / "whole.h5", tmp_path / "broken.h5"
    expected = start(everything(), backend).run(whole, max_time=30)
    start(everything(), backend).run(broken, max_time=7.3)
    for time in (12.6, 19.1, 30):
        result = gpucrowd.resume(broken, backend=backend, max_time=time)
    assert_same_outcomes(result, expected)
    with gpucrowd.open_run(whole) as one, gpucrowd.open_run(broken) as other:
        frames = [[vars(run.state(k)) for k in range(run.frame_count)] for run in (one, other)]
    np.testing.assert_equal(*frames)
    assert any("car" in frame["level"] for frame in frames[0])


THREADS = """
import numba
from shapely import box
from tests.engine.events import assert_same_outcomes, everything
from tests.engine.scenes import start

document = everything()
document["levels"][0]["walkable"] |= box(0, 6, 11.9, 70)
journey = [["bar", "lawn"], ["check", "gate"]]
document["places"].append({"name": "lawn", "level": "L0", "shape": box(0, 8, 11, 30), "stay": 3})
crowd = {"level": "L0", "area": box(0, 7, 11, 70), "count": 1000, "journey": journey}
document["crowds"].append(crowd | {"in_groups": 0.5, "delay": {"uniform": [0, 5]}})
results = []
for threads in 1, 2:
    numba.set_num_threads(threads)
    results.append(start(document).run(max_time=25))
assert len(results[0].remaining) > 900 and results[0].outcome.events.served.all()
assert_same_outcomes(*results)
"""


def test_the_number_of_threads_changes_no_bit(pytestconfig):
    subprocess.run(
        [sys.executable, "-c", THREADS],
        cwd=pytestconfig.rootpath,
        env=os.environ | {"NUMBA_NUM_THREADS": "2", "OMP_WAIT_POLICY": "passive"},
        check=True,
    )
