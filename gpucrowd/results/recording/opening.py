"""Opening the HDF5 file of a run, which its writer may not have closed."""

import ctypes
import os
import struct
from pathlib import Path

import h5py

from gpucrowd.errors import InputError

_SUPERBLOCK = struct.Struct("<8sB2xB16xQ")  # HDF5's: signature, version, flags, length
_SWMR_WRITER = 0b100
_READ_ATTEMPTS = 29  # the pause between them doubles from 1 ns, so this waits about half a second


def damaged(path: Path, part: str) -> InputError:
    return InputError(f"{path}: the run file is cut short or damaged, in {part}")


def open_hdf5(path: Path) -> h5py.File:
    try:
        with path.open("rb") as file:
            head = file.read(_SUPERBLOCK.size).ljust(_SUPERBLOCK.size, b"\0")
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    signature, version, flags, length = _SUPERBLOCK.unpack(head)
    if signature != b"\x89HDF\r\n\x1a\n":
        raise InputError(f"{path}: not a run file; `gpucrowd run SCENE -o RUN.h5` writes one")
    unclosed = version == 3 and bool(flags & _SWMR_WRITER)
    if version == 3 and length > (size := path.stat().st_size):
        raise InputError(
            f"{path}: the run file is cut short or damaged: it has {size:,} of its {length:,} bytes"
        )
    try:
        return _open_unclosed(path) if unclosed else h5py.File(path, "r")
    except BlockingIOError:
        raise InputError(f"{path}: another program has this file open for writing") from None
    except (OSError, RuntimeError, ValueError) as error:
        raise damaged(path, "its header") from error


def _open_unclosed(path: Path) -> h5py.File:
    """Open a file in SWMR mode, the only one that takes a file which its writer has not closed.

    In this mode HDF5 takes a bad checksum for a write in progress, and by default reads the block
    again for ever. h5py has no setting for that, so the limit is set through HDF5's C interface.
    """
    access = h5py.h5p.create(h5py.h5p.FILE_ACCESS)
    if os.name == "posix":  # only there does a library also give the functions of those it links to
        hdf5 = ctypes.PyDLL(h5py.h5p.__file__)
        with h5py._objects.phil:  # h5py's lock, as HDF5 is not safe for threads
            hdf5.H5Pset_metadata_read_attempts(ctypes.c_int64(access.id), _READ_ATTEMPTS)
    mode = h5py.h5f.ACC_RDONLY | h5py.h5f.ACC_SWMR_READ
    return h5py.File(h5py.h5f.open(os.fsencode(path), mode, access))
