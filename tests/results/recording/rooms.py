"""A small real scene, and the comparison of run files."""

import h5py
import numpy as np

ROOM = """
name = "Room"

[geometry]
walkable = "POLYGON ((100 200, 110 200, 110 206, 100 206, 100 200))"
obstacles = ["POLYGON ((105 202, 106 202, 106 203, 105 203, 105 202))"]

[[exits]]
name = "east"
shape = "LINESTRING (110 202.4, 110 203.6)"

[[lines]]
name = "approach"
shape = "LINESTRING (108.5 200, 108.5 206)"

[[crowds]]
area = "POLYGON ((100 200, 107 200, 107 206, 100 206, 100 200))"
count = 40
in_groups = 0.5
"""


def write_room(folder, text=ROOM):
    (folder / "room.toml").write_text(text, encoding="utf-8")
    return folder / "room.toml"


def contents(path):
    """The bytes of every dataset but /setup, which holds max_time, and its checksum."""
    found = {}

    def take(name, item):
        if isinstance(item, h5py.Dataset) and name not in ("setup", "checksums/setup"):
            found[name] = np.asarray(item[()]).tobytes()

    with h5py.File(path) as file:
        file.visititems(take)
    return found
