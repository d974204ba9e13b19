"""The viewer as its user meets it."""

import dataclasses

import numpy as np
import pytest

import gpucrowd
from gpucrowd.rendering import palette
from gpucrowd.rendering.colouring import Colouring
from gpucrowd.rendering.playback import Playback
from tests.browser import chromium
from tests.rendering.walks import Walk, box, edge, hall, house
from tests.replay.pages import camera, extent, labels, middles, opened, people_at, picture, tinted


def test_names_stay_text_at_390_px_and_a_shut_exit_is_red(replay, tmp_path):
    document = hall(name="東出口", closes_at=2)
    document["exits"][1]["name"] = "</script><b>"
    walk = Walk(document, [[10, 6]], [[0, 1.5]]).begin(path := tmp_path / "names.h5")
    walk.write_until(3)
    walk.writer.close()
    page = replay(path, {"width": 390, "height": 740}, colour="exit", camera="top")
    assert labels(page) == ["</script><b>", "東出口"]
    assert page.locator(".gc-legend span").all_inner_texts() == ["東出口", "</script><b>"]
    assert "the run was interrupted" in page.inner_text("#outcome")
    page.get_by_label("Colour").select_option("speed")
    assert not tinted(picture(page, 1.9), 0).any() and tinted(picture(page, 2), 0).any()
    assert labels(page) == ["</script><b>", "東出口: shut"]
    for control in page.locator("button, select, input, summary, .gc-legend, footer").all():
        place = control.bounding_box()
        assert place["x"] >= 0 and place["x"] + place["width"] <= 390
        assert place["y"] + place["height"] <= 740
    assert camera(page)["height"] > 350


def test_the_runs_name_stays_text(browser, tmp_path):
    with gpucrowd.open_run(Walk(hall(), [[4, 4]]).record(tmp_path / "a.h5")) as run:
        run.name = name = "</title></script><!-- 東出口 {{ 1 }}"
        gpucrowd.render(run, tmp_path / "a.html")
    with opened(browser, tmp_path / "a.html") as page:
        assert page.inner_text("h1") == name and page.title().startswith(name)


def test_the_mouse_and_the_keys_move_the_camera_and_the_time(replay):
    page = replay(Walk(hall(), [[4, 4]]))
    first = camera(page)
    page.mouse.move(300, 250)
    for delta, low, high in ((-4, 1.001, 1.02), (-100, 1.1, 1.5), (100, 0.6, 0.9)):
        before = camera(page)["span"]
        page.mouse.wheel(0, delta)
        page.wait_for_function("(span) => viewer.camera.span !== span", arg=before)
        assert low < before / camera(page)["span"] < high

    def changed(act):
        before = camera(page)
        act()
        return {key for key, value in camera(page).items() if value != before[key]}

    def drag(button):
        page.mouse.down(button=button)
        page.mouse.move(360 if button == "left" else 300, 280 if button == "left" else 250)
        page.mouse.up(button=button)

    assert changed(lambda: drag("left")) == {"azimuth", "tilt"}
    assert changed(lambda: drag("right")) == {"target"}
    keys = {"ArrowLeft": "azimuth", "ArrowUp": "tilt", "Shift+ArrowUp": "target", "+": "span"}
    for key, what in keys.items():
        assert changed(lambda key=key: page.keyboard.press(key)) == {what}
    page.keyboard.press("r")
    assert camera(page) == first

    page.keyboard.press(".")
    page.wait_for_function("() => viewer.time === 0.5")
    page.get_by_label("Playback speed").select_option("20")
    page.get_by_role("button", name="Play").click()
    page.wait_for_function("() => viewer.time === 4 && !viewer.playing")
    slider = page.get_by_label("Time", exact=True)
    slider.click(position={"x": slider.bounding_box()["width"] / 4, "y": 20})
    page.wait_for_function("() => Math.abs(viewer.time - 1) < 0.03")
    assert page.inner_text(".gc-clock") == "0:01.0"


def test_one_finger_turns_and_two_zoom(replay):
    page = replay(Walk(hall(), [[4, 4]]), {"has_touch": True})
    session = page.context.new_cdp_session(page)

    def swipe(*steps):
        before = camera(page)
        for kind, across in zip(("Start", "Move", "End"), (*steps, ()), strict=True):
            points = [{"x": x, "y": 250, "id": k} for k, x in enumerate(across)]
            session.send(
                "Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": points}
            )
        after = camera(page)
        return before["span"] / after["span"], after["azimuth"] - before["azimuth"]

    assert swipe((300, 400), (250, 450)) == pytest.approx((2, 0))
    assert swipe((300,), (400,)) == pytest.approx((1, -30))


