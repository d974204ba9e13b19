"""The one pyvista scene: a building, its crowd at a moment, a camera and captions."""

import functools
from typing import Self

import numpy as np
import pyvista as pv
from PIL import Image
from vtkmodules.util.numpy_support import vtk_to_numpy
from vtkmodules.vtkCommonCore import vtkUnsignedCharArray

from gpucrowd import fonts
from gpucrowd.rendering import captions, escalators, gl, palette
from gpucrowd.rendering.building import Building
from gpucrowd.rendering.cameras import Lens
from gpucrowd.rendering.captions import Captions, Label
from gpucrowd.rendering.colouring import Colouring
from gpucrowd.rendering.crowd import Crowd
from gpucrowd.rendering.director import Director
from gpucrowd.rendering.framing import Room
from gpucrowd.rendering.labels import Labels, names
from gpucrowd.rendering.layers import Unlit
from gpucrowd.rendering.look import Look
from gpucrowd.rendering.pen import unit
from gpucrowd.rendering.playback import Moment, Playback
from gpucrowd.rendering.shafts import GLASS_OPACITY, Shafts
from gpucrowd.rendering.signs import Signs
from gpucrowd.rendering.solids import PORTAL_HEIGHT, Triangles, placed
from gpucrowd.rendering.storeys import Arrangement, arrange
from gpucrowd.rendering.trails import Trails
from gpucrowd.results.recording.reader import Run

# Each pixel of a picture is the mean of 2 × 2. In software that is twice as fast as multisampling.
_SAMPLES = 2
_NO_LINES = (np.empty((0, 2, 3)), np.empty((0, 2, 3)))
_LATE, _LONG_NOTE = 3599.0, "100 × real time"  # the captions have room for these
_FRAMING = {"azimuth", "tilt", "zoom", "centre"}  # the parts of a look that only move the camera


