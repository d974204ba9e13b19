"""Laws with an offset and bounds, against scipy's and against shares worked out by hand."""

import numpy as np
import pytest
from scipy import stats

from gpucrowd.errors import InputError
from gpucrowd.people.profiles import least_radius, resolve_profiles
from gpucrowd.people.quantities import RANGES, check, draw
from gpucrowd.scene.spec.distributions import Distribution
from tests.people.scenes import people_of, scene_of

OFFICES = {"weibull": {"scale": 139.3, "shape": 1.195}}


def delays(law, count=20_000, seed=0):
    quantity = Distribution.model_validate(law)
    check("delay", quantity, RANGES["delay"])
    return draw(quantity, RANGES["delay"], count, np.random.default_rng(seed))


def any_law(random):
    """Six laws with random parameters and an offset, each as a scene's table and from scipy."""
    a, b, offset = random.uniform(30, 200), random.uniform(0.3, 3), random.uniform(-10, 100)
    counts, edges = random.integers(1, 9, 4).tolist(), np.cumsum(random.uniform(10, 40, 5))
    table = stats.rv_histogram((counts, edges + offset), density=False)
    sums = np.cumsum([0, *counts]) / sum(counts)
    laws = [
        ({"normal": [a, 10 * b]}, stats.norm(a + offset, 10 * b)),
        ({"uniform": [a, a + 50 * b]}, stats.uniform(a + offset, 50 * b)),
        ({"lognormal": [np.log(a), b / 3]}, stats.lognorm(b / 3, offset, a)),
        ({"weibull": {"scale": a, "shape": b}}, stats.weibull_min(b, offset, a)),
        ({"cumulative": np.column_stack([edges, sums]).tolist()}, table),
        ({"shares": np.column_stack([edges[:-1], edges[1:], counts]).tolist()}, table),
    ]
    return [(law | {"offset": offset}, theirs) for law, theirs in laws]


@pytest.mark.parametrize("seed", range(12))
def test_a_law_is_shifted_and_then_truncated(seed):
    random = np.random.default_rng(seed)
    for law, theirs in any_law(random):
        low, high = theirs.ppf([random.uniform(0.01, 0.3), random.uniform(0.7, 0.99)]).tolist()
        bounds = [{}, {"min": low}, {"max": high}, {"min": low, "max": high}][seed % 4]
        values = delays(law | bounds, seed=seed)
        low, high = max(bounds.get("min", 0), 0), min(bounds.get("max", 1e6), 1e6)
        assert low < values.min() and values.max() < high  # nobody is piled up on a bound
        shares = (theirs.cdf(values) - theirs.cdf(low)) / (theirs.cdf(high) - theirs.cdf(low))
        assert stats.kstest(shares, "uniform").pvalue > 1e-4, law


@pytest.mark.parametrize("law", [OFFICES, {"normal": [60, 20]}, {"pd7974": "B-M2"}])
def test_bounds_a_microsecond_apart_are_met(law):
    values = delays(law | {"min": 100, "max": 100.000001}, count=200_000)
    assert stats.kstest(values, stats.uniform(100, 1e-6).cdf).pvalue > 1e-4


@pytest.mark.parametrize(
    ("name", "minutes"),
    [("A-M1", (0.5, 1.5)), ("a m2", (1, 3)), ("BM1", (0.5, 2.5)), ("B-M2", (1, 4))],
)
def test_a_class_of_pd_7974_has_its_centiles(name, minutes):
    values = delays({"pd7974": name}, count=400_000) / 60
    assert np.quantile(values, [0.01, 0.99]) == pytest.approx(minutes, rel=0.01)
    assert np.median(values) == pytest.approx(np.sqrt(np.prod(minutes)), rel=0.005)


@pytest.mark.parametrize(
    "law",
    [
        {"cumulative": [[10, 20], [30, 50], [60, 50], [60, 100]]},
        {"shares": [[10, 2], [10, 30, 3], [45, 0], [60, 5]]},
    ],
)
def test_a_table_has_steps_slopes_and_gaps(law):
    values = delays(law)
    parts = [values == 10, (values > 10) & (values < 20), (values >= 20) & (values < 30)]
    assert np.mean([*parts, values == 60], axis=1) == pytest.approx(
        [0.2, 0.15, 0.15, 0.5], abs=0.01
    )
    assert not ((values > 30) & (values < 60)).any()


