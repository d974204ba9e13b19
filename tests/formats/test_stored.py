"""The files of each release, which every later one must open whole.

If a test here fails, make the code read the old file. Nothing here depends on today's defaults.
"""

import contextlib
import json
import shutil
import sqlite3
from pathlib import Path

import numpy as np
import pytest
import shapely

import gpucrowd
from gpucrowd.ensembles.studies import variants
from tests.results.analysis.pages import Page
from tests.results.recording.test_export import rows

PARTS = {
    "floors",
    "seams",
    "exits",
    "doors",
    "lines",
    "zones",
    "places",
    "refuges",
    "lifts",
    "landings",
}
RELEASES = sorted(path.parent.name for path in Path(__file__).parent.glob("*/scene.toml"))


@pytest.fixture(params=RELEASES)
def folder(request, tmp_path):
    return shutil.copytree(Path(__file__).parent / request.param, tmp_path / "stored")


def known_part(now, then):
    """`now`, without the keys and columns that are newer than `then`."""
    if isinstance(then, dict):
        return {key: known_part(now[key], then[key]) for key in then}
    if isinstance(then, list):
        return [known_part(*both) for both in zip(now, then, strict=True)]
    return now


def alike(now, then):
    if isinstance(then, shapely.Geometry):
        return now.is_empty if then.is_empty else now.hausdorff_distance(then) < 1e-5
    return now == pytest.approx(then)


def assert_same_table(now, then):
    assert len(rows(then)) > 2 and known_part(rows(now), rows(then)) == rows(then)


def test_this_version_has_its_files():
    assert gpucrowd.__version__ in RELEASES


def test_a_simulation_takes_the_arguments_of_the_first_release(folder):
    scene = gpucrowd.load_scene(folder / "scene.toml")
    assert gpucrowd.Simulation(scene=scene, backend="cpu", seed=3, site=None).seed == 3


def test_a_scene_means_what_it_meant(folder):
    scene = gpucrowd.load_scene(folder / "scene.toml")
    with gpucrowd.open_run(folder / "finished.h5") as run:
        assert scene.plan.origin == run.plan.origin
        for part in PARTS:
            for now, then in zip(getattr(scene.plan, part), getattr(run.plan, part), strict=True):
                assert all(alike(getattr(now, key), value) for key, value in vars(then).items())
        spelt_out = scene.replace(run.setup.parameters)  # each key that it had is still taken
        result = gpucrowd.Simulation(spelt_out, backend="cpu").run()
        assert (result.status, result.id.tolist()) == ("finished", run.result().id.tolist())


@pytest.mark.parametrize("name", ["finished", "stopped"])
def test_a_run_file_gives_the_same_frames_people_and_figures(folder, tmp_path, name):
    for part, format in {"frames": "csv", "people": "people"}.items():
        gpucrowd.export(folder / f"{name}.h5", tmp_path / "now.csv", format)
        assert_same_table(tmp_path / "now.csv", folder / f"{name}-{part}.csv")
    then = json.loads((folder / f"{name}.json").read_text())
    del then["warnings"]
    now = gpucrowd.report(folder / f"{name}.h5", tmp_path / "report.html")
    assert known_part(now, then) == then


def test_people_of_the_first_release_took_the_shortest_way_and_avoided_nothing(tmp_path):
    stored = shutil.copy(Path(__file__).parent / "0.1.0" / "finished.h5", tmp_path)
    with gpucrowd.open_run(stored) as run:
        people, plan = run.setup.people, run.plan
    assert people.shortest.tolist() == [True] * len(people)
    assert people.avoid.tolist() == [0] * len(people)
    assert people.avoided.tolist() == [[False] * len(plan.exits + plan.doors + plan.floors)]
    gpucrowd.report(stored, tmp_path / "report.html")
    text = Page(tmp_path / "report.html").text
    assert "take the shortest way" in text and "take the quickest way" not in text


def test_a_checkpoint_goes_on_from_its_moment_to_the_end(folder, tmp_path):
    with gpucrowd.open_run(folder / "stopped.h5") as run:
        before, last_frame = run.result(), run.times[-1]
    states = []
    result = gpucrowd.resume(
        folder / "stopped.h5",
        gpucrowd.load_scene(folder / "scene.toml"),
        progress=lambda simulation: states.append(simulation.state()),
    )
    assert states[0].time == pytest.approx(before.time) and before.evacuated > 0
    for key in ("id", "x", "y", "vx", "vy", "level"):
        np.testing.assert_array_equal(getattr(states[0], key), getattr(before.remaining, key))
    assert (result.status, result.evacuated + result.sheltered) == ("finished", before.placed)
    out = np.isfinite(before.exit_time)
    np.testing.assert_array_equal(result.exit_time[out], before.exit_time[out])
    gpucrowd.export(folder / "stopped.h5", tmp_path / "now.csv", end=last_frame)
    assert_same_table(tmp_path / "now.csv", folder / "stopped-frames.csv")


def test_a_run_begun_before_doors_were_counted_gives_no_partial_counts(tmp_path):
    folder = shutil.copytree(Path(__file__).parent / "0.2.0", tmp_path / "stored")
    before = gpucrowd.report(folder / "stopped.h5")
    result = gpucrowd.resume(folder / "stopped.h5", gpucrowd.load_scene(folder / "scene.toml"))
    figures = gpucrowd.report(folder / "stopped.h5")
    assert any("counted nobody at doors" in notice for notice in result.setup.notices)
    assert [figures[key] for key in ("door_flows", "stair_flows", "bottleneck")] == [None] * 3
    assert {level["cleared_at"] for level in figures["levels"].values()} == {None}
    assert figures["peak_density"] >= before["peak_density"] > 0


def test_a_studys_journal_gives_the_same_rows(folder, tmp_path, monkeypatch):
    with contextlib.closing(sqlite3.connect(folder / "study" / "study.sqlite")) as base:
        [(key,)] = base.execute("SELECT key FROM variants")
    monkeypatch.setattr(variants, "_key", lambda _: key)  # else another version makes its own runs
    shutil.copy(folder / "study" / "study.sqlite", tmp_path)
    scene = gpucrowd.load_scene(folder / "scene.toml")
    gpucrowd.study(scene, tmp_path, runs=3, progress=lambda *_: pytest.fail("a run is made again"))
    assert_same_table(tmp_path / "runs.csv", folder / "study" / "runs.csv")
