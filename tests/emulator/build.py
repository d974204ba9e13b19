"""Compiles CUDA text with g++ into a library, with an entry `emulate_<kernel>` for each kernel."""

import ctypes
import functools
import hashlib
import os
import re
import subprocess
import tempfile
from pathlib import Path

import platformdirs

from gpucrowd.cuda.source import COMMENT

POISON_WORD = 0x7FF7A5A5  # NaN as a float32, and as a float64 if doubled; and no likely index
GUARD_BYTES = 256

HERE = Path(__file__).parent
CACHE = Path(platformdirs.user_cache_dir("gpucrowd")) / "emulator"
COMPILER = os.environ.get("CXX", "g++")
FLAGS = [
    *["-std=c++17", "-O2", "-fPIC", "-w", "-fvisibility=hidden", "-fsanitize=bounds"],
    *["-ffp-contract=off", "-fno-strict-aliasing", "-fno-math-errno", "-fwrapv"],
    *["-U_FORTIFY_SOURCE", "-D_XOPEN_SOURCE=700"],  # a fortified longjmp refuses to change stacks
    *[f"-DPOISON_WORD={POISON_WORD}", f"-DGUARD_BYTES={GUARD_BYTES}"],
]
KERNEL = re.compile(r"__global__\s+void\s+(?:__launch_bounds__\(([^)]*)\)\s*)?(\w+)")


class Launch(ctypes.Structure):
    """The struct `Launch` of threads.h."""

    _fields_ = (
        ("blocks", ctypes.c_int),
        ("rows", ctypes.c_int),
        ("threads", ctypes.c_int),
        ("arguments", ctypes.c_void_p),
        ("sizes", ctypes.c_void_p),
        ("schedule", ctypes.c_int),
        ("seed", ctypes.c_uint64),
        ("guards", ctypes.c_void_p),
    )


@functools.cache
def library(code):
    entries = "".join(
        f'extern "C" __attribute__((visibility("default"))) const char* emulate_{name}('
        f"const void* launch) {{ return emulator::enter<{name}>("
        f"{name}, launch, {bounds or 'emulator::MAX_THREADS'}); }}\n"
        for bounds, name in KERNEL.findall(COMMENT.sub("", code))
    )
    # Without the namespace, __shared__ in an inline function could not share the section.
    text = f'#include "intrinsics.h"\nnamespace {{\n{code}\n}}\n{entries}'
    headers = [path.read_text() for path in sorted(HERE.glob("*.h"))]
    key = hashlib.sha256(repr([text, headers, COMPILER, FLAGS]).encode()).hexdigest()[:24]
    built = CACHE / f"{key}.so"
    if not built.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
            (Path(scratch) / "module.cpp").write_text(text, encoding="utf-8")
            _compile(scratch, *FLAGS, f"-I{HERE}", "-c", "module.cpp")
            _compile(scratch, "-shared", "module.o", "-o", "module.so")
            (Path(scratch) / "module.so").replace(built)
    return ctypes.PyDLL(str(built))  # keeps the GIL, as the library's state is global


def _compile(folder, *arguments):
    done = subprocess.run([COMPILER, *arguments], cwd=folder, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(f"the emulator cannot build this module:\n{done.stderr[:4000]}")
