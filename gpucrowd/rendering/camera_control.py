"""Chooses the camera's angles and distance and the storeys' layout, to fill the picture."""

import dataclasses
import functools
import math
from typing import NamedTuple

import numpy as np

from gpucrowd.rendering import captions, framing, layouts, palette
from gpucrowd.rendering.cameras import STACKED_ANGLE, Camera
from gpucrowd.rendering.canvas import ui_scale
from gpucrowd.rendering.framing import Fit, SafeArea
from gpucrowd.rendering.labels import PlanLabels
from gpucrowd.rendering.layouts import Columns, StoreyLayout, Tiles
from gpucrowd.rendering.options import ViewOptions
from gpucrowd.rendering.playback import Playback
from gpucrowd.rendering.storeys import STACKED_TILT, Arrangement, is_raked

_DEFAULT_TILT = 44.0
_ORBIT_TILT = 32.0  # a long plan that points at the camera needs less height from here
_SKEW = 14.0  # degrees off square to the plan's long side
_MIN_GAIN = 1.15  # another angle or more columns must make the plan this much larger
_TIE = 1.03  # views within this ratio in size tie, and the one with fewer columns wins
_ORBIT_ANGLES = range(0, 360, 10)
_TILE_GAP_PIXELS = 34  # at 1280 × 720: room for a storey's name and an exit's
_MAX_GAP_SHARE = 0.3  # of the picture's width, for all the gaps between columns
_MAX_LABEL_SHARE = 0.1  # of the picture's size, for a label at the building's edge
_FOLLOW_SPAN = 11.0  # m along the picture's shorter side, at the person
_FOLLOW_SMOOTHING = 0.6  # s before and after, over which the person's position is averaged


class _View(NamedTuple):
    layout: StoreyLayout
    camera: Camera  # with its angles, aimed at the middle of what is shown
    fit: Fit

    def turned(self, angle: float) -> Camera:
        """The fitted camera, turned by `angle` degrees.

        Its target slides along the line of sight to half the building's height. The option `centre`
        puts the target at that height too, so giving this target as `centre` keeps the picture.
        """
        camera = self.camera.turned(angle, 0)
        target = camera.target + self.fit.shift @ camera.axes[:2]
        beyond = (target[2] - camera.target[2]) / camera.axes[2, 2]
        beyond = max(beyond, -0.5 * self.fit.span / camera.taper) if camera.taper else beyond
        span = self.fit.span + camera.taper * beyond
        return dataclasses.replace(camera, target=target - beyond * camera.axes[2], span=span)


