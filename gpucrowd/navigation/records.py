"""The plan as the kernels read it. CUDA gets each record as a struct of the same name.

A *floor* is a level, a flight or a lift's car. A *seam* is the edge at which a flight meets a
level, and a *gate* is an exit or a door. docs/routes.md explains regions and ways.
"""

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
LIFT = 7  # the lift's door `ref`, of Plan.landings. Routes see it, and bodies see a wall

BLOCK = 16  # cells along a block's side
BINS = 4  # a cell is sorted in this many strips along x, which shortens the rows to search
SKIN = 0.15  # m by which a cell is wider than the model's range, so that a sort lasts some steps
CLEARANCE = 0.04  # m; how near a person's centre may come to a wall
ARRIVED = -1  # in place of a funnel's nodes: the triangle lies inside the exit's area
WALKING_SPEED = 1.34  # m/s on the level, at which ways are timed (Weidmann 1993)
BOARDING_GAP = 0.25  # s between two who step onto an escalator (Gnendiger et al. 2023: 0.15-0.30)
QUEUE_PITCH = 0.25  # m between the points of a queue's line
BIN_SCALE = 4.0  # a queue is counted in bins of distance, and bin b starts at b² / BIN_SCALE metres
DENSITY_RADIUS = 1.25  # m round a probe, within which people count toward its density
PATCH_SIDE, PATCH = 4, 16  # probes along a patch's side, and in all
FRUIN_WALKWAY, FRUIN_STAIR, FRUIN_QUEUE = range(3)  # Fruin's three scales


class Grid(NamedTuple):
    """Square cells on and round each floor, numbered by floor, row and column.

    Only blocks that hold cells are stored, so memory follows the walkable area. Every cell that
    touches a floor has all eight neighbours: three cells in a row have consecutive numbers.
    """

    x0: np.float32
    y0: np.float32
    size: np.float32
    per_metre: np.float32  # 1 / size
    floor_base: NDArray[np.int32]  # (floors,) into `blocks`, for block row and column 0
    floor_stride: NDArray[np.int32]
    floor_span: NDArray[np.int32]  # (floors · 4,): the least column and row, then the greatest
    blocks: NDArray[np.uint32]  # into `cells`
    cells: NDArray[np.int32]  # BLOCK² for each block; -1: no cell
    on_floor: NDArray[np.uint8]  # (cells,): whether the cell touches its floor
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
    """What sets the pace on each floor."""

    slope_x: NDArray[np.float32]
    slope_y: NDArray[np.float32]
    stepped: NDArray[np.uint8]
    speed_up: NDArray[np.float32]  # 0: not set
    speed_down: NDArray[np.float32]
    escalators: np.int32  # how many of the floors are escalators
    belt_x: NDArray[np.float32]  # an escalator's horizontal velocity
    belt_y: NDArray[np.float32]
    stops_at: NDArray[np.float32]  # when it stops; 0 for the other floors


class Zones(NamedTuple):
    """Triangles that cover the slow zones, and may overlap. Their edges are as in `Mesh`."""

    total: np.int32
    x: NDArray[np.float32]
    y: NDArray[np.float32]
    ux: NDArray[np.float32]
    uy: NDArray[np.float32]
    pace: NDArray[np.float32]  # (triangles,): the speed factor
    triangle_start: NDArray[np.int32]
    triangle: NDArray[np.int32]


class Mesh(NamedTuple):
    """Triangles that cover the floors, in the order of their regions.

    Triangle t has the edges 3t, 3t + 1 and 3t + 2, anticlockwise. An edge starts at a corner of the
    same number.
    """

    x: NDArray[np.float32]  # (edges,)
    y: NDArray[np.float32]
    ux: NDArray[np.float32]  # the edge's direction
    uy: NDArray[np.float32]
    clearance: NDArray[np.float32]  # how far from the corner people try to stay as they round it
    # The narrowest bottleneck at the corner, as a vector along it of length 2 / its width.
    bottleneck_x: NDArray[np.float32]
    bottleneck_y: NDArray[np.float32]
    region: NDArray[np.int32]  # (triangles,)
    triangle_start: NDArray[np.int32]  # (cells + 1,) into `triangle`
    triangle: NDArray[np.int32]  # the triangles that touch each cell of the grid


