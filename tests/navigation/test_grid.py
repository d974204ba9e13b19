"""The grid and its segments against brute force."""

import numba
import numpy as np
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st
from shapely import box

from gpucrowd.model import Model
from gpucrowd.navigation.lookup import cell_of
from gpucrowd.navigation.records import CLEARANCE, EXIT, OPENING, SEAM, WALL
from tests.navigation.plans import cluttered, navigation_of, rotated, scatter, storeys
from tests.navigation.reading import arrays_of

RANGE = Model().range


@numba.njit
def find_cell(grid, floor, x, y):
    return cell_of(grid, floor, x, y)  # only compiled code can call it


def cells_at(navigation, floor, points):
    return np.array(
        [find_cell(navigation.grid, floor, *point) for point in points.astype(np.float32)]
    )


def listed(navigation, cell):
    grid = navigation.grid
    return set(grid.segment[grid.segment_start[cell] : grid.segment_start[cell + 1]].tolist())


def neighbours(navigation, cell):
    grid = navigation.grid
    middles = grid.row_cell[grid.row_start[cell] : grid.row_start[cell + 1]].astype(int)
    return (middles[:, None] + [-1, 0, 1]).ravel()


@settings(max_examples=10)
@given(st.integers(0, 10_000))
def test_a_cell_lists_every_segment_in_range_and_none_far_off(seed):
    navigation = cluttered(seed)
    area = navigation.plan.floors[0].area
    points = np.concatenate([scatter(area, 200), shapely.get_coordinates(area)])
    apart = shapely.distance(
        shapely.points(points)[:, None], shapely.linestrings(navigation.outline.ends)
    )
    for cell, row in zip(cells_at(navigation, 0, points), apart, strict=True):
        near, far = (set(np.flatnonzero(row <= reach)) for reach in (RANGE, RANGE + 2.1))
        assert near <= listed(navigation, cell) <= far


@settings(max_examples=5)
@given(st.integers(0, 10_000))
def test_the_rows_of_a_cell_hold_everyone_in_range_once(seed):
    navigation = cluttered(seed)
    points = scatter(navigation.plan.floors[0].area, 300)
    cells = cells_at(navigation, 0, points)
    for point, cell in zip(points, cells, strict=True):
        seen = neighbours(navigation, cell)
        assert len(set(seen)) == len(seen) == 9
        assert np.isin(cells[np.hypot(*(points - point).T) < navigation.grid.size], seen).all()


@settings(max_examples=5)
@given(st.integers(0, 10_000))
def test_a_cell_of_the_density_map_knows_its_walkable_area(seed):
    navigation = cluttered(seed)
    cells, floor = navigation.squares, navigation.plan.floors[0].area
    x, y, half = cells.x.astype(float), cells.y.astype(float), cells.size / 2
    walkable = shapely.area(
        shapely.intersection(box(x - half, y - half, x + half, y + half), floor)
    )
    assert cells.area == pytest.approx(walkable, abs=0.002)
    assert cells.area.sum() == pytest.approx(floor.area, rel=0.001)


@settings(max_examples=5)
@given(st.integers(0, 10_000))
def test_a_cell_knows_the_triangles_that_touch_it(seed):
    navigation = cluttered(seed)
    grid, cells, mesh = navigation.grid, navigation.cells, navigation.mesh
    x, y = grid.x0 + cells.column * float(grid.size), grid.y0 + cells.row * float(grid.size)
    squares = box(x, y, x + grid.size, y + grid.size)
    triangles = shapely.polygons(np.stack([mesh.x, mesh.y], axis=1).reshape(-1, 3, 2))
    for cell, apart in zip(
        cells.number, shapely.distance(squares[:, None], triangles), strict=True
    ):
        found = mesh.triangle[mesh.triangle_start[cell] : mesh.triangle_start[cell + 1]]
        assert set(np.flatnonzero(apart == 0)) <= set(found) <= set(np.flatnonzero(apart < 0.1))


@pytest.mark.parametrize("turn", [0, 33])
def test_people_and_walls_are_seen_through_a_seam_but_not_through_a_ceiling(turn):
    navigation = storeys(turn)

    def local(area):
        return rotated(scatter(area, 60), turn) - navigation.plan.origin

    top, steps = local(box(10, 2, 11, 4)), local(box(9, 2, 10, 4))
    sides = np.flatnonzero((navigation.outline.floor == 2) & (navigation.segments.kind == WALL))
    for (floor, points), (other, others) in ((1, top), (2, steps)), ((2, steps), (1, top)):
        for point, cell in zip(points, cells_at(navigation, floor, points), strict=True):
            near = others[np.hypot(*(others - point).T) < RANGE]
            assert np.isin(cells_at(navigation, other, near), neighbours(navigation, cell)).all()
            assert not np.isin(cells_at(navigation, 0, top), neighbours(navigation, cell)).any()
            apart = shapely.distance(
                shapely.Point(point), shapely.linestrings(navigation.outline.ends[sides])
            )
            assert set(sides[apart < RANGE]) <= listed(navigation, cell)


@pytest.mark.parametrize("turn", [0, 33])
def test_segments_go_all_round_each_floor_with_the_floor_on_their_left(turn):
    navigation = storeys(turn)
    segments, ends = navigation.segments, navigation.outline.ends
    for number, floor in enumerate(navigation.plan.floors):
        own = (navigation.outline.floor == number) & np.isin(segments.kind, [WALL, OPENING, SEAM])
        assert segments.length[own].sum() == pytest.approx(floor.area.length, abs=0.02)
        left = np.stack([-segments.uy[own], segments.ux[own]], axis=1)
        middles = ends[own].mean(axis=1)
        assert shapely.contains_xy(floor.area, *(middles + 0.02 * left).T).all()
        assert not shapely.contains_xy(floor.area, *(middles - 0.02 * left).T).any()
    assert segments.length[segments.kind == EXIT] == pytest.approx([6], abs=0.01)


def test_a_finely_drawn_wall_gives_no_longer_lists_than_a_coarse_one():
    def longest(corners):
        disc = shapely.Point(0, 0).buffer(10, quad_segs=corners // 4)
        return np.diff(navigation_of(disc, box(-1, -1, 1, 1)).grid.segment_start).max()

    assert longest(20_000) <= 2 * longest(100)


def test_memory_follows_the_walkable_area_and_not_its_bounding_box():
    def size(navigation):
        return sum(np.asarray(array).nbytes for array in arrays_of(navigation))

    straight = navigation_of(box(0, 0, 1000, 3), [(0, 0), (0, 3)])
    bent = navigation_of(box(0, 0, 500, 3) | box(497, 0, 500, 503), [(0, 0), (0, 3)])
    assert size(bent) < 1.2 * size(straight) < 3000 * 100  # bytes for each m²


def test_people_who_touch_a_wall_are_moved_off_it_on_their_own_side():
    navigation = navigation_of(box(-5, -3, 5, 3), [(-5, 0), (-5, 1)], obstacles=[[(0, -2), (0, 2)]])
    points = np.array([[-0.025, 0], [0.026, 0], [5, 3], [2, 1]])
    moved = np.transpose(navigation.off_the_walls(np.zeros(4, np.int32), *points.T))
    side = 0.025 + CLEARANCE
    expected = [[-side, 0], [side, 0], [5 - CLEARANCE, 3 - CLEARANCE], [2, 1]]
    assert moved == pytest.approx(np.array(expected), abs=1e-5)
