"""The lattice of route nodes: which are walkable, what each costs, and which are linked."""

from typing import NamedTuple

import numpy as np
import shapely
from numpy import float32 as f32
from numpy.typing import NDArray

from gpucrowd.jit import inline, jit
from gpucrowd.navigation.cells import Cells
from gpucrowd.navigation.lookup import (
    along_and_side,
    crosses,
    node_at,
    node_position,
    obstructed,
    offset_from,
)
from gpucrowd.navigation.outline import TOLERANCE, Outline
from gpucrowd.navigation.records import DOOR, EXIT, SEAM, WALL, Grid, Segments
from gpucrowd.scene.plan import Plan

# Routes swing round corners and jambs because a metre costs up to 1 + CORNER_COST there. Straight
# walls cost nothing: a cost along them would funnel a crowd into the middle of a corridor.
CORNER_RADIUS = 0.5
CORNER_COST = 2.0
STAIR_COST = 2.0  # people take about twice as long for a metre of stairs


class Network(NamedTuple):
    walkable: NDArray[np.bool_]  # (nodes,)
    pace: NDArray[np.uint8]  # the zones' speed factor in 1/250
    cost: NDArray[np.float32]  # of one spacing, in metres on the level
    links: NDArray[np.int32]  # (nodes, 4): to the west, east, south and north; -1: none
    door_links: NDArray[np.int64]  # (n, 2): an index into links.ravel(), and the gate it crosses


class Goal(NamedTuple):
    """Where the routes to one exit end."""

    node: NDArray[np.int64]  # the nodes beside the exit
    offset: NDArray[np.float64]  # (nodes, 2): from each of them to the exit
    inside: NDArray[np.int64]  # the nodes in the exit's area


def build_network(plan: Plan, outline: Outline, grid: Grid, cells: Cells) -> Network:
    walkable = np.zeros(len(cells.number) * int(grid.side) ** 2, np.bool_)
    pace = np.full(len(walkable), 250, np.uint8)
    cost = np.full(len(walkable), grid.size / grid.side, np.float32)
    for number, (floor, area) in enumerate(zip(plan.floors, outline.areas, strict=True)):
        # A strip along each seam goes to the flight, so that a node on it has one floor.
        edges = [seam.edge for seam in plan.seams if number in (seam.level, seam.flight)]
        strips = shapely.union_all(shapely.buffer(edges, 2 * TOLERANCE, cap_style="flat"))
        if edges:
            area = area.union(strips) if floor.is_flight else area.difference(strips)
        nodes = _nodes_in(area, number, grid, cells)
        walkable[nodes] = True
        if floor.stepped and floor.is_flight:
            cost[nodes] *= STAIR_COST
    for zone in plan.zones:
        nodes = _nodes_in(zone.area, zone.floor, grid, cells)
        pace[nodes] = np.minimum(pace[nodes], max(round(250 * zone.speed_factor), 1))
    cost *= np.float32(250) / pace
    links = np.full((len(walkable), 4), -1, np.int32)
    door_links = _link(grid, outline.segments, cells, walkable, cost, links)
    return Network(walkable, pace, cost, links, np.array(door_links, np.int64).reshape(-1, 2))


def find_goals(
    plan: Plan, segments: Segments, grid: Grid, cells: Cells, walkable: NDArray[np.bool_]
) -> list[Goal]:
    found = np.array(_beside_exits(grid, segments, cells, walkable)).reshape(-1, 4)
    found = found[np.argsort(np.hypot(found[:, 2], found[:, 3]), kind="stable")]
    goals = []
    for number, exit in enumerate(plan.exits):
        own = found[found[:, 0] == number]
        node, nearest = np.unique(own[:, 1].astype(np.int64), return_index=True)
        inside = _nodes_in(exit.area, exit.floor, grid, cells)
        goals.append(Goal(node, own[nearest, 2:], inside[walkable[inside]]))
    return goals


def _nodes_in(area: shapely.Geometry, floor: int, grid: Grid, cells: Cells) -> NDArray[np.int64]:
    size, side = float(grid.size), int(grid.side)
    tile = np.flatnonzero(cells.floor == floor)
    x, y = float(grid.x0) + cells.column[tile] * size, float(grid.y0) + cells.row[tile] * size
    left, bottom, right, top = area.bounds
    near = (x <= right) & (x + size >= left) & (y <= top) & (y + size >= bottom)
    tile, x, y = tile[near], x[near], y[near]
    shapely.prepare(area)
    partly = ~shapely.contains_properly(area, shapely.box(x, y, x + size, y + size))
    inside = np.ones((len(tile), side, side), np.bool_)
    steps = (np.arange(side) + 0.5) * size / side
    inside[partly] = shapely.contains_xy(
        area, x[partly, None, None] + steps, y[partly, None, None] + steps[:, None]
    )
    return (tile[:, None] * side**2 + np.arange(side**2))[inside.reshape(-1, side**2)]


