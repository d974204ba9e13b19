"""Giving the page a scene and its files, in real Chromium."""

import os
import re
import shutil
from functools import partial

import pytest

from gpucrowd.resources import shipped
from tests.server.pages import READY, again, drop, expect, figure, pick, press
from tests.server.served import FILES, HALL, laid_out, save
from tests.server.zips import zipped

EDITED = FILES | {"people.csv": FILES["people.csv"] + "Gus,9,6\n"}


@pytest.fixture
def page(tab, server):
    return again(tab, server)


@pytest.fixture
def sent(page, jobs_folder):
    """Sends the form, and gives the contents of the files that the server then has."""

    def sent():
        with page.expect_response(lambda each: each.request.method == "POST") as answer:
            press(page, "Place and group")
        expect(page.get_by_role("alert")).to_be_hidden()
        folder = jobs_folder / answer.value.json()["id"]
        return sorted(each.read_text("utf-8") for each in folder.glob("upload-*"))

    return sent


def add_a_person(folder):
    people = folder / "people.csv"
    people.write_text(EDITED["people.csv"])
    os.utime(people, (people.stat().st_mtime + 10,) * 2)  # as if the edit had taken a while


def refused(page, message):
    press(page, "Place and group")
    expect(page.get_by_role("alert")).to_have_text(re.compile(message))


def test_missing_files_are_all_named_and_later_picks_add_to_the_first(page):
    pick(page, shipped("scenes") / "reception.toml")
    refused(page, r'lacks 2 files: "reception/people.csv", "reception/relations.csv". Add them')
    pick(page, sorted((shipped("scenes") / "reception").glob("*.csv")))
    press(page, "Place and group")
    expect(page.locator("#status")).to_have_text(READY)
    expect(figure(page, "Out")).to_have_text("0 of 26")
    expect(page.get_by_role("alert")).to_be_hidden()


def test_a_picked_file_that_has_changed_is_asked_for_again(page, server, sent, tmp_path):
    pick(page, save(FILES, tmp_path))
    expect(page.locator("#picks li")).to_have_count(4)
    add_a_person(tmp_path)
    refused(page, '^"people.csv" has changed or moved since you added it. Add it again.$')
    assert server.call("GET", "/jobs").json() == []
    pick(page, tmp_path / "people.csv")
    assert sent() == sorted(EDITED.values())


def test_a_dropped_folder_is_read_afresh_and_only_the_scenes_files_are_sent(page, sent, tmp_path):
    save(FILES | {"video.mp4": "x" * 200_000}, tmp_path)  # twice this server's limit
    drop(page, tmp_path)
    expect(page.locator("#picks small")).to_have_text("5 files")
    add_a_person(tmp_path)
    assert sent() == sorted(EDITED.values())
    shutil.rmtree(tmp_path)
    refused(page, "has changed or moved since you added it. Add the folder")


def test_a_picked_folder_with_two_scenes_asks_which_and_keeps_the_limit(
    page, server, sent, tmp_path
):
    large = {"large.toml": HALL.replace("people.csv", "many.csv"), "many.csv": "x" * 200_000}
    save(FILES | large, tmp_path / "東 <b>")
    pick(page, tmp_path / "東 <b>", by="Add folder")
    expect(page.locator("#picks span")).to_have_text("東 <b>/")
    refused(page, 'These files hold 2 scenes. Choose one under "Scene file"')
    page.get_by_label("Scene file").select_option("東 <b>/large.toml")
    refused(page, 'the limit is 100,000. Its largest file is "東 <b>/many.csv"')
    assert server.call("GET", "/jobs").json() == []
    page.get_by_label("Scene file").select_option("東 <b>/hall.toml")
    assert sent() == sorted(FILES.values())


def test_a_zip_file_from_windows_offers_its_scenes_by_their_names(page, server, sent, tmp_path):
    files = FILES | {
        "東出口.toml": HALL.replace("people.csv", "名簿.csv").replace("Hall <b>", "East")
    }
    files["名簿.csv"] = FILES["people.csv"] + "Gus,9,6\n"
    (path := tmp_path / "plans.zip").write_bytes(zipped(laid_out(files, "p/"), "cp932"))
    drop(page, path)
    expect(page.locator("#picks span")).to_have_text("plans.zip")
    refused(page, "These files hold 2 scenes")
    page.get_by_label("Scene file").select_option("p/東出口.toml")
    assert sent() == sorted(files.values())
    assert server.call("GET", "/jobs").json()[0]["name"] in ("p/東出口.toml", "East")

    path.write_bytes(path.read_bytes()[:-30])
    refused(page, "plans.zip: it is damaged")


@pytest.mark.parametrize("give", [drop, partial(pick, by="Add folder")], ids=["dropped", "picked"])
def test_a_folder_past_the_stated_number_of_files_is_refused(page, server, tmp_path, give):
    save(FILES, tmp_path)
    save(FILES, tmp_path / ".git")
    about = server.call("GET").json()
    assert about["max_files"] == 10_000
    page.route("**/api/v1", lambda route: route.fulfill(json=about | {"max_files": 4}))
    page.reload()
    expect(page.locator("#drop")).to_contain_text("of up to 0.1 MB and 4 files")
    give(page, tmp_path)
    expect(page.locator("#picks small")).to_have_text("4 files")
    (tmp_path / "plans" / "more.wkt").touch()
    give(page, tmp_path)
    expect(page.get_by_role("alert")).to_contain_text("has over 4 files, which is the limit")
