"""Writing a run file as the run goes.

The file is in HDF5's single-writer, multiple-reader mode, whose metadata is valid at every moment.
Data goes first and /progress last, so a reader, or a kill, sees only what is complete.
"""

import contextlib
import io
import os
from pathlib import Path
from time import monotonic

import h5py
import numpy as np
from numpy.typing import NDArray

from gpucrowd.engine.outcome import Frame, Outcome
from gpucrowd.results.recording import layout
from gpucrowd.results.recording.checksums import Progress, checksum, checksum_table, frame_checksum
from gpucrowd.results.recording.files import drafted, explained, make_room
from gpucrowd.results.recording.reader import Run
from gpucrowd.results.recording.result import Status
from gpucrowd.results.recording.setup import Setup, write_setup
from gpucrowd.results.recording.state import car_heights

PUBLISH_SECONDS = 0.5  # of wall time, at most, between a frame and its being readable
BUFFER_ROWS = 1 << 19
_LIBVER = ("v110", "v110")  # the oldest HDF5 format with SWMR, and with checksums on its structure
_CHUNK_ROWS = (1 << 11, 1 << 18)
_ROW_BYTES = sum(np.dtype(kind).itemsize for kind in layout.ROW_TYPES.values())


class RunWriter:
    """Writes a run file. A file already at `path` is replaced only by a valid one.

    The caller must hold the claim on `path`. To resume a run, `earlier` gives its file and how many
    of its frames to copy.
    """

    def __init__(
        self, path: Path, setup: Setup, outcome: Outcome, earlier: tuple[Run, int] | None = None
    ) -> None:
        n = len(setup.people)
        self._path = path
        self._rows = {
            key: np.empty(BUFFER_ROWS + n, kind) for key, kind in layout.ROW_TYPES.items()
        }
        self._chunk = int(np.clip(16 * n, *_CHUNK_ROWS))
        self._last_seen = {
            key: np.zeros(n, getattr(outcome.inside, key).dtype) for key in layout.LAST_SEEN
        }
        self._filled = self._stored_rows = self._stored_frames = 0
        self._ends: list[int] = []
        self._evacuated: list[int] = []
        self._cars: list[NDArray[np.float32]] = []
        self._checksums: list[int] = []
        self._evacuated_checksum = 0
        self._plan = setup.plan
        self.evacuated = -1  # at the last frame added
        self._time = outcome.time
        self._due = monotonic() + PUBLISH_SECONDS
        places = {key: getattr(outcome.density, key) for key in (*layout.CELL_PLACES, "area")}
        self._cells = {f"density/{key}": each for key, each in places.items() if each is not None}
        results = self._results(outcome)
        with drafted(path) as draft, contextlib.ExitStack() as undo:
            draft.write_bytes(self._image(setup, outcome, results))
            # No chunk cache: rows go straight to the file, and are never read back or padded.
            self._file = undo.enter_context(h5py.File(draft, "r+", libver=_LIBVER, rdcc_nbytes=0))
            self._file.swmr_mode = True
            self._data = {key: self._file["frames"][key] for key in self._file["frames"]}
            self._progress = self._file["progress"]
            self._result_data = {name: self._file[name] for name in results}
            self._result_checksums = self._file["checksums/results"]
            if earlier:
                self._copy(*earlier)
            undo.pop_all()

    @property
    def frames(self) -> int:
        """The number of frames added, published or not."""
        return self._stored_frames + len(self._ends)

    def add(self, frame: Frame, evacuated: int, ago: float = 0.0) -> None:
        """Add the next frame: `frame` as it was `ago` seconds earlier, within its last step."""
        rows, at = self._rows, slice(self._filled, self._filled + len(frame.person))
        rows["person"][at] = frame.person
        rows["floor"][at] = frame.floor
        for key, place, velocity in (("x", frame.x, frame.vx), ("y", frame.y, frame.vy)):
            target = rows[key][at]  # in place, as memory traffic is most of a frame's cost
            if ago:
                np.subtract(place, np.multiply(velocity, np.float32(ago), out=target), out=target)
            else:
                target[:] = place
            np.multiply(velocity, layout.MM_PER_M, out=rows[f"v{key}"][at], casting="unsafe")
        self._added(at.stop, evacuated, car_heights(frame, self._plan))

    def publish(self) -> None:
        """Make the frames added so far readable. On a full disk, store what fits and raise."""
        with explained(self._path):
            try:
                self._store(len(self._ends))
            except OSError:
                for shift in range(1, len(self._ends).bit_length()):
                    with contextlib.suppress(OSError):
                        self._store(len(self._ends) >> shift)
                        break
                raise
        self._filled, self._ends, self._evacuated, self._cars, self._checksums = 0, [], [], [], []
        self._due = monotonic() + PUBLISH_SECONDS

    def update(self, outcome: Outcome, status: Status = "running") -> None:
        """Publish the results so far. They are overwritten in place, so they need no room."""
        with explained(self._path):
            results = self._results(outcome)
            self._write_progress("running", rewriting=True)
            for name, values in results.items():
                _overwrite(self._result_data[name], values)
            self._file.flush()
            self._time = outcome.time
            self._write_progress(status, rewriting=True)
            # Where the leavers were last seen depends on when the updates came. Clearing it makes
            # the final file the same for every run of one seed.
            if status != "running":
                for key, values in self._last_seen.items():
                    values[np.isfinite(outcome.exit_time)] = 0
                    _overwrite(self._result_data[f"outcome/{key}"], values)
            _overwrite(self._result_checksums, checksum_table(results | self._cells))
            self._file.flush()
            self._write_progress(status)

    def close(self) -> None:
        self._file.close()

    def _store(self, frames: int) -> None:
        if not frames:
            return
        count, handle = self._ends[frames - 1], self._file.id.get_vfd_handle()
        # The file grows ahead of HDF5, so it is never shorter than its superblock says.
        lifts = len(self._plan.lifts)
        growth = (count + self._chunk) * _ROW_BYTES + (16 + 4 * lifts) * frames
        make_room(self._path, handle, self._file.id.get_filesize(), growth)
        for key, rows in self._rows.items():
            _append(self._data[key], self._stored_rows, rows[:count])
        ends = self._stored_rows + np.array(self._ends[:frames])
        _append(self._data["end"], self._stored_frames, ends)
        evacuated = np.array(self._evacuated[:frames], "<i4")
        _append(self._data["evacuated"], self._stored_frames, evacuated)
        _append(self._data["checksum"], self._stored_frames, np.array(self._checksums[:frames]))
        if lifts:
            cars = np.concatenate(self._cars[:frames])
            _append(self._data["cars"], self._stored_frames * lifts, cars)
        self._file.flush()
        os.ftruncate(handle, self._file.id.get_filesize())
        self._stored_rows += count
        self._stored_frames += frames
        self._evacuated_checksum = checksum([evacuated], self._evacuated_checksum)
        self._write_progress("running")

    def _added(self, filled: int, evacuated: int, cars: NDArray[np.float32]) -> None:
        columns = (rows[self._filled : filled] for rows in self._rows.values())
        self._checksums.append(frame_checksum(self.frames, evacuated, [*columns, cars]))
        self._filled, self.evacuated = filled, evacuated
        self._ends.append(filled)
        self._evacuated.append(evacuated)
        self._cars.append(cars)
        if filled >= BUFFER_ROWS or monotonic() >= self._due:
            self.publish()

    def _copy(self, run: Run, frames: int) -> None:
        for index, evacuated in enumerate(run.evacuated[:frames]):
            stored = run.stored_frame(index)
            filled = self._filled + len(stored["person"])
            for key, rows in self._rows.items():
                rows[self._filled : filled] = stored[key]
            self._added(filled, evacuated, stored["cars"])
        self.publish()

    def _image(self, setup: Setup, outcome: Outcome, results: dict[str, np.ndarray]) -> bytes:
        """The file with no frames. It is made in memory, where a full disk cannot reach HDF5."""
        image = io.BytesIO()  # not File.in_memory: HDF5 1.14 gives its image a bad checksum
        with h5py.File(image, "w", libver=_LIBVER) as file:
            file.attrs.update(format=layout.FORMAT, version=layout.VERSION)
            write_setup(file, setup)
            file["checksums/setup"] = checksum_table(_datasets(file))
            for name, values in (results | self._cells).items():
                file[name] = values
            file["checksums/results"] = checksum_table(results | self._cells)
            file["density"].attrs["size"] = outcome.density.size
            if outcome.density.radius is not None:
                file["density"].attrs["radius"] = outcome.density.radius
            growing = [(key, kind, self._chunk) for key, kind in layout.ROW_TYPES.items()]
            growing += [("end", "<i8", 512), ("evacuated", "<i4", 512), ("checksum", "<u4", 512)]
            growing += [("cars", "<f4", 512)] if setup.plan.lifts else []
            for key, kind, chunk in growing:
                file.create_dataset(
                    f"frames/{key}",
                    (0,),
                    kind,
                    maxshape=(None,),
                    chunks=(chunk,),
                    fill_time="never",
                )
            file["frames"].attrs["fps"] = setup.fps
            file["progress"] = Progress(0, outcome.time, b"running").record()
        return image.getvalue()

    def _results(self, outcome: Outcome) -> dict[str, np.ndarray]:
        # Those who have left keep their last place: a reader may still count them as inside.
        inside = outcome.inside.person.astype(np.intp)
        for key, values in self._last_seen.items():
            values[inside] = getattr(outcome.inside, key)
        parts = {name: getattr(outcome, name) for name in ("events", "usage", "waits")}
        cars = car_heights(outcome.inside, self._plan)
        return {
            **{f"outcome/{key}": getattr(outcome, key) for key in layout.PERSON_RESULTS},
            **{f"outcome/{key}": values for key, values in self._last_seen.items()},
            **{f"density/{key}": getattr(outcome.density, key) for key in layout.CELL_RESULTS},
            **({} if outcome.passages is None else {"outcome/passages": outcome.passages}),
            **({"outcome/cars": cars} if len(cars) else {}),
            **{
                f"{name}/{key}": values
                for name, part in parts.items()
                for key, values in (vars(part) if part else {}).items()
            },
        }

    def _write_progress(self, status: Status, rewriting: bool = False) -> None:
        progress = Progress(
            self._stored_frames, self._time, status.encode(), rewriting, self._evacuated_checksum
        )
        _overwrite(self._progress, progress.record())
        self._progress.flush()


def _datasets(file: h5py.File) -> dict[str, np.ndarray]:
    names: list[str] = []
    file.visit(names.append)
    return {name: file[name][()] for name in names if isinstance(file[name], h5py.Dataset)}


def _overwrite(dataset: h5py.Dataset, values: np.ndarray) -> None:
    """`dataset[...] = values`, without the time that h5py's slicing takes."""
    if values.shape != dataset.shape:
        raise ValueError(f"{values.shape} does not fit {dataset.name}, which is {dataset.shape}")
    dataset.id.write(h5py.h5s.ALL, h5py.h5s.ALL, np.asarray(values, order="C"))


def _append(dataset: h5py.Dataset, start: int, values: np.ndarray) -> None:
    """`dataset[start:] = values`, without the tenth of a millisecond that h5py's slicing takes."""
    if len(values):
        dataset.id.set_extent((start + len(values),))
        target = dataset.id.get_space()
        target.select_hyperslab((start,), values.shape)
        dataset.id.write(h5py.h5s.create_simple(values.shape), target, values)
