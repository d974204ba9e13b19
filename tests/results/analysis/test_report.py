import json

import pytest

import gpucrowd
from tests.cli.commands import call
from tests.results.analysis.pages import NASTY, Page
from tests.results.recording.rooms import ROOM, write_room

TWO_LEVELS = {
    "name": NASTY,
    "levels": [
        {"name": "ground", "walkable": [[0, 0], [12, 0], [12, 6], [0, 6]]},
        {"name": f"up {NASTY}", "elevation": 2, "walkable": [[8, 0], [12, 0], [12, 6], [8, 6]]},
    ],
    "stairs": [
        {
            "lower": {"level": "ground", "edge": [[4, 2], [4, 4]]},
            "upper": {"level": f"up {NASTY}", "edge": [[8, 2], [8, 4]]},
        }
    ],
    "exits": [{"name": f"_{NASTY}", "level": "ground", "shape": [[0, 2], [0, 4]]}],
    "crowds": [
        {
            "name": f"crowd {NASTY}",
            "level": f"up {NASTY}",
            "people": {"id": [NASTY, "=1+1"], "x": [10, 11], "y": [3, 3], "delay": [0, 100]},
        }
    ],
    "limits": {"evacuation_time": 20},
}


def test_the_command_writes_the_figures_of_a_run_that_has_no_frames(tmp_path, capsys):
    scene = write_room(tmp_path, ROOM + "[model]\nvision = 2.5\n[limits]\nevacuation_time = 600")
    simulation = gpucrowd.Simulation(gpucrowd.load_scene(scene), backend="cpu", seed=12345)
    result = simulation.run(tmp_path / "run.h5", fps=0)
    status, out, _ = call(
        capsys, "report", tmp_path / "run.h5", "-o", tmp_path / "r.html", "--json"
    )
    figures, page = json.loads(out), Page(tmp_path / "r.html")
    assert (status, figures, figures["verdict"]) == (0, gpucrowd.report(result), "pass")
    time = result.evacuation_time
    assert page.row("Evacuation time") == ["600.00 s", f"{time:.2f} s", "pass"]
    [east] = [
        each for name, each in page.table("Exit", "People").items() if name.startswith("east")
    ]
    assert (east["People"], east["Flow (/s)"]) == (
        "40",
        f"{figures['exit_flows']['east']['flow']:.2f}",
    )
    assert page.row("approach")[0] == "40"
    changed = "slowing to keep companions in view is 2.5"
    for fact in ("Seed 12345", f"gpucrowd {gpucrowd.__version__}", changed, "Pass."):
        assert fact in page.text
    assert "110" in dict(page.pictures)["Peak density."]  # an axis, in the scene's coordinates
    assert "(limit 600.0 s: pass)" in call(capsys, "report", tmp_path / "run.h5")[1]


@pytest.mark.filterwarnings("error")
def test_an_unfinished_run_shows_who_is_inside_and_escapes_names(tmp_path):
    result = gpucrowd.Simulation(gpucrowd.build_scene(TWO_LEVELS), backend="cpu").run(max_time=30)
    figures = gpucrowd.report(result, tmp_path / "r.html")
    page = Page(tmp_path / "r.html")
    assert (figures["verdict"], page.row("Evacuation time")) == (
        "fail",
        ["20.00 s", "none", "fail"],
    )
    assert "it has no evacuation time" in page.text and "people are out after" not in page.text
    assert page.row(f"up {NASTY}")[:2] == ["2", "not clear"]
    assert "1 of 2 people were still inside at 30.0 s" in page.text
    assert [f"up {NASTY}", "1", "=1+1"] in [row[1:] for row in page.rows]
    assert page.table("Exit")[f"_{NASTY}"]["People"] == "1" and page.row(f"crowd {NASTY}")[0] == "2"
    pictures = dict(page.pictures)
    assert f"_{NASTY}" in pictures["ground: peak density."]
    assert f"_{NASTY}" in pictures["People who have passed each exit. The slope is the flow."]
    assert "stairs-1" in pictures["ground: the plan."]
    assert "stairs-1" not in pictures[f"up {NASTY}: peak density."]
    assert f"up {NASTY}: who is still inside at 30.0 s." in pictures
