"""Our shortcuts through numba's compiler change no result, and leave numba as it was."""

import gc
import signal
import sys

import numba
import numpy as np
import pytest

from gpucrowd.jit import allocating, inline
from gpucrowd.pipelines import Outermost

outermost = numba.njit(pipeline_class=Outermost)


def test_an_inner_function_is_compiled_once_for_all_signed_whole_numbers():
    double = inline(lambda a: a * 2)
    add = outermost(lambda small, large: double(small) + double(large) + double(3))
    assert add(np.int32(-(2**31)), 2**40) == -(2**32) + 2**41 + 6
    assert double.signatures == [(numba.int64,)]


def test_an_inner_function_that_allocates_keeps_no_reference():
    @allocating
    def both(values):
        return [values, values[1:]]

    last, values = outermost(lambda values: both(values)[1][-1]), np.arange(5.0)
    last(values)
    references = sys.getrefcount(values)
    assert [last(values) for _ in range(10)] == [4] * 10
    assert sys.getrefcount(values) == references


def test_numba_and_the_collector_are_restored_after_an_error():
    resolve = numba.types.functions.BaseFunction.get_call_type
    with pytest.raises(numba.TypingError):
        outermost(lambda a: a.no_such_field)(1)
    assert numba.types.functions.BaseFunction.get_call_type is resolve and gc.isenabled()


def test_ctrl_c_is_not_lost_while_llvm_makes_machine_code(monkeypatch):
    """LLVM hands the code to a callback, in which Python would drop the KeyboardInterrupt."""

    def note(_, compiled):
        if compiled:
            signal.raise_signal(signal.SIGINT)

    # numba sets a library's `_compiled` from that callback, so this property sends Ctrl-C there.
    outermost(lambda: 1)()
    noted = property(lambda _: False, note)
    monkeypatch.setattr(numba.core.codegen.JITCodeLibrary, "_compiled", noted, raising=False)
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            outermost(lambda: 2)()
    finally:
        signal.signal(signal.SIGINT, handler)
