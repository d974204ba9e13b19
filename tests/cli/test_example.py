import os
import shutil

import pytest

import gpucrowd
from gpucrowd import examples
from gpucrowd.resources import shipped


def test_the_list_describes_each_example(command):
    status, out, _ = command("example")
    assert status == 0 and "school     A school of three storeys" in out
    assert len(out.splitlines()) == len(list(shipped("scenes").glob("*.toml")))


def test_a_copy_has_its_files_and_can_be_made_again(command):
    assert command("example reception new/folder")[:2] == (0, "new/folder/reception.toml\n")
    assert len(gpucrowd.load_scene("new/folder/reception.toml").files) == 2
    assert command("example reception.toml new/folder")[0] == 0


@pytest.mark.parametrize("name", ["school.toml", "school/storey.wkt", "school"])
def test_nothing_is_overwritten_and_nothing_half_copied(command, tmp_path, name):
    mine = tmp_path / "out" / name
    mine.parent.mkdir(parents=True)
    mine.write_text("mine")
    status, _, err = command("example school out")
    assert status == 2 and f"out/{name}" in err and mine.read_text() == "mine"
    assert [path for path in (tmp_path / "out").rglob("*") if path.is_file()] == [mine]


def test_an_unknown_name_is_refused_with_the_known_ones(command):
    status, _, err = command("example ../pyproject")
    assert status == 2 and "room, school" in err


def test_a_copy_from_a_read_only_install_can_be_edited(tmp_path, monkeypatch):
    home = shutil.copytree(shipped("scenes"), tmp_path / "installed")
    (home / "stadium" / "__pycache__").mkdir(exist_ok=True)
    for path in filter(os.path.isfile, home.rglob("*")):
        path.chmod(0o444)
    monkeypatch.setattr(examples, "shipped", lambda name: home)
    gpucrowd.copy_example("stadium", tmp_path / "out")
    copies = list((tmp_path / "out").rglob("*"))
    assert len(copies) > 30 and all(path.stat().st_mode & 0o200 for path in copies)
