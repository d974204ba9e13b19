"""Runs that launch every kernel between them, and are short enough for compute-sanitizer."""

from shapely import box

import gpucrowd
from gpucrowd.cuda import probe
from gpucrowd.cuda.device import Device
from gpucrowd.ensembles.runner.gpu_executor import open_executor
from gpucrowd.ensembles.validation.context import Context, level_plan
from gpucrowd.resources import shipped
from tests.cuda.test_compile import SOURCES

# The seconds to run of each example: until groups leave, stairs fill and a source lets people in.
EXAMPLES = {"reception": 20, "school": 25, "station": 33}


def test_short_runs_of_the_examples_launch_every_kernel(device, monkeypatch, tmp_path):
    launched, launch = set(), Device.launch

    def noted(self, kernel, blocks, *rest, **rows):
        if blocks:
            launched.add(kernel.name)
        launch(self, kernel, blocks, *rest, **rows)

    monkeypatch.setattr(Device, "launch", noted)
    for name, seconds in EXAMPLES.items():
        scene = gpucrowd.load_scene(shipped("scenes") / f"{name}.toml")
        simulation = gpucrowd.Simulation(scene, backend=device)
        assert simulation.run(tmp_path / f"{name}.h5", max_time=seconds).time > 0
    with open_executor(device, 0) as executor:  # a batch, whose runs keep frames
        plan = level_plan(box(0, 0, 4, 4), {"door": [(4, 1), (4, 3)]})
        assert len(list(Context(range(3), executor).tracks(plan, [{"count": 9}], every=1))) == 3
    assert launched == {name for each in SOURCES - {probe.SOURCE} for name in each.signatures}
