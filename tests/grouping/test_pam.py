"""The medoids, against the full matrix D in float64."""

import os
import subprocess
import sys
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gpucrowd.grouping import find_groups, pam
from gpucrowd.grouping.affinity import ONE, build_graph, scaled_positions
from gpucrowd.grouping.cpu import CpuSearch
from gpucrowd.scene.spec import Grouping
from tests.emulator import emulated_device
from tests.grouping.crowds import dissimilarity, planted, population
from tests.needs import need_module

ROUNDING = 4 / ONE  # the most by which fixed-point arithmetic can change one D


def noisy(n, density=2.0):
    """A planted crowd with some ties missing, and some ties between strangers."""
    return planted(n, density, missing=0.15, strays=1)[0]


def loss(matrix, medoids):
    return matrix[:, medoids].min(axis=1).sum()


def best_swap_gain(matrix, medoids):
    """The most by which any swap of a medoid for another person would lower the loss."""
    padded = np.column_stack([matrix[:, medoids], np.ones(len(matrix))])
    (nearest, second), cluster = np.sort(padded)[:, :2].T, padded.argmin(axis=1)
    opened = np.minimum(matrix, nearest)  # [candidate, person]
    bereft = np.minimum(matrix, second) - opened
    closings = [bereft[:, cluster == closed].sum(axis=1) for closed in range(len(medoids))]
    return nearest.sum() - (opened.sum(axis=1) + closings).min()


@st.composite
def small_cases(draw):
    """Up to 24 people on two floors. The coarse lattices give equal costs and shared points."""
    n, rng = draw(st.integers(1, 24)), np.random.default_rng(draw(st.integers(0, 999)))
    side, step = draw(st.sampled_from([(1, 1), (3, 1), (6, 2), (300, 0.01), (3000, 0.01)]))
    a, b = np.nonzero(np.triu(rng.random((n, n)) < draw(st.sampled_from([0, 0.1, 0.4, 1])), 1))
    people = population(
        rng.integers(side, size=(n, 2)) * step - 7,
        np.column_stack([a, b, rng.choice([0.3, 0.6, 1], len(a))]),
        floor=rng.integers(draw(st.integers(1, 2)), size=n),
    )
    return people, draw(st.sampled_from([0.5, 0, 0.2, 1])), draw(st.sampled_from([5, 0.5, 40]))


@settings(max_examples=120)
@given(small_cases())
def test_no_single_swap_improves_the_medoids_for_any_k(case):
    people, w, reach = case
    n, matrix = len(people), dissimilarity(people, w, reach)
    for k in range(1, n + 1):
        medoid = find_groups(people, Grouping(k=k, distance_weight=w, reach=reach)).medoid
        medoids = np.unique(medoid)
        assert len(medoids) == k
        assert (medoid[medoids] == medoids).all()
        ours = matrix[np.arange(n), medoid]
        np.testing.assert_allclose(ours, matrix[:, medoids].min(axis=1), atol=ROUNDING)
        assert best_swap_gain(matrix, medoids) < n * ROUNDING


@pytest.mark.parametrize("density", [0.2, 6])
@pytest.mark.parametrize("k", [1, 10, 100, 300, 600, 900])
def test_the_loss_is_at_most_one_percent_above_fasterpam(density, k):
    kmedoids = need_module("kmedoids")
    people = noisy(1000, density)
    matrix = dissimilarity(people)
    medoid = find_groups(people, Grouping(k=k)).medoid
    theirs = kmedoids.fasterpam(matrix, k, random_state=0, n_cpu=1)
    assert matrix[np.arange(1000), medoid].sum() <= 1.01 * theirs.loss
    assert best_swap_gain(matrix, np.unique(medoid)) < 1000 * ROUNDING


