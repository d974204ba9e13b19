"""What the engine hands out. Positions are local to the plan."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gpucrowd.engine.constants import CONGESTED_DENSITY, WAITING_SPEED

__all__ = ["CONGESTED_DENSITY", "WAITING_SPEED", "DensityMap", "Frame", "Outcome"]


class Frame(NamedTuple):
    """Everyone on the plan at one moment, in no particular order. Arrays of shape (m,).

    In a step people move in a straight line, so (x − vx s, y − vy s) is where they were s ≤ dt ago.
    """

    person: NDArray[np.int32]
    x: NDArray[np.float32]
    y: NDArray[np.float32]
    vx: NDArray[np.float32]
    vy: NDArray[np.float32]
    floor: NDArray[np.int32]


@dataclass(frozen=True)
class DensityMap:
    """The square cells that cover the floors. Arrays of shape (cells,)."""

    size: float
    floor: NDArray[np.int32]
    x: NDArray[np.float32]  # the cell's centre
    y: NDArray[np.float32]
    peak: NDArray[np.float32]  # people/m²
    congested_time: NDArray[np.float32]  # time above CONGESTED_DENSITY


@dataclass(frozen=True)
class Outcome:
    """The results so far. They need no frames. Arrays are indexed by person unless noted."""

    time: float  # simulated so far
    stalled: bool  # people are inside, and nobody is getting anywhere
    exit: NDArray[np.int32]  # the exit taken or, for those inside, aimed for
    exit_time: NDArray[np.float32]  # NaN while inside, or still to come from a source
    entry_time: NDArray[np.float32]  # 0, or when a source let them in; NaN while still to come
    waiting_time: NDArray[np.float32]  # after setting off; see WAITING_SPEED
    separation: NDArray[np.float32]  # the greatest distance from their group's centre
    line_time: NDArray[np.float32]  # (lines, n): the first crossing of each line; NaN if none
    density: DensityMap
    inside: Frame  # those still on the plan
    # How often each exit, each door and each floor was taken, in that order. Levels have 0.
    # Files of release 0.1.0 lack it.
    passages: NDArray[np.int32] | None = None
