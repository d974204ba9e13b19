"""The engine's state beside a run file, from which the run goes on with the same bits."""

import hashlib
import json
import zipfile
import zlib
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from gpucrowd.engine.constants import CHANGED, LEFT, PROGRESSED, SLOTS, STALLED
from gpucrowd.engine.snapshot import fits
from gpucrowd.errors import InputError
from gpucrowd.results.recording.files import drafted, remove
from gpucrowd.results.recording.layout import check_version
from gpucrowd.results.recording.setup import Setup

VERSION = 2
_ENGINE = "engine/"

Arrays = dict[str, np.ndarray]


class Checkpoint(NamedTuple):
    frames: int  # how many the run file held
    engine: Arrays


def remove_checkpoint(run_path: Path) -> None:
    remove(_path(run_path))


def write_checkpoint(run_path: Path, setup: Setup, checkpoint: Checkpoint) -> None:
    arrays: dict[str, Any] = {_ENGINE + key: array for key, array in checkpoint.engine.items()}
    with drafted(_path(run_path)) as draft, draft.open("wb") as file:
        head: dict[str, Any] = {"version": VERSION, "arrays": len(arrays), "run": _identity(setup)}
        np.savez(file, **head, frames=checkpoint.frames, **arrays)


def read_checkpoint(run_path: Path, setup: Setup, fresh: Arrays) -> Checkpoint | None:
    """The run's checkpoint. None if it has none, or only one that another run left behind.

    `fresh` holds the arrays of the resuming engine at time 0, which the stored ones must fit.
    """
    path = _path(run_path)
    if not path.exists():
        return None
    try:
        with path.open("rb") as file, np.lib.npyio.NpzFile(file) as stored:
            if stored.zip and stored.zip.testzip():  # this compares each array with its checksum
                raise _damaged(path)
            check_version(path, int(stored["version"]), VERSION)
            if str(stored["run"]) != _identity(setup):
                return None
            keys = [key for key in stored if key.startswith(_ENGINE)]
            # A zip's list of files has no checksum, so damage there could hide an array.
            if len(keys) != stored.get("arrays", len(keys)):
                raise _damaged(path)
            engine = {key.removeprefix(_ENGINE): stored[key] for key in keys}
            if int(stored["version"]) == 1:
                engine = _from_version_1(engine, setup)
            if not fits(engine, fresh):
                raise InputError(
                    f"{path}: the checkpoint does not fit this gpucrowd; go on with gpucrowd "
                    f"{setup.versions['gpucrowd']}, or delete it to resume from the start"
                )
            return Checkpoint(int(stored["frames"]), engine)
    except InputError:
        raise
    except (
        OSError,
        EOFError,
        KeyError,
        RuntimeError,
        ValueError,
        zipfile.BadZipFile,
        zlib.error,
    ) as error:
        raise _damaged(path) from error


def _damaged(path: Path) -> InputError:
    return InputError(
        f"{path}: the checkpoint is cut short or damaged; delete it to resume from the start"
    )


def _from_version_1(old: Arrays, setup: Setup) -> Arrays:
    """Version 1 had other names for some arrays, and no routes: the engine finds those anew."""
    steps, slots, left, stalled = old["progress"].tolist()
    status = np.zeros(CHANGED + 1, np.int32)
    progressed = round(old["last_progress"][0] / setup.parameters["simulation"]["dt"])
    status[[SLOTS, LEFT, STALLED, PROGRESSED]] = slots, left, stalled, progressed
    status[LEFT] = np.isfinite(old["tally.exit_time"]).sum()
    return {key: array for key, array in old.items() if "." in key} | {
        "steps": np.array(steps, np.int64),
        "progress.status": status,
        "tally.exit": old["target"],
        "tally.entry_time": old["entry_time"],
        "tally.entered": np.ones(len(setup.plan.floors), np.int32),  # not known to be unused
    }


def _path(run_path: Path) -> Path:
    return run_path.with_name(f"{run_path.name}.checkpoint")


def _identity(setup: Setup) -> str:
    facts = [setup.document, setup.seed, setup.fps, setup.backend]
    digest = hashlib.sha256(json.dumps(facts, sort_keys=True).encode())
    for name in sorted(setup.files):
        digest.update(setup.files[name])
    return digest.hexdigest()
