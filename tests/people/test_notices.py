"""A notice about a people file reaches the user from a simulation, `check` and `group`."""

import pytest

import gpucrowd
from tests.cli.commands import call

SCENE = """
[geometry]
walkable = "POLYGON ((0 0, 6 0, 6 6, 0 6, 0 0))"

[[exits]]
shape = "LINESTRING (6 2, 6 4)"

[[crowds]]
count = 3

[[crowds]]
people = "staff.csv"
relations = "teams.csv"
"""
NOTICES = {
    "staff.csv: it has a header but no rows, so it adds no people",
    "teams.csv: it has a header but no rows, so it adds no relations",
}


@pytest.fixture
def scene_with_empty_files(tmp_path):
    (tmp_path / "staff.csv").write_text("id,x,y\n")
    (tmp_path / "teams.csv").write_text("a,b,relation\n")
    (tmp_path / "room.toml").write_text(SCENE)
    return tmp_path / "room.toml"


def test_a_simulation_names_the_files_that_have_no_rows(scene_with_empty_files):
    simulation = gpucrowd.Simulation(gpucrowd.load_scene(scene_with_empty_files), backend="cpu")
    assert set(simulation.notices) >= NOTICES


@pytest.mark.parametrize("command", ["check", "group"])
def test_a_command_names_the_files_that_have_no_rows(scene_with_empty_files, command, capsys):
    options = ["--backend", "cpu", "-o", scene_with_empty_files.with_name("groups.csv")]
    status, _, errors = call(
        capsys, command, scene_with_empty_files, *options * (command == "group")
    )
    assert status == 0
    assert all(notice in " ".join(errors.split()) for notice in NOTICES)
