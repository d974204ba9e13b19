"""Uploads of folders and zip files, and which of their files a scene's names find."""

import io
import os
import re
import unicodedata
import zipfile

import pytest

import gpucrowd
from gpucrowd.resources import shipped
from gpucrowd.scene.spec import SceneSpec
from gpucrowd.server import matching, upload
from tests.server.served import FILES, HALL, laid_out
from tests.server.zips import zipped

PEOPLE = FILES["people.csv"]
OTHERS = PEOPLE + "Gus,9,6\n"
PROJECT = laid_out(FILES, "project/")


@pytest.fixture
def load(tmp_path):
    """Takes files as the route does, and reads them as the worker does."""

    def load(files, scene=None, limit=10**8):
        contents = [each.encode() if isinstance(each, str) else each for each in files.values()]
        sent = [(name, len(d), io.BytesIO(d)) for name, d in zip(files, contents, strict=True)]
        parts = upload.unpack(sent, limit)
        upload.store(parts, tmp_path)
        packed = [part.name for part in parts if part.zipped]
        return upload.load_upload(tmp_path, [part.name for part in parts], scene, packed)

    return load


def contents(scene):
    return sorted(each.decode() for each in scene.files.values())


CLEAN = sorted(text for name, text in FILES.items() if name != "hall.toml")


def renamed(stem):
    """The project, with its scene and its people under this name."""
    files = FILES | {"hall.toml": HALL.replace("people.csv", f"{stem}.csv")}
    names = {"hall.toml": f"{stem}.toml", "people.csv": f"{stem}.csv"}
    return laid_out({names.get(name, name): text for name, text in files.items()}, f"{stem}/")


def by_macos(files):
    """Zips the files as macOS does: with decomposed accents, and with its own hidden files."""
    files = {unicodedata.normalize("NFD", name): text for name, text in files.items()}
    forks = {"__MACOSX/" + re.sub("([^/]*)$", r"._\1", name, count=1): "\0\5" for name in files}
    return zipped({"project/": "", "project/.DS_Store": "\0"} | files | forks, "utf-8")


@pytest.mark.parametrize(
    "files",
    [
        PROJECT,
        PROJECT | {"project/._hall.toml": "\0\5", "project/old.zip": zipped(PROJECT)},
        {"hall.zip": zipped(laid_out(FILES))},
        {"HALL.ZIP": zipped(laid_out(FILES, "outer/project/"))},
        {"a.zip": zipped(laid_out(FILES, "./"))},
        {
            "a.zip": zipped(
                {"project\\": ""} | {n.replace("/", "\\"): t for n, t in PROJECT.items()}
            )
        },
        {"a.zip": by_macos(renamed("Büro ガ"))},
        {"hall.toml": HALL, "rest.zip": zipped(laid_out({n: FILES[n] for n in list(FILES)[1:]}))},
    ],
    ids=["folder", "clutter", "flat", "wrapped", "dot", "backslashes", "macOS", "scene apart"],
)
def test_folders_and_zip_files_give_the_scene_of_the_clean_files(load, files):
    scene = load(files)
    assert contents(scene) == CLEAN and scene.notices == ()


@pytest.mark.parametrize(
    ("stem", "encoding", "flags"),
    [
        ("東出口", "utf-8", 0x800),
        ("Büro", "cp437", 0),
        ("Sønder", "cp850", 0),
        ("Łódź", "cp852", 0),
        ("люди", "cp866", 0),
        ("名簿の表", "cp932", 0),  # the last byte of 表 is a backslash
        ("人员", "cp936", 0),
        ("명단", "cp949", 0),
    ],
)
def test_names_in_a_zip_file_from_windows_are_read_in_its_language(load, stem, encoding, flags):
    scene = load({"a.zip": zipped(renamed(stem), encoding, flags)})
    assert (contents(scene), scene.label, scene.notices) == (CLEAN, f"{stem}.toml", ())


def test_a_name_in_another_case_is_found_and_noted_but_the_exact_one_comes_first(load):
    files = {name.replace("plans/hall", "Plans/HALL"): text for name, text in PROJECT.items()}
    scene = load({"a.zip": zipped(files | {"project/People.csv": OTHERS})})
    assert contents(scene) == CLEAN
    assert scene.notices == (
        'hall.toml: "plans/hall.wkt" was read from the upload\'s "project/Plans/HALL.wkt"',
        'hall.toml: "people.csv" was read from the upload\'s "project/people.csv", '
        'and not from "project/People.csv"',
    )
    with pytest.raises(gpucrowd.InputError, match=r'could be any of "project/Plans/HALL\.wkt", "p'):
        load(files | {"project/plans/Hall.wkt": FILES["hall.wkt"]})


def test_each_scene_of_a_folder_gets_the_files_beside_it(load):
    newer = laid_out(FILES | {"people.csv": OTHERS}, "project/new/")
    newer["project/new/hall.toml"] = HALL.replace("plans/", "../plans/")
    files = {"a.zip": zipped(PROJECT | newer | {"project/pyproject.toml": ""})}
    for chosen, people in (("project/hall.toml", PEOPLE), ("new\\Hall.toml", OTHERS)):
        assert load(files, chosen).files["people.csv"].decode() == people
    for chosen, number in ((None, 3), ("hall.toml", 2)):
        with pytest.raises(upload.SeveralScenes) as refused:
            load(files, chosen)
        assert len(refused.value.scenes) == number
    with pytest.raises(gpucrowd.InputError, match=r'did you mean "project/hall\.toml"'):
        load(files, "project/hal.toml")


