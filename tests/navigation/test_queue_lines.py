"""The lines in which people queue at a service point."""

import itertools

import numpy as np
import pytest
import shapely
from shapely import LineString, box

from gpucrowd.navigation.points import FROM_LINES, FROM_OPENINGS, LONGEST_AT_A_LIFT, LONGEST_LINE
from gpucrowd.navigation.records import QUEUE_PITCH
from tests.engine.events import checkpoint, lift, storeys
from tests.engine.scenes import plan
from tests.navigation.plans import built, turned

SERVED = {"shape": [(0, 2.5), (0, 3.5)], "service": 3}


def lines_of(document):
    """The queues' lines that have any length, in the user's coordinates."""
    navigation = built(document)
    points = navigation.points
    spots = np.stack([points.line_x, points.line_y], axis=1) + navigation.plan.origin
    return [each for each in np.split(spots, points.line_start[1:-1]) if len(each) > 1]


@pytest.mark.parametrize("degrees", [0, 37, 180])
def test_a_line_runs_straight_back_in_even_steps(degrees):
    exit = SERVED | {"shape": turned(LineString(SERVED["shape"]), degrees)}
    (line,) = lines_of(plan(turned(box(0, 0, 80, 6), degrees), exit))
    back = shapely.get_coordinates(turned(LineString(line), -degrees))
    np.testing.assert_allclose(back[:, 0], QUEUE_PITCH * np.arange(len(line)), atol=0.01)
    np.testing.assert_allclose(back[:, 1], 3, atol=0.01)
    assert back[-1, 0] == pytest.approx(LONGEST_LINE, abs=QUEUE_PITCH)


def test_a_line_bends_round_a_pillar_and_along_a_wall():
    hall, pillar = box(0, 0, 12, 20), box(4, 2.6, 4.6, 3.4)
    (line,) = lines_of(plan(hall, SERVED, obstacles=[pillar]))
    assert (hall - pillar).buffer(-0.3).contains(LineString(line[2:]))
    assert LineString(line).is_simple and LineString(line).length > 12
    assert (np.diff(line[:, 0]) > -1e-3).all()


def test_a_door_has_a_line_on_each_side():
    west, east = sorted(lines_of(checkpoint({"service": 3})), key=lambda line: line[-1, 0])
    assert west[:, 0].max() == pytest.approx(8) == east[:, 0].min()
    assert min(LineString(west).length, LineString(east).length) > 4


def test_lines_side_by_side_keep_apart():
    lines = lines_of(checkpoint(*[{"service": 3}] * 3))
    assert len(lines) == 6
    for one, other in itertools.combinations(lines, 2):
        if (one[0] != other[0]).any():
            assert shapely.multipoints(one).distance(shapely.multipoints(other)) > FROM_LINES - 0.01


def test_a_line_keeps_clear_of_another_exit():
    other = LineString([(8, 2), (8, 4)])
    (line,) = lines_of(plan(box(0, 0, 8, 6), SERVED, other))
    assert LineString(line).distance(other) > FROM_OPENINGS - 0.05


def test_a_lift_has_a_short_line_at_each_door_that_calls_it():
    lines = lines_of(storeys(3, lifts=[lift(["L0", "L1", "L2"])]))
    lengths = [LineString(line).length for line in lines]
    assert lengths == pytest.approx([LONGEST_AT_A_LIFT] * 2, abs=2 * QUEUE_PITCH)
