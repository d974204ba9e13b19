"""When a source's people come, and what the alarm does to everyone's times."""

import numpy as np
import pytest
from scipy import stats
from shapely import box

from gpucrowd.errors import InputError
from gpucrowd.people import populate
from gpucrowd.settings import with_settings
from tests.people.scenes import scene_of

GATE = {"area": box(1, 1, 5, 5).wkt}
BAR = [{"name": "bar", "shape": box(15, 15, 18, 18).wkt}]


def source(**keys):
    return scene_of(sources=[GATE | keys])


def arrivals(seed=1, **keys):
    return populate(source(**keys), seed).arrival


def test_a_table_of_rates_holds_from_each_time_on():
    rows = [[10, 0.5], [14, 0], [20, 2], [21.5, 0]]
    assert arrivals(rate=rows, starts_at=100).tolist() == [110, 112, 120, 120.5, 121]
    assert arrivals(rate=[[0, 1], [2, 0.25]], count=4).tolist() == [0, 1, 2, 6]


def test_batches_come_at_once_or_at_the_rate_and_may_overlap():
    trains = [[0, 3], [30, 0], [60, 2]]
    assert arrivals(timetable=trains, starts_at=5).tolist() == [5, 5, 5, 65, 65]
    assert arrivals(timetable=trains, rate=2).tolist() == [0, 0.5, 1, 60, 60.5]
    assert arrivals(timetable=[[0, 3], [0.5, 2]], rate=1).tolist() == [0, 0.5, 1, 1.5, 2]


@pytest.mark.parametrize(
    ("keys", "count", "peak"),
    [
        ({"rate": 1.5, "count": 7}, 7, 1.5),
        ({"rate": [[0, 1], [10, 3], [20, 0]]}, 40, 3),
        ({"rate": [[0, 13.89], [3600, 0]], "count": 50_000}, 50_000, 13.89),
        ({"timetable": [[0, 30], [60, 50]]}, 80, 50),
        ({"timetable": [[0, 30], [15, 50]], "rate": 2}, 80, 2),
        ({"timetable": [[0, 30], [14, 50]], "rate": 2, "count": 80}, 80, 4),
        ({"timetable": [[0, 0]], "rate": 2}, 0, 2),
    ],
)
def test_the_rows_give_the_count_and_the_peak_rate(keys, count, peak):
    spec = source(**keys).sources[0].spec
    assert (spec.count, spec.peak_rate) == (count, peak) and type(spec.count) is int


def test_an_override_of_the_rows_gives_another_count():
    scene = source(name="train", levels="ground", timetable=[[0, 30]])
    variant = scene.replace({"sources.train ground.timetable": [[0, 5], [9, 6]]})
    assert len(populate(variant, 0)) == 11


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"count": 5}, 'the key "rate" is missing'),
        ({"rate": 1}, 'the key "count" is missing$'),
        ({"rate": [[0, 1]]}, "or end the rows of rate with a rate of 0"),
        ({"rate": [[0, 1], [60, 0]], "count": 61}, "count is 61, but its rate brings 60"),
        ({"timetable": [[0, 4]], "count": 5}, "count is 5, but its timetable brings 4"),
        ({"timetable": [[60, 4], [0, 4]]}, "0 s follows 60 s"),
        ({"timetable": [[0, 4.5]]}, "must be a whole number"),
        ({"timetable": [[0, 4_000_000], [1, 4_000_000]]}, "the limit is 5,000,000"),
        ({"timetable": []}, "at least 1 item"),
        ({"rate": [[0, 0]], "count": 1}, "one rate must be above 0"),
        ({"rate": [[0, -1], [5, 1]], "count": 1}, "greater than or equal to 0"),
        ({"rate": [[0, 1], [9, 0]], "timetable": [[0, 9]]}, "rate is one number"),
        ({"timetable": [[0, 9]], "arrivals": "random"}, "random arrivals need a rate"),
        ({"rate": [[0, 1e-9]], "count": 2}, "until its last person comes"),
    ],
)
def test_a_source_that_contradicts_itself_is_refused(keys, cause):
    with pytest.raises(InputError, match=rf"hall.toml: sources\[0\].*{cause}"):
        arrivals(**keys)


def test_random_arrivals_at_one_rate_have_exponential_gaps():
    times = arrivals(rate=0.5, count=4000, arrivals="random")
    assert stats.kstest(np.diff(times, prepend=0), stats.expon(scale=2).cdf).pvalue > 0.01
    assert (times != arrivals(2, rate=0.5, count=4000, arrivals="random")).all()


def test_random_parties_keep_the_rate_of_people():
    times = arrivals(rate=2, count=10_000, arrivals="random", in_groups=0.8, group_size=4)
    assert times[-1] == pytest.approx(5000, rel=0.05)


def test_random_arrivals_follow_a_table_of_rates():
    times = arrivals(rate=[[0, 10], [100, 0], [200, 30], [300, 0]], arrivals="random")
    assert len(times) == 4000
    law = [0, 100, 200, 300], [0, 0.25, 0.25, 1]
    assert stats.kstest(times, lambda t: np.interp(t, *law)).pvalue > 0.01


