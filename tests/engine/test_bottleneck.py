"""Which opening the report names as the bottleneck, in scenes that are built to have one."""

import pytest
from shapely import box

import gpucrowd
from gpucrowd.results.analysis import answer
from tests.engine.buildings import partition
from tests.engine.events import WALL, checkpoint, escalator, flight, storeys, upstairs
from tests.engine.scenes import at, plan, room, run


def figures_of(document, backend="cpu", **options):
    return gpucrowd.report(run(document, backend, **options))


def opening(figures, name):
    return next(each for each in figures["openings"] if each["name"] == name)


@pytest.mark.parametrize("preset", ["measured", "design"])
@pytest.mark.parametrize("drawn", [True, False], ids=["doors", "gaps"])
@pytest.mark.parametrize("widths", [(1.6, 0.8, 1.6), (0.8, 1.3, 1.6), (1.1, 1.6, 0.8)])
def test_the_bottleneck_of_openings_in_a_row_is_the_narrowest(widths, drawn, preset):
    places = dict(zip((12, 15, 18), widths, strict=True))
    walls = [partition(x, 6, [(3 - width / 2, width)], 0.2) for x, width in places.items()]
    doors = [{"shape": [(x + 0.1, 3 - w / 2), (x + 0.1, 3 + w / 2)]} for x, w in places.items()]
    crowd = {"count": 180, "area": box(0, 0, 11.5, 6)}
    tables = {"doors": doors * drawn, "crowds": [crowd], "model": {"preset": preset}}
    document = plan(box(0, 0, 22, 6), [(22, 0), (22, 6)], obstacles=walls, **tables)
    found = figures_of(document, max_time=600)["bottleneck"]
    assert found["kind"] == ("door" if drawn else "gap")
    assert (found["x"], found["y"]) == pytest.approx(
        (min(places, key=places.get) + 0.1, 3), abs=0.2
    )
    assert (found["width"], found["count"]) == pytest.approx((0.8, 180), rel=0.02)


def test_a_gaps_peak_flow_is_that_of_a_door_in_its_place(backend):
    document = checkpoint({}, crowds=[{"count": 90, "area": box(0, 0, 7.5, 6)}])
    door = figures_of(document, backend)["bottleneck"]
    gap = figures_of(document | {"doors": []}, backend)["bottleneck"]
    assert (gap["kind"], gap["count"]) == ("gap", 90) and gap["x"] == pytest.approx(WALL, abs=0.11)
    assert gap["peak_flow"] == pytest.approx(door["peak_flow"], rel=0.12)


@pytest.mark.parametrize("preset", ["measured", "design"])
def test_a_door_that_waits_for_a_stair_is_not_the_bottleneck(preset):
    door = {"name": "lobby", "level": "L1", "shape": [(3, 2.4), (3, 3.8)]}
    crowd = upstairs({"count": 150, "area": box(-9, 0, 2.5, 6)})
    document = storeys(stairs=[flight(width=0.9)], doors=[door], crowds=[crowd])
    floor = box(-9, 0, 5, 6) - partition(2.9, 6, [(2.4, 1.4)], 0.2)
    document["levels"][1]["walkable"] = floor
    figures = figures_of(document | {"model": {"preset": preset}}, max_time=600)
    assert opening(figures, "lobby")["queue_time"] > 0.5 * figures["evacuation_time"]
    assert figures["bottleneck"]["name"] == "steps"


def test_a_thin_crowd_has_no_bottleneck():
    assert figures_of(room(20, 20, 2, crowds=[{"count": 20}]))["bottleneck"] is None


NARROW = {"name": "out", "shape": [(14, 2.6), (14, 3.4)]}


def test_a_queue_that_is_long_over_is_not_the_bottleneck():
    exits = [
        {"name": name, "shape": [(x, 2.6), (x, 3.4)]} for name, x in (("early", 0), ("late", 30))
    ]
    crowds = [
        {"count": 150, "area": box(0, 0, 14, 6), "exit": "early"},
        {"count": 70, "area": box(22, 0, 30, 6), "exit": "late", "delay": 100},
    ]
    figures = figures_of(plan(box(0, 0, 30, 6), *exits, crowds=crowds))
    assert opening(figures, "early")["use"] > opening(figures, "late")["use"]
    assert (figures["bottleneck"]["name"], figures["most_waiting"]["name"]) == ("late", "early")
    assert "long before" not in answer.bottleneck(figures)[1]


