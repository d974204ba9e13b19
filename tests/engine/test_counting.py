"""The report's figures for levels, doors, stairs and groups, against those found from a track."""

import numpy as np
import pytest
from shapely import box

import gpucrowd
from gpucrowd.results.analysis.openings import passage_times
from tests.engine.buildings import cluttered, partition, with_stairs
from tests.engine.events import (
    checkpoint,
    escalator,
    everything,
    first_time,
    flight,
    last_time,
    lift,
    place,
    storeys,
    upstairs,
)
from tests.engine.scenes import at, follow, plan, room, run
from tests.results.analysis.pages import Page

STEP = 0.125  # s, the default dt
WEST_END = box(0, 0, 4.5, 6)


def figures_of(document, backend="cpu", **options):
    return gpucrowd.report(run(document, backend, **options))


def opening(figures, name):
    [found] = [each for each in figures["openings"] if each["name"] == name]
    return found


def tower(counts, preset="design"):
    """A storey for each count of people, with one stair outside the west wall."""
    levels = [{"walkable": box(0, 0, 10, 7)} for _ in counts]
    crowds = [{"level": str(k), "count": count} for k, count in enumerate(counts) if count]
    exits = [{"name": "front", "level": "0", "shape": [(6, 0), (9, 0)]}]
    building = with_stairs(levels, [(0, 3, 1.2, -1)])
    return building | {"crowds": crowds, "exits": exits, "model": {"preset": preset}}


def test_a_level_is_clear_when_the_last_who_started_there_has_left_it(backend):
    track = follow(tower([5, 8, 20]), backend)
    levels = gpucrowd.report(track.result)["levels"]
    for name, count in zip("012", [5, 8, 20], strict=True):
        left = last_time(track, track.level == name) + STEP
        assert levels[name]["started"] == count
        assert levels[name]["cleared_at"] == pytest.approx(left[track.level[0] == name].max())
        assert levels[name]["last_left_at"] == pytest.approx(np.nanmax(left))
    assert levels["1"]["cleared_at"] < levels["1"]["last_left_at"]


def test_a_level_with_someone_still_on_it_is_not_clear(backend):
    crowds = [at((8, 3)) | {"level": "L0"}, upstairs(at((2, 1), (2, 4), first_id=2, delay=[0, 99]))]
    levels = figures_of(storeys(stairs=[flight()], crowds=crowds), backend, max_time=30)["levels"]
    assert 3 < levels["L0"]["cleared_at"] < 9
    assert [levels["L1"][key] for key in ("cleared_at", "safe_at")] == [None, None]
    assert levels["L0"]["last_left_at"] is None


def test_a_level_with_someone_in_its_refuge_is_safe_but_never_clear(backend):
    crowds = [upstairs(at((2, 1))), upstairs(at((2, 4), first_id=2)) | {"profile": "wheelchair"}]
    refuges = [{"level": "L1", "shape": box(11, 3, 13, 5)}]
    result = run(storeys(stairs=[flight()], crowds=crowds, refuges=refuges), backend)
    level = gpucrowd.report(result)["levels"]["L1"]
    assert (result.status, level["cleared_at"]) == ("finished", None)
    assert level["safe_at"] == pytest.approx(result.shelter_time[1], abs=1e-3)


def test_a_level_that_is_left_by_lift_is_clear_at_the_last_boarding(backend):
    track = follow(storeys(lifts=[lift()], crowds=[upstairs({"count": 6})]), backend)
    figures = gpucrowd.report(track.result)
    expected = last_time(track, track.level == "L1").max()
    assert figures["levels"]["L1"]["cleared_at"] == pytest.approx(expected, abs=STEP)
    assert [figures["bottleneck"][key] for key in ("name", "level", "count")] == ["car", "L1", 6]


def test_a_door_counts_as_a_line_across_it_does(backend):
    document = checkpoint({}, {}, crowds=[{"count": 70, "area": box(0, 0, 7, 6)}])
    document["lines"] = document["doors"]
    figures = figures_of(document, backend)
    assert figures["door_flows"].keys() == {"a", "b"}
    for name, door in figures["door_flows"].items():
        line = figures["line_flows"][name]
        assert door["count"] == line["count"] > 20
        assert door == pytest.approx(line, abs=STEP)


def test_a_door_counts_those_who_come_back_through_it_again(backend):
    crowd = {"count": 12, "area": box(9, 0, 13, 6), "journey": ["bar"]}
    document = checkpoint({}, places=[place("bar", box(1, 1, 5, 5), 3)], crowds=[crowd])
    assert figures_of(document, backend)["door_flows"]["a"]["count"] == 24


