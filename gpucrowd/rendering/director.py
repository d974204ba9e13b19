"""Chooses the view that a look asks for: its angles, the storeys' layout, and how near it is."""

import dataclasses
import functools
import math
from typing import NamedTuple

import numpy as np
import shapely

from gpucrowd.rendering import captions, framing, layouts, palette, pen
from gpucrowd.rendering.cameras import STACKED_ANGLE, Lens
from gpucrowd.rendering.framing import Fit, Room
from gpucrowd.rendering.labels import Labels
from gpucrowd.rendering.layouts import Columns, Layout, Tiles
from gpucrowd.rendering.look import Look
from gpucrowd.rendering.playback import Playback
from gpucrowd.rendering.storeys import STACKED_TILT, Arrangement, is_raked

_TILT = 44.0
_ORBIT_TILT = 32.0  # a long plan that points at the camera needs less height from here
_SKEW = 14.0  # degrees off square to the plan's long side
_WORTH = 1.15  # another angle or more columns must make the plan this much larger
_ALIKE = 1.03  # of two views that differ by less, the one with fewer columns is taken
_ALL_ROUND = range(0, 360, 10)
_TILE_GAP = 34  # pixels of a picture of 1280 × 720: room for a storey's name and an exit's
_MOST_NAMES = 0.3  # of the picture's width is kept for the names between columns
_MOST_NAME = 0.1  # and this much for a name at the edge
_FOLLOW_SPAN = 11.0  # m along the picture's shorter side, at the person
_FOLLOW_SMOOTHING = 0.6  # s


class _View(NamedTuple):
    layout: Layout
    lens: Lens  # with its angles, aimed at the middle of what is shown
    fit: Fit

    def turned(self, angle: float) -> Lens:
        """Its target is at half height, so that a `centre` there gives the same picture."""
        lens = self.lens.turned(angle, 0)
        target = lens.target + self.fit.shift @ lens.axes[:2]
        beyond = (target[2] - lens.target[2]) / lens.axes[2, 2]
        beyond = max(beyond, -0.5 * self.fit.span / lens.taper) if lens.taper else beyond
        span = self.fit.span + lens.taper * beyond
        return dataclasses.replace(lens, target=target - beyond * lens.axes[2], span=span)


