"""A run gives the same bits in a batch as alone, and the host seldom waits for the GPU."""

import dataclasses
import functools
import threading
from typing import NamedTuple

import numpy as np
import pytest
from shapely import box

import gpucrowd
from gpucrowd.cuda.device import Device
from gpucrowd.engine import schedule
from gpucrowd.engine.assembly import assemble
from gpucrowd.engine.cuda import batch as batches
from gpucrowd.engine.cuda.batch import Batch
from gpucrowd.engine.cuda.memory import Parcel, Routes, pack, routes_of, size_of
from gpucrowd.engine.readout import outcome_of, plan_info_of
from gpucrowd.engine.state import World
from gpucrowd.errors import GpucrowdError
from gpucrowd.navigation import Navigation
from gpucrowd.results.recording.setup import Setup
from gpucrowd.simulation import result_of, set_up
from tests.emulator import emulated_cupy, emulated_device
from tests.results.recording.rooms import contents

ROOM = {
    "geometry": {"walkable": box(0, 0, 6, 4)},
    "exits": [{"name": "door", "shape": [[6, 1.4], [6, 2.6]]}],
    "lines": [{"shape": [[5, 0], [5, 4]]}],
    "crowds": [{"count": 12, "in_groups": 0.5}],
}
SOURCE = {"area": box(0, 0, 2, 4), "count": 9, "rate": 2}
VARIANTS = {
    "plain": {},
    "out of time": {"simulation.max_time": 3.2},
    "no time": {"simulation.max_time": 1e-9},
    "stalled": {"exits.door.closes_at": 2, "simulation.stall_time": 3},
    "another model": {"model.vision": 0, "model.mass": 60},
    "more people": {"crowds.0.count": 40, "crowds.0.exit": "quickest", "simulation.max_time": 6},
    "late": {"exits.door.opens_at": 30},
    "source": {"sources": [SOURCE]},
    "metered": {"exits.door.max_flow": 1.0, "simulation.max_time": 8.5},
    # Its fastest person decides how often a seed sorts.
    "two schedules": {"simulation.dt": 0.05, "crowds.0.speed": {"uniform": [1.2, 2.4]}},
    "another plan": {"geometry.obstacles": [box(3, 0, 3.2, 2.8)], "model.preset": "design"},
}


class Prepared(NamedTuple):
    scene: gpucrowd.Scene
    navigation: Navigation
    routes: Routes


class Packed(NamedTuple):
    setup: Setup
    world: World
    parcel: Parcel


@functools.cache
def prepared(name):
    scene = gpucrowd.build_scene(ROOM).replace(VARIANTS[name])
    navigation = Navigation(scene)
    return Prepared(scene, navigation, routes_of(navigation))


@functools.cache
def packed(name, seed):
    scene, navigation, routes = prepared(name)
    scene, setup = set_up(scene, seed, None)
    world = assemble(scene, setup.people, setup.groups, navigation, seed)
    last = schedule.step_at(scene.simulation.max_time, scene.simulation.dt)
    return Packed(setup, world, pack(world, routes, last))


def together(batch, runs):
    """Takes runs, each a (variant, seed), through the batch.

    Returns their results by run, and how many runs were on the device in each round.
    """
    waiting, results, sizes = list(runs), {}, []
    while waiting or len(batch):
        while waiting and batch.add(
            waiting[0], packed(*waiting[0]).parcel, prepared(waiting[0][0]).routes
        ):
            waiting.pop(0)
        sizes.append(len(batch))
        results |= batch.advance()
    for (name, seed), readout in results.items():
        scene, navigation, _ = prepared(name)
        outcome = outcome_of(readout(), scene.simulation.dt, plan_info_of(navigation))
        results[name, seed] = result_of(packed(name, seed).setup, outcome, "out of time")
    return results, sizes


@functools.cache
def alone(device, name, seed):
    scene, navigation, _ = prepared(name)
    return gpucrowd.Simulation(scene, backend=device, seed=seed, site=navigation).run()


def assert_as_alone(device, results):
    for run, result in results.items():
        expected = alone(device, *run)
        assert result.status == expected.status, run
        ours, theirs = (dataclasses.asdict(each.outcome) for each in (result, expected))
        np.testing.assert_equal(ours, theirs, str(run))


def counted():
    """An emulated device, and its `Gpu`, which counts the launches and the waits."""
    cupy = emulated_cupy()
    return Device(cupy), cupy.cuda.runtime._gpu


@pytest.mark.parametrize("rows", [3, 64])
def test_a_run_has_the_same_bits_alone_and_in_any_batch(device, monkeypatch, rows):
    monkeypatch.setattr(batches, "MAX_ROWS", rows)
    runs = [(name, seed) for name in VARIANTS for seed in range(2)]
    runs += [("two schedules", seed) for seed in range(2, 6)]
    runs = [runs[k] for k in np.random.default_rng(rows).permutation(len(runs))]
    results, sizes = together(Batch(device), runs)
    assert results.keys() == set(runs) and max(sizes) == min(rows, len(runs))
    assert_as_alone(device, results)
    assert {each.status for each in results.values()} == {"finished", "stalled", "out of time"}
    assert len({schedule.pattern(packed("two schedules", seed).world) for seed in range(6)}) == 2


