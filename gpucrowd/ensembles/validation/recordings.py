"""Reads the experiments' own data, from the folder that `verify --data` names."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gpucrowd.errors import InputError
from gpucrowd.scene import load_scene

GATE_FILE = Path("trajectories", "040_c_56_h-.txt")
GATE_PEOPLE = 75
COUNTERFLOW_FOLDER = Path("trajectories", "counterflow")
COUNTERFLOW_FPS = 16
COUNTERFLOW_WIDTH = 3.6  # m
DRILL_FILE = Path("helsinki_drill.toml")


class Arrivals(NamedTuple):
    """The people of one run of counterflow, as they first appear."""

    time: NDArray[np.float64]
    x: NDArray[np.float64]
    y: NDArray[np.float64]
    leaves_east: NDArray[np.bool_]


class Recordings(NamedTuple):
    gate_starts: NDArray[np.float64] | None = None  # (75, 2)
    arrivals: Mapping[str, Arrivals] = {}  # by the file's stem, such as "bo-360-050-050"
    drill: dict[str, Any] | None = None  # the content of its scene file


def read_recordings(folder: Path) -> Recordings:
    """Reads the folder. The gate's recording is required, and the others are optional."""
    if not (folder / GATE_FILE).is_file():
        raise InputError(f"{folder}: this folder holds no readable {GATE_FILE}")
    _, frame, x, y = read_trajectories(folder / GATE_FILE)
    starts = np.column_stack([x, y])[frame == 0]
    if len(starts) != GATE_PEOPLE:
        raise InputError(
            f"{folder / GATE_FILE}: frame 0 holds {len(starts)} people, not {GATE_PEOPLE}"
        )
    runs = sorted((folder / COUNTERFLOW_FOLDER).glob("bo*-360-*.txt"))
    drill = load_scene(folder / DRILL_FILE).document if (folder / DRILL_FILE).exists() else None
    return Recordings(starts, {path.stem: _arrivals(path) for path in runs}, drill)


def read_trajectories(path: Path) -> NDArray[np.float64]:
    """Returns id, frame, x and y in shape (4, n), sorted by id and then by frame."""
    try:
        columns = np.loadtxt(path, usecols=range(4), ndmin=2, encoding="utf-8-sig").T
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except ValueError as error:
        raise InputError(f"{path}: the columns must be id, frame, x and y: {error}") from None
    return columns[:, np.lexsort(columns[1::-1])]


def _arrivals(path: Path) -> Arrivals:
    """Reads when and where each person of a counterflow run appears. The file is in centimetres."""
    person, frame, x, y = read_trajectories(path)
    if not len(person):
        raise InputError(f"{path}: it holds no trajectory")
    first = np.unique(person, return_index=True)[1]
    last = np.append(first[1:], len(person)) - 1
    time = (frame[first] - frame.min()) / COUNTERFLOW_FPS
    return Arrivals(time, x[first] / 100, y[first] / 100, x[last] / 100 > COUNTERFLOW_WIDTH / 2)