class Regions(NamedTuple):
    """The parts of the floors that walls and ways enclose."""

    total: np.int32
    way_start: NDArray[np.int32]  # (regions + 1,): the ways that lead out of each are consecutive
    floor: NDArray[np.int32]
    pace: NDArray[np.float32]  # the speed factor that routes count with
    breadth: NDArray[np.float32]  # twice its area over its perimeter: a long corridor's width
    slowness: NDArray[np.float32]  # the seconds that a metre takes at WALKING_SPEED


class Ways(NamedTuple):
    """The ways out of the regions, each in one direction. Arrays are by way, unless noted.

    An *inner* way is one edge of the mesh: a door, a bottleneck, the end of a flight, a zone's
    border or a lift's door. The others are the pieces of the exits, and the parts of the places and
    refuges. A *link* is the walk from an inner way to one of the ways of the region beyond it.
    """

    total: np.int32
    inner: np.int32  # how many are inner ways
    region: NDArray[np.int32]  # which it leads out of
    exit: NDArray[np.int32]  # the goal that it ends at, as in `Goals`; -1 for an inner way
    # The place or, after the places, the refuge that it is a part of; or -1.
    area: NDArray[np.int32]
    point: NDArray[np.int32]  # the service point that it belongs to, or -1
    gate: NDArray[np.int32]  # the exit or the door that it belongs to, or -1
    flight: NDArray[np.int32]  # the floor of the flight or car that it leads onto, or -1
    escalator: NDArray[np.int32]  # the floor of the escalator that it leads onto or off, or -1
    toll: NDArray[np.float32]  # s: a service, a lift's ride, or the climb of a stopped escalator
    x: NDArray[np.float32]  # its middle
    y: NDArray[np.float32]
    nx: NDArray[np.float32]  # the direction in which it is crossed
    ny: NDArray[np.float32]
    half: NDArray[np.float32]  # no part of it is further than this from its middle
    clear: NDArray[np.float32]  # the width that a body must fit
    capacity: NDArray[np.float32]  # the people/s that it is expected to pass
    back: NDArray[np.int32]  # the same way in the other direction, or -1
    beyond: NDArray[np.int32]  # the triangle that it leads into, or -1
    row: NDArray[np.int32]  # an inner way's row in the costs, from the exits outward; or -1
    of_row: NDArray[np.int32]  # (inner,): the way of each row
    bin_start: NDArray[np.int32]  # (ways + 1,) into the bins of the queues
    link_start: NDArray[np.int32]  # (ways + 1,) into `link`
    link: NDArray[np.float32]  # the distance from an inner way to each way of the region beyond


class Goals(NamedTuple):
    """What people make for. Each has a column in the tables of costs.

    The exits come first. Then come the other service points, the sections of the places and
    refuges, and the other doors of journeys. A door has two, one from each side. A goal ends at the
    ways that name it as their `exit`, or with the passing of one of its *final* inner ways.
    """

    total: np.int32
    gate: NDArray[np.int32]  # (goals,): or -1
    point: NDArray[np.int32]  # (goals,): or -1
    final_start: NDArray[np.int32]  # (goals + 1,) into `final`
    final: NDArray[np.int32]  # rows of inner ways
    final_cost: NDArray[np.float32]  # s that count as still to go beyond each
    inlet: NDArray[np.int32]  # by region: the way into it from the head of its section; or -1


