"""The speeds, radii and delays that people get from their crowd and their profile."""

import numpy as np
import pytest
import shapely
from scipy import stats

from gpucrowd.errors import InputError
from gpucrowd.people import populate
from tests.people.scenes import people_of, scene_of


def many(**keys):
    profiles = keys.pop("profiles", {})
    return people_of({"count": 4000} | keys, walkable=shapely.box(0, 0, 80, 80), profiles=profiles)


def follows(values, law):
    return stats.kstest(values, law.cdf).pvalue > 0.005


def test_people_are_adults_with_no_delay_by_default():
    scene = scene_of({"count": 4000}, walkable=shapely.box(0, 0, 80, 80))
    people, model = populate(scene, 0), scene.model
    assert follows(people.speed, stats.truncnorm(-3, 3, 1.34, 0.26))
    assert people.speed.min() >= 0.56
    radii = stats.uniform(model.radius_min, model.radius_max - model.radius_min)
    assert follows(people.radius, radii)
    assert people.speed_up == pytest.approx(0.49 * people.speed)
    assert people.speed_down == pytest.approx(0.66 * people.speed)
    assert abs(np.corrcoef(people.speed, people.radius)[0, 1]) < 0.05
    assert not people.delay.any()
    assert people.id.tolist() == list(range(1, 4001))


@pytest.mark.parametrize(
    ("delay", "law"),
    [
        ({"normal": [5, 10]}, stats.truncnorm(-0.5, np.inf, 5, 10)),
        ({"uniform": [10, 100]}, stats.uniform(10, 90)),
        ({"lognormal": [3.4, 0.8]}, stats.lognorm(0.8, scale=np.exp(3.4))),
    ],
)
def test_quantities_are_truncated_by_redrawing(delay, law):
    assert follows(many(delay=delay).delay, law)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"speed": 7}, r"crowds\[0\].speed: 7 lies outside 0.05 to 6 m/s"),
        ({"speed": 0}, "0 lies outside"),
        ({"radius": {"uniform": [16, 19]}}, "100% of its values lie outside 0.1 to 0.5 m"),
        ({"delay": {"normal": [-1, 1]}}, "84% of its values"),
        ({"delay": {"lognormal": [60, 20]}}, "mean and sd of the logarithm"),
        ({"profiles": {"fast": {"speed_up": 9}}}, "profiles.fast.speed_up: 9 lies outside"),
        ({"profile": "chidl"}, 'unknown profile "chidl"; did you mean "child"'),
    ],
)
def test_a_bad_quantity_or_profile_is_refused(keys, message):
    with pytest.raises(InputError, match=message):
        many(**keys)


def test_a_mix_is_shared_out_exactly_and_shuffled():
    profiles = {"slow": {"speed": 0.5, "delay": 9}, "fast": {"speed": 2}, "none": {"speed": 3}}
    people = many(profile={"slow": 1, "none": 0, "fast": 3}, profiles=profiles)
    assert sorted(people.speed) == [0.5] * 1000 + [2] * 3000
    assert np.array_equal(people.delay == 9, people.speed == 0.5)
    assert 400 < (people.speed[:2000] == 0.5).sum() < 600


def test_a_crowd_overrides_its_profile_and_a_scene_changes_a_built_in_one():
    people = many(profile="child", speed=1, profiles={"child": {"speed": 2, "delay": 3}})
    assert set(people.speed) == {1}
    assert set(people.delay) == {3}
    assert people.radius.mean() == pytest.approx(0.8 * many().radius.mean(), rel=0.01)


def test_an_imo_group_has_the_tabulated_ranges_on_the_level_and_on_stairs():
    people = many(profile="imo_male_under_30")
    for values, bounds in [
        (people.speed, (1.11, 1.85)),
        (people.speed_down, (0.76, 1.26)),
        (people.speed_up, (0.50, 0.84)),
    ]:
        assert (values.min(), values.max()) == pytest.approx(bounds, abs=0.01)


def test_the_imo_passenger_mix_has_the_mean_speed_of_its_table():
    # Each group's share times the middle of its range. The four impaired groups sum to 2.64 m/s.
    means = 0.07 * (1.24 + 0.95 + 1.48 + 1.295) + 0.16 * (0.75 + 1.12) + 0.1 * 2.64
    assert many(profile="imo_passengers").speed.mean() == pytest.approx(means, abs=0.01)
