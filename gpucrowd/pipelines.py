"""How numba compiles our functions, to spare it work that would be thrown away.

numba optimises each function and makes machine code of it, and then again as part of each caller.
Here that is left to the outermost caller, which about halves the time to compile. This leans on
numba's internals, so pyproject.toml allows only the versions on which it has been tried.
"""

import contextlib
import functools
import gc
import logging
from collections.abc import Iterator
from typing import Any

from numba import types
from numba.core import codegen, compiler, registry, typed_passes, untyped_passes
from numba.core.compiler_machinery import LoweringPass, PassManager, register_pass

from gpucrowd.interrupts import deferred_interrupt
from gpucrowd.pointers import Value

_signatures: dict[tuple, Any] = {}


@functools.cache
def announce() -> None:
    """Once in a process."""
    logging.getLogger("gpucrowd").warning(
        "compiling gpucrowd for this machine. It takes up to a minute, and is kept for later runs"
    )


@contextlib.contextmanager
def _hurried() -> Iterator[None]:
    """For the holder of numba's lock. It collects no garbage, and types `a + b` only once."""
    functions, collecting = types.functions.BaseFunction, gc.isenabled()
    resolve = functions.get_call_type

    def remembered(function: Any, context: Any, args: Any, kws: Any) -> Any:
        plain = types.Number | types.Boolean | types.CPointer | Value  # nothing counts these
        if kws or not all(isinstance(each, plain) for each in args):
            return resolve(function, context, args, kws)
        if (key := (function, *args)) not in _signatures:
            _signatures[key] = resolve(function, context, args, kws)
        return _signatures[key]

    gc.disable()
    functions.get_call_type = remembered
    try:
        yield
    finally:
        functions.get_call_type = resolve
        if collecting:
            gc.enable()


class _OptimisedWhole(codegen.JITCodeLibrary):
    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        passes, builder = self._codegen._module_pass_manager()
        passes.run(self._final_module, builder)

    def _finalize_final_module(self) -> None:
        """LLVM hands the machine code to a callback, where Ctrl-C would be lost with the code."""
        with deferred_interrupt() as pressed:
            super()._finalize_final_module()
        if pressed.is_set():
            raise KeyboardInterrupt


class _NotOptimised(_OptimisedWhole):
    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class Outermost(compiler.Compiler):
    """For a function that Python calls."""

    def compile_extra(self, func: Any) -> Any:
        announce()
        self.state.library = _OptimisedWhole(self.state.targetctx.codegen(), func.__qualname__)
        self.state.library.enable_object_caching()
        with _hurried():
            return super().compile_extra(func)


@register_pass(mutates_CFG=False, analysis_only=False)
class _OfferToCallers(LoweringPass):
    """Callers find a function's code by its entry point, which here is only a key."""

    _name = "gpucrowd_offer_to_callers"

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        key = object().__sizeof__  # numba wants a built-in function, and a new one each time
        state.cr = state.cr._replace(cfunc=key)
        state.targetctx.insert_user_function(key, state.cr.fndesc, [state.library])
        return True


class _LinkedOnly(compiler.CompilerBase):
    """It leaves out the passes for closures, `with`, `raise` and array expressions."""

    def define_pipelines(self) -> list[PassManager]:
        state, untyped, typed = self.state, untyped_passes, typed_passes
        state.flags.no_compile = True
        state.library = _NotOptimised(state.targetctx.codegen(), state.func_id.func_qualname)
        manager = PassManager("nopython")
        for each in (
            *(untyped.TranslateByteCode, untyped.FixupArgs, untyped.IRProcessing),
            *(untyped.GenericRewrites, untyped.ReconstructSSA),
            *(typed.NopythonTypeInference, typed.PreLowerStripPhis, typed.InlineOverloads),
            *[typed.IRLegalization] * state.flags.nrt,  # it releases the references
            *(typed.NativeLowering, _OfferToCallers, typed.NoPythonBackend),
        ):
            manager.add_pass(each)
        manager.finalize()
        return [manager]


class Inner(registry.CPUDispatcher):
    """A function that only compiled code calls. Whole numbers reach it as int64, unless unsigned.

    Otherwise it would be compiled again for an int32, and for each constant that it is given.
    """

    def __init__(self, function: Any, forceinline: bool, allocates: bool = False) -> None:
        options = {"nopython": True, "error_model": "numpy", "forceinline": forceinline}
        options |= {"_nrt": allocates, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
        super().__init__(function, targetoptions=options, pipeline_class=_LinkedOnly)

    def get_call_template(self, args: tuple, kws: dict) -> Any:
        plain = map(types.unliteral, args)
        wide = tuple(types.int64 if each == types.int32 else each for each in plain)
        return super().get_call_template(wide, kws)
