"""Ways that stay idle beside a queue, as `check` foresees them and as a report finds them."""

import dataclasses
import json

import numpy as np
import pytest

import gpucrowd
from gpucrowd.forecast.assignment import Forecaster
from gpucrowd.forecast.openings import find_openings
from gpucrowd.navigation import Navigation
from gpucrowd.people import populate
from tests.cli.commands import call
from tests.forecast.buildings import two_doors, two_exits, two_stairs
from tests.results.analysis.pages import NASTY, Page

SHUT = {"closes_at": 0}


@pytest.mark.parametrize(
    ("build", "keys", "named", "remedy"),
    [
        (two_doors, {"route": "shortest"}, "3.00 m opening at (12.50, 15.", 'route = "quickest"'),
        (two_doors, {"doors": [{}], "avoid": "wide"}, 'door "wide"', "`avoid`"),
        (two_doors, {"doors": [SHUT]}, 'door "wide"', "closes_at"),
        (two_stairs, {"route": "shortest"}, 'stair "east"', 'route = "quickest"'),
        (two_stairs, {"avoid": "east"}, 'stair "east"', "`avoid`"),
        (two_exits, {}, 'exit "far"', 'exit = "quickest"'),
        (two_exits, {"exit": "near"}, 'exit "far"', 'exit = "quickest"'),
        (two_exits, {"exit": "quickest", "far": {"opens_at": 600}}, 'exit "far"', "opens_at"),
    ],
)
def test_the_idle_way_is_named_with_its_remedy(build, keys, named, remedy):
    (finding,) = gpucrowd.check(build(**keys)).findings
    assert (finding.severity, finding.kind) == ("warning", "unused")
    assert named in finding.message.partition(", while")[0]
    advice = finding.message.partition("If they should use it")[2]
    assert remedy in advice and ", and " not in advice


def test_an_exit_that_opens_once_the_crowd_has_walked_to_another_is_named():
    (finding,) = gpucrowd.check(two_exits(far={"opens_at": 15}, count=400, area=None)).findings
    assert 'the exit "far"' in finding.message and "opens_at" in finding.message


def test_both_settings_are_named_where_one_change_is_not_enough():
    (finding,) = gpucrowd.check(two_exits(far=SHUT)).findings
    assert "shut by its schedule, and they keep to the nearest exit" in finding.message


@pytest.mark.parametrize(
    ("build", "keys"),
    [
        (two_doors, {}),
        (two_stairs, {}),
        (two_exits, {"exit": "quickest"}),
        (two_exits, {"exit": "quickest", "far": {"opens_at": 20}}),
        (two_exits, {"count": 30}),  # the queue is short
        (two_exits, {"delay": {"uniform": [0, 600]}}),  # they come one by one
        (two_exits, {"length": 200}),  # the walk takes as long as the queue
        (two_exits, {"far": {"max_flow": 0.1}}),
    ],
)
def test_nothing_is_reported_where_the_way_is_used_or_would_not_help(build, keys):
    assert not gpucrowd.check(build(**keys)).findings


@pytest.mark.parametrize("count", [200, 3000])
def test_the_forecast_serves_a_queue_at_the_capacity_of_its_exit(count):
    """The larger crowd is sampled, and outlasts the periods that are first tried."""
    scene = two_exits(200, count=count, area=None, exit="near").replace({"exits.0.max_flow": 0.5})
    navigation = Navigation(scene)
    forecaster = Forecaster(navigation, find_openings(navigation), populate(scene, 0))
    assert forecaster.forecast(forecaster.rules).time.max() == pytest.approx(2 * count, rel=0.03)


@pytest.fixture(scope="module")
def result():
    return gpucrowd.Simulation(two_stairs(NASTY, avoid=[NASTY]), backend="cpu").run()


def with_outcome(result, **changes):
    return dataclasses.replace(result, outcome=dataclasses.replace(result.outcome, **changes))


def test_the_report_gives_the_counts_and_waits_of_the_run(result, tmp_path):
    (unused,) = gpucrowd.report(result, tmp_path / "r.html")["unused"]
    assert (unused["causes"], unused["level"], unused["x"]) == (["avoid"], "upper", 30)
    text = Page(tmp_path / "r.html").text
    assert (
        f'The stair "{NASTY}" was used by nobody, while people bound for the stair "west"' in text
    )
    waited = float(unused["message"].partition("waited up to ")[2].split()[0])
    assert 30 < waited <= result.waiting_time.max() + 0.5


def test_a_runs_passages_and_waits_overrule_the_forecast(result):
    busy = with_outcome(result, passages=np.full_like(result.outcome.passages, 150))
    calm = with_outcome(result, waiting_time=result.waiting_time.clip(max=10))
    assert not gpucrowd.report(busy)["unused"] and not gpucrowd.report(calm)["unused"]


def test_the_report_of_a_run_with_no_recorded_passages_states_no_count(result):
    (unused,) = gpucrowd.report(with_outcome(result, passages=None))["unused"]
    assert "is on hardly anybody's route" in unused["message"]


def test_the_run_and_report_commands_both_name_an_unused_exit(tmp_path, capsys):
    (tmp_path / "hall.toml").write_text(
        "geometry.walkable = [[0, 0], [30, 0], [30, 10], [0, 10]]\n"
        'exits = [{shape = [[0, 4], [0, 5]]}, {name = "far", shape = [[30, 3], [30, 6]]}]\n'
        "crowds = [{area = [[0, 0], [12, 0], [12, 10], [0, 10]], count = 200}]\n"
    )
    run = tmp_path / "run.h5"
    status, _, err = call(capsys, "run", tmp_path / "hall.toml", "-o", run, "--backend", "cpu")
    assert status == 0 and 'notice: the exit "far" was used by nobody' in err
    _, out, err = call(capsys, "report", run, "--json")
    assert [each["causes"] for each in json.loads(out)["unused"]] == [["nearest"]]
    assert 'warning: The exit "far" was used by nobody' in err


def test_a_study_warns_of_the_variant_that_leaves_a_way_idle(tmp_path):
    variants = {"by habit": {"crowds.0.exit": "nearest"}}
    scene = two_exits(exit="quickest")
    study = gpucrowd.study(scene, tmp_path, runs=1, variants=variants, backend="cpu", workers=1)
    (warning,) = [each for each in study.summary()["warnings"] if "rough estimate" in each]
    assert warning.startswith('by habit: the exit "far" is')
    assert warning in Page(tmp_path / "report.html").text
