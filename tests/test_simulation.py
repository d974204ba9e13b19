import subprocess
import sys

import numpy as np
import pytest
import shapely

import gpucrowd
from tests.needs import need_module, public
from tests.results.recording.rooms import ROOM, contents, write_room
from tests.results.recording.test_export import LOADERS, load, rows


@pytest.fixture
def scene(tmp_path):
    return gpucrowd.load_scene(write_room(tmp_path))


def simulation(scene, **options):
    return gpucrowd.Simulation(scene, **{"backend": "cpu"} | options)


@pytest.mark.parametrize("name", gpucrowd.__all__)
def test_every_public_name_exists(name):
    assert public(name)


def test_importing_the_command_line_loads_no_heavy_library():
    heavy = "{'numpy', 'numba', 'h5py', 'shapely', 'pydantic'}"
    code = f"import sys, gpucrowd.cli; print({heavy} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_a_result_is_the_same_live_from_its_file_and_unrecorded(scene, tmp_path):
    live = simulation(scene, seed=np.int64(7)).run(tmp_path / "run.h5")
    assert (live.status, live.seed, live.exits, live.inside) == ("finished", 7, {"east": 40}, 0)
    assert live.evacuation_time == pytest.approx(live.exit_time.max())
    with gpucrowd.open_run(tmp_path / "run.h5") as run:
        empty = run.times[run.evacuated == 40]  # the engine sees it up to half a second late
        assert empty[0] == pytest.approx(live.evacuation_time, abs=0.21) and len(empty) <= 3
        assert all(len(run.state(i)) + out == 40 for i, out in enumerate(run.evacuated))
        for other in (run.result(), simulation(scene, seed=7).run()):
            assert other.summary() == live.summary()
            for key in ("id", "group", "exit", "exit_time", "waiting_time", "separation"):
                np.testing.assert_array_equal(getattr(other, key), getattr(live, key))
            np.testing.assert_array_equal(other.line_times["approach"], live.line_times["approach"])
            np.testing.assert_array_equal(other.density.peak, live.density.peak)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["room.toml", "run.h5"]


@pytest.mark.parametrize("fps", [7, 60])
def test_frames_lie_between_the_steps_at_exact_times(scene, tmp_path, backend, fps):
    stepped = simulation(scene, backend=backend)
    times, places = [], []
    while stepped.time < 0.5 + stepped.dt:
        state = stepped.state()
        times.append(state.time)
        places.append(state.x)
        stepped.step()
    simulation(scene, backend=backend).run(tmp_path / "run.h5", max_time=0.5, fps=fps)
    with gpucrowd.open_run(tmp_path / "run.h5") as run:
        assert run.frame_count > fps / 2
        for index in range(run.frame_count):
            expected = [np.interp(index / fps, times, path) for path in np.transpose(places)]
            np.testing.assert_allclose(run.state(index).x, expected, rtol=0, atol=1e-5)


def test_a_simulation_that_was_stepped_is_recorded_from_the_start(scene, tmp_path):
    stepped = simulation(scene)
    stepped.step(7)
    assert stepped.time == pytest.approx(7 * stepped.dt)
    stepped.run(tmp_path / "stepped.h5", max_time=2)
    simulation(scene).run(tmp_path / "fresh.h5", max_time=2)
    assert contents(tmp_path / "stepped.h5") == contents(tmp_path / "fresh.h5")


def test_a_run_at_fps_0_has_results_but_no_frames_to_export(scene, tmp_path):
    simulation(scene).run(tmp_path / "run.h5", fps=0)
    with gpucrowd.open_run(tmp_path / "run.h5") as run:
        assert (run.frame_count, run.result().evacuated) == (0, 40)
        with pytest.raises(gpucrowd.InputError, match="fps = 0"):
            gpucrowd.export(run, tmp_path / "out.txt")


@pytest.mark.parametrize("format", LOADERS)
def test_pedpy_finds_everyone_in_the_walkable_area_and_our_flow(scene, tmp_path, format):
    pedpy = need_module("pedpy")
    result = simulation(scene).run(tmp_path / "run.h5", fps=10)
    ours = gpucrowd.report(result)["line_flows"]["approach"]
    gpucrowd.export(tmp_path / "run.h5", tmp_path / "out", format)
    loaded = load(format, tmp_path / "out")
    area = shapely.box(100, 200, 110, 206) - shapely.box(105, 202, 106, 203)
    assert pedpy.is_trajectory_valid(traj_data=loaded, walkable_area=pedpy.WalkableArea(area))
    if format != "txt":
        name = {"pedpy": "ped_data_archive_hdf5", "jupedsim": "jupedsim_sqlite"}[format]
        exported = getattr(pedpy, f"load_walkable_area_from_{name}")(
            trajectory_file=tmp_path / "out"
        )
        assert exported.polygon.equals(area)
    line = pedpy.MeasurementLine([(108.5, 200), (108.5, 206)])
    theirs = pedpy.compute_n_t(traj_data=loaded, measurement_line=line)[1].frame / 10
    assert len(theirs) == ours["count"] == 40
    tenth, nine_tenths = np.sort(theirs)[[3, 35]]  # the 4th and the 36th of 40, which are 32 apart
    assert ours["flow"] == pytest.approx(32 / (nine_tenths - tenth), rel=0.02)


def test_grouping_alone_gives_the_groups_of_a_run_under_the_users_ids(tmp_path):
    (tmp_path / "people.csv").write_text("id,x,y\nZoë,101,201\n=1+1,102,201\nBo,103,205\n", "utf-8")
    (tmp_path / "ties.csv").write_text("a,b,relation\nZoë,=1+1,family\n", "utf-8")
    crowd = '[[crowds]]\npeople = "people.csv"\nrelations = "ties.csv"'
    scene = gpucrowd.load_scene(write_room(tmp_path, ROOM.split("[[crowds]]")[0] + crowd))
    table = gpucrowd.group(scene, tmp_path / "groups.csv", backend="cpu")
    state = simulation(scene).state()
    assert table.group.tolist() == state.group.tolist() == [0, 0, 1]
    assert (state.id.tolist(), state.x.tolist()) == (["Zoë", "=1+1", "Bo"], [101, 102, 103])
    written = rows(tmp_path / "groups.csv")
    assert [row["id"] for row in written] == ["Zoë", "'=1+1", "Bo"]
    assert written[0]["medoid"] == written[1]["medoid"] in ("Zoë", "'=1+1")
    with pytest.raises(gpucrowd.InputError, match="would overwrite an input"):
        gpucrowd.group(scene, tmp_path / "people.csv", backend="cpu")
