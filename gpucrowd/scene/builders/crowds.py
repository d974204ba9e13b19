"""Resolves the tables of crowds and sources against a plan."""

import shapely
from shapely import MultiPolygon

from gpucrowd import limits
from gpucrowd.limits import check_limit
from gpucrowd.scene import areas
from gpucrowd.scene.avoid import AvoidIndex
from gpucrowd.scene.builders.journeys import JourneyResolver
from gpucrowd.scene.builders.plan import PlanBuilder
from gpucrowd.scene.crowds import EXIT_CHOICES, Crowd, Spec
from gpucrowd.scene.expansion import LongForm
from gpucrowd.scene.files import Files
from gpucrowd.scene.messages import Where, counted, quoted, unknown
from gpucrowd.scene.spec import CrowdSpec, SourceSpec


class CrowdBuilder:
    """Gives each crowd and source its floor, its area, its exit and its journey."""

    def __init__(self, spec: LongForm, files: Files, builder: PlanBuilder) -> None:
        self._spec, self._files, self._builder = spec, files, builder
        plan, self._locator, self._where = builder.plan, builder.locator, builder.where
        self._exit_index = {each.name: i for i, each in enumerate(plan.exits)} | EXIT_CHOICES
        self._avoidable = AvoidIndex(plan)
        self._journeys = JourneyResolver(plan, spec.generated_from, self._where)
        for name, profile in spec.profiles.items():
            self._avoidable.check(profile.avoid or (), self._where.key(f"profiles.{name}.avoid"))

    def sources(self) -> tuple[Crowd[SourceSpec], ...]:
        return self._typed("sources")

    def crowds(self) -> tuple[Crowd[CrowdSpec], ...]:
        """The scene's own crowds, or else the head counts that its plan files mark."""
        if self._spec.crowds or self._spec.sources:
            return self._typed("crowds")
        return self._marked()

    def _typed(self, key: str) -> tuple[Crowd, ...]:
        tables = self._spec.located(key, self._where)
        return tuple(self._crowd(spec, where) for _, spec, where in tables)

    def _marked(self) -> tuple[Crowd[CrowdSpec], ...]:
        starts = [
            (i, start) for i, each in enumerate(self._builder.drawings) for start in each.starts
        ]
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
            area = self._locator.clipped(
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
        self._avoidable.check(spec.avoid or (), where.key("avoid"))
        avoided = self._avoidable.named(spec.avoid or ())
        if choice in avoided:
            raise where.error(f"it is assigned the exit {quoted(spec.exit)}, which it also avoids")
        journey = self._journeys.resolve(spec.journey, avoided, where)
        if isinstance(spec, CrowdSpec) and spec.people is not None:
            for key, rows in ("people", spec.people), ("relations", spec.relations):
                if isinstance(rows, str):
                    self._files.get(rows, limits.MAX_FILE_BYTES, where.key(key))
            unset = spec.level is None and len(self._locator.levels) > 1
            level = None if unset else self._locator.floor(spec.level, where)
            return Crowd(where.text, spec, level, MultiPolygon(), choice, journey)
        floor = self._locator.floor(spec.level, where)
        area = self._locator.floors[floor].area
        if spec.area is not None:
            area = self._locator.area(spec.area, "starts", floor, where.key("area"))
        return Crowd(where.text, spec, floor, self._outside_cores(area, floor), choice, journey)

    def _outside_cores(self, area: MultiPolygon, floor: int) -> MultiPolygon:
        """Takes the enclosed stair cores out of a crowd's area, unless it lies mostly in them.

        Otherwise a variant that shuts a core's doors would trap someone inside it on some seeds.
        """
        shapes = self._spec.enclosures.get(self._locator.floors[floor].name, [])
        cores = list(self._where.frame.local([shapely.from_wkt(each) for each in shapes]))
        if not cores:
            return area
        rest = areas.subtract(area, cores)
        return rest if area.area / 2 < rest.area < area.area - 0.001 else area
