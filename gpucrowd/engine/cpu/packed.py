"""What only the CPU keeps: copies of parts of the world, in the order in which it reads them."""

import typing
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gpucrowd.engine.cpu.gathers import ROW, store_rows
from gpucrowd.engine.cpu.simd import WIDTH, load
from gpucrowd.engine.state import World
from gpucrowd.jit import inline
from gpucrowd.navigation.goals import link_ends
from gpucrowd.navigation.records import GAP, LINE, SEAM, WALL, Segments

# A segment's role in the step. What a GATE does depends on the time, and is looked up there.
PASSIVE, BARRIER, OPEN_ENDED, GATE = range(4)


class Packed(NamedTuple):
    """Tables with a row for each slot and segment.

    Each SIMD lane reads about a different neighbour or wall, and a row takes one fetch where
    separate arrays would take eight.
    """

    slots: NDArray[np.float32]  # rows of x, y, ex, ey, radius, lag, way and target
    # Rows of ax, ay, ux, uy, length, the cosine and sine of the bend at the start, and the role.
    segments: NDArray[np.float32]
    segment: NDArray[np.uint32]  # Grid.segment, and WIDTH more, so that a vector can pass its end


class Links(NamedTuple):
    """The links that can be walked, in the order of the inner ways' rows."""

    region: NDArray[np.int32]  # by row: the region that the way leads out of
    beyond: NDArray[np.int32]  # by row: the region that it leads into
    start: NDArray[np.int32]  # (rows + 1,) into the arrays below
    link: NDArray[np.int32]  # its number in Ways.link
    way: NDArray[np.int32]  # to which it leads
    row: NDArray[np.int32]  # of that way; for an exit's way, -1 minus the exit


if TYPE_CHECKING:

    class CpuWorld(World):
        packed: Packed
        links: Links

else:  # its struct begins like a World's, so one address serves for both
    CpuWorld = NamedTuple(
        "CpuWorld", [*typing.get_type_hints(World).items(), ("packed", Packed), ("links", Links)]
    )


def with_copies(worlds: tuple[World, ...]) -> tuple[CpuWorld, ...]:
    """Adds the copies to the four views of a world, which all share them."""
    w = worlds[0]
    segment = np.pad(w.grid.segment, (0, WIDTH))
    packed = Packed(_aligned(len(w.now.x)).ravel(), _segments(w.segments).ravel(), segment)
    links = _links(w)
    return tuple(CpuWorld._make((*each, packed, links)) for each in worlds)


def _links(w: World) -> Links:
    ways = w.ways
    owner, way = link_ends(w.regions, ways, w.mesh.region[ways.beyond])
    link = np.flatnonzero(np.isfinite(ways.link))
    link = link[np.argsort(ways.row[owner[link]], kind="stable")]
    owner, way, beyond = owner[link], way[link], w.mesh.region[ways.beyond[ways.of_row]]
    start = np.searchsorted(ways.row[owner], np.arange(ways.inner + 1))
    row = np.where(ways.exit[way] < 0, ways.row[way], -1 - ways.exit[way])
    parts = (ways.region[ways.of_row], beyond, start, link, way, row)
    return Links._make(each.astype(np.int32) for each in parts)


def _aligned(rows: int) -> NDArray[np.float32]:
    """A table of zeros in which no row straddles two cache lines."""
    space = np.zeros((rows + 1) * ROW, np.float32)
    return space[-space.ctypes.data // 4 % ROW :][: rows * ROW].reshape(rows, ROW)


def _segments(s: Segments) -> NDArray[np.float32]:
    # A wall's open start pushes those on its left, just as a corner with a sine of −1 does.
    open_start = (s.px == 0) & (s.py == 0) & (s.kind == WALL)
    cosine, sine = s.px * s.ux + s.py * s.uy, np.where(open_start, -1, s.px * s.uy - s.py * s.ux)
    barrier = np.where(s.open_end, OPEN_ENDED, BARRIER)
    kinds = [np.isin(s.kind, (WALL, GAP)), np.isin(s.kind, (SEAM, LINE))]
    columns = (s.ax, s.ay, s.ux, s.uy, s.length, cosine, sine)
    role = np.select(kinds, [barrier, PASSIVE], GATE)
    return np.stack([*columns, role], axis=1, out=_aligned(len(role)))


@inline
def pack_slots(w: CpuWorld, begin: int, end: int) -> None:
    """Refreshes these rows of `Packed.slots`.

    It must run after steering, which may change a way.
    """
    now, body = w.now, w.body
    for i in range(begin, end, WIDTH):
        motion = load(now.x, i), load(now.y, i), load(now.ex, i), load(now.ey, i)
        store_rows(w.packed.slots, i, 0, motion)
        rest = load(body.radius, i), load(body.lag, i), load(body.way, i), load(body.target, i)
        store_rows(w.packed.slots, i, 4, rest)
