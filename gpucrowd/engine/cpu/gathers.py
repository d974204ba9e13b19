"""Moves values between SIMD lanes and scattered places in memory. Only kernels can call these."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from gpucrowd.engine.cpu.simd import FLOAT, INT, MASK, VEC, WIDTH, Wide, shuffle, splat

ROW = 8  # floats in a row of a table

_INDICES = Wide(f"Indices{WIDTH}", INT)  # an index for each lane
_FOUR = ir.VectorType(FLOAT, 4)

# For each byte of a mask and each of its values: the lanes that are set, and then zeros.
_SET_BITS = bytes(
    lane
    for first in range(0, WIDTH, 8)
    for byte in range(256)
    for lane in ([first + k for k in range(8) if byte >> k & 1] + [0] * 8)[:8]
)


def _at(b: ir.IRBuilder, pointer: ir.Value, index: ir.Value, kind: ir.Type) -> ir.Value:
    return b.bitcast(b.gep(pointer, [index]), kind.as_pointer())


def _each_index(b: ir.IRBuilder, indices: ir.Value) -> list[ir.Value]:
    return [b.zext(b.extract_element(indices, INT(k)), ir.IntType(64)) for k in range(WIDTH)]


def _vector(b: ir.IRBuilder, items: list[ir.Value]) -> ir.Value:
    vector = ir.Constant(ir.VectorType(items[0].type, len(items)), ir.Undefined)
    for k, item in enumerate(items):
        vector = b.insert_element(vector, item, INT(k))
    return vector


@intrinsic
def append(_: Any, target: Any, at: Any, mask: Any, base: Any) -> Any:
    """Writes `base` plus the number of each lane in the mask from `target[at]` on, and counts them.

    It may overwrite up to WIDTH places from `target[at]` on, so the target needs that margin.
    """

    def emit(context: Any, b: ir.IRBuilder, signature: Any, values: Any) -> ir.Value:
        target, at, mask, base = values
        table = context.insert_unique_const(
            b.module, ".const.set_bits", cgutils.make_bytearray(_SET_BITS)
        )
        places, eight, count = ir.VectorType(ir.IntType(8), 8), ir.VectorType(INT, 8), at.type(0)
        for first in range(0, WIDTH, 8):
            byte = b.bitcast(shuffle(b, mask, mask, [*range(first, first + 8)]), ir.IntType(8))
            byte = b.zext(byte, at.type)
            row = b.add(byte, at.type(first // 8 * 256))
            found = b.load(b.gep(b.bitcast(table, places.as_pointer()), [row]), align=1)
            to = _at(b, target, b.add(at, count), eight)
            b.store(b.add(b.zext(found, eight), splat(b, base, 8)), to, align=4)
            count = b.add(count, b.ctpop(byte))
        return count

    return types.int64(target, types.intp, MASK, types.int32), emit


@intrinsic
def column(_: Any, pointer: Any, at: Any, stride: Any) -> Any:
    """`pointer[at]`, `pointer[at + stride]` and so on, as indices."""

    def emit(context: Any, b: ir.IRBuilder, signature: Any, values: Any) -> ir.Value:
        pointer, at, stride = values
        first = b.gep(pointer, [at])
        return _vector(b, [b.load(b.gep(first, [b.mul(stride, at.type(k))])) for k in range(WIDTH)])

    return _INDICES(pointer, types.intp, types.intp), emit


@intrinsic
def gather(_: Any, pointer: Any, indices: Any) -> Any:
    """`pointer[indices]`: a Vec from floats, and indices from 32-bit integers."""

    def emit(context: Any, b: ir.IRBuilder, signature: Any, values: Any) -> ir.Value:
        return _vector(b, [b.load(b.gep(values[0], [at])) for at in _each_index(b, values[1])])

    return (VEC if pointer.dtype == types.float32 else _INDICES)(pointer, _INDICES), emit


def _transposed(b: ir.IRBuilder, four: list[ir.Value]) -> list[ir.Value]:
    """Transposes each 4 × 4 block of four vectors."""

    def mix(one: ir.Value, other: ir.Value, picks: list[int]) -> ir.Value:
        return shuffle(b, one, other, [k + pick for k in range(0, WIDTH, 4) for pick in picks])

    halves = [
        [mix(four[k], four[k + 1], [s, WIDTH + s, s + 1, WIDTH + s + 1]) for k in (0, 2)]
        for s in (0, 2)
    ]
    return [mix(m, n, [s, s + 1, WIDTH + s, WIDTH + s + 1]) for m, n in halves for s in (0, 2)]


@intrinsic
def load_rows(_: Any, table: Any, indices: Any, first: Any) -> Any:
    """Four columns of these rows of a table, from column `first` on.

    It is faster than four gathers.
    """

    def emit(context: Any, b: ir.IRBuilder, signature: Any, values: Any) -> ir.Value:
        table, four = b.gep(values[0], [values[2]]), []
        rows = [b.mul(index, index.type(ROW)) for index in _each_index(b, values[1])]
        for k in range(4):
            parts = [b.load(_at(b, table, at, _FOUR), align=4) for at in rows[k::4]]
            while len(parts) > 1:
                order = [*range(2 * parts[0].type.count)]
                parts = [shuffle(b, parts[n], parts[n + 1], order) for n in range(0, len(parts), 2)]
            four += parts
        return context.make_tuple(b, signature.return_type, _transposed(b, four))

    return types.UniTuple(VEC, 4)(table, _INDICES, types.intp), emit


@intrinsic
def store_rows(_: Any, table: Any, row: Any, first: Any, columns: Any) -> Any:
    """The reverse of `load_rows`, for WIDTH consecutive rows."""

    def emit(context: Any, b: ir.IRBuilder, signature: Any, values: Any) -> None:
        table, row, first, columns = values
        table = b.gep(table, [b.add(b.mul(row, row.type(ROW)), first)])
        for k, lanes in enumerate(_transposed(b, cgutils.unpack_tuple(b, columns, 4))):
            for lane in range(0, WIDTH, 4):
                part = shuffle(b, lanes, lanes, [*range(lane, lane + 4)])
                b.store(part, _at(b, table, row.type((lane + k) * ROW), part.type), align=4)

    return types.void(table, types.intp, types.intp, types.UniTuple(VEC, 4)), emit
