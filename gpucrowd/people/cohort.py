"""A cohort is the people of one crowd or source, while the population is being built."""

import zlib
from dataclasses import dataclass, field

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from gpucrowd.scene.crowds import Crowd
from gpucrowd.scene.spec import SourceSpec


@dataclass
class Cohort:
    """The consecutive rows of the population that belong to one crowd or source."""

    crowd: Crowd
    key: tuple[int, ...]  # (seed, 0 for a crowd or 1 for a source, its index among those)
    rows: slice  # of the population
    # For each person, the index in the cohort of their generated group's first member; -1 if alone.
    party: NDArray[np.int32] = field(init=False)

    def __post_init__(self) -> None:
        self.party = np.full(self.count, -1, np.int32)

    @property
    def count(self) -> int:
        return self.rows.stop - self.rows.start

    @property
    def is_source(self) -> bool:
        return isinstance(self.crowd.spec, SourceSpec)

    def random(self, purpose: str) -> Generator:
        """The cohort's random stream for one purpose, such as "position".

        Each purpose has its own stream, so drawing more for one does not shift another. Two
        variants of a scene on one seed therefore differ only in what was changed.
        """
        seed, *place = self.key
        key = (*place, zlib.crc32(purpose.encode()))
        return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=key))
