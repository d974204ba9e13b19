"""Compiles CUDA with the NVRTC library of NVIDIA's wheel, which needs neither a driver nor CuPy."""

import ctypes
import functools
import importlib.metadata

from gpucrowd.cuda.source import OPTIONS
from tests.needs import absent

CUPY_ADDS = ("-ftz=true", "--device-as-default-execution-space")  # to the options that it is given


class CompileError(Exception):
    pass


@functools.cache
def _library():
    for wheel in ("nvidia-cuda-nvrtc", "nvidia-cuda-nvrtc-cu12"):
        for found in importlib.metadata.distributions(name=wheel):
            for file in found.files:
                if file.match("libnvrtc.so.*") or file.match("nvrtc64_*_0.dll"):
                    return ctypes.CDLL(str(file.locate()))
    absent("nvidia-cuda-nvrtc is not installed")


@functools.cache
def ptx(text):
    """Compile as CuPy does, down to machine code for Turing, the oldest card of CUDA 13."""
    nvrtc, program = _library(), ctypes.c_void_p()
    options = [option.encode() for option in (*OPTIONS, *CUPY_ADDS, "-arch=sm_75")]

    def fetch(what):
        size = ctypes.c_size_t()
        assert not getattr(nvrtc, f"nvrtcGet{what}Size")(program, ctypes.byref(size))
        result = ctypes.create_string_buffer(size.value)
        assert not getattr(nvrtc, f"nvrtcGet{what}")(program, result)
        return result.value.decode()

    assert not nvrtc.nvrtcCreateProgram(ctypes.byref(program), text.encode(), b"m", 0, None, None)
    try:
        listed = (ctypes.c_char_p * len(options))(*options)
        if nvrtc.nvrtcCompileProgram(program, len(options), listed):
            raise CompileError(fetch("ProgramLog"))
        return fetch("PTX")
    finally:
        nvrtc.nvrtcDestroyProgram(ctypes.byref(program))
