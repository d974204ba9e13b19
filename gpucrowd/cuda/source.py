"""The text of a CUDA module: constants and structs made from Python, then files of `kernels/`."""

import functools
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from gpucrowd.resources import shipped
from gpucrowd.structs import Parameter, defaults, fields, layout

OPTIONS = ("--std=c++17",)

# `long` is absent: it has 32 bits on Windows and 64 on Linux.
_C_NAMES = {
    np.dtype(np.bool_): "bool",
    np.dtype(np.int8): "signed char",
    np.dtype(np.uint8): "unsigned char",
    np.dtype(np.int16): "short",
    np.dtype(np.uint16): "unsigned short",
    np.dtype(np.int32): "int",
    np.dtype(np.uint32): "unsigned int",
    np.dtype(np.int64): "long long",
    np.dtype(np.uint64): "unsigned long long",
    np.dtype(np.float32): "float",
    np.dtype(np.float64): "double",
}
_SCALARS = {name: dtype for dtype, name in _C_NAMES.items()} | {"unsigned": np.dtype(np.uint32)}
_VECTORS = {name + width: _SCALARS[name] for name in ("int", "float") for width in "24"}

COMMENT = re.compile(r"//[^\n]*|/\*.*?\*/", re.DOTALL)
_KERNEL = re.compile(
    r'extern\s+"C"\s+__global__\s+void\s+(?:__launch_bounds__\([^)]*\)\s*)?(\w+)\s*\(([^)]*)\)'
)
_QUALIFIERS = {"const", "volatile", "__restrict__", "__grid_constant__"}


@dataclass(frozen=True, eq=False)
class CudaSource:
    """The source of one CUDA module. The compile tests find those bound to a top-level name.

    - `files` are joined in order and must include nothing. Kernels are declared as `extern "C"
      __global__ void name(...)`.
    - `records` are NamedTuple classes, each of which becomes a struct of the same name. A field
      `NDArray[np.float32]` is a `float*`, and a field `np.int32` an `int`. A record may hold one
      that is listed before it.
    - `constants` become `constexpr`. A Python int is an `int`, a Python float a `float`, and a
      numpy scalar keeps its type.
    - `copies` are pairs of records. Each gives a function `copy_row(target, to, source, at)`, which
      sets row `to` of every array in `target`: to row `at` of the array with the same name in
      `source` or, if there is none, to its default.
    """

    files: tuple[str, ...]
    records: tuple[type, ...] = ()
    constants: Mapping[str, Any] = field(default_factory=dict)
    copies: tuple[tuple[type, type], ...] = ()

    @functools.cached_property
    def text(self) -> str:
        """The whole module as one string, as CuPy's cache would miss an edit to an include."""
        parts = [_constant(name, value) for name, value in self.constants.items()]
        parts += [_struct(record) for record in self.records]
        parts += [_copy_row(*pair) for pair in self.copies]
        for file in self.files:
            path = shipped("kernels") / file
            parts += [f'#line 1 "{path.name}"', path.read_text(encoding="utf-8")]
        # CuPy saves the text in the locale's encoding, which may lack a comment's Greek letters.
        return "\n".join(parts).encode("ascii", "replace").decode()

    @functools.cached_property
    def signatures(self) -> dict[str, tuple[Parameter, ...]]:
        """The parameters of each kernel."""
        code = COMMENT.sub(" ", self.text)
        kernels = _KERNEL.findall(code)
        if len(kernels) != code.count("__global__"):
            raise TypeError(f'{self.files}: declare kernels as extern "C" __global__ void f(...)')
        return {
            name: tuple(self._parameter(name, each) for each in listed.split(",") if each.strip())
            for name, listed in kernels
        }

    def _parameter(self, kernel: str, declaration: str) -> Parameter:
        *words, name = (w for w in re.findall(r"\w+", declaration) if w not in _QUALIFIERS)
        c_type, marks = " ".join(words), re.sub(r"[\w\s]", "", declaration)
        records = {record.__name__: record for record in self.records}
        known = {**_SCALARS, **records, **(_VECTORS if marks else {})}
        if c_type not in known or marks not in ("", "*"):
            raise TypeError(f"{kernel}: Python cannot pass `{declaration.strip()}`")
        return Parameter(name, known[c_type], pointer=bool(marks))


def _struct(record: type) -> str:
    name = record.__name__
    members = "".join(
        f"    {_C_NAMES.get(f.type) or f.type.__name__}{'*' * f.pointer} {f.name};\n"
        for f in fields(record)
    )
    size = layout(Parameter(name, record, False)).itemsize
    return f'struct {name} {{\n{members}}};\nstatic_assert(sizeof({name}) == {size}, "{name}");'


def _copy_row(target: type, source: type) -> str:
    """The text of a `copy_row` function.

    All its loads come before its stores, as the compiler cannot know that the arrays are distinct.
    """
    given, loads, stores = {field.name for field in fields(source)}, "", ""
    for name, dtype, _ in fields(target):
        start = dtype.type(defaults(target).get(name, 0))
        value = f"source.{name}[at]" if name in given else _literal(name, start)
        loads += f"    const {_C_NAMES[dtype]} its_{name} = {value};\n"
        stores += f"    target.{name}[to] = its_{name};\n"
    arguments = f"const {target.__name__}& target, int to, const {source.__name__}& source, int at"
    return f"__device__ __forceinline__ void copy_row({arguments}) {{\n{loads}{stores}}}"


def _constant(name: str, value: Any) -> str:
    if not isinstance(value, np.generic):
        value = np.float32(value) if isinstance(value, float) else np.int32(value)
    return f"constexpr {_C_NAMES[value.dtype]} {name} = {_literal(name, value)};"


def _literal(name: str, value: np.generic) -> str:
    if not np.isfinite(value):
        raise ValueError(f"the constant {name} is {value}, which has no literal in CUDA")
    suffix = {"float32": "f", "uint32": "u", "uint64": "ull"}.get(value.dtype.name, "")
    return f"{str(value).lower()}{suffix}"
