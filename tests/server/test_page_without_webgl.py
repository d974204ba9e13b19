"""Whole jobs through the page, in real Chromium without WebGL."""

import re

import pytest

from tests.browser import chromium
from tests.cli.event import EVENT
from tests.needs import need_gl
from tests.server.pages import downloaded_result, expect, on_screen, opened, press, upload
from tests.server.served import ENDLESS, FILES, HALL


@pytest.fixture(scope="module")
def browser():
    with chromium(webgl=False) as browser:
        yield browser


@pytest.fixture
def page(browser, server):
    need_gl()
    with opened(browser, server, height=640) as page:
        yield page


def test_a_user_uploads_watches_cancels_and_downloads(page, tmp_path):
    upload(page, ENDLESS, tmp_path)
    expect(page.locator("#status")).to_have_text("Placed and grouped, ready to start")
    expect(page.locator("#sizes td")).to_have_text(
        ["People alone", "2", "Groups of 2", "1", "Groups of 3", "1"]
    )
    expect(page.locator("#name")).to_have_text("Hall <b>")
    expect(page.locator("#exits td").first).to_have_text("<i>east")
    page.locator("#camera").select_option("top")
    page.locator("#colour").select_option("exit")
    waiting = on_screen(page, lambda found: len(found) == 8)  # seven people and the exit

    press(page, "Start")
    expect(page.locator("#status")).to_have_text("Running")
    page.locator("#speed").select_option("5")
    left = waiting[[0, -1]]  # Ida and the exit
    on_screen(page, lambda found: len(found) == 2 and found == pytest.approx(left, abs=2))
    expect(page.locator("#figures")).to_contain_text("6 of 7")
    assert page.evaluate("document.querySelector('#curve .out').getBBox().height") > 100
    assert page.locator("#status").text_content() == "Running"

    press(page, "Cancel")
    expect(page.locator("#status")).to_have_text("Cancelled")
    result = downloaded_result(page, tmp_path)
    assert (result.status, result.evacuated, result.inside) == ("interrupted", 6, 1)

    page.locator("#time").fill("0")
    expect(page.locator("#play")).to_have_text("Play")
    on_screen(page, lambda found: len(found) == 8)
    page.locator("#screen").hover()
    page.mouse.down()
    box = page.locator("#screen").bounding_box()
    page.mouse.move(box["x"] + box["width"] / 2 + 20, box["y"] + box["height"] / 2 - 30)
    page.mouse.up()
    dragged = pytest.approx(waiting[0] + (20, -30), abs=3)
    on_screen(page, lambda found: found[0] == dragged)


def test_a_bad_upload_shows_its_message_and_an_example_then_runs(page, tmp_path):
    upload(page, FILES | {"hall.toml": HALL.replace("exits =", "exit =")}, tmp_path)
    expect(page.get_by_role("alert")).to_have_text(re.compile(r'hall\.toml: .*mean "exits"'))

    page.locator("#example").select_option("reception")
    press(page, "Place and group")
    expect(page.locator("#status")).to_have_text("Placed and grouped, ready to start")
    expect(page.get_by_role("alert")).to_be_hidden()
    press(page, "Start")
    expect(page.locator("#status")).to_have_text("Finished: everyone is out")
    result = downloaded_result(page, tmp_path)
    assert (result.status, result.evacuated) == ("finished", 26)
    expect(page.locator("#figures")).to_contain_text(f"{result.evacuation_time:.1f} s")


def test_an_event_shows_its_alarm_its_queues_and_who_remains_in_refuges(page, tmp_path):
    upload(page, {"event.toml": EVENT}, tmp_path)
    press(page, "Start")
    expect(page.locator("#status")).to_have_text("Finished, with people still in refuges")
    expect(page.locator("#warnings li").first).to_contain_text("2 people remain in refuges")
    result = downloaded_result(page, tmp_path)
    for row in (
        "23 of 25In refuges2Still inside0",
        f"From the alarm{result.time_from_alarm:.1f} s",
    ):
        expect(page.locator("#figures")).to_contain_text(row)
    expect(page.locator("#queues tr")).to_have_count(3)
    expect(page.locator("#curve .sheltered, #curve .alarm")).to_have_count(2)


def test_those_yet_to_come_from_a_source_are_not_called_inside(page, tmp_path):
    scene = """
geometry.walkable = [[0, 0], [10, 0], [10, 6], [0, 6]]
exits = [{ shape = [[0, 2], [0, 4]] }]
crowds = [{ count = 3 }]
sources = [{ area = [[6, 1], [9, 1], [9, 5], [6, 5]], count = 7, rate = 1, starts_at = 2 }]
"""
    upload(page, {"late.toml": scene}, tmp_path)
    expect(page.locator("#figures")).to_contain_text("0 of 10Still inside3Yet to come7")
