"""A damaged run file or checkpoint is refused, and never gives other numbers."""

import pickle
import random
import zlib
from pathlib import Path

import h5py
import numpy as np
import pytest

import gpucrowd
from gpucrowd import InputError, open_run
from gpucrowd.results.recording import writer
from gpucrowd.results.recording.checkpoint import read_checkpoint
from tests.results.recording import madeup, venue
from tests.results.recording.rooms import write_room


@pytest.fixture
def path(tmp_path):
    return tmp_path / "run.h5"


def everything(path):
    with open_run(path) as run:
        frames = [run.frame(index) for index in range(run.frame_count)]
        result = run.result()
        return pickle.dumps([run.setup, run.evacuated, frames, result.outcome, result.status])


def flipped(content, at, bit=0):
    return content[:at] + bytes([content[at] ^ 1 << bit]) + content[at + 1 :]


def flip(path, name, row=0):
    """Change the lowest bit of one value, which gives a number that looks plausible."""
    with h5py.File(path, swmr=True) as file:
        dataset = file[name]
        start = (
            dataset.id.get_chunk_info(0).byte_offset if dataset.chunks else dataset.id.get_offset()
        )
        at = start + row * dataset.dtype.itemsize
    path.write_bytes(flipped(path.read_bytes(), at))


def left_by_a_kill(path, until=2.5):
    killed = madeup.record(path, madeup.setup(("Zoë", "李", "x")), until, close=False)
    killed.update(madeup.outcome(3, until))
    content = path.read_bytes()
    killed.close()
    path.write_bytes(content)


@pytest.mark.parametrize(("record", "flips"), [(venue.record, 120), (left_by_a_kill, 16)])
def test_a_flipped_bit_is_refused_or_changes_nothing(path, record, flips):
    record(path)
    whole, expected, refused = path.read_bytes(), everything(path), 0
    chance = random.Random(0)
    for at in chance.sample(np.flatnonzero(np.frombuffer(whole, np.uint8)).tolist(), flips):
        path.write_bytes(flipped(whole, at, chance.randrange(8)))
        try:
            assert everything(path) == expected
        except InputError:
            refused += 1
    assert refused > flips * 0.8


def test_damage_to_any_dataset_names_that_dataset(path):
    venue.record(path)
    whole, names = path.read_bytes(), []
    with h5py.File(path) as file:
        file.visititems(lambda name, item: names.append(name) if getattr(item, "size", 0) else None)
    names = [name for name in names if not name.startswith("frames/")]
    assert len(names) > 40
    for name in names:
        path.write_bytes(whole)
        flip(path, name)
        with pytest.raises(InputError, match=rf"run\.h5: .* damaged, in /{name}\b"):
            everything(path)


@pytest.mark.parametrize(
    ("column", "row"),
    [
        *((key, 20) for key in ("person", "x", "y", "vx", "vy", "floor")),
        ("end", 7),
        ("evacuated", 7),
        ("checksum", 7),
    ],
)
def test_a_damaged_frame_is_named_and_those_before_it_can_be_read(path, tmp_path, column, row):
    madeup.record(path, madeup.setup(), 3.0)  # five frames of three people, then five of two
    gpucrowd.export(path, tmp_path / "whole.csv", end=1.2)
    flip(path, f"frames/{column}", row)
    with pytest.raises(InputError, match=r"damaged, in frame 7 \(at 1\.4 s\)"):
        gpucrowd.export(path, tmp_path / "all.csv")
    assert not (tmp_path / "all.csv").exists()
    gpucrowd.export(path, tmp_path / "before.csv", end=1.2)
    assert (tmp_path / "before.csv").read_bytes() == (tmp_path / "whole.csv").read_bytes()


def test_a_damaged_count_of_those_out_is_refused(path):
    madeup.record(path, madeup.setup(), 3.0)
    flip(path, "frames/evacuated", 7)
    with open_run(path) as run, pytest.raises(InputError, match="in /frames/evacuated"):
        _ = run.evacuated


@pytest.mark.parametrize("name", ["outcome/exit_time", "density/x"])
def test_damaged_results_leave_the_frames_readable(path, name):
    madeup.record(path, madeup.setup(), 3.0)
    flip(path, name)
    with open_run(path) as run:
        assert len(run.state(5)) == 2
        with pytest.raises(InputError, match=f"in /{name}"):
            run.result()


