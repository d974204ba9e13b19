"""The command, its processes and its files. No time is held to a limit."""

import copy
import json
import os

import numpy as np
import pytest
from PIL import Image

from gpucrowd.cuda.probe import open_gpu
from gpucrowd.ensembles.bench import suite
from gpucrowd.ensembles.bench.case import Case
from gpucrowd.ensembles.bench.machine import peak_memory
from gpucrowd.errors import GpucrowdError
from tests.cli.commands import call
from tests.emulator import emulated_device

JAM = Case(people=500, density=4, dt=None, repeats=1)


@pytest.fixture(scope="module")
def both(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bench") / "new"
    return suite.bench([JAM], {"cpu": None, "cuda": emulated_device}, folder), folder


def test_both_back_ends_are_measured_and_agree(both):
    results, _ = both
    cpu, cuda = results["cases"]
    assert (cpu["backend"], cuda["backend"]) == ("cpu", "cuda")
    assert cpu["memory_bytes"]["gpu"] is None
    assert cuda["memory_bytes"]["gpu"] > 500 * 4 * 34  # the slots alone
    assert [each["agree"] for each in results["agreement"]] == [True]


@pytest.mark.gpu
def test_a_real_gpu_agrees():
    assert suite.bench([JAM], {"cpu": None, "cuda": open_gpu})["agreement"][0]["agree"]


def test_the_files(both):
    results, folder = both
    assert sorted(os.listdir(folder)) == ["bench.json", "bench.png", "bench.txt"]
    assert json.loads((folder / "bench.json").read_text()) == results
    text = (folder / "bench.txt").read_text("utf-8")
    assert f"cpu: {results['machine']['cpu']}" in text
    assert "cuda: Emulated GPU" in text
    assert "The back ends agree" in text
    with Image.open(folder / "bench.png") as picture:
        colours = {colour for _, colour in picture.convert("RGB").getcolors(1 << 24)}
    assert {(0x00, 0x72, 0xB2), (0xD5, 0x5E, 0x00)} <= colours


def test_a_disagreement_fails_the_command(both, monkeypatch, capsys):
    results = copy.deepcopy(both[0])
    results["agreement"][0] |= {"agree": False, "close": 0.5}
    monkeypatch.setattr(suite, "bench", lambda *_: results)
    status, out, _ = call(capsys, "bench")
    assert status == 1
    assert "DISAGREE on 500 people at 4/m²: the same groups, and 50.0%" in out


def test_the_command_gives_json(capsys):
    options = "--people 500 --density 2 --dt 0.05 --repeats 1 --backend cpu --json"
    status, out, _ = call(capsys, "bench", *options.split())
    results = json.loads(out)
    assert (status, results["version"], results["agreement"]) == (0, 1, [])
    assert [(c["people"], c["density"], c["dt"]) for c in results["cases"]] == [(500, 2, 0.05)]


def test_the_peak_memory_is_that_of_the_fresh_process():
    size = np.ones(600_000_000, np.uint8).nbytes  # freed at once
    assert 20e6 < suite._in_fresh_process(peak_memory) < size < peak_memory()


def test_a_process_that_dies_is_explained():
    with pytest.raises(GpucrowdError, match="ended early"):
        suite._in_fresh_process(os._exit, 1)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--people 1000 --people 9000000", "--people 9000000: it must be from 500 to 5,000,000"),
        ("--people 0", "--people 0: it must be"),
        ("--density nan", "--density nan: it must be"),
        ("--dt 0", "--dt 0.0: it must be"),
        ("--repeats 0", "--repeats 0: it must be"),
        ("--density 0.2", "5,000,000 m² of walkable area; the limit is 2,000,000"),
        ("-o taken", "taken: this is a file"),
    ],
)
def test_bad_options_are_refused_before_any_work(options, message, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delattr(suite, "_in_fresh_process")
    (tmp_path / "taken").write_text("notes")
    status, out, errors = call(capsys, "bench", *options.split())
    assert (status, out) == (2, "")
    assert message in errors
    assert (tmp_path / "taken").read_text() == "notes"
