"""The searches of `Lattice` and `Nearby`, against shapely's."""

import numpy as np
import pytest
import shapely

from gpucrowd.navigation.lattice import FLOOR, ROW, Lattice
from gpucrowd.navigation.nearby import Nearby
from gpucrowd.navigation.outline import edges_of

LATTICE = Lattice(-10.0137, -10.0137, 1.3)
COLUMN, LINE = (each.ravel() for each in np.mgrid[:32, :32])
KEYS = 2 * FLOOR + LINE * ROW + COLUMN
X, Y = LATTICE.x0 + COLUMN * LATTICE.size, LATTICE.y0 + LINE * LATTICE.size
# `Lattice` counts each cell as 0.01 m larger on every side.
SQUARES = shapely.box(X - 0.01, Y - 0.01, X + LATTICE.size + 0.01, Y + LATTICE.size + 0.01)


def lines(seed):
    """40 random lines of each kind: slanted, horizontal, vertical, almost horizontal, and short."""
    ends = np.random.default_rng(seed).uniform(0, 20, (5, 40, 2, 2))
    ends[1, :, 1, 1] = ends[1, :, 0, 1]
    ends[2, :, 1, 0] = ends[2, :, 0, 0]
    ends[3, :, 1, 1] = ends[3, :, 0, 1] + 1e-14
    ends[4, :, 1] = ends[4, :, 0] + (ends[4, :, 1] - 10) / 1000
    return ends.reshape(-1, 2, 2)


@pytest.mark.parametrize("reach", [0, 0.3, 1.15, 4])
def test_the_cells_near_a_line_are_those_within_reach(reach):
    ends = lines(0)
    square, line = np.nonzero(
        shapely.distance(SQUARES[:, None], shapely.linestrings(ends)) <= reach
    )
    found = LATTICE.near(ends, np.full(len(ends), 2), reach)
    assert sorted(zip(*found, strict=True)) == sorted(zip(KEYS[square], line, strict=True))


@pytest.mark.parametrize("seed", range(5))
def test_the_cover_of_an_area_with_holes_and_islands_is_the_cells_that_touch_it(seed):
    discs = shapely.buffer(shapely.points(lines(seed)[:12, 0]), np.linspace(0.1, 5, 12))
    area = shapely.box(0, 0, 20, 14) ^ shapely.union_all(discs)
    ends = edges_of(area.boundary)
    cover = LATTICE.cover(ends, np.full(len(ends), 2))
    assert cover.tolist() == sorted(KEYS[shapely.intersects(area, SQUARES)])


def test_the_lines_and_points_near_a_point_are_those_within_the_distance():
    ends, points = lines(1), lines(2)[:, 0]
    ends[:20, 1] = ends[:20, 0]
    shapes = [*shapely.points(ends[:20, 0]), *shapely.linestrings(ends[20:])]
    expected = np.nonzero(shapely.distance(shapely.points(points)[:, None], shapes) <= 0.8)
    found = Nearby(ends).within(points, 0.8)
    assert sorted(zip(*found, strict=True)) == sorted(zip(*expected, strict=True))
