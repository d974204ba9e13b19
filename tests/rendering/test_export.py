"""`gpucrowd render` and `gpucrowd.render`."""

import json
import os
import subprocess
import sys

import numpy as np
import psutil
import pytest
from PIL import Image, ImageSequence

import gpucrowd
from gpucrowd.cli import main
from tests.needs import need_gl, need_module, without_gl
from tests.rendering.walks import Walk, hall, pixels, tinted

imageio_ffmpeg = need_module("imageio_ffmpeg")
video = need_module("gpucrowd.rendering.video")
export = need_module("gpucrowd.rendering.export")


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Walk(hall(), [[4, 7]], velocity=(2, 0)).record(tmp_path / "run.h5")

    def call(line):
        with pytest.raises(SystemExit) as ended:
            main(["render", *line.split()])
        return ended.value.code, capsys.readouterr().err

    return call


def walker(image):
    """The middle of most blue pixels, as a GIF's few colours may turn a stray one blue."""
    return np.percentile(np.argwhere(tinted(image, 2))[:, ::-1], (10, 90), axis=0).mean(axis=0)


def frames_of(path):
    if path.endswith(".gif"):
        with Image.open(path) as film:
            return [pixels(each) for each in ImageSequence.Iterator(film)]
    reader = imageio_ffmpeg.read_frames(path)
    size = next(reader)["size"]
    return [pixels(Image.frombytes("RGB", size, each)) for each in reader]


@pytest.mark.parametrize("name", ["film.mp4", "film.gif"])
def test_a_video_shows_from_start_to_end_at_its_speed(command, name):
    need_gl()
    options = "--camera top --size 640x400"
    status, err = command(f"run.h5 -o {name} --start 1 --end 3 --speed 2 --fps 5 {options}")
    assert status == 0 and "6 of 6 frames" in err
    ends = []
    for time in (1, 3):
        assert command(f"run.h5 -o still.png --time {time} {options}")[0] == 0
        ends.append(walker(pixels("still.png")))
    walked = np.array([walker(frame) for frame in frames_of(name)])
    assert ends[1][0] > ends[0][0] + 50
    assert walked == pytest.approx(np.linspace(*ends, 6), abs=2)
    assert sorted(os.listdir()) == [name, "run.h5", "still.png"]


def test_memory_does_not_grow_with_the_video(tmp_path):
    need_gl()
    places = np.random.default_rng(0).uniform(10, 110, (10_000, 2))
    run = Walk(hall(200, 120), places, velocity=(1, 0)).record(tmp_path / "run.h5", end=45)
    used, process = [], psutil.Process()
    options = {"size": (320, 200), "speed": 5, "fps": 10, "trails": 1}
    gpucrowd.render(
        run,
        tmp_path / "a.mp4",
        progress=lambda *_: used.append(process.memory_info().rss),
        **options,
    )
    # Keeping the last 60 frames of the run would take 30 MB, and their pictures 15 MB.
    assert len(used) == 91 and min(used[-10:]) - max(used[20:30]) < 5e6


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("-o a.avi", "a.avi: the name must end in .mp4, .gif or .png"),
        ("-o a.png --camera tpo", "camera: it should be 'overview', 'top', 'orbit' or 'follow'"),
        ("-o a.png --size 800", "size: it should be two numbers with 'x' between them, not '800'"),
        ("-o a.png --size 9000x9000", "size: it should be less than or equal to 3840"),
        ("-o a.mp4 --size 801x600", "an MP4 needs even numbers"),
        ("-o a.png --zoom nan", "zoom: it should be a finite number"),
        ("-o a.png --time 9", "run.h5: time 9 s is after the run's end, at 4 s"),
        ("-o a.mp4 --start 9", "run.h5: start 9 s is after the run's end, at 4 s"),
        ("-o a.mp4 --time 1", "time is for a still"),
        ("-o a.png --speed 2", "speed is for a video"),
        ("-o a.mp4 --start 2 --end 1", "end: it should be after the start"),
        ("-o a.png --level grund", 'unknown level "grund"; did you mean "ground"?'),
        ("-o a.png --follow 7", "nobody has the id '7'; the ids begin 100"),
        ("-o a.png --follow 100 --camera top", "it needs the camera 'follow'"),
        ("-o none/a.png", "the folder none does not exist"),
    ],
)
def test_bad_input_is_named_and_loses_nothing(command, tmp_path, line, message):
    for name in ("a.png", "a.mp4"):
        (tmp_path / name).write_text("older")
    status, err = command(f"run.h5 {line}")
    assert status == 2 and message in err
    assert sorted(os.listdir()) == ["a.mp4", "a.png", "run.h5"]
    assert (tmp_path / "a.png").read_text() == (tmp_path / "a.mp4").read_text() == "older"


def test_a_run_without_frames_says_so(command, tmp_path):
    Walk(hall(), [[4, 7]]).record(tmp_path / "none.h5", fps=0.0)
    status, err = command("none.h5 -o a.png")
    assert status == 2 and "none.h5: it was recorded with fps 0" in err


def test_a_misspelt_option_is_refused():
    with pytest.raises(gpucrowd.InputError, match='unknown option "color"; did you mean "colour"'):
        gpucrowd.render("run.h5", "a.png", color="speed")


def test_an_interrupted_video_leaves_the_older_one(command, tmp_path):
    need_gl()
    (tmp_path / "a.mp4").write_text("older")

    def interrupt(done, total):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        gpucrowd.render("run.h5", "a.mp4", size="320x200", progress=interrupt)
    assert sorted(os.listdir()) == ["a.mp4", "run.h5"]
    assert (tmp_path / "a.mp4").read_text() == "older"


def test_a_failure_of_ffmpeg_is_reported(tmp_path):
    pictures = [Image.new("RGB", (320, 200))] * 50
    with pytest.raises(gpucrowd.GpucrowdError, match="No such file or directory"):
        video.write_mp4(tmp_path / "gone" / "a.mp4", pictures, (320, 200), 25)


@pytest.mark.parametrize(("seconds", "speed"), [(0, 1), (40, 1), (41, 2), (400, 10), (401, 20)])
def test_a_long_run_is_sped_up(seconds, speed):
    assert export.default_speed(seconds) == speed


def test_without_gl_the_packages_are_named(command, tmp_path):
    env = os.environ | without_gl(tmp_path / "lib")

    def call(line):
        arguments = [sys.executable, "-m", "gpucrowd", *line.split()]
        return subprocess.run(arguments, env=env, capture_output=True, text=True)

    failed = call("render run.h5 -o a.png")
    assert failed.returncode == 1 and "Traceback" not in failed.stderr
    assert "libegl1 libegl-mesa0 libgl1-mesa-dri libgl1" in failed.stderr
    assert sorted(os.listdir()) == ["lib", "run.h5"]
    rendering = json.loads(call("doctor --json").stdout)["rendering"]
    assert not rendering["usable"] and "libegl1" in rendering["why_not"]
