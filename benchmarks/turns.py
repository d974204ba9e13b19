"""Timing several things fairly on a machine whose speed drifts."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray


def in_turns(works: Sequence[Callable[[], float]], rounds: int, warm_up: bool = True) -> NDArray:
    """Calls the works in turn, and returns the seconds that they give, in shape (works, rounds).

    Every other round goes backwards, so that a drift favours none of them.
    """
    seconds = np.empty((len(works), warm_up + rounds))
    for number in range(warm_up + rounds):
        for index in range(len(works))[:: -1 if number % 2 else 1]:
            seconds[index, number] = works[index]()
    return seconds[:, int(warm_up) :]
