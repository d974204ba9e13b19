"""`gpucrowd.view`: a run in a desktop window, with play, pause and a time slider."""

import contextlib
import dataclasses
import math
import time
from collections.abc import Callable
from typing import Any, get_args

import numpy as np
import pyvista as pv
from PIL import Image, ImageDraw
from pydantic import Field
from vtkmodules.vtkRenderingCore import vtkActor2D, vtkImageMapper

from gpucrowd.rendering import captions, palette
from gpucrowd.rendering.cameras import Camera
from gpucrowd.rendering.options import CameraMode, ColourMode, ViewOptions, parse_options
from gpucrowd.rendering.renderer import Renderer
from gpucrowd.results.recording.files import PathLike
from gpucrowd.results.recording.reader import Run, opened

_SIZE = (1280, 720)
_POLL_SECONDS = 0.01  # between checks of the mouse and the keys
_REFRESH_SECONDS = 0.5  # between checks of a run that is being written
_ORBIT_SECONDS = 30.0
_TRAIL_SECONDS = 5.0  # unless the options give a length
_SLIDER = (0.34, 0.74, 0.045)  # its ends and its height, as shares of the window
_BUTTON_PIXELS = 30


class WindowOptions(ViewOptions, frozen=True):
    time: float = Field(0.0, ge=0)
    speed: float = Field(1.0, ge=0.01, le=10_000)


def view(run: Run | PathLike, **options: Any) -> None:
    """Watch a run in a window, until that is closed. The options are those of `gpucrowd view`."""
    settings = parse_options(WindowOptions, options)
    with contextlib.ExitStack() as stack:
        run = stack.enter_context(opened(run))
        player = Player(stack.enter_context(Renderer(run, settings, on_screen=True)), settings)
        last = time.monotonic()
        while player.is_open:
            now = time.monotonic()
            player.tick(now - last)
            last = now
            time.sleep(_POLL_SECONDS)


class Player:
    """Opens the renderer's window. Each `tick` takes the user's input and draws any change."""

    def __init__(self, renderer: Renderer, settings: WindowOptions) -> None:
        self.renderer, plotter = renderer, renderer.plotter
        self.time, self.speed = settings.time, settings.speed
        self.playing = self.is_open = True
        self._trails = settings.trails or _TRAIL_SECONDS
        self._turns = self._since_refresh = 0.0
        self._drawn: object = None
        self._dragging: tuple[str, np.ndarray] | None = None
        self._sliding = False
        plotter.window_size, renderer.footer = list(_SIZE), 2 * _SLIDER[2]
        self._overlay, actor = vtkImageMapper(), vtkActor2D()
        self._overlay.SetColorWindow(255)
        self._overlay.SetColorLevel(127.5)
        self._overlay.SetInputData(_as_vtk(Image.new("RGBA", (1, 1))))
        actor.SetMapper(self._overlay)
        plotter.renderer.AddViewProp(actor)
        plotter.show(title=f"gpucrowd: {renderer.playback.run.path.name}", interactive_update=True)
        assert plotter.iren
        self._interactor = plotter.iren.interactor
        self._listen()
        self.tick(0.0)

    def tick(self, elapsed: float) -> None:
        self._interactor.ProcessEvents()
        if not self.is_open:
            return
        renderer, playback = self.renderer, self.renderer.playback
        self._since_refresh += elapsed
        if self._since_refresh >= _REFRESH_SECONDS:
            self._since_refresh = 0.0
            playback.refresh()
        live = playback.run.status == "running"
        if self.playing and not self._sliding:
            self.time += self.speed * elapsed
            self._turns += elapsed / _ORBIT_SECONDS * (renderer.options.camera == "orbit")
            self.playing = live or self.time < playback.end
        self.time = min(max(self.time, 0.0), playback.end)

        size = renderer.window.GetSize()
        note = f"{self.speed:g} × real time" + "  ·  being written" * live
        state = (self.time, self._turns, self.playing, playback.end, renderer.options, size, note)
        if state != self._drawn:
            self._drawn = state
            written = renderer.show(self.time, renderer.aim(size, self.time, self._turns), note)
            overlay = Image.new("RGBA", size, (*palette.PAPER, 0))
            captions.draw(overlay, written)
            _draw_controls(overlay, self.playing, self.time / (playback.end or 1))
            self._overlay.SetInputData(_as_vtk(overlay))
            renderer.window.Render()

    def _listen(self) -> None:
        """Handle the mouse and the keys in VTK's place, as the options decide the camera."""
        interactor = self._interactor
        interactor.SetInteractorStyle(None)
        handlers: dict[str, Callable[[], object]] = {
            "KeyPressEvent": lambda: self._key(interactor.GetKeySym()),
            "LeftButtonPressEvent": self._press,
            "MiddleButtonPressEvent": lambda: self._grab("pan"),
            "RightButtonPressEvent": lambda: self._grab("pan"),
            "MouseMoveEvent": self._move,
            "MouseWheelForwardEvent": lambda: self._zoom(1.2),
            "MouseWheelBackwardEvent": lambda: self._zoom(1 / 1.2),
            "ExitEvent": lambda: self._key("q"),
            **{f"{each}ButtonReleaseEvent": self._release for each in ("Left", "Middle", "Right")},
        }
        for event, handler in handlers.items():
            interactor.RemoveObservers(event)
            interactor.AddObserver(event, lambda *_, handler=handler: handler())

    def _key(self, key: str) -> None:
        options, playback = self.renderer.options, self.renderer.playback
        if key == "space":
            self.playing = not self.playing
            if self.playing and self.time >= playback.end and playback.run.status != "running":
                self.time = 0.0
        elif key in ("Left", "Right"):
            self.time += (1 if key == "Right" else -1) * self.speed
        elif key in ("Home", "End"):
            self.time = 0.0 if key == "Home" else playback.end
        elif key in ("Up", "Down"):
            self.speed *= 2 if key == "Up" else 0.5
        elif key == "c":
            self._change(colour=_next_choice(options.colour, get_args(ColourMode)))
        elif key == "l":
            levels = [each.name for each in playback.run.plan.floors if not each.is_flight]
            self._change(level=_next_choice(options.level, (None, *levels)), centre=None, zoom=1.0)
        elif key == "t":
            self._change(trails=0.0 if options.trails else self._trails)
        elif key in ("v", "r"):
            camera = (
                _next_choice(options.camera, get_args(CameraMode)) if key == "v" else options.camera
            )
            self._turns = 0.0
            self._change(camera=camera, azimuth=None, tilt=None, centre=None, zoom=1.0)
        elif key in ("q", "Escape"):
            self.is_open = False

    def _change(self, **changes: Any) -> None:
        self.renderer.set_options(self.renderer.options.model_copy(update=changes))

    def _zoom(self, factor: float) -> None:
        self._change(zoom=min(max(self.renderer.options.zoom * factor, 0.1), 1000))

    def _press(self) -> None:
        x, y = self._interactor.GetEventPosition()
        left, right, middle = np.multiply(_SLIDER, np.take(self.renderer.camera.size, (0, 0, 1)))
        if (
            abs(y - middle) > _BUTTON_PIXELS / 2
            or not left - 1.5 * _BUTTON_PIXELS < x < right + _BUTTON_PIXELS / 2
        ):
            self._grab("pan" if self._interactor.GetShiftKey() else "turn")
        elif x < left - _BUTTON_PIXELS / 3:
            self._key("space")
        else:
            self._sliding = True
            self._move()

    def _grab(self, action: str) -> None:
        self._dragging = (action, np.array(self._interactor.GetEventPosition()))

    def _release(self) -> None:
        self._dragging, self._sliding = None, False

    def _move(self) -> None:
        renderer, at = self.renderer, np.array(self._interactor.GetEventPosition())
        if self._sliding:
            share = (at[0] / renderer.camera.size[0] - _SLIDER[0]) / (_SLIDER[1] - _SLIDER[0])
            self.time = float(share) * renderer.playback.end
        elif self._dragging:
            action, before = self._dragging
            self._dragging = (action, at)
            camera = _dragged(
                renderer.aim(renderer.camera.size, self.time, self._turns), action, at - before
            )
            centre = camera.target[:2] + renderer.playback.run.plan.origin
            self._turns = 0.0
            self._change(azimuth=camera.azimuth, tilt=camera.tilt, centre=tuple(centre.tolist()))


