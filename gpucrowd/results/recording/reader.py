"""Reading a run file: finished, interrupted, or still being written."""

import contextlib
import dataclasses
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Self, get_args

import h5py
import numpy as np
from numpy.typing import NDArray
from shapely.errors import ShapelyError

from gpucrowd.engine.outcome import NO_CARS, DensityMap, Events, Frame, Outcome, Usage, Waits
from gpucrowd.errors import InputError
from gpucrowd.results.recording import layout
from gpucrowd.results.recording.files import PathLike, is_claimed
from gpucrowd.results.recording.result import Result, Status
from gpucrowd.results.recording.setup import read_setup
from gpucrowd.results.recording.state import State, state_of

_DAMAGED = "the run file is cut short or damaged"
_SUPERBLOCK = struct.Struct("<8sB2xB16xQ")  # HDF5's: signature, version, flags, length
_SWMR_WRITER = 0b100
_FRAME_KEYS = (*layout.ROW_TYPES, "end", "evacuated")


def open_run(path: PathLike) -> "Run":
    """Open a run file. Close it, or use it in a `with` block."""
    return Run(Path(path))


class Run:
    """A recorded run, as it was when opened or last refreshed. Frame i is at time i / fps."""

    status: Status
    evacuated: NDArray[np.int32]  # (frames,): how many are out at each frame

    def __init__(self, path: Path) -> None:
        self.path = path
        with contextlib.ExitStack() as undo:
            self._file = undo.enter_context(_open(path))
            with self._reading():
                if not np.array_equal(self._file.attrs.get("format", ""), layout.FORMAT):
                    raise InputError(f"{path}: this HDF5 file is not a gpucrowd run file")
                layout.check_version(path, int(self._file.attrs["version"]), layout.VERSION)
                self.setup = read_setup(self._file)
                keys = (*_FRAME_KEYS, "cars") if self.setup.plan.lifts else _FRAME_KEYS
                self._names = {key: f"frames/{key}" for key in keys} | {"progress": "progress"}
                # HDF5 gives wrong rows after it has refreshed a dataset that is open twice, as
                # in two Runs of one file. So only those that are never refreshed are kept open.
                kept = {} if self._file.swmr_mode else self._names
                self._kept = {key: self._file[name] for key, name in kept.items()}
            self.refresh()
            undo.pop_all()
        setup = self.setup
        self.name, self.plan, self.fps = setup.name, setup.plan, setup.fps
        self.people, self.groups = setup.people, setup.groups
        self.notices, self.versions = setup.notices, setup.versions

    def __repr__(self) -> str:
        return f"<Run {self.name!r} in {self.path}: {self.status}, {self.frame_count} frames>"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._file.close()

    @property
    def frame_count(self) -> int:
        return len(self.evacuated)

    @property
    def times(self) -> NDArray[np.float64]:
        return np.arange(self.frame_count) / (self.fps or 1.0)

    def refresh(self) -> None:
        """Take in what the writer has published since. Do this while `status` is "running"."""
        alive = is_claimed(self.path)  # asked first: a writer lets go after its last word
        with self._reading():
            frames, self._time, status = self._refreshed("progress")[()].item()
            for key in self._names.keys() - {"progress"}:
                self._refreshed(key)
            self._starts = np.append(0, self._dataset("end")[:frames])
            self.evacuated = self._dataset("evacuated")[:frames]
        self._settled = status != b"running"
        self.status = status.decode() if self._settled or alive else "interrupted"
        with self._reading():
            if not self._adds_up():
                raise InputError(f"{self.path}: {_DAMAGED}")

    def frame(self, index: int) -> Frame:
        """As the engine holds it: local to the plan, in no particular order."""
        rows = self.stored_rows(index)
        velocity = {key: rows[key] / layout.MM_PER_M for key in ("vx", "vy")}
        rows |= velocity | {"floor": rows["floor"].astype(np.int32)}
        return Frame(**rows, cars=self.stored_cars(index))

    def state(self, index: int) -> State:
        """A frame in person order, with the user's ids and coordinates."""
        frame = self.frame(index)
        return state_of(frame, index % self.frame_count / self.fps, self.setup)

    def stored_rows(self, index: int) -> dict[str, Any]:
        if not -self.frame_count <= index < self.frame_count:
            raise IndexError(f"{self.path}: no frame {index}; there are {self.frame_count}")
        index %= self.frame_count
        start, end = self._starts[index : index + 2].tolist()
        with self._reading():
            rows = {key: self._dataset(key)[start:end] for key in layout.ROW_TYPES}
        for key, count in (("person", len(self.people)), ("floor", len(self.plan.floors))):
            if len(rows[key]) != end - start or ((rows[key] < 0) | (rows[key] >= count)).any():
                raise InputError(f"{self.path}: {_DAMAGED}")
        return rows

    def stored_cars(self, index: int) -> NDArray[np.float32]:
        if not (lifts := len(self.plan.lifts)):
            return NO_CARS
        start = index % self.frame_count * lifts
        with self._reading():
            return self._dataset("cars")[start : start + lifts].reshape(lifts)

    def result(self) -> Result:
        """Of a run that is going on or was killed: as last published, a few seconds behind."""
        if self.status == "running":
            self.refresh()
        with self._reading():
            people = self._columns("outcome", layout.PERSON_RESULTS + layout.LAST_SEEN)
            if "passages" in self._file["outcome"]:
                people |= self._columns("outcome", ("passages",))
            people |= {"usage": self._part("usage", Usage), "waits": self._part("waits", Waits)}
            density = self._density()
            cars = self._file["outcome/cars"][()] if self.plan.lifts else NO_CARS
            events = self._events()
        if not self._settled:  # the arrays may be ahead of /progress, or half rewritten
            for key in ("exit_time", "entry_time", "line_time"):
                people[key][people[key] > np.float32(self._time)] = np.nan
            if events:
                events.shelter_time[events.shelter_time > np.float32(self._time)] = np.nan
        on_plan = np.isfinite(people["entry_time"]) & np.isnan(people["exit_time"])
        inside = Frame(
            person=np.flatnonzero(on_plan).astype(np.int32),
            **{key: people.pop(key)[on_plan] for key in layout.LAST_SEEN},
            cars=cars,
        )
        stalled = self.status == "stalled"
        outcome = Outcome(
            self._time, stalled, **people, density=density, inside=inside, events=events
        )
        return Result(self.setup, outcome, self.status)

    def _events(self) -> Events | None:
        plan = self.setup.plan
        if "events" in self._file or plan.refuges or plan.service_points or plan.places:
            return Events(**self._columns("events", _keys(Events)))
        return None

    def _part(self, group: str, kind: type) -> Any:
        return kind(**self._columns(group, _keys(kind))) if group in self._file else None

    def _density(self) -> DensityMap:
        cells = self._columns("density", layout.CELL_PLACES + layout.CELL_RESULTS)
        attributes = self._file["density"].attrs
        if "radius" in attributes:
            cells |= self._columns("density", ("area",)) | {"radius": float(attributes["radius"])}
        return DensityMap(size=float(attributes["size"]), **cells)

    def _adds_up(self) -> bool:
        """A copy that was broken off may have its full length, and end in zeros."""
        return (
            self.status in get_args(Status)
            and all((np.diff(counts) >= 0).all() for counts in (self._starts, self.evacuated))
            and not (self._settled and self._starts[-1] != len(self._dataset("person")))
            and not (self.status == "finished" and (self.evacuated[-1:] < self._leavers()).any())
        )

    def _leavers(self) -> int:
        """How many a finished run has seen out."""
        events = self._events()
        sheltered = int(np.isfinite(events.shelter_time).sum()) if events else 0
        return len(self.setup.people) - sheltered

    def _dataset(self, key: str) -> h5py.Dataset:
        return self._kept[key] if self._kept else self._file[self._names[key]]

    def _refreshed(self, key: str) -> h5py.Dataset:
        dataset = self._dataset(key)
        if not self._kept:
            dataset.refresh()
        return dataset

    def _columns(self, group: str, keys: tuple[str, ...]) -> dict[str, Any]:
        return {key: self._file[group][key][()] for key in keys}

    @contextlib.contextmanager
    def _reading(self) -> Iterator[None]:
        if not self._file:
            raise ValueError(f"{self.path} has been closed")
        try:
            yield
        except InputError:
            raise
        except (OSError, RuntimeError, KeyError, TypeError, ValueError, ShapelyError) as error:
            raise InputError(f"{self.path}: {_DAMAGED}") from error


def _keys(kind: type) -> tuple[str, ...]:
    return tuple(field.name for field in dataclasses.fields(kind))


def _open(path: Path) -> h5py.File:
    try:
        with path.open("rb") as file:
            head = file.read(_SUPERBLOCK.size).ljust(_SUPERBLOCK.size, b"\0")
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    signature, version, flags, length = _SUPERBLOCK.unpack(head)
    if signature != b"\x89HDF\r\n\x1a\n":
        raise InputError(f"{path}: not a run file; `gpucrowd run SCENE -o RUN.h5` writes one")
    # A file that its writer has not closed opens only in SWMR mode. In that mode HDF5 does not
    # check the length, and would wait for ever for a missing part to be written.
    unclosed = version == 3 and bool(flags & _SWMR_WRITER)
    if unclosed and length > path.stat().st_size:
        raise InputError(f"{path}: {_DAMAGED}")
    try:
        return h5py.File(path, "r", swmr=unclosed)
    except BlockingIOError:
        raise InputError(f"{path}: another program has this file open for writing") from None
    except OSError as error:
        raise InputError(f"{path}: {_DAMAGED}") from error
