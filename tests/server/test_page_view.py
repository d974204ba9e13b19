"""The page's view of a run, in real Chromium: the WebGL viewer, and pictures in its place."""

import re
from urllib.parse import parse_qs, urlsplit

import numpy as np
import pytest

import gpucrowd
from tests.browser import chromium
from tests.needs import need_gl
from tests.server.pages import READY, again, button, expect, opened, press
from tests.server.served import ENDLESS

KEEP_THE_VIEWER = """() => {
    const { create } = GpucrowdViewer;
    GpucrowdViewer.create = async (...given) => (window.viewer = await create(...given));
}"""


def choose(page, job):
    page.evaluate("(id) => { location.hash = id; }", job.removeprefix("/jobs/"))


def until(page, condition):
    page.wait_for_function(f"() => {condition}", polling=100)


def fail_once(page, pattern):
    page.route(pattern, lambda route: route.abort(), times=1)


def test_the_viewer_plays_a_run_as_it_is_written_and_when_it_goes_on(tab, server, tmp_path):
    server.until(job := server.submit(ENDLESS, start="false"))
    page = again(tab, server, width=390, height=500)
    page.evaluate(KEEP_THE_VIEWER)
    choose(page, job)
    expect(page.locator("#status")).to_have_text(READY)
    until(page, "window.viewer?.people().length === 7")
    expect(page.locator(".viewer-host").get_by_label("Colour")).to_have_value("group")

    page.locator(".viewer-host").get_by_label("Playback speed").select_option("100")
    press(page, "Start")
    until(page, "viewer.people().length === 1")
    assert page.evaluate("viewer.people()[0].id") == "Ida"
    assert server.info(job)["status"] == "running"

    server.call("POST", f"{job}/cancel")
    with gpucrowd.open_run(server.download(job, tmp_path / "run.h5")) as run:
        state, end = run.state(2), run.times[-1]
    until(page, f"viewer.seek({end}) && viewer.time === {end}")
    expect(button(page, "Play")).to_be_visible()  # it does not wait for more frames
    shown = page.evaluate("viewer.seek(2).then(() => viewer.people())")
    places = {each["id"]: (each["x"], each["y"]) for each in shown}
    assert sorted(places) == sorted(state.id)
    expected = np.column_stack([state.x, state.y])
    assert np.abs([places[each] for each in state.id] - expected).max() < 0.05

    press(page, "Go on")
    until(page, f"viewer.seek(1e9) && viewer.time > {end}")
    expect(page.locator("#no-webgl")).to_be_hidden()


def test_the_viewer_asks_again_for_what_failed_and_shows_names_as_text(tab, server, finished):
    page = again(tab, server, width=390, height=844)
    for part in ("scene", "progress", "blocks/0"):
        fail_once(page, f"**/page/jobs/*/{part}")
    choose(page, finished)
    expect(page.locator(".gc-label", has_text="</script>東")).to_be_visible()
    expect(page.locator("#waiting")).to_be_hidden()
    assert page.evaluate("document.documentElement.scrollWidth") == 390

    choose(page, "gone")
    expect(page.locator("#waiting")).to_contain_text("That run is no longer on the server")
    expect(page.locator("canvas")).to_have_count(0)


def test_a_viewer_that_fails_gives_way_to_pictures(tab, server, finished):
    need_gl()
    page = again(tab, server)
    page.evaluate("() => { GpucrowdViewer.create = () => Promise.reject(Error('No room.')); }")
    choose(page, finished)
    expect(page.locator("#no-webgl")).to_have_text(re.compile(r"pictures instead\. No room"))
    expect(page.locator("#picture")).to_be_visible()


@pytest.fixture(scope="module")
def page_without_webgl(_running, finished):
    """The finished run, in a browser without WebGL."""
    need_gl()
    with (
        chromium(webgl=False) as browser,
        opened(browser, _running, finished, width=600, has_touch=True) as page,
    ):
        expect(page.locator("#picture")).to_be_visible()
        yield page


def test_without_webgl_the_page_says_so_and_asks_again_for_a_picture_that_failed(
    page_without_webgl,
):
    page = page_without_webgl
    expect(page.locator("#no-webgl")).to_have_text(re.compile("no WebGL.*draws pictures"))
    expect(page.locator("#level option")).to_have_text(["all", "<b>一階"])
    before = page.locator("#picture").get_attribute("src")
    at_two = re.compile(r"picture\.jpg\?time=2&")  # a picture of time 0 may still be on its way
    fail_once(page, at_two)
    with page.expect_event("requestfailed") as failed, page.expect_response(at_two) as second:
        page.locator("#time").fill("2")
    assert second.value.url == failed.value.url and "time=2&" in failed.value.url
    expect(page.locator("#picture")).not_to_have_attribute("src", before)
    expect(page.locator("#waiting")).to_be_hidden()


def test_a_trackpad_a_pinch_and_the_keys_zoom_the_pictures_slightly(page_without_webgl):
    page, picture = page_without_webgl, page_without_webgl.locator("#picture")
    trails = page.get_by_label("Trails")
    with page.expect_response("**/picture.jpg?*") as first:
        trails.check()
    drawn = {"headers": first.value.headers, "body": page.request.get(first.value.url).body()}
    page.route("**/picture.jpg?*", lambda route: route.fulfill(**drawn))  # spares the drawing

    def zoom_after(gesture):
        """Ticking the box afterwards marks the first picture that has all of the gesture."""
        trails.uncheck()
        press(page, "Reset view")
        gesture()
        with page.expect_request(re.compile("trails=")) as asked:
            trails.check()
        return float(parse_qs(urlsplit(asked.value.url).query)["zoom"][0])

    def scroll_gently():
        picture.hover()
        for _ in range(30):
            page.mouse.wheel(0, -2)

    def pinch():
        picture.hover()
        box = picture.bounding_box()
        x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
        session = page.context.new_cdp_session(page)
        for kind, reach in (("Start", 50), ("Move", 60), ("Move", 75), ("End", None)):
            fingers = [{"x": x + k * reach, "y": y, "id": k + 1} for k in (-1, 1) if reach]
            session.send(
                "Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": fingers}
            )

    assert 1.02 < zoom_after(scroll_gently) < 1.3
    assert zoom_after(pinch) == pytest.approx(75 / 50)
    assert 1.02 < zoom_after(lambda: picture.press("+")) < 1.3
    page.unroute_all()
