"""Scenes: from a TOML file and its plans to a checked `Scene`."""

from gpucrowd.scene.crowds import NEAREST, QUICKEST, Crowd
from gpucrowd.scene.plan import Plan
from gpucrowd.scene.scene import Scene, build_scene, load_scene

__all__ = [
    "NEAREST",
    "QUICKEST",
    "Crowd",
    "Plan",
    "Scene",
    "build_scene",
    "load_scene",
]