def test_stairs_and_escalators_count_those_who_step_off_their_far_end(backend):
    crowd = upstairs({"count": 40, "area": WEST_END})
    document = storeys(stairs=[flight()], escalators=[escalator("down")], crowds=[crowd])
    track = follow(document, backend)
    flows, down = (
        gpucrowd.report(track.result)["stair_flows"],
        first_time(track, track.level == "L0"),
    )
    by_belt = track.y[(track.level == "L0").argmax(axis=0), range(40)] > 3
    for name, own in {"steps": down[~by_belt], "belt": down[by_belt]}.items():
        assert len(own) > 5
        np.testing.assert_allclose(passage_times(track.result)["stair"][name], np.sort(own))
        assert [flows[name][key] for key in ("count", "first", "last")] == [
            len(own),
            min(own),
            max(own),
        ]


def test_the_flow_of_thousands_through_a_door_is_that_of_their_own_times():
    shape = [(30, 12), (30, 18)]
    document = plan(
        box(0, 0, 36, 30), [(36, 0), (36, 30)], obstacles=[partition(29.9, 30, [(12, 6)], 0.2)]
    )
    document |= {key: [{"name": "a", "shape": shape}] for key in ("doors", "lines")}
    figures = figures_of(document | {"crowds": [{"count": 1500, "area": box(0, 0, 29, 30)}]})
    assert figures["door_flows"]["a"]["count"] == 1500
    assert figures["door_flows"]["a"] == pytest.approx(
        figures["line_flows"]["a"], rel=0.003, abs=STEP
    )


@pytest.mark.parametrize("seed", [0, 1, 3, 4, 5])
def test_everyone_upstairs_is_counted_once_on_their_way_down(seed):
    result = run(cluttered(seed), max_time=900)
    figures = gpucrowd.report(result)
    upper = sum(level["started"] for name, level in figures["levels"].items() if name != "0")
    # The flights that end on the ground are named "1 ... b": see `buildings.side_stair`.
    lowest = [f for name, f in figures["stair_flows"].items() if name[0] + name[-1] == "1b"]
    exits = [each for each in figures["openings"] if each["kind"] == "exit"]
    assert result.status == "finished"
    assert sum(each["count"] for each in lowest) == upper
    assert [each["count"] for each in exits] == list(figures["exits"].values())
    assert figures["levels"]["0"]["last_left_at"] == figures["evacuation_time"]


def test_the_queue_at_an_exit_is_those_who_are_held_up_before_it(backend):
    crowd = {"count": 50, "speed": 1.3}
    track = follow(room(6, 5, 0.8, exit={"name": "a"}, crowds=[crowd]), backend, every=4)
    found, waiting = (
        opening(gpucrowd.report(track.result), "a"),
        (track.speed[1:] < 0.3).sum(axis=1),
    )
    assert found["longest_queue"] == waiting.max() > 20
    assert found["longest_queue_at"] == track.time[1 + waiting.argmax()]
    assert found["queue_time"] == pytest.approx(0.5 * (waiting > 0).sum(), abs=0.5)
    assert found["waiting"] == pytest.approx(0.5 * waiting.sum(), rel=0.01)


def test_the_use_of_a_metered_exit_is_its_count_over_what_it_could_pass(backend):
    exit, late = {"name": "a", "max_flow": 0.5}, at((4, 2), first_id=100, delay=98)
    figures = figures_of(
        room(6, 5, exit=exit, crowds=[{"count": 24, "area": box(0, 3, 6, 5)}, late]), backend
    )
    found = opening(figures, "a")
    assert (found["capacity"], found["count"], found["share"]) == (0.5, 25, 1)
    assert found["use"] == pytest.approx(50 / figures["evacuation_time"], abs=1e-3)
    assert found["peak_flow"] == pytest.approx(0.5, abs=0.04)


def test_the_shares_of_a_merge_are_those_of_the_people_who_come_down(backend):
    track = follow(tower([0, 60, 40]), backend)
    figures = gpucrowd.report(track.result)
    [merge] = figures["merges"]
    passed = first_time(track, track.level == "1 0 3.0")  # the landing below storey 1
    meanwhile = (passed >= merge["start"]) & (passed <= merge["end"])
    expected = [(meanwhile & (track.level[0] == name)).sum() for name in "12"]
    assert (merge["name"], merge["level"]) == ("1 0 3.0 a", "1")
    assert [merge["from_level"], merge["from_stairs"]] == expected and min(expected) > 4
    assert merge["level_share"] == pytest.approx(expected[0] / sum(expected), abs=1e-4)
    assert opening(figures, "front")["origins"] == {"1": 60, "2": 40}


