"""A plan made ready for the kernels: its grid, its walls, and its regions with their ways."""

import math

import numpy as np
import shapely
from numpy.typing import NDArray

from gpucrowd.errors import GpucrowdError
from gpucrowd.jit import jit
from gpucrowd.limits import MAX_LINKS, MAX_PATHS, check_limit
from gpucrowd.navigation.cells import lay_grid
from gpucrowd.navigation.goals import list_goals
from gpucrowd.navigation.lifts import ALIGHTING_DEPTH, lifts_of
from gpucrowd.navigation.lookup import along_and_side, cell_of, offset_from, triangle_at
from gpucrowd.navigation.mesh import GRID, OPEN, Triangles, cover_floors
from gpucrowd.navigation.openings import list_openings
from gpucrowd.navigation.outline import TOLERANCE, Outline, trace_outline
from gpucrowd.navigation.overlay import overlay
from gpucrowd.navigation.parts import find_parts
from gpucrowd.navigation.paths import link_lengths, trace_paths
from gpucrowd.navigation.points import points_of
from gpucrowd.navigation.probes import lay_probes
from gpucrowd.navigation.reach import Passages, find_passages
from gpucrowd.navigation.records import (
    CLEARANCE,
    GAP,
    LIFT,
    SEAM,
    WALKING_SPEED,
    Grid,
    Mesh,
    Regions,
    Segments,
    Terrain,
    Ways,
)
from gpucrowd.navigation.regions import divide
from gpucrowd.navigation.ways import list_ways, with_rows, with_tables
from gpucrowd.navigation.zones import lay_zones
from gpucrowd.pointers import ByAddress
from gpucrowd.scene import Scene
from gpucrowd.scene.messages import quoted
from gpucrowd.scene.plan import Floor, Plan

STAIR_COST = 2.0  # people take about twice as long for a metre of stairs


