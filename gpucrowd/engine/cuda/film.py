"""The *film* of a run in a batch: the frames that it keeps on the GPU until it ends.

The host does not stop a batch to take frames, so the kernel in kernels/film.cu stores them.
"""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gpucrowd.engine.outcome import Frame
from gpucrowd.structs import filled


class Film(NamedTuple):
    """The frames of one run. Its arrays are by frame and then by person.

    A frame holds the state just before its step.
    """

    first: np.int32  # the step of the first frame
    every: np.int32  # steps between frames; 0: no frames are taken
    seen: NDArray[np.uint8]  # 1: the person is on the plan
    x: NDArray[np.float32]
    y: NDArray[np.float32]
    vx: NDArray[np.float32]
    vy: NDArray[np.float32]
    floor: NDArray[np.int32]


def blank_film(steps: range, people: int) -> Film:
    """A film with room for a frame before each of these steps."""
    every = np.int32(steps.step if steps else 0)
    return filled(Film, len(steps) * people, first=np.int32(steps.start), every=every)


def film_arrays(film: Film, steps: int, people: int) -> list[Any]:
    """The part of each array that a run has filled after `steps` steps."""
    frames = len(range(film.first, steps, film.every)) if film.every else 0
    return [array[: frames * people] for array in film[2:]]


def frames_of(arrays: Sequence[NDArray], people: int) -> Iterator[Frame]:
    """Yields each frame of a film, from the host's copies of its `film_arrays`."""
    for seen, *columns in zip(*(each.reshape(-1, max(people, 1)) for each in arrays), strict=True):
        person = np.flatnonzero(seen).astype(np.int32)
        yield Frame(person, *(each[person] for each in columns))
