import json

import numpy as np
import pytest
from matplotlib.colors import to_rgb
from matplotlib.image import imread

from gpucrowd.checking.picture import COLOURS

HALL = r"""
name = 'Hall $\bad{$ 東'
geometry.walkable = [[0, 0], [12, 0], [12, 6], [0, 6]]
crowds = [{ count = 20 }]
exits = [{ name = '$\x$', shape = [[0, 2], [0, 4]] }, { name = "east", shape = [[12, 2], [12, 4]] }]
"""
STRAY = HALL.replace("[12, 2], [12, 4]", "[13, 2], [13, 4]")


def is_red(path):
    return np.abs(imread(path)[..., :3] - to_rgb(COLOURS["error"])).max(axis=2) < 0.02


def test_a_sound_scene_passes_with_nothing_marked(command, tmp_path):
    (tmp_path / "hall.toml").write_text(HALL)
    status, out, err = command("check hall.toml -o plan.png")
    assert (status, err) == (0, "") and "72 m², head count 20, no faults" in out
    assert is_red("plan.png").sum() < 100  # the legend's ring


def test_an_exit_off_the_plan_is_drawn_where_it_was_typed(command, tmp_path):
    (tmp_path / "hall.toml").write_text(STRAY)
    status, out, err = command("check hall.toml -o plan.png --json")
    (finding,) = json.loads(out)["findings"]
    assert status == 2 and "1.00 m outside the walkable area, near (13.00, 3.00)" in err
    assert finding.items() >= {"kind": "exit", "x": 13, "y": 3, "level": "ground"}.items()
    red = is_red("plan.png")
    assert red[:, int(0.85 * red.shape[1]) :].sum() > 500


def test_every_stray_exit_is_reported_and_nobody_is_blamed_on_them(command, tmp_path):
    (tmp_path / "hall.toml").write_text(STRAY.replace("[0, 2], [0, 4]", "[0, 20], [0, 22]"))
    status, out, _ = command("check hall.toml -o plan.svg --json")
    assert status == 2 and [each["kind"] for each in json.loads(out)["findings"]] == ["exit"] * 2
    assert b"<svg" in (tmp_path / "plan.svg").read_bytes()


@pytest.mark.parametrize("text", [None, "name = ", HALL.replace("count", "cuont")])
def test_an_unreadable_scene_still_gives_json_and_keeps_the_older_picture(command, tmp_path, text):
    if text:
        (tmp_path / "hall.toml").write_text(text)
    (tmp_path / "plan.png").write_text("older")
    status, out, err = command("check hall.toml -o plan.png --json")
    assert status == 2 and not json.loads(out)["ok"] and "error: [1] hall.toml" in err
    assert (tmp_path / "plan.png").read_text() == "older"


@pytest.mark.parametrize("output", ["hall.toml", "plan.xyz", "nowhere/plan.png"])
def test_a_bad_output_is_refused(command, tmp_path, output):
    (tmp_path / "hall.toml").write_text(HALL)
    status, _, err = command(f"check hall.toml -o {output}")
    assert status == 2 and err.startswith(f"error: {output}")
    assert (tmp_path / "hall.toml").read_text() == HALL


def test_many_findings_are_cut_short_in_text_but_not_in_json(command, tmp_path):
    # Thirteen posts stand 0.2 m from a wall. Each gets a warning for that narrow gap.
    posts = [
        [[x, 0.2], [x + 0.1, 0.2], [x + 0.1, 0.3], [x, 0.3]] for x in np.arange(1, 11, 0.8).tolist()
    ]
    (tmp_path / "hall.toml").write_text(f"{HALL}geometry.obstacles = {posts}")
    status, out, err = command("check hall.toml --json")
    assert status == 0 and len(json.loads(out)["findings"]) == 13
    assert err.count("warning:") == 10 and "and 3 more" in err
