"""The manual's examples run, and it says what there is."""

import inspect
import re
import shlex
import tomllib

import matplotlib
import pytest
import typer

import gpucrowd
from gpucrowd.cli import app
from gpucrowd.model import Model
from gpucrowd.scene.spec import SceneSpec
from tests.manual.pages import (
    FENCED,
    NAMED,
    PAGES,
    ROOT,
    blocks,
    pages_with,
    pictures,
    run_commands,
    run_python,
)
from tests.needs import need_gl, need_module, public

API = PAGES["docs/api.md"]
COMMANDS = typer.main.get_command(app).commands


@pytest.mark.parametrize("page", pages_with("python"))
def test_python_blocks_run(page, tmp_path):
    if any("render(" in code for code in blocks(page, "python")):
        need_gl()
    if any("pedpy" in code for code in blocks(page, "python")):
        need_module("pedpy")
    with matplotlib.rc_context():
        run_python(page, tmp_path)


@pytest.mark.slow
@pytest.mark.parametrize("page", pages_with("sh"))
def test_commands_run(page, tmp_path):
    need_gl()
    run_commands(page, tmp_path)


@pytest.mark.parametrize("page", pages_with("toml"))
def test_scenes_empty_and_parts_of_scenes_are_valid(page):
    files = {name: content.encode() for name, content in NAMED.findall(PAGES[page])}
    for document in map(tomllib.loads, blocks(page, "toml")):
        if document.keys() & {"geometry", "levels"} and document.keys() & {"crowds", "sources"}:
            result = gpucrowd.Simulation(gpucrowd.build_scene(document, files), backend="cpu").run()
            assert result.evacuated + result.sheltered == result.placed > 0
        else:
            plan = {} if "levels" in document else {"geometry": {"walkable": "plan.wkt"}}
            SceneSpec.model_validate(plan | document)


def test_the_first_study_runs_and_writes_the_files_that_it_names(tmp_path):
    page = "docs/first-study.md"
    run_commands(page, tmp_path)
    named = re.findall(r"`([\w/]+\.(?:png|html|csv))`", PAGES[page])
    assert named and [name for name in named if not (tmp_path / name).is_file()] == []


@pytest.mark.parametrize("page", pages_with("sh"))
def test_commands_and_their_options_exist(page):
    lines = "\n".join(blocks(page, "sh")).replace("\\\n", " ")
    for line in re.findall(r"^gpucrowd +(\w.*)", lines, re.MULTILINE):
        name, *words = shlex.split(line, comments=True)
        known = {option for each in COMMANDS[name].params for option in each.opts}
        used = {word.partition("=")[0] for word in words if re.match(r"--?[a-z]", word)}
        assert used <= known | {"--help"}, line


def anchors(text):
    headings = re.findall(r"^#+ (.*)", FENCED.sub("", text), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings}


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    broken = []
    for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", FENCED.sub("", PAGES[page])):
        name, _, anchor = link.partition("#")
        target = (ROOT / page).parent / name if name else ROOT / page
        if not target.exists() or (anchor and anchor not in anchors(target.read_text("utf-8"))):
            broken.append(link)
    assert broken == []


def test_every_picture_is_shown():
    shown = {picture for page in PAGES for picture in pictures(page)}
    assert set(ROOT.glob("docs/images/*")) == shown


def test_the_api_page_lists_every_command_and_public_name():
    assert [name for name in COMMANDS if f"`gpucrowd {name}" not in API] == []
    assert [name for name in gpucrowd.__all__ if not re.search(rf"[`.]{name}[`(]", API)] == []


@pytest.mark.parametrize("name", [name for name in gpucrowd.__all__ if name[0].islower()])
def test_the_manual_gives_each_functions_arguments(name):
    listed = re.search(rf"`{name}\(([^`]*)\)`", "\n".join([API, *PAGES.values()]))[1]
    arguments = re.findall(r"(?:^|,)\s*\**(\w+)", listed)
    assert arguments == list(inspect.signature(public(name)).parameters)


def test_the_members_that_the_api_page_lists_exist(tmp_path):
    scene = gpucrowd.load_scene(gpucrowd.copy_example("reception", tmp_path))
    simulation = gpucrowd.Simulation(scene, backend="cpu")
    result = simulation.run(tmp_path / "run.h5", max_time=1)
    with gpucrowd.open_run(tmp_path / "run.h5") as run:
        tables = re.findall(r"(?:^\|.*\n)+", API.partition("\n## Python\n")[2], re.MULTILINE)
        for owner, table in zip((scene, simulation, result, run), tables, strict=True):
            members = re.findall(r"`\.(\w+)", table)
            assert members and [each for each in members if not hasattr(owner, each)] == []


def test_the_model_page_gives_each_presets_values():
    table = PAGES["docs/model.md"].partition("\n## Parameters\n")[2].replace(",", "")
    rows = re.findall(r"^\| `(\w+)` \|(.*?)\|(.*?)\|(.*?)\|", table, re.MULTILINE)
    for column, preset in enumerate(("measured", "design", "helbing"), 1):
        listed = {row[0]: float(row[column].strip() or row[1]) for row in rows}
        assert listed == Model(preset=preset).model_dump(exclude={"preset"})
