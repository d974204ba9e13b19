"""The CRC-32 checksums of a run file's numbers. HDF5 has its own for the file's structure."""

import zlib
from collections.abc import Iterable, Mapping
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

SINCE_VERSION = 5

# A row for each dataset that a table covers.
_TABLE = np.dtype([("name", "S32"), ("checksum", "<u4")])
_PROGRESS = np.dtype(
    [
        ("frames", "<i8"),
        ("time", "<f8"),
        ("status", "S16"),
        ("rewriting", "<u4"),
        ("evacuated", "<u4"),
        ("checksum", "<u4"),
    ]
)


def checksum(arrays: Iterable[ArrayLike], start: int = 0) -> int:
    """The CRC-32 of the arrays' bytes, one after another. It goes on from the checksum `start`."""
    for array in arrays:
        start = zlib.crc32(np.ascontiguousarray(array).reshape(-1).view(np.uint8).data, start)
    return start


def frame_checksum(index: int, evacuated: int, arrays: Iterable[np.ndarray]) -> int:
    """The frame's number is included, so that neither another frame nor zeros can pass for it."""
    return checksum([np.array([index, evacuated], "<i8"), *arrays])


def checksum_table(datasets: Mapping[str, ArrayLike]) -> np.ndarray:
    return np.array([(name, checksum([values])) for name, values in datasets.items()], _TABLE)


class Progress(NamedTuple):
    """The record /progress: how much of the file is valid. It is written in one piece."""

    frames: int
    time: float  # of the results
    status: bytes
    rewriting: int = 0  # 1 while the results are being overwritten, when their checksums are void
    evacuated: int = 0  # the checksum of the first `frames` entries of /frames/evacuated

    def record(self) -> np.ndarray:
        """The stored form, which ends in a checksum of its other fields."""
        fields = np.array((*self, 0), _PROGRESS).tobytes()[: -_PROGRESS["checksum"].itemsize]
        return np.array((*self, zlib.crc32(fields)), _PROGRESS)

    @classmethod
    def of(cls, record: np.void) -> Self:
        """Read the stored record. Before version 5 it has only the first three fields."""
        return cls(*record.item()[: len(cls._fields)])
