"""`gpucrowd.verify`: chooses the cases, and runs each with its presets."""

import contextlib
import dataclasses
import inspect
import itertools
import math
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import numba
from shapely import box

from gpucrowd.cuda.device import Device
from gpucrowd.cuda.probe import choose_device
from gpucrowd.engine.cpu.compiling import compile_ahead
from gpucrowd.ensembles.runner import parallel_map, release_worker, visible_gpus
from gpucrowd.ensembles.runner.gpu_executor import own_executor
from gpucrowd.ensembles.runner.threads import threads_for_one_gpu
from gpucrowd.ensembles.validation.cases import (
    CASES,
    DESIGN_FLOWS,
    FITTED_FOR_DESIGN,
    SLOW,
    is_held,
)
from gpucrowd.ensembles.validation.context import Context, level_plan
from gpucrowd.ensembles.validation.findings import Findings, Row
from gpucrowd.ensembles.validation.recordings import (
    DRILL_FILE,
    GATE_FILE,
    Recordings,
    read_recordings,
)
from gpucrowd.ensembles.validation.verification import CaseReport, Trial, Verification
from gpucrowd.errors import InputError
from gpucrowd.model import PRESETS, Model
from gpucrowd.results.recording.files import PathLike, check_output, make_folder, replacing

SEEDS, QUICK_SEEDS, MAX_SEEDS = 5, 2, 1000
CASES_AT_ONCE = 32  # on a GPU, as the seeds of one case are far too few to fill it

_CASE_SLOTS = threading.Semaphore(CASES_AT_ONCE)


def verify(
    output: PathLike | None = None,
    *,
    quick: bool = False,
    only: str | Iterable[str] = (),
    seeds: int | None = None,
    backend: str | Device = "auto",
    model: Mapping[str, Any] | None = None,
    dt: float | None = None,
    data: PathLike | None = None,
    plots: PathLike | None = None,
    workers: int | None = 1,
    progress: Callable[[int, int, str], object] | None = None,
) -> Verification:
    """Run the experiments and guideline tests, and write the page `output` if one is given.

    Each case runs with `measured` and with `design`, unless `model`, which is merged into each
    scene's `[model]`, names a preset. `data` is the folder with the experiments' recordings, and
    `plots` one to save the plots in. The cases are spread over `workers` processes, and None takes
    every core. On CUDA one process feeds each GPU, and the others place people.
    `progress(done, total, name)` is called before each case is awaited, and at the end.
    """
    recordings = Recordings() if data is None else read_recordings(Path(data))
    names = _choose([only] if isinstance(only, str) else list(only), quick, recordings)
    seeds = (QUICK_SEEDS if quick else SEEDS) if seeds is None else seeds
    for name, count in (("seeds", seeds), ("workers", 1 if workers is None else workers)):
        if not isinstance(count, int) or not 1 <= count <= MAX_SEEDS:
            raise InputError(f"{name}: give a whole number from 1 to {MAX_SEEDS}, not {count!r}")
    if output is not None:
        check_output(
            output, [] if data is None else [Path(data, GATE_FILE), Path(data, DRILL_FILE)]
        )
    if plots is not None:
        make_folder(plots)
    device, _ = choose_device(backend)
    gpus = visible_gpus(backend) if device and isinstance(backend, str) else []
    context = Context(range(seeds), "cuda" if device else "cpu", dict(model or {}), dt, recordings)
    # Bad settings are refused here, so that they do not show as failed cases.
    sample = context.scene(level_plan(box(0, 0, 4, 4), {"door": [(4, 1), (4, 3)]}), [{"count": 1}])

    preset_was_chosen = "preset" in context.model
    reports, contexts = [], {name: _contexts(name, context) for name in names}
    jobs = [(name, each) for name in names for each in contexts[name]]
    with _trials(jobs, preset_was_chosen, device, gpus[:workers], workers) as running:
        for done, name in enumerate(names):
            if progress:
                progress(done, len(names), name)
            title, _, setup = (inspect.getdoc(CASES[name]) or name).partition("\n\n")
            trials = tuple(itertools.islice(running, len(contexts[name])))
            reports.append(CaseReport(name, title, " ".join(setup.split()), trials))
    if progress:
        progress(len(names), len(names), "done")
    presets = [context, *(each for _, each in jobs)]
    verification = Verification(
        cases=tuple(reports),
        backend="cuda" if device else "cpu",
        seeds=seeds,
        dt=sample.simulation.dt,
        models={each.preset: Model(**each.model).model_dump(mode="json") for each in presets},
        changes=dict(context.model),
        left_out=tuple(name for name in CASES if name not in names),
    )
    if output is not None or plots is not None:
        _write(verification, output, plots)
    return verification


