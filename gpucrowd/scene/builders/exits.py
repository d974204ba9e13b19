"""Builds the exits: those of the scene's tables, or else those that its plan files mark."""

import contextlib
import dataclasses
import itertools
import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import shapely
from shapely import Geometry, MultiLineString, MultiPolygon

from gpucrowd import limits
from gpucrowd.errors import InputError
from gpucrowd.limits import check_limit
from gpucrowd.scene import areas
from gpucrowd.scene.builders.gates import (
    build_exit,
    overridden,
    refuse_shared_openings,
    rescheduled,
)
from gpucrowd.scene.builders.locator import Locator
from gpucrowd.scene.crowds import EXIT_CHOICES
from gpucrowd.scene.drawing import Drawing
from gpucrowd.scene.files import Files
from gpucrowd.scene.messages import Where, counted, listed, quoted, unknown
from gpucrowd.scene.plan import Exit, Seam
from gpucrowd.scene.spec import ExitSpec, SceneSpec

# Lines that are nearer than this could open the same wall, so they are one entrance.
MIN_ENTRANCE_SPACING = 2 * areas.SNAP


class MisplacedExit(NamedTuple):
    """An exit that does not fit its level."""

    name: str
    floor: int
    shape: Geometry  # as typed, in local coordinates; empty if the scene has no exit at all
    message: str


