import shutil
import subprocess
import sys

import h5py
import numpy as np
import pytest

import gpucrowd
from gpucrowd.errors import InputError
from gpucrowd.results.recording import writer as writing
from gpucrowd.results.recording.checksums import Progress
from gpucrowd.results.recording.files import claimed
from gpucrowd.results.recording.reader import open_run
from tests.results.recording import madeup


@pytest.fixture
def path(tmp_path):
    return tmp_path / "run.h5"


@pytest.mark.parametrize("ids", [(30, 10, 20), ("Zoë", "李", "=1+1")])
def test_the_setup_comes_back_whole(path, ids):
    made = madeup.setup(ids)
    madeup.record(path, made, 3.0)
    with open_run(path) as run:
        for key in ("name", "label", "document", "files", "parameters", "plan", "seed", "notices"):
            assert getattr(run.setup, key) == getattr(made, key)
        assert run.people.id.tolist() == list(ids)
        assert run.people.id.dtype == made.people.id.dtype
        assert run.people.relations.b.tolist() == [1]
        assert run.groups.medoid.tolist() == [0, 0, 2]


@pytest.mark.parametrize("buffer_rows", [4, 1000])
def test_frames_hold_only_those_inside(path, monkeypatch, buffer_rows):
    monkeypatch.setattr(writing, "BUFFER_ROWS", buffer_rows)
    madeup.record(path, madeup.setup(), 3.0)
    with open_run(path) as run:
        assert run.times.tolist() == [k / 5 for k in range(16)]
        assert run.evacuated.tolist() == [0] * 5 + [1] * 5 + [2] * 5 + [3]
        for index, time in enumerate(run.times.tolist()):
            for got, expected in zip(run.frame(index), madeup.frame(3, time), strict=True):
                np.testing.assert_array_equal(got, expected, strict=True)
        with pytest.raises(IndexError, match="there are 16"):
            run.frame(16)


def test_a_state_is_in_person_order_and_the_users_coordinates(path):
    madeup.record(path, madeup.setup(), 3.0)
    with open_run(path) as run:
        state = run.state(5)
    assert (state.time, state.id.tolist()) == (1.0, [10, 20])
    assert (state.x.tolist(), state.y.tolist()) == ([499_961.0] * 2, [5_599_997.0, 5_599_998.0])
    assert (state.level.tolist(), state.z.tolist()) == (["upper", "ground"], [4.0, 0.0])


def test_an_unfinished_run_has_no_evacuation_time_and_says_who_is_where(path):
    madeup.record(path, madeup.setup(), 2.5)
    with open_run(path) as run:
        summary = run.result().summary()
    assert (summary["placed"], summary["evacuated"], summary["inside"]) == (3, 2, 1)
    assert (summary["status"], summary["evacuation_time"]) == ("out of time", None)
    assert (summary["exits"], summary["groups"]) == ({"=1+1": 2}, 1)
    assert summary["stuck"] == [
        {"count": 1, "x": 499_962.5, "y": 5_599_998.0, "level": "ground", "ids": [20]}
    ]


def test_another_process_follows_a_file_that_is_being_written(path):
    follow = (
        "import sys; from gpucrowd import open_run; run = open_run(sys.argv[1])\n"
        "for _ in sys.stdin: run.refresh(); print(run.status, run.frame_count, "
        "len(run.state(-1)), run.result().evacuated, flush=True)"
    )
    command = [sys.executable, "-c", follow, path]
    with claimed(path):
        writer = madeup.record(path, madeup.setup(), 0.8, close=False)
        with subprocess.Popen(command, stdin=-1, stdout=-1, text=True) as reader:

            def look():
                print(file=reader.stdin, flush=True)
                return reader.stdout.readline().split()

            assert look() == ["running", "5", "3", "0"]
            writer.add(madeup.frame(3, 1.0), 1)
            writer.publish()
            writer.update(madeup.outcome(3, 1.0))
            assert look() == ["running", "6", "2", "1"]
            writer.add(madeup.frame(3, 3.0), 3)
            writer.publish()
            writer.update(madeup.outcome(3, 3.0), "finished")
            writer.close()
            assert look() == ["finished", "7", "0", "3"]


def test_a_live_run_stays_live_when_the_current_folder_changes(path, tmp_path, monkeypatch):
    writer = madeup.record(tmp_path / "open.h5", madeup.setup(), 0.8, close=False)
    shutil.copy(tmp_path / "open.h5", path)
    writer.close()
    monkeypatch.chdir(tmp_path)
    with claimed(path), open_run(path.name) as run:
        monkeypatch.chdir(tmp_path.parent)
        run.refresh()
        assert run.status == "running"


