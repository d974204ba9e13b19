"""Scenes: from a TOML file and its plan files to a checked `Scene`.

A scene is loaded in four steps, which `scene.py` runs. `document.py` parses it, and validates it
against `spec/`. `expansion.py` writes out its repeated storeys and stair cores. `shapes.py` reads
its shapes, with `geojson.py` and `cad/`. `builders/` fits them together as the `Plan` and the
crowds.
"""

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
