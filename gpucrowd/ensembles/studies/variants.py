"""The scenes that a study sets side by side."""

import hashlib
import json
import re
import tomllib
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from gpucrowd.errors import InputError
from gpucrowd.results.recording.setup import parameters_of
from gpucrowd.scene import Scene
from gpucrowd.scene.messages import plain, quoted
from gpucrowd.version import __version__

Changes = Mapping[str, Any]

_TOKEN = re.compile(r"""(?<=[=,\[{\s])(?:"[^"]*"|'[^']*')|.""", re.DOTALL)


@dataclass(frozen=True, eq=False)
class Variant:
    scene: Scene  # with the changes made
    scene_name: str  # unique among the study's scenes
    name: str  # empty for the scene as it stands
    changes: Changes
    title: str
    against: int | None  # the index of the variant that it is compared with
    key: str  # in the journal; variants whose runs would be identical share it


def list_variants(scenes: Sequence[Scene], variants: Mapping[str, Changes]) -> list[Variant]:
    """Returns each scene as it stands, followed by that scene with each set of changes."""
    if not scenes:
        raise InputError("a study needs at least one scene")
    if "" in variants:
        raise InputError("a variant needs a name")
    found: list[Variant] = []
    for scene, scene_name in zip(scenes, _distinct_names(scenes), strict=True):
        own = len(found)
        found.append(
            Variant(scene, scene_name, "", {}, scene_name, 0 if own else None, _key(scene))
        )
        for name, changes in variants.items():
            try:
                changed = scene.replace(changes)
            except InputError as error:
                raise InputError(f"variant {quoted(name)}: {error}") from None
            if changed.simulation.seed != scene.simulation.seed:
                raise InputError(f"variant {quoted(name)}: all variants run on the same seeds")
            title = name if len(scenes) == 1 else f"{scene_name}: {name}"
            found.append(Variant(changed, scene_name, name, changes, title, own, _key(changed)))
    return found


def parse_variants(texts: Iterable[str]) -> dict[str, Changes]:
    """Parses the command line's `NAME: KEY=VALUE, KEY=VALUE`. The name may be left out."""
    variants: dict[str, Changes] = {}
    for text in texts:
        named = re.fullmatch(r"([^=]*?):(.*)", text, re.DOTALL)
        name, settings = (named[1].strip(), named[2]) if named else ("", text)
        name = name or settings.strip()
        changes = {}
        for setting in _split(settings):
            key, _, value = (part.strip() for part in setting.partition("="))
            if not (key and value) or key in changes:
                raise InputError(
                    f"--variant {quoted(text)}: {quoted(setting.strip())} is not a new KEY=VALUE; "
                    'write, for example, "no groups: model.vision=0, model.belonging=0"'
                )
            changes[key] = _value(value)
        if name in variants:
            raise InputError(f"--variant: two variants are named {quoted(name)}")
        variants[plain(name)] = changes
    return variants


def _split(text: str) -> Iterator[str]:
    """Splits the text at the commas that are outside brackets and quotes."""
    depth = start = 0
    for token in _TOKEN.finditer(text):
        depth += (token[0] in "([{") - (token[0] in ")]}")
        if token[0] == "," and depth == 0:
            yield text[start : token.start()]
            start = token.end()
    yield text[start:]


def _value(text: str) -> Any:
    try:
        return tomllib.loads(f"value = {text}")["value"]
    except tomllib.TOMLDecodeError:  # a word, or WKT: the shell has taken its quotes
        return None if text == "none" else text


def _distinct_names(scenes: Sequence[Scene]) -> list[str]:
    counts = Counter(scene.name for scene in scenes)
    names = [s.name if counts[s.name] == 1 else f"{s.name} ({s.label})" for s in scenes]
    counts = Counter(names)
    return [name if counts[name] == 1 else f"{name} {i}" for i, name in enumerate(names, 1)]


def _key(scene: Scene) -> str:
    """Returns the hash under which the journal stores this scene's runs.

    It leaves out what does not change the motion of a given seed: the name, the limits, the scene's
    own seed, the frame rate and `max_time`.
    """
    facts: dict[str, Any] = scene.document | parameters_of(scene) | {"name": None, "limits": None}
    facts["simulation"] |= {"seed": None, "fps": None, "max_time": None}
    files = {name: hashlib.sha256(content).hexdigest() for name, content in scene.files.items()}
    if any(name.strip().lower().endswith(".dxf") for name in files):
        # Runs that were made before a drawing's walls and entrances were read must not be reused.
        plan = scene.plan
        areas = [round(floor.area.area, 2) for floor in plan.floors]
        facts["plan"] = [areas, [each.name for each in plan.exits]]
    # The inner tables' keys are not sorted, as the order of a table of shares changes the draws.
    return hashlib.sha256(
        json.dumps([__version__, sorted(facts.items()), files]).encode()
    ).hexdigest()
