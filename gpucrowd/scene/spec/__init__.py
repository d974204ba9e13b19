"""The keys of a scene file, with their types, ranges and defaults. docs/scene.md describes them.

A *spec* is one TOML table, validated by pydantic. Its names and shapes are still as they were
typed: `gpucrowd.scene.builders` resolves them.
"""

from gpucrowd.scene.spec.building import (
    COMPASS_DEGREES,
    METRES_PER_UNIT,
    CoreSpec,
    DoorSpec,
    Elevation,
    EndSpec,
    EscalatorSpec,
    ExitSpec,
    GateSpec,
    LevelSpec,
    LiftSpec,
    PlaceSpec,
    RampSpec,
    RefugeSpec,
    Shape,
    ShapeFile,
    StairsSpec,
)
from gpucrowd.scene.spec.people import KINSHIP, WHEELCHAIR, CrowdSpec, Grouping, Profile, SourceSpec
from gpucrowd.scene.spec.scene import VERSION, Item, PassMarks, SceneSpec, Settings

__all__ = [
    "COMPASS_DEGREES",
    "KINSHIP",
    "METRES_PER_UNIT",
    "VERSION",
    "WHEELCHAIR",
    "CoreSpec",
    "CrowdSpec",
    "DoorSpec",
    "Elevation",
    "EndSpec",
    "EscalatorSpec",
    "ExitSpec",
    "GateSpec",
    "Grouping",
    "Item",
    "LevelSpec",
    "LiftSpec",
    "PassMarks",
    "PlaceSpec",
    "Profile",
    "RampSpec",
    "RefugeSpec",
    "SceneSpec",
    "Settings",
    "Shape",
    "ShapeFile",
    "SourceSpec",
    "StairsSpec",
]
