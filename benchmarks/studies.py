"""Whole studies on a GPU: 500 runs of the stadium, and 1,000 of the school.

    python -m benchmarks.studies -o studies.json

Each is timed as a whole command, after a short one has filled the compilers' caches. Then some runs
of a batch are made again alone. The exit status is 1 if they differ in any bit.
"""

import argparse
import dataclasses
import json
import pickle
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from gpucrowd.cli.console import PEOPLE_INSIDE
from gpucrowd.cuda.device import Device
from gpucrowd.cuda.probe import open_gpu
from gpucrowd.ensembles.bench.machine import describe_machine, hardware
from gpucrowd.ensembles.bench.timing import timed
from gpucrowd.ensembles.runner.gpu_executor import open_executor
from gpucrowd.ensembles.runner.navigation_cache import navigation_of
from gpucrowd.ensembles.runner.preparation import RunRequest, results_of
from gpucrowd.resources import shipped
from gpucrowd.scene import Scene, load_scene
from gpucrowd.settings import with_settings
from gpucrowd.simulation import Simulation


class Case(NamedTuple):
    runs: int
    target: float | None  # s, on an H100
    batch: int  # runs in the batch whose bits are checked
    max_time: float | None = None


CASES = {"stadium": Case(500, 180, 16), "school": Case(1000, 10, 200)}
QUICK = {"stadium": Case(2, None, 2, max_time=1), "school": Case(4, None, 3)}


def study_seconds(scene: Path, runs: int, max_time: float | None) -> float:
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "gpucrowd", "study", str(scene), "-o", folder]
        command += ["--runs", str(runs), "--backend", "cuda"]
        command += [] if max_time is None else ["--max-time", str(max_time)]
        ended, seconds = timed(subprocess.run, command)
    if ended.returncode != (0 if max_time is None else PEOPLE_INSIDE):
        sys.exit(f"the study of {scene.name} ended with status {ended.returncode}")
    return seconds


def differing_seeds(scene: Scene, runs: int, device: Device) -> list[int]:
    """Returns which of a batch's first, middle and last seeds differ from their lone runs."""
    pickled, seeds = pickle.dumps(scene), sorted({0, runs // 2, runs - 1})
    requests = [[RunRequest(pickled, seed)] for seed in range(runs)]
    with open_executor(device) as executor, ThreadPoolExecutor(runs) as threads:
        ended = list(threads.map(executor.run, requests))

    def differs(seed: int) -> bool:
        ((result, _),) = results_of(*ended[seed])
        alone = Simulation(scene, backend=device, seed=seed, site=navigation_of(scene)).run()
        return _bits(result.outcome) != _bits(alone.outcome)

    return list(filter(differs, seeds))


def _bits(value: Any) -> Any:
    if dataclasses.is_dataclass(value):
        value = tuple(vars(value).values())
    return [*map(_bits, value)] if isinstance(value, tuple) else np.asarray(value).tobytes()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("-o", "--output", type=Path, help="where to write the JSON")
    parser.add_argument("--quick", action="store_true", help="a few runs, to see that it works")
    options = parser.parse_args()

    device, lines, differing = open_gpu(), [], False
    results: dict[str, Any] = {"version": 1, "machine": describe_machine(device)}
    print(hardware(results["machine"], "cuda"), flush=True)
    for name, case in (QUICK if options.quick else CASES).items():
        path = shipped("scenes") / f"{name}.toml"
        study_seconds(path, 1, 1)
        seconds = study_seconds(path, case.runs, case.max_time)
        scene = with_settings(load_scene(path), max_time=case.max_time)
        seeds = differing_seeds(scene, case.batch, device)
        results[name] = case._asdict() | {"seconds": seconds, "differing_seeds": seeds}
        lines.append(
            f"{case.runs:,} runs of {name} in {seconds:.1f} s"
            + (f" (target on an H100: {case.target} s)" if case.target else "")
            + (f", and seeds {seeds} DIFFER from their lone runs" if seeds else "")
        )
        differing |= bool(seeds)
        if options.output:
            options.output.write_text(json.dumps(results, indent=2) + "\n")
    print("; ".join(lines))
    return int(differing)


if __name__ == "__main__":
    sys.exit(main())