@pytest.mark.parametrize("at", [8, 9, 10, 11, 20, 36, 44])
def test_a_damaged_header_of_a_killed_run_is_refused(path, at):
    left_by_a_kill(path)
    path.write_bytes(flipped(path.read_bytes(), at))
    with pytest.raises(InputError, match="damaged"):
        open_run(path)


def test_the_results_of_a_killed_run_are_checked_too(path):
    left_by_a_kill(path)
    flip(path, "outcome/exit_time")
    with pytest.raises(InputError, match="in /outcome/exit_time"):
        everything(path)


def test_a_kill_while_the_results_are_rewritten_is_not_taken_for_damage(path, monkeypatch):
    killed, images = madeup.record(path, madeup.setup(), 2.5, close=False), []
    overwrite = writer._overwrite

    def overwrite_and_copy(dataset, values):
        overwrite(dataset, values)
        dataset.flush()
        images.append(path.read_bytes())

    monkeypatch.setattr(writer, "_overwrite", overwrite_and_copy)
    killed.update(madeup.outcome(3, 2.5), "out of time")
    killed.close()
    seen = set()
    for image in images:
        path.write_bytes(image)
        with open_run(path) as run:
            seen.add((run.status, run.result().evacuated))
    assert seen == {("interrupted", 0), ("out of time", 2)}


def test_the_checksums_are_those_that_the_manual_describes(path):
    venue.record(path)
    with h5py.File(path) as file:
        for name, checksum in [*file["checksums/setup"], *file["checksums/results"]]:
            assert zlib.crc32(file[name][()].tobytes()) == checksum
        frames, k, lifts = file["frames"], 3, len(file["outcome/cars"])
        rows = slice(frames["end"][k - 1], frames["end"][k])
        parts = [np.array([k, frames["evacuated"][k]], "<i8")]
        parts += [frames[key][rows] for key in ("person", "x", "y", "vx", "vy", "floor")]
        parts += [frames["cars"][k * lifts : (k + 1) * lifts]]
        assert zlib.crc32(b"".join(part.tobytes() for part in parts)) == frames["checksum"][k]


@pytest.fixture
def stopped(path):
    scene = gpucrowd.load_scene(write_room(path.parent))
    gpucrowd.Simulation(scene, backend="cpu").run(path, max_time=2)
    return path


def test_no_report_is_made_from_a_file_with_a_damaged_frame(stopped):
    flip(stopped, "frames/x", 45)
    with pytest.raises(InputError, match="in frame 1 "):
        gpucrowd.report(stopped)


def test_resuming_copies_no_damaged_frame_and_can_start_again(stopped):
    flip(stopped, "frames/x", 45)
    before = stopped.read_bytes()
    with pytest.raises(InputError, match="in frame 1 "):
        gpucrowd.resume(stopped)
    assert stopped.read_bytes() == before
    Path(f"{stopped}.checkpoint").unlink()
    assert gpucrowd.resume(stopped).status == "finished"
    assert gpucrowd.report(stopped)["evacuated"] == 40
    flip(stopped, "frames/x", 45)
    with pytest.raises(InputError, match="in frame 1 "):
        gpucrowd.resume(stopped)


def test_a_flipped_bit_in_a_checkpoint_is_refused_or_changes_nothing(stopped):
    with open_run(stopped) as run:
        setup = run.setup
    file = Path(f"{stopped}.checkpoint")
    whole = file.read_bytes()
    with np.load(file) as stored:
        engine = {key[7:]: stored[key] for key in stored if key.startswith("engine/")}
    expected = pickle.dumps(read_checkpoint(stopped, setup, engine))
    index = whole.index(b"PK\1\2")  # the zip's list of files, which has no checksum
    second_last = whole.rindex(b"PK\1\2", 0, whole.rindex(b"PK\1\2"))
    chance, refused = random.Random(0), 0
    places = chance.sample(range(index), 30) + chance.sample(range(index, len(whole)), 60)
    for at in [*places, second_last + 33]:  # a longer comment there hides the last file
        file.write_bytes(flipped(whole, at, chance.randrange(8)))
        try:
            assert pickle.dumps(read_checkpoint(stopped, setup, engine)) == expected
        except InputError as error:
            refused += "cut short or damaged" in str(error)
    assert refused > 40
