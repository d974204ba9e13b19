"""What some tests need of the machine, such as a package, a program or OpenGL.

Where that is absent they skip. With GPUCROWD_REQUIRE_ALL=1 they fail instead.
"""

import importlib
import os
import shutil
import sys
from pathlib import Path

import pytest

import gpucrowd
from gpucrowd.errors import GpucrowdError
from gpucrowd.rendering.gl import find_graphics


def absent(why):
    __tracebackhide__ = True
    if os.environ.get("GPUCROWD_REQUIRE_ALL") == "1":
        pytest.fail(why)
    pytest.skip(why, allow_module_level=True)


def need_module(name):
    """Imports a module, or skips the test. At the top of a file, it skips all the file's tests."""
    __tracebackhide__ = True
    return _loaded(importlib.import_module, name)


def public(name):
    """Returns `gpucrowd.<name>`, or skips the test if a package that it needs is absent."""
    __tracebackhide__ = True
    return _loaded(getattr, gpucrowd, name)


def _loaded(load, *arguments):
    __tracebackhide__ = True
    try:
        return load(*arguments)
    except ModuleNotFoundError as error:
        if error.name.partition(".")[0] in ("gpucrowd", "benchmarks", "tests"):
            raise
        missing = error.name
    absent(f"{missing} is not installed")


def need_gl():
    try:
        find_graphics()
    except GpucrowdError as error:
        absent(str(error))


def need_program(*names):
    found = [path for name in names if (path := shutil.which(name))]
    return found[0] if found else absent(f"{names[0]} is not installed")


def with_checkout():
    """Variables under which another Python finds this checkout, and whatever this one finds."""
    paths = [str(Path(__file__).parents[1]), os.environ.get("PYTHONPATH")]
    return {"PYTHONPATH": os.pathsep.join(filter(None, paths))}


def without_gl(folder):
    """Variables under which the loader finds empty files in place of the GL libraries."""
    if sys.platform != "linux":
        pytest.skip("other systems always have OpenGL")
    folder.mkdir()
    for name in ("EGL", "GL", "GLX", "OpenGL", "OSMesa"):
        for version in ("", ".0", ".1", ".6", ".8"):
            (folder / f"lib{name}.so{version}").touch()
    return {"LD_LIBRARY_PATH": str(folder), "DISPLAY": ""}
