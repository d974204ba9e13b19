"""Whether OpenGL works here. VTK crashes where it does not, so a child process tries first."""

import contextlib
import functools
import json
import os
import subprocess
import sys
from collections.abc import Iterator
from typing import NamedTuple

from gpucrowd.errors import GpucrowdError

_TIMEOUT = 120  # s
_WINDOW_VARIABLE = "VTK_DEFAULT_OPENGL_WINDOW"
_TRIAL = """
import json, re, sys
import vtkmodules.vtkRenderingOpenGL2
from vtkmodules.vtkCommonCore import vtkUnsignedCharArray
from vtkmodules.vtkRenderingCore import vtkRenderer, vtkRenderWindow

window, renderer, pixel = vtkRenderWindow(), vtkRenderer(), vtkUnsignedCharArray()
renderer.SetBackground(1, 0, 0)
window.SetOffScreenRendering(True)
window.AddRenderer(renderer)
window.Render()
window.GetPixelData(0, 0, 0, 0, 1, pixel, 0)
if pixel.GetTuple3(0) == (255, 0, 0):
    name = re.search("OpenGL renderer string: *(.*)", window.ReportCapabilities())
    print(json.dumps([window.GetClassName(), name[1] if name else "unknown"]))
"""
_NO_GL = (
    "cannot draw: no working OpenGL was found. No display or graphics card is needed, only Mesa.\n"
    "  Debian, Ubuntu: apt-get install libegl1 libegl-mesa0 libgl1-mesa-dri libgl1\n"
    "  Fedora, RHEL:   dnf install mesa-libEGL mesa-dri-drivers mesa-libGL"
)
_NO_DISPLAY = (
    "cannot open a window: there is no display with OpenGL. "
    "`gpucrowd render` and `gpucrowd serve` need none"
)


class Graphics(NamedTuple):
    window: str  # the class of VTK window that works
    renderer: str  # the driver's name for itself

    @property
    def has_display(self) -> bool:
        return self.window not in ("vtkEGLRenderWindow", "vtkOSOpenGLRenderWindow")


@functools.cache
def find_graphics(display: bool = False) -> Graphics:
    """The kind of VTK window that can draw here; with `display`, one that shows on a screen.

    If there is none, it raises a GpucrowdError that says what to do.
    """
    try:
        trial = subprocess.run(
            [sys.executable, "-P", "-c", _TRIAL],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_TIMEOUT,
        )
        graphics = Graphics(*json.loads(trial.stdout.splitlines()[-1]))
    except (subprocess.TimeoutExpired, IndexError, ValueError):
        raise GpucrowdError(_NO_GL) from None
    if display and not graphics.has_display:
        raise GpucrowdError(_NO_DISPLAY)
    return graphics


@contextlib.contextmanager
def opening(graphics: Graphics) -> Iterator[None]:
    """Make VTK open the kind of window that works, so that it does not try others and warn."""
    previous = os.environ.get(_WINDOW_VARIABLE)
    os.environ[_WINDOW_VARIABLE] = graphics.window
    try:
        yield
    finally:
        if previous is None:
            del os.environ[_WINDOW_VARIABLE]
        else:
            os.environ[_WINDOW_VARIABLE] = previous
