"""Writing an output so that nothing is lost: no input, no older result, no run in progress."""

import contextlib
import errno
import os
import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path

import filelock

from gpucrowd.errors import GpucrowdError, InputError
from gpucrowd.interrupts import sigterm_as_interrupt

PathLike = str | os.PathLike[str]

_METADATA_BYTES = 1 << 17  # more than HDF5 adds to its indices in one write


def check_output(output: PathLike, inputs: Iterable[PathLike | bytes] = ()) -> Path:
    """The file that `output` names, links followed, if it may be written.

    An input is known by its path or, like the files that a scene or a run carries, by its content.
    """
    path = Path(os.path.realpath(output))
    try:
        if not path.parent.is_dir():
            raise InputError(f"{output}: the folder {Path(output).parent} does not exist")
        if os.path.exists(output) and not path.is_file():
            kind = "a folder" if path.is_dir() else "a device or a pipe"
            raise InputError(f"{output}: this is {kind}; give the name of a file")
        if path.exists() and (path.suffix == ".toml" or any(_is(path, each) for each in inputs)):
            raise InputError(f"{output}: the output would overwrite an input; choose another name")
    except OSError as error:
        raise InputError(f"{output}: {error.strerror}") from None
    if not os.access(path.parent, os.W_OK) or (path.exists() and not os.access(path, os.W_OK)):
        raise InputError(f"{output}: no permission to write here")
    return path


def make_folder(output: PathLike) -> Path:
    try:
        Path(output).mkdir(parents=True, exist_ok=True)
    except FileExistsError:
        raise InputError(f"{output}: this is a file; give the name of a folder") from None
    except OSError as error:
        raise InputError(f"{output}: cannot make this folder: {error.strerror}") from None
    return Path(output)


@contextlib.contextmanager
def claimed(path: Path) -> Iterator[None]:
    """Be the only writer of `path`. The claim ends with the process, however that ends.

    SIGTERM lets the block clean up, as Ctrl-C does, before it ends the process.
    """
    lock = filelock.FileLock(_beside(path, "lock"), timeout=0.5)
    try:
        with explained(path):
            lock.acquire()
    except GpucrowdError as error:
        if isinstance(error.__cause__, filelock.Timeout):
            raise InputError(f"{path}: another run is writing this file") from None
        raise
    with sigterm_as_interrupt(then_terminate=True):
        try:
            yield
        finally:
            _beside(path, "lock").unlink(missing_ok=True)
            lock.release()


def is_claimed(path: Path) -> bool:
    lock = _beside(Path(os.path.realpath(path)), "lock")
    if not lock.exists():
        return False
    try:
        with filelock.FileLock(lock, blocking=False):
            return False
    except OSError:  # held, or another user's
        return True


@contextlib.contextmanager
def drafted(path: Path) -> Iterator[Path]:
    """Yield a temporary path, which replaces `path` atomically if the block succeeds."""
    draft = _beside(path, "part")
    try:
        with explained(path):
            draft.unlink(missing_ok=True)
            yield draft
            draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def remove(path: Path) -> None:
    """Delete a file, and any draft of it that a killed process has left."""
    path.unlink(missing_ok=True)
    _beside(path, "part").unlink(missing_ok=True)


@contextlib.contextmanager
def replacing(output: PathLike, inputs: Iterable[PathLike | bytes] = ()) -> Iterator[Path]:
    """Check and claim `output`, and give a draft that replaces it if the block succeeds."""
    path = check_output(output, inputs)
    with claimed(path), drafted(path) as draft:
        yield draft


@contextlib.contextmanager
def explained(path: Path) -> Iterator[None]:
    """Turn a failure to write, such as a full disk, into a message."""
    try:
        yield
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno else error
        raise GpucrowdError(f"{path}: cannot write: {cause}") from error


def make_room(path: Path, handle: int, length: int, growth: int) -> None:
    """Lengthen an HDF5 file ahead of a write, or fail. After a failed write it cannot be closed."""
    growth += _METADATA_BYTES
    if shutil.disk_usage(path.parent).free < growth:
        raise OSError(errno.ENOSPC, "")
    os.ftruncate(handle, length + growth)  # fails past a limit on the size of one file


def _is(path: Path, source: PathLike | bytes) -> bool:
    if isinstance(source, bytes):
        return path.stat().st_size == len(source) and path.read_bytes() == source
    return os.path.exists(source) and path.samefile(source)


def _beside(path: Path, suffix: str) -> Path:
    return path.with_name(f".{path.name}.{suffix}")
