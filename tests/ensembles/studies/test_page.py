"""What the report of a study says, and whether it can be read."""

import re
import statistics

import pytest

import gpucrowd
from gpucrowd import drawing
from gpucrowd.cli.study import _table
from gpucrowd.ensembles.studies import answer
from gpucrowd.ensembles.studies.record import record_of
from gpucrowd.ensembles.studies.summary import summarise
from gpucrowd.ensembles.studies.variants import list_variants
from tests.browser import chromium
from tests.results.analysis.house import EAST, HOUSE, SCRIPT
from tests.results.analysis.legibility import on_a_phone, on_paper
from tests.results.analysis.pages import Page
from tests.results.recording.test_export import rows

RUNS = 6
SCENE = HOUSE | {
    "name": "House",
    "exits": [HOUSE["exits"][0], HOUSE["exits"][1] | {"closes_at": 999}],
}
VARIANTS = {"back lost": {"exits.back.closes_at": 0}}


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    return tmp_path_factory.mktemp("study")


@pytest.fixture(scope="module")
def scene():
    return gpucrowd.build_scene(SCENE)


@pytest.fixture(scope="module")
def direct(scene):
    return [gpucrowd.Simulation(scene, backend="cpu", seed=seed).run() for seed in range(RUNS)]


@pytest.fixture(scope="module")
def summary(home, scene, direct):
    made = gpucrowd.study(scene, home, runs=RUNS, variants=VARIANTS, backend="cpu", workers=1)
    return made.summary()


@pytest.fixture(scope="module")
def page(home, summary):
    return Page(home / "report.html")


def test_the_median_of_six_runs_lies_between_the_middle_two(home, summary, page, direct):
    times = [each.evacuation_time for each in direct]
    median = statistics.median(times)
    assert f"{median:.1f}" != f"{statistics.median_low(times):.1f}"
    written = [float(row["evacuation_time"]) for row in rows(home / "runs.csv")[:RUNS]]
    assert summary["variants"][0]["median"] == pytest.approx(median) == statistics.median(written)
    assert page.table("Median (s)")["House"]["Median (s)"] == f"{median:.1f}"
    head, line, *_ = _table(summary).splitlines()
    assert line[head.index("Median") :].split()[0] == f"{median:.1f}"


def test_the_page_opens_with_each_variants_time_verdict_and_bottleneck(page, direct):
    opening = page.text.partition("back lost: fail")[0]
    for said in (
        "House: fail.",
        f"everyone is out within {max(each.evacuation_time for each in direct):.1f} s",
        "breaks the limit on the longest wait (5.0 s)",
        f"The bottleneck is the door “{SCRIPT}” on “upper” in 6 of 6 runs.",
    ):
        assert said in opening


def test_the_time_at_which_a_level_is_clear_is_given_over_the_runs(home, page, direct):
    times = [float(each.exit_time[:5].max()) for each in direct]
    shown = page.table("Level", "House")["ground"]["House"]
    assert shown == f"{statistics.mean(times):.1f} {max(times):.1f}"
    written = rows(home / "runs.csv")[:RUNS]
    assert [float(row["level_cleared_at:ground"]) for row in written] == pytest.approx(times)
    assert {(row["bottleneck_name"], row[f"door_count:{SCRIPT}"]) for row in written} == {
        (SCRIPT, "70")
    }


def test_a_level_that_some_run_never_clears_has_no_mean(scene, direct):
    cut = gpucrowd.Simulation(scene, backend="cpu").run(max_time=15)
    runs = [record_of(each).facts for each in (cut, *direct[1:])]
    [variant] = summarise(list_variants([scene], {}), [runs])["variants"]
    upper = variant["levels"]["upper"]["cleared_at"]
    assert (upper["value"], upper["centile_95"], upper["never"]) == (None, None, 1)
    assert (
        answer.times(variant)
        == "1 of 6 runs ended with people inside, so there is no evacuation time."
    )


def test_runs_from_an_older_journal_leave_the_bottleneck_unknown(scene, direct):
    runs = [record_of(each).facts for each in direct]
    runs[2] |= dict.fromkeys(("levels", "openings", "bottleneck", "door_flows", "stair_flows"))
    [variant] = summarise(list_variants([scene], {}), [runs])["variants"]
    assert variant["levels"] is None and "predate" in answer.bottleneck(variant)


def test_an_exit_that_a_variant_shuts_is_drawn_as_shut(page):
    usual, lost = [text for caption, text in page.pictures if caption.startswith("ground: peak")]
    assert "back (shuts at 999 s)" in usual and "back (shut)" in lost and EAST in lost
    drawn = page.svgs["ground: peak density, as a mean over the runs."][1]
    bars = re.findall(r"stroke: (#\w+); stroke-width: 2.8", drawn)  # the width of an exit's bar
    assert sorted(bars) == sorted([drawing.EXIT, drawing.SHUT])
    assert page.row("Exit “back”") == ["Closes at", "0 s"]


def test_the_page_can_be_read_on_a_phone_and_on_paper(home, summary):
    with chromium(webgl=False) as browser:
        faults, labels = on_a_phone(browser, home / "report.html")
        sheets = on_paper(browser, home / "report.html")
    assert faults == [] and labels > 50
    assert "House: fail." in sheets[0] and "back lost: fail." in sheets[0]
    assert all(f"Page {k} of {len(sheets)}" in sheet for k, sheet in enumerate(sheets, 1))
    assert sum("Prepared by" in sheet for sheet in sheets) == 1