class Stage:
    """Close it, or use it in a `with` block. With `on_screen`, `plotter.show` opens its window."""

    look: Look
    lens: Lens  # as last shown
    footer = 0.0  # the share of the picture's height that a window's controls take

    def __init__(self, run: Run, look: Look, on_screen: bool = False) -> None:
        self.playback, self._plan = Playback(run), run.plan
        self._dress(look)
        fonts.warn([run.name, *names(run.plan), look.follow or ""])
        with gl.opening(gl.find_graphics(on_screen)):
            self.plotter = pv.Plotter(off_screen=not on_screen, notebook=False, lighting="none")
        self.plotter.set_background(palette.SKY)
        self.plotter.add_light(pv.Light(position=(-0.5, 0.7, 1), light_type="camera light"))
        assert self.plotter.render_window
        self.window = self.plotter.render_window
        if not on_screen:
            self.window.SetMultiSamples(0)
            self.window.SwapBuffersOff()
        self._pixels = vtkUnsignedCharArray()
        self._crowd = Crowd(self.plotter, self.playback)
        width = 1.5 * (1 if on_screen else _SAMPLES)
        self._paths, self._grid = Unlit(self.plotter, width), Unlit(self.plotter, width)
        self._gates, self._floors = Unlit(self.plotter), Unlit(self.plotter)
        if self._plan.lifts:
            self._cars, self._glass = Unlit(self.plotter), Unlit(self.plotter, 1, GLASS_OPACITY)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.plotter.close()

    def restyle(self, look: Look) -> None:
        """If the look does not suit the run, InputError leaves the stage as it was."""
        if look.model_dump(exclude=_FRAMING) != self.look.model_dump(exclude=_FRAMING):
            self._dress(look, self._building)
        self.look = look

    def _dress(self, look: Look, building: Building | None = None) -> None:
        is_aimless = look.camera == "follow" and not (look.follow or len(self.playback.run.people))
        possible = look.model_copy(update={"camera": "overview"}) if is_aimless else look
        stack = arrange(self._plan, possible)
        self._director = Director(self.playback, stack, possible)
        self.look, self._stack = look, stack
        self._building: Building = (
            building if building and building.suits(stack) else Building(stack)
        )
        self._colouring, self._shafts = Colouring(self.playback, look.colour), Shafts(stack)
        self._trails = Trails(self.playback, self._colouring, stack, look.trails)
        self._room = functools.lru_cache(1)(self._measure)
        self._gate_parts: list[tuple[int, Triangles]] = []
        self._gates_shown = b""
        self._arrange(stack)

    def _arrange(self, arrangement: Arrangement) -> None:
        self._arrangement, self._floors_shown = arrangement, b""
        self._names, self._signs = Labels(arrangement, self._colouring.exits), Signs(arrangement)

    def aim(self, size: tuple[int, int], time: float, turns: float = 0.0) -> Lens:
        """The camera that the look asks for. `turns` is how far round an orbit has come."""
        return self._director.lens(self.look, self._room(size), time, turns)

    def _measure(self, size: tuple[int, int]) -> Room:
        """The room that the captions leave at any time, so that the view need never change."""
        late = max(self.playback.end, _LATE)
        widest = self._captions(late, 0, 0, 0, _LONG_NOTE)
        if self.playback.alarm_at is not None:
            widest = widest._replace(since_alarm=late)
        if self.look.camera == "top":
            widest = widest._replace(metre=captions.LONGEST_BAR * unit(size))
        usual = widest._replace(legend=Colouring(self.playback, "speed").legend())
        return captions.room(size, [widest, usual], self.footer * size[1])

    def picture(self, time: float, lens: Lens, note: str = "") -> Image.Image:
        written = self.show(time, lens, note)
        width, height = (_SAMPLES * each for each in lens.size)
        if self.window.GetSize() != (width, height):
            self.window.SetSize(width, height)
        self.window.Render()
        self.window.GetRGBACharPixelData(0, 0, width - 1, height - 1, 0, self._pixels, 0)
        pixels = vtk_to_numpy(self._pixels)
        large = Image.frombuffer("RGBX", (width, height), pixels, "raw", "RGBX", 0, 1)
        picture = large.reduce(_SAMPLES).convert("RGB").transpose(Image.Transpose.FLIP_TOP_BOTTOM)
        captions.draw(picture, written)
        return picture

    def show(self, time: float, lens: Lens, note: str = "") -> Captions:
        """Set the scene, and give what is to be written over it."""
        arrangement = self._director.layout(self.look, self._room(lens.size)).at(lens.azimuth)
        if not np.array_equal(arrangement.offset, self._arrangement.offset):
            self._arrange(arrangement)
        self.lens, offset = lens, arrangement.offset
        moment, shown = self.playback.at(time), arrangement.shown
        crosses = _NO_LINES
        if self._director.followed is not None:
            shown = shown & ~arrangement.covering(lens.target - (0, 0, 1), lens.eye)
            crosses = self._building.crosses(shown, lens.target)
        self._grid.fill(*crosses)
        self._show_building(shown, moment.time)
        if self._plan.lifts:
            self._cars.fill(*self._shafts.solids(shown, moment.cars, offset))
            self._glass.fill(*self._shafts.glass(offset))
        sheltered = self.playback.sheltered(moment.time)
        counts = moment.evacuated, len(moment.person) - int(sheltered.sum()), int(sheltered.sum())
        colours = self._colouring.colours(moment)
        paths = (
            self._trails.lines(moment, colours, shown, offset) if self.look.trails else _NO_LINES
        )
        self._paths.fill(*paths)
        hosts = arrangement.hosts(moment.floor, moment.position[:, 2])
        if not shown.all():  # a car stays in sight when a level is left out for being in the way
            riding = arrangement.is_car[moment.floor]
            rows = np.flatnonzero(np.where(riding, arrangement.shown[hosts], shown[hosts]))
            moment, colours, hosts = moment.only(rows), colours[rows], hosts[rows]
        feet = arrangement.place(hosts, moment.position)
        self._crowd.show(moment, feet, colours, lens)
        self._point_camera(lens)
        signs = self._signs.labels(lens, shown, moment.time, sheltered)
        return self._captions(moment.time, *counts, note)._replace(
            labels=[*self._labels(moment, feet, shown), *signs],
            metre=lens.size[1] / lens.span if lens.parallel else None,
        )

    def _captions(self, time: float, out: int, inside: int, sheltered: int, note: str) -> Captions:
        spread, alarm_at = self._stack.spread, self.playback.alarm_at
        notes = [self.look.level, f"heights × {spread:g}" * (spread != 1), note]
        return Captions(
            self.playback.run.name,
            time,
            out,
            len(self.playback.run.people),
            self._colouring.legend(),
            [],
            "  ·  ".join(filter(None, notes)),
            None,
            inside if self.playback.is_event else None,
            sheltered if self._plan.refuges else None,
            None if alarm_at is None or time < alarm_at else time - alarm_at,
        )

    def _show_building(self, shown: np.ndarray, time: float) -> None:
        gates = (*self._plan.exits, *self._plan.doors)
        key = shown.tobytes() + bytes(each.is_open(time) for each in gates)
        key += bytes(escalators.is_running(each, time) for each in self._plan.floors)
        if key != self._gates_shown:
            self._gate_parts = list(self._building.gates(shown, time, self._colouring.exits))
        if key != self._gates_shown or not self._floors_shown:
            self._gates.fill(*placed(self._gate_parts, self._arrangement.offset))
        if shown.tobytes() != self._floors_shown:
            self._floors.fill(*self._building.floors(shown, self._arrangement))
        self._floors_shown, self._gates_shown = shown.tobytes(), key

    def _point_camera(self, lens: Lens) -> None:
        camera, (_, up, back) = self.plotter.renderer.GetActiveCamera(), lens.axes
        towards = (self._arrangement.corners() - lens.target) @ back
        margin = 2 + PORTAL_HEIGHT + 0.02 * lens.span
        distance = towards.max() + 2 * margin if lens.parallel else lens.distance
        camera.SetPosition(*lens.target + distance * back)
        camera.SetFocalPoint(*lens.target)
        camera.SetViewUp(*up)
        camera.SetViewAngle(lens.angle)
        camera.SetParallelProjection(lens.parallel)
        camera.SetParallelScale(lens.span / 2)
        near = max(distance - towards.max() - margin, 0.05 * distance)
        camera.SetClippingRange(near, max(distance - towards.min() + margin, 2 * near))

    def _labels(self, moment: Moment, feet: np.ndarray, shown: np.ndarray) -> list[Label]:
        """The person followed, the storeys and the exits, in the order of their right to room."""
        if (followed := self._director.followed) is None:
            first = self._names.storeys(self.lens)
        else:
            name = f"id {self.playback.run.people.id[followed]}"
            first = self._names.person(self.lens, name, feet[moment.person == followed])
        return [*first, *self._names.exits(self.lens, shown, moment.time)]
