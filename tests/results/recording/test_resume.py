import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import h5py
import numpy as np
import pytest

import gpucrowd
from gpucrowd.model import PRESETS, Model
from gpucrowd.results.recording import writer
from tests.results.recording.rooms import ROOM, contents, write_room


@pytest.fixture(scope="module")
def mishaps(tmp_path_factory):
    folder = tmp_path_factory.mktemp("mishaps")
    write_room(folder, ROOM + "[simulation]\nfps = 30")
    subprocess.run(
        [sys.executable, "-m", "tests.results.recording.mishaps", folder],
        cwd=Path(__file__).parents[3],
        env=os.environ | {"NUMBA_THREADING_LAYER": "workqueue", "NUMBA_NUM_THREADS": "1"},
        check=True,
        timeout=900,
    )
    return folder


@pytest.fixture
def scene(tmp_path):
    return gpucrowd.load_scene(write_room(tmp_path))


@pytest.fixture
def stopped(scene, tmp_path):
    gpucrowd.Simulation(scene, backend="cpu").run(tmp_path / "run.h5", max_time=1)
    return tmp_path / "run.h5"


def opens_and_resumes(folder, name):
    """Returns the number of frames that were published."""
    with (
        gpucrowd.open_run(folder / f"{name}.h5") as run,
        gpucrowd.open_run(folder / "whole.h5") as whole,
    ):
        result = run.result()
        assert (result.status, len(result.remaining)) == ("interrupted", result.inside)
        out = whole.result().exit_time <= np.float32(result.time)
        assert np.isfinite(result.exit_time).tolist() == out.tolist()
        for key in ("person", "x", "y", "vx", "vy", "floor"):
            published = run._dataset(key)[: run._starts[-1]]
            np.testing.assert_array_equal(published, whole._dataset(key)[: len(published)])
        if run.frame_count:
            np.testing.assert_array_equal(run.state(-1).x, whole.state(run.frame_count - 1).x)
    assert gpucrowd.resume(folder / f"{name}.h5").status == "finished"
    assert contents(folder / f"{name}.h5") == contents(folder / "whole.h5")
    assert list(folder.glob(f"*{name}.h5.*")) == []
    return run.frame_count


def test_after_sigkill_at_20_moments_frames_open_and_the_run_resumes(mishaps):
    assert {path.read_text() for path in mishaps.glob("kill-*.status")} == {"-9"}
    assert len(list(mishaps.glob("kill-*.checkpoint"))) >= 10
    assert len({opens_and_resumes(mishaps, f"kill-{number}") for number in range(20)}) >= 10


@pytest.mark.parametrize(
    ("name", "status", "message"),
    [
        ("ctrl-c", "130", "interrupted"),
        ("sigterm", "130", "interrupted"),
        ("full", "1", "full.h5: cannot write: File too large"),
    ],
)
def test_ctrl_c_sigterm_and_a_full_disk_leave_a_message_and_a_run_that_resumes(
    mishaps, name, status, message
):
    said = (mishaps / f"{name}.err").read_text()
    assert (mishaps / f"{name}.status").read_text() == status
    assert message in said and "--resume" in said and "Traceback" not in said
    assert (mishaps / f"{name}.h5.checkpoint").exists() or name == "full"
    assert opens_and_resumes(mishaps, name) > 50


@pytest.mark.parametrize("fps", [0, 7])
def test_a_run_that_ran_out_of_time_goes_on_to_the_same_bits(scene, tmp_path, backend, fps):
    def start(name, max_time):
        simulation = gpucrowd.Simulation(scene, backend=backend, seed=3)
        return simulation.run(tmp_path / name, max_time=max_time, fps=fps)

    start("whole.h5", 1.5)
    assert start("run.h5", 0.5).status == "out of time"
    times = []
    gpucrowd.resume(
        tmp_path / "run.h5", backend=backend, max_time=1.5, progress=lambda s: times.append(s.time)
    )
    assert 0.5 <= times[0] < 0.6
    assert contents(tmp_path / "run.h5") == contents(tmp_path / "whole.h5")


def test_a_run_resumed_on_another_model_of_card_says_that_the_bits_may_differ(
    scene, tmp_path, device, monkeypatch
):
    gpucrowd.Simulation(scene, backend=device).run(tmp_path / "run.h5", max_time=0.1)
    assert gpucrowd.resume(tmp_path / "run.h5", backend=device, max_time=0.2).setup.notices == ()
    first = device.name
    monkeypatch.setattr(device, "name", "another card")
    gpucrowd.resume(tmp_path / "run.h5", backend=device, max_time=0.3)
    with gpucrowd.open_run(tmp_path / "run.h5") as run:
        [notice] = run.notices
    assert f"begun on {first}, resumed on another card" in notice and "may differ" in notice


def test_a_callback_that_raises_stops_the_run_and_its_max_time_is_kept(scene, tmp_path):
    with pytest.raises(ZeroDivisionError):
        simulation = gpucrowd.Simulation(scene, backend="cpu")
        simulation.run(tmp_path / "run.h5", max_time=2, progress=lambda _: 1 / 0)
    assert gpucrowd.resume(tmp_path / "run.h5", scene).time == pytest.approx(2, abs=0.1)
    assert gpucrowd.resume(tmp_path / "run.h5", scene).status == "finished"
    finished = (tmp_path / "run.h5").read_bytes()
    assert gpucrowd.resume(tmp_path / "run.h5", scene).evacuated == 40
    assert (tmp_path / "run.h5").read_bytes() == finished


