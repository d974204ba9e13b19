"""The page's buttons, its list of runs and its downloads, in real Chromium."""

import html
import re

import gpucrowd
from tests.browser import visit
from tests.server.pages import (
    FINISHED,
    again,
    button,
    download,
    downloaded_result,
    expect,
    figure,
)
from tests.server.served import BUSY, ENDLESS, FILES, NAME, Server


def test_a_double_click_on_start_does_not_cancel(tab, server):
    server.call("POST", f"{(job := server.submit(ENDLESS))}/cancel")
    page = again(tab, server, job)
    expect(button(page, "Start")).to_be_enabled()
    box = button(page, "Start").bounding_box()
    page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
    posts = []
    page.route("**/jobs/*/*", lambda route: (posts.append(route.request.url), route.fallback()))
    for clicks in (1, 2, 1):  # a slow double click, and then an impatient third
        page.mouse.down(click_count=clicks)
        page.mouse.up(click_count=clicks)
        expect(button(page, "Cancel")).to_be_enabled()
    assert server.info(job)["status"] in BUSY
    assert [each for each in posts if "/api/" in each] == [f"{server.address}/api/v1{job}/start"]


def test_a_killed_run_shows_only_what_its_file_holds(tab, server, tmp_path):
    job = server.submit(ENDLESS)
    shown = server.until_running(job, past=1)["summary"]["time"]
    server.child("worker").kill()
    server.until(job)
    page = again(tab, server, job)
    expect(page.locator("#status")).to_have_text("Failed")
    result = downloaded_result(page, tmp_path)
    assert result.time < shown  # the results are written less often than they are shown
    expect(page.get_by_role("alert")).to_contain_text(
        f"killed by signal 9. Its run file holds the results up to {result.time:,.1f} s"
    )
    expect(figure(page, "Recorded")).to_have_text(f"{result.time:,.1f} s")
    expect(figure(page, "Out")).to_have_text(f"{result.evacuated} of 7")
    expect(figure(page, "Evacuation time")).to_have_text("none")


def test_twenty_runs_are_told_apart_and_push_nothing_out_of_view(tab, server, finished):
    time = server.info(finished)["summary"]["evacuation_time"]
    for seed in range(19):
        server.call("POST", f"{server.submit(FILES, seed=seed)}/cancel")
    for width, height in ((900, 700), (390, 844)):
        page = again(tab, server, finished, width, height)
        runs = page.locator("#jobs a")
        expect(runs).to_have_count(20)
        expect(runs.last).to_have_text(re.compile(rf"\d:\d\dseed 77, finished in {time:.1f} s$"))
        expect(runs.first).to_contain_text("seed 18, cancelled")
        for part in (page.locator("#status"), figure(page, "Evacuation time")):
            expect(part).to_be_in_viewport(ratio=1)
        assert page.evaluate("document.documentElement.scrollWidth") == width

        page.get_by_label("Stop at, s").fill("0")
        button(page, "Place and group").click()
        expect(page.get_by_role("alert")).to_contain_text("max_time")
        for end in ("h1", "#exits"):
            page.locator(end).scroll_into_view_if_needed()
            expect(page.get_by_role("alert")).to_be_in_viewport(ratio=0.99)


def test_names_stay_text_and_downloads_are_named_after_the_run(tab, server, finished, tmp_path):
    page = again(tab, server, finished)
    expect(page.locator("#status")).to_have_text(FINISHED)
    expect(page.locator("#name")).to_have_text(NAME)
    expect(page.locator("#jobs span")).to_have_text(NAME)
    expect(page.locator("#exits td")).to_have_text(["</script>東", "5"])
    paths = [download(page, what, tmp_path) for what in ("run file", "report", "replay")]
    ends = (".h5", "-report.html", "-replay.html")
    assert [each.name for each in paths] == [f"script-東出口-$x$-seed-77{end}" for end in ends]
    with gpucrowd.open_run(paths[0]) as run:
        time = run.result().evacuation_time
    for path in paths[1:]:
        text = path.read_text("utf-8")
        assert html.escape(NAME) in text and f"{time:.1f} s" in text.replace("\xa0", " ")
    assert "GpucrowdViewer" in text


def test_the_bare_address_of_a_server_with_a_token_asks_for_it(browser):
    with (
        Server(env={"GPUCROWD_TOKEN": "a&b"}) as server,
        visit(browser, server.address, width=390) as seen,
    ):
        page = seen.page
        for token, text in (("a", "This server needs a token"), ("a&b", "not this server's token")):
            expect(page.locator("body")).to_contain_text(text)
            page.get_by_label("Token").fill(token)
            button(page, "Open").click()
        expect(page.locator("#version")).to_have_text(gpucrowd.__version__)
        assert page.url == f"{server.address}/"

        page.context.clear_cookies()
        expect(page.get_by_role("alert")).to_contain_text("wants its token again")
    assert not seen.errors
