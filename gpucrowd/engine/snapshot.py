"""Says what a checkpoint holds of a world, and fits older checkpoints to this release.

Arrays are stored by names such as "body.floor". A field that a checkpoint lacks starts as it is
declared. So a new field breaks no old checkpoint, but a renamed one would lose its values in
silence.
"""

import zlib
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpucrowd.engine.assembly import first_values
from gpucrowd.engine.constants import CHANGED
from gpucrowd.engine.state import Body, Motion, People, Sources, World
from gpucrowd.navigation import Navigation
from gpucrowd.navigation.lattice import key_of

Arrays = dict[str, NDArray]

# The parts of `World` that checkpoints know by another name. The other names in this file, and
# those that `Engine.save` gives, are the stored ones.
_STORED_AS = {"agents": "mind", "history": "trails", "activity": "errands"}
_BY_SLOT: dict[str, Any] = {"now": Motion, "body": Body}
_CHANGING = World._fields[World._fields.index("gates") :]
_LEFT_OUT = (  # working memory, and what never changes
    *("next.", "spare.", "scratch.", "sorting.key", "sorting.origin", "sorting.place"),
    *("gates.opens", "gates.closes", "gates.allowance", "sources.candidate_start", "sources.end"),
    *("gates.point", "service.law", "service.centiles"),
)
# These depend on how the triangles and ways are numbered, which another release may do otherwise.
_FROM_NAVIGATION = (
    *("traffic.", "costs.", "trails.", "sources.", "mind.then", "mind.followed", "mind.mark"),
    *("body.way", "body.triangle", "body.remaining", "body.slack"),
    *("queues.", "crossings.door", "crossings.enclosure"),
)
_ESSENTIAL = (
    *("steps", "progress.status", "sorting.slots", "sorting.start", "gates.passed"),
    *("now.x", "now.y", "now.vx", "now.vy", "body.person", "body.floor", "body.beyond"),
    *("tally.exit", "tally.exit_time", "tally.entry_time"),
)


def changing(world: World) -> dict[str, Any]:
    """The arrays that a run changes and reads again, by their stored names."""
    named = {
        f"{_STORED_AS.get(part, part)}.{name}": array
        for part in _CHANGING
        for name, array in getattr(world, part)._asdict().items()
        if not isinstance(array, np.generic)
    }
    return {name: array for name, array in named.items() if not name.startswith(_LEFT_OUT)}


def is_by_slot(name: str) -> bool:
    return name.partition(".")[0] in _BY_SLOT


def fingerprint(navigation: Navigation) -> NDArray[np.uint32]:
    """Checksums that differ if the triangles or the ways are numbered otherwise."""
    mesh, ways = navigation.mesh, navigation.ways
    parts = (mesh.x, mesh.y, mesh.region, ways.x, ways.y, ways.row, ways.bin_start)
    return np.array([zlib.crc32(each.tobytes()) for each in parts], np.uint32)


def fits(saved: Arrays, fresh: Arrays) -> bool:
    """Whether an engine can restore `saved`. `fresh` is what that engine saves at its start."""
    same_navigation = np.array_equal(saved.get("navigation", ()), fresh["navigation"])
    return all(name in saved for name in _ESSENTIAL) and all(
        array.dtype == fresh[name].dtype and (is_by_slot(name) or _has_room(name, array, fresh))
        for name, array in saved.items()
        if name in fresh and (same_navigation or not name.startswith(_FROM_NAVIGATION))
    )


def _has_room(name: str, array: NDArray, fresh: Arrays) -> bool:
    """Whether a saved array fits the engine's. An older release's status may be shorter."""
    shorter = name == "progress.status" and CHANGED < len(array) < len(fresh[name])
    return shorter or array.shape == fresh[name].shape


def without_routes(saved: Arrays, sources: Sources) -> Arrays:
    """Drops all that depends on the navigation, so that everyone chooses their way anew."""
    kept = {
        name: each.copy() for name, each in saved.items() if not name.startswith(_FROM_NAVIGATION)
    }
    inside = np.flatnonzero(saved["body.beyond"] == 0)
    slot = np.full(len(saved["tally.exit"]), -1, np.int32)
    slot[saved["body.person"][inside]] = inside
    return kept | {
        "mind.slot": slot,
        "sources.next": sources.next,
        "sources.person": sources.person,
    }


def with_older_measures(saved: Arrays, navigation: Navigation) -> Arrays:
    """Adds the measures that a checkpoint of an earlier release lacks.

    Missing counts are marked as incomplete, so that no figure is made from them. Earlier releases
    measured density in the grid's cells, and each probe goes on from the values of its cell.
    """
    found: Arrays = {f"{part}.whole": np.zeros(1, np.int32) for part in ("crossings", "queues")}
    if "tally.peak" in saved:
        grid, cells, squares = navigation.grid, navigation.cells, navigation.squares
        x, y = navigation.probes.x[squares.probe], navigation.probes.y[squares.probe]
        column, row = (np.array([x - grid.x0, y - grid.y0]) // grid.size).astype(np.int64)
        at = np.searchsorted(cells.keys, key_of(squares.floor, column, row))
        for name in ("peak", "congested_time"):
            found[f"crowding.{name}"] = values = np.zeros_like(navigation.probes.x)
            values[squares.probe] = saved[f"tally.{name}"][cells.number.take(at, mode="clip")]
    return found | saved


def with_slot_defaults(saved: Arrays, people: People) -> Arrays:
    """Adds the starting values of the slots' fields that a checkpoint lacks.

    Other missing arrays keep the values with which the engine was built.
    """
    lacking = [
        (part, record)
        for part, record in _BY_SLOT.items()
        if any(f"{part}.{name}" not in saved for name in record._fields)
    ]
    return {
        f"{part}.{name}": values
        for part, record in lacking
        for name, values in first_values(record, people, saved["body.person"]).items()
    } | saved
