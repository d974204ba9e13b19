"""Choosing the cases and running them."""

import inspect
import itertools
import math
import time
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

from shapely import box

from gpucrowd.cuda.device import Device
from gpucrowd.cuda.probe import choose_device
from gpucrowd.ensembles.validation.cases import CASES, SLOW
from gpucrowd.ensembles.validation.context import Context, level_plan
from gpucrowd.ensembles.validation.findings import Findings, Row
from gpucrowd.ensembles.validation.recordings import GATE_FILE, Recordings, read_recordings
from gpucrowd.ensembles.validation.verification import CaseReport, Verification
from gpucrowd.ensembles.validation.workers import parallel_map
from gpucrowd.errors import InputError
from gpucrowd.results.recording.files import PathLike, check_output, make_folder

SEEDS, QUICK_SEEDS, MAX_SEEDS = 5, 2, 1000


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
    workers: int = 1,
    progress: Callable[[int, int, str], object] | None = None,
) -> Verification:
    """Run the experiments and guideline tests, and write the page `output` if one is given.

    `model` is merged into each scene's `[model]`. `data` is the folder with the gate experiment's
    recording, and `plots` one to save the plots in. More than one worker starts processes, so a
    script then needs an `if __name__ == "__main__"` guard. `progress(done, total, name)` is called
    before each case is awaited, and at the end.
    """
    names = _choose([only] if isinstance(only, str) else list(only), quick)
    seeds = (QUICK_SEEDS if quick else SEEDS) if seeds is None else seeds
    for name, count in (("seeds", seeds), ("workers", workers)):
        if not isinstance(count, int) or not 1 <= count <= MAX_SEEDS:
            raise InputError(f"{name}: give a whole number from 1 to {MAX_SEEDS}, not {count!r}")
    if output is not None:
        check_output(output, [] if data is None else [Path(data, GATE_FILE)])
    if plots is not None:
        make_folder(plots)
    device, _ = choose_device(backend)
    recordings = Recordings(None, {}) if data is None else read_recordings(Path(data))
    context = Context(range(seeds), device or "cpu", dict(model or {}), dt, recordings)
    # Bad settings are refused here, so that they do not show as failed cases.
    sample = context.scene(level_plan(box(0, 0, 4, 4), {"door": [(4, 1), (4, 3)]}), [{"count": 1}])

    reports = []
    with parallel_map(1 if device else min(workers, len(names))) as each:
        running = each(_run, names, itertools.repeat(context))
        for done, name in enumerate(names):
            if progress:
                progress(done, len(names), name)
            reports.append(next(running))
    if progress:
        progress(len(names), len(names), "done")
    verification = Verification(
        cases=tuple(reports),
        backend="cuda" if device else "cpu",
        seeds=seeds,
        dt=sample.simulation.dt,
        model=sample.model.model_dump(mode="json"),
        changes=dict(context.model),
        left_out=tuple(name for name in CASES if name not in names),
    )
    if output is not None or plots is not None:
        from gpucrowd.ensembles.validation import page  # it imports matplotlib

        page.write(verification, output, plots)
    return verification


def _choose(only: list[str], quick: bool) -> list[str]:
    for name in only:
        if name not in CASES:
            raise InputError(f"there is no case {name!r}. The cases are {', '.join(CASES)}")
    if only:
        return [name for name in CASES if name in only]
    return [name for name in CASES if not (quick and name in SLOW)]


def _run(name: str, context: Context) -> CaseReport:
    began = time.process_time()
    try:
        findings = CASES[name](context)
    except InputError as error:  # the model's bodies do not fit the set-up
        findings = Findings([Row("could not be set up", math.nan)], notes=[str(error)])
    title, _, setup = (inspect.getdoc(CASES[name]) or name).partition("\n\n")
    return CaseReport(name, title, " ".join(setup.split()), findings, time.process_time() - began)
