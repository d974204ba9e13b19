"""Which of the spaces between the walls are indoors."""

from collections.abc import Sequence

import numpy as np
import shapely
from shapely import Geometry, Point, Polygon

from gpucrowd.importing.drawings.doors import DrawnDoor
from gpucrowd.importing.drawings.leaks import Leaks
from gpucrowd.importing.drawings.openings import Openings
from gpucrowd.importing.drawings.remarks import Remarks, as_argument
from gpucrowd.importing.drawings.rooms import OUTSIDE, Rooms
from gpucrowd.importing.drawings.walls import HALF_STROKE, Span, grow, single_lines
from gpucrowd.importing.drawings.yards import find_yards
from gpucrowd.scene import areas

MARK_REACH = 1.0  # m; how far from an opening its mark, or its typed position, may be


class Enclosure:
    """Classifies the spaces between the walls, once `by_walls` or `by_outline` is called.

    `indoors` and `outdoors` hold indices into `rooms.spaces`. The other spaces count as wall.
    """

    def __init__(
        self,
        solid: Geometry,
        drawn: Sequence[Geometry],
        openings: Openings,
        marks: Sequence[Geometry],
        narrowest: float,
        remarks: Remarks,
    ) -> None:
        """`drawn` are the lines and areas of the walls, and `marks` the shapes that mark exits."""
        self.solid = shapely.union_all([solid, *openings.impassable])
        self.single = single_lines(areas.lines(drawn), self.solid)
        self.left_out: list[Polygon] = []  # the rooms that --shut removes
        self.outline: Geometry | None = None
        self._drawn, self._openings, self._doors = drawn, openings, list(openings.doors)
        self._marks, self._narrowest, self._remarks = shapely.STRtree(marks), narrowest, remarks
        self._open, self._shut = list(openings.open_elsewhere), list(openings.shut_elsewhere)

    def walled_area(self) -> float:
        """The area that the walls enclose as they are drawn, before any gap is closed."""
        return 0.0 if self.solid.is_empty else self._rooms().indoor_area()

    def by_outline(self, outline: Geometry) -> None:
        """Takes the spaces within a floor's outline for indoors."""
        self.outline, rim = outline, grow(outline, 2 * HALF_STROKE) - outline
        self._find_rooms(rim)
        gaps = [gap.span for gap in self._openings.bare if gap.facing]
        if self._ways_out([span for span in gaps if rim.distance(span.middle) < 0.4]):
            self._find_rooms(rim)
        self._find_indoors()

    def by_walls(self, windows: Sequence[Geometry]) -> None:
        """Takes the spaces within the outer walls for indoors, after closing those walls' gaps."""
        windows = [*windows, *self._openings.impassable]
        leaks = Leaks(self.solid, self._doors, windows, self._openings.bare, self._narrowest)
        closed, self.rooms, self.outdoors = leaks.closed, leaks.rooms, {OUTSIDE}
        for span in leaks.left_open:
            if self._take_shut(span):
                self.solid |= span.box(HALF_STROKE, HALF_STROKE)
                self._find_rooms(*(each.box(HALF_STROKE, HALF_STROKE) for each in closed))
                continue
            text = (
                f"the walls are open over {span.length:.1f} m, so what lies behind is taken for "
                f"outdoors. If it is a room: --shut {as_argument(span.middle)}"
            )
            self._remarks.warn("walls", text, span.middle)
        opened = self._ways_out(closed)
        for span in (span for span in closed if not any(span is each for each in opened)):
            self.solid |= span.box(HALF_STROKE, HALF_STROKE)
            if self._take_shut(span):
                continue
            text = (
                f"the outer wall has a gap of {span.length:.2f} m with no door and no window in "
                f"it, which is taken for wall. If it is a way out: "
                f"--open {as_argument(span.middle)}"
            )
            self._remarks.warn("walls", text, span.middle)
        if opened:
            self._find_rooms()
        self.outdoors |= find_yards(
            self.rooms, self.solid, self.single, self._open, self._shut, self._remarks
        )
        self._find_indoors()

    def _take_shut(self, span: Span) -> bool:
        """Whether a position of `--shut` is at this gap. If so, that position is used up."""
        asked = [each for each in self._shut if each.distance(span.line) < MARK_REACH]
        if asked:
            self._shut.remove(asked[0])
        return bool(asked)

    def _rooms(self, *more: Geometry) -> Rooms:
        return Rooms(shapely.union_all([self.solid, *more]), self._doors, [], self._narrowest)

    def _find_rooms(self, *more: Geometry) -> None:
        self.rooms, self.outdoors = self._rooms(*more), {OUTSIDE}
        if self.outline is not None:
            within = shapely.intersects(self.outline, shapely.point_on_surface(self.rooms.spaces))
            self.outdoors |= set(np.flatnonzero(~within).tolist())

    def _ways_out(self, gaps: Sequence[Span]) -> list[Span]:
        """Makes a door of each bare gap that is marked as an exit, or is the only way out."""
        rooms, part = self.rooms, self.rooms.parts()
        served = {part[k] for k in self.outdoors}
        served |= {
            part[k]
            for k, space in enumerate(rooms.spaces)
            if len(self._marks.query(space, "intersects"))
        }
        with_doors = {part[k] for k in rooms.with_doors()} if self._doors else set(part)
        behind = [max(rooms.beside(span)[0]) for span in gaps]
        doorlike = [
            part[k] for k, span in zip(behind, gaps, strict=True) if 0.6 < span.length < 2.5
        ]
        opened = []
        for span, room in zip(gaps, behind, strict=True):
            if len(self._marks.query(span.middle, "dwithin", MARK_REACH)):
                opened.append(span)
            elif (
                0.6 < span.length < 2.5
                and part[room] in with_doors - served
                and doorlike.count(part[room]) == 1
            ):
                opened.append(span)
                text = "no door is drawn in this gap, but it is the only way out, so it is an exit"
                self._remarks.warn("exit", text, span.middle)
        self._doors += [DrawnDoor(span, "none") for span in opened]
        return opened

    def _find_indoors(self) -> None:
        spaces, with_doors = self.rooms.spaces, self.rooms.with_doors()
        piers = shapely.STRtree(
            [Polygon(e.coords) for e in areas.lines(self._drawn) if areas.is_outline(e)]
        )

        def is_room(space: Polygon) -> bool:
            """Whether a space with no door is large enough for a room.

            A smaller one is a duct, or the inside of a pier or of a thick wall.
            """
            outlined = len(piers.query(space.point_on_surface(), "within")) % 2
            return space.area >= (8 if outlined else 4) and not space.buffer(-0.9).is_empty

        self.indoors = {
            number
            for number, space in enumerate(spaces)
            if number not in self.outdoors and (number in with_doors or is_room(space))
        }
        if self._open:
            raise self._remarks.where.error(
                f"--open {as_argument(self._open[0])}: no wall and no porch is there"
            )
        for point in self._shut:
            self._leave_out(point)

    def _leave_out(self, point: Point) -> None:
        if not (hit := {k for k in self.indoors if self.rooms.spaces[k].intersects(point)}):
            raise self._remarks.where.error(
                f"--shut {as_argument(point)}: no opening and no room is there"
            )
        self.indoors -= hit
        self.left_out += [self.rooms.spaces[k] for k in hit]