def test_with_an_alarm_the_openings_are_those_of_the_evacuation(backend):
    crowd = {"count": 12, "area": box(9, 0, 13, 6), "journey": ["bar"]}
    places = [place("bar", box(1, 1, 5, 5), 500)]
    document = checkpoint({}, places=places, crowds=[crowd], simulation={"alarm_at": 40})
    figures = figures_of(document, backend)
    assert (figures["door_flows"]["a"]["count"], opening(figures, "a")["count"]) == (24, 12)
    assert figures["door_flows"]["a"]["first"] < 40 < opening(figures, "a")["first"]


def test_companions_who_are_ready_early_are_held_back_by_the_last(backend):
    family = at((1, 1), (1, 2), (1, 3), group="a", delay=[2, 5, 11])
    pair = at((3, 1), (3, 2), first_id=4, group="b")
    figures = figures_of(room(8, 5, 2, crowds=[family, pair, at((5, 4), first_id=6)]), backend)
    expected = {"groups": 2, "people": 5, "together": 2, "same_exit": 2, "unfinished": 0}
    expected |= {"held_back": 2, "mean_held_back": 7.5, "longest_held_back": 9}
    assert {key: figures["companions"][key] for key in expected} == expected


def test_a_group_that_leaves_far_apart_did_not_stay_together(backend):
    group = at((1, 2), (1, 3), group="a", speed=[0.5, 1.5])
    apart, bonded = (
        figures_of(room(30, 5, 2, crowds=[group], model=model), backend)["companions"]
        for model in ({"vision": 0, "belonging": 0}, {})
    )
    assert (apart["together"], apart["same_exit"], bonded["together"]) == (0, 1, 1)


def test_a_run_that_is_resumed_has_the_figures_of_one_that_never_stopped(tmp_path):
    scene = gpucrowd.build_scene(everything())
    whole = gpucrowd.Simulation(scene, backend="cpu").run()
    gpucrowd.Simulation(scene, backend="cpu").run(tmp_path / "run.h5", max_time=17)
    gpucrowd.resume(tmp_path / "run.h5", scene)
    assert gpucrowd.report(tmp_path / "run.h5") == gpucrowd.report(whole)
    assert gpucrowd.report(whole)["door_flows"]["check"]["count"] > 0


def test_people_who_start_on_a_flight_are_counted_like_any_others(backend):
    on_the_steps = at((6, 0.6), (7.5, 0.6), (9, 0.6)) | {"level": "steps"}
    crowds = [on_the_steps, upstairs(at((2, 1), (2, 3), first_id=4))]
    track = follow(storeys(stairs=[flight()], crowds=crowds), backend)
    figures = gpucrowd.report(track.result)
    assert [(each["count"], each["origins"]) for each in figures["openings"]] == [
        (5, {"L1": 5})
    ] * 2
    assert figures["stair_flows"]["steps"]["count"] == 5
    down = first_time(track, track.level == "L0")
    assert figures["levels"]["steps"]["cleared_at"] == down[:3].max()
    assert figures["levels"]["steps"]["last_left_at"] == down.max()


def test_with_an_alarm_a_level_is_cleared_of_those_who_are_there_by_then(backend, tmp_path):
    crowd = {"level": "L0", "count": 9, "area": box(11, 0, 13, 6), "journey": ["bar"]}
    early = at((12, 5.7), first_id=100) | {"level": "L0", "journey": ["sign"]}
    places = [
        place("bar", box(1, 2, 4, 5), 500, level="L1"),
        place("sign", box(11, 3, 13, 5), level="L0"),
    ]
    document = storeys(stairs=[flight()], places=places, crowds=[crowd, early])
    track = follow(document | {"simulation": {"alarm_at": 50}}, backend)
    levels = gpucrowd.report(track.result, tmp_path / "report.html")["levels"]
    expected = np.nanmax(last_time(track, track.level == "L1")) + STEP - 50
    assert [levels["L1"][key] for key in ("started", "cleared_at", "at_alarm")] == [0, None, 9]
    assert levels["L1"]["cleared_from_alarm"] == pytest.approx(expected)
    assert (levels["L0"]["at_alarm"], levels["L0"]["cleared_from_alarm"]) == (0, None)
    assert f"L1 9 {expected:.1f}" in " ".join(Page(tmp_path / "report.html").text.split())