@dataclasses.dataclass
class ExitBuilder:
    """Builds the exits of one scene.

    `tables` holds the scene's `[[exits]]` by name, each with its place for messages. An *entrance*
    is a group of shapes that lie together on the DXF layers which one table names.
    """

    scene: SceneSpec
    files: Files
    locator: Locator
    seams: Sequence[Seam]
    tables: Mapping[str, tuple[ExitSpec, Where]]
    misplaced: list[MisplacedExit] | None  # as for `PlanBuilder`

    def build(self, drawings: Sequence[Drawing], top: Where) -> tuple[Exit, ...]:
        shapes = [(i, shape) for i, each in enumerate(drawings) for shape in each.exits]
        marked = {f"exit-{number}": each for number, each in enumerate(shapes, 1)}
        if any(spec.shape is not None for spec, _ in self.tables.values()) and marked:
            top.note(f"its exits replace the {len(marked)} that the plan file marks")
            marked = {}
        check_limit(top.text, len(marked), limits.MAX_EXITS, "exits")
        exits = []
        for name, (spec, where) in self.tables.items():
            if spec.shape is not None:
                exits += self._drawn(name, spec, where)
                check_limit(top.text, len(exits), limits.MAX_EXITS, "exits")
        known = [*marked, *(each.name for each in exits if each.part_of)]
        for name, (spec, where) in self.tables.items():
            if spec.shape is None and name not in known:
                cause = unknown("exit of the plan file", name, known)
                raise where.error(cause if known else 'the key "shape" is missing')
        for name, (floor, shape) in marked.items():
            spec, where = self.tables.get(name, (ExitSpec(), top.key("exit", name)))
            part = where.frame.local(shape)
            where.note(f"taken from the plan file, {where.near(part)}")
            exits.append(self._exit(name, floor, spec, [part], where))
        if not exits:
            error = top.error("it has no exit; add [[exits]] with a name and a shape")
            if self.misplaced is None:
                raise error
            self.misplaced.append(MisplacedExit("", 0, shapely.GeometryCollection(), str(error)))
        refuse_shared_openings(exits, top)
        return tuple(exits)

    def _drawn(self, name: str, spec: ExitSpec, where: Where) -> list[Exit]:
        """Builds a table's exit, or one exit for each separate entrance on its DXF layers."""
        assert spec.shape is not None
        floor = self.locator.floor(spec.level, where, flights=False)
        where = where.on(self.locator.floors[floor].name)
        drawing = self.locator.shapes.read(spec.shape, "exits", where)
        parts = list(where.frame.local(drawing.parts))
        fitting, astray = self._entrances(floor, parts, where) if drawing.scale else ([], [])
        if len(fitting) < 2 or name in EXIT_CHOICES:
            return [self._exit(name, floor, spec, parts, where)]
        if astray:
            cause = f"skipped {counted(len(astray), 'shape')} that no one can leave by"
            where.warn("exit", cause, *astray)

        taken = {name for name, (table, _) in self.tables.items() if table.shape is not None}
        free = (each for k in itertools.count(1) if (each := f"{name}-{k}") not in taken)
        names = list(itertools.islice(free, len(fitting)))
        if reason := self._reason_to_stay_whole(name, spec):
            cause = f"its {len(fitting)} entrances are one exit, as {reason}"
            if named := [each for each in names if each in self.tables]:
                raise where.error(f"{cause}, so {quoted(named[0])} cannot be set apart")
            where.note(f"{cause}; without that, each is an exit of its own")
            return [self._exit(name, floor, spec, parts, where)]
        fitting.sort(key=lambda each: shapely.GeometryCollection(each).centroid.coords[0])
        where.note(
            f"its {len(fitting)} entrances are exits of their own, from west to east: "
            + listed([quoted(each) for each in names])
        )
        exits = []
        for own, group in zip(names, fitting, strict=True):
            gate = self._fitted(own, floor, spec, group, where)
            if own in self.tables:
                table, there = self.tables[own]
                gate = rescheduled(gate, overridden(spec, table), there)
            exits.append(dataclasses.replace(gate, part_of=name))
        return exits

    def _reason_to_stay_whole(self, name: str, spec: ExitSpec) -> str | None:
        """Says why a table's entrances must remain one exit, if they must.

        Separate exits cannot share a flow or a service, and a person is assigned to just one exit.
        """
        if spec.max_flow is not None:
            return "they share its max_flow"
        if spec.service is not None:
            return "they share its service"
        for crowd in (*self.scene.crowds, *self.scene.sources):
            if crowd.exit == name or self._lists(getattr(crowd, "people", None), name):
                return "people are assigned to it"
        return None

    def _lists(self, people: str | dict[str, list] | None, name: str) -> bool:
        """Whether a table of people may assign this exit.

        Its rows are parsed only later, so this searches their text for the name.
        """
        if people is None:
            return False
        if isinstance(people, dict):
            columns = [cells for key, cells in people.items() if key.strip().casefold() == "exit"]
            rows = "\n".join(str(cell) for cells in columns for cell in cells)
        else:
            try:
                data = self.files.get(people, limits.MAX_FILE_BYTES, Where(""))
            except InputError:  # the file is refused later, with its crowd
                return False
            # The header may stand below a title.
            rows = data.decode(errors="replace").casefold().partition("exit")[2]
        word = rf"(?<![\w-]){re.escape(name.strip().casefold())}(?![\w-])"
        return re.search(word, rows.casefold()) is not None

    def _entrances(
        self, floor: int, parts: list[Geometry], where: Where
    ) -> tuple[list[list[Geometry]], list[Geometry]]:
        """Groups shapes into entrances. Returns the groups that fit the floor, and the others."""
        quiet = Where("", frame=where.frame)
        # Outlines are separate entrances if they do not touch. If two of them then open the same
        # wall, the spacing for lines is tried.
        for apart in (
            (areas.HAIRLINE, MIN_ENTRANCE_SPACING)
            if not areas.lines(parts)
            else (MIN_ENTRANCE_SPACING,)
        ):
            groups = areas.clusters(parts, apart)
            if not 1 < len(groups) <= limits.MAX_EXITS:
                break
            fitting, astray, exits = [], [], []
            for group in groups:
                try:
                    exits.append(self._fitted("", floor, ExitSpec(), group, quiet))
                    fitting.append(group)
                except InputError:
                    astray.append(shapely.GeometryCollection(group))
            with contextlib.suppress(InputError):
                refuse_shared_openings(exits, quiet)
                return fitting, astray
        return [], []

    def _exit(
        self, name: str, floor: int, spec: ExitSpec, parts: Sequence[Geometry], where: Where
    ) -> Exit:
        if name in EXIT_CHOICES:
            raise where.error(f"{quoted(name)} is a way to choose an exit, and cannot name one")
        try:
            return self._fitted(name, floor, spec, parts, where)
        except InputError as error:
            if self.misplaced is None:
                raise
            shape, nowhere = shapely.GeometryCollection(list(parts)), MultiLineString()
            self.misplaced.append(MisplacedExit(name, floor, shape, str(error)))
            return Exit(name, floor, 0, 0, 0, nowhere, nowhere, MultiPolygon(), 0)

    def _fitted(
        self, name: str, floor: int, spec: ExitSpec, parts: Sequence[Geometry], where: Where
    ) -> Exit:
        gate = build_exit(name, floor, spec, parts, self.locator.boundary(floor), where)
        for seam in self.seams:
            touches = seam.level == floor and shapely.dwithin(seam.edge, gate.openings, 1e-4)
            if touches and (gate.openings & seam.edge.buffer(1e-4)).length > 0.01:
                flight = quoted(self.locator.floors[seam.flight].name)
                raise where.error(f"it lies on an edge of {flight}, {where.near(seam.edge)}")
        return gate
