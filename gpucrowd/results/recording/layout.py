"""The names and types that the run file's writer and reader share."""

from pathlib import Path

import numpy as np

from gpucrowd.errors import InputError

# Every string in the file has a fixed length. HDF5 keeps those of variable length in a heap that
# has no checksum, and can loop for ever in a damaged one.
FORMAT = np.bytes_("gpucrowd run")
VERSION = 5

# One row for each person in each frame. Velocities are stored in mm/s.
ROW_TYPES = {"person": "<i4", "x": "<f4", "y": "<f4", "vx": "<i2", "vy": "<i2", "floor": "<i2"}
MM_PER_M = np.float32(1000)

PERSON_RESULTS = ("exit", "exit_time", "entry_time", "waiting_time", "separation", "line_time")
LAST_SEEN = ("x", "y", "vx", "vy", "floor")
CELL_PLACES = ("floor", "x", "y")
CELL_RESULTS = ("peak", "congested_time")


def check_version(path: Path, found: int, known: int) -> None:
    if found > known:
        raise InputError(
            f"{path}: written by a newer gpucrowd, in version {found} of its format; "
            f"this one reads up to version {known}. Upgrade gpucrowd"
        )
