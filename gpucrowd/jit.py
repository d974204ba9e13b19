"""numba compilation, with a disk cache that is safe to trust."""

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

# numba gives a variable or a tuple one type, so an index read from an int32 array is widened.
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


class Kernel(CFunc):
    """A function of 64-bit integers as a C function, with an `address` once it is compiled.

    It is cached as by `jit`. Code that calls it by address is compiled apart from it, which saves
    optimising it again.
    """

    def __init__(self, function: Callable[..., None], uses: tuple[str, ...]) -> None:
        arguments = (numba.int64,) * len(inspect.signature(function).parameters)
        options = {"nopython": True, "error_model": "numpy", "_nrt": False}
        super().__init__(function, (arguments, numba.void), {}, options, Outermost)
        _cache(self, function, uses)

    @property
    def folder(self) -> Path | None:
        """Of the cache, if one can be written."""
        return Path(self._cache.cache_path) if self._cache.cache_path else None

    def is_cached(self) -> bool:
        if self.folder is None:
            return False
        key = self._cache._index_key(self._sig, self._targetdescr.target_context.codegen())
        return key in self._cache._cache_file._load_index()


class _Files(IndexDataCacheFile):
    """A function's files in the cache. One that is cut short or finds no room stops no run."""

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
    theirs = numba.config.CACHE_DIR
    key = _fingerprint(Path(inspect.getfile(function)).parent, uses)
    numba.config.CACHE_DIR = str(_CACHE / key)
    with contextlib.suppress(RuntimeError):  # no folder is writable: compile each time
        compiled.enable_caching()
        # The key is in the names too, as numba takes a folder of its own if ours is not writable.
        cache = compiled._cache
        name, stamp = f"{cache._impl.filename_base}.{key}", cache._impl.locator.get_source_stamp()
        cache._cache_file = _Files(cache.cache_path, name, stamp)
    numba.config.CACHE_DIR = theirs


def inline(function: Callable[..., Any]) -> Any:
    """A function that only kernels call. It allocates nothing, so it counts no references."""
    return Inner(function, forceinline=True)


def subroutine(function: Callable[..., Any]) -> Any:
    """Like `inline`, for a long function: one copy of it compiles faster than many."""
    return Inner(function, forceinline=False)


def allocating(function: Callable[..., Any]) -> Any:
    """Like `subroutine`, for one that makes lists or arrays. Only `jit` functions can call it."""
    return Inner(function, forceinline=False, allocates=True)


@functools.cache
def _fingerprint(folder: Path, uses: tuple[str, ...]) -> str:
    others = [path for pattern in uses for path in Path(__file__).parent.glob(pattern)]
    others += [Path(__file__).with_name(name) for name in ("pipelines.py", "pointers.py")]
    sources = sorted([*folder.glob("*.py"), *others])
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()[:16]
