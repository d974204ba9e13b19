"""Explicit SIMD for numba: a `Vec` holds WIDTH float32 values, and a `Mask` as many flags.

Each of the WIDTH places is a *lane*, which has nothing to do with the model's `lane_width`.
Arithmetic and comparisons work as on numpy arrays, and every function here that takes a Vec also
takes plain numbers, so a force law is written once for both. Only kernels can call them.
"""

import operator
from collections.abc import Callable
from typing import Any, TypeAlias

from llvmlite import binding, ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from gpucrowd.pointers import Value

WIDTH = 16 if binding.get_host_cpu_features().get("avx512f") else 8

FLOAT, INT = ir.FloatType(), ir.IntType(32)
_VECTOR = ir.VectorType(FLOAT, WIDTH)
_FUSE = ("contract",)  # a · b + c may become one instruction; nothing is reordered


class Wide(Value):
    """The numba type of a vector of WIDTH items."""

    def __init__(self, name: str, item: ir.Type) -> None:
        self.item = item
        super().__init__(name)


@register_model(Wide)
class _WideModel(models.PrimitiveModel):
    def __init__(self, manager: Any, wide: Wide) -> None:
        super().__init__(manager, wide, ir.VectorType(wide.item, WIDTH))


VEC, MASK = Wide(f"Vec{WIDTH}", FLOAT), Wide(f"Mask{WIDTH}", ir.IntType(1))
Vec: TypeAlias = Any  # for annotations
Mask: TypeAlias = Any


def shuffle(b: ir.IRBuilder, one: ir.Value, other: ir.Value, order: list[int]) -> ir.Value:
    return b.shuffle_vector(one, other, ir.Constant(ir.VectorType(INT, len(order)), order))


def splat(b: ir.IRBuilder, value: ir.Value, width: int = WIDTH) -> ir.Value:
    empty = ir.Constant(ir.VectorType(value.type, width), ir.Undefined)
    return shuffle(b, b.insert_element(empty, value, INT(0)), empty, [0] * width)


def _operands(context: Any, b: ir.IRBuilder, signature: Any, values: Any) -> list[ir.Value]:
    """Numbers as float32, spread over the lanes if any argument has lanes."""
    wide = any(isinstance(kind, Wide) for kind in signature.args)
    found = []
    for kind, value in zip(signature.args, values, strict=True):
        if isinstance(kind, types.Number):
            value = context.cast(b, value, kind, types.float32)
            value = splat(b, value) if wide else value
        found.append(value)
    return found


def _call(b: ir.IRBuilder, name: str, *values: ir.Value) -> ir.Value:
    kind = values[0].type
    suffix = "f32" if kind == FLOAT else f"v{WIDTH}f32"
    signature = ir.FunctionType(kind, [kind] * len(values))
    return b.call(cgutils.get_or_insert_function(b.module, signature, f"{name}.{suffix}"), values)


def _operator(op: Any, result: Wide, takes: Wide, emit: Callable[..., ir.Value]) -> None:
    """Teaches numba a Python operator for vectors of the type `takes`, also mixed with numbers."""
    unary = op in (operator.neg, operator.invert)

    def kind_of(*kinds: Any) -> Any:
        fits = all(kind == takes or isinstance(kind, types.Number) for kind in kinds)
        return result if fits and takes in kinds else None

    def lower(context: Any, b: ir.IRBuilder, signature: Any, values: Any) -> ir.Value:
        return emit(b, *_operands(context, b, signature, values))

    type_callable(op)(lambda _: (lambda a: kind_of(a)) if unary else (lambda a, b: kind_of(a, b)))
    pairs = [(Wide, Wide), (Wide, types.Number), (types.Number, Wide)]
    for kinds in [(Wide,)] if unary else pairs:
        lower_builtin(op, *kinds)(lower)


def _arithmetic(name: str) -> Callable[..., ir.Value]:
    return lambda b, *values: getattr(b, name)(*values, flags=_FUSE)


def _comparison(sign: str) -> Callable[..., ir.Value]:
    return lambda b, one, other: b.fcmp_ordered(sign, one, other)


for _name, _emit in {"add": "fadd", "sub": "fsub", "mul": "fmul", "truediv": "fdiv"}.items():
    _operator(getattr(operator, _name), VEC, VEC, _arithmetic(_emit))
    _operator(getattr(operator, "i" + _name), VEC, VEC, _arithmetic(_emit))
_SIGNS = {"lt": "<", "le": "<=", "gt": ">", "ge": ">=", "eq": "==", "ne": "!="}
for _name, _emit in _SIGNS.items():
    _operator(getattr(operator, _name), MASK, VEC, _comparison(_emit))
_operator(operator.neg, VEC, VEC, _arithmetic("fneg"))
_operator(operator.and_, MASK, MASK, ir.IRBuilder.and_)
_operator(operator.or_, MASK, MASK, ir.IRBuilder.or_)
_operator(operator.invert, MASK, MASK, ir.IRBuilder.not_)


