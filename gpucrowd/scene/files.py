"""Reads the files that a scene names, from a folder or from a mapping of names to bytes.

With a mapping, nothing is read from the disk. The server relies on that for uploaded scenes.
"""

import posixpath
from collections.abc import Mapping
from pathlib import Path

from gpucrowd.limits import check_limit
from gpucrowd.scene.messages import Where, quoted, unknown

BACKSLASH_HINT = "between double quotes a backslash begins an escape, so write paths with /"


def decode(data: bytes, where: Where) -> str:
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise where.error(f"line {line} is not UTF-8 text; save the file as UTF-8") from None


def read_file(path: Path, limit: int, where: Where) -> bytes:
    try:
        if not path.is_file():
            raise where.error(f"there is no file {quoted(str(path))}")
        check_limit(where.text, path.stat().st_size, limit, "bytes in the file")
        return path.read_bytes()
    except OSError as error:
        raise where.error(f"cannot read {quoted(str(path))}: {error.strerror}") from None


def portable(name: str) -> str:
    """A file's name with forward slashes, and without needless `.` and `..` parts."""
    return posixpath.normpath(name.replace("\\", "/"))


class Files:
    """Reads each file once, and keeps it in `read` under the name that the scene gives it."""

    def __init__(self, source: Path | Mapping[str, bytes]) -> None:
        if isinstance(source, Mapping):
            source = {portable(name): data for name, data in source.items()}
        self._source = source
        self.read: dict[str, bytes] = {}

    def get(self, name: str, limit: int, where: Where) -> bytes:
        if name not in self.read:
            self.read[name] = self._fetch(name, limit, where)
        return self.read[name]

    def _fetch(self, name: str, limit: int, where: Where) -> bytes:
        if any(character < " " for character in name):
            raise where.error(f"{quoted(name)} is not a file's name: {BACKSLASH_HINT}")
        if not isinstance(self._source, Mapping):
            return read_file(Path(self._source, name.replace("\\", "/")), limit, where)
        data = self._source.get(portable(name))
        if data is None:
            cause = unknown("file", name, self._source)
            raise where.error(f"only files that came with the scene can be named: {cause}")
        check_limit(where.text, len(data), limit, "bytes in the file")
        return bytes(data)
