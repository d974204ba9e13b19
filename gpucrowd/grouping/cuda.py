"""The PAM kernels of kernels/medoids.cu. The state stays on the device; only moves cross over."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpucrowd.cuda.device import Device
from gpucrowd.cuda.source import CudaSource
from gpucrowd.grouping import search
from gpucrowd.grouping.affinity import ONE, Graph

THREADS = 128

_INTS = ["NOBODY", "PERSON_BITS", "BEST_GAIN", "LEAST_LOSS", "MOVE_COUNT"]
_LONGS = ["UNBOUNDED", "PERSON_MASK", "MERIT_MASK", "SWAP_TICKET", "SCRAMBLE", "UNSCRAMBLE"]
MEDOIDS = CudaSource(
    files=("medoids.cu",),
    records=(Graph, search.State),
    constants={"ONE": ONE}
    | {name: getattr(search, name) for name in _INTS}
    | {name: np.int64(getattr(search, name)) for name in _LONGS},
)


class CudaSearch:
    def __init__(self, graph: Graph, device: Device) -> None:
        self._device, self._kernels = device, device.compile(MEDOIDS)
        self._n = len(graph.x)
        self._graph = device.upload_record(graph)
        self._state: Any = search.blank_state(self._n, device.zeros)
        self._toggled = device.empty(self._n, np.int32)
        self._launch("begin", self._n)

    def toggle(self, people: NDArray[np.int32]) -> None:
        self._device.write(self._toggled, people)
        self._launch("toggle", len(people), self._toggled)
        self._launch("assign", self._n)
        self._launch("announce", self._n)

    def propose(self, price: int) -> NDArray[np.int64]:
        self._launch("score", self._n)
        self._launch("claim", self._n, price)
        self._launch("guard", self._n)
        self._launch("collect", self._n)
        count = self._device.download(self._state.totals)[search.MOVE_COUNT]
        return self._device.download(self._state.moves, count)

    def nearest(self) -> NDArray[np.int32]:
        return self._device.download(self._state.nearest)

    def _launch(self, name: str, count: int, *more: Any) -> None:
        kernel, blocks = self._kernels[name], -(-count // THREADS)
        self._device.launch(kernel, blocks, THREADS, self._graph, self._state, count, *more)
