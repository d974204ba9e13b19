"""Resolves a scene's tables into a Plan and its crowds."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import shapely
from shapely import MultiPolygon, Point

from gpucrowd import limits
from gpucrowd.limits import check_limit
from gpucrowd.scene import areas
from gpucrowd.scene.crowds import EXIT_CHOICES, Crowd, Spec
from gpucrowd.scene.doors import build_doors, judge_doors_at_exits
from gpucrowd.scene.drawing import Drawing
from gpucrowd.scene.exits import ExitBuilder, StrayExit
from gpucrowd.scene.expansion import FLIGHTS, LongForm
from gpucrowd.scene.files import Files
from gpucrowd.scene.flights import End, Flight, build_flight, sew
from gpucrowd.scene.frame import Frame
from gpucrowd.scene.gates import outside
from gpucrowd.scene.geojson import Projection
from gpucrowd.scene.journeys import Journeys
from gpucrowd.scene.levels import build_level, note_low_headroom, scale_of
from gpucrowd.scene.lifts import with_lifts
from gpucrowd.scene.lost_walls import doubt_crossing, doubt_left_out
from gpucrowd.scene.messages import Where, counted, plain, quoted, unknown
from gpucrowd.scene.places import Places
from gpucrowd.scene.plan import Floor, Line, Plan, Zone
from gpucrowd.scene.shapes import ShapeReader
from gpucrowd.scene.spec import CrowdSpec, EndSpec, LevelSpec, SourceSpec
from gpucrowd.scene.stops import build_place, build_refuge
from gpucrowd.scene.units import judge_exits, size_of
from gpucrowd.scene.ways import Ways


class Builder:
    """Makes `plan` at once; `crowds()` and `sources()` are then resolved against it.

    Given a list of `strays`, it adds to that in place of refusing an exit, which then has no shape
    and stays shut. Such a plan is for showing the fault, and not for a run.

    Given the `plan` that a run recorded, it takes that in place of reading one.
    """

    def __init__(
        self,
        spec: LongForm,
        files: Files,
        where: Where,
        strays: list[StrayExit] | None = None,
        plan: Plan | None = None,
    ) -> None:
        self._spec, self._files = spec, files
        projection = spec.projection and Projection(spec.projection, where.key("projection"))
        self._shapes = ShapeReader(files, projection or None)
        self._where = where
        self._built: list[tuple[Floor, list[Drawing]]] = []
        self._check_counts()
        self._lifts = {item.name for item in spec.named("lifts")}
        if plan is None:
            plan = self._build_plan(strays)
        else:
            self._where = where.within(Frame.at(plan.origin))
            floors = [floor for floor in plan.floors if not floor.is_car]
            self._places = Places(floors, self._shapes, self._lifts)
        self.plan = plan
        self._exit_index = {each.name: i for i, each in enumerate(plan.exits)} | EXIT_CHOICES
        self._ways = Ways(plan)
        self._journeys = Journeys(plan, spec.families, self._where)
        for name, profile in spec.profiles.items():
            self._ways.check(profile.avoid or (), self._where.key(f"profiles.{name}.avoid"))

    def _build_plan(self, strays: list[StrayExit] | None) -> Plan:
        levels = self._build_levels()
        self._places = Places(levels, self._shapes, self._lifts)
        floors, seams = sew(levels, self._flights(levels), self._where)
        places = self._places = Places(floors, self._shapes, self._lifts)
        self._check_size()
        note_low_headroom(places.levels, self._where)
        self._repeat_warnings()
        counts = any(start.count for each in self._drawings for start in each.starts)
        if counts and (self._spec.crowds or self._spec.sources):
            self._where.note("its people replace the head counts that the plan file marks")
        exits = ExitBuilder(self._spec, self._files, places, seams, self._tables("exits"), strays)
        radius = self._spec.model.radius_min
        plan = Plan(
            origin=self._where.frame.origin,
            floors=floors,
            seams=seams,
            exits=exits.build(self._drawings, self._where),
            doors=build_doors(self._tables("doors"), self._drawings, places, self._where),
            lines=tuple(self._line(*each) for each in self._each("lines")),
            zones=tuple(self._zone(*each) for each in self._each("zones")),
            places=tuple(build_place(n, s, places, radius, w) for n, s, w in self._each("places")),
            refuges=tuple(
                build_refuge(n, s, places, radius, w) for n, s, w in self._each("refuges")
            ),
        )
        judge_doors_at_exits(plan, self._where)
        scale = self._drawings[0].scale or scale_of(self._levels()[0][0].walkable)
        size = size_of(shapely.total_bounds([floor.area for floor in floors]), scale)
        judge_exits(size, [each.width for each in plan.exits if each.width], self._where)
        return with_lifts(plan, self._tables("lifts"), places)

    def _check_counts(self) -> None:
        spec, label = self._spec, self._where.text
        floors = sum(len(getattr(spec, key)) for key in ("levels", *FLIGHTS, "lifts"))
        check_limit(label, floors, limits.MAX_FLOORS, "levels, stairs and ramps")
        check_limit(label, len(spec.exits), limits.MAX_EXITS, "exits")
        check_limit(label, len(spec.doors), limits.MAX_DOORS, "doors")
        check_limit(label, len(spec.lines), limits.MAX_LINES, "lines")
        check_limit(label, len(spec.zones), limits.MAX_ZONES, "zones")
        check_limit(label, len(spec.places), limits.MAX_PLACES, "places")
        check_limit(label, len(spec.refuges), limits.MAX_REFUGES, "refuges")
        check_limit(label, len(spec.lifts), limits.MAX_LIFTS, "lifts")
        crowds = [*spec.crowds, *spec.sources]
        check_limit(label, len(crowds), limits.MAX_CROWDS, "crowds and sources")
        check_limit(label, sum(each.count or 0 for each in crowds), limits.MAX_PEOPLE, "people")

    def _check_size(self) -> None:
        outlines, label = [floor.area for floor in self._places.floors], self._where.text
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

    def _tables(self, key: str) -> dict[str, tuple[Any, Where]]:
        return {name: (spec, where) for name, spec, where in self._each(key)}

    def _levels(self) -> list[tuple[LevelSpec, Where]]:
        if geometry := self._spec.geometry:
            level = LevelSpec.model_construct(name="ground", **dict(geometry))
            return [(level, self._where.key("geometry").on(level.name))]
        return [(level, where.on(level.name)) for _, level, where in self._each("levels")]

    @cached_property
    def _drawings(self) -> list[Drawing]:
        """What each level's `walkable` holds."""
        drawings, vertices = [], 0
        for level, where in self._levels():
            drawing = self._shapes.read(level.walkable, "walkable", where.key("walkable"))
            drawings.append(drawing)
            vertices += shapely.get_num_coordinates([*drawing.parts, *drawing.obstacles]).sum()
            check_limit(self._where.text, vertices, limits.MAX_VERTICES, "vertices")
        return drawings

    def _build_levels(self) -> list[Floor]:
        """Also settles the origin, which needs every level's outline."""
        parts = [part for drawing in self._drawings for part in drawing.parts]
        self._where = self._where.within(Frame.around(areas.polygons(parts) or parts))
        self._built = [
            build_level(level, drawing, self._shapes, where)
            for (level, where), drawing in zip(self._levels(), self._drawings, strict=True)
        ]
        for level, drawings in self._built:
            doubt_left_out(level, drawings, self._where.frame)
        return [level for level, _ in self._built]

    def doubt_unread_layers(self) -> None:
        """To be called last, as any shape of the scene may read a layer."""
        for level, drawings in self._built:
            doubt_crossing(level, drawings, self._where.frame)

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
            if name in names or name in self._spec.families["levels"]:
                raise where.error(f"the name {quoted(name)} is also that of a level or a flight")
        return flights

    def _end(self, spec: EndSpec, floors: set[str], where: Where) -> End:
        if spec.level in floors and all(spec.level != each.name for each in self._places.levels):
            raise where.error(f"{quoted(spec.level)} is a flight, and this must be on a level")
        level = self._places.floor(spec.level, where)
        return End(level, self._places.segment(spec.edge, where), where)

    def _repeat_warnings(self) -> None:
        """One with no level is shown on the first, as a warning must not stop a run."""
        floors = self._places.floors
        for index, spec in enumerate(self._spec.warnings):
            where = self._where.key(f"warnings[{index}]")
            level = floors[0 if spec.level is None else self._places.floor(spec.level, where)].name
            areas.check_coordinates(shapely.get_coordinates(Point(spec.at)), where)
            point = where.frame.local(Point(spec.at))
            place = where.near(point) + f" on {quoted(level)}" * (len(floors) > 1)
            cause = f"{plain(spec.message, 1000).rstrip('.')}, {place}"
            where.on(level).warn(spec.kind, cause, at=[point])

    def _line(self, name: str, spec: Any, where: Where) -> Line:
        floor = self._places.floor(spec.level, where)
        line, area = self._places.polyline(spec.shape, where), self._places.floors[floor].area
        if not shapely.dwithin(line, area, 1e-5):
            raise where.error(outside(line, area, where))
        return Line(name, floor, line)

    def _zone(self, name: str, spec: Any, where: Where) -> Zone:
        floor = self._places.floor(spec.level, where)
        area = self._places.area(spec.shape, "area", floor, where)
        return Zone(name, floor, area, spec.speed_factor)

    def sources(self) -> tuple[Crowd[SourceSpec], ...]:
        return tuple(self._crowd(spec, where) for _, spec, where in self._each("sources"))

    def crowds(self) -> tuple[Crowd[CrowdSpec], ...]:
        """The scene's own crowds, or else the head counts that its plan files mark."""
        if self._spec.crowds or self._spec.sources:
            return tuple(self._crowd(spec, where) for _, spec, where in self._each("crowds"))
        starts = [(i, start) for i, each in enumerate(self._drawings) for start in each.starts]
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
            area = self._places.clipped(
                areas.unite(areas.areas_only([part], where)), part, floor, where
            )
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
        avoided = self._ways.named(spec.avoid or ())
        if choice in avoided:
            raise where.error(f"it is assigned the exit {quoted(spec.exit)}, which it also avoids")
        journey = self._journeys.resolve(spec.journey, avoided, where)
        if isinstance(spec, CrowdSpec) and spec.people is not None:
            for key, rows in ("people", spec.people), ("relations", spec.relations):
                if isinstance(rows, str):
                    self._files.get(rows, limits.MAX_FILE_BYTES, where.key(key))
            unset = spec.level is None and len(self._places.levels) > 1
            level = None if unset else self._places.floor(spec.level, where)
            return Crowd(where.text, spec, level, MultiPolygon(), choice, journey)
        floor = self._places.floor(spec.level, where)
        area = self._places.floors[floor].area
        if spec.area is not None:
            area = self._places.area(spec.area, "starts", floor, where.key("area"))
        return Crowd(where.text, spec, floor, self._outside_cores(area, floor), choice, journey)

    def _outside_cores(self, area: MultiPolygon, floor: int) -> MultiPolygon:
        """Or a lost stair would trap someone on some seeds. An area mostly within one is meant."""
        shapes = self._spec.enclosures.get(self._places.floors[floor].name, [])
        cores = list(self._where.frame.local([shapely.from_wkt(each) for each in shapes]))
        if not cores:
            return area
        rest = areas.subtract(area, cores)
        return rest if area.area / 2 < rest.area < area.area - 0.001 else area
