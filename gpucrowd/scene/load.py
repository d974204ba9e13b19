"""The ways to make a Scene: from a file, from a dict or from another scene."""

from collections.abc import Mapping
from os import PathLike
from pathlib import Path, PurePath
from typing import Any

from gpucrowd.errors import InputError
from gpucrowd.limits import MAX_PLAN_BYTES
from gpucrowd.scene.builder import Builder, StrayExit
from gpucrowd.scene.document import normalise, parse_toml, validate
from gpucrowd.scene.drawing import UNITS_HINT
from gpucrowd.scene.expansion import Expansion
from gpucrowd.scene.files import Files, read_file
from gpucrowd.scene.messages import Where, plain
from gpucrowd.scene.phases import resolve_phases
from gpucrowd.scene.scene import Scene
from gpucrowd.scene.variants import make_changes


def load_scene(path: str | PathLike[str]) -> Scene:
    """Read a scene file. The paths in it are relative to its folder."""
    return read_scene(Path(path), None)


def read_scene(path: Path, strays: list[StrayExit] | None) -> Scene:
    """The same, with `strays` as for `Builder`."""
    where = Where(plain(path.name or str(path)))
    document = parse_toml(read_file(path, MAX_PLAN_BYTES, where), where)
    return _assemble(document, path.parent, where, strays)


def build_scene(
    document: Mapping[str, Any], files: Path | Mapping[str, bytes] = Path(), *, label: str = "scene"
) -> Scene:
    """Make a scene from a dict with the keys of a scene file. Shapes may be shapely geometries.

    `files` is the folder that paths are relative to, or a mapping from names to contents. With a
    mapping, nothing else is read. `label` names the scene in messages.
    """
    return _assemble(document, files, Where(plain(label)), None)


def _assemble(
    document: Mapping[str, Any],
    files: Path | Mapping[str, bytes],
    where: Where,
    strays: list[StrayExit] | None,
) -> Scene:
    try:
        content = normalise(document)
    except RecursionError:
        raise where.error("its tables are nested too deeply") from None
    expansion = Expansion(validate(content, where), where)
    spec = expansion.long_form()
    store = Files(files)
    try:
        builder = Builder(spec, store, where, strays)
        crowds, sources = builder.crowds(), builder.sources()
    except InputError as error:  # a wrong unit is the likely cause of whatever then does not fit
        doubts = [notice for notice in where.notices if UNITS_HINT in notice]
        raise InputError("\n".join([str(error), *doubts[:1]])) from None
    expansion.refuse_repeated_marks(builder.plan)
    phases = resolve_phases(expansion, builder.plan, [*crowds, *sources], where)
    # Named in the document, so that a copy under another label keeps the name.
    name = content.setdefault("name", spec.name or PurePath(where.text).stem[:200] or "scene")
    return Scene(
        name=name,
        label=where.text,
        document=content,
        files=store.read,
        plan=builder.plan,
        crowds=crowds,
        sources=sources,
        profiles=spec.profiles,
        phases=phases,
        grouping=spec.grouping,
        model=spec.model,
        simulation=spec.settings,
        limits=spec.limits,
        notices=tuple(dict.fromkeys(where.notices)),
    )


def vary_scene(scene: Scene, changes: Mapping[str, Any]) -> Scene:
    document = normalise(scene.document)
    exits_change = any(key.startswith(("exits.", "exits[")) for key in changes)
    if exits_change:
        # Exits from a plan file, and those with no name, go by the names that they were given.
        tables = document.get("exits", [])
        named = {table.get("name", f"exit-{i + 1}"): table for i, table in enumerate(tables)}
        names = list(named) if _has_own_exits(document) else [e.name for e in scene.plan.exits]
        document["exits"] = [{"name": name} | named.get(name, {}) for name in names]
    make_changes(document, changes, scene.label)
    variant = build_scene(document, scene.files, label=scene.label)
    removed = len(document.get("exits", ())) < len(variant.plan.exits)
    if exits_change and removed and not _has_own_exits(document):
        raise Where(scene.label).error("an exit of the plan file stays; shut it with closes_at = 0")
    return variant


def _has_own_exits(document: dict[str, Any]) -> bool:
    return any("shape" in table for table in document.get("exits", ()))