@pytest.mark.parametrize("seed", range(30))
def test_arrivals_rise_and_companions_come_together(seed):
    random = np.random.default_rng(seed)
    times = np.cumsum(random.uniform(1, 30, 6)).tolist()
    counts = random.integers(0, 40, 6).tolist()
    rates = [1.0, *(random.uniform(0, 3, 4) * random.integers(0, 2, 4)).tolist(), 0.0]
    pace = {"arrivals": ["even", "random"][seed // 3 % 2]}
    keys = [
        {"timetable": list(zip(times, counts, strict=True))},
        {"timetable": list(zip(times, counts, strict=True)), "rate": 1.5} | pace,
        {"rate": list(zip(times, rates, strict=True))} | pace,
    ][seed % 3]
    scene = source(in_groups=random.uniform(0.2, 1), **keys)
    people = populate(scene, seed)
    assert len(people) == scene.sources[0].spec.count
    assert (np.diff(people.arrival) >= 0).all() and (np.diff(people.group) >= 0).all()
    ties = people.relations
    assert (people.arrival[ties.a] == people.arrival[ties.b]).all()
    assert (people.group[ties.a] == people.group[ties.b]).all()
    assert (np.diff(people.arrival)[np.diff(people.group) == 0] == 0).all()
    if seed % 3 == 0:
        assert [(people.arrival == np.float32(t)).sum() for t in times] == counts
    if seed % 3 == 2:
        rows = np.searchsorted(np.float32(times), people.arrival, side="right") - 1
        assert np.array(rates)[rows].all()


def test_small_batches_keep_the_share_of_companions():
    people = populate(source(timetable=[[t, 3] for t in range(200)], in_groups=0.3), 1)
    assert (np.bincount(people.group)[people.group] > 1).mean() == pytest.approx(0.3, abs=0.01)


def alarmed(**simulation):
    """Seven people with a delay of 20 s each.

    One stands, one is on a journey, one is in a phase that starts at 7 s, and four come from a
    source at 0, 50, 100 and 150 s.
    """
    return scene_of(
        {"count": 1, "delay": 20},
        {"count": 1, "delay": 20, "journey": ["bar"]},
        {"name": "staff", "count": 1, "delay": 20},
        sources=[GATE | {"count": 4, "rate": 0.02, "delay": 20, "journey": ["bar"]}],
        places=BAR,
        phases={"last": {"crowds": "staff", "starts_at": 7}},
        simulation=simulation,
    )


def test_without_an_alarm_a_delay_is_the_time_to_set_off():
    people = populate(alarmed(), 0)
    assert people.delay.tolist() == [20, 20, 27, 20, 70, 120, 170]
    assert np.isinf(people.response).all()


def test_with_an_alarm_a_delay_is_the_time_to_respond():
    scene = alarmed(alarm_at=100)
    people = populate(scene, 0)
    assert people.response.tolist() == [120, 120, 127, 120, 120, 100, 150]
    assert people.delay.tolist() == [120, 0, 127, 0, 50, 100, 150]
    assert any("2 of its 4 people still come" in notice for notice in scene.notices)
    assert not any("still come" in notice for notice in alarmed(alarm_at=151).notices)


@pytest.mark.parametrize("alarm", [0, 5, 12, 20.5, 40])
@pytest.mark.parametrize(
    "keys",
    [
        {"rate": [[0, 1], [10, 0], [15, 2], [20, 0]]},
        {"timetable": [[0, 9], [7, 4], [15, 6]]},
        {"timetable": [[0, 9], [7, 4], [15, 6]], "rate": 0.5},
    ],
)
def test_the_notice_counts_those_who_come_after_the_alarm(keys, alarm):
    scene = source(starts_at=5, **keys).replace({"simulation.alarm_at": alarm})
    late = (populate(scene, 0).arrival >= alarm).sum()
    assert [f": {late} of its" in notice for notice in scene.notices] == [True] * bool(late)


def test_max_time_follows_the_alarm_unless_it_is_stated():
    scene = alarmed(alarm_at=5000)
    assert scene.simulation.max_time == 8600
    assert scene.replace({"simulation.alarm_at": 10}).simulation.max_time == 3610
    assert alarmed(alarm_at=10, max_time=50).simulation.max_time == 50
    with pytest.raises(InputError, match="simulation: alarm_at is 50 s, but the run ends at"):
        alarmed(alarm_at=50, max_time=50)


def test_an_option_that_ends_the_run_before_the_alarm_gets_a_notice():
    scene = alarmed(alarm_at=5000)
    same = with_settings(scene, seed=3)
    assert (same.simulation.alarm_at, same.simulation.max_time) == (5000, 8600)
    short = with_settings(with_settings(scene, max_time=60), seed=3)
    assert len(short.notices) == len(scene.notices) + 1 and "before the alarm" in short.notices[-1]
    assert with_settings(short, max_time=6000).notices == scene.notices
