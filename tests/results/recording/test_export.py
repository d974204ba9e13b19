import contextlib
import csv
import dataclasses
import resource
import sqlite3
import tracemalloc

import numpy as np
import pytest
import shapely

import gpucrowd
from gpucrowd.results.recording.tables import write_csv
from tests.needs import need_module
from tests.results.recording import madeup

X, Y = madeup.ORIGIN
LOADERS = {
    "pedpy": "load_trajectory_from_ped_data_archive_hdf5",
    "txt": "load_trajectory_from_txt",
    "jupedsim": "load_trajectory_from_jupedsim_sqlite",
}


@pytest.fixture
def run(tmp_path):
    madeup.record(tmp_path / "run.h5", madeup.setup(), 3.0)
    return tmp_path / "run.h5"


def load(format, path):
    return getattr(need_module("pedpy"), LOADERS[format])(trajectory_file=path)


def rows(path):
    with open(path, encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


@pytest.mark.parametrize("format", LOADERS)
def test_pedpy_reads_a_window_and_a_stride_in_the_users_ids_and_coordinates(run, tmp_path, format):
    gpucrowd.export(run, tmp_path / "out", format, start=0.5, end=1.6, stride=2)
    loaded = load(format, tmp_path / "out")
    assert loaded.frame_rate == 2.5
    first = 2 if format == "jupedsim" else 0
    expected = [
        (id, frame - first, X - 40 + frame / 2.5, Y - 4 + person)
        for frame in (2, 3, 4)
        for person, id in enumerate((30, 10, 20))
        if frame / 2.5 < person + 1
    ]
    np.testing.assert_allclose(loaded.data[["id", "frame", "x", "y"]], expected, rtol=0, atol=1e-4)


@pytest.mark.parametrize(
    "region",
    [
        (X - 39.1, Y - 9, X, Y),
        f"{X - 39.1}, {Y - 9}, {X}, {Y}",
        shapely.box(X - 39.1, Y - 9, X, Y).wkt,
    ],
)
def test_a_level_and_a_region_cut_both_people_and_geometry(run, tmp_path, region):
    pedpy = need_module("pedpy")
    notices = gpucrowd.export(run, tmp_path / "out.h5", level="ground", region=region)
    data = load("pedpy", tmp_path / "out.h5").data
    area = pedpy.load_walkable_area_from_ped_data_archive_hdf5(trajectory_file=tmp_path / "out.h5")
    assert (set(data.id), data.frame.tolist(), notices) == ({20}, list(range(5, 15)), [])
    assert area.bounds == pytest.approx((X - 39.1, Y - 5, X, Y), abs=1e-6)


def test_nobody_is_exported_on_the_line_of_an_exit(tmp_path):
    door = shapely.MultiLineString([[(-39, -5), (-39, 5)]])
    exits = (dataclasses.replace(madeup.PLAN.exits[0], openings=door),)
    made = dataclasses.replace(madeup.setup(), plan=dataclasses.replace(madeup.PLAN, exits=exits))
    madeup.record(tmp_path / "run.h5", made, 3.0)
    gpucrowd.export(tmp_path / "run.h5", tmp_path / "out.csv")
    assert {int(row["frame"]) for row in rows(tmp_path / "out.csv")} == set(range(15)) - {5}


def test_jupedsim_gets_its_metadata_and_headings(run, tmp_path):
    gpucrowd.export(run, tmp_path / "out.sqlite")
    base = sqlite3.connect(tmp_path / "out.sqlite")
    metadata = {key: float(value) for key, value in base.execute("SELECT * FROM metadata")}
    bounds = {"xmin": X - 50, "xmax": X + 50, "ymin": Y - 5, "ymax": Y + 5}
    assert metadata == {"version": 2, "fps": 5, "start_time": 0, **bounds}
    assert base.execute("SELECT DISTINCT ori_x, ori_y FROM trajectory_data").fetchall() == [(1, 0)]
    joined = "SELECT count(*) FROM frame_data JOIN geometry ON hash = geometry_hash"
    assert base.execute(joined).fetchone() == (16,)
    base.close()


def test_jupedsim_reads_every_frame_of_a_window_that_starts_late(run, tmp_path):
    notices = gpucrowd.export(run, tmp_path / "out.sqlite", start=0.7, end=2.5, stride=2)
    # JuPedSim's Recording counts the rows of frame_data, and reads so many frames from number 0.
    with contextlib.closing(sqlite3.connect(tmp_path / "out.sqlite")) as base:
        numbers = [number for (number,) in base.execute("SELECT frame FROM frame_data")]
        query = "SELECT pos_x FROM trajectory_data WHERE frame = ?"
        frames = [base.execute(query, (k,)).fetchall() for k in range(len(numbers))]
    assert numbers == list(range(5)) and [len(agents) for agents in frames] == [3, 2, 2, 1, 1]
    x = [agents[0][0] for agents in frames]
    assert x == pytest.approx(X - 40 + np.array([0.8, 1.2, 1.6, 2.0, 2.4]), abs=1e-4)
    assert "frame 0 is at 0.8 s" in notices[0]


def test_names_get_numbers_where_a_format_needs_them(tmp_path):
    madeup.record(tmp_path / "run.h5", madeup.setup(("Zoë", "李", "=1+1")), 3.0)
    notices = gpucrowd.export(tmp_path / "run.h5", tmp_path / "out.txt", level="upper")
    names = {int(row["number"]): row["id"] for row in rows(tmp_path / "out.txt.ids.csv")}
    assert names == {1: "Zoë", 2: "李", 3: "'=1+1"}
    assert set(load("txt", tmp_path / "out.txt").data.id) == {2}
    assert "out.txt.ids.csv" in notices[0]


def test_per_person_results_leave_cells_empty_for_those_inside(tmp_path):
    madeup.record(tmp_path / "run.h5", madeup.setup(), 2.5)
    notices = gpucrowd.export(tmp_path / "run.h5", tmp_path / "out.csv", "people")
    table = [(r["id"], r["exit"], r["exit_time"], r["level"]) for r in rows(tmp_path / "out.csv")]
    assert table == [
        ("30", "'=1+1", "1.0", "ground"),
        ("10", "'=1+1", "2.0", "upper"),
        ("20", "", "", "ground"),
    ]
    assert notices == ["the run is not finished (out of time)"]


def test_formulas_stay_text_in_csv_and_numbers_stay_numbers(tmp_path):
    risky = ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\t=1", " =1", "-1\n=2"]
    plain = ["-5", "+1.5", 'a,"b"\n=c', "<script>", -1.5, None, float("nan")]
    write_csv(tmp_path / "t.csv", [{"=a": risky, "b": plain}])
    assert [row["'=a"] for row in rows(tmp_path / "t.csv")] == ["'" + text for text in risky]
    assert [row["b"] for row in rows(tmp_path / "t.csv")] == [*plain[:4], "-1.5", "", ""]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"format": "pedy"}, 'did you mean "pedpy"'),
        ({"level": "uper"}, 'did you mean "upper"'),
        ({"start": 9}, "the frames go from 0 s to 3 s"),
        ({"start": 2, "end": 1}, "no frame lies between"),
        ({"stride": 0}, "1 or more"),
        ({"region": "1,2,3"}, "xmin,ymin,xmax,ymax"),
        ({"region": "POINT (1 2)"}, "xmin,ymin,xmax,ymax"),
        ({"region": "0,0,1,1"}, "none of the walkable area"),
        ({"region": (X, Y, X + 1, Y + 1)}, "nobody is"),
        ({"format": "people", "end": 1}, "lists everyone"),
    ],
)
def test_a_bad_choice_is_named_and_an_older_export_is_kept(run, tmp_path, options, message):
    (tmp_path / "out.csv").write_text("older")
    with pytest.raises(gpucrowd.InputError, match=message):
        gpucrowd.export(run, tmp_path / "out.csv", **options)
    assert (tmp_path / "out.csv").read_text() == "older"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["out.csv", "run.h5"]


