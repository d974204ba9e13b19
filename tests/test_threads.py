"""Jobs side by side behave as the plain loop does."""

import threading

import pytest

from gpucrowd.threads import in_threads


def test_jobs_overlap_and_their_results_keep_their_order(monkeypatch):
    monkeypatch.setenv("NUMBA_NUM_THREADS", "3")
    before, together = threading.enumerate(), threading.Barrier(3, timeout=60)

    def square(number):
        together.wait()
        return number**2

    assert in_threads(square, range(9)) == [number**2 for number in range(9)]
    assert threading.enumerate() == before
    assert in_threads(square, []) == []


def test_one_thread_means_the_callers(monkeypatch):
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
