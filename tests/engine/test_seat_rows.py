"""Rows too narrow to pass in, the aisles between them, and rails drawn a few millimetres thick."""

import numpy as np
import pytest
import shapely
from shapely import box

from tests.engine.scenes import at, plan, run, start


def test_of_two_who_meet_in_a_row_one_turns_back_and_goes_round(backend):
    """With the preset `design`, nobody squeezes past another in a row 0.5 m wide."""
    people = at((5, 0.25), (7.5, 0.25), exit=["exit-2", "exit-1"], speed=1.2)
    exits = [(0, 0), (0, 1)], [(12, 0), (12, 1)]
    area = box(0, 0, 12, 12) - box(2, 0.5, 10, 10)
    result = start(plan(area, *exits, crowds=[people], model={"preset": "design"}), backend).run()
    assert result.status == "finished"
    assert np.ptp(result.exit_time) > 20 / 1.2  # only one of them took the long way


@pytest.mark.parametrize("preset", ["measured", "design"])
def test_nobody_is_caught_at_the_tip_of_a_thin_rail(preset):
    area = box(0, 0, 8, 1.3) - box(4, 0.8, 5, 0.803)
    crowd = {"area": box(5.2, 0, 8, 1.3), "count": 10}
    document = plan(area, [(0, 0), (0, 1.3)], crowds=[crowd], model={"preset": preset})
    ways = start(document, "cpu")._navigation.ways
    assert (ways.clear[ways.half < 0.01] < 0.1).all()
    for seed in range(10):
        assert run(document, seed=seed).status == "finished"


def test_an_aisle_between_rows_passes_what_a_corridor_of_its_width_does():
    def flow(rows):
        area = shapely.union_all([box(0, -5, 10, 5), box(10, 0, 25, 1.2), *rows])
        document = plan(
            area, [(25, 0), (25, 1.2)], crowds=[{"count": 150, "area": box(0, -5, 10, 5)}]
        )
        runs = [run(document, seed=seed) for seed in range(3)]
        return np.mean([90 / np.ptp(np.sort(each.exit_time)[30:121]) for each in runs])

    rows = [box(x, -2, x + 0.5, 3.2) for x in np.arange(11, 24, 0.8)]
    assert flow(rows) == pytest.approx(flow([]), rel=0.2)


@pytest.mark.parametrize("side", [-4, 5])
def test_rows_fill_from_their_far_ends_wherever_people_come_from(side):
    rows = shapely.union_all([box(-4, y, 5.4, y + 0.5) for y in np.arange(3, 6, 0.8)])
    seats, area = rows - box(0, 0, 1.4, 6), rows | box(0, 0, 1.4, 6) | box(-5, 0, 7, 2)
    source = {"area": box(side, 0, side + 1, 2), "count": 56, "rate": 0.5, "journey": ["seats"]}
    places = [{"name": "seats", "shape": seats, "stay": 1000}]
    simulation = start(plan(area, [(0, 0), (1, 0)], places=places, sources=[source]), "cpu")
    simulation.step(round(150 / simulation.dt))
    state = simulation.state()
    seated = [shapely.contains_xy(row, state.x, state.y).sum() for row in seats.geoms]
    assert min(seated) >= 6 and max(seated) <= 8
