"""Host time: what the thread that feeds a GPU does for each run of a study.

    python -m benchmarks.host -o benchmarks/results/host.json

The device runs nothing, so no figure here is the time of a run on a GPU, and the driver's own work
is not in them. People never leave, so each run is given the simulated time that the real one
takes. This device never keeps a run waiting, so each is alone in its batch: the worst case, as the
runs of a batch share its launches and reads. It needs two cores, one of them to place people.
"""

import argparse
import json
import tempfile
import time
from pathlib import Path
from typing import Any
from unittest import mock

import gpucrowd
from benchmarks.null_gpu import NullGpu
from gpucrowd.cuda.device import Device
from gpucrowd.engine.cuda.feeder import THREAD_NAME, Feeder
from gpucrowd.ensembles.bench.machine import describe_machine, hardware
from gpucrowd.ensembles.studies import dispatch
from gpucrowd.resources import shipped
from gpucrowd.scene import Scene

SIMULATED = 720.0  # s, a little more than the stadium takes to empty


def host_time(scene: Scene, runs: int, simulated: float, workers: int = 2) -> dict[str, Any]:
    """Makes a study on a `NullGpu`, and returns the feeding thread's time and waits for each run.

    A run's figures include its share of what is done once for the study.
    """
    gpu, feed, seconds = NullGpu(), Feeder._work, []

    def timed(feeder: Feeder) -> None:
        feed(feeder)
        seconds.append(time.thread_time())

    with (
        mock.patch.object(Feeder, "_work", timed),
        mock.patch.object(dispatch, "visible_gpus", lambda _: ["0"]),
        mock.patch.object(dispatch, "own_device", lambda _: (Device(gpu), "")),
        tempfile.TemporaryDirectory() as folder,
    ):
        options: dict[str, Any] = {"max_time": simulated, "backend": "cuda", "workers": workers}
        rows = gpucrowd.study(scene, folder, runs=runs, **options).rows
    if any(row["status"] != "out of time" for row in rows):
        raise RuntimeError("a run ended early, so its figures would be too low")
    reads = gpu.waits[THREAD_NAME] / runs
    return {
        "people": rows[0]["placed"],
        "runs": runs,
        "simulated_seconds": simulated,
        "host_seconds": sum(seconds) / runs,
        "blocking_reads": reads,
        "blocking_reads_in_2_simulated_seconds": 2 * reads / simulated,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("-o", "--output", type=Path, help="where to write the JSON")
    parser.add_argument("--scene", type=Path, default=shipped("scenes") / "stadium.toml")
    parser.add_argument("--simulated", type=float, default=SIMULATED, help="seconds of each run")
    parser.add_argument("--runs", type=int, default=10)
    options = parser.parse_args()

    scene = gpucrowd.load_scene(options.scene)
    quickest = {
        f"crowds.{index}.{key}": "quickest"
        for index in range(len(scene.crowds))
        for key in ("exit", "route")
    }
    results = {"version": 1, "machine": (machine := describe_machine()), "scene": scene.name}
    print(f"Host time, with a device that runs nothing. {hardware(machine, 'cpu')}")
    for name, variant in {"as_given": scene, "quickest": scene.replace(quickest)}.items():
        results[name] = row = host_time(variant, options.runs, options.simulated)
        print(name, *(f"\n    {key}: {value:.6g}" for key, value in row.items()), flush=True)
    if options.output:
        options.output.write_text(json.dumps(results, indent=2) + "\n")


if __name__ == "__main__":
    main()
