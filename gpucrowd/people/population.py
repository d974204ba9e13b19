"""Everyone in a run, as arrays. A person's index here is their number throughout the engine."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gpucrowd.scene.crowds import NEAREST, QUICKEST

__all__ = ["NEAREST", "QUICKEST", "Population", "Relations"]


@dataclass(frozen=True)
class Relations:
    """The ties between people, each with a strength λ in (0, 1]. Each pair has one row, a < b."""

    a: NDArray[np.int32]
    b: NDArray[np.int32]
    strength: NDArray[np.float32]


@dataclass(frozen=True)
class Population:
    """Arrays of shape (n,), except for `avoided`.

    Positions are in the plan's local coordinates, and lie inside the person's floor.
    """

    id: NDArray[np.generic]  # unique: int64 if every id is a plain whole number, else StringDType
    x: NDArray[np.float64]
    y: NDArray[np.float64]
    floor: NDArray[np.int32]
    speed: NDArray[np.float32]  # free speed on the level
    speed_up: NDArray[np.float32]  # on stairs, along the slope
    speed_down: NDArray[np.float32]
    radius: NDArray[np.float32]
    delay: NDArray[np.float32]  # when they set off, from the start of the run
    arrival: NDArray[np.float32]  # when they enter at (x, y); -1 if there from the start
    exit: NDArray[np.int32]  # an index into Plan.exits, NEAREST or QUICKEST
    # The number (from 0) of a group that a file or a source gives. People with -1 are grouped
    # later, by K-Medoids.
    group: NDArray[np.int32]
    crowd: NDArray[np.int32]  # an index into the scene's crowds, then its sources
    shortest: NDArray[np.bool_]  # they take the shortest way to their goal, whatever its queues
    avoid: NDArray[np.int32]  # a row of `avoided`
    # (lists, exits + doors + floors), with the columns in the order of Plan.exits, Plan.doors and
    # Plan.floors. The rows are distinct, and row 0 avoids nothing.
    avoided: NDArray[np.bool_]
    relations: Relations
    wheelchair: NDArray[np.bool_]  # they cannot take steps, or squeeze through a gap
    # When they break off their journey for the alarm, from the start of the run; inf with no alarm.
    response: NDArray[np.float32]

    def __len__(self) -> int:
        return len(self.id)
