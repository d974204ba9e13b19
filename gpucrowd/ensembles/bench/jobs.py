"""Whole jobs, from reading the scene to closing the last file: a run, and a study."""

import tempfile
from pathlib import Path
from time import perf_counter
from typing import Any, NamedTuple

from gpucrowd.ensembles.bench.case import OpenDevice
from gpucrowd.ensembles.bench.machine import peak_memory
from gpucrowd.ensembles.runner.profiling import profiled, split
from gpucrowd.ensembles.studies.study import study
from gpucrowd.resources import shipped
from gpucrowd.results.analysis.unused import forecast_unused
from gpucrowd.scene import load_scene
from gpucrowd.simulation import Simulation

STUDY_RUNS = {"cpu": 100, "cuda": 1000}  # by default; it takes many runs to fill a GPU
WARM_UP_SECONDS = 3  # simulated; by then every phase has run


class Job(NamedTuple):
    name: str
    scene: Path
    is_study: bool = False
    runs: int | None = None  # of a study


def shipped_job(name: str, runs: int | None) -> Job:
    if name == "stadium":
        return Job(name, shipped("scenes") / "stadium.toml")
    return Job(name, shipped("scenes") / "school.toml", is_study=True, runs=runs)


def _simulation(job: Job, open_device: OpenDevice | None) -> Simulation:
    return Simulation(load_scene(job.scene), backend=open_device() if open_device else "cpu")


def warm_up(job: Job, open_device: OpenDevice | None) -> None:
    """Fills the cache with the kernels that this scene needs."""
    simulation = _simulation(job, open_device)
    simulation.run(max_time=WARM_UP_SECONDS)
    if job.is_study:
        forecast_unused(simulation.scene)  # a study's report needs the forecast's kernels


def time_run(job: Job, open_device: OpenDevice | None) -> dict[str, Any]:
    """Times what `gpucrowd run SCENE -o RUN.h5` does.

    Call it in a fresh process, like the command.
    """
    with tempfile.TemporaryDirectory() as folder:
        began = perf_counter()
        simulation, spans = profiled(lambda: _simulation(job, open_device))
        result = simulation.run(Path(folder, "run.h5"))
        whole = perf_counter() - began
    return {
        "scene": simulation.scene.name,
        "people": result.placed,
        "runs": 1,
        "workers": 1,
        "unfinished": int(result.status != "finished"),
        "evacuation_time": result.evacuation_time,
        "seconds": split(whole, spans()),
        "memory_bytes": peak_memory(),
    }


def time_study(job: Job, backend: str) -> dict[str, Any]:
    """Times what `gpucrowd study SCENE -o DIR` does, from starting its workers to its report."""
    runs = job.runs or STUDY_RUNS[backend]
    with tempfile.TemporaryDirectory() as folder:
        began = perf_counter()
        scene = load_scene(job.scene)
        made = study(scene, folder, runs=runs, backend=backend)
        whole = perf_counter() - began
    summary = made.summary()
    return {
        "scene": scene.name,
        "people": made.rows[0]["placed"],
        "runs": runs,
        "workers": len({span.worker for span in made._spans}),
        "unfinished": summary["unfinished"],
        "evacuation_time": summary["variants"][0]["mean"]["value"],
        "seconds": split(whole, made._spans),
        "memory_bytes": None,  # not measured, as a study has many processes
    }