def test_an_export_never_overwrites_the_run_or_a_file_of_its_scene(run, tmp_path):
    (tmp_path / "link.h5").symlink_to(run)
    (tmp_path / "b.csv").write_bytes(madeup.setup().files["../a/b.csv"])
    (tmp_path / "hall.toml").write_text("name = 'Hall'")
    for name in ("run.h5", "link.h5", "b.csv", "hall.toml"):
        with pytest.raises(gpucrowd.InputError, match="would overwrite an input"):
            gpucrowd.export(run, tmp_path / name, "csv")


@pytest.mark.parametrize("format", [*LOADERS, "csv"])
def test_a_longer_export_takes_no_more_memory(tmp_path, format):
    madeup.record(tmp_path / "run.h5", madeup.setup(range(300)), 16.0)

    def peak(end):
        tracemalloc.start()
        try:
            gpucrowd.export(tmp_path / "run.h5", tmp_path / "out", format, end=end)
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert peak(2) + 200_000 > peak(16)  # the 21,000 further rows, at 18 bytes, would show


@pytest.mark.parametrize("format", [*LOADERS, "csv"])
def test_an_export_to_a_full_disk_ends_with_a_message_and_leaves_nothing(tmp_path, format):
    madeup.record(tmp_path / "run.h5", madeup.setup(range(400)), 20.0)
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (500_000, before[1]))
    try:
        with pytest.raises(gpucrowd.GpucrowdError, match="out: cannot write"):
            gpucrowd.export(tmp_path / "run.h5", tmp_path / "out", format)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
    assert [path.name for path in tmp_path.iterdir()] == ["run.h5"]
