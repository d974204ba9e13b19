"""The VTK scene of a run: the building, the crowd at one time, a camera and captions."""

import functools
from typing import Self

import numpy as np
import pyvista as pv
from PIL import Image
from vtkmodules.util.numpy_support import vtk_to_numpy
from vtkmodules.vtkCommonCore import vtkUnsignedCharArray

from gpucrowd import fonts
from gpucrowd.rendering import captions, escalators, gl, palette
from gpucrowd.rendering.actors import UnlitActor
from gpucrowd.rendering.building import BuildingMeshes
from gpucrowd.rendering.camera_control import CameraController
from gpucrowd.rendering.cameras import Camera
from gpucrowd.rendering.canvas import ui_scale
from gpucrowd.rendering.captions import Captions, Label
from gpucrowd.rendering.colouring import Colouring
from gpucrowd.rendering.crowd import CrowdActors
from gpucrowd.rendering.framing import SafeArea
from gpucrowd.rendering.labels import PlanLabels, names
from gpucrowd.rendering.options import ViewOptions
from gpucrowd.rendering.playback import CrowdSnapshot, Playback
from gpucrowd.rendering.shafts import GLASS_OPACITY, Shafts
from gpucrowd.rendering.signs import Signs
from gpucrowd.rendering.solids import PORTAL_HEIGHT, TriangleList, placed
from gpucrowd.rendering.storeys import Arrangement, arrange
from gpucrowd.rendering.trails import TrailLines
from gpucrowd.results.recording.reader import Run

# A picture is drawn twice as wide and high, and then reduced. Without a GPU that is twice as fast
# as multisampling.
_SUPERSAMPLING = 2
_NO_LINES = (np.empty((0, 2, 3)), np.empty((0, 2, 3)))
# The captions are given room for this time and this note.
_WIDEST_TIME, _WIDEST_NOTE = 3599.0, "100 × real time"
_CAMERA_OPTIONS = {"azimuth", "tilt", "zoom", "centre"}  # these change nothing but the camera


