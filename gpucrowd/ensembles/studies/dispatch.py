"""Splits a study's runs into tasks, and sends those to a GPU, local workers or a scheduler."""

import contextlib
import functools
from collections.abc import Callable, Generator, Mapping

from gpucrowd.engine.cpu.compiling import compile_ahead
from gpucrowd.ensembles.runner import own_device, visible_gpus, worker_settings
from gpucrowd.ensembles.runner.gpu_executor import MOST_SPARE_CORES
from gpucrowd.ensembles.runner.threads import threads_for_one_gpu
from gpucrowd.ensembles.studies.record import Record
from gpucrowd.ensembles.studies.task import VariantSpec, run_on_a_gpu, run_on_a_worker
from gpucrowd.errors import GpucrowdError
from gpucrowd.scene import Scene

# A task costs some milliseconds to send, which is more than a small run takes on a GPU. So a task
# for a GPU has several runs, up to these limits.
PEOPLE_IN_A_TASK, RUNS_IN_A_TASK = 10_000, 16
TASKS_AT_ONCE = 256  # on one GPU
_BYTES_IN_A_ROW = 10  # the fewest that a person takes in a CSV file


def make_runs(
    missing: Mapping[VariantSpec, list[int]],
    scenes: Mapping[VariantSpec, Scene],
    backend: str,
    workers: int | None,
    scheduler: str | None,
    tick: Callable[[int], object],
) -> Generator[tuple[VariantSpec, int, Record | GpucrowdError], None, None]:
    """Makes the `missing` runs, and yields (spec, seed, record or error) as each ends.

    Closing the iterator stops the workers. `tick` is called with the number of workers.
    """
    # Only new runs need Dask.
    from gpucrowd.ensembles.runner.cluster import connected, started

    gpus = visible_gpus(backend)[:workers] if scheduler is None else []
    if scheduler is None and not gpus:
        compile_ahead()  # here, as a worker cannot tell the user that it is compiling
    tasks = {
        spec: _split(seeds, scenes[spec] if gpus or backend == "cuda" else None)
        for spec, seeds in missing.items()
    }
    count = sum(map(len, tasks.values()))
    with contextlib.ExitStack() as stack:
        if len(gpus) == 1 and (device := own_device(backend)[0]):
            spare = min(count, MOST_SPARE_CORES if workers is None else workers - 1)
            threads, executor = stack.enter_context(
                threads_for_one_gpu(device, spare, TASKS_AT_ONCE)
            )
            ended = threads.run(functools.partial(run_on_a_gpu, executor), tasks, tick)
        else:
            cluster = stack.enter_context(
                connected(scheduler)
                if scheduler is not None
                else started(worker_settings(gpus, None if gpus else workers, count))
            )
            ended = cluster.run(run_on_a_worker, tasks, tick)
        for spec, seeds, outcomes in ended:
            if isinstance(outcomes, GpucrowdError):
                outcomes = [outcomes] * len(seeds)
            for seed, outcome in zip(seeds, outcomes, strict=True):
                yield spec, seed, outcome


def _split(seeds: list[int], on_a_gpu: Scene | None) -> list[tuple[int, ...]]:
    """Returns the seeds of each task: one on the CPU, and several of a small scene on a GPU."""
    size = 1
    if on_a_gpu:
        by_people = PEOPLE_IN_A_TASK // max(_people_in(on_a_gpu), 1)
        size = max(min(RUNS_IN_A_TASK, by_people, len(seeds) // MOST_SPARE_CORES), 1)
    return [tuple(seeds[at : at + size]) for at in range(0, len(seeds), size)]


def _people_in(scene: Scene) -> int:
    """Returns a rough count of the scene's people, without placing them."""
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
