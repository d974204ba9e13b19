"""Device buffers, and the check of a kernel's arguments, which CuPy does not make."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpucrowd.structs import Parameter, fields, layout

ALIGNMENT = 256  # bytes, as cudaMalloc gives


def aligned(size: int) -> int:
    return -(-size // ALIGNMENT) * ALIGNMENT


@dataclass(eq=False, slots=True)
class Buffer:
    """A C-contiguous array on the device. Kernels see it as flat."""

    shape: tuple[int, ...]
    dtype: np.dtype
    memory: Any  # freed with the last reference to it
    offset: int = 0  # bytes into `memory`

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, rows: slice) -> "Buffer":
        """Consecutive rows, in the same memory."""
        begin, end, _ = rows.indices(len(self))
        shape = (max(end - begin, 0), *self.shape[1:])
        return Buffer(shape, self.dtype, self.memory, self.offset + begin * self.row_bytes)

    @property
    def ptr(self) -> int:
        return self.memory.ptr + self.offset

    @property
    def row_bytes(self) -> int:
        return math.prod(self.shape[1:]) * self.dtype.itemsize

    @property
    def nbytes(self) -> int:
        return len(self) * self.row_bytes


def struct_type(record: type) -> np.dtype:
    """The dtype of a buffer that a kernel takes as a pointer to this record."""
    return layout(Parameter(record.__name__, record, False))


def as_struct(record: tuple) -> NDArray:
    """A record's bytes as a kernel sees them, in an array of one element.

    The result holds bare addresses, so the caller must keep the record's buffers alive.
    """
    parameter = Parameter(type(record).__name__, type(record), False)
    return np.array([_checked("", parameter, record)], layout(parameter))


def pack(kernel: str, parameters: tuple[Parameter, ...], values: tuple[Any, ...]) -> tuple:
    """Check a launch's values, and give each as an array of one element for CuPy to pass on.

    A Python int or float takes the parameter's type. A numpy scalar must have that type already.
    """
    if len(values) != len(parameters):
        names = ", ".join(parameter.name for parameter in parameters)
        raise TypeError(f"{kernel}({names}) was given {len(values)} arguments")
    return tuple(
        np.array([_checked(f"{kernel}: ", parameter, value)], layout(parameter))
        for parameter, value in zip(parameters, values, strict=True)
    )


def _members(place: str, record: tuple) -> tuple:
    """A record's checked fields. There may be hundreds, so exact matches skip the full check."""
    members: list[Any] = []
    for field, value in zip(fields(type(record)), record, strict=True):
        if type(value) is Buffer and field.pointer and value.dtype is field.type:
            members.append(value.ptr)
        elif isinstance(value, np.generic) and not field.pointer and value.dtype is field.type:
            members.append(value)
        else:
            members.append(_checked(place, field, value))
    return tuple(members)


def _checked(place: str, parameter: Parameter, value: Any) -> Any:
    """The value to store for a parameter. `place` begins the message if its type is wrong."""
    place, wanted = place + parameter.name, parameter.type
    if parameter.pointer:
        dtype = wanted if isinstance(wanted, np.dtype) else struct_type(wanted)
        if isinstance(value, Buffer) and value.dtype == dtype:
            return value.ptr
        wanted = f"a device buffer of {getattr(wanted, '__name__', wanted)}"
    elif not isinstance(wanted, np.dtype):
        if type(value) is wanted:
            return _members(f"{place}.", value)
        wanted = f"a {wanted.__name__}"
    elif isinstance(value, np.generic):
        if value.dtype == wanted:
            return value
    elif wanted.kind in {int: "iuf", float: "f", bool: "biu"}.get(type(value), ""):
        return wanted.type(value)  # OverflowError if it does not fit
    given = f"a buffer of {value.dtype}" if isinstance(value, Buffer) else type(value).__name__
    raise TypeError(f"{place} must be {wanted}, not {given}")
