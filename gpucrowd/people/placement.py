"""Positions for generated people, floor by floor."""

import math
from collections import defaultdict
from weakref import WeakKeyDictionary

import numpy as np
import shapely
from numpy.typing import NDArray

from gpucrowd.errors import InputError
from gpucrowd.people import gathering, packing
from gpucrowd.people.cohort import Cohort
from gpucrowd.people.companions import group_sizes
from gpucrowd.people.compiled_random import handle_of
from gpucrowd.people.grid import CLEARANCE, FIXED, WALL, PlacementGrid, index_edges, insert_fixed
from gpucrowd.people.population import Population
from gpucrowd.pointers import ByAddress
from gpucrowd.scene.plan import Plan
from gpucrowd.threads import in_threads

MAX_COVER = 0.7  # the share of a floor that bodies may cover: 7.3 people/m² at the default radii
MAX_TRIAL = 5_000  # if up to this many might fit, a refusal counts how many do by placing them
MAX_CORNERS = 1_000  # GEOS takes quadratic time to triangulate, so larger areas are cut up

_TRIANGULATED: WeakKeyDictionary[shapely.Geometry, packing.TriangulatedArea] = WeakKeyDictionary()


def place(
    plan: Plan, people: Population, cohorts: list[Cohort], file_rows: NDArray[np.intp]
) -> None:
    """Set the positions of the cohorts' people, and the groups of those that are crowds.

    `file_rows` are the people from files, who stay where they are and take up room.
    """
    on_floor = defaultdict(list)
    for cohort in cohorts:
        if cohort.count:
            on_floor[cohort.crowd.floor, cohort.is_source].append(cohort)
    floor_of_fixed = people.floor[file_rows]

    def fill(here: list[Cohort]) -> None:
        floor, are_sources = here[0].crowd.floor, here[0].is_source
        assert floor is not None
        here.sort(key=lambda cohort: cohort.crowd.area.area)  # the smallest areas are filled first
        fixed = file_rows[:0] if are_sources else file_rows[floor_of_fixed == floor]
        rows = np.concatenate([fixed, *(np.arange(c.rows.start, c.rows.stop) for c in here)])
        grid = _grid(plan, floor, people, rows, here)
        starts = np.cumsum([len(fixed), *(cohort.count for cohort in here)]).tolist()
        for cohort, first in zip(here, starts, strict=False):
            (_scatter if are_sources else _pack)(plan, grid, cohort, first)
        for cohort, first in zip(here, starts, strict=False):
            if cohort.crowd.spec.in_groups:
                _group(grid, cohort, first)
        people.x[rows], people.y[rows] = grid.x, grid.y

    in_threads(fill, on_floor.values())


def _pack(plan: Plan, grid: PlacementGrid, cohort: Cohort, first: int) -> None:
    """Place a crowd, whose bodies start at `first` in the grid, or refuse it if it does not fit."""
    area = cohort.crowd.area
    radius = grid.radius[first : first + cohort.count]
    widest = radius.max()
    room = area.area + widest * area.length + math.pi * widest**2  # bodies may lean out of it
    fit = int(np.searchsorted(np.cumsum(math.pi * radius**2), max(MAX_COVER * room, 4 * widest**2)))
    if fit == cohort.count or fit <= MAX_TRIAL:
        random = cohort.random("position")
        fit = packing.pack(grid, first, first + fit, _triangulated(area), handle_of(random))
    if fit < cohort.count:
        raise InputError(
            f"{cohort.crowd.where}: {cohort.count:,} people do not fit {_describe(plan, cohort)}; "
            f"about {fit:,} fit, clear of the walls and of everyone else"
        )


def _scatter(plan: Plan, grid: PlacementGrid, cohort: Cohort, first: int) -> None:
    """Choose the spots at which a source's people enter."""
    triangles, random = _triangulated(cohort.crowd.area), cohort.random("position")
    fit = packing.scatter(
        ByAddress(grid), first, first + cohort.count, triangles, handle_of(random)
    )
    if fit < cohort.count:
        raise InputError(
            f"{cohort.crowd.where}: a person of radius {grid.radius[first + fit]:.2f} m cannot "
            f"stand clear of the walls {_describe(plan, cohort)}"
        )


