"""Builds the `Plan` from a scene's tables."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import shapely
from shapely import Point

from gpucrowd import limits
from gpucrowd.limits import check_limit
from gpucrowd.scene import areas
from gpucrowd.scene.builders.doors import build_doors, check_doors_at_exits
from gpucrowd.scene.builders.exits import ExitBuilder, MisplacedExit
from gpucrowd.scene.builders.flights import End, Flight, build_flight, sew
from gpucrowd.scene.builders.gates import outside
from gpucrowd.scene.builders.levels import build_level, note_low_headroom, scale_of
from gpucrowd.scene.builders.lifts import with_lifts
from gpucrowd.scene.builders.locator import Locator
from gpucrowd.scene.builders.places import build_place, build_refuge
from gpucrowd.scene.cad.missed_walls import warn_of_crossing_lines, warn_of_unread_walls
from gpucrowd.scene.coordinates import CoordinateFrame
from gpucrowd.scene.drawing import Drawing
from gpucrowd.scene.expansion import FLIGHTS, LIST_LIMITS, LongForm
from gpucrowd.scene.files import Files
from gpucrowd.scene.geojson import Projection
from gpucrowd.scene.messages import Where, plain, quoted
from gpucrowd.scene.plan import Floor, Line, Plan, Zone
from gpucrowd.scene.shapes import ShapeReader
from gpucrowd.scene.spec import EndSpec, LevelSpec
from gpucrowd.scene.units import size_of, warn_of_exit_widths


class PlanBuilder:
    """Builds `plan` on construction, or adopts the `plan` that a run recorded.

    An exit that does not fit its level is refused, unless a list `misplaced` is given. It is then
    appended to that list, and stays in the plan with no shape and always shut. Such a plan lets
    `check` show the fault, and is not fit for a run.
    """

    def __init__(
        self,
        spec: LongForm,
        files: Files,
        where: Where,
        misplaced: list[MisplacedExit] | None = None,
        plan: Plan | None = None,
    ) -> None:
        self._spec, self._files = spec, files
        projection = spec.projection and Projection(spec.projection, where.key("projection"))
        self._shapes = ShapeReader(files, projection or None)
        self.where = where
        self._built: list[tuple[Floor, list[Drawing]]] = []
        self._check_counts()
        self._lifts = {item.name for item in spec.named("lifts")}
        if plan is None:
            plan = self._build_plan(misplaced)
        else:
            self.where = where.within(CoordinateFrame.at(plan.origin))
            floors = [floor for floor in plan.floors if not floor.is_car]
            self.locator = Locator(floors, self._shapes, self._lifts)
        self.plan = plan

    def _build_plan(self, misplaced: list[MisplacedExit] | None) -> Plan:
        levels = self._build_levels()
        self.locator = Locator(levels, self._shapes, self._lifts)
        floors, seams = sew(levels, self._flights(levels), self.where)
        locator = self.locator = Locator(floors, self._shapes, self._lifts)
        self._check_size()
        note_low_headroom(locator.levels, self.where)
        self._add_typed_warnings()
        counts = any(start.count for each in self.drawings for start in each.starts)
        if counts and (self._spec.crowds or self._spec.sources):
            self.where.note("its people replace the head counts that the plan file marks")
        exits = ExitBuilder(
            self._spec, self._files, locator, seams, self._tables("exits"), misplaced
        )
        radius = self._spec.model.radius_min
        plan = Plan(
            origin=self.where.frame.origin,
            floors=floors,
            seams=seams,
            exits=exits.build(self.drawings, self.where),
            doors=build_doors(self._tables("doors"), self.drawings, locator, self.where),
            lines=tuple(self._line(*each) for each in self._each("lines")),
            zones=tuple(self._zone(*each) for each in self._each("zones")),
            places=tuple(build_place(n, s, locator, radius, w) for n, s, w in self._each("places")),
            refuges=tuple(
                build_refuge(n, s, locator, radius, w) for n, s, w in self._each("refuges")
            ),
        )
        check_doors_at_exits(plan, self.where)
        scale = self.drawings[0].scale or scale_of(self._levels()[0][0].walkable)
        size = size_of(shapely.total_bounds([floor.area for floor in floors]), scale)
        warn_of_exit_widths(size, [each.width for each in plan.exits if each.width], self.where)
        return with_lifts(plan, self._tables("lifts"), locator)

    def _check_counts(self) -> None:
        spec, label = self._spec, self.where.text
        floors = sum(len(getattr(spec, key)) for key in ("levels", *FLIGHTS, "lifts"))
        check_limit(label, floors, limits.MAX_FLOORS, "levels, stairs and ramps")
        for key in "exits", "doors", "lines", "zones", "places", "refuges":
            check_limit(label, len(getattr(spec, key)), *LIST_LIMITS[key])
        check_limit(label, len(spec.lifts), limits.MAX_LIFTS, "lifts")
        crowds = [*spec.crowds, *spec.sources]
        check_limit(label, len(crowds), limits.MAX_CROWDS, "crowds and sources")
        check_limit(label, sum(each.count or 0 for each in crowds), limits.MAX_PEOPLE, "people")

    def _check_size(self) -> None:
        outlines, label = [floor.area for floor in self.locator.floors], self.where.text
        west, south, east, north = shapely.total_bounds(outlines)
        check_limit(label, max(east - west, north - south), limits.MAX_EXTENT, "m across")
        check_limit(label, shapely.area(outlines).sum(), limits.MAX_AREA, "m² of walkable area")
        vertices = shapely.get_num_coordinates(outlines).sum()
        check_limit(label, vertices, limits.MAX_VERTICES, "vertices")

    def _each(self, key: str) -> Iterator[tuple[str, Any, Where]]:
        return self._spec.located(key, self.where)

    def _tables(self, key: str) -> dict[str, tuple[Any, Where]]:
        return {name: (spec, where) for name, spec, where in self._each(key)}

    def _levels(self) -> list[tuple[LevelSpec, Where]]:
        if geometry := self._spec.geometry:
            level = LevelSpec.model_construct(name="ground", **dict(geometry))
            return [(level, self.where.key("geometry").on(level.name))]
        return [(level, where.on(level.name)) for _, level, where in self._each("levels")]

    @cached_property
    def drawings(self) -> list[Drawing]:
        """The content of each level's `walkable`."""
        drawings, vertices = [], 0
        for level, where in self._levels():
            drawing = self._shapes.read(level.walkable, "walkable", where.key("walkable"))
            drawings.append(drawing)
            vertices += shapely.get_num_coordinates([*drawing.parts, *drawing.obstacles]).sum()
            check_limit(self.where.text, vertices, limits.MAX_VERTICES, "vertices")
        return drawings

    def _build_levels(self) -> list[Floor]:
        """Chooses the local origin from the outlines of all levels, and builds the levels."""
        parts = [part for drawing in self.drawings for part in drawing.parts]
        self.where = self.where.within(CoordinateFrame.around(areas.polygons(parts) or parts))
        self._built = [
            build_level(level, drawing, self._shapes, where)
            for (level, where), drawing in zip(self._levels(), self.drawings, strict=True)
        ]
        for level, drawings in self._built:
            warn_of_unread_walls(level, drawings, self.where.frame)
        return [level for level, _ in self._built]

    def warn_of_unread_layers(self) -> None:
        """Warns of walls on unread DXF layers. Call it last, as any shape may read a layer."""
        for level, drawings in self._built:
            warn_of_crossing_lines(level, drawings, self.where.frame)

    def _flights(self, levels: list[Floor]) -> list[Flight]:
        flights, names = [], {level.name for level in levels}
        for name, spec, where in (each for key in FLIGHTS for each in self._each(key)):
            if name in names:
                raise where.error(f"the name {quoted(name)} is also that of a level or a flight")
            names.add(name)
            lower = self._end(spec.lower, names, where.key("lower"))
            upper = self._end(spec.upper, names, where.key("upper"))
            flights.append(build_flight(name, spec, lower, upper, levels, where))
        for name, _, where in self._each("lifts"):
            if name in names or name in self._spec.generated_from["levels"]:
                raise where.error(f"the name {quoted(name)} is also that of a level or a flight")
        return flights

    def _end(self, spec: EndSpec, floors: set[str], where: Where) -> End:
        if spec.level in floors and all(spec.level != each.name for each in self.locator.levels):
            raise where.error(f"{quoted(spec.level)} is a flight, and this must be on a level")
        level = self.locator.floor(spec.level, where)
        return End(level, self.locator.segment(spec.edge, where), where)

    def _add_typed_warnings(self) -> None:
        """Issues the scene's own `[[warnings]]`. One that names no level is put on the first."""
        floors = self.locator.floors
        for index, spec in enumerate(self._spec.warnings):
            where = self.where.key(f"warnings[{index}]")
            level = floors[0 if spec.level is None else self.locator.floor(spec.level, where)].name
            areas.check_coordinates(shapely.get_coordinates(Point(spec.at)), where)
            point = where.frame.local(Point(spec.at))
            place = where.near(point) + f" on {quoted(level)}" * (len(floors) > 1)
            cause = f"{plain(spec.message, 1000).rstrip('.')}, {place}"
            where.on(level).warn(spec.kind, cause, at=[point])

    def _line(self, name: str, spec: Any, where: Where) -> Line:
        floor = self.locator.floor(spec.level, where)
        line, area = self.locator.polyline(spec.shape, where), self.locator.floors[floor].area
        if not shapely.dwithin(line, area, 1e-5):
            raise where.error(outside(line, area, where))
        return Line(name, floor, line)

    def _zone(self, name: str, spec: Any, where: Where) -> Zone:
        floor = self.locator.floor(spec.level, where)
        area = self.locator.area(spec.shape, "area", floor, where)
        return Zone(name, floor, area, spec.speed_factor)
