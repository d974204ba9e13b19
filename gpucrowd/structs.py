"""Describes records as C structs, for both back ends.

A "record" is a NamedTuple whose fields are numpy arrays, numpy scalars or other records. In its
struct, an array is a pointer.
"""

import functools
import typing
from typing import Any, NamedTuple, SupportsIndex

import numpy as np


class Parameter(NamedTuple):
    """An argument of a kernel or a field of a record."""

    name: str
    type: Any  # a dtype, or the class of a record
    pointer: bool


@functools.cache
def fields(record: type) -> tuple[Parameter, ...]:
    """The fields of a record, read from its annotations."""
    found = []
    for name, hint in typing.get_type_hints(record).items():
        if typing.get_args(hint):  # NDArray[T] is ndarray[shape, dtype[T]], or an alias over T
            item = typing.get_args(hint)[-1]
            found.append(Parameter(name, np.dtype((*typing.get_args(item), item)[0]), True))
        elif issubclass(hint, np.generic):
            found.append(Parameter(name, np.dtype(hint), False))
        elif issubclass(hint, tuple):
            found.append(Parameter(name, hint, False))
        else:
            raise TypeError(f"{record.__name__}.{name}: {hint.__name__} is not a numpy type")
    return tuple(found)


@functools.cache
def defaults(record: type) -> dict[str, Any]:
    """The initial value of each array that is declared as `Annotated[NDArray[...], value]`."""
    hints = typing.get_type_hints(record, include_extras=True)
    return {
        name: hint.__metadata__[0] for name, hint in hints.items() if hasattr(hint, "__metadata__")
    }


def filled(record: Any, length: SupportsIndex, **given: Any) -> Any:
    """A record with the `given` fields. The others are arrays of `length` default values."""
    rest = [field for field in fields(record) if field.name not in given]
    starts = defaults(record)
    return record(**given, **{f.name: np.full(length, starts.get(f.name, 0), f.type) for f in rest})


@functools.cache
def layout(parameter: Parameter) -> np.dtype:
    """The dtype that has a parameter's memory layout, with the padding that C gives a struct."""
    if parameter.pointer:
        return np.dtype(np.uint64)
    if isinstance(parameter.type, np.dtype):
        return parameter.type
    return np.dtype([(each.name, layout(each)) for each in fields(parameter.type)], align=True)