class CameraController:
    def __init__(self, playback: Playback, stack: Arrangement, options: ViewOptions) -> None:
        self._playback, self._stack, self._mode = playback, stack, options.camera
        self._view = functools.lru_cache(2)(self._choose)
        self.followed = None
        if options.camera == "follow":
            self.followed = playback.person_to_follow(options.follow)

    def camera(
        self, options: ViewOptions, safe_area: SafeArea, time: float, turns: float
    ) -> Camera:
        """The camera for these options. `turns` is how many revolutions an orbit has made."""
        angle = 360 * turns * (options.camera == "orbit")
        if self.followed is not None:
            target = self._smoothed_position(self.followed, time) + np.array([0, 0, 1.0])
            span = _FOLLOW_SPAN * safe_area.size[1] / min(safe_area.size)
            camera = Camera(target, self._azimuth, _DEFAULT_TILT, span, safe_area.size)
            camera = _with_angles(camera, options)
        elif options.centre is None:
            camera = self._view_of(options, safe_area).turned(angle)
        else:
            camera = self._view_of(options, safe_area).turned(0)
            place = np.subtract(options.centre, self._stack.plan.origin)
            camera = dataclasses.replace(camera, target=np.array([*place, camera.target[2]]))
            camera = _with_angles(camera, options).turned(angle, 0)
        return dataclasses.replace(camera, span=camera.span / options.zoom)

    def layout(self, options: ViewOptions, safe_area: SafeArea) -> StoreyLayout:
        if self.followed is not None:
            return StoreyLayout(self._stack)
        return self._view_of(options, safe_area).layout

    def _view_of(self, options: ViewOptions, safe_area: SafeArea) -> _View:
        """The best view. With a centre it ignores the angles, so that a drag changes no layout."""
        angles = (options.azimuth, options.tilt) if options.centre is None else (None, None)
        return self._view(*angles, options.is_one_stack, safe_area)

    def _choose(
        self, azimuth: float | None, tilt: float | None, one_stack: bool, safe_area: SafeArea
    ) -> _View:
        """Try each layout at each angle, and keep the first unless another is clearly larger."""
        stack, top = self._stack, self._mode == "top"
        camera = Camera(np.zeros(3), self._azimuth, _DEFAULT_TILT, 1.0, safe_area.size)
        candidates: list[StoreyLayout] = [StoreyLayout(stack)]
        if top:
            cameras = [dataclasses.replace(camera, azimuth=0.0, tilt=90.0)]
        elif stack.storeys:
            cameras = [dataclasses.replace(camera, tilt=STACKED_TILT, angle=STACKED_ANGLE)]
        elif self._mode == "orbit":
            cameras = [camera, dataclasses.replace(camera, tilt=_ORBIT_TILT)]
        elif safe_area.size[0] < safe_area.size[1] and not self._tier:
            cameras = [camera, camera.turned(90 - 2 * _SKEW, 0)]
        else:
            cameras = [camera]
        if stack.storeys and top:
            candidates = [Tiles(stack, count) for count in layouts.counts(len(stack.storeys))[::-1]]
        elif stack.storeys and not one_stack:
            turning = self._mode == "orbit"
            candidates = [Columns(stack, n, 0, turning) for n in layouts.counts(len(stack.storeys))]
        options, views = ViewOptions.model_construct(azimuth=azimuth, tilt=tilt), []
        for layout in candidates:
            views += [
                self._fit_with_gaps(layout, _with_angles(each, options), safe_area)
                for each in cameras
            ]
            if views[-1].fit.span > 1.5 * min(each.fit.span for each in views):
                break
        least = min(each.fit.span for each in views)
        simplest = next(each for each in views if each.fit.span <= _TIE * least)
        best = views[0] if views[0].fit.span < _MIN_GAIN * least else simplest
        return self._fit_with_labels(best, safe_area)

    def _fit_with_gaps(self, layout: StoreyLayout, camera: Camera, safe_area: SafeArea) -> _View:
        """Fit a layout whose gaps are wide enough for the storeys' names.

        A name's width in metres depends on the fit, which depends on the gaps, so this iterates.
        """
        pixels = _TILE_GAP_PIXELS * ui_scale(safe_area.size)
        if isinstance(layout, Columns):
            names = (self._stack.plan.floors[each].name for each in self._stack.storeys)
            pixels = max(captions.label_clearance(each, safe_area.size) for each in names)
        pixels = min(pixels, _MAX_GAP_SHARE * safe_area.size[0] / layout.columns)
        view = self._fit(layout, camera, safe_area)
        for _ in range(0 if type(layout) is StoreyLayout else 2):
            layout = dataclasses.replace(layout, gap=pixels * view.fit.span / safe_area.size[1])
            view = self._fit(layout, camera, safe_area)
        return view

    def _fit_with_labels(self, view: _View, safe_area: SafeArea) -> _View:
        """Fit the view again, with room for the labels round the building."""
        colours, size = [palette.OPEN] * len(self._stack.plan.exits), np.array(safe_area.size)
        names = [PlanLabels(view.layout.at(view.camera.azimuth + a), colours) for a in self._angles]
        for _ in range(2):
            boxes = [np.empty((0, 2))]
            for angle, each in zip(self._angles, names, strict=True):
                camera = view.turned(angle)
                for label in (*each.storeys(camera), *each.exits(camera, self._stack.shown, 0.0)):
                    reach = captions.label_corners(label, safe_area.size) - label.pixel
                    reach = reach.clip(-_MAX_LABEL_SHARE * size, _MAX_LABEL_SHARE * size)
                    boxes.append(label.pixel + reach)
            heights = (np.concatenate(boxes) - size / 2) * (1, -1) / size[1]
            corners = np.insert(view.fit.shift + heights * view.fit.span, 2, 0, axis=1)
            view = self._fit(view.layout, view.camera, safe_area, corners)
        return view

    def _fit(
        self, layout: StoreyLayout, camera: Camera, safe_area: SafeArea, *more: np.ndarray
    ) -> _View:
        """Fit a layout and `more` points. An orbit gets one fit for all its angles."""
        corners = layout.at(camera.azimuth).corners()
        middle = (corners.min(axis=0) + corners.max(axis=0)) / 2
        if layout.columns > 1 and isinstance(layout, Columns):
            middle[:2] = layout.axis
        points = list(more)
        for each in (camera.turned(angle, 0) for angle in self._angles):
            points.append((layout.at(each.azimuth).hull() - middle) @ each.axes.T)
        fit = framing.fit(np.concatenate(points), safe_area, camera.taper, self._mode != "orbit")
        return _View(layout, dataclasses.replace(camera, target=middle), fit)

    @property
    def _angles(self) -> range:
        return _ORBIT_ANGLES if self._mode == "orbit" else range(1)

    @functools.cached_property
    def _tier(self) -> tuple[float, float, float] | None:
        """The plane of the level in view, if there is only one and it slopes, as seat rows do."""
        floors, seen = self._stack.plan.floors, np.flatnonzero(self._stack.shown).tolist()
        if self.followed is not None:
            seen = [self._playback.run.people.floor[self.followed]]
        levels = [floors[k] for k in seen if not floors[k].is_flight]
        return levels[0].plane if len(levels) == 1 and is_raked(levels[0]) else None

    @functools.cached_property
    def _azimuth(self) -> float:
        """The default azimuth, which faces the plan's long side, or looks up a raked tier."""
        if self._tier:
            return math.degrees(math.atan2(-self._tier[1], self._tier[2])) + _SKEW
        return self._stack.long_side() + _SKEW

    def _smoothed_position(self, person: int, time: float) -> np.ndarray:
        """Where a person is drawn, averaged over a short time so that the camera does not shake."""
        playback = self._playback
        times = time + np.linspace(-_FOLLOW_SMOOTHING, _FOLLOW_SMOOTHING, 7)
        place = np.mean([playback.position_of(person, each) for each in times], axis=0)
        return place * (1, 1, self._stack.spread)


def _with_angles(camera: Camera, options: ViewOptions) -> Camera:
    azimuth = camera.azimuth if options.azimuth is None else options.azimuth
    tilt = camera.tilt if camera.parallel or options.tilt is None else options.tilt
    return dataclasses.replace(camera, azimuth=azimuth, tilt=tilt)
