"""How numba compiles our functions, to spare it work that would be thrown away.

numba optimises each function and makes machine code of it, and then again as part of each caller.
Here that is left to the outermost caller, which about halves the time to compile.
"""

import functools
import gc
import logging
from typing import Any

from numba import types
from numba.core import codegen, compiler, registry, typed_passes, untyped_passes
from numba.core.compiler_machinery import LoweringPass, PassManager, register_pass


@functools.cache
def announce() -> None:
    """Once in a process."""
    logging.getLogger("gpucrowd").warning(
        "compiling gpucrowd for this machine. It takes up to a minute, and is kept for later runs"
    )


class Outermost(compiler.Compiler):
    """For a function that Python calls."""

    def compile_extra(self, func: Any) -> Any:
        announce()
        collecting = gc.isenabled()
        gc.disable()  # it would search the compiler's many objects again and again
        try:
            return super().compile_extra(func)
        finally:
            if collecting:
                gc.enable()


class _Library(codegen.JITCodeLibrary):
    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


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


_PASSES = (
    *(untyped_passes.TranslateByteCode, untyped_passes.FixupArgs, untyped_passes.IRProcessing),
    *(untyped_passes.GenericRewrites, untyped_passes.ReconstructSSA),
    *(typed_passes.NopythonTypeInference, typed_passes.PreLowerStripPhis),
    *(typed_passes.InlineOverloads, typed_passes.IRLegalization, typed_passes.AnnotateTypes),
    *(typed_passes.NativeLowering, _OfferToCallers, typed_passes.NoPythonBackend),
)


class _LinkedOnly(compiler.CompilerBase):
    """It leaves out the passes for closures, `with`, `raise` and array expressions."""

    def define_pipelines(self) -> list[PassManager]:
        state = self.state
        state.flags.no_compile = True
        state.library = _Library(state.targetctx.codegen(), state.func_id.func_qualname)
        manager = PassManager("nopython")
        for each in _PASSES:
            manager.add_pass(each)
        manager.finalize()
        return [manager]


class Inner(registry.CPUDispatcher):
    """A function that only compiled code calls. Whole numbers reach it as int64, unless unsigned.

    Otherwise it would be compiled again for an int32, and for each constant that it is given.
    """

    def __init__(self, function: Any, forceinline: bool) -> None:
        options = {"nopython": True, "error_model": "numpy", "forceinline": forceinline}
        options |= {"_nrt": False, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
        super().__init__(function, targetoptions=options, pipeline_class=_LinkedOnly)

    def get_call_template(self, args: tuple, kws: dict) -> Any:
        plain = map(types.unliteral, args)
        wide = tuple(types.int64 if each == types.int32 else each for each in plain)
        return super().get_call_template(wide, kws)
