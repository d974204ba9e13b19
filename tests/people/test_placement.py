"""Generated people stand clear of the walls and of each other, spread evenly over their area."""

import re
import tracemalloc

import numpy as np
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st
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

SMALL = shapely.box(-15, -25, -10, -20)


def validly_placed(scene, count, seed=1):
    """Returns the scene's people, after asserting their number and that they are placed validly."""
    people = populate(scene, seed)
    assert len(people) == count
    assert_clear_of_walls(scene, people)
    assert overlaps(people) == []
    if len(people.relations.a):
        assert scene.plan.floors[0].area.contains(tie_lines(people)).all()
    return people


@pytest.mark.parametrize("count", [1, 125, 150])
def test_a_small_room_at_negative_coordinates_gets_exactly_its_count(count):
    for seed in range(5):
        validly_placed(scene_of({"count": count, "in_groups": 0.6}, walkable=SMALL), count, seed)


def test_a_refusal_says_how_many_fit_and_that_many_do():
    with pytest.raises(InputError, match=r"crowds\[0\]: 1,000 people do not fit") as refusal:
        people_of({"count": 1000}, walkable=SMALL)
    fit = int(re.search(r"about (\d+) fit", str(refusal.value))[1])
    smallest = scene_of(walkable=SMALL).model.radius_min
    assert 150 <= fit < 25 / (2 * 3**0.5 * smallest**2)  # the hexagonal packing
    validly_placed(scene_of({"count": fit}, walkable=SMALL), fit)


def test_a_large_crowd_that_cannot_fit_is_refused():
    with pytest.raises(InputError, match=r"about 7\d,\d{3} fit"):
        people_of({"count": 200_000, "radius": 0.175}, walkable=shapely.box(0, 0, 100, 100))


def test_nobody_fits_where_the_floor_is_narrower_than_a_body():
    with pytest.raises(InputError, match="about 0 fit"):
        people_of({"count": 1, "radius": 0.3}, walkable=shapely.box(0, 0, 10, 0.5))


@pytest.mark.parametrize(
    ("crowds", "message"),
    [
        ([{"density": 1e9}], "people; the limit is 5,000,000"),
        ([{"count": 3_000_000}] * 2, "6,000,000 people; the limit is 5,000,000"),
        ([{"count": 1_500_000, "in_groups": 1, "group_size": 50}] * 2, "relations; the limit"),
    ],
)
def test_a_crowd_past_a_limit_is_refused_before_it_is_made(crowds, message):
    tracemalloc.start()
    with pytest.raises(InputError, match=message):
        people_of(*crowds)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 50e6  # 3,000,000 people take 200 MB


@pytest.mark.parametrize("angle", [0, 33, 90])
@pytest.mark.parametrize("density", [0.5, 5])
def test_seat_rows_are_filled_at_any_angle(angle, density):
    rows = seat_rows(angle)
    scene = scene_of({"density": density, "in_groups": 0.7}, walkable=rows)
    validly_placed(scene, round(density * rows.area))


def test_narrow_rows_get_their_share_of_people():
    rows = seat_rows(0).union(shapely.box(-12, 0, 0, 5.45))
    scene = scene_of({"count": 100}, walkable=rows)
    in_rows = [populate(scene, seed).x + scene.plan.origin[0] > 0 for seed in range(40)]
    assert np.mean(in_rows) == pytest.approx(60 / rows.area, abs=0.03)


@pytest.mark.parametrize("density", [0.5, 6])
def test_people_are_spread_evenly_and_on_no_lattice(density):
    people = people_of({"density": density})
    counts = np.histogram2d(people.x, people.y, 4, [(-10, 10)] * 2)[0]
    assert stats.chisquare(counts.ravel()).pvalue > 0.01
    assert stats.kstest(people.x % 0.4, "uniform", (0, 0.4)).pvalue > 0.001


