"""`gpucrowd.view`: the stage in a window, with play, pause and a time slider."""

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
from gpucrowd.rendering.cameras import Lens
from gpucrowd.rendering.look import Camera, Colour, Look, checked
from gpucrowd.rendering.stage import Stage
from gpucrowd.results.recording.files import PathLike
from gpucrowd.results.recording.reader import Run, open_run

_SIZE = (1280, 720)
_PAUSE = 0.01  # s between looks at the mouse and the keys
_REFRESH = 0.5  # s between looks at a run that is being written
_ORBIT_SECONDS = 30.0
_TRAILS = 5.0  # s, unless the look has its own
_SLIDER = (0.34, 0.74, 0.045)  # its ends and its height, as shares of the window
_BUTTON = 30  # pixels


class Viewing(Look, frozen=True):
    time: float = Field(0.0, ge=0)
    speed: float = Field(1.0, ge=0.01, le=10_000)


def view(run: Run | PathLike, **options: Any) -> None:
    """Watch a run in a window, until that is closed. The options are those of `gpucrowd view`."""
    viewing = checked(Viewing, options)
    with contextlib.ExitStack() as stack:
        if not isinstance(run, Run):
            run = stack.enter_context(open_run(run))
        player = Player(stack.enter_context(Stage(run, viewing, on_screen=True)), viewing)
        last = time.monotonic()
        while player.is_open:
            now = time.monotonic()
            player.tick(now - last)
            last = now
            time.sleep(_PAUSE)


class Player:
    """Opens the stage's window. Each `tick` takes the user's input and draws what has changed."""

    def __init__(self, stage: Stage, viewing: Viewing) -> None:
        self.stage, plotter = stage, stage.plotter
        self.time, self.speed = viewing.time, viewing.speed
        self.playing = self.is_open = True
        self._trails = viewing.trails or _TRAILS
        self._turns = self._since_refresh = 0.0
        self._drawn: object = None
        self._dragging: tuple[str, np.ndarray] | None = None
        self._sliding = False
        plotter.window_size, stage.footer = list(_SIZE), 2 * _SLIDER[2]
        self._overlay, actor = vtkImageMapper(), vtkActor2D()
        self._overlay.SetColorWindow(255)
        self._overlay.SetColorLevel(127.5)
        self._overlay.SetInputData(_as_vtk(Image.new("RGBA", (1, 1))))
        actor.SetMapper(self._overlay)
        plotter.renderer.AddViewProp(actor)
        plotter.show(title=f"gpucrowd: {stage.playback.run.path.name}", interactive_update=True)
        assert plotter.iren
        self._interactor = plotter.iren.interactor
        self._listen()
        self.tick(0.0)

    def tick(self, elapsed: float) -> None:
        self._interactor.ProcessEvents()
        if not self.is_open:
            return
        stage, playback = self.stage, self.stage.playback
        self._since_refresh += elapsed
        if self._since_refresh >= _REFRESH:
            self._since_refresh = 0.0
            playback.refresh()
        live = playback.run.status == "running"
        if self.playing and not self._sliding:
            self.time += self.speed * elapsed
            self._turns += elapsed / _ORBIT_SECONDS * (stage.look.camera == "orbit")
            self.playing = live or self.time < playback.end
        self.time = min(max(self.time, 0.0), playback.end)

        size = stage.window.GetSize()
        note = f"{self.speed:g} × real time" + "  ·  being written" * live
        state = (self.time, self._turns, self.playing, playback.end, stage.look, size, note)
        if state != self._drawn:
            self._drawn = state
            written = stage.show(self.time, stage.aim(size, self.time, self._turns), note)
            sheet = Image.new("RGBA", size, (*palette.PAPER, 0))
            captions.draw(sheet, written)
            _draw_controls(sheet, self.playing, self.time / (playback.end or 1))
            self._overlay.SetInputData(_as_vtk(sheet))
            stage.window.Render()

    def _listen(self) -> None:
        """The look holds the camera, so VTK's own handling of the mouse and the keys is off."""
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
        look, playback = self.stage.look, self.stage.playback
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
            self._change(colour=_after(look.colour, get_args(Colour)))
        elif key == "l":
            levels = [each.name for each in playback.run.plan.floors if not each.is_flight]
            self._change(level=_after(look.level, (None, *levels)), centre=None, zoom=1.0)
        elif key == "t":
            self._change(trails=0.0 if look.trails else self._trails)
        elif key in ("v", "r"):
            camera = _after(look.camera, get_args(Camera)) if key == "v" else look.camera
            self._turns = 0.0
            self._change(camera=camera, azimuth=None, tilt=None, centre=None, zoom=1.0)
        elif key in ("q", "Escape"):
            self.is_open = False

    def _change(self, **changes: Any) -> None:
        self.stage.restyle(self.stage.look.model_copy(update=changes))

    def _zoom(self, factor: float) -> None:
        self._change(zoom=min(max(self.stage.look.zoom * factor, 0.1), 1000))

    def _press(self) -> None:
        x, y = self._interactor.GetEventPosition()
        left, right, middle = np.multiply(_SLIDER, np.take(self.stage.lens.size, (0, 0, 1)))
        if abs(y - middle) > _BUTTON / 2 or not left - 1.5 * _BUTTON < x < right + _BUTTON / 2:
            self._grab("pan" if self._interactor.GetShiftKey() else "turn")
        elif x < left - _BUTTON / 3:
            self._key("space")
        else:
            self._sliding = True
            self._move()

    def _grab(self, action: str) -> None:
        self._dragging = (action, np.array(self._interactor.GetEventPosition()))

    def _release(self) -> None:
        self._dragging, self._sliding = None, False

    def _move(self) -> None:
        stage, at = self.stage, np.array(self._interactor.GetEventPosition())
        if self._sliding:
            share = (at[0] / stage.lens.size[0] - _SLIDER[0]) / (_SLIDER[1] - _SLIDER[0])
            self.time = float(share) * stage.playback.end
        elif self._dragging:
            action, before = self._dragging
            self._dragging = (action, at)
            lens = _dragged(stage.aim(stage.lens.size, self.time, self._turns), action, at - before)
            centre = lens.target[:2] + stage.playback.run.plan.origin
            self._turns = 0.0
            self._change(azimuth=lens.azimuth, tilt=lens.tilt, centre=tuple(centre.tolist()))