def test_results_that_are_ahead_of_the_published_time_are_held_back(path):
    madeup.record(path, madeup.setup(), 3.0)
    with h5py.File(path, "r+") as file:
        file["progress"][()] = Progress(6, 1.0, b"running", rewriting=1).record()
    with open_run(path) as run:
        result = run.result()
    assert (result.status, result.evacuated, result.evacuation_time) == ("interrupted", 1, None)
    assert result.remaining.id.tolist() == [10, 20]


@pytest.mark.parametrize("closed", [True, False])
@pytest.mark.parametrize("share", [0.001, 0.02, 0.1, 0.5, 0.999])
def test_a_truncated_file_is_refused(path, tmp_path, closed, share):
    writer = madeup.record(path, madeup.setup(range(200)), 40.0, close=closed)
    cut = tmp_path / "cut.h5"
    cut.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    writer.close()
    with pytest.raises(InputError, match=r"cut\.h5: the run file is cut short"):
        open_run(cut)


def read_whole(path):
    with open_run(path) as run:
        return run.result().summary(), [run.state(i).x.tolist() for i in range(run.frame_count)]


def test_a_copy_that_ends_in_zeros_is_refused_or_lacks_nothing(path):
    madeup.record(path, madeup.setup(), 3.0)
    whole, expected, refused = path.read_bytes(), read_whole(path), 0
    for kept in range(2000, len(whole), 2000):
        path.write_bytes(whole[:kept].ljust(len(whole), b"\0"))
        try:
            assert read_whole(path) == expected
        except InputError as error:
            refused += "cut short or damaged" in str(error)
    assert refused > 10


@pytest.mark.parametrize("name", ["plan", "people/x", "frames/vx", "outcome/exit", "density/peak"])
def test_a_file_that_lacks_a_part_is_refused(path, name):
    madeup.record(path, madeup.setup(), 3.0)
    with h5py.File(path, "r+") as file:
        del file[name]
    with pytest.raises(InputError, match="damaged"):
        read_whole(path)


@pytest.mark.parametrize(("name", "value"), [("person", 3), ("floor", -1), ("end", 0)])
def test_an_impossible_frame_is_refused_in_a_file_without_checksums(path, name, value):
    madeup.record(path, madeup.setup(), 3.0)
    with h5py.File(path, "r+") as file:
        file.attrs["version"] = 4
        file["frames"][name][2] = value
    with pytest.raises(InputError, match="damaged"):
        read_whole(path)


def test_foreign_and_newer_files_are_refused(path, tmp_path):
    with pytest.raises(InputError, match="No such file"):
        open_run(path)
    with pytest.raises(InputError, match="Is a directory"):
        open_run(tmp_path)
    shutil.copy(__file__, path)
    with pytest.raises(InputError, match="not a run file"):
        open_run(path)
    h5py.File(path, "w").close()
    with pytest.raises(InputError, match="not a gpucrowd run file"):
        open_run(path)
    madeup.record(path, madeup.setup(), 1.0)
    with h5py.File(path, "r+") as file:
        file.attrs["version"] = 6
    with pytest.raises(InputError, match="newer gpucrowd, in version 6"):
        open_run(path)


@pytest.mark.parametrize("closed", [True, False], ids=["finished", "still being written"])
def test_a_file_that_is_open_twice_gives_the_same_frames(path, tmp_path, closed):
    crowd = {"count": 60, "delay": 20}
    document = {"geometry": {"walkable": [[0, 0], [9, 0], [9, 9], [0, 9]]}, "crowds": [crowd]}
    scene = gpucrowd.build_scene(document | {"exits": [{"shape": [[0, 4], [0, 5]]}]})
    gpucrowd.Simulation(scene, backend="cpu").run(path)
    with open_run(path) as run:
        expected = [run.frame(k).x for k in range(run.frame_count)]
        live = writing.RunWriter(tmp_path / "live.h5", run.setup, run.result().outcome, (run, 200))
    shutil.copy(tmp_path / "live.h5", unclosed := tmp_path / "unclosed.h5")
    live.close()
    read = path if closed else unclosed
    with open_run(read) as one, open_run(read) as other:
        one.refresh()
        assert one.frame_count >= 200
        for run in one, other:
            for k in range(run.frame_count):
                np.testing.assert_array_equal(run.frame(k).x, expected[k])
