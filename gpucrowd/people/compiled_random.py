"""Lets compiled code draw from a numpy Generator, through the generator's C interface.

numba can take a Generator itself, but is slow to compile each function that does.
"""

import ctypes
from typing import Any, NamedTuple

from llvmlite import ir
from numba import types
from numba.extending import intrinsic
from numpy.random import Generator


class GeneratorHandle(NamedTuple):
    """The addresses of a generator's function and state, which are valid while it lives."""

    next_double: int
    state: int


def handle_of(random: Generator) -> GeneratorHandle:
    interface = random.bit_generator.ctypes
    function = ctypes.cast(interface.next_double, ctypes.c_void_p)
    return GeneratorHandle(function.value or 0, interface.state_address)


@intrinsic
def uniform(_: Any, random: Any) -> Any:
    """In compiled code, `uniform(handle)` returns the generator's next `random()`."""

    def generate(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        address, state = (builder.extract_value(args[0], k) for k in range(2))
        function = ir.FunctionType(ir.DoubleType(), [state.type])
        return builder.call(builder.inttoptr(address, function.as_pointer()), [state])

    return types.float64(random), generate
