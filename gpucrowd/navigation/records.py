"""The plan as the kernels read it. CUDA gets each record as a struct of the same name."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

# Kinds of segment. `ref` is a gate (the exits, then the doors), a floor or a measuring line.
WALL = 0
OPENING = 1  # the boundary behind exit `ref`: a wall that does not repel those who leave there
GAP = 2  # closes a gap that no body fits through
DOOR = 3
EXIT = 4
SEAM = 5  # leads to floor `ref`
LINE = 6

BLOCK = 16  # cells along a block's side
SKIN = 0.15  # a cell is this much wider than the model's range, so that a sort lasts some steps
CLEARANCE = 0.04  # how near a person's centre may come to a wall
ARRIVED = -128  # in place of a direction: the node lies inside an exit's area


class Grid(NamedTuple):
    """Square cells on and round each floor, numbered by floor, row and column.

    Only blocks that hold cells are stored, so memory follows the walkable area. Every cell that
    touches a floor has all eight neighbours: three cells in a row have consecutive numbers.
    """

    x0: np.float32
    y0: np.float32
    size: np.float32
    per_metre: np.float32  # 1 / size
    side: np.int32  # route nodes along a cell's side
    floor_base: NDArray[np.int32]  # (floors,) into `blocks`, for block row and column 0
    floor_stride: NDArray[np.int32]
    blocks: NDArray[np.uint32]  # into `cells`
    cells: NDArray[np.int32]  # BLOCK² for each block; -1: no cell
    first_node: NDArray[np.int32]  # (cells,); -1: the cell does not touch its floor
    segment_start: NDArray[np.uint32]  # (cells + 1,) into `segment`
    segment: NDArray[np.uint32]  # the segments within range of each cell
    row_start: NDArray[np.uint32]  # (cells + 1,) into `row_cell` and `row_seam`
    row_cell: NDArray[np.uint32]  # the middle of each row of three cells that holds neighbours
    row_seam: NDArray[np.int32]  # the segment through which that row is seen; -1: the same floor


class Segments(NamedTuple):
    """Segments from a along the unit vector u. Each acts only on its left side."""

    ax: NDArray[np.float32]
    ay: NDArray[np.float32]
    ux: NDArray[np.float32]
    uy: NDArray[np.float32]
    length: NDArray[np.float32]
    px: NDArray[np.float32]  # the direction of the wall that ends at a; zero if none does
    py: NDArray[np.float32]
    open_end: NDArray[np.uint8]  # no wall goes on from the far end
    kind: NDArray[np.uint8]
    ref: NDArray[np.int32]


class Terrain(NamedTuple):
    """What sets the pace and the way. Arrays of shape (floors,), but for the last two."""

    slope_x: NDArray[np.float32]
    slope_y: NDArray[np.float32]
    stepped: NDArray[np.uint8]
    speed_up: NDArray[np.float32]  # 0: not set
    speed_down: NDArray[np.float32]
    nodes: np.int32
    pace: NDArray[np.uint8]  # (nodes,) the zones' speed factor in 1/250
    direction: NDArray[np.int8]  # (exits, nodes, 2) in 1/127; zero: no route
