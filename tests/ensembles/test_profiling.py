"""The parts of a job's time, on clocks that the tests move."""

import threading

import gpucrowd
from gpucrowd.engine.cpu.stepper import CpuStepper
from gpucrowd.ensembles.runner import profiling
from gpucrowd.ensembles.runner.gpu_executor import open_executor
from gpucrowd.ensembles.runner.profiling import TimeSpan, profiled, split
from gpucrowd.ensembles.studies.task import VariantSpec, run_on_a_gpu
from tests.results.recording.rooms import write_room


def test_set_up_that_overlaps_steps_is_not_counted_and_workers_are_averaged():
    gpu = [TimeSpan(1, "setup", 1, 3), TimeSpan(1, "setup", 2, 5), TimeSpan(1, "steps", 3, 8)]
    gpu += [TimeSpan(1, "steps", 5, 7), TimeSpan(1, "steps", 3, 8)]
    assert split(10, gpu) == {"whole": 10, "setup": 2, "steps": 5, "host": 3}
    other = [TimeSpan(2, "setup", 100, 104), TimeSpan(2, "steps", 104, 105)]
    assert split(10, gpu + other) == {"whole": 10, "setup": 3, "steps": 3, "host": 4}


def test_each_part_of_a_recorded_run_gets_its_own_time(tmp_path, monkeypatch):
    """On a made-up clock, the set-up takes 7, a step 100, a wait for a read 1 and `progress` 3.

    Only this thread moves the clock, so the waits of the writer's thread must not count.
    """
    now, advance, read_later = [0], CpuStepper.advance, CpuStepper.read_later
    scene, here = gpucrowd.load_scene(write_room(tmp_path)), threading.current_thread()
    waits, calls = [], []

    def spend(seconds):
        now[0] += seconds * (threading.current_thread() is here)

    def make():
        spend(7)
        simulation = gpucrowd.Simulation(scene, backend="cpu")
        monkeypatch.setattr(CpuStepper, "read_later", read_slowly)
        return simulation

    def read_slowly(*arguments):
        wait = read_later(*arguments)
        return lambda: (waits.append(threading.current_thread()), spend(1), wait())[-1]

    monkeypatch.setattr(profiling, "perf_counter", lambda: now[0])
    monkeypatch.setattr(CpuStepper, "advance", lambda *a: (spend(100 * a[2]), advance(*a)))
    simulation, spans = profiled(make)
    simulation.run(tmp_path / "run.h5", max_time=2, progress=lambda _: calls.append(spend(3)))
    assert 0 < waits.count(here) < len(waits)
    steps = 100 * round(2 / simulation.dt) + waits.count(here)
    parts = {"setup": 7, "steps": steps, "host": 3 * len(calls)}
    assert split(now[0], spans()) == {"whole": now[0], **parts}


def test_a_run_on_a_gpu_tells_when_it_was_set_up_and_stepped(tmp_path, device):
    scene = gpucrowd.load_scene(write_room(tmp_path))
    spec = VariantSpec("profiled", 1.0, "cuda", scene.label, scene.document, scene.files)
    with open_executor(device, 0) as executor:
        [record] = run_on_a_gpu(executor, spec, (0,))
    setup, steps = record.spans
    assert (setup.part, steps.part) == ("setup", "steps")
    assert setup.began < setup.ended == steps.began < steps.ended