def _group(grid: PlacementGrid, cohort: Cohort, first: int) -> None:
    random = cohort.random("companions")
    if cohort.is_source:
        gathering.line_up(ByAddress(grid), first, cohort.party, handle_of(random))
    else:
        sizes = group_sizes(cohort)
        gathering.gather(ByAddress(grid), first, first + cohort.count, sizes, handle_of(random))
        party = grid.party[first : first + cohort.count]
        cohort.party = np.where(party >= 0, party - first, -1)


def _describe(plan: Plan, cohort: Cohort) -> str:
    point = cohort.crowd.area.representative_point()
    near = plan.place(cohort.crowd.floor or 0, point.x, point.y)
    return f"in the {cohort.crowd.area.area:,.1f} m² around {near}"


def _grid(
    plan: Plan, floor: int, people: Population, rows: NDArray[np.intp], cohorts: list[Cohort]
) -> PlacementGrid:
    """The grid of one floor. `rows` are the people from files, and then those of `cohorts`."""
    radius, buckets = people.radius[rows].astype(np.float64), 4 << max(len(rows), 4096).bit_length()
    counts = [cohort.count for cohort in cohorts]
    crowd = np.repeat([FIXED, *range(len(cohorts))], [len(rows) - sum(counts), *counts])
    cell = 2 * (radius.max() + CLEARANCE)

    ground = plan.floors[floor].area
    doors = [door.line for door in plan.doors if door.floor == floor]
    outlines = [(WALL, line) for line in [ground.boundary, *doors]]
    for number, cohort in enumerate(cohorts):
        if not shapely.equals_identical(cohort.crowd.area, ground):
            outlines.append((number, cohort.crowd.area.boundary))
    owners, lines = zip(*outlines, strict=True)
    parts, outline = shapely.get_parts(shapely.segmentize(lines, cell), return_index=True)
    points, part = shapely.get_coordinates(parts, return_index=True)
    start = np.flatnonzero(part[:-1] == part[1:])
    ends = np.hstack([points[start], points[start + 1]])

    grid = PlacementGrid(
        cell=cell,
        x=people.x[rows],
        y=people.y[rows],
        radius=radius,
        crowd=crowd.astype(np.int32),
        next_body=np.empty(len(rows), np.int32),
        first_body=np.full(buckets, -1, np.int32),
        mask=np.int64(buckets - 1),
        party=np.full(len(rows), -1, np.int32),
        next_member=np.full(len(rows), -1, np.int32),
        edges=index_edges(ends, np.array(owners, np.int32)[outline[part[start]]], cell),
    )
    if fixed := len(rows) - sum(counts):
        insert_fixed(ByAddress(grid), fixed)
    return grid


def _triangulated(area: shapely.Geometry) -> packing.TriangulatedArea:
    """The area's triangles, which are cached for runs of the same scene on other seeds."""
    if area not in _TRIANGULATED:
        triangles = shapely.get_parts(shapely.constrained_delaunay_triangles(_cut_up(area)))
        corners = shapely.get_coordinates(triangles).reshape(-1, 4, 2)[:, :3].copy()
        _TRIANGULATED[area] = packing.TriangulatedArea(corners, np.cumsum(shapely.area(triangles)))
    return _TRIANGULATED[area]


def _cut_up(area: shapely.Geometry) -> list[shapely.Polygon]:
    """The area's polygons, quartered until none has more than MAX_CORNERS corners."""
    pieces = []
    for part in shapely.get_parts(area):
        if part.area == 0:
            continue
        if shapely.get_num_coordinates(part) <= MAX_CORNERS:
            pieces.append(part)
            continue
        west, south, east, north = part.bounds
        x, y = (west + east) / 2, (south + north) / 2
        for box in shapely.box([west, x], [[south], [y]], [x, east], [[y], [north]]).ravel():
            pieces += _cut_up(part.intersection(box))
    return pieces
