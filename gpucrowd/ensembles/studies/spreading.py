"""Where a study's runs are made, and how many go into one task."""

import contextlib
import functools
from collections.abc import Callable, Generator, Mapping

from gpucrowd.engine.cpu.compiling import compile_ahead
from gpucrowd.ensembles.runner import own_device, visible_gpus, worker_settings
from gpucrowd.ensembles.runner.station import MOST_SPARE_CORES
from gpucrowd.ensembles.runner.threads import around_one_gpu
from gpucrowd.ensembles.studies.record import Record
from gpucrowd.ensembles.studies.task import Order, run_on_a_gpu, run_on_a_worker
from gpucrowd.errors import GpucrowdError
from gpucrowd.scene import Scene

# A task costs some milliseconds to send, which is more than a small run takes on a GPU.
PEOPLE_IN_A_TASK, RUNS_IN_A_TASK = 10_000, 16
TASKS_AT_ONCE = 256  # on one GPU
_BYTES_IN_A_ROW = 10  # of a file of people, at the least


def make_runs(
    missing: Mapping[Order, list[int]],
    scenes: Mapping[Order, Scene],
    backend: str,
    workers: int | None,
    scheduler: str | None,
    tick: Callable[[int], object],
) -> Generator[tuple[Order, int, Record | GpucrowdError], None, None]:
    """The runs of these seeds, as they end. Closing the iterator stops the workers."""
    # Only new runs need Dask.
    from gpucrowd.ensembles.runner.cluster import connected, started

    gpus = visible_gpus(backend)[:workers] if scheduler is None else []
    if scheduler is None and not gpus:
        compile_ahead()  # the workers would not say that they compile
    tasks = {
        order: _split(seeds, scenes[order] if gpus or backend == "cuda" else None)
        for order, seeds in missing.items()
    }
    count = sum(map(len, tasks.values()))
    with contextlib.ExitStack() as stack:
        if len(gpus) == 1 and (device := own_device(backend)[0]):
            spare = min(count, MOST_SPARE_CORES if workers is None else workers - 1)
            threads, station = stack.enter_context(around_one_gpu(device, spare, TASKS_AT_ONCE))
            ended = threads.run(functools.partial(run_on_a_gpu, station), tasks, tick)
        else:
            cluster = stack.enter_context(
                connected(scheduler)
                if scheduler is not None
                else started(worker_settings(gpus, None if gpus else workers, count))
            )
            ended = cluster.run(run_on_a_worker, tasks, tick)
        for order, seeds, outcomes in ended:
            if isinstance(outcomes, GpucrowdError):
                outcomes = [outcomes] * len(seeds)
            for seed, outcome in zip(seeds, outcomes, strict=True):
                yield order, seed, outcome


def _split(seeds: list[int], on_a_gpu: Scene | None) -> list[tuple[int, ...]]:
    size = 1
    if on_a_gpu:
        by_people = PEOPLE_IN_A_TASK // max(_people_in(on_a_gpu), 1)
        size = max(min(RUNS_IN_A_TASK, by_people, len(seeds) // MOST_SPARE_CORES), 1)
    return [tuple(seeds[at : at + size]) for at in range(0, len(seeds), size)]


def _people_in(scene: Scene) -> int:
    """A rough count, before anybody is placed."""
    count = float(sum(source.spec.count for source in scene.sources))
    for crowd in scene.crowds:
        rows = crowd.spec.people
        if isinstance(rows, str):
            count += len(scene.files[rows]) / _BYTES_IN_A_ROW
        elif rows is not None:
            count += max(map(len, rows.values()), default=0)
        else:
            count += crowd.spec.count or (crowd.spec.density or 0) * crowd.area.area
    return round(count)
