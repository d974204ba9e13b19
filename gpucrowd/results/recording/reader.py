"""Reading a run file: finished, interrupted, or still being written."""

import contextlib
import dataclasses
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Self, get_args

import h5py
import numpy as np
from numpy.typing import NDArray
from shapely.errors import ShapelyError

from gpucrowd.engine.outcome import NO_CARS, DensityMap, Events, Frame, Outcome, Usage, Waits
from gpucrowd.errors import InputError
from gpucrowd.results.recording import checksums, layout
from gpucrowd.results.recording.checksums import Progress, checksum, frame_checksum
from gpucrowd.results.recording.files import PathLike, is_claimed
from gpucrowd.results.recording.opening import damaged, open_hdf5
from gpucrowd.results.recording.result import Result, Status
from gpucrowd.results.recording.setup import read_setup
from gpucrowd.results.recording.state import State, state_of

_FRAME_KEYS = (*layout.ROW_TYPES, "end", "evacuated")
_READ_ERRORS = (OSError, RuntimeError, KeyError, TypeError, ValueError, ShapelyError)


def open_run(path: PathLike) -> "Run":
    """Open a run file. Close it, or use it in a `with` block."""
    return Run(Path(path))


def opened(run: "Run | PathLike") -> "contextlib.AbstractContextManager[Run]":
    """For a `with` block: a path is opened and then closed, and an open run is left open."""
    return contextlib.nullcontext(run) if isinstance(run, Run) else open_run(run)


