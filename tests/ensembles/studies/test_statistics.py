import numpy as np
import pytest
from scipy import stats

from gpucrowd.ensembles.studies.statistics import RUNS_FOR_RANKS, centile, mean

INF = np.inf


def test_the_mean_has_students_interval():
    values = np.random.default_rng(1).normal(100, 10, 7)
    expected = stats.ttest_1samp(values, 0).confidence_interval()
    assert mean(values) == pytest.approx((values.mean(), *expected))
    assert mean(values[:1]) == (values[0], -INF, INF)


@pytest.mark.parametrize("n", [RUNS_FOR_RANKS, 100, 137, 500])
def test_the_centile_has_the_interval_of_the_quantile_test(n):
    values = np.random.default_rng(n).exponential(size=n)
    expected = stats.quantile_test(values, p=0.95).confidence_interval()
    value = np.quantile(values, 0.95, method="inverted_cdf")
    assert centile(values, values) == (value, *expected)


@pytest.mark.parametrize("n", [5, 20, 50, 100])
@pytest.mark.parametrize("law", [stats.norm(100, 5), stats.lognorm(0.3), stats.gumbel_r(100, 5)])
def test_the_interval_holds_the_true_centile_as_often_as_it_claims(n, law):
    samples = law.rvs((1500, n), random_state=n + 1)
    _, low, high = np.array([centile(each, each) for each in samples]).T
    true = law.ppf(0.95)
    assert (true < low).mean() < 0.035 and (true > high).mean() < 0.035
    assert np.median(high - low) < 30 * law.std() / n**0.5


def test_unfinished_runs_count_as_the_slowest():
    least = np.arange(1.0, 201)
    for unfinished, expected in [(3, (190, 184, 197)), (4, (190, 184, INF)), (11, (INF, 184, INF))]:
        most = np.where(least > 200 - unfinished, INF, least)
        assert centile(least, most) == expected
        assert mean(most).value == INF


def test_a_handful_of_runs_gives_no_upper_bound():
    assert centile(*[np.array([3.0, 1, 2])] * 2) == (3, 2, INF)