def test_the_report_says_if_the_last_person_leaves_long_after_the_queue():
    crowds = [{"count": 70, "area": box(2, 0, 8, 6)}, at((1, 1), first_id=100, delay=100)]
    assert "long before" in answer.bottleneck(figures_of(room(8, 6, 0.8, crowds=crowds)))[1]


def test_a_door_that_opens_late_is_the_bottleneck_rather_than_the_exit_beyond():
    crowds = [{"count": 90, "area": box(0, 0, 7.5, 6)}]
    figures = figures_of(checkpoint({"opens_at": 50}, exit=NARROW, crowds=crowds))
    assert figures["bottleneck"]["name"] == "a"
    assert "opens only at 50 s" in answer.bottleneck(figures)[1]


@pytest.mark.parametrize(("factor", "width", "name"), [(0.1, 3, "mud"), (0.6, 0.8, "out")])
def test_a_slow_zone_is_the_bottleneck_unless_the_exit_passes_less(backend, factor, width, name):
    zone = {"name": "mud", "shape": box(10, 0, 12, 3), "speed_factor": factor}
    crowds = [{"count": 60, "area": box(0, 0, 9.5, 3)}]
    figures = figures_of(
        room(14, 3, width, exit={"name": "out"}, zones=[zone], crowds=crowds), backend
    )
    assert figures["bottleneck"]["name"] == name
    assert f"“{name}”" in answer.bottleneck(figures)[0]


def test_a_metered_door_on_a_flight_has_the_queue_before_it():
    door = {"name": "meter", "level": "steps", "shape": [(8, 0), (8, 1.2)], "max_flow": 0.4}
    crowds = [upstairs({"count": 30, "area": box(0, 0, 4.5, 6)})]
    figures = figures_of(storeys(stairs=[flight()], doors=[door], crowds=crowds))
    assert figures["bottleneck"]["name"] == "meter"


def test_a_stopped_escalator_has_the_capacity_and_the_scale_of_a_stair(backend):
    crowds = [upstairs({"count": 20, "area": box(0, 0, 4.5, 6)})]
    running, stopped = (
        figures_of(storeys(escalators=[escalator("down", **keys)], crowds=crowds), backend)
        for keys in ({}, {"stops_at": 0})
    )
    # The SFPE's flow on stairs is 1.01 people/(m·s), over the width less 0.3 m.
    assert opening(stopped, "belt")["capacity"] == pytest.approx(1.01 * 0.7)
    assert opening(running, "belt")["capacity"] > 1
    assert running["levels_of_service"]["stairs"]["seconds"] == 0
    assert stopped["levels_of_service"]["stairs"]["seconds"] > 20 * 5


def test_of_two_full_openings_in_a_row_the_bottleneck_is_the_one_whose_queue_lasts_to_the_end():
    exits = [{"name": "out", "level": "L0", "shape": [(14, 2.55), (14, 3.45)]}]
    crowds = [upstairs({"count": 100, "area": box(0, 0, 4.8, 6)}), {"level": "L0", "count": 35}]
    document = storeys(escalators=[escalator("down", stops_at=0)], crowds=crowds, exits=exits)
    figures = figures_of(document | {"model": {"preset": "design"}})
    assert opening(figures, "out")["queue_time"] > 0.4 * figures["evacuation_time"]
    assert figures["bottleneck"]["name"] == "belt"


def test_a_wide_exit_behind_a_narrow_doorway_is_busy_while_it_has_a_queue():
    wall = partition(12, 10, [(4.6, 0.8)], 0.2)
    crowds = [{"count": 100, "area": box(0, 0, 11, 10)}]
    document = plan(box(0, 0, 12.4, 10), [(12.4, 0), (12.4, 10)], obstacles=[wall], crowds=crowds)
    assert figures_of(document)["bottleneck"]["use"] > 0.8


def test_a_run_that_stalls_behind_a_shut_door_blames_no_other_opening():
    crowds = [{"count": 90, "area": box(0, 0, 7.5, 6)}]
    figures = figures_of(checkpoint({"closes_at": 20}, exit=NARROW, crowds=crowds))
    assert (figures["status"], figures["bottleneck"]) == ("stalled", None)
    assert "stalled" in answer.bottleneck(figures)[1]
