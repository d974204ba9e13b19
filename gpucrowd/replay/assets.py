"""The viewer's script and style sheet."""

from importlib.resources import files

# The scripts are joined in this order and share one scope. The last defines the only global.
_SCRIPTS = (
    "dom", "packing", "frames", "walls", "layout", "crowd", "colours", "camera", "framing",
    "gestures", "gl", "geometry", "building", "dots", "figures", "visible", "renderer", "labels",
    "curve", "readout", "controls", "display", "loop", "viewer",
)  # fmt: skip


def viewer_script() -> str:
    """The viewer as one script (not a module), which defines `GpucrowdViewer`."""
    parts = "\n".join(asset(f"viewer/{name}.js") for name in _SCRIPTS)
    return f'(() => {{\n"use strict";\n{parts}}})();\n'


def viewer_style() -> str:
    return asset("viewer/viewer.css")


def asset(name: str) -> str:
    return files("gpucrowd.replay").joinpath(name).read_text("utf-8")
