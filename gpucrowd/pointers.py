"""Records as C structs for numba, with bare pointers in the place of arrays.

A kernel then takes one address, not a hundred arrays, which makes it quick to compile and to call.
"""

from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core.typing.templates import AttributeTemplate, infer_getattr
from numba.extending import NativeValue, lower_getattr_generic, models, register_model, unbox
from numpy.typing import NDArray

from gpucrowd.structs import Parameter, fields, layout


def as_structs(records: tuple[tuple, ...]) -> NDArray[np.uint8]:
    """One row of bytes for each record. The caller keeps the records' arrays alive."""

    def values(value: Any) -> Any:
        if isinstance(value, tuple):
            return tuple(map(values, value))
        return value.ctypes.data if isinstance(value, np.ndarray) else value

    dtype = layout(Parameter("", type(records[0]), False))
    return np.array([values(each) for each in records], dtype)[:, None].view(np.uint8)


class Value(types.Type):
    """The base of our own numba types. Like a number, such a value has no reference count."""


class Struct(Value):
    """The numba type of a record's address. Fields are loaded on use, and must never change."""

    def __init__(self, record: Any) -> None:
        self.record = record
        super().__init__(f"Struct[{record.__name__}]")


register_model(Struct)(models.OpaqueModel)


def field_type(field: Parameter) -> Any:
    if not isinstance(field.type, np.dtype):
        return Struct(field.type)
    item = numba.from_dtype(field.type)
    return types.CPointer(item) if field.pointer else item


@infer_getattr
class _Fields(AttributeTemplate):
    key = Struct

    def generic_resolve(self, struct: Struct, name: str) -> Any:
        return next((field_type(f) for f in fields(struct.record) if f.name == name), None)


@lower_getattr_generic(Struct)
def read_field(context: Any, b: ir.IRBuilder, struct: Struct, at: ir.Value, name: str) -> Any:
    kind = field_type(next(field for field in fields(struct.record) if field.name == name))
    offset = layout(Parameter("", struct.record, False)).fields[name][1]  # type: ignore[index]
    at = b.gep(at, [ir.IntType(64)(offset)], inbounds=True)
    if isinstance(kind, Struct):
        return at
    value = b.load(b.bitcast(at, context.get_value_type(kind).as_pointer()))
    value.set_metadata("invariant.load", b.module.add_metadata([]))
    return value


class ByAddress:
    """Wraps a record to pass it to compiled code as a `Struct`. Its arrays there have no `len`."""

    def __init__(self, record: Any) -> None:
        _check(record)
        self._record, self._bytes = record, as_structs((record,))
        self._numba_type_, self.address = Struct(type(record)), self._bytes.ctypes.data


def _check(record: Any) -> None:
    for field, value in zip(fields(record.__class__), record, strict=True):
        if field.pointer and not (value.dtype == field.type and value.flags.c_contiguous):
            raise TypeError(f"{type(record).__name__}.{field.name} must be contiguous {field.type}")
        if isinstance(value, tuple):
            _check(value)


@unbox(Struct)
def _unbox(_: Struct, by_address: ir.Value, c: Any) -> NativeValue:
    address = c.pyapi.object_getattr_string(by_address, "address")
    pointer = c.pyapi.long_as_voidptr(address)
    c.pyapi.decref(address)
    return NativeValue(pointer)