class Navigation:
    """All that is worked out from the plan and the model alone.

    No run changes it, so runs share it.
    """

    def __init__(self, scene: Scene) -> None:
        self.plan = plan = scene.plan
        min_gap = 2 * scene.model.radius_min
        self.outline = trace_outline(plan, min_gap)
        self.segments, self.terrain = self.outline.segments, _terrain(plan)
        self.grid, self.cells = lay_grid(self.outline, scene.model.range)
        self.zones = lay_zones(plan, self.outline, self.grid)

        self.lifts, points = lifts_of(plan), points_of(plan)

        triangles = cover_floors(plan, self.outline, min_gap)
        _check_cover(scene, self.outline, triangles)
        listed = overlay(self.grid, triangles.place, triangles.floor)
        self.probes, self.squares = lay_probes(
            plan, self.outline, self.grid, self.cells, triangles.place, triangles.floor
        )
        self.mesh = _mesh(triangles, np.zeros(0), *listed)
        across = self._across(triangles)
        kind, sole, region = divide(triangles, across)
        order = np.argsort(region, kind="stable")
        number = np.append(np.argsort(order), -1)
        narrowing = (kind != triangles.kind).reshape(-1, 3)[order].ravel()
        triangles, region = _reordered(triangles._replace(kind=kind), order, number), region[order]
        across = number[across.reshape(-1, 3)[order].ravel()]
        self.mesh = _mesh(triangles, region, listed[0], number[listed[1]])
        self.region_area = np.bincount(region, triangles.area)

        parts = find_parts(plan, triangles, region)
        ways, seeds = list_ways(plan, triangles, region, across, parts, points, min_gap)
        first = np.searchsorted(region, np.arange(len(self.region_area) + 1))
        self.regions = _regions(plan, triangles, region, first[:-1], ways.region)
        sizes, counts = np.diff(first), np.diff(self.regions.way_start).astype(np.int64)
        check_limit(
            scene.label, int(sizes @ counts), MAX_PATHS, "triangles times their regions' ways"
        )
        links = counts[region[ways.beyond[ways.exit < 0]]].sum()
        check_limit(scene.label, links, MAX_LINKS, "links between ways")
        twin = np.where(triangles.kind == OPEN, triangles.twin, -1)
        self.paths, longest = trace_paths(self.mesh, twin, first, ways, seeds)
        ways = with_tables(ways, self.regions, region, longest)
        x, y, by_lift = ways.x.copy(), ways.y.copy(), (ways.point >= 0) & (ways.gate < 0)
        x[by_lift], y[by_lift] = self._lobby(points.lift[ways.point[by_lift]])[1:]
        link_lengths(*map(ByAddress, (self.mesh, ways, self.paths)), self.regions.way_start, x, y)
        self.points, ways = points, with_rows(ways, self.regions, region)
        self.goals, ways, self.goal_of_part = list_goals(plan, self.regions, ways, region, points)
        self.ways = ways._replace(toll=self._tolls(ways))
        self.seeds = seeds
        sole = sole.reshape(-1, 3)[order].ravel()
        self.openings, self.gaps = list_openings(
            plan, triangles, region, across, sole, self.regions, self.ways, seeds
        )
        self.passages: Passages = find_passages(
            triangles, narrowing & (triangles.kind == OPEN), self.ways, seeds
        )

    def triangles_at(self, floor: NDArray, x: NDArray, y: NDArray) -> NDArray[np.int32]:
        """The triangle of the mesh that holds each of these points."""
        places = (np.ascontiguousarray(each, np.float32) for each in (x, y))
        found = np.empty(len(x), np.int32)
        _triangles_at(
            ByAddress(self.grid),
            ByAddress(self.mesh),
            np.ascontiguousarray(floor, np.int32),
            *places,
            found,
        )
        return found

    def off_the_walls(self, floor: NDArray, x: NDArray, y: NDArray) -> tuple[NDArray, NDArray]:
        """The points as float32. Those that touch a wall are moved out to CLEARANCE."""
        x, y = x.astype(np.float32), y.astype(np.float32)
        _push_out(ByAddress(self.grid), ByAddress(self.segments), floor, x, y)
        return x, y

    def _across(self, mesh: Triangles) -> NDArray[np.int64]:
        """For each edge, the triangle beyond it, on this floor or over a seam; or -1."""
        across, seams = mesh.twin // 3, np.flatnonzero(mesh.kind == SEAM)
        start, end = mesh.place[seams], mesh.place[mesh.end[seams]]
        outward = (end - start) @ [[0, -1], [1, 0]] / np.hypot(*(end - start).T)[:, None]
        x, y = ((start + end) / 2 + TOLERANCE / 2 * outward).T
        across[seams] = self.triangles_at(mesh.ref[seams], x, y)
        doors = np.flatnonzero(mesh.kind == LIFT)
        lift = np.array([each.lift for each in self.plan.landings], np.int64)[mesh.ref[doors]]
        across[doors] = self.triangles_at(*self._lobby(lift))
        return across

    def _lobby(self, lift: NDArray) -> tuple[NDArray, NDArray, NDArray]:
        """The floor and the point at which people step out of each of these lifts."""
        lifts = self.lifts
        x, y = lifts.x + ALIGHTING_DEPTH * lifts.nx, lifts.y + ALIGHTING_DEPTH * lifts.ny
        return lifts.floor[lift], x[lift], y[lift]

    def _tolls(self, ways: Ways) -> NDArray[np.float32]:
        """`Ways.toll`: the time of a service, a lift's ride, or a stopped escalator's climb."""
        points, lifts, toll = self.points, self.lifts, np.zeros(ways.total, np.float32)
        each, lift = points.mean.copy(), points.lift[points.lift >= 0]
        # One rider's time: the car comes and opens, shuts, goes back and opens again.
        transfer = 3 * lifts.door_time + lifts.boarding_time + lifts.alighting_time
        each[points.lift >= 0] = 2 * points.ride[points.lift >= 0] + transfer[lift]
        toll[ways.point >= 0] = each[ways.point[ways.point >= 0]]
        for way in np.flatnonzero((ways.escalator >= 0) & (ways.flight >= 0)):
            flight = self.plan.floors[ways.flight[way]]
            edges = [seam.edge for seam in self.plan.seams if seam.flight == ways.flight[way]]
            run = flight.area.area / np.mean(shapely.length(edges))
            toll[way] = (STAIR_COST - 1) * run / WALKING_SPEED
        return toll


def _check_cover(scene: Scene, outline: Outline, mesh: Triangles) -> None:
    """Raises an error unless the triangles cover each floor.

    A hole in the mesh would send people round floor that is there, and nothing would show it.
    """
    covered = np.bincount(mesh.floor, mesh.area, len(outline.areas))
    missed = np.abs(covered - shapely.area(outline.areas)) > GRID * shapely.length(outline.areas)
    if missed.any():
        raise GpucrowdError(
            f"{scene.label}: {quoted(scene.plan.floors[missed.argmax()].name)} could not be cut "
            "into triangles. This is a fault in gpucrowd; moving the plan by 1 mm may avoid it"
        )


def _terrain(plan: Plan) -> Terrain:
    floors = plan.floors
    slope, belt = np.array([each.plane[1:] for each in floors]), [each.belt for each in floors]
    grade = np.hypot(*slope.T)
    belt_x, belt_y = (slope.T * belt / np.maximum(grade * np.hypot(1, grade), 1e-9)).astype("f4")
    return Terrain(
        escalators=np.int32(np.count_nonzero(belt)),
        belt_x=belt_x.copy(),
        belt_y=belt_y.copy(),
        stops_at=np.array([each.stops_at if each.belt else 0 for each in floors], np.float32),
        slope_x=np.array([floor.plane[1] for floor in floors], np.float32),
        slope_y=np.array([floor.plane[2] for floor in floors], np.float32),
        stepped=np.array([floor.stepped for floor in floors], np.uint8),
        speed_up=np.array([floor.speed_up or 0 for floor in floors], np.float32),
        speed_down=np.array([floor.speed_down or 0 for floor in floors], np.float32),
    )