class Director:
    def __init__(self, playback: Playback, stack: Arrangement, look: Look) -> None:
        self._playback, self._stack, self._camera = playback, stack, look.camera
        self._view = functools.lru_cache(2)(self._choose)
        self.followed = None
        if look.camera == "follow":
            self.followed = playback.person_to_follow(look.follow)

    def lens(self, look: Look, room: Room, time: float, turns: float) -> Lens:
        """`turns` is how far round an orbit has come."""
        angle = 360 * turns * (look.camera == "orbit")
        if self.followed is not None:
            target = self._trace(self.followed, time) + np.array([0, 0, 1.0])
            span = _FOLLOW_SPAN * room.size[1] / min(room.size)
            lens = _angled(Lens(target, self._azimuth, _TILT, span, room.size), look)
        elif look.centre is None:
            lens = self._view_of(look, room).turned(angle)
        else:
            lens = self._view_of(look, room).turned(0)
            place = np.subtract(look.centre, self._stack.plan.origin)
            lens = dataclasses.replace(lens, target=np.array([*place, lens.target[2]]))
            lens = _angled(lens, look).turned(angle, 0)
        return dataclasses.replace(lens, span=lens.span / look.zoom)

    def layout(self, look: Look, room: Room) -> Layout:
        return self._view_of(look, room).layout if self.followed is None else Layout(self._stack)

    def _view_of(self, look: Look, room: Room) -> _View:
        """With a centre it does not depend on the angles, so that turning is calm."""
        angles = (look.azimuth, look.tilt) if look.centre is None else (None, None)
        return self._view(*angles, look.is_one_stack, room)

    def _choose(self, azimuth: float | None, tilt: float | None, whole: bool, room: Room) -> _View:
        stack, top = self._stack, self._camera == "top"
        lens = Lens(np.zeros(3), self._azimuth, _TILT, 1.0, room.size)
        options: list[Layout] = [Layout(stack)]
        if top:
            lenses = [dataclasses.replace(lens, azimuth=0.0, tilt=90.0)]
        elif stack.storeys:
            lenses = [dataclasses.replace(lens, tilt=STACKED_TILT, angle=STACKED_ANGLE)]
        elif self._camera == "orbit":
            lenses = [lens, dataclasses.replace(lens, tilt=_ORBIT_TILT)]
        elif room.size[0] < room.size[1] and not self._tier:
            lenses = [lens, lens.turned(90 - 2 * _SKEW, 0)]
        else:
            lenses = [lens]
        if stack.storeys and top:
            options = [Tiles(stack, count) for count in layouts.counts(len(stack.storeys))[::-1]]
        elif stack.storeys and not whole:
            turning = self._camera == "orbit"
            options = [Columns(stack, n, 0, turning) for n in layouts.counts(len(stack.storeys))]
        look, views = Look.model_construct(azimuth=azimuth, tilt=tilt), []
        for layout in options:
            views += [self._spaced(layout, _angled(each, look), room) for each in lenses]
            if views[-1].fit.span > 1.5 * min(each.fit.span for each in views):
                break
        least = min(each.fit.span for each in views)
        simplest = next(each for each in views if each.fit.span <= _ALIKE * least)
        return self._named(views[0] if views[0].fit.span < _WORTH * least else simplest, room)

    def _spaced(self, layout: Layout, lens: Lens, room: Room) -> _View:
        """The gaps are for names, so their width in metres follows from the view that they give."""
        pixels = _TILE_GAP * pen.unit(room.size)
        if isinstance(layout, Columns):
            names = (self._stack.plan.floors[each].name for each in self._stack.storeys)
            pixels = max(captions.label_room(each, room.size) for each in names)
        pixels = min(pixels, _MOST_NAMES * room.size[0] / layout.columns)
        view = self._fitted(layout, lens, room)
        for _ in range(0 if type(layout) is Layout else 2):
            layout = dataclasses.replace(layout, gap=pixels * view.fit.span / room.size[1])
            view = self._fitted(layout, lens, room)
        return view

    def _named(self, view: _View, room: Room) -> _View:
        """The same, with room for the names that stand round the building."""
        colours, size = [palette.OPEN] * len(self._stack.plan.exits), np.array(room.size)
        names = [Labels(view.layout.at(view.lens.azimuth + a), colours) for a in self._angles]
        for _ in range(2):
            boxes = [np.empty((0, 2))]
            for angle, each in zip(self._angles, names, strict=True):
                lens = view.turned(angle)
                for label in (*each.storeys(lens), *each.exits(lens, self._stack.shown, 0.0)):
                    reach = captions.label_corners(label, room.size) - label.pixel
                    boxes.append(label.pixel + reach.clip(-_MOST_NAME * size, _MOST_NAME * size))
            heights = (np.concatenate(boxes) - size / 2) * (1, -1) / size[1]
            corners = np.insert(view.fit.shift + heights * view.fit.span, 2, 0, axis=1)
            view = self._fitted(view.layout, view.lens, room, corners)
        return view

    def _fitted(self, layout: Layout, lens: Lens, room: Room, *more: np.ndarray) -> _View:
        """An orbit gets one view for all its angles, so that the picture does not pump."""
        corners = layout.at(lens.azimuth).corners()
        middle = (corners.min(axis=0) + corners.max(axis=0)) / 2
        if layout.columns > 1 and isinstance(layout, Columns):
            middle[:2] = layout.axis
        points = list(more)
        for each in (lens.turned(angle, 0) for angle in self._angles):
            points.append((layout.at(each.azimuth).hull() - middle) @ each.axes.T)
        fit = framing.fit(np.concatenate(points), room, lens.taper, self._camera != "orbit")
        return _View(layout, dataclasses.replace(lens, target=middle), fit)

    @property
    def _angles(self) -> range:
        return _ALL_ROUND if self._camera == "orbit" else range(1)

    @functools.cached_property
    def _tier(self) -> tuple[float, float, float] | None:
        """The plane of a raked tier, if that is the one level that matters."""
        floors, seen = self._stack.plan.floors, np.flatnonzero(self._stack.shown).tolist()
        if self.followed is not None:
            seen = [self._playback.run.people.floor[self.followed]]
        levels = [floors[k] for k in seen if not floors[k].is_flight]
        return levels[0].plane if len(levels) == 1 and is_raked(levels[0]) else None

    @functools.cached_property
    def _azimuth(self) -> float:
        """Facing the plan's long side, or up the tier."""
        if self._tier:
            return math.degrees(math.atan2(-self._tier[1], self._tier[2])) + _SKEW
        box = shapely.oriented_envelope(shapely.multipoints(self._stack.corners()[:, :2]))
        sides = np.diff(shapely.get_coordinates(box)[:3], axis=0)
        lengths = np.hypot(*sides.T)
        if lengths.max() < 1.1 * lengths.min():
            return _SKEW
        x, y = sides[lengths.argmax()]
        return (math.degrees(math.atan2(y, x)) + 45) % 180 - 45 + _SKEW

    def _trace(self, person: int, time: float) -> np.ndarray:
        """Where someone is drawn, without their jolts; before and after, where they come and go."""
        playback = self._playback
        moments = time + np.linspace(-_FOLLOW_SMOOTHING, _FOLLOW_SMOOTHING, 7)
        place = np.mean([playback.whereabouts(person, each) for each in moments], axis=0)
        return place * (1, 1, self._stack.spread)


def _angled(lens: Lens, look: Look) -> Lens:
    azimuth = lens.azimuth if look.azimuth is None else look.azimuth
    tilt = lens.tilt if lens.parallel or look.tilt is None else look.tilt
    return dataclasses.replace(lens, azimuth=azimuth, tilt=tilt)
