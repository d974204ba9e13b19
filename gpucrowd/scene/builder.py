"""Resolves a scene's tables into a Plan and its crowds."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import shapely
from shapely import Geometry, LineString, MultiLineString, MultiPolygon

from gpucrowd import limits
from gpucrowd.errors import InputError
from gpucrowd.limits import check_limit
from gpucrowd.scene import areas
from gpucrowd.scene.boundary import Boundary
from gpucrowd.scene.drawing import Role
from gpucrowd.scene.files import Files
from gpucrowd.scene.flights import End, Flight, build_flight, sew
from gpucrowd.scene.frame import Frame
from gpucrowd.scene.gates import build_door, build_exit, outside, refuse_shared_openings
from gpucrowd.scene.levels import build_level, note_low_headroom
from gpucrowd.scene.messages import Where, counted, quoted, unknown
from gpucrowd.scene.plan import Door, Exit, Floor, Line, Plan, Zone
from gpucrowd.scene.scene import EXIT_CHOICES, Crowd, Spec
from gpucrowd.scene.shapes import ShapeReader
from gpucrowd.scene.spec import (
    CrowdSpec,
    EndSpec,
    ExitSpec,
    LevelSpec,
    RampSpec,
    SceneSpec,
    Shape,
    SourceSpec,
)
from gpucrowd.scene.ways import Ways


class StrayExit(NamedTuple):
    """An exit that does not fit its level."""

    name: str
    floor: int
    shape: Geometry  # as typed, in local coordinates
    message: str


class Builder:
    """Makes `plan` at once; `crowds()` and `sources()` are then resolved against it.

    Given a list of `strays`, it adds to that in place of refusing an exit, which then has no shape
    and stays shut. Such a plan is for showing the fault, and not for a run.
    """

    def __init__(
        self, spec: SceneSpec, files: Files, where: Where, strays: list[StrayExit] | None = None
    ) -> None:
        self._strays = strays
        self._spec, self._files = spec, files
        self._shapes = ShapeReader(files, spec.projection)
        self._where = where
        self._boundaries: dict[int, Boundary] = {}
        self._index: dict[str, int] = {}
        self._drawn: dict[tuple[str, Role], tuple[MultiPolygon, Geometry]] = {}
        self._check_counts()
        self._levels = self._build_levels()
        flights = [self._flight(*each) for key in ("stairs", "ramps") for each in self._each(key)]
        self._floors, self._seams = sew(self._levels, flights, self._where)
        self._check_size()
        note_low_headroom(self._floors[: len(self._levels)], self._where)
        self.plan = Plan(
            origin=self._where.frame.origin,
            floors=self._floors,
            seams=self._seams,
            exits=self._exits(),
            doors=tuple(self._door(*each) for each in self._each("doors")),
            lines=tuple(self._line(*each) for each in self._each("lines")),
            zones=tuple(self._zone(*each) for each in self._each("zones")),
        )
        self._exit_index = {each.name: i for i, each in enumerate(self.plan.exits)} | EXIT_CHOICES
        self._ways = Ways(self.plan)
        for name, profile in spec.profiles.items():
            self._ways.check(profile.avoid or (), self._where.key(f"profiles.{name}.avoid"))

    def _check_counts(self) -> None:
        spec, label = self._spec, self._where.text
        floors = len(spec.levels) + len(spec.stairs) + len(spec.ramps)
        check_limit(label, floors, limits.MAX_FLOORS, "levels, stairs and ramps")
        check_limit(label, len(spec.exits), limits.MAX_EXITS, "exits")
        check_limit(label, len(spec.doors), limits.MAX_DOORS, "doors")
        check_limit(label, len(spec.lines), limits.MAX_LINES, "lines")
        check_limit(label, len(spec.zones), limits.MAX_ZONES, "zones")
        crowds = [*spec.crowds, *spec.sources]
        check_limit(label, len(crowds), limits.MAX_CROWDS, "crowds and sources")
        check_limit(label, sum(each.count or 0 for each in crowds), limits.MAX_PEOPLE, "people")

    def _check_size(self) -> None:
        outlines, label = [floor.area for floor in self._floors], self._where.text
        west, south, east, north = shapely.total_bounds(outlines)
        check_limit(label, max(east - west, north - south), limits.MAX_EXTENT, "m across")
        check_limit(label, shapely.area(outlines).sum(), limits.MAX_AREA, "m² of walkable area")
        vertices = shapely.get_num_coordinates(outlines).sum()
        check_limit(label, vertices, limits.MAX_VERTICES, "vertices")

    def _each(self, key: str) -> Iterator[tuple[str, Any, Where]]:
        """The name, the table and the place of each item of a list. Names are unique."""
        names = set()
        for name, item, place, _ in self._spec.named(key):
            where = self._where.key(place)
            if name in names:
                raise where.error(f"the name {quoted(name)} is used twice")
            names.add(name)
            yield name, item, where

    def _build_levels(self) -> list[Floor]:
        """Also settles the origin, which needs every level's outline."""
        if geometry := self._spec.geometry:
            level = LevelSpec.model_construct(name="ground", **dict(geometry))
            levels = [(level, self._where.key("geometry"))]
        else:
            levels = [(level, where) for _, level, where in self._each("levels")]
        self._drawings, vertices = [], 0
        for index, (level, where) in enumerate(levels):
            self._index[level.name] = index
            drawing = self._shapes.read(level.walkable, "walkable", where.key("walkable"))
            self._drawings.append(drawing)
            vertices += shapely.get_num_coordinates([*drawing.parts, *drawing.obstacles]).sum()
            check_limit(self._where.text, vertices, limits.MAX_VERTICES, "vertices")
        parts = [part for drawing in self._drawings for part in drawing.parts]
        frame = Frame.around(areas.polygons(parts) or parts)
        self._where = self._where.within(frame)
        return [
            build_level(level, drawing, self._shapes, where.within(frame))
            for (level, where), drawing in zip(levels, self._drawings, strict=True)
        ]

    def _floor(self, name: str | None, where: Where, flights: bool = True) -> int:
        if name is None:
            if len(self._levels) > 1:
                example = quoted(self._levels[0].name)
                raise where.error(f"the plan has several levels; name one, as in level = {example}")
            return 0
        if name not in self._index:
            raise where.error(unknown("level", name, self._index))
        if self._index[name] >= len(self._levels) and not flights:
            raise where.error(f"{quoted(name)} is a flight, and this must be on a level")
        return self._index[name]

    def _boundary(self, floor: int) -> Boundary:
        if floor not in self._boundaries:
            self._boundaries[floor] = Boundary(self._floors[floor].area)
        return self._boundaries[floor]

    def _polyline(self, shape: Shape, where: Where) -> LineString:
        parts = self._shapes.local(shape, "line", where)
        if len(parts) != 1 or not areas.lines(parts):
            raise where.error(f"must be one line between different points, {where.near(*parts)}")
        return LineString(parts[0].coords)

    def _segment(self, shape: Shape, where: Where) -> LineString:
        line = self._polyline(shape, where).simplify(1e-3)
        if len(line.coords) != 2 or line.is_closed:
            raise where.error(f"must be a straight line, {where.near(line)}")
        return line

    def _area(self, shape: Shape, role: Role, floor: int, where: Where) -> MultiPolygon:
        """A shape's area on a floor. One that many crowds share is read only once."""
        key, notices = (repr(shape), role), len(where.notices)
        if (drawn := self._drawn.get(key)) is None:
            parts = self._shapes.local(shape, role, where)
            drawn = areas.unite(areas.areas_only(parts, where)), parts[0]
            if len(where.notices) == notices:  # or else each place gets its own
                self._drawn[key] = drawn
        return self._clipped(*drawn, floor, where)

    def _clipped(
        self, drawn: MultiPolygon, first: Geometry, floor: int, where: Where
    ) -> MultiPolygon:
        """`first` is the part that an error points to."""
        area = areas.overlap(drawn, self._floors[floor].area)
        if area.is_empty:
            raise where.error(outside(first, self._floors[floor].area, where))
        return area

    def _flight(self, name: str, spec: RampSpec, where: Where) -> Flight:
        if name in self._index:
            raise where.error(f"the name {quoted(name)} is also that of a level or a flight")
        self._index[name] = len(self._index)
        ends = self._end(spec.lower, where.key("lower")), self._end(spec.upper, where.key("upper"))
        return build_flight(name, spec, *ends, self._levels, where)

    def _end(self, spec: EndSpec, where: Where) -> End:
        level = self._floor(spec.level, where, flights=False)
        return End(level, self._segment(spec.edge, where), where)

    def _exits(self) -> tuple[Exit, ...]:
        """The scene's own exits, or else those that its plan files mark."""
        tables = {name: (spec, where) for name, spec, where in self._each("exits")}
        shapes = [(i, shape) for i, each in enumerate(self._drawings) for shape in each.exits]
        marked = {f"exit-{number}": each for number, each in enumerate(shapes, 1)}
        if any(spec.shape is not None for spec, _ in tables.values()) and marked:
            self._where.note(f"its exits replace the {len(marked)} that the plan file marks")
            marked = {}
        check_limit(self._where.text, len(marked), limits.MAX_EXITS, "exits")
        exits = []
        for name, (spec, where) in tables.items():
            if spec.shape is not None:
                floor = self._floor(spec.level, where, flights=False)
                parts = self._shapes.local(spec.shape, "exits", where)
                exits.append(self._exit(name, floor, spec, parts, where))
            elif name not in marked:
                cause = unknown("exit of the plan file", name, marked)
                raise where.error(cause if marked else 'the key "shape" is missing')
        for name, (floor, shape) in marked.items():
            spec, where = tables.get(name, (ExitSpec(), self._where.key("exit", name)))
            part = where.frame.local(shape)
            where.note(f"taken from the plan file, {where.near(part)}")
            exits.append(self._exit(name, floor, spec, [part], where))
        if not exits:
            raise self._where.error("it has no exit; add [[exits]] with a name and a shape")
        refuse_shared_openings(exits, self._where)
        return tuple(exits)

    def _exit(
        self, name: str, floor: int, spec: ExitSpec, parts: Sequence[Geometry], where: Where
    ) -> Exit:
        if name in EXIT_CHOICES:
            raise where.error(f"{quoted(name)} is a way to choose an exit, and cannot name one")
        try:
            return self._fitted_exit(name, floor, spec, parts, where)
        except InputError as error:
            if self._strays is None:
                raise
            shape, nowhere = shapely.GeometryCollection(list(parts)), MultiLineString()
            self._strays.append(StrayExit(name, floor, shape, str(error)))
            return Exit(name, floor, 0, 0, 0, nowhere, nowhere, MultiPolygon(), 0)

    def _fitted_exit(
        self, name: str, floor: int, spec: ExitSpec, parts: Sequence[Geometry], where: Where
    ) -> Exit:
        gate = build_exit(name, floor, spec, parts, self._boundary(floor), where)
        for seam in self._seams:
            touches = seam.level == floor and shapely.dwithin(seam.edge, gate.openings, 1e-4)
            if touches and (gate.openings & seam.edge.buffer(1e-4)).length > 0.01:
                flight = quoted(self._floors[seam.flight].name)
                raise where.error(f"it lies on an edge of {flight}, {where.near(seam.edge)}")
        return gate

    def _door(self, name: str, spec: Any, where: Where) -> Door:
        floor = self._floor(spec.level, where)
        typed = self._segment(spec.shape, where)
        return build_door(name, floor, spec, typed, self._boundary(floor), where)

    def _line(self, name: str, spec: Any, where: Where) -> Line:
        floor = self._floor(spec.level, where)
        line, area = self._polyline(spec.shape, where), self._floors[floor].area
        if not shapely.dwithin(line, area, 1e-5):
            raise where.error(outside(line, area, where))
        return Line(name, floor, line)

    def _zone(self, name: str, spec: Any, where: Where) -> Zone:
        floor = self._floor(spec.level, where)
        area = self._area(spec.shape, "area", floor, where)
        return Zone(name, floor, area, spec.speed_factor)

    def sources(self) -> tuple[Crowd[SourceSpec], ...]:
        return tuple(self._crowd(spec, where) for _, spec, where in self._each("sources"))

    def crowds(self) -> tuple[Crowd[CrowdSpec], ...]:
        """The scene's own crowds, or else the head counts that its plan files mark."""
        starts = [(i, start) for i, each in enumerate(self._drawings) for start in each.starts]
        if self._spec.crowds or self._spec.sources:
            if any(start.count for _, start in starts):
                self._where.note("its people replace the head counts that the plan file marks")
            return tuple(self._crowd(spec, where) for _, spec, where in self._each("crowds"))
        check_limit(self._where.text, len(starts), limits.MAX_CROWDS, "start areas")
        people = sum(start.count or 0 for _, start in starts)
        check_limit(self._where.text, people, limits.MAX_PEOPLE, "people")
        crowds = []
        for floor, start in starts:
            part = self._where.frame.local(start.area)
            where = self._where.key(f"the start area {self._where.near(part)}")
            if start.count is None:
                where.note("skipped, as it has no head count")
                continue
            spec = CrowdSpec(count=start.count, radius=start.radius)
            area = self._clipped(areas.unite(areas.areas_only([part], where)), part, floor, where)
            crowds.append(Crowd(where.text, spec, floor, area, EXIT_CHOICES[spec.exit]))
        if crowds:
            self._where.note(
                f"took {counted(len(crowds), 'start area')} from the plan file, "
                f"with a head count of {people:,}"
            )
        return tuple(crowds)

    def _crowd(self, spec: Spec, where: Where) -> Crowd[Spec]:
        if spec.exit not in self._exit_index:
            raise where.error(unknown("exit", spec.exit, self._exit_index))
        choice = self._exit_index[spec.exit]
        self._ways.check(spec.avoid or (), where.key("avoid"))
        if choice in self._ways.named(spec.avoid or ()):
            raise where.error(f"it is assigned the exit {quoted(spec.exit)}, which it also avoids")
        if isinstance(spec, CrowdSpec) and spec.people is not None:
            for key, rows in ("people", spec.people), ("relations", spec.relations):
                if isinstance(rows, str):
                    self._files.get(rows, limits.MAX_FILE_BYTES, where.key(key))
            unset = spec.level is None and len(self._levels) > 1
            level = None if unset else self._floor(spec.level, where)
            return Crowd(where.text, spec, level, MultiPolygon(), choice)
        floor = self._floor(spec.level, where)
        area = self._floors[floor].area
        if spec.area is not None:
            area = self._area(spec.area, "starts", floor, where.key("area"))
        return Crowd(where.text, spec, floor, area, choice)
