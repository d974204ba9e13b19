"""Stores and loads an uploaded scene with its files.

The files are stored under numbers. Their own names serve only as keys, and never as paths.
"""

import dataclasses
import posixpath
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import IO, NamedTuple

from gpucrowd.errors import InputError
from gpucrowd.limits import MAX_PLAN_BYTES, check_limit
from gpucrowd.results.recording.files import explained
from gpucrowd.scene import Scene, build_scene
from gpucrowd.scene.document import normalise, parse_toml, validate
from gpucrowd.scene.files import portable
from gpucrowd.scene.messages import Where, listed, plain, quoted, unknown
from gpucrowd.server.archive import CHUNK_BYTES, Archive, folded
from gpucrowd.server.matching import match_files

MAX_FILES = 10_000


class TooLarge(InputError):
    """The upload passes the server's limit once it is unpacked."""


class SeveralScenes(InputError):
    """The user must say which of `scenes` to run."""

    def __init__(self, scenes: list[str]) -> None:
        found = listed([quoted(each) for each in scenes], 20)
        super().__init__(f"upload one scene (.toml), or choose the scene from {found}")
        self.scenes = scenes


class UploadedFile(NamedTuple):
    """One file of an upload."""

    name: str
    chunks: Iterable[bytes]
    zipped: bool


def unpack(sent: Sequence[tuple[str, int, IO[bytes]]], limit: int) -> list[UploadedFile]:
    """The files in `sent`, which has (name, size, content) of each, with zip files unpacked.

    A zip file inside a folder or another zip file is not unpacked, as it is likely an old copy.
    """
    parts, archives, sizes = [], [], []
    for name, size, file in sent:
        if name.lower().endswith(".zip") and "/" not in portable(name):
            archives.append(archive := Archive(file, name))
            sizes += [(each.file_size, each.filename) for each in archive.entries]
        else:
            parts.append(
                UploadedFile(portable(name), iter(partial(file.read, CHUNK_BYTES), b""), False)
            )
            sizes.append((size, name))
    if len(sizes) > MAX_FILES:
        raise TooLarge(f"the upload has {len(sizes):,} files; the limit is {MAX_FILES:,}")
    if (total := sum(size for size, _ in sizes)) > limit:
        raise TooLarge(
            f"unpacked, the upload has {total:,} bytes; the limit is {limit:,}. "
            f"Its largest file is {quoted(max(sizes)[1])}"
        )
    for archive in archives:
        for name, entry in zip(archive.names(), archive.entries, strict=True):
            parts.append(UploadedFile(portable(name), archive.chunks(entry), True))
    return parts


def stored_path(folder: Path, number: int) -> Path:
    return folder / f"upload-{number}"


def store(parts: Sequence[UploadedFile], folder: Path) -> None:
    for number, part in enumerate(parts):
        with explained(Path("the upload")), stored_path(folder, number).open("wb") as copy:
            copy.writelines(part.chunks)


def scene_name(names: Sequence[str], chosen: str | None = None) -> str:
    """The name of the upload's scene. `chosen` may leave out folders, if it stays unique."""
    if twice := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(
            f"the upload holds two files named {quoted(twice[0])}; leave one out, or send the "
            "folder that holds both"
        )
    scenes = sorted(name for name in names if _is_scene(name))
    if not scenes:
        found = listed([quoted(each) for each in names]) or "an empty zip file"
        raise InputError(f"upload one scene (.toml) with the files that it names, not {found}")
    fitting = scenes
    if chosen is not None:
        end = folded(f"/{portable(chosen)}")
        fitting = [each for each in scenes if each == portable(chosen)]
        fitting = fitting or [each for each in scenes if folded(f"/{each}").endswith(end)]
        if not fitting:
            raise InputError(unknown("scene", chosen, scenes))
    if len(fitting) > 1:
        raise SeveralScenes(fitting)
    return fitting[0]


def _is_scene(name: str) -> bool:
    """Whether it is a TOML file, and not a `._NAME` in which macOS keeps file attributes."""
    return name.lower().endswith(".toml") and not posixpath.basename(name).startswith("._")


def load_upload(
    folder: Path, names: Sequence[str], chosen: str | None = None, zipped: Collection[str] = ()
) -> Scene:
    """The scene of a stored upload. `zipped` are those of `names` that came in a zip file."""
    paths = {name: stored_path(folder, number) for number, name in enumerate(names)}
    scene_file = scene_name(names, chosen)
    label = posixpath.basename(scene_file)
    path, where = paths.pop(scene_file), Where(plain(label))
    check_limit(where.text, path.stat().st_size, MAX_PLAN_BYTES, "bytes in the file")
    document = parse_toml(path.read_bytes(), where)
    try:
        validate(normalise(document), where)  # report a misspelt key before a missing file
    except RecursionError:
        raise where.error("its tables are nested too deeply") from None
    found = match_files(document, posixpath.dirname(scene_file), paths, set(zipped), where)
    files = {name: paths[upload].read_bytes() for name, upload in found.items()}
    scene = build_scene(document, files, label=label)
    return dataclasses.replace(scene, notices=(*where.notices, *scene.notices))
