"""What a user may send, and what they are told when it is wrong."""

import contextlib
import os

import pytest

import gpucrowd
from gpucrowd.server import jobs, upload
from tests.cli.commands import call
from tests.server.served import FILES, HALL, save


def load(files, folder):
    for number, text in enumerate(files.values()):
        upload.stored_path(folder, number).write_text(text)
    return upload.load_upload(folder, list(files))


@pytest.mark.parametrize(
    "fault",
    [
        {"hall.toml": HALL.replace("exits =", "exit =")},
        {"hall.toml": HALL.replace("}]", "}")},
        {"people.csv": FILES["people.csv"].replace("Dev,6", "Dev,six")},
    ],
    ids=["key", "syntax", "cell"],
)
def test_a_bad_upload_gives_the_command_lines_message(server, tmp_path, capsys, fault):
    job = server.submit(FILES | fault)
    save(FILES | fault, tmp_path)
    with contextlib.chdir(tmp_path):
        status, _, said = call(capsys, "run", "hall.toml", "--backend", "cpu")
    failed = server.until(job)
    assert (status, failed["status"]) == (2, "failed")
    assert said.strip() == f"error: {failed['error']}"


@pytest.mark.parametrize(
    ("files", "fields", "message"),
    [
        ({}, {"seed": 1}, "either an example's name or a scene's files"),
        (FILES, {"example": "room"}, "either an example's name or a scene's files"),
        ({}, {"example": "rom"}, 'did you mean "room"'),
        ({}, {"example": "../scenes/room"}, "unknown example"),
        ({}, {"example": "room", "seed": -1}, "seed: it should be greater than or equal to 0"),
        ({}, {"example": "room", "max_time": "nan"}, "max_time: it should be a finite number"),
        ({}, {"example": "room", "sead": 1}, 'did you mean "seed"'),
        ({"people.csv": "id"}, {}, "upload one scene (.toml)"),
        (FILES | {"other.toml": ""}, {}, "upload one scene (.toml)"),
    ],
)
def test_a_bad_form_is_refused_and_makes_no_job(server, jobs_folder, files, fields, message):
    answer = server.post(files, **fields)
    assert answer.status == 400 and message in answer.json()["error"]
    assert server.call("GET", "/jobs").json() == os.listdir(jobs_folder) == []


def test_an_upload_past_the_limit_is_refused(server, jobs_folder):
    assert server.call("GET").json()["max_upload"] == 100_000
    large = server.post(FILES | {"notes.txt": "x" * 100_000})
    assert large.status == 413 and "the limit is 100,000" in large.json()["error"]
    assert server.call("POST", "/jobs", body=iter([b"of unknown length"])).status == 411
    assert not os.listdir(jobs_folder)
    assert server.post(FILES | {"notes.txt": "x" * 98_000}).status == 202


@pytest.mark.parametrize("key", ["plans/hall.wkt", "people.csv", "relations.csv"])
@pytest.mark.parametrize("path", ["{home}/{name}", "../{name}", "{name}"])
def test_a_scene_can_name_no_file_outside_its_upload(tmp_path, key, path):
    """The file that the scene names exists on the server's disk, and its content is valid."""
    name, folder = key.removeprefix("plans/"), tmp_path / "job"
    folder.mkdir()
    for each in (tmp_path, folder):
        (each / name).write_text(FILES[name])
    files = FILES | {"hall.toml": HALL.replace(key, path.format(home=tmp_path, name=name))}
    del files[name]
    with (
        contextlib.chdir(folder),
        pytest.raises(gpucrowd.InputError, match="only files that came with the scene"),
    ):
        gpucrowd.Simulation(load(files, folder))


def test_through_the_server_no_other_file_is_read_or_written(server, tmp_path, jobs_folder):
    private = tmp_path / "private.wkt"
    private.write_text(FILES["hall.wkt"])
    scene = {"hall.toml": HALL.replace("plans/hall.wkt", str(private))}
    strays = {"../stray.csv": "id", str(tmp_path / "other.csv"): "id"}
    failed = server.until(server.submit(FILES | scene | strays))
    assert "only files that came with the scene can be named" in failed["error"]
    assert os.listdir(tmp_path) == ["private.wkt"] and os.listdir(jobs_folder) == [failed["id"]]


def test_two_files_of_one_name_need_their_folders(tmp_path):
    scene = HALL.replace("relations.csv", "old/people.csv")
    files = FILES | {"hall.toml": scene}
    with pytest.raises(gpucrowd.InputError, match=r"old/people\.csv"):
        load(files, tmp_path)
    loaded = load(files | {"old/people.csv": FILES["relations.csv"]}, tmp_path)
    assert loaded.files["old/people.csv"].decode() == FILES["relations.csv"]
    with pytest.raises(gpucrowd.InputError, match='two files named "a"'):
        upload.scene_name(["a", "hall.toml", "a"])


def test_the_number_of_jobs_is_limited(tmp_path):
    with contextlib.closing(jobs.JobQueue(tmp_path)) as queue:
        kept = [queue.add("job", {}) for _ in range(jobs.MAX_JOBS)]
        with pytest.raises(jobs.Conflict, match="delete one"):
            queue.add("job", {})
        queue.remove(kept[0])
        queue.add("job", {})
    assert len(os.listdir(tmp_path)) == jobs.MAX_JOBS