@pytest.mark.parametrize("home", ["", "project/"])
@pytest.mark.parametrize(("named", "held"), [("", "old/"), ("new/", "old/"), ("new/", "")])
def test_a_file_of_the_same_name_in_another_folder_is_not_taken(load, home, named, held):
    files = laid_out(FILES | {"hall.toml": HALL.replace("people.csv", f"{named}people.csv")}, home)
    files[f"{home}{held}people.csv"] = files.pop(f"{home}people.csv")
    message = f'lacks 1 file: "{named}people.csv".*It holds "{home}{held}people.csv", but not in'
    for sent in [{"a.zip": zipped(files)}, *[files] * bool(home or held)]:
        with pytest.raises(gpucrowd.InputError, match=message):
            load(sent)


def test_a_single_file_beside_a_folder_is_noted_whether_it_is_used_or_not(load):
    scene = load(PROJECT | {"people.csv": OTHERS})
    assert contents(scene) == CLEAN and scene.notices[0].endswith('and not from "people.csv"')
    scene = load({name.replace("project/peo", "peo"): text for name, text in PROJECT.items()})
    assert contents(scene) == CLEAN and scene.notices[0].endswith('the upload\'s "people.csv"')


def test_two_zip_files_cannot_hold_the_same_name(load):
    with pytest.raises(gpucrowd.InputError, match=r'two files named "project/people\.csv"'):
        load({"a.zip": zipped(PROJECT), "b.zip": zipped({"project\\people.csv": OTHERS})})


def test_a_symbolic_link_in_a_zip_file_is_ignored(load, tmp_path):
    (private := tmp_path / "private.csv").write_text(PEOPLE)
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        for name, text in PROJECT.items():
            entry, is_link = zipfile.ZipInfo(name), name.endswith("people.csv")
            entry.external_attr = (0o120777 if is_link else 0o100644) << 16
            archive.writestr(entry, str(private) if is_link else text)
    with pytest.raises(gpucrowd.InputError, match=r'lacks 1 file: "people\.csv"'):
        load({"a.zip": data.getvalue()})


@pytest.mark.parametrize("example", ["hall", "reception", "school"])
def test_all_the_files_that_a_scene_lacks_are_named(load, example):
    path = shipped("scenes") / f"{example}.toml"
    with pytest.raises(gpucrowd.InputError, match=r"Add (it|them)") as refused:
        load({path.name: path.read_bytes()})
    named = re.findall('"(.*?)"', str(refused.value))
    assert sorted(named) == sorted(gpucrowd.load_scene(path).files)


def test_the_server_knows_every_scene_key_that_may_name_a_plan_file():
    tables = SceneSpec.model_json_schema()["$defs"].values()
    kinds = [each for table in tables for each in table.get("properties", {}).items()]
    assert {key for key, kind in kinds if "/ShapeFile" in str(kind)} | {
        "file"
    } == matching.SHAPE_KEYS


def test_a_mistyped_backslash_is_not_called_a_missing_file(load):
    with pytest.raises(gpucrowd.InputError, match="a backslash begins an escape"):
        load(FILES | {"hall.toml": HALL.replace("relations.csv", "data\\relations.csv")})


def flipped(data, at):
    return data[:at] + bytes([data[at] ^ 1]) + data[at + 1 :]


@pytest.mark.parametrize(
    ("data", "status", "message"),
    [
        (zipped(PROJECT)[:-30], 400, "a.zip: it is damaged, cut short or not a zip file"),
        (flipped(zipped(PROJECT), 220), 400, "a.zip: it is damaged"),
        (b"Rar!", 400, "a.zip: it is damaged"),
        (zipped(PROJECT | {"notes.txt": "x" * 10**6}, size=500), 400, "a.zip: it is damaged"),
        (zipped(PROJECT, flags=1), 400, "a.zip: it is encrypted"),
        (zipped(PROJECT, method=9), 400, "zip the files with Deflate"),
        (zipped({}), 400, "not an empty zip file"),
        (zipped(PROJECT | {"notes.txt": "x" * 10**5}), 413, 'largest file is "notes.txt"'),
        # Its sizes are false, so this shows that the table of contents is checked before unpacking.
        (zipped(PROJECT, size=10**9), 413, "4,000,000,000 bytes; the limit is 100,000"),
    ],
    ids=["cut", "bit", "rar", "false size", "encrypted", "method", "empty", "large", "huge"],
)
def test_a_bad_zip_file_is_refused_and_makes_no_job(server, jobs_folder, data, status, message):
    answer = server.post({"a.zip": data})
    assert answer.status == status and message in answer.json()["error"]
    assert server.call("GET", "/jobs").json() == os.listdir(jobs_folder) == []


def test_an_old_run_file_does_not_count_but_the_number_of_files_does(load):
    files = {"a.zip": zipped(PROJECT | {"project/run.h5": "x" * 5000})}
    assert contents(load(files, limit=1000)) == CLEAN
    with pytest.raises(upload.TooLarge, match="10,001 files; the limit is 10,000"):
        load({"a.zip": zipped({f"{number}.csv": "" for number in range(10_001)})})


def test_a_program_chooses_among_the_scenes_and_no_name_becomes_a_path(server, jobs_folder):
    files = {"a.zip": zipped(PROJECT | {"project/bad.toml": "exit = 1", "../stray.csv": "id"})}
    answer = server.post(files)
    assert answer.status == 400
    assert answer.json()["scenes"] == ["project/bad.toml", "project/hall.toml"]
    failed = server.until(server.submit(files, scene="bad.toml"))
    assert failed["error"].startswith('bad.toml: unknown key "exit"')
    written = sorted(each.name for each in jobs_folder.rglob("*"))
    assert written == sorted([failed["id"], *(f"upload-{number}" for number in range(6))])