def test_levels_are_hidden_and_a_person_is_followed_with_their_companions(replay):
    start, velocity = [[8, 6], [9, 6], [14, 4], [12, 6]], [[0, 0.1], [0, 0.1], [0, 0], [0, 0]]
    walk = Walk(house(), start, velocity, floor=[0, 0, 0, 1], group=[0, 0, 2, 3])
    page = replay(walk, spread=1, tilt=70)

    def seen():
        return middles(tinted(picture(page), 0, 25))

    assert len(seen()) == 1
    page.get_by_text("Levels", exact=True).click()
    page.get_by_role("checkbox", name="upper").uncheck()
    places = seen()
    assert len(places) == 3 and "upper" not in labels(page)
    page.keyboard.press("Escape")
    page.locator("canvas").click(position=dict(zip("xy", places[2], strict=True)))
    assert "id 102" in labels(page) and page.locator(".gc-mark:visible").count() == 1

    page.get_by_text("Levels: 1 of 2").click()
    page.get_by_role("button", name="Show all").click()
    field = page.get_by_placeholder("Follow an id")
    field.fill("7")
    field.press("Enter")
    assert field.evaluate("(field) => field.validationMessage").startswith("Nobody has the id 7.")
    field.fill("100")
    field.press("Enter")
    people_at(page, 4)
    assert camera(page)["target"] == pytest.approx([*walk.start[0] + (0, 0.4), 1], abs=0.02)
    assert page.locator(".gc-mark:visible").count() == 2 and len(seen()) == 3
    assert page.inner_text(".gc-note") == "id 100: ground, 0.1 m/s; 1 of 1 companion inside"
    page.evaluate("viewer.showLevels(['upper'])")
    assert page.inner_text(".gc-note").startswith("id 100: ground (hidden under Levels), ")


def test_colours_are_those_of_the_videos(replay, tmp_path):
    start = [[20, 20], [50, 20], [80, 20], [110, 20], *[[140, 20]] * 9]
    velocity = [[0, speed] for speed in (0.3, 0.8, 1.2, 2.0, *[0] * 9)]
    walk = Walk(hall(200, 120), start, velocity, group=[0, 0, 2, *[3] * 10], way=[0, 1, *[0] * 11])
    page = replay(path := walk.record(tmp_path / "colours.h5"), camera="top")
    view = camera(page)
    x, y = ((walk.start[:5] - view["target"][:2]) * view["height"] / view["span"]).T
    with gpucrowd.open_run(path) as run:
        playback = Playback(run)
        for kind in ("speed", "density", "group", "exit"):
            page.get_by_label("Colour").select_option(kind)
            drawn = picture(page)[np.int32(view["height"] / 2 - y), np.int32(view["width"] / 2 + x)]
            colouring, snapshot = Colouring(playback, kind), playback.at(0)
            expected = colouring.colours(snapshot)[np.argsort(snapshot.person)][:5]
            assert np.abs(drawn - expected).max() <= 5, kind
            assert page.inner_text(".gc-legend b") == colouring.legend().title


@pytest.mark.parametrize("window", [(1000, 600), (390, 740)])
def test_a_tower_fills_the_frame(replay, window):
    walk = Walk(house(), [[12, 6]])
    ground, upper, _ = walk.plan.floors
    storeys = [
        dataclasses.replace(upper, name=f"F{k}", plane=(3.0 * k, 0, 0)) for k in range(1, 12)
    ]
    walk.plan = dataclasses.replace(walk.plan, floors=(ground, *storeys), seams=())
    image = picture(replay(walk, dict(zip(("width", "height"), window, strict=True))))
    building = (np.abs(image - palette.SKY) > 3).any(axis=-1)
    left, top, right, bottom = extent(building)
    height, width = building.shape
    assert left > 0 and top > 0 and right < width and bottom < height
    assert max((right - left) / width, (bottom - top) / height) > 0.75
    if width > 2 * height:  # one stack would leave most of it empty
        assert building.mean() > 0.3


def test_an_empty_building_is_shown(replay, tmp_path):
    document = {"geometry": {"walkable": box(8, 5)}, "exits": [{"shape": edge([8, 1], [8, 3])}]}
    scene = gpucrowd.build_scene(document | {"crowds": [{"count": 0}]})
    gpucrowd.Simulation(scene, backend="cpu").run(tmp_path / "empty.h5")
    page = replay(tmp_path / "empty.h5", camera="follow", colour="density")
    assert (picture(page) == palette.FLOOR).all(axis=-1).mean() > 0.1
    assert page.inner_text("#outcome") == "There is nobody in this scene."


def test_without_webgl_it_says_so_and_still_counts(tmp_path):
    path = Walk(hall(), [[4, 4], [6, 6]], leaves=[1, np.inf]).record(tmp_path / "a.h5")
    gpucrowd.render(path, tmp_path / "a.html")
    with chromium(webgl=False) as browser, opened(browser, tmp_path / "a.html") as page:
        assert not page.evaluate("GpucrowdViewer.supported()")
        assert page.get_by_text("This browser has no WebGL 2").is_visible()
        assert list(people_at(page, 3)) == ["101"]
        assert page.inner_text(".gc-counts") == "1 out · 1 inside"
        assert page.locator(".gc-line").bounding_box()["height"] > 20
        assert page.inner_text("#outcome") == (
            "No evacuation time: time ran out at 4.0 s, with 1 of 2 not yet out."
        )
