"""Lays the grid over the floors, and lists what is within range of each cell."""

from typing import NamedTuple

import numpy as np
import shapely
from numpy.typing import NDArray

from gpucrowd.navigation.outline import Outline
from gpucrowd.navigation.records import BLOCK, DOOR, SEAM, SKIN, Grid

_MARGIN = 6  # cells round a floor's bounding box, for padding and for views through seams
_ROW, _FLOOR = 1 << 20, 1 << 40  # a cell's key is floor · _FLOOR + row · _ROW + column
_ROWS = np.array([-_ROW, 0, _ROW])


class Cells(NamedTuple):
    """The cells that touch a floor, in the order of their numbers."""

    number: NDArray[np.int64]
    floor: NDArray[np.int64]
    column: NDArray[np.int64]
    row: NDArray[np.int64]


def lay_grid(outline: Outline, reach: float) -> tuple[Grid, Cells]:
    size = float(np.float32(reach + SKIN))
    # The odd fraction keeps the cells' edges off walls that are drawn at round coordinates.
    corner = shapely.total_bounds(outline.areas)[:2] - (_MARGIN + 0.0137) * size
    x0, y0 = corner.astype(np.float32).tolist()
    lattice = _Lattice(x0, y0, size)
    covers = [lattice.cover(area) + floor * _FLOOR for floor, area in enumerate(outline.areas)]
    touching = np.concatenate(covers)

    owner, segment = _segments_in_range(outline, lattice, covers, reach)
    through = outline.segments.kind[segment] == SEAM
    viewer, seam = owner[through], segment[through]
    seen = viewer % _FLOOR + outline.segments.ref[seam].astype(np.int64) * _FLOOR
    beyond = _walls_beyond(outline, lattice, viewer, seam, reach)
    owner, segment = np.concatenate([[owner, segment], beyond], axis=1)

    middles = (np.concatenate([touching, seen])[:, None] + _ROWS).ravel()
    keys = np.unique(np.unique(middles)[:, None] + [-1, 0, 1])
    number = np.searchsorted(keys, touching)
    pairs = np.unique(np.searchsorted(keys, owner) * _FLOOR + segment)
    row_owner = np.searchsorted(keys, np.concatenate([touching, viewer])).repeat(3)
    row_seam = np.concatenate([np.full(len(touching), -1), seam]).repeat(3)
    row_order = np.argsort(row_owner, kind="stable")

    on_floor = np.zeros(len(keys), np.uint8)
    on_floor[number] = 1
    every = np.arange(len(keys) + 1)
    grid = Grid(
        np.float32(lattice.x0),
        np.float32(lattice.y0),
        np.float32(size),
        np.float32(1 / size),
        *_index(keys, len(covers)),
        on_floor,
        segment_start=np.searchsorted(pairs // _FLOOR, every).astype(np.uint32),
        segment=(pairs % _FLOOR).astype(np.uint32),
        row_start=np.searchsorted(row_owner[row_order], every).astype(np.uint32),
        row_cell=np.searchsorted(keys, middles[row_order]).astype(np.uint32),
        row_seam=row_seam[row_order].astype(np.int32),
    )
    return grid, Cells(number, *_split(touching))


def _split(keys: NDArray) -> tuple[NDArray, NDArray, NDArray]:
    """Floors, columns and rows."""
    return keys // _FLOOR, keys % _ROW, keys % _FLOOR // _ROW


class _Lattice(NamedTuple):
    x0: float
    y0: float
    size: float

    def boxes(self, keys: NDArray, span: int = 1) -> NDArray:
        """Squares of `span` cells, a centimetre larger so that rounding leaves nobody out."""
        _, column, row = _split(keys)
        x, y = self.x0 + column * self.size - 0.01, self.y0 + row * self.size - 0.01
        return shapely.box(x, y, x + span * self.size + 0.02, y + span * self.size + 0.02)

    def cover(self, area: shapely.Geometry) -> NDArray:
        """The sorted keys of the cells that touch an area, found by quartering."""
        shapely.prepare(area)
        low, high = (np.reshape(area.bounds, (2, 2)) - (self.x0, self.y0)) / self.size
        low = low.astype(np.int64) - 1
        span = 1 << int((high - low).max() + 2).bit_length()
        keys = np.array([low[1] * _ROW + low[0]])
        while span > 1:
            span //= 2
            keys = (keys[:, None] + span * np.array([0, 1, _ROW, _ROW + 1])).ravel()
            keys = keys[shapely.intersects(area, self.boxes(keys, span))]
        return np.sort(keys)


def _near(
    outline: Outline, segments: NDArray, lattice: _Lattice, keys: NDArray, reach: float
) -> NDArray:
    """The pairs (cell's key, segment) that lie within reach of each other, with shape (2, n)."""
    lines = shapely.linestrings(outline.ends[segments])
    line, box = shapely.STRtree(lattice.boxes(keys)).query(lines, "dwithin", reach)
    return np.stack([keys[box], segments[line]])


def _segments_in_range(
    outline: Outline, lattice: _Lattice, covers: list[NDArray], reach: float
) -> NDArray:
    pairs = [
        _near(outline, np.flatnonzero(outline.floor == floor), lattice, keys, reach)
        for floor, keys in enumerate(covers)
    ]
    return np.concatenate(pairs, axis=1)


def _walls_beyond(
    outline: Outline, lattice: _Lattice, viewer: NDArray, seam: NDArray, reach: float
) -> NDArray:
    """For cells near a seam, the other floor's walls that lie on the far side of it."""
    segments = outline.segments
    pairs = [np.empty((2, 0), np.int64)]
    for s in np.unique(seam):
        walls = np.flatnonzero((outline.floor == segments.ref[s]) & (segments.kind <= DOOR))
        side = (outline.ends[walls] - outline.ends[s, 0]) @ [-segments.uy[s], segments.ux[s]]
        beyond = walls[side.min(axis=1) < 0.01]
        pairs.append(_near(outline, beyond, lattice, viewer[seam == s], reach))
    return np.concatenate(pairs, axis=1)


def _index(keys: NDArray, floors: int) -> tuple[NDArray, NDArray, NDArray, NDArray, NDArray]:
    """The two-level table from floor, column and row to a cell's number."""
    floor, column, row = _split(keys)
    first = np.searchsorted(floor, np.arange(floors))
    span = [end.reduceat(v, first) for end in (np.minimum, np.maximum) for v in (column, row)]
    left, bottom, right, top = (each // BLOCK for each in span)
    stride = right - left + 1
    sizes = stride * (top - bottom + 1)
    base = np.cumsum(sizes) - sizes - bottom * stride - left
    block = base[floor] + row // BLOCK * stride[floor] + column // BLOCK
    used = np.unique(block)
    blocks = np.zeros(sizes.sum(), np.uint32)  # block 0 stays empty
    blocks[used] = np.arange(1, len(used) + 1) * BLOCK**2
    cells = np.full((len(used) + 1) * BLOCK**2, -1, np.int32)
    cells[blocks[block] + row % BLOCK * BLOCK + column % BLOCK] = np.arange(len(keys))
    spans = np.column_stack(span).ravel()
    return base.astype(np.int32), stride.astype(np.int32), spans.astype(np.int32), blocks, cells
