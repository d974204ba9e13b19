"""The triangulation against exact arithmetic, and the floors' meshes against shapely."""

import itertools

import numpy as np
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st

from gpucrowd import GpucrowdError
from gpucrowd.navigation.mesh import GRID
from gpucrowd.navigation.outline import TOLERANCE
from gpucrowd.navigation.records import DOOR, GAP
from gpucrowd.navigation.triangulation import triangulate
from tests.navigation.plans import cluttered, navigation_of, scatter, storeys
from tests.navigation.reading import area_of, corners_of, segments_of, triangles_at, triangles_of

# 36 points on a circle of radius 65
CIRCLE = [(x, y) for x in range(-65, 66) for y in range(-65, 66) if x * x + y * y == 65**2]


def turn(a, b, c):
    return (b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0])


def in_circle(a, b, c, d):
    """Positive if d lies inside the circle through a, b and c, which run anticlockwise."""
    return sum(
        ((p[0] - d[0]) ** 2 + (p[1] - d[1]) ** 2) * turn(d, q, r)
        for p, q, r in ((a, b, c), (b, c, a), (c, a, b))
    )


def lines_between(points, count, seed):
    """Pairs of points. Their lines may overlap and run through other points, but none cross."""
    kept = []
    for i, j in np.random.default_rng(seed).integers(len(points), size=(count, 2)).tolist():
        a, b = points[i], points[j]
        if i != j and not any(
            turn(a, b, points[k]) * turn(a, b, points[m]) < 0
            and turn(points[k], points[m], a) * turn(points[k], points[m], b) < 0
            for k, m in kept
        ):
            kept.append((i, j))
    return kept


def pieces_of(points, lines):
    """The lines, broken at each point that lies on them."""
    pieces = set()
    for i, j in lines:
        low, high = sorted((points[i], points[j]))
        on = sorted(p for p in points if turn(low, high, p) == 0 and low <= p <= high)
        pieces |= set(map(frozenset, itertools.pairwise(on)))
    return pieces


def assert_constrained_delaunay(points, lines):
    """Triangulates, and checks the mesh in Python's integers, so that nothing is rounded."""
    mesh = triangulate(np.array(points), np.array(lines, np.int64).reshape(-1, 2))
    places = list(zip(mesh.x.tolist(), mesh.y.tolist(), strict=True))
    assert places[:-3] == points
    assert set(mesh.corner) == set(range(len(places)))
    assert (mesh.corner[mesh.leaving] == np.arange(len(places))).all()
    start, end, apex = (
        [places[p] for p in np.roll(mesh.corner.reshape(-1, 3), -k, axis=1).ravel()]
        for k in range(3)
    )
    areas = list(map(turn, start, end, apex))
    assert min(areas) > 0 and sum(areas[::3]) == turn(*places[-3:])
    assert (mesh.twin < 0).sum() == 3
    for edge in np.flatnonzero(mesh.twin >= 0):
        twin = mesh.twin[edge]
        assert (start[twin], end[twin]) == (end[edge], start[edge])
        assert mesh.fixed[edge] == mesh.fixed[twin]
        assert mesh.fixed[edge] or in_circle(start[edge], end[edge], apex[edge], apex[twin]) <= 0
    fixed = {frozenset((start[edge], end[edge])) for edge in np.flatnonzero(mesh.fixed)}
    assert fixed == pieces_of(points, lines)


