"""Records as C structs for numba, with bare pointers in the place of arrays.

A kernel then takes one address, not a hundred arrays, which makes it quick to compile and to call.
"""

from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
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


def _numba_type(record: Any) -> Any:
    def kind(field: Parameter) -> Any:
        if not isinstance(field.type, np.dtype):
            return _numba_type(field.type)
        item = numba.from_dtype(field.type)
        return types.CPointer(item) if field.pointer else item

    return types.BaseTuple.from_types([kind(field) for field in fields(record)], record)


@intrinsic
def struct_at(_: Any, record: Any, address: Any) -> Any:
    """The record of this class that `as_structs` wrote at an address."""
    kind = _numba_type(record.instance_class)

    def emit(context: Any, b: ir.IRBuilder, signature: Any, values: Any) -> ir.Value:
        return b.load(b.inttoptr(values[1], context.get_value_type(kind).as_pointer()))

    return kind(record, types.uintp), emit


@intrinsic(prefer_literal=True)
def on_stack(_: Any, record: Any, length: Any) -> Any:
    """A record of this class whose arrays, not initialised, last until the caller returns."""
    kind = _numba_type(record.instance_class)

    def emit(context: Any, b: ir.IRBuilder, signature: Any, values: Any) -> ir.Value:
        arrays = []
        for pointer in kind:
            item = context.get_value_type(pointer.dtype)
            array = cgutils.alloca_once(b, item, size=length.literal_value)
            array.align = 64
            arrays.append(array)
        return context.make_tuple(b, kind, arrays)

    return kind(record, length), emit


@intrinsic
def atomic_increment(_: Any, pointer: Any, index: Any) -> Any:
    def emit(context: Any, b: ir.IRBuilder, signature: Any, values: Any) -> ir.Value:
        return b.atomic_rmw("add", b.gep(values[0], [values[1]]), ir.IntType(32)(1), "monotonic")

    return types.int32(pointer, types.intp), emit


@intrinsic
def lowest_bit(_: Any, bits: Any) -> Any:
    return types.int64(bits), lambda context, b, signature, values: b.cttz(
        values[0], cgutils.true_bit
    )
