"""numba compilation, with a disk cache that is safe to trust."""

import contextlib
import functools
import hashlib
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
import numpy as np
import platformdirs
from numba.core.ccallback import CFunc

_CACHE = Path(numba.config.CACHE_DIR or platformdirs.user_cache_dir("gpucrowd"))
_INNER = {
    "error_model": "numpy",
    "_nrt": False,
    "no_cpython_wrapper": True,
    "no_cfunc_wrapper": True,
}

# numba gives a variable or a tuple one type, so an index read from an int32 array is widened.
i64: Callable[[Any], int] = np.int64  # type: ignore[assignment]


def jit(*, uses: tuple[str, ...] = (), **options: Any) -> Callable[[Callable[..., Any]], Any]:
    """Like `numba.njit(**options)`, cached, without the GIL and with IEEE division.

    numba's own cache misses edits to callees in other files. Ours is keyed by all the sources in
    the function's folder, and by those that match the glob patterns `uses` in the package.
    """

    def decorate(function: Callable[..., Any]) -> Any:
        compiled = numba.njit(nogil=True, error_model="numpy", **options)(function)
        _cache(compiled, function, uses)
        return compiled

    return decorate


@functools.cache
def kernel(function: Callable[..., None], uses: tuple[str, ...]) -> Any:
    """A function of 64-bit integers as a C function with an `address`. It is cached as by `jit`.

    Code that calls it by address is compiled apart from it, which saves optimising it again.
    """
    arguments = [numba.int64] * len(inspect.signature(function).parameters)
    options = {"nopython": True, "error_model": "numpy", "_nrt": False}
    compiled = CFunc(function, (tuple(arguments), numba.void), {}, options)
    _cache(compiled, function, uses)
    compiled.compile()
    return compiled


def _cache(compiled: Any, function: Callable[..., Any], uses: tuple[str, ...]) -> None:
    theirs = numba.config.CACHE_DIR
    key = _fingerprint(Path(inspect.getfile(function)).parent, uses)
    numba.config.CACHE_DIR = str(_CACHE / key)
    with contextlib.suppress(RuntimeError):  # no folder is writable: compile each time
        compiled.enable_caching()
    numba.config.CACHE_DIR = theirs


def inline(function: Callable[..., Any]) -> Any:
    """A function that only kernels call. It allocates nothing, so it counts no references."""
    return numba.njit(forceinline=True, **_INNER)(function)


def subroutine(function: Callable[..., Any]) -> Any:
    """Like `inline`, for a long function: one copy of it compiles faster than many."""
    return numba.njit(forceinline=False, **_INNER)(function)  # unset, it is the caller's


@functools.cache
def _fingerprint(folder: Path, uses: tuple[str, ...]) -> str:
    others = [path for pattern in uses for path in Path(__file__).parent.glob(pattern)]
    sources = sorted([*folder.glob("*.py"), *others])
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()[:16]
