"""Packs JSON data and arrays into one zlib stream, which `viewer/packing.js` unpacks.

Decompressed, it holds the length of a JSON header (4 bytes), the header, and the arrays. An array
is stored as byte planes: the lowest byte of each value, then the next, and so on. The high planes
hardly vary, so they compress to almost nothing, and those that are all zero are left out.
"""

import json
import zlib
from collections.abc import Mapping
from typing import Any

import numpy as np


def pack(info: Mapping[str, Any], arrays: Mapping[str, np.ndarray], noisy: bool = False) -> bytes:
    """Pack them. `noisy` arrays get run-length matching only, which is then faster and smaller."""
    listed, planes = [], []
    for name, array in arrays.items():
        values = np.ascontiguousarray(array, array.dtype.newbyteorder("<")).ravel()
        columns = values.view(np.uint8).reshape(-1, values.itemsize).T
        used = [number for number, plane in enumerate(columns) if plane.any()]
        listed.append([name, array.dtype.name, values.size, used])
        planes += [columns[number].tobytes() for number in used]
    header = json.dumps({"facts": info, "arrays": listed}, separators=(",", ":")).encode()
    deflater = zlib.compressobj(memLevel=9, strategy=zlib.Z_RLE if noisy else 0)
    parts = (len(header).to_bytes(4, "little"), header, *planes)
    return b"".join(map(deflater.compress, parts)) + deflater.flush()