def test_crowds_share_an_area_and_keep_clear_of_people_from_a_file():
    patch = shapely.Polygon([(2, 2), (8, 3), (4, 9)])
    listed = {"id": ["a", "b"], "x": [4, 4.1], "y": [4, 4]}
    half = {"area": patch.wkt, "density": 3}
    scene = scene_of({"density": 1}, half, {"people": listed}, half | {"in_groups": 0.5})
    people = populate(scene, 3)
    assert np.bincount(people.crowd).tolist() == [400, 60, 2, 60]
    assert overlaps(people) == [(460, 461)]
    xy = positions(people) + scene.plan.origin
    assert xy[460:462].tolist() == [[4, 4], [4.1, 4]]
    assert shapely.contains_xy(patch, xy[people.crowd % 2 == 1]).all()


def test_one_person_fits_in_an_area_smaller_than_their_body():
    people = people_of({"count": 1, "area": shapely.box(10, 10, 10.05, 10.05).wkt})
    assert 0 < people.x[0] < 0.05


def test_bodies_and_groups_keep_to_one_side_of_a_door():
    door = {"shape": "LINESTRING (10 0, 10 20)"}
    people = people_of({"density": 3, "in_groups": 1}, doors=[door])
    assert (abs(people.x) >= people.radius).all()
    assert (people.x[people.relations.a] * people.x[people.relations.b] > 0).all()


def test_levels_above_one_another_are_filled_apart():
    levels = [{"name": f"L{z}", "elevation": 4 * z, "walkable": SMALL.wkt} for z in (0, 1)]
    exits = [{"level": f"L{z}", "shape": "LINESTRING (-14 -25, -13 -25)"} for z in (0, 1)]
    crowds = [{"level": f"L{z}", "count": 140} for z in (1, 0)]
    people = people_of(*crowds, geometry=None, levels=levels, exits=exits)
    assert people.floor.tolist() == [1] * 140 + [0] * 140
    assert all(people.floor[a] != people.floor[b] for a, b in overlaps(people))


def test_a_plan_at_utm_coordinates_gets_the_same_people():
    far = shapely.affinity.translate(SMALL, 350_000, 5_600_000)
    crowd = {"count": 100, "in_groups": 0.5}
    here, there = people_of(crowd, walkable=SMALL), people_of(crowd, walkable=far)
    assert np.array_equal(positions(here), positions(there))


def test_memory_follows_the_walkable_area_and_not_the_bounding_box():
    scene = scene_of({"count": 2000}, walkable=shapely.LineString([(0, 0), (3e3, 3e3)]).buffer(1))
    validly_placed(scene, 2000)
    tracemalloc.start()
    populate(scene, 1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 3e3 * 3e3  # a byte for each m² of the box


def test_an_outline_of_many_corners_is_filled_evenly():
    ring = shapely.Point(0, 0).buffer(20, 600).difference(shapely.Point(0, 0).buffer(15, 600))
    people = validly_placed(scene_of({"count": 600}, walkable=ring), 600)
    angle = np.arctan2(people.y, people.x)
    assert stats.kstest(angle, "uniform", (-np.pi, 2 * np.pi)).pvalue > 0.01


@pytest.mark.parametrize("name", ["arena", "BUW", "large_street_network"])
def test_people_are_placed_validly_in_real_plans(shared, name):
    text = (shared / "data" / "plans" / f"{name}.wkt").read_text()
    plan = shapely.union_all(shapely.get_parts(shapely.from_wkt(text)))
    validly_placed(scene_of({"count": 250, "in_groups": 0.6}, walkable=plan), 250)


@settings(max_examples=30)
@given(
    walls=st.lists(st.tuples(*[st.integers(1, 11)] * 4), max_size=5),
    density=st.floats(0.1, 5),
    in_groups=st.floats(0, 1),
    seed=st.integers(0, 2**63 - 1),
)
def test_people_and_groups_are_placed_validly_among_any_thin_walls(walls, density, in_groups, seed):
    lines = [shapely.LineString([wall[:2], wall[2:]]).buffer(0.025, 1) for wall in walls]
    plan = shapely.box(0, 0, 12, 12).difference(shapely.union_all(lines))
    count = round(density * 140)
    people = validly_placed(
        scene_of({"count": count, "in_groups": in_groups}, walkable=plan), count, seed
    )
    assert group_sizes(people).sum() == pytest.approx(in_groups * count, abs=2 + 0.02 * count)
