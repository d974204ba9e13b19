"""`Scene`, and the ways to make one: from a file, from a dict or from another scene."""

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path, PurePath
from typing import Any

from gpucrowd.errors import InputError
from gpucrowd.limits import MAX_PLAN_BYTES
from gpucrowd.model import Model
from gpucrowd.scene.builders.crowds import CrowdBuilder
from gpucrowd.scene.builders.exits import MisplacedExit
from gpucrowd.scene.builders.notices import check_alarm, note_long_services, note_wheelchairs
from gpucrowd.scene.builders.phases import resolve_phases
from gpucrowd.scene.builders.plan import PlanBuilder
from gpucrowd.scene.crowds import Crowd, Phases
from gpucrowd.scene.document import normalise, parse_toml, validate
from gpucrowd.scene.expansion import Expansion
from gpucrowd.scene.files import Files, read_file
from gpucrowd.scene.messages import PlanWarning, Where, plain
from gpucrowd.scene.plan import Plan
from gpucrowd.scene.spec import CrowdSpec, Grouping, PassMarks, Profile, Settings, SourceSpec
from gpucrowd.scene.variants import add_gate_tables, make_changes, refuse_removals


@dataclass(frozen=True, repr=False, eq=False)
class Scene:
    """A scene, checked and resolved.

    It holds all that it was made from, and needs no files on disk:
    `build_scene(scene.document, scene.files)` gives the same scene again.
    """

    name: str
    label: str  # names the scene in messages
    document: dict[str, Any]  # the scene file's content; JSON can hold it
    files: dict[str, bytes]  # every file that it names, by the name as it is written
    plan: Plan
    crowds: tuple[Crowd[CrowdSpec], ...]
    sources: tuple[Crowd[SourceSpec], ...]
    profiles: dict[str, Profile]  # the scene's own, without the built-in ones
    grouping: Grouping
    model: Model
    simulation: Settings
    limits: PassMarks
    notices: tuple[str, ...]  # whatever was skipped, converted or repaired
    phases: Phases = field(default_factory=Phases)
    # What may make a time wrong. `check` lists these as findings.
    warnings: tuple[PlanWarning, ...] = ()

    @property
    def journeys(self) -> list[tuple[tuple[int, ...], ...]]:
        """The journey of each crowd, followed by that of each source."""
        return [each.journey for each in self.crowds] + [each.journey for each in self.sources]

    def __repr__(self) -> str:
        return f"<Scene {self.name!r} from {self.label}>"

    def replace(self, changes: Mapping[str, Any]) -> "Scene":
        """Returns a variant of the scene, as in `{"model.vision": 0, "exits.north.closes_at": 60}`.

        An item of a list goes by its name or its index. None removes a key or an item.
        """
        document = normalise(self.document)
        add_gate_tables(document, self.plan, changes)
        before = normalise({key: document.get(key) for key in ("exits", "doors")})
        make_changes(document, changes, self.label)
        variant = build_scene(document, self.files, label=self.label)
        refuse_removals(before, document, variant.plan, changes, Where(self.label))
        return variant


def load_scene(path: str | PathLike[str]) -> Scene:
    """Reads a scene file. The paths in it are relative to its folder."""
    return read_scene(Path(path), None, [])


def read_scene(
    path: Path, misplaced: list[MisplacedExit] | None, warnings: list[PlanWarning]
) -> Scene:
    """Reads a scene file for `check`, which needs what was found even if the scene is refused.

    Warnings are appended to `warnings` as they arise. `PlanBuilder` explains `misplaced`.
    """
    where = Where(plain(path.name or str(path)), warnings=warnings)
    document = parse_toml(read_file(path, MAX_PLAN_BYTES, where), where)
    return _assemble(document, path.parent, where, misplaced)


def build_scene(
    document: Mapping[str, Any], files: Path | Mapping[str, bytes] = Path(), *, label: str = "scene"
) -> Scene:
    """Makes a scene from a dict with the keys of a scene file. Shapes may be shapely geometries.

    `files` is the folder that paths are relative to, or a mapping from names to contents. With a
    mapping, nothing else is read. `label` names the scene in messages.
    """
    return _assemble(document, files, Where(plain(label)), None)


def restore_scene(
    document: Mapping[str, Any], files: Mapping[str, bytes], label: str, plan: Plan
) -> Scene:
    """Rebuilds the scene of a recorded run on the plan that the run recorded.

    The plan is not built again, since a later release may read a drawing differently.
    """
    scene = _assemble(document, files, Where(plain(label)), None, plan)
    return dataclasses.replace(scene, files=dict(files))  # with the unread plan files


def _assemble(
    document: Mapping[str, Any],
    files: Path | Mapping[str, bytes],
    where: Where,
    misplaced: list[MisplacedExit] | None,
    plan: Plan | None = None,
) -> Scene:
    try:
        content = normalise(document)
    except RecursionError:
        raise where.error("its tables are nested too deeply") from None
    expansion = Expansion(validate(content, where), where)
    spec = expansion.long_form()
    store = Files(files)
    try:
        builder = PlanBuilder(spec, store, where, misplaced, plan)
        people = CrowdBuilder(spec, store, builder)
        crowds, sources = people.crowds(), people.sources()
    except InputError as error:  # a wrong unit or layer is the likely cause of what does not fit
        raise InputError("\n".join([str(error), *where.likely_causes()])) from None
    builder.warn_of_unread_layers()
    expansion.refuse_repeated_marks(builder.plan)
    phases = resolve_phases(expansion, builder.plan, [*crowds, *sources], where)
    check_alarm(spec, [*sources], where)
    note_long_services(spec, where)
    note_wheelchairs(spec, builder.plan, [*crowds, *sources], store.read, where)
    # The name is written into the document, so that a copy under another label keeps it.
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
        warnings=tuple(dict.fromkeys(where.warnings)),
    )