@pytest.mark.parametrize("span", [6, 1000, 8_000_000], ids=["crowded", "1 m", "8 km"])
@settings(max_examples=30)
@given(seed=st.integers(0, 10_000), count=st.integers(1, 80), lines=st.integers(0, 60))
def test_random_points_and_lines_give_a_constrained_delaunay_mesh(span, seed, count, lines):
    points = np.random.default_rng(seed).integers(-span // 2, span // 2, (count, 2))
    points = sorted(set(map(tuple, points.tolist())))
    assert_constrained_delaunay(points, lines_between(points, lines, seed))


@pytest.mark.parametrize("lines", [0, 40])
@pytest.mark.parametrize(
    "points",
    [
        [(x, 0) for x in range(30)],
        [(3 * k, -7 * k) for k in range(30)],
        [(x, y) for x in range(9) for y in range(9)],
        CIRCLE,
        [(0, 0), *CIRCLE, *((2 * x, 2 * y) for x, y in CIRCLE)],
        [(60_000 * x, 60_000 * y) for x, y in CIRCLE],
        [(200_000 * k, k * k % 3) for k in range(40)],
    ],
    ids=["level", "slanted", "lattice", "circle", "rings", "8 km circle", "slivers"],
)
def test_points_in_a_line_or_on_a_circle_are_triangulated(points, lines):
    for seed in range(3):
        assert_constrained_delaunay(points, lines_between(points, lines, seed))


def assert_covers(navigation, floor):
    triangles = triangles_of(navigation)[navigation.regions.floor[navigation.mesh.region] == floor]
    covered, area = shapely.union_all(triangles), area_of(navigation, floor)
    assert shapely.is_ccw(shapely.get_exterior_ring(triangles)).all()
    assert shapely.area(triangles).sum() == pytest.approx(covered.area, abs=1e-6)
    # The outline is simplified, and then its corners are rounded.
    simple = shapely.affinity.translate(navigation.outline.areas[floor], *navigation.plan.origin)
    for shape, error in (simple, 2 * GRID), (area, TOLERANCE + 2 * GRID):
        assert shape.buffer(-error).within(covered) and covered.within(shape.buffer(error))


@settings(max_examples=20)
@given(st.integers(0, 10_000))
def test_the_mesh_covers_the_floor_once_and_nothing_else(seed):
    navigation = cluttered(seed)
    assert_covers(navigation, 0)
    by_region = np.bincount(navigation.mesh.region, shapely.area(triangles_of(navigation)))
    assert navigation.region_area == pytest.approx(by_region, abs=1e-3)


@pytest.mark.parametrize("degrees", [0, 33])
def test_each_floor_has_a_mesh_of_its_own(degrees):
    navigation = storeys(degrees)
    for floor in range(3):
        assert_covers(navigation, floor)
        found = triangles_at(navigation, scatter(area_of(navigation, floor), 50), floor)
        assert (navigation.regions.floor[navigation.mesh.region[found]] == floor).all()


@settings(max_examples=10)
@given(st.integers(0, 10_000), st.floats(0, 2))
def test_the_mesh_follows_doors_closed_gaps_and_the_borders_of_zones(seed, shift):
    zone = shapely.Point(6 + shift, 4).buffer(2, quad_segs=2)
    navigation = cluttered(
        seed,
        doors=[{"shape": [(0.5, 0), (0.5 + shift / 2, 9)]}],
        zones=[{"shape": zone, "speed_factor": 0.5}],
    )
    assert_covers(navigation, 0)
    triangles = triangles_of(navigation)
    cores = shapely.buffer(triangles, -2 * GRID)
    for kind in (DOOR, GAP):
        assert not shapely.intersects(cores[:, None], segments_of(navigation, kind)).any()
    pace = navigation.regions.pace[navigation.mesh.region]
    assert (pace[shapely.intersects(cores, zone)] == 0.5).all()
    # Routes move the border out past a few corners, but the pace follows the zone itself.
    assert shapely.within(triangles[pace < 1], zone.buffer(4)).all()
    zones, floor = navigation.zones, area_of(navigation)
    slow = shapely.polygons(
        np.stack([zones.x, zones.y], 1).reshape(-1, 3, 2) + navigation.plan.origin
    )
    assert (shapely.union_all(slow) ^ (zone & floor)).area < 0.01 * (zone & floor).length


@settings(max_examples=10)
@given(st.integers(0, 10_000))
def test_a_point_is_found_in_its_triangle(seed):
    navigation = cluttered(seed)
    points = np.concatenate([scatter(area_of(navigation), 300), corners_of(navigation)])
    found = triangles_of(navigation)[triangles_at(navigation, points)]
    assert shapely.distance(found, shapely.points(points)).max() < GRID


@settings(max_examples=40)
@given(st.integers(0, 10_000))
def test_a_plan_whose_corners_fall_on_half_millimetres_is_covered(seed):
    """A plan typed to the millimetre can have such corners, once its middle is the origin."""
    x, y, low, high = (
        np.random.default_rng(seed).integers([4000, 4000, 100, 2000], [9000, 9000, 900, 3000])
        / 1000
    )
    room = shapely.Polygon([(0, 0), (x, 0.301), (x + 0.503, y), (0.101, y - 0.207)])
    side = shapely.LineString(room.exterior.coords[:2])
    navigation = navigation_of(room, shapely.LineString(side.interpolate([low, high])))
    assert navigation.region_area.sum() == pytest.approx(room.area, abs=0.02)


def test_a_mesh_that_misses_floor_is_an_error(monkeypatch):
    monkeypatch.setattr(shapely, "contains_xy", lambda area, x, y: np.zeros(len(x), bool))
    with pytest.raises(GpucrowdError, match='"ground" could not be cut into triangles'):
        cluttered(0)
