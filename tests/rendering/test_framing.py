"""How much of a picture the building fills, read from its pixels."""

import numpy as np
import pytest
from scipy import ndimage

import gpucrowd
from gpucrowd.rendering import captions, palette
from gpucrowd.rendering.options import ViewOptions
from tests.needs import need_gl, need_module
from tests.rendering.shots import BLUE, RED
from tests.rendering.walks import ORIGIN, Walk, blobs, box, edge, hall, pixels, tinted

WIDE, TALL, SQUARE = (800, 450), (450, 800), (500, 500)


def tower(storeys, podium=(20, 12)):
    names = ["ground", *(f"F{k}" for k in range(1, storeys))]
    levels = [
        {"name": name, "elevation": 3.5 * k, "walkable": box(20, 12) if k else box(*podium)}
        for k, name in enumerate(names)
    ]
    stairs = [
        {
            "lower": {"level": names[k], "edge": edge([2, y], [2, y + 1.5])},
            "upper": {"level": names[k + 1], "edge": edge([8, y], [8, y + 1.5])},
        }
        for k, y in zip(range(storeys - 1), [8, 10] * storeys, strict=False)
    ]
    exits = [{"name": "street", "level": "ground", "shape": edge([9, 0], [11, 0])}]
    return {"levels": levels, "stairs": stairs, "exits": exits}


def one_on_each(document):
    """A run with one person on each storey. The highest walks and is blue, and the rest are red."""
    count = len(document["levels"])
    velocity = [[0, 0]] * (count - 1) + [[1.6, 0]]
    return Walk(document, [[12, 5]] * count, velocity, floor=np.arange(count))


@pytest.fixture
def layers(tmp_path, monkeypatch):
    """Gives `parts(size, turns, **options)`: the bare picture, and masks of panels and labels."""
    need_gl()
    module, opened, draw = need_module("gpucrowd.rendering.renderer"), [], captions.draw
    monkeypatch.setattr(captions, "draw", lambda *_: None)

    def layers(walk):
        run = gpucrowd.open_run(walk.record(tmp_path / f"{len(opened)}.h5", end=1))
        renderer = module.Renderer(run, ViewOptions())
        opened.extend([renderer, run])

        def parts(size=WIDE, turns=0.0, **options):
            renderer.set_options(ViewOptions(**options))
            camera = renderer.aim(size, 0, turns)
            bare, written = renderer.picture(0, camera), renderer.show(0, camera, "20 × real time")
            panels, names = bare.copy(), bare.copy()
            draw(panels, written._replace(labels=[]))
            draw(names, written)
            bare, panels, names = map(pixels, (bare, panels, names))
            return bare, (panels != bare).any(axis=-1), (names != panels).any(axis=-1)

        return parts

    yield layers
    for each in opened:
        each.close()


def filled(bare, panels, *_):
    """The shares of the picture's width and height that the building spans.

    It also asserts that the building touches neither a panel nor the picture's edge.
    """
    building = (bare != palette.SKY).any(axis=-1)
    assert not (building & panels).any()
    assert not (building[[0, -1]].any() or building[:, [0, -1]].any())
    return np.ptp(np.argwhere(building), axis=0)[::-1] / building.shape[::-1]


@pytest.mark.parametrize("document", [hall(), hall(120, 4), tower(3), tower(12)], ids=range(4))
def test_any_building_fills_any_frame_and_is_clear_of_the_captions(layers, document):
    parts = layers(Walk(document, [[3, 2]]))
    for size in (WIDE, TALL, SQUARE):
        assert filled(*parts(size)).max() > 0.75, size
        assert filled(*parts(size, camera="top")).max() > 0.6, size
    for options in ({"spread": 1}, {"spread": 8}, {"tilt": 8}, {"tilt": 85, "azimuth": 100}):
        assert filled(*parts(**options)).max() > 0.7, options


