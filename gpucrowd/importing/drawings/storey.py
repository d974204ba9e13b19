"""Puts a drawing's walls, doors and rooms together as one storey."""

from collections.abc import Sequence

import numpy as np
import shapely
from shapely import Geometry, LineString, Point, Polygon

from gpucrowd.importing.draft import Doubt, DoubtKind, Draft, Guess, Level, Opening, Trace
from gpucrowd.importing.drawings import fittings
from gpucrowd.importing.drawings.corrections import corrected
from gpucrowd.importing.drawings.envelope import find_leaks
from gpucrowd.importing.drawings.layers import Layers
from gpucrowd.importing.drawings.openings import Door, find_openings
from gpucrowd.importing.drawings.rooms import (
    NOTHING,
    OUTSIDE,
    Doorway,
    Rooms,
    floor_of,
    is_room,
    porches,
)
from gpucrowd.importing.drawings.sheet import Sheet
from gpucrowd.importing.drawings.skipped import skipped_walls
from gpucrowd.importing.drawings.walls import (
    PEN,
    Span,
    bodies,
    end_caps,
    gaps_in,
    grow,
    inked,
    single_lines,
    wall_ends,
)
from gpucrowd.importing.options import Options
from gpucrowd.scene import areas
from gpucrowd.scene.messages import Where, counted
from gpucrowd.scene.outlines import close_outlines, nest

LEVEL = "ground"
NARROWEST = 0.45  # m; a narrower space is a part of a wall
MOST_OF_A_KIND = 20  # doubts