class Run:
    """A recorded run, as it was when opened or last refreshed. Frame i is at time i / fps."""

    status: Status

    def __init__(self, path: Path) -> None:
        self.path, self._absolute_path = path, path.absolute()  # the current folder may change
        with contextlib.ExitStack() as undo:
            self._file = undo.enter_context(open_hdf5(path))
            with self._reading("its header"):
                if not np.array_equal(self._file.attrs.get("format", ""), layout.FORMAT):
                    raise InputError(f"{path}: this HDF5 file is not a gpucrowd run file")
                version = int(self._file.attrs["version"])
            layout.check_version(path, version, layout.VERSION)
            self._has_checksums = version >= checksums.SINCE_VERSION
            self._check_datasets("checksums/setup")
            with self._reading("the scene or its people"):
                self.setup = read_setup(self._file)
            keys = [*_FRAME_KEYS]
            keys += ["cars"] if self.setup.plan.lifts else []
            keys += ["checksum"] if self._has_checksums else []
            self._names = {key: f"frames/{key}" for key in keys} | {"progress": "progress"}
            # HDF5 gives wrong rows after it has refreshed a dataset that is open twice, as in two
            # Runs of one file. So datasets are kept open only if they are never refreshed.
            self._kept: dict[str, h5py.Dataset] = {}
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
        return len(self._evacuated)

    @property
    def times(self) -> NDArray[np.float64]:
        return np.arange(self.frame_count) / (self.fps or 1.0)

    @property
    def evacuated(self) -> NDArray[np.int32]:
        """How many people are out at each frame."""
        if not self._counts_are_whole:
            raise damaged(self.path, "/frames/evacuated")
        return self._evacuated

    def refresh(self) -> None:
        """Take in what the writer has published since. Do this while `status` is "running"."""
        # The claim is asked for first, because a writer gives it up only after its last write.
        has_writer = is_claimed(self._absolute_path)
        self._progress = progress = self._read_progress()
        for key in self._names.keys() - {"progress"}:
            with self._reading(f"/{self._names[key]}"):
                self._refreshed(key)
        with self._reading("/frames/end"):
            self._starts = np.append(0, self._dataset("end")[: progress.frames])
        with self._reading("/frames/evacuated"):
            self._evacuated = self._dataset("evacuated")[: progress.frames]
        self._counts_are_whole = (
            not self._has_checksums or checksum([self._evacuated]) == progress.evacuated
        )
        self._settled = progress.status != b"running"
        with self._reading("/progress"):
            status: Any = progress.status.decode()
            self.status = status if self._settled or has_writer else "interrupted"
            if not self._has_checksums and not self._adds_up():
                raise damaged(self.path, "/progress or the list of frames")

    def frame(self, index: int) -> Frame:
        """A frame as the engine holds it: in local coordinates, and in no particular order."""
        stored = self.stored_frame(index)
        velocity = {key: stored[key] / layout.MM_PER_M for key in ("vx", "vy")}
        return Frame(**stored | velocity | {"floor": stored["floor"].astype(np.int32)})

    def state(self, index: int) -> State:
        """A frame in person order, with the user's ids and coordinates."""
        frame = self.frame(index)
        return state_of(frame, index % self.frame_count / self.fps, self.setup)

    def stored_frame(self, index: int) -> dict[str, Any]:
        """A frame's columns as the file holds them, and the heights of the lifts' `cars`."""
        if not -self.frame_count <= index < self.frame_count:
            raise IndexError(f"{self.path}: no frame {index}; there are {self.frame_count}")
        index %= self.frame_count
        part, lifts = f"frame {index:,} (at {index / self.fps:,.10g} s)", len(self.plan.lifts)
        start, end = self._starts[index : index + 2].tolist()
        if not 0 <= start <= end <= start + len(self.people):
            raise damaged(self.path, part)
        with self._reading(part):
            stored = {key: self._dataset(key)[start:end] for key in layout.ROW_TYPES}
            cars = slice(index * lifts, (index + 1) * lifts)
            stored["cars"] = self._dataset("cars")[cars].reshape(lifts) if lifts else NO_CARS
            if self._has_checksums:
                found = frame_checksum(index, self._evacuated[index], stored.values())
                is_whole = found == self._dataset("checksum")[index]
            else:
                is_whole = self._is_possible(stored, end - start)
        if not is_whole:
            raise damaged(self.path, part)
        return stored

    def check_frames(self) -> None:
        """Raise an error that names the first damaged frame, if the file has checksums."""
        for index in range(self.frame_count if self._has_checksums else 0):
            self.stored_frame(index)

    def result(self) -> Result:
        """The results. For a run that is going on or was killed, they are a few seconds behind."""
        if self.status == "running":
            self.refresh()
        if self.status != "running" and not self._progress.rewriting:
            self._check_datasets("checksums/results")
        with self._reading("the results"):
            people = self._columns("outcome", layout.PERSON_RESULTS + layout.LAST_SEEN)
            if "passages" in self._file["outcome"]:
                people |= self._columns("outcome", ("passages",))
            people |= {"usage": self._part("usage", Usage), "waits": self._part("waits", Waits)}
            density = self._density()
            cars = self._file["outcome/cars"][()] if self.plan.lifts else NO_CARS
            events = self._events()
        if not self._settled:  # the arrays may be ahead of /progress, or half rewritten
            for key in ("exit_time", "entry_time", "line_time"):
                people[key][people[key] > np.float32(self._progress.time)] = np.nan
            if events:
                events.shelter_time[events.shelter_time > np.float32(self._progress.time)] = np.nan
        on_plan = np.isfinite(people["entry_time"]) & np.isnan(people["exit_time"])
        inside = Frame(
            person=np.flatnonzero(on_plan).astype(np.int32),
            **{key: people.pop(key)[on_plan] for key in layout.LAST_SEEN},
            cars=cars,
        )
        stalled = self.status == "stalled"
        outcome = Outcome(
            self._progress.time, stalled, **people, density=density, inside=inside, events=events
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

    def _read_progress(self) -> Progress:
        for _ in range(2):  # a read that meets the writer's write may get a part of each record
            with self._reading("/progress"):
                record = self._refreshed("progress")[()]
                progress = Progress.of(record)
            if not self._has_checksums or progress.record().tobytes() == record.tobytes():
                return progress
        raise damaged(self.path, "/progress")

    def _check_datasets(self, table: str) -> None:
        """Compare each dataset that a table of checksums lists with its checksum."""
        if not self._has_checksums:
            return
        with self._reading(f"/{table}"):
            listed = [(name.decode("ascii"), value) for name, value in self._file[table][()]]
        for name, expected in listed:
            with self._reading(f"/{name}"):
                if name not in self._file:
                    raise damaged(self.path, f"/{table}: it lists {name!r}, which the file lacks")
                if checksum([self._file[name][()]]) != expected:
                    raise damaged(self.path, f"/{name}")

    def _is_possible(self, stored: dict[str, Any], rows: int) -> bool:
        """The check of a frame in a file without checksums."""
        return all(
            len(stored[key]) == rows and ((stored[key] >= 0) & (stored[key] < count)).all()
            for key, count in (("person", len(self.people)), ("floor", len(self.plan.floors)))
        )

    def _adds_up(self) -> bool:
        """The check of a file without checksums. A broken-off copy may end in zeros."""
        return (
            self.status in get_args(Status)
            and all((np.diff(counts) >= 0).all() for counts in (self._starts, self.evacuated))
            and not (self._settled and self._starts[-1] != len(self._dataset("person")))
            and not (self.status == "finished" and (self.evacuated[-1:] < self._leavers()).any())
        )

    def _leavers(self) -> int:
        """How many people a finished run must have counted out."""
        events = self._events()
        sheltered = int(np.isfinite(events.shelter_time).sum()) if events else 0
        return len(self.setup.people) - sheltered

    def _dataset(self, key: str) -> h5py.Dataset:
        if key in self._kept:
            return self._kept[key]
        dataset = self._file[self._names[key]]
        if not self._file.swmr_mode:
            self._kept[key] = dataset
        return dataset

    def _refreshed(self, key: str) -> h5py.Dataset:
        dataset = self._dataset(key)
        if self._file.swmr_mode:
            dataset.refresh()
        return dataset

    def _columns(self, group: str, keys: tuple[str, ...]) -> dict[str, Any]:
        return {key: self._file[group][key][()] for key in keys}

    @contextlib.contextmanager
    def _reading(self, part: str) -> Iterator[None]:
        """Report a failure to read as damage in this part of the file."""
        if not self._file:
            raise ValueError(f"{self.path} has been closed")
        try:
            yield
        except InputError:
            raise
        except _READ_ERRORS as error:
            raise damaged(self.path, part) from error


def _keys(kind: type) -> tuple[str, ...]:
    return tuple(field.name for field in dataclasses.fields(kind))
