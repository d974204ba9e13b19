"""What a worker does for some runs. It needs no file: the scene comes with the order."""

import functools
import pickle
import threading
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

from gpucrowd.engine.readings import Reading
from gpucrowd.ensembles.runner import make_way, own_device
from gpucrowd.ensembles.runner.clock import Span, clocked
from gpucrowd.ensembles.runner.jobs import Job, results_of
from gpucrowd.ensembles.runner.routes import navigation_of
from gpucrowd.ensembles.runner.station import Station, own_station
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
class Order:
    """One variant. Orders that are equal share their scene."""

    key: str
    max_time: float
    backend: str
    label: str = field(compare=False)
    document: dict[str, Any] = field(compare=False, repr=False)
    files: dict[str, bytes] = field(compare=False, repr=False)
    version: str = __version__


def run_on_a_worker(order: Order, seeds: tuple[int, ...]) -> Outcomes:
    if order.version != __version__:
        raise GpucrowdError(
            f"a worker has gpucrowd {__version__} and this machine {order.version}; "
            "install the same on both"
        )
    if station := own_station(order.backend):
        return run_on_a_gpu(station, order, seeds, make_way)
    return [run_on_the_cpu(order, seed) for seed in seeds]


def run_on_the_cpu(order: Order, seed: int) -> Record:
    def make() -> Simulation:
        scene = _scene(order)
        return Simulation(scene, backend="cpu", seed=seed, site=navigation_of(scene))

    with _ONE_RUN:
        simulation, spans = clocked(make)
        result = simulation.run()
    why = own_device(order.backend)[1]
    record = record_of(result, (f"running on the CPU: {why}",) * (order.backend == "auto"))
    return replace(record, spans=spans())


def run_on_a_gpu(
    station: Station, order: Order, seeds: tuple[int, ...], begun: Callable[[], object] = tuple
) -> Outcomes:
    """Many threads call this at once. See `Station.run` for `begun`."""
    with _ONE_SCENE:
        scene = _pickled(order)
    try:
        spans: list[Span] = []
        ended = station.run([Job(scene, seed) for seed in seeds], begun, spans.append)
        return [replace(record, spans=spans) for record in station.aside(_records, *ended)]
    except GpucrowdError as error:
        if len(seeds) == 1:
            return [error]
        outcomes: Outcomes = []
        for seed in seeds:  # one by one, to name the seed at fault
            outcomes += run_on_a_gpu(station, order, (seed,))
        return outcomes


def _records(setups: bytes, readings: list[Reading]) -> list[Record]:
    return [record_of(result) for result, _ in results_of(setups, readings)]


@functools.lru_cache(maxsize=2)  # variants run one after another
def _scene(order: Order) -> Scene:
    scene = build_scene(order.document, order.files, label=order.label)
    return with_settings(scene, max_time=order.max_time)


@functools.lru_cache(maxsize=16)
def _pickled(order: Order) -> bytes:
    return pickle.dumps(_scene(order))
