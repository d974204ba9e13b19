"""Which people are grouped together, and who is each group's medoid."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest

from gpucrowd.errors import InputError
from gpucrowd.grouping import find_groups
from gpucrowd.scene.spec import Grouping
from tests.grouping.crowds import dissimilarity, pairwise_f1, planted, population
from tests.people.scenes import group_sizes, people_of


def clique(members, strength=1.0):
    """A tie between each two of these people."""
    return [(a, b, strength) for a, b in combinations(members, 2)]


def line(count, spacing):
    return [(spacing * i, 0) for i in range(count)]


def groups_of(people, **settings):
    return find_groups(people, Grouping(**settings)).group.tolist()


@pytest.mark.parametrize("density", [0.3, 1, 6])
@pytest.mark.parametrize("singles", [0, 0.4, 0.7])
def test_planted_groups_are_found_through_noisy_ties(density, singles):
    people, truth = planted(3000, density, singles, missing=0.15, strays=0.5)
    assert pairwise_f1(find_groups(people, Grouping()).group, truth) >= 0.85


@pytest.mark.parametrize("density", [0.3, 6])
@pytest.mark.parametrize("mean_size", [2.7, 8])
def test_groups_with_clean_ties_are_found_nearly_exactly(density, mean_size):
    people, truth = planted(3000, density, mean_size=mean_size)
    assert pairwise_f1(find_groups(people, Grouping()).group, truth) >= 0.995


@pytest.mark.parametrize("size, spacing", [(5, 0.6), (5, 3), (10, 1), (10, 3)])
@pytest.mark.parametrize("strangers", [0, 500])
def test_a_family_in_a_line_is_one_group_around_its_middle(size, spacing, strangers):
    others = np.random.default_rng(0).random((strangers, 2)) * (size * spacing, 4) - (0, 2)
    people = population(np.vstack([line(size, spacing), others]), clique(range(size)))
    groups = find_groups(people, Grouping())
    assert groups.group.tolist() == [0] * size + list(range(1, strangers + 1))
    summed = dissimilarity(people)[:size, :size].sum(axis=1)
    np.testing.assert_allclose(summed[groups.medoid[:size]], summed.min(), atol=1e-4)
    assert len(set(groups.medoid[:size])) == 1


@pytest.mark.parametrize("strength, furthest", [(1, 5), (0.6, 3), (0.4, 2)])
def test_two_people_are_a_pair_within_a_distance_that_follows_their_tie(strength, furthest):
    for distance, expected in [(furthest - 0.01, [0, 0]), (furthest + 0.01, [0, 1])]:
        assert groups_of(population(line(2, distance), [(0, 1, strength)])) == expected


def test_the_groups_of_a_generated_crowd_are_found_again():
    people = people_of({"density": 4, "in_groups": 0.6})
    group, ties = find_groups(people, Grouping()).group, people.relations
    assert np.array_equal(group[ties.a], group[ties.b])
    sizes = np.bincount(group)
    assert sorted(sizes[sizes > 1]) == sorted(group_sizes(people))


def test_two_families_of_friends_stay_two_groups():
    across = [(a, b, 0.6) for a in range(3) for b in range(3, 6)]
    people = population(line(6, 0.6), clique(range(3)) + clique(range(3, 6)) + across)
    assert groups_of(people) == [0, 0, 0, 1, 1, 1]


def test_a_hall_of_colleagues_is_not_one_group():
    """The bound is `companions.REJOIN_SIZE`."""
    xy = np.random.default_rng(0).random((200, 2)) * 14
    assert np.bincount(groups_of(population(xy, clique(range(200), 0.4)))).max() <= 16


@pytest.mark.parametrize(
    "apart", [{"x": np.array([0, 1, 30, 31.0])}, {"floor": np.int32([0, 0, 1, 1])}]
)
def test_kin_far_away_or_on_another_floor_are_another_group(apart):
    people = population(line(4, 0.5), clique(range(4)))
    assert groups_of(people) == [0, 0, 0, 0]
    assert groups_of(replace(people, **apart)) == [0, 0, 1, 1]


def test_a_cluster_splits_into_the_parts_that_ties_connect():
    people = population(line(6, 0.5), [(0, 2, 1), (2, 5, 0.4), (1, 4, 0.6)])
    groups = find_groups(people, Grouping(k=1))
    assert groups.group.tolist() == [0, 1, 0, 2, 1, 0]
    assert groups.medoid.tolist() == [2] * 6
    assert groups.count == 2


@pytest.mark.parametrize("k", [None, 1])
def test_different_exits_split_a_group_and_the_unassigned_follow_their_stronger_tie(k):
    people = population(line(3, 0.5), [(0, 1, 0.8), (0, 2, 1), (1, 2, 0.9)], exit=[0, 1, -1])
    assert groups_of(people, k=k) == [0, 1, 0]


def test_different_exits_split_a_given_group():
    people = population(line(5, 1), group=[3, 3, 3, 0, 0], exit=[-1, 2, 1, -1, -2])
    assert groups_of(people) == [0, 0, 1, 2, 2]


def test_given_groups_bypass_the_clustering_and_have_their_central_member_as_medoid():
    people, _ = planted(1500, strays=1)
    given = np.random.default_rng(0).choice([-1, 0, 7], 1500, p=[0.2, 0.7, 0.1]).astype(np.int32)
    groups = find_groups(replace(people, group=given), Grouping(k=50))
    matrix = dissimilarity(people)
    for number in (0, 7):
        members = np.flatnonzero(given == number)
        assert np.array_equal(np.flatnonzero(groups.group == groups.group[members[0]]), members)
        central = members[matrix[np.ix_(members, members)].sum(axis=1).argmin()]
        assert set(groups.medoid[members]) == {central}
    assert given[np.unique(groups.medoid[given < 0])].tolist() == [-1] * 50


@pytest.mark.parametrize("n", [0, 1, 5])
def test_without_relations_or_k_everyone_is_their_own_medoid(n):
    groups = find_groups(population(line(n, 0.5)), Grouping())
    assert groups.group.tolist() == groups.medoid.tolist() == list(range(n))


def test_a_k_above_the_number_to_cluster_is_refused():
    with pytest.raises(InputError, match=r"grouping\.k is 3.*which is 2"):
        groups_of(population(line(4, 1), group=[0, 0, -1, -1]), k=3)


def test_clustering_by_distance_alone_is_refused_without_a_k():
    with pytest.raises(InputError, match=r"give grouping\.k"):
        groups_of(population(line(2, 1), clique(range(2))), distance_weight=1)
