"""The viewer's script and style sheet."""

from importlib.resources import files

# They share one scope, and the last defines the only global.
_SCRIPTS = (
    "dom", "parcel", "frames", "walls", "site", "crowd", "colours", "camera", "framing",
    "gestures", "gl", "geometry", "building", "dots", "figures", "sight", "stage", "labels",
    "curve", "readout", "controls", "display", "pacer", "viewer",
)  # fmt: skip


def viewer_script() -> str:
    """A classic script that defines `GpucrowdViewer`."""
    parts = "\n".join(asset(f"viewer/{name}.js") for name in _SCRIPTS)
    return f'(() => {{\n"use strict";\n{parts}}})();\n'


def viewer_style() -> str:
    return asset("viewer/viewer.css")


def asset(name: str) -> str:
    return files("gpucrowd.replay").joinpath(name).read_text("utf-8")
