"""What a worker does for one run. It needs no file: the scene comes with the order."""

import functools
import threading
from dataclasses import dataclass, field
from typing import Any

from gpucrowd.ensembles.runner import own_device
from gpucrowd.ensembles.studies.record import Record, record_of
from gpucrowd.errors import GpucrowdError
from gpucrowd.navigation import Navigation
from gpucrowd.scene import Scene, build_scene
from gpucrowd.simulation import Simulation
from gpucrowd.version import __version__

_ONE_RUN = threading.Lock()  # a run has the worker's GPU, or its numba threads, to itself


@dataclass(frozen=True)
class Order:
    """One variant. Orders that are equal share their scene and its routes."""

    key: str
    max_time: float
    backend: str
    label: str = field(compare=False)
    document: dict[str, Any] = field(compare=False, repr=False)
    files: dict[str, bytes] = field(compare=False, repr=False)
    version: str = __version__


def run_once(order: Order, seed: int) -> Record:
    if order.version != __version__:
        raise GpucrowdError(
            f"a worker has gpucrowd {__version__} and this machine {order.version}; "
            "install the same on both"
        )
    with _ONE_RUN:
        device, why = own_device(order.backend)
        scene, navigation = _prepared(order)
        simulation = Simulation(scene, backend=device or "cpu", seed=seed, navigation=navigation)
        result = simulation.run(max_time=order.max_time)
    fallback = device is None and order.backend == "auto"
    return record_of(result, (f"running on the CPU: {why}",) * fallback)


@functools.lru_cache(maxsize=2)  # variants run one after another, and routes can take gigabytes
def _prepared(order: Order) -> tuple[Scene, Navigation]:
    scene = build_scene(order.document, order.files, label=order.label)
    return scene, Navigation(scene)