def _dragged(lens: Lens, action: str, pixels: np.ndarray) -> Lens:
    """`pixels` is the mouse's move to the right and up."""
    if action == "turn" and not lens.parallel:
        return lens.turned(*(-0.3 * pixels).tolist())
    right, up, _ = lens.axes
    ahead = up * (1, 1, 0) / max(math.sin(math.radians(lens.tilt)) ** 2, 0.1)
    move = (pixels[0] * right + pixels[1] * ahead) * lens.span / lens.size[1]
    return dataclasses.replace(lens, target=lens.target - move)


def _after(current: Any, choices: tuple[Any, ...]) -> Any:
    return choices[(choices.index(current) + 1) % len(choices)] if current in choices else None


def _draw_controls(sheet: Image.Image, playing: bool, share: float) -> None:
    pen, half = ImageDraw.Draw(sheet), _BUTTON // 2
    left, right = (round(each * sheet.width) for each in _SLIDER[:2])
    y, x, knob = round((1 - _SLIDER[2]) * sheet.height), left - 27, left + share * (right - left)
    pen.rounded_rectangle((left - 3 * half, y - half, right + half, y + half), 4, palette.PAPER)
    if playing:
        pen.rectangle((x - 5, y - 6, x - 2, y + 6), palette.INK)
        pen.rectangle((x + 2, y - 6, x + 5, y + 6), palette.INK)
    else:
        pen.polygon([(x - 4, y - 7), (x + 7, y), (x - 4, y + 7)], palette.INK)
    pen.rectangle((left, y - 2, right, y + 2), palette.SKY)
    pen.rectangle((left, y - 2, knob, y + 2), palette.FAINT_INK)
    pen.rounded_rectangle((knob - 3, y - 8, knob + 3, y + 8), 2, palette.INK)


def _as_vtk(sheet: Image.Image) -> pv.ImageData:
    image = pv.ImageData(dimensions=(*sheet.size, 1))
    image.point_data.set_scalars(np.asarray(sheet)[::-1].reshape(-1, 4).copy())
    return image
