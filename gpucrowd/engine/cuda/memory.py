"""Packs a run into one block of memory, so that a single copy takes it to the GPU."""

import hashlib
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gpucrowd.cuda.arguments import Buffer, aligned
from gpucrowd.cuda.device import Device
from gpucrowd.engine.assembly import SHARED
from gpucrowd.engine.cuda.film import Film, blank_film
from gpucrowd.engine.cuda.module import TILE, Counts, GpuRun
from gpucrowd.engine.state import World
from gpucrowd.errors import GpucrowdError
from gpucrowd.navigation import Navigation
from gpucrowd.structs import fields

# The records that each run has for itself.
_OWN: list[Any] = [*(field.type for field in fields(World)[len(SHARED) :]), Counts, Film]


class Routes(NamedTuple):
    """The parts of a world that all runs of a plan share."""

    key: str  # a hash of the parts
    parts: tuple[tuple, ...]


class Parcel(NamedTuple):
    """All of a run but its `Routes`, packed as one block of memory. Packing needs no GPU."""

    routes: str  # the key of the Routes that it was made for
    people: int
    last: int  # the step before which it stops
    size: int  # in bytes
    content: NDArray[np.uint8]  # the start of the block. The rest is zero, and is not sent
    parts: list[list[Any]]  # of each record: its scalars, and each array's offset and length


def run_of(world: World, filmed: range = range(0)) -> GpuRun:
    """Adds the arrays that only the GPU needs. A frame is kept before each `filmed` step."""
    bins = len(world.sorting.start)
    counts = Counts(np.zeros(bins, np.int32), np.zeros(-(-bins // TILE), np.int32))
    return GpuRun(world, counts, blank_film(filmed, int(world.tally.people)))


def routes_of(navigation: Navigation) -> Routes:
    parts, digest = tuple(getattr(navigation, name) for name in SHARED), hashlib.blake2b()
    for value in (value for part in parts for value in part):
        digest.update(f"{value.shape}".encode())
        digest.update(np.ascontiguousarray(value).data)
    return Routes(digest.hexdigest(), parts)


def pack(world: World, routes: Routes, last: int, filmed: range = range(0)) -> Parcel:
    """Packs a run that stops before step `last`. A frame is kept before each `filmed` step."""
    records = (*world[len(SHARED) :], *run_of(world, filmed)[1:])
    parts: list[list[Any]] = [list(part) for part in records]
    arrays = []
    for record, part in zip(_OWN, parts, strict=True):
        for index, field in enumerate(fields(record)):
            if part[index].dtype != field.type:
                raise TypeError(f"{record.__name__}.{field.name} must be {field.type}")
            if field.pointer:
                content = np.ascontiguousarray(part[index]).reshape(-1).view(np.uint8)
                arrays.append((not content.any(), content, part, index))
    arrays.sort(key=lambda entry: entry[0])  # arrays of zeros go last, where they are not sent
    block = np.zeros(sum(aligned(len(each[1])) for each in arrays if not each[0]), np.uint8)
    size = 0
    for zero, content, part, index in arrays:
        if not zero:
            block[size : size + len(content)] = content
        part[index] = (size, part[index].size)
        size += aligned(len(content))
    return Parcel(routes.key, int(world.tally.people), last, size, block, parts)


def unpack(parcel: Parcel, shared: tuple[tuple, ...], block: Buffer, device: Device) -> GpuRun:
    """Queues the copy of a parcel into `block`, and returns the run with its arrays in there.

    `shared` is the device's copy of the routes' parts.
    """
    device.write_later(block[: len(parcel.content)], parcel.content)
    device.clear(block[len(parcel.content) : parcel.size])
    *own, counts, film = (
        record._make(
            Buffer((value[1],), field.type, block.memory, value[0]) if field.pointer else value
            for field, value in zip(fields(record), part, strict=True)
        )
        for record, part in zip(_OWN, parcel.parts, strict=True)
    )
    return GpuRun(World._make([*shared, *own]), counts, film)


def size_of(value: Any) -> int:
    """The bytes of all arrays in a record."""
    if isinstance(value, tuple):
        return sum(map(size_of, value))
    return value.nbytes if isinstance(value, np.ndarray) else 0


def refusal(people: int, need: int, routes: int, device: Device) -> GpucrowdError:
    """The error for a run that does not fit into the GPU's memory."""
    return GpucrowdError(
        f"{people:,} people on this plan need {need / 1e6:,.1f} MB of GPU memory, "
        f"of which {routes / 1e6:,.1f} MB for the routes, and "
        f"{device.name} has {device.free_memory() / 1e6:,.1f} MB free. "
        "Close other programs that use the GPU, or use --backend cpu"
    )
