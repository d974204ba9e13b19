"""numba compiler pipelines that skip work whose result would be thrown away.

numba optimises each function and makes machine code of it, and then again as part of each caller.
Here only the outermost caller does so, which about halves the time to compile. This depends on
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
    """Tell the user, once per process, that compiling has begun."""
    logging.getLogger("gpucrowd").warning(
        "compiling gpucrowd for this machine. It takes up to a minute, and is kept for later runs"
    )


@contextlib.contextmanager
def _fast_compilation() -> Iterator[None]:
    """Turn off the garbage collector, and remember the signatures that numba infers for calls.

    This patches numba for all threads, so the caller must hold numba's compiler lock.
    """
    functions, collecting = types.functions.BaseFunction, gc.isenabled()
    resolve = functions.get_call_type

    def cached_call_type(function: Any, context: Any, args: Any, kws: Any) -> Any:
        plain = types.Number | types.Boolean | types.CPointer | Value  # not reference-counted
        if kws or not all(isinstance(each, plain) for each in args):
            return resolve(function, context, args, kws)
        if (key := (function, *args)) not in _signatures:
            _signatures[key] = resolve(function, context, args, kws)
        return _signatures[key]

    gc.disable()
    functions.get_call_type = cached_call_type
    try:
        yield
    finally:
        functions.get_call_type = resolve
        if collecting:
            gc.enable()


class _OptimisedOnce(codegen.JITCodeLibrary):
    """A code library that LLVM optimises only as a whole, after all callees are linked in."""

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        passes, builder = self._codegen._module_pass_manager()
        passes.run(self._final_module, builder)

    def _finalize_final_module(self) -> None:
        """Defer Ctrl-C: in LLVM's callback, Python would drop both it and the machine code."""
        with deferred_interrupt() as pressed:
            super()._finalize_final_module()
        if pressed.is_set():
            raise KeyboardInterrupt


class _NotOptimised(_OptimisedOnce):
    """A code library that stays LLVM IR, to be linked into its callers."""

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class Outermost(compiler.Compiler):
    """The pipeline for a function that Python calls."""

    def compile_extra(self, func: Any) -> Any:
        announce()
        self.state.library = _OptimisedOnce(self.state.targetctx.codegen(), func.__qualname__)
        self.state.library.enable_object_caching()
        with _fast_compilation():
            return super().compile_extra(func)


@register_pass(mutates_CFG=False, analysis_only=False)
class _OfferToCallers(LoweringPass):
    """Registers a function for its callers. It has no entry point, so a dummy key stands in."""

    _name = "gpucrowd_offer_to_callers"

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        key = object().__sizeof__  # numba wants a built-in function, and a new one each time
        state.cr = state.cr._replace(cfunc=key)
        state.targetctx.insert_user_function(key, state.cr.fndesc, [state.library])
        return True


class _LinkedOnly(compiler.CompilerBase):
    """The pipeline for `Inner` functions.

    It makes no machine code, and leaves out the passes for closures, `with`, `raise` and array
    expressions, so those cannot be used.
    """

    def define_pipelines(self) -> list[PassManager]:
        state, untyped, typed = self.state, untyped_passes, typed_passes
        state.flags.no_compile = True
        state.library = _NotOptimised(state.targetctx.codegen(), state.func_id.func_qualname)
        manager = PassManager("nopython")
        for each in (
            *(untyped.TranslateByteCode, untyped.FixupArgs, untyped.IRProcessing),
            *(untyped.GenericRewrites, untyped.ReconstructSSA),
            *(typed.NopythonTypeInference, typed.PreLowerStripPhis, typed.InlineOverloads),
            *[typed.IRLegalization] * state.flags.nrt,  # only for reference counting
            *(typed.NativeLowering, _OfferToCallers, typed.NoPythonBackend),
        ):
            manager.add_pass(each)
        manager.finalize()
        return [manager]


class Inner(registry.CPUDispatcher):
    """A function that only compiled code calls. Its int32 arguments are widened to int64.

    Constants lose their literal types too. Otherwise numba would compile it again for each.
    """

    def __init__(self, function: Any, forceinline: bool, allocates: bool = False) -> None:
        options = {"nopython": True, "error_model": "numpy", "forceinline": forceinline}
        options |= {"_nrt": allocates, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
        super().__init__(function, targetoptions=options, pipeline_class=_LinkedOnly)

    def get_call_template(self, args: tuple, kws: dict) -> Any:
        plain = map(types.unliteral, args)
        wide = tuple(types.int64 if each == types.int32 else each for each in plain)
        return super().get_call_template(wide, kws)
