"""Sorts of whole numbers. numpy's plain sort is many times as fast as its argsort or its unique."""

import numpy as np
from numpy.typing import NDArray


def stable_order(keys: NDArray) -> NDArray[np.int64]:
    """`np.argsort(keys, kind="stable")`, for keys that fit in an int32."""
    return np.sort(keys.astype(np.int64) << 32 | np.arange(len(keys))) & 0xFFFFFFFF


def starts(keys: NDArray, count: int) -> NDArray[np.int32]:
    """Where each key from 0 to `count` would begin, if they were sorted."""
    return np.cumsum(np.bincount(keys + 1, minlength=count + 1), dtype=np.int32)


def distinct(keys: NDArray) -> NDArray[np.int64]:
    """`np.unique(keys)`."""
    keys = np.sort(keys, axis=None)
    return keys[np.diff(keys, prepend=keys[:1] - 1) != 0]
