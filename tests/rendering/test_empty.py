"""Pictures of a scene with nobody in it."""

import pytest
from PIL import Image

import gpucrowd
from gpucrowd.rendering import palette
from tests.needs import need_gl, need_module
from tests.rendering.walks import Walk, hall, house, pixels, tinted


@pytest.mark.parametrize("document", [hall(), house()], ids=["hall", "house"])
def test_with_nobody_every_camera_and_colouring_shows_the_building(shoot, document):
    picture = shoot(Walk(document, []))
    looks = [{"colour": each, "trails": 2} for each in ("speed", "density", "group", "exit")]
    for options in looks + [{"camera": each} for each in ("top", "orbit", "follow")]:
        assert (picture(1.2, **options) == palette.FLOOR).all(axis=-1).mean() > 0.15, options


def test_a_simulated_empty_scene_gives_a_still_and_videos(tmp_path):
    need_gl()
    run = tmp_path / "run.h5"
    gpucrowd.Simulation(gpucrowd.build_scene(hall() | {"crowds": [{"count": 0}]})).run(run)
    for name in ("still.png", "film.gif", "film.mp4"):
        gpucrowd.render(run, tmp_path / name, size=(480, 270))
    _, frame = need_module("imageio_ffmpeg").read_frames(tmp_path / "film.mp4")
    for source in (tmp_path / "still.png", tmp_path / "film.gif"):
        assert tinted(pixels(source), 1).any(), "its exits"
    assert (pixels(Image.frombytes("RGB", (480, 270), frame)).min(axis=-1) > 240).mean() > 0.2
    with pytest.raises(gpucrowd.InputError, match="the run has no people"):
        gpucrowd.render(run, tmp_path / "still.png", follow=3)