def test_the_runs_of_a_batch_share_launches_and_the_host_waits_at_most_once_in_two_seconds():
    def work(count):
        device, gpu = counted()
        batch = Batch(device)
        for tag in range(count):
            assert batch.add(tag, packed("late", 0).parcel, prepared("late").routes)
        device.synchronize()
        launches, ended = gpu.launches, []
        gpu.waits.clear()
        while len(batch):
            ended += batch.advance()
        waits = gpu.waits.total()
        return gpu.launches - launches, waits, ended[0][1]().steps

    launches, waits, steps = work(1)
    assert work(7) == (launches, waits, steps)
    assert 1 < waits <= steps / 20  # 20 steps last 2.5 s


def test_later_seeds_and_variants_use_the_same_routes_memory_and_graphs(monkeypatch):
    monkeypatch.setattr(batches, "MAX_ROWS", 1)
    device = emulated_device()
    batch = Batch(device)
    together(batch, [("plain", 0), ("plain", 0), ("plain", 0)])
    later = [("plain", 1), ("another model", 2), ("stalled", 3)]
    with monkeypatch.context() as patch:
        for costly in ("record", "upload_record", "empty", "compile"):  # calling one now fails
            patch.delattr(Device, costly)
        results, _ = together(batch, later)
    assert_as_alone(device, results)


def test_no_launch_has_more_rows_than_the_batch_has_clocks(monkeypatch):
    """The emulator does not notice a read past a buffer's end, and compute-sanitizer does."""
    monkeypatch.setattr(batches, "MAX_ROWS", 3)
    launch, most = Device.launch, set()

    def noted(*arguments, rows=1):
        most.add(rows)
        launch(*arguments, rows=rows)

    monkeypatch.setattr(Device, "launch", noted)
    together(Batch(emulated_device()), [("plain", seed) for seed in range(3)])
    assert max(most) == 3


def test_a_batch_takes_no_more_runs_than_fill_the_card():
    device = emulated_device()
    device.threads = 30 // batches.PEOPLE_FOR_A_THREAD  # the third run of 12 people fills it
    results, sizes = together(Batch(device), [("plain", seed) for seed in range(5)])
    assert len(results) == 5 and max(sizes) == 3


def test_a_batch_takes_no_more_runs_than_fit_and_refuses_one_that_cannot(monkeypatch):
    monkeypatch.setattr(batches, "MAX_ROWS", 8)
    parcel, routes = packed("plain", 0).parcel, prepared("plain").routes
    device, gpu = counted()
    gpu.free = 10**6
    batch = Batch(device)
    # `table` is the memory of an empty batch. Leave its spare eighth, the routes and four runs.
    table, gpu.free = 10**6 - gpu.free, 10**6 // 8 + size_of(routes.parts) + 4 * parcel.size
    results, sizes = together(batch, [("plain", seed) for seed in range(6)])
    assert len(results) == 6 and 1 < max(sizes) <= 4

    batch = Batch(emulated_device(memory=table + parcel.size))
    with pytest.raises(GpucrowdError, match=r"^12 people on this plan need"):
        batch.add(0, parcel, routes)


def test_a_run_is_refused_with_the_routes_of_another_plan():
    with pytest.raises(ValueError, match="other routes"):
        Batch(emulated_device()).add(0, packed("plain", 0).parcel, prepared("another plan").routes)


@pytest.mark.parametrize("recorded", [False, True])
def test_a_lone_run_waits_for_the_gpu_at_most_once_in_two_seconds(tmp_path, recorded):
    device, gpu = counted()
    simulation = gpucrowd.Simulation(prepared("late").scene, backend=device)
    gpu.waits.clear()
    result = simulation.run(tmp_path / "run.h5" if recorded else None)
    assert result.status == "finished"
    assert 5 < gpu.waits[threading.get_ident()] <= result.time / 2


@pytest.mark.parametrize("name", ["plain", "stalled", "source"])
def test_no_frame_is_recorded_after_an_end_that_the_host_saw_late(
    device, tmp_path, monkeypatch, name
):
    def record(file):
        return gpucrowd.Simulation(prepared(name).scene, backend=device).run(
            tmp_path / file, fps=10
        )

    late = record("late.h5")
    steps = round(late.time / prepared(name).scene.simulation.dt)
    assert steps % schedule.poll_steps(packed(name, 0).world)  # it ended between two polls
    monkeypatch.setattr(schedule, "poll_steps", lambda world: int(world.schedule.update))
    assert record("prompt.h5").time == late.time
    assert contents(tmp_path / "late.h5") == contents(tmp_path / "prompt.h5")