def test_a_changed_scene_is_refused_but_for_its_max_time(scene, stopped):
    before = stopped.read_bytes()
    with pytest.raises(gpucrowd.InputError, match="has changed since the run began, in crowds"):
        gpucrowd.resume(stopped, scene.replace({"crowds.0.count": 41}))
    assert stopped.read_bytes() == before
    later = gpucrowd.resume(stopped, scene.replace({"simulation.max_time": 3}))
    assert later.time == pytest.approx(3, abs=0.1)


def test_a_damaged_or_newer_checkpoint_is_refused(stopped):
    checkpoint, before = Path(f"{stopped}.checkpoint"), stopped.read_bytes()
    checkpoint.write_bytes(checkpoint.read_bytes()[:-100])
    with pytest.raises(gpucrowd.InputError, match="delete it to resume from the start"):
        gpucrowd.resume(stopped)
    with checkpoint.open("wb") as file:
        np.savez(file, version=3)
    with pytest.raises(gpucrowd.InputError, match="newer gpucrowd"):
        gpucrowd.resume(stopped)
    assert stopped.read_bytes() == before


@pytest.mark.parametrize("with_checkpoint", [True, False])
def test_a_run_keeps_its_parameters_when_the_defaults_change(
    scene, stopped, tmp_path, monkeypatch, with_checkpoint
):
    gpucrowd.Simulation(scene, backend="cpu").run(tmp_path / "whole.h5")
    if not with_checkpoint:
        Path(f"{stopped}.checkpoint").unlink()
    monkeypatch.setitem(PRESETS, "measured", {"range": 3, "time_gap": 2})
    monkeypatch.setattr(Model, "default_dt", 0.013)
    later = gpucrowd.load_scene(tmp_path / "room.toml")
    assert (later.model.range, later.simulation.dt) == (3, 0.013)
    gpucrowd.resume(stopped, later)
    assert contents(stopped) == contents(tmp_path / "whole.h5")


def test_a_parameter_that_is_newer_than_the_run_takes_its_default(scene, stopped):
    with h5py.File(stopped, "r+") as file:
        setup = json.loads(file.pop("setup")[()])
        del setup["parameters"]["model"]["mass"]
        setup["versions"]["gpucrowd"] = "0.0.1"
        file["setup"] = json.dumps(setup)
        file.attrs["version"] = 4  # the last without checksums
    assert gpucrowd.report(stopped, stopped.with_suffix(".html"))["status"] == "out of time"
    gpucrowd.resume(stopped, max_time=2)
    expected = gpucrowd.Simulation(scene, backend="cpu").run().exit_time
    np.testing.assert_array_equal(gpucrowd.resume(stopped).exit_time, expected)
    with gpucrowd.open_run(stopped) as run:
        assert run.notices == (f"begun by gpucrowd 0.0.1, resumed by {gpucrowd.__version__}",)


@pytest.mark.parametrize(
    "change", [{"engine/now.vx": None}, {"engine/crowding.peak": np.zeros(1, "f")}]
)
def test_a_checkpoint_of_another_engine_is_refused(stopped, change):
    checkpoint, before = Path(f"{stopped}.checkpoint"), stopped.read_bytes()
    with np.load(checkpoint) as stored:
        arrays = {key: array for key, array in (dict(stored) | change).items() if array is not None}
    arrays["arrays"] = sum(key.startswith("engine/") for key in arrays)
    with checkpoint.open("wb") as file:
        np.savez(file, **arrays)
    with pytest.raises(gpucrowd.InputError, match="does not fit this gpucrowd; go on with"):
        gpucrowd.resume(stopped)
    assert stopped.read_bytes() == before


def test_a_disk_that_reports_no_room_stops_the_run_where_it_resumes(scene, tmp_path, monkeypatch):
    gpucrowd.Simulation(scene, backend="cpu").run(tmp_path / "whole.h5")
    simulation, usage = gpucrowd.Simulation(scene, backend="cpu"), shutil.disk_usage(tmp_path)
    monkeypatch.setattr(writer, "PUBLISH_SECONDS", 0)
    free = iter([10**9] * 25)  # for so many frames
    with monkeypatch.context() as disk:
        disk.setattr(shutil, "disk_usage", lambda _: usage._replace(free=next(free, 0)))
        with pytest.raises(gpucrowd.GpucrowdError, match=r"No space left on device.*--resume"):
            simulation.run(tmp_path / "run.h5")
    assert opens_and_resumes(tmp_path, "run") == 25


def test_the_checkpoint_of_another_run_is_not_used(scene, stopped, tmp_path):
    gpucrowd.Simulation(scene, backend="cpu", seed=1).run(tmp_path / "other.h5", max_time=1)
    (tmp_path / "other.h5.checkpoint").replace(f"{stopped}.checkpoint")
    expected = gpucrowd.Simulation(scene, backend="cpu").run().exit_time
    np.testing.assert_array_equal(gpucrowd.resume(stopped).exit_time, expected)
