"""Parses, validates and edits a scene's document.

The *document* is the content of the TOML file, as dicts, lists, numbers and text.
"""

import os
import re
import tomllib
from collections.abc import Iterable, Mapping
from typing import Any, TypeVar

import numpy as np
import shapely
from pydantic import BaseModel, ValidationError

from gpucrowd.model import Model
from gpucrowd.scene.files import BACKSLASH_HINT, decode
from gpucrowd.scene.messages import Where, plain, unknown
from gpucrowd.scene.spec import VERSION, SceneSpec

Spec = TypeVar("Spec", bound=BaseModel)

_SYNTAX_HINTS = {
    r'"[^"]*\\': BACKSLASH_HINT,
    "\N{NO-BREAK SPACE}": "the line holds a no-break space",
    r"[“”„‘’]": 'use straight quotes (")',
    r"=\s*-?\d+,\d": "write numbers with a decimal point and no thousands separator",
}
_WRONG_TYPE = {
    "list_type": "must be a list; a list of tables has double brackets, as in [[exits]]",
    "tuple_type": "must be a list of numbers, in brackets of its own",
    "model_type": "must be a table",
    "dict_type": "must be a table, with names for its keys",
    "int_type": "must be a whole number, with no point and no quotes",
    "float_type": "must be a number, with no unit and no quotes",
}


def parse_toml(data: bytes, where: Where) -> dict[str, Any]:
    text = decode(data, where)
    try:
        return tomllib.loads(text)
    except RecursionError:
        raise where.error("not valid TOML: brackets are nested too deeply") from None
    except ValueError as error:
        number = re.search(r"at line (\d+)", str(error))
        line = text.split("\n")[int(number[1]) - 1 if number else -1]
        hints = [hint for pattern, hint in _SYNTAX_HINTS.items() if re.search(pattern, line)]
        raise where.error("; ".join([f"not valid TOML: {plain(str(error))}", *hints])) from None


def normalise(value: Any) -> Any:
    """Returns a deep copy that JSON can hold. A key whose value is None is left out."""
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, Mapping):
        return {str(key): normalise(item) for key, item in value.items() if item is not None}
    if isinstance(value, list | tuple | range):
        return [normalise(item) for item in value]
    if isinstance(value, shapely.Geometry):
        return shapely.to_wkt(value, rounding_precision=-1)
    return os.fspath(value) if isinstance(value, os.PathLike) else value


def validate(document: dict[str, Any], where: Where) -> SceneSpec:
    version = document.get("version")
    if isinstance(version, int) and version > VERSION:
        raise where.error(
            f"the scene has version {version}, and this gpucrowd reads up to version {VERSION}; "
            "upgrade gpucrowd"
        )
    return validate_table(SceneSpec, document, where)


def validate_table(kind: type[Spec], table: dict[str, Any], where: Where) -> Spec:
    try:
        return kind.model_validate(table)
    except ValidationError as error:
        path, cause = _explain(error.errors()[0])
    steps = (f"[{s}]" if isinstance(s, int) else f".{s}" for s in path if str(s)[:1] != "<")
    key = plain("".join(steps).removeprefix("."))
    raise (where.key(key) if key else where).error(cause)


def _explain(fault: Mapping[str, Any]) -> tuple[tuple[str | int, ...], str]:
    """Turns one of pydantic's errors into the path to its key, and its cause in plain words."""
    path, kind, given = fault["loc"], fault["type"], fault["input"]
    if kind == "extra_forbidden":  # only [model] gets here; see BaseSpec._known_keys
        return path[:-1], unknown("key", path[-1], Model.model_fields)
    if kind == "value_error":
        return path, str(fault["ctx"]["error"])
    if kind == "missing":
        lacking = "a number" if isinstance(path[-1], int) else f'the key "{path[-1]}"'
        return path[:-1], f"{lacking} is missing"
    cause = _WRONG_TYPE.get(kind) or fault["msg"].replace("Input should", "must")
    return path, cause if isinstance(given, dict) else f"{cause}; it is {plain(repr(given), 60)}"


def change(document: dict[str, Any], key: str, value: Any, where: Where) -> None:
    """Sets a dotted key in place, or removes it if the value is None."""
    node: Any = document
    step: Any
    rest = dotted(key)
    while True:
        if not isinstance(node, dict | list):
            raise where.error("what it would go into is not a table or a list")
        step, rest = (
            _item(node, rest, where) if isinstance(node, list) else rest.partition(".")[::2]
        )
        if not rest:
            break
        node = node.setdefault(step, {}) if isinstance(node, dict) else node[step]
    node[step] = normalise(value)
    if value is None:
        del node[step]


def dotted(key: str) -> str:
    """Rewrites `crowds[0].count` as `crowds.0.count`."""
    return key.replace("[", ".").replace("]", "") if re.search(r"\[\d+\]", key) else key


def leading_name(key: str, names: Iterable[str]) -> str | None:
    """The longest of the names with which a dotted key begins. A name may hold dots."""
    return max((name for name in names if f"{key}.".startswith(f"{name}.")), key=len, default=None)


def _item(items: list[Any], key: str, where: Where) -> tuple[Any, str]:
    """Splits a dotted key into the index of the list item that it begins with, and the rest."""
    names = {item["name"]: i for i, item in enumerate(items) if _is_named(item)}
    known = {str(i): i for i in range(len(items))} | names
    if (name := leading_name(key, known)) is None:
        raise where.error(unknown("item", key.partition(".")[0], names or known))
    return known[name], key[len(name) + 1 :]


def _is_named(item: Any) -> bool:
    return isinstance(item, dict) and isinstance(item.get("name"), str)
