"""What the page of a run says, and whether it can be read."""

import dataclasses
import re
import shutil
from pathlib import Path

import numpy as np
import pytest

import gpucrowd
from gpucrowd import drawing
from gpucrowd.resources import shipped
from gpucrowd.results.analysis.assumptions.building import building_tables
from gpucrowd.results.analysis.assumptions.changes import change_table
from gpucrowd.results.analysis.units import area
from tests.browser import chromium
from tests.cli.commands import call
from tests.results.analysis.house import EAST, HOUSE, SCRIPT
from tests.results.analysis.legibility import on_a_phone, on_paper
from tests.results.analysis.pages import Page
from tests.results.recording import venue

ROOM = {
    "geometry": {"walkable": [[0, 0], [5, 0], [5, 4], [0, 4]]},
    "exits": [{"shape": [[5, 1], [5, 3]]}],
    "crowds": [{"count": 3}],
}


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    return tmp_path_factory.mktemp("house")


@pytest.fixture(scope="module")
def result(home):
    return gpucrowd.Simulation(gpucrowd.build_scene(HOUSE), backend="cpu").run(home / "run.h5")


@pytest.fixture(scope="module")
def page(home, result):
    gpucrowd.report(result, home / "report.html")
    return Page(home / "report.html")


def page_of(result, folder):
    gpucrowd.report(result, folder / "other.html")
    return Page(folder / "other.html")


def run_of(scene):
    return gpucrowd.Simulation(gpucrowd.build_scene(scene), backend="cpu").run()


def limits_of(page):
    return page.text.rpartition("Limits of the model")[2].partition("Identification")[0]


def test_the_page_opens_with_the_time_the_verdict_and_the_bottleneck(page, result):
    opening = page.text.partition("One run is one sample")[0]
    for said in (
        f"All 75 people are out after {result.exit_time.max():.1f} s",
        "The last level to be clear of its own people is “upper”",
        "Fail. This run breaks the limit on the longest wait (5.0 s).",
        f"The bottleneck is the door “{SCRIPT}” on “upper”. It is 0.80 m wide. 70 people passed it",
        "There is significant congestion.",
    ):
        assert said in opening
    assert "Bottleneck" in dict(page.pictures)["upper: the bottleneck, and the peak density."]


def test_the_terminal_names_the_bottleneck_and_gives_no_time_for_an_unfinished_run(
    home, result, tmp_path, capsys
):
    assert f"the door “{SCRIPT}” on “upper”" in call(capsys, "report", home / "run.h5")[1]
    scene = gpucrowd.build_scene(ROOM)
    gpucrowd.Simulation(scene, backend="cpu").run(tmp_path / "cut.h5", max_time=0.25)
    out = call(capsys, "report", tmp_path / "cut.h5")[1]
    assert re.search("Evacuation time +none: the run is unfinished", out)


def test_a_level_is_clear_when_its_own_people_have_left_it(page, result):
    levels = page.table("Level", "Clear of them at (s)")
    assert levels["ground"]["Clear of them at (s)"] == f"{result.exit_time[:5].max():.1f}"
    assert levels["ground"]["Last person passes at (s)"] == f"{result.exit_time.max():.1f}"
    assert [each["People who start there"] for each in levels.values()] == ["5", "70"]


def test_the_dimensions_are_those_that_were_typed(page):
    exits = page.table("Exit", "Clear width (m)")
    assert [(each["Clear width (m)"], each["When"]) for each in exits.values()] == [
        ("3.00", "always open"),
        ("1.25", "shut"),
    ]
    assert page.table("Door", "Clear width (m)")[SCRIPT]["Clear width (m)"] == "0.80"
    [stair] = page.table("Stair", "Rise (m)").values()
    assert list(stair.values())[1:] == ["ground", "upper", "2.50", "2.00", "4.00", "27"]


def test_an_escalator_is_given_with_its_way_and_its_speed():
    plan = gpucrowd.load_scene(shipped("scenes") / "station.toml").plan
    [made] = [each for each in building_tables(plan) if each.headings[0] == "Escalator"]
    assert made.rows[0][-1].text == "up at 0.5 m/s; it never stops"


def test_the_stated_radii_hold_everyone_who_was_drawn(page, result):
    low, high = map(
        float, re.findall(r"[\d.]+", page.table("Profile")["adult"]["Radius of the body"])
    )
    radii = result.setup.people.radius
    assert (radii.min(), radii.max()) == pytest.approx((low, high), abs=0.003)


def test_nothing_is_given_as_raw_keys(page):
    assert not re.search(r"\w = |\{|\[\[", page.text.partition("Evacuation report on")[2])


