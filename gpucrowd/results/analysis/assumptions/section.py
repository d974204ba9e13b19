"""Gathers what a report states about its scene: the assumptions, and the scene's identity."""

import hashlib
import json
from typing import Any

from gpucrowd.results.analysis.assumptions import building, people
from gpucrowd.results.analysis.assumptions.parameters import model_tables, settings
from gpucrowd.results.analysis.assumptions.people import Crowd, Entry
from gpucrowd.results.analysis.unused import recorded_scene
from gpucrowd.results.analysis.wording import exact
from gpucrowd.results.recording.setup import Setup, parameters_of
from gpucrowd.scene import Scene
from gpucrowd.scene.messages import listed


def assumptions(source: Scene | Setup, crowds: list[Crowd]) -> dict[str, Any]:
    """Returns the values for parts.html's macro `assumptions`. `crowds` is from `crowds_of`."""
    plan, document = source.plan, source.document
    parameters = parameters_of(source) if isinstance(source, Scene) else source.parameters
    profiles = document.get("profiles", {})
    everyone: list[Entry] = []
    if (alarm_at := parameters["simulation"].get("alarm_at")) is not None:
        response = "Each person then makes for an exit after their own pre-movement time"
        everyone.append(("Alarm", f"at {exact(alarm_at, 's')}. {response}"))
    if any(crowd["wheelchairs"] for crowd in crowds):
        refuge = "Those with no other way out go to a refuge, with their companions"
        everyone.append(("Wheelchairs", f"they take no stairs or escalators. {refuge}"))
    return {
        "sampled": people.sampled_table(crowds, profiles),
        "crowds": people.described(crowds, profiles),
        "profiles": people.profile_table(
            crowds, source if isinstance(source, Scene) else recorded_scene(source)
        ),
        "phases": people.phase_table(document.get("phases", {})),
        "everyone": everyone,
        "area": sum(floor.area.area for floor in plan.floors if not floor.is_car),
        "has_stairs": any(map(building.is_stair, plan.floors)),
        "building": building.building_tables(plan),
        "fittings": [*building.cores(document.get("cores", [])), *building.lifts(plan)],
        "settings": list(settings(parameters)),
        "parameters": model_tables(parameters["model"]),
    }


def identity(source: Scene | Setup) -> dict[str, Any]:
    """Returns the scene's name, its files and its fingerprint.

    The fingerprint is a hash of the scene's content and its files. Comments and layout in the scene
    file do not change it.
    """
    files = {name: hashlib.sha256(content).hexdigest() for name, content in source.files.items()}
    content = json.dumps([source.document, sorted(files.items())]).encode()
    return {
        "name": source.name,
        "files": listed([source.label, *source.files], 6),
        "fingerprint": hashlib.sha256(content).hexdigest()[:16],
    }