class Renderer:
    """Draws pictures of a run. Close it, or use it in a `with` block.

    With `on_screen`, `plotter.show` opens its window.
    """

    options: ViewOptions
    camera: Camera  # as last shown
    footer = 0.0  # the share of the picture's height that a window's controls take

    def __init__(self, run: Run, options: ViewOptions, on_screen: bool = False) -> None:
        self.playback, self._plan = Playback(run), run.plan
        self._configure(options)
        fonts.warn([run.name, *names(run.plan), options.follow or ""])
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
        self._crowd = CrowdActors(self.plotter, self.playback)
        width = 1.5 * (1 if on_screen else _SUPERSAMPLING)
        self._paths, self._grid = UnlitActor(self.plotter, width), UnlitActor(self.plotter, width)
        self._gates, self._floors = UnlitActor(self.plotter), UnlitActor(self.plotter)
        if self._plan.lifts:
            self._cars = UnlitActor(self.plotter)
            self._glass = UnlitActor(self.plotter, opacity=GLASS_OPACITY)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.plotter.close()

    def set_options(self, options: ViewOptions) -> None:
        """Change the options. If they do not suit the run, raise InputError and change nothing."""
        old, new = (each.model_dump(exclude=_CAMERA_OPTIONS) for each in (self.options, options))
        if new != old:
            self._configure(options, self._building)
        self.options = options

    def _configure(self, options: ViewOptions, building: BuildingMeshes | None = None) -> None:
        possible = options
        if options.camera == "follow" and not (options.follow or len(self.playback.run.people)):
            possible = options.model_copy(update={"camera": "overview"})  # nobody to follow
        stack = arrange(self._plan, possible)
        self._controller = CameraController(self.playback, stack, possible)
        self.options, self._stack = options, stack
        self._building: BuildingMeshes = (
            building if building and building.can_draw(stack) else BuildingMeshes(stack)
        )
        self._colouring, self._shafts = Colouring(self.playback, options.colour), Shafts(stack)
        self._trails = TrailLines(self.playback, self._colouring, stack, options.trails)
        self._safe_area = functools.lru_cache(1)(self._find_safe_area)
        self._gate_parts: list[tuple[int, TriangleList]] = []
        self._gates_shown = b""
        self._arrange(stack)

    def _arrange(self, arrangement: Arrangement) -> None:
        self._arrangement, self._floors_shown = arrangement, b""
        self._names = PlanLabels(arrangement, self._colouring.exits)
        self._signs = Signs(arrangement)

    def aim(self, size: tuple[int, int], time: float, turns: float = 0.0) -> Camera:
        """The camera for the options. `turns` is how many revolutions an orbit has made."""
        return self._controller.camera(self.options, self._safe_area(size), time, turns)

    def _find_safe_area(self, size: tuple[int, int]) -> SafeArea:
        """The area that even the widest captions leave free, so that the view never changes."""
        late = max(self.playback.end, _WIDEST_TIME)
        widest = self._captions(late, 0, 0, 0, _WIDEST_NOTE)
        if self.playback.alarm_at is not None:
            widest = widest._replace(since_alarm=late)
        if self.options.camera == "top":
            widest = widest._replace(metre=captions.LONGEST_BAR * ui_scale(size))
        usual = widest._replace(legend=Colouring(self.playback, "speed").legend())
        return captions.safe_area(size, [widest, usual], self.footer * size[1])

    def picture(self, time: float, camera: Camera, note: str = "") -> Image.Image:
        """Draw the run at `time`, with its captions."""
        overlay = self.show(time, camera, note)
        width, height = (_SUPERSAMPLING * each for each in camera.size)
        if self.window.GetSize() != (width, height):
            self.window.SetSize(width, height)
        self.window.Render()
        self.window.GetRGBACharPixelData(0, 0, width - 1, height - 1, 0, self._pixels, 0)
        pixels = vtk_to_numpy(self._pixels)
        large = Image.frombuffer("RGBX", (width, height), pixels, "raw", "RGBX", 0, 1)
        picture = large.reduce(_SUPERSAMPLING).convert("RGB")
        picture = picture.transpose(Image.Transpose.FLIP_TOP_BOTTOM)
        captions.draw(picture, overlay)
        return picture

    def show(self, time: float, camera: Camera, note: str = "") -> Captions:
        """Update the actors and VTK's camera, and return the captions to write over them."""
        layout = self._controller.layout(self.options, self._safe_area(camera.size))
        arrangement = layout.at(camera.azimuth)
        if not np.array_equal(arrangement.offset, self._arrangement.offset):
            self._arrange(arrangement)
        self.camera, offset = camera, arrangement.offset
        snapshot, shown = self.playback.at(time), arrangement.shown
        crosses = _NO_LINES
        if self._controller.followed is not None:
            shown = shown & ~arrangement.covering(camera.target - (0, 0, 1), camera.eye)
            crosses = self._building.crosses(shown, camera.target)
        self._grid.fill(*crosses)
        self._show_building(shown, snapshot.time)
        if self._plan.lifts:
            self._cars.fill(*self._shafts.solids(shown, snapshot.cars, offset))
            self._glass.fill(*self._shafts.glass(offset))
        sheltered = self.playback.sheltered(snapshot.time)
        in_refuges = int(sheltered.sum())
        counts = snapshot.evacuated, len(snapshot.person) - in_refuges, in_refuges
        colours = self._colouring.colours(snapshot)
        paths = _NO_LINES
        if self.options.trails:
            paths = self._trails.lines(snapshot, colours, shown, offset)
        self._paths.fill(*paths)
        hosts = arrangement.host_floors(snapshot.floor, snapshot.position[:, 2])
        if not shown.all():
            # Riders stay in sight even if their level is hidden for covering the person followed.
            riding = arrangement.is_car[snapshot.floor]
            rows = np.flatnonzero(np.where(riding, arrangement.shown[hosts], shown[hosts]))
            snapshot, colours, hosts = snapshot.only(rows), colours[rows], hosts[rows]
        feet = arrangement.place(hosts, snapshot.position)
        self._crowd.show(snapshot, feet, colours, camera)
        self._set_vtk_camera(camera)
        signs = self._signs.labels(camera, shown, snapshot.time, sheltered)
        return self._captions(snapshot.time, *counts, note)._replace(
            labels=[*self._labels(snapshot, feet, shown), *signs],
            metre=camera.size[1] / camera.span if camera.parallel else None,
        )

    def _captions(self, time: float, out: int, inside: int, sheltered: int, note: str) -> Captions:
        spread, alarm_at = self._stack.spread, self.playback.alarm_at
        notes = [self.options.level, f"heights × {spread:g}" * (spread != 1), note]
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
        """Refill the floors and the gates, but only if what they show has changed."""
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

    def _set_vtk_camera(self, camera: Camera) -> None:
        vtk_camera, (_, up, back) = self.plotter.renderer.GetActiveCamera(), camera.axes
        towards = (self._arrangement.corners() - camera.target) @ back
        margin = 2 + PORTAL_HEIGHT + 0.02 * camera.span
        distance = towards.max() + 2 * margin if camera.parallel else camera.distance
        vtk_camera.SetPosition(*camera.target + distance * back)
        vtk_camera.SetFocalPoint(*camera.target)
        vtk_camera.SetViewUp(*up)
        vtk_camera.SetViewAngle(camera.angle)
        vtk_camera.SetParallelProjection(camera.parallel)
        vtk_camera.SetParallelScale(camera.span / 2)
        near = max(distance - towards.max() - margin, 0.05 * distance)
        vtk_camera.SetClippingRange(near, max(distance - towards.min() + margin, 2 * near))

    def _labels(self, snapshot: CrowdSnapshot, feet: np.ndarray, shown: np.ndarray) -> list[Label]:
        """The labels of the person followed or the storeys, then of the exits. Earlier ones win."""
        if (followed := self._controller.followed) is None:
            first = self._names.storeys(self.camera)
        else:
            name = f"id {self.playback.run.people.id[followed]}"
            first = self._names.person(self.camera, name, feet[snapshot.person == followed])
        return [*first, *self._names.exits(self.camera, shown, snapshot.time)]
