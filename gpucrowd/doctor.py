"""`gpucrowd doctor`: whether CUDA and rendering work on this machine and, if not, why."""

import importlib.metadata
import platform
from typing import Any

import numba

from gpucrowd.cuda.probe import choose_device, driver_version
from gpucrowd.errors import GpucrowdError
from gpucrowd.rendering.gl import find_graphics
from gpucrowd.version import __version__

_LIBRARIES = ("numpy", "numba", "h5py", "shapely", "pyvista", "vtk", "cupy-cuda12x", "cupy-cuda13x")


def examine() -> dict[str, Any]:
    """The findings as plain data, fit for JSON. `backend` is the one that `auto` chooses."""
    device, why = choose_device("auto")
    driver = driver_version()
    return {
        "gpucrowd": __version__,
        "python": platform.python_version(),
        "platform": platform.platform(),
        "backend": "cuda" if device else "cpu",
        "cpu": {"threads": numba.get_num_threads()},
        "cuda": {
            "usable": device is not None,
            "why_not": None if device else why,
            "gpu": device.name if device else None,
            "free_bytes": device.free_memory() if device else None,
            "driver_cuda": "{}.{}".format(*driver) if driver else None,
        },
        "rendering": _rendering(),
        "libraries": {
            name: found.version
            for name in _LIBRARIES
            for found in importlib.metadata.distributions(name=name)
        },
    }


def _rendering() -> dict[str, Any]:
    try:
        graphics = find_graphics()
    except GpucrowdError as error:
        return {"usable": False, "why_not": str(error), "renderer": None, "display": False}
    return {
        "usable": True,
        "why_not": None,
        "renderer": graphics.renderer,
        "display": graphics.has_display,
    }
