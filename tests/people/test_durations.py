"""Service times and stays: their checks, means and centiles."""

import math

import numpy as np
import pytest
from shapely import box

from gpucrowd.errors import InputError
from gpucrowd.people.quantities import SERVICE, centiles_of, draw, mean_of
from gpucrowd.scene.spec.distributions import Distribution
from tests.people.scenes import people_of


def served(service):
    return people_of({"count": 1}, doors=[{"shape": [(0, 3), (20, 3)], "service": service}])


@pytest.mark.parametrize(
    ("law", "mean"),
    [
        ({"exponential": 5}, 5),
        ({"exponential": 5, "min": 2}, 7),
        ({"exponential": 3, "offset": 2}, 5),
        ({"uniform": [2, 10], "max": 6}, 4),
        ({"normal": [0, 2]}, 2 * math.sqrt(2 / math.pi)),
        ({"normal": [4, 0]}, 4),
        ({"lognormal": [1.5, 0.6]}, math.exp(1.5 + 0.18)),
        ({"shares": [[3, 9], [30, 1]]}, 5.7),
    ],
)
def test_the_mean_and_the_centiles_are_those_of_the_draws(law, mean):
    quantity = Distribution(**law)
    assert mean_of(quantity, SERVICE) == pytest.approx(mean, rel=2e-4)
    drawn = draw(quantity, SERVICE, 50_000, np.random.default_rng(0))
    expected = np.quantile(drawn, [0.125, 0.375, 0.625, 0.875])
    assert centiles_of(quantity, SERVICE, 4) == pytest.approx(expected, rel=0.04)


def test_a_number_is_its_own_mean_and_every_centile():
    assert mean_of(5, SERVICE) == 5 and centiles_of(5, SERVICE, 3).tolist() == [5, 5, 5]


@pytest.mark.parametrize(
    ("service", "cause"),
    [
        (0, "its mean of 0 s is under 0.2 s"),
        ({"exponential": 0.1}, "its mean of 0.1 s is under 0.2 s"),
        (5000, "5000 lies outside 0 to 3,600 s"),
        ({"lognormal": [10, 3]}, "lognormal takes the mean and sd of the logarithm"),
        ({"lognormal": [5, 2]}, "6% of its values lie above 0 to 3,600 s; lognormal takes"),
        ({"exponential": 2000}, "17% of its values lie above 0 to 3,600 s; give a max"),
    ],
)
def test_a_service_outside_its_range_is_refused(service, cause):
    with pytest.raises(InputError, match=f'hall.toml: door "door-1": service: .*{cause}'):
        served(service)


def test_the_shortest_service_and_a_bounded_long_one_pass():
    assert served({"exponential": 0.2}) and served({"exponential": 2000, "max": 3600})


def test_a_stay_typed_as_a_lognormal_in_seconds_is_refused():
    bar = {"name": "bar", "shape": box(1, 1, 3, 3).wkt, "stay": {"lognormal": [10, 3]}}
    with pytest.raises(InputError, match=r'place "bar": stay: .* of the logarithm'):
        people_of({"count": 1}, places=[bar])
