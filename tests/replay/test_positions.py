"""People are where the run file has them, in the data and in the picture."""

from pathlib import Path

import numpy as np
import pytest

import gpucrowd
from gpucrowd.engine.outcome import Frame
from gpucrowd.rendering import palette
from gpucrowd.replay import blocks
from tests.rendering.venue import CAR, UPPER, Venue
from tests.rendering.walks import ORIGIN, Walk, box, edge, hall, house
from tests.replay.pages import camera, extent, middles, people_at, picture, tinted

FIRST_RELEASE = Path(__file__).parents[1] / "formats" / "0.1.0"


def assert_as_recorded(page, path, frames):
    with gpucrowd.open_run(path) as run:
        for state in map(run.state, frames):
            shown = people_at(page, state.time)
            assert sorted(shown) == sorted(map(str, state.id.tolist()))
            rows = [shown[str(each)] for each in state.id.tolist()]
            found = np.array([[row[key] for row in rows] for key in "xyz"])
            assert np.linalg.norm(found - [state.x, state.y, state.z], axis=0).max() < 0.05
            assert [row["level"] for row in rows] == state.level.tolist()


@pytest.mark.parametrize(
    ("name", "outcome"), [("finished", "Evacuation time: "), ("stopped", "No evacuation time: ")]
)
def test_a_run_of_the_first_release_is_shown_as_recorded(replay, name, outcome):
    page = replay(path := FIRST_RELEASE / f"{name}.h5")
    assert_as_recorded(page, path, (0, 4, 2))
    assert page.inner_text("#outcome").startswith(outcome)
    assert len(people_at(page, 0)) == 13 and "3 yet to come" in page.inner_text(".gc-counts")


def test_a_large_crowd_on_a_large_plan_far_from_the_origin_is_shown_as_recorded(
    replay, tmp_path, monkeypatch
):
    monkeypatch.setattr(blocks, "_ROWS", 18_000)  # so that the frames span three blocks
    random = np.random.default_rng(0)
    start = random.uniform((100, 100), (7700, 140), (6000, 2))
    velocity = random.normal(0, 1, (6000, 2)) * np.where(np.arange(6000) < 5, 20, 1)[:, None]
    walk = Walk(hall(7800, 240), start, velocity, leaves=random.uniform(0.1, 9, 6000))
    page = replay(path := walk.record(tmp_path / "far.h5"))
    assert_as_recorded(page, path, (8, 1, 3))
    assert set(people_at(page, 2.2)) == set(map(str, 100 + np.flatnonzero(walk.leaves > 2.2)))
    assert page.inner_text(".gc-counts").startswith(f"{(walk.leaves <= 2.2).sum():,} out")


@pytest.mark.parametrize(("size", "within"), [(1, 0.05), (10, 0.5)], ids=["figures", "dots"])
def test_people_are_drawn_in_their_places_relative_to_the_floors_edges(replay, size, within):
    start, velocity = size * np.array([[3, 3], [9, 8], [16, 5]]), [[0.1, 0], [0, -0.2], [-0.1, 0.1]]
    page = replay(Walk(hall(20 * size, 12 * size), start, velocity), {"width": 900, "height": 800})
    page.get_by_label("View", exact=True).select_option("top")
    for time in (0, 1.75, 4):
        image = picture(page, time)
        left, top, right, bottom = extent((np.abs(image - palette.FLOOR) <= 2).all(axis=-1))
        found = (middles(tinted(image, 0, 25)) - (left, bottom)) * 12 * size / (bottom - top)
        expected = start + time * np.array(velocity)
        assert np.hypot(*(found * (1, -1) - expected).T).max() < within
        assert right - left > 600


@pytest.mark.parametrize("zoom", [1, 0.15], ids=["figures", "dots"])
def test_a_floor_hides_those_under_it_and_not_those_on_it(replay, zoom):
    walk = Walk(house(), [[12, 7], [9, 7]], floor=[0, 1])
    page = replay(walk, spread=1, tilt=60, azimuth=30, zoom=zoom)
    view = camera(page)
    turn, tilt = np.radians([30, 60])
    back = np.array([np.sin(turn) * np.cos(tilt), -np.cos(turn) * np.cos(tilt), np.sin(tilt)])
    right = np.array([np.cos(turn), np.sin(turn), 0])
    distance = view["span"] / 2 / np.tan(np.radians(view["viewAngle"] / 2))
    away = np.array([*walk.start[1], 3 + 1.75 / 2]) - view["target"]
    scale = view["height"] / view["span"] * distance / (distance - away @ back)
    across, up = scale * away @ right, scale * away @ np.cross(back, right)
    (found,) = middles(tinted(picture(page), 0, 25))
    assert np.hypot(*found - (view["width"] / 2 + across, view["height"] / 2 - up)) < 2.5