def test_a_tall_building_is_cut_into_columns_with_everyone_in_sight(layers):
    parts = layers(one_on_each(tower(12)))
    bare, panels, names = parts((1280, 720))
    assert filled(bare, panels).min() > 0.7
    standing, (highest,) = (blobs(tinted(bare, channel)) for channel in (RED, BLUE))
    assert len(standing) == 11
    assert highest[0] > standing[:, 0].max() - 10 and highest[1] < standing[:, 1].min() + 10
    heights = [
        y.stop - y.start for y, _ in ndimage.find_objects(ndimage.label(tinted(bare, RED))[0])
    ]
    assert np.sort(heights)[-11] >= 15
    assert len(blobs(names)) == 12 + 1, "each storey and the exit are named"
    assert not (names & (bare == palette.FLOOR).all(axis=-1)).any()
    assert np.ptp(blobs(tinted(parts(spread=2.5)[0], RED))[:, 0]) < 25, "a spread keeps one stack"


def test_the_storeys_of_a_tower_on_a_podium_are_drawn_apart_too(layers):
    bare, _, _ = layers(one_on_each(tower(6, podium=(70, 30))))((1280, 720), tilt=30)
    assert len(blobs(tinted(bare, RED))) == 5


def test_a_long_plan_is_turned_to_fill_an_upright_frame(layers):
    assert filled(*layers(Walk(hall(120, 4), [[3, 2]]))(TALL))[1] > 0.6


def test_one_level_is_framed_for_itself(layers):
    parts = layers(one_on_each(tower(4, podium=(70, 30))))
    assert filled(*parts(level="F3")).max() > 0.75


def test_in_an_orbit_columns_turn_in_their_places_and_keep_their_size(layers):
    walk = Walk(tower(8), [[10, 6]] * 8, floor=np.arange(8))  # everyone is on the axis
    parts = layers(walk)
    pictures = [parts((1280, 720), k / 7, camera="orbit", tilt=15) for k in range(7)]
    spans = np.array([filled(*each) for each in pictures])
    assert spans.min() > 0.45 and spans.max(axis=1).min() > 0.7
    first, *others = (blobs(tinted(bare, RED)) for bare, *_ in pictures)
    assert len(first) == 8
    for each in others:
        assert np.linalg.norm(first[:, None] - each, axis=-1).min(axis=0).max() < 4


def test_an_orbit_of_a_long_plan_fills_the_frame_from_its_side_and_its_end(layers):
    parts = layers(Walk(hall(80, 10), [[3, 2]]))
    spans = np.array([filled(*parts(turns=k / 8, camera="orbit", azimuth=0)) for k in range(8)])
    assert spans[0, 0] > 0.65 and spans[2, 1] > 0.65


def test_a_cameras_own_angles_and_centre_give_the_same_picture(tmp_path):
    """The window and the server's page give back the angles and the centre that they were shown."""
    need_gl()
    module = need_module("gpucrowd.rendering.renderer")
    path = one_on_each(tower(8)).record(tmp_path / "run.h5")
    with gpucrowd.open_run(path) as run, module.Renderer(run, ViewOptions()) as renderer:
        camera = renderer.aim(WIDE, 0)
        before, centre = renderer.picture(0, camera), camera.target[:2] + run.plan.origin
        renderer.set_options(ViewOptions(azimuth=camera.azimuth, tilt=camera.tilt, centre=centre))
        after = renderer.picture(0, renderer.aim(WIDE, 0))
    assert (pixels(before) != pixels(after)).mean() < 1e-3


def test_a_centre_keeps_the_storeys_of_a_still_in_one_stack(tmp_path):
    need_gl()
    run, still = one_on_each(tower(12)).record(tmp_path / "run.h5"), tmp_path / "still.png"
    gpucrowd.render(run, still, centre=ORIGIN + np.array([12, 5]), zoom=3, size=WIDE)
    found = blobs(tinted(pixels(still), RED))
    assert len(found) >= 3 and found[:, 0] == pytest.approx(400, abs=2)