def _mesh(mesh: Triangles, region: NDArray, start: NDArray, listed: NDArray) -> Mesh:
    along = mesh.place[mesh.end] - mesh.place
    floats = (*mesh.place.T, *(along.T / np.hypot(*along.T)), *mesh.clearance.T)
    return Mesh._make(
        [np.ascontiguousarray(each, np.float32) for each in floats]
        + [each.astype(np.int32) for each in (region, start, listed)]
    )


def _reordered(mesh: Triangles, order: NDArray, number: NDArray) -> Triangles:
    """The triangles in another order. `number` is each one's place in it."""

    def moved(edge: NDArray) -> NDArray:
        return np.where(edge < 0, -1, 3 * number[edge // 3] + edge % 3)

    edges = (3 * order[:, None] + np.arange(3)).ravel()
    (edge, exit), (within, its_exit) = mesh.exit_edges.T, mesh.exit_areas.T
    mesh = mesh._replace(twin=moved(mesh.twin))
    by_edge = Triangles._fields[: Triangles._fields.index("floor")]
    return Triangles(
        **{name: getattr(mesh, name)[edges] for name in by_edge},
        floor=mesh.floor[order],
        pace=mesh.pace[order],
        exit_edges=np.stack([moved(edge), exit], axis=1),
        exit_areas=np.stack([number[within], its_exit], axis=1),
        stay_areas=np.stack([number[mesh.stay_areas[:, 0]], mesh.stay_areas[:, 1]], axis=1),
    )


def _slowness(plan: Plan, floor: Floor) -> float:
    """The seconds that routes count for a metre of this floor.

    A flight is timed in the direction of the exit that is nearest in height. An escalator takes no
    effort, so people count it as a walk on the level.
    """
    if floor.belt:
        return 1 / WALKING_SPEED
    speed = None
    if floor.is_flight and (floor.speed_up or floor.speed_down):
        heights = np.array([_height(plan.floors[exit.floor]) for exit in plan.exits])
        rises = heights - _height(floor)
        speed = floor.speed_up if rises[np.abs(rises).argmin()] > 0 else floor.speed_down
    if speed:
        return math.hypot(1, *floor.plane[1:]) / min(speed, WALKING_SPEED)
    return (STAIR_COST if floor.stepped and floor.is_flight else 1) / WALKING_SPEED


def _height(floor: Floor) -> float:
    return float(np.dot(floor.plane, (1, *floor.area.centroid.coords[0])))


def _regions(
    plan: Plan, mesh: Triangles, region: NDArray, first: NDArray, way_region: NDArray
) -> Regions:
    floor, pace = mesh.floor[first], mesh.pace[first]
    slowness = np.array([_slowness(plan, each) for each in plan.floors])[floor]
    sides = np.hypot(*(mesh.place[mesh.end] - mesh.place).T) * (mesh.kind != OPEN)
    breadth = 2 * np.bincount(region, mesh.area) / np.bincount(region.repeat(3), sides)
    return Regions(
        np.int32(len(first)),
        np.searchsorted(way_region, np.arange(len(first) + 1)).astype(np.int32),
        floor.astype(np.int32),
        pace.astype(np.float32),
        breadth.astype(np.float32),
        (slowness / pace).astype(np.float32),
    )


@jit(_nrt=False)
def _triangles_at(
    grid: Grid, mesh: Mesh, floor: NDArray, x: NDArray, y: NDArray, found: NDArray
) -> None:
    for i in range(len(x)):
        cell = cell_of(grid, floor[i], x[i], y[i])
        found[i] = triangle_at(mesh, cell, x[i], y[i]) if cell >= 0 else -1


@jit(_nrt=False)
def _push_out(grid: Grid, segments: Segments, floor: NDArray, x: NDArray, y: NDArray) -> None:
    for i in range(len(x)):
        cell = cell_of(grid, floor[i], x[i], y[i])
        if cell < 0:
            continue
        for entry in range(grid.segment_start[cell], grid.segment_start[cell + 1]):
            s = grid.segment[entry]
            along, side = along_and_side(segments, s, x[i], y[i])
            # Simplifying a wall may have moved it past someone, by up to TOLERANCE.
            if segments.kind[s] >= GAP or side < -1.2 * TOLERANCE:
                continue
            if offset_from(segments, s, along, side)[0] < CLEARANCE / 2:
                x[i] -= segments.uy[s] * (CLEARANCE - side)
                y[i] += segments.ux[s] * (CLEARANCE - side)