class Points(NamedTuple):
    """The service points, where people queue in line, in the order of Plan.service_points.

    Each has two sides.
    """

    total: np.int32
    gate: NDArray[np.int32]  # or -1
    lift: NDArray[np.int32]  # or -1
    goal: NDArray[np.int32]
    floor: NDArray[np.int32]
    x: NDArray[np.float32]  # its middle
    y: NDArray[np.float32]
    nx: NDArray[np.float32]  # toward side 0
    ny: NDArray[np.float32]
    half: NDArray[np.float32]  # of its width
    height: NDArray[np.float32]  # of a lift's door
    mean: NDArray[np.float32]  # s for each person
    ride: NDArray[np.float32]  # s in which a car comes from its discharge level
    line_start: NDArray[np.int32]  # (2 · points + 1,) into the lines, which run from each side
    line_x: NDArray[np.float32]
    line_y: NDArray[np.float32]


class Lifts(NamedTuple):
    """The lifts, in the order of `Plan.lifts`."""

    total: np.int32
    point_start: NDArray[np.int32]  # (lifts + 1,): the service points of each are consecutive
    car: NDArray[np.int32]  # a floor
    capacity: NDArray[np.int32]
    wheelchair_places: NDArray[np.int32]
    door_time: NDArray[np.float32]
    boarding_time: NDArray[np.float32]
    alighting_time: NDArray[np.float32]
    # The discharge door, as in `Points`.
    floor: NDArray[np.int32]
    x: NDArray[np.float32]
    y: NDArray[np.float32]
    nx: NDArray[np.float32]
    ny: NDArray[np.float32]
    half: NDArray[np.float32]
    height: NDArray[np.float32]
    # The room that riders' centres have, behind that door and to each side of its middle.
    front: NDArray[np.float32]
    back: NDArray[np.float32]
    side: NDArray[np.float32]


class Paths(NamedTuple):
    """The shortest paths to each way from within its region, as a tree of corners.

    A *funnel* is the pair of paths from the ends of an edge. The path from any point of the
    triangle behind that edge joins one of the two (Lee and Preparata 1984).
    """

    first: NDArray[np.int32]  # (ways,): add a triangle of its region to index `funnel_start`
    funnel_start: NDArray[np.int32]  # into `left` and `right`
    left: NDArray[np.int32]  # (funnels,): a node, or ARRIVED
    right: NDArray[np.int32]
    corner: NDArray[np.int32]  # (nodes,): of the mesh. A root's is the edge at which its paths end
    parent: NDArray[np.int32]  # an earlier node; -1 for a root
    distance: NDArray[np.float32]  # to an exit's nearest point, or to an inner way's middle


class Probes(NamedTuple):
    """The points at which density is measured, in square *patches* that cover the floors.

    They are laid apart from the `Grid`. A patch's probes are consecutive, row by row.
    """

    total: np.int32  # patches
    per_metre: np.float32  # 1 / their spacing
    west: NDArray[np.float32]  # by patch
    south: NDArray[np.float32]
    scale: NDArray[np.int32]  # by patch: Fruin's scale for those who walk there
    bound: NDArray[np.float32]  # for each scale, the densities at which the levels B to F begin
    row_start: NDArray[np.int32]  # (patches + 1,) into `first_bin` and `end_bin`
    first_bin: NDArray[np.int32]  # the runs of the sort's bins that can hold people near a patch
    end_bin: NDArray[np.int32]
    wall_start: NDArray[np.int32]  # (patches + 1,) into `wall`
    wall: NDArray[np.int32]  # the segments that can hide them
    x: NDArray[np.float32]  # by probe
    y: NDArray[np.float32]
    per_area: NDArray[np.float32]  # 1 / the weighted floor in sight; 0 for one off the floor


class Openings(NamedTuple):
    """Where people are counted. See navigation/openings.py."""

    total: np.int32
    named: np.int32  # how many are named
    first_sole: np.int32  # the number of the first sole gap
    levels: np.int32  # how many floors are levels, and not flights or cars
    of_way: NDArray[np.int32]  # the opening for which those who make for each way wait; or -1
    enclosure: NDArray[np.int32]  # by triangle: see navigation/enclosures.py
    enclosure_of_way: NDArray[np.int32]
    parent: NDArray[np.int32]  # by enclosure; or -1
    sole_gap: NDArray[np.int32]  # by enclosure: the opening between it and its parent
