"""Reads an uploaded zip file, and decodes its names as they were on the user's machine."""

import contextlib
import re
import stat
import unicodedata
import zipfile
import zlib
from collections.abc import Iterator
from typing import IO

from gpucrowd.errors import InputError
from gpucrowd.scene.messages import plain

_ENCRYPTED, _UTF8 = 0x1, 0x800  # an entry's flags
# What macOS and git put beside a folder's files, and the run files of earlier runs.
_IGNORED = re.compile(r"(^|[/\\])(__MACOSX[/\\]|\.git[/\\]|\._|\.DS_Store$)|\.h5$", re.IGNORECASE)
# macOS writes UTF-8 and Windows its language's code page, and neither says so in the file.
_CODE_PAGES = (437, 850, 852, 857, 866, 737, 775, 862, 720, 874, 932, 936, 949, 950)
_ENCODINGS = ("utf-8", *(f"cp{page}" for page in _CODE_PAGES))
CHUNK_BYTES = 1 << 20
_DAMAGE_ERRORS = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    OSError,
    ValueError,
    NotImplementedError,
)


def folded(name: str) -> str:
    """A name as Windows and macOS compare it: without case, and with its accents composed."""
    return unicodedata.normalize("NFC", name.casefold())


class Archive:
    """A zip file. Opening it reads only the table of contents."""

    def __init__(self, file: IO[bytes], name: str) -> None:
        self._label = plain(name)
        with self._reading():
            self._zip = zipfile.ZipFile(file)
        self.entries = [each for each in self._zip.infolist() if _is_input(each)]
        if any(each.flag_bits & _ENCRYPTED for each in self.entries):
            raise InputError(f"{self._label}: it is encrypted; zip the files without a password")
        # zipfile unpacks the other methods without a bound on memory, if at all.
        if {each.compress_type for each in self.entries} - {
            zipfile.ZIP_STORED,
            zipfile.ZIP_DEFLATED,
        }:
            raise InputError(
                f"{self._label}: it is packed by an unusual method; zip the files with Deflate"
            )

    def names(self) -> list[str]:
        """The entries' names, in the encoding with which the scene files mention most of them."""
        scenes = [each for each in self.entries if each.filename.lower().endswith(".toml")]
        words: set[str] = set()
        for scene in scenes:
            text = next(self.chunks(scene), b"").decode(errors="replace")
            words.update(re.split(r"""["'/\\.]""", folded(text)))
        readings = []
        for encoding in _ENCODINGS:
            with contextlib.suppress(UnicodeDecodeError):
                readings.append([_name(each, encoding) for each in self.entries])
        return max(
            readings,
            key=lambda names: len(words & set(re.split(r"[/\\.]", folded("/".join(names))))),
        )

    def chunks(self, entry: zipfile.ZipInfo) -> Iterator[bytes]:
        """An entry's content, in chunks. It never exceeds the size in the table of contents."""
        with self._reading(), self._zip.open(entry) as content:
            while chunk := content.read(CHUNK_BYTES):
                yield chunk

    @contextlib.contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except _DAMAGE_ERRORS:
            raise InputError(
                f"{self._label}: it is damaged, cut short or not a zip file; zip the files again"
            ) from None


def _is_input(entry: zipfile.ZipInfo) -> bool:
    is_folder = entry.filename.endswith(("/", "\\"))
    is_link = stat.S_ISLNK(entry.external_attr >> 16)
    return not (is_folder or is_link or _IGNORED.search(entry.filename))


def _name(entry: zipfile.ZipInfo, encoding: str) -> str:
    """An entry's name in this encoding.

    zipfile has decoded a name without the UTF-8 flag as code page 437, which loses no byte.
    """
    name = entry.orig_filename
    return name if entry.flag_bits & _UTF8 else name.encode("cp437").decode(encoding)
