"""Finds the uploaded file for each file name in a scene. docs/server.md gives the rules."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator
from posixpath import basename, join
from typing import Any

from gpucrowd.scene.files import portable
from gpucrowd.scene.messages import Where, counted, listed, quoted
from gpucrowd.server.archive import folded

SHAPE_KEYS = {"walkable", "obstacles", "shape", "edge", "area", "file"}
TABLE_KEYS = {"people", "relations"}
_PLAN_FILE = re.compile(r"\.(wkt|geojson|json|dxf)\s*$", re.IGNORECASE)
_MAX_NAMED = 200


def match_files(
    document: dict[str, Any], home: str, uploads: Collection[str], zipped: set[str], where: Where
) -> dict[str, str]:
    """The uploaded file for each name in a scene that lies in the upload's folder `home`.

    One error lists all the files that are missing. A match that the user may not have meant gets a
    notice.
    """
    # A control character is a mistyped backslash, which the scene's reader explains.
    names = [portable(each) for each in _named_files(document) if min(each, default=" ") >= " "]
    names = list(dict.fromkeys(names))
    namesakes = defaultdict(list)
    for upload in uploads:
        namesakes[folded(basename(upload))].append(upload)
    spellings: list[Callable[[str], str]] = [str, folded]
    uses = [Counter(map(basename, set(map(spelt, names)))) for spelt in spellings]

    def candidates(name: str) -> Iterator[list[str]]:
        """Lists of uploads that the name may mean, from the surest kind of match down."""
        alike = namesakes[folded(basename(name))]
        for spelt in spellings:
            yield [each for each in alike if spelt(each) == spelt(portable(join(home, name)))]
        # A zip file keeps its files' relative places. Those sent by a browser may have lost their
        # folders, so they are also matched without them.
        placeless = [each for each in alike if each not in zipped]
        for spelt, use in zip(spellings, uses, strict=True):
            if use[basename(spelt(name))] == 1:
                yield [each for each in placeless if spelt(each) == spelt(name)]
                yield [each for each in placeless if spelt(each) == spelt(basename(name))]

    found = {}
    for name in names:
        fitting = next(filter(None, candidates(name)), [])
        if len(fitting) > 1:
            raise where.error(f"{quoted(name)} could be any of {_all(fitting)}; leave only one in")
        if fitting:
            found[name] = fitting[0]
    taken = set(found.values())
    spare = {
        name: [each for each in namesakes[folded(basename(name))] if each not in taken]
        for name in names
    }
    if missing := {name: spare[name] for name in names if name not in found}:
        raise where.error(_lacking(missing))
    for name, upload in found.items():
        expected = (portable(join(home, name)), "" if home else basename(name))
        if spare[name] or not any(_same_letters(upload, each) for each in expected):
            rather = f", and not from {_all(spare[name])}" if spare[name] else ""
            where.note(f"{quoted(name)} was read from the upload's {quoted(upload)}{rather}")
    return found


def _named_files(value: Any, key: str = "") -> Iterator[str]:
    if isinstance(value, str):
        if key in TABLE_KEYS or (key in SHAPE_KEYS and _PLAN_FILE.search(value)):
            yield value
    elif isinstance(value, list):
        for item in value:
            yield from _named_files(item, key)
    elif isinstance(value, dict) and not (key in TABLE_KEYS and _are_columns(value)):
        for inner, item in value.items():
            yield from _named_files(item, inner)


def _are_columns(table: dict[str, Any]) -> bool:
    return all(isinstance(each, list) for each in table.values())


def _lacking(missing: dict[str, list[str]]) -> str:
    """The error for `missing`, which maps each name to the unused uploads with its base name."""
    cause = (
        f"the upload lacks {counted(len(missing), 'file')}: {_all(missing)}. "
        f"Add {'it' if len(missing) == 1 else 'them'}, or send the scene's whole folder, as only "
        "files that came with the scene can be named"
    )
    if elsewhere := dict.fromkeys(each for uploads in missing.values() for each in uploads):
        cause += f". It holds {_all(elsewhere)}, but not in the folder that the scene gives"
    return cause


def _all(names: Collection[str]) -> str:
    return listed([quoted(each) for each in names], _MAX_NAMED)


def _same_letters(one: str, other: str) -> bool:
    """Compare names, whether or not accents are stored apart from their letters, as on macOS."""
    return unicodedata.normalize("NFC", one) == unicodedata.normalize("NFC", other)