class Storey:
    """Making it fills `draft`."""

    def __init__(self, sheet: Sheet, layers: Layers, options: Options, where: Where) -> None:
        self.draft = Draft(guesses=layers.guesses())
        self._sheet, self._layers, self._options, self._where = sheet, layers, options, where
        self._narrowest = options.gap or NARROWEST
        if options.gap is None:
            self._guess(f"a gap or a space under {NARROWEST} m wide is a part of a wall", "--gap M")
        self._read_walls()
        self._enclose()
        self._outdoors = {OUTSIDE, *self._find_porches()}
        self._indoors = self._find_indoors()
        floor = self._furnished(self._floor())
        self._mark_exits(floor)
        self.draft.levels.append(Level(LEVEL, 0.0, floor))
        self._doubt_what_is_left(floor)
        self._trace(floor)

    def _read_walls(self) -> None:
        sheet = self._sheet
        walls = sheet.shapes("wall")
        columns = fittings.filled(sheet.shapes("column"), 0.05)
        ink = inked([*walls, *end_caps(walls), *columns, *sheet.shapes("window")])
        solid = bodies(ink, self._narrowest)
        gaps = (
            gaps_in(bodies(inked([*walls, *end_caps(walls)]), self._narrowest))
            if self._options.open
            else []
        )
        openings = find_openings(sheet.symbols(), solid)
        self._openings, self._no_floor = corrected(
            openings, gaps, solid, self._options, self._where
        )
        self._solid = shapely.union_all([solid, *self._openings.windows])
        self._single = single_lines(areas.lines(walls), self._solid)

    def _enclose(self) -> None:
        """By the floor's outline if there is one and it is needed, or else by the walls alone."""
        doors, outline = self._openings.doors, self._outline()
        self._rooms = (
            None if self._solid.is_empty else Rooms(self._solid, doors, [], self._narrowest)
        )
        if outline is not None and self._rooms and not self._options.floor:
            if self._rooms.indoor_area() > 0.7 * outline.area:
                outline = None
            else:
                named = self._layers.named(self._layers.of("floor"))
                text = f"the walls do not enclose the building, so {named} bounds the floor"
                self._guess(text, "--floor LAYER, --skip LAYER")
        self._bounds = outline
        if outline is None:
            self._close_leaks()
        else:
            rim = grow(outline, 2 * PEN) - outline
            self._rooms = Rooms(self._solid | rim, doors, [], self._narrowest)

    def _outline(self) -> Geometry | None:
        if not (shapes := self._sheet.shapes("floor")):
            return None
        where = self._where.key(self._layers.named(self._layers.of("floor")))
        lines = areas.lines(shapes)
        outlines, loose = close_outlines(lines, where) if lines else ([], [])
        parts = [*(nest(outlines, where) if outlines else ()), *areas.polygons(shapes)]
        if not parts and (self._options.floor or not self._sheet.shapes("wall")):
            ends = [Point(line.coords[end]) for line in loose for end in (0, -1)]
            raise where.error(f"no outline closes; lines end {where.near(*ends)}")
        return areas.unite(parts) if parts else None

    def _close_leaks(self) -> None:
        doors = self._openings.doors
        leaks = find_leaks(self._solid, doors, self._openings.bare, self._narrowest)
        closed, marks = leaks.closed, shapely.STRtree(self._sheet.shapes("exit"))
        marked = [span for span in closed if len(marks.query(span.middle, "dwithin", 1))]
        if not doors and len(closed) == 1 and not len(marks) and 0.6 < closed[0].length < 2.5:
            marked = closed
            self._doubt(
                "exit", "no door is drawn, so this gap is taken for the exit", closed[0].middle
            )
        doors += [Door(span, "other") for span in marked]
        closed = [span for span in closed if not any(span is each for each in marked)]
        for span in closed:
            text = (
                f"the outer wall has a gap of {span.length:.2f} m with no door and no window in "
                f"it, which is taken for wall. If it is a way out: --open {_typed(span.middle)}"
            )
            self._doubt("walls", text, span.middle)
        for span in leaks.left_open:
            text = (
                f"the walls are open over {span.length:.1f} m, so what lies behind is taken for "
                f"outdoors. If it is a room: --shut {_typed(span.middle)}"
            )
            if not (shut := any(span.middle.distance(point) < 1 for point in self._no_floor)):
                self._doubt("walls", text, span.middle)
            closed += [span] * shut
        self._no_floor = [
            point for point in self._no_floor if all(point.distance(s.middle) >= 1 for s in closed)
        ]
        self._solid = shapely.union_all([self._solid, *(span.box(PEN, PEN) for span in closed)])
        if closed or marked:
            self._rooms = Rooms(self._solid, doors, [], self._narrowest)

    def _find_porches(self) -> list[int]:
        rooms = self._rooms
        if self._bounds is not None:
            return [
                k
                for k, s in enumerate(rooms.spaces)
                if not self._bounds.intersects(s.point_on_surface())
            ]
        single = shapely.length(self._single).sum()
        found = list(porches(rooms, self._single, has_faces=single < 0.1 * self._solid.length))
        if found:
            places = self._where.near(*(rooms.spaces[k] for k in found))
            self._guess(
                f"a single line bounds a porch, a deck or a yard {places}, so the doors to it are exits",
                "--shut X,Y at such a door",
            )
        return found

    def _find_indoors(self) -> set[int]:
        rooms, doors = self._rooms, self._rooms.with_doors()
        marks = shapely.STRtree(self._sheet.shapes("exit"))
        indoors = {
            number
            for number, space in enumerate(rooms.spaces)
            if number not in self._outdoors
            and (number in doors or is_room(space) or len(marks.query(space.point_on_surface())))
        }
        for point in self._no_floor:
            if not (hit := {k for k in indoors if rooms.spaces[k].intersects(point)}):
                raise self._where.error(f"--shut {_typed(point)}: there is no opening and no room")
            indoors -= hit
        return indoors

    def _floor(self) -> Geometry:
        """The rooms, joined by their doors. Also finds the exits."""
        passages, ways_out, inner, cut, lost = [], [], [], [], []
        for way in sorted(
            self._rooms.doorways, key=lambda way: _reading_order(way.door.span.middle)
        ):
            inside = [space in self._indoors for space in way.spaces]
            beyond = way.spaces[inside.index(False)] if not all(inside) else None
            if all(inside):
                passages.append(way.passage)
                inner.append(way.door.span.line)
            elif any(inside) and beyond in self._outdoors and self._may_be_exit(way):
                passage, line = way.way_out(inside.index(False))
                passages.append(passage)
                ways_out.append((line, way.door))
            else:
                lost += [way] * (not any(inside) or beyond == NOTHING)
                continue
            cut += [way.door.span.middle] * way.door.over_wall
        self._passages = passages
        self.draft.doors = [Opening(f"door-{n}", LEVEL, line) for n, line in enumerate(inner, 1)]
        self.draft.exits = [
            Opening(f"exit-{n}", LEVEL, line) for n, (line, _) in enumerate(ways_out, 1)
        ]
        self._guess_about_doors([door for _, door in ways_out], cut)
        for way in lost:
            text = (
                "this door has no room on one side or on both, and is left out; is a wall missing?"
            )
            self._doubt("walls", text, way.door.span.middle)
        floor = floor_of(self._rooms, self._indoors, passages)
        single = shapely.buffer(self._single, areas.WALL_THICKNESS / 2, cap_style="flat")
        thickened = areas.subtract(areas.unite(single), passages)
        return _without_splinters(areas.subtract(floor, [thickened]))

    def _may_be_exit(self, way: Doorway) -> bool:
        """With --exits, only a door that is marked, or that the user has opened."""
        near = [*self._sheet.shapes("exit"), *map(Point, self._options.open)]
        return not self._options.exits or bool(shapely.dwithin(near, way.door.span.line, 1).any())

    def _guess_about_doors(self, exits: Sequence[Door], cut: Sequence[Point]) -> None:
        near = self._where.near
        if exits and not self._options.exits:
            verb = "is an exit" if len(exits) == 1 else "are exits"
            self._guess(
                f"{counted(len(exits), 'outside door')} {verb}, at ground level",
                "--shut X,Y, --open X,Y",
            )
        if sliding := [door.span.middle for door in exits if door.kind == "sliding"]:
            self._guess(f"a sliding door opens by half, {near(*sliding)}", "--open X,Y")
        if other := [door.span.middle for door in exits if door.kind == "other"]:
            self._guess(f"an outside door with no swing is usable, {near(*other)}", "--shut X,Y")
        if cut:
            text = f"{counted(len(cut), 'door')} drawn over a wall cut{'s' * (len(cut) == 1)} through it"
            self._guess(f"{text}, {near(*cut)}", "--shut X,Y")

    def _furnished(self, floor: Geometry) -> Geometry:
        stairs = fittings.filled(self._sheet.shapes("stair"), self._narrowest)
        stairs = [stair for stair in stairs if stair.area > 0.5 and stair.intersects(floor)]
        if stairs:
            text = (
                f"the drawing has {counted(len(stairs), 'stair')}, and only this storey is "
                "imported: nobody comes down them or leaves by them. Add [[levels]] and [[stairs]]"
            )
            self._doubt("stair", text, stairs[0].point_on_surface())
        self._stairs = stairs
        self._furniture = fittings.furniture(self._sheet.figures["furniture"])
        solid = [stair for stair in stairs if not fittings.spans_a_passage(stair, floor)]
        if not solid and not self._furniture:
            return floor
        return _without_splinters(areas.subtract(floor, [*solid, *self._furniture]), 0.05)

    def _mark_exits(self, floor: Geometry) -> None:
        """A mark at an outside door stands for that door. Any other is an exit as it is drawn."""
        lines = areas.lines(self._sheet.shapes("exit"))
        outlines, loose = close_outlines(lines, self._where) if lines else ([], [])
        marks = [*outlines, *loose, *areas.polygons(self._sheet.shapes("exit"))]
        doors = [each.shape for each in self.draft.exits]
        outside = shapely.union_all([self._rooms.spaces[k] for k in self._outdoors])
        for mark in sorted(marks, key=lambda each: _reading_order(each.centroid)):
            if 2 * shapely.minimum_bounding_radius(mark) < 0.6 or mark.distance(floor) > areas.SNAP:
                continue
            if shapely.dwithin(doors, mark, 1).any():
                continue
            self.draft.exits.append(Opening(f"exit-{len(self.draft.exits) + 1}", LEVEL, mark))
            if mark.distance(outside) > 1:
                text = "this marked exit lies within the building: whoever reaches it counts as out"
                self._doubt("exit", text, mark.centroid)

    def _doubt_what_is_left(self, floor: Geometry) -> None:
        if floor.is_empty:
            ends = [Point(end.start) for end in wall_ends(self._solid)]
            for point in ends[:6] or [self._solid.point_on_surface()]:
                self._doubt(
                    "walls", "the walls cannot be closed round any room: one ends here", point
                )
            return
        for text, point in skipped_walls(self._sheet, self._layers, floor):
            self._doubt("walls", text, point)
        for point in self._openings.strays:
            if floor.distance(point) < 0.5:
                text = "this door stands in no wall: is its wall on a layer that is not used?"
                self._doubt("door", text, point)
        astray = areas.polygons(self._solid - grow(floor, 1.5))
        outdoors = [self._rooms.spaces[k] for k in self._outdoors - {OUTSIDE}]
        astray = [part for part in astray if not shapely.dwithin(outdoors, part, 0.1).any()]
        for part in sorted(astray, key=lambda part: -part.length)[:3]:
            if 2 * shapely.minimum_bounding_radius(part) > 3 and self._bounds is None:
                text = "these walls enclose no floor. If they should, close them in the drawing"
                self._doubt("walls", text, part.point_on_surface())

    def _trace(self, floor: Geometry) -> None:
        sheet, rooms = self._sheet, self._rooms
        spaces = [rooms.spaces[k] for k in sorted(self._outdoors | self._indoors)]
        built = grow(self._solid.envelope, 0.1) - shapely.union_all([*spaces, *self._passages])
        shapes = {
            "left out": sheet.shapes(None),
            "stair": [*self._stairs, *sheet.shapes("stair")],
            "obstacle": self._furniture,
            "wall": [built - floor, *self._single],
            "window": [*sheet.shapes("window"), *self._openings.windows],
            "door": [shapely.boundary(s) if s.area else s for s in sheet.shapes("door", "opening")],
        }
        self.draft.traces += [Trace(LEVEL, kind, s) for kind, each in shapes.items() for s in each]

    def _guess(self, text: str, option: str) -> None:
        self.draft.guesses.append(Guess(text, option))

    def _doubt(self, kind: DoubtKind, text: str, point: Point) -> None:
        self.draft.doubts.append(Doubt(kind, text, LEVEL, point))


def _without_splinters(floor: Geometry, width: float = 0.002) -> Geometry:
    opened = shapely.make_valid(grow(grow(floor, -width), width)) & floor
    return areas.unite([part for part in areas.polygons(opened) if part.area > 0.25])


def _reading_order(point: Point) -> tuple[float, float]:
    return -round(point.y), point.x


def _typed(point: Point) -> str:
    return f"{point.x:.2f},{point.y:.2f}"
