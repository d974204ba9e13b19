"""Jobs side by side behave as the plain loop does."""

import threading
from pathlib import Path

import numpy as np
import pytest

import gpucrowd
from gpucrowd.navigation import Navigation
from gpucrowd.pockets import pockets_of
from gpucrowd.threads import in_threads
from tests.navigation.reading import arrays_of

SCHOOL = Path(__file__).parents[1] / "scenes" / "school.toml"


def test_jobs_overlap_and_their_results_keep_their_order(monkeypatch):
    monkeypatch.setenv("NUMBA_NUM_THREADS", "3")
    before, together = threading.enumerate(), threading.Barrier(3, timeout=60)

    def square(number):
        together.wait()
        return number**2

    assert in_threads(square, range(9)) == [number**2 for number in range(9)]
    assert threading.enumerate() == before
    assert in_threads(square, []) == []


def test_with_one_thread_every_job_runs_on_the_callers_thread(monkeypatch):
    monkeypatch.setenv("NUMBA_NUM_THREADS", "1")
    assert set(in_threads(lambda _: threading.get_ident(), range(50))) == {threading.get_ident()}


def test_the_error_of_the_earliest_job_is_raised_even_if_it_comes_last(monkeypatch):
    monkeypatch.setenv("NUMBA_NUM_THREADS", "2")
    before, second_failed, begun = threading.enumerate(), threading.Event(), []

    def fail(number):
        begun.append(number)
        if number == 0:
            second_failed.wait(60)
        second_failed.set()
        raise ValueError(f"job {number}")

    with pytest.raises(ValueError, match="job 0"):
        in_threads(fail, range(10))
    assert sorted(begun) == [0, 1]
    assert threading.enumerate() == before


def test_a_building_is_set_up_alike_on_one_thread_and_on_four(monkeypatch):
    def set_up(threads):
        monkeypatch.setenv("NUMBA_NUM_THREADS", threads)
        scene = gpucrowd.load_scene(SCHOOL)
        people = pockets_of(scene).place_people(3)
        arrays = [people.x, people.y, *arrays_of(Navigation(scene))]
        return scene.notices, scene.plan, [np.asarray(each).tobytes() for each in arrays]

    assert set_up("1") == set_up("4")