def test_a_slow_machine_gets_a_draft_of_the_building_but_all_the_people(replay):
    document = hall(200, 120)
    corners = np.dstack(np.meshgrid(np.arange(10, 190, 6), np.arange(10, 110, 5))).reshape(-1, 1, 2)
    sides = np.linspace(0.8, 1.6, len(corners))[:, None, None]
    squares = corners + sides * np.array([[0, 0], [1, 0], [1, 1], [0, 1]])
    document["geometry"]["obstacles"] = (ORIGIN + squares).tolist()
    page = replay(Walk(document, [[20, 4], [100, 5], [180, 115]]))
    # The pillars give the building many triangles, and a fast clock makes the machine seem slow.
    page.evaluate("""() => {
      const now = performance.now.bind(performance);
      performance.now = () => 1000 * now();
    }""")
    for _ in range(2):  # the first time it finds out how slow it is
        picture(page)
        turn = "dispatchEvent(new KeyboardEvent('keydown', { key: 'ArrowLeft' }))"
        pictures = [picture(page, first=f"canvas.{turn}"), picture(page)]
    draft, at_rest = pictures
    assert len(middles(tinted(draft, 0))) == 3 and (tinted(draft, 0) == tinted(at_rest, 0)).all()
    moving, resting = ((np.abs(each - palette.SKY) > 3).any(axis=-1).sum() for each in pictures)
    assert moving == pytest.approx(resting, rel=0.05)
    assert (draft == palette.FLOOR).all(axis=-1).sum() > (at_rest == palette.FLOOR).all(-1).sum()


class Hops(Walk):
    """Everyone is at `start` until 1 s, and from 2 s on at `ends`, on the floors `arrives`."""

    def frame(self, time):
        frame = super().frame(time)
        if time < 2:
            return frame
        x, y = (np.array(self.ends) + ORIGIN - self.plan.origin)[frame.person].astype("f4").T
        return Frame(frame.person, x, y, frame.vx, frame.vy, np.int32(self.arrives)[frame.person])


def test_nobody_is_drawn_inside_a_wall_or_between_floors(replay, tmp_path):
    document = house()
    document["levels"][0]["obstacles"] = [edge([12, 2], [12.1, 2], [12.1, 6], [12, 6])]
    document["levels"][1]["walkable"] = box(20, 12)
    walk = Hops(document, [[11, 4], [11, 7], [1, 10.5], [15, 9]])
    walk.ends, walk.arrives = [[13, 4], [13, 7], [4, 10.5], [16, 9]], [0, 0, 2, 1]
    page = replay(walk.record(tmp_path / "hops.h5", fps=1.0))
    for share, jumped in ((0.2, 0), (0.45, 0), (0.55, 1)):
        shown = people_at(page, 1 + share)
        x, z = (np.array([shown[f"10{k}"][key] for k in range(4)]) for key in "xz")
        climber = 1 + 3 * share  # the stair rises 3 m between x = 2 and x = 7
        expected = [11 + 2 * jumped, 11 + 2 * share, climber, 15 + jumped]
        assert x - ORIGIN[0] == pytest.approx(expected, abs=0.02)
        assert z == pytest.approx([0, 0, max(climber - 2, 0) * 0.6, 3 * jumped], abs=0.02)


def test_someone_who_leaves_walks_on_until_their_exit_time(replay):
    page = replay(Walk(hall(), [[18.6, 2], [5, 5]], [[1, 0], [0, 0]], leaves=[1.4, np.inf]))
    assert people_at(page, 1.35)["100"]["x"] - ORIGIN[0] == pytest.approx(19.95, abs=0.02)
    assert page.inner_text(".gc-counts") == "0 out · 2 inside"
    assert list(people_at(page, 1.45)) == ["101"]
    assert page.inner_text(".gc-counts") == "1 out · 1 inside"


def test_riders_go_with_their_car_and_refuges_are_counted(replay):
    page = replay(Venue([[15, 6], [10, 2]], floor=[CAR, UPPER], shelters=[np.nan, 2.0]))
    for time, height in ((0.5, 3), (1.75, 1.875), (3.5, 0)):
        assert people_at(page, time)["100"]["z"] == pytest.approx(height, abs=0.01)
        inside = "1 inside · 1 in refuges" if time > 2 else "2 inside · 0 in refuges"
        assert page.inner_text(".gc-counts") == f"0 out · {inside}"
    assert page.get_by_text("lobby: 1 of 4").is_visible()
    assert page.inner_text("#outcome").endswith("2 of 2 not yet out. Of those, in refuges: 1.")
    page.locator("#warnings summary").click()
    assert page.get_by_text("1 person remains in a refuge").is_visible()
    page.locator("#warnings summary").click()
    car = [(np.abs(picture(page, time) - palette.LIFT) < 12).all(axis=-1) for time in (0.5, 3.5)]
    assert np.nonzero(car[1])[0].mean() > np.nonzero(car[0])[0].mean() + 10
