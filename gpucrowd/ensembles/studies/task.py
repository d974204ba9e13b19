"""The task of a study's worker: making some runs of one variant, and recording them."""

import functools
import pickle
import threading
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

from gpucrowd.engine.readout import Readout
from gpucrowd.ensembles.runner import own_device, release_worker
from gpucrowd.ensembles.runner.gpu_executor import GpuExecutor, own_executor
from gpucrowd.ensembles.runner.navigation_cache import navigation_of
from gpucrowd.ensembles.runner.preparation import RunRequest, results_of
from gpucrowd.ensembles.runner.profiling import TimeSpan, profiled
from gpucrowd.ensembles.studies.record import Record, record_of
from gpucrowd.errors import GpucrowdError
from gpucrowd.scene import Scene, build_scene
from gpucrowd.settings import with_settings
from gpucrowd.simulation import Simulation
from gpucrowd.version import __version__

Outcomes = list[Record | GpucrowdError]  # for each seed

_ONE_RUN = threading.Lock()  # a run on the CPU has the worker's numba threads to itself
_ONE_SCENE = threading.Lock()  # the tasks of a variant begin together, and one builds its scene


@dataclass(frozen=True)
class VariantSpec:
    """All that a worker needs to build one variant's scene, so that it reads no file.

    Specs that compare equal share one cached scene.
    """

    key: str
    max_time: float
    backend: str
    label: str = field(compare=False)
    document: dict[str, Any] = field(compare=False, repr=False)
    files: dict[str, bytes] = field(compare=False, repr=False)
    version: str = __version__


def run_on_a_worker(spec: VariantSpec, seeds: tuple[int, ...]) -> Outcomes:
    if spec.version != __version__:
        raise GpucrowdError(
            f"a worker has gpucrowd {__version__} and this machine {spec.version}; "
            "install the same on both"
        )
    if executor := own_executor(spec.backend):
        return run_on_a_gpu(executor, spec, seeds, release_worker)
    return [run_on_the_cpu(spec, seed) for seed in seeds]


def run_on_the_cpu(spec: VariantSpec, seed: int) -> Record:
    def make() -> Simulation:
        scene = _scene(spec)
        return Simulation(scene, backend="cpu", seed=seed, site=navigation_of(scene))

    with _ONE_RUN:
        simulation, spans = profiled(make)
        result = simulation.run()
    why = own_device(spec.backend)[1]
    record = record_of(result, (f"running on the CPU: {why}",) * (spec.backend == "auto"))
    return replace(record, spans=spans())


def run_on_a_gpu(
    executor: GpuExecutor,
    spec: VariantSpec,
    seeds: tuple[int, ...],
    on_start: Callable[[], object] = tuple,
) -> Outcomes:
    """Makes these runs on the executor's GPU. Many threads call this at once.

    `on_start` is passed to `GpuExecutor.run`.
    """
    with _ONE_SCENE:
        scene = _pickled(spec)
    try:
        spans: list[TimeSpan] = []
        ended = executor.run([RunRequest(scene, seed) for seed in seeds], on_start, spans.append)
        return [replace(record, spans=spans) for record in executor.on_spare_core(_records, *ended)]
    except GpucrowdError as error:
        if len(seeds) == 1:
            return [error]
        outcomes: Outcomes = []
        for seed in seeds:  # one by one, to name the seed at fault
            outcomes += run_on_a_gpu(executor, spec, (seed,))
        return outcomes


def _records(setups: bytes, readouts: list[Readout]) -> list[Record]:
    return [record_of(result) for result, _ in results_of(setups, readouts)]


@functools.lru_cache(maxsize=2)  # variants run one after another
def _scene(spec: VariantSpec) -> Scene:
    scene = build_scene(spec.document, spec.files, label=spec.label)
    return with_settings(scene, max_time=spec.max_time)


@functools.lru_cache(maxsize=16)
def _pickled(spec: VariantSpec) -> bytes:
    return pickle.dumps(_scene(spec))
