"""A numpy generator's numbers for compiled code, through the generator's own C interface.

numba can take a Generator itself, but is slow to compile each function that does.
"""

import ctypes
from typing import Any, NamedTuple

from llvmlite import ir
from numba import types
from numba.extending import intrinsic
from numpy.random import Generator


class Draws(NamedTuple):
    """Addresses that hold for as long as the generator lives."""

    next_double: int
    state: int


def draws_of(random: Generator) -> Draws:
    interface = random.bit_generator.ctypes
    function = ctypes.cast(interface.next_double, ctypes.c_void_p)
    return Draws(function.value or 0, interface.state_address)


@intrinsic
def uniform(_: Any, draws: Any) -> Any:
    """`uniform(draws)` is the generator's `random()`."""

    def generate(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        address, state = (builder.extract_value(args[0], k) for k in range(2))
        function = ir.FunctionType(ir.DoubleType(), [state.type])
        return builder.call(builder.inttoptr(address, function.as_pointer()), [state])

    return types.float64(draws), generate