@jit()
def _link(
    grid: Grid, segments: Segments, cells: Cells, walkable: NDArray, cost: NDArray, links: NDArray
) -> list[tuple]:
    """Fills in `links`, raises `cost` near corners, and lists the links that cross a door."""
    door_links = []
    for node in np.flatnonzero(walkable):
        cell, floor, column, row = _locate(grid, cells, node)
        x, y = node_position(grid, column, row)
        near = grid.segment[grid.segment_start[cell] : grid.segment_start[cell + 1]]
        cost[node] *= 1 + CORNER_COST * _closeness_to_corner(segments, near, x, y) ** 2
        for way in range(4):
            c, r = column + (-1, 1, 0, 0)[way], row + (0, 0, -1, 1)[way]
            to_x, to_y = node_position(grid, c, r)
            if obstructed(grid, segments, cell, DOOR, x, y, to_x, to_y):
                continue
            other = node_at(grid, floor, c, r)
            for s in near:
                if segments.kind[s] == DOOR and crosses(segments, s, x, y, to_x, to_y):
                    door_links.append((4 * node + way, np.int64(segments.ref[s])))
                if segments.kind[s] == SEAM and (other < 0 or not walkable[other]):
                    along, side = along_and_side(segments, s, to_x, to_y)
                    if offset_from(segments, s, along, side)[0] < 0.02 + grid.size / grid.side:
                        other = node_at(grid, segments.ref[s], c, r)
            if other >= 0 and walkable[other]:
                links[node, way] = other
    for one in range(len(links)):  # a link holds only if both of its ends agree
        for way in range(4):
            if links[one, way] >= 0 and links[links[one, way], way ^ 1] != one:
                links[one, way] = -1
    return door_links


@inline
def _locate(grid: Grid, cells: Cells, node: int) -> tuple[int, int, int, int]:
    """A node's cell and floor, and its column and row among the nodes."""
    tile, within = divmod(node, grid.side * grid.side)
    column = cells.column[tile] * grid.side + within % grid.side
    row = cells.row[tile] * grid.side + within // grid.side
    return cells.number[tile], cells.floor[tile], column, row


@inline
def _closeness_to_corner(segments: Segments, near: NDArray, x: f32, y: f32) -> float:
    """1 at a jutting corner or a jamb, falling to 0 at CORNER_RADIUS."""
    nearest = CORNER_RADIUS
    for s in near:
        if segments.kind[s] != WALL:
            continue
        along, side = along_and_side(segments, s, x, y)
        px, py = segments.px[s], segments.py[s]
        juts = px * segments.uy[s] - py * segments.ux[s] < -0.3
        before = (y - segments.ay[s]) * px - (x - segments.ax[s]) * py > 0
        if (juts and (side > 0 or before)) or (px == 0 and py == 0 and side > 0):
            nearest = min(nearest, np.hypot(along, side))
        if segments.open_end[s] and side > 0:
            nearest = min(nearest, np.hypot(along - segments.length[s], side))
    return 1 - nearest / CORNER_RADIUS


@jit()
def _beside_exits(grid: Grid, segments: Segments, cells: Cells, walkable: NDArray) -> list[tuple]:
    """(exit, node, dx, dy) for the nodes that stand right in front of an exit."""
    found = []
    for tile, cell in enumerate(cells.number):
        for s in grid.segment[grid.segment_start[cell] : grid.segment_start[cell + 1]]:
            if segments.kind[s] != EXIT:
                continue
            for node in range(tile * grid.side**2, (tile + 1) * grid.side**2):
                _, _, column, row = _locate(grid, cells, node)
                x, y = node_position(grid, column, row)
                along, side = along_and_side(segments, s, x, y)
                distance, nx, ny = offset_from(segments, s, along, side)
                if not (walkable[node] and side > 0 and distance < 1.5 * grid.size / grid.side):
                    continue
                if abs(along - segments.length[s] / 2) > max(segments.length[s] / 2, distance):
                    continue
                short = f32(0.99) * distance
                if not obstructed(grid, segments, cell, EXIT, x, y, x - nx * short, y - ny * short):
                    dx, dy = np.float64(-nx * distance), np.float64(-ny * distance)
                    found.append((np.float64(segments.ref[s]), np.float64(node), dx, dy))
    return found
