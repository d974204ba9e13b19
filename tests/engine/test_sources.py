"""People who come onto the plan during the run."""

import numpy as np
import pytest
import shapely
from shapely import box

from tests.engine.scenes import at, corridor, follow, room, run, start

GATEWAY = box(0.5, 0.5, 2.5, 3.5)


def test_people_come_at_the_rate_within_the_area_and_all_leave(backend):
    source = {"area": GATEWAY, "count": 15, "rate": 0.8, "starts_at": 3}
    track = follow(room(10, 4, 4, sources=[source]), backend, every=1)
    result, late = track.result, track.result.entry_time - (3 + np.arange(15) / 0.8)
    assert (result.placed, result.evacuated) == (15, 15)
    assert late.min() > -1e-4 and np.median(late) < 0.5 and late.max() < 3
    first = track.present.argmax(axis=0)
    assert track.time[first] == pytest.approx(result.entry_time, abs=1e-4)
    assert shapely.contains_xy(GATEWAY, track.x[first, range(15)], track.y[first, range(15)]).all()


def test_those_yet_to_come_count_as_inside_and_an_empty_plan_runs_on(backend):
    source = {"area": GATEWAY, "count": 2, "rate": 1 / 40, "starts_at": 30}
    document = room(6, 4, 4, crowds=[at((5, 2))], sources=[source], simulation={"stall_time": 5})
    simulation = start(document, backend)
    early = simulation.run(max_time=20)
    assert (early.status, early.evacuated, early.inside) == ("out of time", 1, 2)
    assert (len(early.remaining), early.evacuation_time, early.stuck()) == (0, None, [])
    np.testing.assert_array_equal(early.entry_time, [0, np.nan, np.nan])
    result = simulation.run(max_time=200)
    assert (result.status, result.entry_time.tolist()) == ("finished", [0, 30, 70])


def test_nobody_comes_onto_a_spot_that_is_taken(backend):
    source = {"area": box(0.3, 0.3, 1.5, 1.2), "count": 40, "rate": 50, "radius": 0.2}
    document = room(3, 1.5, 1.5, sources=[source], exit={"opens_at": 15})
    track = follow(document, backend)
    assert track.result.evacuated == 40
    assert 5 < (track.result.entry_time < 15).sum() < 35
    for person, moment in enumerate(track.present.argmax(axis=0)):
        x, y = track.x[moment], track.y[moment]
        assert (np.hypot(x - x[person], y - y[person]) < 0.399).sum() == 1


def test_companions_come_and_stay_together(backend):
    source = {"area": box(0.5, 0.5, 5, 5.5), "count": 20, "rate": 0.5, "in_groups": 1}
    result = run(room(20, 6, 6, sources=[source]), backend)
    assert result.evacuated == 20 and result.groups >= 4
    for group in np.unique(result.group):
        assert np.ptp(result.entry_time[result.group == group]) < 2
    assert 0.3 < result.separation.max() < 4


def test_a_delay_counts_from_when_someone_is_due(backend):
    source = {"area": GATEWAY, "count": 2, "rate": 0.1, "starts_at": 2, "delay": 3}
    track = follow(room(6, 4, 4, sources=[source]), backend)
    assert track.set_off == pytest.approx([5, 15], abs=track.time[1])


@pytest.mark.parametrize("exit", ["nearest", "quickest", "west"])
def test_those_who_come_after_an_exit_has_closed_take_another(backend, exit):
    source = {"area": GATEWAY, "count": 2, "rate": 0.1, "exit": exit}
    result = run(corridor(12, 4, {"closes_at": 6}, sources=[source]), backend)
    assert result.exit.tolist() == [0, 1]


def test_those_who_wait_at_a_source_take_no_slot_and_no_work(backend):
    def started(count):
        source = {"area": box(0, 0, 4, 10), "count": count, "rate": count}
        simulation = start(room(20, 10, 4, sources=[source]), backend)
        result = simulation.run(max_time=30)
        engine = simulation._engine
        return np.isfinite(result.entry_time).sum(), engine._slots, engine._world.sources.candidates

    (entered, *few), (as_many, *many) = started(3000), started(60_000)
    assert 100 < entered < 1000 and as_many == pytest.approx(entered, rel=0.1)
    assert many == pytest.approx(few, rel=0.1) and many[0] < entered + 600