def _each(emit: Callable[..., ir.Value], *kinds: Any) -> Any:
    """The signature and code of a function that acts on each lane, or on numbers."""
    result = VEC if any(isinstance(kind, Wide) for kind in kinds) else types.float32
    return result(*kinds), lambda context, b, *call: emit(b, *_operands(context, b, *call))


def _lesser(b: ir.IRBuilder, one: ir.Value, other: ir.Value) -> ir.Value:
    return b.select(b.fcmp_ordered("<", one, other), one, other)


def _greater(b: ir.IRBuilder, one: ir.Value, other: ir.Value) -> ir.Value:
    return b.select(b.fcmp_ordered(">", one, other), one, other)


def _exp2(b: ir.IRBuilder, x: ir.Value) -> ir.Value:
    def constant(value: float, kind: ir.Type = FLOAT) -> ir.Value:
        return kind(value) if x.type == FLOAT else splat(b, kind(value))

    # Adding 1.5 · 2²³ rounds to a whole number, which then stands in the low bits.
    x = _lesser(b, _greater(b, x, constant(-40)), constant(30))
    shifted = b.fadd(x, constant(1.5 * 2**23))
    rest = b.fsub(x, b.fsub(shifted, constant(1.5 * 2**23)))
    power = constant(0.00957010)
    for coefficient in (0.05591786, 0.24024745, 0.69312181, 0.99999926):
        power = b.fadd(b.fmul(power, rest, flags=_FUSE), constant(coefficient), flags=_FUSE)
    whole = constant(0, INT).type
    exponent = b.shl(b.bitcast(shifted, whole), constant(23, INT))
    return b.bitcast(b.add(b.bitcast(power, whole), exponent), x.type)


@intrinsic
def fmin(_: Any, one: Any, other: Any) -> Any:
    return _each(_lesser, one, other)


@intrinsic
def fmax(_: Any, one: Any, other: Any) -> Any:
    return _each(_greater, one, other)


@intrinsic
def fabs(_: Any, x: Any) -> Any:
    return _each(lambda b, value: _call(b, "llvm.fabs", value), x)


@intrinsic
def sqrt(_: Any, x: Any) -> Any:
    return _each(lambda b, value: _call(b, "llvm.sqrt", value), x)


@intrinsic
def exp2(_: Any, x: Any) -> Any:
    """2^x within 3e-6 of its value, with x held between −40 and 30."""
    return _each(_exp2, x)


@intrinsic
def select(_: Any, mask: Any, chosen: Any, otherwise: Any) -> Any:
    return _each(ir.IRBuilder.select, mask, chosen, otherwise)


@intrinsic
def broadcast(_: Any, number: Any) -> Any:
    """The number in every lane."""
    return VEC(number), lambda context, b, *call: splat(b, *_operands(context, b, *call))


def _address(b: ir.IRBuilder, pointer: ir.Value, index: ir.Value, item: ir.Type) -> ir.Value:
    return b.bitcast(b.gep(pointer, [index]), ir.VectorType(item, WIDTH).as_pointer())


@intrinsic
def load(_: Any, pointer: Any, index: Any) -> Any:
    """WIDTH values from `pointer[index]` on. int32 values are converted."""

    def emit(context: Any, b: ir.IRBuilder, signature: Any, values: Any) -> ir.Value:
        item = context.get_value_type(pointer.dtype)
        loaded = b.load(_address(b, values[0], values[1], item), align=4)
        return loaded if item == FLOAT else b.sitofp(loaded, _VECTOR)

    return VEC(pointer, types.intp), emit


@intrinsic
def store(_: Any, pointer: Any, index: Any, lanes: Any) -> Any:
    def emit(context: Any, b: ir.IRBuilder, signature: Any, values: Any) -> None:
        b.store(values[2], _address(b, values[0], values[1], FLOAT), align=4)

    return types.none(pointer, types.intp, lanes), emit


@intrinsic
def first(_: Any, count: Any) -> Any:
    """The mask of the first `count` lanes."""

    def emit(context: Any, b: ir.IRBuilder, signature: Any, values: Any) -> ir.Value:
        numbers = ir.Constant(ir.VectorType(INT, WIDTH), list(range(WIDTH)))
        return b.icmp_signed("<", numbers, splat(b, values[0]))

    return MASK(types.int32), emit


@intrinsic
def any_of(_: Any, mask: Any) -> Any:
    def emit(context: Any, b: ir.IRBuilder, signature: Any, values: Any) -> ir.Value:
        return cgutils.is_not_null(b, b.bitcast(values[0], ir.IntType(WIDTH)))

    return types.boolean(mask), emit


@intrinsic
def bits(_: Any, mask: Any) -> Any:
    """The mask as a number, with the first lane in the lowest bit."""

    def emit(context: Any, b: ir.IRBuilder, signature: Any, values: Any) -> ir.Value:
        return b.zext(b.bitcast(values[0], ir.IntType(WIDTH)), ir.IntType(64))

    return types.int64(MASK), emit
