"""Creates an import's files. It replaces none, and leaves none behind if it fails."""

import contextlib
import itertools
import os
from collections.abc import Iterator
from pathlib import Path

from gpucrowd.errors import InputError
from gpucrowd.results.recording.files import check_output, explained


def check_new(scene: Path) -> None:
    if scene.suffix.lower() != ".toml":
        raise InputError(f"{scene}: the scene's name must end in .toml")
    if os.path.lexists(scene):
        raise InputError(f"{scene}: it exists, and import overwrites nothing; choose another name")
    check_output(scene)


class Outputs:
    """Creates the files of one import. `folder` is new, and lies beside the scene."""

    def __init__(self, folder: Path, undo: contextlib.ExitStack) -> None:
        self.folder, self._undo = folder, undo
        self.files: list[Path] = []

    def create(self, path: Path, content: bytes) -> Path:
        with explained(path), path.open("xb") as file:
            self._undo.callback(path.unlink)
            file.write(content)
        self.files.append(path)
        return path


@contextlib.contextmanager
def outputs_beside(scene: Path, stem: str) -> Iterator[Outputs]:
    """Make the folder `stem`, numbered if that name is taken.

    An error removes all that was made.
    """
    names = itertools.chain([stem], (f"{stem}-{number}" for number in itertools.count(2)))
    folder = next(path for name in names if not os.path.lexists(path := scene.with_name(name)))
    with contextlib.ExitStack() as undo:
        with explained(folder):
            folder.mkdir()
        undo.callback(folder.rmdir)
        yield Outputs(folder, undo)
        undo.pop_all()
