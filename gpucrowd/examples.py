"""Lists and copies the example scenes.

An example is NAME.toml in `scenes/`. Its other files, such as plans, are in a folder beside it.
"""

import contextlib
import os
from pathlib import Path

from gpucrowd.errors import InputError
from gpucrowd.resources import shipped
from gpucrowd.results.recording.files import PathLike, explained


def list_examples() -> dict[str, str]:
    """The examples' names, each with the comment that begins its file."""
    return {
        path.stem: path.read_text("utf-8").splitlines()[0].removeprefix("# ")
        for path in sorted(shipped("scenes").glob("*.toml"))
    }


def copy_example(name: str, folder: PathLike = ".") -> Path:
    """Copies an example and the files that it needs, and gives the path of its scene file.

    Nothing is overwritten: if a file there differs from the example's, none is copied.
    """
    name, names, home = name.removesuffix(".toml"), list_examples(), shipped("scenes")
    if name not in names:
        raise InputError(f'there is no example "{name}"; choose from {", ".join(names)}')
    scene = Path(folder, f"{name}.toml")
    # The scene file is written last, so that it never exists without its other files.
    text = (home / scene.name).read_text("utf-8")
    own = [each for each in sorted(home.glob("*/*")) if f'"{each.parent.name}/' in text]
    sources = [*filter(Path.is_file, own), home / scene.name]
    files = {Path(folder, each.relative_to(home)): each.read_bytes() for each in sources}
    try:
        missing = [path for path in files if not os.path.lexists(path)]
        for path, content in files.items():
            if path not in missing and not (path.is_file() and path.read_bytes() == content):
                raise InputError(
                    f"{path}: it exists, and is not the example's; name another folder"
                )
        for path in missing:
            path.parent.mkdir(parents=True, exist_ok=True)
            _create(path, files[path])
    except OSError as error:
        cause = "it is not a folder" if isinstance(error, FileExistsError) else error.strerror
        raise InputError(f"{error.filename}: {cause}") from None
    return scene


def _create(path: Path, content: bytes) -> None:
    """Writes a new file, and removes it again if the writing fails.

    Copying the file would also copy the permissions of a read-only install.
    """
    file = path.open("xb")
    with explained(path), contextlib.ExitStack() as undo:
        undo.callback(path.unlink)
        with file:
            file.write(content)
        undo.pop_all()
