"""Lays the grid over the floors, and lists what is within range of each cell."""

from typing import NamedTuple

import numpy as np
import shapely
from numpy.typing import NDArray

from gpucrowd.navigation.lattice import FLOOR, ROW, Lattice, key_of, runs, split
from gpucrowd.navigation.outline import Outline, ends_of
from gpucrowd.navigation.records import BLOCK, DOOR, SEAM, SKIN, Grid
from gpucrowd.sorting import distinct, stable_order, starts

_MARGIN = 6  # cells round a floor's bounding box, for padding and for views through seams
_ROWS = np.array([-ROW, 0, ROW])


class Cells(NamedTuple):
    """The cells that touch a floor, in the order of their numbers."""

    number: NDArray[np.int64]
    floor: NDArray[np.int64]
    column: NDArray[np.int64]
    row: NDArray[np.int64]

    @property
    def keys(self) -> NDArray[np.int64]:
        return key_of(self.floor, self.column, self.row)


def lay_grid(outline: Outline, reach: float) -> tuple[Grid, Cells]:
    """The grid for people who interact within `reach` metres, and its cells that touch a floor."""
    size = float(np.float32(reach + SKIN))
    # The odd fraction keeps the cells' edges off walls that are drawn at round coordinates.
    corner = shapely.total_bounds(outline.areas)[:2] - (_MARGIN + 0.0137) * size
    x0, y0 = corner.astype(np.float32).tolist()
    lattice, rings = Lattice(x0, y0, size), np.concatenate(outline.rings)
    touching = lattice.cover(ends_of(rings), rings["floor"])

    near, segment = lattice.near(outline.ends, outline.floor, reach)
    order = np.argsort(near, kind="stable")
    near, segment = near[order], segment[order]
    kept = touching.take(np.searchsorted(touching, near), mode="clip") == near
    through = kept & (outline.segments.kind[segment] == SEAM)
    viewer, seam = near[through], segment[through]
    seen = viewer % FLOOR + outline.segments.ref[seam].astype(np.int64) * FLOOR
    entry, view = runs(np.searchsorted(near, seen), np.searchsorted(near, seen + 1))
    beyond = _is_wall_beyond(outline, segment[entry], seam[view])
    owner = np.concatenate([near[kept], viewer[view[beyond]]])
    segment = np.concatenate([segment[kept], segment[entry[beyond]]])

    middles = (np.concatenate([touching, seen])[:, None] + _ROWS).ravel()
    keys = distinct(distinct(middles)[:, None] + [-1, 0, 1])
    number = np.searchsorted(keys, touching)
    pairs = distinct(np.searchsorted(keys, owner) * FLOOR + segment)
    row_owner = np.concatenate([number, np.searchsorted(keys, viewer)]).repeat(3)
    row_seam = np.concatenate([np.full(len(touching), -1), seam]).repeat(3)
    row_order = stable_order(row_owner)

    on_floor = np.zeros(len(keys), np.uint8)
    on_floor[number] = 1
    grid = Grid(
        np.float32(lattice.x0),
        np.float32(lattice.y0),
        np.float32(size),
        np.float32(1 / size),
        *_index(keys, len(outline.areas)),
        on_floor,
        segment_start=starts(pairs // FLOOR, len(keys)).astype(np.uint32),
        segment=(pairs % FLOOR).astype(np.uint32),
        row_start=starts(row_owner, len(keys)).astype(np.uint32),
        row_cell=np.searchsorted(keys, middles[row_order]).astype(np.uint32),
        row_seam=row_seam[row_order].astype(np.int32),
    )
    return grid, Cells(number, *split(touching))


def _is_wall_beyond(outline: Outline, segment: NDArray, seam: NDArray) -> NDArray[np.bool_]:
    """Whether each segment of the other floor is a wall that lies on the far side of its seam."""
    dx, dy = (outline.ends[segment] - outline.ends[seam, :1]).T
    side = dy * outline.segments.ux[seam] - dx * outline.segments.uy[seam]
    return (outline.segments.kind[segment] <= DOOR) & (side.min(axis=0) < 0.01)


def _index(keys: NDArray, floors: int) -> tuple[NDArray, NDArray, NDArray, NDArray, NDArray]:
    """The two-level table from floor, column and row to a cell's number: five fields of `Grid`."""
    floor, column, row = split(keys)
    first = np.searchsorted(floor, np.arange(floors))
    span = [end.reduceat(v, first) for end in (np.minimum, np.maximum) for v in (column, row)]
    left, bottom, right, top = (each // BLOCK for each in span)
    stride = right - left + 1
    sizes = stride * (top - bottom + 1)
    base = np.cumsum(sizes) - sizes - bottom * stride - left
    block = base[floor] + row // BLOCK * stride[floor] + column // BLOCK
    used = distinct(block)
    blocks = np.zeros(sizes.sum(), np.uint32)  # block 0 stays empty
    blocks[used] = np.arange(1, len(used) + 1) * BLOCK**2
    cells = np.full((len(used) + 1) * BLOCK**2, -1, np.int32)
    cells[blocks[block] + row % BLOCK * BLOCK + column % BLOCK] = np.arange(len(keys))
    spans = np.column_stack(span).ravel()
    return base.astype(np.int32), stride.astype(np.int32), spans.astype(np.int32), blocks, cells