@pytest.mark.parametrize(
    ("key", "value", "words"),
    [
        ("crowds.0.delay", {"uniform": [0, 9]}, "uniform from 0 to 9 s"),
        (
            "crowds.0.speed",
            {"weibull": {"scale": 1.4, "shape": 6}, "min": 0.5, "max": 2},
            "Weibull with scale 1.4 m/s and shape 6; "
            "then truncated to at least 0.5 m/s and at most 2 m/s",
        ),
        (
            "crowds.0.delay",
            {"shares": [[0, 30, 3], [90, 1]], "offset": 5},
            "75% at 0 to 30 s, 25% at 90 s; plus 5 s",
        ),
        ("crowds.0.delay", {"cumulative": [[0, 0], [2, 100]]}, "0% by 0 s, 100% by 2 s"),
        ("exits.main.closes_at", 60, "60 s"),
        ("exits.main", None, "removed"),
    ],
)
def test_a_change_is_given_in_words_with_its_units(key, value, words):
    assert change_table({key: value}).rows[0][-1].text == words


def test_only_the_limits_that_bear_on_the_scene_are_stated(page, result, tmp_path):
    house, room = limits_of(page), limits_of(page_of(run_of(ROOM), tmp_path))
    for always in ("fire or smoke", "One seed is one sample", "not conservative", "travel alone"):
        assert always in house and always in room
    for own in ("stairs going up", "single short flight", "Companions wait", "clogs"):
        assert own in house and own not in room
    setup = dataclasses.replace(venue.setup(), backend="cuda")
    other = limits_of(page_of(venue.result(made=setup), tmp_path))
    for own in ("CUDA", "Escalators", "A lift never fails", "rescued", "Service points"):
        assert own in other and own not in house


@pytest.mark.parametrize("preset", ["measured", "design"])
def test_the_answer_says_if_its_preset_is_not_for_a_sign_off(preset, tmp_path):
    text = page_of(run_of(ROOM | {"model": {"preset": preset}}), tmp_path).text
    assert ("not conservative" in text.partition("Flows and queues")[0]) == (preset == "measured")


def test_the_page_has_its_scenes_fingerprint_and_lines_to_sign(page, tmp_path):
    def fingerprint(scene):
        return re.search(r"fingerprint is (\w{16})", page_of(run_of(scene), tmp_path).text)[1]

    assert (
        fingerprint(ROOM)
        == fingerprint(dict(ROOM))
        != fingerprint(ROOM | {"crowds": [{"count": 0}]})
    )
    assert re.search("Prepared by.*Signature.*Date.*Checked by.*Signature.*Date", page.text)


def test_a_shut_exit_is_drawn_as_shut(page):
    pictures = dict(page.pictures)
    for caption in ("ground: peak density.", "ground: where people start."):
        assert "back (shut)" in pictures[caption] and EAST in pictures[caption]
        # An exit is drawn as a bar 2.8 points wide.
        bars = re.findall(r"stroke: (#\w+); stroke-width: 2.8", page.svgs[caption][0])
        assert sorted(bars) == sorted([drawing.EXIT, drawing.SHUT])


def test_an_old_run_file_says_that_it_predates_the_new_measures(tmp_path):
    stored = Path(__file__).parents[2] / "formats/0.1.0/finished.h5"
    text = page_of(shutil.copy(stored, tmp_path), tmp_path).text
    assert "This run file predates the measures" in text and "square cell" in text
    assert "There is no bottleneck" not in text and "When each level is clear" not in text


def test_a_small_congested_area_does_not_read_as_none():
    assert [area(each) for each in (0.02, 0.26)] == ["less than 0.1 m²", "0.3 m²"]


def test_the_page_can_be_read_on_a_phone_and_on_paper(home, page, tmp_path):
    doors = [dataclasses.replace(venue.PLAN.doors[0], name=f"lane {k}") for k in range(100)]
    made = venue.setup(2.5, evacuation_time=2)
    made = dataclasses.replace(made, plan=dataclasses.replace(made.plan, doors=tuple(doors)))
    keys = ("served", "total_wait", "longest_wait", "longest_queue", "longest_queue_at")
    # The doors, the exit and the lift are 102 service points. `passages` has the 4 floors instead
    # of the lift.
    long = venue.result(made=made, **dict.fromkeys(keys, np.ones(102, np.int32)))
    outcome = dataclasses.replace(long.outcome, passages=np.zeros(105, np.int32))
    page_of(dataclasses.replace(long, outcome=outcome), tmp_path)
    with chromium(webgl=False) as browser:
        for path in (home / "report.html", tmp_path / "other.html"):
            faults, labels = on_a_phone(browser, path)
            assert faults == [] and labels > 50
        sheets, lanes = (
            on_paper(browser, p) for p in (home / "report.html", tmp_path / "other.html")
        )

    assert "All 75 people are out" in sheets[0] and "The bottleneck is" in sheets[0]
    assert EAST in sheets[0] + sheets[1] and SCRIPT in sheets[0]
    for number, sheet in enumerate(sheets, 1):
        assert f"Page {number} of {len(sheets)}" in sheet
    assert min(len(sheet.split()) for sheet in sheets) > 100
    [signed] = [sheet for sheet in sheets if "Prepared by" in sheet]
    assert "fingerprint" in signed and signed.count("Date") == 2
    assert "lane 99" in lanes[-1] and "Appendix" not in lanes[-1] and "Service point" in lanes[-1]
