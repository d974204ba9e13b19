"""Decorators that compile functions with numba, and a disk cache that never gives stale code."""

import contextlib
import functools
import hashlib
import inspect
import pickle
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
import numpy as np
import platformdirs
from numba.core.caching import IndexDataCacheFile
from numba.core.ccallback import CFunc

from gpucrowd.pipelines import Inner, Outermost

_CACHE = Path(numba.config.CACHE_DIR or platformdirs.user_cache_dir("gpucrowd"))
_UNREADABLE = (OSError, EOFError, pickle.UnpicklingError)

# Widens an index from an int32 array, as numba needs one type for a variable or a tuple's items.
i64: Callable[[Any], int] = np.int64  # type: ignore[assignment]


def jit(*, uses: tuple[str, ...] = (), **options: Any) -> Callable[[Callable[..., Any]], Any]:
    """Like `numba.njit(**options)`, cached, without the GIL and with IEEE division.

    numba's own cache misses edits to callees in other files. Ours is keyed by all the sources in
    the function's folder, and by those that match the glob patterns `uses` in the package.
    """

    def decorate(function: Callable[..., Any]) -> Any:
        ours = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
        compiled = numba.njit(pipeline_class=Outermost, **ours, **options)(function)
        _cache(compiled, function, uses)
        return compiled

    return decorate


class CFunction(CFunc):
    """A function of 64-bit integers, compiled as a C function that has an `address`.

    It is cached as by `jit`. Code that calls it by address does not link it in, so LLVM does not
    optimise it again for each caller.
    """

    def __init__(self, function: Callable[..., None], uses: tuple[str, ...]) -> None:
        arguments = (numba.int64,) * len(inspect.signature(function).parameters)
        options = {"nopython": True, "error_model": "numpy", "_nrt": False}
        super().__init__(function, (arguments, numba.void), {}, options, Outermost)
        _cache(self, function, uses)

    @property
    def folder(self) -> Path | None:
        """The folder of its cache files, or None if no folder can be written."""
        return Path(self._cache.cache_path) if self._cache.cache_path else None

    def is_cached(self) -> bool:
        if self.folder is None:
            return False
        key = self._cache._index_key(self._sig, self._targetdescr.target_context.codegen())
        return key in self._cache._cache_file._load_index()


class _TolerantCacheFiles(IndexDataCacheFile):
    """A function's cache files. A damaged file or a full disk counts as a cache miss."""

    def save(self, key: Any, data: Any) -> None:
        with contextlib.suppress(OSError):
            super().save(key, data)

    def _load_index(self) -> dict[Any, str]:
        with contextlib.suppress(*_UNREADABLE):
            return super()._load_index()
        return {}

    def _load_data(self, name: str) -> Any:
        with contextlib.suppress(*_UNREADABLE):
            return super()._load_data(name)


def _cache(compiled: Any, function: Callable[..., Any], uses: tuple[str, ...]) -> None:
    """Cache a compiled function in a folder that is named by the hash of its sources."""
    previous = numba.config.CACHE_DIR
    key = _fingerprint(Path(inspect.getfile(function)).parent, uses)
    numba.config.CACHE_DIR = str(_CACHE / key)
    with contextlib.suppress(RuntimeError):  # no folder is writable: compile each time
        compiled.enable_caching()
        # The hash is in the files' names too, as numba picks a folder if ours is not writable.
        cache = compiled._cache
        name, stamp = f"{cache._impl.filename_base}.{key}", cache._impl.locator.get_source_stamp()
        cache._cache_file = _TolerantCacheFiles(cache.cache_path, name, stamp)
    numba.config.CACHE_DIR = previous


def inline(function: Callable[..., Any]) -> Any:
    """Compile a function that only compiled code calls, and inline it. It must not allocate."""
    return Inner(function, forceinline=True)


def subroutine(function: Callable[..., Any]) -> Any:
    """Like `inline`, for a long function: one copy of it compiles faster than many."""
    return Inner(function, forceinline=False)


def allocating(function: Callable[..., Any]) -> Any:
    """Like `subroutine`, but it may make lists or arrays. Only `jit` functions can call it."""
    return Inner(function, forceinline=False, allocates=True)


@functools.cache
def _fingerprint(folder: Path, uses: tuple[str, ...]) -> str:
    """A hash of the sources that a function in `folder` may depend on."""
    others = [path for pattern in uses for path in Path(__file__).parent.glob(pattern)]
    others += [Path(__file__).with_name(name) for name in ("pipelines.py", "pointers.py")]
    sources = sorted([*folder.glob("*.py"), *others])
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()[:16]
