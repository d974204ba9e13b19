"""What a kernel is given, checked against its signature. CuPy checks nothing."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from gpucrowd.structs import Parameter, fields, layout


@dataclass(frozen=True, eq=False)
class Buffer:
    """A C-contiguous array on the device. Kernels see it as flat."""

    shape: tuple[int, ...]
    dtype: np.dtype
    memory: Any  # freed with the last reference to it

    def __len__(self) -> int:
        return self.shape[0]

    @property
    def row_bytes(self) -> int:
        return math.prod(self.shape[1:]) * self.dtype.itemsize


def pack(kernel: str, parameters: tuple[Parameter, ...], values: tuple[Any, ...]) -> tuple:
    """Each value as an array of one element, whose bytes CuPy passes as they are.

    A Python int or float takes the parameter's type. A numpy scalar must have it already.
    """
    if len(values) != len(parameters):
        names = ", ".join(parameter.name for parameter in parameters)
        raise TypeError(f"{kernel}({names}) was given {len(values)} arguments")
    return tuple(
        np.array([_checked(f"{kernel}: ", parameter, value)], layout(parameter))
        for parameter, value in zip(parameters, values, strict=True)
    )


def _checked(place: str, parameter: Parameter, value: Any) -> Any:
    place, wanted = place + parameter.name, parameter.type
    if parameter.pointer:
        if isinstance(value, Buffer) and value.dtype == wanted:
            return value.memory.ptr
        wanted = f"a device buffer of {wanted}"
    elif not isinstance(wanted, np.dtype):
        if type(value) is wanted:
            pairs = zip(fields(parameter.type), value, strict=True)
            return tuple(_checked(f"{place}.", *pair) for pair in pairs)
        wanted = f"a {wanted.__name__}"
    elif isinstance(value, np.generic):
        if value.dtype == wanted:
            return value
    elif wanted.kind in {int: "iuf", float: "f", bool: "biu"}.get(type(value), ""):
        return wanted.type(value)  # OverflowError if it does not fit
    given = f"a buffer of {value.dtype}" if isinstance(value, Buffer) else type(value).__name__
    raise TypeError(f"{place} must be {wanted}, not {given}")
