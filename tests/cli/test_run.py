import json

import pytest

import gpucrowd
from gpucrowd.results.recording.files import claimed
from tests.results.recording.rooms import ROOM, contents, write_room

RUN = "run room.toml -o run.h5 --backend cpu"


@pytest.fixture
def command(command, tmp_path):
    write_room(tmp_path)
    return command


def test_the_version_option_prints_the_version(command):
    assert command("--version") == (0, f"gpucrowd {gpucrowd.__version__}\n", "")


def test_with_json_nothing_else_goes_to_standard_output(command):
    status, out, err = command("run room.toml -o run.h5 --json --seed 4")
    summary = json.loads(out)
    expected = {"placed": 40, "evacuated": 40, "inside": 0, "exits": {"east": 40}, "seed": 4}
    assert status == 0 and summary.items() >= expected.items()
    assert summary["evacuation_time"] > 10 and summary["groups"] > 0
    assert "40 of 40 out" in err
    assert ("running on the CPU" in err) == (summary["backend"] == "cpu")


def test_names_are_shown_as_typed_and_cannot_drive_the_terminal(command, tmp_path):
    write_room(tmp_path, ROOM.replace('"east"', '"[/bold] :smile: Süd"'))
    status, out, _ = command("run room.toml --backend cpu")
    assert status == 0 and "40  [/bold] :smile: Süd" in out
    assert "\\x1b[2J.h5" in command("export \x1b[2J.h5 -o out.csv")[2]


def test_status_3_says_who_is_where_and_resume_finishes(command, tmp_path):
    status, out, err = command(f"{RUN} --max-time 2 --seed 5 --fps 3 --json")
    assert (status, json.loads(out)["evacuation_time"]) == (3, None)
    assert "still inside at 2.0 s: time ran out" in err and " near (10" in err
    assert "began with --seed 5, not 6" in command(f"{RUN} --resume --seed 6")[2]
    assert command(f"{RUN} --resume")[0] == 0
    assert command("run room.toml -o whole.h5 --backend cpu --seed 5 --fps 3 --resume")[0] == 0
    assert contents(tmp_path / "run.h5") == contents(tmp_path / "whole.h5")


def test_a_stall_ends_with_status_3(command, tmp_path):
    shut = ROOM.replace('name = "east"', 'name = "east"\ncloses_at = 5')
    write_room(tmp_path, shut + "[simulation]\nstall_time = 5")
    status, out, err = command(f"{RUN} --json")
    summary = json.loads(out)
    assert (status, summary["status"]) == (3, "stalled")
    assert sum(place["count"] for place in summary["stuck"]) == summary["inside"]
    assert "nobody is getting anywhere" in err


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("run none.toml -o run.h5", "none.toml"),
        (f"{RUN} --fps -1", "fps: it should be greater than or equal to 0"),
        (f"{RUN} --max-time nan", "max_time"),
        (f"{RUN} --seed -1", "seed"),
        (f"{RUN} --backend gpu", "--backend"),
        ("run full.toml -o run.h5", "fit"),
        ("run room.toml --resume", "add -o"),
        ("run room.toml -o room.toml", "would overwrite an input"),
        ("run room.toml -o none/run.h5", "does not exist"),
        ("run room.toml -o .", "this is a folder"),
        ("group room.toml -o room.toml", "would overwrite an input"),
        ("export run.h5 -o run.h5", "would overwrite an input"),
        ("export room.toml -o run.h5", "not a run file"),
        ("report run.h5 -o run.h5", "would overwrite an input"),
        ("report room.toml -o run.h5", "not a run file"),
        ("export run.h5 -o out.xyz", "names no format"),
    ],
)
def test_bad_input_gets_status_2_and_damages_nothing(command, tmp_path, line, message):
    command(f"{RUN} --max-time 0.2")
    (tmp_path / "full.toml").write_text(ROOM.replace("count = 40", "count = 4000"))
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    status, out, err = command(line)
    assert (status, out) == (2, "") and message in err
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


@pytest.mark.parametrize("line", [RUN, f"{RUN} --resume", "group room.toml -o run.h5"])
def test_a_file_that_another_run_is_writing_is_left_alone(command, tmp_path, line):
    command(f"{RUN} --max-time 0.2")
    before = (tmp_path / "run.h5").read_bytes()
    with claimed(tmp_path / "run.h5"):
        status, _, err = command(line)
    assert status == 2 and "another run is writing this file" in err
    assert (tmp_path / "run.h5").read_bytes() == before


def test_group_writes_everyone_and_export_writes_only_the_chosen_frames(command, tmp_path):
    status, out, _ = command("group room.toml -o groups.csv --backend cpu")
    lines = (tmp_path / "groups.csv").read_text().splitlines()
    assert (status, lines[0], len(lines)) == (0, "id,group,medoid", 41)
    assert out.startswith("40 people: ")
    command(f"{RUN} --max-time 2")
    window = "--start 1 --end 1.3 --stride 2 --region 0,0,200,300"
    assert command(f"export run.h5 -o out --format csv {window}")[0] == 0
    rows = [line.split(",") for line in (tmp_path / "out").read_text().splitlines()[1:]]
    assert [row[1:3] for row in rows] == [["3", "1.2"]] * 40
