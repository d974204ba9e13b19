import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.needs import need_gl, need_program
from tests.rendering.walks import Walk, hall


def test_a_user_plays_pauses_slides_and_follows_a_growing_run(tmp_path):
    need_gl()
    display = [need_program("xvfb-run"), "--auto-servernum", "-s", "-screen 0 1280x720x24"]
    script = [sys.executable, "-m", "tests.rendering.scripted_user", tmp_path / "run.h5"]
    root = Path(__file__).parents[2]
    ended = subprocess.run([*display, *script], cwd=root, capture_output=True, text=True)
    assert (ended.returncode, ended.stderr) == (0, "")


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a display")
def test_without_a_display_view_suggests_render_and_serve(tmp_path):
    need_gl()
    run = Walk(hall(), [[4, 7]]).record(tmp_path / "run.h5")
    command, env = [sys.executable, "-m", "gpucrowd", "view", run], os.environ | {"DISPLAY": ""}
    ended = subprocess.run(command, env=env, capture_output=True, text=True)
    assert ended.returncode == 1
    assert ended.stderr.startswith("error: cannot open a window") and "serve" in ended.stderr