def _dragged(camera: Camera, action: str, pixels: np.ndarray) -> Camera:
    """The camera after a drag of `pixels` to the right and up. `action` is "turn" or "pan"."""
    if action == "turn" and not camera.parallel:
        return camera.turned(*(-0.3 * pixels).tolist())
    right, up, _ = camera.axes
    ahead = up * (1, 1, 0) / max(math.sin(math.radians(camera.tilt)) ** 2, 0.1)
    move = (pixels[0] * right + pixels[1] * ahead) * camera.span / camera.size[1]
    return dataclasses.replace(camera, target=camera.target - move)


def _next_choice(current: Any, choices: tuple[Any, ...]) -> Any:
    return choices[(choices.index(current) + 1) % len(choices)] if current in choices else None


def _draw_controls(overlay: Image.Image, playing: bool, share: float) -> None:
    draw, half = ImageDraw.Draw(overlay), _BUTTON_PIXELS // 2
    left, right = (round(each * overlay.width) for each in _SLIDER[:2])
    y, x, knob = round((1 - _SLIDER[2]) * overlay.height), left - 27, left + share * (right - left)
    draw.rounded_rectangle((left - 3 * half, y - half, right + half, y + half), 4, palette.PAPER)
    if playing:
        draw.rectangle((x - 5, y - 6, x - 2, y + 6), palette.INK)
        draw.rectangle((x + 2, y - 6, x + 5, y + 6), palette.INK)
    else:
        draw.polygon([(x - 4, y - 7), (x + 7, y), (x - 4, y + 7)], palette.INK)
    draw.rectangle((left, y - 2, right, y + 2), palette.SKY)
    draw.rectangle((left, y - 2, knob, y + 2), palette.FAINT_INK)
    draw.rounded_rectangle((knob - 3, y - 8, knob + 3, y + 8), 2, palette.INK)


def _as_vtk(overlay: Image.Image) -> pv.ImageData:
    image = pv.ImageData(dimensions=(*overlay.size, 1))
    image.point_data.set_scalars(np.asarray(overlay)[::-1].reshape(-1, 4).copy())
    return image
