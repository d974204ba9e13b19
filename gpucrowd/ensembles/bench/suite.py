"""Every case and job on every back end, each in a process of its own."""

import functools
import json
import operator
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from gpucrowd import limits
from gpucrowd.cuda.probe import choose_device, open_gpu
from gpucrowd.ensembles.bench.agreement import compare
from gpucrowd.ensembles.bench.case import Case, OpenDevice, load_kernels, measure
from gpucrowd.ensembles.bench.jobs import Job, time_run, time_study, warm_up
from gpucrowd.ensembles.bench.machine import describe_machine
from gpucrowd.ensembles.bench.plot import draw
from gpucrowd.ensembles.bench.table import table
from gpucrowd.ensembles.runner.cluster import WorkersDied, started
from gpucrowd.errors import GpucrowdError, InputError
from gpucrowd.results.recording.files import check_output, make_folder, replacing

VERSION = 1  # of the JSON
FILES = ("bench.json", "bench.txt", "bench.png")
RANGES = {
    "people": (500, limits.MAX_PEOPLE),  # a smaller hall would be empty too soon
    "density": (0.1, 6),
    "dt": (0.001, 0.2),
    "repeats": (1, 1000),
    "runs": (1, limits.MAX_RUNS),
}

Backends = Mapping[str, OpenDevice | None]
Results = dict[str, Any]


def find_backends(backend: str) -> tuple[Backends, list[str]]:
    """The back ends to measure, and notices for the user. "auto" stands for all that work."""
    device, why = choose_device(backend)
    if device is None:
        return {"cpu": None}, [f"CUDA is not measured: {why}"] * (backend == "auto")
    return {"cpu": None, "cuda": open_gpu} if backend == "auto" else {"cuda": open_gpu}, []


def bench(
    cases: Sequence[Case],
    backends: Backends,
    output: Path | None = None,
    progress: Callable[[int, int, str], object] = lambda *_: None,
    jobs: Sequence[Job] = (),
) -> Results:
    """Measures the cases and jobs on each back end.

    The files in the folder `output` are written after each one, so an interrupted run keeps its
    results.
    """
    for case in cases:
        _check(case)
    for job in jobs:
        if job.runs is not None:
            _check_range("runs", job.runs)
    if output is not None:
        make_folder(output)
        for name in FILES:
            check_output(output / name)
    open_device = backends.get("cuda")
    machine = describe_machine(open_device() if open_device else None)
    results: Results = {"version": VERSION, "machine": machine, "cases": [], "agreement": []}
    results["jobs"], total = [], len(cases) + len(jobs)
    for name, backend in backends.items():  # the compiler's memory must not count for a case
        progress(0, total, f"compiling for {name}")
        _in_fresh_process(_compile, backend)

    for number, case in enumerate(cases):
        traces = []
        for name, backend in backends.items():
            progress(number, total, f"{case.people:,} people at {case.density:g}/m², {name}")
            figures, trace = _in_fresh_process(measure, case, backend)
            results["cases"].append({"backend": name, **figures})
            traces.append(trace)
        if len(traces) > 1:
            crowd = {"people": case.people, "density": case.density}
            results["agreement"].append(crowd | compare(*traces))
        if output is not None:
            _write(results, output)
    for number, job in enumerate(jobs, len(cases)):
        for name, backend in backends.items():
            progress(number, total, f"the {job.name}, {name}")
            _in_fresh_process(warm_up, job, backend)
            if job.is_study:  # it starts workers of its own
                figures = time_study(job, name)
            else:
                figures = _in_fresh_process(time_run, job, backend)
            results["jobs"].append({"job": job.name, "backend": name, **figures})
            if output is not None:
                _write(results, output)
    progress(total, total, "done")
    return results


def _check(case: Case) -> None:
    for name, value in case._asdict().items():
        if value is not None:
            _check_range(name, value)
    where = f"--people {case.people} --density {case.density:g}"
    limits.check_limit(where, case.people / case.density, limits.MAX_AREA, "m² of walkable area")


def _check_range(name: str, value: float) -> None:
    low, high = RANGES[name]
    if not low <= value <= high:
        raise InputError(f"--{name} {value}: it must be from {low:,} to {high:,}")


def _write(results: Results, folder: Path) -> None:
    texts = (json.dumps(results, indent=2), table(results))
    contents = (*(f"{text}\n".encode() for text in texts), draw(results))
    for name, content in zip(FILES, contents, strict=True):
        with replacing(folder / name) as draft:
            draft.write_bytes(content)


def _compile(open_device: OpenDevice | None) -> None:
    load_kernels(open_device)


def _in_fresh_process(work: Callable[..., Any], *arguments: Any) -> Any:
    """Calls `work` on a worker that has done nothing else, and may use every core."""
    try:
        with started([{}]) as cluster:
            return next(cluster.map(operator.call, [functools.partial(work, *arguments)]))
    except WorkersDied:
        raise GpucrowdError(
            "the process that was measured ended early, perhaps for lack of memory; "
            "try fewer --people"
        ) from None
