"""What the kernels do with bare pointers: copies of rows, the stack, atomics and calls."""

from typing import Any

import numba
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from gpucrowd.pointers import Struct, field_type, read_field
from gpucrowd.structs import defaults, fields


@intrinsic
def struct_at(_: Any, record: Any, address: Any) -> Any:
    """The record of this class that `as_structs` wrote at an address."""
    kind = Struct(record.instance_class)
    return kind(record, types.uintp), lambda context, b, signature, values: b.inttoptr(
        values[1], context.get_value_type(kind)
    )


@intrinsic
def copy_row(_: Any, target: Any, to: Any, source: Any, at: Any) -> Any:
    """Sets row `to` of each array in `target`, from row `at` of the `source` array of that name.

    An array that `source` lacks gets its default.
    """

    def emit(context: Any, b: ir.IRBuilder, signature: Any, values: Any) -> None:
        for field in fields(target.record):
            if field.name in source.record._fields:
                array = read_field(context, b, source, values[2], field.name)
                value = b.load(b.gep(array, [values[3]]))
            else:
                start = field.type.type(defaults(target.record).get(field.name, 0))
                value = context.get_constant(numba.from_dtype(field.type), start.item())
            b.store(
                value, b.gep(read_field(context, b, target, values[0], field.name), [values[1]])
            )

    return types.void(target, types.intp, source, types.intp), emit


@intrinsic
def gather_rows(_: Any, target: Any, source: Any, origin: Any, begin: Any, end: Any) -> Any:
    """Fills a range of a record's rows from another's rows `origin`, one array after another."""

    def emit(context: Any, b: ir.IRBuilder, signature: Any, values: Any) -> None:
        for field in fields(target.record):
            to, at = (read_field(context, b, target, each, field.name) for each in values[:2])
            with cgutils.for_range(b, values[4], values[3]) as loop:
                row = b.load(b.gep(values[2], [loop.index]))
                b.store(b.load(b.gep(at, [row])), b.gep(to, [loop.index]))

    return types.void(target, target, origin, types.intp, types.intp), emit


@intrinsic(prefer_literal=True)
def on_stack(_: Any, record: Any, length: Any) -> Any:
    """A record of this class with uninitialised arrays, which last until the caller returns."""
    kind = types.BaseTuple.from_types(
        list(map(field_type, fields(record.instance_class))), record.instance_class
    )

    def emit(context: Any, b: ir.IRBuilder, signature: Any, values: Any) -> ir.Value:
        arrays = []
        for pointer in kind:
            item = context.get_value_type(pointer.dtype)
            array = cgutils.alloca_once(b, item, size=length.literal_value)
            array.align = 64
            arrays.append(array)
        return context.make_tuple(b, kind, arrays)

    return kind(record, length), emit


def _atomic(operation: str) -> Any:
    """An atomic like CUDA's: it changes the integer `pointer[index]` and returns its old value."""

    @intrinsic
    def atomic(_: Any, pointer: Any, index: Any, value: Any) -> Any:
        def emit(context: Any, b: ir.IRBuilder, signature: Any, values: Any) -> ir.Value:
            return b.atomic_rmw(operation, b.gep(values[0], [values[1]]), values[2], "monotonic")

        return pointer.dtype(pointer, types.intp, pointer.dtype), emit

    return atomic


atomic_add, atomic_min, atomic_max, atomic_exchange = map(_atomic, ("add", "min", "max", "xchg"))


@intrinsic
def count_up(_: Any, counters: Any, index: Any) -> Any:
    """Adds 1 to an item of an int64 array, atomically, and gives the value that was there."""

    def emit(context: Any, b: ir.IRBuilder, signature: Any, values: Any) -> ir.Value:
        data = context.make_array(counters)(context, b, values[0]).data
        return b.atomic_rmw("add", b.gep(data, [values[1]]), ir.IntType(64)(1), "monotonic")

    return types.int64(counters, types.intp), emit


@intrinsic
def prefetch(_: Any, pointer: Any, index: Any) -> Any:
    """Starts to bring `pointer[index]` into the cache."""

    def emit(context: Any, b: ir.IRBuilder, signature: Any, values: Any) -> None:
        at, flag = b.bitcast(b.gep(values[0], [values[1]]), cgutils.voidptr_t), cgutils.int32_t
        kind = ir.FunctionType(ir.VoidType(), [at.type, flag, flag, flag])
        function = cgutils.get_or_insert_function(b.module, kind, "llvm.prefetch.p0")
        b.call(function, [at, flag(0), flag(3), flag(1)])  # to read, into every level, data

    return types.void(pointer, types.intp), emit


@intrinsic
def call(_: Any, function: Any, world: Any, step: Any, piece: Any, pieces: Any) -> Any:
    """Calls the function of engine/cpu/phases.py that was compiled to this address."""

    def emit(context: Any, b: ir.IRBuilder, signature: Any, values: Any) -> None:
        kind = ir.FunctionType(ir.VoidType(), [ir.IntType(64)] * 4)
        b.call(b.inttoptr(values[0], kind.as_pointer()), values[1:])

    return types.void(*[types.int64] * 5), emit


@intrinsic
def lowest_bit(_: Any, bits: Any) -> Any:
    return types.int64(bits), lambda context, b, signature, values: b.cttz(
        values[0], cgutils.true_bit
    )
