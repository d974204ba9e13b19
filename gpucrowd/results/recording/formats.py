"""Trajectories in the formats of PedPy and JuPedSim, and as CSV. One frame is held at a time."""

import contextlib
import itertools
import os
import sqlite3
import zlib
from collections.abc import Callable
from pathlib import Path

import h5py
import numpy as np
from numpy.typing import NDArray

from gpucrowd.results.recording.files import make_room
from gpucrowd.results.recording.selection import Selection
from gpucrowd.results.recording.tables import DECIMALS, write_csv

_PEDPY_ROW = np.dtype(
    [("id", "<i8"), ("frame", "<i8"), ("x", "<f8"), ("y", "<f8"), ("z", "<f8"), ("group", "<i4")]
)
_PEDPY_CHUNK = 4096
_JUPEDSIM_TABLES = """
PRAGMA journal_mode = OFF;
CREATE TABLE trajectory_data (
    frame INTEGER NOT NULL, id INTEGER NOT NULL,
    pos_x REAL NOT NULL, pos_y REAL NOT NULL, ori_x REAL NOT NULL, ori_y REAL NOT NULL);
CREATE INDEX frame_id_idx ON trajectory_data (frame, id);
CREATE TABLE metadata (key TEXT NOT NULL PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE geometry (hash INTEGER NOT NULL PRIMARY KEY, wkt TEXT NOT NULL);
CREATE TABLE frame_data (frame INTEGER NOT NULL, geometry_hash INTEGER NOT NULL);
"""


def id_numbers(ids: NDArray[np.generic]) -> NDArray[np.generic]:
    """The ids if they are whole numbers; else 1, 2, ... in person order."""
    return ids if ids.dtype.kind == "i" else np.arange(1, len(ids) + 1)


def _write_pedpy(path: Path, selection: Selection) -> None:
    numbers, wkt = id_numbers(selection.run.people.id), selection.area.wkt
    with path.open("wb") as empty:
        make_room(path, empty.fileno(), 0, len(wkt))
    with h5py.File(path, "w", rdcc_nbytes=0) as file:
        file.attrs["wkt_geometry"] = wkt
        table = file.create_dataset(
            "trajectory",
            (0,),
            _PEDPY_ROW,
            maxshape=(None,),
            chunks=(_PEDPY_CHUNK,),
            fill_time="never",
        )
        table.attrs["fps"] = selection.fps
        for frame, state in selection.states():
            rows = np.empty(len(state), _PEDPY_ROW)
            rows["id"], rows["frame"], rows["group"] = numbers[state.person], frame, state.group
            rows["x"], rows["y"], rows["z"] = state.x, state.y, state.z
            growth = (len(rows) + _PEDPY_CHUNK) * _PEDPY_ROW.itemsize
            make_room(path, file.id.get_vfd_handle(), file.id.get_filesize(), growth)
            table.resize((len(table) + len(rows),))
            table[-len(rows) :] = rows
        os.ftruncate(file.id.get_vfd_handle(), file.id.get_filesize())


def _write_txt(path: Path, selection: Selection) -> None:
    numbers = id_numbers(selection.run.people.id)
    with path.open("w", encoding="ascii") as file:
        # No free text here: PedPy reads a unit out of any comment.
        file.write(f"# framerate: {selection.fps:.17g} fps\n# id frame x/m y/m z/m\n")
        for frame, state in selection.states():
            row = f"%d {frame}" + f" %.{DECIMALS}f" * 3 + "\n"
            columns = (numbers[state.person], state.x, state.y, state.z)
            file.writelines(row % each for each in zip(*(c.tolist() for c in columns), strict=True))


def _write_jupedsim(path: Path, selection: Selection) -> None:
    """The frames are numbered from 0, wherever the selection starts, as JuPedSim expects."""
    first = selection.frames.start // selection.frames.step
    numbers, wkt = id_numbers(selection.run.people.id), selection.area.wkt
    key = zlib.crc32(wkt.encode())
    bounds = dict(zip(("xmin", "ymin", "xmax", "ymax"), selection.area.bounds, strict=True))
    metadata = {"version": 2, "fps": selection.fps, "start_time": selection.start_time, **bounds}
    heading = np.zeros(len(numbers))  # a person who stands still keeps their last heading
    try:
        with contextlib.closing(sqlite3.connect(path)) as base:
            base.executescript(_JUPEDSIM_TABLES)
            base.executemany("INSERT INTO metadata VALUES (?, ?)", metadata.items())
            base.execute("INSERT INTO geometry VALUES (?, ?)", (key, wkt))
            frames = ((number, key) for number in range(len(selection.frames)))
            base.executemany("INSERT INTO frame_data VALUES (?, ?)", frames)
            for frame, state in selection.states():
                moving = (state.vx != 0) | (state.vy != 0)
                heading[state.person[moving]] = np.arctan2(state.vy, state.vx)[moving]
                angle = heading[state.person]
                columns = (numbers[state.person], state.x, state.y, np.cos(angle), np.sin(angle))
                rows = zip(
                    itertools.repeat(frame - first), *(column.tolist() for column in columns)
                )
                base.executemany("INSERT INTO trajectory_data VALUES (?, ?, ?, ?, ?, ?)", rows)
            base.commit()
    except sqlite3.OperationalError as error:
        raise OSError(str(error)) from error


def _write_csv(path: Path, selection: Selection) -> None:
    blocks = (
        {
            "id": state.id,
            "frame": np.full(len(state), frame),
            "time": np.full(len(state), state.time),
            **{key: getattr(state, key) for key in ("x", "y", "z", "vx", "vy", "level", "group")},
        }
        for frame, state in selection.states()
    )
    write_csv(path, blocks)


WRITERS: dict[str, Callable[[Path, Selection], None]] = {
    "pedpy": _write_pedpy,
    "txt": _write_txt,
    "jupedsim": _write_jupedsim,
    "csv": _write_csv,
}