@pytest.mark.parametrize("k", [50, 200, 500, None])
def test_the_loss_never_rises_and_one_round_makes_many_swaps(k):
    people = noisy(1200)
    positions = scaled_positions(people.x, people.y, people.floor, 0.5, 5)
    graph, person = build_graph(positions, people.relations)
    matrix, search = dissimilarity(people), CpuSearch(graph)
    rounds = [
        person[search.nearest() == np.arange(1200)] for _ in pam.optimise_medoids(search, graph, k)
    ]
    # Without k, each medoid has a price of 1 − w = 0.5. With k, that term is constant.
    costs = [loss(matrix, medoids) + 0.5 * len(medoids) for medoids in rounds]
    assert np.diff(costs).max() < 1e-4
    assert costs[1] < costs[0]
    assert len(np.setxor1d(rounds[0], rounds[1])) > 4


@pytest.mark.parametrize("k", [1, 15, 150, 450, None])
def test_cuda_gives_the_medoids_of_the_cpu(device, k):
    people = noisy(600)
    cpu, cuda = (find_groups(people, Grouping(k=k), each) for each in (None, device))
    np.testing.assert_array_equal(cuda.medoid, cpu.medoid)


@pytest.mark.parametrize("k", [60, 400, None])
def test_the_order_of_threads_does_not_change_the_groups(schedule, k):
    people = noisy(700)
    cpu = find_groups(people, Grouping(k=k))
    cuda = find_groups(people, Grouping(k=k), emulated_device(schedule))
    np.testing.assert_array_equal([cuda.medoid, cuda.group], [cpu.medoid, cpu.group])


@settings(max_examples=25)
@given(small_cases(), st.integers(0, 99))
def test_equal_costs_are_settled_alike_in_every_order_of_threads(schedule, case, draw):
    people, w, reach = case
    grouping = Grouping(k=draw % len(people) + 1, distance_weight=w, reach=reach)
    cuda = find_groups(people, grouping, emulated_device(schedule))
    np.testing.assert_array_equal(cuda.medoid, find_groups(people, grouping).medoid)


@pytest.mark.parametrize("seed", range(4))
def test_cuda_scores_a_candidate_who_is_tied_to_many_clusters(schedule, seed):
    """The first 12 people meet more medoids than the kernel's PARTNER_SLOTS can hold at once."""
    rng = np.random.default_rng(seed)
    a, b = np.nonzero(np.triu(rng.random((200, 200)) < 0.5, 1))
    a, b = a[a < 12], b[a < 12]
    people = population(rng.random((200, 2)) * 200, np.column_stack([a, b, rng.random(len(a))]))
    cuda = find_groups(people, Grouping(k=150), emulated_device(schedule))
    np.testing.assert_array_equal(cuda.medoid, find_groups(people, Grouping(k=150)).medoid)


def test_the_thread_count_does_not_change_the_medoids():
    """10,500 people are enough for five threads: see `cpu.PEOPLE_FOR_A_THREAD`."""
    program = (
        "from tests.grouping.test_pam import *;"
        "print(find_groups(noisy(10_500), Grouping(k=3300)).medoid.tolist())"
    )
    expected = find_groups(noisy(10_500), Grouping(k=3300)).medoid.tolist()
    printed = subprocess.check_output(
        [sys.executable, "-c", program],
        cwd=Path(__file__).parents[2],
        env=os.environ | {"NUMBA_NUM_THREADS": "5"},
        text=True,
    )
    assert printed.strip() == str(expected)


@pytest.mark.parametrize("layout", ["dense", "one point", "far apart"])
def test_grouping_50000_people_takes_memory_linear_in_their_number(layout):
    find_groups(noisy(100), Grouping())  # compiling takes memory too
    people = noisy(50_000, density=6)
    if layout == "one point":
        people.x[:] = people.y[:] = 3
    elif layout == "far apart":
        people.x[::2] += 7000
        people.y[::2] += 7000
    for k in (None, 20_000):
        tracemalloc.start()
        find_groups(people, Grouping(k=k))
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        reserved = 24 * min(os.cpu_count(), 100)  # each thread's scratch, which is barely touched
        assert peak < (600 + reserved) * len(people)
