"""Frames that a run in a batch keeps on the device until it ends."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gpucrowd.engine.outcome import Frame
from gpucrowd.structs import filled


class Film(NamedTuple):
    """The frames of one run, by frame and then by person. A frame is taken before its step."""

    first: np.int32  # the step of the first frame
    every: np.int32  # steps; 0: no frames are taken
    seen: NDArray[np.uint8]  # 1: the person is on the plan
    x: NDArray[np.float32]
    y: NDArray[np.float32]
    vx: NDArray[np.float32]
    vy: NDArray[np.float32]
    floor: NDArray[np.int32]


def blank_film(steps: range, people: int) -> Film:
    every = np.int32(steps.step if steps else 0)
    return filled(Film, len(steps) * people, first=np.int32(steps.start), every=every)


def film_arrays(film: Film, steps: int, people: int) -> list[Any]:
    """The part of each array that a run has filled after `steps` steps."""
    frames = len(range(film.first, steps, film.every)) if film.every else 0
    return [array[: frames * people] for array in film[2:]]


def frames_of(arrays: Sequence[NDArray], people: int) -> Iterator[Frame]:
    """Yields the frames in copies of `film_arrays`."""
    for seen, *columns in zip(*(each.reshape(-1, max(people, 1)) for each in arrays), strict=True):
        person = np.flatnonzero(seen).astype(np.int32)
        yield Frame(person, *(each[person] for each in columns))