def _write(verification: Verification, output: PathLike | None, plots: PathLike | None) -> None:
    """Writes the page to `output`, and each case's plot as NAME.png into the folder `plots`."""
    from gpucrowd.ensembles.validation import charts, page  # matplotlib is slow to import

    for case in verification.cases:
        if plots is not None and case.plots:
            with replacing(Path(plots, f"{case.name}.png")) as draft:
                draft.write_bytes(charts.png(case))
    if output is not None:
        with replacing(output) as draft:
            draft.write_bytes(page.verification_page(verification))


@contextlib.contextmanager
def _trials(
    jobs: list[tuple[str, Context]],
    preset_was_chosen: bool,
    device: Device | None,
    gpus: list[str],
    workers: int | None,
) -> Iterator[Iterator[Trial]]:
    """Yields an iterator over the jobs' trials, in order, while they are being run.

    A device that the caller has opened comes with no `gpus`. It cannot be sent to a worker, so it
    is used from this process.
    """
    names, contexts = zip(*jobs, strict=True)
    if device and min(len(gpus), len(jobs)) < 2:
        spare = len(jobs) if workers is None else workers - 1
        with threads_for_one_gpu(device, spare, CASES_AT_ONCE) as (threads, executor):
            here = [dataclasses.replace(each, backend=executor) for each in contexts]
            yield threads.map(run_case, names, here, itertools.repeat(preset_was_chosen))
    else:
        if not device:
            compile_ahead()  # here, as a worker cannot tell the user that it is compiling
        count = len(gpus) or workers or numba.get_num_threads()
        with parallel_map(min(count, len(jobs)), gpus) as each:
            yield each(_run_on_a_worker, names, contexts, itertools.repeat(preset_was_chosen))


def _run_on_a_worker(name: str, context: Context, preset_was_chosen: bool) -> Trial:
    if context.backend == "cpu":
        return run_case(name, context, preset_was_chosen)
    with _CASE_SLOTS:
        release_worker()
        here = dataclasses.replace(context, backend=own_executor("cuda") or "cuda")
        return run_case(name, here, preset_was_chosen)


def _choose(only: list[str], quick: bool, recordings: Recordings) -> list[str]:
    for name in only:
        if name not in CASES:
            raise InputError(f"there is no case {name!r}. The cases are {', '.join(CASES)}")
        if name == "office_drill" and recordings.drill is None:
            raise InputError(f"{name}: give --data with a folder that holds {DRILL_FILE}")
    if only:
        return [name for name in CASES if name in only]
    left_out = (SLOW if quick else set()) | (
        {"office_drill"} if recordings.drill is None else set()
    )
    return [name for name in CASES if name not in left_out]


def _contexts(name: str, context: Context) -> list[Context]:
    """Returns a context for each preset that the case is run with.

    Where `design` runs beside another preset, it keeps its own values of the parameters that it
    sets, whatever the caller has changed.
    """
    if context.preset == "design" or ("preset" in context.model and name not in DESIGN_FLOWS):
        return [context]
    kept = {key: value for key, value in context.model.items() if key not in PRESETS["design"]}
    return [context, dataclasses.replace(context, model=kept | {"preset": "design"})]


def run_case(name: str, context: Context, preset_was_chosen: bool = False) -> Trial:
    """Runs one trial, and marks which of its rows are held to their bounds and which are fitted.

    A preset that the caller has asked for by name is held to every case but the DESIGN_FLOWS.
    """
    clock = time.process_time if context.backend == "cpu" else time.thread_time
    began, preset = clock(), context.preset
    try:
        findings = CASES[name](context)
    except InputError as error:  # the model's bodies do not fit the set-up
        findings = Findings([Row("could not be set up", math.nan)], notes=[str(error)])

    held = is_held(name, preset) or (preset_was_chosen and name not in DESIGN_FLOWS)

    def marked(row: Row) -> Row:
        fitted = {
            "measured": row.fitted and name not in DESIGN_FLOWS,
            "design": row.bounded and name in FITTED_FOR_DESIGN,
        }
        return dataclasses.replace(row, fitted=fitted.get(preset, False), held=held)

    findings = findings._replace(rows=[marked(row) for row in findings.rows])
    return Trial(preset, findings, clock() - began)
