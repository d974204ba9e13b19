"""Sorting and grouping of integers with `np.sort`, which far outruns `argsort` and `unique`."""

import numpy as np
from numpy.typing import NDArray


def stable_order(keys: NDArray) -> NDArray[np.int64]:
    """`np.argsort(keys, kind="stable")`, for keys that fit in an int32."""
    return np.sort(keys.astype(np.int64) << 32 | np.arange(len(keys))) & 0xFFFFFFFF


def starts(keys: NDArray, count: int) -> NDArray[np.int32]:
    """For each key from 0 to `count`, the index at which it would begin if `keys` were sorted."""
    return np.cumsum(np.bincount(keys + 1, minlength=count + 1), dtype=np.int32)


def distinct(keys: NDArray) -> NDArray[np.int64]:
    """`np.unique(keys)`."""
    keys = np.sort(keys, axis=None)
    return keys[np.diff(keys, prepend=keys[:1] - 1) != 0]


def alike(*columns: NDArray) -> list[NDArray[np.intp]]:
    """Group rows by their values in these integer columns. Returns each group's row indices."""
    varied = [each for each in columns if len(each) and each.min() != each.max()]
    if not varied:
        return [np.arange(len(columns[0]))] * bool(len(columns[0]))
    order = np.lexsort(varied[::-1])
    changes = np.any([np.diff(each[order]) for each in varied], axis=0)
    return np.split(order, np.flatnonzero(changes) + 1)
