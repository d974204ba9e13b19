"""Generated groups: their sizes, their relations, and where their members stand."""

import dataclasses

import numpy as np
import pytest
import shapely
from scipy import stats

from gpucrowd.errors import InputError
from gpucrowd.people import populate
from tests.people.scenes import (
    assert_clear_of_walls,
    group_sizes,
    overlaps,
    people_of,
    positions,
    scene_of,
    seat_rows,
    tie_lines,
)

FIELD = shapely.box(0, 0, 100, 100)


def test_sizes_follow_a_truncated_poisson_law():
    law = stats.poisson.pmf(np.arange(2, 40), 1.5) / stats.poisson.sf(1, 1.5)
    crowd = {"count": 10_000, "in_groups": 0.6, "group_size": float(law @ np.arange(2, 40))}
    people = people_of(crowd, walkable=FIELD)
    sizes = group_sizes(people)
    assert sizes.sum() == 6000
    counts = np.bincount(np.minimum(sizes, 6))[2:]
    assert stats.chisquare(counts, len(sizes) * np.array([*law[:4], law[4:].sum()])).pvalue > 0.01
    assert len(people.relations.a) == (sizes * (sizes - 1) // 2).sum()
    assert (people.relations.a < people.relations.b).all()
    assert (people.group == -1).all()


@pytest.mark.parametrize("count", [50, 5000])
def test_companions_stand_together_however_sparse_the_crowd(count):
    people = people_of({"count": count, "in_groups": 0.8, "group_size": 2}, walkable=FIELD)
    assert group_sizes(people).tolist() == [2] * round(0.4 * count)
    assert shapely.length(tie_lines(people)).max() <= 1.5
    assert overlaps(people) == []


def test_large_groups_get_about_their_stated_size():
    sizes = group_sizes(people_of({"count": 2000, "in_groups": 0.9, "group_size": 30}))
    assert sizes.sum() == 1800
    assert np.median(sizes) == pytest.approx(30, abs=4)


def test_a_relation_may_be_a_word_a_number_or_a_mix():
    def strengths(relation):
        crowd = {"count": 400, "in_groups": 0.5, "group_size": 2, "relation": relation}
        ties = people_of(crowd, grouping={"kinship": {"team": 0.25, "family": 0.75}}).relations
        return sorted(ties.strength.tolist())

    assert strengths("Family") == [0.75] * 100
    assert strengths(0.5) == [0.5] * 100
    assert strengths({"team": 3, "family": 1}) == [0.25] * 75 + [0.75] * 25
    with pytest.raises(InputError, match='unknown relation "freind"; did you mean "friend"'):
        strengths("freind")


def test_the_same_seed_gives_the_same_people_and_another_does_not():
    crowd = {"count": 2000, "in_groups": 0.6, "profile": "imo_passengers"}
    first, again = (dataclasses.asdict(people_of(crowd, seed=5)) for _ in range(2))
    np.testing.assert_equal(first, again)
    other = people_of(crowd, seed=6)
    assert (other.x != first["x"]).all()
    assert (other.speed != first["speed"]).mean() > 0.99


def test_variants_on_one_seed_have_the_same_positions_and_speeds():
    base = people_of({"density": 2})
    variant = people_of({"density": 2, "in_groups": 0.6, "exit": "south", "delay": 4})
    assert np.array_equal(positions(base), positions(variant))
    assert np.array_equal(base.speed, variant.speed)
    assert (variant.exit == 1).all()


def test_in_a_sparse_crowd_only_companions_move():
    base = people_of({"count": 500}, walkable=FIELD)
    variant = people_of({"count": 500, "in_groups": 0.6}, walkable=FIELD)
    moved = set(np.flatnonzero(base.x != variant.x))
    assert moved and moved <= set(variant.relations.b)


def test_a_source_lets_people_in_at_its_rate():
    source = {"area": shapely.box(10, 10, 12, 12).wkt, "count": 400, "rate": 4, "starts_at": 30}
    people = people_of({"count": 3}, sources=[source | {"delay": 2}])
    assert people.arrival.tolist() == [-1] * 3 + [30 + k / 4 for k in range(400)]
    assert np.array_equal(people.delay[3:], people.arrival[3:] + 2)
    assert people.crowd.tolist() == [0] * 3 + [1] * 400
    assert people.group.tolist() == [-1] * 3 + list(range(400))
    assert stats.kstest(people.x[3:], "uniform", (0, 2)).pvalue > 0.01


def test_companions_from_a_source_share_a_group_number_and_enter_side_by_side():
    rows = seat_rows(20)
    source = {"area": rows.wkt, "count": 1000, "rate": 2, "in_groups": 0.6}
    scene = scene_of(walkable=rows, sources=[source])
    people = populate(scene, 1)
    a, b = people.relations.a, people.relations.b
    assert_clear_of_walls(scene, people)
    assert scene.plan.floors[0].area.contains(tie_lines(people)).all()
    assert np.median(shapely.length(tie_lines(people))) < 1
    assert np.array_equal(people.group[a], people.group[b])
    assert np.array_equal(people.arrival[a], people.arrival[b])
    assert (np.bincount(people.group)[people.group] > 1).sum() == 600
    assert 495 < people.arrival.max() < 500
    assert sum(people.group[i] == people.group[j] for i, j in overlaps(people)) < 5


@pytest.mark.parametrize(
    ("keys", "cause"),
    [({"radius": 0.3}, "cannot stand clear of the walls"), ({"rate": 1e-9}, "its last person")],
)
def test_a_source_whose_people_cannot_enter_is_refused(keys, cause):
    lane = shapely.box(0, 0, 10, 0.5)
    with pytest.raises(InputError, match=rf"sources\[0\]: .*{cause}"):
        people_of(walkable=lane, sources=[{"area": lane.wkt, "count": 5, "rate": 1} | keys])