def test_a_step_on_a_bound_is_kept():
    law = {"shares": [[0, 1], [0.1, 1], [0.4, 3], [0.5, 1]], "offset": 0.2, "min": 0.3, "max": 0.6}
    values, counts = np.unique(delays(law).round(9), return_counts=True)
    assert values.tolist() == [0.3, 0.6] and counts[1] / counts[0] == pytest.approx(3, rel=0.05)


def test_a_plain_law_takes_the_generators_own_numbers_and_an_offset_only_shifts_them():
    expected = np.random.default_rng(0).lognormal(4, 0.5, 100)
    assert np.array_equal(delays({"lognormal": [4, 0.5]}, 100), expected)
    assert np.array_equal(delays({"lognormal": [4, 0.5], "offset": 30}, 100), expected + 30)


def test_the_laws_serve_every_quantity_of_profiles_crowds_and_sources():
    slow = {"speed": {"weibull": {"scale": 1, "shape": 4}, "min": 0.6, "max": 0.9}}
    crowd = {"count": 200, "profile": "slow", "radius": {"shares": [[0.2, 1], [0.25, 1]]}}
    source = {"count": 50, "rate": 1, "area": [[1, 1], [4, 1], [4, 4]]}
    source["delay"] = {"pd7974": "A-M1", "offset": 100, "max": 150}
    people = people_of(crowd, profiles={"slow": slow}, sources=[source])
    assert 0.6 < people.speed[:200].min() < people.speed[:200].max() < 0.9
    assert np.unique(people.radius[:200]) == pytest.approx([0.2, 0.25])
    own = (people.delay - people.arrival)[200:]
    assert 120 < own.min() < own.max() < 150.001


@pytest.mark.parametrize(
    ("radius", "least"),
    [
        ({"uniform": [0.2, 0.3], "offset": -0.05}, 0.15),
        ({"normal": [0.2, 0.05], "min": 0.18}, 0.18),
        ({"shares": [[0.12, 0], [0.22, 1]]}, 0.22),
    ],
)
def test_the_smallest_body_follows_the_offset_and_the_bounds(radius, least):
    scene = scene_of({"count": 1, "radius": radius})
    assert least_radius(scene, scene.crowds[0], resolve_profiles(scene)) == pytest.approx(least)


@pytest.mark.parametrize(
    ("law", "message"),
    [
        ({"pd7974": "C-M1"}, 'pd7974: the class "C-M1" is not .* "A-M1", "A-M2", "B-M1", "B-M2"'),
        ({"pd7974": "A-M1", "max": 3}, "leave next to none .* between 30 and 90 s"),
        ({"normal": [60, 5], "offset": 10, "min": 200}, "between 58.37 and 81.63 s"),
        ({"shares": [[10, 1], [60, 1]], "min": 20, "max": 50}, "leave next to none"),
        ({"uniform": [0, 10], "offset": -8}, "80% of its values lie outside 0 to"),
        ({"normal": [0, 10], "max": 1}, "93% of its values lie outside"),
        ({"weibull": {"scale": 1e9, "shape": 500}}, "100% of its values lie outside"),
        ({"lognormal": [900, 1], "max": 60}, "leave next to none"),
        ({"lognormal": [60, 30], "max": 300}, "above its max; lognormal takes the mean and sd of"),
        ({"lognormal": [10, 5], "max": 300}, "above its max; lognormal takes the mean and sd of"),
        (OFFICES | {"min": 60, "max": 60}, "min must be under max"),
        ({"weibull": [139.3, 1.195]}, "delay.weibull: name its parameters"),
        ({"weibull": {"scale": 139.3}}, 'the key "shape" is missing'),
        ({"offset": 30}, "give one of normal, uniform, lognormal, exponential, weibull, cumul"),
        (OFFICES | {"uniform": [0, 1]}, "give one of"),
        ({"cumulative": [[0, 0], [30, 0.6], [60, 0.4]]}, r"\[60, 0.4\] follows \[30, 0.6\]"),
        ({"cumulative": [[0, 0], [0.5, 30], [1, 60]]}, "must end at 1 or at 100"),
        ({"cumulative": []}, "must end at 1 or at 100"),
        ({"shares": [[0, 30, 1], [20, 60, 1]]}, "must rise and not overlap"),
        ({"shares": [[30, 0, 1]]}, r"\[30, 0, 1\] is neither"),
        ({"shares": [[]]}, "is neither"),
        ({"shares": [[30, 0]]}, "at least one share must be above 0"),
    ],
)
def test_a_bad_law_is_refused_with_its_cause(law, message):
    with pytest.raises(InputError, match=rf"hall.toml: crowds\[0\].*{message}"):
        people_of({"count": 1, "delay": law})
