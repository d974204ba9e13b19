"""The crowd is what it is said to be, and the figures follow from the clock."""

import types

import numpy as np
import pytest
import shapely

from gpucrowd.ensembles.bench import case, phases, timing, workload
from gpucrowd.ensembles.bench.agreement import compare
from gpucrowd.ensembles.bench.case import Case, Trace
from gpucrowd.ensembles.bench.hall import build_hall
from gpucrowd.grouping import find_groups
from gpucrowd.navigation import Navigation
from gpucrowd.people import populate


@pytest.fixture(autouse=True)
def no_extra_samples(monkeypatch):
    monkeypatch.setattr(timing, "SECONDS_FOR_A_REPEAT", 0)


def prepared(dt=None):
    scene = build_hall(500, 2, dt)
    people = populate(scene, 0)
    return scene, people, find_groups(people, scene.grouping), Navigation(scene)


@pytest.mark.parametrize("pillars", [0, 4, 37])
def test_the_density_is_over_the_walkable_area(pillars):
    floor = build_hall(1000, 2.5, pillars=pillars).plan.floors[0].area
    assert floor.area == pytest.approx(400, rel=1e-4)
    assert shapely.get_num_interior_rings(shapely.get_parts(floor)).tolist() == [pillars]


@pytest.mark.parametrize(("density", "least_speed"), [(1, 0.5), (4, 0.05)])
def test_the_crowd_is_walking_at_the_stated_density(density, least_speed):
    crowd = case.measure(Case(3000, density, None, 1), None)[0]["crowd"]
    assert crowd["density"] == pytest.approx(density, rel=0.05)
    assert crowd["in_groups"] == pytest.approx(0.6, abs=0.02)
    assert 0.93 < crowd["inside"] < 1
    assert crowd["speed"] > least_speed


def test_the_rates_follow_from_the_time_of_a_workload(monkeypatch):
    monkeypatch.setattr(workload.Workload, "seconds", lambda self: 4.0)
    figures = case.measure(Case(1000, 1, 0.1, 3), None)[0]
    assert figures["steps"] == 20
    assert figures["seconds_per_step"] == {"median": 0.2, "low": 0.2, "high": 0.2, "samples": 3}
    assert figures["simulated_seconds_per_second"]["median"] == pytest.approx(0.5)
    assert 5000 * figures["crowd"]["inside"] < figures["agent_steps_per_second"]["median"] < 5000


def test_each_timing_of_a_workload_takes_the_same_steps(backend):
    timed = workload.Workload(*prepared(), None if backend == "cpu" else backend)
    end = timed.engine.steps
    timed.seconds()
    assert timed.engine.steps == end == timed.start["steps"] + timed.steps
    np.testing.assert_equal(timed.engine.frame(), timed.last)


@pytest.mark.parametrize("dt", [0.1, 0.01])
def test_the_phases_are_told_apart(monkeypatch, dt):
    """The real stepper runs, but on a made-up clock.

    A step takes 100, a sort 20, an update 3 and a read 7. One update in four takes 8 more, as it
    renews the routes' costs.
    """
    clock, make, moved = [0.0], phases.make_stepper, []

    def priced(world, device):
        stepper, every = make(world, device), world.schedule

        def advance(first, steps, slots):
            stepper.advance(first, steps, slots)
            for step in range(first, first + steps):
                clock[0] += 100 + 20 * (step % every.sort == 0) + 3 * (step % every.update == 0)
                clock[0] += 8 * (step % every.cycle == 0)
            moved.append(np.count_nonzero(stepper.worlds[0].now.vx))

        def read(array):
            clock[0] += 7
            return stepper.read(array)

        parts = {"worlds": stepper.worlds, "write": stepper.write}
        return types.SimpleNamespace(advance=advance, read=read, **parts)

    parts = prepared(dt)
    state = workload.Workload(*parts, None).start
    monkeypatch.setattr(phases, "make_stepper", priced)
    monkeypatch.setattr(timing, "perf_counter", lambda: clock[0])
    found = phases.time_phases(*parts, None, state, 3)
    medians = {name: figure["median"] for name, figure in found.items()}
    assert medians == {"step": 100, "sort": 20, "survey": 3 + 8 / 4}
    assert min(moved) > 450


def test_the_spread_is_the_quartiles():
    assert timing.spread([5, 1, 400, 2, 3]) == {"median": 3, "low": 2, "high": 5, "samples": 5}


@pytest.mark.parametrize(
    ("groups", "rows", "shift", "close", "agree"),
    [
        ("a", 100, 0.005, 1, True),
        ("a", 2, 0.3, 0.98, True),
        ("a", 10, 0.02, 0.9, False),
        ("a", 10, np.nan, 0.9, False),
        ("b", 0, 0, 1, False),
    ],
)
def test_back_ends_agree_if_their_groups_and_nearly_all_positions_do(
    groups, rows, shift, close, agree
):
    one = np.zeros((100, 2), np.float32)
    one[-20:] = np.nan
    other = one.copy()
    other[:rows, 0] += shift
    verdict = compare(Trace("a", one), Trace(groups, other))
    assert (verdict["close"], verdict["agree"]) == (close, agree)
